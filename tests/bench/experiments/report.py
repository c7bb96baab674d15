"""Plots and tables from the runs: a row a job, as __main__.py records them."""

from __future__ import annotations

from pathlib import Path
from typing import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator
from PIL import Image
from scipy import stats

STYLES = {
    "one piece": ("#000000", "o"),
    "random": ("#0072b2", "s"),
    "ml": ("#d55e00", "^"),
    "uniform": ("#999999", "v"),
    "nnls": ("#009e73", "D"),
}
MEASURES = {"score": "KL, nats", "cpu": "whole job, CPU seconds"}
# A lower KL is as good as none. A higher one has lost the posterior, and is infinite with no mode.
KL_RANGE = (1e-4, 1e4)


def draw_panel(axes: Axes, runs: pd.DataFrame, across: str, measure: str) -> None:
    """Each method's median, in a band from the 10th to the 90th percentile."""
    is_accuracy = measure == "score" and runs["table"].iloc[0] == "digits"
    is_kl = measure == "score" and not is_accuracy
    for method, own in runs.groupby("method", sort=False):
        values = (own[measure].clip(*KL_RANGE) if is_kl else own[measure]).groupby(own[across])
        low, median, high = (values.quantile(q) for q in (0.1, 0.5, 0.9))
        colour, marker = STYLES[method]
        axes.plot(median, color=colour, marker=marker, markersize=4, label=method)
        axes.fill_between(median.index, low, high, color=colour, alpha=0.15, linewidth=0)
    axes.set_yscale("log" if is_kl else "linear")
    axes.set_ylim(bottom=0 if measure == "cpu" else None)
    axes.set_ylabel("test accuracy" if is_accuracy else MEASURES[measure])
    axes.set_xscale("log" if across == "partitions" else "linear")
    axes.xaxis.set_minor_locator(NullLocator())
    ticks = sorted(runs[across].unique())
    axes.set_xticks(ticks, [str(tick) for tick in ticks])
    axes.grid(alpha=0.25)


def plot(runs: pd.DataFrame, across: str, path: Path) -> None:
    tables = runs.groupby("table", sort=False)
    figure = Figure(figsize=(3.1 * len(tables), 5.4), layout="constrained")
    grid = figure.subplots(len(MEASURES), len(tables), sharex=True, squeeze=False)
    for column, (name, own) in zip(grid.T, tables):
        for axes, measure in zip(column, MEASURES):
            draw_panel(axes, own, across, measure)
        column[0].set_title(name, pad=24)
        column[-1].set_xlabel(across)
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="upper center", ncol=len(STYLES),
                  frameon=False, bbox_to_anchor=(0.5, 0.98))
    figure.savefig(path, dpi=90)
    Image.open(path).convert("RGB").quantize(128, Image.Quantize.FASTOCTREE).save(path)


def interval(effects: pd.Series, table: str) -> str:
    """The mean over seeds with its 95% interval: a ratio of KLs, or points of accuracy."""
    margin = stats.t.ppf(0.975, len(effects) - 1) * effects.sem()
    bounds = effects.mean() + np.array([0, -margin, margin])
    if table == "digits":
        return "{:+.1f} ({:+.1f} to {:+.1f})".format(*100 * bounds)
    return "{:.3g} ({:.3g} to {:.3g})".format(*np.exp(bounds))


def by_seed(runs: pd.DataFrame, method: str, across: str) -> pd.DataFrame:
    """Accuracy or log KL, with a row a seed."""
    scores = runs[runs["method"] == method].pivot(index="seed", columns=across, values="score")
    return scores if runs["table"].iloc[0] == "digits" else np.log(scores.clip(*KL_RANGE))


def effects(by_size: pd.DataFrame, by_count: pd.DataFrame) -> Iterator[tuple[str, pd.Series]]:
    for method, base in (("ml", "random"), ("random", "one piece"), ("one piece", "uniform"),
                         ("random", "uniform")):
        gaps = by_seed(by_size, method, "size") - by_seed(by_size, base, "size")
        yield f"`{method}` against `{base}`", gaps.mean(axis=1)
    for method in ("random", "ml"):
        scores = by_seed(by_count, method, "partitions")
        most, fewest = scores.columns.max(), scores.columns.min()
        yield f"`{method}`, {most} partitions against {fewest}", scores[most] - scores[fewest]


def markdown(frame: pd.DataFrame) -> str:
    lines = [["", *frame.columns], ["---"] * (1 + len(frame.columns)), *frame.itertuples()]
    return "".join("| " + " | ".join(map(str, line)) + " |\n" for line in lines)


def summary(by_size: pd.DataFrame, by_count: pd.DataFrame) -> str:
    tables = by_size["table"].unique()
    compared = {
        table: {name: interval(gaps, table) for name, gaps in
                effects(by_size[by_size["table"] == table], by_count[by_count["table"] == table])}
        for table in tables
    }
    parts = ["Ratios of KL, and for digits points of accuracy", markdown(pd.DataFrame(compared))]
    for measure in MEASURES:
        medians = by_size.pivot_table(measure, ["size", "method"], "table", "median", sort=False)
        medians.index = [f"`{method}`, {size}" for size, method in medians.index]
        parts += [f"Median {measure}", markdown(medians[tables].applymap("{:.3g}".format))]
    full = by_size.groupby("seed")["all_rows"].first().median()
    return "\n\n".join([*parts, f"Median accuracy on digits with all rows: {full:.3f}\n"])


def write(runs: pd.DataFrame, folder: Path) -> None:
    by_size, by_count = (runs[runs["sweep"] == sweep] for sweep in ("size", "partitions"))
    plot(by_size, "size", folder / "experiments-size.png")
    plot(by_count, "partitions", folder / "experiments-partitions.png")
    (folder / "summary.md").write_text(summary(by_size, by_count))
