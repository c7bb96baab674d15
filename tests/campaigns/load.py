"""Many clients at once, in five rounds. Every reply is checked, and the daemon must not grow.

Resident memory under load follows the jobs that happen to run, so it only has a ceiling. Growth is
judged between rounds, by the heap that the idle daemon still has in use."""

import os
import re
import statistics
import time
from collections import Counter
from pathlib import Path

from answers import Answers
from command import report, run_campaign
from harness import eventually
from users import Crowd

ROUNDS = 5
WARM_SECONDS = 60  # memory is judged only if a round is this long, so that the first fills caches
MOST_GROWTH_MIB, MOST_RESIDENT_MIB = 0.5, 200


def count(daemon, what):
    """Its descriptors ("fd") or threads ("task")."""
    return len(os.listdir(f"/proc/{daemon.process.pid}/{what}"))


def check_nothing_is_left(daemon, descriptors):
    gauges = "uploads", "jobs_running", "jobs_queued", "memory_granted_bytes", "store_datasets"
    eventually(lambda: not any(map(daemon.metrics().get, [f"bcore_{name}" for name in gauges])))
    eventually(lambda: count(daemon, "fd") <= descriptors, "descriptors to be closed")
    maps = Path(f"/proc/{daemon.process.pid}/maps")
    eventually(lambda: "/datasets/" not in maps.read_text(), "columns to be unmapped")
    assert not daemon.folders("datasets") and not daemon.folders("jobs")
    assert not re.search(r"^\S+ (error|warning) ", daemon.log, re.M)


def resident_under(crowd, seconds):
    samples, end = [], time.monotonic() + seconds
    crowd.start()
    while not samples or time.monotonic() < end:
        time.sleep(0.2)
        crowd.check()
        samples.append(crowd.daemon.memory())
    return samples


def idle_heap(daemon, threads):
    """MiB, once the spare threads have ended and given up their caches."""
    eventually(lambda: count(daemon, "task") <= threads, "spare threads to end")
    return daemon.metrics()["bcore_heap_bytes"] / 2**20


def campaign(folder, start, clients, seconds, pause, seed):
    answers = Answers(folder / "answers")
    daemon = start("--threads", 2)
    daemon.get("/v1/jobs")
    descriptors, threads = count(daemon, "fd"), count(daemon, "task")
    judged = seconds / ROUNDS >= WARM_SECONDS
    counts, resident, heaps = Counter(), [], []
    for number in range(ROUNDS if judged else 1):
        crowd = Crowd(daemon, answers, clients, f"{seed}/{number}", pause)
        resident.append(resident_under(crowd, seconds / ROUNDS if judged else seconds))
        counts += crowd.finish()
        check_nothing_is_left(daemon, descriptors)
        if judged:
            heaps.append(idle_heap(daemon, threads))
    peak = max(map(max, resident))
    report({**counts, "the daemon's CPU seconds": daemon.cpu_seconds(),
            "median resident MiB": [round(statistics.median(samples)) for samples in resident],
            "peak resident MiB": round(peak)})
    if judged:
        report({"idle heap MiB": [round(heap, 2) for heap in heaps]})
        assert max(heaps) <= heaps[0] + MOST_GROWTH_MIB and peak <= MOST_RESIDENT_MIB


if __name__ == "__main__":
    run_campaign(campaign, clients=64, seconds=600, pause=0.3, seed=0)
