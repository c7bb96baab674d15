"""The uploads and jobs that faults are put into. Each gives its outcome: a problem, or what it
made. They are small, because a full run repeats each once for every call that it makes."""

import gzip
import random
import struct
from dataclasses import dataclass, field

import columnar
from harness import to_csv


@dataclass
class Upload:
    body: object
    options: dict = field(default_factory=dict)
    kind = "datasets"

    def prepare(self, daemon):
        """An option may be another upload, which is made first and stands for its id."""
        self.query = {name: make(value, daemon) if isinstance(value, Upload) else value
                      for name, value in self.options.items()}

    def attempt(self, daemon):
        """The new id, or else the problem."""
        reply = daemon.post_dataset(self.body, **self.query)
        return reply.json(201)["id"] if reply.status < 300 else reply.problem(reply.status)

    def document(self, daemon, made):
        return {**daemon.get(f"/v1/datasets/{made}"), "created_at": None}


@dataclass
class Job:
    """A value of the spec may be another case, which is made first and stands for its id."""
    spec: dict
    kind = "jobs"

    def prepare(self, daemon):
        self.request = {name: make(value, daemon) if isinstance(value, (Upload, Job)) else value
                        for name, value in self.spec.items()}

    def attempt(self, daemon):
        reply = daemon.post_job(**self.request)
        if reply.status >= 300:
            assert "Location" not in reply.headers
            return reply.problem(reply.status)
        job = reply.json(202)["id"]
        while (reply := daemon.request("GET", f"/v1/jobs/{job}", wait=100)).status != 200:
            assert reply.problem(reply.status)["status"] >= 500  # the fault hit the poll
        ended = reply.json()
        assert ended["state"] in ("succeeded", "failed"), ended
        return ended["error"] or job

    def document(self, daemon, made):
        return {**daemon.get(f"/v1/jobs/{made}/result"), "timings": None}


def make(case, daemon):
    case.prepare(daemon)
    made = case.attempt(daemon)
    assert isinstance(made, str), made
    return made


def table(rows):
    source = random.Random(0)
    return to_csv(["x", "z", "group", "y", "count"], [
        [round(source.gauss(6 * (i % 2), 1), 3), round(source.gauss(0, 1), 3) if i else "NA",
         source.choice(["=a", "b"]), source.randrange(2), source.randrange(5)]
        for i in range(rows)])


SPREADSHEET = "Étude;;\n;name;dose;late\n" + "".join(
    f'{i};"é ""{i % 3}""";{i},5;{"few" if i == 30 else i}\n' for i in range(40))
NPY_HEADER = b"{'descr': '<f8', 'fortran_order': False, 'shape': (2, 3)}"
NPY = b"\x93NUMPY\1\0" + struct.pack(f"<H{len(NPY_HEADER)}s6d", len(NPY_HEADER), NPY_HEADER,
                                     *range(6))
# Strings and numbers of each length meet the JSON parser's buffer as it grows.
RECORDS = [{"text": "t" * length, "number": 10**length // 3} for length in (13, 14, 15, 16, 30, 31)]

DATA = Upload(table(60))
LONGER = Upload(table(9).replace("=a", "new").replace(",3\n", ",03\n"), {"extends": DATA})
TYPED = columnar.body({"g": ("text", ["é", None], ["z", "é"]), "id": ("int64", [2**62, 1]),
                       "x": ("float64", [1, 2]), "ok": ("bool", [True, None])}, batch_rows=1)
MODEL = {"family": "logistic", "response": "y", "predictors": ["z", "group"]}
CUSTOM = {"family": "custom", "parameters": [{"name": "a"}, {"name": "s", "lower": 0}],
          "log_likelihood": "normal_lpdf(z, a, s)", "log_prior": "exponential_lpdf(s, 1)"}


def coreset(**changes):
    return Job({"type": "coreset", "dataset": DATA, "model": MODEL, "size": 8, **changes})


def posterior(**changes):
    return Job({"type": "posterior", "chains": 2, "warmup": 30, "draws": 20, **changes})


def by_algorithm(name, **changes):
    return coreset(algorithm=name, max_iterations=4, projection={"draws": 16, **changes})


DPMM = Job({"type": "dpmm", "dataset": DATA, "columns": ["x", "z"], "truncation": 3,
            "responsibilities": True})

CASES = {
    "upload_csv": Upload(gzip.compress(SPREADSHEET.encode("utf-16")),
                         {"content_type": "text/csv; charset=utf-16", "na": "-9"}),
    "upload_json_rows": Upload({"rows": [[1.5, "no"], [None, True]], "columns": ["x", "y"]}),
    "upload_json_records": Upload(RECORDS),
    "upload_npy": Upload(NPY, {"content_type": "application/x-npy", "transpose": "true"}),
    "upload_columns": Upload(TYPED, {"content_type": columnar.TYPE}),
    "upload_extension": LONGER,
    "coreset": coreset(),
    "check": Job({"type": "check", "coreset": coreset(),
                  "model": {"family": "poisson", "formula": "count ~ I(z^2) + group"}}),
    "posterior": posterior(coreset=coreset()),
    "dpmm": DPMM,
    "predict": Job({"type": "predict", "dataset": DATA,
                    "fit": posterior(dataset=DATA, model=MODEL)}),
    "loo": Job({"type": "loo", "fit": posterior(dataset=DATA, model=MODEL)}),
    "effects": Job({"type": "effects", "fit": posterior(dataset=DATA, model=MODEL),
                    "variable": "group", "by": "count"}),
    "predictive_check": Job({"type": "predictive_check",
                             "fit": posterior(dataset=DATA, model=MODEL)}),
}

# Other ways through the same jobs. Even a full run fails only one call from each new site.
VARIANTS = {
    **{name: by_algorithm(name) for name in ("uniform", "importance", "giga", "iht", "sparse_vi")},
    "frank_wolfe": by_algorithm("frank_wolfe", norm="fisher", sampler="rwmh"),
    "extended": coreset(dataset=LONGER,
                        model={"family": "linear", "formula": "x ~ factor(count) + group"}),
    "partitions": coreset(partition={"strategy": "ml", "count": 2}),
    "linear": coreset(model={"family": "linear", "formula": "x ~ z * factor(y)",
                             "prior": {"parameters": {"z": "normal(0, 1)"}}}),
    "negative_binomial": coreset(model={**MODEL, "family": "negative_binomial",
                                        "response": "count"}),
    "softmax": coreset(model={"family": "softmax", "response": "count", "predictors": ["z"]}),
    "gaussian": coreset(model={"family": "gaussian", "columns": ["x"], "weights": "count"}),
    "mixture": coreset(model={"family": "gaussian_mixture", "columns": ["x"], "components": 2}),
    "custom": coreset(model=CUSTOM),
    "corrected": posterior(coreset=coreset(algorithm="corrected", size=40)),
    "groups": posterior(dataset=DATA, model={"family": "poisson",
                                             "formula": "count ~ z + (1 + z | group) + (1 | y)"}),
    "corrected_groups": coreset(algorithm="corrected", size=40,
                                model={"family": "logistic", "formula": "y ~ z + (1 | count)"}),
    "laplace": posterior(dataset=DATA, model=MODEL, method="laplace"),
    "rwmh": posterior(dataset=DATA, model=MODEL, method="rwmh"),
    "clusters_from_coreset": Job({**DPMM.spec, "covariance": "diagonal", "coreset_size": 20}),
    "predict_clusters": Job({"type": "predict", "dataset": DATA, "fit": DPMM}),
}
