"""Default priors do not depend on where a variable's zero is, and say when they decide."""

import numpy as np
import pytest
from fits import columns_of, fit, upload


def years(seed, shift=0, rows=300):
    random = np.random.default_rng(seed)
    year, treated = random.integers(-5, 6, rows), random.integers(0, 2, rows)
    dose, g = random.normal(size=rows), random.choice(["a", "b", "c"], rows)
    y = year * treated + 0.1 * year ** 2 + dose * (g == "b") + random.normal(size=rows)
    return {"year": year + shift, "treated": treated, "dose": dose - shift / 7, "g": g, "y": y,
            "hit": 1 * (random.logistic(y / 3) > 0)}


def fitted_values(daemon, table, family, formula):
    dataset = upload(daemon, table)
    result = fit(daemon, dataset, family, formula, method="laplace")
    assert not any("prior" in text for text in result["warnings"]), result["warnings"]
    rows = columns_of(daemon, daemon.run("predict", fit=result["job"], dataset=dataset),
                      "predictions.csv")
    return rows["probability[1]" if family == "logistic" else "prediction"]


@pytest.mark.parametrize("seed, formula", list(enumerate([
    "year * treated", "year + I(year^2) + I(year^3)", "0 + g + year", "year * dose * g",
    "g + g:year", "year * treated + (1 | g)"])))
@pytest.mark.parametrize("family, response", [("linear", "y"), ("logistic", "hit")])
def test_a_shift_changes_no_fitted_value(shared_daemon, family, response, seed, formula):
    shift = np.random.default_rng(seed).integers(500, 3000)
    near, far = (fitted_values(shared_daemon, years(seed, by), family, f"{response} ~ {formula}")
                 for by in (0, shift))
    np.testing.assert_allclose(far, near, atol=1e-3 * near.std())


def test_an_interaction_with_a_year_is_that_of_least_squares(shared_daemon):
    table = years(0, 2015)
    result = fit(shared_daemon, upload(shared_daemon, table), "linear", "y ~ year * treated")
    found = next(row for row in result["parameters"] if row["name"] == "year:treated")
    slopes = [np.polyfit(table["year"][rows], table["y"][rows], 1)[0]
              for rows in (table["treated"] == 0, table["treated"] == 1)]
    assert abs(found["mean"] - np.diff(slopes)[0]) < 0.25 * found["sd"]


@pytest.mark.parametrize("family, formula, words", [
    ("linear", "y ~ year + treated + both", ['"both"', "collinearity"]),
    ("logistic", "I(hit * (1 - treated)) ~ year + treated", ['"treated"', "separation"]),
    ("logistic", 'I(hit * (g != "c")) ~ year + g', ['"g[c]"', "separation"]),
    ("logistic", "I(dose > -288) ~ dose", ['"dose"', "separation"])])
def test_a_prior_that_decides_is_named_with_its_cause(shared_daemon, family, formula, words):
    table = years(1, 2015)
    dataset = upload(shared_daemon, table | {"both": table["year"] * table["treated"]})
    result = shared_daemon.run("coreset", dataset=dataset, algorithm="auto",
                               model={"family": family, "formula": formula})
    assert any(all(word in text for word in words) for text in result["warnings"])


@pytest.mark.parametrize("family, own", [("hurdle_poisson", "hu"), ("zero_inflated_poisson", "zi")])
def test_separation_in_the_zeros_formula_is_named(shared_daemon, family, own):
    random = np.random.default_rng(0)
    rare, x = 1 * (np.arange(600) < 30), random.normal(size=600)
    y = random.poisson(4, 600) * random.integers(0, 2, 600) * (1 - rare)
    result = fit(shared_daemon, upload(shared_daemon, {"y": y, "rare": rare, "x": x}), family,
                 "y ~ x", {"formulas": {own: "~ x + rare"}}, method="laplace")
    assert any(f'decides "{own}/rare", because of separation' in text
               for text in result["warnings"]), result["warnings"]


@pytest.mark.parametrize("family, link, left", [
    ("logistic", "probit", "I(y > 0 | {})"),
    ("ordinal", "probit", "pmax(round(pmin(y, 1)), 9 * {} - 1)"),
    ("linear", None, "y | cens(I(y > 1 | {}))"), ("lognormal", None, "Surv(exp(y / 9), !{})"),
    ("weibull", None, "Surv(exp(y / 9), !{})")])
def test_separation_is_named_however_steep_the_tail(shared_daemon, family, link, left):
    random = np.random.default_rng(0)
    rare = 1 * (np.arange(600) < 30)
    dataset = upload(shared_daemon, {"y": random.normal(size=600) + rare / 2, "rare": rare,
                                     "few": np.roll(rare, 100), "x": random.normal(size=600)})
    result = fit(shared_daemon, dataset, family, left.format("rare") + " ~ x + few + rare",
                 {"link": link}, method="laplace")
    assert any('decides "rare", because of separation' in text
               for text in result["warnings"]), result["warnings"]


@pytest.mark.parametrize("formula", [
    "I(5 * x + noise > 0) ~ x", "I(noise < 0.3 + (g == 0)) ~ factor(g)"])
def test_a_strong_probit_effect_is_not_separation(shared_daemon, formula):
    random = np.random.default_rng(0)
    table = {"x": random.normal(size=600), "noise": random.normal(size=600),
             "g": np.arange(600) % 15}
    result = fit(shared_daemon, upload(shared_daemon, table), "logistic", formula,
                 {"link": "probit"}, method="laplace")
    assert not any("prior" in text for text in result["warnings"]), result["warnings"]
