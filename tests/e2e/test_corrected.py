"""Corrected coresets, and what `auto` chooses."""

import numpy as np
import pytest
from fits import columns_of, draws_of, upload

ROWS, WIDTH = 12_000, 20
NAMES = [f"x{j}" for j in range(WIDTH)]


@pytest.fixture(scope="module")
def wide(shared_daemon):
    random = np.random.default_rng(0)
    x = random.normal(size=(ROWS, WIDTH)).round(2)
    eta = x @ random.normal(0, 0.3, WIDTH) - 1
    table = {**dict(zip(NAMES, x.T)), "hit": 1 * (random.logistic(eta) > 0),
             "y": (eta + random.normal(size=ROWS)).round(3), "w": random.integers(1, 4, ROWS)}
    return table, upload(shared_daemon, table)


def model_of(family, response, names=NAMES, **fields):
    return {"family": family, "response": response, "predictors": names,
            "prior": {"scale": 2, "standardize": False,
                      "parameters": {"Intercept": "normal(0, 2)"}}, **fields}


def sampled(daemon, coreset, table):
    """The coefficients, the linear predictors and lp__ at 200 draws."""
    result = daemon.run("posterior", coreset=coreset["job"], chains=1, warmup=200, draws=200)
    draws = draws_of(daemon, result)
    beta = np.hstack([draws[name] for name in ["Intercept", *NAMES]])
    lines = [line for line in daemon.file(result, "chain-1.csv").splitlines() if line[0] != "#"]
    own = np.array([float(line.split(",")[0]) for line in lines[1:]])
    assert result["verdict"] == "good" and result["corrected"]
    return beta, beta[:, :1] + beta[:, 1:] @ np.array([table[name] for name in NAMES]), own


def test_the_sampled_density_is_that_of_all_weighted_rows(shared_daemon, wide):
    table, dataset = wide
    coreset = shared_daemon.run("coreset", dataset=dataset, algorithm="corrected",
                                model=model_of("logistic", "hit", weights="w"))
    assert coreset["corrected"] and coreset["quality"]["verdict"] == "good"
    assert coreset["size"] < 600 and any("not enough" in text for text in coreset["warnings"])
    weights = columns_of(shared_daemon, coreset, "coreset.csv")[".weight"]
    assert weights.sum() == pytest.approx(table["w"].sum(), rel=0.4)
    beta, eta, own = sampled(shared_daemon, coreset, table)
    full = (table["hit"] * eta - np.logaddexp(0, eta)) @ table["w"] - (beta ** 2).sum(axis=1) / 8
    kl = np.var(full - own) / 2
    assert kl < 0.05 and 1 / 3 < kl / coreset["quality"]["kl"] < 3


def test_the_error_falls_with_the_size_and_a_check_finds_it_again(shared_daemon, wide):
    model = model_of("logistic", "hit")
    few, many = (shared_daemon.run("coreset", dataset=wide[1], algorithm="corrected", model=model,
                                   size=size) for size in (100, 3200))
    assert (few["size"], many["size"]) == pytest.approx((100, 3200), abs=1)
    assert few["quality"]["kl"] > 10 * many["quality"]["kl"] > 0
    again = shared_daemon.run("check", coreset=many["job"], model=model, seed=5)["quality"]["kl"]
    assert 1 / 3 < again / many["quality"]["kl"] < 3


def test_a_linear_models_remainder_is_exact(shared_daemon, wide):
    table, dataset = wide
    coreset = shared_daemon.run("coreset", dataset=dataset, algorithm="auto",
                                model=model_of("linear", "y"))
    assert coreset["resolved"]["algorithm"] == "corrected" and coreset["quality"]["kl"] < 1e-12
    beta = sampled(shared_daemon, coreset, table)[0]
    x = np.column_stack([np.ones(ROWS), *(table[name] for name in NAMES)])
    least_squares = np.linalg.lstsq(x, table["y"], rcond=None)[0]
    assert np.abs((beta.mean(axis=0) - least_squares) / beta.std(axis=0)).max() < 0.35


def test_auto_takes_all_of_a_small_table_and_a_plain_coreset_stays_nnls(shared_daemon, wide):
    small = upload(shared_daemon, {name: values[:150] for name, values in wide[0].items()})
    model = model_of("logistic", "hit", NAMES[:2])
    chosen = shared_daemon.run("coreset", dataset=small, algorithm="auto", model=model)
    assert chosen["resolved"]["algorithm"] == "all" and chosen["size"] == 150
    plain = shared_daemon.run("coreset", dataset=wide[1], model=model)
    assert plain["resolved"]["algorithm"] == "nnls" and not plain["corrected"]


def test_a_factor_of_thousands_of_levels_gives_each_its_mean(shared_daemon):
    random = np.random.default_rng(1)
    g = np.arange(12_000) % 3000
    y = random.normal(0, 1, 3000)[g] + random.normal(0, 0.01, len(g))
    dataset = upload(shared_daemon, {"g": [f"g{level:04}" for level in g], "y": y})
    coreset = shared_daemon.run("coreset", dataset=dataset, algorithm="corrected",
                                model={"family": "linear", "formula": "y ~ g"})
    assert coreset["quality"]["verdict"] == "good"
    found = np.array([row["mean"] for row in coreset["quality"]["parameters"][:3000]])
    means = np.bincount(g, y) / 4
    np.testing.assert_allclose(found[1:], means[1:] - means[0], atol=0.01)
