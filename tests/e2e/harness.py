"""A real bcored, and the ways to talk to it: HTTP, curl and the client. Standard library only."""

import csv
import http.client
import io
import json
import math
import os
import random
import re
import signal
import socket
import sqlite3
import ssl
import subprocess
import time
import urllib.parse
from contextlib import closing
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("BCORE_BUILD", ROOT / "build")).resolve()
EXAMPLES = ROOT / "docs" / "examples"
PATIENCE = 500  # seconds: only a hang takes this long, even under a sanitizer on a busy machine
SANITIZER_REPORT = re.compile(r"^(==\d+==|WARNING: ThreadSanitizer|\S+: runtime error:)", re.M)
JOB_MEMORY = re.compile(r"(job id=\S+ type=\S+ state=succeeded .* memory_granted=(\d+) "
                        r"memory_peak=(\d+))")
MEMORY_SLACK = 4 << 20  # test_memory.py allows none


def environment(extra=None):
    """This process's, without the settings and proxies that would redirect a test."""
    kept = {name: value for name, value in os.environ.items()
            if not name.startswith(("BCORE_", "BCORED_")) and not name.lower().endswith("_proxy")}
    return {**kept, **{name: str(value) for name, value in (extra or {}).items()}}


def run_program(name, *arguments, env=None, **options):
    """Runs one of the built programs to its end, and gives the CompletedProcess."""
    options = {"capture_output": True, "text": True, "timeout": PATIENCE, **options}
    done = subprocess.run([BUILD / name, *map(str, arguments)], env=environment(env), **options)
    errors = done.stderr.decode(errors="replace") if isinstance(done.stderr, bytes) else done.stderr
    assert not SANITIZER_REPORT.search(errors or ""), errors
    return done


def obey_signals():
    """The tests themselves may run in the background, or under nohup."""
    for number in (signal.SIGINT, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)


def eventually(condition, what="the condition"):
    """Polls until `condition()` is true, and gives that value."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.01)
    return value


def to_csv(columns, rows):
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([columns, *rows])
    return text.getvalue()


def logistic_csv(rows=500, predictors=2, seed=0):
    """Columns x1, x2, … and a 0/1 response y, with coefficients 1, -1, 1, … and intercept 0.5."""
    source = random.Random(seed)
    table = []
    for _ in range(rows):
        x = [round(source.gauss(0, 1), 4) for _ in range(predictors)]
        link = 0.5 + sum(x[0::2]) - sum(x[1::2])
        table.append([*x, int(source.random() < 1 / (1 + math.exp(-link)))])
    return to_csv([*(f"x{i + 1}" for i in range(predictors)), "y"], table)


LOGISTIC = {"family": "logistic", "response": "y"}


def small_job(dataset, **changes):
    """A quick job on a logistic_csv."""
    return {"type": "coreset", "dataset": dataset, "model": LOGISTIC, "size": 20, **changes}


def slow_job(dataset, warmup=10**6, **changes):
    """A job on a logistic_csv whose time grows with `warmup`. By default no test outlasts it."""
    return {"type": "posterior", "dataset": dataset, "model": LOGISTIC, "chains": 4,
            "warmup": warmup, "draws": 100, **changes}


def request_head(method, path, headers):
    """For Daemon.connect."""
    lines = [f"{method} {path} HTTP/1.1", "Host: localhost"]
    lines += [f"{name}: {value}" for name, value in headers.items()]
    return "\r\n".join([*lines, "", ""]).encode()


def chunk(data):
    return b"%x\r\n%s\r\n" % (len(data), data)


class Reply:
    def __init__(self, status, headers, body):
        self.status, self.headers, self.body = status, headers, body

    @classmethod
    def of(cls, response):
        return cls(response.status, response.headers, response.read())

    @classmethod
    def from_socket(cls, connection):
        with http.client.HTTPResponse(connection) as response:
            response.begin()
            return cls.of(response)

    @property
    def text(self):
        return self.body.decode()

    def json(self, status=None):
        """The body, after checking for `status`, or else for any success."""
        assert self.status == status if status else self.status < 300, (self.status, self.body)
        return json.loads(self.body)

    def problem(self, status, code=None, *words):
        """Checks that this is such a problem, with `words` in its detail, and gives it."""
        problem = self.json(status)
        assert self.headers["Content-Type"] == "application/problem+json"
        assert problem["status"] == status and problem["title"], problem
        assert problem["type"] == f"/reference#Problem/{problem['code']}", problem
        assert code in (None, problem["code"]), problem
        assert all(word in problem["detail"] for word in words), problem
        return problem


class Daemon:
    """`token` and `ca_file` are what the helpers present and trust: give the flags as well.
    `wrapper` is a command that ends by executing its further arguments."""

    def __init__(self, folder, *flags, env=None, token=None, ca_file=None, wrapper=(), **popen):
        self.folder, self.data_dir = Path(folder), Path(folder) / "data"
        self.flags, self.env, self.wrapper, self.popen = flags, env, wrapper, popen
        self.token, self.ca_file = token, ca_file
        self.process = self.url = self.address = None
        self.folder.mkdir(parents=True, exist_ok=True)

    # Its life

    def launch(self):
        """Starts it, and does not wait until it listens."""
        command = [BUILD / "bcored", "--listen", "127.0.0.1:0", "--data-dir", self.data_dir]
        with open(self.folder / "log", "ab") as log:
            self.process = subprocess.Popen(
                [*self.wrapper, *command, *map(str, self.flags)], env=environment(self.env),
                text=True, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=log,
                **self.popen)

    def start(self):
        self.launch()
        with self.process.stdout as out:
            line = out.readline()
        assert line.startswith("listening on "), self.log
        self.url = line.split()[2]
        parts = urllib.parse.urlsplit(self.url)
        self.address = parts.hostname, parts.port
        return self

    def stop(self, how=signal.SIGTERM):
        """Fails on a sanitizer's report, on a job that took more memory than it was granted, and
        unless the daemon ends as that signal should."""
        process, self.process = self.process, None
        if process:
            process.send_signal(how)
            try:
                status = process.wait(PATIENCE)
            finally:
                process.kill()
            assert not SANITIZER_REPORT.search(self.log), self.log[-8000:]
            assert status == (-how if how == signal.SIGKILL else 0), self.log[-8000:]
            for line, granted, peak in JOB_MEMORY.findall(self.log):
                assert int(peak) <= int(granted) + MEMORY_SLACK, f"Its estimate is too low: {line}"

    def kill(self):
        self.stop(signal.SIGKILL)

    def restart(self, *flags):
        """On the same data and a new port. Any `flags` replace the old ones."""
        self.stop()
        self.flags = flags or self.flags
        return self.start()

    @property
    def log(self):
        return (self.folder / "log").read_text(errors="replace")

    def folders(self, kind):
        """The ids that have a folder in the store's "datasets" or "jobs"."""
        return {path.name for path in (self.data_dir / kind).iterdir()}

    def catalogue(self):
        """For `with`: a connection to the store's SQLite file."""
        return closing(sqlite3.connect(self.data_dir / "catalogue.db"))

    def memory(self, field="RssAnon"):
        """MiB, by a field of /proc/PID/status. The default leaves out mapped files."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.search(rf"{field}:\s+(\d+)", status)[1]) / 1024

    def cpu_seconds(self):
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rsplit(")", 1)[1].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    # HTTP

    def connect(self):
        """A bare socket, for requests that a library would not send."""
        connection = socket.create_connection(self.address, PATIENCE)
        if not self.ca_file:
            return connection
        context = ssl.create_default_context(cafile=self.ca_file)
        return context.wrap_socket(connection, server_hostname=self.address[0])

    def request(self, method, path, body=None, headers=None, **query):
        """A dict or list goes as JSON, and an iterator in chunks. A header of None is left out."""
        sent = {"Authorization": self.token and f"Bearer {self.token}"}
        if isinstance(body, (dict, list)):
            body, sent["Content-Type"] = json.dumps(body), "application/json"
        sent = {name: value for name, value in {**sent, **(headers or {})}.items()
                if value is not None}
        if query:
            path += "?" + urllib.parse.urlencode(query)
        connection = http.client.HTTPConnection(*self.address)
        with self.connect() as connection.sock:
            connection.request(method, path, body.encode() if isinstance(body, str) else body, sent)
            return Reply.of(connection.getresponse())

    def get(self, path, **query):
        """The JSON of a reply that must succeed."""
        return self.request("GET", path, **query).json(200)

    def post_dataset(self, body, content_type=None, headers=None, **query):
        """The Reply. Text or bytes go as CSV, a dict or list as JSON, and a .gz Path as gzip."""
        sent = {} if isinstance(body, (dict, list)) else {"Content-Type": "text/csv"}
        if content_type:
            sent["Content-Type"] = content_type
        if isinstance(body, Path):
            sent["Content-Encoding"] = "gzip" if body.suffix == ".gz" else None
            body = body.read_bytes()
        return self.request("POST", "/v1/datasets", body, {**sent, **(headers or {})}, **query)

    def upload(self, body, **options):
        """The new dataset's id."""
        return self.post_dataset(body, **options).json(201)["id"]

    def begin_upload(self, first=b"x,y\n1,2\n"):
        """The socket of a chunked CSV upload, of which only `first` has been sent."""
        headers = {"Content-Type": "text/csv", "Transfer-Encoding": "chunked"}
        if self.token:
            headers["Authorization"] = f"Bearer {self.token}"
        connection = self.connect()
        connection.sendall(request_head("POST", "/v1/datasets", headers) + chunk(first))
        return connection

    def post_job(self, kind=None, **spec):
        """The Reply. The type is `kind`, or else in `spec`."""
        return self.request("POST", "/v1/jobs", {"type": kind, **spec})

    def submit(self, kind=None, **spec):
        """The new job's id."""
        return self.post_job(kind, **spec).json(202)["id"]

    def job(self, job):
        return self.get(f"/v1/jobs/{job}")

    def computing(self, job):
        """Waits until the job is at work, and gives its id."""
        eventually(lambda: self.job(job)["progress"]["stage"] not in ("queued", "starting"))
        assert self.job(job)["state"] == "running"
        return job

    def cancel(self, job):
        return self.request("POST", f"/v1/jobs/{job}/cancel").json(200)

    def begin_poll(self, job):
        """The socket of a long poll that the daemon has taken up."""
        connection = self.connect()
        connection.sendall(request_head("GET", f"/v1/jobs/{job}?wait=600", {}))
        self.get("/v1/health")
        return connection

    def wait(self, job):
        """The job, once it has ended."""
        ended = self.get(f"/v1/jobs/{job}", wait=PATIENCE - 1)
        assert ended["state"] not in ("queued", "running"), ended
        return ended

    def result(self, job):
        ended = self.wait(job)
        assert ended["state"] == "succeeded", ended
        return self.get(f"/v1/jobs/{job}/result")

    def run(self, kind=None, **spec):
        """The result of a job that must succeed. Its id is under "job"."""
        return self.result(self.submit(kind, **spec))

    def file(self, job, name, **query):
        """A file's text. `job` is an id or a result."""
        job = job["job"] if isinstance(job, dict) else job
        reply = self.request("GET", f"/v1/jobs/{job}/files/{name}", **query)
        assert reply.status == 200, reply.body
        return reply.text

    def table(self, job, name, **query):
        """A CSV file, as a dict of text for each row."""
        return list(csv.DictReader(io.StringIO(self.file(job, name, **query), newline="")))

    def metrics(self):
        """Each sample of /metrics, by its name with its labels."""
        lines = self.request("GET", "/metrics").text.splitlines()
        samples = (line.rsplit(" ", 1) for line in lines if not line.startswith("#"))
        return {name: float(value) for name, value in samples}

    # Programs

    def client(self, *arguments, env=None, **options):
        """Runs bcore-client against this daemon."""
        env = {"BCORE_URL": self.url, **(env or {})}
        return run_program("bcore-client", *arguments, env=env, **options)

    def curl(self, path, *arguments, **options):
        """The Reply that the real curl gets."""
        headers = self.folder / "curl-headers"
        command = ["curl", "-q", "-sS", "-D", headers, *map(str, arguments), self.url + path]
        done = subprocess.run(command, env=environment(), capture_output=True, timeout=PATIENCE,
                              **options)
        assert done.returncode == 0, done.stderr
        last = io.BytesIO(headers.read_bytes().rstrip().split(b"\r\n\r\n")[-1])
        return Reply(int(last.readline().split()[1]), http.client.parse_headers(last), done.stdout)
