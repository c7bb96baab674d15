"""Formulas, priors, levels, weights, custom models and log_lik, through the real daemon."""

import json
import math
import random
import statistics

import pytest
from harness import EXAMPLES, LOGISTIC, logistic_csv, to_csv
from test_uploads import NPY, npy

CUTS = {"Fair": 0, "Good": 0.3, "Ideal": 0.5}


def gems(rows=1500):
    source = random.Random(1)
    table = []
    for _ in range(rows):
        carat, cut = math.exp(source.gauss(-0.5, 0.5)), source.choice(list(CUTS))
        slope = 1.7 + 0.4 * (cut == "Ideal")
        price = math.exp(8 + slope * math.log(carat) + CUTS[cut] + source.gauss(0, 0.2))
        table.append({"price": price, "carat": carat, "cut": cut, "hr": source.choice([2, 9, 10]),
                      "noise": source.gauss(50, 10), "people": source.uniform(500, 1500)})
    return table


GEMS = gems()
GEMS_CSV = to_csv(GEMS[0], [row.values() for row in GEMS])
SIMPLE = {"family": "linear", "formula": "log(price) ~ log(carat) + cut"}
TWIN = {"family": "custom", "parameters": [{"name": "a"}, {"name": "b"}, {"name": "c"}],
        "log_likelihood": "bernoulli_logit_lpmf(y, a + b * x1 + c * x2)",
        "log_prior": "normal_lpdf(a, 0, 10) + normal_lpdf(b, 0, 2.5) + normal_lpdf(c, 0, 2.5)"}


@pytest.fixture(scope="module")
def service(shared_daemon):
    return shared_daemon


@pytest.fixture(scope="module")
def dataset(service):
    return service.upload(GEMS_CSV)


@pytest.fixture(scope="module")
def classes(service):
    return service.upload(logistic_csv(800))


def fit(service, dataset, model, size=60, **spec):
    return service.run("coreset", dataset=dataset, model=model, size=size, **spec)


def by_name(result, field="mean"):
    return {entry["name"]: entry[field] for entry in result["quality"]["parameters"]}


def assert_recovers(result, truth):
    """Both posteriors, in the data's units."""
    assert result["quality"]["verdict"] == "good"
    sd = by_name(result, "sd")
    for field in ("mean", "coreset_mean"):
        found = by_name(result, field)
        assert all(abs(found[name] - value) < 4 * sd[name] for name, value in truth.items()), found


def warned(result, words):
    return any(words in warning for warning in result["warnings"])


# Formulas

def test_a_formula_recovers_its_transforms_and_interactions(service, dataset):
    result = fit(service, dataset, SIMPLE | {"formula": "log(price) ~ log(carat) * cut"})
    truth = {"Intercept": 8, "log(carat)": 1.7, "cut[Good]": 0.3, "cut[Ideal]": 0.5,
             "log(carat):cut[Good]": 0, "log(carat):cut[Ideal]": 0.4, "sigma": 0.2}
    assert list(by_name(result)) == list(truth)
    assert_recovers(result, truth)
    assert result["resolved"]["columns"] == ["price", "carat", "cut"]


@pytest.mark.parametrize("formula, names", [
    ("price ~ . - cut - people", ["Intercept", "carat", "hr", "noise"]),
    ("price ~ factor(hr) + I(carat^2)",
     ["Intercept", "factor(hr)[9]", "factor(hr)[10]", "I(carat^2)"]),
    ("price ~ 0 + `cut`", ["cut[Fair]", "cut[Good]", "cut[Ideal]"]),
    ("price ~ I(cut == 'Fair')", ["Intercept", 'I(cut == "Fair")[TRUE]']),
])
def test_terms_have_their_names(service, dataset, formula, names):
    result = fit(service, dataset, SIMPLE | {"formula": formula})
    assert result["resolved"]["parameters"] == [*names, "sigma"]


def test_a_list_of_predictors_is_a_formula(service, dataset):
    listed = fit(service, dataset, {"family": "linear", "response": "price", "offset": "people",
                                    "predictors": ["carat", "hr"], "categorical": ["hr"]})
    written = fit(service, dataset, {"family": "linear",
                                     "formula": "price ~ carat + factor(hr) + offset(people)"})
    assert (listed["indices"], listed["weights"]) == (written["indices"], written["weights"])


def test_an_offset_is_added_unchanged(service, dataset):
    plain = by_name(fit(service, dataset, SIMPLE))
    shifted = SIMPLE | {"formula": SIMPLE["formula"] + " + offset(log(carat) / 2)"}
    expected = plain | {"log(carat)": plain["log(carat)"] - 0.5}
    assert by_name(fit(service, dataset, shifted)) == pytest.approx(expected, abs=1e-4)


def test_the_three_spellings_of_trials_agree(service):
    dataset = service.upload(to_csv(["x", "won", "lost", "n"],
                                    [[i % 7, i % 4, i % 3, i % 4 + i % 3] for i in range(100)]))
    spellings = [{"formula": "won ~ x", "trials": "n"}, {"formula": "won | trials(n) ~ x"},
                 {"formula": "cbind(won, lost) ~ x"}]
    first, *others = (fit(service, dataset, {"family": "binomial", **each}) for each in spellings)
    assert all(other["quality"] == first["quality"] for other in others)


def test_overdispersed_counts_get_a_warning_that_the_negative_binomial_ends(service):
    rand = service.upload(EXAMPLES / "randhie.csv.gz")
    poisson, wider = (fit(service, rand, {"family": family, "response": "mdvis"}, size=150)
                      for family in ("poisson", "negative_binomial"))
    assert poisson["dispersion"] == pytest.approx(6.3, abs=0.05)
    assert warned(poisson, "negative_binomial") and not warned(wider, "dispersion")
    assert wider["quality"]["verdict"] == "good"
    assert by_name(wider, "sd")["disea"] > 2 * by_name(poisson, "sd")["disea"]


# Priors, levels and weights

def test_a_named_prior_is_in_the_datas_units(service, dataset):
    """A Gaussian prior and likelihood of one width meet halfway."""
    model = SIMPLE | {"formula": "log(price) ~ log(carat) * cut + noise"}
    free = fit(service, dataset, model)
    mean, sd = by_name(free)["noise"], by_name(free, "sd")["noise"]
    prior = f"normal({mean + 2 * sd}, {sd})"
    held = fit(service, dataset, model | {"prior": {"parameters": {"noise": prior}}})
    assert held["resolved"]["priors"]["noise"] == prior
    for kind in ("", "coreset_"):
        assert by_name(held, kind + "mean")["noise"] == pytest.approx(mean + sd, abs=0.02 * sd)
        assert by_name(held, kind + "sd")["noise"] == pytest.approx(sd / math.sqrt(2), rel=0.02)


def test_the_scale_of_a_prior_is_in_standard_deviations_unless_told_otherwise(service, dataset):
    spread = statistics.pstdev(row["noise"] for row in GEMS)
    for standardize, unit in ((True, 1 / spread), (False, 1)):
        model = {"family": "logistic", "formula": "I(carat > 1) ~ noise",
                 "prior": {"scale": 1e-6, "standardize": standardize}}
        sd = by_name(fit(service, dataset, model), "sd")
        assert sd["noise"] == pytest.approx(1e-6 * unit, rel=1e-4)


def test_levels_choose_the_reference(service, dataset):
    plain = by_name(fit(service, dataset, SIMPLE))
    order = ["Ideal", "Good", "Fair"]
    result = fit(service, dataset, SIMPLE | {"levels": {"cut": order}})
    assert result["resolved"]["levels"] == {"cut": order}
    assert by_name(result)["cut[Fair]"] == pytest.approx(-plain["cut[Ideal]"], abs=1e-4)
    assert by_name(result)["Intercept"] == pytest.approx(plain["Intercept"] + plain["cut[Ideal]"],
                                                         abs=1e-4)


def test_levels_choose_the_positive_class(service, classes):
    plain = fit(service, classes, LOGISTIC)
    turned = fit(service, classes, LOGISTIC | {"levels": {"y": [1, 0]}})
    assert (plain["resolved"]["positive_class"], turned["resolved"]["positive_class"]) == ("1", "0")
    opposite = {name: -value for name, value in by_name(plain).items()}
    assert by_name(turned) == pytest.approx(opposite, abs=1e-4)


def test_survey_weights_get_a_warning_until_they_are_normalised(service, dataset):
    raw, scaled = (fit(service, dataset, SIMPLE | {"weights": "people", "normalize_weights": flag})
                   for flag in (False, True))
    assert warned(raw, "normalize_weights") and not warned(scaled, "normalize_weights")
    people = sum(row["people"] for row in GEMS)
    assert sum(raw["weights"]) == pytest.approx(people, rel=1e-3)
    assert sum(scaled["weights"]) == pytest.approx(len(GEMS), rel=1e-3)
    ratio = by_name(scaled, "sd")["log(carat)"] / by_name(raw, "sd")["log(carat)"]
    assert ratio == pytest.approx(math.sqrt(people / len(GEMS)), rel=1e-2)


# Custom models

def test_a_custom_model_takes_bounds_and_text(service, dataset):
    centre = "a + (b + d * (cut == 'Ideal')) * log(carat) + g * (cut == 'Good')"
    result = fit(service, dataset, {
        "family": "custom",
        "parameters": [{"name": "a"}, {"name": "b", "lower": 0, "upper": 5, "start": 1},
                       {"name": "d"}, {"name": "g"}, {"name": "i"}, {"name": "s", "lower": 0}],
        "log_likelihood": f"lognormal_lpdf(price | {centre} + i * (cut == 'Ideal'), s)",
        "log_prior": "exponential_lpdf(s, 1)"})
    assert_recovers(result, {"a": 8, "b": 1.7, "d": 0.4, "g": 0.3, "i": 0.5, "s": 0.2})


@pytest.mark.parametrize("options", [
    *({"algorithm": algorithm, "projection": {"norm": norm}} for norm in ("l2", "fisher")
      for algorithm in ("nnls", "importance", "frank_wolfe", "giga", "iht")),
    {"algorithm": "uniform"}, {"algorithm": "sparse_vi"}, {"projection": {"sampler": "rwmh"}},
    *({"partition": {"strategy": strategy, "count": 2}} for strategy in ("random", "ml")),
], ids=json.dumps)
def test_a_custom_model_gets_the_coreset_of_its_built_in_twin(service, classes, options):
    # With fewer rows, nnls refines the custom one at NUTS draws, which rounding alone changes.
    size = 12 if options.get("algorithm", "nnls") == "nnls" else 8
    custom, built_in = (fit(service, classes, model, size=size, **options)
                        for model in (TWIN, LOGISTIC | {"prior": {"standardize": False}}))
    assert custom["indices"] == built_in["indices"]
    assert custom["weights"] == pytest.approx(built_in["weights"], rel=1e-2)
    for field in ("mean", "sd"):
        assert [*by_name(custom, field).values()] == pytest.approx(
            [*by_name(built_in, field).values()], rel=1e-4)


# log_lik

def normal_log_lik(values, draws):
    """Each value's log-likelihood at draws of the mean and log sd, up to a constant."""
    source, count = random.Random(3), len(values)
    points = [(source.gauss(0, 1 / count ** 0.5), source.gauss(0, 0.7 / count ** 0.5))
              for _ in range(draws)]
    return [[-((y - mean) / math.exp(log_sd)) ** 2 / 2 - log_sd for mean, log_sd in points]
            for y in values]


VALUES = [statistics.NormalDist().inv_cdf((i + 0.5) / 400) for i in range(400)]
MATRIX = normal_log_lik(VALUES, 80)
LOG_LIK = {"family": "log_lik"}


@pytest.fixture(scope="module")
def matrix(service):
    return service.upload(npy(MATRIX), content_type=NPY)


def test_a_matrix_of_log_likelihoods_gives_the_sufficient_statistics_unverified(service, matrix):
    result = fit(service, matrix, LOG_LIK, size=10)
    for power in range(3):
        kept = sum(weight * VALUES[row] ** power
                   for row, weight in zip(result["indices"], result["weights"]))
        assert kept == pytest.approx(sum(y ** power for y in VALUES), abs=1e-4)
    assert result["quality"]["kl"] < 1e-9 and result["quality"]["verdict"] == "unverified"
    assert result["warnings"]
    by_draw = service.upload(npy(list(zip(*MATRIX))), content_type=NPY, transpose="true")
    assert fit(service, by_draw, LOG_LIK, size=10)["weights"] == result["weights"]


def test_the_quality_of_log_lik_comes_from_draws_that_chose_no_row(service):
    """Thirty rows can match thirty columns of noise, but not the other ten."""
    source = random.Random(1)
    noise = [[source.gauss(0, 1) for _ in range(40)] for _ in range(300)]
    result = fit(service, service.upload(npy(noise), content_type=NPY), LOG_LIK, size=100)
    errors = [sum(row[s] for row in noise)
              - sum(weight * noise[i][s] for i, weight in zip(result["indices"], result["weights"]))
              for s in range(40)]
    assert statistics.pvariance(errors[:30]) < 1e-12
    assert result["quality"]["kl"] == pytest.approx(statistics.pvariance(errors[30:]) / 2)
    assert result["quality"]["verdict"] == "poor"


@pytest.mark.parametrize("options, pointer", [
    ({"projection": {"norm": "fisher"}}, "/projection/norm"),
    ({"projection": {"sampler": "rwmh"}}, "/projection/sampler"),
    ({"partition": {"strategy": "ml"}}, "/partition/strategy"),
    ({"algorithm": "sparse_vi"}, "/algorithm"),
])
def test_log_lik_refuses_what_needs_the_model(service, matrix, options, pointer):
    reply = service.post_job("coreset", dataset=matrix, model=LOG_LIK, size=10, **options)
    assert reply.problem(422, None, "needs the model itself")["pointer"] == pointer


def test_log_lik_cannot_be_sampled(service, matrix):
    coreset = fit(service, matrix, LOG_LIK, size=10)["job"]
    for source in ({"coreset": coreset}, {"dataset": matrix, "model": LOG_LIK}):
        service.post_job("posterior", **source).problem(422, None, "no parameters to sample")


# Mistakes

def custom(log_likelihood, *parameters, **more):
    return {"family": "custom", "log_likelihood": log_likelihood,
            "parameters": list(parameters or [{"name": "a"}]), **more}


def with_prior(name, density):
    return SIMPLE | {"prior": {"parameters": {name: density}}}


NORMAL = "normal_lpdf(carat, a, 1)"


@pytest.mark.parametrize("model, pointer, words", [
    (SIMPLE | {"formula": "price ~ cut + log(karat)"}, "formula", ["character 19", '"carat"']),
    (SIMPLE | {"formula": "price ~ carat - (1 | cut)"}, "formula", ["character 20", "is added"]),
    (SIMPLE | {"formula": "price ~ " + "(" * 10000}, "formula", ["nested more than 64"]),
    (SIMPLE | {"formula": "price ~ carat" + " " * 100000}, "formula", ["100000 bytes"]),
    (SIMPLE | {"family": "normal"}, "family", ['use "linear"']),
    (SIMPLE | {"family": "Gamma"}, "family", ['"gamma"']),
    (SIMPLE | {"family": "gaussian"}, "formula", ["use the linear family"]),
    (SIMPLE | {"family": "binomial"}, "trials", ["use the logistic family"]),
    (with_prior("sigma", "half_normal(1)"), "prior/parameters/sigma", ["is a half-normal"]),
    (SIMPLE | {"response": "price"}, "formula", ["Leave out"]),
    (SIMPLE | {"levels": {"cut": ["Fair", "Good"]}}, "levels", ['"Ideal"']),
    (with_prior("cut[Goo]", "normal(0, 1)"), "prior/parameters/cut[Goo]", ['"cut[Good]"']),
    (with_prior("sigma", "normal(0, 1))"), "prior/parameters/sigma", ["character 13"]),
    (with_prior("Intercept", "gamma(1, 1)"), "prior/parameters/Intercept", ["rules out"]),
    (custom("normal_lpdf(carat, a, sd)"), "log_likelihood", ["character 23"]),
    (custom(NORMAL + " * (cut == 'Idael')"), "log_likelihood", ['"Ideal"']),
    (custom(NORMAL, log_prior="normal_lpdf(a, 0 1)"), "log_prior", ["character 18"]),
    (custom(NORMAL, log_prior="log(a)"), "log_prior", ["not finite at the start"]),
    (custom(NORMAL, {"name": "a"}, {"name": "hr"}), "parameters/1/name", ["column"]),
    (custom(NORMAL, {"name": "a", "lower": 1, "start": 0}), "parameters/0/start", ["bounds"]),
], ids=lambda value: value if isinstance(value, str) else "")
def test_a_wrong_model_is_refused_at_its_place(service, dataset, model, pointer, words):
    problem = service.post_job("coreset", dataset=dataset, model=model).problem(422, None, *words)
    assert problem["pointer"] == "/model/" + pointer


@pytest.mark.parametrize("model", [{"family": "linear", "formula": "y ~ log(x)"},
                                   custom("lognormal_lpdf(x, a, 1)")])
def test_a_row_that_is_not_finite_is_refused_with_its_line(service, model):
    dataset = service.upload("x,y\n1,1\n\n2,3\n0,2\n0,5\n")
    reply = service.post_job("coreset", dataset=dataset, model=model)
    assert reply.problem(422, None, "not finite")["line"] == 5


def curve(mean, prior=None):
    return {"family": "custom", "log_likelihood": f"normal_lpdf(z, {mean}, s)",
            "parameters": [{"name": "a"}, {"name": "b"}, {"name": "s", "lower": 0}],
            **({"log_prior": prior} if prior else {})}


@pytest.fixture(scope="module")
def growth(service):
    source = random.Random(1)
    xs = [source.gauss(50, 10) for _ in range(3000)]
    return service.upload(to_csv(["x", "z"], [(x, source.gauss(3 * math.exp(0.02 * x), 1))
                                              for x in xs]))


@pytest.mark.parametrize("mean, truth", [("a * exp(b * x)", {"a": 3, "b": 0.02}),
                                         ("a * exp(a * b * x)", {"a": 3, "b": 0.02 / 3})])
def test_a_parameter_that_is_hidden_at_the_start_is_found(service, growth, mean, truth):
    assert_recovers(fit(service, growth, curve(mean)), {**truth, "s": 1})


@pytest.mark.parametrize("mean", ["a + b", "(a + 3 * b) * x"])
@pytest.mark.parametrize("prior", [None, "exponential_lpdf(s, 1)"])
def test_an_improper_posterior_is_unverified_and_does_not_grow(service, growth, mean, prior):
    for seed in (0, 2, 4):
        result = service.run("coreset", dataset=growth, model=curve(mean, prior), seed=seed)
        assert result["quality"]["verdict"] == "unverified" and result["size"] <= 32
        assert any("no proper mode" in warning for warning in result["warnings"])


def test_a_prior_holds_a_direction_that_is_flat_to_rounding(service, growth):
    result = service.run("coreset", dataset=growth, model=curve("a + b", "normal_lpdf(b, 0, 1e5)"))
    assert result["quality"]["verdict"] == "good"
