"""Checked coresets of models with many parameters."""

from __future__ import annotations

from argparse import Namespace
from typing import Iterator

import numpy as np
from measure import Figure, fastest, peak_megabytes, running, upload_array
from sklearn.linear_model import LogisticRegression

from .coresets import good_coreset, scikit_learn_fit, summary


def adult(options: Namespace) -> Iterator[Figure]:
    if not options.adult:
        print("Skipped the Adult table: give its path, as in `make bench ADULT=adult.csv.gz`.")
        return
    with running("--threads", 1) as daemon:
        job = {"dataset": daemon.upload(options.adult, na="?"),
               "model": {"family": "logistic", "response": "income"}}
        for algorithm, target in (("nnls", 6), ("corrected", 0.5)):
            took, result = good_coreset(daemon, 3, **job, algorithm=algorithm)
            yield Figure(f"Adult by {algorithm}, over scikit-learn's fit to 1M rows",
                         took / scikit_learn_fit(), summary(took, result), target)
    yield Figure("Its corrected rows", result["size"], "of 30,162", 3000)


def dense(_: Namespace) -> Iterator[Figure]:
    random = np.random.default_rng(7)
    table = random.normal(size=(200_000, 400)).round(3)
    table[:, -1] = random.logistic(table[:, :-1] @ random.normal(0, 0.075, 399) - 1) > 0
    x, y = np.ascontiguousarray(table[:, :-1]), table[:, -1].astype(int)
    peer = fastest(lambda: LogisticRegression().fit(x, y), 2)
    with running("--threads", 1) as daemon:
        took, result = good_coreset(daemon, 2, dataset=upload_array(daemon, table),
                                    model={"family": "logistic", "response": "x400"},
                                    algorithm="corrected")
    yield Figure(f"200,000 × 400, over scikit-learn's {peer:.2f} s", took / peer,
                 summary(took, result), 5)
    yield Figure("Its rows", result["size"], "of 200,000", 5000)


def table_of_levels(rows: int, levels: int) -> np.ndarray:
    """Three predictors, a level, and a response."""
    random = np.random.default_rng(7)
    table = random.normal(size=(rows, 5))
    table[:, 3] = level = random.integers(levels, size=rows)
    eta = table[:, :3] @ [0.5, -0.3, 0.2] + random.normal(-1, 0.5, levels)[level]
    table[:, 4] = random.logistic(eta) > 0
    return table


def large_factor(_: Namespace) -> Iterator[Figure]:
    model = {"family": "logistic", "formula": "x5 ~ x1 + x2 + x3 + factor(x4)"}
    with running("--threads", 1) as daemon:
        jobs = [{"dataset": upload_array(daemon, table_of_levels(1_000_000, levels)),
                 "model": model, "algorithm": "corrected"} for levels in (50, 5000)]
        few, many = (good_coreset(daemon, 3, **job) for job in jobs)
        memory = peak_megabytes(daemon, lambda: daemon.run("coreset", **jobs[1]))
    yield Figure("5,000 levels, over 50", many[0] / few[0],
                 f"{summary(*many)}; and {summary(*few)}", 3)
    yield Figure("Their MB beyond the mapped columns", memory, "the whole daemon", 1000)
