"""Each exported script, in its own tool, has the posterior that bcore has."""

import statistics
from functools import partial

import pytest
import tools
from cases import IN_BRMS, SAMPLED

PYTHON_TOOLS = {tool: partial(tools.python_answer, tool) for tool in ("pymc", "numpyro")}
SAMPLERS = {"stan": tools.stan_draws, "brms": tools.brms_draws, **PYTHON_TOOLS}
DENSITIES = {"stan": tools.stan_densities, **PYTHON_TOOLS}


@pytest.mark.parametrize("tool, case", [(tool, case) for tool in SAMPLERS
                                        for case in (IN_BRMS if tool == "brms" else SAMPLED)])
def test_the_posterior_agrees(export, tool, case):
    """With 1,000 effective draws, each limit is about five Monte Carlo errors."""
    folder, fit = export(case)
    draws = SAMPLERS[tool](folder)
    for own, (name, values) in zip(fit["parameters"], draws.items(), strict=True):
        assert name in (own["name"], ascii(own["name"]))
        shift = abs(statistics.fmean(values) - own["mean"]) / own["sd"]
        ratio = statistics.stdev(values) / own["sd"]
        print(f"{tool} {case} {name!a}: mean off by {shift:.3f} sd, sd ratio {ratio:.3f}")
        assert shift < 0.16 and abs(ratio - 1) < 0.12


@pytest.mark.parametrize("tool", DENSITIES)
def test_every_function_has_the_same_values_and_gradient(export, tool):
    folder, _ = export("every_function", draws=12, chains=1, warmup=50)
    chain = tools.read_csv(folder / "chain-1.csv")
    points = [[float(a), float(b)] for a, b in zip(chain["a"], chain["b"])]
    (a, b), step = points[0], 1e-6
    around = [[a + step, b], [a - step, b], [a, b + step], [a, b - step]]
    *found, right, left, up, down = DENSITIES[tool](folder, points + around)
    gaps = [row[0] - float(own) for row, own in zip(found, chain["lp__"], strict=True)]
    assert len(set(chain["lp__"])) > 5
    assert max(gaps) - min(gaps) < 1e-9
    slopes = [(right[0] - left[0]) / (2 * step), (up[0] - down[0]) / (2 * step)]
    assert found[0][1:] == pytest.approx(slopes, abs=1e-5)
