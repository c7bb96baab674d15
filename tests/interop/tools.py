"""Runs the real tools on a folder of exports."""

import csv
import hashlib
import json
import os
import subprocess
from pathlib import Path

from harness import BUILD

HERE = Path(__file__).parent
ENV = Path(os.environ["INTEROP_ENV"])
CMDSTAN = ENV / "bin" / "cmdstan"
CACHE = BUILD / "interop"


def run(folder, *command):
    done = subprocess.run(list(map(str, command)), cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, (done.stdout[-3000:], done.stderr[-3000:])
    return done.stdout


def run_in_conda(folder, *command):
    return run(folder, os.environ["MICROMAMBA"], "run", "--prefix", ENV, "env", *command)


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


def stan_program(folder):
    """Unoptimised, because compiling takes far longer than sampling these few rows."""
    text = (folder / "model.stan").read_bytes()
    program = CACHE / f"stan_{hashlib.sha256(text).hexdigest()[:16]}"
    if not program.exists():
        CACHE.mkdir(exist_ok=True)
        program.with_suffix(".stan").write_bytes(text)
        run_in_conda(CMDSTAN, "MAKEFLAGS=", "CXXFLAGS=", "CPPFLAGS=-DNDEBUG", "make", "O=0",
                     "PRECOMPILED_HEADERS=true", program)
    return program


def stan_draws(folder):
    run(folder, stan_program(folder), "sample", "num_warmup=400", "num_samples=2500", "data",
        "file=stan.json", "init=stan.json", "random", "seed=1")
    columns = read_csv(folder / "output.csv")
    names = json.loads((folder / "stan.json").read_text())["_names"]
    assert f"reported.{len(names) + 1}" not in columns
    return {name: list(map(float, columns[f"reported.{j + 1}"])) for j, name in enumerate(names)}


def stan_densities(folder, points):
    (folder / "points.json").write_text(json.dumps({"params_r": points}))
    run(folder, stan_program(folder), "log_prob", "unconstrained_params=points.json", "data",
        "file=stan.json", "output", "sig_figs=17")
    return [list(map(float, row)) for row in zip(*read_csv(folder / "output.csv").values())]


def brms_draws(folder):
    run(folder, "env", f"R_MAKEVARS_USER={HERE / 'Makevars'}", "MAKEFLAGS=", "Rscript",
        HERE / "run_brms.R", CACHE)
    return answer_of(folder)


def python_answer(tool, folder, *points):
    """Optimising the C code of every function would take minutes, all for a few points."""
    flags = f"base_compiledir={CACHE / 'pytensor'}" + (",gcc__cxxflags=-O0 -g0" if points else "")
    run_in_conda(folder, f"PYTENSOR_FLAGS={flags}", "python", HERE / "run_python.py", tool,
                 *map(json.dumps, points))
    return answer_of(folder)


def r_diagnostics(folder):
    run(folder, "Rscript", HERE / "diagnose.R")
    return answer_of(folder)
