"""s(x) beside mgcv::gam on the same simulated tables, for its error and its intervals' coverage."""

import subprocess
from pathlib import Path

import numpy as np
import pytest
from harness import Daemon, to_csv

GRID, TABLES = np.linspace(0.02, 0.98, 49), 10
LINKS = {"gaussian": lambda mean: mean, "poisson": np.log}


def curve(x):
    """Gu and Wahba's test function, with a sharp peak and a low one."""
    return (0.2 * x**11 * (10 * (1 - x))**6 + 10 * (10 * x)**3 * (1 - x)**10) / 4


def simulate(family, rows, seed):
    random = np.random.default_rng(seed)
    x = random.uniform(0, 1, rows)
    y = random.normal(curve(x), 0.5) if family == "gaussian" else random.poisson(np.exp(curve(x)))
    return to_csv(["x", "y"], zip(x, y))


def own_curve(daemon, family, table):
    model = {"family": family.replace("gaussian", "linear"), "formula": "y ~ s(x)"}
    coreset = daemon.run("coreset", dataset=daemon.upload(table), model=model)
    fit = daemon.run("posterior", coreset=coreset["job"])
    assert fit["verdict"] == "good", fit["warnings"]
    found = daemon.run("effects", fit=fit["job"], variable="x", values=list(GRID), draws=400)
    return [[LINKS[family](at[key]) for at in found["predictions"]]
            for key in ("mean", "lower", "upper")]


def gam_curves(folder, family, tables):
    paths = [folder / f"{number}.csv" for number in range(len(tables) + 1)]
    for path, text in zip(paths, [to_csv(["x"], zip(GRID)), *tables]):
        path.write_text(text)
    printed = subprocess.run(["Rscript", Path(__file__).with_name("gam.R"), family, "20", *paths],
                             check=True, capture_output=True, text=True).stdout
    mean, error = np.array(printed.split(), float).reshape(len(tables), 2, -1).swapaxes(0, 1)
    return np.stack([mean, mean - 1.645 * error, mean + 1.645 * error], axis=1)


def figures(curves):
    mean, lower, upper = np.swapaxes(curves, 0, 1)
    truth = curve(GRID)
    return (np.sqrt(np.mean((mean - truth)**2)), np.mean((lower < truth) & (truth < upper)),
            np.mean(upper - lower))


@pytest.mark.parametrize("family, rows", [("gaussian", 400), ("poisson", 5000)])
def test_a_smooth_is_as_good_as_mgcvs(tmp_path, family, rows):
    tables = [simulate(family, rows, seed) for seed in range(TABLES)]
    daemon = Daemon(tmp_path / "daemon", "--threads", 2).start()
    try:
        own = figures([own_curve(daemon, family, table) for table in tables])
    finally:
        daemon.stop()
    theirs = figures(gam_curves(tmp_path, family, tables))
    print(f"{family}: error, coverage and width {np.round(own, 3)}; mgcv {np.round(theirs, 3)}")
    assert own[0] < 1.1 * theirs[0] and own[1] > 0.87 and own[2] < 1.1 * theirs[2]
