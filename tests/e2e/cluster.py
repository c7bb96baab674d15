"""A real nats-server, real workers, and a relay that can delay or damage a worker's requests."""

import http.client
import http.server
import itertools
import json
import shutil
import signal
import socket
import subprocess
import threading
from contextlib import ExitStack, contextmanager

from harness import BUILD, PATIENCE, SANITIZER_REPORT, Daemon, environment, eventually

NATS_SERVER = shutil.which("nats-server") or "/usr/sbin/nats-server"


class Nats:
    """Takes a free port, and keeps it over a restart. `config` is the text of its configuration."""

    def __init__(self, folder, config="", jetstream=True, host="127.0.0.1"):
        self.folder, self.host, self.port, self.process = folder, host, -1, None
        self.flags = ["-js", "-sd", folder] if jetstream else []
        folder.mkdir(parents=True)
        self.configure(config)

    def configure(self, config):
        (self.folder / "nats.conf").write_text(f"host: {self.host}\n{config}")
        return self

    def start(self):
        log = self.folder / "log"
        with open(log, "wb") as out:
            self.process = subprocess.Popen(
                [NATS_SERVER, "-c", self.folder / "nats.conf", "-p", str(self.port), *self.flags],
                stderr=out)
        eventually(lambda: "Server is ready" in log.read_text() or self.process.poll() is not None)
        assert self.process.poll() is None, log.read_text()
        self.port = int(log.read_text().split(f"client connections on {self.host}:")[1].split()[0])
        self.url = f"nats://{self.host}:{self.port}"
        return self

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    @contextmanager
    def _session(self):
        with socket.create_connection((self.host, self.port), PATIENCE) as connection:
            with connection.makefile("rwb") as stream:
                stream.write(b'CONNECT {"verbose": false}\r\nSUB answer 1\r\n')
                yield stream

    def ask(self, subject, body=""):
        """JetStream's reply to a message."""
        with self._session() as stream:
            stream.write(f"PUB {subject} answer {len(body)}\r\n{body}\r\n".encode())
            stream.flush()
            next(line for line in stream if line.startswith(b"MSG"))
            return json.loads(stream.readline())

    def tell(self, subject, body):
        with self._session() as stream:
            stream.write(f"PUB {subject} {len(body)}\r\n{body}\r\nPING\r\n".encode())
            stream.flush()
            next(line for line in stream if line.startswith(b"PONG"))

    def inboxes(self, queue):
        return self.ask(f"$JS.API.CONSUMER.LIST.{queue}").get("consumers") or []

    def units(self, queue):
        """The ids that are in the queue."""
        state = self.ask(f"$JS.API.STREAM.INFO.{queue}", '{"subjects_filter": ">"}')["state"]
        return sorted(subject.rsplit(".", 1)[1] for subject in state.get("subjects", {}))


def free_ports(count):
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1]
                for _ in range(count)]


class Worker(Daemon):
    """Ends as a Daemon does, with the same checks."""

    def start(self):
        with open(self.folder / "log", "ab") as log:
            self.process = subprocess.Popen(
                [*self.wrapper, BUILD / "bcored", "--worker", *map(str, self.flags)],
                env=environment(self.env), stdin=subprocess.DEVNULL, stdout=log, stderr=log,
                **self.popen)
        return self

    def says(self, words):
        eventually(lambda: words in self.log or self.process.poll() is not None, words)
        assert words in self.log, self.log
        return self

    def refusal(self):
        """Waits until it gives up, and gives its log."""
        process, self.process = self.process, None
        try:
            assert process.wait(PATIENCE) == 1 and not SANITIZER_REPORT.search(self.log), self.log
        finally:
            process.kill()
        return self.log

    def totals(self):
        """Stops it, and gives the figures of its last line."""
        self.stop(signal.SIGTERM)
        fields = (field.split("=") for field in self.log.splitlines()[-1].split()[-2:])
        return {name: int(value) for name, value in fields}


class Relay(http.server.ThreadingHTTPServer):
    """Passes requests on to a daemon, and lists each one's path and status in `seen`."""

    def __init__(self, daemon):
        super().__init__(("127.0.0.1", 0), RelayHandler)
        self.daemon, self.url = daemon, f"http://127.0.0.1:{self.server_port}"
        self.seen, self.rewrite = [], lambda path, body: body
        self.holding, self.released = threading.Event(), threading.Event()
        self.results_before_hold, self.results = None, itertools.count()
        threading.Thread(target=self.serve_forever, args=[0.01]).start()

    def hold_result(self, after=0):
        """Keeps one result from the daemon until `released` is set."""
        self.results_before_hold = after
        return self

    def close(self):
        self.released.set()
        self.shutdown()
        self.server_close()

    def statuses(self, part):
        return [status for path, status in self.seen if part in path]


class RelayHandler(http.server.BaseHTTPRequestHandler):
    def relay(self):
        relay = self.server
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.path.endswith("/result") and next(relay.results) == relay.results_before_hold:
            relay.holding.set()
            relay.released.wait()
        try:
            reply = relay.daemon.request(self.command, self.path, body or None,
                                         {"Authorization": self.headers["Authorization"],
                                          "Content-Type": self.headers["Content-Type"]})
            relay.seen.append((self.path, reply.status))
            content = relay.rewrite(self.path, reply.body)
            self.send_response_only(reply.status)
            self.send_header("Content-Length", len(content))
            self.end_headers()
            self.wfile.write(content)
        except (OSError, http.client.HTTPException):
            pass  # one side was stopped, and the other sees a broken connection

    do_GET = do_POST = relay


class Cluster(ExitStack):
    """Starts the parts, each in its own folder, and stops them in reverse."""

    def __init__(self, folder):
        super().__init__()
        self.folder, self.count = folder, 0

    def new_folder(self, kind):
        self.count += 1
        return self.folder / f"{self.count}-{kind}"

    def start_nats(self, *config, **options):
        self.nats = Nats(self.new_folder("nats"), *config, **options)
        self.callback(self.nats.kill)
        return self.nats.start()

    def nats_cluster(self):
        """Three servers that are yet to be started. Each knows the others' routes."""
        ports = free_ports(3)
        routes = ", ".join(f"nats://127.0.0.1:{port}" for port in ports)
        servers = {f"n{port}": Nats(
            self.new_folder("nats"), f'server_name: n{port}\n'
            f'cluster {{name: three, listen: "127.0.0.1:{port}", routes: [{routes}]}}')
            for port in ports}
        for server in servers.values():
            self.callback(server.kill)
        return servers

    def start_daemon(self, *flags, **options):
        self.daemon = Daemon(self.new_folder("daemon"), "--nats", self.nats.url, *flags, **options)
        self.callback(self.daemon.start().stop)
        return self.daemon

    def start_relay(self):
        relay = Relay(self.daemon)
        self.callback(relay.close)
        return relay

    def worker_flags(self, *flags):
        """A later flag replaces an earlier one."""
        return ["--nats", self.nats.url, "--coordinator", self.daemon.url, "--threads", 1, *flags]

    def start_worker(self, *flags, joins=True, **options):
        worker = Worker(self.new_folder("worker"), *self.worker_flags(*flags), **options)
        self.callback(worker.stop)
        return worker.start().says("working for " if joins else "started")

    @property
    def queue(self):
        return self.daemon.get("/v1/work")["queue"]

    def pose_as_worker(self, count):
        """Beats as worker 1 with `count` threads, and gives the ids of the units that it gets."""
        queue = self.queue

        def all_offered():
            self.nats.tell(f"bcore.{queue}", f"1 {count}")
            units = self.nats.units(queue)
            return len(units) == count and units

        return eventually(all_offered, "the offers")
