"""Builds default coresets of hard tables, and judges each verdict against a long run on all rows.

A posterior is wrong if a 5%, 50% or 95% quantile is over half a standard deviation off, taking
that as the true 90% interval over 3.29. The long runs are kept in the build folder."""

import hashlib
import json
import re
import zlib
from collections import Counter

import numpy as np
from command import report, run_campaign
from hard_tables import KINDS
from harness import BUILD, to_csv
from reweighting import reweighted_error

MOST_ERROR = 0.5
LONG_RUNS = {"long runs": {"draws": 2500, "warmup": 500, "target_accept": 0.9},
             "longer runs": {"draws": 5000, "warmup": 1000, "target_accept": 0.99}}
SHORT_RUN = {"chains": 1, "warmup": 300, "draws": 300}


def quantiles(fit):
    return np.array([[p[q] for q in ("q05", "q50", "q95")] for p in fit["parameters"]], float)


def error_of(fit, truth):
    true = quantiles(truth)
    errors = np.abs(quantiles(fit) - true).max(axis=1) / (true[:, 2] - true[:, 0])
    return float(np.nan_to_num(errors, nan=np.inf, posinf=np.inf).max() * 3.29)


def make_table(name):
    columns, model = KINDS[name](np.random.default_rng(zlib.crc32(name.encode())))
    values = [(c.round(5) if c.dtype == float else c).tolist() for c in columns.values()]
    return to_csv(list(columns), zip(*values)), model


def long_run(daemon, table, dataset, model, settings):
    """The result on all rows, with the text of its draws."""
    key = hashlib.sha256(json.dumps([table, model, settings]).encode()).hexdigest()
    path = BUILD / "long-runs" / f"{key[:32]}.json"
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        job = daemon.submit("posterior", dataset=dataset, model=model, **settings)
        while daemon.get(f"/v1/jobs/{job}", wait=30)["state"] in ("queued", "running"):
            pass
        path.write_text(json.dumps({**daemon.result(job), "text": daemon.file(job, "draws.csv")}))
    return json.loads(path.read_text())


def compare(daemon, table, dataset, model, coreset, seed):
    """The coreset's posterior, the truth, the error and how it was found. In a funnel, two runs on
    the same rows can disagree. So a disagreement is settled by reweighting where NumPy can compute
    the coreset's likelihood, and otherwise by runs with smaller steps."""
    for how, settings in LONG_RUNS.items():
        truth = long_run(daemon, table, dataset, model, settings)
        converged = max(p["rhat"] for p in truth["parameters"]) < 1.05
        fit = daemon.run("posterior", coreset=coreset["job"], seed=seed, **settings)
        error = error_of(fit, truth)
        if converged and error <= MOST_ERROR:
            break
        if model["family"] == "custom" and not coreset.get("corrected"):
            draws = truth["text"], daemon.file(fit, "draws.csv")
            return fit, truth, reweighted_error(table, model, coreset, *draws), "reweighting"
    return fit, truth, error, how if converged else None


def started_anywhere(model, seed):
    """As Stan starts: uniformly within 2 of zero, on the unconstrained scale."""
    rng = np.random.default_rng(seed)

    def start(parameter):
        u = rng.uniform(-2, 2)
        return (1 / (1 + np.exp(-u)) if "upper" in parameter
                else np.exp(u) if "lower" in parameter else u)

    return {**model, "parameters": [{**p, "start": start(p)} for p in model["parameters"]]}


def is_trapped(daemon, coreset, dataset, model, truth, seed):
    """Whether a chain on the coreset's rows goes astray, from a start that all rows forgive."""
    own = daemon.upload(daemon.file(coreset, "coreset.csv"))
    model = started_anywhere(model, seed)

    def astray(table, **more):
        fit = daemon.run("posterior", dataset=table, model={**model, **more}, **SHORT_RUN)
        return error_of(fit, truth) > 3

    return astray(own, weights=".weight") and not astray(dataset)


def judge(daemon, name, algorithm, seeds, counts):
    table, model = make_table(name)
    dataset = daemon.upload(table)
    cells, seconds = [], 0
    for seed in range(seeds):
        before = daemon.cpu_seconds()
        coreset = daemon.run("coreset", dataset=dataset, model=model, algorithm=algorithm,
                             seed=seed)
        seconds += daemon.cpu_seconds() - before
        fit, truth, error, how = compare(daemon, table, dataset, model, coreset, seed)
        verdict = coreset["quality"]["verdict"]
        found = "right" if error <= MOST_ERROR else "wrong"
        found = found if how else "not judged"
        trapped = (verdict == "good" and model["family"] == "custom"
                   and not coreset.get("corrected")
                   and is_trapped(daemon, coreset, dataset, model, truth, seed))
        counts["runs"] += 1
        counts[f"judged by {how or 'nothing'}"] += 1
        counts[f"coreset {verdict}, {found}"] += 1
        counts[f"posterior {fit['verdict']}, {found}"] += 1
        counts["trapped from a random start"] += trapped
        flags = "" if found == "right" else f" {found.upper()}"
        flags += " TRAPPED" * trapped
        cells.append(f"{verdict}/{fit['verdict']} {coreset['size']:4} {error:.2f}{flags}")
    print(f"{name:40} {seconds / seeds:5.2f} s | " + " | ".join(cells))


def campaign(folder, start, only, algorithm, seeds):
    daemon, counts = start(), Counter()
    names = [name for name in KINDS if re.search(only, name)]
    print("CPU time of a coreset, then for each seed: the coreset's and the posterior's verdicts, "
          "the rows, and the error")
    for name in names:
        judge(daemon, name, algorithm, seeds, counts)
    report({"kinds": len(names), **dict(sorted(counts.items()))})
    assert counts["coreset good, wrong"] == counts["posterior good, wrong"] == 0
    assert counts["coreset unverified, right"] <= 0.05 * counts["runs"]


if __name__ == "__main__":
    run_campaign(campaign, only="", algorithm="nnls", seeds=4)
