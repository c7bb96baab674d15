"""Tables on a daemon. Each is sent once."""

import contextlib
import hashlib
import json
import re
import urllib.parse
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from . import columns, progress
from .connection import Connection
from .problems import BcoreError, Json, pass_on_warnings, warn
from .tables import Table, table_of


@dataclass(frozen=True)
class Dataset:
    """An uploaded table, which any call takes in place of a frame."""

    id: str
    rows: int
    connection: Connection = field(repr=False)
    columns: list[Json] = field(repr=False)
    table: Table | None = field(default=None, repr=False)

    def index(self) -> pd.Index:
        return self.table.index() if self.table else pd.RangeIndex(self.rows)


def send(connection: Connection, table: Table, extends: str | None = None) -> tuple[Json, str]:
    """The dataset, and the digest of what was sent."""
    digest = hashlib.sha256()

    def pieces() -> Iterator[list[pd.Series]]:
        with progress.bar("uploading", table.rows, connection.progress) as bar:
            for piece in table.pieces():
                yield piece
                bar.update(len(piece[0]))

    def body() -> Iterator[bytes]:
        for chunk in columns.body(table.columns, pieces()):
            if not table.identity:
                digest.update(chunk)
            yield chunk

    query = "?" + urllib.parse.urlencode({"extends": extends}) if extends else ""
    reply = json.loads(connection.send("POST", f"/v1/datasets{query}", body(),
                                       {"Content-Type": columns.MEDIA_TYPE}))
    pass_on_warnings(reply)
    return reply, table.identity or digest.hexdigest()


def digest_of(table: Table) -> str:
    digest = hashlib.sha256()
    for chunk in columns.body(table.columns, table.pieces()):
        digest.update(chunk)
    return digest.hexdigest()


def still_stored(connection: Connection, dataset: str) -> bool:
    try:
        connection.get(f"/v1/datasets/{dataset}")
    except BcoreError as error:
        if error.code != "not_found":
            raise
        return False
    return True


def look_up(connection: Connection, dataset: str) -> Dataset:
    reply = connection.get(f"/v1/datasets/{dataset}")
    types = [{"name": column["name"], "type": "float64" if column["type"] == "number" else "text"}
             for column in reply["columns"]]
    return Dataset(dataset, reply["rows"], connection, types)


def dataset_of(connection: Connection, data: Any) -> Dataset:
    """A frame can change in place, so it is known by its content."""
    if isinstance(data, Dataset):
        return data
    if isinstance(data, str) and re.fullmatch("ds_[0-9a-f]+", data):
        return look_up(connection, data)
    table = table_of(data)
    alike = connection.uploads.setdefault(json.dumps([table.rows, table.columns]), {})
    known = alike.get(table.identity or digest_of(table)) if alike else None
    if known is None or not still_stored(connection, known):
        reply, digest = send(connection, table)
        known = alike[digest] = str(reply["id"])
    return Dataset(known, table.rows, connection, table.columns, table)


def add(connection: Connection, base: Dataset | None, data: Any) -> Dataset:
    table = table_of(data)
    reply, _ = send(connection, table, base.id if base else None)
    return Dataset(reply["id"], reply["rows"], connection, table.columns)


def is_in_pieces(data: Any) -> bool:
    return isinstance(data, (list, tuple, Iterator)) and not hasattr(data, "__arrow_c_stream__")


def join(connection: Connection, base: Dataset | None, pieces: Iterable[Any]) -> Dataset:
    """Keeps only the latest dataset. Whatever stops it, a warning tells how to go on."""
    stored, count = None, 0
    try:
        for piece in pieces:
            shorter, stored, count = stored, add(connection, stored or base, piece), count + 1
            if shorter:
                with contextlib.suppress(BcoreError):
                    connection.send("DELETE", f"/v1/datasets/{shorter.id}")
    except BaseException:
        if stored:
            warn(f"The upload stopped after piece {count}. To go on, upload the later pieces with "
                 f'extends="{stored.id}".')
        raise
    if not stored:
        raise ValueError("There are no pieces to upload.")
    return stored
