"""How kernels are run: compiled by Numba and cached, or as they are while the input is small.

A kernel is a plain function that loops over arrays which its caller owns. It checks no bounds and cannot allocate.
Numba is imported at the first need, since that takes longer than a small job does.
"""

import sys
from collections.abc import Callable
from functools import cache
from typing import Any, Generic, ParamSpec, TypeVar, cast

import numpy as np

from semdb.kernel_cache import fingerprint, use_cache

Function = TypeVar("Function", bound=Callable[..., Any])
Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

# With no arrays of their own, kernels can do without Numba's reference counting, which nearly doubles an HTM step.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_LOADING_NUMBA, _LOADING_A_KERNEL = 0.6, 0.03  # seconds, as measured with a warm cache
_helpers: list[tuple[Callable[..., Any], bool]] = []  # those that Numba has not been told of


def kernel(function: Function) -> Function:
    """Compile a function that Python calls."""
    numba = _numba()
    if numba.config.DISABLE_JIT:
        return np.errstate(all="ignore")(function)  # as in compiled code, where hashes overflow on purpose
    compiled = numba.njit(**_OPTIONS)(function)
    use_cache(compiled)
    return cast(Function, compiled)


def pinned(compiled: Function, *arguments: Any) -> Function:
    """Return a kernel's code for arguments of exactly these types, which it then no longer checks.

    Working out the types of a tuple of arrays at every call costs as much as a small step does.
    """
    if _numba().config.DISABLE_JIT:
        return compiled
    dispatcher: Any = compiled
    return cast(Function, dispatcher.compile(tuple(map(dispatcher.typeof_pyval, arguments))))


def inlined(function: Function) -> Function:
    """Compile a function that only kernels call."""
    return cast(Function, _numba().njit(**_OPTIONS, forceinline=True, no_cpython_wrapper=True)(function))


def helper(function: Function) -> Function:
    """Mark a function that a `LazyKernel` calls. It is compiled when that is."""
    _helpers.append((function, False))
    return function


def inlined_helper(function: Function) -> Function:
    _helpers.append((function, True))
    return function


class LazyKernel(Generic[Arguments, Result]):
    """A kernel that Python runs until the work done so far would have paid for loading it compiled."""

    _spent_by_all = 0.0  # seconds. Numba is loaded once, so the work of all kernels pays for that

    def __init__(self, function: Callable[Arguments, Result]) -> None:
        self._function = function
        self._compiled: Callable[Arguments, Result] | None = None
        self._spent = 0.0
        fingerprint(function.__module__)  # now, as an upgrade may replace the files before this is compiled

    def for_work(self, seconds: float) -> Callable[Arguments, Result]:
        """The way to do a job that would take Python about so long."""
        if self._compiled is None:
            self._spent += seconds
            LazyKernel._spent_by_all += seconds
            has_numba = "numba" in sys.modules or LazyKernel._spent_by_all >= _LOADING_NUMBA
            if self._spent < _LOADING_A_KERNEL or not has_numba:
                return self._interpreted
            self._compiled = self._interpreted if _numba().config.DISABLE_JIT else kernel(self._function)
            while _helpers:
                function, inline = _helpers.pop()
                _numba().extending.register_jitable(**_OPTIONS, forceinline=inline)(function)
        return self._compiled

    def _interpreted(self, *arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        return self._function(*map(_viewed, arguments), **keywords)


def _viewed(item: Any) -> Any:
    """A memoryview gives Python's own numbers, which are quicker than numpy's and do not overflow."""
    if isinstance(item, tuple):
        return tuple.__new__(type(item), map(_viewed, item))
    return item.data if isinstance(item, np.ndarray) else item


@cache
def _numba() -> Any:
    import numba
    import numba.extending
    from numba.core import event

    class Notice(event.Listener):
        """Numba announces a compile only when its cache has nothing to load."""

        given = False

        def on_start(self, event: Any) -> None:
            if not self.given and event.data["dispatcher"].py_func.__module__.startswith("semdb."):
                self.given = True
                print("semdb: compiling kernels for first use; this takes a few seconds", file=sys.stderr)

        def on_end(self, event: Any) -> None:
            pass

    event.register("numba:compile", Notice())  # type: ignore[no-untyped-call]
    return numba
