"""What the campaigns' command lines share."""

import argparse
import shutil
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from harness import Daemon


def run_campaign(campaign, **defaults):
    """Calls campaign(folder, start, **options), where start(*flags) gives a running daemon. The
    folder, with the stores and logs, is kept if that fails."""
    parser = argparse.ArgumentParser(description=sys.modules[campaign.__module__].__doc__)
    for name, value in defaults.items():
        parser.add_argument(f"--{name}", type=type(value), default=value, help=f"({value})")
    options = vars(parser.parse_args())
    sys.stdout.reconfigure(line_buffering=True)
    folder = Path(tempfile.mkdtemp(prefix="bcore-campaign-"))
    try:
        with ExitStack() as stack:
            def start(*flags, **options):
                daemon = Daemon(tempfile.mkdtemp(dir=folder), *flags, **options)
                stack.callback(daemon.stop)
                return daemon.start()

            campaign(folder, start, **options)
    except BaseException:
        print(f"The stores and logs are in {folder}.", file=sys.stderr)
        raise
    shutil.rmtree(folder)


def report(figures):
    for name, value in figures.items():
        print(f"{name}: {value}")
