"""A coreset's exports, as far as they can be checked without the tools. tests/interop runs them."""

import ast
import json
import math
import random

import pytest
from harness import to_csv
from test_posterior import CASES, COLUMNS, table_of_everything

PYTHON_SCRIPTS = ["model_pymc.py", "model_numpyro.py"]
SCRIPTS = ["model.stan", "brms.R", *PYTHON_SCRIPTS]
TABLE = table_of_everything(400, 1)
# Each would end a string, a comment or a blank in one of the languages.
HOSTILE = ['"); stop("HOSTILE', "HOSTILE */ }\n// x", "{{caveat}} HOSTILE %s", "HOSTILE'\\",
           "HOSTILE \u00e9\u4e16\U0001f600", "target", "lambda"]


@pytest.fixture(scope="module")
def service(shared_daemon):
    return shared_daemon


@pytest.fixture(scope="module")
def dataset(service):
    return service.upload(to_csv(COLUMNS, TABLE))


def export(service, dataset, model, size=40, **spec):
    """The result, its stan.json, and its scripts by name."""
    result = service.run("coreset", dataset=dataset, model=model, size=size, **spec)
    scripts = {name: service.file(result, name) for name in SCRIPTS if name in result["files"]}
    for name in PYTHON_SCRIPTS:
        ast.parse(scripts[name])
    return result, json.loads(service.file(result, "stan.json")), scripts


@pytest.mark.parametrize("family", CASES)
def test_each_family_has_its_weights_its_names_and_the_caveat(service, dataset, family):
    result, data, scripts = export(service, dataset, CASES[family][0])
    beyond_brms = family in ("gaussian_mixture", "custom")
    assert set(SCRIPTS) - set(scripts) == ({"brms.R"} if beyond_brms else set())
    assert (data["_rows"], data["weights"]) == (result["indices"], result["weights"])
    assert data["_names"] == [entry["name"] for entry in result["quality"]["parameters"]]
    for text in scripts.values():
        assert f"{family} model on a coreset of {data['N']} of 400 rows" in text
        assert f"verdict is: {result['quality']['verdict']}." in text
        assert "this model and prior only" in text and "Cross-validation" in text
        assert "{{" not in text


def draws_of(service, result):
    """Some draws from its posterior, each as lp__ and the parameters."""
    fit = service.run("posterior", coreset=result["job"], chains=1, warmup=50, draws=20)
    lines = [line for line in service.file(fit, "chain-1.csv").splitlines() if line[0] != "#"]
    rows = [[float(field) for field in line.split(",")] for line in lines[1:]]
    assert len(rows) == 20
    return [(row[0], row[-len(fit["parameters"]):]) for row in rows]


def dot(first, second):
    return sum(a * b for a, b in zip(first, second, strict=True))


def poisson_rows(data, weights, etas):
    return dot(data[weights], [y * eta - math.exp(eta) for y, eta in zip(data["y"], etas)])


def first_version_density(data, values):
    """As a program for version 1 of stan.json states it."""
    values = [values[0] + dot(data["center"], values), *values[1:]]
    theta = [(value - origin) / unit
             for value, origin, unit in zip(values, data["origin"], data["unit"])]
    etas = [offset + dot(row, theta) for row, offset in zip(data["X"], data["offsets"])]
    prior = -sum((value / sd) ** 2 for value, sd in zip(theta, data["prior_sd"])) / 2
    return prior + poisson_rows(data, "weights", etas)


@pytest.mark.parametrize("terms, scale, most", [("x + group", 0.05, 1e-7), ("x * group", 2.5, 0.05),
                                                ("x + I(x^2)", 2.5, 0.05),
                                                ("0 + group + x", 2.5, 0.05)])
def test_the_released_keys_give_the_log_density_that_bcore_samples(service, dataset, terms, scale,
                                                                   most):
    """Exactly for main effects. Other terms' priors are not independent there, but are as weak."""
    model = {"family": "poisson", "formula": f"count ~ {terms} + offset(log(tries))",
             "weights": "won", "prior": {"scale": scale}}
    result, data, _ = export(service, dataset, model)
    gaps = [first_version_density(data, values) - own for own, values in draws_of(service, result)]
    assert max(gaps) - min(gaps) < most
    for row, values in zip(data["_rows"], data["X"], strict=True):
        x, group = (TABLE[row][COLUMNS.index(name)] for name in ("x", "group"))
        terms = {"Intercept": 1, "x": x, "I(x^2)": x * x,
                 **{f"group[{level}]": group == level for level in "abc"},
                 **{f"x:group[{level}]": x * (group == level) for level in "bc"}}
        restored = [value * scale + center
                    for value, scale, center in zip(values, data["scale"], data["center"])]
        assert restored == pytest.approx([1.0 * terms[name] for name in data["_columns"]], abs=1e-9)


@pytest.mark.parametrize("terms, scale, most", [("x + g", 2.5, 1e-7), ("0 + g + x", 25, 0.2),
                                                ("x * z + g", 2.5, 0.2)])
def test_the_released_keys_expand_a_factor_of_many_levels(service, terms, scale, most):
    source = random.Random(1)
    rows = [[i, source.gauss(5, 1), f"g{i % 30}", 50 + i % 30 + source.gauss(0, 2)]
            for i in range(600)]
    model = {"family": "linear", "formula": f"y ~ {terms}", "prior": {"scale": scale}}
    result, data, _ = export(service, service.upload(to_csv(["x", "z", "g", "y"], rows)), model,
                             size=600, algorithm="uniform")
    assert "factor_1" in data
    gaps = []
    for own, (*values, sigma) in draws_of(service, result):
        values = [values[0] + dot(data["center"], values), *values[1:], math.log(sigma)]
        *beta, log_sigma = theta = [(value - origin) / unit for value, origin, unit
                                    in zip(values, data["origin"], data["unit"], strict=True)]
        offsets = data.get("offsets", [0] * data["N"])
        errors = [(y - offset - dot(row, beta)) / math.exp(log_sigma)
                  for y, offset, row in zip(data["y"], offsets, data["X"])]
        prior = -sum((value / sd) ** 2 for value, sd in zip(theta, data["prior_sd"])) / 2
        gaps.append(prior - dot(data["weights"], [e * e / 2 + log_sigma for e in errors]) - own)
    assert max(gaps) - min(gaps) < most


@pytest.mark.parametrize("terms, scale, algorithm, lacks", [
    ("x", 2.5, "corrected", "weights"), ("x + (1 | group)", 2.5, "uniform", "theta")])
def test_a_released_program_stops_where_it_would_be_wrong(service, dataset, terms, scale, algorithm,
                                                          lacks):
    model = {"family": "poisson", "formula": f"count ~ {terms}", "prior": {"scale": scale}}
    _, data, scripts = export(service, dataset, model, algorithm=algorithm)
    assert lacks not in data and list(scripts) == SCRIPTS


@pytest.mark.parametrize("scale, suffices", [(0.05, 0), (2.5, 1)])
def test_independent_priors_are_kept_and_say_whether_they_suffice(service, dataset, scale,
                                                                  suffices):
    model = {"family": "poisson", "formula": "count ~ x * group", "prior": {"scale": scale}}
    data = export(service, dataset, model)[1]
    assert len(data["prior_sd"]) == len(data["theta"]) and data["prior_sd_suffices"] == suffices


def sparse_times(data, name, vector):
    entries = list(zip(data[f"{name}_values"], data[f"{name}_columns"], strict=True))
    starts = data[f"{name}_starts"]
    return [sum(value * vector[column - 1] for value, column in entries[start - 1:end - 1])
            for start, end in zip(starts, starts[1:])]


def test_a_corrected_multilevel_coreset_has_its_remainder(service, dataset):
    model = {"family": "poisson", "formula": "count ~ x + (1 | group)"}
    result, data, scripts = export(service, dataset, model, size=100, algorithm="corrected")
    assert data["N"] < 400 and all("remainder" in text for text in scripts.values())
    gaps = []
    for own, (intercept, slope, sd, *effects) in draws_of(service, result):
        _, by_slope, unit = data["report_values"][:3]
        beta = [intercept - by_slope * slope / unit, slope / unit]
        theta = [*beta, math.log(sd), *effects]
        delta = [value - center for value, center in zip(theta, data["remainder_center"])]
        etas = [dot(row, beta) + effects[level - 1]
                for row, level in zip(data["X_1"], data["group_1"])]
        prior = (-(beta[0] / 10) ** 2 / 2 - (beta[1] / 2.5) ** 2 / 2
                 - 2 * math.log1p((sd / 2.5) ** 2 / 3) + math.log(sd)
                 - sum((effect / sd) ** 2 / 2 + math.log(sd) for effect in effects))
        remainder = (dot(delta, data["remainder_gradient"])
                     - dot(delta, sparse_times(data, "remainder", delta)))
        gaps.append(prior + poisson_rows(data, "sample_weights", etas) + remainder - own)
    assert max(gaps) - min(gaps) < 1e-7


def test_a_few_rows_keep_the_full_scaling_and_every_level_and_carry_a_warning(service):
    rows = [[i, f"g{i % 8}", math.sin(i)] for i in range(200)]
    dataset = service.upload(to_csv(["x", "g", "y"], rows))
    _, data, scripts = export(service, dataset, {"family": "linear", "response": "y"}, size=3,
                              algorithm="uniform")
    assert data["_columns"] == ["Intercept", "x", *(f"g[g{k}]" for k in range(1, 8))]
    assert data["center"][1:] == pytest.approx([99.5] + [1 / 8] * 7)
    assert data["scale"][1] == pytest.approx(math.sqrt((200 ** 2 - 1) / 12))
    for row, values in zip(data["_rows"], data["X"], strict=True):
        restored = [value * scale + center
                    for value, scale, center in zip(values, data["scale"], data["center"])]
        assert restored == pytest.approx([1, row, *(int(row % 8 == k) for k in range(1, 8))])
    assert all("may differ from the full data's" in text for text in scripts.values())


def counts(service, base):
    rows = [[i % 5, base + 100000 * (i % 3), 2 * base] for i in range(60)]
    return service.upload(to_csv(["x", "y", "n"], rows))


def test_integers_stay_integers(service):
    dataset = counts(service, 1000000)
    _, data, _ = export(service, dataset, {"family": "binomial", "response": "y", "trials": "n"})
    assert {type(value) for value in [*data["y"], *data["trials"], data["N"], data["K"]]} == {int}
    model = {"family": "custom", "parameters": [{"name": "a", "start": 14}],
             "log_likelihood": "poisson_log_lpmf(y, a + 1 / 2 * x / y)",
             "log_prior": "normal_lpdf(a, 0, 100)"}
    _, data, scripts = export(service, dataset, model)
    assert data["_columns"] == ["y", "x"] and {type(value) for value in data["x1"]} == {int}
    assert "array[N] int x1;" in scripts["model.stan"]
    # Stan would divide integers as integers.
    assert "(x1[n] | p_a + 1.0 / 2.0 * x2[n] / (1.0 * x1[n]))" in scripts["model.stan"]


def test_counts_past_stans_integers_leave_its_files_out(service):
    model = {"family": "poisson", "response": "y", "predictors": ["x"]}
    result, data, scripts = export(service, counts(service, 3000000000), model)
    assert list(scripts) == PYTHON_SCRIPTS and min(data["y"]) >= 3000000000
    assert any("model.stan and brms.R are left out" in text for text in result["warnings"])


def test_a_matrix_of_log_likelihoods_has_no_exports(service):
    source = random.Random(1)
    columns = [f"d{s}" for s in range(40)]
    rows = [[source.gauss(0, 1) for _ in columns] for _ in range(100)]
    result = service.run("coreset", dataset=service.upload(to_csv(columns, rows)), size=5,
                         model={"family": "log_lik"})
    assert "coreset.csv" in result["files"]
    assert not {"stan.json", *SCRIPTS} & set(result["files"])


def custom_model(names, levels):
    first, second = (f"`{name}`" for name in names[:2])
    return {"family": "custom", "parameters": [{"name": names[2]}],
            "log_likelihood": f"normal_lpdf({first}, `{names[2]}` * {second}, 1)",
            "log_prior": f"normal_lpdf(`{names[2]}`, 0, 1)"}


def softmax_model(names, levels):
    return {"family": "softmax", "response": "class", "predictors": names,
            "levels": {"class": levels},
            "prior": {"parameters": {f"{levels[1]}/{names[0]}": "cauchy(0, 1)"}}}


def mixture_model(names, levels):
    return {"family": "gaussian_mixture", "columns": names, "components": 1}


@pytest.mark.parametrize("model_of", [custom_model, softmax_model, mixture_model])
def test_names_and_levels_never_reach_the_code(service, model_of):
    found = []
    for names in (HOSTILE, [f"plain {j}" for j in range(len(HOSTILE))]):
        source, levels = random.Random(1), names[:4]
        columns = [name for name in names if model_of is not custom_model or name != names[2]]
        rows = [[source.choice(levels), *(source.gauss(0, 1) for _ in columns)] for _ in range(50)]
        dataset = service.upload({"columns": ["class", *columns], "rows": rows})
        _, data, scripts = export(service, dataset, model_of(names, levels), size=50,
                                  algorithm="uniform")
        assert set(names[:2]) <= set(data["_columns"])
        assert data.get("_classes", levels) == levels
        found.append(scripts)
    assert found[0] == found[1]
