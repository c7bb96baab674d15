"""The dpmm job and predictions from it, through the real daemon and client."""

import json
import math
import random

import numpy as np
import pytest
from harness import eventually, to_csv

CENTRES, SHARES = (3, 6, 9), (0.25, 0.45, 0.3)
EXAMPLE = {"truncation": 10, "batch_size": 100, "kappa": 0.8, "covariance": "fixed", "variance": 1,
           "prior": {"mean": [5, 5], "variance": 2, "alpha": [1, 1]}}


def points(rows=900, seed=0):
    source = random.Random(seed)
    return [[source.gauss(centre, 1), source.gauss(centre, 1)]
            for centre in source.choices(CENTRES, SHARES, k=rows)]


def upload(daemon, rows, columns=("x", "y")):
    return daemon.upload(to_csv(columns, rows))


def assert_three_clusters(result):
    assert [cluster["mean"] for cluster in result["clusters"]] == [
        pytest.approx([centre, centre], abs=0.3) for centre in (6, 9, 3)]


@pytest.fixture(scope="module")
def dataset(shared_daemon):
    return upload(shared_daemon, points())


@pytest.fixture(scope="module")
def fit(shared_daemon, dataset):
    return shared_daemon.run("dpmm", dataset=dataset, responsibilities=True)


def test_the_result_describes_the_clusters(fit):
    assert_three_clusters(fit)
    assert (fit["rows"], fit["stop_reason"], fit["warnings"]) == (900, "converged", [])
    assert fit["resolved"]["columns"] == ["x", "y"]
    assert sum(cluster["weight"] for cluster in fit["clusters"]) == pytest.approx(1)
    for cluster, share in zip(fit["clusters"], sorted(SHARES, reverse=True)):
        assert cluster["weight"] == pytest.approx(share, abs=0.05)
        assert cluster["mean_sd"] == pytest.approx([cluster["rows"] ** -0.5] * 2, rel=0.2)
        assert sum(cluster["covariance"], []) == pytest.approx([1, 0, 0, 1], abs=0.3)
    values = [point["value"] for point in fit["elbo"]]
    assert all(after >= before - 1e-8 for before, after in zip(values, values[1:]))


def test_the_files_agree_with_the_result(shared_daemon, fit):
    labels = shared_daemon.table(fit, "labels.csv")
    assert [int(row[".row"]) for row in labels] == list(range(900))
    found = [int(row["cluster"]) for row in labels]
    assert [found.count(c) for c in range(3)] == [cluster["rows"] for cluster in fit["clusters"]]
    for label, row in zip(labels, shared_daemon.table(fit, "responsibilities.csv"), strict=True):
        shares = [float(row[f"cluster_{c}"]) for c in range(3)]
        assert sum(shares) == pytest.approx(1)
        assert max(shares) == shares[int(label["cluster"])] == float(label["probability"])
    factors = json.loads(shared_daemon.file(fit, "variational.json"))
    assert factors["alpha"] == fit["alpha"]
    assert sum(stick["a"] - 1 for stick in factors["sticks"]) == pytest.approx(900)
    for component in factors["components"]:
        assert component["mean"] == fit["clusters"][component["cluster"]]["mean"]


def digamma(x, step=1e-4):
    return (math.lgamma(x * (1 + step)) - math.lgamma(x * (1 - step))) / (2 * step * x)


def component_terms(x, factor, resolved):
    """Half the bracket of each row's score, and C, as docs/clustering.md writes them."""
    prior, d = resolved["prior"], x.shape[1]
    m, lam, nu = np.array(factor["mean"]), factor["strength"][0], factor["degrees"]
    lam0, nu0 = resolved["variance"][0] / prior["variance"][0], prior["degrees"]
    inverse, psi0 = np.linalg.inv(factor["scatter"]), nu0 * np.diag(resolved["variance"])
    rounding, gap = np.diag(prior["resolution"]) ** 2 / 12, m - prior["mean"]
    digammas = sum(digamma((nu - j) / 2) for j in range(d))
    bracket = (digammas + np.log(np.linalg.det(inverse / math.pi)) - d / lam
               - nu * ((x - m) @ inverse * (x - m)).sum(axis=1) - nu * np.trace(inverse @ rounding))
    return bracket / 2, (
        d / 2 * (lam0 / lam - 1 - math.log(lam0 / lam)) + lam0 * nu / 2 * gap @ inverse @ gap
        - nu0 / 2 * np.log(np.linalg.det(inverse @ psi0)) + nu / 2 * (np.trace(inverse @ psi0) - d)
        + (nu - nu0) / 2 * digammas
        - sum(math.lgamma((nu - j) / 2) - math.lgamma((nu0 - j) / 2) for j in range(d)))


def test_the_manuals_formula_gives_the_elbo_from_the_factors(shared_daemon):
    x, s1, s2 = np.round(points(300), 1), 3, 2
    result = shared_daemon.run("dpmm", dataset=upload(shared_daemon, x.tolist()), moves=False,
                               truncation=4, batch_size=50, max_iterations=3,
                               prior={"alpha": [s1, s2]})
    factors = json.loads(shared_daemon.file(result, "variational.json"))
    assert factors["resolved"]["prior"]["resolution"] == pytest.approx([0.1, 0.1])
    g, h = factors["alpha"]["shape"], factors["alpha"]["rate"]
    divergence = ((g - s1) * digamma(g) - math.lgamma(g) + math.lgamma(s1)
                  + s1 * math.log(h / s2) + g * (s2 / h - 1))
    log_weights = np.zeros(4)
    for k, stick in enumerate(factors["sticks"]):
        a, b = stick["a"], stick["b"]
        log_v, log_rest = digamma(a) - digamma(a + b), digamma(b) - digamma(a + b)
        log_weights[k] += log_v
        log_weights[k + 1:] += log_rest
        divergence += ((a - 1) * log_v + (b - g / h) * log_rest - digamma(g) + math.log(h)
                       - math.lgamma(a) - math.lgamma(b) + math.lgamma(a + b))
    halves, divergences = zip(*(component_terms(x, factor, factors["resolved"])
                                for factor in factors["components"]))
    scores = np.logaddexp.reduce(np.transpose(halves) + log_weights, axis=1)
    assert result["elbo"][-1]["value"] == pytest.approx(
        scores.sum() - sum(divergences) - divergence, abs=1e-4)


@pytest.mark.parametrize("spec", [EXAMPLE, {"covariance": "diagonal"}, {"covariance": "fixed"},
                                  {"coreset_size": 200}, {"moves": False, "truncation": 3}])
def test_predict_on_the_training_rows_gives_the_labels(shared_daemon, dataset, spec):
    result = shared_daemon.run("dpmm", dataset=dataset, **spec)
    assert_three_clusters(result)
    predicted = shared_daemon.run("predict", dataset=dataset, fit=result["job"])
    assert (shared_daemon.file(predicted, "predictions.csv")
            == shared_daemon.file(result, "labels.csv"))


def test_predict_matches_columns_by_name_after_the_dataset_is_gone(daemon):
    training = upload(daemon, points())
    job = daemon.run("dpmm", dataset=training)["job"]
    assert daemon.request("DELETE", f"/v1/datasets/{training}").status == 204
    daemon.restart()
    new = upload(daemon, [["a", 9, 9], ["b", "", 3], ["c", 3, 3], ["d", 1e300, -1e300]],
                 ["name", "y", "x"])
    near, missing, other, far = daemon.table(daemon.run("predict", dataset=new, fit=job),
                                             "predictions.csv")
    assert (near["cluster"], missing["cluster"], other["cluster"]) == ("1", "NA", "2")
    assert float(near["log_density"]) == pytest.approx(math.log(0.3 / (2 * math.pi)), abs=0.25)
    assert -math.inf < float(far["log_density"]) < -1000
    narrow = upload(daemon, [[1]], ["x"])
    daemon.post_job("predict", dataset=narrow, fit=job).problem(422, None, '"y"')


def test_the_spec_repeats_the_job_on_any_number_of_threads(start_daemon):
    table, spec, runs = points(5000), {"type": "dpmm", "seed": 4, "batch_size": 2500}, []
    for threads in 1, 3:
        daemon = start_daemon("--threads", threads)
        result = daemon.run(**{**spec, "dataset": upload(daemon, table)})
        spec = daemon.job(result["job"])["spec"]
        runs.append([result["clusters"], result["elbo"], daemon.file(result, "labels.csv")])
    assert runs[0] == runs[1]


def test_plain_svi_has_an_elbo_an_epoch_and_warns_when_cut_short(shared_daemon, dataset):
    result = shared_daemon.run("dpmm", dataset=dataset, moves=False, max_iterations=4, **EXAMPLE)
    assert [point["step"] for point in result["elbo"]] == [9, 18, 27, 36]
    assert result["stop_reason"] == "max_iterations"
    assert any("max_iterations" in warning for warning in result["warnings"])


def test_a_binding_truncation_gets_a_warning(shared_daemon, dataset):
    result = shared_daemon.run("dpmm", dataset=dataset, truncation=2)
    assert len(result["clusters"]) == 2
    assert "truncation" in result["warnings"][0]


def test_weights_count_as_copies(shared_daemon):
    rows = [[x, y, 9 if x + y < 9 else 1] for x, y in points()] + [[500, 500, 0]]
    result = shared_daemon.run("dpmm", dataset=upload(shared_daemon, rows, "xyw"), weights="w")
    assert result["resolved"]["columns"] == ["x", "y"]
    clusters = result["clusters"]
    assert all(cluster["mean"][0] < 12 for cluster in clusters)
    low = sum(cluster["weight"] for cluster in clusters if sum(cluster["mean"]) < 9)
    assert low == pytest.approx(0.75, abs=0.05)


def two_groups(rows, digits=9):
    source = random.Random(rows)
    return [[round(source.gauss(10 * (i % 2), 1), digits) for _ in "xy"] for i in range(rows)]


def repeat_warnings(result):
    return [warning for warning in result["warnings"] if "repeated" in warning]


@pytest.mark.parametrize("rows, digits, copies", [(100, 9, 100), (300, 2, 2), (3000, 0, 10),
                                                  (12000, 4, 3)])
def test_copies_of_a_table_give_its_clusters(shared_daemon, rows, digits, copies):
    table = two_groups(rows, digits)
    once, copied = (shared_daemon.run("dpmm", dataset=upload(shared_daemon, table * times))
                    for times in (1, copies))
    assert not repeat_warnings(once) and f"counts {copies} of them" in repeat_warnings(copied)[0]
    assert len(copied["clusters"]) == 2 and copied["rows"] == rows * copies
    for got, single in zip(*(sorted(fit["clusters"], key=lambda cluster: cluster["mean"])
                             for fit in (copied, once)), strict=True):
        assert got["rows"] == copies * single["rows"]
        assert got["mean"] == pytest.approx(single["mean"], abs=0.01)
        assert got["mean_sd"] == pytest.approx(single["mean_sd"], rel=0.05)


@pytest.mark.parametrize("rows", [
    random.Random(0).choices(two_groups(150), k=6000),
    two_groups(100) * 60 + two_groups(900),
    [row for number, row in enumerate(two_groups(100)) for _ in range(2 + number // 2 % 4)],
], ids=["resampled", "a tenth repeated", "two to five times"])
def test_uneven_repeats_invent_no_clusters(shared_daemon, rows):
    result = shared_daemon.run("dpmm", dataset=upload(shared_daemon, rows))
    assert len(result["clusters"]) == 2 and repeat_warnings(result)


def test_one_common_point_is_a_cluster_and_is_named(shared_daemon):
    rows = two_groups(1000) + [[5, -5]] * 300
    result = shared_daemon.run("dpmm", dataset=upload(shared_daemon, rows))
    assert [cluster["rows"] for cluster in result["clusters"]] == [500, 500, 300]
    assert "1001 distinct points" in repeat_warnings(result)[0]


def test_constant_text_and_missing_values_are_left_out(shared_daemon, fit):
    rows = [[x, 7, y, "note"] for x, y in points()] + [["", 7, 1, "note"]]
    result = shared_daemon.run("dpmm", dataset=upload(shared_daemon, rows, ["x", "same", "y", "t"]))
    assert [cluster["rows"] for cluster in result["clusters"]] == [
        cluster["rows"] for cluster in fit["clusters"]]
    assert any("same" in warning for warning in result["warnings"])
    assert shared_daemon.table(result, "labels.csv")[900]["cluster"] == "NA"


@pytest.mark.parametrize("rows", [
    [[1, 2], [3, 5]],
    [[1, 2]] * 500 + [[1, 3]],
    [[math.sin(i * j) for j in range(1, 31)] for i in range(1, 6)],
    points(200) + [[1e15, -1e15]],
], ids=["two rows", "repeated points", "more columns than rows", "far outlier"])
@pytest.mark.parametrize("covariance", ["full", "diagonal", "fixed"])
def test_degenerate_tables_have_finite_answers(shared_daemon, rows, covariance):
    dataset = upload(shared_daemon, rows, [f"x{j}" for j in range(len(rows[0]))])
    result = shared_daemon.run("dpmm", dataset=dataset, covariance=covariance)
    assert "null" not in json.dumps([result[key] for key in ("clusters", "elbo", "alpha")])
    assert sum(cluster["rows"] for cluster in result["clusters"]) == len(rows)
    assert all(math.isfinite(float(value))
               for row in shared_daemon.table(result, "labels.csv") for value in row.values())


@pytest.mark.parametrize("rows", [[[1, 2]], [[1, 2]] * 50, [["a", "b"], ["c", "d"]]])
def test_a_table_with_nothing_to_cluster_is_refused(shared_daemon, rows):
    reply = shared_daemon.post_job("dpmm", dataset=upload(shared_daemon, rows))
    reply.problem(422, "invalid_data", "no numeric column that varies")


@pytest.mark.parametrize("spec, pointer", [
    ({"kappa": 0.5}, "/kappa"),
    ({"kappa": 1.01}, "/kappa"),
    ({"truncation": 0}, "/truncation"),
    ({"batch_size": 0}, "/batch_size"),
    ({"covariance": "spherical"}, "/covariance"),
    ({"variance": 0}, "/variance"),
    ({"variance": [1, 1, 1]}, "/variance"),
    ({"prior": {"mean": [5]}}, "/prior/mean"),
    ({"prior": {"mean": [5, "5"]}}, "/prior/mean"),
    ({"prior": {"variance": []}}, "/prior/variance"),
    ({"prior": {"alpha": [1]}}, "/prior/alpha"),
    ({"prior": {"alpha": [1, 0]}}, "/prior/alpha"),
    ({"prior": {"degrees": 3}}, "/prior/degrees"),
    ({"covariance": "fixed", "prior": {"degrees": 9}}, "/prior/degrees"),
])
def test_a_wrong_field_is_refused(shared_daemon, dataset, spec, pointer):
    problem = shared_daemon.post_job("dpmm", dataset=dataset, **spec).problem(422)
    assert problem["pointer"] == pointer


@pytest.mark.parametrize("columns, spec, pointer", [(257, {}, "/covariance"),
                                                    (100, {"truncation": 420}, "/truncation")])
def test_a_fit_past_the_limits_is_refused(shared_daemon, columns, spec, pointer):
    names = [f"x{j}" for j in range(columns)]
    dataset = upload(shared_daemon, [[0] * columns, [1] * columns], names)
    problem = shared_daemon.post_job("dpmm", dataset=dataset, **spec).problem(422)
    assert problem["pointer"] == pointer


def test_a_running_fit_can_be_cancelled(shared_daemon, dataset):
    job = shared_daemon.submit("dpmm", dataset=dataset, moves=False, batch_size=1, tolerance=0,
                               max_iterations=10**5)
    eventually(lambda: shared_daemon.job(job)["progress"]["stage"] == "fit")
    shared_daemon.cancel(job)
    assert shared_daemon.wait(job)["state"] == "cancelled"


def test_the_client_fits_and_predicts(shared_daemon, tmp_path):
    table, labels, predictions = (tmp_path / name for name in ("a.csv", "b.csv", "c.csv"))
    table.write_text(to_csv("xy", points()))
    done = shared_daemon.client("dpmm", table, "-o", labels)
    assert done.returncode == 0 and "3 clusters in 900 rows" in done.stdout, done
    job = json.loads(shared_daemon.client("dpmm", table, "--json").stdout)["job"]
    done = shared_daemon.client("predict", table, "--fit", job, "-o", predictions)
    assert done.returncode == 0, done
    assert predictions.read_text() == labels.read_text()
