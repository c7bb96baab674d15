"""Tables on a daemon. Each is sent once."""

import hashlib
import json
import urllib.parse
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from . import columns, progress
from .connection import Connection
from .problems import BcoreError, Json, pass_on_warnings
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


def dataset_of(connection: Connection, data: Any) -> Dataset:
    """A frame can change in place, so it is known by its content."""
    if isinstance(data, Dataset):
        return data
    table = table_of(data)
    alike = connection.uploads.setdefault(json.dumps([table.rows, table.columns]), {})
    known = alike.get(table.identity or digest_of(table)) if alike else None
    if known is None or not still_stored(connection, known):
        reply, digest = send(connection, table)
        known = alike[digest] = str(reply["id"])
    return Dataset(known, table.rows, connection, table.columns, table)


def append(old: Dataset, data: Any) -> Dataset:
    table = table_of(data)
    reply, _ = send(old.connection, table, old.id)
    return Dataset(reply["id"], reply["rows"], old.connection, old.columns)
