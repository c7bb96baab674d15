"""The four tables of "Distributed Bayesian Coresets", each with its model. A seed gives a table."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable

import numpy as np
import pandas as pd

DIGITS = Path(__file__).resolve().parents[3] / "docs" / "examples" / "digits.csv.gz"
Json = dict[str, Any]


@dataclass(frozen=True)
class Table:
    rows: pd.DataFrame
    model: Json
    scores: Callable[[Json], Json]  # of a coreset job's result: "score", and any to judge it by


def reported_kl(result: Json) -> Json:
    kl = result["quality"]["kl"]
    return {"score": np.inf if kl is None else kl}


def density(points: np.ndarray, model: Json) -> Table:
    names = [f"x{column + 1}" for column in range(points.shape[1])]
    return Table(pd.DataFrame(points, columns=names), model, reported_kl)


def gaussian(random: np.random.Generator) -> Table:
    """One cluster in five dimensions, whose mean is drawn from its prior."""
    points = random.normal(random.normal(size=5), size=(5000, 5))
    prior = {"scale": 1, "standardize": False}
    return density(points, {"family": "gaussian", "variance": 1, "prior": prior})


def mixture1(random: np.random.Generator) -> Table:
    """Three overlapping clusters on a line."""
    counts = random.multinomial(5000, [0.2, 0.5, 0.3])
    points = random.normal(np.repeat([6, 8, 10], counts), np.repeat([0.8, 0.5, 0.2], counts))
    model = {"family": "gaussian_mixture", "components": 3}
    return density(random.permutation(points)[:, None], model)


def mixture2(random: np.random.Generator) -> Table:
    """Two narrow clusters that cross in the plane."""
    clusters = zip(([0, 0], [-1, 1]), (0.9, -0.9), random.multinomial(3000, [0.5, 0.5]))
    points = [random.multivariate_normal(mean, [[1, r], [r, 1]], n) for mean, r, n in clusters]
    model = {"family": "gaussian_mixture", "components": 2}
    return density(random.permutation(np.vstack(points)), model)


def accuracy(result: Json, test: pd.DataFrame, figure: str) -> float:
    """On held-out rows, of the classifier at a posterior's mode."""
    terms = test.assign(Intercept=1.0)
    logits = np.zeros((len(test), 10))
    for parameter in result["quality"]["parameters"]:
        digit, term = parameter["name"].split("/")
        logits[:, int(digit)] += parameter[figure] * terms[term].to_numpy()
    return float(np.mean(logits.argmax(axis=1) == test["digit"]))


def digits(random: np.random.Generator) -> Table:
    """Handwritten digits, split 70 to 30, with pixels scaled to [0, 1]."""
    images = pd.read_csv(DIGITS).sample(frac=1, random_state=random)
    images[images.columns.drop("digit")] /= 16
    cut = int(0.7 * len(images))
    model = {"family": "softmax", "response": "digit", "prior": {"scale": 1, "standardize": False}}
    return Table(images[:cut], model, lambda result: {
        "score": accuracy(result, images[cut:], "coreset_mean"),
        "all_rows": accuracy(result, images[cut:], "mean")})


TABLES = {make.__name__: make for make in (gaussian, mixture1, mixture2, digits)}
