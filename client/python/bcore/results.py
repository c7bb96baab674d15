"""What jobs give back, as pandas frames."""

import html
import io
import os
from pathlib import Path
from typing import Any

import pandas as pd

from .connection import Connection
from .datasets import Dataset, dataset_of
from .problems import Json, VerdictWarning, pass_on_warnings, warn

MEANINGS = {"good": "The posterior is practically that of all rows.",
            "fair": "The posterior differs noticeably from that of all rows.",
            "poor": "The posterior is far from that of all rows. Do not rely on it.",
            "unverified": "These numbers may be far from the posterior of all rows."}
TABLE_STYLE: Json = {"max_rows": 60, "float_format": "{:.4g}".format}


def summaries(items: list[Json]) -> pd.DataFrame:
    frame = pd.DataFrame(items).set_index("name").rename_axis("parameter")
    return frame.fillna(float("nan")).infer_objects()


class Result:
    """A job that succeeded. `result` is the API's JSON, and `spec` the whole request."""

    def __init__(self, connection: Connection, spec: Json, result: Json) -> None:
        self.connection, self.spec, self.result = connection, spec, result

    @property
    def job(self) -> str:
        return str(self.result["job"])

    @property
    def warnings(self) -> list[str]:
        return list(self.result["warnings"])

    def write_files(self, folder: str | os.PathLike[str]) -> None:
        """Writes the job's files, such as report.html and a coreset's exports."""
        Path(folder).mkdir(parents=True, exist_ok=True)
        for name in self.result["files"]:
            Path(folder, Path(name).name).write_bytes(self.connection.file(self.job, name, False))

    def _read(self, name: str, **options: Any) -> pd.DataFrame:
        options = {"na_values": ["NA"], "float_precision": "round_trip", **options}
        return pd.read_csv(io.BytesIO(self.connection.file(self.job, name)),
                           keep_default_na=False, **options)

    def _read_rows(self, name: str, index: pd.Index | None, **options: Any) -> pd.DataFrame:
        """A file with `.row`, under the table's own labels."""
        frame = self._read(name, **options)
        rows = frame.pop(".row").to_numpy()
        return frame.set_axis(pd.Index(rows) if index is None else index[rows])

    def _then(self, kind: str, data: Any, options: Json) -> tuple["Result", Dataset | None]:
        """Runs a job that has this one as its `fit`."""
        dataset = None if data is None else dataset_of(self.connection, data)
        spec = {"type": kind, "fit": self.job, "dataset": dataset and dataset.id, **options}
        given = {name: value for name, value in spec.items() if value is not None}
        after = Result(self.connection, *self.connection.run(given))
        pass_on_warnings(after.result)
        return after, dataset

    def _headline(self) -> str:
        return f"A {self.result['type']} job, {self.job}."

    def _table(self) -> pd.DataFrame | None:
        return None

    def _notes(self) -> list[str]:
        return [f"Warning: {warning}" for warning in self.warnings]

    def __repr__(self) -> str:
        table = self._table()
        shown = [] if table is None else [table.to_string(**TABLE_STYLE)]
        return "\n\n".join([self._headline(), *shown, *self._notes()])

    def _repr_html_(self) -> str:
        table = self._table()
        parts = [f"<p><b>{html.escape(self._headline())}</b></p>",
                 "" if table is None else table.to_html(**TABLE_STYLE),
                 *(f"<p>{html.escape(note)}</p>" for note in self._notes())]
        if "report.html" in self.result["files"]:
            report = html.escape(self.connection.file(self.job, "report.html").decode())
            parts.append(f'<iframe title="Plots" sandbox="allow-scripts" srcdoc="{report}" '
                         'style="width: 100%; height: 40em; border: 0"></iframe>')
        return "\n".join(parts)


def verdict_sentence(verdict: str) -> str:
    return f"Verdict: {verdict}. {MEANINGS.get(verdict, '')}"


def warn_of_verdict(verdict: str) -> None:
    if verdict != "good":
        warn(verdict_sentence(verdict), VerdictWarning)


class Coreset(Result):
    """`rows` are the chosen rows under their own labels, each with its `.weight`."""

    def __init__(self, dataset: Dataset, spec: Json, result: Json) -> None:
        super().__init__(dataset.connection, spec, result)
        self.verdict: str = result["quality"]["verdict"]
        self.kl: float | None = result["quality"]["kl"]
        self.rows: pd.DataFrame = \
            dataset.table.take(result["indices"]) if dataset.table else self._stored(dataset)
        self.weights = pd.Series(result["weights"], self.rows.index, float, ".weight")
        self.rows[".weight"] = self.weights.to_numpy()

    def _stored(self, dataset: Dataset) -> pd.DataFrame:
        text = [column["name"] for column in dataset.columns if column["type"] == "text"]
        return self._read_rows("coreset.csv", None, dtype=dict.fromkeys(text, str))

    def summary(self) -> pd.DataFrame:
        """Each parameter's mean and standard deviation, from all rows and from these."""
        return summaries(self.result["quality"]["parameters"])

    def _headline(self) -> str:
        return (f"A coreset of {self.result['size']:,} of {self.result['rows']:,} rows "
                f"({self.result['resolved']['algorithm']}). " + verdict_sentence(self.verdict))

    def _table(self) -> pd.DataFrame | None:
        return self.summary() if self.result["quality"]["parameters"] else None

    def _notes(self) -> list[str]:
        quality = self.result["quality"]
        source = ("a short NUTS run" if quality.get("parameters_from") == "draws"
                  else "the two Laplace approximations")
        told = [f"These figures are from {source}."] if quality["parameters"] else []
        return told + super()._notes()


class Clusters(Result):
    """`labels` has each row's `cluster`, its `probability`, and the row's `log_density`."""

    def __init__(self, dataset: Dataset, spec: Json, result: Json) -> None:
        super().__init__(dataset.connection, spec, result)
        self.labels = self._read_rows("labels.csv", dataset.index(), dtype={"cluster": "Int64"})

    def summary(self) -> pd.DataFrame:
        """Each cluster's weight, rows and mean."""
        names = [f"mean[{name}]" for name in self.result["resolved"]["columns"]]
        rows = [[each["weight"], each["rows"], *each["mean"]] for each in self.result["clusters"]]
        return pd.DataFrame(rows, columns=["weight", "rows", *names]).rename_axis("cluster")

    def predict(self, data: Any, **options: Any) -> pd.DataFrame:
        """The `labels` of other rows."""
        after, dataset = self._then("predict", data, options)
        return after._read_rows("predictions.csv", dataset and dataset.index(),
                                dtype={"cluster": "Int64"})

    def _headline(self) -> str:
        return f"{len(self.result['clusters'])} clusters in {self.result['rows']:,} rows."

    def _table(self) -> pd.DataFrame:
        return self.summary()
