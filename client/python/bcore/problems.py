"""The daemon's problems as exceptions, and its warnings as warnings."""

import inspect
import warnings
from typing import Any

Json = dict[str, Any]


class BcoreError(Exception):
    """A refused request or a failed job. `code` is for programs, and `problem` has the rest."""

    def __init__(self, detail: str, problem: Json | None = None) -> None:
        super().__init__(detail)
        self.problem = problem or {}
        self.code: str | None = self.problem.get("code")


class DaemonError(BcoreError):
    """No daemon could be started or reached."""


class BcoreWarning(UserWarning):
    """Something to read before using the numbers."""


class VerdictWarning(BcoreWarning):
    """The numbers may differ from those of all rows."""


# Python shows a line's warning once, but each fit's is news. The user's own filters come first.
warnings.simplefilter("always", BcoreWarning, append=True)


def warn(message: str, category: type[Warning] = BcoreWarning) -> None:
    """Warns at the line that called the package."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, level)


def pass_on_warnings(reply: Json) -> None:
    for message in reply["warnings"]:
        warn(message)
