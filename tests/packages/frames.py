"""A table whose answers are known."""

import numpy as np
import pandas as pd


def example_frame(rows=2000):
    """y is 1 + 2 x, and 3 more in group b, with noise of sd 0.5."""
    random = np.random.default_rng(1)
    x, g = random.normal(size=rows), random.choice(["a", "b", "c"], rows)
    y = 1 + 2 * x + 3 * (g == "b") + random.normal(0, 0.5, rows)
    won = random.random(rows) < 1 / (1 + np.exp(-x))
    return pd.DataFrame({"x": x, "g": g, "y": y, "won": won},
                        pd.Index([f"row{i}" for i in range(rows)], name="label"))


def assert_like_least_squares(fit, y, *terms):
    """The default priors are weak, so those estimates lie well within the posterior."""
    design = np.column_stack([np.ones(len(y)), *terms]).astype(float)
    estimates, (squares,), *_ = np.linalg.lstsq(design, np.asarray(y), rcond=None)
    errors = np.sqrt(np.diag(np.linalg.inv(design.T @ design)) * squares / len(y))
    summary = fit.summary().drop("sigma")
    np.testing.assert_allclose((summary["mean"] - estimates) / errors, 0, atol=0.4)
    np.testing.assert_allclose(summary["sd"], errors, rtol=0.15)
