"""Multilevel posteriors of 4 × 1,000 draws, from the stored table, against lme4's estimate."""

from __future__ import annotations

import subprocess
import tempfile
import time
from argparse import Namespace
from pathlib import Path
from typing import Iterator, NamedTuple

from harness import Daemon
from measure import Figure, peak_megabytes, running, upload_array

from .wide import table_of_levels


class Fit(NamedTuple):
    seconds: float
    share: float
    least_ess: float

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.share:.2%} of the rows, ESS {self.least_ess:.0f}"


def fit(daemon: Daemon, dataset: str, family: str, formula: str) -> Fit:
    start = time.perf_counter()
    coreset = daemon.run("coreset", dataset=dataset, model={"family": family, "formula": formula})
    posterior = daemon.run("posterior", coreset=coreset["job"])
    took = time.perf_counter() - start
    least_ess = min(row["ess_bulk"] for row in posterior["parameters"])
    assert posterior["verdict"] == "good" and least_ess >= 400, posterior["warnings"]
    return Fit(took, coreset["size"] / coreset["rows"], least_ess)


def beside_lme4(table: Path, family: str, formula: str, call: str) -> tuple[Fit, float]:
    with running("--threads", 1) as daemon:
        own = fit(daemon, daemon.upload(table), family, formula)
    script = ("suppressMessages(library(lme4)); rows <- read.csv(commandArgs(TRUE));"
              f"model <- {formula}; cat(system.time({call})[['elapsed']])")
    return own, float(subprocess.check_output(["Rscript", "-e", script, table]))


def flights(options: Namespace) -> Iterator[Figure]:
    if not options.flights:
        print("Skipped the year of flights: give its path, as in `make bench FLIGHTS=flights.csv`.")
        return
    own, peer = beside_lme4(
        options.flights, "logistic", "I(arr_delay > 15) ~ hour + log(distance) + origin"
        " + (1 | date) + (1 | dest) + (1 | carrier)",
        "glmer(model, rows, binomial, nAGQ = 0, control = glmerControl(calc.derivs = FALSE))")
    yield Figure(f"Flights, over glmer's {peer:.1f} s", own.seconds / peer, str(own), 1)
    yield Figure("Its share of the rows", own.share, "in the coreset", 0.05)


def insteval(_: Namespace) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["Rscript", "-e", "write.csv(lme4::InstEval, 't.csv', row.names = FALSE)"],
                       cwd=folder, check=True)
        own, peer = beside_lme4(
            Path(folder, "t.csv"), "linear", "y ~ service + (1 | s) + (1 | d) + (1 | dept)",
            "lmer(model, rows, control = lmerControl(calc.derivs = FALSE))")
    yield Figure(f"InstEval, over lmer's {peer:.1f} s", own.seconds / peer, str(own), 5)


def many_groups(_: Namespace) -> Iterator[Figure]:
    fits: list[Fit] = []
    for groups in (1000, 10_000):
        with running("--threads", 1) as daemon:
            dataset = upload_array(daemon, table_of_levels(1000 * groups, groups))
            memory = peak_megabytes(daemon, lambda: fits.append(
                fit(daemon, dataset, "logistic", "x5 ~ x1 + x2 + x3 + (1 | x4)")))
    yield Figure("10M rows in 10,000 groups, over 1M in 1,000", fits[1].seconds / fits[0].seconds,
                 f"{fits[1]}; and {fits[0]}", 11)
    yield Figure("Their MB beyond the mapped columns", memory, "the whole daemon", 2000)
