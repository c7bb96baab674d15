"""The typed, columnar upload: types reach the model as they were declared."""

import gzip
import random
import struct

import columnar
import pytest
from harness import Daemon, to_csv

SOURCE = random.Random(0)
NOISE = [SOURCE.gauss(0, 0.1) for _ in range(120)]
X = [{"name": "x", "type": "float64"}]
G = [{"name": "g", "type": "text"}]


def send(daemon: Daemon, body: bytes, **query: str):
    return daemon.post_dataset(body, content_type=columnar.TYPE, **query)


def upload(daemon: Daemon, columns: dict, **query: str) -> dict:
    return send(daemon, columnar.body(columns), **query).json(201)


def means(daemon: Daemon, dataset: dict, formula: str, family: str = "linear") -> dict:
    result = daemon.run("posterior", dataset=dataset["id"], draws=200, chains=2,
                        model={"family": family, "formula": formula})
    return {p["name"]: p["mean"] for p in result["parameters"] if p["name"] != "sigma"}


def exported(daemon: Daemon, dataset: dict) -> list[dict]:
    result = daemon.run("coreset", dataset=dataset["id"], algorithm="uniform", size=120,
                        model={"family": "linear", "formula": "y ~ 1"})
    return daemon.table(result, "coreset.csv")


def test_numbers_give_the_results_of_csv(shared_daemon: Daemon) -> None:
    count = [None if i == 7 else i % 5 for i in range(120)]
    day = [19000.5 + i for i in range(120)]
    typed = columnar.body({"n": ("int64", count), "day": ("date", day), "y": ("float64", NOISE)})
    text = to_csv(["n", "day", "y"], zip(["" if n is None else n for n in count], day, NOISE))
    first = send(shared_daemon, gzip.compress(typed)).json(201)
    second = shared_daemon.post_dataset(text).json(201)
    assert first["columns"] == second["columns"]
    assert means(shared_daemon, first, "y ~ .") == means(shared_daemon, second, "y ~ .")


def test_labels_and_names_are_verbatim(shared_daemon: Daemon) -> None:
    labels = ["NA", None, "0117", "117", "", " a"] * 20
    dataset = upload(shared_daemon, {' "g", ': ("text", labels), "y": ("float64", NOISE)})
    assert dataset["columns"][0] == {"name": ' "g", ', "type": "category", "missing": 20,
                                     "levels": ["", " a", "0117", "117", "NA"], "level_count": 5}
    assert dataset["warnings"] == []


def test_a_declared_order_reaches_the_model(shared_daemon: Daemon) -> None:
    levels = ["unseen", "low", "mid", "high"]
    y = [i % 3 + noise for i, noise in enumerate(NOISE)]
    dataset = upload(shared_daemon, {"g": ("text", levels[1:] * 40, levels), "y": ("float64", y)})
    assert dataset["columns"][0]["levels"] == levels
    found = means(shared_daemon, dataset, "y ~ g")
    assert list(found) == ["Intercept", "g[mid]", "g[high]"]
    assert list(found.values()) == pytest.approx([0, 1, 2], abs=0.08)


@pytest.mark.parametrize(("response", "sign"), [
    (("bool", [True, True, False, None] * 30), 1),
    (("text", ["ill", "ill", "well"] * 40, ["well", "ill"]), 1),
    (("text", ["well"] * 120, ["well", "ill"]), -1), (("text", ["ill"] * 120, ["well", "ill"]), 1)])
def test_the_event_of_a_response(shared_daemon: Daemon, response: tuple, sign: int) -> None:
    dataset = upload(shared_daemon, {"y": response})
    assert sign * means(shared_daemon, dataset, "y ~ 1", "logistic")["Intercept"] > 0.4


def test_long_integers_keep_every_digit(shared_daemon: Daemon) -> None:
    ids = [2**62 + 1, 2**62 + 2, None] * 40
    dataset = upload(shared_daemon, {"y": ("float64", NOISE), "id": ("int64", ids),
                                     "ok": ("bool", [True, False] * 60)})
    assert list(means(shared_daemon, dataset, "y ~ 0 + factor(id)")) == [
        f"factor(id)[{value}]" for value in ids[:2]]
    for row in exported(shared_daemon, dataset):
        at = int(row[".row"])
        assert (row["id"], row["ok"]) == (str(ids[at] or "NA"), "false" if at % 2 else "true")
        assert float(row["y"]) == NOISE[at]


def test_an_infinity_hinders_only_its_column(shared_daemon: Daemon) -> None:
    dataset = upload(shared_daemon, {"x": ("float64", [1, float("-inf"), 2] * 40),
                                     "y": ("float64", NOISE)})
    assert "'-Inf' in row 1" in dataset["warnings"][0]
    assert {row["x"] for row in exported(shared_daemon, dataset)} == {"1", "'-inf", "2"}
    model = {"family": "linear", "formula": "y ~ x"}
    shared_daemon.post_job("coreset", dataset=dataset["id"], model=model).problem(422, None, "-Inf")


def test_appended_levels_take_their_declared_places(shared_daemon: Daemon) -> None:
    def piece(levels: list[str]) -> dict:
        return {"g": ("text", levels * 20, levels), "y": ("float64", NOISE[:20 * len(levels)])}

    base = upload(shared_daemon, piece(["low", "high"]))["id"]
    longer = upload(shared_daemon, piece(["none", "low", "mid", "high"]), extends=base)
    again = upload(shared_daemon, piece(["mid", "high"]), extends=longer["id"])
    assert list(means(shared_daemon, again, "y ~ g"))[1:] == ["g[low]", "g[mid]", "g[high]"]
    text = shared_daemon.post_dataset("g,y\nextreme,1\n", extends=again["id"]).json(201)
    assert text["columns"][0]["levels"] == ["none", "low", "mid", "high", "extreme"]
    assert "'extreme' is not in it" in text["warnings"][0]
    reply = send(shared_daemon, columnar.body(piece(["high", "low"])), extends=base)
    reply.problem(422, None, "'g' declares 'high' before 'low'")
    ordered = upload(shared_daemon, piece(["m", "z"]))["id"]
    assert upload(shared_daemon, piece(["a", "z"]), extends=ordered)["columns"][0]["levels"] == [
        "a", "m", "z"]


def test_types_must_match_when_appending(shared_daemon: Daemon) -> None:
    base = shared_daemon.upload("x,ok\n1,TRUE\n")
    gaps = upload(shared_daemon, {"x": ("text", [None]), "ok": ("float64", [None])}, extends=base)
    full = upload(shared_daemon, {"x": ("int64", [2]), "ok": ("bool", [False])}, extends=gaps["id"])
    assert [(c["type"], c["missing"], c["levels"]) for c in full["columns"]] == [
        ("number", 1, None), ("category", 1, ["FALSE", "TRUE"])]
    for x, ok, name in ((("text", ["2"]), ("bool", [True]), "x"),
                        (("float64", [float("inf")]), ("bool", [True]), "x"),
                        (("int64", [2]), ("int64", [1]), "ok")):
        reply = send(shared_daemon, columnar.body({"x": x, "ok": ok}), extends=base)
        assert reply.problem(422, None, "would change its type")["column"] == name


def labels(count: int, text: bytes, code: int) -> bytes:
    return struct.pack("<III", 1, count, len(text)) + text + struct.pack("<i", code) + columnar.END


@pytest.mark.parametrize(("body", "words"), [
    (b"x,y\n1,2\n3,4\n5,6\n7,8\n", "does not start with"),
    (columnar.head(X, version=2), "version 2"),
    (b"bcorecol" + struct.pack("<II", 1, 0) + columnar.END, "not JSON"),
    (b"bcorecol" + struct.pack("<II", 1, 2**31), "limit of 64 MiB"),
    (columnar.head(X) + struct.pack("<I", 2**31), "limit of 64 MiB"),
    (columnar.head([{"name": "x", "type": "float16"}]), "a name and a type"),
    (columnar.head([{"name": "x", "type": "bool", "levels": ["a"]}]), "Only a text column"),
    (columnar.head(X + X), "repeated"),
    (columnar.head(X) + columnar.END, "no rows"),
    (columnar.body({"x": ("float64", [1])})[:-4], "cut short"),
    (columnar.body({"x": ("float64", [1])}) + b"\0", "more bytes follow"),
    (columnar.body({"x": ("bool", [2])}), "code 2"),
    (columnar.body({"g": ("text", ["a", "b"], ["a"])}), "'b', which is not among"),
    (columnar.head(G) + labels(1, b"a\0", 1), "code 1"),
    (columnar.head(G) + labels(2, b"a\0b", 0), "2 texts"),
    (columnar.head(G) + labels(1, b"\xff\0", 0), "not UTF-8")], ids=lambda value: str(value)[:20])
def test_a_wrong_body_is_refused(shared_daemon: Daemon, body: bytes, words: str) -> None:
    reply = send(shared_daemon, body)
    assert 400 <= reply.status < 500 and words in reply.json(reply.status)["detail"]


def test_columns_sent_as_csv_are_named(shared_daemon: Daemon) -> None:
    reply = shared_daemon.post_dataset(columnar.body({"x": ("float64", [1])}))
    reply.problem(415, None, columnar.TYPE)
