"""Nothing acknowledged is lost: stops, kills, other daemons, failed writes, vanished clients."""

import json
import os
import resource
import signal
import socket
import struct
import subprocess

import pytest
from harness import (Reply, eventually, logistic_csv, request_head, run_program, slow_job,
                     small_job)

TABLE = logistic_csv(5000)
ENDLESS = {"moves": False, "max_iterations": 10**5, "tolerance": 0}  # a dpmm that keeps reading


def run_another(daemon):
    return run_program("bcored", "--listen", "127.0.0.1:0", "--data-dir", daemon.data_dir)


def reset(connection):
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    connection.close()


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGINT, signal.SIGKILL])
def test_everything_is_the_same_after_a_restart(daemon, how):
    dataset = daemon.upload(TABLE)
    job = daemon.run(**small_job(dataset))["job"]
    daemon.cancel(daemon.submit(**slow_job(dataset)))
    daemon.request("DELETE", f"/v1/datasets/{daemon.upload(TABLE)}")
    paths = "datasets", "jobs", f"jobs/{job}/result", f"jobs/{job}/files/coreset.csv"
    before = [daemon.request("GET", f"/v1/{path}").body for path in paths]
    daemon.stop(how)
    daemon.start()
    assert [daemon.request("GET", f"/v1/{path}").body for path in paths] == before
    assert daemon.run(**small_job(dataset))["weights"] == daemon.result(job)["weights"]


def test_after_a_kill_jobs_run_again_to_the_same_numbers(start_daemon):
    daemon = start_daemon("--max-running", 1)
    dataset = daemon.upload(TABLE)
    specs = [slow_job(dataset, warmup=600), small_job(dataset)]
    blocker = daemon.submit(**slow_job(dataset))
    running, queued = (daemon.submit(**spec) for spec in specs)
    with daemon.begin_upload():
        eventually(lambda: len(daemon.folders("datasets")) == 2)
        daemon.cancel(blocker)
        daemon.computing(running)
        daemon.kill()
    daemon.start()
    assert f"recovered job={running}" in daemon.log
    assert daemon.folders("datasets") == {dataset}
    assert daemon.result(running)["parameters"] == daemon.run(**specs[0])["parameters"]
    assert daemon.result(queued)["weights"] == daemon.run(**specs[1])["weights"]


def test_a_job_that_is_in_two_crashes_fails_and_takes_no_other_with_it(daemon):
    dataset = daemon.upload(TABLE)
    culprit, bystander = (daemon.computing(daemon.submit(**slow_job(dataset))) for _ in range(2))
    daemon.kill()
    daemon.start().computing(culprit)
    assert daemon.job(bystander)["state"] == "queued"
    daemon.run(**small_job(dataset))
    daemon.kill()
    failed = daemon.start().job(culprit)
    assert (failed["state"], failed["error"]["code"]) == ("failed", "crashed")
    daemon.computing(bystander)
    assert daemon.restart().job(culprit) == failed


def test_a_stop_answers_polls_and_is_no_crash(daemon):
    dataset = daemon.upload(TABLE)
    job = daemon.submit(**slow_job(dataset))
    for _ in range(3):
        daemon.computing(job)
        with daemon.begin_poll(job) as poll, daemon.begin_upload(), daemon.connect():
            eventually(lambda: len(daemon.folders("datasets")) == 2)
            daemon.stop()
            assert Reply.from_socket(poll).json()["state"] in ("running", "queued")
        assert daemon.folders("datasets") == {dataset}
        daemon.start()
    daemon.computing(job)
    assert "recovered" not in daemon.log


def test_a_stop_does_not_wait_for_a_large_upload_to_be_stored(daemon):
    """The body is small and has all arrived, but its 400 million cells take long to write."""
    body = json.dumps([{f"x{i}": 1 for i in range(2000)}, *[{}] * 200_000]).encode()
    headers = {"Content-Type": "application/json", "Content-Length": len(body)}
    with daemon.connect() as upload:
        upload.sendall(request_head("POST", "/v1/datasets", headers) + body)
        eventually(lambda: any(path.stat().st_size for path in daemon.data_dir.rglob("values")))
        daemon.stop()
        Reply.from_socket(upload).problem(503, "busy", "stopping")
    assert daemon.folders("datasets") == set()


def test_a_second_daemon_is_refused_and_disturbs_nothing(daemon):
    with daemon.begin_upload() as upload:
        eventually(lambda: daemon.folders("datasets"))
        second = run_another(daemon)
        assert second.returncode == 1 and "Another bcored" in second.stderr
        upload.sendall(b"0\r\n\r\n")
        assert {Reply.from_socket(upload).json(201)["id"]} == daemon.folders("datasets")


@pytest.mark.parametrize("only_in_the_log", [False, True])
def test_a_newer_store_is_left_untouched(daemon, only_in_the_log):
    def contents():  # the -shm file is an index that SQLite rebuilds
        return {path: path.is_file() and path.read_bytes() for path in daemon.data_dir.rglob("*")
                if not path.name.endswith("-shm")}

    daemon.upload(TABLE)
    if not only_in_the_log:
        daemon.stop()
    with daemon.catalogue() as catalogue:
        catalogue.executescript("PRAGMA user_version = 99; DELETE FROM datasets")
    daemon.kill()
    assert (daemon.data_dir / "catalogue.db-wal").exists() == only_in_the_log
    before = contents()
    refused = run_another(daemon)
    assert refused.returncode == 1 and "newer" in refused.stderr
    assert contents() == before


@pytest.mark.parametrize("vanish", [socket.socket.close, reset])
def test_a_client_that_vanishes_mid_upload_leaves_nothing(daemon, vanish):
    for first in b"x,y\n1,2\n", b"x,y\n" + b"1,2\n" * 10**6:
        upload = daemon.begin_upload(first)
        eventually(lambda: daemon.folders("datasets"))
        vanish(upload)
        eventually(lambda: not daemon.folders("datasets"))
    assert daemon.log.count("end=broken") == 2
    assert daemon.get("/v1/datasets")["items"] == []


def test_a_large_file_arrives_whole_also_after_others_give_up(daemon):
    job = daemon.run(**slow_job(daemon.upload(logistic_csv(20)), method="laplace",
                                draws=80000))["job"]
    large = (daemon.data_dir / "jobs" / job / "draws.csv").read_bytes()
    assert len(large) > 20 << 20
    path = f"/v1/jobs/{job}/files/draws.csv"
    quitter, patient = daemon.connect(), daemon.connect()
    for connection in quitter, patient:
        connection.sendall(request_head("GET", path, {}))
        connection.recv(1, socket.MSG_PEEK)
    reset(quitter)
    assert daemon.request("DELETE", f"/v1/jobs/{job}").status == 204
    with patient:
        whole = Reply.from_socket(patient).body == large
    assert whole


def test_a_failed_write_fails_one_upload_or_job(daemon):
    dataset = daemon.upload(TABLE)
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (500_000, 500_000))
    daemon.post_dataset("x\n" + "1.5\n" * 200000).problem(500, "io_error", "File too large")
    job = daemon.wait(daemon.submit(**slow_job(dataset, method="laplace", draws=5000)))
    assert (job["state"], job["error"]["code"]) == ("failed", "io_error")
    assert (daemon.folders("datasets"), daemon.folders("jobs")) == ({dataset}, set())
    daemon.run(**small_job(dataset))


def test_a_full_disk_refuses_work_until_something_is_deleted(start_daemon, tmp_path):
    on_small_disk = ["unshare", "--map-root-user", "--mount", "sh", "-c",
                     'mount -t tmpfs -o size=8m small "$0" && exec "$@"', tmp_path]
    if subprocess.run([*on_small_disk, "true"], capture_output=True).returncode != 0:
        pytest.skip("this system allows no private mount")
    daemon = start_daemon("--threads", 2, "--data-dir", tmp_path, wrapper=on_small_disk)
    dataset, spare = daemon.upload(TABLE), daemon.upload(logistic_csv(30000))
    kept = daemon.run(**small_job(dataset))
    daemon.post_dataset("x\n" + "1.5\n" * 10**6).problem(503, "disk_full")
    job = daemon.wait(daemon.submit(**slow_job(dataset, method="laplace", draws=20000)))
    assert (job["state"], job["error"]["code"]) == ("failed", "disk_full")

    running = daemon.computing(daemon.submit(**slow_job(dataset)))
    with pytest.raises(OSError, match="No space"):
        with open(f"/proc/{daemon.process.pid}/root{tmp_path}/filler", "wb") as filler:
            filler.write(bytes(8 << 20))
    daemon.post_job(**small_job(dataset)).problem(503, "disk_full")
    assert daemon.result(kept["job"]) == kept
    assert daemon.cancel(running)["state"] == "cancelled"
    assert daemon.request("DELETE", f"/v1/datasets/{spare}").status == 204
    assert daemon.run(**small_job(dataset))["weights"] == kept["weights"]


@pytest.mark.parametrize("restart", [False, True])
def test_a_waiting_job_fails_if_its_columns_were_damaged_meanwhile(start_daemon, restart):
    daemon = start_daemon("--max-running", 1)
    damaged, sound = daemon.upload(TABLE), daemon.upload(TABLE)
    blocker = daemon.computing(daemon.submit(**slow_job(sound)))
    first, second = (daemon.submit(**small_job(dataset)) for dataset in (damaged, sound))
    os.truncate(daemon.data_dir / "datasets" / damaged / "values", 4096)
    if restart:
        daemon.restart()
    daemon.cancel(blocker)
    assert daemon.wait(first)["error"]["code"] == "corrupt_data"
    daemon.result(second)


@pytest.mark.parametrize("size", [0, 4096])
def test_a_column_cut_short_under_a_job_costs_that_job_alone(daemon, size):
    damaged, sound = daemon.upload(TABLE), daemon.upload(TABLE)
    victim, bystander = (daemon.computing(daemon.submit("dpmm", dataset=dataset, **ENDLESS))
                         for dataset in (damaged, sound))
    os.truncate(daemon.data_dir / "datasets" / damaged / "values", size)
    error = daemon.wait(victim)["error"]
    assert error["code"] == "corrupt_data" and damaged in error["detail"]
    assert daemon.job(bystander)["state"] == "running"


def test_damaged_files_fail_only_what_uses_them(daemon):
    damaged, sound = daemon.upload(TABLE), daemon.upload(TABLE)
    job = daemon.run(**small_job(damaged))["job"]
    with open(daemon.data_dir / "datasets" / damaged / "values", "r+b") as values:
        values.write(b"damage")
    (daemon.data_dir / "jobs" / job / "coreset.csv").unlink()
    daemon.post_job(**small_job(damaged)).problem(500, "corrupt_data", "damaged")
    daemon.request("GET", f"/v1/jobs/{job}/files/coreset.csv").problem(500, "corrupt_data")
    assert daemon.request("DELETE", f"/v1/datasets/{damaged}").status == 204
    daemon.run(**small_job(sound))
