"""Polars, Arrow, Parquet and ArviZ, each in its real library."""

import datetime
import decimal

import arviz
import bcore
import matplotlib
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from scripts import run, run_examples

matplotlib.use("agg")


@pytest.mark.parametrize("form", ["arrow", "polars", "parquet"])
def test_each_form_gives_the_answer_of_the_pandas_frame(frame, form, tmp_path):
    frame["g"] = pd.Categorical(frame.g, ["c", "a", "b"], ordered=True)
    frame["day"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(len(frame)), "D")
    frame["code"] = np.resize(["0117", "117", "NA"], len(frame))
    frame["count"] = pd.array([None, *np.arange(1, len(frame)) % 5], "Int64")
    frame.to_parquet(tmp_path / "table.parquet", row_group_size=300)
    data = {"arrow": pa.table(frame), "parquet": tmp_path / "table.parquet",
            "polars": pl.from_pandas(frame).cast({"g": pl.Enum(["c", "a", "b"])})}[form]
    with pytest.warns(bcore.BcoreWarning, match="count"):
        made, expected = (bcore.coreset("y ~ .", table) for table in (data, frame))
    pd.testing.assert_frame_equal(made.summary(), expected.summary())
    labels = expected.result["indices"] if form == "polars" else expected.rows.index
    assert list(made.rows.index) == list(labels)
    assert list(made.rows.code) == list(expected.rows.code)


def test_arrows_own_types():
    table = pa.table({"day": [datetime.date(1970, 1, 3), None, datetime.date(9999, 12, 31)],
                      "price": [decimal.Decimal("1.5"), None, decimal.Decimal("2.5")],
                      "wait": [datetime.timedelta(hours=12), None, datetime.timedelta(days=2)],
                      "list": [[1], [2], []]})
    with pytest.warns(bcore.BcoreWarning, match='"list" is left out'):
        dataset = bcore.upload(table)
    stored = dataset.connection.get(f"/v1/datasets/{dataset.id}")["columns"]
    assert [(each["range"]["min"], each["range"]["max"], each["missing"]) for each in stored] == \
        [(2, 2932896, 1), (1.5, 2.5, 1), (0.5, 2, 1)]


def test_a_parquet_file_is_never_held_whole(tmp_path):
    part = pa.table({name: np.random.default_rng(0).random(100_000) for name in "abcd"})
    with pq.ParquetWriter(tmp_path / "table.parquet", part.schema, use_dictionary=False) as writer:
        for _ in range(20):
            writer.write_table(part)
    held = run("python", "import bcore, pyarrow\nassert bcore.upload('table.parquet').rows == 2e6\n"
                         "print(pyarrow.default_memory_pool().max_memory())", tmp_path)
    assert 0 < int(held) < 20 * part.nbytes / 4


def test_arviz_summarises_and_plots_a_fit(linear_fit):
    tree = linear_fit.to_arviz()
    theirs, ours = arviz.summary(tree, round_to="none"), linear_fit.summary()
    assert list(theirs.index) == list(ours.index)
    np.testing.assert_allclose(theirs[["mean", "r_hat"]], ours[["mean", "rhat"]], rtol=1e-3)
    assert int(tree["sample_stats"]["diverging"].sum()) == linear_fit.result["divergences"]
    arviz.plot_trace(tree)
    arviz.plot_energy(tree)


def test_every_example_of_the_manual_runs(tmp_path):
    assert "r_hat" in run_examples("docs/python.md", "python", tmp_path, extras=True)
