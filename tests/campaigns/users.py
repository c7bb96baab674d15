"""Users of one daemon, each a thread that checks every reply and notes what was acknowledged."""

import contextlib
import gzip
import http.client
import json
import random
import threading
import time
import traceback
from collections import Counter

from answers import PLANS, STEPS, TABLES, file_paths
from harness import Reply, eventually, request_head, slow_job, small_job

JSON, CSV = {"Content-Type": "application/json"}, {"Content-Type": "text/csv"}
MOST_POLLS = 20


class Crowd:
    """While it is held, no user connects: a killed daemon's port is no longer the daemon's."""

    def __init__(self, daemon, answers, count, seed, pause, keep=0):
        self.daemon, self.answers = daemon, answers
        self.pause, self.keep = pause, keep  # mean seconds between requests; share never deleted
        self.datasets = {}  # id: the document
        self.jobs = {}  # id: its recipe, or None for a job that never ends by itself
        self.ended = {}  # id: the document of a job that was seen to have ended
        self.deleting, self.deleted = set(), set()
        self.gate = threading.Condition()
        self.holds = self.waiting = 0
        self.held = self.leaving = False
        self.failures = []
        self.users = [User(self, f"{seed}/{number}") for number in range(count)]

    def start(self):
        for user in self.users:
            user.start()

    def check(self):
        assert not self.failures, self.failures[0]

    def present(self):
        return any(user.is_alive() for user in self.users)

    def await_requests(self, count):
        """Or until the users have left."""
        def answered():
            return sum(user.counts["requests"] for user in self.users)

        goal = answered() + count
        eventually(lambda: self.failures or answered() >= goal or not self.present(), "replies")
        self.check()

    def hold(self):
        with self.gate:
            self.held = True
            self.holds += 1

    def await_standstill(self):
        eventually(lambda: self.failures or self.waiting == len(self.users), "the users to stop")
        self.check()

    def release(self):
        with self.gate:
            self.held, self.waiting = False, 0
            self.gate.notify_all()

    def connect(self):
        """A socket, and how many holds came before it."""
        with self.gate:
            while self.held:
                self.waiting += 1
                self.gate.wait()
            return self.daemon.connect(), self.holds

    def finish(self):
        """Lets each user end its visit, and gives the counts of what they did."""
        self.leaving = True
        while self.present():
            self.await_requests(1)
        self.check()
        return sum((user.counts for user in self.users), Counter())


class User(threading.Thread):
    def __init__(self, crowd, seed):
        super().__init__(daemon=True)
        self.crowd, self.answers, self.random = crowd, crowd.answers, random.Random(seed)
        self.counts = Counter()
        self.connection, self.holds, self.repeated = None, 0, False

    def run(self):
        try:
            while not self.crowd.leaving:
                self.visit()
            self.hang_up()
        except Exception:
            self.crowd.failures.append(traceback.format_exc())

    def hang_up(self):
        if self.connection:
            self.connection.close()
        self.connection = None

    def request(self, method, path, body=None, headers=None, pause=None):
        """Only a kill may break a request, which is then sent again. A list goes in chunks."""
        if not self.crowd.leaving:
            time.sleep(self.random.uniform(0, 2 * (pause or self.crowd.pause)))
        self.repeated = False
        while True:
            if not self.connection:
                self.connection = http.client.HTTPConnection("localhost")
                self.connection.auto_open = False
                self.connection.sock, self.holds = self.crowd.connect()
            try:
                self.connection.request(method, path, body, headers or {})
                reply = Reply.of(self.connection.getresponse())
                break
            except (OSError, http.client.HTTPException):
                if self.holds == self.crowd.holds:
                    raise
                self.hang_up()
                self.repeated = True
        self.counts["requests"] += 1
        if not self.connection.sock or self.random.random() < 0.1:
            self.hang_up()
        return reply

    def visit(self):
        number = self.random.randrange(len(TABLES))
        dataset = self.upload(number)
        made, recipe, job = [f"datasets/{dataset}"], (number,), None
        self.random.choice([self.cancel_a_job, self.make_mistakes, self.look_around])(dataset)
        for step in self.random.choice(PLANS):
            recipe = (*recipe, step)
            job = self.run_job(STEPS[step](dataset, job), recipe)
            made.append(f"jobs/{job}")
        if self.random.random() >= self.crowd.keep:
            self.random.shuffle(made)
            for place in made:
                self.delete(place)

    def upload(self, number):
        text = TABLES[number]
        body, headers = self.random.choice([
            (text, CSV), ([text[at:at + 5001] for at in range(0, len(text), 5001)], CSV),
            (gzip.compress(text, 1), {**CSV, "Content-Encoding": "gzip"})])
        dataset = self.request("POST", f"/v1/datasets?name={number}", body, headers).json(201)
        self.answers.check_dataset(dataset)
        self.crowd.datasets[dataset["id"]] = dataset
        self.counts["uploads"] += 1
        return dataset["id"]

    def submit(self, spec, recipe):
        headers = {**JSON, "Idempotency-Key": f"{self.random.getrandbits(64):x}"}
        job = self.request("POST", "/v1/jobs", json.dumps(spec), headers).json(202)["id"]
        self.crowd.jobs[job] = recipe
        self.counts["jobs"] += 1
        return job

    def note_end(self, job, state):
        """False for a job that two kills have ended."""
        self.crowd.ended[job["id"]] = job
        if job["error"] and job["error"]["code"] == "crashed":
            assert f"recovered job={job['id']}" in self.crowd.daemon.log, job
            self.counts["jobs failed by a second kill"] += 1
            self.delete(f"jobs/{job['id']}")
            return False
        assert job["state"] == state, job
        return True

    def wait(self, job):
        for _ in range(MOST_POLLS):
            seen = self.request("GET", f"/v1/jobs/{job}?wait=30").json(200)
            if seen["finished_at"]:
                return seen
        raise AssertionError(f"never ended: {seen}")

    def run_job(self, spec, recipe):
        job = self.submit(spec, recipe)
        if not self.note_end(self.wait(job), "succeeded"):
            return self.run_job(spec, recipe)
        result = self.request("GET", f"/v1/jobs/{job}/result").json(200)
        assert result["job"] == job
        self.answers.check_result(recipe, result)
        for path in self.random.choices(file_paths(result), k=2):
            self.answers.check_file(recipe, path, self.request("GET", path))
        return job

    def delete(self, place):
        name = place.split("/")[1]
        self.crowd.deleting.add(name)
        reply = self.request("DELETE", f"/v1/{place}")
        assert reply.status == 204 or (reply.status == 404 and self.repeated), reply.body
        self.crowd.deleted.add(name)
        self.counts["deletions"] += 1

    def cancel_a_job(self, dataset):
        job = self.submit(slow_job(dataset), None)
        if self.note_end(self.request("POST", f"/v1/jobs/{job}/cancel", pause=0.01).json(200),
                         "cancelled"):
            self.request("GET", f"/v1/jobs/{job}/result").problem(409, "conflict")
            self.delete(f"jobs/{job}")

    def make_mistakes(self, dataset):
        self.request("POST", "/v1/jobs", json.dumps(small_job(dataset, size=0)), JSON).problem(422)
        self.request("GET", "/v1/jobs/none").problem(404)
        ragged = self.request("POST", "/v1/datasets", TABLES[1] + b"1,2,3,4\n1,2,0\n", CSV)
        assert ragged.problem(422)["line"] == TABLES[1].count(b"\n") + 1
        with contextlib.suppress(OSError), self.crowd.connect()[0] as abandoned:
            abandoned.sendall(request_head("POST", "/v1/datasets", {**CSV, "Content-Length": 10**6})
                              + TABLES[1])

    def look_around(self, dataset):
        assert self.request("GET", f"/v1/datasets/{dataset}").json() == self.crowd.datasets[dataset]
        for listed in self.request("GET", "/v1/datasets?limit=10").json(200)["items"]:
            self.answers.check_dataset(listed)
        running = self.request("GET", "/v1/jobs?state=running").json(200)["items"]
        assert all(job["state"] == "running" for job in running), running
        assert self.request("GET", "/v1/health").json(200)["status"] == "ok"
        assert "\nbcore_store_jobs " in self.request("GET", "/metrics").text
