"""Runs exported scripts in the tools' environment.

    run_python.py TOOL    the folder's script as a program. Its draws go to answer.json
    run_python.py         answers each line of [tool, folder, draws] with densities.at_draws
"""

import json
import runpy
import sys
import traceback
from pathlib import Path

import densities
import numpy as np


def sample(tool):
    script = runpy.run_path(f"model_{tool}.py", run_name="__main__")
    if tool == "pymc":
        reported = script["trace"].posterior["reported"].values
    else:
        reported = script["draws"]
    return np.concatenate(reported).T.tolist()


def in_pymc(script, data):
    """Its reported values, its log density with the gradient, and its first point."""
    pm = script["pm"]
    with pm.Model(coords={"name": data["_names"]}) as model:
        script["state_model"](data)
    for variable in model.free_RVs:
        model.set_initval(variable, np.float64(data[variable.name]))
    start = pm.blocking.DictToArrayBijection.map(model.initial_point())

    def compiled(outputs):
        function = model.compile_fn(outputs, inputs=model.value_vars, on_unused_input="ignore")
        return lambda points: np.array([
            np.hstack(function(pm.blocking.DictToArrayBijection.rmap(start._replace(data=point))))
            for point in points])

    # model.dlogp would merge sums into one of more operands than PyTensor can add without C.
    density = model.logp()
    slopes = [slope.ravel() for slope in script["pytensor"].grad(density, model.value_vars)]
    return (compiled(model.replace_rvs_by_values([model["reported"]])),
            compiled([density, *slopes]), start.data)


def in_numpyro(script, data):
    from jax import jit, value_and_grad, vmap
    from jax.flatten_util import ravel_pytree
    from numpyro.infer import util

    def model():
        script["model"](data)

    mode = {key: 1.0 * value for key, value in data.items() if not key.startswith("_")}
    sites = script["numpyro"].handlers.trace(
        script["numpyro"].handlers.substitute(model, mode)).get_trace()
    start, unravel = ravel_pytree({
        name: util.biject_to(site["fn"].support).inv(site["value"]) for name, site in sites.items()
        if site["type"] == "sample" and not site["is_observed"]})
    report = jit(vmap(lambda point: util.constrain_fn(model, (), {}, unravel(point),
                                                      return_deterministic=True)["reported"]))
    density = jit(value_and_grad(lambda z: -util.potential_energy(model, (), {}, unravel(z))))
    return (lambda points: np.array(report(points)),
            lambda points: np.array([np.hstack(density(point)) for point in points]),
            np.array(start))


def at_draws(tool, folder, draws):
    path = Path(folder, f"model_{tool}.py")
    script = runpy.run_path(str(path))
    data = script["load_data"]()
    report, differentiate, start = (in_pymc if tool == "pymc" else in_numpyro)(script, data)
    # PyTensor ends the series of each row's derivative by a gamma's shape at 1e-6.
    series_error = 1e-6 * data["weights"].sum() if "pt.gammaincc" in path.read_text() else 0

    def log_density(points):
        """Checks the gradient on the way, along one direction."""
        found, step = differentiate(points), 1e-6 * np.cos(np.arange(points.shape[1]))
        up, down = differentiate(np.array([points[0] + step, points[0] - step]))[:, 0]
        np.testing.assert_allclose(found[0, 1:] @ step, (up - down) / 2, rtol=1e-5,
                                   atol=1e-10 + 1e-6 * series_error)
        return found[:, 0]

    return densities.at_draws(report, log_density, start, draws)


def serve():
    answers, sys.stdout = sys.stdout, sys.stderr
    for line in sys.stdin:
        try:
            answer = at_draws(*json.loads(line))
        except Exception:
            answer = {"failure": traceback.format_exc()[-4000:]}
        print(json.dumps(answer), file=answers, flush=True)


if __name__ == "__main__":
    if len(sys.argv) == 1:
        serve()
    else:
        with open("answer.json", "w") as file:
            json.dump(sample(sys.argv[1]), file)
