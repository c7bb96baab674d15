"""Runs a folder's Stan program in CmdStan: model.stan, or the one that brms wrote."""

import hashlib
import json

import densities
import numpy as np
from tools import CACHE, CMDSTAN, read_csv, run, run_in_conda


def compiled(source):
    """Unoptimised, because compiling takes far longer than anything else here."""
    text = source.read_bytes()
    program = CACHE / f"stan_{hashlib.sha256(text).hexdigest()[:16]}"
    if not program.exists():
        CACHE.mkdir(exist_ok=True)
        program.with_suffix(".stan").write_bytes(text)
        run_in_conda(CMDSTAN, "MAKEFLAGS=", "CXXFLAGS=", "CPPFLAGS=-DNDEBUG", "make", "O=0",
                     "PRECOMPILED_HEADERS=true", program)
    return program


def reported_of(columns):
    return np.array([values for name, values in columns.items() if name.startswith("reported.")],
                    float).T


class Program:
    """Its coordinates are its parameters, without what follows from a Cholesky factor's others."""

    def __init__(self, folder, source="model.stan", data="stan.json", init="stan.json"):
        self.folder, self.data, self.init = folder, data, init
        self.path = compiled(folder / source)
        about = json.loads(run(folder, CMDSTAN / "bin" / "stanc", "--info", source))
        self.first = self.call("sample", "algorithm=fixed_param", "num_samples=1")
        self.head = (folder / "output.csv").read_text().split("\nlp__")[0]
        self.free = [name for name in self.first
                     if name.split(".")[0] in about["parameters"] and is_free(name)]

    def call(self, *method):
        run(self.folder, self.path, *method, "data", f"file={self.data}", f"init={self.init}",
            "random", "seed=1", "output", "file=output.csv", "sig_figs=17")
        return read_csv(self.folder / "output.csv")

    def draws(self):
        return reported_of(self.call("sample", "num_warmup=400", "num_samples=2500")).T.tolist()

    def values_at(self, point):
        values = dict(zip(self.free, point))
        for name in filter(is_diagonal, self.first):
            row = name.rpartition(".")[0] + "."
            left = 1 - sum(value ** 2 for other, value in values.items() if other.startswith(row))
            values[name] = max(left, 0) ** 0.5
        return values

    def allows(self, point):
        return all(value > 1e-6 for name, value in self.values_at(point).items()
                   if is_diagonal(name) or name.startswith(("group_sd.", "sd_")))

    def write(self, points):
        rows = [",".join(repr(float(values.get(name, 0))) for name in self.first)
                for values in map(self.values_at, points)]
        (self.folder / "points.csv").write_text(
            "\n".join([self.head, ",".join(self.first), *rows, ""]))

    def report(self, points):
        self.write(points)
        return reported_of(self.call("generate_quantities", "fitted_params=points.csv"))

    def log_density(self, points):
        self.write(points)
        columns = self.call("log_prob", "constrained_params=points.csv", "jacobian=0")
        assert np.isfinite(np.array(list(columns.values()), float)).all(), "of the gradient"
        return np.array(columns["lp__"], float)

    def at_draws(self, draws):
        start = np.array([self.first[name][0] for name in self.free], float)
        return densities.at_draws(self.report, self.log_density, start, draws, self.allows)


def place_in_factor(name):
    return list(map(int, name.split(".")[1:])) if name.startswith("L_") else None


def is_free(name):
    row, column = place_in_factor(name) or (1, 0)
    return row > column


def is_diagonal(name):
    row, column = place_in_factor(name) or (1, 0)
    return row == column
