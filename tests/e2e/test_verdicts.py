"""Verdicts on posteriors that are far from Gaussian, against quadrature."""

import math
import random

import numpy as np
import pytest
from harness import to_csv

MIXTURE = {
    "family": "custom",
    "parameters": [{"name": "shift", "lower": 0, "start": 2},
                   {"name": "w", "lower": 0, "upper": 1, "start": 0.1}],
    "log_likelihood": "log_mix(w, normal_lpdf(y, shift, 1), normal_lpdf(y, 0, 1))",
    "log_prior": "normal_lpdf(shift, 0, 5)"}


def moments(log_density, low, high, steps=2000):
    points = [low + (high - low) * (k + 0.5) / steps for k in range(steps)]
    heights = [log_density(point) for point in points]
    top = max(heights)
    masses = [math.exp(height - top) for height in heights]
    mean = sum(m * p for m, p in zip(masses, points)) / sum(masses)
    return mean, math.sqrt(sum(m * (p - mean) ** 2 for m, p in zip(masses, points)) / sum(masses))


def one_parameter(log_likelihood, start, log_prior="normal_lpdf(b, 0, 10)"):
    return {"family": "custom", "parameters": [{"name": "b", "start": start}],
            "log_likelihood": log_likelihood, "log_prior": log_prior}


def column(daemon, values):
    return daemon.upload(to_csv(["y"], [[value] for value in values]))


def assert_figures(result, mean, sd):
    quality = result["quality"]
    assert (quality["check"], quality["parameters_from"]) == ("nuts", "draws")
    [found] = quality["parameters"]
    assert (found["mean"], found["sd"]) == pytest.approx((mean, sd), abs=0.2 * sd)


@pytest.mark.parametrize("seed", range(2))
def test_a_small_component_keeps_its_weight(shared_daemon, seed):
    source = random.Random(1)
    dataset = column(shared_daemon, [source.gauss(2 * (i < 60), 1) for i in range(3000)])
    coreset = shared_daemon.run("coreset", dataset=dataset, model=MIXTURE, seed=seed)
    fit = shared_daemon.run("posterior", coreset=coreset["job"])
    assert (coreset["quality"]["verdict"], fit["verdict"]) == ("good", "good")
    assert coreset["quality"]["check"] == "nuts" and 12 <= coreset["size"] <= 100
    whole = shared_daemon.run("posterior", dataset=dataset, model=MIXTURE, warmup=200, draws=300)
    for found, true in zip(fit["parameters"], whole["parameters"]):
        assert found["q50"] == pytest.approx(true["q50"], abs=0.15 * (true["q95"] - true["q05"]))


@pytest.mark.parametrize("prior", ["normal_lpdf(b, 0, 10)", "0"])
def test_a_likelihood_with_corners_gets_a_verdict(shared_daemon, prior):
    values = [3 + math.tan(i) for i in range(400)]
    coreset = shared_daemon.run("coreset", dataset=column(shared_daemon, values),
                                model=one_parameter("-abs(y - b)", 0, prior))
    assert (coreset["quality"]["verdict"], coreset["warnings"]) == ("good", [])
    truth = moments(lambda b: -sum(abs(y - b) for y in values) - b * b / 200, 2, 4)
    assert_figures(coreset, *truth)


@pytest.mark.parametrize("family, check", [("weibull", "laplace"), ("gamma", "nuts")])
def test_censored_rows_skip_the_sampler_only_where_they_stay_concave(shared_daemon, family, check):
    source = random.Random(2)
    times = [source.expovariate(1) for _ in range(3000)]
    table = to_csv(["y", "c"], [[min(time, 2), int(time > 2)] for time in times])
    coreset = shared_daemon.run("coreset", dataset=shared_daemon.upload(table),
                                model={"family": family, "formula": "y | cens(c) ~ 1"})
    assert (coreset["quality"]["verdict"], coreset["quality"]["check"]) == ("good", check)


def test_figures_of_a_one_sided_posterior_are_from_draws(shared_daemon):
    values = [1 + i / 300 for i in range(300)]
    dataset = column(shared_daemon, values)
    model = one_parameter("-exp(b * y)", 0)
    truth = moments(lambda b: -sum(math.exp(b * y) for y in values) - b * b / 200, -60, 2)
    coreset = shared_daemon.run("coreset", dataset=dataset, model=model)
    assert coreset["quality"]["verdict"] == "good"
    assert_figures(coreset, *truth)


def test_a_mode_that_only_the_coreset_has_is_poor(shared_daemon):
    """Only the last row tells b from -b, and it says nothing near the mode."""
    dataset = column(shared_daemon, [0] * 500 + [1])
    even = one_parameter("-(b^2 - 4)^2", 2)
    coreset = shared_daemon.run("coreset", dataset=dataset, algorithm="uniform", size=5,
                                model={**even, "log_likelihood": "-(b^2 - 4)^2 + 0 * y"})
    assert coreset["quality"]["verdict"] == "good" and 500 not in coreset["indices"]
    uneven = {**even, "log_likelihood": "-(b^2 - 4)^2 - 50 * y * inv_logit(-20 * b)"}
    checked = shared_daemon.run("check", coreset=coreset["job"], model=uneven)
    assert checked["quality"]["verdict"] == "poor"
    assert any("another mode" in warning for warning in checked["warnings"])


def test_mass_that_the_coreset_has_lost_is_found(shared_daemon):
    """One row lifts a shelf beside the mode, from 3 standard deviations out."""
    dataset = column(shared_daemon, [0] * 100 + [1])
    plain = one_parameter("-b^2 / 202 + 0 * y", 0, "normal_lpdf(b, 0, 100)")
    coreset = shared_daemon.run("coreset", dataset=dataset, model=plain, algorithm="uniform",
                                size=2)
    assert coreset["quality"]["verdict"] == "good" and 100 not in coreset["indices"]
    shelf = {**plain, "log_likelihood": "-b^2 / 202 + 8 * y * inv_logit(30 * (b - 3.2))"}
    assert shared_daemon.run("check", coreset=coreset["job"],
                             model=shelf)["quality"]["verdict"] == "poor"


def test_a_target_out_of_reach_ends_the_growth_and_says_so(shared_daemon):
    source = random.Random(2)
    dataset = column(shared_daemon, [source.gauss(0, 1) for _ in range(2000)])
    result = shared_daemon.run("coreset", dataset=dataset, target_kl=1e-40,
                               model=one_parameter("cauchy_lpdf(y, b, 1)", 0))
    [warning] = result["warnings"]
    assert f"stopped at {result['size']} rows" in warning and "still good" in warning
    assert result["stop_reason"] == "converged" and result["size"] < 100


def doubts(fit):
    assert fit["verdict"] == "unverified"
    return " ".join(fit["warnings"])


def test_laplace_draws_are_unverified_where_rounding_outweighs_the_prior(shared_daemon):
    source = random.Random(3)
    rows = [[x, 3 * x, x + source.gauss(0, 1e-3)] for x in range(500)]
    dataset = shared_daemon.upload(to_csv(["a", "b", "y"], rows))
    model = {"family": "linear", "response": "y", "prior": {"scale": 1e4}}
    fit = shared_daemon.run("posterior", dataset=dataset, model=model, method="laplace")
    assert "rounding errors outweigh" in doubts(fit)


def test_all_rows_are_good_only_if_their_draws_are(shared_daemon):
    dataset = column(shared_daemon, [1 + i / 30 for i in range(30)])

    def fit(model, **options):
        return shared_daemon.run("posterior", dataset=dataset, model=model, **options)

    plain, one_sided = one_parameter("normal_lpdf(y, b, 1)", 0), one_parameter("-exp(b * y)", 0)
    assert fit(plain)["verdict"] == fit(plain, method="laplace")["verdict"] == "good"
    assert "too few effective draws" in doubts(fit(plain, chains=1, draws=3))
    assert "too far from a Gaussian" in doubts(fit(one_sided, method="laplace"))
    assert "draws diverged" in doubts(fit(one_sided, target_accept=0.1))
    improper = {"family": "custom", "parameters": [{"name": "a"}, {"name": "b"}],
                "log_likelihood": "normal_lpdf(y, a + b, 1)"}
    assert "is improper" in doubts(fit(improper, warmup=100, draws=100, max_depth=5))


def test_a_good_coreset_does_not_vouch_for_its_chains(shared_daemon):
    dataset = column(shared_daemon, [math.sin(i) for i in range(300)])
    coreset = shared_daemon.run("coreset", dataset=dataset,
                                model=one_parameter("normal_lpdf(y, b, 1)", 0))
    fit = shared_daemon.run("posterior", coreset=coreset["job"], max_depth=1, warmup=0, draws=6)
    assert "The verdict is unverified, because" in doubts(fit)
    assert fit["quality"]["verdict"] == "good"


@pytest.mark.parametrize("rows", ["dataset", "coreset"])
def test_chains_at_a_lower_mode_are_unverified(shared_daemon, rows):
    """The modes are near ±2, and the positive one is 12 nats higher."""
    dataset = column(shared_daemon, [0.01 + math.sin(i) / 1000 for i in range(300)])

    def fit(start):
        source = {"dataset": dataset, "model": one_parameter("-(b^2 - 4)^2 + y * b", start)}
        if rows == "coreset":
            source = {"coreset": shared_daemon.run("coreset", **source)["job"]}
        return shared_daemon.run("posterior", **source, warmup=200, draws=200)

    assert 'higher mode that no chain reached, where "b" is 2' in doubts(fit(-2))
    assert fit(2)["verdict"] == "good"


def test_a_remainder_that_lets_a_chain_escape_is_poor_and_gets_more_rows(shared_daemon):
    source = random.Random(4)
    rows = [[source.gauss(0, 1), source.gauss(0, 1), int(i == 0)] for i in range(1000)]
    job = {"dataset": shared_daemon.upload(to_csv(["a", "b", "y"], rows)), "algorithm": "corrected",
           "model": {"family": "logistic", "response": "y"}}
    starved = [shared_daemon.run("coreset", **job, size=20, seed=seed) for seed in range(4)]
    warned = [one for one in starved if any("could escape" in text for text in one["warnings"])]
    assert warned and all(one["quality"]["verdict"] != "good" for one in warned)
    fit = shared_daemon.run("posterior", coreset=warned[0]["job"])
    assert fit["verdict"] == "poor" and fit["quality"]["draws_kl"] > 1
    free = shared_daemon.run("coreset", **job)
    assert shared_daemon.run("posterior", coreset=free["job"])["verdict"] == "good"


@pytest.mark.parametrize("start", [0.3, 1, 6])
def test_chains_find_their_scale_where_the_mode_is_a_corner(shared_daemon, start):
    values = [3 + math.tan(i) / 4 for i in range(40)]
    model = {"family": "custom", "weights": "w",
             "parameters": [{"name": "m"}, {"name": "s", "lower": 0, "start": start}],
             "log_likelihood": "double_exponential_lpdf(y, m, s)"}
    dataset = shared_daemon.upload(to_csv(["y", "w"], [[value, 50] for value in values]))
    fit = shared_daemon.run("posterior", dataset=dataset, model=model, warmup=100, draws=200)
    deviation = sum(abs(value - sorted(values)[20]) for value in values) / len(values)
    assert fit["verdict"] == "good"
    assert fit["parameters"][1]["mean"] == pytest.approx(deviation, rel=0.01)


@pytest.mark.parametrize("family, rows", [("linear", 10_000), ("lognormal", 20_000)])
def test_many_levels_put_sigma_far_from_its_mode(shared_daemon, family, rows):
    """There the mode is five standard deviations or more too low. Under so wide a prior, the truth
    is a χ²'s."""
    source, levels = np.random.default_rng(3), 1000
    g = np.arange(rows) % levels
    y = source.normal(0, 0.6, levels)[g] + source.normal(0, 0.3, rows)
    squares = np.sum((y - (np.bincount(g, y) / np.bincount(g))[g]) ** 2)
    mean = math.sqrt(squares / (rows - levels))
    sd = mean / math.sqrt(2 * (rows - levels))
    table = to_csv(["g", "y"], zip(g.tolist(), (y if family == "linear" else np.exp(y)).tolist()))
    coreset = shared_daemon.run("coreset", dataset=shared_daemon.upload(table), algorithm="auto",
                                model={"family": family, "formula": "y ~ factor(g)",
                                       "prior": {"scale": 1000}})
    sigma = coreset["quality"]["parameters"][-1]
    assert coreset["quality"]["verdict"] == "good"
    assert (sigma["mean"], sigma["sd"]) == pytest.approx((mean, sd), abs=0.4 * sd)
    fit = shared_daemon.run("posterior", coreset=coreset["job"], chains=1, warmup=60, draws=100)
    assert fit["quality"]["verdict"] == "good"


def test_one_wild_row_of_a_long_table_is_kept(shared_daemon):
    """It has no curvature at the mode, and rules out the lowest 7% of the slope. With two of these
    seeds, the first 32 draws all miss that tail."""
    source, rows = np.random.default_rng(62), 270_000
    x, y = source.normal(size=rows).round(1), (source.random(rows) < 0.3).astype(int)
    assert np.corrcoef(x, y)[0, 1] * math.sqrt(rows) == pytest.approx(1.45, abs=0.05)
    x[71_000], y[71_000] = 99999, 1
    dataset = shared_daemon.upload(to_csv(["x", "y"], zip(x.tolist(), y.tolist())))
    for seed in range(8):
        coreset = shared_daemon.run("coreset", dataset=dataset, seed=seed,
                                    model={"family": "logistic", "response": "y"})
        kept = {float(row["x"]) for row in shared_daemon.table(coreset, "coreset.csv")}
        assert coreset["quality"]["verdict"] == "good" and 99999 in kept, seed


def test_one_wild_row_does_not_stall_the_search_for_a_long_tables_mode(shared_daemon):
    """A subsample's slope may have the sign at which that row's rate is astronomical."""
    source, rows = np.random.default_rng(1), 60_000
    x, y = source.normal(size=rows).round(1), source.poisson(0.3, rows)
    x[5], y[5] = -30_000, 0
    dataset = shared_daemon.upload(to_csv(["x", "y"], zip(x.tolist(), y.tolist())))
    for seed in range(20):
        fit = shared_daemon.run("posterior", dataset=dataset, seed=seed, method="laplace",
                                draws=50, model={"family": "poisson", "response": "y"})
        assert fit["parameters"][0]["mean"] == pytest.approx(math.log(y.mean()), abs=0.02), seed


def test_figures_of_a_spread_of_few_levels_are_from_draws(shared_daemon):
    """Its posterior has a long tail, and a Gaussian in its logarithm gives half the width."""
    source = np.random.default_rng(0)
    g = source.integers(5, size=20_000)
    y = source.normal(0, 0.3, 5)[g] + source.normal(size=len(g))
    dataset = shared_daemon.upload(to_csv(["g", "y"], zip(g.tolist(), y.tolist())))
    coreset = shared_daemon.run("coreset", dataset=dataset,
                                model={"family": "linear", "formula": "y ~ (1 | g)"})
    fit = shared_daemon.run("posterior", coreset=coreset["job"])
    assert coreset["quality"]["parameters_from"] == "draws"
    for found, true in zip(coreset["quality"]["parameters"], fit["parameters"]):
        assert found["mean"] == pytest.approx(true["mean"], abs=0.25 * true["sd"]), true["name"]
