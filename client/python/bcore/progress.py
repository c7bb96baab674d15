"""A bar for work that lasts, on a terminal or in a notebook."""

import sys

from tqdm import tqdm


def bar(label: str, total: float, shown: bool | None) -> tqdm:
    if shown is None:
        shown = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    return tqdm(desc=label, total=total, disable=not shown, delay=0.5, leave=False, miniters=0,
                bar_format="{desc} {percentage:3.0f}% |{bar}| {elapsed}")
