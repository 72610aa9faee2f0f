"""Chooses a file's format by its suffix. A format is a module with `read` and `write`; anything else is .sw."""

from collections.abc import Mapping
from importlib import import_module
from pathlib import Path

from semdb.errors import SemdbError
from semdb.files import STANDARD_INPUT, PathLike, read_text
from semdb.formats import sw
from semdb.language.engine import Engine
from semdb.language.runner import evaluating, run_text
from semdb.store.context import Context

SNAPSHOT = ".semdb"
_MODULES = {SNAPSHOT: "snapshot"}
_LATER_DIALECT = (".sw3", ".sw4")


def suffix_of(path: PathLike) -> str:
    suffix = Path(path).suffix.lower()
    if suffix in _LATER_DIALECT:
        raise SemdbError(
            f"{path}: {suffix} files belong to a later dialect, in which some of the same words mean other things; "
            "semdb reads and writes .sw and .swc"
        )
    return suffix


def read(engine: Engine, path: PathLike, shown_as: str) -> None:
    if module := _MODULES.get(suffix_of(path)):
        with evaluating(engine):
            import_module(f"semdb.formats.{module}").read(engine, path)
    else:
        run_text(engine, read_text(path), "<stdin>" if path == STANDARD_INPUT else shown_as)


def write(path: PathLike, contexts: Mapping[str, Context], current: Context, block: sw.Block | None = None) -> None:
    if module := _MODULES.get(suffix_of(path)):
        import_module(f"semdb.formats.{module}").write(path, contexts, current)
    else:
        sw.write(path, contexts, current, block)
