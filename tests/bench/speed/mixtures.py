"""Whole dpmm jobs, from submission to result."""

from __future__ import annotations

import warnings
from argparse import Namespace
from typing import Iterator

from measure import Figure, cluster_table, fastest, running, upload_array
from sklearn.mixture import BayesianGaussianMixture


def fit(rows: int) -> tuple[float, int]:
    """Seconds, and the number of clusters found."""
    counts: list[int] = []
    with running("--threads", 1) as daemon:
        job = {"dataset": upload_array(daemon, cluster_table(rows))}
        took = fastest(lambda: counts.append(len(daemon.run("dpmm", **job)["clusters"])), 3)
    return took, counts[0]


def whole_fit(_: Namespace) -> Iterator[Figure]:
    table, iterations = cluster_table(100_000), 10
    peer = BayesianGaussianMixture(n_components=30, max_iter=iterations, tol=0, random_state=0,
                                   init_params="random_from_data")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # that it has not converged
        step = fastest(lambda: peer.fit(table), 1) / iterations
    small, found = fit(len(table))
    yield Figure(f"dpmm on 100,000 rows, over one scikit-learn iteration's {step:.2f} s",
                 small / step, f"{small:.2f} s, {found} clusters of 12", 3)
    large, found = fit(1_000_000)
    yield Figure("dpmm on 1M rows, over 100,000", large / small,
                 f"{large:.2f} s, {found} clusters of 12", 11)
