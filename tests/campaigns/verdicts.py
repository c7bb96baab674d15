"""Builds coresets of hard tables, and judges each verdict against a long run on all rows.

A table gets a default `nnls` coreset if it has few parameters. A regression also gets a `corrected`
one, and a `starved` one: corrected, with too few rows, so that the check has faults to find. Every
table gets one by `auto`.

A posterior is wrong if a 5%, 50% or 95% quantile is over half a standard deviation off, taking
that as the true 90% interval over 3.29. In a very long tail that is less than the runs' own noise,
which is then counted apart. The long runs are kept in the build folder."""

import hashlib
import json
import re
import zlib
from collections import Counter

import numpy as np
from command import report, run_campaign
from hard_tables import KINDS
from harness import BUILD, to_csv
from reweighting import columns_of, reweighted_error

MOST_ERROR = 0.5
LONG_RUNS = {"long runs": {"draws": 1000, "warmup": 250, "target_accept": 0.9},
             "longer runs": {"draws": 2500, "warmup": 500, "target_accept": 0.99}}
SHORT_RUN = {"chains": 1, "warmup": 150, "draws": 100}
MOST_NNLS_PARAMETERS = 20
CORESETS = {"nnls": {"algorithm": "nnls"}, "corrected": {"algorithm": "corrected"},
            "starved": {"algorithm": "corrected", "size": 100}, "auto": {"algorithm": "auto"}}


def quantiles(fit):
    return np.array([[p[q] for q in ("q05", "q50", "q95")] for p in fit["parameters"]], float)


def error_of(fit, truth):
    true = quantiles(truth)
    errors = np.abs(quantiles(fit) - true).max(axis=1) / (true[:, 2] - true[:, 0])
    return float(np.nan_to_num(errors, nan=np.inf, posinf=np.inf).max() * 3.29)


def is_noise(fit, truth):
    """Whether each quantile that is off has the right share of the true draws below it, within
    three standard errors of the two runs."""
    draws = list(columns_of(truth["text"]).values())[3:]
    levels, true = np.array([0.05, 0.5, 0.95]), quantiles(truth)
    for j, own in enumerate(quantiles(fit)):
        off = ~(np.abs(own - true[j]) * 3.29 <= MOST_ERROR * (true[j, 2] - true[j, 0]))
        sizes = np.array([run["parameters"][j]["ess_tail"] for run in (fit, truth)], float)
        noise = np.sqrt(levels * (1 - levels) * np.sum(1 / np.maximum(sizes, 1000)))
        if np.any(off & ~(np.abs((draws[j][:, None] < own).mean(axis=0) - levels) < 3 * noise)):
            return False
    return True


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
        both_fail = "good" not in (coreset["quality"]["verdict"], fit["verdict"])
        if converged and (error <= MOST_ERROR or both_fail):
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


def judge(daemon, table, dataset, model, options, seed, counts):
    coreset = daemon.run("coreset", dataset=dataset, model=model, seed=seed, **options)
    counts["runs"] += 1
    if coreset["size"] == coreset["rows"]:
        counts["took all rows"] += 1
        return "all rows"
    fit, truth, error, how = compare(daemon, table, dataset, model, coreset, seed)
    verdict = coreset["quality"]["verdict"]
    found = "not judged" if not how else "right" if error <= MOST_ERROR else "wrong"
    if found == "wrong" and how != "reweighting" and is_noise(fit, truth):
        found = "within noise"
    trapped = (verdict == "good" and model["family"] == "custom" and not coreset["corrected"]
               and is_trapped(daemon, coreset, dataset, model, truth, seed))
    counts[f"judged by {how or 'nothing'}"] += 1
    counts[f"coreset {verdict}, {found}"] += 1
    counts[f"posterior {fit['verdict']}, {found}"] += 1
    counts["trapped from a random start"] += trapped
    flags = ("" if found == "right" else f" {found.upper()}") + " TRAPPED" * trapped
    return f"{verdict}/{fit['verdict']} {coreset['size']:4} {error:.2g}{flags}"


def suits(sort, model, truth):
    if sort == "nnls":
        return "formula" not in model and len(truth["parameters"]) <= MOST_NNLS_PARAMETERS
    return sort == "auto" or model["family"] not in ("custom", "gaussian_mixture")


def campaign(folder, start, only, coresets, seeds):
    daemon, counts = start(), {sort: Counter() for sort in coresets.split(",")}
    print("The CPU time, then for each seed: the coreset's and the posterior's verdicts, the rows, "
          "and the error")
    for name in (name for name in KINDS if re.search(only, name)):
        table, model = make_table(name)
        dataset = daemon.upload(table)
        truth = long_run(daemon, table, dataset, model, LONG_RUNS["long runs"])
        for sort in (sort for sort in counts if suits(sort, model, truth)):
            before = daemon.cpu_seconds()
            cells = [judge(daemon, table, dataset, model, CORESETS[sort], seed, counts[sort])
                     for seed in range(seeds)]
            counts[sort]["kinds"] += 1
            print(f"{name:38} {sort:9} {daemon.cpu_seconds() - before:4.1f} s |", " | ".join(cells))
    for sort, found in counts.items():
        report({f"{sort}, {name}": count for name, count in sorted(found.items())})
    report({"CPU seconds": round(daemon.cpu_seconds())})
    for found in counts.values():
        assert found["coreset good, wrong"] == found["posterior good, wrong"] == 0
        assert found["coreset unverified, right"] <= 0.05 * found["runs"]


if __name__ == "__main__":
    run_campaign(campaign, only="", coresets=",".join(CORESETS), seeds=4)
