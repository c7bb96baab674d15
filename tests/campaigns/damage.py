"""Flips a bit in one file of a store, or cuts it short, and asks the daemon for all that it holds.

An answer must be the usual one or, only if it rests on the damaged dataset or job, `corrupt_data`.
Damage to the catalogue or a record's copy may cost nothing, once the daemon has started again."""

import json
import os
import random
import shutil
import signal
from collections import Counter, defaultdict

from answers import STEPS, TABLES, file_paths, timeless, without_ids
from command import report, run_campaign
from harness import Daemon, run_program, slow_job

CORRUPT = "corrupt_data"


def fetch(path):
    def ask(daemon):
        reply = daemon.request("GET", path)
        return reply.body if reply.status == 200 else reply.json(reply.status)["code"]
    return ask


def listing(kind, ids):
    """Without the jobs that the questions add."""
    def ask(daemon):
        page = fetch(f"/v1/{kind}")(daemon)
        return page if isinstance(page, str) else [
            item for item in json.loads(page)["items"] if item["id"] in ids]
    return ask


def compute(spec):
    """The result, and the first file."""
    def ask(daemon):
        reply = daemon.post_job(**spec)
        if reply.status == 202:
            reply = daemon.request("GET", f"/v1/jobs/{reply.json()['id']}", wait=10)
        job = reply.json(reply.status)
        if reply.status != 200 or job["error"]:
            return job.get("error", job)["code"]
        if job["progress"]["stage"] == "waiting for the store":
            return CORRUPT
        result = fetch(f"/v1/jobs/{job['id']}/result")(daemon)
        if isinstance(result, str):
            return result
        file = fetch(file_paths(json.loads(result))[0])(daemon)
        return file if isinstance(file, str) else (timeless(json.loads(result)),
                                                   without_ids(file.decode()))
    return ask


def fill(daemon):
    """Gives the questions: for each name, how to ask it and the ids whose files it reads."""
    first, second = (daemon.upload(TABLES[0], name=name) for name in "ab")
    coreset = daemon.run(**STEPS["nnls"](first, None))
    daemon.restart()  # what follows is only in the catalogue's log
    base = daemon.upload(TABLES[1])
    third = daemon.upload(TABLES[0], extends=base)
    assert daemon.request("DELETE", f"/v1/datasets/{base}").status == 204
    posterior = daemon.run(**STEPS["nuts"](first, coreset["job"]))
    clusters = daemon.run(**STEPS["dpmm"](second, None))
    corrected = daemon.run(**STEPS["corrected"](second, None))
    results = [coreset, corrected, posterior, clusters,
               daemon.run(**STEPS["predict"](second, clusters["job"]))]
    cancelled = daemon.cancel(daemon.submit(**slow_job(first)))["id"]
    ids = {"datasets": [first, second, third],
           "jobs": [cancelled, *(result["job"] for result in results)]}
    questions = {}
    for step, dataset, parent in [
            ("nnls", first, None), ("nnls", second, None), ("nnls", third, None),
            ("nuts", first, coreset["job"]), ("check", first, coreset["job"]),
            ("nuts", second, corrected["job"]), ("loo", first, posterior["job"]),
            ("predict", second, posterior["job"]), ("predict", first, clusters["job"])]:
        questions[step, dataset, parent] = compute(STEPS[step](dataset, parent)), {dataset, parent}
    for kind, names in ids.items():
        questions[kind] = listing(kind, names), set()
        questions.update({name: (fetch(f"/v1/{kind}/{name}"), set()) for name in names})
    for result in results:
        path = f"/v1/jobs/{result['job']}/result"
        questions[path] = fetch(path), set()
        questions.update({path: (fetch(path), {result["job"]}) for path in file_paths(result)})
    return questions


def files_by_part(store):
    parts = defaultdict(list)
    for path in sorted(store.rglob("*")):
        if path.is_file() and path.stat().st_size > 0:
            top = path.relative_to(store).parts[0]
            parts["others" if top in ("reserve", "catalogue.db-shm") else top].append(path)
    return parts


def harm(path, chance):
    """Not in the zeros at the end of the catalogue and its log, which are only room."""
    whole = path.read_bytes()
    at = chance.randrange(len(whole.rstrip(b"\0") if "catalogue" in path.name else whole) or 1)
    with open(path, "r+b") as file:
        if chance.random() < 0.3:
            file.truncate(at)
            return "cuts", at
        os.pwrite(file.fileno(), bytes([whole[at] ^ 1 << chance.randrange(8)]), at)
        return "flips", at


def start_on_damage(daemon, counts):
    """A damaged format number looks like a newer store. The refusal says what to do."""
    try:
        daemon.start()
    except AssertionError:
        assert daemon.process.wait() == 1 and "move that file away" in daemon.log
        (daemon.data_dir / "catalogue.db").unlink()
        counts["refusals as a newer format"] += 1
        daemon.start()


def ask_all(daemon, questions, usual, may_fail, counts):
    for name, (ask, needs) in questions.items():
        answer = ask(daemon)
        refused = answer == CORRUPT and may_fail(needs)
        assert refused or answer == usual[name], (name, f"{answer!r:.2000}")
        counts["answers that were corrupt_data" if refused else "usual answers"] += 1


def try_once(daemon, questions, usual, chance, counts):
    parts = files_by_part(daemon.data_dir)
    part = chance.choice(sorted(parts))
    path = chance.choice(parts[part])
    running = part not in ("others", "catalogue.db-wal") and chance.random() < 0.3
    if running:
        daemon.start()
    how, at = harm(path, chance)
    (daemon.folder / "damage").write_text(f"{path} {how} {at} running={running}\n")
    counts.update([how, f"in {part}", "under a running daemon" if running else "before a start"])
    owner = path.parent.name if part in ("datasets", "jobs") else "nothing"
    for heir in path.parent.glob(".heir-*"):  # of the deleted base
        owner = heir.name.removeprefix(".heir-")
    if running:
        ask_all(daemon, questions, usual, lambda needs: owner in needs or part == "catalogue.db",
                counts)
        daemon.stop()
    start_on_damage(daemon, counts)
    ask_all(daemon, questions, usual, lambda needs: owner in needs, counts)
    verified = run_program("bcored", "--verify", "--data-dir", daemon.data_dir)
    named = {line.split(":")[0] for line in verified.stdout.splitlines()[:-1]}
    assert (verified.returncode, named) == ((0, set()) if owner == "nothing" else (3, {owner})), \
        verified
    counts["catalogues rebuilt"] += " rebuilding " in daemon.log
    counts["records restored"] += daemon.log.count(" restored ")


def campaign(folder, start, trials, seed):
    original = start("--threads", 1)
    questions = fill(original)
    original.stop(signal.SIGKILL)
    stores = [shutil.copytree(original.data_dir, folder / "killed")]
    original.start().stop()
    stores.append(shutil.copytree(original.data_dir, folder / "stopped"))
    original.start()
    usual = {name: ask(original) for name, (ask, _) in questions.items()}
    assert not [answer for answer in usual.values() if isinstance(answer, str)], usual
    counts = Counter()
    for trial in range(trials):
        chance = random.Random(f"{seed}/{trial}")
        daemon = Daemon(folder / f"trial-{trial}", "--threads", 1)
        shutil.copytree(chance.choice(stores), daemon.data_dir)
        files = list(daemon.data_dir.glob("*/*/*"))
        try:
            try_once(daemon, questions, usual, chance, counts)
        finally:
            daemon.stop()
        assert all(path.exists() for path in files)
        shutil.rmtree(daemon.folder)
    report(dict(sorted(counts.items())))


if __name__ == "__main__":
    run_campaign(campaign, trials=1000, seed=0)
