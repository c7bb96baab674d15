"""Uploads in the page's own words, and the side list."""

import pytest
from harness import eventually
from selenium.webdriver import Keys
from steps import FIRST_VIEW, choose_file, open_dataset

# The first upload waits here until it is abandoned.
HOLD_FIRST_UPLOAD = """
const {send} = XMLHttpRequest.prototype;
XMLHttpRequest.prototype.send = function () {
  XMLHttpRequest.prototype.send = send;
  this.abort = () => this.onabort();
  window.isHeld = true;
};
"""


@pytest.mark.parametrize("content, fix, rows", [
    (b"Survey,Notes\nx,y\n1,2\n3,4\n5,6\n", "Lines to skip: 1", 3),
    (b'x;y\n"1,234";2\n"2,345";4\n', "Decimal mark: point", 2),
    ("x,name\n1,caf\xe9\n2,th\xe9\n".encode("cp1252"), "Charset: windows-1252", 2),
    (b'[{"u": 1}, {"u": 2}]', "Format: json", 2)])
def test_a_file_is_read_again_with_the_fix(browser, daemon, tmp_path, content, fix, rows):
    (tmp_path / "table.csv").write_bytes(content)
    choose_file(browser, daemon, tmp_path / "table.csv")
    browser.see(fix, "button")
    message = " ".join(browser.texts(".error, .warnings"))
    assert fix in message and "Content-Type" not in message and "=" not in message
    before = browser.driver.current_url
    browser.click(f"Read again with “{fix}”")
    eventually(lambda: browser.driver.current_url != before and "ds_" in browser.shown_id())
    dataset = daemon.get(f"/v1/datasets/{browser.shown_id()}")
    assert dataset["rows"] == rows and dataset["columns"][0]["type"] == "number"


def test_a_fix_that_needs_a_value_leads_to_its_control(browser, daemon, tmp_path):
    choose_file(browser, daemon, tmp_path / "gaps.csv", "x\n1\n2\nunknown\n3\n")
    browser.click("Set “Missing values”")
    eventually(lambda: browser.driver.switch_to.active_element == browser.control("/na"))
    browser.enter("/na", "unknown" + Keys.ENTER)
    browser.see("1 to 3", "td")


def test_a_second_file_takes_the_place_of_one_on_its_way(browser, daemon, tmp_path):
    browser.open(daemon.url, FIRST_VIEW)
    browser.run(HOLD_FIRST_UPLOAD)
    for name in ("first.csv", "second.csv"):
        (tmp_path / name).write_text("x,y\n1,2\n")
        browser.control("/file").send_keys(str(tmp_path / name))
        eventually(lambda: browser.run("return window.isHeld"))
    browser.see("second.csv", "h1")


def test_rows_are_appended_also_after_a_refused_piece(browser, daemon, tmp_path):
    base = open_dataset(browser, daemon, "x,shop\n1,north\n2,south\n")
    browser.click("Append rows")
    browser.see("Append rows", "h1")
    (tmp_path / "short.csv").write_text("x\n3\n")
    browser.control("/file").send_keys(str(tmp_path / "short.csv"))
    browser.error_beside("/file", "shop")
    (tmp_path / "more.csv").write_text("shop,x\neast,3\n")
    browser.control("/file").send_keys(str(tmp_path / "more.csv"))
    browser.see("east", "td")
    longer = daemon.get(f"/v1/datasets/{browser.shown_id()}")
    assert (longer["rows"], longer["extends"]) == (3, base)


def test_the_side_list_catches_up_after_the_daemon_was_away(browser, daemon):
    browser.open(daemon.url, FIRST_VIEW)
    browser.see("DATASETS", "nav")
    browser.run("window.plain = fetch; window.fetch = () => Promise.reject(new TypeError());"
                "document.dispatchEvent(new Event('visibilitychange'))")
    browser.see("does not answer", "nav")
    daemon.upload("x\n1\n", name="meanwhile")
    browser.run("window.fetch = window.plain")
    assert "does not answer" not in browser.see("meanwhile", "nav")
