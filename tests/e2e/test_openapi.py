"""api/openapi.yaml against the daemon, in both directions: whatever the daemon says is documented,
and whatever is documented is seen in a real reply."""

import copy
import random
import re

import jsonschema
import pytest
from cluster import Cluster
from harness import LOGISTIC, ROOT, logistic_csv, to_csv
from reference import Reference

TOKEN = "a-token-for-this-test"
QUICK = {"chains": 1, "warmup": 50, "draws": 50}
MODELS = [
    {"family": "linear", "formula": "x ~ z * g", "levels": {"g": ["b", "a"]},
     "prior": {"parameters": {"z": "normal(0, 1)"}}},
    {"family": "logistic", "response": "g", "predictors": ["x", "k"], "categorical": ["k"]},
    {"family": "poisson", "response": "k", "predictors": ["x"], "offset": "z", "weights": "n"},
    {"family": "negative_binomial", "formula": "k ~ x"},
    {"family": "binomial", "response": "k", "predictors": ["x"], "trials": "n"},
    {"family": "softmax", "formula": "k ~ x"},
    {"family": "ordinal", "link": "probit", "formula": "k ~ x"},
    {"family": "weibull", "formula": "Surv(z, k > 0) ~ x", "formulas": {"shape": "~ g"}},
    {"family": "gamma", "formula": "z | cens(k == 0) ~ x"},
    *({"family": family, "formula": "z ~ x"} for family in (
        "lognormal", "student_t", "beta", "hurdle_gamma", "hurdle_lognormal")),
    *({"family": f"{zeros}_{counts}", "formula": "k ~ x"} for zeros in ("zero_inflated", "hurdle")
      for counts in ("poisson", "negative_binomial")),
    {"family": "linear", "formula": "z ~ s(x, k = 4) + g + (1 | n)", "where": "k < 2",
     "reference": {"g": "b"}},
    {"family": "gaussian", "columns": ["x", "z"], "variance": 1},
    {"family": "gaussian_mixture", "columns": ["x"], "components": 2},
    {"family": "custom", "parameters": [{"name": "a"}, {"name": "s", "lower": 0, "start": 1}],
     "log_likelihood": "normal_lpdf(x, a, s)", "log_prior": "exponential_lpdf(s, 1)"},
]


def mixed_csv():
    source = random.Random(0)
    rows = [[source.gauss(8 * (i % 2), 1), source.random(), source.choice("ab"),
             source.randrange(3), source.randrange(3, 6)] for i in range(200)]
    return to_csv(["x", "z", "g", "k", "n"], [*rows, [0.5, "NA", "a", 1, 3]])


def source_of(name):
    return (ROOT / name).read_text()


@pytest.fixture(scope="module")
def reference(shared_daemon):
    return Reference(shared_daemon.get("/v1/openapi.json"))


@pytest.fixture
def judged(start_daemon, reference, tmp_path):
    """A daemon whose every reply is checked, and every JSON body that it accepts."""
    (tmp_path / "token").write_text(TOKEN)
    daemon = start_daemon("--token-file", tmp_path / "token", "--max-upload", "2M", token=TOKEN)
    return under_judgement(daemon, reference)


def under_judgement(daemon, reference):
    unchecked = daemon.request

    def request(method, path, body=None, *rest, **query):
        reply = unchecked(method, path, body, *rest, **query)
        reference.check(method, path, reply)
        if isinstance(body, (dict, list)) and reply.status < 300:
            route = re.sub(r"(?<=/work/)\w+", "{id}", path)
            content = reference.operations()[method, route]["requestBody"]["content"]
            reference.validate(body, content["application/json"]["schema"])
        return reply

    daemon.request = request
    return daemon


def run_after_a_fit(daemon, dataset):
    counts, classes = (
        daemon.run("posterior", dataset=dataset, model={"family": family, "formula": "k ~ x"},
                   method="laplace", chains=1, draws=25)["job"]
        for family in ("poisson", "softmax"))
    loos = [daemon.run("loo", fit=fit) for fit in (counts, classes)]
    return [*loos, daemon.run("compare", loo=[loo["job"] for loo in loos]),
            daemon.run("effects", fit=counts, variable="x"),
            daemon.run("effects", fit=classes, variable="x", values=[0, 1], by="g"),
            *(daemon.run("predictive_check", fit=fit, by="g") for fit in (counts, classes))]


def run_every_job(daemon):
    dataset = daemon.upload(mixed_csv())
    results = []
    for model in MODELS:
        coreset = daemon.run("coreset", dataset=dataset, model=model, size=20)
        fit = daemon.run("posterior", coreset=coreset["job"], **QUICK)
        results += [coreset, fit, daemon.run("predict", dataset=dataset, fit=fit["job"], draws=20),
                    daemon.run("check", coreset=coreset["job"], model=model)]
    results += [
        daemon.run("coreset", dataset=dataset, model=MODELS[0], size=2, algorithm="giga",
                   partition={"strategy": "random", "count": 2}),
        daemon.run("posterior", dataset=dataset, model=MODELS[2], method="laplace",
                   derived={"ratio": "exp(x)"}, **QUICK)]
    times = daemon.run("posterior", dataset=dataset, model=MODELS[7], method="laplace", **QUICK)
    results.append(daemon.run("predict", dataset=dataset, fit=times["job"], times=[0.5]))
    results += run_after_a_fit(daemon, dataset)
    for spec in ({"responsibilities": True, "where": "k < 2"},
                 {"covariance": "diagonal", "coreset_size": 50},
                 {"covariance": "fixed", "variance": 1, "prior": {"mean": [4, 0]}, "moves": False}):
        fit = daemon.run("dpmm", dataset=dataset, columns=["x", "z"], **spec)
        results += [fit, daemon.run("predict", dataset=dataset, fit=fit["job"])]
    matrix = [{f"d{s}": -(i / 50 - s / 20) ** 2 for s in range(20)} for i in range(50)]
    return [*results, daemon.run("coreset", dataset=daemon.upload(matrix), size=5,
                                 model={"family": "log_lik"})]


def fetch_every_file(daemon, reference, results):
    owners = {(result["type"], name): result for result in results for name in result["files"]}
    for (kind, name), result in owners.items():
        daemon.file(result, name)
        schema = reference.schemas[f"{kind.title().replace('_', '')}Result"]
        described = schema.get("description", "") + reference.schemas["Files"]["description"]
        assert "`" + re.sub(r"\d+", "N", name) + "`" in described


def visit_every_route(daemon, reference):
    for method, route in reference.operations():
        path = re.sub(r"{\w+}", "absent", route)
        daemon.request(method, path)
        daemon.request(method, path, headers={"Origin": "null"}).problem(403)
        daemon.request(method, path, absent=1).problem(422, "unknown_field")
        anonymous = daemon.request(method, path, headers={"Authorization": None})
        is_open = reference.operations()[method, route].get("security") == []
        assert (anonymous.status != 401) == is_open, route


def send_bad_bodies(daemon):
    daemon.post_dataset("x\n1\n", extends="ds_0000000000000000").problem(404)
    for path in ("/v1/datasets", "/v1/jobs"):
        as_json = {"Content-Type": "application/json"}
        daemon.request("POST", path, "{]", as_json).problem(400)
        daemon.request("POST", path, "", {**as_json, "Content-Length": "3000000"}).problem(413)
        daemon.request("POST", path, "x", {"Content-Type": "image/png"}).problem(415)
    negative = daemon.upload({"columns": ["x", "y"], "rows": [[1, 2], [2, -1], [3, 0]]})
    daemon.post_job("coreset", dataset=negative,
                    model={"family": "poisson", "response": "y"}).problem(422, "invalid_data")


def follow_a_job_to_its_deletion(daemon):
    dataset = daemon.upload(logistic_csv(5000), extends=daemon.upload(logistic_csv()))
    job = daemon.submit("posterior", dataset=dataset, model=LOGISTIC, warmup=1000000)
    for path in (f"/v1/jobs/{job}/result", f"/v1/jobs/{job}/files/draws.csv"):
        daemon.request("GET", path).problem(409)
    paths = (f"/v1/jobs/{job}", f"/v1/datasets/{dataset}")
    for path in paths:
        daemon.get(path)
        daemon.request("DELETE", path).problem(409)
    daemon.request("POST", f"/v1/jobs/{job}/cancel").json(200)
    for path in paths:
        assert daemon.request("DELETE", path).status == 204
        assert daemon.get(path.rsplit("/", 1)[0], limit=1)["next"]


def play_a_worker(cluster, reference):
    cluster.start_nats()
    daemon = under_judgement(cluster.start_daemon(), reference)
    for method, route in reference.operations():
        if route.startswith("/v1/work/"):
            daemon.request(method, re.sub(r"{\w+}", "absent", route)).problem(404)
    daemon.submit("coreset", dataset=daemon.upload(logistic_csv(5000)), model=LOGISTIC)
    first, second = (f"/v1/work/{unit}" for unit in cluster.pose_as_worker(2))
    daemon.request("GET", second, worker=0).problem(422)
    assert daemon.request("GET", f"{second}/shards/{daemon.get(second)['setting'][0]}").body
    failure = daemon.request("GET", f"{second}/shards/absent").problem(422)
    for path, body in ((f"{second}/progress", None), (f"{second}/result", b""),
                       (f"{first}/failure", failure)):
        assert daemon.request("POST", path, body).status == 204


def test_replies_and_reference_agree(judged, reference, tmp_path):
    with Cluster(tmp_path) as cluster:
        play_a_worker(cluster, reference)
    results = run_every_job(judged)
    fetch_every_file(judged, reference, results)
    visit_every_route(judged, reference)
    send_bad_bodies(judged)
    follow_a_job_to_its_deletion(judged)
    assert {result["resolved"].get("family") for result in results} - {None} == set(
        reference.schemas["Family"]["enum"])
    assert {entry for entry in reference.unseen_responses() if entry[2] != "default"} == set()
    assert list(reference.unseen_properties()) == []


def test_a_failed_job_is_documented(judged):
    flat = {"family": "custom", "parameters": [{"name": "a"}], "log_likelihood": "a * x1 ^ 2"}
    job = judged.submit("posterior", dataset=judged.upload(logistic_csv(50)), model=flat,
                        method="laplace")
    assert judged.wait(job)["error"]["code"] == "not_finite"


def test_the_judge_refuses_an_added_or_a_lost_field(shared_daemon, reference):
    result = shared_daemon.run("coreset", dataset=shared_daemon.upload(logistic_csv()),
                               model=LOGISTIC, size=20)
    added, lost = copy.deepcopy(result), copy.deepcopy(result)
    added["quality"]["parameters"][0]["median"] = 0
    del lost["quality"]["kl"]
    reference.validate(result, reference.schemas["Result"])
    for wrong in (added, lost):
        with pytest.raises(jsonschema.ValidationError):
            reference.validate(wrong, reference.schemas["Result"])


def test_routes_and_queries_are_those_of_the_route_table(reference):
    entries = re.findall(r'{"([A-Z]+)",\s*"(/[^"]*)",(?:\s*QUERY\((.*?)\))?',
                         source_of("server/http/routes.c"), re.S)
    assert {(method, path): set(re.findall(r"\w+", query)) for method, path, query in entries} == {
        route: reference.query_of(operation) for route, operation in reference.operations().items()}


def test_problem_codes_and_version_are_the_daemons(shared_daemon, reference):
    codes = re.findall(r'\[BC_ERR_\w+\] = {\d+,\s*"(\w+)"', source_of("api/problem.c"))
    assert sorted(codes) == sorted(reference.schemas["Problem"]["properties"]["code"]["enum"])
    assert reference.document["info"]["version"] == shared_daemon.get("/v1/health")["version"]


def fields_of(reference, schema, value, pointer=""):
    """Each field of a filled-in spec: its pointer, its schema and its value."""
    for name, field in reference.resolved(schema).get("properties", {}).items():
        if isinstance(value, dict) and name in value:
            yield f"{pointer}/{name}", reference.resolved(field), value[name]
            yield from fields_of(reference, field, value[name], f"{pointer}/{name}")


def changed(spec, pointer, value):
    spec = parent = copy.deepcopy(spec)
    *path, name = pointer.split("/")[1:]
    for step in path:
        parent = parent[step]
    parent[name] = value
    return spec


@pytest.mark.parametrize("kind", ["coreset", "posterior", "dpmm", "predict"])
def test_defaults_choices_and_ranges_are_the_daemons(daemon, reference, kind):
    request = {"dataset": daemon.upload(logistic_csv(50))}
    if kind == "predict":
        request["fit"] = daemon.run("posterior", **request, model=LOGISTIC, **QUICK)["job"]
    elif kind != "dpmm":
        request["model"] = LOGISTIC
    spec = daemon.post_job(kind, **request).json(202)["spec"]

    def refusal(pointer, value):
        problem = daemon.request("POST", "/v1/jobs", changed(spec, pointer, value)).problem(422)
        assert problem["pointer"] == pointer
        return problem["detail"]

    documented = reference.schemas[f"{kind.title()}Spec"]
    for pointer, schema, value in fields_of(reference, documented, spec):
        assert value == schema.get("default", value), pointer
        if "enum" in schema:
            offered = refusal(pointer, "absent").rpartition("are ")[2]
            assert set(re.findall(r"\w+", offered)) - {"and"} == set(schema["enum"]) - {None}
        for bound in {"minimum", "exclusiveMinimum", "maximum"} & set(schema):
            detail = refusal(pointer, 2 * schema[bound] if bound == "maximum" else -1)
            stated = map(float, re.findall(r"\d+(?:\.\d+)?(?:e[-+]\d+)?", detail))
            assert pytest.approx(schema[bound]) in stated, detail
