"""Uploads through the real daemon: the formats, the options, refusals and damaged files."""

import gzip
import json
import struct

import pytest

from harness import EXAMPLES, LOGISTIC, eventually, logistic_csv, to_csv

NPY = "application/x-npy"
CLEAN = logistic_csv(200)
NAMES, *ROWS = [line.split(",") for line in CLEAN.splitlines()]
NUMBERS = [[float(field) for field in row] for row in ROWS]


def npy(rows):
    header = repr({"descr": "<f8", "fortran_order": False, "shape": (len(rows), len(rows[0]))})
    items = b"".join(struct.pack(f"<{len(row)}d", *row) for row in rows)
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header.encode() + items


def coreset_of(daemon, dataset, response="y"):
    result = daemon.run("coreset", dataset=dataset, size=20,
                        model={**LOGISTIC, "response": response})
    return result["indices"], result["weights"]


def stored_files(daemon):
    return sorted(daemon.data_dir.rglob("values"))


@pytest.fixture(scope="module")
def clean_coreset(shared_daemon):
    return coreset_of(shared_daemon, shared_daemon.upload(CLEAN))


EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
SAME_TABLE = {
    "spreadsheet": ("\ufeffStudy 7;;\r\n;;\r\n" + EUROPEAN.replace("\n", ";\r\n") + ";;\r\n", {}),
    "row names from R": (to_csv(["", *NAMES], [[i + 1, *row] for i, row in enumerate(ROWS)]), {}),
    "UTF-16 with tabs": (CLEAN.replace(",", "\t").encode("utf-16"),
                         {"content_type": "text/csv; charset=utf-16"}),
    "gzip": (gzip.compress(CLEAN.encode()), {"headers": {"Content-Encoding": "gzip"}}),
    "options": ("a,b,c\n" + EUROPEAN + "Total;0;0\n",
                {"skip": 1, "footer": 1, "delimiter": ";", "decimal": ",", "header": "true"}),
    "JSON rows": ({"columns": NAMES, "rows": NUMBERS}, {}),
    "JSON records": ([dict(zip(NAMES, row)) for row in NUMBERS], {}),
}


@pytest.mark.parametrize("form", SAME_TABLE)
def test_every_form_of_a_table_gives_the_same_coreset(shared_daemon, clean_coreset, form):
    body, options = SAME_TABLE[form]
    assert coreset_of(shared_daemon, shared_daemon.upload(body, **options)) == clean_coreset


def test_an_array_and_its_transpose_give_the_same_coreset(shared_daemon, clean_coreset):
    plain = shared_daemon.upload(npy(NUMBERS), content_type=NPY)
    swapped = shared_daemon.upload(npy(list(zip(*NUMBERS))), content_type=NPY, transpose="true")
    assert coreset_of(shared_daemon, plain, "x3") == clean_coreset
    assert coreset_of(shared_daemon, swapped, "x3") == clean_coreset


def test_the_reply_describes_the_table(shared_daemon):
    dataset = shared_daemon.post_dataset("x,g,m\n1,b,1\n-9,a,2\n3,,few\n", na="-9").json(201)
    assert dataset["rows"] == 3
    assert [(c["name"], c["type"], c["missing"], c["levels"]) for c in dataset["columns"]] == [
        ("x", "number", 1, None), ("g", "category", 1, ["a", "b"]),
        ("m", "mixed", 0, ["1", "2", "few"])]
    assert len(dataset["warnings"]) == 1 and "'few' on line 4" in dataset["warnings"][0]


def test_number_columns_have_their_range(shared_daemon):
    text = "count,late,none,g\n" + "".join(f"{i},{i},,a\n" for i in range(20000)) + "NA,-0.5,,b\n"
    assert [c.get("range") for c in shared_daemon.post_dataset(text).json(201)["columns"]] == [
        {"min": 0, "max": 19999, "whole": True}, {"min": -0.5, "max": 19999, "whole": False},
        None, None]


def test_curl_sends_a_gzip_file_with_no_encoding(shared_daemon):
    reply = shared_daemon.curl("/v1/datasets", "-H", "Content-Type: text/csv",
                               "--data-binary", f"@{EXAMPLES / 'randhie.csv.gz'}")
    assert reply.json(201)["rows"] == 20190


def test_a_body_in_small_chunks_is_the_same(shared_daemon, clean_coreset):
    body = gzip.compress(json.dumps({"rows": NUMBERS, "columns": NAMES}).encode())
    chunks = (body[at:at + 7] for at in range(0, len(body), 7))
    dataset = shared_daemon.upload(chunks, content_type="application/json")
    assert coreset_of(shared_daemon, dataset) == clean_coreset


def test_identifiers_come_back_as_they_went_in(shared_daemon):
    names, *rows = [line.split(",") for line in logistic_csv(5000).splitlines()]
    rows = [[f"{i:05}", str(9 * 10**18 + i), f"p{i}", *row] for i, row in enumerate(rows)]
    dataset = shared_daemon.upload(to_csv(["zip", "id", "person", *names], rows))
    result = shared_daemon.run("coreset", dataset=dataset, size=20,
                               model={**LOGISTIC, "predictors": ["x1", "x2"]})
    exported = shared_daemon.table(result, "coreset.csv")
    assert [[row[name] for name in ("zip", "id", "person", *names)] for row in exported] == [
        rows[i] for i in result["indices"]]
    refused = shared_daemon.post_job("coreset", dataset=dataset, size=20, model=LOGISTIC)
    refused.problem(422, None, "person")


@pytest.mark.parametrize("value", ["Inf", "n/a", "12%"])
def test_only_a_job_that_uses_a_mixed_column_is_refused(shared_daemon, value):
    dataset = shared_daemon.upload(CLEAN + f"\n0.5,{value},1\n")
    refused = shared_daemon.post_job("coreset", dataset=dataset, size=20, model=LOGISTIC)
    problem = refused.problem(422, None, value)
    assert (problem["line"], problem["column"]) == (203, "x2")
    shared_daemon.run("coreset", dataset=dataset, size=20, model={**LOGISTIC, "predictors": ["x1"]})


@pytest.mark.parametrize("body, content_type, status, line, words", [
    ("a,b\n1,2\n3\n", None, 422, 3, "1 field"),
    ("a,b\n", None, 422, None, "no rows"),
    ("", None, 422, None, "empty"),
    ('a,b\n1,"2\n', None, 400, 2, "never closed"),
    ('a,b\n"1,234",2\n', None, 422, 2, "decimal=point"),
    ("1,2\n3,4\n", None, 422, 1, "header=false"),
    (b"a\ncaf\xe9\n", None, 422, 2, "charset"),
    (b"PK\3\4\x14\0\6\0", None, 415, None, ".xlsx"),
    (gzip.compress(CLEAN.encode(), mtime=0)[:-3], None, 400, None, "cut short"),
    ('[{"a": 1},\n{"a": NaN}]', "application/json", 400, 2, "null"),
    (npy([[1, 2]])[:-1], NPY, 400, None, "cut short"),
    ("a\n1\n", "text/html", 415, None, "text/csv"),
], ids=lambda value: value if isinstance(value, str) else "-")
def test_a_refused_upload_leaves_nothing(shared_daemon, body, content_type, status, line, words):
    before = stored_files(shared_daemon), shared_daemon.get("/v1/datasets")
    problem = shared_daemon.post_dataset(body, content_type).problem(status, None, words)
    assert problem.get("line") == line
    eventually(lambda: (stored_files(shared_daemon), shared_daemon.get("/v1/datasets")) == before)


def test_the_size_limit_holds_after_gunzip(start_daemon):
    daemon = start_daemon("--max-upload", "1M")
    daemon.post_dataset(gzip.compress(b"x\n" + b"1\n" * 2**20)).problem(413, None, "after gunzip")
    daemon.upload(CLEAN)


def test_a_damaged_column_file_fails_only_its_own_jobs(daemon):
    damaged = daemon.upload(CLEAN)
    [values] = stored_files(daemon)
    sound = daemon.upload(CLEAN)
    content = bytearray(values.read_bytes())
    content[100] ^= 1
    values.write_bytes(content)
    daemon.post_job("coreset", dataset=damaged, size=20, model=LOGISTIC).problem(
        500, None, "damaged", "upload it again")
    assert coreset_of(daemon, sound)[0]
    assert daemon.request("DELETE", f"/v1/datasets/{damaged}").status == 204


@pytest.mark.parametrize("start, row, end", [
    ('{"columns": ["x", "g"], "rows": [', '[0.12345678901234567, "the first of two levels"]', "]}"),
    ("[", '{"x": 0.12345678901234567, "g": "the first of two levels"}', "]"),
], ids=["rows", "records"])
def test_memory_does_not_grow_with_json(start_daemon, start, row, end):
    """AddressSanitizer is told not to hold on to freed memory."""
    daemon = start_daemon(env={"ASAN_OPTIONS": "quarantine_size_mb=0"})
    peaks = []
    for rows in (50_000, 400_000):
        reply = daemon.post_dataset(start + ",".join([row] * rows) + end, "application/json")
        assert reply.json(201)["rows"] == rows
        peaks.append(daemon.memory("VmHWM"))
    assert peaks[1] - peaks[0] < 8, peaks  # MiB, where the stored text alone grows by 17


def test_gzip_may_be_padded_with_zeros(shared_daemon):
    members = [gzip.compress(b"x\n1\n"), gzip.compress(b"2\n"), b""]
    assert shared_daemon.post_dataset(bytes(700).join(members)).json(201)["rows"] == 2
    shared_daemon.post_dataset(members[0] + bytes(9) + b"junk").problem(400, None, "gzip")
