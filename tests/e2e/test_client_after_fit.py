"""bcore-client's commands that work on a fit."""

import json

import pytest
from fits import make_table
from harness import run_program, to_csv

QUICK = ["--chains", 2, "--warmup", 200, "--draws", 200]
COUNTS = ["table.csv", "--family", "poisson", "--formula", "count ~ x + g", *QUICK]


@pytest.fixture
def client(shared_daemon, tmp_path):
    table = make_table()
    (tmp_path / "table.csv").write_text(to_csv(list(table), zip(*table.values())))

    def run(*arguments, status=0):
        done = shared_daemon.client(*arguments, cwd=tmp_path)
        assert done.returncode == status, done.stderr
        return json.loads(done.stdout) if "--json" in arguments else done.stdout + done.stderr

    return run


def lines_of(text, first_word):
    return [line.split() for line in text.splitlines() if line.split()[:1] == [first_word]]


def test_one_local_command_fits_and_cross_validates(client, tmp_path):
    done = run_program("bcore-client", "--local", "loo", *COUNTS, "-o", "rows.csv", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    rows = (tmp_path / "rows.csv").read_text().splitlines()[1:]
    total = sum(float(row.split(",")[1]) for row in rows)
    assert len(rows) == 600 and lines_of(done.stdout, "Intercept")
    assert float(lines_of(done.stdout, "elpd_loo")[0][1]) == pytest.approx(total, abs=0.051)


def test_a_stored_fit_is_shown_with_its_effects_and_its_check(client):
    fit = client("--json", "posterior", *COUNTS, "--interval", 0.5, "--derived", "up=x >= 0")
    assert fit["derived"][0]["mean"] == 1
    shown = client("result", fit["job"])
    assert lines_of(shown, "derived")[0][3:6] == ["25%", "50%", "75%"] and lines_of(shown, "up")

    effects = ["effects", "--fit", fit["job"], "--variable", "g", "--values", "c,b"]
    result, rows = client("--json", *effects), lines_of(client(*effects), "b")
    for row, name in zip(rows, ("predictions", "contrasts", "ratios"), strict=True):
        assert float(row[1]) == pytest.approx(result[name][-1]["mean"], abs=0.01)
    assert "for each unit of x" in client("effects", "table.csv", "--fit", fit["job"], "--variable",
                                          "x")

    check = client("predictive-check", "--fit", fit["job"], "--by", "side", "--use-draws", 50)
    assert [row[1] for row in lines_of(check, "west")] == ["mean", "sd", "min", "max", "zeros"]
    assert "50 draws" in check


def test_a_fits_advice_names_the_fits_options(client):
    fit = client("--json", "posterior", *COUNTS[:5], "--chains", 1, "--draws", 100)
    shown = " ".join(client("loo", "--fit", fit["job"]).split())
    assert "From the fit:" in shown and "--draws" in shown and "--use-draws" not in shown


def test_group_terms_are_summed_up_as_spreads_effects_and_extreme_levels(client):
    fit = client("--json", "posterior", *COUNTS[:3], "--formula", "count ~ x + (1 | k)", *QUICK)
    levels = sorted(fit["parameters"][-6:], key=lambda p: p["mean"])

    def names(*options):
        known = {p["name"] for p in fit["parameters"]}
        lines = map(str.split, client("result", fit["job"], *options).splitlines())
        return [words[0] for words in lines if len(words) == 9 and words[0] in known]

    overall = ["sd_k__Intercept", "Intercept", "x"]
    assert names() == [*overall, levels[0]["name"], levels[-1]["name"]]
    assert names("--full") == [*overall, *(f"r_k[{k},Intercept]" for k in range(6))]


def test_compare_uploads_once_and_pairs_its_options(client, shared_daemon):
    before = len(shared_daemon.get("/v1/datasets")["items"])
    models = client("--json", "compare", "table.csv", *QUICK, "--family", "poisson",
                    "--formula", "spread ~ 1", "--family", "negative_binomial",
                    "--formula", "spread ~ x")["models"]
    assert [model["label"] for model in models] == ["negative_binomial: spread ~ x",
                                                    "poisson: spread ~ 1"]
    assert len(shared_daemon.get("/v1/datasets")["items"]) == before + 1
    shown = client("compare", models[1]["job"], models[0]["fit"])
    assert float(lines_of(shown, "2")[-1][1]) == pytest.approx(models[1]["elpd_diff"], abs=0.051)
    assert "Model 1 predicts best" in shown


@pytest.mark.parametrize("arguments, words", [
    (["loo"], "--fit JOB"), (["effects", *COUNTS], "--variable"),
    (["loo", "--fit", "job_0", "--family", "poisson"], "--family does not go with --fit"),
    (["compare", *COUNTS], "repeat --formula"),
    (["compare", *COUNTS, "--formula", "a", "--formula", "b", "--family", "c"], "once for each")])
def test_wrong_usage_says_what_to_give(client, arguments, words):
    assert words in " ".join(client(*arguments, status=2).split())
