"""Both packages from outside: their daemons, interrupts, saved fits and the manual's examples."""

import os
import re
import signal
from contextlib import closing
from pathlib import Path

import pytest
from credentials import certificate
from harness import Daemon, eventually
from scripts import finish, run, run_examples, start

pytestmark = pytest.mark.parametrize("language", ["python", "r"])

TABLE = {"python": "import bcore, os, pandas, time\n"
                   "table = pandas.DataFrame({'x': range(500)})\n"
                   "table['y'] = 2 * table.x + table.x % 7\n",
         "r": "library(bcore)\ntable <- data.frame(x = 0:499)\n"
              "table$y <- 2 * table$x + table$x %% 7\n"}
FIT = {"python": "fit = bcore.fit('y ~ x', table)\n", "r": "fit <- bcore(y ~ x, table)\n"}
PREDICT = {"python": "print(fit.predict(table[10:11]).prediction[10])\n",
           "r": "cat(predict(fit, table[11, ]))\n"}
SAVE = {"python": "fit.save('saved')\n", "r": "saveRDS(fit, 'saved')\n"}
LOAD = {"python": "fit = bcore.load('saved')\n", "r": "fit <- readRDS('saved')\n"}


def script(language, *parts):
    return "".join(part[language] for part in (TABLE, *parts))


def stores_in(folder):
    return list(folder.glob("tmp/bcore-*"))


@pytest.fixture
def start_daemon(tmp_path):
    daemon = Daemon(tmp_path / "daemon")
    yield daemon.restart
    daemon.stop()


def test_a_private_daemon_ends_with_a_killed_process(language, tmp_path):
    wait = {"python": "print('ready', flush=True); time.sleep(600)",
            "r": "cat('ready\\n'); Sys.sleep(600)"}
    process = start(language, script(language, FIT, wait), tmp_path)
    try:
        assert process.stdout.readline() == "ready\n"
        daemon = Path("/proc", (stores_in(tmp_path)[0] / "pid").read_text().strip())
        assert daemon.exists()
    finally:
        process.kill()
    finish(process, -signal.SIGKILL)
    eventually(lambda: not daemon.exists() and not stores_in(tmp_path))


def test_a_saved_fit_predicts_in_another_process(language, tmp_path):
    first = run(language, script(language, FIT, SAVE, PREDICT), tmp_path)
    eventually(lambda: not stores_in(tmp_path))
    assert float(first) == pytest.approx(23, abs=0.3)
    assert run(language, script(language, LOAD, SAVE, LOAD, PREDICT), tmp_path) == first


def test_a_daemon_that_cannot_start_says_why(language, tmp_path):
    errors = run(language, script(language, FIT), tmp_path, 1, BCORED_THREADS="many")
    assert "The private daemon did not start" in errors
    assert not stores_in(tmp_path)


def test_a_shared_daemon_needs_its_token_and_certificate(language, tmp_path, start_daemon):
    (tmp_path / "token").write_text("a-token-for-this-test\n")
    cert, key = certificate(tmp_path, "daemon")
    daemon = start_daemon("--token-file", tmp_path / "token", "--tls-cert", cert, "--tls-key", key)
    text = script(language, FIT, SAVE, LOAD, PREDICT)
    assert "certificate" in run(language, text, tmp_path, 1, BCORE_URL=daemon.url)
    trusting = {"BCORE_URL": daemon.url, "BCORE_CA_CERT": cert}
    assert "token" in run(language, text, tmp_path, 1, **trusting)
    predicted = run(language, text, tmp_path, BCORE_TOKEN_FILE="token", **trusting)
    assert float(predicted) == pytest.approx(23, abs=0.3)
    assert f"daemon at {daemon.url}" in run(language, script(language, LOAD, PREDICT), tmp_path, 1)


def test_long_work_shows_a_bar_and_an_interrupt_cancels_it(language, tmp_path, start_daemon):
    daemon = start_daemon()
    slow = {"python": f"bcore.connect('{daemon.url}', progress=True)\n"
                      "try:\n"
                      "    bcore.fit('y ~ x', table, all_rows=True, warmup=10**6, chains=64)\n"
                      "except KeyboardInterrupt:\n    print('interrupted')",
            "r": f"connect('{daemon.url}'); options(bcore.progress = TRUE)\n"
                 "tryCatch(bcore(y ~ x, table, all_rows = TRUE, warmup = 1e6, chains = 64),\n"
                 "         interrupt = function(condition) cat('interrupted\\n'))"}
    process = start(language, script(language, slow), tmp_path)
    with closing(process.stderr):
        shown = b""
        while not re.search(rb"posterior: .*% \|", shown):
            shown += (more := os.read(process.stderr.fileno(), 4096))
            assert more, shown
        os.killpg(process.pid, signal.SIGINT)
        assert finish(process) == "interrupted\n"
    assert daemon.wait(daemon.get("/v1/jobs")["items"][0]["id"])["state"] == "cancelled"


@pytest.mark.parametrize("page", ["README.md", "docs/{}.md"])
def test_the_examples_of_a_page_run(language, page, tmp_path):
    assert "Intercept" in run_examples(page.format(language), language, tmp_path)
