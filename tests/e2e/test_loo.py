"""loo and compare, against closed forms and sums over the pointwise values."""

from math import lgamma

import numpy as np
import pytest
from fits import columns_of, fit, make_table, upload

TABLE = make_table()


@pytest.fixture(scope="module")
def dataset(shared_daemon):
    return upload(shared_daemon, TABLE)


def loo_of(daemon, dataset, family, formula, model=None, **fields):
    return daemon.run("loo", fit=fit(daemon, dataset, family, formula, model, **fields)["job"])


def exact_left_out(x, y):
    """Under a flat prior, a row left out of a linear model has a Student-t density."""
    design = np.column_stack([np.ones(len(x)), x])
    hat = design @ np.linalg.pinv(design)
    residual, rest, freedom = y - hat @ y, 1 - np.diag(hat), len(y) - 3
    variance = (residual @ residual - residual**2 / rest) / freedom / rest
    return (lgamma((freedom + 1) / 2) - lgamma(freedom / 2) - np.log(freedom * np.pi * variance) / 2
            - (freedom + 1) / 2 * np.log1p((residual / rest) ** 2 / variance / freedom))


def test_a_linear_model_gives_the_exact_densities_in_the_datas_units(shared_daemon):
    table = make_table(80)
    loo = loo_of(shared_daemon, upload(shared_daemon, table), "linear", "y ~ x", draws=2000)
    rows = columns_of(shared_daemon, loo, "pointwise.csv")
    exact = exact_left_out(table["x"], table["y"])
    assert list(rows[".row"]) == list(range(80))
    assert rows["elpd_loo"] == pytest.approx(exact, abs=0.05)
    assert loo["elpd_loo"] == pytest.approx(exact.sum(), abs=0.25)
    assert loo["se"] == pytest.approx(rows["elpd_loo"].std(ddof=1) * 80**0.5)
    assert loo["p_loo"] == pytest.approx(3, abs=0.7)
    assert loo["pareto_k"] == {"good": 80, "bad": 0, "very_bad": 0} and not loo["high_k"]


def test_a_row_that_sways_the_fit_is_named(shared_daemon):
    table = make_table(40)
    table["x"][17], table["y"][17] = 15, -200
    loo = loo_of(shared_daemon, upload(shared_daemon, table), "linear", "y ~ x")
    assert (loo["high_k"][0]["row"], loo["high_k"][0]["line"]) == (17, 19)
    assert loo["pareto_k"]["good"] == 39
    assert any("highest at .row 17" in warning for warning in loo["warnings"])


def test_a_weight_of_three_is_three_rows(shared_daemon, dataset):
    fits = [fit(shared_daemon, dataset, "poisson", formula, {"weights": "w"})["job"]
            for formula in ("count ~ x", "count ~ z + g")]
    copies = {name: np.repeat(values, TABLE["w"]) for name, values in TABLE.items()}
    expanded = upload(shared_daemon, {**copies, "w": np.ones_like(copies["w"])})
    found = []
    for rows in (dataset, expanded):
        loos = [shared_daemon.run("loo", fit=job, dataset=rows) for job in fits]
        worse = shared_daemon.run("compare", loo=[loo["job"] for loo in loos])["models"][1]
        found.append([*(worse[key] for key in ("elpd_loo", "se", "p_loo", "se_diff", "weight")),
                      worse["pareto_k"]["good"]])
    assert found[0] == pytest.approx(found[1], rel=1e-8)
    assert any("held-out" in warning for warning in loos[0]["warnings"])


def test_a_coresets_posterior_is_scored_on_all_rows_until_they_are_deleted(shared_daemon):
    table = {**TABLE, "x": ["NA", *TABLE["x"][1:]]}
    rows, again = upload(shared_daemon, table), upload(shared_daemon, table)
    coreset = shared_daemon.run("coreset", dataset=rows,
                                model={"family": "logistic", "formula": "hit ~ x"})
    job = shared_daemon.run("posterior", coreset=coreset["job"], chains=1, draws=200)["job"]
    loo = shared_daemon.run("loo", fit=job)
    assert loo["rows"] == 599 and shared_daemon.table(loo, "pointwise.csv")[0][".row"] == "1"
    for path in (f"/v1/datasets/{rows}", f"/v1/jobs/{coreset['job']}"):
        assert shared_daemon.request("DELETE", path).status == 204
        shared_daemon.post_job("loo", fit=job).problem(422, None, "deleted", 'Give "dataset"')
    assert shared_daemon.run("loo", fit=job, dataset=again)["elpd_loo"] == loo["elpd_loo"]


def test_another_dataset_is_checked_row_by_row(shared_daemon, dataset):
    job = fit(shared_daemon, dataset, "poisson", "count ~ g")["job"]
    for table, words in (({"g": ["a", "d"], "count": [1, 2]}, "never saw"),
                         ({"g": ["a", "b"], "count": [1, -2]}, "negative"),
                         ({"g": ["a", "b"], "other": [1, 2]}, "count"),
                         ({"g": ["a", "NA"], "count": ["NA", 2]}, "No row")):
        shared_daemon.post_job("loo", fit=job, dataset=upload(shared_daemon, table)).problem(
            422, None, words)


def test_compare_ranks_by_paired_differences(shared_daemon, dataset):
    loos = [loo_of(shared_daemon, dataset, family, formula) for family, formula in (
        ("poisson", "spread ~ x"), ("negative_binomial", "spread ~ x"),
        ("negative_binomial", "spread ~ 1"))]
    rows = {loo["job"]: columns_of(shared_daemon, loo, "pointwise.csv")["elpd_loo"] for loo in loos}
    models = shared_daemon.run("compare", loo=list(rows))["models"]
    assert [model["job"] for model in models] == sorted(rows, key=lambda job: -rows[job].sum())
    assert models[0]["label"] == "negative_binomial: spread ~ x"
    mixed = sum(model["weight"] * np.exp(rows[model["job"]]) for model in models)
    for model in models:
        difference = rows[model["job"]] - rows[models[0]["job"]]
        assert model["elpd_diff"] == pytest.approx(difference.sum())
        assert model["se_diff"] == pytest.approx(difference.std(ddof=1) * 600**0.5)
        assert np.mean(np.exp(rows[model["job"]]) / mixed) < 1 + 1e-8
    assert sum(model["weight"] for model in models) == pytest.approx(1)


def test_compare_refuses_other_rows_weights_or_responses(shared_daemon, dataset):
    def loo(formula, model=None, family="linear", rows=dataset):
        return loo_of(shared_daemon, rows, family, formula, model, method="laplace")["job"]

    first = loo("z ~ x")
    gaps = upload(shared_daemon, {**TABLE, "x": ["NA", *TABLE["x"][1:]]})
    changed = upload(shared_daemon, {**TABLE, "z": TABLE["z"][::-1]})
    for other, words in ((loo("z ~ x", rows=gaps), "other rows"),
                         (loo("z ~ x", {"weights": "w"}), "other weights"),
                         (loo("log(z) ~ x"), "another response"),
                         (loo("z ~ x", rows=changed), "another response"), (first, "twice")):
        problem = shared_daemon.post_job("compare", loo=[first, other]).problem(422, None, words)
        assert problem["pointer"] == "/loo/1"
    shared_daemon.post_job("compare", loo=[first]).problem(422, None, "from 2")

    flipped = loo("hit ~ x", {"levels": {"hit": ["yes", "no"]}}, "softmax")
    same = shared_daemon.run("compare", loo=[loo("hit ~ x", family="logistic"), flipped])
    assert same["models"][1]["elpd_diff"] > -1
    mixed = shared_daemon.run("compare", loo=[loo("k ~ x"), loo("k ~ x", family="poisson")])
    assert any("densities" in warning for warning in mixed["warnings"])


def test_a_custom_model_scores_as_the_family_that_it_spells_out(shared_daemon, dataset):
    custom = shared_daemon.run("posterior", dataset=dataset, chains=1, model={
        "family": "custom", "parameters": [{"name": "a"}, {"name": "b"}],
        "log_likelihood": "poisson_lpmf(count | exp(a + b * x))"})["job"]
    loos = [shared_daemon.run("loo", fit=custom),
            loo_of(shared_daemon, dataset, "poisson", "count ~ x")]
    result = shared_daemon.run("compare", loo=[loo["job"] for loo in loos])
    assert result["models"][1]["elpd_diff"] > -1
    assert any("custom model" in warning for warning in result["warnings"])
    shared_daemon.post_job("predictive_check", fit=custom).problem(422, None, "needs a regression")
