"""Hierarchical temporal memory: SDRs, encoders, the spatial pooler and the temporal memory."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from semdb.htm.kinds import *  # noqa: F403


def __getattr__(name: str) -> Any:
    """The parts need Numba, so they are imported at first use, and `semdb.htm.operators` is quick to import."""
    if not (name[0].isupper() or name == "__all__"):
        raise AttributeError(f"module 'semdb.htm' has no attribute {name!r}")
    return getattr(import_module("semdb.htm.kinds"), name)


def __dir__() -> list[str]:
    return list(__getattr__("__all__"))
