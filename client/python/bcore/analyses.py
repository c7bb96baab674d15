"""From a table to an answer in one call."""

import os
from pathlib import Path
from typing import Any

import pandas as pd

from . import datasets
from .connection import Connection, current
from .datasets import Dataset
from .posterior import Fit, Loo, restore
from .problems import Json, pass_on_warnings
from .results import Clusters, Coreset, warn_of_verdict

# Which job an option is for. Any other belongs to the model, and the daemon checks it.
CORESET_OPTIONS = {"size", "target_kl", "algorithm", "max_iterations", "projection", "partition"}
SAMPLER_OPTIONS = {"method", "chains", "warmup", "draws", "target_accept", "max_depth", "interval",
                   "derived"}


def upload(data: Any, *, extends: Any = None) -> Dataset:
    """Stores a table, or a list or an iterator of its pieces, or finds a dataset by its id.

    With `extends`, which is any of those, gives a dataset of that one's rows and then these.
    """
    base = None if extends is None else upload(extends)
    if datasets.is_in_pieces(data):
        return datasets.join(base.connection if base else current(), base, data)
    if base:
        return datasets.add(base.connection, base, data)
    return data if isinstance(data, Dataset) else datasets.dataset_of(current(), data)


def take(options: Json, names: set[str]) -> Json:
    taken = {name: options.pop(name) for name in names & options.keys()}
    return {name: value for name, value in taken.items() if value is not None}


def job_on(dataset: Dataset, formula: str | None, family: str, options: Json) -> Json:
    common = take(options, {"seed", "missing"})
    return {"dataset": dataset.id, **common,
            "model": {"family": family, **({"formula": formula} if formula else {}), **options}}


def coreset(formula: str | None, data: Any, family: str = "linear", **options: Any) -> Coreset:
    """A few weighted rows with the posterior of all. `options` are the job's and the model's."""
    dataset, chosen = upload(data), take(options, CORESET_OPTIONS)
    spec = {"type": "coreset", **job_on(dataset, formula, family, options), **chosen}
    made = Coreset(dataset, *dataset.connection.run(spec))
    pass_on_warnings(made.result)
    warn_of_verdict(made.verdict)
    return made


def sample_until_good(connection: Connection, job: Json, chosen: Json,
                      sampler: Json) -> tuple[Json, Json]:
    for _ in range(2):
        used, made = connection.run({"type": "coreset", "algorithm": "auto", **job, **chosen})
        spec, result = connection.run({**sampler, "coreset": made["job"]})
        if result["quality"]["verdict"] == "good":  # more rows cure no fault of the chains
            return spec, result
        chosen = {"target_kl": used["target_kl"] / 10}
    return connection.run({**sampler, **job})


def fit(formula: str | None, data: Any, family: str = "linear", *, all_rows: bool = False,
        **options: Any) -> Fit:
    """Samples a model's posterior. `options` are the model's, the sampler's and the coreset's.

    If the coreset's verdict is not good, it tries one at a tenth of the KL, and then all rows. A
    coreset that options such as `size` describe is sampled whatever its verdict.
    """
    chosen, sampler = take(options, CORESET_OPTIONS), take(options, SAMPLER_OPTIONS)
    if all_rows and chosen:
        raise ValueError(f"{min(chosen)} is for a coreset, and all_rows builds none.")
    dataset = upload(data)
    run, job = dataset.connection.run, job_on(dataset, formula, family, options)
    sampler = {"type": "posterior", "seed": job.get("seed"), **sampler}
    if all_rows:
        spec, result = run({**sampler, **job})
    elif chosen.keys() - {"target_kl"}:
        _, described = run({"type": "coreset", **job, **chosen})
        spec, result = run({**sampler, "coreset": described["job"]})
    else:
        spec, result = sample_until_good(dataset.connection, job, chosen, sampler)

    types = {column["name"]: column["type"] for column in dataset.columns}
    response_type = types.get(result["resolved"].get("response"), "text")
    made = Fit(dataset.connection, spec, result, response_type, dataset.index())
    pass_on_warnings(result)
    warn_of_verdict(made.verdict)
    return made


def cluster(data: Any, columns: list[str] | None = None, **options: Any) -> Clusters:
    """Finds clusters and their number, in `columns` or else in every numeric one."""
    dataset = upload(data)
    spec = {"type": "dpmm", "dataset": dataset.id, "columns": columns, **options}
    made = Clusters(dataset, *dataset.connection.run(spec))
    pass_on_warnings(made.result)
    return made


def compare(*models: Fit | Loo, **named: Fit | Loo) -> pd.DataFrame:
    """Ranks models by cross-validation, the best first. Each is labelled by position or name."""
    given: dict[int | str, Fit | Loo] = dict([*enumerate(models), *named.items()])
    if len(given) < 2:
        raise ValueError("Give two or more models to compare.")
    connection = next(iter(given.values())).connection
    if any(model.connection.url != connection.url for model in given.values()):
        raise ValueError("Models must be on one daemon to be compared. A loaded fit has its own.")
    jobs = [(model.loo() if isinstance(model, Fit) else model).job for model in given.values()]
    _, result = connection.run({"type": "compare", "loo": jobs})
    pass_on_warnings(result)
    table = pd.DataFrame(result["models"])
    return table.set_axis(pd.Index(table["job"].map(dict(zip(jobs, given))), name="model"))


def load(path: str | os.PathLike[str]) -> Fit:
    """The fit that `Fit.save` wrote."""
    return restore(Path(path).read_bytes())
