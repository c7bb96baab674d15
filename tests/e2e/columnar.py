"""Writes the typed, columnar upload."""

import json
import struct

TYPE = "application/vnd.bcore.columns"
END = struct.pack("<I", 0)


def head(columns: list[dict], version: int = 1) -> bytes:
    header = json.dumps({"columns": columns}).encode()
    return b"bcorecol" + struct.pack("<II", version, len(header)) + header


def block(kind: str, values: list) -> bytes:
    """None is a missing value."""
    if kind == "text":
        codes = {label: code for code, label in enumerate(dict.fromkeys(filter(None, values)))}
        codes.setdefault("", len(codes))
        labels = b"".join(label.encode() + b"\0" for label in codes)
        return (struct.pack("<II", len(codes), len(labels)) + labels
                + struct.pack(f"<{len(values)}i", *(codes.get(value, -1) for value in values)))
    letter, gap = {"int64": ("q", -2**63), "bool": ("B", 255)}.get(kind, ("d", float("nan")))
    return struct.pack(f"<{len(values)}{letter}", *(gap if v is None else v for v in values))


def body(columns: dict[str, tuple], batch_rows: int = 50) -> bytes:
    """Each column is its type, its values and perhaps its declared levels."""
    parts = [head([{"name": name, **dict(zip(("type", "levels"), (kind, *levels)))}
                   for name, (kind, _, *levels) in columns.items()])]
    rows = len(next(iter(columns.values()))[1])
    for first in range(0, rows, batch_rows):
        parts.append(struct.pack("<I", min(batch_rows, rows - first)))
        parts += [block(kind, values[first:first + batch_rows])
                  for kind, values, *_ in columns.values()]
    return b"".join(parts) + END
