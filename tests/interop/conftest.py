"""Each case's coreset, exported to a folder, with bcore's own posterior beside it."""

import functools
from collections import namedtuple

import pytest
from cases import CORRECTED, MODELS, table
from harness import Daemon

Export = namedtuple("Export", "folder fit")


@pytest.fixture(scope="session")
def export(tmp_path_factory):
    """A function: export(case) gives its Export. Other fields go to the posterior job."""
    daemon = Daemon(tmp_path_factory.mktemp("daemon"), "--threads", 2).start()
    dataset = daemon.upload(table())

    @functools.cache
    def of_case(case, draws=2500, **sampling):
        algorithm, size = ("corrected", 150) if case in CORRECTED else ("nnls", 24)
        coreset = daemon.run("coreset", dataset=dataset, model=MODELS[case], algorithm=algorithm,
                             size=size)
        assert coreset.get("corrected", False) == (case in CORRECTED)
        fit = daemon.run("posterior", coreset=coreset["job"], draws=draws, **sampling)
        folder = tmp_path_factory.mktemp(case)
        for result in (coreset, fit):
            for name in result["files"]:
                (folder / name).write_text(daemon.file(result, name), encoding="utf-8")
        return Export(folder, fit)

    yield of_case
    daemon.stop()
