"""A submission on a large table takes longer than the timeout for silence."""

import json
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import bcore
import pytest
from bcore.connection import Connection

SUBMISSION_SECONDS = 4


class SlowToAccept(BaseHTTPRequestHandler):
    def reply(self, status, document, media_type="application/json"):
        self.send_response(status)
        self.send_header("Content-Type", media_type)
        self.end_headers()
        self.wfile.write(json.dumps(document).encode())

    def do_GET(self):
        self.reply(200, {"items": []})

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        time.sleep(SUBMISSION_SECONDS)
        self.reply(422, {"detail": "The answer came."}, "application/problem+json")


@pytest.fixture
def url():
    with ThreadingHTTPServer(("127.0.0.1", 0), SlowToAccept) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_python_waits_for_a_submission(url):
    with pytest.raises(bcore.BcoreError, match="The answer came"):
        Connection(url, timeout=2).run({"type": "dpmm"})


def test_r_waits_for_a_submission(url):
    code = f'bcore:::run_job(bcore::connect("{url}", timeout = 2), list(type = "dpmm"))'
    done = subprocess.run(["Rscript", "-e", code], capture_output=True, text=True)
    assert "The answer came" in done.stderr
