"""Damage to the store is never believed, and costs only what it hit. Also --verify and --backup."""

import http.client
import os
import shutil
import signal
import socket
import threading

import pytest
from harness import (ROOT, Daemon, Reply, logistic_csv, request_head, run_program, slow_job,
                     small_job)

TABLE = logistic_csv()


@pytest.fixture
def filled(daemon):
    """With a `dataset`, a `coreset`, a cancelled job, and the `answers` to all `paths`."""
    daemon.dataset = daemon.upload(TABLE)
    daemon.coreset = daemon.run(**small_job(daemon.dataset))["job"]
    daemon.cancel(daemon.submit(**slow_job(daemon.dataset)))
    daemon.paths = ["datasets", "jobs", f"datasets/{daemon.dataset}",
                    f"jobs/{daemon.coreset}/result", f"jobs/{daemon.coreset}/files/coreset.csv"]
    daemon.answers = answers(daemon, daemon.paths)
    return daemon


def answers(daemon, paths):
    return [daemon.request("GET", f"/v1/{path}").body for path in paths]


def flip(path, at):
    with open(path, "r+b") as file:
        os.pwrite(file.fileno(), bytes([os.pread(file.fileno(), 1, at)[0] ^ 1]), at)


def flip_in_index_of_datasets(daemon):
    with daemon.catalogue() as catalogue:
        [[page]] = catalogue.execute(
            "SELECT rootpage FROM sqlite_schema WHERE type = 'index' AND tbl_name = 'datasets'")
    path = daemon.data_dir / "catalogue.db"
    flip(path, path.read_bytes().index(b"ds_", (page - 1) * 4096) + 5)


def change_a_digit_of_the_result(daemon):
    with daemon.catalogue() as catalogue, catalogue:
        catalogue.execute("UPDATE jobs SET result = replace(result, ':500,', ':501,')")


def verify(folder):
    return run_program("bcored", "--verify", "--data-dir", folder)


def check_mended(daemon):
    assert verify(daemon.data_dir).returncode == 3
    assert answers(daemon.start(), daemon.paths) == daemon.answers
    assert verify(daemon.data_dir).returncode == 0
    daemon.run(**small_job(daemon.dataset))


@pytest.mark.parametrize("damage", [
    flip_in_index_of_datasets, change_a_digit_of_the_result,
    lambda daemon: os.truncate(daemon.data_dir / "catalogue.db", 5000),
    lambda daemon: flip(daemon.data_dir / "records" / daemon.coreset, 200)])
def test_a_start_mends_the_catalogue_and_its_copies(filled, damage):
    filled.stop()
    damage(filled)
    check_mended(filled)


def test_commits_that_the_log_has_lost_come_back(filled):
    filled.restart()
    later = filled.run(**small_job(filled.upload(TABLE)))["job"]
    filled.paths.append(f"jobs/{later}/files/coreset.csv")
    filled.answers = answers(filled, filled.paths)
    filled.stop(signal.SIGKILL)
    flip(filled.data_dir / "catalogue.db-wal", 100)
    check_mended(filled)


def test_a_result_that_changes_under_the_daemon_is_not_served(filled):
    change_a_digit_of_the_result(filled)
    for part in "result", "files/report.html":
        filled.request("GET", f"/v1/jobs/{filled.coreset}/{part}").problem(
            500, "corrupt_data", filled.coreset)
    filled.post_job("posterior", coreset=filled.coreset).problem(500, "corrupt_data")


def test_a_record_that_is_damaged_twice_keeps_its_files_until_it_is_deleted(filled):
    filled.stop()
    with filled.catalogue() as catalogue, catalogue:
        catalogue.execute("UPDATE datasets SET document = replace(document, '500', '501')")
    flip(filled.data_dir / "records" / filled.dataset, 100)
    for _ in range(2):
        filled.restart().request("GET", f"/v1/datasets/{filled.dataset}").problem(
            500, "corrupt_data")
        assert filled.folders("datasets") == {filled.dataset}
    assert filled.dataset in verify(filled.data_dir).stdout
    assert filled.request("DELETE", f"/v1/datasets/{filled.dataset}").status == 204
    assert not filled.folders("datasets") and verify(filled.data_dir).returncode == 0


def test_a_folder_that_only_a_damaged_catalogue_knew_is_set_aside(filled):
    filled.stop()
    (filled.data_dir / "records" / filled.dataset).unlink()
    flip_in_index_of_datasets(filled)
    files = os.listdir(filled.data_dir / "datasets" / filled.dataset)
    filled.start().restart()
    assert sorted(os.listdir(filled.data_dir / "set-aside" / filled.dataset)) == sorted(files)


@pytest.mark.parametrize("lost", ["catalogue.db", "records"])
def test_a_deleted_base_stays_with_the_dataset_that_extends_it(filled, lost, tmp_path):
    longer = filled.upload(TABLE, extends=filled.dataset)
    assert filled.request("DELETE", f"/v1/datasets/{filled.dataset}").status == 204
    backup = run_program("bcored", "--data-dir", filled.data_dir, "--backup", tmp_path / "backup")
    assert backup.returncode == 0 and "datasets=1" in backup.stdout
    filled.stop()
    (filled.data_dir / lost).rename(tmp_path / lost)
    assert filled.start().run(**small_job(longer))["rows"] == 1000


def test_with_no_catalogue_and_no_copies_nothing_is_touched(filled):
    filled.stop()
    shutil.rmtree(filled.data_dir / "records")
    os.truncate(filled.data_dir / "catalogue.db", 0)
    refused = run_program("bcored", "--listen", "127.0.0.1:0", "--data-dir", filled.data_dir)
    assert refused.returncode == 1 and "no catalogue" in refused.stderr
    assert filled.folders("datasets") == {filled.dataset}


def test_a_store_of_format_1_survives_a_damaged_index(tmp_path):
    old = Daemon(tmp_path)
    shutil.unpack_archive(ROOT / "tests" / "e2e" / "stores" / "1.tar.gz", old.data_dir)
    [dataset] = old.folders("datasets")
    backup = run_program("bcored", "--data-dir", old.data_dir, "--backup", tmp_path / "backup")
    assert backup.returncode == 0 and "datasets=1 jobs=6" in backup.stdout
    assert "format 1" in verify(old.data_dir).stdout
    flip_in_index_of_datasets(old)
    try:
        old.start().run("dpmm", dataset=dataset, columns=["age"])
    finally:
        old.stop()


def test_each_file_of_a_job_is_checked(filled):
    listed = filled.result(filled.coreset)["files"]
    paths = sorted((filled.data_dir / "jobs" / filled.coreset).iterdir())
    assert {"coreset.csv", "coreset.state.rows"} <= {path.name for path in paths}
    for path in paths:
        whole = path.read_bytes()
        for damage in (lambda: flip(path, len(whole) // 2),
                       lambda: os.truncate(path, len(whole) // 2)):
            damage()
            found = verify(filled.data_dir)
            assert found.returncode == 3 and f"{path.name} of {filled.coreset}" in found.stdout
            if path.name in listed:
                filled.request("GET", f"/v1/jobs/{filled.coreset}/files/{path.name}").problem(
                    500, "corrupt_data", path.name)
            if path.name == "coreset.state.rows":
                reply = filled.post_job("posterior", coreset=filled.coreset)
                error = filled.wait(reply.json()["id"])["error"] if reply.status == 202 else \
                    reply.problem(500)
                assert error["code"] == "corrupt_data"
            path.write_bytes(whole)


def test_a_line_number_is_not_left_out_for_damage(daemon):
    dataset = daemon.upload("x,y\n" + "".join(f"{i % 7},{i % 5}\n" for i in range(50)) + "40,90\n")
    fit = daemon.run("posterior", dataset=dataset, model={"family": "linear", "response": "y"},
                     chains=1)["job"]
    assert daemon.run("loo", fit=fit)["high_k"][0]["line"] == 52
    flip(daemon.data_dir / "datasets" / dataset / "text", 20)
    assert daemon.wait(daemon.submit("loo", fit=fit))["error"]["code"] == "corrupt_data"


def test_a_long_download_never_ends_with_damaged_bytes(daemon):
    job = daemon.run(**slow_job(daemon.upload(logistic_csv(20)), method="laplace", draws=60000))
    stored, path = daemon.data_dir / "jobs" / job["job"] / "draws.csv", \
        f"/v1/jobs/{job['job']}/files/draws.csv"
    with daemon.connect() as connection:
        connection.sendall(request_head("GET", path, {}))
        connection.recv(1, socket.MSG_PEEK)
        flip(stored, stored.stat().st_size - 5)
        with pytest.raises(http.client.IncompleteRead):
            Reply.from_socket(connection)
    daemon.request("GET", path).problem(500, "corrupt_data")


def test_a_busy_store_is_verified_and_backed_up(filled, tmp_path):
    done = threading.Event()

    def churn():
        while not done.is_set():
            dataset = filled.upload(TABLE)
            job = filled.run(**small_job(dataset))["job"]
            for place in f"datasets/{dataset}", f"jobs/{job}":
                assert filled.request("DELETE", f"/v1/{place}").status == 204

    user = threading.Thread(target=churn)
    user.start()
    try:
        for number in range(5):
            restored = Daemon(tmp_path / str(number))
            for flags in ["--verify"], ["--backup", restored.data_dir]:
                ran = run_program("bcored", "--data-dir", filled.data_dir, *flags)
                assert ran.returncode == 0 and "damaged=0" in ran.stdout, ran
        assert user.is_alive()
    finally:
        done.set()
        user.join()
    try:
        assert answers(restored.start(), filled.paths[2:]) == filled.answers[2:]
        restored.run("posterior", coreset=filled.coreset, method="laplace")
    finally:
        restored.stop()


def test_a_backup_overwrites_nothing_and_tells_of_damage(filled, tmp_path):
    def back_up(source, target):
        return run_program("bcored", "--data-dir", source, "--backup", target)

    for source, target, words in [(filled.data_dir, tmp_path, "exists"),
                                  (tmp_path, tmp_path / "new", "catalogue.db")]:
        refused = back_up(source, target)
        assert refused.returncode == 1 and words in refused.stderr and not os.listdir(tmp_path)
    flip(filled.data_dir / "jobs" / filled.coreset / "coreset.csv", 10)
    made = back_up(filled.data_dir, tmp_path / "new")
    assert made.returncode == 3 and filled.coreset in made.stdout
    assert os.listdir(tmp_path) == ["new"]
