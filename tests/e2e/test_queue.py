"""Jobs beside each other: waiting, sharing threads and memory, long polls and cancelling."""

import re

import pytest
from harness import Reply, eventually, logistic_csv, slow_job, small_job

TABLE = logistic_csv(5000)


@pytest.mark.parametrize("threads", [1, 2])
def test_a_short_job_passes_long_ones_with_the_same_numbers(start_daemon, threads):
    daemon = start_daemon("--threads", threads)
    dataset = daemon.upload(TABLE)
    alone = daemon.run(**small_job(dataset))
    slow = [daemon.computing(daemon.submit(**slow_job(dataset))) for _ in range(2)]
    assert daemon.run(**small_job(dataset))["weights"] == alone["weights"]
    assert [daemon.job(job)["state"] for job in slow] == ["running"] * 2


def test_a_short_job_starts_behind_many_long_ones(start_daemon):
    daemon = start_daemon("--threads", 1)
    dataset = daemon.upload(logistic_csv())
    slow = [daemon.submit(**slow_job(dataset)) for _ in range(10)]
    daemon.run(**small_job(dataset))
    assert [daemon.job(job)["state"] for job in slow] == ["running"] * len(slow)


def test_a_small_job_passes_one_that_waits_for_memory(start_daemon):
    daemon = start_daemon("--threads", 2, "--max-memory", "1K")
    dataset = daemon.upload(TABLE)
    large = slow_job(dataset, draws=250000)
    needed = int(re.search(r"(\d+) MiB", daemon.post_job(**large).problem(422)["detail"])[1])
    daemon.restart("--threads", 2, "--max-memory", f"{1.9 * needed}M")
    first, second = daemon.computing(daemon.submit(**large)), daemon.submit(**large)
    daemon.run(**slow_job(dataset, method="laplace"))
    assert daemon.job(second)["state"] == "queued"
    daemon.cancel(first)
    daemon.computing(second)


def test_jobs_wait_their_turn_and_a_full_queue_refuses(start_daemon):
    daemon = start_daemon("--max-running", 1, "--max-queue", 3)
    dataset = daemon.upload(TABLE)
    blocker = daemon.computing(daemon.submit(**slow_job(dataset)))
    first, dropped, second = (daemon.submit(**small_job(dataset)) for _ in range(3))
    refused = daemon.post_job(**small_job(dataset))
    refused.problem(503, "busy", "--max-queue")
    assert refused.headers["Retry-After"] == "1"
    assert daemon.get("/v1/health")["jobs"] == {"queued": 3, "running": 1}
    assert daemon.cancel(dropped)["started_at"] is None
    third = daemon.submit(**small_job(dataset))
    daemon.cancel(blocker)
    ended = [daemon.wait(job) for job in (first, second, third)]
    assert [job["state"] for job in ended] == ["succeeded"] * 3
    times = [job[moment] for job in ended for moment in ("started_at", "finished_at")]
    assert times == sorted(times)


def test_jobs_are_admitted_by_their_memory(start_daemon):
    daemon = start_daemon("--threads", 2, "--max-memory", "1K")
    spec = slow_job(daemon.upload(TABLE), draws=50000)
    detail = daemon.post_job(**spec).problem(422, "needs_more_memory", "--max-memory")["detail"]
    needed = int(re.search(r"(\d+) MiB", detail)[1])
    daemon.restart("--threads", 2, "--max-memory", f"{1.2 * needed}M")
    first, second = daemon.computing(daemon.submit(**spec)), daemon.submit(**spec)
    assert daemon.get(f"/v1/jobs/{second}", wait=0.1)["state"] == "queued"
    metrics = daemon.metrics()
    assert 0 < metrics["bcore_memory_granted_bytes"] <= metrics["bcore_memory_limit_bytes"]
    daemon.cancel(first)
    daemon.computing(second)
    daemon.restart("--max-memory", "1K")
    assert daemon.wait(second)["error"]["code"] == "needs_more_memory"


def test_cancelling_stops_the_work_and_ends_the_polls(daemon):
    job = daemon.computing(daemon.submit(**slow_job(daemon.upload(TABLE))))
    assert daemon.get(f"/v1/jobs/{job}", wait=0.05)["state"] == "running"
    polls = [daemon.begin_poll(job) for _ in range(3)]
    cancelled = daemon.cancel(job)
    assert (cancelled["state"], cancelled["error"]) == ("cancelled", None)
    assert daemon.get("/v1/health")["jobs"] == {"queued": 0, "running": 0}
    for poll in polls:
        with poll:
            assert Reply.from_socket(poll).json() == cancelled
    assert daemon.cancel(job) == cancelled
    daemon.request("GET", f"/v1/jobs/{job}/result").problem(409, "conflict", "cancelled")
    assert not daemon.folders("jobs")


def test_what_an_unfinished_job_needs_cannot_be_deleted(start_daemon):
    daemon = start_daemon("--max-running", 1)
    dataset = daemon.upload(TABLE)
    parent = daemon.run(**small_job(dataset))["job"]
    running = daemon.computing(daemon.submit(**slow_job(dataset)))
    queued = daemon.submit("posterior", coreset=parent, warmup=100, draws=100)
    for _ in range(2):
        for place, user in [(f"datasets/{dataset}", "job_"), (f"jobs/{parent}", queued),
                            (f"jobs/{running}", running), (f"jobs/{queued}", queued)]:
            daemon.request("DELETE", f"/v1/{place}").problem(409, "conflict", user)
        daemon.request("GET", f"/v1/jobs/{queued}/result").problem(409, "conflict", "queued")
        daemon.restart()
    daemon.cancel(running)
    daemon.result(queued)
    for place in f"datasets/{dataset}", f"jobs/{parent}":
        assert daemon.request("DELETE", f"/v1/{place}").status == 204


def test_a_vanished_poller_frees_its_connection(daemon):
    job = daemon.computing(daemon.submit(**slow_job(daemon.upload(TABLE))))
    daemon.begin_poll(job).close()
    eventually(lambda: daemon.metrics()["bcore_http_connections"] == 1)
    assert daemon.job(job)["state"] == "running"
