"""The page at /, used as a person would."""

import json
import subprocess

import pytest
from harness import (BUILD, EXAMPLES, PATIENCE, environment, eventually, logistic_csv, slow_job,
                     small_job)
from selenium.webdriver import ActionChains, Keys
from steps import FIRST_VIEW, choose_file, open_dataset, open_report
from tables import clusters_csv, line_csv

MARKUP = ["<script>", "</script><img src=x>", "<!--<script>", "$(echo '\"`')"]


def test_from_upload_to_a_coresets_report(browser, daemon, tmp_path):
    choose_file(browser, daemon, tmp_path / "trial.csv", logistic_csv(2000))
    browser.see("trial.csv", "h1")
    assert browser.texts("tbody th") == ["x1", "x2", "y"]
    browser.enter("/model/family", "logistic")
    browser.enter("/size", 30)
    browser.click("Run")
    browser.see("Verdict: good")
    job = browser.shown_id()
    result = daemon.result(job)
    assert result["resolved"]["parameters"] == ["Intercept", "x1", "x2"]
    assert daemon.job(job)["spec"]["size"] == 30
    browser.see("trial.csv", "nav")
    browser.see("Coreset, logistic", "nav [aria-current]")
    assert browser.download("coreset.csv").read_text() == daemon.file(job, "coreset.csv")
    on_page = browser.plotted("Intervals")
    open_report(browser, f"{result['size']} of 2,000 rows")
    assert browser.plotted("Intervals") == on_page


def test_from_upload_to_a_mixtures_report(browser, daemon, tmp_path):
    choose_file(browser, daemon, tmp_path / "points.csv", clusters_csv())
    browser.click("Mixture")
    browser.tick("/columns", "c")
    browser.click("Run")
    browser.see("3 clusters in 600 rows", "h1")
    assert daemon.result(browser.shown_id())["resolved"]["columns"] == ["a", "b"]
    open_report(browser, "3 clusters in 600 rows")
    assert [len(s["data"]) for s in browser.plotted("Rows coloured") if s["label"]] == [200] * 3


def test_row_names_are_not_offered_as_a_predictor(browser, daemon):
    header, *rows = logistic_csv().splitlines()
    open_dataset(browser, daemon, "\n".join([f'"",{header}',
                                             *(f"{i},{row}" for i, row in enumerate(rows))]))
    browser.tick("/model/predictors", "x2")
    browser.click("Run")
    browser.see("Verdict")
    assert daemon.result(browser.shown_id())["resolved"]["columns"] == ["x1", "y"]


def test_a_gzipped_file_and_a_dropped_one(browser, daemon):
    choose_file(browser, daemon, EXAMPLES / "randhie.csv.gz")
    browser.see("20,190 rows")
    browser.open(daemon.url, FIRST_VIEW)
    browser.run("""const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File(['[{"u": 1}, {"u": 2}]'], 'a&b.json'));
        document.body.dispatchEvent(new DragEvent('drop', {dataTransfer, bubbles: true}))""")
    browser.see("a&b.json", "h1")
    assert browser.texts("tbody th") == ["u"]


def test_a_refused_file_is_explained_and_can_be_sent_again(browser, daemon, tmp_path):
    text = "x,y\n1,2\n3,4\n5,6,7\n"
    detail = daemon.post_dataset(text).problem(422)["detail"]
    choose_file(browser, daemon, tmp_path / "ragged.csv", text)
    browser.error_beside("/file", detail)
    assert "line 4" in browser.see(detail, ".error").lower()
    browser.run("document.querySelector('details').open = true")
    browser.enter("/footer", 1)
    browser.click("Upload")
    browser.see("ragged.csv", "h1")
    assert daemon.get(f"/v1/datasets/{browser.shown_id()}")["rows"] == 2


def test_names_and_levels_stay_text(browser, daemon, tmp_path):
    text = line_csv(names=[MARKUP[0], MARKUP[1], "y"], levels=MARKUP[2:])
    choose_file(browser, daemon, tmp_path / "<b>.csv", text)
    browser.see("<b>.csv", "h1")
    assert all(markup in browser.see("Column", "table") for markup in MARKUP)
    browser.click("Run")
    browser.see("Verdict")
    names = daemon.result(browser.shown_id())["resolved"]["parameters"]
    assert MARKUP[0] in names and browser.texts("figcaption") == names
    assert browser.texts("main script, img, main b") == []
    open_report(browser, "of 400 rows")
    assert browser.texts("figcaption") == names
    assert browser.run("return [document.scripts.length, document.images.length]") == [2, 0]


def test_the_policy_admits_only_the_pages_own_script(browser, daemon):
    policy = daemon.request("GET", "/").headers["Content-Security-Policy"]
    assert policy.startswith("default-src 'none'") and "unsafe" not in policy
    browser.open(daemon.url, FIRST_VIEW)
    assert browser.find("meta[http-equiv]").get_attribute("content") == policy
    browser.run("const style = document.createElement('style');"
                "style.append('main {display: none}'); document.head.append(style)")
    assert browser.find("main").is_displayed()
    assert "Content Security Policy" in eventually(browser.complaints)[0]


def test_errors_show_beside_their_fields(browser, daemon):
    open_dataset(browser, daemon, line_csv())
    browser.enter("/size", "many")
    browser.click("Run")
    browser.error_beside("/size", "must be a whole number")
    browser.enter("/size", 20)
    browser.enter("/model/formula", "y ~ gruop")
    browser.click("Run")
    browser.error_beside("/model/formula", '"group"')
    browser.enter("/model/formula", "y ~ group")
    browser.click("More options")
    browser.enter("/projection/draws", 1)
    browser.click("More options")
    browser.click("Run")
    browser.error_beside("/projection/draws", "at least 2")
    assert len(browser.texts(".error")) == 1
    assert browser.driver.switch_to.active_element == browser.control("/projection/draws")


def test_each_family_shows_the_fields_that_it_takes(browser, daemon):
    dataset = open_dataset(browser, daemon, line_csv())
    schemas = daemon.get("/v1/openapi.json")["components"]["schemas"]
    browser.click("More options")
    for family in schemas["Family"]["enum"]:
        browser.enter("/model/family", family)
        shown = browser.run("return [...document.querySelectorAll('[data-pointer^=\"/model/\"]')]"
                            ".filter((box) => !box.hidden)"
                            ".map((box) => box.dataset.pointer.split('/')[2])")
        for name, schema in schemas["Model"]["properties"].items():
            kind = schemas[schema["$ref"].split("/")[-1]] if "$ref" in schema else schema
            value = {"string": "fold", "array": [], "object": {}, "boolean": True}.get(
                kind["type"][0], 2)
            model = {"weights": "absent", name: value, "family": family}  # so that none runs
            problem = daemon.post_job("coreset", dataset=dataset, model=model).problem(422)
            refused = any(words in problem["detail"]
                          for words in (f'has no "{name}"', f"{name}, and no other"))
            assert (name in shown) != refused, (family, name)


def test_a_coreset_leads_to_a_check_a_posterior_and_a_prediction(browser, daemon):
    dataset = daemon.upload(line_csv())
    model = {"family": "linear", "formula": "y ~ x + group", "levels": {"group": ["low", "high"]}}
    coreset = daemon.run("coreset", dataset=dataset, model=model)["job"]
    browser.open(f"{daemon.url}/#/jobs/{coreset}", "of 400 rows")
    browser.click("Check another model")
    browser.enter("/model/formula", "y ~ x * group")
    browser.click("Run")
    browser.see("with x:group[high]", "article h1")
    assert "x:group[high]" in browser.texts("figcaption")
    browser.open(f"{daemon.url}/#/jobs/{coreset}/posterior", "Sample")
    browser.enter("/chains", 2)
    browser.click("Run")
    browser.see("4 parameters, from a coreset", "h1")
    fit = browser.shown_id()
    browser.open(f"{daemon.url}/#/datasets/{dataset}", dataset)
    browser.click("Prediction")
    browser.enter("/fit", fit)
    browser.click("Run")
    browser.see("Predictions for 400 rows", "h1")


def test_running_a_job_again_keeps_its_spec(browser, daemon):
    dataset = daemon.upload(line_csv())
    model = {"family": "linear", "response": "y", "predictors": ["group"],
             "prior": {"standardize": False, "parameters": {"Intercept": "normal(0, 3)"}}}
    for spec in ({"type": "coreset", "model": model, "size": 25, "seed": 7},
                 {"type": "dpmm", "columns": ["y"], "moves": False, "prior": {"alpha": [2, 1]}}):
        first = daemon.run(dataset=dataset, **spec)["job"]
        browser.open(f"{daemon.url}/#/jobs/{first}/again", "again")
        browser.click("Run")
        browser.see("How it was made")
        assert browser.shown_id() != first
        assert daemon.job(browser.shown_id())["spec"] == daemon.job(first)["spec"]


def test_a_job_is_watched_cancelled_and_deleted(browser, daemon):
    job = daemon.computing(daemon.submit(**slow_job(daemon.upload(logistic_csv()))))
    browser.open(f"{daemon.url}/#/jobs/{job}", "Posterior")
    browser.see("Sampling", "[role=status]")
    eventually(lambda: browser.find("progress").get_property("value") > 0, "the bar to move")
    browser.see(" elapsed", "[role=timer]")
    browser.click("Cancel")
    browser.see("Cancelled", "h2")
    assert daemon.job(job)["state"] == "cancelled"
    browser.click("Delete")
    browser.driver.switch_to.alert.accept()
    browser.see(FIRST_VIEW, "h1")
    daemon.request("GET", f"/v1/jobs/{job}").problem(404)
    browser.driver.back()
    assert "GET" not in browser.see("may have been deleted", "[role=alert]")


def test_a_failed_job_says_why(browser, daemon):
    flat = {"family": "custom", "parameters": [{"name": "a"}], "log_likelihood": "a * x1 ^ 2"}
    job = daemon.submit("posterior", dataset=daemon.upload(logistic_csv(50)), model=flat,
                        method="laplace")
    browser.open(f"{daemon.url}/#/jobs/{job}", "Posterior")
    assert 'Use "method": "nuts"' in daemon.wait(job)["error"]["detail"]
    assert "Use “Method: nuts”" in browser.see("no clear mode", ".failed")


def test_the_token_and_the_commands(browser, guarded_daemon, tmp_path):
    daemon = guarded_daemon
    dataset = daemon.upload(line_csv(names=[MARKUP[3], "group", "y"]))
    model = {"family": "linear", "response": "y", "predictors": [MARKUP[3]]}
    job = daemon.run("coreset", dataset=dataset, model=model)["job"]
    browser.driver.get(f"{daemon.url}/#/jobs/{job}")
    browser.see("needs its token", "dialog")
    browser.enter("/token", "another" + Keys.ENTER)
    browser.error_beside("/token", "wrong")
    browser.enter("/token", daemon.token + Keys.ENTER)
    browser.see("Verdict")
    assert json.loads(browser.download("plots.json").read_text())["version"] == 1
    commands = browser.texts("[data-program] pre")
    assert [command.split()[0] for command in commands] == ["bcore-client", "curl"]
    env = environment({"BCORE_TOKEN_FILE": tmp_path / "token"})
    for command in commands:
        assert daemon.token not in command
        subprocess.run(["sh", "-c", command], cwd=tmp_path, check=True, timeout=PATIENCE,
                       env={**env, "PATH": f"{BUILD}:{env['PATH']}"})
    assert [each["spec"] for each in daemon.get("/v1/jobs")["items"]] == [
        daemon.job(job)["spec"]] * 3
    browser.open((tmp_path / "report.html").as_uri(), "of 400 rows")


def test_a_job_by_keyboard_alone(browser, daemon):
    def tab_to(selector):
        for _ in range(40):
            ActionChains(browser.driver).send_keys(Keys.TAB).perform()
            if browser.run("return document.activeElement.matches(arguments[0])", selector):
                return
        pytest.fail(f"Tab never reaches {selector}")

    open_dataset(browser, daemon, clusters_csv())
    tab_to("[type=radio]")
    ActionChains(browser.driver).send_keys(Keys.ARROW_RIGHT, Keys.ARROW_RIGHT).perform()
    tab_to(".primary")
    ActionChains(browser.driver).send_keys(Keys.ENTER).perform()
    browser.see("3 clusters", "h1")
    assert browser.driver.switch_to.active_element.tag_name == "h1"
    tab_to("[download]")


def test_every_view_fits_a_narrow_screen_in_the_dark(browser, daemon):
    dataset = daemon.upload(logistic_csv().replace("x1", "a_long_name" * 8))
    coreset = daemon.run(**small_job(dataset))["job"]
    fit = daemon.run("posterior", coreset=coreset, draws=100)["job"]
    browser.emulate(360, "dark")
    for address, title in {"": FIRST_VIEW, f"#/datasets/{dataset}": dataset,
                           f"#/jobs/{coreset}": "500 rows", f"#/jobs/{fit}": "3 parameters",
                           "reference": "API reference"}.items():
        browser.open(f"{daemon.url}/{address}", title)
        browser.run("document.querySelectorAll('details').forEach((each) => each.open = true)")
        assert browser.overflow() == 0, address
    assert browser.run("return getComputedStyle(document.body).backgroundColor") == (
        "rgb(21, 24, 29)")


def test_the_reference_has_every_route_and_field(browser, daemon):
    document = daemon.get("/v1/openapi.json")
    browser.open(daemon.url, FIRST_VIEW)
    browser.find(".bar a[href=reference]").click()
    browser.see("API reference", "h1")
    assert sorted(browser.texts(".route")) == sorted(
        f"{method.upper()} {path}" for path, item in document["paths"].items()
        for method in item if method != "parameters")
    shown = browser.run("return Object.fromEntries([...document.querySelectorAll('article')].map("
                        "(a) => [a.id, [...a.querySelectorAll('th code')].map((c) => c.innerText)]"
                        "))")
    for name, schema in document["components"]["schemas"].items():
        assert set(schema.get("properties", [])) <= set(shown.get(name, [])), name
    assert "projection.norm" in shown["CoresetSpec"]
    targets = browser.run("return [...document.links].map((link) => link.hash.slice(1))")
    assert set(targets) - {""} == set(shown)
