"""What a job keeps of its request, and what a cluster says of its own rows."""

from statistics import fmean, pstdev

import pytest
from harness import LOGISTIC, logistic_csv, slow_job, small_job, to_csv


def test_a_job_keeps_its_request_beside_its_spec(daemon):
    request = small_job(daemon.upload(logistic_csv()))
    job = daemon.wait(daemon.submit(**request))
    assert job["request"] == request
    assert job["spec"]["max_iterations"] == 200


def test_the_request_outlasts_a_restart(start_daemon):
    daemon = start_daemon()
    request = slow_job(daemon.upload(logistic_csv()))
    job = daemon.computing(daemon.submit(**request))
    daemon.restart()
    daemon.cancel(job)
    assert daemon.wait(job)["request"] == request


def test_a_seed_is_stored_exactly_or_refused(daemon):
    spec = {"dataset": daemon.upload(logistic_csv(50)), "model": LOGISTIC, "size": 5}
    assert daemon.wait(daemon.submit("coreset", seed=2**53, **spec))["spec"]["seed"] == 2**53
    problem = daemon.post_job("coreset", seed=2**53 + 1, **spec).problem(422, "invalid_field")
    assert problem["pointer"] == "/seed" and str(2**53 + 1) in problem["detail"]


@pytest.mark.parametrize("options", [{}, {"covariance": "diagonal"},
                                     {"covariance": "fixed", "variance": 9}])
def test_a_cluster_gives_its_rows_own_mean_and_spread(daemon, options):
    groups = [[(row % 7 + row % 11 / 11, 0) for row in range(300)],
              [(100 + row % 5 + row % 13 / 13, 50 + row % 3 + row % 7 / 7) for row in range(200)]]
    dataset = daemon.upload(to_csv(["a", "b"], groups[0] + groups[1]))
    result = daemon.run("dpmm", dataset=dataset, truncation=2, **options)
    for cluster, rows in zip(result["clusters"], groups, strict=True):
        assert cluster["rows_mean"] == pytest.approx([fmean(c) for c in zip(*rows)], abs=1e-6)
        assert cluster["rows_sd"] == pytest.approx([pstdev(c) for c in zip(*rows)], abs=1e-6)
