"""Splines and their like, `where`, `reference`, and priors for a whole factor."""

import numpy as np
import pytest
from fits import columns_of, fit, make_table, upload

TABLE = make_table()


@pytest.fixture(scope="module")
def service(shared_daemon):
    return shared_daemon


@pytest.fixture(scope="module")
def dataset(service):
    return upload(service, TABLE)


def rows_of(table, kept):
    return {name: values[kept] for name, values in table.items()}


def means(result):
    return {own["name"]: own["mean"] for own in result["parameters"]}


def predicted(service, result, table):
    job = service.run("predict", fit=result["job"], dataset=upload(service, table))
    return columns_of(service, job, "predictions.csv")


def modes(service, dataset, formula, family="linear", **model):
    """With their standard deviations, and free of sampling's noise."""
    result = service.run("coreset", dataset=dataset, size=100, algorithm="uniform",
                         model={"family": family, "formula": formula, **model})
    return {own["name"]: (own["mean"], own["sd"])
            for own in result["quality"]["parameters"]}


def test_a_row_predicts_alone_as_in_any_table(service, dataset):
    result = fit(service, dataset, "linear", "y ~ ns(x, 3) * side + poly(k, 2) + cut(w, 2) + "
                 "scale(count) + bs(spread, 3) + s(z, k = 6)")
    together = predicted(service, result, TABLE)["prediction"]
    for kept in ([7], TABLE["x"] > 1):
        np.testing.assert_allclose(predicted(service, result, rows_of(TABLE, kept))["prediction"],
                                   together[kept], rtol=1e-12)
    assert {"ns(x, 3)[2]:side[west]", "cut(w, 2)[(2,3]]", "sds_s(z)"} <= means(result).keys()


def test_a_smooth_covers_its_curve_and_effects_follow_it(service):
    random = np.random.default_rng(1)
    x, grid = random.uniform(0, 1, 500), np.linspace(0.02, 0.98, 49)
    table = {"x": x, "y": np.sin(9 * x) * x + random.normal(0, 0.2, 500)}
    result = fit(service, upload(service, table), "linear", "y ~ s(x)", draws=500)
    curve = service.run("effects", fit=result["job"], variable="x", values=list(grid))
    mean, lower, upper = (np.array([at[key] for at in curve["predictions"]])
                          for key in ("mean", "lower", "upper"))
    truth = np.sin(9 * grid) * grid
    assert np.sqrt(np.mean((mean - truth) ** 2)) < 0.04 and np.mean(upper - lower) < 0.13
    assert np.mean((lower < truth) & (truth < upper)) > 0.8
    assert result["resolved"]["smooths"] == [{"name": "s(x)", "first": 4, "columns": 18}]
    slope, = service.run("effects", fit=result["job"], variable="x")["slopes"]
    assert abs(slope["mean"] - np.mean(np.sin(9 * x) + 9 * x * np.cos(9 * x))) < 3 * slope["sd"]


def test_a_smooth_by_a_factor_has_a_curve_a_level(service):
    random = np.random.default_rng(2)
    x, g = random.uniform(-1, 1, 400), random.choice(["a", "b"], 400)
    table = {"x": x, "g": g, "y": np.where(g == "a", x**2, 3 - x**2) + random.normal(0, 0.1, 400)}
    result = fit(service, upload(service, table), "linear", "y ~ s(x, by = g, k = 6)")
    found = predicted(service, result, {"x": [0, 0.8, 0, 0.8], "g": list("aabb")})["prediction"]
    np.testing.assert_allclose(found, [0, 0.64, 3, 2.36], atol=0.05)


def test_effects_of_a_polynomial_are_its_derivative(service, dataset):
    result = fit(service, dataset, "linear", "y ~ poly(z, 2, raw = TRUE)")
    _, line, square, _ = means(result).values()
    slope, = service.run("effects", fit=result["job"], variable="z")["slopes"]
    assert slope["mean"] == pytest.approx(line + 2 * square * TABLE["z"].mean(), rel=1e-6)


@pytest.mark.parametrize("term", ["poly(t, 3, raw = TRUE)", "bs(t, 5) * side", "s(t, k = 5)"])
def test_a_shifted_variable_gives_the_same_fit(service, term):
    one, other = (modes(service, upload(service, {**TABLE, "t": TABLE["z"] + shift}),
                        f"y ~ x + {term}", prior={"scale": 0.05}) for shift in (0, 2000))
    np.testing.assert_allclose([one["x"], one["sigma"]], [other["x"], other["sigma"]], rtol=1e-4)


@pytest.mark.parametrize("written, with_intercept", [
    ("a + b + c + year", "b + c + year"), ("a + east + b + year + c", "east + b + year + c"),
    ("one + year", "year"),
    ("east + west + year + east:x + west:x", "west + year + east:x + west:x")])
def test_indicators_that_add_up_to_one_are_an_intercept(service, written, with_intercept):
    marks = {level: 1 * (TABLE[name] == level) for name in ("g", "side") for level in TABLE[name]}
    dataset = upload(service, {**TABLE, **marks, "one": 0 * TABLE["k"] + 1,
                               "year": 2000 + TABLE["z"]})
    found = modes(service, dataset, f"y ~ 0 + {written}")
    wanted = modes(service, dataset, f"y ~ {with_intercept}")
    first, second = written.split(" + ")[0], "b" if "b" in wanted else "west"
    np.testing.assert_allclose([found["year"], found[first]], [wanted["year"], wanted["Intercept"]],
                               rtol=1e-3)
    if second in wanted:
        assert found[second][0] - found[first][0] == pytest.approx(wanted[second][0], abs=0.01)


GAPS = {**TABLE, "m": np.where(TABLE["k"] == 0, "NA", TABLE["k"].astype(str)),
        "day": np.array([f"2024-0{w}-15" for w in TABLE["w"]])}
K, G = TABLE["k"], TABLE["g"]


@pytest.mark.parametrize("where, kept", [
    ("z >= 1 & g != 'a'", (TABLE["z"] >= 1) & (G != "a")),
    ("m > 3 | g == 'b'", (K > 3) | (G == "b")),
    ("!(m > 3 & g == 'b')", (G != "b") | ((K > 0) & (K <= 3))),
    ("is.na(m) | g %in% c('a', 'c')", (K == 0) | (G != "b")),
    ("!m %in% c(1, 2)", (K != 1) & (K != 2)),
    ("day >= '2024-02-15'", TABLE["w"] >= 2)])
def test_where_is_an_upload_of_those_rows(service, where, kept):
    model = {"family": "poisson", "formula": "count ~ ns(x, 3) + scale(z) + g"}
    dataset = upload(service, GAPS)
    found = modes(service, dataset, **model, where=where)
    wanted = modes(service, upload(service, rows_of(GAPS, kept)), **model)
    assert found.keys() == wanted.keys()
    np.testing.assert_allclose(list(found.values()), list(wanted.values()), rtol=1e-6)
    coreset = service.run("coreset", dataset=dataset, size=30, model={**model, "where": where})
    assert coreset["rows"] == kept.sum() and kept[coreset["indices"]].all()
    assert ("turns on a missing value" in " ".join(coreset["warnings"])) == ("m > 3" in where)


def test_where_holds_after_the_fit_but_not_for_new_rows(service):
    dataset = upload(service, GAPS)
    result = fit(service, dataset, "linear", "y ~ x + m", {"where": "g == 'a'"})
    lost, rows = np.sum((G == "a") & (K == 0)), np.flatnonzero((G == "a") & (K > 0))
    assert f'{lost} of {np.sum(G == "a")} rows for missing values: {lost} in' in str(result)
    pointwise = columns_of(service, service.run("loo", fit=result["job"]), "pointwise.csv")
    assert list(pointwise[".row"][np.isfinite(pointwise["elpd_loo"])]) == list(rows)
    assert np.isfinite(predicted(service, result, {"x": [1, 2], "m": [1, 2]})["prediction"]).all()


def test_effects_warn_beyond_the_rows_that_where_keeps(service, dataset):
    result = fit(service, dataset, "linear", "y ~ ns(k, 2)", {"where": "k <= 3"})
    found = service.run("effects", fit=result["job"], variable="k", values=[1, 5])
    assert "runs from 0 to 3" in str(found["warnings"])


def test_a_mixture_labels_the_rows_that_where_keeps(service, dataset):
    result = service.run("dpmm", dataset=dataset, columns=["x", "y"], where="g == 'a'")
    labels = columns_of(service, result, "labels.csv")
    assert result["rows"] == np.sum(G == "a")
    assert list(labels[".row"][np.isfinite(labels["cluster"])]) == list(np.flatnonzero(G == "a"))


def test_a_reference_is_an_order_of_levels(service, dataset):
    found = modes(service, dataset, "hit ~ g + w", "logistic",
                  reference={"g": "c", "w": 2, "hit": "yes"})
    assert found == modes(service, dataset, "hit ~ g + w", "logistic",
                          levels={"g": list("cab"), "w": [2, 1, 3], "hit": ["yes", "no"]})
    assert "cut(k, 2)[(-0.005,2.5]]" in modes(service, dataset, "y ~ cut(k, 2)",
                                              reference={"k": "(2.5,5]"})


def test_a_prior_for_a_whole_factor(service, dataset):
    priors = {"g": "normal(7, 1e-4)", "g[c]": "normal(-1, 1e-4)", "ns(z, 2)": "normal(3, 1e-4)"}
    found = modes(service, dataset, "y ~ g * side + ns(z, 2)", prior={"parameters": priors})
    assert [round(found[name][0], 3) for name in ("g[b]", "g[c]", "ns(z, 2)[1]", "ns(z, 2)[2]")] \
        == [7, -1, 3, 3]
    assert found["g[b]:side[west]"][1] > 0.5


def test_flat_priors_give_least_squares(service, dataset):
    priors = dict.fromkeys(["Intercept", "x", "g", "sigma"], "flat")
    found = modes(service, dataset, "y ~ x + g", prior={"scale": 0.01, "parameters": priors})
    design = np.column_stack([K * 0 + 1, TABLE["x"], G == "b", G == "c"])
    wanted, (squares,), *_ = np.linalg.lstsq(design, TABLE["y"], rcond=None)
    np.testing.assert_allclose([mode for mode, _ in found.values()][:4], wanted, rtol=1e-6)
    assert found["sigma"][0] == pytest.approx(np.sqrt(squares / (len(K) - 1)), rel=1e-3)


def test_the_client_sets_them_and_leaves_a_smooths_coefficients_out(service, dataset):
    done = service.client("posterior", dataset, "--family", "linear", "--formula",
                          "y ~ s(z, k = 4) + g", "--where", "g != 'a'", "--reference", "g=c",
                          "--prior", "g=flat")
    assert done.returncode == 0, done.stderr
    assert "sds_s(z)" in done.stdout and "g[b]" in done.stdout
    assert "s(z)[1]" not in done.stdout and "g[a]" not in done.stdout


@pytest.mark.parametrize("formula, flat", [
    ("I(x > 0) ~ x", "x"), ("I(k > 2 & g != 'c') ~ g + (1 | w)", "g")])
def test_a_flat_prior_under_separation_is_never_good(service, formula, flat):
    dataset = upload(service, rows_of(TABLE, slice(60)))
    result = service.run("coreset", dataset=dataset, algorithm="auto", model={
        "family": "logistic", "formula": formula,
        "prior": {"parameters": {"Intercept": "flat", flat: "flat"}}})
    assert result["quality"]["verdict"] == "unverified" and "improper" in str(result["warnings"])


@pytest.mark.parametrize("model, words", [
    ({"formula": "y ~ ns(x, dof = 3)"}, "no such argument"),
    ({"formula": "y ~ ns(x, k)"}, "Only numbers"),
    ({"formula": "y ~ bs(x, 2)"}, "from 3 to"),
    ({"formula": "y ~ ns(pmax(x, 1), 4)"}, "falls on a boundary"),
    ({"formula": "y ~ ns(x, knots = 9)"}, "strictly between"),
    ({"formula": "y ~ ns(g, 3)"}, "holds text"),
    ({"formula": "y ~ ns(log(k), 3)"}, "not finite"),
    ({"formula": "y ~ poly(w, 3)"}, "needs 4 distinct values"),
    ({"formula": "y ~ poly(x * 1e200, 3)"}, "too large"),
    ({"formula": "y ~ scale(0 * x)"}, "divide by 0"),
    ({"formula": "y ~ I(scale(x)^2)"}, "whole variable"),
    ({"formula": "y ~ I(g = 'a')"}, "Write =="),
    ({"formula": "ns(y, 2) ~ x"}, "among the predictors"),
    ({"formula": "y ~ cut(k, c(0, 2, 5))"}, "0 is in no interval"),
    ({"formula": "y ~ cut(k, c(1, 1))"}, "all different"),
    ({"formula": "y ~ s(x > 0)"}, "3 distinct values"),
    ({"formula": "y ~ s(x):s(z)"}, "cannot interact"),
    ({"formula": "y ~ (s(x) | g)"}, "cannot be in a group term"),
    ({"formula": "y ~ ns(x, 50):ns(z, 50)"}, "more than 2000"),
    ({"formula": "y ~ ns(x, 3)", "where": "x > 99"}, "none of the 600 rows"),
    ({"formula": "y ~ x", "where": "g == 'd'"}, "never has the text"),
    ({"formula": "y ~ x", "where": "g > 'a'"}, "numbers and dates"),
    ({"formula": "y ~ x", "where": "k > '2024-01-31'"}, "this date as 19753"),
    ({"formula": "y ~ g", "where": "g != 'c'", "reference": {"g": "c"}}, "never"),
    ({"formula": "y ~ g", "reference": {"side": "west"}}, "no factor")])
def test_a_mistake_is_refused_with_its_cause(service, dataset, model, words):
    reply = service.post_job("coreset", dataset=dataset, model={"family": "linear", **model})
    assert words in reply.json(422)["detail"]
    assert reply.json(422)["pointer"] in [f"/model/{field}" for field in model]
