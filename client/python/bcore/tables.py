"""The user's table, whichever library holds it."""

import os
from collections.abc import Iterator, Sequence
from typing import Any, Protocol

import pandas as pd

from . import columns
from .problems import Json


class Table(Protocol):
    columns: list[Json]
    rows: int
    identity: str | None  # stands for the content, where reading that twice would be slow

    def pieces(self) -> Iterator[list[pd.Series]]:
        """Each column's next rows."""

    def index(self) -> pd.Index:
        """The rows' labels."""

    def take(self, rows: Sequence[int]) -> pd.DataFrame:
        """The rows at these ascending positions, with their labels and types."""


class FrameTable:
    identity: str | None = None

    def __init__(self, frame: pd.DataFrame) -> None:
        self.frame, self.rows = frame, len(frame)
        self.columns = [{"name": str(name), **columns.describe(values)}
                        for name, values in frame.items()]

    def pieces(self) -> Iterator[list[pd.Series]]:
        whole = [values for _, values in self.frame.items()]
        step = columns.batch_rows(self.columns)
        for start in range(0, self.rows, step):
            yield [values.iloc[start:start + step] for values in whole]

    def index(self) -> pd.Index:
        return self.frame.index

    def take(self, rows: Sequence[int]) -> pd.DataFrame:
        return self.frame.iloc[list(rows)].copy()


def table_of(data: Any) -> Table:
    table: Table
    if isinstance(data, pd.DataFrame):
        table = FrameTable(data)
    elif isinstance(data, (str, os.PathLike)) or hasattr(data, "__arrow_c_stream__"):
        try:
            from .arrow import ArrowTable
        except ModuleNotFoundError as error:
            raise ImportError("Polars, Arrow and Parquet tables need pyarrow.") from error
        table = ArrowTable(data)
    else:
        raise TypeError("The data must be a pandas or Polars frame, an Arrow table or the path of "
                        f"a Parquet file, not a {type(data).__name__}.")
    if not table.columns:
        raise ValueError("The table has no columns.")
    return table
