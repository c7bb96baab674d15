"""Runs the real tools on a folder of exports."""

import csv
import json
import os
import subprocess
from pathlib import Path

from harness import BUILD

HERE = Path(__file__).parent
ENV = Path(os.environ["INTEROP_ENV"])
CMDSTAN = ENV / "bin" / "cmdstan"
CACHE = BUILD / "interop"
IN_CONDA = [os.environ["MICROMAMBA"], "run", "--prefix", ENV, "env"]


def run(folder, *command):
    done = subprocess.run(list(map(str, command)), cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout


def run_in_conda(folder, *command):
    return run(folder, *IN_CONDA, *command)


def read_csv(path):
    """Its columns by name, as text, without Stan's comments."""
    with open(path, newline="") as file:
        header, *rows = csv.reader(line for line in file if not line.startswith("#"))
    return dict(zip(header, zip(*rows)))


def answer_of(folder):
    """What the last driver left there."""
    path = folder / "answer.json"
    answer = json.loads(path.read_text(encoding="utf-8"))
    path.unlink()
    return answer


def rstan_draws(folder):
    run(folder, "env", f"R_MAKEVARS_USER={HERE / 'Makevars'}", "MAKEFLAGS=", "Rscript",
        HERE / "run_brms.R", CACHE)
    return answer_of(folder)


def python_draws(tool, folder):
    run_in_conda(folder, f"PYTENSOR_FLAGS=base_compiledir={CACHE / 'pytensor'}", "python",
                 HERE / "run_python.py", tool)
    return answer_of(folder)


def r_diagnostics(folder):
    run(folder, "Rscript", HERE / "diagnose.R")
    return answer_of(folder)


class PythonDensities:
    """One process for all cases, because importing a tool takes longer than a case."""

    def __init__(self):
        command = [*IN_CONDA, "PYTENSOR_FLAGS=cxx=,optimizer=None", "python",
                   HERE / "run_python.py"]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                        text=True)

    def at_draws(self, tool, folder, draws):
        print(json.dumps([tool, str(folder), draws]), file=self.process.stdin, flush=True)
        answer = json.loads(self.process.stdout.readline())
        assert "failure" not in answer, answer["failure"]
        return answer
