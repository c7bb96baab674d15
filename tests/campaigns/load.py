"""Many clients at once. Every reply is checked, and the daemon must not grow."""

import os
import re
import statistics
import time
from pathlib import Path

from answers import Answers
from command import report, run_campaign
from harness import eventually
from users import Crowd

WARM_SECONDS = 60  # memory is judged only if the first fifth of the run is this long
MOST_GROWTH = 1.1


def descriptors(daemon):
    return len(os.listdir(f"/proc/{daemon.process.pid}/fd"))


def check_nothing_is_left(daemon, descriptors_at_start):
    gauges = "uploads", "jobs_running", "jobs_queued", "memory_granted_bytes", "store_datasets"
    eventually(lambda: not any(map(daemon.metrics().get, [f"bcore_{name}" for name in gauges])))
    eventually(lambda: descriptors(daemon) <= descriptors_at_start, "descriptors to be closed")
    maps = Path(f"/proc/{daemon.process.pid}/maps")
    eventually(lambda: "/datasets/" not in maps.read_text(), "columns to be unmapped")
    assert not daemon.folders("datasets") and not daemon.folders("jobs")
    assert not re.search(r"^\S+ (error|warning) ", daemon.log, re.M)


def campaign(folder, start, clients, seconds, pause, seed):
    answers = Answers(folder / "answers")
    daemon = start("--threads", 2)
    daemon.get("/v1/jobs")
    descriptors_at_start = descriptors(daemon)
    crowd = Crowd(daemon, answers, clients, seed, pause)
    began, fifths = time.monotonic(), [[] for _ in range(5)]
    crowd.start()
    for number, samples in enumerate(fifths, 1):
        while not samples or time.monotonic() < began + seconds * number / len(fifths):
            crowd.check()
            samples.append(daemon.memory())
            time.sleep(0.2)
    counts = crowd.finish()
    check_nothing_is_left(daemon, descriptors_at_start)
    medians = [statistics.median(samples) for samples in fifths]
    report({**counts,
            "median MiB in each fifth": ", ".join(f"{median:.1f}" for median in medians),
            "peak MiB": round(max(map(max, fifths)), 1),
            "the daemon's CPU seconds": round(daemon.cpu_seconds(), 1)})
    if seconds / len(fifths) >= WARM_SECONDS:
        assert medians[-1] <= MOST_GROWTH * medians[1], "memory grew"


if __name__ == "__main__":
    run_campaign(campaign, clients=64, seconds=600, pause=0.3, seed=0)
