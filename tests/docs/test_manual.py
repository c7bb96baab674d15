"""The manual's commands and examples, run as a reader would.

A page's `sh` blocks run in order in one shell, with the programs on PATH and a daemon at BCORE_URL.
What sets up a machine, runs these tests or needs the reader's own files is in `bash` blocks."""

import csv
import os
import re
import shlex
import subprocess

import pytest
from harness import BUILD, EXAMPLES, PATIENCE, ROOT, Daemon, environment
from pages import PAGES, name_of

PROGRAMS = ["coreset.sh", "coreset.py", "coreset.R"]


def blocks_of(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S)


@pytest.fixture
def start_daemon(tmp_path):
    daemon = Daemon(tmp_path / "daemon")
    yield daemon.restart
    daemon.stop()


def run_blocks(blocks, folder, url):
    (folder / "build").symlink_to(BUILD)
    (folder / "docs").symlink_to(ROOT / "docs")
    make = 'make() { command make -C "$root" BUILD="$build" "$@"; }\n'
    env = environment({"PATH": f"{BUILD}:{os.environ['PATH']}", "BCORE_URL": url, "MAKEFLAGS": "",
                       "XDG_DATA_HOME": folder, "root": ROOT,
                       "build": os.path.relpath(BUILD, ROOT)})
    return subprocess.run(["bash", "-euo", "pipefail", "-c", make + "".join(blocks)], cwd=folder,
                          env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True,
                          timeout=3 * PATIENCE)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks_of(page, "sh")], ids=name_of)
def test_the_commands_of_a_page_run(page, start_daemon, tmp_path):
    done = run_blocks(blocks_of(page, "sh"), tmp_path, start_daemon().url)
    assert done.returncode == 0, done.stderr


def test_a_failing_command_is_noticed(start_daemon, tmp_path):
    blocks = ["bcore-client result job_0 | cat\n", "true\n"]
    assert run_blocks(blocks, tmp_path, start_daemon().url).returncode == 2


def words_after(command, text):
    """The arguments that are plain names, wherever a block or a span of code has the command."""
    code = re.findall(r"^```.*?^```|^ {4}[^\n]*|`[^`]+`", text, re.M | re.S)
    lines = re.findall(rf"(?:^\s*|`|sudo |&& ){command} ([^#&|;`\n]*)", "\n".join(code), re.M)
    return {word for line in lines for word in shlex.split(line.rstrip("\\"))
            if re.fullmatch(r"[a-z][a-z0-9-]*", word)}


def test_commands_are_found_in_code_and_not_in_prose():
    text = ("To make a token, `make one` or\nmake another.\n\n    sudo make two X='a b'  # c\n\n"
            "```bash\ncd d && make -j2 three four\n```\n")
    assert words_after("make", text) == {"one", "two", "three", "four"}


@pytest.fixture(scope="module")
def make_targets():
    rules = subprocess.run(["make", "--print-data-base", "--question", "clean"], cwd=ROOT,
                           env=environment({"MAKEFLAGS": ""}), capture_output=True, text=True)
    return set(re.findall(r"^([a-z][a-z0-9-]*):", rules.stdout, re.M))


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_the_make_targets_and_groups_of_a_page_exist(page, make_targets):
    text = page.read_text()
    assert words_after("make", text) - make_targets == set()
    subprocess.run([ROOT / "scripts/setup.sh", "--list", *words_after("scripts/setup.sh", text)],
                   check=True)


@pytest.mark.parametrize("program", PROGRAMS)
def test_an_example_gives_the_coreset_or_says_why_not(program, start_daemon, tmp_path):
    token = tmp_path / "token"
    token.write_text("a-token-for-this-test\n")
    daemon = start_daemon("--token-file", token)
    daemon.token = token.read_text().strip()

    def run(**env):
        return subprocess.run([EXAMPLES / program, EXAMPLES / "randhie.csv.gz"], cwd=tmp_path,
                              env=environment({"BCORE_URL": daemon.url, **env}), text=True,
                              capture_output=True, timeout=PATIENCE)

    refused = run()
    assert refused.returncode == 1 and "Send the service's token" in refused.stderr

    done = run(BCORE_TOKEN_FILE=token)
    assert done.returncode == 0, done.stderr
    expected = daemon.table(daemon.get("/v1/jobs")["items"][-1]["id"], "coreset.csv")
    assert f"{len(expected)} of 20190 rows: good" in done.stdout
    with open(tmp_path / "coreset.csv") as written:
        for row, wanted in zip(csv.DictReader(written), expected, strict=True):
            assert [float(row[name]) for name in wanted] == pytest.approx(
                [float(value) for value in wanted.values()])
