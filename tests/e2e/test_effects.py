"""effects, intervals and derived quantities, against the same sums over a fit's draws in NumPy."""

import numpy as np
import pytest
from cluster import Cluster
from fits import assert_summarises, draws_of, fit, make_table, upload

TABLE = make_table(1500)
X, Z, G, W = (TABLE[name] for name in "xzgw")


@pytest.fixture(scope="module")
def dataset(shared_daemon):
    return upload(shared_daemon, TABLE)


@pytest.fixture(scope="module")
def counts(shared_daemon, dataset):
    """A weighted fit, its draws, and its mean as a function of the columns."""
    result = fit(shared_daemon, dataset, "poisson", "count ~ x * g + I(x^2) + log(z)",
                 {"weights": "w"}, draws=50, interval=0.5, derived={"ratio": "exp(`g[b]` - x)"})
    b = draws_of(shared_daemon, result)

    def mean(x=X, z=Z, g=G):
        return np.exp(b["Intercept"] + b["x"] * x + b["I(x^2)"] * x**2 + b["log(z)"] * np.log(z)
                      + sum((b[f"g[{k}]"] + b[f"x:g[{k}]"] * x) * (g == k) for k in "bc"))

    return result, b, mean


def test_a_posterior_has_its_interval_and_derived_quantities(shared_daemon, dataset, counts):
    result, b, _ = counts
    for parameter in result["parameters"]:
        assert_summarises(parameter, b[parameter["name"]], 0.5)
    assert result["derived"][0]["name"] == "ratio"
    assert_summarises(result["derived"][0], np.exp(b["g[b]"] - b["x"]), 0.5)
    for expression, words in (("exp(xx)", "nearest is `x`"), ("exp(", ""), (3, "a string")):
        problem = shared_daemon.post_job(
            "posterior", dataset=dataset, model={"family": "poisson", "formula": "count ~ x"},
            derived={"a/b": expression}).problem(422, None, words)
        assert problem["pointer"] == "/derived/a~1b"


def test_predict_has_its_interval_beside_the_quantiles(shared_daemon, dataset):
    result = fit(shared_daemon, dataset, "negative_binomial", "spread ~ x")
    b, new = draws_of(shared_daemon, result), upload(shared_daemon, {"x": [3]})
    [row] = shared_daemon.table(
        shared_daemon.run("predict", dataset=new, fit=result["job"],
                          interval=0.5), "predictions.csv")
    mean, r, k = np.exp(b["Intercept"] + 3 * b["x"]), b["shape"], np.arange(200)
    ratios = np.hstack([(r / (r + mean)) ** r, mean / (mean + r) * (k + r) / (k + 1)])
    below = ratios.cumprod(axis=1).mean(axis=0).cumsum()
    assert [float(row[key]) for key in ("q05", "lower", "upper", "q95")] == list(
        below.searchsorted([0.05, 0.25, 0.75, 0.95]))
    assert [float(row["mean_lower"]), float(row["mean_upper"])] == pytest.approx(
        np.quantile(mean, [0.25, 0.75]), rel=0.002)


def test_a_factor_gives_predictions_differences_and_ratios(shared_daemon, counts):
    result, _, mean = counts
    found = shared_daemon.run("effects", fit=result["job"], variable="g", interval=0.8)
    means = {level: np.average(mean(g=level), axis=1, weights=W) for level in "abc"}
    assert [entry["value"] for entry in found["predictions"]] == list("abc")
    assert [entry["value"] for entry in found["ratios"]] == list("bc") and "slopes" not in found
    for entry in found["predictions"]:
        assert_summarises(entry, means[entry["value"]], 0.8)
    for contrast, ratio in zip(found["contrasts"], found["ratios"]):
        assert_summarises(contrast, means[contrast["value"]] - means["a"], 0.8)
        assert_summarises(ratio, means[ratio["value"]] / means["a"], 0.8)


def test_a_slope_goes_through_every_term_for_each_level_of_by(shared_daemon, counts):
    result, b, mean = counts
    rate = b["x"] + 2 * b["I(x^2)"] * X + sum(b[f"x:g[{k}]"] * (G == k) for k in "bc")
    for variable, slopes in (("x", mean() * rate), ("z", mean() * b["log(z)"] / Z)):
        found = shared_daemon.run("effects", fit=result["job"], variable=variable, by="side")
        assert [entry["by"] for entry in found["slopes"]] == ["east", "west"]
        assert not any("steps" in warning for warning in found["warnings"])
        for entry in found["slopes"]:
            weights = W * (TABLE["side"] == entry["by"])
            assert_summarises(entry, np.average(slopes, axis=1, weights=weights))
        assert len(found["predictions"]) == 30
        for entry in found["predictions"]:
            weights = W * (TABLE["side"] == entry["by"])
            assert_summarises(entry, np.average(mean(**{variable: entry["value"]}), 1, weights))


def test_a_step_at_a_rows_own_value_stays_out_of_the_slope(shared_daemon, dataset):
    result = fit(shared_daemon, dataset, "linear", "y ~ k + I(k > 2) + I(k == 4)", draws=50)
    found = shared_daemon.run("effects", fit=result["job"], variable="k")
    assert_summarises(found["slopes"][0], draws_of(shared_daemon, result)["k"], tolerance=1e-5)
    assert any("steps" in warning for warning in found["warnings"])
    assert [entry["value"] for entry in found["predictions"]] == list(range(6))


def test_classes_get_chances_and_a_numeric_factor_its_levels(shared_daemon, dataset):
    result = fit(shared_daemon, dataset, "logistic", "hit ~ factor(w)", draws=50)
    b = draws_of(shared_daemon, result)
    found = shared_daemon.run("effects", fit=result["job"], variable="w")["predictions"]
    assert [entry["value"] for entry in found] == [1, 2, 3]
    assert_summarises(found[0], 1 / (1 + np.exp(-b["Intercept"])))

    job = fit(shared_daemon, dataset, "softmax", "kind ~ x", draws=50)["job"]
    slopes = {entry["class"]: entry["mean"]
              for entry in shared_daemon.run("effects", fit=job, variable="x")["slopes"]}
    assert slopes["q"] > 0.15 and slopes["r"] < -0.15
    assert sum(slopes.values()) == pytest.approx(0, abs=1e-8)


def test_other_rows_may_lack_the_response_a_level_and_some_of_by(shared_daemon, counts):
    result, _, mean = counts
    rows = upload(shared_daemon, {"x": [0, 1, 2], "z": [1, 2, 3], "g": "aaa", "n": [7, "NA", 7]})
    found = shared_daemon.run("effects", fit=result["job"], dataset=rows, variable="g",
                              values=["c", "a"], by="n")
    assert [entry["by"] for entry in found["contrasts"]] == [7, None]
    assert_summarises(found["contrasts"][1], mean(1, 2, "a") - mean(1, 2, "c"))


def test_a_worker_gets_a_column_and_a_level_that_only_this_job_needs(shared_daemon, tmp_path):
    def contrasts(daemon):
        job = fit(daemon, upload(daemon, TABLE), "poisson", "count ~ x * g",
                  method="laplace")["job"]
        rows = upload(daemon, {**TABLE, "g": ["a"] * len(G)})
        return daemon.run("effects", fit=job, dataset=rows, variable="g", by="side")["contrasts"]

    with Cluster(tmp_path) as cluster:
        cluster.start_nats()
        cluster.start_daemon()
        cluster.start_worker()
        assert contrasts(cluster.daemon) == contrasts(shared_daemon)


def test_what_has_no_answer_is_refused(shared_daemon, counts):
    job = counts[0]["job"]
    for fields, pointer, words in (({"variable": "count"}, "/variable", "No predictor"),
                                   ({"variable": "w"}, "/variable", "No predictor"),
                                   ({"variable": "absent"}, "/variable", "absent"),
                                   ({"variable": "g", "values": ["a", "d"]}, "/values/1",
                                    "no level"),
                                   ({"variable": "x", "values": ["many"]}, "/values/0", "numbers"),
                                   ({"variable": "x", "values": []}, "/values", "from 1"),
                                   ({"variable": "x", "by": "y"}, "/by", "more than 100")):
        problem = shared_daemon.post_job("effects", fit=job, **fields).problem(422, None, words)
        assert problem["pointer"] == pointer
    failed = shared_daemon.wait(shared_daemon.submit("effects", fit=job, variable="z", values=[1,
                                                                                               0]))
    assert failed["error"]["pointer"] == "/values/1" and "not finite" in failed["error"]["detail"]
    beyond = shared_daemon.run("effects", fit=job, variable="z", values=[1, 40])
    assert any("form alone" in warning for warning in beyond["warnings"])


def test_a_wide_model_gets_fewer_draws(shared_daemon):
    random = np.random.default_rng(0)
    dataset = upload(shared_daemon, {name: random.normal(size=5000) for name in "xy"})
    job = fit(shared_daemon, dataset, "linear", "y ~ ns(x, 62)", method="laplace", draws=250)["job"]
    found = shared_daemon.run("effects", fit=job, variable="x", values=list(np.arange(100) / 100))
    # 5,000 rows and 100 values allow 1,000 draws, and a row has 4 times the usual 16 values.
    assert found["resolved"]["draws"] == 250
