"""Ways to reach a view of the page."""

FIRST_VIEW = "A few rows"


def choose_file(browser, daemon, path, text=None):
    if text is not None:
        path.write_text(text)
    browser.open(daemon.url, FIRST_VIEW)
    browser.control("/file").send_keys(str(path))


def open_dataset(browser, daemon, text):
    dataset = daemon.upload(text)
    browser.open(f"{daemon.url}/#/datasets/{dataset}", dataset)
    return dataset


def open_report(browser, title):
    """Downloads the report of the job in sight, and opens the file."""
    browser.open(browser.download("report.html").as_uri(), title)


def open_job(browser, daemon, job, title=""):
    browser.open(f"{daemon.url}/#/jobs/{job}", title)
    browser.see(job)


def submitted(browser, daemon):
    """Runs the form in sight, and gives the job once its result shows."""
    browser.click("Run")
    browser.see("How it was made")
    return daemon.job(browser.shown_id())
