"""What a released bcored stored gives the answers that it gave there."""

import json
import math
import shutil

import pytest
from harness import ROOT, Daemon
from releases.make_store import MODELS

STORES = sorted((ROOT / "tests" / "e2e" / "releases").glob("*.tar.xz"))
NEW_PRIORS = {"interaction", "cell_means", "counts", "softmax"}
MIXTURES = ["dpmm_full", "dpmm_diagonal", "dpmm_fixed"]


@pytest.fixture(scope="module", params=STORES, ids=lambda store: store.name)
def old(request, tmp_path_factory):
    daemon = Daemon(tmp_path_factory.mktemp("release"), "--threads", 2)
    shutil.unpack_archive(request.param, daemon.folder)
    daemon.answers = json.loads((daemon.folder / "answers.json").read_text())
    yield daemon.start()
    daemon.stop()


def cell(text):
    try:
        return float(text)
    except ValueError:
        return text


@pytest.mark.parametrize("name", MODELS)
def test_a_coreset_keeps_its_posterior(old, name):
    then = old.answers[name]["posterior"]
    now = old.run(**{**then["spec"], "chains": 2, "warmup": 200, "draws": 600})
    assert any("priors of bcore 0.1.0" in text for text in now["warnings"]) == (name in NEW_PRIORS)
    for new, kept in zip(now["parameters"], then["result"]["parameters"], strict=True):
        error = math.sqrt(1 / new["ess_bulk"] + 1 / kept["ess_bulk"])
        assert new["name"] == kept["name"] and error < 0.1
        assert new["mean"] == pytest.approx(kept["mean"], abs=4.5 * error * kept["sd"])
        assert new["sd"] == pytest.approx(kept["sd"], rel=0.2)


@pytest.mark.parametrize("name", MODELS)
def test_a_coreset_is_checked(old, name):
    """A check states its model anew, and so gets the priors and levels of a new job."""
    then = old.answers[name]["check"]
    now, expected = old.run(**then["spec"])["quality"], then["result"]["quality"]
    if name in NEW_PRIORS | {"merged_levels"}:
        expected = old.run("coreset", dataset=old.answers[name]["dataset"], model=MODELS[name],
                           algorithm="uniform", size=400)["quality"]
    for new, kept in zip(now["parameters"], expected["parameters"], strict=True):
        assert new["name"] == kept["name"]
        assert new["mean"] == pytest.approx(kept["mean"], abs=0.01 * kept["sd"])
        assert new["sd"] == pytest.approx(kept["sd"], rel=0.01)


@pytest.mark.parametrize("name", [*MODELS, *MIXTURES])
def test_a_fit_keeps_its_predictions(old, name):
    then = old.answers[name]["predict"]
    now = old.table(old.run(**then["spec"]), "predictions.csv")
    for new, kept in zip(now, then["rows"], strict=True):
        for column in kept.keys() - {"q05", "q95"}:  # which may have been simulated
            assert cell(new[column]) == pytest.approx(cell(kept[column]), rel=1e-6), column


@pytest.mark.parametrize("name", MODELS)
def test_a_fit_can_be_cross_validated(old, name):
    """In the data's units, and a little below the fit's score on its own rows."""
    stored = old.answers[name]
    left_out = old.run("loo", fit=stored["fit"])
    assert 0 < left_out["p_loo"] < 40
    if "weights" not in MODELS[name]:
        own = old.run("predict", fit=stored["fit"], dataset=stored["dataset"])["metrics"]
        assert left_out["elpd_loo"] + left_out["p_loo"] == pytest.approx(
            -own["rows"] * own["log_loss"], rel=1e-3)
