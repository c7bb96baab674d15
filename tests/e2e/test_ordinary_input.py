"""Small tables as people have them, each with the answer that a statistician expects."""

import random

import pytest
from harness import Daemon, to_csv

SOURCE = random.Random(0)
NOISE = [SOURCE.gauss(0, 0.1) for _ in range(120)]


@pytest.fixture(scope="module")
def service(shared_daemon: Daemon) -> Daemon:
    return shared_daemon


def table(**columns: list) -> str:
    """Each column is repeated to 120 rows, beside one of small noise."""
    repeated = [[values[i % len(values)] for i in range(120)] for values in columns.values()]
    return to_csv([*columns, "noise"], zip(*repeated, NOISE))


def fit(service: Daemon, body: str, formula: str, family: str = "linear", **model: object) -> dict:
    return service.run("posterior", dataset=service.upload(body), draws=300, chains=2,
                       model={"family": family, "formula": formula, **model})


def means(result: dict) -> dict[str, float]:
    return {parameter["name"]: parameter["mean"] for parameter in result["parameters"]}


def warnings(service: Daemon, body: str, **model: object) -> str:
    dataset = service.upload(body)
    result = service.run("coreset", dataset=dataset, model={"family": "linear", **model})
    return " ".join(result["warnings"])


def predictions(service: Daemon, result: dict, body: str) -> list[float]:
    job = service.run("predict", dataset=service.upload(body), fit=result["job"])
    return [float(row["prediction"]) for row in service.table(job, "predictions.csv")]


@pytest.mark.parametrize("yes", [["Yes", "Yes", "yes"], ["yes", "yes", "YES"], ["Yes"] * 3])
def test_folding_never_picks_the_event(service: Daemon, yes: list[str]) -> None:
    body = table(y=[*yes, "no", "no", "no", "no", yes[0]], x=[1, 1, 1, 1, 0, 0, 0, 0])
    result = fit(service, body, "y ~ x", "logistic", case="fold")
    assert result["resolved"]["positive_class"].lower() == "yes" and means(result)["x"] > 1


@pytest.mark.parametrize(("levels", "differs"), [
    (["no", "Yes"], True), (["Zug", "Évian"], True), (["No", "Yes"], False),
    (["a", "B", "A1"], True), (["Art", "bio", "Chem"], False)])
def test_an_order_that_is_not_rs_is_told(service: Daemon, levels: list[str], differs: bool) -> None:
    assert ("R would order" in warnings(service, table(g=levels), formula="noise ~ g")) == differs


def test_a_coresets_weights(service: Daemon) -> None:
    body = table(**{".weight": [500, 900], "x": [1, 2, 3]})
    assert '".weight" is not used' in warnings(service, body, formula="noise ~ x")
    told = warnings(service, body, formula="noise ~ x", weights=".weight")
    assert ".weight" not in told and "normalize" not in told


@pytest.mark.parametrize("days", [["2021-01-01", "2021-02-01"], ["2021-01", "2021-12"],
                                  ["Jan-21", "Mar-21"], ["01JAN2021", "02MAR2021"]])
def test_dates_as_a_factor_are_told(service: Daemon, days: list[str]) -> None:
    assert "holds dates" in warnings(service, table(day=days), formula="noise ~ day")
    assert "dates" not in warnings(service, table(day=days), formula="noise ~ factor(day)")


@pytest.mark.parametrize(("name", "values", "told"), [
    ("rownames", [7, 3, 9], True), ("k", range(120), True), ("id", range(5, 365, 3), True),
    ("year", range(1900, 2020), False)])
def test_a_default_index_is_told(service: Daemon, name: str, values: range, told: bool) -> None:
    body = table(**{name: list(values)})
    assert ("running index" in warnings(service, body, response="noise")) == told
    assert "running index" not in warnings(service, body, response="noise", predictors=[name])


def test_binomial_responses(service: Daemon) -> None:
    body = table(won=[29, 58], lost=[71, 42], share=[0.29, 0.58], x=[0, 1])
    rounded = "cbind(share * 100, 100 - share * 100)"
    for response in ("won | trials(100)", rounded, "cbind(won, lost)"):
        result = fit(service, body, f"{response} ~ x", "binomial")
        assert means(result)["x"] == pytest.approx(1.218, abs=0.02)
    for new in ("x\n0\n1\n", "x,won,lost\n0,,\n1,,\n", "x,won\n0,30\n1,30\n"):
        assert predictions(service, result, new) == pytest.approx([0.29, 0.58], abs=0.01)
    assert predictions(service, result, "x,won,lost\n1,4,6\n") == pytest.approx([5.8], abs=0.1)
    model = {"family": "poisson", "formula": "I(won + 0.001) ~ x"}
    reply = service.post_job("coreset", dataset=service.upload(body), model=model)
    reply.problem(422, None, "fraction")


@pytest.mark.parametrize(("only", "sign"), [(0, -1), (1, 1), ("FALSE", -1), ("Yes", 1)])
def test_a_response_of_one_class(service: Daemon, only: object, sign: int) -> None:
    """By quadrature, 120 rows with no event and this prior give a mean of -5.43."""
    prior = {"parameters": {"Intercept": "normal(0, 2.5)"}}
    result = fit(service, table(y=[only]), "y ~ 1", "logistic", prior=prior)
    assert means(result)["Intercept"] == pytest.approx(5.43 * sign, abs=0.35)


def test_truth_values_in_arithmetic(service: Daemon) -> None:
    body = table(a=["TRUE", "FALSE"], b=["True", "False", "False"], y=[6, 0, 3, 3, 3, 0])
    result = fit(service, body, 'I(y + noise) ~ I(a + b) + I(a * (a == "FALSE"))')
    assert means(result)["I(a + b)"] == pytest.approx(3, abs=0.05)


def test_a_survival_time_of_zero_is_named(service: Daemon) -> None:
    model = {"family": "custom", "parameters": [{"name": "k", "lower": 0}, {"name": "a"}],
             "log_likelihood": "weibull_lpdf(t, k, exp(a))"}
    reply = service.post_job("coreset", dataset=service.upload("t\n1\n2\n0\n3\n"), model=model)
    assert reply.problem(422, None, "not finite")["line"] == 4


@pytest.mark.parametrize("codes", [["00117", "0117", "117", "250"], ["1", "1.0", "2"],
                                   [f"123456789012345678{k}" for k in range(3)]])
def test_texts_of_one_number_are_levels(service: Daemon, codes: list[str]) -> None:
    body = table(code=codes, y=list(range(len(codes))))
    result = fit(service, body, "I(y + noise) ~ 0 + factor(code)")
    assert [round(means(result)[f"factor(code)[{c}]"]) for c in codes] == list(range(len(codes)))
    assert "read as one number" in " ".join(result["warnings"])
    assert predictions(service, result, f"code\n{codes[1]}\n") == pytest.approx([1], abs=0.1)


def test_without_a_clash_a_level_is_its_number(service: Daemon) -> None:
    result = fit(service, table(code=["01", "2.50"], y=[0, 5]), "I(y + noise) ~ factor(code)")
    assert "factor(code)[2.5]" in means(result) and not result["warnings"]
    for new in ("code\n1.0\n2.5\n", "code\n1.0\n2.5\n1\n"):
        assert predictions(service, result, new)[:2] == pytest.approx([0, 5], abs=0.1)


def test_text_is_compared_with_a_column_of_digits(service: Daemon) -> None:
    result = fit(service, table(g=["x", "07", "7"], y=[0, 5, 0]), 'I(y + noise) ~ I(g == "07")')
    assert predictions(service, result, "g\n7\n07\n") == pytest.approx([0, 5], abs=0.1)
