"""What the Python package's calls give back."""

import html
import pickle

import bcore
import numpy as np
import pandas as pd
import pytest
from frames import assert_like_least_squares


def test_a_summary_is_the_result_by_parameter(linear_fit, frame):
    summary = linear_fit.summary()
    assert linear_fit.verdict == "good"
    assert list(summary.index) == ["Intercept", "x", "g[b]", "g[c]", "sigma"]
    assert {"name", *summary.columns} == set(linear_fit.result["parameters"][0])
    assert_like_least_squares(linear_fit, frame.y, frame.x, frame.g == "b", frame.g == "c")
    np.testing.assert_allclose(linear_fit.draws().mean(), summary["mean"])
    assert linear_fit.draws().index[-1] == (3, 999)


def test_predictions_keep_labels_and_gaps(linear_fit):
    new = pd.DataFrame({"x": [0, None, 1], "g": "b"}, index=[7, 7, 2])
    predicted = linear_fit.predict(new)
    assert predicted.index.equals(new.index)
    np.testing.assert_allclose(predicted["prediction"], [4, np.nan, 6], atol=0.1)


@pytest.mark.parametrize("no, yes", [(False, True), (0, 1), ("007", "NA")])
def test_a_predicted_class_has_the_type_of_the_response(frame, no, yes):
    frame["won"] = frame["won"].map({False: no, True: yes})
    fit = bcore.fit("won ~ x", frame, "logistic")
    classes = fit.predict(pd.DataFrame({"x": [3, -3, None]}))["prediction"]
    assert list(classes[:2]) == [yes, no] and list(classes.isna()) == [False, False, True]
    assert fit.predict(frame).attrs["metrics"]["rows"] == len(frame)


def test_options_reach_their_jobs(frame):
    fit = bcore.fit("y ~ x", frame, chains=np.int64(2), draws=1500, seed=7, all_rows=True,
                    size=None, prior={"parameters": {"x": "normal(1.5, 0.0001)"}})
    assert fit.draws().shape == (3000, 3) and fit.spec["seed"] == 7
    assert fit.summary().loc["x", "mean"] == pytest.approx(1.5, abs=0.001)
    with pytest.raises(ValueError, match="size is for a coreset"):
        bcore.fit("y ~ x", frame, size=10, all_rows=True)


def test_problems_have_the_daemons_words(frame):
    with pytest.raises(bcore.BcoreError, match="xx") as caught:
        bcore.fit("y ~ xx", frame)
    assert caught.value.code == "unknown_column"
    with pytest.raises(bcore.BcoreError, match="chians"):
        bcore.fit("y ~ x", frame, chians=2)
    with pytest.raises(TypeError, match="not a ndarray"):
        bcore.fit("y ~ x", frame.to_numpy())
    frame.loc["row0", "x"] = None
    with pytest.warns(bcore.BcoreWarning, match="x") as warned:
        bcore.fit("y ~ x", frame)
    assert warned[0].filename == __file__


@pytest.mark.filterwarnings("ignore::bcore.BcoreWarning")
def test_a_verdict_that_is_not_good_is_told_at_every_use(frame):
    with pytest.warns(bcore.VerdictWarning):
        fit = bcore.fit("y ~ x + g", frame, size=12, algorithm="uniform")
    assert fit.verdict != "good" and f"Verdict: {fit.verdict}" in repr(fit)
    for use in fit.summary, fit.draws, lambda: fit.predict(frame[:2]):
        with pytest.warns(bcore.VerdictWarning):
            use()


def test_a_fit_ends_on_all_rows_if_no_coreset_is_good(frame, monkeypatch):
    run, jobs = bcore.Connection.run, []

    def run_and_find_fault(connection, asked):
        spec, result = run(connection, asked)
        jobs.append(spec)
        return spec, {**result, "quality": {"verdict": "fair"}} if spec.get("coreset") else result

    monkeypatch.setattr(bcore.Connection, "run", run_and_find_fault)
    fit = bcore.fit("y ~ x", frame, target_kl=0.5, seed=3)
    assert [job.get("target_kl") for job in jobs] == [0.5, None, 0.05, None, None]
    assert {job["seed"] for job in jobs} == {3}
    assert fit.verdict == "good" and "from all 2,000 rows" in repr(fit)


def test_a_notebook_shows_the_summary_and_plots_with_names_as_text(frame):
    fit = bcore.fit("y ~ `<b>x`", frame.rename(columns={"x": "<b>x"}))
    shown = fit._repr_html_()
    assert "Verdict: good" in shown and "<th>&lt;b&gt;x</th>" in shown and "<b>x" not in shown
    assert html.escape(fit.connection.file(fit.job, "report.html").decode()) in shown


def test_a_coresets_rows_are_the_frames_own(frame, tmp_path):
    made = bcore.coreset("y ~ x", frame)
    pd.testing.assert_frame_equal(made.rows.drop(columns=".weight"), frame.loc[made.rows.index])
    np.testing.assert_allclose(np.polyfit(made.rows.x, made.rows.y, 1, w=np.sqrt(made.weights)),
                               np.polyfit(frame.x, frame.y, 1), atol=0.02)
    made.write_files(tmp_path)
    assert len(pd.read_csv(tmp_path / "coreset.csv")) == len(made.rows)


def test_clusters_label_the_frames_rows(frame):
    points = pd.DataFrame({"u": frame.x + 20 * frame.won})
    found = bcore.cluster(points)
    is_high = found.labels["cluster"].map(found.summary()["mean[u]"] > 10)
    assert is_high.index.equals(frame.index) and list(is_high) == list(frame.won)
    pd.testing.assert_series_equal(found.predict(points[5:9])["cluster"],
                                   found.labels["cluster"][5:9])


def test_a_saved_fit_holds_only_itself(linear_fit, frame, tmp_path):
    linear_fit.save(tmp_path / "fit")
    for loaded in bcore.load(tmp_path / "fit"), pickle.loads(pickle.dumps(linear_fit)):
        assert [job["id"] for job in loaded.connection.get("/v1/jobs")["items"]] == [loaded.job]
        assert loaded.connection.get("/v1/datasets")["items"] == []
        pd.testing.assert_frame_equal(loaded.predict(frame[:3]), linear_fit.predict(frame[:3]))
    (tmp_path / "cut").write_bytes((tmp_path / "fit").read_bytes()[:1000])
    with pytest.raises(ValueError, match="damaged"):
        bcore.load(tmp_path / "cut")


def test_cross_validation_ranks_models(linear_fit, frame):
    found = linear_fit.loo()
    assert found.pointwise().index.equals(frame.index) and "2,000 good" in repr(found)
    normal_entropy = 0.5 * np.log(2 * np.pi * np.e * 0.5**2)
    assert found.elpd_loo / len(frame) == pytest.approx(-normal_entropy, abs=0.05)
    assert list(bcore.compare(bcore.fit("y ~ x", frame), best=found).index) == ["best", 0]


def test_effects_checks_and_derived_quantities(linear_fit, frame):
    means = linear_fit.summary()["mean"]
    assert list(linear_fit.effects("x").slopes["mean"]) == pytest.approx([means["x"]], abs=0.005)
    contrasts = linear_fit.effects("g", np.array(["a", "b"])).contrasts
    assert list(contrasts["mean"]) == pytest.approx([means["g[b]"]], abs=0.005)
    assert linear_fit.predictive_check().loc["mean", "observed"] == pytest.approx(frame.y.mean())
    derived = bcore.fit("y ~ x + g", frame, derived={"twice": "2 * x"}).derived()
    assert derived.loc["twice", "mean"] == pytest.approx(2 * means["x"])


def test_ratings_keep_their_order_and_times_reach_predictions(frame):
    frame["grade"] = pd.cut(frame["y"], 3, labels=["low", "mid", "high"])
    fit = bcore.fit("grade ~ x", frame, "ordinal", link="probit", method="laplace")
    assert list(fit.predict(frame[:1]))[1:] == [f"probability[{own}]" for own in
                                                ("low", "mid", "high")]
    fit = bcore.fit("Surv(exp(y), won) ~ x", frame, "lognormal", formulas={"sigma": "~ g"},
                    method="laplace")
    found = fit.predict(frame[["x", "g"]], times=np.array([50, 100]))
    assert (found["survival[50]"] > found["survival[100]"]).all()
