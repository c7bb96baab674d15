"""From a fit to its check, its effects and its comparison with another."""

import pytest
from harness import LOGISTIC, logistic_csv
from steps import open_job, open_report, submitted
from tables import line_csv


@pytest.fixture(scope="module")
def fits(daemon):
    """Of the true model, and of one that lacks the group."""
    dataset = daemon.upload(line_csv())
    return [daemon.run("posterior", dataset=dataset, method="laplace", draws=250,
                       model={"family": "linear", "formula": formula})["job"]
            for formula in ("y ~ x + group", "y ~ x")]


def figures(browser, table, column):
    cells = browser.texts(f"[aria-label='{table}'] td:nth-of-type({column})")
    return [float(cell.strip("! %").replace("−", "-").replace(",", "")) for cell in cells]


def test_a_check_marks_what_the_fit_misses(browser, daemon, fits):
    open_job(browser, daemon, fits[1])
    browser.click("Check the fit")
    browser.enter("/by", "group")
    result = daemon.result(submitted(browser, daemon)["id"])
    assert figures(browser, "Statistics", 1) == pytest.approx(
        [statistic["observed"] for statistic in result["statistics"]], rel=1e-3)
    assert "!" in browser.see("mean, group = high", "tr")
    assert [point["y"] for point in browser.plotted("The response")[0]["data"]] == [
        share["observed"] for share in result["distribution"]]
    open_report(browser, "The fit misses")


def test_a_check_of_classes_shows_calibration(browser, daemon):
    fit = daemon.run("posterior", dataset=daemon.upload(logistic_csv()), model=LOGISTIC,
                     method="laplace", draws=100)["job"]
    result = daemon.run("predictive_check", fit=fit)
    open_job(browser, daemon, result["job"], "No clear misfit")
    assert browser.plotted("Calibration of")[0]["data"] == [
        {"x": share["predicted"], "y": share["observed"]} for share in result["calibration"]]


def test_the_effects_of_a_number_and_a_factor(browser, daemon, fits):
    open_job(browser, daemon, fits[0])
    browser.click("Show effects")
    assert browser.control("/variable").text.split() == ["x", "group"]
    browser.enter("/by", "group")
    submitted(browser, daemon)
    assert figures(browser, "Slopes", 1) == pytest.approx([2, 2], abs=0.2)
    assert [s["label"] for s in browser.plotted("The mean response") if s["label"]] == [
        "group = high", "group = low"]
    browser.click("Change and run again")
    browser.enter("/values", "-1\n0.5")
    submitted(browser, daemon)
    assert figures(browser, "Contrasts", 1) == pytest.approx([3, 3], abs=0.3)
    browser.click("Change and run again")
    browser.enter("/values", "")
    browser.enter("/variable", "group")
    browser.enter("/by", "")
    submitted(browser, daemon)
    open_report(browser, "The effect of group")
    assert figures(browser, "Contrasts", 1) == pytest.approx([-3], abs=0.3)


def test_survival_is_asked_for_and_shown(browser, daemon):
    rows = "".join(f"{1 + i % 7 + i % 2},{int(i % 5 > 0)},{i % 2}\n" for i in range(60))
    fit = daemon.run("posterior", dataset=daemon.upload("t,e,x\n" + rows), method="laplace",
                     model={"family": "weibull", "formula": "Surv(t, e) ~ x"}, draws=100)["job"]
    open_job(browser, daemon, fit)
    browser.click("Predict")
    browser.enter("/times", "2, 5")
    expected = daemon.table(daemon.result(submitted(browser, daemon)["id"]), "predictions.csv")[:15]
    browser.see("Survival past 5", "th")
    assert figures(browser, "Predicted values", 4) == pytest.approx(
        [float(row["median"]) for row in expected], rel=1e-3)
    assert figures(browser, "Predicted values", 6) == pytest.approx(
        [100 * float(row["survival[5]"]) for row in expected], abs=0.51)


def test_two_fits_are_compared(browser, daemon, fits):
    better = daemon.run("loo", fit=fits[0])["job"]
    open_job(browser, daemon, fits[1])
    browser.click("Cross-validate")
    submitted(browser, daemon)
    browser.click("Compare with other models")
    browser.tick("/loo", better)
    result = daemon.result(submitted(browser, daemon)["id"])
    open_report(browser, "One model predicts best")
    assert "model of" not in browser.texts(".facts")[0]
    assert browser.texts("[aria-label=Models] tbody th")[0].endswith("y ~ x + group")
    assert figures(browser, "Models", 2) == pytest.approx(
        [model["elpd_diff"] for model in result["models"]], abs=0.05)
