"""One browser and one daemon for all tests. A script error or a breach of the content security
policy fails the test that caused it. tests/e2e must be on PYTHONPATH, as `make test-web` has it."""

import pytest

pytest.register_assert_rewrite("harness", "browser", "steps")
from browser import Browser  # noqa: E402 (asserts are rewritten on import)
from harness import Daemon  # noqa: E402


@pytest.fixture(scope="session")
def chromium(tmp_path_factory):
    started = Browser(tmp_path_factory.mktemp("downloads"))
    yield started
    started.driver.quit()


@pytest.fixture
def browser(chromium):
    chromium.emulate()
    yield chromium
    complaints = chromium.complaints()
    chromium.driver.get("about:blank")
    assert complaints == []


@pytest.fixture(scope="session")
def daemon(tmp_path_factory):
    started = Daemon(tmp_path_factory.mktemp("daemon"), "--threads", 2).start()
    yield started
    started.stop()


@pytest.fixture
def guarded_daemon(tmp_path):
    (tmp_path / "token").write_text("a-token-for-the-browser-tests")
    started = Daemon(tmp_path, "--token-file", tmp_path / "token",
                     token=(tmp_path / "token").read_text()).start()
    yield started
    started.stop()
