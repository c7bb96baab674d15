"""Requests to a daemon, and following a job."""

import contextlib
import json
import os
import secrets
import threading
import time
import urllib.parse
import urllib.request
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import urllib3

from . import progress
from .private import PrivateDaemon
from .problems import BcoreError, DaemonError, Json

ACTIVE = ("queued", "running")
RECONNECT_SECONDS = 30  # a job outlives a restart of its daemon


def plain(value: Any) -> Any:
    """What `json` lacks: NumPy's and pandas's numbers and arrays, and ranges."""
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, range):
        return list(value)
    raise TypeError(f"An option cannot be a {type(value).__name__}.")


def pool_for(url: str, ca_cert: str | None) -> urllib3.PoolManager:
    parts = urllib.parse.urlsplit(url)
    host = parts.hostname or ""
    proxy = urllib.request.getproxies().get(parts.scheme)
    loopback = host in ("localhost", "::1") or host.startswith("127.")
    if not proxy or loopback or urllib.request.proxy_bypass(host):
        return urllib3.PoolManager(ca_certs=ca_cert)
    login = urllib3.util.parse_url(proxy).auth
    headers = urllib3.make_headers(proxy_basic_auth=login and urllib.parse.unquote(login))
    return urllib3.ProxyManager(proxy, proxy_headers=headers, ca_certs=ca_cert)


class Connection:
    """One daemon. `bcore.connect` makes these."""

    def __init__(self, url: str, token: str | None = None, ca_cert: str | None = None,
                 timeout: float = 60, private: PrivateDaemon | None = None) -> None:
        self.url = (url if "://" in url else f"http://{url}").rstrip("/")
        self.timeout, self.private = timeout, private
        self.progress: bool | None = None
        self.uploads: dict[str, dict[str, str]] = {}  # ids by shape, and then by content
        self._headers = {"Authorization": f"Bearer {token}"} if token else {}
        self._pool = pool_for(self.url, ca_cert)

    @classmethod
    def to(cls, private: PrivateDaemon) -> "Connection":
        return cls(private.url, private.token, private=private)

    def __repr__(self) -> str:
        return f"<bcore.Connection to {'a private daemon at ' if self.private else ''}{self.url}>"

    def send(self, method: str, path: str, body: bytes | Iterable[bytes] | None = None,
             headers: dict[str, str] | None = None) -> bytes:
        streamed = not (body is None or isinstance(body, bytes))
        # A daemon is silent while it finishes a large upload, or verifies a new job's columns.
        patient = streamed or (method, path) == ("POST", "/v1/jobs")
        timeout = urllib3.Timeout(connect=self.timeout, read=None if patient else self.timeout)
        # No connection is reused, so none is stale, or shared with a forked process.
        headers = {**self._headers, **(headers or {}), "Connection": "close"}
        try:
            reply = self._pool.urlopen(method, self.url + path, body=body, headers=headers,
                                       chunked=streamed, timeout=timeout, retries=False,
                                       redirect=False)
        except urllib3.exceptions.HTTPError as error:
            if self.private and not self.private.is_running():
                raise self.private.failure("has stopped") from error
            raise DaemonError(f"Cannot talk to the daemon at {self.url}: {error}") from error
        if reply.status < 300:
            return bytes(reply.data)
        if reply.headers.get("Content-Type") != "application/problem+json":
            raise DaemonError(f"What answers at {self.url}, with HTTP status {reply.status}, is "
                              "not a bcore daemon.")
        problem = json.loads(reply.data)
        raise BcoreError(problem["detail"], problem)

    def get(self, path: str) -> Json:
        return dict(json.loads(self.send("GET", path)))

    def file(self, job: str, name: str, raw: bool = True) -> bytes:
        query = "?raw=true" if raw else ""
        return self.send("GET", f"/v1/jobs/{job}/files/{urllib.parse.quote(name, safe='')}{query}")

    def run(self, spec: Json) -> tuple[Json, Json]:
        """Runs any job of the API, and gives its spec with the defaults, and its result."""
        body = json.dumps(spec, default=plain, allow_nan=False).encode()
        headers = {"Content-Type": "application/json", "Idempotency-Key": secrets.token_hex(16)}

        def submit() -> Json:
            return dict(json.loads(self.send("POST", "/v1/jobs", body, headers)))

        self.get("/v1/health")  # a daemon that answers nothing is told now
        job = None
        try:
            job = submit()
            job = self._follow(job)
        except KeyboardInterrupt:
            with contextlib.suppress(BcoreError):  # the same key finds a job whose reply was lost
                self.send("POST", f"/v1/jobs/{(job or submit())['id']}/cancel")
            raise
        if job["state"] != "succeeded":
            problem = job["error"] or {"code": "cancelled", "detail": "The job was cancelled."}
            raise BcoreError(problem["detail"], problem)
        return job["spec"], self.get(f"/v1/jobs/{job['id']}/result")

    def _follow(self, job: Json) -> Json:
        heard_at = time.monotonic()
        with progress.bar(job["type"], 1, self.progress) as bar:
            while job["state"] in ACTIVE:
                try:
                    job = self.get(f"/v1/jobs/{job['id']}?wait={min(0.5, self.timeout / 2)}")
                except DaemonError:
                    if self.private or time.monotonic() - heard_at > RECONNECT_SECONDS:
                        raise
                    time.sleep(0.5)
                    continue
                heard_at = time.monotonic()
                bar.set_description_str(f"{job['type']}: {job['progress']['stage']}", False)
                bar.update(job["progress"]["fraction"] - bar.n)
        return job


_current: Connection | None = None
_starting = threading.Lock()


def connect(url: str | None = None, *, token: str | None = None,
            ca_cert: str | os.PathLike[str] | None = None, timeout: float | None = None,
            progress: bool | None = None) -> Connection:
    """Chooses the daemon for later calls: that at `url` or BCORE_URL, or else a private one.

    `token`, `ca_cert` and `timeout` default to the text in BCORE_TOKEN_FILE, BCORE_CA_CERT and
    BCORE_TIMEOUT. `progress` shows or hides bars, which by default need a terminal or a notebook.
    """
    global _current
    url = url or os.environ.get("BCORE_URL")
    if url:
        token_file = os.environ.get("BCORE_TOKEN_FILE")
        if token is None and token_file:
            token = Path(token_file).read_text()
        authority = os.fspath(ca_cert) if ca_cert else os.environ.get("BCORE_CA_CERT")
        connection = Connection(url, token and token.strip(), authority)
    else:
        connection = Connection.to(PrivateDaemon())
    connection.timeout = timeout or float(os.environ.get("BCORE_TIMEOUT") or connection.timeout)
    connection.progress = progress
    connection.get("/v1/jobs?limit=1")  # a wrong token is told now
    _current = connection
    return connection


def current() -> Connection:
    with _starting:
        stopped = _current and _current.private and not _current.private.is_running()
        return _current if _current and not stopped else connect()
