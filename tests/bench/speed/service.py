"""Uploads, and replies under load."""

from __future__ import annotations

import http.client
import io
import json
import struct
import time
from argparse import Namespace
from typing import Iterator

import columnar
import numpy as np
import pandas as pd
from harness import Daemon, logistic_csv, slow_job, small_job
from measure import Figure, fastest, logistic_table, peak_megabytes, running, seconds


def survey_table(rows: int) -> pd.DataFrame:
    """Five columns of words and five of small whole numbers."""
    random = np.random.default_rng(7)
    words = np.array([f"answer {number} of twenty" for number in range(20)])
    return pd.DataFrame({f"q{j}": random.choice(words, rows) if j % 2 else
                         random.integers(100, size=rows) for j in range(10)})


def json_upload_megabytes(rows: int) -> tuple[float, float]:
    """The size of the body, and the daemon's memory while it reads it."""
    body = json.dumps({"columns": list("abcdefghij"), "rows": logistic_table(rows).tolist()})
    with running() as daemon:
        memory = peak_megabytes(
            daemon, lambda: daemon.upload(body, content_type="application/json"))
    return len(body) / 1e6, memory


def uploads(_: Namespace) -> Iterator[Figure]:
    numbers = pd.DataFrame(logistic_table(1_000_000).round(6), columns=list("abcdefghij"))
    for name, table in (("numbers", numbers), ("words", survey_table(1_000_000))):
        body = table.to_csv(index=False).encode()
        with running("--threads", 1) as daemon:
            own = fastest(lambda: daemon.upload(body))
        peer = fastest(lambda: pd.read_csv(io.BytesIO(body)))
        yield Figure(f"CSV of {name} until stored, over pandas.read_csv", own / peer,
                     f"{len(body) / 1e6:.0f} MB in {own:.2f} s and {peer:.2f} s", 1)
    typed, text = typed_body(numbers.to_numpy()), numbers.to_csv(index=False).encode()
    with running("--threads", 1) as daemon:
        own = fastest(lambda: daemon.upload(typed, content_type=columnar.TYPE))
        peer = fastest(lambda: daemon.upload(text))
    yield Figure("Those numbers as typed columns, over CSV", own / peer,
                 f"{own:.2f} s and {peer:.2f} s", 0.6)
    (small, little), (large, much) = map(json_upload_megabytes, (200_000, 2_000_000))
    yield Figure("Memory for ten times the JSON", much / little,
                 f"{little:.0f} MB for {small:.0f} MB, and {much:.0f} MB for {large:.0f} MB", 1.2)


def typed_body(table: np.ndarray) -> bytes:
    batches = (table[first:first + 65536] for first in range(0, len(table), 65536))
    head = columnar.head([{"name": name, "type": "float64"} for name in "abcdefghij"])
    blocks = (struct.pack("<I", len(batch)) + batch.T.tobytes() for batch in batches)
    return b"".join([head, *blocks, columnar.END])


def appends(_: Namespace) -> Iterator[Figure]:
    body = survey_table(1000).to_csv(index=False).encode()
    with running() as daemon:
        chain, times = [daemon.upload(body)], []
        for _count in range(1000):
            times.append(seconds(lambda: chain.append(daemon.upload(body, extends=chain[-1]))))
        second, last = (sum(path.stat().st_size for path in daemon.data_dir.glob(f"*/{own}/*"))
                        for own in (chain[1], chain[-1]))
    early, late = float(np.median(times[:100])), float(np.median(times[-100:]))
    yield Figure("The last 100 of 1,000 appends, over the first 100", late / early,
                 f"{1e3 * late:.1f} ms and {1e3 * early:.1f} ms", 1.5)
    yield Figure("Bytes stored by the last, over the first", last / second,
                 f"{last} and {second}", 1)


def slowest_percent(daemon: Daemon, job: str) -> float:
    """The 99th percentile of 3,000 status requests, a millisecond apart on one connection."""
    connection = http.client.HTTPConnection(*daemon.address)

    def ask() -> None:
        connection.request("GET", f"/v1/jobs/{job}")
        reply = connection.getresponse()
        assert reply.read() and reply.status == 200

    times = []
    for _ in range(3000):
        time.sleep(0.001)
        times.append(seconds(ask))
    return float(np.quantile(times, 0.99))


def status_latency(_: Namespace) -> Iterator[Figure]:
    with running() as daemon:
        dataset = daemon.upload(logistic_csv(20_000))
        ended = daemon.run(**small_job(dataset))["job"]
        idle = slowest_percent(daemon, ended)
        busy = [daemon.computing(daemon.submit(**slow_job(dataset, chains=64))) for _ in range(2)]
        loaded = max(slowest_percent(daemon, job) for job in (ended, busy[0]))
        assert all(daemon.job(job)["state"] == "running" for job in busy)
    yield Figure("Job status with every thread busy, 99th percentile over idle", loaded / idle,
                 f"{1e3 * loaded:.2f} ms and {1e3 * idle:.2f} ms", 10)
