"""Runs an exported script in the tools' environment, and leaves what it found in answer.json.

    run_python.py TOOL           the script as a program: its draws, by name
    run_python.py TOOL POINTS    a custom model's log density and gradient at each point
"""

import json
import runpy
import sys

import numpy as np

KEYS = ["p_a", "p_b"]


def draws(tool):
    script = runpy.run_path(f"model_{tool}.py", run_name="__main__")
    if tool == "pymc":
        reported = script["trace"].posterior["reported"].values
    else:
        reported = script["draws"]
    names = script["load_data"]()["_names"]
    return dict(zip(names, np.concatenate(reported).T.tolist(), strict=True))


def pymc_densities(script, points):
    with script["pm"].Model(coords={"name": KEYS}) as model:
        script["state_model"](script["load_data"]())
    function = model.compile_fn([model.logp(), model.dlogp()])
    return [np.hstack(function(dict(zip(KEYS, point)))).tolist() for point in points]


def numpyro_densities(script, points):
    jax, data = script["jax"], script["load_data"]()

    def density(point):
        values = dict(zip(KEYS, point))
        return script["numpyro"].infer.util.log_density(script["model"], (data,), {}, values)[0]

    function = jax.jit(jax.value_and_grad(density))
    return [np.hstack(function(np.array(point))).tolist() for point in points]


def main(tool, points=None):
    if points:
        densities = pymc_densities if tool == "pymc" else numpyro_densities
        answer = densities(runpy.run_path(f"model_{tool}.py"), json.loads(points))
    else:
        answer = draws(tool)
    with open("answer.json", "w") as file:
        json.dump(answer, file)


if __name__ == "__main__":
    main(*sys.argv[1:])
