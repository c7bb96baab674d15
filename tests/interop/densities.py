"""A tool's log density at bcore's draws, on the scale of bcore's lp__.

A tool is a function from points, in its own coordinates, to the reported values there. Newton's
method finds the point of each draw, and differences give the Jacobian. So nothing here depends on
how a script is parameterised."""

import re
from collections import defaultdict

import numpy as np

POSITIVE = re.compile(r"(sigma|shape|nu|precision|sds?_.*|(sd|sigma)\[.*)$", re.DOTALL)


def jacobians(report, points):
    steps = 1e-5 * np.clip(np.abs(points), 1e-2, 1)[:, :, None] * np.eye(points.shape[1])
    around = np.stack([points[:, None] + steps, points[:, None] - steps])
    up, down = report(around.reshape(-1, points.shape[1])).reshape(around.shape)
    return ((up - down) / (2 * steps.sum(axis=2, keepdims=True))).transpose(0, 2, 1)


def at_draws(report, log_density, start, draws, allows=lambda point: True):
    """The log density of the reported values at each draw, and those values at `start`."""
    draws = np.array(draws)
    points = np.tile(start, (len(draws), 1))
    first = report(points)
    miss = draws - first
    for _ in range(40):
        slopes = jacobians(report, points)
        steps = np.linalg.solve(slopes, miss[:, :, None])[:, :, 0]
        if np.abs(steps).max() < 1e-10:
            densities = log_density(points) - np.linalg.slogdet(slopes)[1]
            return {"densities": densities.tolist(), "start": first[0].tolist()}
        for point, step in zip(points, steps):
            step /= max(1, np.abs(step).max() / 3)
            while not allows(point + step):
                step /= 2
            point += step
        miss = draws - report(points)
    raise AssertionError(f"the script cannot give these draws, and misses by {miss}")


def of_correlations(below):
    """By the inverse tanh of their partial correlations (Lewandowski, Kurowicka and Joe 2009)."""
    size = round((1 + (1 + 8 * len(below)) ** 0.5) / 2)
    row, column = np.tril_indices(size, -1)
    matrix = np.eye(size)
    matrix[row, column] = below
    squares = np.linalg.cholesky(matrix) ** 2
    left = 1 - np.cumsum(squares, axis=1) + squares
    return np.sum((size - column) / 2 * np.log1p(-squares[row, column] / left[row, column]))


def log_jacobian(model, draw):
    """Of a draw's values by bcore's unconstrained parameters, up to a constant."""
    if model["family"] == "custom":
        return sum(np.log(abs(draw[own["name"]] - own[bound]))
                   for own in model["parameters"] for bound in ("lower", "upper") if bound in own)
    total, correlations, thresholds = 0, defaultdict(list), []
    for name, value in draw.items():
        if POSITIVE.match(name):
            total += np.log(value)
        elif name in ("zi", "hu"):
            total += np.log(value * (1 - value))
        elif name.startswith("cor_"):
            correlations[name.split("__")[0]].append(value)
        elif name.startswith("threshold["):
            thresholds.append(value)
    total += np.log(np.diff(thresholds)).sum()
    return total + sum(map(of_correlations, correlations.values()))
