"""predictive_check: statistics against closed forms, and findings on true and false models."""

import numpy as np
import pytest
from fits import draws_of, fit, make_table, upload

TABLE = make_table(1500)
TERMS = "x + g + log(z)"


@pytest.fixture(scope="module")
def dataset(shared_daemon):
    return upload(shared_daemon, TABLE)


def check(daemon, dataset, family, formula, model=None, **fields):
    result = fit(daemon, dataset, family, formula, model, method="laplace", draws=200)
    return daemon.run("predictive_check", fit=result["job"], **fields), result


def test_weighted_statistics_are_those_of_repeated_rows(shared_daemon, dataset):
    found, result = check(shared_daemon, dataset, "poisson", "count ~ x", {"weights": "w"},
                          by="side")
    b = draws_of(shared_daemon, result)
    for level in ("east", "west"):
        copies = TABLE["w"] * (TABLE["side"] == level)
        y, x = np.repeat(TABLE["count"], copies), np.repeat(TABLE["x"], copies)
        own = {entry["name"]: entry for entry in found["statistics"] if entry["by"] == level}
        assert {name: entry["observed"] for name, entry in own.items()} == pytest.approx({
            "mean": y.mean(), "sd": y.std(ddof=1), "min": y.min(), "max": y.max(),
            "zeros": np.mean(y == 0)})
        means = np.exp(b["Intercept"] + b["x"] * x)
        sd = np.sqrt(means.mean(axis=1).var() + means.mean() / len(y))
        assert own["mean"]["mean"] == pytest.approx(means.mean(), abs=0.2 * sd)
        assert own["mean"]["sd"] == pytest.approx(sd, rel=0.12)
        assert own["zeros"]["mean"] == pytest.approx(np.exp(-means).mean(), abs=0.002)
        assert own["min"]["p"] == 0.5
    y = np.repeat(TABLE["count"], TABLE["w"])
    for part in found["distribution"]:
        low, high = (end * np.inf if part[key] is None else part[key]
                     for key, end in (("from", -1), ("to", 1)))
        assert part["observed"] == pytest.approx(np.mean((y >= low) & (y < high)))
    assert sum(part["mean"] for part in found["distribution"]) == pytest.approx(1)


@pytest.mark.parametrize("family, formula", [
    ("linear", f"y ~ {TERMS}"), ("poisson", f"count ~ {TERMS}"), ("logistic", f"hit ~ {TERMS}"),
    ("negative_binomial", f"spread ~ {TERMS}"), ("softmax", "kind ~ x")])
def test_a_true_model_has_no_findings(shared_daemon, dataset, family, formula):
    found, _ = check(shared_daemon, dataset, family, formula, by="g")
    assert found["findings"] == []
    assert len(found["statistics"]) == (9 if family == "softmax" else 15)
    for part in found.get("calibration", []):
        assert part["mean"] == pytest.approx(part["predicted"], abs=0.015)


@pytest.mark.parametrize("family, formula, by, words", [
    ("poisson", f"spread ~ {TERMS}", None, ["vary more", "too few zeros"]),
    ("linear", f"count ~ {TERMS}", None, ["reaches lower"]),
    ("poisson", "count ~ x", "g", ["Where g is b, the mean"]),
    ("logistic", "I(abs(x) > 1 | k == 0 | x > 0.5) ~ x", None, ["not calibrated"])])
def test_a_false_model_is_told_what_it_misses(shared_daemon, dataset, family, formula, by, words):
    findings = " ".join(check(shared_daemon, dataset, family, formula, by=by)[0]["findings"])
    assert all(word in findings for word in words), findings


def test_the_seed_and_not_the_threads_decides(shared_daemon, start_daemon, dataset):
    one = start_daemon("--threads", 1)
    found = [check(daemon, rows, "poisson", "count ~ x", seed=seed, draws=25)[0]["statistics"]
             for daemon, rows, seed in ((shared_daemon, dataset, 1), (one, upload(one, TABLE), 1),
                                        (shared_daemon, dataset, 2))]
    assert found[0] == found[1] != found[2]
