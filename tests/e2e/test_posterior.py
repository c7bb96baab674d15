"""The posterior and predict jobs, through the real daemon."""

import json
import math
import random
import statistics

import pytest
from harness import EXAMPLES, LOGISTIC, eventually, logistic_csv, to_csv

COLUMNS = ["x", "group", "real", "flag", "count", "spread", "won", "tries", "kind", "blob"]
QUICK = {"warmup": 200, "draws": 300}


def poisson(source, mean):
    count, time = 0, source.expovariate(1)
    while time < mean:
        count, time = count + 1, time + source.expovariate(1)
    return count


def table_of_everything(rows, seed):
    source = random.Random(seed)
    table = []
    for _ in range(rows):
        x, group = source.gauss(10, 2), source.choice("ab")
        link = -4 + 0.4 * x + 0.5 * (group == "b")
        chance, mean = 1 / (1 + math.exp(-link)), math.exp(1 + link)
        table.append([
            x, group, 100 * link + source.gauss(0, 30), "yes" if source.random() < chance else "no",
            poisson(source, mean), poisson(source, mean * source.gammavariate(3, 1 / 3)),
            sum(source.random() < chance for _ in range(8)), 8,
            source.choices("pqr", [1, math.exp(link), 1])[0],
            source.gauss(-50, 4) if source.random() < 0.5 else source.gauss(50, 4)])
    return table


def regression(family, response, **more):
    return {"family": family, "response": response, "predictors": ["x", "group"], **more}


SLOPES = {"x": 0.4, "group[b]": 0.5}
INTERVALS = ["prediction", "mean_q05", "mean_q95", "q05", "q95",
             "mean_lower", "mean_upper", "lower", "upper"]
# Each model, its true parameters, and the columns of its predictions.
CASES = {
    "linear": (regression("linear", "real"), {"Intercept": -400, "x": 40, "sigma": 30}, INTERVALS),
    "logistic": (regression("logistic", "flag"), SLOPES,
                 ["prediction", "probability[no]", "probability[yes]"]),
    "poisson": (regression("poisson", "count"), SLOPES, INTERVALS),
    "negative_binomial": (regression("negative_binomial", "spread"), {**SLOPES, "shape": 3},
                          INTERVALS),
    "binomial": (regression("binomial", "won", trials="tries"), SLOPES, INTERVALS),
    "softmax": (regression("softmax", "kind"), {"q/x": 0.4, "r/x": 0},
                ["prediction", "probability[p]", "probability[q]", "probability[r]"]),
    "gaussian": ({"family": "gaussian", "columns": ["x"]}, {"mean[x]": 10}, ["log_density"]),
    "gaussian_mixture": ({"family": "gaussian_mixture", "columns": ["blob"], "components": 2},
                         {"weight[1]": 0.5, "cov[2,blob,blob]": 16}, ["log_density"]),
    "custom": ({"family": "custom", "parameters": [{"name": "m"}, {"name": "s", "lower": 0}],
                "log_likelihood": "normal_lpdf(x, m, s)",
                "log_prior": "normal_lpdf(m, 0, 100) + exponential_lpdf(s, 0.1)"},
               {"m": 10, "s": 2}, ["log_density"]),
}


@pytest.fixture(scope="module")
def service(shared_daemon):
    return shared_daemon


@pytest.fixture(scope="module")
def train(service):
    return service.upload(to_csv(COLUMNS, table_of_everything(2000, 1)))


@pytest.fixture(scope="module")
def fresh():
    return [dict(zip(COLUMNS, row)) for row in table_of_everything(1500, 2)]


@pytest.fixture(scope="module")
def linear_fit(service, train):
    return service.run("posterior", dataset=train, model=CASES["linear"][0], **QUICK)


def by_name(result):
    return {parameter["name"]: parameter for parameter in result["parameters"]}


def warns(result, words):
    return any(words in warning for warning in result["warnings"])


@pytest.mark.parametrize("family", CASES)
def test_a_coreset_gives_the_full_posterior_and_predicts(service, train, fresh, family):
    model, truth, columns = CASES[family]
    coreset = service.run("coreset", dataset=train, model=model, size=60)
    fit = service.run("posterior", coreset=coreset["job"])
    assert (fit["verdict"], fit["rows"], fit["divergences"]) == ("good", coreset["size"], 0)
    assert fit["warnings"] == []
    quality = fit["quality"]
    assert (quality["check"], quality["draws"]) == ("posterior", 512)
    assert fit["kl"] == max(quality["draws_kl"], coreset["quality"]["kl"])
    whole = by_name(service.run("posterior", dataset=train, model=model, warmup=200, draws=500))
    for name, found in by_name(fit).items():
        assert abs(found["mean"] - whole[name]["mean"]) < 0.15 * found["sd"]
        assert found["sd"] == pytest.approx(whole[name]["sd"], rel=0.12)
        assert found["q05"] < found["q50"] < found["q95"]
    for name, value in truth.items():
        assert abs(whole[name]["mean"] - value) < 3.5 * whole[name]["sd"]

    result = service.run("predict", dataset=service.upload(fresh), fit=fit["job"], draws=400)
    rows, metrics = service.table(result, "predictions.csv"), result["metrics"]
    assert list(rows[0]) == [".row", *columns]
    assert [int(row[".row"]) for row in rows] == list(range(len(fresh)))
    if columns == ["log_density"]:
        losses = [-float(row["log_density"]) for row in rows]
        spread = 8 if family == "gaussian_mixture" else 2  # two normals of sd 4 are worth one of 8
        entropy = math.log(spread * math.sqrt(2 * math.pi * math.e))
        assert metrics["log_loss"] == pytest.approx(statistics.fmean(losses))
        assert metrics["log_loss"] == pytest.approx(entropy, abs=0.06)
        return
    pairs = [(row, new[model["response"]]) for row, new in zip(rows, fresh)]
    if columns == INTERVALS:
        squares = statistics.fmean((float(row["prediction"]) - y) ** 2 for row, y in pairs)
        assert metrics["rmse"] == pytest.approx(math.sqrt(squares))
        covered = statistics.fmean(float(row["q05"]) <= y <= float(row["q95"]) for row, y in pairs)
        assert 0.875 < covered < (0.925 if family == "linear" else 0.975)
    else:
        hits = statistics.fmean(row["prediction"] == y for row, y in pairs)
        loss = statistics.fmean(-math.log(float(row[f"probability[{y}]"])) for row, y in pairs)
        assert (metrics["accuracy"], metrics["log_loss"]) == pytest.approx((hits, loss))


@pytest.mark.parametrize("method, draws", [("nuts", 2000), ("rwmh", 10000), ("laplace", 2000)])
def test_each_method_finds_a_conjugate_posterior(service, method, draws):
    values = [3.1, 4.7, 2.2, 5.9, 4.4]
    model = {"family": "gaussian", "variance": 4, "prior": {"scale": 2, "standardize": False}}
    result = service.run("posterior", dataset=service.upload([{"v": v} for v in values]),
                         model=model, method=method, draws=draws)
    exact = statistics.NormalDist(sum(values) / 6, math.sqrt(4 / 6))
    [found] = result["parameters"]
    assert (found["mean"], found["sd"]) == pytest.approx((exact.mean, exact.stdev), abs=0.04)
    assert found["q95"] == pytest.approx(exact.inv_cdf(0.95), abs=0.08)
    assert result["warnings"] == []


def test_the_files_hold_the_summarised_draws_under_names_that_stan_reads(service):
    levels = ["-", "<5", "=1+1,\n", ">5"]
    rows = [[i % 7 + 1, levels[i % 4], math.sin(i)] for i in range(100)]
    model = {"family": "linear", "formula": "y ~ log(w.kg) * age", "categorical": ["age"]}
    dataset = service.upload(to_csv(["w.kg", "age", "y"], rows))
    result = service.run("posterior", dataset=dataset, model=model, chains=2, **QUICK)
    assert result["files"] == ["draws.csv", "chain-1.csv", "chain-2.csv", "plots.json",
                               "report.html"]
    draws, names = service.table(result, "draws.csv"), list(by_name(result))
    assert list(draws[0]) == [".chain", ".iteration", ".draw", *names]
    assert list(draws[300].values())[:3] == ["2", "1", "301"]
    for name, found in by_name(result).items():
        assert statistics.fmean(float(row[name]) for row in draws) == pytest.approx(found["mean"])

    lines = service.file(result, "chain-2.csv").splitlines()
    assert {"# num_samples = 300", "# id = 2", "# engine = nuts"} <= set(lines)
    header, *body = (line.split(",") for line in lines if not line.startswith("#"))
    assert header == [
        "lp__", "accept_stat__", "stepsize__", "treedepth__", "n_leapfrog__", "divergent__",
        "energy__", "Intercept", "log_w_kg", "age_5", "age_1_1", "age_5_5", "log_w_kg_age_5",
        "log_w_kg_age_1_1", "log_w_kg_age_5_8", "sigma"]
    assert [row[7:] for row in body] == [list(row.values())[3:] for row in draws[300:]]


def test_threads_change_nothing_and_the_spec_repeats_the_job(start_daemon):
    table, outputs = to_csv(COLUMNS, table_of_everything(2500, 3)), []
    for threads in (1, 3):
        daemon = start_daemon("--threads", threads)
        dataset = daemon.upload(table)
        fit = daemon.run("posterior", dataset=dataset, model=CASES["poisson"][0], seed=5, **QUICK)
        result = daemon.run("predict", dataset=dataset, fit=fit["job"], draws=100)
        outputs.append([fit["parameters"], daemon.file(fit, "chain-3.csv"), result["metrics"],
                        daemon.file(result, "predictions.csv")])
    assert outputs[0] == outputs[1]
    spec = daemon.job(fit["job"])["spec"]
    assert daemon.run(spec.pop("type"), **spec)["parameters"] == fit["parameters"]
    assert daemon.run("posterior", **{**spec, "seed": 6})["parameters"] != fit["parameters"]


def test_a_fit_outlives_its_dataset_its_coreset_and_the_daemon(daemon):
    dataset = daemon.upload(logistic_csv(1000))
    coreset = daemon.run("coreset", dataset=dataset, model=LOGISTIC)["job"]
    assert daemon.request("DELETE", f"/v1/datasets/{dataset}").status == 204
    unchecked = daemon.run("posterior", coreset=coreset, **QUICK)
    assert (unchecked["verdict"], unchecked["quality"]["check"]) == ("good", "coreset")
    fit = unchecked["job"]
    assert daemon.request("DELETE", f"/v1/jobs/{coreset}").status == 204
    daemon.restart()
    new = daemon.upload("x2,x1\n-2,2\n2,-2\n")
    result = daemon.run("predict", dataset=new, fit=fit)
    assert [row["prediction"] for row in daemon.table(result, "predictions.csv")] == ["1", "0"]
    assert "metrics" not in result

    [state] = daemon.data_dir.rglob("posterior.state.json")
    state.write_text(json.dumps({**json.loads(state.read_text()), "version": 2}))
    daemon.post_job("predict", dataset=new, fit=fit).problem(500, "corrupt_data", state.name)


def test_the_verdict_and_the_dispersion_are_carried_over(service):
    dataset = service.upload(EXAMPLES / "randhie.csv.gz")
    model = {"family": "poisson", "response": "mdvis"}
    coreset = service.run("coreset", dataset=dataset, model=model, algorithm="uniform", size=100)
    fit = service.run("posterior", coreset=coreset["job"], **QUICK)
    assert (fit["verdict"], fit["kl"]) == ("poor", coreset["quality"]["kl"])
    assert warns(fit, "verdict is poor")
    for result in (fit, service.run("posterior", dataset=dataset, model=model, method="laplace")):
        assert result["dispersion"] == pytest.approx(6.28, abs=0.01)
        assert warns(result, "too narrow")
    assert warns(service.run("predict", dataset=dataset, fit=fit["job"], draws=20), "is poor")


def test_a_posterior_repeats_what_its_coreset_said_of_the_rows(service):
    table = to_csv(["y", "people"], [[i % 7 or "NA", 500] for i in range(70)])
    model = {"family": "linear", "response": "y", "weights": "people"}
    coreset = service.run("coreset", dataset=service.upload(table), model=model)
    fit = service.run("posterior", coreset=coreset["job"])
    assert fit["warnings"] == coreset["warnings"]
    assert warns(fit, "Left out 10 of 70 rows") and warns(fit, "normalize_weights")


def moments(log_density, low, high):
    grid = [low + (high - low) * i / 4000 for i in range(4001)]
    logs = [log_density(x) for x in grid]
    peak = max(logs)
    masses = [math.exp(value - peak) for value in logs]
    mean = statistics.fmean(grid, masses)
    return mean, math.sqrt(statistics.fmean([(x - mean) ** 2 for x in grid], masses))


@pytest.mark.parametrize("name, model", [
    ("mean[v]", {"family": "gaussian", "variance": 1,
                 "prior": {"parameters": {"mean[v]": "double_exponential(0, 0.02)"}}}),
    ("m", {"family": "custom", "parameters": [{"name": "m", "start": 1}],
           "log_likelihood": "normal_lpdf(v, m, 1)",
           "log_prior": "double_exponential_lpdf(m, 0, 0.02)"}),
])
def test_a_prior_whose_corner_is_the_mode(service, name, model):
    values = [math.sin(i) + 0.05 for i in range(500)]
    total = sum(values)
    mean, sd = moments(lambda m: total * m - 250 * m * m - abs(m) / 0.02, -0.3, 0.3)
    coreset = service.run("coreset", dataset=service.upload([{"v": v} for v in values]),
                          model=model)
    assert (coreset["quality"]["verdict"], coreset["warnings"]) == ("good", [])
    assert abs(coreset["quality"]["parameters"][0]["mean"] - mean) < 0.3 * sd
    for method in ("nuts", "rwmh"):
        fit = service.run("posterior", coreset=coreset["job"], method=method, draws=20000)
        found = by_name(fit)[name]
        assert (found["mean"], found["sd"]) == pytest.approx((mean, sd), abs=0.04 * sd)


def test_a_likelihood_with_corners_is_sampled_with_all_rows(service):
    values = [20 + 3 * math.sin(i) for i in range(60)]
    model = {"family": "custom", "parameters": [{"name": "m"}, {"name": "s", "lower": 0}],
             "log_likelihood": "double_exponential_lpdf(v, m, s)"}
    fit = service.run("posterior", dataset=service.upload([{"v": v} for v in values]), model=model)
    # With s integrated out, the density is the sum of distances to the power 1 - n.
    mean, sd = moments(lambda m: -59 * math.log(sum(abs(v - m) for v in values)), 15, 25)
    found = by_name(fit)["m"]
    assert (found["mean"], found["sd"]) == pytest.approx((mean, sd), abs=0.1 * sd)
    assert len(fit["warnings"]) == 1 and warns(fit, "corners")


FUNNEL = {"family": "custom", "parameters": [{"name": "a"}, {"name": "b"}],
          "log_likelihood": "0 * x * a * b",
          "log_prior": "normal_lpdf(a, 0, 3) + normal_lpdf(b, 0, exp(a))"}


@pytest.mark.parametrize("options, words", [
    ({}, "diverged"),
    ({"max_depth": 1}, "max_depth"),
    ({"method": "rwmh", "draws": 100}, "chains disagree"),
    ({"method": "rwmh"}, "effective draws"),
    ({"method": "laplace"}, "not close to a Gaussian"),
    ({"draws": 1, "warmup": 0}, "too few"),
])
def test_trouble_is_named(service, options, words):
    result = service.run("posterior", dataset=service.upload("x\n1\n2\n"), model=FUNNEL, **options)
    assert warns(result, words), result["warnings"]


def test_missing_values_give_na_and_keep_their_rows(service, linear_fit):
    table = "group,x,real\na,,1\nb,10,\na,10,5\n,10,1\n"
    result = service.run("predict", dataset=service.upload(table), fit=linear_fit["job"])
    rows = [list(row.values()) for row in service.table(result, "predictions.csv")]
    assert (rows[0], rows[3]) == (["0", *9 * ["NA"]], ["3", *9 * ["NA"]])
    assert float(rows[1][1]) == pytest.approx(50, abs=4)
    assert (result["rows"], result["metrics"]["rows"]) == (2, 1)
    assert result["metrics"]["rmse"] == pytest.approx(abs(float(rows[2][1]) - 5))
    assert warns(result, "2 of 4 rows")


def test_a_class_stays_text_in_a_spreadsheet(service):
    dataset = service.upload([{"x": i, "y": "=2+2" if i > 4 else "a, b"} for i in range(10)])
    fit = service.run("posterior", dataset=dataset, model=LOGISTIC, **QUICK)
    result = service.run("predict", dataset=dataset, fit=fit["job"])
    for raw, text in (("false", "'=2+2"), ("true", "=2+2")):
        rows = service.table(result, "predictions.csv", raw=raw)
        assert (len(rows), rows[0]["prediction"], rows[9]["prediction"]) == (10, "a, b", text)


def test_rows_that_do_not_match_the_fit_are_refused(service, linear_fit):
    def post(table):
        return service.post_job("predict", dataset=service.upload(table), fit=linear_fit["job"])

    assert post("x,group\n1,a\n2,c\n").problem(422, None, '"c"', "group")["line"] == 3
    post("x,grupo\n1,a\n").problem(422, None, "group", "grupo")


def test_wrong_requests_are_refused_at_submission(service, train, linear_fit):
    whole = {"dataset": train, "model": CASES["linear"][0]}
    source = random.Random(0)
    matrix = [[source.gauss(0, 1) for _ in range(40)] for _ in range(50)]
    log_lik = {"dataset": service.upload(to_csv([f"d{s}" for s in range(40)], matrix)),
               "model": {"family": "log_lik"}}
    coreset = service.run("coreset", size=5, **log_lik)["job"]
    for kind, spec, pointer, words in [
        ("posterior", {}, "/coreset", "needs"),
        ("posterior", {"dataset": train}, "/model", "needs"),
        ("posterior", {**whole, "coreset": coreset}, "/dataset", "either"),
        ("posterior", {"coreset": linear_fit["job"]}, "/coreset", "coreset job"),
        ("posterior", {"coreset": coreset}, "/coreset", "no parameters"),
        ("posterior", log_lik, "/model/family", "no parameters"),
        ("posterior", {**whole, "method": "nut"}, "/method", "nuts"),
        ("posterior", {**whole, "chains": 0}, "/chains", "at least 1"),
        ("posterior", {**whole, "draws": 300000}, "/draws", "at most 250000"),
        ("predict", {"dataset": train, "fit": coreset}, "/fit", "posterior or dpmm"),
    ]:
        assert service.post_job(kind, **spec).problem(422, None, words)["pointer"] == pointer


def test_draws_that_would_not_fit_in_memory_are_refused(start_daemon):
    daemon = start_daemon("--max-memory", "64M")
    dataset = daemon.upload(logistic_csv())
    reply = daemon.post_job("posterior", dataset=dataset, model=LOGISTIC, draws=250000)
    reply.problem(422, None, "MiB", "fewer chains or draws")


def test_long_chains_can_be_cancelled(service, train):
    job = service.submit("posterior", dataset=train, model=CASES["softmax"][0], warmup=1000000)
    eventually(lambda: service.job(job)["progress"]["stage"] == "sampling")
    service.request("POST", f"/v1/jobs/{job}/cancel").json()
    assert service.wait(job)["state"] == "cancelled"
