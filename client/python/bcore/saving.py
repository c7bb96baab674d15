"""A saved fit: a zip file of fit.json and, from a private daemon, a store with just that job."""

import io
import json
import os
import secrets
import zipfile
import zlib
from pathlib import Path

from .connection import Connection, current
from .private import PrivateDaemon
from .problems import Json

FORMAT = 1


def pack(connection: Connection, fit: Json) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        url = None if connection.private else connection.url
        archive.writestr("fit.json", json.dumps({"format": FORMAT, "url": url, **fit}))
        if connection.private:
            for path in connection.private.files_of(fit["result"]["job"]):
                archive.write(path, path.relative_to(connection.private.folder))
    return packed.getvalue()


def unpack(packed: bytes) -> tuple[Connection, Json]:
    try:
        archive = zipfile.ZipFile(io.BytesIO(packed))
        fit = json.loads(archive.read("fit.json"))
        if fit["format"] > FORMAT:
            raise ValueError("This fit was saved by a later version of bcore.")
        if not fit["url"]:
            store = [name for name in archive.namelist() if name.startswith("data/")]
            daemon = PrivateDaemon(lambda folder: archive.extractall(folder.parent, store))
            return Connection.to(daemon), fit
    except (zipfile.BadZipFile, KeyError, zlib.error) as error:
        raise ValueError(f"This is not a saved fit, or it is damaged: {error}") from error
    connection = current()  # the file does not choose where the token goes
    if connection.private:
        raise ValueError(f"This fit is kept by the daemon at {fit['url']}. Connect to it first.")
    return connection, fit


def write_whole(path: Path, content: bytes) -> None:
    """A failure leaves an earlier file as it was."""
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}")
    try:
        draft.write_bytes(content)
        os.replace(draft, path)
    finally:
        draft.unlink(missing_ok=True)
