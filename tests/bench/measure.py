"""What the benchmarks share: a daemon of their own, clocks, synthetic tables and the report."""

from __future__ import annotations

import ctypes
import io
import tempfile
import threading
import time
from contextlib import contextmanager
from pathlib import Path
from typing import Callable, Iterable, Iterator, NamedTuple

import numpy as np
from harness import Daemon

# For logistic_table as upload_array names its columns.
LOGISTIC = {"family": "logistic", "response": "x10"}


class Figure(NamedTuple):
    name: str
    value: float
    detail: str
    at_most: float = np.inf
    at_least: float = -np.inf


def report(figures: Iterable[Figure]) -> bool:
    """Prints each figure as it comes, and says whether all met their targets."""
    all_met = True
    for name, value, detail, at_most, at_least in figures:
        met = at_least <= value <= at_most
        bounds = (("at most", at_most), ("at least", at_least))
        target = "".join(f", target {word} {bound:g}" for word, bound in bounds
                         if np.isfinite(bound))
        print("      " if met else "MISSED", f"{name}: {value:.3g}{target} ({detail})", flush=True)
        all_met &= met
    return all_met


@contextmanager
def running(*flags: object) -> Iterator[Daemon]:
    with tempfile.TemporaryDirectory() as folder:
        daemon = Daemon(folder, *flags).start()
        try:
            yield daemon
        finally:
            daemon.stop()


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def fastest(work: Callable[[], object], runs: int = 5) -> float:
    return min(seconds(work) for _ in range(runs))


def cpu_seconds(daemon: Daemon) -> float:
    """Of all its threads so far, and finer than the ticks in /proc."""
    clock = ctypes.c_int()
    failed = ctypes.CDLL(None).clock_getcpuclockid(daemon.process.pid, ctypes.byref(clock))
    assert not failed, daemon.log
    return time.clock_gettime(clock.value)


def peak_megabytes(daemon: Daemon, work: Callable[[], object]) -> float:
    """The daemon's most memory that no file backs, read every 2 ms while `work` runs."""
    status, readings, done = Path(f"/proc/{daemon.process.pid}/status"), [], threading.Event()

    def watch() -> None:
        while not done.wait(0.002):
            readings.append(int(status.read_text().split("RssAnon:")[1].split()[0]))

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        work()
    finally:
        done.set()
        watcher.join()
    return max(readings) * 1024 / 1e6


def upload_array(daemon: Daemon, table: np.ndarray) -> str:
    body = io.BytesIO()
    np.save(body, table)
    return daemon.upload(body.getvalue(), content_type="application/x-npy")


def logistic_table(rows: int) -> np.ndarray:
    """Nine predictors, with a correlated pair, a heavy tail and a rare flag, then the response."""
    random = np.random.default_rng(7)
    slopes = random.normal(0, 0.6, 9)
    table = random.normal(size=(rows, 10))
    table[:, 8] = (4 * table[:, 7] + 3 * table[:, 8]) / 5
    table[:, 6] = random.standard_t(4, rows)
    table[:, 5] = random.binomial(1, 0.01, rows)
    table[:, 9] = random.logistic(table[:, :9] @ slopes - 2.5) > 0
    return table


def cluster_table(rows: int) -> np.ndarray:
    """Twelve overlapping Gaussians in eight dimensions, each 3/4 as heavy as the one before."""
    random = np.random.default_rng(7)
    centres = random.normal(0, 1.5, (12, 8))
    rotations = np.linalg.qr(random.normal(size=(12, 8, 8)))[0]
    roots = 0.5 * 3 ** random.random((12, 8, 1)) * rotations
    shares = 0.75 ** np.arange(12)
    counts = random.multinomial(rows, shares / shares.sum())
    parts = [centre + random.normal(size=(count, 8)) @ root
             for centre, root, count in zip(centres, roots, counts)]
    return random.permutation(np.vstack(parts))
