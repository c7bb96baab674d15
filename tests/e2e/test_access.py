"""Nobody let in: the token, TLS, Host and Origin, the store's modes, and each limit."""

import gzip
import json
import ssl
import subprocess
from contextlib import ExitStack

import credentials
import pytest
from harness import (Reply, chunk, eventually, logistic_csv, request_head, run_program, small_job)

TABLE = logistic_csv()
TOKEN = "correct-horse-battery-staple"
REFERENCE = "/v1/openapi.json"


@pytest.fixture
def token_file(tmp_path):
    (tmp_path / "token").write_text(TOKEN + "\n")
    return tmp_path / "token"


@pytest.fixture
def certificate(tmp_path):
    return credentials.certificate(tmp_path, "bcore")


def test_every_route_but_health_needs_the_token(start_daemon, token_file):
    daemon = start_daemon(env={"BCORED_TOKEN_FILE": token_file}, token=TOKEN)
    dataset = daemon.upload(TABLE)
    job = daemon.run(**small_job(dataset))["job"]
    routes = [f"{method.upper()} {path}" for path, methods in daemon.get(REFERENCE)["paths"].items()
              for method in {"get", "post", "delete"} & set(methods)
              if path.startswith("/v1/") and path not in ("/v1/health", REFERENCE)]
    assert len(routes) > 10
    for route in [*routes, "GET /v1/nowhere", "GET /metrics"]:
        route = route.replace("{id}", dataset if "datasets" in route else job)
        for given in None, "Bearer", f"Bearer {TOKEN[:-1]}", f"Bearer {TOKEN}x", f"Basic {TOKEN}":
            reply = daemon.request(*route.split(), headers={"Authorization": given})
            reply.problem(401, "unauthorized")
            assert reply.headers["WWW-Authenticate"].startswith("Bearer")
    daemon.post_dataset(TABLE * 2000, headers={"Authorization": None}).problem(401)
    daemon.request("GET", "/v1/jobs", headers={"Authorization": None}, token=TOKEN).problem(401)
    assert daemon.request("GET", "/v1/health", headers={"Authorization": None}).status == 200
    assert daemon.curl("/v1/jobs", "-H", f"authorization: bearer {TOKEN}").json()["items"]
    assert daemon.folders("datasets") == {dataset}
    assert TOKEN[:-1] not in daemon.log


@pytest.mark.parametrize("address", ["0.0.0.0:0", "[::]:0"])
def test_a_public_address_needs_a_token(tmp_path, address):
    refused = run_program("bcored", "--listen", address, "--data-dir", tmp_path)
    assert refused.returncode == 2 and "--token-file" in refused.stderr and not refused.stdout


def test_tls_carries_jobs_and_early_refusals(start_daemon, certificate):
    cert, key = certificate
    daemon = start_daemon("--tls-cert", cert, "--tls-key", key, "--max-upload", "8M", ca_file=cert)
    assert daemon.url.startswith("https://")
    rows = TABLE.split("\n", 1)[1]
    result = daemon.run(**small_job(daemon.upload(TABLE + rows * 399)))
    assert result["rows"] == 200000 and len(daemon.table(result, "coreset.csv")) == result["size"]
    assert daemon.curl("/v1/health", "--cacert", cert).json()["status"] == "ok"
    with daemon.begin_upload((TABLE + rows * 1200).encode()) as upload:
        Reply.from_socket(upload).problem(413)
    daemon.ca_file = None
    with pytest.raises(OSError):
        daemon.request("GET", "/v1/health")
    with pytest.raises(ssl.SSLCertVerificationError):
        ssl.create_default_context().wrap_socket(daemon.connect(), server_hostname="127.0.0.1")


def test_a_wrong_key_is_named_at_the_start(tmp_path, certificate):
    refused = run_program("bcored", "--listen", "127.0.0.1:0", "--data-dir", tmp_path / "data",
                          "--tls-cert", certificate[0], "--tls-key", certificate[0])
    assert refused.returncode == 2 and "--tls-key" in refused.stderr


def test_a_web_page_cannot_drive_the_daemon(start_daemon):
    daemon = start_daemon("--allow-host", "bcore.example")
    own = daemon.url.removeprefix("http://")
    for host, origin in [("evil.example", None), ("evil.example", "http://evil.example"),
                         (own, "http://evil.example"), (own, "null"), (own, "http://127.0.0.1"),
                         (own, f"http://{own}.evil.example")]:
        headers = {"Host": host, "Origin": origin}
        daemon.post_dataset(TABLE, headers=headers).problem(403, "forbidden")
        daemon.request("GET", "/v1/jobs", headers=headers).problem(403, "forbidden")
    assert not daemon.folders("datasets")
    for host, origin in [(own, daemon.url), ("localhost:1", None),
                         ("bcore.example", "https://bcore.example")]:
        reply = daemon.post_dataset(TABLE, headers={"Host": host, "Origin": origin})
        assert reply.status == 201 and "Access-Control-Allow-Origin" not in reply.headers


def test_a_target_in_absolute_form_names_the_host(shared_daemon):
    def get(target):
        with shared_daemon.connect() as connection:
            connection.sendall(request_head("GET", target, {}))
            return Reply.from_socket(connection)

    assert get(f"{shared_daemon.url}/v1/jobs?limit=1").json(200)["next"] is None
    assert get("HTTP://localhost").headers.get_content_type() == "text/html"
    get("http://evil.example/v1/jobs").problem(403, "forbidden")
    get("http://user@localhost/v1/jobs").problem(400, "malformed")


def test_the_store_is_private_to_its_owner(start_daemon):
    daemon = start_daemon(umask=0)
    daemon.run(**small_job(daemon.upload(TABLE)))
    paths = [daemon.data_dir, *daemon.data_dir.rglob("*")]
    assert len(paths) > 10 and not [path for path in paths if path.stat().st_mode & 0o077]


def test_an_upload_past_the_limit_is_refused_before_it_ends(start_daemon):
    daemon = start_daemon("--max-upload", "1M")
    fits = b"x,y\n" + b"1.5,2.5\n" * (2**17 - 1) + b"1,2\n"
    assert len(fits) == 2**20
    kept = daemon.upload(fits)
    daemon.post_dataset(fits + b"\n").problem(413, "too_large", "--max-upload")
    daemon.post_dataset(gzip.compress(fits * 2), headers={"Content-Encoding": "gzip"}).problem(413)
    for expect in {}, {"Expect": "100-continue"}:
        with daemon.connect() as connection:
            connection.sendall(request_head("POST", "/v1/datasets", {
                "Content-Type": "text/csv", "Content-Length": 10**15, **expect}))
            assert connection.recv(12) == b"HTTP/1.1 413"
    with daemon.begin_upload(fits + b"3,4\n") as endless:
        Reply.from_socket(endless).problem(413, "too_large")
        assert daemon.folders("datasets") == {kept}
    with subprocess.Popen(["yes", "1.5,2.5"], stdout=subprocess.PIPE) as rows:
        daemon.curl("/v1/datasets?header=false", "-H", "Content-Type: text/csv", "-X", "POST",
                    "-T", "-", stdin=rows.stdout).problem(413)


def test_a_bad_line_is_reported_while_the_rest_is_still_coming(shared_daemon):
    text = b"x,y\n" + b"1,2\n" * 50000 + b"1,2,3\n" + b"1,2\n" * 3000000
    with shared_daemon.begin_upload(text) as unfinished:
        assert Reply.from_socket(unfinished).problem(422)["line"] == 50002
    assert shared_daemon.post_dataset(text).problem(422)["line"] == 50002


def test_a_spec_is_limited_in_size_and_depth(shared_daemon):
    large = json.dumps({"type": " " * 2**20}).encode()
    for body in large, iter([large]):
        shared_daemon.request("POST", "/v1/jobs", body).problem(413, "too_large")
    for depth, code in (32, "invalid_field"), (33, "limit_exceeded"), (100000, "limit_exceeded"):
        shared_daemon.request("POST", "/v1/jobs", "[" * depth + "]" * depth).problem(422, code)
    shared_daemon.request("GET", "/v1/jobs", headers={"Cookie": "c" * 2**15}).problem(413)


def test_connections_past_the_limit_are_told_so(start_daemon):
    daemon = start_daemon("--max-connections", 2)
    with daemon.connect() as early, daemon.connect():
        daemon.request("GET", "/v1/jobs").problem(503, "busy", "--max-connections")
        with daemon.connect():
            early.sendall(request_head("GET", "/v1/jobs", {}))
            assert Reply.from_socket(early).status == 200
    eventually(lambda: daemon.request("GET", "/v1/jobs").status == 200)


def test_uploads_at_one_time_are_limited(daemon):
    with ExitStack() as stack:
        uploads = [stack.enter_context(daemon.begin_upload()) for _ in range(128)]
        eventually(lambda: daemon.metrics()["bcore_uploads"] == 128)
        daemon.post_dataset(TABLE).problem(503, "busy", "uploads")
        uploads[0].sendall(chunk(b"3,4\n") + chunk(b""))
        assert Reply.from_socket(uploads[0]).json(201)["rows"] == 2
        daemon.upload(TABLE)


def test_a_silent_client_is_let_go(start_daemon):
    daemon = start_daemon("--idle-timeout", 1)
    with daemon.connect() as idle, daemon.begin_upload() as stalled:
        Reply.from_socket(stalled).problem(408, "timeout", "--idle-timeout")
        assert idle.recv(1) == b"" and stalled.recv(1) == b""
    eventually(lambda: not daemon.folders("datasets"))
