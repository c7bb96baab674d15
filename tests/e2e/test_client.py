"""bcore-client's commands against a real daemon: what they send, print and write."""

import csv
import gzip
import io
import json
import random
import re
import shlex
import struct

import pytest
from harness import EXAMPLES, logistic_csv, run_program, to_csv

MODEL = ["--family", "logistic", "--response", "y"]
CORESET = [*MODEL, "--size", 40]
QUICK = ["--chains", 2, "--warmup", 200, "--draws", 300]


@pytest.fixture
def client(shared_daemon, tmp_path):
    """Runs the client in a folder that has table.csv, and checks its exit status."""
    (tmp_path / "table.csv").write_text(logistic_csv(1000))

    def run(*arguments, status=0, **options):
        done = shared_daemon.client(*arguments, cwd=tmp_path, **options)
        assert done.returncode == status, done.stderr
        return done

    return run


def answer(client, *arguments, **options):
    return json.loads(client("--json", *arguments, **options).stdout)


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


def prose(text):
    return " ".join(text.split())


def line_of(text, first_word):
    return next(line.split() for line in text.splitlines() if line.split()[:1] == [first_word])


def test_coreset_prints_its_verdict_and_writes_the_rows(client, shared_daemon, tmp_path):
    done = client("coreset", "table.csv", *CORESET, "-o", "out.csv")
    result = shared_daemon.result(line_of(done.stdout, "Job:")[1])
    assert (tmp_path / "out.csv").read_text() == shared_daemon.file(result, "coreset.csv")
    for words in (f"{result['size']} of 1,000 rows", "Verdict: good.", "a uniform sample",
                  "about this model only"):
        assert words in prose(done.stdout)
    for parameter in result["quality"]["parameters"]:
        shown = map(float, line_of(done.stdout, parameter["name"])[1:5])
        exact = [parameter[key] for key in ("mean", "sd", "coreset_mean", "coreset_sd")]
        assert list(shown) == pytest.approx(exact, abs=0.05 * parameter["sd"])
    assert "\033" not in done.stderr and "\r" not in done.stderr


def test_every_form_of_a_table_gives_one_coreset(client, tmp_path):
    text = (tmp_path / "table.csv").read_text()
    header, *rows = csv.reader(io.StringIO(text))
    as_json = json.dumps({"columns": header, "rows": [list(map(float, row)) for row in rows]})
    (tmp_path / "t.JSON.gz").write_bytes(gzip.compress(as_json.encode()))
    european = "Größen\n" + text.replace(",", ";").replace(".", ",") + "Ende\n"
    (tmp_path / "eu.txt").write_bytes(european.encode("cp1252"))
    forms = [
        (["t.JSON.gz"], None),
        (["-"], text.encode()),
        (["-"], gzip.compress(text.encode())),
        (["-", "--format", "json"], as_json.encode()),
        ([client("upload", "table.csv").stdout.split()[0]], None),
        (["eu.txt", "--delimiter", ";", "--decimal", "comma", "--skip", 1, "--footer", 1,
          "--header", "true", "--charset", "windows-1252", "--na", "fehlt"], None),
    ]
    expected = answer(client, "coreset", "table.csv", *CORESET)
    for form, piped in forms:
        result = answer(client, "coreset", *form, *CORESET, input=piped, text=False)
        assert (result["indices"], result["weights"]) == (expected["indices"], expected["weights"])


def test_an_npy_array_is_known_by_its_extension(client, tmp_path):
    header = b"{'descr': '<f8', 'fortran_order': False, 'shape': (2, 3), }".ljust(117) + b"\n"
    array = b"\x93NUMPY\1\0" + struct.pack("<H118s6d", len(header), header, *range(6))
    (tmp_path / "a.npy").write_bytes(array)
    assert answer(client, "upload", "a.npy")["rows"] == 2
    assert answer(client, "upload", "a.npy", "--transpose")["rows"] == 3


def test_options_reach_the_spec(client, shared_daemon, tmp_path):
    (tmp_path / "model.json").write_text('{"family": "logistic", "prior": {"scale": 9}}')
    result = answer(
        client, "coreset", "table.csv", "--model", "model.json", "--formula", "y ~ x1 * x2",
        "--prior", "x1=normal(1, 0.5)", "--no-standardize", "--size", 30, "--algorithm", "giga",
        "--max-iterations", 50, "--norm", "fisher", "--projection-sampler", "rwmh",
        "--projection-draws", 100, "--partition", "ml", "--partitions", 3, "--merge", "union",
        "--seed", 5, "--missing", "drop")
    spec = shared_daemon.job(result["job"])["spec"]
    assert spec["model"]["prior"] == {"scale": 9, "standardize": False,
                                      "parameters": {"x1": "normal(1, 0.5)"}}
    assert spec["projection"] == {"norm": "fisher", "sampler": "rwmh", "draws": 100}
    assert spec["partition"] == {"strategy": "ml", "count": 3, "merge": "union"}
    assert (spec["algorithm"], spec["max_iterations"], spec["seed"]) == ("giga", 50, 5)


def options_in_help(command):
    """Each option of a command's own groups: its name, its value's name, and its help."""
    text = run_program("bcore-client", command, "--help").stdout.split("Reading the table:")[0]
    return re.findall(r"^  (--[a-z-]+)(?: (\S+))?\s+(.*(?:\n {20,}.*)*)", text, re.M)


@pytest.mark.parametrize("command", ["posterior", "dpmm"])
def test_the_daemon_knows_every_field_and_choice_in_the_help(client, shared_daemon, command):
    """Either side may refuse a value, or a pair of options, but never the option's field."""
    dataset = shared_daemon.upload(logistic_csv(60))
    start = [*MODEL, "--size", 10, "--method", "laplace"] if command == "posterior" else []
    samples = {"N": "2", "X": "0.9", "NATS": "1", "X[,Y...]": "1,1,1", "SHAPE,RATE": "1,1",
               "NAME=DENSITY": "x1=normal(0, 1)", "COLUMN=A,B,...": "y=0,1"}
    options = [o for o in options_in_help(command) if o[0] not in ("--model", "--coreset")]
    assert len(options) > 15
    for name, value, text in options:
        choices = re.search(r"One of: (.*)\.$", prose(text))
        for sample in choices[1].split(", ") if choices else [samples.get(value, "x1")]:
            given = [name, sample] if value else [name]
            done = shared_daemon.client("--json", command, dataset, *start, *given)
            problem = json.loads(done.stdout)
            assert problem.get("code") != "unknown_field", (given, problem)
            assert not (choices and "Did you mean" in problem.get("detail", "")), (given, problem)


def test_posterior_goes_from_a_file_to_a_table(client, shared_daemon, tmp_path):
    done = client("posterior", "table.csv", *CORESET, *QUICK, "-o", "draws.csv", "--save", "all")
    job, coreset = re.search(r"Job: +(\S+), of coreset (\S+)", done.stdout).groups()
    result = shared_daemon.result(job)
    slope = next(p for p in result["parameters"] if p["name"] == "x1")
    exact = [slope[key] for key in ("mean", "sd", "q05", "q50", "q95")]
    shown = list(map(float, line_of(done.stdout, "x1")[1:6]))
    assert shown == pytest.approx(exact, abs=0.05 * slope["sd"])
    assert "Verdict: good." in done.stdout and "Largest R-hat" in done.stdout
    assert len(rows_of((tmp_path / "draws.csv").read_text())) == 600

    assert json.loads((tmp_path / "all/result.json").read_text()) == result
    for folder, owner in (("all", result), ("all/coreset", shared_daemon.result(coreset))):
        for name in owner["files"]:
            assert (tmp_path / folder / name).read_text() == shared_daemon.file(owner, name)

    again = answer(client, "posterior", "--coreset", coreset, *QUICK)
    assert again["parameters"] == result["parameters"]
    whole = answer(client, "posterior", "table.csv", "--all-rows", *MODEL, *QUICK)
    assert "coreset" not in whole and whole["rows"] == 1000

    predicted = client("predict", "table.csv", "--fit", job, "-o", "-")
    assert len(rows_of(predicted.stdout)) == 1000
    assert "Predicted y for 1,000 rows" in predicted.stderr
    assert 0.7 < float(line_of(predicted.stderr, "accuracy")[1]) < 0.8


def test_dpmm_prints_the_clusters_of_its_labels(client, tmp_path):
    source = random.Random(0)
    points = [[source.gauss(20 * (i % 4 == 0), 1), source.gauss(0, 1)] for i in range(400)]
    (tmp_path / "points.csv").write_text(to_csv(["a", "b"], points))
    done = client("dpmm", "points.csv", "-o", "labels.csv")
    assert done.stdout.startswith("2 clusters in 400 rows")
    labels = rows_of((tmp_path / "labels.csv").read_text())
    _, weight, rows, mean, sd, *_ = line_of(done.stdout, labels[0]["cluster"])
    shown = [float(weight), int(rows), float(mean), float(sd.strip("()"))]
    assert shown == pytest.approx([0.25, 100, 20, 1], abs=0.6)


def test_check_changes_the_coresets_own_model(client, shared_daemon):
    coreset = answer(client, "coreset", "table.csv", *MODEL, "--size", 10)["job"]
    result = answer(client, "check", coreset, "--formula", "y ~ x1 * x2 + I(x1^2) + I(x2^2)")
    assert shared_daemon.job(result["job"])["spec"]["model"]["family"] == "logistic"
    assert result["quality"]["verdict"] == "poor"
    assert "Build a new coreset" in prose(client("result", result["job"]).stdout)
    assert "Verdict: good." in client("check", coreset, "--prior-scale", 3).stdout


@pytest.mark.parametrize("options, words", [
    (["--size", 2], "full one. Build a larger coreset."),
    (["--size", 9, "--algorithm", "uniform"], "full one. Use the default algorithm"),
])
def test_a_poor_verdict_comes_with_its_cure(client, options, words):
    assert words in prose(client("coreset", "table.csv", *MODEL, *options).stdout)


@pytest.mark.parametrize("command, family, classes, words", [
    ("coreset", "logistic", ["control", "case"], 'y being "control", against "case".'),
    ("posterior", "softmax", ["b", "c", "a"], 'y being each class, against "a".'),
    ("coreset", "ordinal", ["2", "10", "1"], 'moves y from "1" towards "10".'),
])
def test_the_summary_says_which_class_is_modelled(client, command, family, classes, words):
    table = to_csv(["x", "y"], [[i % 7, classes[i % len(classes)]] for i in range(200)])
    done = client(command, "-", "--family", family, "--response", "y", input=table)
    assert words in prose(done.stdout)


@pytest.mark.parametrize("options, words", [
    (["--algorithm", "importance"], "some were drawn twice"),
    (["--algorithm", "uniform", "--partition", "random"], "the refit gave the others no weight"),
])
def test_a_short_coreset_says_why(client, options, words):
    shown = prose(client("coreset", "table.csv", *MODEL, "--size", 200, *options).stdout)
    assert f"It stopped short of 200 rows, since {words}." in shown


def test_laplace_draws_are_not_vouched_for_by_r_hat(client):
    shown = prose(client("posterior", "table.csv", *MODEL, "--method", "laplace").stdout)
    assert "Gaussian approximation" in shown and "Largest R-hat" not in shown


def test_the_plain_commands_follow_a_job_to_its_deletion(client, shared_daemon):
    dataset = client("upload", "table.csv", "--name", "a & b").stdout.split()[0]
    assert "a & b: 1,000 rows, 3 columns" in client("datasets", dataset).stdout
    assert line_of(client("datasets").stdout, dataset)[1:3] == ["1,000", "3"]
    spec = json.dumps({"type": "coreset", "dataset": dataset, "size": 20,
                       "model": {"family": "logistic", "response": "y"}})
    job = client("submit", "-", "--idempotency-key", dataset, input=spec).stdout.strip()
    assert client("submit", "-", "--idempotency-key", dataset, input=spec).stdout.strip() == job
    assert line_of(client("status", job, "--wait").stdout, job)[1:3] == ["coreset", "succeeded"]
    listed = line_of(client("jobs", "--state", "succeeded").stdout, job)
    created = shared_daemon.job(job)["created_at"]
    assert listed[3:] == [created[:10], created[11:16], "logistic:", "y"]
    assert "already ended" in client("cancel", job).stderr
    assert job not in client("jobs", "--state", "failed").stdout
    assert answer(client, "result", job) == shared_daemon.result(job)
    assert answer(client, "submit", "-", "--wait", input=spec)["size"] <= 20
    assert client("get", job, "coreset.csv").stdout == shared_daemon.file(job, "coreset.csv")
    for thing in (job, dataset):
        client("delete", thing)
        assert thing in client("delete", thing, status=2).stderr
    assert "`bcore-client jobs` lists" in client("status", job, status=2).stderr


def test_a_warning_of_both_coreset_and_posterior_is_shown_once(client):
    done = client("posterior", EXAMPLES / "randhie.csv.gz", "--family", "poisson", "--formula",
                  "mdvis ~ idp", "--method", "laplace")
    assert done.stdout.count("The dispersion is") == 1


def test_warnings_name_the_commands_options(client):
    table = to_csv(["y", "people"], [[i % 7, 500] for i in range(70)])
    shown = prose(client("posterior", "-", "--family", "linear", "--response", "y", "--weights",
                         "people", "--method", "rwmh", "--draws", 50, input=table).stdout)
    assert "--normalize-weights" in shown
    assert "--method nuts, or raise --warmup and --draws" in shown


def test_health_has_a_line_for_each_figure(start_daemon):
    shown = start_daemon("--max-upload", "1M").client("health").stdout
    assert line_of(shown, "max_upload")[1:] == ["1,048,576"]
    assert ["jobs", "running", "0"] in [line.split() for line in shown.splitlines()]


def test_a_list_joins_its_pages(daemon):
    ids = [daemon.upload("x\n1\n") for _ in range(105)]
    assert daemon.get("/v1/datasets")["next"]
    listed = json.loads(daemon.client("datasets", "--json").stdout)["items"]
    assert sorted(item["id"] for item in listed) == sorted(ids)
    cursor = daemon.client("datasets", "--limit", 2).stdout.split()[-1]
    page = json.loads(daemon.client("datasets", "--json", "--limit", 2, "--after", cursor).stdout)
    assert page["items"] == listed[2:4]


def test_names_are_harmless_and_aligned(client, tmp_path):
    text = logistic_csv(200).replace("x1,x2", "年齢,\u202eb\x9b", 1)
    (tmp_path / "names.csv").write_text(text)
    done = client("coreset", "names.csv", *CORESET, env={"LC_ALL": "C"})
    assert "\u202e" not in done.stdout and "\x9b" not in done.stdout
    lengths = {line.split()[0]: len(line) for line in done.stdout.splitlines() if line}
    assert lengths["Intercept"] == lengths["\\u202eb\\u009b"] == lengths["年齢"] + 2


def test_raw_leaves_formulas_unescaped(client, tmp_path):
    (tmp_path / "notes.csv").write_text(to_csv(["x", "note"], [[i, "=A1"] for i in range(20)]))
    command = ["coreset", "notes.csv", "--family", "gaussian", "--size", 5, "-o", "-"]
    assert rows_of(client(*command).stdout)[0]["note"] == "'=A1"
    assert rows_of(client(*command, "--raw").stdout)[0]["note"] == "=A1"


@pytest.mark.parametrize("table, options, words", [
    ("x,y\n1,0\n2,1\n3,1,9\n4,0\n", [], ["Line:    4"]),
    ("1,0\n2,1\n3,1\n", [], ["--header=false"]),
    ("x,y\n\udce9,0\n", [], ["Use:     --charset NAME"]),
    ("age,y\n1,0\n2,1\n", ["--predictors", "aeg"], ["age", "Option:  --predictors"]),
    ("x,y\n1,0\n2,1\n", ["--algorithm", "gigo"], ["giga", "Option:  --algorithm"]),
    ("s,y\nm,0\nM,1\nf,1\n", [], ["--case"]),
])
def test_a_refusal_names_the_place_and_the_option(client, table, options, words):
    done = client("coreset", "-", *CORESET, *options, input=table, errors="surrogateescape",
                  status=2)
    assert done.stdout == "" and all(word in done.stderr for word in words), done.stderr


def test_json_gives_the_problem_document(client):
    problem = answer(client, "coreset", "table.csv", *MODEL, "--size", 0, status=2)
    assert (problem["status"], problem["pointer"]) == (422, "/size")


def test_an_upload_past_the_limit_is_refused(start_daemon):
    small = start_daemon("--max-upload", "64K")
    for done in (small.client("upload", EXAMPLES / "randhie.csv.gz", "--json"),
                 small.client("upload", "-", "--json", input="x\n" + "1\n" * 3_000_000)):
        assert (done.returncode, json.loads(done.stdout)["status"]) == (2, 413)


@pytest.mark.parametrize("options, words", [
    ("table.csv -o table.csv", "is an input"),
    ("table.csv -o link.csv", "is an input"),
    ("- -o table.csv", "is an input"),
    ("table.csv --report ./table.csv", "is an input"),
    ("coreset.csv --save .", "is an input"),
    ("table.csv -o absent/out.csv", "Cannot write absent/out.csv"),
    ("table.csv -o .", "use --save"),
    ("table.csv --save table.csv", "Not a directory"),
    ("table.csv -o a --report ./a", "a file of its own"),
    ("table.csv -o - --json", "both want standard output"),
    ("table.csv --threads 2", "--threads needs --local"),
    ("absent.csv", "Cannot read absent.csv"),
    ("ds_0123456789abcdef", "ds_0123456789abcdef"),
    ("table.csv --format xls", "csv, json or npy"),
])
def test_mistakes_are_refused_before_any_work(client, shared_daemon, tmp_path, options, words):
    (tmp_path / "link.csv").symlink_to("table.csv")
    (tmp_path / "coreset.csv").write_text("x,y\n")
    before = {path: path.read_text() for path in tmp_path.iterdir()}
    datasets = shared_daemon.get("/v1/datasets")
    with open(tmp_path / "table.csv") as table:
        done = client("coreset", *shlex.split(options), *CORESET, stdin=table, status=2)
    assert words in done.stderr
    assert shared_daemon.get("/v1/datasets") == datasets
    assert {path: path.read_text() for path in tmp_path.iterdir()} == before


def test_a_failed_write_is_reported_and_spoils_no_file(client, tmp_path):
    done = client("coreset", "table.csv", *CORESET, "-o", "/dev/full", status=1)
    assert "No space left" in done.stderr and "Verdict" in done.stdout
    (tmp_path / "old.txt").write_text("old")
    client("get", line_of(done.stdout, "Job:")[1], "absent.txt", "-o", "old.txt", status=2)
    assert (tmp_path / "old.txt").read_text() == "old"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["old.txt", "table.csv"]


def test_every_example_in_the_help_parses():
    manual = run_program("bcore-client", "--help=all").stdout
    examples = re.findall(r"^\$ bcore-client (.*)", manual, re.M)
    assert len(examples) > 15
    for example in examples:
        assert run_program("bcore-client", *shlex.split(example), "--help").returncode == 0, example


@pytest.mark.parametrize("model, words", [
    ({"family": "logistc", "response": "y"}, "Field:   /family"),
    ({"family": "logistic", "response": "z"}, "Field:   /response"),
    ({"family": "logistic", "response": "y", "components": 2}, "Field:   /components"),
    ({"model": {"family": "logistic", "response": "y"}}, 'needs a "family"')])
def test_an_error_in_a_model_file_names_the_file(client, tmp_path, model, words):
    (tmp_path / "m.json").write_text(json.dumps(model))
    said = client("-q", "coreset", "table.csv", "--model", "m.json", status=2).stderr
    assert words in said and "m.json" in said
    assert set(re.findall(r"--[a-z]+", said)) <= {"--model"}


def test_an_option_that_changes_a_model_file_takes_its_own_blame(client, tmp_path):
    (tmp_path / "m.json").write_text(json.dumps({"family": "logistic", "response": "y"}))
    said = client("coreset", "table.csv", "--model", "m.json", "--family", "x", status=2).stderr
    assert "Option:  --family" in said and "m.json" not in said


def test_a_one_step_posterior_goes_on_until_it_is_good(client, shared_daemon, tmp_path):
    improper = {"family": "custom", "parameters": [{"name": "a"}, {"name": "b"}],
                "log_likelihood": "normal_lpdf(x1, a + b, 1)"}
    (tmp_path / "m.json").write_text(json.dumps(improper))
    done = client("--json", "posterior", "table.csv", "--model", "m.json", *QUICK,
                  "--max-depth", 3, "--target-kl", 0.5, "--save", "out")
    assert json.loads(done.stdout)["verdict"] == "unverified"
    jobs = [job["spec"] for job in shared_daemon.get("/v1/jobs")["items"][4::-1]]
    assert [job["type"] for job in jobs] == ["coreset", "posterior"] * 2 + ["posterior"]
    assert [jobs[0]["target_kl"], jobs[2]["target_kl"]] == [0.5, 0.05]
    assert json.loads(done.stdout)["rows"] == 1000 and "all rows" in done.stderr
    assert (tmp_path / "out/draws.csv").exists() and not (tmp_path / "out/coreset").exists()


def test_a_fault_of_the_chains_is_shown_and_takes_no_more_rows(client):
    done = client("posterior", "table.csv", "--family", "logistic", "--response", "y", "--draws", 3)
    assert "auto chose all" in done.stdout and "The posterior from all rows" in done.stdout
    assert "Verdict: unverified." in done.stdout
    assert "Trying a closer" not in done.stderr


def test_a_chosen_coreset_is_sampled_whatever_its_verdict(client):
    result = answer(client, "posterior", "table.csv", *MODEL, *QUICK, "--size", 2)
    assert result["verdict"] != "good" and result["rows"] <= 2
