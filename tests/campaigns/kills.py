"""Kills the daemon at random moments under load, and compares its store after each restart with
all that its users were told."""

import random
import time
from collections import Counter

from answers import STEPS, Answers, file_paths
from command import report, run_campaign
from harness import eventually
from users import Crowd


def listed(daemon, kind):
    pages = [daemon.get(f"/v1/{kind}", limit=1000)]
    while pages[-1]["next"]:
        pages.append(daemon.get(f"/v1/{kind}", limit=1000, after=pages[-1]["next"]))
    return {item["id"]: item for page in pages for item in page["items"]}


def check_whole(daemon, answers, dataset):
    """By a job, which reads and verifies every value."""
    answers.check_dataset(dataset)
    result = daemon.run(**STEPS["nnls"](dataset["id"], None))
    recipe = int(dataset["name"]), "nnls"
    answers.check_result(recipe, result)
    path = f"/v1/jobs/{result['job']}/files/coreset.csv"
    answers.check_file(recipe, path, daemon.request("GET", path))
    assert daemon.request("DELETE", f"/v1/jobs/{result['job']}").status == 204


def audit(daemon, crowd, counts):
    """With the users at a standstill."""
    folders = daemon.folders("jobs")
    datasets, jobs = listed(daemon, "datasets"), listed(daemon, "jobs")
    stored = {**datasets, **jobs}
    lost = {*crowd.datasets, *crowd.jobs} - crowd.deleting - set(stored)
    assert not lost, f"lost: {lost}"
    assert not crowd.deleted & set(stored), f"back again: {crowd.deleted & set(stored)}"
    for name, document in {**crowd.datasets, **crowd.ended}.items():
        assert stored.get(name, document) == document, (stored[name], document)
    assert daemon.folders("datasets") == set(datasets)
    assert not [name for name in folders if name not in jobs or jobs[name]["error"]], folders
    crowd.ended.update({name: job for name, job in jobs.items() if job["finished_at"]})
    for name in set(datasets) - set(crowd.datasets):
        check_whole(daemon, crowd.answers, datasets[name])
        crowd.datasets[name] = datasets[name]
        counts["uploads stored, whole, but not yet acknowledged"] += 1


def final_audit(daemon, crowd, counts):
    eventually(lambda: not daemon.metrics()["bcore_uploads"], "abandoned uploads to end")
    audit(daemon, crowd, counts)
    jobs = listed(daemon, "jobs")
    assert set(jobs) == set(crowd.jobs) - crowd.deleted == daemon.folders("jobs")
    for job in jobs:
        result = daemon.result(job)
        crowd.answers.check_result(crowd.jobs[job], result)
        for path in file_paths(result):
            crowd.answers.check_file(crowd.jobs[job], path, daemon.request("GET", path))
    datasets = listed(daemon, "datasets")
    for dataset in datasets.values():
        check_whole(daemon, crowd.answers, dataset)
    counts.update({"datasets read back at the end": len(datasets),
                   "jobs read back at the end": len(jobs)})
    daemon.stop()
    with daemon.catalogue() as catalogue:
        assert catalogue.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert catalogue.execute("SELECT id FROM jobs WHERE needs NOTNULL").fetchall() == []


def kill_under_load(daemon, answers, kills, clients, seed):
    chance, counts = random.Random(seed), Counter()
    crowd = Crowd(daemon, answers, clients, seed, pause=0.002, keep=0.1)
    crowd.start()
    start_seconds = 0
    for _ in range(kills):
        crowd.await_requests(chance.randrange(80))  # not a time, which a slow machine would waste
        time.sleep(chance.uniform(0, 0.02))
        crowd.hold()
        daemon.kill()
        counts["kills under load"] += 1
        crowd.await_standstill()
        counts["folders left by a kill"] += len(daemon.folders("datasets") - set(crowd.datasets))
        if chance.random() < 0.2:
            daemon.launch()
            with daemon.process.stdout:
                time.sleep(chance.uniform(0.5, 1.2) * start_seconds)
                daemon.kill()
            counts["further kills during a start"] += 1
        began = time.monotonic()
        daemon.start()
        start_seconds = time.monotonic() - began
        audit(daemon, crowd, counts)
        crowd.release()
    counts += crowd.finish()
    counts["running jobs run again"] = daemon.log.count(" recovered ")
    final_audit(daemon, crowd, counts)
    report(counts)


def campaign(folder, start, kills, clients, seed):
    kill_under_load(start("--threads", 2), Answers(folder / "answers"), kills, clients, seed)


if __name__ == "__main__":
    run_campaign(campaign, kills=200, clients=6, seed=0)
