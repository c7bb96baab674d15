"""A table with known causes, and a fit's draws as arrays, for the tests of jobs after a fit."""

import numpy as np
from harness import to_csv


def make_table(rows=600, seed=0):
    random = np.random.default_rng(seed)
    x, z = random.normal(size=rows), random.uniform(0.5, 4, rows)
    g = random.choice(["a", "b", "c"], rows)
    eta = 0.3 + 0.5 * x - 0.4 * (g == "b") + 0.3 * np.log(z)
    return {"x": x, "z": z, "g": g, "k": random.integers(0, 6, rows),
            "w": random.integers(1, 4, rows), "side": random.choice(["west", "east"], rows),
            "y": 50 + 10 * (eta + random.normal(size=rows)),
            "count": random.poisson(np.exp(eta)),
            "spread": random.negative_binomial(1, 1 / (1 + np.exp(eta))),
            "hit": np.where(random.logistic(eta) > 0, "yes", "no"),
            "kind": np.array(["p", "q", "r"])[np.argmax(
                np.outer(x, [0, 1, -1]) + random.gumbel(size=(rows, 3)), axis=1)]}


def upload(daemon, table):
    return daemon.upload(to_csv(list(table), zip(*table.values())))


def fit(daemon, dataset, family, formula, model=None, **fields):
    fields = {"chains": 2, "warmup": 200, "draws": 250, **fields}
    return daemon.run("posterior", dataset=dataset, **fields,
                      model={"family": family, "formula": formula, **(model or {})})


def columns_of(daemon, result, name):
    rows = daemon.table(result, name)
    return {key: np.array([float(row[key].replace("NA", "nan")) for row in rows])
            for key in rows[0]}


def draws_of(daemon, result):
    """Each parameter as a column, so that it broadcasts to draws × rows."""
    return {key: values[:, None] for key, values in columns_of(daemon, result, "draws.csv").items()}


def assert_summarises(summary, draws, interval=0.9, tolerance=1e-7):
    expected = [draws.mean(), draws.std(ddof=1),
                *np.quantile(draws, [(1 - interval) / 2, (1 + interval) / 2]), (draws > 0).mean()]
    found = [summary[key] for key in ("mean", "sd", "lower", "upper", "p_positive")]
    np.testing.assert_allclose(found, expected, rtol=tolerance, atol=tolerance * draws.std())
