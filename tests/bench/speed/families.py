"""A coreset of a million rows in each family, against the logistic one, in processor time."""

from __future__ import annotations

from argparse import Namespace
from typing import Any, Iterator

import numpy as np
from harness import Daemon
from measure import Figure, cpu_seconds, logistic_table, running, upload_array
from scipy import special

ROWS = 1_000_000
TERMS = " + ".join(f"x{j}" for j in range(1, 10))


def cases(eta: np.ndarray) -> Iterator[tuple[str, dict[str, Any], list[np.ndarray]]]:
    """Each name, model and outcome columns, which are x10 and x11."""
    random, mean = np.random.default_rng(8), np.exp(eta)

    def model(family: str, left: str = "x10", **more: str) -> dict[str, Any]:
        return {"family": family, "formula": f"{left} ~ {TERMS}", **more}

    for link, latent in (("logit", random.logistic(eta)), ("probit", random.normal(eta)),
                         ("cloglog", eta + np.log(random.exponential(size=ROWS)))):
        if link != "logit":
            yield f"logistic, {link}", model("logistic", link=link), [2 * eta - latent > 1]
        yield f"ordinal, {link}", model("ordinal", link=link), [np.digitize(latent, [-1, 0, 1, 2])]
    yield "student_t", model("student_t"), [eta + random.standard_t(4, ROWS)]
    yield "beta", model("beta"), [random.beta(20 * special.expit(eta), 20 * special.expit(-eta))
                                  .clip(1e-9, 1 - 1e-9)]
    kept = random.random(ROWS) > 0.3
    positive = {"gamma": random.gamma(2, mean / 2), "lognormal": random.lognormal(eta),
                "weibull": mean * random.weibull(1.5, ROWS)}
    for family, y in positive.items():
        yield family, model(family), [y]
        if family != "weibull":
            yield f"hurdle_{family}", model(f"hurdle_{family}"), [kept * y]
    end = random.exponential(2, ROWS)
    for family, y in {**positive, "linear": random.normal(eta + 1)}.items():
        yield f"{family}, censored", model(family, "Surv(x10, x11)"), [np.minimum(y, end), y < end]
    for counts, rate in (("poisson", 3 * mean), ("negative_binomial", 3 * positive["gamma"])):
        for zeros in ("zero_inflated", "hurdle"):
            yield f"{zeros}_{counts}", model(f"{zeros}_{counts}"), [kept * random.poisson(rate)]


def least_time(daemon: Daemon, table: np.ndarray, model: dict[str, Any]) -> tuple[float, str]:
    dataset, times = upload_array(daemon, table), []
    for _ in range(2):
        before = cpu_seconds(daemon)
        result = daemon.run("coreset", dataset=dataset, model=model, algorithm="auto")
        times.append(cpu_seconds(daemon) - before)
        assert result["quality"]["verdict"] == "good", (model, result["quality"])
    stages = ", ".join(f"{name} {1e3 * value:.0f}" for name, value in result["timings"].items())
    return min(times), f"{min(times):.2f} s, {result['size']} rows; ms: {stages}"


def against_logistic(_: Namespace) -> Iterator[Figure]:
    table = logistic_table(ROWS)
    x = table[:, :9]
    with running("--threads", 1) as daemon:
        base, detail = least_time(daemon, table, {"family": "logistic", "response": "x10"})
    yield Figure("A logistic coreset of 1M rows, seconds", base, detail)
    for name, model, outcomes in cases(x @ np.linspace(-0.3, 0.3, 9) / 2):
        with running("--threads", 1) as daemon:
            took, detail = least_time(daemon, np.column_stack([x, *outcomes]), model)
        yield Figure(f"{name}, over logistic", took / base, detail, 4)
