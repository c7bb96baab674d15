"""The packages' tests use a private daemon, as a user's first call does, unless they start one."""

import os

import bcore
import pytest
from frames import example_frame


@pytest.fixture(scope="session", autouse=True)
def no_shared_daemon():
    os.environ.pop("BCORE_URL", None)


@pytest.fixture
def frame():
    return example_frame()


@pytest.fixture(scope="session")
def linear_fit():
    return bcore.fit("y ~ x + g", example_frame())
