"""The rows that a plot shows."""

import io
import json

import numpy as np
import pytest


@pytest.mark.parametrize("rows", [30_000, 2_200_000])
def test_a_plots_sample_covers_the_table(shared_daemon, rows):
    body = io.BytesIO()
    np.save(body, (np.arange(rows, dtype=np.float32) % 1000)[:, None])
    dataset = shared_daemon.upload(body.getvalue(), content_type="application/x-npy")
    result = shared_daemon.run("coreset", dataset=dataset, algorithm="uniform", size=10,
                               model={"family": "gaussian", "variance": 1e5})
    sample = json.loads(shared_daemon.file(result, "plots.json"))["sample"]
    shown = np.array(sample["rows"])
    assert sample["columns"][0]["values"] == list(shown % 1000) and min(np.diff(shown)) > 0
    assert max(abs(np.histogram(shown, 10, (0, rows))[0] - 150)) <= 6
