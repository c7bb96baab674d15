"""Uploads, and replies under load."""

from __future__ import annotations

import http.client
import io
import json
import time
from argparse import Namespace
from typing import Iterator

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
    (small, little), (large, much) = map(json_upload_megabytes, (200_000, 2_000_000))
    yield Figure("Memory for ten times the JSON", much / little,
                 f"{little:.0f} MB for {small:.0f} MB, and {much:.0f} MB for {large:.0f} MB", 1.2)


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
