"""report.html, opened as a file: what it plots is what the job found."""

import json
import math
import random
import re
from statistics import NormalDist

import pytest
from harness import LOGISTIC, logistic_csv, small_job, to_csv
from tables import clusters_csv, line_csv

LINEAR = {"family": "linear", "response": "y"}


@pytest.fixture
def report(browser, daemon, tmp_path):
    """A function that runs a job, opens its report and gives its result. `mock` changes the
    report's data first."""
    def run(kind=None, mock=None, **spec):
        result = daemon.run(kind, **spec)
        path = tmp_path / f"{result['job']}.html"
        html = daemon.file(result, "report.html")
        if mock:
            text = re.search(r'id="report-data"[^>]*>(.*?)</script>', html, re.S)[1]
            data = json.loads(text)
            mock(data)
            html = html.replace(text, json.dumps(data))
        path.write_text(html)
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


def test_figures_from_draws_are_called_so(browser, daemon, report):
    model = {"family": "custom", "parameters": [{"name": "b"}], "log_likelihood": "-exp(b * y)",
             "log_prior": "normal_lpdf(b, 0, 10)"}
    report("coreset", dataset=daemon.upload("y\n" + 50 * "1\n2\n"), model=model)
    browser.see("standard deviations, from NUTS draws")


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


def test_a_posterior_with_its_own_interval_and_a_derived_quantity(browser, daemon, report):
    result = report("posterior", dataset=daemon.upload(line_csv()), model=LINEAR, method="laplace",
                    interval=0.95, derived={"twice": "2 * x"})
    assert along(browser.plotted("Intervals")[1]) == [
        p[end] for p in result["parameters"] for end in ("lower", "q50", "upper")]
    row = dict(zip(*(browser.texts(f"[aria-label^=Derived] {part} tr > *")
                     for part in ("thead", "tbody"))))
    assert (row["Name"], row["P(> 0)"]) == ("twice", "1.00")
    assert float(row["97.5%"]) == pytest.approx(result["derived"][0]["upper"], abs=0.01)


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
    browser.choose("Pick out", "Cluster 1")
    assert [s for s in browser.plotted("Rows coloured") if s["showLine"]] == [ellipses[1]]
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


def test_predicted_values_are_those_of_the_file(browser, daemon, report):
    dataset = daemon.upload(line_csv())
    fit = daemon.run("posterior", dataset=dataset, model=LINEAR, method="laplace")["job"]
    rows = daemon.table(report("predict", dataset=dataset, fit=fit), "predictions.csv")
    shown = browser.texts("[aria-label='Predicted values'] td:first-of-type")
    assert [float(text.replace("−", "-")) for text in shown] == pytest.approx(
        [float(row["prediction"]) for row in rows[:15]], rel=1e-3)


def test_a_posterior_names_its_formula_and_its_coreset(browser, daemon, report):
    coreset = daemon.run("coreset", dataset=daemon.upload(line_csv(), name="line"), size=30,
                         model={"family": "linear", "formula": "y ~ x * group"})
    report("posterior", coreset=coreset["job"], method="laplace")
    browser.see(f"a coreset of {coreset['size']} rows", "h1")
    browser.see("y ~ x * group", ".facts")
    browser.see(f"dataset line, coreset {coreset['job'][:10]}", ".origins")


def test_a_check_states_the_difference(browser, daemon, report):
    coreset = daemon.run("coreset", dataset=daemon.upload(line_csv()), model=LINEAR)["job"]
    for change, title, detail in (
            ({}, "under the same model", "own model"),
            ({"predictors": ["x"]}, "without group[low]", "It drops: group[low]"),
            ({"prior": {"parameters": {"x": "normal(0, 2)"}}}, "a new prior", "x: normal(0, 2)")):
        report("check", coreset=coreset, model={**LINEAR, **change})
        browser.see(title, "h1")
        browser.see(detail, ".difference")


def test_paper_has_every_parameter(browser, daemon, report):
    result = report(**small_job(daemon.upload(logistic_csv(400, 31)), size=80,
                                algorithm="uniform"))
    names = result["resolved"]["parameters"]
    paper = browser.printed()
    assert [p["description"] for p in paper["plots"] if p["description"].startswith("Both")] == [
        f"Both posteriors of {name}" for name in names]
    assert sum(p["marks"] for p in paper["plots"] if p["description"].startswith("Inter")) == 32
    assert set(names) <= set(paper["headers"]) and '"algorithm": "uniform"' in paper["text"]
    assert paper["cut"] == 0 and len(browser.texts("figcaption")) == 12


def wide_clusters_csv():
    """Two clusters that only `left` and `right` tell apart, and a row that is far out. In the
    heavier cluster, `rare` is always 0."""
    source = random.Random(0)
    rows = [[9 * (row % 100 == 1), *(round(source.gauss(0, 1), 2) for _ in range(10)),
             *(round(source.gauss(8 * (row % 4 == 1), 1), 2) for _ in range(2))]
            for row in range(400)]
    rows[7][-1] = 5000
    return to_csv(["rare", *(f"noise{i}" for i in range(10)), "left", "right"], rows)


def test_a_wide_mixture_with_an_outlier(browser, daemon, report):
    result = report("dpmm", dataset=daemon.upload(wide_clusters_csv()), covariance="diagonal")
    assert browser.run("return [...document.querySelectorAll('.menu select')]"
                       ".slice(0, 2).map((menu) => menu.value)") == ["left", "right"]
    top = "return Chart.getChart(document.querySelector('canvas')).scales.y.max"
    browser.see("leave out 1 far row")
    assert browser.run(top) < 15
    browser.choose("Range", "All rows")
    assert browser.run(top) > 5000
    rare = browser.texts("[aria-label=Clusters] td:nth-of-type(3)")
    assert re.fullmatch(r"0[.0]* \(0[.0]*\)", rare[0])
    paper = browser.printed()
    assert set(result["resolved"]["columns"]) <= set(paper["headers"]) and paper["cut"] == 0


def test_labels_neither_meet_nor_repeat(browser, daemon, report):
    levels = [f"a name that goes on and on, {n}, and then on and on again" for n in range(41)]
    text = to_csv(["g", "y"], [[levels[row % 41], row % 7 + row / 500] for row in range(410)])
    report("coreset", dataset=daemon.upload(text), model=LINEAR, size=90, algorithm="uniform")
    browser.choose("Up", "g")
    for description in ("Intervals", "The chosen rows"):
        labels, gap = browser.run("""
            const {y} = Chart.getChart(document.querySelector(`[aria-label^="${arguments[0]}"]`))
              .scales;
            return [y.ticks.map(({label}) => label), y.getPixelForTick(1) - y.getPixelForTick(0)]
            """, description)
        assert len(set(labels)) == len(labels) >= 30 and abs(gap) >= 12


def test_groups_of_any_size(browser, daemon, report):
    def summary(name, middle):
        return {"name": name, "mean": middle, "sd": 1, "q05": middle - 1, "q50": middle,
                "q95": middle + 1, "ess_bulk": 900, "ess_tail": 900, "rhat": 1}

    def add_groups(data):
        parameters = data["result"]["parameters"]
        parameters += [summary(name, 0.5) for name in overall]
        groups = data["result"]["resolved"]["groups"] = []
        for name, terms, levels in (("site", ["Intercept"], 3), ("id", ["Intercept", "x"], 10**5)):
            groups.append({"name": name, "terms": terms, "levels": levels,
                           "first": len(parameters)})
            parameters += [summary(f"r_{name}[a,{level},{term}]", (level if t else -level) + t / 2)
                           for level in range(levels) for t, term in enumerate(terms)]
        parameters[-1]["rhat"] = 1.5

    overall = ["sd_site__Intercept", "sd_id__Intercept", "sd_id__x", "cor_id__Intercept__x"]
    result = report("posterior", add_groups, dataset=daemon.upload(line_csv()), model=LINEAR)
    browser.see("8 parameters and 200,003 group effects", "h1")
    browser.see("1.500", ".tiles .flag")
    assert browser.texts("[aria-label=Summaries] tbody th") == [
        *(p["name"] for p in result["parameters"]), *overall]
    assert [point["note"].split(":")[0] for point in browser.plotted("Levels of site")[0]["data"]
            ] == ["a,2", "a,1", "a,0"]
    browser.choose("Term", "x")
    medians, strokes = (along(series, "y") for series in browser.plotted("Levels of id, x"))
    assert medians == sorted(medians) and len(medians) <= 500
    assert (min(strokes), max(strokes)) == (-0.5, 100000.5)
    assert browser.run("return document.querySelectorAll('*').length") < 1000
    assert {"Levels of id, Intercept", "Levels of id, x"} <= {
        plot["description"] for plot in browser.printed()["plots"]}
