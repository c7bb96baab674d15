"""Other tools read a posterior job's files, and find the summaries that bcore reported."""

import pytest
import tools

METHODS = ["nuts", "rwmh", "laplace"]


@pytest.mark.parametrize("method", METHODS)
def test_stansummary_reads_the_chains(export, method):
    """An even length, because with an odd one Stan folds the draws at another median than R."""
    folder, fit = export("linear", draws=500, method=method)
    tools.run_in_conda(folder, tools.CMDSTAN / "bin" / "stansummary", "--sig_figs=12",
                       "--csv_filename=summary.csv", *sorted(folder.glob("chain-*.csv")))
    columns = tools.read_csv(folder / "summary.csv")
    for column, field in {"Mean": "mean", "StdDev": "sd", "R_hat": "rhat"}.items():
        found = [float(value) for name, value in zip(columns["name"], columns[column])
                 if not name.endswith("__")]
        assert found == pytest.approx([own[field] for own in fit["parameters"]], rel=1e-6)


@pytest.mark.parametrize("method", METHODS)
def test_rhat_and_ess_match_rs_posterior_package(export, method):
    folder, fit = export("linear", draws=501, method=method)
    for own, found in zip(fit["parameters"], tools.r_diagnostics(folder), strict=True):
        found.update(name=found.pop("variable"), q05=found.pop("q5"))
        assert found == pytest.approx({field: own[field] for field in found}, rel=1e-9)
        assert {"rhat", "ess_bulk", "ess_tail"} < set(found)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("reader", ["python read_chains.py", "Rscript read_chains.R"])
def test_cmdstanpy_and_cmdstanr_read_the_chains(export, reader, method):
    folder, fit = export("linear", draws=50, method=method)
    program, script = reader.split()
    tools.run_in_conda(folder, program, tools.HERE / script)
    found = tools.answer_of(folder).values()
    assert [len(values) for values in found] == [200] * len(fit["parameters"])
    assert [sum(values) / 200 for values in found] == pytest.approx(
        [own["mean"] for own in fit["parameters"]])
