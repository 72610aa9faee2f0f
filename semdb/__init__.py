"""semdb: a memory that you can read."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from semdb.errors import SemdbError
from semdb.values import Sequence, Superposition, Table, escape, ket, unescape

if TYPE_CHECKING:
    from semdb.database import Database
    from semdb.sequences.model import SequenceModel
    from semdb.tools.checker import check
    from semdb.writer import Writer

__all__ = [
    "Database",
    "SemdbError",
    "Sequence",
    "SequenceModel",
    "Superposition",
    "Table",
    "Writer",
    "check",
    "escape",
    "ket",
    "unescape",
]

# Imported on first use, so that each command starts with only what it needs.
_HOMES = {
    "Database": "semdb.database",
    "SequenceModel": "semdb.sequences.model",
    "Writer": "semdb.writer",
    "check": "semdb.tools.checker",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'semdb' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__


def load_ipython_extension(shell: Any) -> None:
    """`%load_ext semdb` adds the `%%sw` cell magic."""
    import_module("semdb.tools.notebook").register(shell)
