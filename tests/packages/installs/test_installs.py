"""Each way of installing, and then a fit outside the checkout. A git URL gives the last commit."""

import os
import subprocess
import sys

import pytest
from harness import BUILD, ROOT, environment

VERSION = (ROOT / "api/version.h").read_text().split('"')[1]
TARBALL = BUILD / "dist" / f"bcore_{VERSION}.tar.gz"
WITH_DAEMON = {"PATH": f"{BUILD}:{os.environ['PATH']}"}


def run(folder, *command, **env):
    done = subprocess.run(command, cwd=folder, text=True, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT,
                          env=environment({"PYTHONPATH": "", "MAKEFLAGS": "", **env}))
    assert done.returncode == 0, done.stdout
    return done.stdout


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_pip_brings_the_daemon_along(source, tmp_path):
    package = f"git+file://{ROOT}#subdirectory=client/python" if source == "git" else \
        next((BUILD / "dist").glob(f"bcore-{VERSION}-py3-none-*.whl"))
    run(tmp_path, sys.executable, "-m", "venv", "--system-site-packages", "--without-pip", "env")
    python = tmp_path / "env/bin/python"
    run(tmp_path, python, "-m", "pip", "install", "--no-index", "--no-build-isolation", package)
    said = run(tmp_path, python, "-c", "import bcore, pandas; print(bcore.private.find_program(), "
               "bcore.fit('y ~ 1', pandas.DataFrame({'y': range(99)})))")
    assert said.startswith(str(tmp_path / "env")) and "Verdict: good" in said


@pytest.mark.parametrize("source", ["tarball", "git"])
def test_r_finds_an_installed_daemon_or_says_how_to_get_one(source, tmp_path):
    install = f"install.packages('{TARBALL}', repos = NULL)" if source == "tarball" else \
        f"remotes::install_git('file://{ROOT}', subdir = 'client/r', git = 'external', " \
        "dependencies = FALSE)"
    run(tmp_path, "Rscript", "-e", install, R_LIBS=tmp_path)
    fit = "bcore::bcore(dist ~ speed, cars)"
    assert "Verdict: good" in run(tmp_path, "Rscript", "-e", fit, R_LIBS=tmp_path, **WITH_DAEMON)
    assert "make install" in run(tmp_path, "Rscript", "-e", f"Sys.setenv(PATH = ''); try({fit})",
                                 R_LIBS=tmp_path)


def test_r_cmd_check_is_clean(tmp_path):
    (tmp_path / "src/contrib").mkdir(parents=True)  # an empty repository, in place of CRAN
    (tmp_path / "src/contrib/PACKAGES").touch()
    (tmp_path / "profile").write_text(f"options(repos = c(CRAN = 'file://{tmp_path}'))\n")
    said = run(tmp_path, "R", "CMD", "check", "--no-manual", TARBALL,
               R_PROFILE_USER=tmp_path / "profile", **WITH_DAEMON)
    assert "Status: OK" in said, said
