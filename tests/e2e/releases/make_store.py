"""Keeps a store that a released bcored wrote, and its answers to later jobs, for test_releases.py.
Run it once for each release, with that release's build, and never change a store that is here:

    BCORE_BUILD=RELEASE/build PYTHONPATH=tests/e2e python3 tests/e2e/releases/make_store.py
"""

import json
import math
import random
import tarfile
import tempfile
from pathlib import Path

from harness import Daemon, to_csv

COLUMNS = ["year", "treated", "code", "x", "hours", "people", "y", "won", "tries", "count", "pick",
           "answer"]
MODELS = {
    "interaction": {"family": "linear", "formula": "y ~ year * treated"},
    "cell_means": {"family": "linear", "formula": "y ~ 0 + pick + year + I(year^2)"},
    "counts": {"family": "negative_binomial", "weights": "people",
               "formula": "count ~ year * x + offset(log(hours))"},
    "merged_levels": {"family": "poisson", "formula": "count ~ factor(code) + x"},
    "folded": {"family": "logistic", "response": "answer", "predictors": ["x", "pick"],
               "case": "fold"},
    "binomial": {"family": "binomial", "formula": "won | trials(tries) ~ x",
                 "prior": {"standardize": False, "parameters": {"x": "normal(0.2, 0.05)"}}},
    "softmax": {"family": "softmax", "formula": "pick ~ x * treated"},
    "gaussian": {"family": "gaussian", "columns": ["x", "hours"]},
    "mixture": {"family": "gaussian_mixture", "columns": ["hours"], "components": 2},
    "custom": {"family": "custom", "log_likelihood": "student_t_lpdf(y, 4, a + b * x, s)",
               "parameters": [{"name": "a"}, {"name": "b"}, {"name": "s", "lower": 0}],
               "log_prior": "normal_lpdf(b, 0, 1) + exponential_lpdf(s, 1)"},
}


def table(rows, seed):
    source, made = random.Random(seed), []
    for _ in range(rows):
        year, treated, x = source.randrange(2000, 2020), source.randrange(2), source.gauss(0, 1)
        chance = 1 / (1 + math.exp(-x))
        made.append([year, treated, source.choice(["0117", "117", "20"]), round(x, 2),
                     round(source.gauss(source.choice([10, 30]), 2), 1), source.randrange(1, 4),
                     round(x + 0.3 * treated * (year - 2010) + source.gauss(0, 1), 2),
                     sum(source.random() < chance for _ in range(5)), 5,
                     int(source.expovariate(0.3 / chance)), source.choice("abc"),
                     source.choice(["Yes", "yes"]) if source.random() < chance else "no"])
    return to_csv(COLUMNS, made)


def fill(daemon):
    """Gives, for each model, its stored jobs and the answers of jobs that are then deleted."""
    def answer(spec, file=None):
        result = daemon.run(**spec)
        rows = file and daemon.table(result, file)
        assert daemon.request("DELETE", f"/v1/jobs/{result['job']}").status == 204
        return {"spec": spec, "result": result, "rows": rows}

    def predictions(fit):
        return answer({"type": "predict", "dataset": new, "fit": fit}, "predictions.csv")

    dataset, new = daemon.upload(table(400, 1)), daemon.upload(table(12, 2))
    answers = {}
    for name, model in MODELS.items():
        coreset = daemon.run("coreset", dataset=dataset, model=model, size=60)["job"]
        fit = daemon.run("posterior", coreset=coreset, chains=1, warmup=200, draws=40)["job"]
        answers[name] = {
            "dataset": dataset, "fit": fit, "predict": predictions(fit),
            "posterior": answer({"type": "posterior", "coreset": coreset, "draws": 2000}),
            "check": answer({"type": "check", "coreset": coreset, "model": model})}
    for covariance in "full", "diagonal", "fixed":
        fit = daemon.run("dpmm", dataset=dataset, columns=["hours", "x"], truncation=5,
                         covariance=covariance)["job"]
        answers[f"dpmm_{covariance}"] = {"predict": predictions(fit)}
    return answers


def main():
    with tempfile.TemporaryDirectory() as folder:
        daemon = Daemon(folder).start()
        try:
            version, answers = daemon.get("/v1/health")["version"], fill(daemon)
        finally:
            daemon.stop()
        (daemon.data_dir / "reserve").unlink()
        (daemon.folder / "answers.json").write_text(json.dumps(answers))
        with tarfile.open(Path(__file__).with_name(f"{version}.tar.xz"), "x:xz") as archive:
            for path in daemon.data_dir, daemon.folder / "answers.json":
                archive.add(path, path.name)


if __name__ == "__main__":
    main()
