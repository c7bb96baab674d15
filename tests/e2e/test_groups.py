"""Multilevel models, against quadrature and against all rows."""

import numpy as np
import pytest
from fits import columns_of, draws_of, fit, upload


def by_name(result):
    return {row["name"]: row for row in result["parameters"]}


def assert_well_sampled(result):
    assert result["verdict"] == "good" and result["divergences"] <= 4, result["warnings"]
    assert min(row["ess_bulk"] for row in result["parameters"]) > 400


def half_t(values, scale):
    return (1 + (values / scale) ** 2 / 3) ** -2


def test_eight_schools_match_quadrature(shared_daemon):
    """Rubin (1981). Given the spread, all else is normal."""
    y, s = np.array([28, 8, -3, 7, -1, 1, 18, 12]), np.array([15, 10, 16, 11, 9, 11, 10, 18])
    priors = {"Intercept": "normal(0, 5)", "sd_school__Intercept": "student_t(3, 0, 5)"}
    result = shared_daemon.run(
        "posterior", dataset=upload(shared_daemon, {"y": y, "s": s, "school": list("ABCDEFGH")}),
        model={"family": "linear", "formula": "y | se(s) ~ (1 | school)",
               "prior": {"parameters": priors}})
    assert_well_sampled(result)
    tau = np.arange(0.005, 200, 0.01)[:, None]
    variances = s ** 2 + tau ** 2
    precision = 1 / 25 + (1 / variances).sum(axis=1, keepdims=True)
    mean = (y / variances).sum(axis=1, keepdims=True) / precision
    fitted = -0.5 * (np.log(variances) + y ** 2 / variances).sum(axis=1, keepdims=True)
    mass = half_t(tau, 5) * np.exp(fitted + precision * mean ** 2 / 2) / np.sqrt(precision)
    first = (y[0] - mean) * tau ** 2 / variances[:, :1]
    found = by_name(result)
    assert "sigma" not in found
    for name, values in (("Intercept", mean), ("sd_school__Intercept", tau),
                         ("r_school[A,Intercept]", first)):
        assert abs(found[name]["mean"] - np.average(values, weights=mass)) < 0.1 * found[name]["sd"]


@pytest.mark.parametrize("spread", [0, 2])
def test_levels_of_few_rows_match_quadrature_at_any_spread(shared_daemon, spread):
    random = np.random.default_rng(1)
    sizes = 1 + np.arange(120) % 4
    g = np.repeat(np.arange(120), sizes)
    y = spread * random.normal(size=120)[g] + random.normal(size=len(g))
    priors = {"sigma": "lognormal(0, 1)"}
    result = shared_daemon.run(
        "posterior", dataset=upload(shared_daemon, {"y": y, "g": g}),
        model={"family": "linear", "formula": "y ~ 0 + (1 | g)", "prior": {"parameters": priors}})
    assert_well_sampled(result)
    tau, sigma = np.meshgrid(np.arange(0.005, 3.5, 0.01), np.arange(0.7, 1.4, 0.01))
    means = np.bincount(g, y) / sizes
    variances = tau[..., None] ** 2 + sigma[..., None] ** 2 / sizes
    log_mass = (-0.5 * (np.log(variances) + means ** 2 / variances).sum(axis=-1)
                - (len(g) - 120 + 1) * np.log(sigma) - np.log(sigma) ** 2 / 2
                - np.sum((y - means[g]) ** 2) / (2 * sigma ** 2))
    mass = np.exp(log_mass - log_mass.max()) * half_t(tau, 2.5 * y.std())
    for name, values in (("sd_g__Intercept", tau), ("sigma", sigma)):
        found, mean = by_name(result)[name], np.average(values, weights=mass)
        sd = np.sqrt(np.average((values - mean) ** 2, weights=mass))
        assert abs(found["mean"] - mean) < 0.12 * sd and abs(found["sd"] / sd - 1) < 0.1


def test_a_coreset_gives_the_posterior_of_all_rows(shared_daemon):
    random = np.random.default_rng(2)
    g, h = random.integers(20, size=8000), random.integers(6, size=8000)
    x = random.normal(size=8000)
    eta = random.normal(0, 0.6, 20)[g] + random.normal(0, 0.4, 6)[h] + x * (0.5 + g / 40)
    dataset = upload(shared_daemon, {"y": 1 * (random.logistic(eta) > 0), "x": x, "g": g, "h": h})
    model = {"family": "logistic", "formula": "y ~ x + (1 + x | g) + (1 | h)"}
    coreset = shared_daemon.run("coreset", dataset=dataset, model=model)
    assert coreset["resolved"]["algorithm"] == "corrected" and coreset["size"] < 2000
    few = shared_daemon.run("posterior", coreset=coreset["job"])
    assert_well_sampled(few)
    every = by_name(shared_daemon.run("posterior", dataset=dataset, model=model, chains=2))
    for name, own in by_name(few).items():
        assert abs(own["mean"] - every[name]["mean"]) < 0.25 * own["sd"], name
        assert abs(own["sd"] / every[name]["sd"] - 1) < 0.25, name


@pytest.fixture(scope="module")
def small(shared_daemon):
    random, rows = np.random.default_rng(3), np.arange(240)
    table = {"a": np.array(["p:q", "p", "r"])[rows % 3], "b": np.array(["r", "q:r"])[rows % 2],
             "f": np.array(["u", "v", "w"])[rows // 80], "g": rows % 8,
             "x": random.normal(size=240), "one": ["only"] * 240, "id": rows,
             "trait": rows % 8 * 1.5}
    table["y"] = 3 * np.sin(table["g"]) + table["x"] + random.normal(size=240)
    return upload(shared_daemon, table)


def quick(daemon, dataset, formula, **model):
    return fit(daemon, dataset, "linear", formula, model, method="laplace")


def test_names_follow_brms(shared_daemon, small):
    names = list(by_name(quick(shared_daemon, small, "y ~ x + (1 + x | g)")))
    assert names[:8] == ["Intercept", "x", "sigma", "sd_g__Intercept", "sd_g__x",
                         "cor_g__Intercept__x", "r_g[0,Intercept]", "r_g[0,x]"]
    apart = by_name(quick(shared_daemon, small, "y ~ (f || g)"))
    assert "sd_g__f[v]" in apart and not any(name.startswith("cor_") for name in apart)
    nested = by_name(quick(shared_daemon, small, "y ~ (1 | a / b)"))
    assert sum(name.startswith("r_a:b[") for name in nested) == 6 and "sd_a__Intercept" in nested


def test_a_correlation_takes_its_prior_by_name(shared_daemon, small):
    result = fit(shared_daemon, small, "linear", "y ~ x + (1 + x | g)",
                 {"prior": {"parameters": {"cor_g": "lkj(200)"}}})
    assert by_name(result)["cor_g__Intercept__x"]["sd"] == pytest.approx(401 ** -0.5, rel=0.2)


@pytest.mark.parametrize("formula, words", [
    ("y ~ (1 | one)", ['"one"', "one level"]),
    ("y ~ (1 | id)", ['"id"', "every row"]),
    ("y ~ factor(g) + (1 | g)", ['"g"', "both a coefficient and a varying intercept"]),
    ("y ~ a * b + (1 | a:b)", ['"a:b"', "both a coefficient and a varying intercept"]),
    ("y ~ (1 + trait | g)", ['"trait"', '"g"', "never varies"])])
def test_a_term_that_cannot_be_told_apart_is_named(shared_daemon, small, formula, words):
    reply = shared_daemon.post_job("coreset", dataset=small,
                                   model={"family": "linear", "formula": formula})
    texts = ([reply.json(422)["detail"]] if reply.status == 422
             else shared_daemon.result(shared_daemon.wait(reply.json(202)["id"])["id"])["warnings"])
    assert any(all(word in text for word in words) for text in texts), texts


@pytest.mark.parametrize("formula", ["y ~ g + (1 | g)", "y ~ a + (1 | a:b)", "y ~ x:a + (1 | a)"])
def test_a_trend_or_a_margin_beside_a_group_is_no_repeat(shared_daemon, small, formula):
    warnings = quick(shared_daemon, small, formula)["warnings"]
    assert not any("both a coefficient" in text for text in warnings)


@pytest.mark.parametrize("family", ["lognormal", "student_t"])
def test_a_level_a_row_beside_any_sigma_is_named(shared_daemon, small, family):
    result = fit(shared_daemon, small, family, "exp(y / 9) ~ (1 | id)", method="laplace")
    assert any('"id" has a level for every row' in text for text in result["warnings"])


def test_predictions_for_seen_unseen_and_no_levels(shared_daemon, small):
    fitted = fit(shared_daemon, small, "linear", "y ~ x + (1 | g)", draws=1000)
    draws = draws_of(shared_daemon, fitted)
    population = draws["Intercept"] + 2 * draws["x"]

    def predicted(table, **fields):
        result = shared_daemon.run("predict", fit=fitted["job"], **fields,
                                   dataset=upload(shared_daemon, table))
        return result["warnings"], columns_of(shared_daemon, result, "predictions.csv")

    warnings, rows = predicted({"x": [2] * 4, "g": ["5", "new", "new", "other"]})
    assert any("3 of 4 rows" in text and "never saw" in text for text in warnings)
    assert rows["prediction"][0] == pytest.approx(np.mean(population + draws["r_g[5,Intercept]"]))
    assert rows["prediction"][1] == rows["prediction"][2] != rows["prediction"][3]
    drawn = population + draws["sd_g__Intercept"] * np.random.default_rng(0).normal(size=(2000, 50))
    assert rows["mean_q95"][1] == pytest.approx(np.quantile(drawn, 0.95), abs=0.25 * drawn.std())
    for table in ({"x": [2]}, {"x": [2, 2, 2], "g": ["5", "new", "NA"]}):
        warnings, rows = predicted(table, groups=False)
        assert not warnings and rows["prediction"] == pytest.approx(population.mean())
