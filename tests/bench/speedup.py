"""Times two one-thread workers against one, and counts the bytes that they and their coordinator
exchange. Needs two idle cores. Exits with 1 if a target is missed."""

from __future__ import annotations

import argparse
import math
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, Callable, Iterator, NamedTuple

import numpy as np
from cluster import Cluster, Worker
from harness import Daemon
from measure import (LOGISTIC, Figure, cluster_table, cpu_seconds, logistic_table, report, running,
                     upload_array)


class Case(NamedTuple):
    table: Callable[[int], np.ndarray]
    spec: dict[str, Any]
    ratio_at_most: float = math.inf


# A regression of logistic_table's heavy-tailed column, with the degrees of freedom unknown.
SLOPES = {f"b{i}": f"x{i}" for i in (1, 2, 3, 4, 5, 6, 8, 9, 10)}
MEAN = " + ".join(["a", *(f"{slope} * {column}" for slope, column in SLOPES.items())])
ROBUST = {"family": "custom",
          "parameters": [*({"name": name} for name in ("a", *SLOPES)),
                         {"name": "nu", "lower": 1, "start": 5}, {"name": "sigma", "lower": 0}],
          "log_likelihood": f"student_t_lpdf(x7, nu, {MEAN}, sigma)",
          "log_prior": "gamma_lpdf(nu, 2, 0.1) + exponential_lpdf(sigma, 1)"}

CASES = {
    "student": Case(logistic_table, {"type": "coreset", "size": 300, "model": ROBUST}, 0.65),
    "logistic": Case(logistic_table, {"type": "coreset", "size": 100, "model": LOGISTIC}),
    "dpmm": Case(lambda rows: cluster_table(rows // 10), {"type": "dpmm", "truncation": 20}),
}


class Run(NamedTuple):
    seconds: float
    coordinator_cpu: float
    workers_cpu: float
    shard_megabytes: float
    other_megabytes: float
    units: float
    numbers: dict[str, Any]


def counters(daemon: Daemon, workers: list[Worker]) -> np.ndarray:
    metrics = daemon.metrics()
    shards, orders, results = (metrics.get(f'bcore_work_bytes_total{{kind="{kind}"}}', 0) / 1e6
                               for kind in ("shard", "order", "result"))
    return np.array([cpu_seconds(daemon), sum(map(cpu_seconds, workers)), shards, orders + results,
                     metrics.get("bcore_work_ended_total", 0)])


def run(daemon: Daemon, workers: list[Worker], spec: dict[str, Any]) -> Run:
    """Timed from its submission, at which the coordinator alone checks the table."""
    before, start = counters(daemon, workers), time.perf_counter()
    job = daemon.submit(**spec)
    while daemon.get(f"/v1/jobs/{job}", wait=60)["state"] in ("queued", "running"):
        pass
    seconds, result = time.perf_counter() - start, daemon.result(job)
    coordinator_cpu, workers_cpu, shards, other, units = counters(daemon, workers) - before
    daemon.request("DELETE", f"/v1/jobs/{job}")
    numbers = {key: result.get(key) for key in ("indices", "weights", "quality", "clusters")}
    return Run(seconds, coordinator_cpu, workers_cpu, shards, other, units, numbers)


def cold_and_warm(cluster: Cluster, count: int, spec: dict[str, Any], runs: int) -> tuple[Run, Run]:
    """The first run of new workers, and the fastest of their next."""
    workers = [cluster.start_worker("--max-cache", "2G") for _ in range(count)]
    cold = run(cluster.daemon, workers, spec)
    warm = [run(cluster.daemon, workers, spec) for _ in range(runs)]
    for worker in workers:
        worker.stop()
    return cold, min(warm, key=lambda each: each.seconds)


def traffic(name: str, done: Run) -> Figure:
    return Figure(f"{name}, MB moved", done.shard_megabytes + done.other_megabytes,
                  f"{done.shard_megabytes:.1f} of shards, {done.other_megabytes:.1f} of orders and "
                  f"results, {done.units:.0f} units; {done.seconds:.2f} s; processor time "
                  f"{done.workers_cpu:.2f} s in workers, {done.coordinator_cpu:.2f} s in the "
                  "coordinator")


def measure(name: str, rows: int, runs: int) -> Iterator[Figure]:
    case = CASES[name]
    table = case.table(rows)
    with running("--threads", 1) as daemon:
        spec = {**case.spec, "dataset": upload_array(daemon, table)}
        alone = min((run(daemon, [], spec) for _ in range(runs)), key=lambda each: each.seconds)
    yield Figure(f"{name}, one process with one thread, seconds", alone.seconds,
                 f"{len(table):,} rows, {table.nbytes / 1e6:.0f} MB; processor time "
                 f"{alone.coordinator_cpu:.2f} s")
    warm = {}
    with tempfile.TemporaryDirectory() as folder, Cluster(Path(folder)) as cluster:
        cluster.start_nats()
        spec = {**case.spec, "dataset": upload_array(cluster.start_daemon("--threads", 1), table)}
        for count, who in ((1, "one worker"), (2, "two workers")):
            cold, warm[count] = cold_and_warm(cluster, count, spec, runs)
            assert cold.numbers == warm[count].numbers == alone.numbers
            yield traffic(f"{name}, {who}, cold", cold)
            yield traffic(f"{name}, {who}, warm", warm[count])
    yield Figure(f"{name}, two warm workers' time over one's", warm[2].seconds / warm[1].seconds,
                 f"{warm[2].seconds:.2f} s and {warm[1].seconds:.2f} s", case.ratio_at_most)


def main() -> bool:
    parser = argparse.ArgumentParser(prog="speedup", description=__doc__)
    parser.add_argument("--case", action="append", choices=CASES, help="by default, all")
    parser.add_argument("--rows", type=int, default=10_000_000, help="dpmm takes a tenth")
    parser.add_argument("--runs", type=int, default=2, help="of which the fastest counts")
    options = parser.parse_args()
    return report(figure for name in options.case or CASES
                  for figure in measure(name, options.rows, options.runs))


if __name__ == "__main__":
    sys.exit(not main())
