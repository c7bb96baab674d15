"""A store of each format, as an earlier bcored left it, opens and can be worked from."""

import math
import shutil
import statistics

import pytest
from harness import ROOT, Daemon

STORES = sorted((ROOT / "tests" / "e2e" / "stores").glob("*.tar.gz"))


@pytest.fixture(scope="module", params=STORES, ids=lambda store: store.name)
def old(request, tmp_path_factory):
    """A daemon on a copy, with the store's `dataset` and its `jobs` in order of submission."""
    daemon = Daemon(tmp_path_factory.mktemp("old"), "--threads", 2)
    shutil.unpack_archive(request.param, daemon.data_dir)
    daemon.start()
    [daemon.dataset] = (item["id"] for item in daemon.get("/v1/datasets")["items"])
    ids = [item["id"] for item in reversed(daemon.get("/v1/jobs")["items"])]
    daemon.jobs = dict(zip(["coreset", "posterior", "dpmm", "cancelled", "crashed", "queued"], ids))
    yield daemon
    daemon.stop()


def test_the_present_format_has_its_store(daemon):
    with daemon.catalogue() as catalogue:
        [present] = catalogue.execute("PRAGMA user_version").fetchone()
    assert {int(store.name.split(".")[0]) for store in STORES} == set(range(1, present + 1))


def test_its_jobs_keep_their_states_and_files(old):
    assert old.job(old.jobs["cancelled"])["state"] == "cancelled"
    assert old.job(old.jobs["crashed"])["error"]["code"] == "crashed"
    for kind in "coreset", "posterior", "dpmm":
        result = old.result(old.jobs[kind])
        assert result["type"] == kind and all(old.file(result, name) for name in result["files"])


def test_its_queued_job_runs_and_keeps_its_key(old):
    coreset = old.jobs["coreset"]
    assert old.result(old.jobs["queued"])["quality"]["verdict"] == "good"
    spec = {"type": "check", "coreset": coreset,
            "model": {"family": "poisson", "formula": "visits ~ age + log(income) + town"}}
    again = old.request("POST", "/v1/jobs", spec, {"Idempotency-Key": "kept"})
    assert again.json(202)["id"] == old.jobs["queued"]


def test_its_dataset_gives_the_same_values_and_text(old):
    before = old.result(old.jobs["coreset"])
    now = old.run(**old.job(before["job"])["spec"])
    assert now["rows"] == before["rows"] == 119
    for new, kept in zip(*(fit["quality"]["parameters"] for fit in (now, before)), strict=True):
        assert new["name"] == kept["name"]
        assert new["mean"] == pytest.approx(kept["mean"], abs=0.01 * kept["sd"])
    rows = old.table(now, "coreset.csv")
    assert [row["id"] for row in rows] == [f"{index:05}" for index in now["indices"]]
    assert {row["town"] for row in rows} == {"Åre", "Bern", "Cork"}


def test_its_coreset_can_be_sampled_from(old):
    kept = old.result(old.jobs["coreset"])["quality"]["parameters"]
    sampled = old.run("posterior", coreset=old.jobs["coreset"], chains=2, warmup=300)["parameters"]
    for new, laplace in zip(sampled, kept, strict=True):
        assert new["name"] == laplace["name"]
        assert new["mean"] == pytest.approx(laplace["mean"], abs=0.3 * laplace["sd"])
        assert new["sd"] == pytest.approx(laplace["sd"], rel=0.2)


def test_its_posterior_predicts(old):
    draws = [{name: float(text) for name, text in row.items()}
             for row in old.table(old.jobs["posterior"], "draws.csv")]
    expected = statistics.mean(
        math.exp(draw["Intercept"] + 50 * draw["age"] + math.log(25) * draw["log(income)"]
                 + draw["town[Cork]"]) for draw in draws)
    new = old.upload("town,income,age\nCork,25,50\n")
    [row] = old.table(old.run("predict", dataset=new, fit=old.jobs["posterior"]), "predictions.csv")
    assert float(row["prediction"]) == pytest.approx(expected, rel=1e-9)


def test_its_clusters_predict(old):
    kept = old.table(old.jobs["dpmm"], "labels.csv")
    result = old.run("predict", dataset=old.dataset, fit=old.jobs["dpmm"])
    now = {row[".row"]: row for row in old.table(result, "predictions.csv")}
    used = [row for row in kept if row["cluster"] != "NA"]
    assert len(used) == 119 and len({row["cluster"] for row in used}) > 1
    for row in used:
        assert now[row[".row"]]["cluster"] == row["cluster"]
        assert float(now[row[".row"]]["log_density"]) == pytest.approx(float(row["log_density"]))
