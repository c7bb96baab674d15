"""A coreset and then NUTS, against CmdStan's NUTS on all rows: one chain of 1,000 + 1,000 each."""

from __future__ import annotations

import json
import re
import shutil
import subprocess
import tempfile
from argparse import Namespace
from pathlib import Path
from typing import Iterator

import numpy as np
import pandas as pd
from harness import BUILD
from measure import LOGISTIC, Figure, fastest, logistic_table, running, upload_array

MODEL = Path(__file__).with_name("logistic.stan")


def in_conda(conda: Path, *command: object) -> None:
    subprocess.run(["micromamba", "run", "-p", str(conda), *map(str, command)], check=True,
                   stdout=subprocess.DEVNULL)


def least_ess(conda: Path, chain: Path, names: str = "") -> float:
    """By CmdStan's own estimate, for both samplers. `names` is a pattern of those that count."""
    table = chain.with_suffix(".summary")
    in_conda(conda, conda / "bin/cmdstan/bin/stansummary", "--csv_filename", table, chain)
    rows = pd.read_csv(table, comment="#")
    return rows["ESS_bulk"][~rows["name"].str.endswith("__") & rows["name"].str.match(names)].min()


def run_cmdstan(conda: Path, table: np.ndarray, chain: Path) -> float:
    """Seconds of warm-up and sampling, by its own clock: no compiling and no reading of data."""
    program = BUILD / "bench" / MODEL.stem
    program.parent.mkdir(exist_ok=True)
    shutil.copy2(MODEL, program.parent)
    in_conda(conda, "make", "-C", conda / "bin/cmdstan", "STAN_NO_RANGE_CHECKS=1", program)
    x, y = table[:, :-1], table[:, -1].astype(int)
    data = chain.with_suffix(".json")
    data.write_text(json.dumps({"N": len(x), "K": x.shape[1], "y": y.tolist(),
                                "X": ((x - x.mean(axis=0)) / x.std(axis=0)).tolist()}))
    in_conda(conda, program, "sample", "random", "seed=1", "data", f"file={data}",
             "output", f"file={chain}")
    return float(re.findall(r"([\d.]+) seconds \(Total\)", chain.read_text())[0])


def run_bcore(table: np.ndarray, chain: Path) -> float:
    with running("--threads", 1) as daemon:
        dataset = upload_array(daemon, table)

        def both_jobs() -> None:
            coreset = daemon.run("coreset", dataset=dataset, model=LOGISTIC)
            posterior = daemon.run("posterior", coreset=coreset["job"], chains=1)
            assert posterior["verdict"] == "good"
            chain.write_text(daemon.file(posterior, "chain-1.csv"))

        return fastest(both_jobs)


def against_cmdstan(options: Namespace) -> Iterator[Figure]:
    if not options.conda:
        print("Skipped CmdStan: it comes from conda-forge, which needs micromamba on the PATH.")
        return
    table = logistic_table(100_000)
    with tempfile.TemporaryDirectory() as folder:
        ours, theirs = Path(folder, "bcore.csv"), Path(folder, "stan.csv")
        own, peer = run_bcore(table, ours), run_cmdstan(options.conda, table, theirs)
        own_ess, peer_ess = least_ess(options.conda, ours), least_ess(options.conda, theirs)
    yield Figure("Effective draws a second, over CmdStan's", own_ess / own / (peer_ess / peer),
                 f"{own_ess:.0f} in {own:.3f} s, and {peer_ess:.0f} in {peer:.1f} s", at_least=100)
