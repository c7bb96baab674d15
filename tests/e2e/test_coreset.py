"""The coreset and check jobs, through the real daemon."""

import math
import random

import pytest
from harness import EXAMPLES, LOGISTIC, logistic_csv, to_csv

VISITS = {"family": "poisson", "response": "mdvis"}


@pytest.fixture(scope="module")
def service(shared_daemon):
    return shared_daemon


@pytest.fixture(scope="module")
def rand(service):
    return service.upload(EXAMPLES / "randhie.csv.gz")


@pytest.fixture(scope="module")
def small(service):
    return service.upload(logistic_csv(2000))


def test_the_rand_table_keeps_its_totals_and_its_posterior(service, rand):
    result = service.run("coreset", dataset=rand, model=VISITS, size=100)
    quality = result["quality"]
    assert (result["rows"], quality["verdict"]) == (20190, "good")
    assert quality["kl"] < 1e-3 and quality["uniform_kl"] > 100
    assert result["size"] == len(result["indices"]) <= 100
    assert result["indices"] == sorted(set(result["indices"]))
    for parameter in quality["parameters"]:
        assert abs(parameter["coreset_mean"] - parameter["mean"]) < 0.02 * parameter["sd"]
        assert parameter["coreset_sd"] == pytest.approx(parameter["sd"], rel=0.01)
    # Maximum likelihood gives 0.7004 (0.0112) for the intercept, and a dispersion of 6.28.
    assert quality["parameters"][0]["mean"] == pytest.approx(0.7004, abs=1e-4)
    assert quality["parameters"][0]["sd"] == pytest.approx(0.0112, abs=1e-4)
    assert result["dispersion"] == pytest.approx(6.28, abs=0.01)
    assert any("negative_binomial" in warning for warning in result["warnings"])
    rows = service.table(result, "coreset.csv")
    assert [int(row[".row"]) for row in rows] == result["indices"]
    assert [float(row[".weight"]) for row in rows] == result["weights"]
    visits = sum(float(row[".weight"]) * int(row["mdvis"]) for row in rows)
    assert visits == pytest.approx(57752, rel=1e-3)
    stages = dict(result["timings"])
    assert stages.pop("total") == pytest.approx(sum(stages.values()))


@pytest.mark.parametrize("asked", [{"size": 30}, {}, {"size": 60, "target_kl": 1e-3}])
def test_a_spec_repeats_its_job_on_any_thread_count(service, start_daemon, small, asked):
    first = service.run("coreset", dataset=small, model=LOGISTIC, seed=7, **asked)
    spec = service.job(first["job"])["spec"]
    single = start_daemon("--threads", 1)
    spec["dataset"] = single.upload(logistic_csv(2000))
    again = single.run(spec.pop("type"), **spec)
    for field in ("indices", "weights", "quality"):
        assert again[field] == first[field]
    other = service.run("coreset", dataset=small, model=LOGISTIC, seed=8, **asked)
    assert other["indices"] != first["indices"]


def test_with_no_size_it_stops_at_the_target(service, rand):
    result = service.run("coreset", dataset=rand, model=VISITS)
    assert service.job(result["job"])["spec"]["target_kl"] == 0.01
    assert result["stop_reason"] == "target_kl"
    assert result["quality"]["kl"] <= 0.01 and result["size"] < 90


def test_a_target_out_of_reach_gives_the_best_with_a_warning(service, rand):
    result = service.run("coreset", dataset=rand, model=VISITS, size=20, target_kl=1e-4)
    assert (result["size"], result["stop_reason"]) == (20, "size")
    assert any("was not reached" in warning for warning in result["warnings"])


def test_a_size_past_the_rows_gives_them_all(service):
    result = service.run("coreset", dataset=service.upload(logistic_csv(40)), model=LOGISTIC,
                         size=10**6)
    assert (result["indices"], result["weights"]) == (list(range(40)), [1] * 40)
    assert result["quality"]["verdict"] == "good"
    assert any("all 40 rows" in warning for warning in result["warnings"])


def test_the_file_keeps_the_text_and_escapes_formulas(service):
    rows = [["00123", "=1+1", "-2.50", 0], ["9007199254740993", "a,b", "1e1", 1],
            ["7", "@x", "", 1], ["8", "-x", "+3", 0]]
    dataset = service.upload(to_csv(["id", "=note", "x", "y"], rows))
    result = service.run("coreset", dataset=dataset, size=9, model=LOGISTIC | {"predictors": ["x"]})
    expected = ('id,{0}=note,x,y,.row,.weight\n00123,{0}=1+1,-2.50,0,0,1\n'
                '9007199254740993,"a,b",1e1,1,1,1\n8,{0}-x,+3,0,3,1\n')
    assert service.file(result, "coreset.csv") == expected.format("'")
    assert service.file(result, "coreset.csv", raw="true") == expected.format("")


def test_a_coreset_file_can_be_compressed_again(service, small):
    first = service.run("coreset", dataset=small, model=LOGISTIC, size=200, algorithm="uniform")
    dataset = service.upload(service.file(first, "coreset.csv"))
    second = service.run("coreset", dataset=dataset, model=LOGISTIC | {"weights": ".weight"})
    assert service.file(second, "coreset.csv").startswith("x1,x2,y,.row,.weight\n")
    for before, after in zip(first["quality"]["parameters"], second["quality"]["parameters"]):
        assert after["mean"] == pytest.approx(before["coreset_mean"], abs=1e-3)


@pytest.mark.parametrize("change, pointer, words", [
    ({"size": 0}, "/size", "at least 1"),
    ({"size": 2.5}, "/size", "whole"),
    ({"sise": 5}, "/sise", 'mean "size"'),
    ({"target_kl": 0}, "/target_kl", "above 0"),
    ({"algorithm": "gigo"}, "/algorithm", 'mean "giga"'),
    ({"projection": {"draws": 1}}, "/projection/draws", "at least 2"),
    ({"partition": {"count": 4}}, "/partition/count", '"random"'),
    ({"dataset": "ds_0000000000000000"}, "/dataset", "ds_0000000000000000"),
    ({"model": None}, "/model", "required"),
    ({"seed": -1}, "/seed", "at least 0"),
])
def test_a_wrong_request_is_refused_at_its_field(service, small, change, pointer, words):
    reply = service.post_job("coreset", **{"dataset": small, "model": LOGISTIC, **change})
    assert reply.problem(422, None, words)["pointer"] == pointer


def test_a_check_finds_the_interaction_that_the_coreset_never_saw(service):
    source = random.Random(1)
    points = [(source.gauss(0, 1), source.gauss(0, 1)) for _ in range(3000)]
    rows = [(a, b, a + b + a * b + source.gauss(0, 1)) for a, b in points]
    dataset = service.upload(to_csv(["a", "b", "y"], rows))
    model = {"family": "linear", "formula": "y ~ a + b"}
    coreset = service.run("coreset", dataset=dataset, model=model, size=100)

    def check(**change):
        return service.run("check", coreset=coreset["job"], model=model | change)["quality"]

    assert check()["kl"] < 1e-6
    assert check(formula="y ~ a", prior={"scale": 0.1})["verdict"] == "good"
    wider = check(formula="y ~ a * b")
    assert wider["verdict"] == "poor"
    assert math.isclose(wider["parameters"][3]["mean"], 1, abs_tol=0.1)

    assert service.request("DELETE", f"/v1/datasets/{dataset}").status == 204
    service.post_job("check", coreset=coreset["job"], model=model).problem(422, None, "deleted")
