"""A logistic coreset at scale. `spread` has four workers in their own network namespaces, behind a
link of 1 Gbit/s, each with a cache of 0.4 of the table. `large` has one process with far less
memory than its table. Exits with 1 if a target is missed."""

from __future__ import annotations

import argparse
import io
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, Iterator, NamedTuple

import harness
import numpy as np
from cluster import Cluster
from harness import Daemon
from measure import LOGISTIC, Figure, cpu_seconds, logistic_table, peak_megabytes, report, running
from network import ADDRESS, Network

PIECE_ROWS, SEGMENT_ROWS, ROW_BYTES = 250_000, 20_000_000, 80
WORKERS, CACHE_SHARE = 4, 0.4
LARGE_MEMORY = 256 << 20


def npy_pieces(rows: int, random: np.random.Generator, slopes: np.ndarray) -> Iterator[bytes]:
    """As logistic_table, in little time and memory: each piece pairs the same predictors' values
    anew, and draws its own responses."""
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        header, {"descr": "<f8", "fortran_order": False, "shape": (rows, 10)})
    yield header.getvalue()
    columns = logistic_table(PIECE_ROWS).T.copy()
    for first in range(0, rows, PIECE_ROWS):
        for c in range(7):
            columns[c] = np.roll(columns[c], random.integers(PIECE_ROWS))
        columns[9] = random.random(PIECE_ROWS) * (1 + np.exp(2.5 - slopes @ columns[:9])) < 1
        yield columns.T[:rows - first].tobytes()


def upload(daemon: Daemon, rows: int) -> str:
    """By appending, as a huge table would come."""
    random = np.random.default_rng(7)
    slopes = random.normal(0, 0.6, 9)
    base: dict[str, str] = {}
    for first in range(0, rows, SEGMENT_ROWS):
        body = npy_pieces(min(SEGMENT_ROWS, rows - first), random, slopes)
        base["extends"] = daemon.upload(body, content_type="application/x-npy", **base)
    return base["extends"]


class Run(NamedTuple):
    seconds: float
    own_cpu: float
    workers_cpu: float
    numbers: dict[str, Any]


def run(daemon: Daemon, workers: list[Any], dataset: str, seed: int) -> Run:
    """From before its submission."""
    def clocks() -> np.ndarray:
        return np.array([time.perf_counter(), cpu_seconds(daemon), sum(map(cpu_seconds, workers))])

    before = clocks()
    job = daemon.submit("coreset", dataset=dataset, model=LOGISTIC, size=100, seed=seed)
    while daemon.get(f"/v1/jobs/{job}", wait=60)["state"] in ("queued", "running"):
        pass
    seconds, own_cpu, workers_cpu = clocks() - before
    result = daemon.result(job)
    return Run(seconds, own_cpu, workers_cpu,
               {key: result[key] for key in ("indices", "weights", "quality")})


def start_coordinator(cluster: Cluster) -> list[object]:
    """Gives the flags that its workers need."""
    token = cluster.folder / "token"
    token.write_text("benchmark")
    cluster.start_nats(host=ADDRESS)
    cluster.start_daemon("--listen", f"{ADDRESS}:0", "--token-file", token, "--threads", 1,
                         token=token.read_text())
    return ["--token-file", token]


def spread(rows: int) -> Iterator[Figure]:
    size = rows * ROW_BYTES
    with tempfile.TemporaryDirectory() as top, Network() as network, Cluster(Path(top)) as cluster:
        network.connect("1gbit")
        flags = [*start_coordinator(cluster), "--max-cache", int(CACHE_SHARE * size)]
        dataset = upload(cluster.daemon, rows)
        workers = [cluster.start_worker(*flags, wrapper=network.add_host()) for _ in range(WORKERS)]
        for seed, (name, most) in enumerate([("first", 1.3), ("second", 0.05)]):
            before = network.bytes_moved()
            done = run(cluster.daemon, workers, dataset, seed)
            moved = network.bytes_moved() - before
            yield Figure(f"bytes moved by the {name} coreset, over the table's", moved / size,
                         f"{moved / 1e6:.1f} of {size / 1e6:.0f} MB; {done.seconds:.1f} s", most)
            yield Figure(f"the coordinator's share of the {name}'s processor time",
                         done.own_cpu / (done.own_cpu + done.workers_cpu),
                         f"{done.own_cpu:.2f} s, and {done.workers_cpu:.2f} s in workers",
                         0.03 if seed else np.inf)
        peaks = [worker.totals()["cache_peak"] for worker in workers]
        yield Figure("the fullest cache, over the table", max(peaks) / size,
                     ", ".join(f"{peak / 1e6:.0f} MB" for peak in peaks))
        cluster.daemon.stop()
        alone = Daemon(cluster.daemon.folder, "--threads", 1).start()
        cluster.callback(alone.stop)
        here = run(alone, [], dataset, seed)
        assert here.numbers == done.numbers
        yield Figure("the second in one process, processor seconds", here.own_cpu,
                     "the same numbers")


def disk_bytes_read(daemon: Daemon) -> int:
    counts = Path(f"/proc/{daemon.process.pid}/io").read_text()
    return int(counts.split("read_bytes:")[1].split()[0])


def large(rows: int) -> Iterator[Figure]:
    size = rows * ROW_BYTES
    harness.PATIENCE = 600  # a submission verifies the columns, from disk
    with running("--max-memory", LARGE_MEMORY) as daemon:
        start, datasets, runs = time.perf_counter(), [], []
        peak = peak_megabytes(daemon, lambda: datasets.append(upload(daemon, rows)))
        yield Figure("upload, processor seconds", cpu_seconds(daemon),
                     f"{rows:,} rows, {size / 1e9:.1f} GB; {time.perf_counter() - start:.0f} s; "
                     f"{peak:.0f} MB of memory")
        peak = peak_megabytes(daemon, lambda: runs.append(run(daemon, [], datasets[0], 0)))
        quality = runs[0].numbers["quality"]
        yield Figure("coreset, processor seconds", runs[0].own_cpu,
                     f"{runs[0].seconds:.0f} s; verdict {quality['verdict']}; "
                     f"{disk_bytes_read(daemon) / 1e9:.0f} GB read from disk")
        yield Figure("coreset, MB of memory", peak, "that no file backs", LARGE_MEMORY / 1e6)


def main() -> bool:
    parts = {"spread": spread, "large": large}
    parser = argparse.ArgumentParser(prog="scale", description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--rows", type=int, default=20_000_000, help=f"of {ROW_BYTES} bytes")
    options = parser.parse_args()
    return report(parts[options.part](options.rows))


if __name__ == "__main__":
    sys.exit(not main())
