"""bcored's command line and its start."""

import os
import re
import signal
import subprocess

from harness import BUILD, ROOT, environment, run_program


def test_the_version_is_the_one_in_health(shared_daemon):
    version = shared_daemon.get("/v1/health")["version"]
    assert run_program("bcored", "--version").stdout == f"bcored {version}\n"


def test_the_manual_has_every_flag():
    flags = re.findall(r"^  (--[a-z-]+)", run_program("bcored", "--help").stdout, re.M)
    manual = (ROOT / "docs" / "service.md").read_text()
    assert "--listen" in flags and not [flag for flag in flags if f"`{flag}" not in manual]


def test_wrong_usage_and_a_taken_port_have_their_own_statuses(shared_daemon, tmp_path):
    taken = "%s:%d" % shared_daemon.address
    for flags, status, words in [(["--lisen", "x"], 2, "--listen"), (["--listen", "80"], 2, "PORT"),
                                 (["--listen", "127.0.0.1:65536"], 2, "PORT"),
                                 (["--listen", taken], 1, "in use")]:
        done = run_program("bcored", "--data-dir", tmp_path, *flags)
        assert (done.returncode, done.stdout) == (status, "") and words in done.stderr


def test_the_default_folder_follows_xdg(tmp_path):
    env = environment({"XDG_DATA_HOME": tmp_path / "new", "BCORED_LISTEN": "127.0.0.1:0"})
    with subprocess.Popen([BUILD / "bcored"], env=env, stdout=subprocess.PIPE) as process:
        line = process.stdout.readline()
        process.terminate()
    assert re.fullmatch(rb"listening on http://127\.0\.0\.1:\d+\n", line)
    assert process.returncode == 0 and (tmp_path / "new" / "bcore" / "catalogue.db").exists()


def test_the_default_threads_are_the_processors_allowed(start_daemon):
    one = {min(os.sched_getaffinity(0))}
    daemon = start_daemon(preexec_fn=lambda: os.sched_setaffinity(0, one))
    assert daemon.get("/v1/health")["threads"] == 1


def test_a_hang_up_stops_it_except_under_nohup(start_daemon):
    daemon = start_daemon(preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL))
    daemon.stop(signal.SIGHUP)
    daemon = start_daemon(preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN))
    daemon.process.send_signal(signal.SIGHUP)
    daemon.get("/v1/jobs")
    daemon.stop()
    assert "signal=HUP" not in daemon.log


def test_the_manual_has_every_metric(shared_daemon):
    shared_daemon.get("/v1/jobs")
    served = re.findall(r"^# TYPE (\S+)", shared_daemon.request("GET", "/metrics").text, re.M)
    manual = (ROOT / "docs" / "service.md").read_text()
    assert set(served) == set(re.findall(r"`((?:bcore|process)_[a-z_]+)`", manual))
