"""A fitted model, and what can be asked of it."""

import os
from pathlib import Path
from typing import Any

import pandas as pd

from . import saving
from .connection import Connection
from .groups import of_smooths, population
from .inference_data import to_arviz
from .problems import Json
from .results import Result, summaries, verdict_sentence, warn_of_verdict


class Loo(Result):
    """Leave-one-out cross-validation on all rows."""

    def __init__(self, job: Result, index: pd.Index | None) -> None:
        super().__init__(job.connection, job.spec, job.result)
        self._index = index
        self.elpd_loo: float = job.result["elpd_loo"]
        self.se: float = job.result["se"]
        self.p_loo: float = job.result["p_loo"]
        self.pareto_k: dict[str, int] = {name: job.result["pareto_k"][name]
                                         for name in ("good", "bad", "very_bad")}

    def pointwise(self) -> pd.DataFrame:
        """Each row's `elpd_loo` and `pareto_k`."""
        return self._read_rows("pointwise.csv", self._index)

    def _headline(self) -> str:
        counts = ", ".join(f"{count:,} {name}" for name, count in self.pareto_k.items())
        return (f"elpd_loo {self.elpd_loo:.1f} (se {self.se:.1f}), p_loo {self.p_loo:.1f}. "
                f"Pareto k: {counts}.")


class Effects(Result):
    """What a variable does to the mean response. A table that does not apply is None."""

    def __init__(self, job: Result) -> None:
        super().__init__(job.connection, job.spec, job.result)
        self.predictions, self.contrasts, self.ratios, self.slopes = (
            pd.DataFrame(job.result[name]) if job.result.get(name) else None
            for name in ("predictions", "contrasts", "ratios", "slopes"))

    def _headline(self) -> str:
        what = "Contrasts" if self.slopes is None else "Mean slope"
        return f"{what} of {self.spec['variable']}, on the response's scale."

    def _table(self) -> pd.DataFrame | None:
        return self.contrasts if self.slopes is None else self.slopes


class Fit(Result):
    """A posterior. `verdict` says how close it is to that of all rows."""

    def __init__(self, connection: Connection, spec: Json, result: Json, response_type: str,
                 index: pd.Index | None = None) -> None:
        super().__init__(connection, spec, result)
        self.verdict: str = result.get("verdict", "unverified")
        self._response_type, self._index = response_type, index

    def summary(self) -> pd.DataFrame:
        """A row for each parameter, with the result's fields as columns."""
        warn_of_verdict(self.verdict)
        return summaries(self.result["parameters"])

    def derived(self) -> pd.DataFrame:
        """A row for each quantity that the option `derived` named."""
        warn_of_verdict(self.verdict)
        if not self.result.get("derived"):
            raise ValueError('Name quantities when fitting, as in derived={"ratio": "exp(x)"}.')
        return summaries(self.result["derived"])

    def draws(self) -> pd.DataFrame:
        """A column for each parameter, indexed by chain and draw, from 0."""
        warn_of_verdict(self.verdict)
        frame = self._read("draws.csv")
        index = pd.MultiIndex.from_arrays([frame.iloc[:, 0] - 1, frame.iloc[:, 1] - 1],
                                          names=["chain", "draw"])
        names = [parameter["name"] for parameter in self.result["parameters"]]
        return frame.iloc[:, 3:3 + len(names)].set_axis(names, axis=1).set_axis(index)

    def to_arviz(self) -> Any:
        """The draws and the sampler's statistics, as the DataTree that ArviZ works on."""
        chains = [self._read(f"chain-{chain + 1}.csv", comment="#",
                             usecols=lambda name: name.endswith("__"))
                  for chain in range(self.spec["chains"])]
        return to_arviz(self.draws(), chains, self.result["resolved"], self.verdict)

    def predict(self, data: Any, **options: Any) -> pd.DataFrame:
        """A row for each of `data`, under its label. Any scores are in `attrs["metrics"]`."""
        after, dataset = self._then("predict", data, options)
        # A class may be called NA or 007, so its text is kept until the gaps are known.
        classes = self.result["resolved"].get("classes")
        frame = after._read_rows("predictions.csv", dataset and dataset.index(),
                                 converters={"prediction": str} if classes else None, engine="c")
        if classes:
            frame["prediction"] = self._as_response(frame["prediction"], classes,
                                                    frame.iloc[:, -1].notna())
        frame.attrs["metrics"] = after.result.get("metrics")
        return frame

    def _as_response(self, texts: pd.Series, classes: list[str], known: pd.Series) -> Any:
        positions = pd.Index(classes).get_indexer(texts)
        positions[~known.to_numpy()] = -1
        if self._response_type == "text":
            return pd.Categorical.from_codes(positions, classes)
        if {name.lower() for name in classes} <= {"false", "true"}:
            values = pd.array([name.lower() == "true" for name in classes])
        else:
            values = pd.array(pd.to_numeric(classes))
        return values.take(positions, allow_fill=True)

    def _then(self, kind: str, data: Any, options: Json) -> tuple[Result, Any]:
        warn_of_verdict(self.verdict)
        return super()._then(kind, data, options)

    def loo(self, data: Any = None, **options: Any) -> Loo:
        """Cross-validation on the fit's own table, or on `data`."""
        after, dataset = self._then("loo", data, options)
        return Loo(after, dataset.index() if dataset else self._index)

    def effects(self, variable: str, values: Any = None, by: str | None = None, data: Any = None,
                **options: Any) -> Effects:
        """The mean response with a column set to each of `values`, and its contrasts or slope."""
        asked = {"variable": variable, "values": values, "by": by, **options}
        return Effects(self._then("effects", data, asked)[0])

    def predictive_check(self, by: str | None = None, data: Any = None,
                         **options: Any) -> pd.DataFrame:
        """Statistics of the response, beside those of tables drawn from the fit."""
        after, _ = self._then("predictive_check", data, {"by": by, **options})
        return pd.json_normalize(after.result["statistics"]).set_index("name")

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a file for `bcore.load`. It holds no table and no token."""
        saving.write_whole(Path(path), self._archive())

    def _archive(self) -> bytes:
        return saving.pack(self.connection, {"spec": self.spec, "result": self.result,
                                             "response_type": self._response_type})

    def __reduce__(self) -> tuple[Any, ...]:
        return restore, (self._archive(),)

    def _headline(self) -> str:
        rows = f"{self.result['rows']:,} rows"
        algorithm = self.result["resolved"].get("algorithm", "all")
        source = f"all {rows}" if algorithm == "all" else f"a coreset of {rows} ({algorithm})"
        return (f"A {self.result['resolved']['family']} model, from {source}. "
                + verdict_sentence(self.verdict))

    def _table(self) -> pd.DataFrame:
        parameters = self.result["parameters"]
        shown = population(self.result["resolved"], len(parameters))
        hidden = of_smooths(self.result["resolved"])
        return summaries([parameters[position] for position in shown if position not in hidden])

    def _notes(self) -> list[str]:
        groups = [f"{group['name']} has {group['levels']:,} levels, whose effects are in summary()."
                  for group in self.result["resolved"].get("groups") or []]
        smooths = [f"{smooth['name']} is a curve: see effects()."
                   for smooth in self.result["resolved"].get("smooths") or []]
        return groups + smooths + super()._notes()


def restore(archive: bytes) -> Fit:
    connection, saved = saving.unpack(archive)
    fit = Fit(connection, saved["spec"], saved["result"], saved["response_type"])
    warn_of_verdict(fit.verdict)
    return fit
