"""The typed, columnar upload of docs/data.md, written from pandas columns."""

import json
import struct
from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from .problems import Json

MEDIA_TYPE = "application/vnd.bcore.columns"
INT64 = np.iinfo(np.int64)  # the least stands for a gap
BATCH_ROWS, BATCH_CELLS, BATCH_BYTES = 1 << 16, 1 << 20, 8 << 20
DAY = pd.Timedelta(days=1)

# By what pandas infers from a column's values. The others are text.
TYPES = {"floating": "float64", "mixed-integer-float": "float64", "decimal": "float64",
         "empty": "float64", "integer": "int64", "boolean": "bool", "date": "date",
         "datetime": "date", "datetime64": "date", "timedelta": "float64",
         "timedelta64": "float64"}


def integer_type(values: pd.Series) -> str:
    """Integers past 64 bits with a sign can only be codes."""
    present = values.dropna()
    fits = present.empty or (INT64.min < int(present.min()) and int(present.max()) <= INT64.max)
    return "int64" if fits else "text"


def describe(values: pd.Series) -> Json:
    """A column's entry in the header, but for its name."""
    if isinstance(values.dtype, pd.CategoricalDtype):
        return {"type": "text", "levels": [str(level) for level in values.cat.categories]}
    present = values.dropna() if values.dtype == object else values
    kind = TYPES.get(pd.api.types.infer_dtype(present), "text")
    return {"type": integer_type(values) if kind == "int64" else kind}


def as_days(values: pd.Series) -> pd.Series:
    """A time with a zone counts in UTC."""
    return (pd.to_datetime(values, utc=True) - pd.Timestamp(0, unit="s", tz="UTC")) / DAY


def encode_text(values: pd.Series, name: str) -> bytes:
    positions, distinct = pd.factorize(values)
    text = "".join([f"{value!s}\0" for value in distinct]).encode()
    # factorize stops at a NUL when it compares, so that a value with one may hide behind another.
    is_strings = pd.api.types.infer_dtype(values) == "string"
    hidden = is_strings and "\0" in "".join(values.dropna().tolist())
    if hidden or text.count(0) != len(distinct):
        raise ValueError(f'Column "{name}" has text with a NUL character.')
    return struct.pack("<II", len(distinct), len(text)) + text + positions.astype("<i4").tobytes()


def encode(values: pd.Series, column: Json) -> bytes:
    kind = column["type"]
    if kind == "text":
        return encode_text(values, column["name"])
    if kind == "date":
        values = as_days(values)
    elif pd.api.types.infer_dtype(values).startswith("timedelta"):
        values = pd.to_timedelta(values) / DAY
    layout, gap = {"int64": ("<i8", INT64.min), "bool": ("u1", 255)}.get(kind, ("<f8", np.nan))
    if isinstance(values.dtype, np.dtype) and values.dtype != object:
        return values.to_numpy(layout).tobytes()
    present = values.notna().to_numpy()
    filled = np.full(len(values), gap, layout)
    filled[present] = values[present].to_numpy(layout)
    return filled.tobytes()


def batch_rows(columns: list[Json]) -> int:
    return max(1, min(BATCH_ROWS, BATCH_CELLS // max(1, len(columns))))


def batches(piece: list[pd.Series], columns: list[Json]) -> Iterator[bytes]:
    rows = len(piece[0])
    parts = [encode(values, column) for values, column in zip(piece, columns)]
    if rows > 1 and sum(map(len, parts)) > 2 * BATCH_BYTES:  # long text
        del parts
        yield from batches([values.iloc[:rows // 2] for values in piece], columns)
        yield from batches([values.iloc[rows // 2:] for values in piece], columns)
    elif rows:
        yield b"".join([struct.pack("<I", rows), *parts])


def body(columns: list[Json], pieces: Iterable[list[pd.Series]]) -> Iterator[bytes]:
    header = json.dumps({"columns": columns}).encode()
    yield b"bcorecol" + struct.pack("<II", 1, len(header)) + header
    for piece in pieces:
        yield from batches(piece, columns)
    yield struct.pack("<I", 0)
