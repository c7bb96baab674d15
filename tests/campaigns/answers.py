"""The tables and jobs of the campaigns, and their answers from a daemon that is left in peace."""

import json
import re

from harness import LOGISTIC, Daemon, logistic_csv, small_job

TABLES = [logistic_csv(rows, seed=rows).encode() for rows in (200, 1000, 9000)]
SHORT_CHAINS = {"chains": 2, "warmup": 100, "draws": 50}
# Each maps the ids of a dataset and of the job before it to a spec.
STEPS = {
    "nnls": lambda dataset, _: small_job(dataset),
    "giga": lambda dataset, _: small_job(dataset, algorithm="giga", size=10, max_iterations=10,
                                         partition={"strategy": "random", "count": 2}),
    "corrected": lambda dataset, _: small_job(dataset, algorithm="corrected", size=80),
    "check": lambda _, job: {"type": "check", "coreset": job,
                             "model": {**LOGISTIC, "predictors": ["x1"]}},
    "nuts": lambda _, job: {"type": "posterior", "coreset": job, **SHORT_CHAINS},
    "laplace": lambda dataset, _: {"type": "posterior", "dataset": dataset, "model": LOGISTIC,
                                   "method": "laplace", **SHORT_CHAINS},
    "dpmm": lambda dataset, _: {"type": "dpmm", "dataset": dataset, "columns": ["x1", "x2"],
                                "truncation": 3, "max_iterations": 3},
    "predict": lambda dataset, job: {"type": "predict", "dataset": dataset, "fit": job},
    "loo": lambda _, job: {"type": "loo", "fit": job},
    "effects": lambda _, job: {"type": "effects", "fit": job, "variable": "x1"},
    "predictive_check": lambda _, job: {"type": "predictive_check", "fit": job},
}
PLANS = [("nnls", "check"), ("nnls", "nuts", "predict"), ("giga",), ("laplace", "loo"),
         ("laplace", "effects"), ("laplace", "predictive_check"), ("dpmm", "predict"),
         ("corrected", "nuts")]
TIMED_FILES = re.compile(r"chain-\d+\.csv|report\.html")


def without_ids(text):
    return re.sub(r"\b(job|ds)_[0-9a-f]{16}", r"\1", text)


def timeless(document):
    """A dataset or result, less what differs from one time to the next."""
    kept = {key: value for key, value in document.items() if key not in ("created_at", "timings")}
    return without_ids(json.dumps(kept))


def file_paths(result):
    return [f"/v1/jobs/{result['job']}/files/{name}" for name in result["files"]]


class Answers:
    """A recipe is a table's number and the steps so far, such as (0, "nnls", "check")."""

    def __init__(self, folder):
        self.datasets, self.results, self.files = [], {}, {}
        daemon = Daemon(folder, "--threads", 1).start()
        try:
            for number in range(len(TABLES)):
                self.learn(daemon, number)
        finally:
            daemon.stop()

    def learn(self, daemon, number):
        dataset = daemon.post_dataset(TABLES[number], name=number).json(201)
        self.datasets.append(timeless(dataset))
        for plan in PLANS:
            recipe, job = (number,), None
            for step in plan:
                result = daemon.run(**STEPS[step](dataset["id"], job))
                recipe, job = (*recipe, step), result["job"]
                self.results[recipe] = timeless(result)
                for name in result["files"]:
                    self.files[recipe, name] = without_ids(daemon.file(job, name))

    def check_dataset(self, dataset):
        assert timeless(dataset) == self.datasets[int(dataset["name"])], dataset

    def check_result(self, recipe, result):
        assert timeless(result) == self.results[recipe], (result, self.results[recipe])

    def check_file(self, recipe, path, reply):
        name = path.rsplit("/", 1)[1]
        assert reply.status == 200, (path, reply.body)
        got, expected = without_ids(reply.text), self.files[recipe, name]
        if TIMED_FILES.fullmatch(name):
            got, expected = got.count("\n"), expected.count("\n")
        assert got == expected, (recipe, path)
