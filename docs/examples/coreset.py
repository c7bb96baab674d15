#!/usr/bin/env python3
"""The REST API from Python's standard library: coreset.py randhie.csv.gz"""

import json
import os
import sys
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.request import Request, urlopen

URL = os.environ.get("BCORE_URL", "http://127.0.0.1:8470")


def api(path: str, body: bytes | None = None, headers: dict[str, str] | None = None) -> bytes:
    """A GET, or a POST if there is a body."""
    request = Request(URL + path, body, headers or {})
    if token_file := os.environ.get("BCORE_TOKEN_FILE"):
        request.add_header("Authorization", f"Bearer {Path(token_file).read_text().strip()}")
    try:
        with urlopen(request) as reply:
            return reply.read()
    except HTTPError as problem:
        sys.exit(json.load(problem)["detail"])


def run_job(spec: dict[str, Any]) -> dict[str, Any]:
    """Submits a job, waits for it, and gives its result."""
    body = json.dumps(spec).encode()
    job = json.loads(api("/v1/jobs", body, {"Content-Type": "application/json"}))
    while job["state"] in ("queued", "running"):
        job = json.loads(api(f"/v1/jobs/{job['id']}?wait=30"))
    if job["state"] != "succeeded":
        sys.exit(job["error"]["detail"] if job["error"] else job["state"])
    return json.loads(api(f"/v1/jobs/{job['id']}/result"))


dataset = json.loads(api("/v1/datasets?name=randhie", Path(sys.argv[1]).read_bytes(),
                         {"Content-Type": "text/csv", "Content-Encoding": "gzip"}))

coreset = run_job({"type": "coreset", "dataset": dataset["id"], "size": 100,
                   "model": {"family": "negative_binomial", "response": "mdvis"}})
print(f"{coreset['size']} of {coreset['rows']} rows: {coreset['quality']['verdict']}",
      *coreset["warnings"], sep="\n")
Path("coreset.csv").write_bytes(api(f"/v1/jobs/{coreset['job']}/files/coreset.csv"))

posterior = run_job({"type": "posterior", "coreset": coreset["job"]})
for parameter in posterior["parameters"]:
    print("{name:10} {mean:8.4f} ({sd:.4f})".format(**parameter))
