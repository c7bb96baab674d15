"""Each allocation and each call to the disk fails in turn. The request or job must then fail with
that cause and leave nothing, or give just its usual result. The daemon must go on, and leak neither
memory nor descriptors."""

import http.client
import itertools

import pytest

from cases import CASES, VARIANTS
from harness import eventually
from injector import Fault, FaultyDaemon
from trial import Trial

tried_sites = set()


@pytest.fixture
def daemon(tmp_path):
    started = FaultyDaemon(tmp_path).start()
    yield started
    started.stop()


def calls_from_new_sites(trial, fault):
    with trial.daemon.failing(fault, 0):
        trial.case.attempt(trial.daemon)
    trial.clean_up()
    plan = trial.daemon.plan
    for call, site in enumerate(plan.sites[:plan.calls], 1):
        if (fault, site) not in tried_sites:
            tried_sites.add((fault, site))
            yield call


def fail_once(trial, fault, call):
    """Whether the case got as far as that call, and whether it was then refused."""
    daemon = trial.daemon
    try:
        with daemon.failing(fault, call):
            outcome = trial.case.attempt(daemon)
    except (ConnectionError, http.client.HTTPException):
        # With no memory for a connection or its reply, libmicrohttpd can only close it.
        assert fault == Fault.LOOP_MEMORY
        outcome = None
        trial.check_unanswered()
    else:
        trial.check(outcome, fault.code)
    trial.clean_up()
    return daemon.plan.calls >= call, not isinstance(outcome, str)


@pytest.mark.parametrize("name", [
    *CASES, *(pytest.param(name, marks=pytest.mark.variant) for name in VARIANTS)])
def test_faults(daemon, name, pytestconfig, record_property):
    trial = Trial(daemon, {**CASES, **VARIANTS}[name])
    descriptors = daemon.descriptors()
    for fault in Fault:
        few = fault in (Fault.DISK_ERROR, Fault.DISK_FULL)
        every_call = name in CASES and (few or pytestconfig.getoption("every_call"))
        calls = list(calls_from_new_sites(trial, fault))
        assert daemon.plan.calls > 0
        injected = refused = 0
        for call in itertools.count(1) if every_call else calls:
            try:
                reached, failed = fail_once(trial, fault, call)
            except (AssertionError, OSError) as cause:
                raise AssertionError(f"{fault.name} {call}:\n{daemon.last_fault()}") from cause
            injected, refused = injected + reached, refused + failed
            if every_call and not reached:
                break
        assert refused > 0 or not every_call
        if injected:
            record_property(fault.name.lower(), f"{injected} faults, {refused} refused")
    trial.check(trial.case.attempt(daemon), None)
    eventually(lambda: daemon.descriptors() <= descriptors, "descriptors to be closed")
