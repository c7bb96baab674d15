"""Keeps a small store of the present format, for test_old_stores.py. Run it once for each new
format, and never change a store that is here:

    PYTHONPATH=tests/e2e python3 tests/e2e/stores/make_store.py
"""

import random
import tarfile
import tempfile
from pathlib import Path

from harness import Daemon, to_csv

MODEL = {"family": "poisson", "formula": "visits ~ age + log(income) + town"}


def table():
    source = random.Random(1)
    rows = []
    for number in range(120):
        age = round(source.gauss(30 if number % 2 else 70, 3), 1)
        rows.append([f"{number:05}", age, round(source.uniform(20, 40), 2),
                     source.choice(["Åre", "Bern", "Cork"]), source.randrange(2 + int(age / 15))])
    rows[7][2] = "NA"
    return to_csv(["id", "age", "income", "town", "visits"], rows)


def fill(daemon):
    """Leaves jobs that succeeded, one cancelled, one running in its second crash, one queued."""
    dataset = daemon.upload(table(), name="visits")
    coreset = daemon.run("coreset", dataset=dataset, model=MODEL, size=40)["job"]
    daemon.run("posterior", coreset=coreset, chains=1, warmup=300, draws=200)
    daemon.run("dpmm", dataset=dataset, columns=["age", "income"], truncation=4)
    endless = {"dataset": dataset, "model": MODEL, "chains": 64, "warmup": 10**6}
    daemon.cancel(daemon.submit("posterior", **endless))
    daemon.computing(daemon.submit("posterior", **endless))
    daemon.kill()
    daemon.start()
    daemon.computing(daemon.get("/v1/jobs")["items"][0]["id"])
    daemon.request("POST", "/v1/jobs", {"type": "check", "coreset": coreset, "model": MODEL},
                   {"Idempotency-Key": "kept"}).json(202)
    daemon.kill()


def main():
    with tempfile.TemporaryDirectory() as folder:
        daemon = Daemon(folder, "--max-running", 1).start()
        try:
            fill(daemon)
        finally:
            daemon.stop()
        with daemon.catalogue() as catalogue:  # closing it folds the log in
            [version] = catalogue.execute("PRAGMA user_version").fetchone()
        (daemon.data_dir / "reserve").unlink()
        with tarfile.open(Path(__file__).with_name(f"{version}.tar.gz"), "x:gz") as archive:
            archive.add(daemon.data_dir, ".")


if __name__ == "__main__":
    main()
