"""The jobs that tests send through workers, and how their outcomes are read."""

import math
import random

from harness import eventually, run_program, to_csv

ROWS = 9000  # three units a pass
MODEL = {"family": "poisson", "formula": "k ~ x * g + offset(z)", "weights": "n"}
JOBS = {
    "coreset": {"type": "coreset", "model": MODEL, "size": 30},
    "partitions": {"type": "coreset", "model": MODEL, "size": 24, "algorithm": "giga",
                   "partition": {"strategy": "ml", "count": 4}, "projection": {"draws": 40}},
    "custom": {"type": "coreset", "size": 10, "model": {
        "family": "custom", "parameters": [{"name": "a"}, {"name": "s", "lower": 0}],
        "log_likelihood": "normal_lpdf(z, a, s)", "log_prior": "exponential_lpdf(s, 1)"}},
    "groups": {"type": "coreset", "size": 60,
               "model": {"family": "poisson", "formula": "k ~ z + (1 | g)"}},
    "terms": {"type": "coreset", "size": 60, "model": {
        "family": "poisson", "formula": "k ~ ns(x, 3) + cut(x, 2) + scale(z) + s(n + z, k = 4)",
        "where": "g != 'b' & !is.na(z)"}},
    "censored": {"type": "coreset", "size": 20, "model": {
        "family": "weibull", "formula": "Surv(k + 1, n) ~ x", "formulas": {"shape": "~ z"}}},
    "dpmm": {"type": "dpmm", "columns": ["x", "z"], "truncation": 4, "coreset_size": 300},
    "chains": {"type": "posterior", "model": MODEL, "method": "rwmh", "warmup": 50, "draws": 50},
}


def table():
    """Two clusters in x, a level that only the last rows have, and a few missing values."""
    source = random.Random(0)
    rows = []
    for i in range(ROWS):
        x, g = source.gauss(6 * (i % 2), 1), "c" if i > ROWS - 200 else source.choice("ab")
        count = int(source.expovariate(math.exp(-x / 4)))
        rows.append([round(x, 4), "NA" if i % 1000 == 7 else round(source.gauss(0, 0.1), 4), g,
                     count, source.randrange(1, 3)])
    return to_csv(["x", "z", "g", "k", "n"], rows)


TABLE = table()


def numbers(daemon, job):
    """All of a job's result and tables but its ids and times."""
    result = daemon.result(job)
    files = {name: daemon.file(job, name) for name in result["files"]
             if name.endswith(".csv") and not name.startswith("chain-")}
    return {**{key: value for key, value in result.items()
               if key not in ("job", "timings", "dataset", "fit", "coreset")}, **files}


def submit(daemon, name):
    return daemon.submit(dataset=daemon.upload(TABLE, name="table"), **JOBS[name])


def await_stage(daemon, job, stage):
    eventually(lambda: daemon.job(job)["progress"]["stage"] == stage, stage)


def refusal(*flags, status=1, **options):
    done = run_program("bcored", *flags, **options)
    assert done.returncode == status, done.stderr
    return done.stderr


def failure_of(daemon, job):
    ended = daemon.wait(job)
    assert ended["state"] == "failed", ended
    return ended["error"]
