"""A pandas frame's types, as the daemon sees them."""

import io

import bcore
import numpy as np
import pandas as pd
import pytest
from frames import assert_like_least_squares


def test_a_categorical_keeps_its_order(frame):
    frame["g"] = pd.Categorical(frame.g, ["c", "unused", "b", "a"])
    fit = bcore.fit("y ~ x + g", frame)
    assert list(fit.summary().index[2:4]) == ["g[b]", "g[a]"]
    assert_like_least_squares(fit, frame.y, frame.x, frame.g == "b", frame.g == "a")


@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_text_stays_text_beside_a_gap(frame, dtype):
    frame["code"] = frame.g.map({"a": "0117", "b": "117", "c": "NA"}).astype(dtype)
    frame.loc["row0", "code"] = None
    with pytest.warns(bcore.BcoreWarning, match="code"):
        made = bcore.coreset("y ~ code", frame)
    assert made.result["resolved"]["levels"]["code"] == ["0117", "117", "NA"]
    assert made.result["rows"] == len(frame) - 1


def test_nullable_columns_dates_and_odd_names(frame):
    steps = np.arange(len(frame))
    odd = pd.DataFrame({"day": pd.Timestamp("2020-01-01") + pd.to_timedelta(steps, "D"),
                        'größe, "cm"': pd.array(frame.x, "Float64"),
                        7: pd.array(steps % 5, "Int8"), "won": pd.array(frame.won, "boolean"),
                        "y": frame.y.to_numpy() + 0.01 * steps})
    for j in range(4):
        odd.iloc[j, j] = None
    with pytest.warns(bcore.BcoreWarning, match="4"):
        fit = bcore.fit("y ~ .", odd)
    assert list(fit.summary().index[1:4]) == ["day", 'größe, "cm"', "7"]
    assert_like_least_squares(fit, odd.y[4:], 18262 + steps[4:], frame.x[4:], steps[4:] % 5,
                              frame.won[4:])


@pytest.mark.parametrize("first, dtype", [(2**53, "int64"), (2**63, "uint64")])
def test_long_integers_stay_apart(frame, first, dtype):
    frame["id"] = np.array([first + "abc".index(g) for g in frame.g], dtype)
    made = bcore.coreset("y ~ factor(id)", frame)
    assert made.result["resolved"]["levels"]["factor(id)"] == [str(first + i) for i in range(3)]


def test_many_batches_make_one_table(frame, monkeypatch):
    monkeypatch.setattr(bcore.columns, "BATCH_ROWS", 300)
    monkeypatch.setattr(bcore.columns, "BATCH_BYTES", 1000)
    frame = frame.sort_values("g", ascending=False)
    assert_like_least_squares(bcore.fit("y ~ x + g", frame), frame.y, frame.x, frame.g == "b",
                              frame.g == "c")


def test_a_table_is_sent_once_until_it_changes_or_is_deleted(frame):
    frame["x"] += 1
    first = bcore.upload(frame)
    assert bcore.coreset("y ~ x", frame.copy()).spec["dataset"] == first.id
    first.connection.send("DELETE", f"/v1/datasets/{first.id}")
    second = bcore.upload(frame)
    frame.loc["row0", "x"] = 0
    assert len({first.id, second.id, bcore.upload(frame).id}) == 3


def test_a_table_that_cannot_be_sent_leaves_nothing(frame):
    connection = bcore.upload(frame).connection
    before = connection.get("/v1/datasets")
    frame.loc["row5", "g"] = "a\0b"
    with pytest.raises(ValueError, match='"g" has text with a NUL'):
        bcore.upload(frame)
    assert connection.get("/v1/datasets") == before


def test_appended_rows_give_the_answer_of_one_upload(frame):
    whole = bcore.upload(frame[1500:], extends=frame[:1500])
    made, expected = (bcore.coreset("y ~ x + g", table) for table in (whole, frame))
    pd.testing.assert_frame_equal(made.summary(), expected.summary())
    assert list(made.rows.g) == list(expected.rows.g)


def test_a_broken_upload_goes_on_from_its_last_piece(frame):
    frame = frame[["x", "g", "y"]].round(4)
    connection = bcore.upload(frame).connection
    before = len(connection.get("/v1/datasets")["items"])
    with pytest.raises(bcore.BcoreError, match="'x'"), \
            pytest.warns(bcore.BcoreWarning, match="after piece 2") as warned:
        bcore.upload([frame[:500], frame[500:1000], frame[1000:][["g", "y"]]])
    stored = str(warned[-1].message).split('"')[1]
    assert bcore.upload(stored).rows == 1000
    assert len(connection.get("/v1/datasets")["items"]) == before + 1
    rest = pd.read_csv(io.StringIO(frame[1000:].to_csv(index=False)), chunksize=300)
    whole = bcore.upload(rest, extends=stored)
    made, expected = (bcore.coreset("y ~ x + g", table) for table in (whole.id, frame))
    pd.testing.assert_frame_equal(made.summary(), expected.summary())
    assert list(made.rows.g) == list(expected.rows.g)
