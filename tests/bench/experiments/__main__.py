"""Runs the experiments through daemons of its own, and writes runs.csv, plots and summary.md."""

from __future__ import annotations

import argparse
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Iterator

import numpy as np
import pandas as pd
from harness import Daemon
from measure import cpu_seconds, running

from . import report
from .tables import TABLES, Json

SIZES = (100, 200, 300)
PARTITIONS = 7
COUNTS = (2, 4, 8, 16)
SIZE_FOR_COUNTS = 200


def job_spec(method: str, size: int, partitions: int) -> Json:
    if method in ("uniform", "nnls"):
        return {"algorithm": method, "size": size}
    # One step a row, as in the paper.
    spec = {"algorithm": "frank_wolfe", "size": size, "max_iterations": size}
    if method == "one piece":
        return spec
    return {**spec, "partition": {"strategy": method, "count": partitions, "merge": "union"}}


def settings() -> Iterator[tuple[str, str, int, int]]:
    """The sweep, method, size and number of partitions of each job on one table."""
    for size in SIZES:
        for method in report.STYLES:
            yield "size", method, size, PARTITIONS if method in ("random", "ml") else 1
    for count in COUNTS:
        for method in ("random", "ml"):
            yield "partitions", method, SIZE_FOR_COUNTS, count


def run_table(daemon: Daemon, name: str, seed: int) -> Iterator[Json]:
    table = TABLES[name](np.random.default_rng(seed))
    common = {"dataset": daemon.upload(table.rows.to_csv(index=False)), "model": table.model}
    for sweep, method, size, partitions in settings():
        before = cpu_seconds(daemon)
        result = daemon.run("coreset", **common, **job_spec(method, size, partitions), seed=seed)
        cpu = cpu_seconds(daemon) - before
        yield {"table": name, "seed": seed, "sweep": sweep, "method": method, "size": size,
               "partitions": partitions, "rows": result["size"], "cpu": cpu,
               **table.scores(result)}


def run_seed(seed: int) -> list[Json]:
    """A daemon's CPU time is one job's work, as it has one thread and one job at a time."""
    with running("--threads", 1) as daemon:
        return [job for name in TABLES for job in run_table(daemon, name, seed)]


def main() -> None:
    parser = argparse.ArgumentParser(prog="experiments", description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", type=int, default=20)
    options = parser.parse_args()
    if options.seeds < 2:
        parser.error("a spread needs at least 2 seeds")
    options.folder.mkdir(parents=True, exist_ok=True)
    jobs: list[Json] = []
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for done, more in enumerate(pool.map(run_seed, range(options.seeds)), 1):
            jobs += more
            pd.DataFrame(jobs).to_csv(options.folder / "runs.csv", index=False)
            print(f"{done} of {options.seeds} seeds", file=sys.stderr)
    report.write(pd.DataFrame(jobs), options.folder)
    print(f"The plots and summary.md are in {options.folder}.")


main()
