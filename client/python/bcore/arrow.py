"""Arrow tables, Polars frames and Parquet files, a batch at a time. This needs pyarrow."""

import os
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from . import columns
from .problems import Json, warn

# Without these, a gap would turn integers into floats.
NULLABLE = {pa.bool_(): pd.BooleanDtype(), pa.uint64(): pd.UInt64Dtype(),
            **{kind: pd.Int64Dtype() for kind in (pa.int8(), pa.int16(), pa.int32(), pa.int64(),
                                                  pa.uint8(), pa.uint16(), pa.uint32())}}


def to_series(values: pa.Array) -> pd.Series:
    if pa.types.is_dictionary(values.type):  # which may hold views, that pandas cannot take
        values = values.dictionary.cast(plain_type(values.type.value_type)).take(values.indices)
    return values.to_pandas(types_mapper=NULLABLE.get, date_as_object=False)


def plain_type(kind: pa.DataType) -> pa.DataType:
    if pa.types.is_dictionary(kind):
        return pa.dictionary(pa.int32(), plain_type(kind.value_type), kind.ordered)
    return pa.large_string() if kind == pa.string_view() else kind


class ArrowTable:
    def __init__(self, data: Any) -> None:
        self.identity: str | None = None
        self.file: pq.ParquetFile | None = None
        if isinstance(data, (str, os.PathLike)):
            facts = os.stat(data)
            self.identity = repr((facts.st_dev, facts.st_ino, facts.st_size, facts.st_ctime_ns))
            self.file = pq.ParquetFile(data, buffer_size=1 << 20, pre_buffer=False)
            self.schema, self.rows = self.file.schema_arrow, self.file.metadata.num_rows
        else:
            self.table = pa.table(data)
            self.schema, self.rows = self.table.schema, self.table.num_rows
        self.labels = (self.schema.pandas_metadata or {}).get("index_columns", [])
        self.columns: list[Json] = []
        for field in self.schema:
            if pa.types.is_nested(field.type):
                warn(f'Column "{field.name}" is left out, since no model can use {field.type}.')
            elif field.name not in self.labels:
                self.columns.append({"name": field.name, **self._describe(field)})

    def _batches(self, names: list[str], rows: int = 1 << 16) -> Iterator[pa.RecordBatch]:
        if self.file:
            return iter(self.file.iter_batches(rows, columns=names, use_threads=False))
        return iter(self.table.select(names).to_batches(rows))

    def _describe(self, field: pa.Field) -> Json:
        kind = field.type
        parts = (batch.column(0) for batch in self._batches([field.name])) \
            if pa.types.is_dictionary(kind) or kind == pa.uint64() else ()
        if pa.types.is_dictionary(kind):
            # Only an ordered dictionary's order, or one from pandas, was chosen by anyone.
            if not (kind.ordered or self.schema.pandas_metadata):
                return {"type": "text"}
            levels = dict.fromkeys(str(level) for part in parts
                                   for level in part.dictionary.to_pylist() if level is not None)
            return {"type": "text", "levels": list(levels)}
        if kind == pa.uint64():
            fits = all((pc.max(part).as_py() or 0) <= columns.INT64.max for part in parts)
            return {"type": "int64" if fits else "text"}
        if pa.types.is_decimal(kind) or pa.types.is_null(kind):
            return {"type": "float64"}
        empty = to_series(pa.array([], kind))
        return {"type": "text"} if empty.dtype == object else columns.describe(empty)

    def pieces(self) -> Iterator[list[pd.Series]]:
        names = [column["name"] for column in self.columns]
        for batch in self._batches(names, columns.batch_rows(self.columns)):
            yield [to_series(values) for values in batch.columns]

    def index(self) -> pd.Index:
        if not self.labels:
            return pd.RangeIndex(self.rows)
        if isinstance(span := self.labels[0], dict):
            index = pd.RangeIndex(span["start"], span["stop"], span["step"], name=span["name"])
            return index if len(index) == self.rows else pd.RangeIndex(self.rows)
        if not set(self.labels) <= set(self.schema.names):
            return pd.RangeIndex(self.rows)
        stored = self.file.read(self.labels) if self.file else self.table.select(self.labels)
        return stored.to_pandas().index

    def take(self, rows: Sequence[int]) -> pd.DataFrame:
        wanted, start, found = np.asarray(rows), 0, []
        names = [column["name"] for column in self.columns]
        plain = pa.schema([(name, plain_type(self.schema.field(name).type)) for name in names])
        for batch in self._batches(names, columns.batch_rows(self.columns)):
            inside = wanted[(wanted >= start) & (wanted < start + len(batch))]
            found.append(batch.cast(plain).take(inside - start))
            start += len(batch)
        frame = pa.Table.from_batches(found, plain).to_pandas(types_mapper=NULLABLE.get)
        return frame.set_axis(self.index()[wanted])
