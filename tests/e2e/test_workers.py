"""Jobs through a real nats-server and real workers give one process's numbers, whatever fails."""

import json
import re
import select
import signal
import socket
import subprocess

import pytest
from cluster import Cluster
from credentials import certificate
from harness import PATIENCE, ROOT, eventually, logistic_csv, slow_job, small_job
from worker_jobs import JOBS, MODEL, ROWS, await_stage, failure_of, numbers, refusal, submit


def run_everything(daemon):
    jobs = {name: submit(daemon, name) for name in JOBS}
    found = {name: numbers(daemon, job) for name, job in jobs.items()}
    dataset = daemon.job(jobs["dpmm"])["spec"]["dataset"]
    later = {"nuts": daemon.submit("posterior", coreset=jobs["coreset"], warmup=100, draws=50),
             "check": daemon.submit("check", coreset=jobs["custom"], model=MODEL),
             "labels": daemon.submit("predict", dataset=dataset, fit=jobs["dpmm"]),
             "predict": daemon.submit("predict", dataset=dataset, fit=jobs["chains"], draws=20),
             "loo": daemon.submit("loo", fit=jobs["chains"], draws=25),
             "slopes": daemon.submit("effects", fit=jobs["chains"], variable="x", by="g", draws=25),
             "contrasts": daemon.submit("effects", fit=jobs["chains"], variable="g", draws=25),
             "replicates": daemon.submit("predictive_check", fit=jobs["chains"], by="n", draws=25)}
    return {**found, **{name: numbers(daemon, job) for name, job in later.items()}}


@pytest.fixture(scope="module")
def alone(shared_daemon):
    return run_everything(shared_daemon)


@pytest.fixture
def parts(tmp_path):
    """Nothing runs yet."""
    with Cluster(tmp_path) as started:
        yield started


@pytest.fixture
def cluster(parts):
    parts.start_nats()
    parts.start_daemon("--threads", 2)
    return parts


@pytest.fixture
def impatient(parts):
    """A silent worker's unit goes to another after a second."""
    parts.start_nats()
    parts.start_daemon("--worker-timeout", 1)
    return parts


def moved(daemon, kind):
    return daemon.metrics()[f'bcore_work_bytes_total{{kind="{kind}"}}']


def stuck_mid_job(cluster, name, *flags):
    """A job, and its one worker, whose third result is held up in the relay."""
    relay = cluster.start_relay().hold_result(after=2)
    worker = cluster.start_worker("--coordinator", relay.url, *flags)
    job = submit(cluster.daemon, name)
    assert relay.holding.wait(PATIENCE)
    return job, worker, relay


def orders_of_a_new_worker(cluster):
    """A list that grows by each order that it is given."""
    relay, orders = cluster.start_relay(), []

    def note_order(path, body):
        if "?worker=" in path:
            orders.append(json.loads(body))
        return body

    relay.rewrite = note_order
    cluster.start_worker("--coordinator", relay.url)
    return orders


# The same numbers

@pytest.mark.parametrize("count", [1, 2, 4])
def test_every_job_gives_the_numbers_of_one_process(cluster, alone, count):
    workers = [cluster.start_worker("--threads", 1 + i % 2) for i in range(count)]
    assert run_everything(cluster.daemon) == alone
    assert all(worker.totals()["units"] > 0 for worker in workers)


def test_workers_thin_a_long_table_as_one_process_does(cluster, shared_daemon):
    orders = orders_of_a_new_worker(cluster)
    table = "x,y\n" + "".join(f"{i * 37 % 101},{int(i % 7 < 3)}\n" for i in range(210_000))
    model = {"family": "logistic", "response": "y"}
    own, sent = (numbers(daemon, daemon.submit("coreset", dataset=daemon.upload(table), model=model,
                                               size=10))
                 for daemon in (shared_daemon, cluster.daemon))
    assert own == sent and max(order.get("thinning", 0) for order in orders) > 1


def test_passes_partitions_and_chains_all_go_to_workers(cluster):
    orders = orders_of_a_new_worker(cluster)
    for name in ("coreset", "partitions", "dpmm", "chains"):
        submit(cluster.daemon, name)
    wanted = {"derivatives", "gather", "pool", "partition", "cluster_sweep", "chain"}
    eventually(lambda: {order.get(key) for order in orders for key in ("pass", "task")} >= wanted)


def test_workers_know_every_kind_of_pass_and_task():
    sources = "".join(path.read_text() for layer in ("core", "api")
                      for path in (ROOT / layer).rglob("*.c"))
    defined = re.findall(r"const bc_(?:pass|task)_kind (\w+) =", sources)
    assert sorted(defined) == sorted(re.findall(r"&(\w+)", (ROOT / "core/kinds.c").read_text()))


@pytest.mark.parametrize("name", ["partitions", "dpmm", "chains"])
def test_a_killed_workers_unit_goes_to_another(impatient, alone, name):
    job, worker, _ = stuck_mid_job(impatient, name)
    worker.kill()
    impatient.start_worker()
    assert numbers(impatient.daemon, job) == alone[name]
    counts = impatient.daemon.metrics()
    assert counts["bcore_work_taken_total"] > counts["bcore_work_ended_total"]


def test_a_stopped_worker_gives_its_unit_back_without_the_timeout(parts, alone):
    parts.start_nats()
    daemon = parts.start_daemon("--worker-timeout", 3600)
    job, worker, _ = stuck_mid_job(parts, "coreset")
    worker.stop()
    eventually(lambda: daemon.metrics()["bcore_workers"] == 0)
    parts.start_worker()
    assert numbers(daemon, job) == alone["coreset"]


def test_a_unit_that_is_delivered_twice_counts_once(impatient, alone):
    """The first worker freezes with its result on the way. It arrives after the second's."""
    job, frozen, late = stuck_mid_job(impatient, "coreset")
    second = impatient.start_relay().hold_result(after=3)
    frozen.process.send_signal(signal.SIGSTOP)
    try:
        impatient.start_worker("--coordinator", second.url)
        assert second.holding.wait(PATIENCE)
        late.released.set()
        eventually(lambda: len(late.statuses("/result")) == 3)
    finally:
        frozen.process.send_signal(signal.SIGCONT)
    assert late.statuses("/result") == [204, 204, 404]
    assert impatient.daemon.job(job)["state"] == "running"
    second.released.set()
    assert numbers(impatient.daemon, job) == alone["coreset"]


def test_repeated_and_foreign_messages_do_no_harm(cluster, alone):
    job, worker, relay = stuck_mid_job(cluster, "chains", "--threads", 4)
    queue, number = cluster.queue, re.search(r"worker=(\d+)", worker.log)[1]
    offers = [f"{unit} 1" for unit in cluster.nats.units(queue)]
    for i, body in enumerate([*offers, *offers, "absent 1", "", "not a name", "x" * 100]):
        assert "error" not in cluster.nats.ask(f"bcore.{queue}.{number}.copy{i}", body)
    for beat in ("", "x", "0 1", "7 0", "7 65", "7 -1", "7 1 1"):
        cluster.nats.tell(f"bcore.{queue}", beat)
    relay.released.set()
    assert numbers(cluster.daemon, job) == alone["chains"]
    eventually(lambda: not cluster.nats.units(queue), "an empty queue")
    assert cluster.daemon.metrics()["bcore_workers"] == 1


def test_units_go_on_from_a_worker_that_beats_and_never_begins(impatient, alone):
    job, queue = submit(impatient.daemon, "chains"), impatient.queue
    impatient.pose_as_worker(3)
    impatient.start_worker()

    def ended():
        impatient.nats.tell(f"bcore.{queue}", "1 1")
        return impatient.daemon.metrics()["bcore_work_ended_total"] >= 3

    eventually(ended)
    assert numbers(impatient.daemon, job) == alone["chains"]


def test_nats_may_restart_mid_job(cluster, alone):
    job, _, relay = stuck_mid_job(cluster, "partitions")
    other = submit(cluster.daemon, "dpmm")
    cluster.nats.kill()
    relay.released.set()
    await_stage(cluster.daemon, job, "waiting for NATS")
    cluster.nats.start()
    assert numbers(cluster.daemon, job) == alone["partitions"]
    assert numbers(cluster.daemon, other) == alone["dpmm"]


def test_the_coordinator_may_restart_mid_job(cluster, alone):
    job, _, relay = stuck_mid_job(cluster, "coreset")
    cluster.daemon.kill()
    relay.released.set()
    assert numbers(cluster.daemon.start(), job) == alone["coreset"]


def test_coordinators_that_share_a_nats_keep_to_their_own_workers(cluster, alone):
    lonely = cluster.daemon
    waiting = submit(lonely, "coreset")
    cluster.start_daemon()
    cluster.start_worker()
    assert numbers(cluster.daemon, submit(cluster.daemon, "coreset")) == alone["coreset"]
    await_stage(lonely, waiting, "waiting for a worker")


# Progress and cancellation

def test_with_no_worker_a_job_says_so_and_can_be_cancelled(cluster, alone):
    daemon = cluster.daemon
    cancelled, kept = submit(daemon, "dpmm"), submit(daemon, "coreset")
    await_stage(daemon, cancelled, "waiting for a worker")
    assert daemon.cancel(cancelled)["state"] == "cancelled"
    cluster.start_worker()
    assert numbers(daemon, kept) == alone["coreset"]
    assert daemon.metrics()["bcore_work_open"] == 0


def test_a_long_task_reports_progress_stays_with_its_worker_and_stops_on_cancel(parts, alone):
    parts.start_nats()
    daemon = parts.start_daemon("--worker-timeout", 3)
    relay = parts.start_relay()
    parts.start_worker("--coordinator", relay.url, "--threads", 2)
    job = daemon.submit(**slow_job(daemon.upload(logistic_csv(1500)), chains=1))
    eventually(lambda: relay.statuses("/progress"))
    before, taken = daemon.job(job)["progress"], daemon.metrics()["bcore_work_taken_total"]
    eventually(lambda: len(relay.statuses("/progress")) > 8)  # which outlasts the timeout
    eventually(lambda: daemon.job(job)["progress"]["fraction"] > before["fraction"])
    assert daemon.metrics()["bcore_work_taken_total"] == taken
    daemon.cancel(job)
    eventually(lambda: not parts.nats.units(parts.queue), "the worker to let go")
    assert relay.statuses("/progress")[-1] == 404


# Shards

def test_a_second_job_finds_its_shards_in_the_cache(cluster):
    cluster.start_worker()
    cluster.daemon.result(submit(cluster.daemon, "coreset"))
    cold = moved(cluster.daemon, "shard")
    assert cold > 5 * 8 * ROWS
    cluster.daemon.result(submit(cluster.daemon, "coreset"))
    assert moved(cluster.daemon, "shard") == cold


def test_the_cache_keeps_to_its_bound(cluster, alone):
    limit = 200 << 10  # more than a unit's columns, and less than the table's
    worker = cluster.start_worker("--max-cache", limit)
    assert numbers(cluster.daemon, submit(cluster.daemon, "coreset")) == alone["coreset"]
    assert moved(cluster.daemon, "shard") > 2 * 5 * 8 * ROWS
    assert limit / 2 < worker.totals()["cache_peak"] <= limit


LONG_ROWS = 100000  # 13 units a pass, whose shards are named by the digests of the upload
LONG_BYTES = 3 * 8 * LONG_ROWS
LONG_TABLE = logistic_csv(LONG_ROWS)


def long_job(daemon, seed=0):
    return daemon.submit(**small_job(daemon.upload(LONG_TABLE, name="long"), seed=seed))


def column_shards(relay):
    """The hashes of those that the relay's worker was ordered to use."""
    used = set()

    def note_order(path, body):
        if "?worker=" in path:
            used.update(json.loads(body).get("columns", []))
        return body

    relay.rewrite = note_order
    return used


def test_each_worker_keeps_its_share_and_a_lost_share_goes_to_the_others(cluster, shared_daemon):
    """A worker that the machine holds up lends a few units, hence the margins."""
    daemon, relays = cluster.daemon, [cluster.start_relay() for _ in range(3)]
    shares = [column_shards(relay) for relay in relays]
    workers = [cluster.start_worker("--coordinator", relay.url) for relay in relays]
    expected = [numbers(shared_daemon, long_job(shared_daemon, seed)) for seed in (0, 1)]
    assert numbers(daemon, long_job(daemon)) == expected[0]
    everything = set.union(*shares)
    assert sum(map(len, shares)) < 1.5 * len(everything)
    assert LONG_BYTES < moved(daemon, "shard") < 1.6 * LONG_BYTES

    workers[0].stop()
    before = moved(daemon, "shard")
    assert numbers(daemon, long_job(daemon, 1)) == expected[1]
    assert shares[1] | shares[2] == everything
    assert moved(daemon, "shard") - before < 0.9 * LONG_BYTES


def test_a_slow_workers_share_goes_to_the_others(cluster, alone):
    slow = cluster.start_relay().hold_result()
    worker = cluster.start_worker("--coordinator", slow.url)
    job = submit(cluster.daemon, "coreset")
    assert slow.holding.wait(PATIENCE)
    cluster.start_worker()
    assert numbers(cluster.daemon, job) == alone["coreset"]
    assert cluster.daemon.metrics()["bcore_workers"] == 2 and "warning" not in worker.log


def flip_a_bit(body):
    return body[:-1] + bytes([body[-1] ^ 1])


def test_a_damaged_shard_is_fetched_again(cluster, alone):
    relay = cluster.start_relay()
    relay.rewrite = lambda path, body: (
        flip_a_bit(body) if "/shards/" in path and len(relay.statuses("/shards/")) == 4 else body)
    worker = cluster.start_worker("--coordinator", relay.url)
    assert numbers(cluster.daemon, submit(cluster.daemon, "coreset")) == alone["coreset"]
    assert worker.log.count("did not match its hash") == 1


# Work that keeps failing

def test_shards_that_are_always_damaged_fail_the_job(cluster):
    relay = cluster.start_relay()
    relay.rewrite = lambda path, body: flip_a_bit(body) if "/shards/" in path else body
    cluster.start_worker("--coordinator", relay.url)
    error = failure_of(cluster.daemon, submit(cluster.daemon, "coreset"))
    assert error["code"] == "worker_failed" and "did not match its hash" in error["detail"]


def test_a_task_that_no_worker_has_memory_for_fails_its_job_with_the_reason(cluster, alone):
    worker = cluster.start_worker("--max-memory", "100K")
    error = failure_of(cluster.daemon, submit(cluster.daemon, "chains"))
    assert error["code"] == "worker_failed"
    assert all(words in error["detail"] for words in ("5 times", "chain", "--max-memory"))
    assert "attempt=5" in worker.log and "attempt=6" not in worker.log
    assert numbers(cluster.daemon, submit(cluster.daemon, "dpmm")) == alone["dpmm"]


def test_a_task_that_one_worker_has_no_memory_for_goes_to_another(cluster, alone):
    small = cluster.start_worker("--max-memory", "100K")
    cluster.start_worker()
    assert numbers(cluster.daemon, submit(cluster.daemon, "chains")) == alone["chains"]
    assert "attempt=1" in small.log and "attempt=2" not in small.log


def test_a_unit_whose_workers_all_die_fails_its_job(impatient):
    daemon = impatient.daemon
    job = daemon.submit(**slow_job(daemon.upload(logistic_csv())))
    for _ in range(5):
        relay = impatient.start_relay().hold_result()
        worker = impatient.start_worker("--coordinator", relay.url)
        assert relay.holding.wait(PATIENCE)
        worker.kill()
    impatient.start_worker()
    error = failure_of(daemon, job)
    assert error["code"] == "worker_failed" and "fell silent" in error["detail"]


@pytest.mark.parametrize("sent, shown", [("not_finite",) * 2, ("disk_full", "worker_failed")])
def test_only_a_fault_of_the_jobs_own_keeps_its_code(cluster, sent, shown):
    job = submit(cluster.daemon, "coreset")
    (unit,) = cluster.pose_as_worker(1)
    problem = {"code": sent, "detail": "The reason.", "column": "x", "row": 3}
    assert cluster.daemon.request("POST", f"/v1/work/{unit}/failure", problem).status == 204
    assert failure_of(cluster.daemon, job).items() >= {**problem, "code": shown}.items()


@pytest.mark.parametrize("size", [5, 1 << 20])
def test_a_result_of_the_wrong_size_fails_the_job(cluster, size):
    job = submit(cluster.daemon, "coreset")
    (unit,) = cluster.pose_as_worker(1)
    assert cluster.daemon.request("POST", f"/v1/work/{unit}/result", bytes(size)).status == 204
    assert failure_of(cluster.daemon, job)["code"] == "worker_failed"


# Who is let in

def test_a_worker_needs_the_token_and_the_coordinators_certificate(parts, alone, tmp_path):
    cert, key = certificate(tmp_path, "coordinator")
    token, wrong = tmp_path / "token", tmp_path / "wrong"
    token.write_text("right")
    wrong.write_text("wrong")
    parts.start_nats()
    daemon = parts.start_daemon("--token-file", token, "--tls-cert", cert, "--tls-key", key,
                                token="right", ca_file=cert)
    trusting = ["--worker", *parts.worker_flags("--coordinator-ca", cert)]
    assert "401" in refusal(*trusting)
    assert "token is wrong" in refusal(*trusting, "--token-file", wrong)
    assert "--coordinator-ca" in refusal("--worker", *parts.worker_flags("--token-file", token))
    parts.start_worker("--coordinator-ca", cert, "--token-file", token)
    assert numbers(daemon, submit(daemon, "coreset")) == alone["coreset"]


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_no_proxy_gets_a_request_for_a_loopback_coordinator(cluster, host):
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        url = f"http://127.0.0.1:{proxy.getsockname()[1]}"
        worker = cluster.start_worker("--coordinator", f"http://{host}:{cluster.daemon.address[1]}",
                                      joins=False, env={"http_proxy": url, "all_proxy": url})
        eventually(lambda: select.select([proxy], [], [], 0)[0] or "working for" in worker.log)
        assert "working for" in worker.log


def test_the_compose_files_worker_command_works(parts, alone, tmp_path):
    token = tmp_path / "token"
    token.write_text("right")
    parts.start_nats()
    daemon = parts.start_daemon("--token-file", token, token="right")
    command = subprocess.check_output(
        ["yq", "-r", ".services.worker.command[]", ROOT / "docker/compose.yaml"], text=True)
    flags = re.sub(r"\${\w+:-(\w+)}", r"\1", command).split()
    here = {"--nats": parts.nats.url, "--coordinator": daemon.url, "--token-file": token}
    assert {"--worker", *here} <= {flag.split("=")[0] for flag in flags}
    parts.start_worker(*flags, *(f"{flag}={value}" for flag, value in here.items()))
    assert numbers(daemon, submit(daemon, "coreset")) == alone["coreset"]


# Wrong set-ups

def test_a_worker_refuses_a_daemon_without_nats_or_of_another_version(cluster, shared_daemon):
    def refusal_of(url):
        return refusal("--worker", *cluster.worker_flags("--coordinator", url))

    assert "Start it with --nats" in refusal_of(shared_daemon.url)
    relay = cluster.start_relay()
    relay.rewrite = lambda path, body: json.dumps({**json.loads(body), "version": "0.0"}).encode()
    assert "same version" in refusal_of(relay.url)


def test_a_worker_on_another_nats_says_so(cluster):
    cluster.start_nats()
    cluster.start_worker(joins=False).says("same server and account")


def test_a_daemon_that_stops_leaves_nothing_in_nats(cluster):
    job = submit(cluster.daemon, "coreset")
    cluster.daemon.computing(job)
    assert cluster.nats.ask("$JS.API.INFO")["streams"] == 1
    cluster.daemon.stop()
    assert cluster.nats.ask("$JS.API.INFO")["streams"] == 0
