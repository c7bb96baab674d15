"""The power fails before each sync in turn. All that was acknowledged must then be there, whole."""

import http.client
import itertools
import random
import shutil
import signal

import pytest

from cases import DATA, MODEL
from disk import PoweredDaemon
from harness import ROOT, run_program
from injector import POWER_CUT

# The share of unsynced writes that reach the disk.
SURVIVAL = [0.5, pytest.param(0, marks=pytest.mark.variant)]


def cut_before(daemon, sync, work, survival):
    """Runs `work` until the power fails, or else cuts it at the end. Gives whether it ended."""
    ended = True
    with daemon.failing(POWER_CUT, sync):
        try:
            work()
        except (AssertionError, OSError, http.client.HTTPException):
            ended = False
            assert daemon.process.wait(10) == -signal.SIGKILL
        daemon.kill()
    chance = random.Random(sync)
    daemon.lose_unsynced(lambda: chance.random() < survival)
    return ended


def check_sound(daemon):
    done = run_program("bcored", "--verify", "--data-dir", daemon.data_dir)
    assert done.returncode == 0, done


def use(daemon, told):
    """Notes in `told` what each path must give: these bytes, or this status."""
    def note(path):
        told[path] = daemon.request("GET", path).body

    dataset = daemon.start().upload(DATA.body)
    told[f"/v1/datasets/{dataset}"] = 200
    job = daemon.submit("coreset", dataset=dataset, model=MODEL, size=8)
    told[f"/v1/jobs/{job}"] = 200
    daemon.result(job)
    note(f"/v1/jobs/{job}/result")
    note(f"/v1/jobs/{job}/files/coreset.csv")
    endless = daemon.submit("posterior", coreset=job, warmup=10**6)
    told[f"/v1/jobs/{endless}"] = 200
    daemon.cancel(endless)
    note(f"/v1/jobs/{endless}")
    daemon.settle()
    told[f"/v1/datasets/{daemon.upload(DATA.body, extends=dataset)}"] = 200
    for path in f"/v1/jobs/{endless}", f"/v1/datasets/{dataset}":
        del told[path]
        assert daemon.request("DELETE", path).status == 204
        told[path] = 404


@pytest.mark.parametrize("survival", SURVIVAL)
def test_what_was_acknowledged_outlasts_a_power_cut(tmp_path, survival, record_property):
    for sync in itertools.count(1):
        daemon, told = PoweredDaemon(tmp_path / str(sync)), {}
        ended = cut_before(daemon, sync, lambda: use(daemon, told), survival)
        try:
            daemon.start()
            for path, expected in told.items():
                reply = daemon.request("GET", path)
                assert expected in (reply.status, reply.body), (sync, path, reply.body)
            check_sound(daemon)
        finally:
            daemon.stop()
        shutil.rmtree(daemon.folder)
        if ended:
            break
    assert sync > 20 and len(told) == 6
    record_property("power cuts", sync)


@pytest.mark.parametrize("survival", SURVIVAL)
def test_an_upgrade_outlasts_a_power_cut(tmp_path, survival, record_property):
    for sync in itertools.count(1):
        daemon = PoweredDaemon(tmp_path / str(sync))
        shutil.unpack_archive(ROOT / "tests" / "e2e" / "stores" / "1.tar.gz", daemon.data_dir)
        folders = {kind: daemon.folders(kind) for kind in ("datasets", "jobs")}
        ended = cut_before(daemon, sync, daemon.start, survival)
        try:
            assert len(daemon.start().get("/v1/jobs")["items"]) == 6
            assert all(daemon.folders(kind) >= kept for kind, kept in folders.items())
            check_sound(daemon)
        finally:
            daemon.stop()
        shutil.rmtree(daemon.folder)
        if ended:
            break
    assert sync > 3
    record_property("power cuts", sync)
