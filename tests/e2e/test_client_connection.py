"""How bcore-client reaches a daemon, starts its own, and stops."""

import contextlib
import http.server
import json
import os
import pty
import shutil
import signal
import socket
import subprocess
import threading
from pathlib import Path

import pytest
from harness import (BUILD, PATIENCE, environment, eventually, logistic_csv, obey_signals,
                     run_program)

MODEL = ["--family", "logistic", "--response", "y"]
ENDLESS = ["posterior", "--all-rows", *MODEL, "--chains", "1", "--warmup", "100000"]


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    path = tmp_path_factory.mktemp("table") / "table.csv"
    path.write_text(logistic_csv(20000, 10))
    return path


@pytest.fixture
def closed_url():
    """A port that is this test's own, and on which nothing listens."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{reserved.getsockname()[1]}"


@pytest.fixture
def scratch(tmp_path):
    """The TMPDIR of --local."""
    (tmp_path / "scratch").mkdir()
    return tmp_path / "scratch"


@pytest.fixture
def background():
    """Starts the client in a process group of its own, as a shell does."""
    with contextlib.ExitStack() as stack:
        def start(*arguments, env=None, **options):
            options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
            process = stack.enter_context(subprocess.Popen(
                [BUILD / "bcore-client", *arguments], env=environment(env), text=True,
                start_new_session=True, preexec_fn=obey_signals, **options))
            stack.callback(process.kill)
            return process

        yield start


def running_job(daemon):
    return eventually(lambda: daemon.get("/v1/jobs", state="running")["items"])[0]["id"]


def daemons_in(folder):
    """The ids of the processes whose command line names `folder`."""
    found = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with contextlib.suppress(OSError):
            if bytes(folder) in path.read_bytes():
                found.append(int(path.parent.name))
    return found


def wait_for_line(stream, words):
    assert any(words in line for line in stream)


def test_no_daemon_is_status_3(closed_url):
    done = run_program("bcore-client", "jobs", "--url", closed_url)
    assert done.returncode == 3 and closed_url in done.stderr and "--local" in done.stderr


def test_loopback_takes_no_proxy(daemon, closed_url):
    done = daemon.client("health", env={"http_proxy": closed_url, "ALL_PROXY": closed_url})
    assert done.returncode == 0 and "version" in done.stdout


def test_an_address_may_lack_its_scheme(daemon):
    bare = daemon.url.removeprefix("http://") + "/"
    assert daemon.client("health", "--url", bare).returncode == 0
    assert daemon.client("health", "--url", "file:///").returncode == 2


def test_the_token_is_read_from_a_file(start_daemon, tmp_path):
    token, wrong = tmp_path / "token", tmp_path / "wrong"
    token.write_text("a-token-for-this-test\r\n")
    wrong.write_text("another-token\n")
    guarded = start_daemon("--token-file", token)
    assert guarded.client("jobs", "--token-file", token).returncode == 0
    assert guarded.client("jobs", env={"BCORE_TOKEN_FILE": token}).returncode == 0
    for done in (guarded.client("jobs"), guarded.client("jobs", "--token-file", wrong)):
        assert done.returncode == 2 and "--token-file" in done.stderr


def test_tls_is_verified(start_daemon, tmp_path):
    cert, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=test",
                    "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", cert],
                   check=True, capture_output=True)
    secure = start_daemon("--tls-cert", cert, "--tls-key", key)
    assert secure.client("jobs", "--ca-cert", cert).returncode == 0
    by_name = secure.url.replace("127.0.0.1", "localhost")
    for done in (secure.client("jobs"), secure.client("jobs", "--ca-cert", cert, "--url", by_name)):
        assert done.returncode == 3 and "Cannot verify" in done.stderr


def test_ctrl_c_cancels_only_the_commands_own_job(daemon, table, background):
    owner = background(*ENDLESS, table, "--url", daemon.url)
    job = running_job(daemon)
    watcher = background("status", job, "--wait", "--url", daemon.url)
    wait_for_line(watcher.stderr, "posterior")
    for process, state, wait in ((watcher, "running", 0.5), (owner, "cancelled", 60)):
        process.send_signal(signal.SIGINT)
        assert process.wait(PATIENCE) == -signal.SIGINT
        assert daemon.get(f"/v1/jobs/{job}", wait=wait)["state"] == state


def test_a_job_cancelled_by_another_is_status_1(daemon, table, background):
    owner = background(*ENDLESS, table, "--url", daemon.url)
    job = running_job(daemon)
    assert "still running" in daemon.client("result", job).stderr
    assert "cancelled" in daemon.client("cancel", job).stdout
    assert owner.wait(PATIENCE) == 1 and "was cancelled" in owner.stderr.read()
    assert daemon.client("status", job, "--wait").returncode == 1


def test_the_client_waits_through_a_restart(daemon, table, background):
    owner = background(*ENDLESS, table, "--url", daemon.url)
    job = running_job(daemon)
    wait_for_line(owner.stderr, "posterior")
    daemon.kill()
    wait_for_line(owner.stderr, "waiting for the daemon")
    daemon.restart("--listen", daemon.url.removeprefix("http://"))
    daemon.client("cancel", job)
    assert owner.wait(PATIENCE) == 1 and "was cancelled" in owner.stderr.read()


def test_a_daemon_that_stops_answering_is_status_3(daemon, table, background):
    owner = background(*ENDLESS, table, "--url", daemon.url, "--timeout", "3")
    job = running_job(daemon)
    wait_for_line(owner.stderr, "posterior")
    daemon.process.send_signal(signal.SIGSTOP)
    try:
        done = daemon.client("jobs", env={"BCORE_TIMEOUT": 0.2})
        assert owner.wait(PATIENCE) == done.returncode == 3
    finally:
        daemon.process.send_signal(signal.SIGCONT)
    assert "answered nothing for 0.2 seconds" in done.stderr
    assert f"result {job} --wait" in " ".join(owner.stderr.read().split())
    assert daemon.client("jobs", "--timeout", "soon").returncode == 2


class Forgetful(http.server.BaseHTTPRequestHandler):
    """Hangs up on the first submission, and is slow to refuse the second."""
    protocol_version = "HTTP/1.1"

    def answer(self, status, body):
        self.send_response(status)
        self.send_header("Content-Length", len(body))
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self):
        if self.path == "/v1/health":
            self.server.probed.set()
        self.answer(200, b'{"id": "ds_1"}')

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.server.keys.append(self.headers["Idempotency-Key"])
        self.close_connection = len(self.server.keys) == 1
        if not self.close_connection:
            self.server.probed.wait(PATIENCE)
            self.answer(422, b'{"status": 422, "detail": "Refused at last."}')


def test_a_resent_job_has_the_same_key_and_a_slow_daemon_is_waited_for():
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Forgetful) as server:
        server.keys, server.probed = [], threading.Event()
        threading.Thread(target=server.serve_forever).start()
        runs = [run_program("bcore-client", "coreset", "ds_1", *MODEL, "--timeout", 2,
                            "--url", f"127.0.0.1:{server.server_port}") for _ in range(2)]
        server.shutdown()
    assert all("Refused at last" in done.stderr for done in runs) and server.probed.is_set()
    first, resent, other = server.keys
    assert first and first == resent != other


def test_a_terminal_gets_a_bar(daemon, table, background):
    screen, terminal = pty.openpty()
    owner = background(*ENDLESS, table, "--url", daemon.url, stderr=terminal, env={"TERM": "xterm"})
    os.close(terminal)
    with open(screen, "rb", buffering=0) as output:
        shown = b""
        while b"posterior:" not in shown:
            shown += output.read(4096)
        owner.send_signal(signal.SIGINT)
        assert owner.wait(PATIENCE) == -signal.SIGINT
    assert b"\r" in shown and b"-] " in shown and b"% 0:" in shown


def test_local_leaves_nothing_and_ignores_shared_settings(table, scratch, closed_url):
    env = {"TMPDIR": scratch, "HOME": scratch, "BCORE_URL": closed_url, "BCORED_TLS_KEY": "absent",
           "BCORE_TOKEN_FILE": "absent", "BCORED_DATA_DIR": scratch / "shared"}
    for size, status in ((100, 0), (0, 2)):
        done = run_program("bcore-client", "--local", "coreset", table, *MODEL, "--size", size,
                           env=env)
        assert done.returncode == status, done.stderr
        assert not daemons_in(scratch) and not list(scratch.iterdir())


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_local_leaves_nothing_after_a_signal(table, scratch, background, how):
    client = background("--local", *ENDLESS, table, env={"TMPDIR": scratch})
    wait_for_line(client.stderr, "posterior")
    assert daemons_in(scratch) and all(f.stat().st_mode & 0o077 == 0 for f in scratch.iterdir())
    os.killpg(client.pid, how)
    assert client.wait(PATIENCE) == -how
    eventually(lambda: not daemons_in(scratch) and not list(scratch.iterdir()), "the clean-up")


def test_ctrl_c_ends_a_stalled_upload(scratch, background):
    client = background("--local", "upload", "-", stdin=subprocess.PIPE, env={"TMPDIR": scratch})
    print("x,y", file=client.stdin, flush=True)
    wait_for_line(client.stderr, "uploading")
    client.send_signal(signal.SIGINT)
    assert client.wait(PATIENCE) == -signal.SIGINT and not list(scratch.iterdir())


def test_a_private_daemon_that_dies_is_reported(table, scratch, background):
    client = background("--local", *ENDLESS, table, env={"TMPDIR": scratch})
    wait_for_line(client.stderr, "posterior")
    os.kill(daemons_in(scratch)[0], signal.SIGKILL)
    assert client.wait(PATIENCE) == 3 and "private daemon stopped" in client.stderr.read()
    assert not list(scratch.iterdir())


def test_local_keeps_jobs_only_in_a_data_dir(table, tmp_path):
    local = ["bcore-client", "--local", "--json", "--threads", 1]
    kept = [*local, "--data-dir", tmp_path / "store"]
    result = json.loads(run_program(*kept, "coreset", table, *MODEL, "--size", 50).stdout)
    assert json.loads(run_program(*kept, "result", result["job"]).stdout) == result
    forgetful = run_program(*local, "result", result["job"])
    assert forgetful.returncode == 2 and "--data-dir" in forgetful.stderr


def test_local_passes_on_its_daemons_refusal():
    done = run_program("bcore-client", "--local", "--threads", "many", "health")
    assert done.returncode == 2 and "--threads takes a whole number" in done.stderr


def test_local_looks_for_the_daemon_on_path(tmp_path):
    alone = shutil.copy(BUILD / "bcore-client", tmp_path)
    assert run_program(alone, "--local", "health", env={"PATH": BUILD}).returncode == 0
    lost = run_program(alone, "--local", "health", env={"PATH": tmp_path})
    assert lost.returncode == 3 and "Cannot run bcored" in lost.stderr
