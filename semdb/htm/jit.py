"""How kernels are compiled: cached where a cache can be written, and never in silence."""

import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels work in arrays that their callers own, so they can do without Numba's reference counting.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It checks no bounds and cannot allocate."""
    try:
        return cast(Function, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # neither the install nor the user's cache folder can be written
        return cast(Function, numba.njit(**_OPTIONS)(function))


def pinned(compiled: Function, *arguments: Any) -> Function:
    """Return a kernel's code for arguments of exactly these types, which it then no longer checks.

    Working out the types of a tuple of arrays at every call costs as much as a small step does.
    """
    dispatcher: Any = compiled
    return cast(Function, dispatcher.compile(tuple(map(dispatcher.typeof_pyval, arguments))))


def inlined(function: Function) -> Function:
    """Compile a function that only kernels call."""
    options: dict[str, Any] = _OPTIONS | {"forceinline": True, "no_cpython_wrapper": True}
    return cast(Function, numba.njit(**options)(function))


class _CompileNotice(event.Listener):
    """Numba announces a compile only when its cache has nothing to load."""

    given = False

    def on_start(self, event: Any) -> None:
        if not self.given and event.data["dispatcher"].py_func.__module__.startswith("semdb."):
            self.given = True
            print("semdb: compiling the HTM kernels for first use; this takes a few seconds", file=sys.stderr)

    def on_end(self, event: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())  # type: ignore[no-untyped-call]
