"""The one progress bar."""

import sys
from collections.abc import Iterable
from typing import TypeVar

Item = TypeVar("Item")


def progress(items: Iterable[Item], doing: str, unit: str = "sequences") -> Iterable[Item]:
    """Show a bar on a terminal, once the work has taken half a second."""
    if not sys.stderr.isatty():
        return items
    from tqdm import tqdm

    return tqdm(items, desc=doing, unit=f" {unit}", unit_scale=True, delay=0.5, leave=False)
