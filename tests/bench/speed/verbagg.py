"""A crossed logistic model on all rows of lme4's VerbAgg, against CmdStan with the program that
brms writes: one chain each with its default warm-up and 1,000 draws, in processor seconds."""

from __future__ import annotations

import resource
import subprocess
from argparse import Namespace
from pathlib import Path
from typing import Iterator

from harness import BUILD
from measure import Figure, cpu_seconds, running

from .sampling import in_conda, least_ess

FORMULA = "r2 ~ Anger + Gender + btype + situ + (1 | id) + (1 | item)"
FOLDER = BUILD / "bench"
# What brms keeps of its program's variables, and bcore reports too.
IN_BRMS = r"b\[|b_Intercept|sd_|r_"


def run_cmdstan(conda: Path, chain: Path) -> float:
    program = FOLDER / "verbagg"
    if not program.exists():
        in_conda(conda, "Rscript", Path(__file__).with_suffix(".R"), FOLDER, FORMULA)
        in_conda(conda, "make", "-C", conda / "bin/cmdstan", "STAN_NO_RANGE_CHECKS=1", program)
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([program, "sample", "random", "seed=1", "data", f"file={program}.json", "output",
                    f"file={chain}"], check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def run_bcore(table: Path, chain: Path) -> float:
    with running("--threads", 1) as daemon:
        dataset = daemon.upload(table.read_text())
        before = cpu_seconds(daemon)
        posterior = daemon.run("posterior", dataset=dataset, chains=1,
                               model={"family": "logistic", "formula": FORMULA})
        spent = cpu_seconds(daemon) - before
        chain.write_text(daemon.file(posterior, "chain-1.csv"))
        return spent


def against_brms(options: Namespace) -> Iterator[Figure]:
    if not options.conda:
        print("Skipped brms: it comes from conda-forge, which needs micromamba on the PATH.")
        return
    FOLDER.mkdir(exist_ok=True)
    table, ours, theirs = (FOLDER / f"verbagg{end}.csv" for end in ("", "-bcore", "-stan"))
    subprocess.run(["Rscript", "-e", "write.csv(lme4::VerbAgg, 'verbagg.csv', row.names = FALSE)"],
                   cwd=FOLDER, check=True)
    own, peer = run_bcore(table, ours), run_cmdstan(options.conda, theirs)
    own_ess, peer_ess = least_ess(options.conda, ours), least_ess(options.conda, theirs, IN_BRMS)
    yield Figure("VerbAgg's effective draws a second, over brms's",
                 own_ess / own / (peer_ess / peer),
                 f"{own_ess:.0f} in {own:.2f} s, and {peer_ess:.0f} in {peer:.1f} s", at_least=10)
