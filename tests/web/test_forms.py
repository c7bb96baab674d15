"""A job's form runs what it shows, and builds models for those who know no syntax."""

import pytest
from harness import eventually, logistic_csv, to_csv
from selenium.webdriver import Keys
from steps import open_dataset, open_job, submitted
from tables import line_csv

# Stands in for a daemon whose answers differ: arguments[0] is the end of a path, and the members
# of arguments[1] replace those of each such reply.
AMEND_REPLIES = """
const [ending, members] = arguments, plain = window.fetch;
window.fetch = async (path, options) => {
  const reply = await plain(path, options);
  if (!path.endsWith(ending)) return reply;
  return Response.json({...(await reply.json()), ...members});
};
"""


def test_a_ticked_column_is_used(browser, daemon):
    header, *rows = logistic_csv().splitlines()
    open_dataset(browser, daemon, "\n".join([f",{header}",
                                             *(f"{i},{row}" for i, row in enumerate(rows))]))
    browser.tick("/model/predictors", "column1")
    assert "column1" in daemon.result(submitted(browser, daemon)["id"])["resolved"]["parameters"]


def test_numbers_mixed_with_text_are_not_ticked(browser, daemon):
    dataset = open_dataset(browser, daemon, to_csv(
        ["x", "dose", "y"], [[i % 7, i % 5 if i else "<0.1", i / 3] for i in range(60)]))
    assert daemon.get(f"/v1/datasets/{dataset}")["columns"][1]["type"] == "mixed"
    assert submitted(browser, daemon)["spec"]["model"]["predictors"] == ["x"]


def test_only_what_was_set_carries_over(browser, daemon):
    dataset = open_dataset(browser, daemon, logistic_csv())
    browser.enter("/size", 5)
    first = submitted(browser, daemon)
    browser.click("Change and run again")
    browser.enter("/size", 100)
    fresh = daemon.submit("coreset", dataset=dataset, model=first["request"]["model"], size=100)
    assert submitted(browser, daemon)["spec"] == daemon.wait(fresh)["spec"]


def test_the_model_outlasts_back_a_reload_and_another_kind(browser, daemon):
    def assert_kept():
        browser.see("group ~ y", ".formula")
        assert browser.value("/model/family") == "softmax"

    open_dataset(browser, daemon, line_csv())
    browser.enter("/model/response", "group")
    browser.enter("/model/family", "softmax")
    browser.tick("/model/predictors", "x")
    submitted(browser, daemon)
    browser.driver.back()
    assert_kept()
    browser.driver.refresh()
    assert_kept()
    browser.click("Mixture")
    browser.click("Posterior")
    assert_kept()


def test_a_number_that_could_be_misread_is_refused(browser, daemon):
    open_dataset(browser, daemon, line_csv())
    browser.click("More options")
    for pointer, text, words in (("/size", "1.000", "no separators"),
                                 ("/size", "1,000", "no separators"),
                                 ("/target_kl", "0,5", "must be a number"),
                                 ("/seed", 2**53 + 1, "stored exactly")):
        browser.enter(pointer, text)
        browser.click("Run")
        browser.error_beside(pointer, words)
        browser.enter(pointer, 10)


def test_priors_have_a_row_each(browser, daemon):
    open_dataset(browser, daemon, line_csv())
    browser.click("Add a prior")
    browser.driver.switch_to.active_element.send_keys("x")
    browser.click("Run")
    browser.error_beside("/model/prior/parameters", "Fill in “Distribution”")
    browser.find(".row label:nth-child(2) input").send_keys("normal(0, 2)")
    assert submitted(browser, daemon)["spec"]["model"]["prior"]["parameters"] == {
        "x": "normal(0, 2)"}


def test_the_families_that_suit_the_response_come_first(browser, daemon):
    open_dataset(browser, daemon, to_csv(
        ["flag", "visits", "cost", "share", "colour", "change"],
        [[i % 2, i % 30, i % 9 * 1.5, (i + 1) / 99, "rgb"[i % 3], i - 20.5] for i in range(60)]))
    known = daemon.get("/v1/openapi.json")["components"]["schemas"]["Family"]["enum"]
    for response, first, suited, unsuited in (
            ("flag", "logistic", [], ["poisson", "gamma"]),
            ("visits", "linear", ["poisson", "zero_inflated_poisson"], ["logistic", "gamma"]),
            ("cost", "linear", ["hurdle_gamma"], ["poisson", "gamma"]),
            ("share", "linear", ["beta", "gamma"], ["poisson"]),
            ("colour", "softmax", ["ordinal"], ["linear", "logistic"]),
            ("change", "linear", ["student_t"], ["poisson", "gamma"])):
        browser.enter("/model/response", response)
        offered, others = browser.run("return [...document.querySelectorAll('optgroup')]"
                                      ".map((group) => [...group.children].map((o) => o.value))")
        assert browser.value("/model/family") == first == offered[0]
        assert sorted(offered + others) == sorted(known)
        assert not set(suited) & set(others) and not set(unsuited) & set(offered)


def add_term(browser, kind, menus):
    browser.choose("Kind", kind)
    for label, column in menus.items():
        browser.choose(label, column)
    browser.click("Add the term")


def test_terms_from_menus_run_and_come_back(browser, daemon):
    open_dataset(browser, daemon, line_csv(names=["the dose", "group", "y"]))
    add_term(browser, "Interaction", {"Of": "the dose", "With": "group"})
    add_term(browser, "Square", {"Of": "the dose"})
    formula = "y ~ `the dose` + group + `the dose`:group + I(`the dose`^2)"
    assert browser.texts(".formula") == [formula]
    job = submitted(browser, daemon)
    assert job["spec"]["model"]["formula"] == formula
    assert len(daemon.result(job["id"])["resolved"]["parameters"]) == 6
    browser.click("Change and run again")
    browser.click("Remove")
    assert browser.texts(".formula") == ["y ~ `the dose` + group + I(`the dose`^2)"]


def test_curves_and_groups_take_their_columns_place(browser, daemon):
    open_dataset(browser, daemon, to_csv(
        ["x", "z", "w", "g", "a", "b", "y"],
        [[i % 13, i % 17, i % 19, "pqrs"[i % 4], "pqr"[i % 3], "pqrst"[i % 5], i % 23 / 7]
         for i in range(240)]))
    browser.click("Posterior")
    browser.enter("/method", "laplace")
    add_term(browser, "Curve", {"Of": "z"})
    add_term(browser, "Spline", {"Of": "w"})
    add_term(browser, "Group", {"For each": "g", "Own slope of": "x"})
    add_term(browser, "Nested groups", {"For each": "a", "And within it each": "b"})
    add_term(browser, "Interaction", {"Of": "x", "With": "x"})
    browser.see("two different columns")
    assert browser.texts(".formula") == ["y ~ x + s(z) + ns(w, 4) + (1 + x | g) + (1 | a / b)"]
    submitted(browser, daemon)
    assert {"sds_s(z)", "ns(w, 4)[4]", "cor_g__Intercept__x", "sd_a:b__Intercept"} <= set(
        browser.texts("[aria-label=Summaries] tbody th"))
    assert len(browser.plotted("Levels of a:b")[0]["data"]) == 15


def test_a_group_term_from_the_menus_gives_its_levels_in_order(browser, daemon):
    open_dataset(browser, daemon, to_csv(
        ["x", "school", "y"], [[i % 7, "abcde"[i % 5], i % 7 - 4 * (i % 5) + i % 11 / 5]
                               for i in range(200)]))
    browser.click("Posterior")
    add_term(browser, "Group", {"For each": "school"})
    browser.enter("/draws", 250)
    submitted(browser, daemon)
    browser.see("y ~ x + (1 | school)", ".facts")
    browser.see("4 parameters and 5 group effects", "h1")
    levels = browser.plotted("Levels of school")[0]["data"]
    assert [point["note"][0] for point in levels] == [*"edcba"]


def start_posterior(browser, daemon, verdict, method="laplace"):
    """Every result's verdict will be `verdict`."""
    open_dataset(browser, daemon, line_csv())
    browser.run(AMEND_REPLIES, "/result", {"verdict": verdict, "quality": {
        "verdict": verdict, "kl": 0, "uniform_kl": 0, "parameters": []}})
    browser.click("Posterior")
    browser.enter("/method", method)


def latest_requests(daemon, count):
    return [job["request"] for job in reversed(daemon.get("/v1/jobs", limit=count)["items"])]


def test_a_posterior_in_one_step(browser, daemon):
    start_posterior(browser, daemon, "good")
    job = submitted(browser, daemon)
    coreset, posterior = latest_requests(daemon, 2)
    assert coreset["algorithm"] == "auto"
    assert posterior == job["request"] and posterior["method"] == "laplace"
    assert daemon.job(posterior["coreset"])["request"] == coreset
    browser.click("Change the model")
    browser.tick("/model/predictors", "group")
    browser.enter("/rows", "all")
    changed = submitted(browser, daemon)["request"]
    assert (changed["model"]["predictors"], changed["method"]) == (["x"], "laplace")


@pytest.mark.parametrize("watched", [True, False])
def test_a_closer_coreset_and_then_all_rows_follow_a_bad_verdict(browser, daemon, watched):
    start_posterior(browser, daemon, "fair")
    dataset = browser.shown_id()
    if watched:
        assert submitted(browser, daemon)["request"]["dataset"] == dataset
    else:
        browser.run("addEventListener('hashchange', () => location.replace('#/'), {once: true})")
        browser.click("Run")
        eventually(lambda: latest_requests(daemon, 1)[0].items() >= {
            "type": "posterior", "dataset": dataset}.items())
        assert browser.shown_id() == ""
    first, sampled, closer, resampled, whole = latest_requests(daemon, 5)
    target = daemon.job(sampled["coreset"])["spec"]["target_kl"]
    assert closer == {**first, "target_kl": target / 10}
    assert daemon.job(resampled["coreset"])["request"] == closer
    assert whole["model"] == first["model"] and "coreset" not in whole


def test_a_posterior_that_cannot_follow_its_coreset_says_why(browser, daemon):
    start_posterior(browser, daemon, "good")
    browser.enter("/draws", 10**6)
    assert submitted(browser, daemon)["type"] == "coreset"
    assert "draws" in browser.see("The next job could not start", "[role=alert]").lower()


def test_a_fit_links_to_its_sources_and_on_to_a_prediction(browser, daemon):
    dataset = daemon.upload(line_csv(), name="doses")
    coreset = daemon.run("coreset", dataset=dataset,
                         model={"family": "linear", "formula": "y ~ x"})["job"]
    fits = [daemon.run("posterior", coreset=coreset, method="laplace")["job"] for _ in range(2)]
    open_job(browser, daemon, fits[0])
    browser.see("y ~ x", f"#to-{fits[1]}")
    assert len({browser.find(f"#to-{fit}").text for fit in fits}) == 2
    browser.click("Predict")
    assert browser.value("/dataset") == dataset
    prediction = submitted(browser, daemon)["id"]
    assert browser.run("return [...document.querySelectorAll('.origins a')].map((a) => a.hash)"
                       ) == [f"#/datasets/{dataset}", f"#/jobs/{fits[0]}", f"#/jobs/{coreset}"]
    open_job(browser, daemon, coreset)
    assert len(browser.texts(".actions .button")) == 3
    assert daemon.request("DELETE", f"/v1/datasets/{dataset}").status == 204
    browser.driver.refresh()
    browser.see("doses (deleted)", ".origins")
    assert browser.texts(".actions .button") == ["Sample its posterior"]
    open_job(browser, daemon, prediction)
    assert browser.texts(".actions .button") == []


def test_a_changed_token_is_asked_for_over_the_form(browser, guarded_daemon):
    daemon = guarded_daemon
    browser.driver.get(f"{daemon.url}/#/datasets/{daemon.upload(line_csv())}")
    browser.enter("/token", daemon.token + Keys.ENTER)
    browser.enter("/size", 17)
    browser.run("sessionStorage.setItem('bcore-token', 'an earlier one')")
    browser.click("Run")
    browser.see("another token", "dialog")
    browser.enter("/token", daemon.token + Keys.ENTER)
    browser.see("Verdict")
    assert daemon.job(browser.shown_id())["spec"]["size"] == 17
