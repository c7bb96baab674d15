"""loo at 1,000 draws against R's, in processor time. R is given its matrix of log-likelihoods."""

from __future__ import annotations

import io
import subprocess
import tempfile
from argparse import Namespace
from pathlib import Path
from typing import Iterator, NamedTuple

import numpy as np
import pandas as pd
from measure import (LOGISTIC, Figure, cpu_seconds, logistic_table, peak_megabytes, running,
                     upload_array)

ROWS, DRAWS = 100_000, 1000


class Run(NamedTuple):
    seconds: float
    megabytes: float
    draws: np.ndarray
    pointwise: np.ndarray


def run_bcore(table: np.ndarray, runs: int) -> Run:
    with running("--threads", 1) as daemon:
        coreset = daemon.run("coreset", dataset=upload_array(daemon, table), model=LOGISTIC)
        fit = daemon.run("posterior", coreset=coreset["job"], chains=1, draws=DRAWS)
        daemon.restart("--threads", 1)
        results: list[dict[str, object]] = []
        times: list[float] = []

        def validate() -> None:
            for _ in range(runs):
                before = cpu_seconds(daemon)
                results.append(daemon.run("loo", fit=fit["job"]))
                times.append(cpu_seconds(daemon) - before)

        megabytes = peak_megabytes(daemon, validate)
        draws, pointwise = (pd.read_csv(io.StringIO(daemon.file(job, name))).to_numpy()
                            for job, name in ((fit, "draws.csv"), (results[0], "pointwise.csv")))
    return Run(min(times), megabytes, draws[:, 3:], pointwise[:, 1:])


def run_r(table: np.ndarray, draws: np.ndarray) -> tuple[float, np.ndarray]:
    with tempfile.TemporaryDirectory() as folder:
        np.column_stack([np.ones(len(table)), table[:, :-1]]).tofile(Path(folder, "design"))
        table[:, -1].tofile(Path(folder, "response"))
        draws.tofile(Path(folder, "draws"))
        seconds = subprocess.check_output(
            ["Rscript", str(Path(__file__).with_name("loo.R")), folder, str(len(table)),
             str(DRAWS)])
        return float(seconds), np.fromfile(Path(folder, "pointwise")).reshape(2, -1).T


def against_r(options: Namespace) -> Iterator[Figure]:
    table = logistic_table(ROWS)
    own, longer = run_bcore(table, 3), run_bcore(logistic_table(10 * ROWS), 2)
    yield Figure("loo on ten times the rows, time", longer.seconds / own.seconds,
                 f"{longer.seconds:.1f} s and {own.seconds:.2f} s", at_most=11)
    yield Figure("The same, the daemon's memory", longer.megabytes / own.megabytes,
                 f"{longer.megabytes:.1f} MB and {own.megabytes:.1f} MB", at_most=1.2)
    peer, pointwise = run_r(table, own.draws)
    yield Figure("R's loo over bcore's, 100,000 rows × 1,000 draws", peer / own.seconds,
                 f"{peer:.0f} s and {own.seconds:.2f} s", at_least=10)
    yield Figure("Their largest difference in a row's elpd or k",
                 np.abs(pointwise - own.pointwise).max(), "on the same draws", at_most=1e-6)
