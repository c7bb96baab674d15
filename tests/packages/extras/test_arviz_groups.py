"""Levels' effects, as one labelled array of ArviZ's."""

import bcore
import numpy as np
import pytest


@pytest.mark.filterwarnings("ignore::bcore.BcoreWarning")  # of so few draws
def test_levels_and_terms_are_coordinates(frame):
    frame["site"] = np.resize([f"s{i}" for i in range(20)], len(frame))
    fit = bcore.fit("y ~ x + g + (1 + x | site)", frame[:400], all_rows=True, chains=2, warmup=200,
                    draws=100)
    assert "sd_site__Intercept" in repr(fit) and "\nr_site[" not in repr(fit)
    draws = fit.to_arviz()["posterior"]["r_site"].sel(site_level="s3", site_term="x")
    assert float(draws.mean()) == pytest.approx(fit.summary().loc["r_site[s3,x]", "mean"])
