"""semdb: a memory that you can read."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from semdb.errors import SemdbError
from semdb.values import Sequence, Superposition, Table, escape, ket, unescape

if TYPE_CHECKING:
    from semdb.database import Database
    from semdb.formats.sw_writer import Writer
    from semdb.sequences.model import SequenceModel

__all__ = [
    "Database",
    "SemdbError",
    "Sequence",
    "SequenceModel",
    "Superposition",
    "Table",
    "Writer",
    "escape",
    "ket",
    "unescape",
]

# Imported on first use, so that each command starts with only what it needs.
_HOMES = {"Database": "semdb.database", "SequenceModel": "semdb.sequences.model", "Writer": "semdb.formats.sw_writer"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'semdb' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
