"""Anomaly detection and forecasts on streams: `Detector` takes a row at a time, and `watch` a table.

How one stream is judged is in `detect`. Files, keys, the checkpoint and the output are in `run`.
"""

import importlib
from typing import TYPE_CHECKING, Any

from semdb.streams.settings import Settings

if TYPE_CHECKING:
    from semdb.streams.detector import Detector, Reading
    from semdb.streams.run.job import watch, watch_files
    from semdb.streams.run.rows import Row

__all__ = ["Detector", "Reading", "Row", "Settings", "watch", "watch_files"]

_MODULES = {
    "Detector": "detector",
    "Reading": "detector",
    "Row": "run.rows",
    "watch": "run.job",
    "watch_files": "run.job",
}


def __getattr__(name: str) -> Any:
    """Import Numba only on first use, so that `semdb --help` stays quick."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)
