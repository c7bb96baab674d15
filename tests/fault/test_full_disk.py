"""The store on a real file system that is full: a small tmpfs, which only the daemon sees."""

import ctypes
import os
import subprocess
from pathlib import Path

import pytest

from cases import CASES, Upload, make, table
from injector import FaultyDaemon
from trial import Trial

PAGE = os.sysconf("SC_PAGE_SIZE")
CLONE_NEWNS, CLONE_NEWUSER = 0x20000, 0x10000000


def mount_small_disk(folder):
    """In the daemon's process, before it starts."""
    libc, user, group = ctypes.CDLL(None), os.getuid(), os.getgid()
    assert libc.unshare(CLONE_NEWUSER | CLONE_NEWNS) == 0
    Path("/proc/self/setgroups").write_text("deny")
    Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
    Path("/proc/self/gid_map").write_text(f"{group} {group} 1")
    assert libc.mount(b"tmpfs", bytes(folder), b"tmpfs", 0, b"size=16m,mode=700") == 0


@pytest.fixture
def daemon(tmp_path):
    disk = tmp_path / "data"
    disk.mkdir()
    started = FaultyDaemon(tmp_path, preexec_fn=lambda: mount_small_disk(disk))
    try:
        started.start()
    except subprocess.SubprocessError:
        pytest.skip("this system lets no user mount a tmpfs")
    started.data_dir = Path(f"/proc/{started.process.pid}/root{disk}")
    yield started
    started.stop()


def fill(daemon, pages_left):
    ballast = daemon.data_dir / "ballast"
    ballast.unlink(missing_ok=True)
    disk = os.statvfs(daemon.data_dir)
    with open(ballast, "wb") as file:
        os.posix_fallocate(file.fileno(), 0, disk.f_bavail * disk.f_frsize - pages_left * PAGE)


@pytest.mark.parametrize("name", ["upload", "coreset", "check", "posterior", "dpmm", "predict"])
def test_the_disk_fills_at_each_page(daemon, name):
    trial = Trial(daemon, CASES.get(name, Upload(table(1000))))
    for pages_left in range(200):
        fill(daemon, pages_left)
        outcome = trial.case.attempt(daemon)
        trial.check(outcome, "disk_full")
        trial.clean_up()
        if isinstance(outcome, str):
            break
    assert pages_left > 0 and isinstance(outcome, str)


def test_deleting_needs_no_room(daemon):
    """Another program takes each page as soon as it is free, the reserve's too."""
    made = [("datasets", make(Upload(table(20)), daemon)) for _ in range(150)]
    made += [("jobs", make(CASES["coreset"], daemon)) for _ in range(3)]
    (daemon.data_dir / "reserve").unlink()
    for kind, name in made:
        fill(daemon, 0)
        assert daemon.request("DELETE", f"/v1/{kind}/{name}").status == 204
    assert not daemon.folders("jobs")
