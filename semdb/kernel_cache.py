"""Compiled kernels on disk, in the folder that Numba chooses.

Numba's own files will not do. It watches only a kernel's file, though it builds in helpers and constants from others,
and it runs whatever it reads. Here a file is named for all that went into it, and is checked before it is used.
"""

import hashlib
import pickle
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib.util import resolve_name
from pathlib import Path
from typing import Any

_IMPORT = re.compile(r"^(?:from (\S+) )?import (\([^)]*\)|.*)", re.MULTILINE)
_DIGEST_BYTES = 32


def use_cache(dispatcher: Any) -> None:
    """Let a Numba function keep its code on disk, if its source can be read and a folder written."""
    if sources := fingerprint(dispatcher.py_func.__module__):
        with suppress(RuntimeError, OSError):
            dispatcher._cache = _Cache(dispatcher.py_func, sources)


@cache
def fingerprint(module: str) -> str | None:
    """A digest of a module's source and of all that it imports from its project, however indirectly."""
    modules = [module]
    try:
        for name in modules:
            modules += sorted(set(_imports(name)) - set(modules))
        return _digest([_source(name) for name in modules])
    except (OSError, KeyError, UnicodeError):
        return None


@cache
def _source(module: str) -> str:
    return Path(vars(sys.modules[module])["__file__"] or "").read_text("utf-8")


def _imports(module: str) -> Iterator[str]:
    """Only those at the top level matter, as a kernel can see no others."""
    project = module.partition(".")[0]
    for origin, names in _IMPORT.findall(_source(module)):
        found = re.findall(r"[\w.]+", names)
        if origin:
            origin = resolve_name(origin, sys.modules[module].__package__)
            found = [origin, *(f"{origin}.{name}" for name in found)]
        yield from (name for name in found if name.partition(".")[0] == project and name in sys.modules)


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:16]


class _Cache:
    """One kernel's code: a file for each set of argument types and processor. A failure only costs a compile."""

    def __init__(self, function: Any, sources: str) -> None:
        import numba
        import numpy
        from numba.core.caching import CompileResultCacheImpl

        self._format: Any = CompileResultCacheImpl(function)  # type: ignore[no-untyped-call]
        self.cache_path = Path(self._format.locator.get_cache_path())
        self._name = f"{function.__module__}.{function.__name__}.{sys.implementation.cache_tag}"
        self._stem = f"{self._name}-{_digest([sources, numba.__version__, numpy.__version__])}"

    def load_overload(self, types: Any, context: Any) -> Any:
        context.refresh()
        with suppress(Exception):  # unpickling can raise anything
            content = self._path(types, context.codegen()).read_bytes()
            digest, code = content[:_DIGEST_BYTES], content[_DIGEST_BYTES:]
            if hashlib.sha256(code).digest() == digest:
                return self._format.rebuild(context, pickle.loads(code))
        return None

    def save_overload(self, types: Any, compiled: Any) -> None:
        from numba.core.serialize import dumps

        if not self._format.check_cachable(compiled):
            return
        code = dumps(self._format.reduce(compiled))  # type: ignore[no-untyped-call]
        with suppress(OSError):  # a file that is left half written fails its check
            self._path(types, compiled.codegen).write_bytes(hashlib.sha256(code).digest() + code)
            for file in self.cache_path.glob(f"{self._name}-*.nbc"):
                if not file.name.startswith(self._stem):
                    file.unlink()

    def _path(self, types: Any, codegen: Any) -> Path:
        return self.cache_path / f"{self._stem}-{_digest([str(types), codegen.magic_tuple()])}.nbc"
