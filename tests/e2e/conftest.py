"""Fixtures that start real daemons. Each is stopped with SIGTERM at the end, and an unclean exit or
a sanitizer's report fails the test. harness.py has the helpers."""

from contextlib import ExitStack

import pytest

pytest.register_assert_rewrite("harness")
from harness import Daemon  # noqa: E402 (asserts are rewritten on import)


@pytest.fixture
def start_daemon(tmp_path_factory):
    """A function: start_daemon("--threads", 1, env={…}) gives a running Daemon on a new store."""
    with ExitStack() as stack:
        def start(*flags, **options):
            started = Daemon(tmp_path_factory.mktemp("daemon"), *flags, **options)
            stack.callback(started.stop)
            return started.start()

        yield start


@pytest.fixture
def daemon(start_daemon):
    """A daemon of this test's own."""
    return start_daemon("--threads", 2)


@pytest.fixture(scope="module")
def shared_daemon(tmp_path_factory):
    """One daemon for a whole file, for tests that do not mind each other's datasets and jobs."""
    started = Daemon(tmp_path_factory.mktemp("daemon"), "--threads", 2).start()
    yield started
    started.stop()
