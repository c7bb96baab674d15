"""From a frame of 1,000,000 x 10 in memory to a finished coreset, beside scikit-learn's fit."""

import subprocess
import time
from collections.abc import Callable

import bcore
import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

ROWS, COLUMNS, REPEATS = 1_000_000, 10, 3
IN_R = f"""
invisible(bcore::connect())
cat(min(replicate({REPEATS}, {{
  frame <- as.data.frame(matrix(rnorm({ROWS} * {COLUMNS}), ncol = {COLUMNS}))
  frame$y <- as.integer(runif({ROWS}) < plogis(rowSums(frame) / 3))
  system.time(bcore::coreset(y ~ ., frame, binomial()))[["elapsed"]]
}})))"""


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def main() -> None:
    random = np.random.default_rng(0)
    x = random.normal(size=(ROWS, COLUMNS))
    y = (random.logistic(size=ROWS) < x.sum(axis=1) / 3).astype(int)
    frame = pd.DataFrame(x).add_prefix("x").assign(y=y)
    peer, python = [], []
    for _ in range(REPEATS):
        bcore.connect()  # which has not seen the frame
        peer.append(seconds(lambda: LogisticRegression().fit(x, y)))
        python.append(seconds(lambda: bcore.coreset("y ~ .", frame, "logistic")))
    times = {"scikit-learn": min(peer), "Python": min(python),
             "R": float(subprocess.check_output(["Rscript", "-e", IN_R]))}
    for name, taken in times.items():
        print(f"{name:13} {taken:.2f} s, {taken / min(peer):.2f} fits")


if __name__ == "__main__":
    main()
