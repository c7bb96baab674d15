"""Each kind of job's estimate of its memory against the peak that the daemon measured, and the
daemon under a `ulimit`."""

import io
import re
import resource
import subprocess

import numpy as np
import pytest
from harness import BUILD, Daemon, eventually, run_program

ROWS, COLUMNS = 30_000, 8
LOGISTIC = {"family": "logistic", "formula": "x1 ~ x4 + x5 + x6 + x7 + x8"}
FEW_DRAWS = {"chains": 2, "warmup": 50, "draws": 50}


def coreset(model=LOGISTIC, **fields):
    return {"type": "coreset", "dataset": "table", "model": model, "size": 30, **fields}


def by_algorithm(name, **fields):
    return coreset(algorithm=name, max_iterations=3, **fields)


# "table" and "copies" stand for datasets, and the name of another row for its job.
JOBS = {
    "nnls": coreset(),
    **{name: by_algorithm(name) for name in ("importance", "frank_wolfe", "giga", "iht")},
    "sparse_vi": by_algorithm("sparse_vi", size=5, projection={"draws": 16}),
    "uniform": coreset(algorithm="uniform", size=10_000),
    "fisher": by_algorithm("giga", projection={"norm": "fisher"}),
    "partitions": coreset(partition={"strategy": "random", "count": 4}),
    "softmax": coreset({"family": "softmax", "formula": "x2 ~ x4 + x5"}),
    "negative_binomial": coreset({"family": "negative_binomial", "formula": "x2 ~ x4 + x5"}),
    "mixture": coreset({"family": "gaussian_mixture", "columns": ["x3"], "components": 2}),
    "corrected": coreset(algorithm="corrected", size=5000),
    "groups": coreset({**LOGISTIC, "formula": "x1 ~ x4 + (1 + x5 | x2) + (1 | round(x6 * 100))"},
                      size=1000),
    "groups_nuts": {"type": "posterior", "coreset": "groups", **FEW_DRAWS},
    "check": {"type": "check", "coreset": "nnls", "model": {**LOGISTIC, "formula": "x1 ~ x4"}},
    "nuts": {"type": "posterior", "coreset": "nnls", **FEW_DRAWS},
    "loo": {"type": "loo", "fit": "nuts"},
    "effects": {"type": "effects", "fit": "nuts", "variable": "x4", "by": "x2"},
    "predictive_check": {"type": "predictive_check", "fit": "nuts", "by": "x2"},
    "rwmh": {"type": "posterior", "coreset": "nnls", "method": "rwmh", **FEW_DRAWS},
    "laplace": {"type": "posterior", "dataset": "table", "model": LOGISTIC, "method": "laplace",
                "draws": 5000},
    "predict": {"type": "predict", "dataset": "table", "fit": "nuts"},
    "dpmm": {"type": "dpmm", "dataset": "table", "columns": ["x3", "x4"], "responsibilities": True},
    "dpmm_copies": {"type": "dpmm", "dataset": "copies", "columns": ["x3", "x4"], "truncation": 4},
    "predict_clusters": {"type": "predict", "dataset": "table", "fit": "dpmm"},
}


def table(copies):
    """As .npy. x1 is 0 or 1, x2 a small count, and x3 has two clusters."""
    source = np.random.default_rng(0)
    values = source.normal(size=(ROWS // copies, COLUMNS))
    values[:, 0] = source.logistic(size=len(values)) < values[:, 3]
    values[:, 1] = source.integers(4, size=len(values)) ** 2
    values[::2, 2] += 8
    saved = io.BytesIO()
    np.save(saved, np.tile(values, (copies, 1)))
    return saved.getvalue()


class Meter(Daemon):
    def prepare(self):
        self.ids = {name: self.upload(table(copies), content_type="application/x-npy")
                    for name, copies in (("table", 1), ("copies", 3))}

    def id_of(self, name):
        if name not in self.ids:
            self.measure(name)
        return self.ids[name]

    def measure(self, name):
        """Runs that row, and gives the bytes that its line in the log has."""
        spec = {field: self.id_of(value) if field in ("dataset", "coreset", "fit") else value
                for field, value in JOBS[name].items()}
        job = self.ids[name] = self.run(**spec)["job"]
        line = eventually(lambda: re.search(f" job id={job} .*\n", self.log))[0]
        return {key: int(value) for key, value in re.findall(r"memory_(\w+)=(\d+)", line)}


@pytest.fixture(scope="module")
def meter(tmp_path_factory):
    daemon = Meter(tmp_path_factory.mktemp("memory")).start()
    daemon.prepare()
    yield daemon
    daemon.stop()


@pytest.mark.parametrize("name", JOBS)
def test_a_job_keeps_within_its_estimate(meter, name):
    """With all that it wants and, if that is more than its least, with just its least."""
    ample = meter.restart("--threads", 2).measure(name)
    assert 0 < ample["peak"] <= ample["granted"]
    if ample["granted"] > ample["least"]:
        tight = meter.restart("--threads", 2, "--max-memory", ample["least"]).measure(name)
        assert tight["peak"] <= tight["least"] == tight["granted"]


def under_ulimit(mebibytes):
    if "libasan" in subprocess.check_output(["ldd", BUILD / "bcored"], text=True):
        pytest.skip("AddressSanitizer maps terabytes")
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_AS, (mebibytes << 20,) * 2)}


def many_draws(daemon):
    model = {"family": "linear", "formula": "x3 ~ x1 * x4 * x5 * x6 * x7 * x8"}
    return daemon.post_job("posterior", model=model, method="laplace", chains=4, draws=250_000,
                           dataset=daemon.upload(table(1), content_type="application/x-npy"))


def test_the_default_memory_keeps_within_a_ulimit(start_daemon):
    daemon = start_daemon("--threads", 2, **under_ulimit(700))
    assert 50 << 20 < daemon.get("/v1/health")["max_memory"] < 200 << 20
    many_draws(daemon).problem(422, "needs_more_memory")
    daemon.run(**coreset(dataset=daemon.upload(table(1), content_type="application/x-npy")))


def test_a_job_that_meets_a_ulimit_names_it(start_daemon):
    daemon = start_daemon("--threads", 2, "--max-memory", "8G", **under_ulimit(700))
    error = daemon.wait(many_draws(daemon).json(202)["id"])["error"]
    assert error["code"] == "out_of_memory" and "`ulimit -v` of 700 MiB" in error["detail"]


def test_a_ulimit_with_no_room_for_the_threads_is_refused(tmp_path):
    done = run_program("bcored", "--listen", "127.0.0.1:0", "--data-dir", tmp_path, "--threads", 8,
                       **under_ulimit(700))
    assert done.returncode == 1 and "ulimit -v" in done.stderr and "--threads" in done.stderr
