"""Runs large jobs of every type, and measures how long a cancel can wait and how much memory is
used. Times are the CPU time of a daemon with one thread, so other work on the machine adds none.

Wherever a job looks for a cancel, it also offers its thread to others. So a stream of submissions,
each of which waits for that thread, finds the longest wait in the whole run. Then the job is really
cancelled, once in each stage that was seen."""

import io
import re
import time

import numpy as np
from command import run_campaign

MOST_SECONDS = 1
OWN_MIB = 24  # outside any job's budget: threads' stacks, SQLite's caches, OpenBLAS's buffers
LOGISTIC = {"family": "logistic", "response": "x1"}


def table(rows, columns):
    """As .npy. x1 is 0 or 1, and depends on the others, which form four clusters."""
    source = np.random.default_rng(columns)
    values = source.normal(size=(rows, columns)) + 4 * source.normal(size=(4, columns))[
        source.integers(4, size=rows)]
    values[:, 0] = source.logistic(size=rows) < values[:, 1] - values[:, 1].mean()
    saved = io.BytesIO()
    np.save(saved, values)
    return saved.getvalue()


def specs(daemon, scale):
    def scaled(count):
        return max(20, int(count * scale))

    def upload(rows, columns):
        return daemon.upload(table(scaled(rows), columns), content_type="application/x-npy")

    def coreset(dataset, **fields):
        return {"type": "coreset", "dataset": dataset, "model": LOGISTIC, "size": 100, **fields}

    tall, medium, broad = upload(1_000_000, 10), upload(100_000, 10), upload(20_000, 200)
    wide = upload(10_000, scaled(1000))
    chosen = daemon.run(**coreset(tall))["job"]
    sampled = daemon.run("posterior", coreset=chosen, method="laplace")["job"]
    clustered = daemon.run("dpmm", dataset=medium, max_iterations=2)["job"]
    return {
        "nnls": coreset(tall),
        "nnls, large": coreset(broad, size=scaled(2000)),
        "nnls, wide": coreset(wide, size=scaled(1000)),
        "uniform, large": coreset(tall, algorithm="uniform", size=scaled(500_000)),
        **{name: coreset(medium, algorithm=name, max_iterations=scaled(100))
           for name in ("importance", "frank_wolfe", "giga", "iht", "sparse_vi")},
        "fisher, rwmh": coreset(medium, projection={"norm": "fisher", "sampler": "rwmh"}),
        "partitions": coreset(tall, partition={"strategy": "ml"}),
        "mixture": coreset(medium, model={"family": "gaussian_mixture", "components": 4,
                                          "columns": ["x2", "x3", "x4"]}),
        "check": {"type": "check", "coreset": chosen, "model": {**LOGISTIC, "predictors": ["x2"]}},
        "nuts, all rows": {"type": "posterior", "dataset": tall, "model": LOGISTIC},
        "rwmh": {"type": "posterior", "coreset": chosen, "method": "rwmh", "draws": scaled(1000)},
        "laplace, many draws": {"type": "posterior", "coreset": chosen, "method": "laplace",
                                "draws": scaled(250_000)},
        "dpmm": {"type": "dpmm", "dataset": tall, "responsibilities": True, "max_iterations": 2},
        "dpmm, wide": {"type": "dpmm", "dataset": broad, "coreset_size": scaled(2000)},
        "predict": {"type": "predict", "dataset": tall, "fit": sampled},
        "loo": {"type": "loo", "fit": sampled},
        "effects": {"type": "effects", "fit": sampled, "variable": "x2"},
        "predictive check": {"type": "predictive_check", "fit": sampled},
        "predict clusters": {"type": "predict", "dataset": tall, "fit": clustered},
    }


def timed(daemon, action, *arguments):
    began = daemon.cpu_seconds()
    action(*arguments)
    return daemon.cpu_seconds() - began


def start_within(daemon, spec, mib):
    """Restarts it with `mib` for jobs, or the least that this one takes. Gives that and the job."""
    reply = daemon.restart("--threads", 1, "--max-memory", f"{mib}M").post_job(**spec)
    if reply.status == 202:
        return mib, reply.json()["id"]
    detail = reply.problem(422, "needs_more_memory")["detail"]
    return start_within(daemon, spec, int(re.search(r"(\d+) MiB", detail)[1]))


def watch(daemon, job, seconds):
    """The longest wait for the thread by stage, and the peak of memory. Ends the job."""
    waits, peak, began = {}, 0, daemon.cpu_seconds()
    while not (seen := daemon.job(job))["finished_at"] and daemon.cpu_seconds() < began + seconds:
        stage = seen["progress"]["stage"]
        wait = timed(daemon, lambda: daemon.post_job("none").problem(422))
        waits[stage], peak = max(waits.get(stage, 0), wait), max(peak, daemon.memory())
        time.sleep(0.01)
    assert daemon.cancel(job)["state"] in ("succeeded", "cancelled"), daemon.job(job)
    return waits, peak


def cancel_in(daemon, spec, stage, seconds):
    """The time that it took, or None if the job ended first. A stage can be too short to be caught
    again, and then the cancel comes after `seconds`."""
    job, deadline = daemon.submit(**spec), daemon.cpu_seconds() + seconds
    while (not (seen := daemon.job(job))["finished_at"] and seen["progress"]["stage"] != stage
           and daemon.cpu_seconds() < deadline):
        time.sleep(0.03)
    taken = timed(daemon, daemon.cancel, job)
    if daemon.job(job)["state"] == "succeeded":
        return None
    assert daemon.get("/v1/health")["jobs"]["running"] == 0 and job not in daemon.folders("jobs")
    return taken


def campaign(folder, start, scale, seconds, mib, only):
    daemon, faults = start(), []
    for name, spec in specs(daemon, scale).items():
        if not re.search(only, name):
            continue
        budget, job = start_within(daemon, spec, mib)
        waits, peak = watch(daemon, job, seconds)
        cancels = [cancel_in(daemon, spec, stage, 2 * seconds)
                   for stage in set(waits) - {"queued", "starting"}]
        cancels = [wait for wait in cancels if wait is not None]
        print(f"{name}: {daemon.job(job)['state']}; {peak:.0f} of {budget} MiB; longest wait in",
              ", ".join(f"{stage} {wait:.2f}" for stage, wait in waits.items()),
              f"s; {len(cancels)} cancels, the longest {max(cancels, default=0):.2f} s")
        if max([*waits.values(), *cancels], default=0) > MOST_SECONDS or peak > budget + OWN_MIB:
            faults.append(name)
    assert not faults, f"slow to cancel, or past their memory: {faults}"


if __name__ == "__main__":
    run_campaign(campaign, scale=1.0, seconds=5.0, mib=128, only="")
