"""`make install` and `make deb`, from a copy of the checkout that is gone before anything runs."""

import re
import shutil
import subprocess

import pytest
from harness import BUILD, ROOT, environment, run_program

PROGRAMS = ["bcored", "bcore-client"]


def output_of(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """A folder with the tree `staged`, the package `bcore.deb`, and that unpacked in `unpacked`."""
    folder = tmp_path_factory.mktemp("install")
    checkout = folder / "checkout"
    shutil.copytree(ROOT, checkout,
                    ignore=shutil.ignore_patterns(".*", "build", "node_modules", "__pycache__"))
    (checkout / "build").mkdir()
    for program in PROGRAMS:
        shutil.copy(BUILD / program, checkout / "build")

    def make(*arguments):
        built = [f"--assume-old=build/{program}" for program in PROGRAMS]
        output_of("make", *built, *arguments, cwd=checkout,
                  env=environment({"MAKEFLAGS": "", "BUILD": "build"}))

    make("install", "PREFIX=/opt/bcore", f"DESTDIR={folder}/staged")
    make("install", f"PREFIX={folder}/undone")
    make("uninstall", f"PREFIX={folder}/undone")
    make("deb")
    next(checkout.glob("build/bcore_*.deb")).rename(folder / "bcore.deb")
    shutil.rmtree(checkout)
    output_of("dpkg-deb", "--extract", folder / "bcore.deb", folder / "unpacked")
    return folder


@pytest.fixture
def prefix(made):
    return made / "staged/opt/bcore"


@pytest.mark.parametrize("tree", ["staged/opt/bcore", "unpacked/usr"])
def test_the_installed_programs_run_the_main_job(made, tree, tmp_path):
    done = run_program(
        made / tree / "bin/bcore-client", "--local", "coreset",
        made / tree / "share/doc/bcore/examples/randhie.csv.gz", "--family", "poisson",
        "--response", "mdvis", "--size", 100, "-o", "coreset.csv", cwd=tmp_path, env={"PATH": ""})
    assert done.returncode == 0 and "Verdict: good" in done.stdout, done.stderr
    assert ".weight" in (tmp_path / "coreset.csv").read_text()


def test_the_package_has_the_programs_version_and_libraries(made, prefix):
    version = output_of("dpkg-deb", "--field", made / "bcore.deb", "Version").strip()
    for program in PROGRAMS:
        assert output_of(prefix / "bin" / program, "--version").split() == [program, version]
    depends = output_of("dpkg-deb", "--field", made / "bcore.deb", "Depends")
    for library in ("libopenblas0-pthread", "libmicrohttpd12", "libcurl4", "libsqlite3-0"):
        assert library in depends
    assert "-dev" not in depends


def test_uninstall_leaves_no_file(made):
    assert [path for path in (made / "undone").rglob("*") if not path.is_dir()] == []


def test_the_daemons_examples_keep_their_lines_in_its_man_page(prefix):
    assert ".SH EXAMPLES\n.nf\n" in (prefix / "share/man/man1/bcored.1").read_text()


def test_the_unit_names_the_installed_daemon(prefix):
    unit = (prefix / "lib/systemd/system/bcored.service").read_text()
    assert "ExecStart=/opt/bcore/bin/bcored\n" in unit


@pytest.mark.parametrize("line", ["bcored", "bcore-client posterior", "bcore-client dpmm"])
def test_man_pages_and_completion_have_the_options_of_the_help(prefix, line):
    program, *command = line.split()
    text = output_of(prefix / "bin" / program, *command, "--help")
    options = set(re.findall(r"^ +(?:-\w, )?(--[a-z-]+)", text, re.M))
    assert len(options) > 10
    page = (prefix / f"share/man/man1/{program}.1").read_text().replace("\\-", "-")
    assert options <= set(re.findall(r"\\fB(--[a-z-]+)", page))

    script = """source "$1"; COMP_WORDS=("${@:2}"); COMP_CWORD=$(($# - 2))
                read -ra spec < <(complete -p "${2##*/}"); "${spec[-2]}" "$2" --
                echo "${COMPREPLY[@]}" """
    offered = output_of("bash", "-c", script, "bash",
                        prefix / "share/bash-completion/completions" / program,
                        prefix / "bin" / program, *command, "--")
    assert set(offered.split()) == options
