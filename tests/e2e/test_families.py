"""Ratings, times, amounts, shares and added zeros, from the request to the jobs after a fit."""

import json
from pathlib import Path

import numpy as np
import pytest
from fits import columns_of, draws_of, fit, upload
from harness import EXAMPLES

ESTIMATES = json.loads((Path(__file__).parent / "estimates/families.json").read_text())
GRADES = ["poor", "fair", "good"]


def make_table(rows=500):
    random = np.random.default_rng(0)
    x, site = random.normal(size=rows), random.integers(0, 20, rows)
    life, end = np.exp(1 + 0.5 * x) * random.weibull(2, rows), random.exponential(6, rows)
    time, event = np.minimum(life, end), (life < end).astype(int)
    kept = random.logistic(1 + 1.5 * np.sin(site)) > 0
    return {"x": x, "site": site, "w": random.integers(1, 4, rows), "time": time, "event": event,
            "status": event + 1, "dead": np.where(event, "TRUE", "FALSE"),
            "code": np.where(event, "none", "right"), "unused": np.full(rows, "NA"),
            "entry": time * random.random(rows), "life": life, "cost": kept * life,
            "count": kept * random.poisson(np.exp(1 + 0.5 * x)),
            "share": random.beta(4 * np.exp(x / 2), 4), "wild": 3 * x + random.standard_t(2, rows),
            "grade": np.array(GRADES)[np.digitize(random.logistic(x), [-1, 1])]}


TABLE = make_table()


@pytest.fixture(scope="module")
def service(shared_daemon):
    return shared_daemon


@pytest.fixture(scope="module")
def dataset(service):
    return upload(service, TABLE)


@pytest.fixture(scope="module")
def rand(service):
    return service.upload(EXAMPLES / "randhie.csv.gz")


def quick(service, dataset, family, formula, **model):
    return fit(service, dataset, family, formula, model, method="laplace", chains=1, draws=100)


def means(result):
    return {own["name"]: own["mean"] for own in result["parameters"]}


def predicted(service, result, table, **fields):
    job = service.run("predict", fit=result["job"], dataset=upload(service, table), **fields)
    return job, columns_of(service, job, "predictions.csv")


@pytest.mark.parametrize("case", ESTIMATES)
def test_estimates_are_those_of_r(service, rand, case):
    """R's errors are from the expected information for a GLM, and bcore's from the observed."""
    model, wanted = ESTIMATES[case]["model"], ESTIMATES[case]["parameters"]
    coreset = service.run("coreset", dataset=rand, model=model, algorithm="auto")
    assert coreset["quality"]["verdict"] == "good"
    result = service.run("posterior", coreset=coreset["job"], method="laplace")
    found = {own["name"]: own for own in result["parameters"]}
    for name, (estimate, error) in wanted.items():
        assert abs(found[name]["mean"] - estimate) < 0.1 * error, name
        assert found[name]["sd"] == pytest.approx(error, rel=0.08), name


def test_every_way_to_write_censoring_gives_one_fit(service, dataset):
    first, *others = (means(quick(service, dataset, "weibull", f"{left} ~ x")) for left in (
        "Surv(time, event)", "Surv(time, status)", "Surv(time, dead)", "Surv(time, status == 2)",
        "Surv(0, time, event)", "time | cens(code)", "time | cens(1 - event)",
        "time | cens(code, unused)"))
    assert first["shape"] == pytest.approx(2, abs=0.25)
    assert others == [pytest.approx(first, rel=1e-6)] * len(others)


def test_weights_in_the_formula_are_the_field(service, dataset):
    field, written, none = (
        means(quick(service, dataset, "gamma", f"time | cens(code){added} ~ x", **more))
        for added, more in (("", {"weights": "w"}), (" + weights(w)", {}), ("", {})))
    assert written == field != none


@pytest.mark.parametrize("family, left", [
    ("weibull", "Surv(time * {0}, event)"), ("hurdle_gamma", "I(cost * {0})"),
    ("lognormal", "I(life * {0})")])
def test_the_responses_unit_moves_only_the_intercept(service, family, left):
    few = upload(service, {name: values[:12] for name, values in TABLE.items()})
    small, large = (means(quick(service, few, family, left.format(unit) + " ~ x"))
                    for unit in ("1", "1e12"))
    large["Intercept"] -= np.log(1e12)
    assert large == pytest.approx(small, abs=1e-4)


def test_survival_is_predicted_with_or_without_the_outcome(service, dataset):
    result = quick(service, dataset, "weibull", "Surv(time, status) ~ x")
    draws, x = draws_of(service, result), TABLE["x"][:5]
    scale = np.exp(draws["Intercept"] + draws["x"] * x)
    job, found = predicted(service, result, {"x": x}, times=[0, 2.5], interval=0.5)
    chances = np.exp(-(2.5 / scale) ** draws["shape"])
    assert "metrics" not in job and list(found["survival[0]"]) == [1] * 5
    np.testing.assert_allclose(found["survival[2.5]"], chances.mean(axis=0), rtol=1e-6)
    np.testing.assert_allclose(found["survival_upper[2.5]"], np.quantile(chances, 0.75, 0), 5e-3)
    np.testing.assert_allclose(
        found["median"], (scale * np.log(2) ** (1 / draws["shape"])).mean(axis=0), rtol=1e-6)

    # The fit's codes hold, so 1 is censored although these rows have no 2.
    job, again = predicted(service, result, {"x": x, "time": [2.5] * 5, "status": [1] * 5})
    assert job["metrics"] == {"rows": 5, "log_loss": pytest.approx(
        -np.log(found["survival[2.5]"]).mean())}
    assert list(again["q95"]) == list(found["q95"])
    service.post_job("predict", fit=result["job"], dataset=dataset, times=[1, 1]).problem(422)


def test_zeros_have_their_own_formula_and_are_in_the_mean(service, dataset):
    result = fit(service, dataset, "zero_inflated_poisson", "count ~ x + offset(log(w))",
                 {"formulas": {"zi": "~ offset(x / 2) + (1 | site)"}}, chains=1, draws=100)
    draws = draws_of(service, result)
    _, found = predicted(service, result, {"x": [1.0], "w": [3], "site": [4]})
    zi = draws["zi/Intercept"] + 0.5 + draws["r_site[4,zi/Intercept]"]
    mean = 3 * np.exp(draws["Intercept"] + draws["x"]) / (1 + np.exp(zi))
    assert found["prediction"] == pytest.approx(mean.mean(), rel=1e-6)
    service.post_job("predict", fit=result["job"], dataset=dataset, times=1).problem(
        422, "unsupported", "weibull")


def test_a_declared_level_that_no_row_has_keeps_its_threshold(service, dataset):
    levels = ["poor", "fair", "decent", "good"]
    result = fit(service, dataset, "ordinal", "grade ~ x", {"levels": {"grade": levels}})
    assert list(means(result)) == ["threshold[1]", "threshold[2]", "threshold[3]", "x"]
    assert any("keeps its threshold" in warning for warning in result["warnings"])
    job = service.run("predict", fit=result["job"], dataset=upload(service, {"x": [0.0]}))
    [row] = service.table(job, "predictions.csv")
    chances = [float(row[f"probability[{level}]"]) for level in levels]
    assert chances == pytest.approx([0.27, 0.46, 0, 0.27], abs=0.05) and 0 < chances[2] < 0.01


@pytest.mark.parametrize("family, formula, model", [
    ("ordinal", "grade ~ x", {"levels": {"grade": GRADES}}), ("student_t", "wild ~ x", {}),
    ("weibull", "Surv(time, event) ~ x", {}), ("beta", "share ~ x", {}),
    ("hurdle_poisson", "count ~ x", {"prior": {"parameters": {"hu": "beta(2, 2)"}}})])
def test_the_jobs_after_a_fit_accept_a_model_that_is_near_the_truth(service, dataset, family,
                                                                    formula, model):
    result = fit(service, dataset, family, formula, model, chains=1, draws=300)
    loo = service.run("loo", fit=result["job"])
    assert loo["p_loo"] == pytest.approx(len(result["parameters"]), rel=0.4)
    check = service.run("predictive_check", fit=result["job"], draws=100)
    assert all(0 < own["p"] < 1 for own in check["statistics"] if own["name"] in ("mean", "share"))
    assert service.run("effects", fit=result["job"], variable="x")["slopes"][-1]["lower"] > 0


@pytest.mark.parametrize("family, left, changes, words", [
    ("weibull", "Surv(time, event)", {"time": 0}, ['"where": "time > 0"']),
    ("gamma", "life", {"life": 0}, ["hurdle_gamma"]),
    ("hurdle_lognormal", "cost", {"cost": -1}, ["cannot be negative"]),
    ("beta", "share", {"share": 1}, ["binomial"]),
    ("beta", "share", {"share": 40}, ["percentages"]),
    ("hurdle_poisson", "count", {"count": -1}, ["a count"]),
    ("weibull", "Surv(time, event)", {"event": 3}, ["0 and 1"]),
    ("weibull", "Surv(time, event)", {"event": 2}, ["both 0 and 2", "event == 2"]),
    ("weibull", "Surv(entry, time, event)", {"entry": 99}, ["start before it stops"]),
    ("lognormal", "time | cens(code)", {"code": "late"}, ['"late"', '"interval"']),
    ("linear", "time | cens(code)", {"code": "interval"}, ["cens(code, upper)"]),
    ("linear", "time | cens(code, unused)", {"code": "interval"}, ["is missing"]),
    ("gamma", "time | cens(code, entry)", {"code": "interval"}, ["not above"])])
def test_a_value_out_of_range_is_refused_with_its_line(service, family, left, changes, words):
    table = {name: list(values[:30]) for name, values in TABLE.items()}
    for name, value in changes.items():
        table[name][7] = value
    problem = service.post_job("coreset", dataset=upload(service, table), model={
        "family": family, "formula": f"{left} ~ x"}).problem(422, "invalid_data", *words)
    assert problem["line"] == 9


@pytest.mark.parametrize("model, pointer, words", [
    ({"family": "ordinal", "formula": "grade ~ x"}, "levels", ["lowest to highest"]),
    ({"family": "ordinal", "formula": "time ~ x"}, "formula", ["500 classes"]),
    ({"family": "gamma", "formula": "life ~ x", "link": "probit"}, "link", ["the log link"]),
    ({"family": "poisson", "formula": "count | cens(code) ~ x"}, "formula", ["weibull"]),
    ({"family": "hurdle_gamma", "formula": "event ~ x"}, "formula", ["two different values"]),
    ({"family": "gamma", "formula": "life | weights(w) ~ x", "weights": "w"}, "formula", ["once"])])
def test_a_model_that_cannot_be_meant_is_refused(service, dataset, model, pointer, words):
    problem = service.post_job("coreset", dataset=dataset, model=model).problem(422, None, *words)
    assert problem["pointer"] == f"/model/{pointer}"
