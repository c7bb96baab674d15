"""Every route, by HTTP and by curl."""

import gzip
import http.client
import json
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import LOGISTIC, Reply, logistic_csv, slow_job, small_job, to_csv

TABLE = logistic_csv()


def all_pages(daemon, path, **query):
    pages = [daemon.get(path, **query)]
    while pages[-1]["next"] is not None:
        pages.append(daemon.get(path, after=pages[-1]["next"], **query))
    return [[item["id"] for item in page["items"]] for page in pages]


def test_a_dataset_is_created_read_and_deleted(daemon):
    reply = daemon.post_dataset(TABLE, name="Größe'; DROP TABLE datasets; --")
    dataset = reply.json(201)
    assert (dataset["name"], dataset["rows"]) == ("Größe'; DROP TABLE datasets; --", 500)
    assert [column["name"] for column in dataset["columns"]] == ["x1", "x2", "y"]
    place = reply.headers["Location"]
    assert daemon.get(place) == dataset
    assert daemon.get("/v1/datasets") == {"items": [dataset], "next": None}
    deleted = daemon.request("DELETE", place)
    assert (deleted.status, deleted.body) == (204, b"")
    for method in "GET", "DELETE":
        daemon.request(method, place).problem(404, "not_found", dataset["id"])
    assert not daemon.folders("datasets")


def test_the_query_reaches_the_parser(shared_daemon):
    text = "a title\nx|y\n1,5|-\n2,5|3\ntotal\n"
    options = {"delimiter": "|", "decimal": ",", "skip": 1, "footer": 1, "na": "-"}
    columns = shared_daemon.post_dataset(text, **options).json(201)["columns"]
    assert [(c["name"], c["type"], c["missing"]) for c in columns] == [
        ("x", "number", 0), ("y", "number", 1)]
    assert shared_daemon.post_dataset("1,2\n3,4\n", header="false").json(201)["rows"] == 2


def test_how_a_body_is_cut_up_does_not_matter(shared_daemon):
    header, rows = TABLE.encode().split(b"\n", 1)
    body = header + b"\n" + rows * 600  # several times what is buffered
    pieces = (body[at:at + 70001] for at in range(0, len(body), 70001))
    datasets = [shared_daemon.upload(body), shared_daemon.upload(pieces),
                shared_daemon.upload(gzip.compress(body, 1), headers={"Content-Encoding": "gzip"})]
    results = [shared_daemon.run(**small_job(dataset)) for dataset in datasets]
    assert [result["rows"] for result in results] == [300000] * 3
    assert results[0]["weights"] == results[1]["weights"] == results[2]["weights"]


def test_a_job_goes_from_submission_to_deletion(daemon):
    reply = daemon.post_job(**small_job(daemon.upload(TABLE)))
    queued, place = reply.json(202), reply.headers["Location"]
    assert (queued["state"], queued["type"], queued["started_at"]) == ("queued", "coreset", None)
    assert queued["spec"]["algorithm"] == "nnls"
    ended = daemon.get(place, wait=100)
    assert (ended["state"], ended["error"], ended["progress"]["fraction"]) == ("succeeded", None, 1)
    assert ended["created_at"] <= ended["started_at"] <= ended["finished_at"]
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", ended["finished_at"])
    result = daemon.get(place + "/result")
    assert [int(row[".row"]) for row in daemon.table(result, "coreset.csv")] == result["indices"]
    assert daemon.run(**ended["spec"])["weights"] == result["weights"]
    assert daemon.cancel(ended["id"]) == ended
    assert daemon.request("DELETE", place).status == 204
    for method, end in [("GET", ""), ("DELETE", ""), ("POST", "/cancel"), ("GET", "/result"),
                        ("GET", "/files/coreset.csv"), ("GET", "?wait=100")]:
        daemon.request(method, place + end).problem(404, "not_found", ended["id"])
    assert ended["id"] not in daemon.folders("jobs")


def test_only_listed_files_are_served(shared_daemon):
    result = shared_daemon.run(**small_job(shared_daemon.upload(TABLE)))
    stored = {path.name for path in (shared_daemon.data_dir / "jobs" / result["job"]).iterdir()}
    private = stored - set(result["files"])
    assert private
    for name in [*private, "..", "..%2F..%2Fcatalogue.db"]:
        shared_daemon.request("GET", f"/v1/jobs/{result['job']}/files/{name}").problem(404)


def test_only_a_whole_signed_number_is_left_unescaped(shared_daemon):
    numbers, others = ["-1.5", "+2e3", "-.5"], ["-", "-1+1", "+-1", "-1e999", "-nan", "@1", "=1"]
    notes = numbers + others
    rows = [[i % 5, i % 2, notes[i % len(notes)]] for i in range(40)]
    dataset = shared_daemon.upload(to_csv(["x1", "y", "note"], rows))
    result = shared_daemon.run("coreset", dataset=dataset, size=40,
                               model={**LOGISTIC, "predictors": ["x1"]})
    written = {row["note"] for row in shared_daemon.table(result, "coreset.csv")}
    assert written == {*numbers, *("'" + text for text in others)}


def test_raw_gives_text_that_a_spreadsheet_would_run(shared_daemon):
    rows = [[*line.split(","), "=1+1"] for line in TABLE.splitlines()[1:]]
    dataset = shared_daemon.upload(to_csv(["x1", "x2", "y", "note"], rows))
    result = shared_daemon.run(**small_job(dataset, model={**LOGISTIC, "predictors": ["x1"]}))
    assert shared_daemon.table(result, "coreset.csv")[0]["note"] == "'=1+1"
    assert shared_daemon.table(result, "coreset.csv", raw="true")[0]["note"] == "=1+1"
    plain = shared_daemon.run(**small_job(shared_daemon.upload(TABLE)))
    assert shared_daemon.file(plain, "coreset.csv", raw="true") == shared_daemon.file(
        plain, "coreset.csv")


def test_a_predictor_with_a_reserved_name_keeps_its_column(shared_daemon):
    table = logistic_csv(predictors=3).replace("x1,x2,x3", ".weight,.chain,.chain_")
    model = {**LOGISTIC, "predictors": [".weight", ".chain", ".chain_"]}
    coreset = shared_daemon.run(**small_job(shared_daemon.upload(table), model=model))
    rows = shared_daemon.table(coreset, "coreset.csv")
    values = [line.split(",")[0] for line in table.splitlines()[1:]]
    assert [row[".weight_"] for row in rows] == [values[index] for index in coreset["indices"]]
    assert [float(row[".weight"]) for row in rows] == coreset["weights"]
    assert any('".weight_"' in warning for warning in coreset["warnings"])
    fit = shared_daemon.run("posterior", coreset=coreset["job"], method="laplace")
    assert shared_daemon.file(fit, "draws.csv").splitlines()[0].split(",") == [
        ".chain", ".iteration", ".draw", "Intercept", ".weight", ".chain__", ".chain_"]


def test_lists_come_in_pages_newest_first(daemon):
    made = [daemon.upload(TABLE) for _ in range(5)][::-1]
    assert all_pages(daemon, "/v1/datasets", limit=2) == [made[:2], made[2:4], made[4:]]
    assert all_pages(daemon, "/v1/datasets", limit=5) == [made]
    cursor = daemon.get("/v1/datasets", limit=2)["next"]
    daemon.request("DELETE", f"/v1/datasets/{made[1]}")
    assert all_pages(daemon, "/v1/datasets", limit=9) == [[made[0], *made[2:]]]
    assert daemon.get("/v1/datasets", after=cursor)["items"][0]["id"] == made[2]

    first, second = (daemon.run(**small_job(made[0]))["job"] for _ in range(2))
    running = daemon.computing(daemon.submit(**slow_job(made[0])))
    assert all_pages(daemon, "/v1/jobs") == [[running, second, first]]
    assert all_pages(daemon, "/v1/jobs", state="succeeded", limit=1) == [[second], [first]]
    [listed] = daemon.get("/v1/jobs", state="running")["items"]
    assert listed["progress"]["stage"] != "starting"


def test_a_key_makes_one_job_however_it_is_repeated(daemon):
    dataset = daemon.upload(TABLE)
    spec = small_job(dataset)

    def post(body):
        return daemon.request("POST", "/v1/jobs", body, {"Idempotency-Key": "once"})

    with ThreadPoolExecutor(8) as pool:
        [job] = {reply.json(202)["id"] for reply in pool.map(post, [spec] * 8)}
    daemon.result(job)
    assert daemon.request("DELETE", f"/v1/datasets/{dataset}").status == 204
    daemon.restart()
    assert post(dict(reversed(spec.items()))).json(202) == daemon.job(job)
    post({**spec, "seed": 1}).problem(422, "idempotency_key_reused")
    assert all_pages(daemon, "/v1/jobs") == [[job]]


@pytest.mark.parametrize("method, path, status, words", [
    ("GET", "/v1/job", 404, "/v1/jobs"),
    ("GET", "/v1/jobs/%ff%0a", 404, "\\xff\\x0a"),
    ("GET", "/v1/jobs?limt=1", 422, '"limit"'),
    ("POST", "/v1/datasets?sep=;", 422, "takes name, delimiter,"),
    ("GET", "/v1/health?x", 422, "no query"),
    ("GET", "/v1/jobs?limit=1&limit=2", 422, "once"),
    ("GET", "/v1/jobs?limit=1%00", 422, "NUL"),
    ("GET", "/v1/jobs?limit=0", 422, "1 to 1000"),
    ("GET", "/v1/jobs?limit=1.5", 422, "whole"),
    ("GET", "/v1/datasets?after=x", 422, "next"),
    ("GET", "/v1/jobs?state=runing", 422, "running"),
    ("GET", "/v1/jobs/x?wait=nan", 422, "0 to 600"),
    ("GET", "/v1/jobs/x/files/y?raw=maybe", 422, "true or false"),
    ("POST", "/v1/datasets?name=%ff", 422, "UTF-8"),
    ("POST", "/v1/datasets?name=" + "n" * 256, 422, "255 bytes"),
    ("POST", "/v1/datasets", 415, "text/csv"),
    ("POST", "/v1/jobs", 400, "JSON"),
])
def test_a_wrong_request_is_told_what_to_change(shared_daemon, method, path, status, words):
    shared_daemon.request(method, path).problem(status, None, words)


@pytest.mark.parametrize("body, headers, status, words", [
    ('{"type":\n"coreset",}', {}, 400, "line 2"),
    ('{"type": "coreset", "type": "dpmm"}', {}, 400, "duplicate"),
    (b'{"type": "\xff"}', {}, 400, "JSON"),
    ('\ufeff{"type": "corset"}', {"Content-Type": "Application/JSON; charset=utf-8"}, 422,
     "coreset"),
    ("[]", {}, 422, "object"),
    ("{}", {"Content-Type": "application/x-www-form-urlencoded"}, 415, "application/json"),
    ("{}", {"Content-Encoding": "gzip"}, 415, "Content-Encoding"),
    ("{}", {"Idempotency-Key": "k" * 256}, 422, "255"),
])
def test_a_wrong_submission_is_refused(shared_daemon, body, headers, status, words):
    shared_daemon.request("POST", "/v1/jobs", body, headers).problem(status, None, words)


def test_a_wrong_method_is_told_the_right_ones(shared_daemon):
    reply = shared_daemon.request("PUT", "/v1/jobs", {})
    reply.problem(405, "method_not_allowed")
    assert reply.headers["Allow"] == "POST, GET, HEAD"


def test_one_connection_carries_every_kind_of_request(shared_daemon):
    job = shared_daemon.run(**small_job(shared_daemon.upload(TABLE)))["job"]
    file = f"/v1/jobs/{job}/files/coreset.csv"
    connection = http.client.HTTPConnection(*shared_daemon.address)
    connection.auto_open = False
    with shared_daemon.connect() as connection.sock:
        for method, path, body, status in [
                ("POST", "/v1/datasets", TABLE, 201), ("GET", "/nowhere", None, 404),
                ("HEAD", file, None, 200), ("GET", file, None, 200),
                ("HEAD", "/metrics", None, 200), ("DELETE", f"/v1/jobs/{job}", None, 204),
                ("GET", "/v1/health", None, 200)]:
            connection.request(method, path, body, {"Content-Type": "text/csv"})
            assert Reply.of(connection.getresponse()).status == status


def test_health_metrics_and_the_log_tell_what_happened(daemon):
    health = daemon.get("/v1/health")
    assert (health["status"], health["threads"]) == ("ok", 2)
    job = daemon.run(**small_job(daemon.upload(TABLE)))["job"]
    daemon.request("GET", "/forged%0Aline%1B%22")
    metrics = daemon.metrics()
    upload = 'method="POST",route="/v1/datasets"'
    assert metrics[f'bcore_http_requests_total{{{upload},status="2xx"}}'] == 1
    assert metrics[f'bcore_http_request_duration_seconds_bucket{{{upload},le="+Inf"}}'] == 1
    assert metrics['bcore_http_requests_total{method="other",route="other",status="4xx"}'] == 1
    assert metrics['bcore_jobs_ended_total{state="succeeded"}'] == 1
    assert metrics["bcore_store_datasets"] == metrics["bcore_store_jobs"] == 1
    daemon.stop()
    events = [line.split()[1] for line in daemon.log.splitlines()]
    assert sorted(events) == ["job", *["request"] * 7, "started", "stopping"]
    assert f"job id={job} type=coreset state=succeeded" in daemon.log
    assert r'path="/forged\x0aline\x1b\x22" status=404' in daemon.log


def test_curl_can_use_every_route(daemon, tmp_path):
    packed = tmp_path / "table.csv.gz"
    packed.write_bytes(gzip.compress(TABLE.encode()))
    csv = "-H", "Content-Type: text/csv"
    dataset = daemon.curl("/v1/datasets?name=packed", *csv, "-H", "Content-Encoding: gzip",
                          "--data-binary", f"@{packed}").json(201)
    piped = daemon.curl("/v1/datasets", *csv, "-X", "POST", "-T", "-", input=TABLE.encode())
    assert piped.json(201)["columns"] == dataset["columns"]
    assert daemon.curl("/v1/datasets").json()["items"] == [piped.json(), dataset]
    assert daemon.curl(f"/v1/datasets/{dataset['id']}").json() == dataset

    done, slow = (daemon.curl("/v1/jobs", "-H", "Content-Type: application/json", "-d",
                              json.dumps(spec(dataset["id"]))).headers["Location"]
                  for spec in (small_job, slow_job))
    assert daemon.curl(done + "?wait=100").json()["state"] == "succeeded"
    size = daemon.curl(done + "/result").json()["size"]
    file = daemon.curl(done + "/files/coreset.csv")
    assert file.headers["Content-Type"] == "text/csv; charset=utf-8"
    assert len(file.text.splitlines()) == size + 1
    assert daemon.curl(slow + "/cancel", "-X", "POST").json()["state"] == "cancelled"
    assert len(daemon.curl("/v1/jobs?state=cancelled").json()["items"]) == 1
    for place in done, slow, f"/v1/datasets/{dataset['id']}":
        assert daemon.curl(place, "-X", "DELETE").status == 204
    assert daemon.curl("/v1/health").json()["status"] == "ok"
    assert "\nbcore_store_jobs 0\n" in daemon.curl("/metrics").text
    daemon.curl("/v1/jobs", "-d", "{}").problem(415)
