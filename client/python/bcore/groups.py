"""Where the levels' effects are among a posterior's parameters."""

import numpy as np

from .problems import Json


def positions(group: Json) -> slice:
    """Level by level, with the terms fastest."""
    return slice(group["first"], group["first"] + group["levels"] * len(group["terms"]))


def population(resolved: Json, count: int) -> list[int]:
    """The positions of all other parameters."""
    kept = np.ones(count, bool)
    for group in resolved.get("groups") or []:
        kept[positions(group)] = False
    return list(np.flatnonzero(kept))


def of_smooths(resolved: Json) -> set[int]:
    """The positions of the smooths' coefficients."""
    return {smooth["first"] + column for smooth in resolved.get("smooths") or []
            for column in range(smooth["columns"])}
