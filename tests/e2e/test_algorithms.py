"""The published algorithms and partitions, through the daemon."""

import math
import random
import re
from pathlib import Path

import pytest
from harness import LOGISTIC, logistic_csv, to_csv

PUBLISHED = ["importance", "frank_wolfe", "giga", "iht", "sparse_vi"]
ALGORITHMS = ["nnls", "uniform", *PUBLISHED]
ROWS = 400
MISSING = set(range(5, ROWS, 20))
ON_X = {"predictors": ["x"]}
MODELS = {
    "logistic": {"response": "bit", **ON_X},
    "poisson": {"response": "count", **ON_X},
    "linear": {"response": "real", **ON_X},
    "negative_binomial": {"response": "count", **ON_X},
    "binomial": {"response": "hits", "trials": "tries", **ON_X},
    "softmax": {"response": "kind", **ON_X},
    "gaussian": {"columns": ["x", "real"]},
    "gaussian_mixture": {"columns": ["x", "peaks"], "components": 2},
    "custom": {"parameters": [{"name": "a"}, {"name": "s", "lower": 0, "start": 1}],
               "log_likelihood": "student_t_lpdf(real, 4, a * x, s)",
               "log_prior": "normal_lpdf(a, 0, 10) + exponential_lpdf(s, 1)"},
}
KNOWN_VARIANCE = {"family": "gaussian", "columns": ["x", "real"], "variance": 1}


def table_rows():
    source = random.Random(0)
    for row in range(ROWS):
        x = source.gauss(0, 1)
        chance = 1 / (1 + math.exp(-x))
        yield ["NA" if row in MISSING else x, int(source.random() < chance),
               int(source.expovariate(1 / (1 + 3 * chance))), x + source.gauss(0, 1),
               sum(source.random() < chance for _ in range(5)), 5,
               source.choices("abc", [1, chance, 1 - chance])[0], source.gauss(8 * (row % 2), 1)]


@pytest.fixture(scope="module")
def table(shared_daemon):
    columns = ["x", "bit", "count", "real", "hits", "tries", "kind", "peaks"]
    return shared_daemon.upload(to_csv(columns, table_rows()))


@pytest.fixture(scope="module")
def matrix(shared_daemon):
    """Log-likelihoods of a normal mean, at 40 draws of it."""
    source = random.Random(0)
    draws = [source.gauss(0, 0.1) for _ in range(40)]
    rows = [[-(y - mean) ** 2 / 2 for mean in draws]
            for y in (source.gauss(0, 1) for _ in range(100))]
    return shared_daemon.upload(to_csv([f"d{s}" for s in range(40)], rows))


def assert_coreset(result, size, rows=ROWS, missing=MISSING):
    indices, weights = result["indices"], result["weights"]
    assert 1 <= result["size"] == len(indices) == len(weights) <= size
    assert indices == sorted(set(indices)) and set(indices) <= set(range(rows)) - missing
    assert all(0 < weight < math.inf for weight in weights)
    assert result["stop_reason"] in ("size", "converged", "max_iterations")


def numbers(result):
    return result["indices"], result["weights"], result["quality"]["kl"], result["stop_reason"]


@pytest.mark.parametrize("norm", ["l2", "fisher"])
@pytest.mark.parametrize("family", MODELS)
@pytest.mark.parametrize("algorithm", PUBLISHED)
def test_every_algorithm_family_and_norm(shared_daemon, table, algorithm, family, norm):
    result = shared_daemon.run("coreset", dataset=table, model={"family": family, **MODELS[family]},
                               size=40, algorithm=algorithm, projection={"norm": norm})
    assert_coreset(result, 40)
    if algorithm != "importance":
        assert result["quality"]["kl"] < 5


@pytest.mark.parametrize("algorithm", PUBLISHED[:-1])
def test_a_matrix_of_log_likelihoods(shared_daemon, matrix, algorithm):
    result = shared_daemon.run("coreset", dataset=matrix, model={"family": "log_lik"}, size=10,
                               algorithm=algorithm, partition={"strategy": "random", "count": 2})
    assert_coreset(result, 10, 100, set())
    assert result["quality"]["kl"] < 1e-6


@pytest.mark.parametrize("algorithm", PUBLISHED)
def test_metropolis_draws(shared_daemon, table, algorithm):
    result = shared_daemon.run("coreset", dataset=table, model=KNOWN_VARIANCE, size=40,
                               algorithm=algorithm, projection={"sampler": "rwmh"})
    assert_coreset(result, 40)
    assert algorithm == "importance" or result["quality"]["kl"] < 0.1


@pytest.mark.parametrize("algorithm", ["giga", "sparse_vi"])
def test_converging_early_gives_fewer_rows(shared_daemon, table, algorithm):
    result = shared_daemon.run("coreset", dataset=table, model=KNOWN_VARIANCE, size=200,
                               algorithm=algorithm)
    assert (result["stop_reason"], result["quality"]["verdict"]) == ("converged", "good")
    assert result["size"] < 60


@pytest.mark.parametrize("algorithm", PUBLISHED)
def test_running_out_of_iterations_is_reported(shared_daemon, table, algorithm):
    model = {"family": "logistic", **MODELS["logistic"]}
    result = shared_daemon.run("coreset", dataset=table, model=model, size=40, algorithm=algorithm,
                               max_iterations=2)
    assert (result["stop_reason"], result["iterations"]) == ("max_iterations", 2)


@pytest.mark.parametrize("strategy", ["random", "ml"])
@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_partitions_name_the_uploaded_rows(shared_daemon, table, algorithm, strategy):
    union, refit = (
        shared_daemon.run("coreset", dataset=table, model=KNOWN_VARIANCE, size=45,
                          algorithm=algorithm,
                          partition={"strategy": strategy, "count": 7, "merge": merge})
        for merge in ("union", "refit"))
    assert_coreset(union, 45)
    assert set(refit["indices"]) <= set(union["indices"])
    # A Gaussian's posterior depends on the weighted sums alone, which the refit matches.
    rows = list(table_rows())
    total = sum(row[3] for row in rows if row[0] != "NA")
    chosen = sum(w * rows[index][3] for index, w in zip(refit["indices"], refit["weights"]))
    assert chosen == pytest.approx(total, abs=1e-4)
    assert refit["stop_reason"] == "converged"


def test_a_size_is_shared_out(shared_daemon, table):
    result = shared_daemon.run("coreset", dataset=table, model=KNOWN_VARIANCE, size=45,
                               algorithm="uniform",
                               partition={"strategy": "random", "count": 7, "merge": "union"})
    assert result["size"] == 45
    assert sum(result["weights"]) == pytest.approx(ROWS - len(MISSING))


@pytest.mark.parametrize("spec, pointer, words", [
    ({"size": 5, "partition": {"strategy": "ml", "count": 6}}, "/partition/count", "size of 5"),
    ({"size": 900, "partition": {"strategy": "random", "count": 381}}, "/partition/count",
     "380 rows"),
    ({"partition": {"strategy": "random", "count": 0}}, "/partition/count", "count"),
    ({"partition": {"count": 4}}, "/partition/count", "random"),
    ({"partition": {"merge": "union"}}, "/partition/merge", "random"),
    ({"partition": {"strategy": "randon"}}, "/partition/strategy", "random"),
    ({"partition": {"strategy": "ml", "merge": "unoin"}}, "/partition/merge", "union"),
    ({"algorithm": "frank-wolfe"}, "/algorithm", "frank_wolfe"),
    ({"projection": {"norm": "fischer"}}, "/projection/norm", "fisher"),
])
def test_wrong_options_are_refused(shared_daemon, table, spec, pointer, words):
    reply = shared_daemon.post_job("coreset", dataset=table, model=KNOWN_VARIANCE, **spec)
    assert reply.problem(422, None, words)["pointer"] == pointer


def test_more_components_than_distinct_rows_are_refused(shared_daemon):
    dataset = shared_daemon.upload(to_csv(["x"], [[row % 3] for row in range(60)]))
    model = {"family": "gaussian_mixture", "components": 4}
    reply = shared_daemon.post_job("coreset", dataset=dataset, model=model)
    reply.problem(422, None, "4 components", "only 3")


@pytest.mark.parametrize("spec", [{"algorithm": "sparse_vi"}, {"projection": {"norm": "fisher"}},
                                  {"partition": {"strategy": "ml"}}])
def test_what_needs_parameters_refuses_a_matrix(shared_daemon, matrix, spec):
    reply = shared_daemon.post_job("coreset", dataset=matrix, model={"family": "log_lik"}, size=10,
                                   **spec)
    reply.problem(422, None, "log_lik")


def test_memory_and_threads_do_not_change_the_numbers(start_daemon):
    """The vectors take 20 MB."""
    body = logistic_csv(10_000)
    specs = [{"algorithm": name} for name in PUBLISHED]
    specs += [{"algorithm": name, "partition": {"strategy": "ml", "count": 3}}
              for name in ("nnls", "giga")]
    outcomes = []
    for flags in (["--threads", 2], ["--threads", 1], ["--threads", 2, "--max-memory", "16M"]):
        daemon = start_daemon(*flags)
        common = {"dataset": daemon.upload(body), "model": LOGISTIC, "size": 6,
                  "max_iterations": 7}
        outcomes.append([numbers(daemon.run("coreset", **common, **spec)) for spec in specs])
    assert outcomes[0] == outcomes[1] == outcomes[2]


def peak_bytes(daemon):
    status = Path(f"/proc/{daemon.process.pid}/status").read_text()
    return 1024 * int(re.search(r"VmHWM:\s*(\d+)", status)[1])


def test_vectors_stay_within_the_memory_limit(start_daemon):
    """The vectors take 160 MB."""
    daemon = start_daemon("--threads", 2, "--max-memory", "32M")
    if "libasan" in Path(f"/proc/{daemon.process.pid}/maps").read_text():
        pytest.skip("AddressSanitizer holds on to freed memory")
    common = {"dataset": daemon.upload(logistic_csv(20_000)), "model": LOGISTIC, "size": 6,
              "max_iterations": 2, "projection": {"draws": 1000}}
    daemon.run("coreset", **common, algorithm="uniform")
    before = peak_bytes(daemon)
    for algorithm in PUBLISHED:
        for partition in ({"strategy": "blocks"}, {"strategy": "random", "count": 2}):
            daemon.run("coreset", **common, algorithm=algorithm, partition=partition)
            assert peak_bytes(daemon) - before < 32 * 2**20, (algorithm, partition)


def test_a_job_that_cannot_fit_is_refused_with_its_size(start_daemon):
    daemon = start_daemon("--max-memory", "24M")
    reply = daemon.post_job("coreset", dataset=daemon.upload(logistic_csv(3000)), model=LOGISTIC,
                            size=1000, algorithm="iht")
    assert re.search(r"\d Mi?B", reply.problem(422, None, "--max-memory", "size")["detail"])
