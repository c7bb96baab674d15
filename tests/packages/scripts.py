"""Whole programs in either language, in a process of their own."""

import os
import re
import subprocess
import sys

from harness import BUILD, PATIENCE, ROOT, environment, obey_signals

COMMANDS = {"python": [sys.executable], "r": ["Rscript"]}


def start(language, text, folder, **env):
    """Its temporary files go into `folder`/tmp."""
    (folder / "tmp").mkdir(exist_ok=True)
    (folder / "script").write_text(text)
    env = {"BCORE_DAEMON": BUILD / "bcored", "TMPDIR": folder / "tmp", **env}
    return subprocess.Popen([*COMMANDS[language], "script"], cwd=folder, env=environment(env),
                            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                            stderr=subprocess.PIPE, text=True, start_new_session=True,
                            preexec_fn=obey_signals)


def finish(process, status=0):
    """Its output, or its errors if it is meant to fail."""
    try:
        output, errors = process.communicate(timeout=PATIENCE)
    finally:
        process.kill()
    assert process.returncode == status, errors
    return errors if status else output


def run(language, text, folder, status=0, **env):
    return finish(start(language, text, folder, **env), status)


def run_examples(page, language, folder, extras=False):
    """A page's blocks, in order. Those that need Python's extras say so in their first line."""
    os.symlink(ROOT / "docs", folder / "docs")
    blocks = re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)
    chosen = [block for block in blocks if extras or not block.startswith("# Needs")]
    assert chosen
    return run(language, "".join(chosen), folder, MPLBACKEND="agg")
