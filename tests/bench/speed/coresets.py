"""Whole coreset jobs, from submission to result."""

from __future__ import annotations

from argparse import Namespace
from functools import cache
from typing import Any, Iterator

import numpy as np
from harness import Daemon
from measure import (LOGISTIC, Figure, fastest, logistic_table, peak_megabytes, running,
                     upload_array)
from sklearn.linear_model import LogisticRegression

Json = dict[str, Any]


@cache
def scikit_learn_fit() -> float:
    """Seconds for one point estimate on a million rows, by the faster of its solvers."""
    table = logistic_table(1_000_000)
    x, y = np.ascontiguousarray(table[:, :9]), table[:, 9].astype(int)
    return min(fastest(lambda: LogisticRegression(solver=solver).fit(x, y), 3)
               for solver in ("lbfgs", "newton-cholesky"))


def good_coreset(daemon: Daemon, runs: int = 5, **spec: object) -> tuple[float, Json]:
    """The seconds and result of the fastest run."""
    results: list[Json] = []
    took = fastest(lambda: results.append(daemon.run("coreset", **spec)), runs)
    assert results[0]["quality"]["verdict"] == "good", results[0]["quality"]
    return took, min(results, key=lambda result: result["timings"]["total"])


def summary(took: float, result: Json) -> str:
    stages = ", ".join(f"{name} {1e3 * value:.0f}" for name, value in result["timings"].items())
    return f"{took:.3f} s, {result['size']} rows, KL {result['quality']['kl']:.1g}; ms: {stages}"


def million_rows(_: Namespace) -> Iterator[Figure]:
    table, peer = logistic_table(1_000_000), scikit_learn_fit()
    with running("--threads", 1) as daemon:
        job: Json = {"dataset": upload_array(daemon, table), "model": LOGISTIC, "size": 100}
        one, result = good_coreset(daemon, **job)
        yield Figure(f"1M rows, over scikit-learn's {peer:.2f} s", one / peer,
                     summary(one, result), 0.25)
        two, result = good_coreset(daemon.restart("--threads", 2), **job)
        yield Figure("Two threads, over one", two / one, summary(two, result), 0.65)

        job["dataset"] = upload_array(daemon, logistic_table(10_000_000))
        daemon.restart("--threads", 1)
        memory = peak_megabytes(daemon, lambda: daemon.run("coreset", **job))
        ten, result = good_coreset(daemon, 3, **job)
        yield Figure("10M rows, over 1M", ten / one, summary(ten, result), 11)
        yield Figure("10M rows, MB beyond the mapped columns", memory, "the whole daemon", 256)


def greedy_iterations(_: Namespace) -> Iterator[Figure]:
    """Two runs differ only in their iterations, so their difference leaves out the set-up."""
    vectors = np.random.default_rng(0).random((100_000, 500))
    product = fastest(lambda: vectors @ vectors[0], 20)
    with running("--threads", 1) as daemon:
        job = {"dataset": upload_array(daemon, logistic_table(len(vectors))), "model": LOGISTIC,
               "size": 300, "projection": {"draws": 500}}
        for algorithm in ("giga", "frank_wolfe"):
            few, many = (
                min((daemon.run("coreset", **job, algorithm=algorithm, max_iterations=iterations)
                     for _ in range(2)), key=lambda result: result["timings"]["select"])
                for iterations in (10, 150))
            each = ((many["timings"]["select"] - few["timings"]["select"])
                    / (many["iterations"] - few["iterations"]))
            yield Figure(f"A {algorithm} iteration, over one dgemv", each / product,
                         f"{1e3 * each:.1f} ms and {1e3 * product:.1f} ms", 1.3)


def custom_model(_: Namespace) -> Iterator[Figure]:
    slopes = range(1, 10)
    model = {
        "family": "custom",
        "parameters": [{"name": "a"}, *({"name": f"b{j}"} for j in slopes)],
        "log_likelihood": f"bernoulli_logit_lpmf(x10, a{''.join(f'+b{j}*x{j}' for j in slopes)})",
        "log_prior": "normal_lpdf(a,0,10)" + "".join(f"+normal_lpdf(b{j},0,2.5)" for j in slopes)}
    with running("--threads", 1) as daemon:
        dataset = upload_array(daemon, logistic_table(1_000_000))
        built_in, custom = (good_coreset(daemon, 3, dataset=dataset, model=each, size=100)[0]
                            for each in (LOGISTIC, model))
    yield Figure("A custom logistic model, over the built-in one", custom / built_in,
                 f"{custom:.3f} s and {built_in:.3f} s on 1M rows", 5)
