"""Each exported script, in its own tool, has the posterior that bcore has."""

from functools import partial

import numpy as np
import pytest
import tools
from cases import MODELS
from cmdstan import Program
from densities import log_jacobian

SAMPLERS = {"stan": lambda folder: Program(folder).draws(), "brms": tools.rstan_draws,
            "pymc": partial(tools.python_draws, "pymc"),
            "numpyro": partial(tools.python_draws, "numpyro")}
COMPARED_DRAWS = slice(0, 200, 40)


def pairs(cases):
    return [(tool, case) for case in cases for tool in SAMPLERS
            if tool != "brms" or MODELS[case]["family"] not in ("gaussian_mixture", "custom")]


@pytest.fixture(scope="module")
def at_draws():
    python = tools.PythonDensities()

    def in_tool(tool, folder, draws):
        if tool == "stan":
            return Program(folder).at_draws(draws)
        if tool == "brms":
            tools.run_in_conda(folder, "Rscript", tools.HERE / "write_brms.R")
            return Program(folder, "brms.stan", "brms.json", "brms-init.json").at_draws(draws)
        return python.at_draws(tool, folder, draws)

    yield in_tool
    python.process.communicate()


@pytest.mark.parametrize("tool, case", pairs(case for case in MODELS if case != "gaussian_mixture"))
def test_the_log_density_is_the_one_that_bcore_samples(export, at_draws, tool, case):
    folder, fit = export(case, draws=200, warmup=200, chains=1)
    names = [own["name"] for own in fit["parameters"]]
    chain = np.array(list(tools.read_csv(folder / "chain-1.csv").values()), float).T
    own, draws = chain[COMPARED_DRAWS, 0], chain[COMPARED_DRAWS, -len(names):]
    found = at_draws(tool, folder, draws.tolist())
    jacobians = [log_jacobian(MODELS[case], dict(zip(names, draw))) for draw in draws]
    gaps = np.add(found["densities"], jacobians) - own
    print(f"{tool} {case}: the log densities' gap varies by {np.ptp(gaps):.1e}")
    assert np.ptp(own) > 0.1 and np.ptp(gaps) < 1e-5
    for parameter, start in zip(fit["parameters"], found["start"], strict=True):
        assert abs(start - parameter["mean"]) < 3 * parameter["sd"], parameter["name"]


@pytest.mark.parametrize("tool, case", pairs(["multilevel", "gaussian_mixture"]))
def test_a_script_samples_that_posterior_as_it_is(export, tool, case):
    """With 1,000 effective draws, each limit is about five Monte Carlo errors. That of a
    standard deviation grows with the kurtosis, which a group's spread has much of."""
    folder, fit = export(case)
    for own, values in zip(fit["parameters"], SAMPLERS[tool](folder), strict=True):
        shift = abs(np.mean(values) - own["mean"]) / own["sd"]
        ratio = np.std(values) / own["sd"]
        print(f"{tool} {case} {own['name']}: mean off by {shift:.3f} sd, sd ratio {ratio:.3f}")
        kurtosis = np.mean((values - np.mean(values)) ** 4) / np.var(values) ** 2
        assert shift < 0.16 and abs(ratio - 1) < 0.12 * np.sqrt((kurtosis - 1) / 2)
        for field, share in {"q05": 0.05, "q50": 0.5, "q95": 0.95}.items():
            below = np.mean(np.less(values, own[field]))
            assert abs(below - share) < 0.16 * np.sqrt(share * (1 - share))
