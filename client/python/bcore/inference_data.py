"""Draws as ArviZ wants them."""

from typing import Any

import numpy as np
import pandas as pd

from .groups import population, positions
from .problems import Json

STATISTICS = {"lp__": ("lp", float), "accept_stat__": ("acceptance_rate", float),
              "stepsize__": ("step_size", float), "treedepth__": ("tree_depth", int),
              "n_leapfrog__": ("n_steps", int), "divergent__": ("diverging", bool),
              "energy__": ("energy", float)}


def to_arviz(draws: pd.DataFrame, chains: list[pd.DataFrame], resolved: Json, verdict: str) -> Any:
    import arviz

    taken = {"chain", "draw"}

    def free(name: str) -> str:
        name = name.replace("/", "_")  # a DataTree takes it for a path
        while name in taken:
            name += "_"
        taken.add(name)
        return name

    values = draws.to_numpy().reshape(len(chains), -1, draws.shape[1])
    posterior = {free(draws.columns[j]): values[:, :, j]
                 for j in population(resolved, draws.shape[1])}
    coords, dims = {}, {}
    for group in resolved.get("groups") or []:
        name, level, term = (free(form.format(group["name"]))
                             for form in ("r_{}", "{}_level", "{}_term"))
        effects = values[:, :, positions(group)]
        posterior[name] = effects.reshape(*values.shape[:2], group["levels"], len(group["terms"]))
        coords.update({level: resolved["levels"][group["name"]], term: group["terms"]})
        dims[name] = [level, term]
    statistics = {name: np.stack([chain[column].to_numpy(kind) for chain in chains])
                  for column, (name, kind) in STATISTICS.items() if column in chains[0]}
    tree = arviz.from_dict({"posterior": posterior, "sample_stats": statistics}, coords=coords,
                           dims=dims)
    tree["posterior"].attrs.update(inference_library="bcore", verdict=verdict)
    return tree
