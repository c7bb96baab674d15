"""Tries each limit on a daemon whose memory and CPU time the kernel caps: with
input that just fits, input just past it and, where it can be, input that never ends."""

import gzip
import itertools
import json
import re
import resource
import select
import socket
import struct
from contextlib import ExitStack

from command import run_campaign
from harness import (Reply, chunk, eventually, logistic_csv, request_head, slow_job, small_job,
                     to_csv)

MIB = 2**20
CAP_MIB, CAP_SECONDS = 1024, 10  # of writable address space, which counts every thread's stack
CSV, JSON, NPY = "text/csv", "application/json", "application/x-npy"
TRIALS = []


def trial(*flags):
    """Registers a function of a daemon with these flags."""
    return lambda function: TRIALS.append((function, flags))


def endless(daemon, start, piece, content_type=CSV, path="/v1/datasets"):
    """The Reply to a body that goes on until there is one."""
    with daemon.connect() as connection:
        connection.sendall(request_head("POST", path, {
            "Content-Type": content_type, "Transfer-Encoding": "chunked"}) + chunk(start))
        more = chunk(piece * (1 + 2**16 // len(piece)))
        while not select.select([connection], [], [], 0)[0]:
            connection.sendall(more)
        return Reply.from_socket(connection)


def limited(reply, *words):
    reply.problem(422, "limit_exceeded", *words)


def names(count):
    return [f"c{number}" for number in range(count)]


def npy_start(header):
    return b"\x93NUMPY\2\0" + struct.pack("<I", len(header)) + header.encode()


def npy_header(shape):
    return f"{{'descr': '<f8', 'fortran_order': False, 'shape': {shape}}}"


@trial()
def declared_size(daemon):
    with daemon.connect() as connection:
        connection.sendall(request_head("POST", "/v1/datasets", {
            "Content-Type": CSV, "Content-Length": 8 * 2**30 + 1}))
        Reply.from_socket(connection).problem(413, "too_large", "--max-upload")
    endless(daemon, npy_start(npy_header((10**12, 10))), bytes(8), NPY).problem(413)


@trial("--max-upload", "32M")
def upload_size(daemon):
    row = b"1." + b"5" * 61 + b"\n"
    endless(daemon, b"x\n", row).problem(413, "too_large", "--max-upload")
    bomb = endless(daemon, gzip.compress(b"x\n"), gzip.compress(row * 2**14))
    bomb.problem(413, "too_large", "after gunzip")


@trial("--max-upload", "1M")
def cells(daemon):
    sparse = [dict.fromkeys(names(1000), 1)] + [{"c0": 1}] * 2000
    daemon.post_dataset(sparse).problem(413, "too_large", "cells")


@trial()
def columns(daemon):
    daemon.upload(to_csv(names(65536), [[1] * 65536] * 2))
    limited(daemon.post_dataset(to_csv(names(65537), [[1] * 65537] * 2)), "65536")
    limited(daemon.post_dataset([dict.fromkeys(names(65537), 1)]), "65536")
    limited(endless(daemon, npy_start(npy_header((2, 65537))), bytes(8), NPY), "65536")
    limited(endless(daemon, b"a", b",a"))


@trial()
def names_fields_and_rows(daemon):
    daemon.upload(to_csv(["n" * 1024, "y"], [["f" * MIB, 1]]))
    limited(daemon.post_dataset(to_csv(["n" * 1025, "y"], [[1, 1]])), "1024")
    limited(daemon.post_dataset(to_csv(["x", "y"], [["f" * (MIB + 1), 1]])), "1 MiB")
    daemon.upload(to_csv(names(8), [["f" * (MIB - 9)] * 8]))
    limited(daemon.post_dataset(to_csv(names(9), [["f" * MIB] * 9])), "8 MiB")
    limited(endless(daemon, b'x,y\n1,2\n3,"', b"open\n"), "1 MiB")
    limited(endless(daemon, b'[{"x": "', b"open", JSON), "8 MiB")


@trial()
def upload_nesting_and_options(daemon):
    limited(endless(daemon, b'[{"x": ', b"[", JSON), "16")
    daemon.upload(npy_start(npy_header((1, 1)).ljust(2**16)) + bytes(8), content_type=NPY)
    limited(daemon.post_dataset(npy_start(npy_header((1, 1)).ljust(2**16 + 1)), NPY), "header")
    daemon.upload("x\n1\n", na=",".join(names(32)), name="n" * 255)
    limited(daemon.post_dataset("x\n1\n", na=",".join(names(33))), "32")
    daemon.post_dataset("x\n1\n", name="n" * 256).problem(422, None, "255")


@trial()
def levels_of_all_columns(daemon):
    rows = (",".join([f"{'w' * 9990}{number}"] * 140).encode() + b"\n" for number in range(100))
    limited(daemon.post_dataset(itertools.chain([to_csv(names(140), []).encode()], rows)), "128")


@trial()
def levels_and_parameters(daemon):
    sizes = {"a": 1000, "b": 1000, "c": 2, "d": 3, "id": 10**5}
    dataset = daemon.upload(to_csv([*sizes, "y"], [
        [*(f"w{row // (1 + (name == 'b')) % size}" for name, size in sizes.items()), row % 5]
        for row in range(5000)]))

    def post(formula):
        return daemon.post_job(**small_job(dataset, model={"family": "linear", "formula": formula}))

    post("y ~ id").problem(422, "ambiguous", '"id"')
    limited(post("y ~ a * d + b * d"), "4000")
    limited(post("y ~ a * b * c * d"), "2000000")
    daemon.cancel(post("y ~ a + b + c").json(202)["id"])


@trial()
def formulas_and_expressions(daemon):
    dataset = daemon.upload(logistic_csv(50, predictors=40))

    def post(**model):
        return daemon.post_job(**small_job(dataset, model=model))

    def custom(expression):
        return post(family="custom", parameters=[{"name": "a"}], log_likelihood=expression)

    square = "-(y - a)^2"
    custom(square.ljust(100_000)).json(202)
    limited(custom(square.ljust(100_001)), "100000")
    limited(custom("(" * 65 + "a" + ")" * 65), "64")
    limited(custom("-" * 90_000 + "a"), "64")
    limited(custom("a" + "+a" * 40_000), "operations")
    limited(post(family="logistic", formula="y ~ " + "(" * 40_000 + "x1" + ")" * 40_000), "64")
    limited(post(family="logistic", formula="y ~ " + "*".join(f"x{n + 1}" for n in range(40))))
    limited(post(family="logistic", formula="y ~ .^30"))


@trial("--max-memory", "64M")
def job_sizes(daemon):
    dataset = daemon.upload(logistic_csv(5000))
    wide = daemon.upload(logistic_csv(20, predictors=257))
    limited(daemon.post_job(**slow_job(dataset, draws=250_001)), "250000")
    limited(daemon.post_job(**slow_job(wide, draws=250_000)), "258 parameters")
    limited(daemon.post_job("dpmm", dataset=wide, covariance="full"), "256")
    mixture = {"family": "gaussian_mixture", "components": 2}
    limited(daemon.post_job(**small_job(wide, model=mixture)), "2000")
    for spec in [slow_job(dataset, chains=65), slow_job(dataset, warmup=10**6 + 1),
                 small_job(dataset, size=10**18), small_job(dataset, projection={"draws": 15001}),
                 small_job(dataset, partition={"strategy": "random", "count": 10001}),
                 {"type": "dpmm", "dataset": dataset, "truncation": 1001}]:
        assert daemon.post_job(**spec).problem(422, "invalid_field")["pointer"]
    for spec in slow_job(dataset, draws=250_000), small_job(dataset, size=4000):
        daemon.post_job(**spec).problem(422, "needs_more_memory", "--max-memory")


@trial()
def requests(daemon):
    spec = json.dumps(small_job(daemon.upload(logistic_csv())))
    daemon.request("POST", "/v1/jobs", spec.ljust(MIB), {"Idempotency-Key": "k" * 255}).json(202)
    daemon.request("POST", "/v1/jobs", spec.ljust(MIB + 1)).problem(413, "too_large")
    daemon.request("POST", "/v1/jobs", spec, {"Idempotency-Key": "k" * 256}).problem(422)
    endless(daemon, b"[", b"1,", JSON, "/v1/jobs").problem(413, "too_large")
    limited(daemon.request("POST", "/v1/jobs", "[" * 500_000 + "]" * 500_000), "32")
    daemon.request("GET", "/v1/jobs", headers={"Cookie": "c" * 32_000}, limit=1000).json(200)
    daemon.request("GET", "/v1/jobs", headers={"Cookie": "c" * 2**15}).problem(413, "too_large")
    daemon.request("GET", "/v1/jobs", limit=1001).problem(422, None, "1000")
    daemon.request("GET", "/v1/jobs/any", wait=601).problem(422, None, "600")


@trial("--max-running", 1, "--max-queue", 100)
def queue(daemon):
    """Not the default: the job that holds up the others would use up the cap on time."""
    dataset = daemon.upload(logistic_csv(50))
    daemon.computing(daemon.submit(**slow_job(dataset, chains=64)))
    for _ in range(100):
        daemon.submit(**small_job(dataset))
    daemon.post_job(**small_job(dataset)).problem(503, "busy", "--max-queue")


@trial("--idle-timeout", 3600)
def connections_and_uploads(daemon):
    with ExitStack() as stack:
        for _ in range(128):
            stack.enter_context(daemon.begin_upload())
        eventually(lambda: daemon.metrics()["bcore_uploads"] == 128)
        daemon.post_dataset("x\n1\n").problem(503, "busy", "uploads")
        for _ in range(511 - 128):
            stack.enter_context(daemon.connect()).sendall(b"GET /v1/jobs HTTP/1.1\r\n")
        eventually(lambda: daemon.request("GET", "/v1/jobs").status == 200)
        stack.enter_context(daemon.connect())
        daemon.request("GET", "/v1/jobs").problem(503, "busy", "--max-connections")
    eventually(lambda: daemon.request("GET", "/v1/jobs").status == 200)


@trial("--idle-timeout", 2)
def silence(daemon):
    with daemon.begin_upload() as stalled, daemon.connect() as idle:
        Reply.from_socket(stalled).problem(408, "timeout", "--idle-timeout")
        assert idle.recv(1, socket.MSG_PEEK) == b""


def cap():
    resource.setrlimit(resource.RLIMIT_DATA, (CAP_MIB * MIB,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (CAP_SECONDS,) * 2)


def campaign(folder, start, only):
    for function, flags in TRIALS:
        if re.search(only, function.__name__):
            daemon = start("--threads", 1, *flags, env={"OPENBLAS_NUM_THREADS": 1}, preexec_fn=cap)
            function(daemon)
            assert daemon.get("/v1/health")["status"] == "ok"
            print(f"{function.__name__}: {daemon.memory('VmHWM'):.0f} MiB at most, "
                  f"{daemon.cpu_seconds():.2f} CPU seconds")
            daemon.stop()


if __name__ == "__main__":
    run_campaign(campaign, only="")
