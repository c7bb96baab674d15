"""report.html, opened as a file: what it plots is what the job found."""

import math
from statistics import NormalDist

import pytest
from harness import LOGISTIC, logistic_csv, small_job, to_csv
from tables import clusters_csv, line_csv

LINEAR = {"family": "linear", "response": "y"}


@pytest.fixture
def report(browser, daemon, tmp_path):
    """A function that runs a job, opens its report and gives its result."""
    def run(kind=None, **spec):
        result = daemon.run(kind, **spec)
        path = tmp_path / f"{result['job']}.html"
        path.write_text(daemon.file(result, "report.html"))
        browser.open(path.as_uri(), "")
        assert browser.run("return performance.getEntriesByType('resource')") == []
        assert not {"NaN", "undefined", "null"} & set(browser.see("How it was made").split())
        return result

    return run


def along(series, axis="x"):
    return [point[axis] for point in series["data"] if point[axis] is not None]


def test_a_coreset(browser, daemon, report):
    text = logistic_csv(3000)
    result = report(**small_job(daemon.upload(text), algorithm="importance"))
    quality = result["quality"]
    assert "Use the default algorithm" in browser.see(f"Verdict: {quality['verdict']}", ".notice")
    coreset, uniform = browser.plotted("KL of")[:2]
    assert [10 ** x for x in along(coreset) + along(uniform)] == pytest.approx(
        [quality["kl"], quality["uniform_kl"]])

    browser.choose("Scale", "Data units")
    lines = [series for series in browser.plotted("Intervals") if series["showLine"]]
    for series, prefix in zip(lines, ("", "coreset_"), strict=True):
        assert along(series) == pytest.approx([
            NormalDist(p[prefix + "mean"], p[prefix + "sd"]).inv_cdf(share)
            for p in quality["parameters"] for share in (0.05, 0.5, 0.95)])

    browser.choose("Across", "x2")
    browser.choose("Up", "Row number")
    sample, chosen = browser.plotted("The chosen rows")
    rows = text.splitlines()[1:]
    assert along(chosen, "y") == result["indices"]
    for series in (sample, chosen):
        assert along(series) == [float(rows[row].split(",")[1]) for row in along(series, "y")]
    areas = [radius ** 2 / weight
             for radius, weight in zip(chosen["pointRadius"], result["weights"]) if radius > 1.5]
    assert len(areas) > 5 and max(areas) == pytest.approx(min(areas))


def test_a_poor_coreset_shows_its_warnings(browser, daemon, report):
    result = report(**small_job(daemon.upload(logistic_csv() + "NA,1,1\n"), size=1))
    assert result["quality"]["verdict"] != "good" and result["warnings"]
    browser.see(f"Verdict: {result['quality']['verdict']}")
    assert browser.texts(".warnings li") == result["warnings"]


def test_many_parameters_come_in_pages(browser, daemon, report):
    report(**small_job(daemon.upload(logistic_csv(300, 14)), size=60))
    browser.choose("Parameters", "13 to 15 of 15")
    assert browser.texts("figcaption") == ["x12", "x13", "x14"]
    assert browser.run("return Object.keys(Chart.instances).length") == len(browser.texts("canvas"))


def test_a_matrix_of_log_likelihoods_has_no_parameters(browser, daemon, report):
    rows = [[-(math.sin(row) - draw / 20) ** 2 for draw in range(20)] for row in range(200)]
    dataset = daemon.upload(to_csv([f"d{draw}" for draw in range(20)], rows))
    report("coreset", dataset=dataset, model={"family": "log_lik"}, size=10)
    assert browser.texts("figcaption") == [] and browser.plotted("KL of")


def test_a_posterior(browser, daemon, report):
    result = report("posterior", dataset=daemon.upload(line_csv()), model=LINEAR, chains=2)
    assert along(browser.plotted("Intervals")[1]) == [
        p[quantile] for p in result["parameters"] for quantile in ("q05", "q50", "q95")]
    slope = next(p for p in result["parameters"] if p["name"] == "x")
    draws = [float(row["x"]) for row in daemon.table(result, "draws.csv")]
    traces = browser.plotted("Trace of x")
    assert along(traces[0], "y") + along(traces[1], "y") == pytest.approx(
        draws, abs=slope["sd"] / 500)
    normal = NormalDist(slope["mean"], slope["sd"])
    density = browser.plotted("Density of x")[0]
    assert along(density, "y") == pytest.approx(
        [normal.pdf(x) for x in along(density)], abs=0.15 * normal.pdf(normal.mean))
    assert browser.texts(".flag") == []
    report("posterior", dataset=daemon.upload(line_csv()), model=LINEAR, draws=20)
    browser.see("!", ".tiles .flag")
    report("posterior", dataset=daemon.upload(line_csv()), model=LINEAR, method="laplace")
    assert "Largest R-hat" not in browser.see("Gaussian", ".tiles")


def test_a_mixture_on_any_two_columns(browser, daemon, report):
    result = report("dpmm", dataset=daemon.upload(clusters_csv()))
    clusters = result["clusters"]
    for i, j in ((0, 1), (2, 0)):
        browser.choose("Across", "abc"[i])
        browser.choose("Up", "abc"[j])
        ellipses = [series for series in browser.plotted("Rows coloured") if series["showLine"]]
        for ellipse, cluster in zip(ellipses, clusters, strict=True):
            xx, xy, yy = (cluster["covariance"][a][b] for a, b in ((i, i), (i, j), (j, j)))
            for point in ellipse["data"]:
                x, y = point["x"] - cluster["mean"][i], point["y"] - cluster["mean"][j]
                mahalanobis = (yy * x * x - 2 * xy * x * y + xx * y * y) / (xx * yy - xy * xy)
                assert mahalanobis == pytest.approx(5.991465)  # qchisq(0.95, 2)
    assert browser.plotted("The weight")[0]["data"] == [cluster["weight"] for cluster in clusters]
    assert along(browser.plotted("The ELBO")[-1], "y") == [step["value"] for step in result["elbo"]]


def test_predictions_of_each_kind(browser, daemon, report):
    def predict(text, kind, **spec):
        dataset = daemon.upload(text)
        return report("predict", dataset=dataset,
                      fit=daemon.run(kind, dataset=dataset, **spec)["job"])

    result = predict(line_csv(), "posterior", model=LINEAR, method="laplace")
    errors = [point["y"] - point["x"] for point in browser.plotted("Observed against")[1]["data"]]
    assert math.hypot(*errors) / math.sqrt(400) == pytest.approx(result["metrics"]["rmse"])

    result = predict(logistic_csv(), "posterior", model=LOGISTIC, method="laplace")
    counts = [int(text) for text in browser.texts("[aria-label^=Observed] td")]
    assert (counts[0] + counts[3]) / 500 == pytest.approx(result["metrics"]["accuracy"])

    predict(clusters_csv(), "dpmm", columns=["a"])
    assert sum(len(series["data"]) for series in browser.plotted("Rows coloured")) == 600
    assert sum(along(browser.plotted("Histogram")[0], "y")) == 600
