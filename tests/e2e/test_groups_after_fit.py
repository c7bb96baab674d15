"""The jobs after a fit with group terms, against the same sums over its draws in NumPy."""

import numpy as np
import pytest
from fits import assert_summarises, columns_of, draws_of, fit, upload

RANDOM = np.random.default_rng(0)
X, G, H = RANDOM.normal(size=1200), RANDOM.integers(0, 12, 1200), RANDOM.choice([*"pqrs"], 1200)
COUNT = RANDOM.poisson(np.exp(RANDOM.normal(0.5, 0.6, 12)[G] + RANDOM.normal(0.3, 0.2, 12)[G] * X
                              + 0.3 * (H == "q")))
TABLE = {"x": X, "g": G, "h": H, "count": COUNT}


@pytest.fixture(scope="module")
def fitted(shared_daemon):
    """The job, and its mean as a function of the columns."""
    result = fit(shared_daemon, upload(shared_daemon, TABLE), "poisson",
                 "count ~ x + (1 + x | g) + (1 | h)")
    b = draws_of(shared_daemon, result)

    def effects(name, levels):
        return np.hstack([b[name.format(level)] for level in np.broadcast_to(levels, len(X))])

    def mean(x=X, h=H):
        return np.exp(b["Intercept"] + effects("r_g[{},Intercept]", G)
                      + (b["x"] + effects("r_g[{},x]", G)) * x + effects("r_h[{},Intercept]", h))

    return result["job"], mean


def test_loo_scores_each_row_under_its_own_levels(shared_daemon, fitted):
    job, mean = fitted
    log_factorials = np.cumsum(np.log([1, *range(1, COUNT.max() + 1)]))[COUNT]
    chances = np.exp(COUNT * np.log(mean()) - mean() - log_factorials)
    loo = shared_daemon.run("loo", fit=job)
    assert loo["lpd"] == pytest.approx(np.log(chances.mean(axis=0)).sum(), abs=1e-6)
    unsmoothed = -np.log((1 / chances).mean(axis=0))
    found = columns_of(shared_daemon, loo, "pointwise.csv")["elpd_loo"]
    assert np.abs(found - unsmoothed).mean() < 0.001


def test_effects_go_through_varying_slopes_and_levels(shared_daemon, fitted):
    job, mean = fitted
    found = shared_daemon.run("effects", fit=job, variable="x", values=[0, 1], by="g")["contrasts"]
    assert [entry["by"] for entry in found] == list(range(12))
    differences = mean(x=1) - mean(x=0)
    for level, entry in enumerate(found):
        assert_summarises(entry, differences[:, G == level].mean(axis=1))
    found = shared_daemon.run("effects", fit=job, variable="h", values=["p", "q"])["contrasts"]
    assert_summarises(found[0], (mean(h="q") - mean(h="p")).mean(axis=1))


def test_replicates_keep_each_levels_effect(shared_daemon, fitted):
    job, mean = fitted
    check = shared_daemon.run("predictive_check", fit=job, by="g")
    found = [entry for entry in check["statistics"] if entry["name"] == "mean"]
    expected = [mean()[:, G == level].mean() for level in range(12)]
    assert [entry["mean"] for entry in found] == pytest.approx(expected, rel=0.025)
    assert not check["findings"]


def test_a_level_that_the_fit_never_saw_is_drawn_from_the_population(shared_daemon, fitted):
    def spread(levels):
        rows = upload(shared_daemon, {**TABLE, "g": levels})
        check = shared_daemon.run("predictive_check", fit=fitted[0], dataset=rows)
        return check["statistics"][0]["sd"] / check["statistics"][0]["mean"]

    assert spread(G) < 0.05 and spread(G * 0 + 99) > 0.4
