"""A daemon of this process's own, which ends with it."""

import os
import secrets
import shutil
import socket
import subprocess
import tempfile
import weakref
from collections.abc import Callable
from pathlib import Path

from .problems import DaemonError

# The shell waits for the end of its input, which comes even if Python is killed, or for a line.
KEEPER = """
"$1" --listen 127.0.0.1:0 --token-file "$2/token" --data-dir "$2/data" 2>"$2/log" &
echo $! >"$2/pid"
exec >/dev/null 2>&1
read -r line
kill $!; wait
rm -rf "$2"
"""


def find_program() -> str:
    own = str(Path(__file__).with_name("bcored"))
    program = os.environ.get("BCORE_DAEMON") or shutil.which(own) or shutil.which("bcored")
    if not program:
        raise DaemonError("There is no bcored in this package or on PATH. Install the package "
                          "with pip, give the program's path in BCORE_DAEMON, or use "
                          "bcore.connect(url).")
    return program


def daemon_environment() -> dict[str, str]:
    """Settings meant for a shared daemon, such as TLS or NATS, must not reach this one."""
    limits = ("BCORED_THREADS", "BCORED_MAX_")
    kept = {name: value for name, value in os.environ.items()
            if name.startswith(limits) or not name.startswith("BCORED_")}
    return {"BCORED_MAX_UPLOAD": "1T", **kept}


def release(keeper: "subprocess.Popen[str]", owner: int) -> None:
    if os.getpid() == owner:  # and not a fork of it
        keeper.communicate("\n")


class PrivateDaemon:
    """`fill` may put a store in the data folder before the daemon starts."""

    def __init__(self, fill: Callable[[Path], object] | None = None) -> None:
        program = find_program()
        self.folder = Path(tempfile.mkdtemp(prefix="bcore-"))
        self.store = self.folder / "data"
        self.token = secrets.token_hex(24)
        try:
            (self.folder / "token").touch(0o600)
            (self.folder / "token").write_text(self.token)
            if fill:
                (self.store / "datasets").mkdir(parents=True)
                fill(self.store)
            # Its own session keeps Ctrl-C, which is meant for the job, from the daemon.
            keeper = subprocess.Popen(["/bin/sh", "-c", KEEPER, "bcore-keeper", program,
                                       self.folder], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                      text=True, env=daemon_environment(), start_new_session=True)
        except BaseException:
            shutil.rmtree(self.folder)
            raise
        self.stop = weakref.finalize(self, release, keeper, os.getpid())
        assert keeper.stdout
        line = keeper.stdout.readline()
        if not line.startswith("listening on "):
            raise self.failure("did not start")
        self.url = line.split()[2]

    def is_running(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", int(self.url.rpartition(":")[2]))) == 0

    def failure(self, what: str) -> DaemonError:
        log = self.folder / "log"
        words = log.read_text(errors="replace").splitlines()[-1:] if log.exists() else []
        self.stop()
        return DaemonError(" ".join([f"The private daemon {what}.", *words]))

    def files_of(self, job: str) -> list[Path]:
        """A store with only these, the job's record and its files, is whole: docs/service.md."""
        return [self.store / "records" / job, *sorted((self.store / "jobs" / job).iterdir())]
