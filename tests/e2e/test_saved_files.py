"""Files as people save them, from the upload to a job's result."""

import unicodedata

import pytest

from harness import LOGISTIC, logistic_csv, to_csv

_, *NUMBERS = [line.split(",") for line in logistic_csv(200).splitlines()]
NAMES = ["dose", "age", "café", "y"]
ROWS = [[dose, age, ["crème", "thé"][i % 2], y] for i, (dose, age, y) in enumerate(NUMBERS)]
CLEAN = to_csv(NAMES, ROWS)
MODEL = {**LOGISTIC, "predictors": ["dose", "age", "café"]}


def fit(daemon, body, model=MODEL, **options):
    result = daemon.run("coreset", dataset=daemon.upload(body, **options), size=20, model=model)
    means = [parameter["mean"] for parameter in result["quality"]["parameters"]]
    return result["indices"], result["weights"], means


def refusal(daemon, body, *words):
    reply = daemon.post_job("coreset", dataset=daemon.upload(body), size=20, model=LOGISTIC)
    return reply.problem(422, None, *words)


def joined(pattern, separator=","):
    return "".join(separator.join(map(pattern.format, row)) + "\n" for row in [NAMES, *ROWS])


def decomposed(text):
    return unicodedata.normalize("NFD", text)


@pytest.fixture(scope="module")
def clean_fit(shared_daemon):
    return fit(shared_daemon, CLEAN)


SAME = {
    "decimal commas": joined("{}", ";").replace(".", ","),
    "tabs": joined("{}", "\t"),
    "BOM": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "mixed line ends, none last": CLEAN.replace("0\n", "0\r\n").replace("1\n", "1\r", 9).rstrip(),
    "padded": joined("  {} "),
    "quoted": joined('"{}"'),
    "padded and quoted": joined(' "{}" '),
    "quoted line breaks": to_csv([*NAMES, "note"], [[*row, 'a,\r\n"b"\n'] for row in ROWS]),
    "titles": "Trial 7\nExported,2024-01-31\n\n" + CLEAN,
    "blank rows": CLEAN.replace("\n", "\n\n,,,\n \n", 5) + ",,,\n\n",
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "names in capitals": to_csv([name.upper() for name in NAMES], ROWS),
    "decomposed accents": decomposed(CLEAN),
    "typographic minus": CLEAN.replace("-", "−"),
}


@pytest.mark.parametrize("form", SAME)
def test_the_result_is_the_clean_files(shared_daemon, clean_fit, form):
    assert fit(shared_daemon, SAME[form]) == clean_fit


@pytest.mark.parametrize("name", ["", "Unnamed: 0"])
def test_row_names_are_no_predictor(shared_daemon, clean_fit, name):
    body = to_csv([name, *NAMES], [[i + 1, *row] for i, row in enumerate(ROWS)])
    assert fit(shared_daemon, body, LOGISTIC) == clean_fit


@pytest.mark.parametrize("model", [{"response": "結果", "predictors": ["ДОЗА", "ηλικία", "مقهى"]},
                                   {"formula": "結果 ~ доза + ηλικία + مقهى"}])
def test_names_in_other_scripts(shared_daemon, clean_fit, model):
    body = to_csv(["доза", "ηλικία", "مقهى", "結果"], ROWS)
    assert fit(shared_daemon, body, {"family": "logistic", **model}) == clean_fit


def test_a_spec_may_have_decomposed_accents(shared_daemon, clean_fit):
    model = {"family": "logistic", "formula": decomposed("y ~ dose + age + café"),
             "levels": {decomposed("café"): [decomposed("crème"), decomposed("thé")]}}
    assert fit(shared_daemon, CLEAN, model) == clean_fit


def test_a_name_that_fits_two_columns_is_refused(shared_daemon):
    dataset = shared_daemon.upload(to_csv(["Dose", "DOSE", "café", "y"], ROWS))
    reply = shared_daemon.post_job("coreset", dataset=dataset, size=20, model=MODEL)
    reply.problem(422, None, '"Dose"', '"DOSE"', "letter case")


def test_levels_in_two_cases_need_a_choice(shared_daemon, clean_fit):
    body = CLEAN.replace("thé", "Thé", 1)
    refusal(shared_daemon, body, '"Thé"', '"thé"', "`case`")
    assert fit(shared_daemon, body, {**MODEL, "case": "fold"}) == clean_fit
    assert len(fit(shared_daemon, body, {**MODEL, "case": "keep"})[2]) == len(clean_fit[2]) + 1


@pytest.mark.parametrize("body, words, options, model", [
    (to_csv([*NAMES, "pay"], [[*row, "1,234"] for row in ROWS]), "decimal=point",
     {"decimal": "point"}, MODEL),
    (CLEAN.split("\n", 1)[1], "header=false", {"header": "false"}, {**LOGISTIC, "response": "x4"}),
    (to_csv([*NAMES, "age"], [[*row, 1] for row in ROWS]), "header=unique",
     {"header": "unique"}, MODEL),
    (CLEAN.encode("cp1252"), "charset=windows-1252",
     {"content_type": "text/csv; charset=windows-1252"}, MODEL),
    (CLEAN + "Total,0,,100\n", "footer=1", {"footer": 1}, MODEL),
], ids=["1,234", "no header", "repeated name", "charset", "totals"])
def test_the_option_that_a_refusal_names_settles_it(shared_daemon, clean_fit, body, words, options,
                                                    model):
    shared_daemon.post_dataset(body).problem(422, None, words)
    assert fit(shared_daemon, body, model, **options) == clean_fit


@pytest.mark.parametrize("rows", [1500, 5000])
@pytest.mark.parametrize("name, pattern", [("patient", "P{:05}"), ("visit", "{:04}-01-31")])
def test_ids_and_dates_are_refused_by_name(shared_daemon, name, pattern, rows):
    body = to_csv([name, *NAMES], [[pattern.format(i), *ROWS[i % len(ROWS)]] for i in range(rows)])
    assert refusal(shared_daemon, body, name, "levels")["column"] == name
