"""How well the default dpmm job recovers known mixtures, and what it finds in the digits."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from harness import EXAMPLES, Daemon
from measure import running, upload_array
from scipy.stats import multivariate_normal
from sklearn.metrics import adjusted_rand_score

SEEDS = range(5)


class Mixture(NamedTuple):
    rows: int
    columns: int
    clusters: int
    spread: float  # the standard deviation of the centres
    decay: float  # each cluster's weight over that of the one before


MIXTURES = [
    Mixture(20_000, 1, 4, 8, 0.8),
    Mixture(50_000, 2, 5, 2, 0.8),
    Mixture(200_000, 4, 6, 4, 0.2),
    Mixture(60_000, 5, 40, 4, 0.97),
    Mixture(3_000, 8, 12, 1.5, 0.75),
    Mixture(100_000, 8, 12, 1.5, 0.75),
    Mixture(20_000, 32, 8, 0.7, 0.75),
]


def draw(mixture: Mixture, seed: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Rows in arbitrary units, their clusters, and the labels that the true mixture would give."""
    rows, columns, clusters, spread, decay = mixture
    random = np.random.default_rng(seed)
    weights = decay ** np.arange(clusters) / np.sum(decay ** np.arange(clusters))
    centres = random.normal(0, spread, (clusters, columns))
    rotations = np.linalg.qr(random.normal(size=(clusters, columns, columns)))[0]
    roots = 0.5 * 3 ** random.random((clusters, columns, 1)) * rotations
    truth, table = random.choice(clusters, rows, p=weights), random.normal(size=(rows, columns))
    for k, (centre, root) in enumerate(zip(centres, roots)):
        table[truth == k] = centre + table[truth == k] @ root
    scores = [np.log(weight) + multivariate_normal(centre, root.T @ root).logpdf(table)
              for weight, centre, root in zip(weights, centres, roots)]
    return (table + 100) * 10 ** random.uniform(-4, 4, columns), truth, np.argmax(scores, axis=0)


def fit(daemon: Daemon, table: np.ndarray, truth: Any, seed: int) -> tuple[int, float]:
    """The number of clusters, and the adjusted Rand index of their labels."""
    result = daemon.run("dpmm", dataset=upload_array(daemon, table), seed=seed)
    labels = [row["cluster"] for row in daemon.table(result, "labels.csv")]
    return len(result["clusters"]), adjusted_rand_score(truth, labels)


def main() -> None:
    with running() as daemon:
        for mixture in MIXTURES:
            runs = []
            for seed in SEEDS:
                table, truth, best = draw(mixture, seed)
                runs.append((*fit(daemon, table, truth, seed), adjusted_rand_score(truth, best)))
            counts, own, ideal = zip(*runs)
            print(f"{mixture}: found {counts}, mean Rand index {np.mean(own):.3f} against the "
                  f"true mixture's {np.mean(ideal):.3f}", flush=True)
        pixels = pd.read_csv(EXAMPLES / "digits.csv.gz")
        digits = pixels.pop("digit")
        counts, own = zip(*(fit(daemon, pixels.to_numpy(float), digits, seed) for seed in SEEDS))
        print(f"digits: found {counts}, Rand index {min(own):.2f} to {max(own):.2f}")


if __name__ == "__main__":
    main()
