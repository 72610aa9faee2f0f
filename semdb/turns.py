"""Threads that share a database take turns: one call, or one transaction, runs at a time."""

import functools
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FunctionType
from typing import Any, TypeVar

from semdb.errors import SemdbError

Class = TypeVar("Class", bound=type)
TIMEOUT = 10.0  # seconds
_LOOK_EVERY = 0.05  # seconds; an endless wait would not see Ctrl-C on every platform
_SPECIAL_METHODS = ("__repr__", "__getstate__", "_repr_html_")
_waiting: set[int] = set()  # the threads that now wait for a turn at any database


class Turns:
    """A lock that its holder may take again, and that reports a deadlock instead of hanging.

    A thread waits for as long as semdb is at work for another. It gives up once the holder has spent `timeout` seconds
    on end in the user's own code, or waiting for another database, since the holder may be waiting for this thread.
    """

    def __init__(self) -> None:
        self.timeout = TIMEOUT
        self._lock = threading.RLock()  # only the thread that took it can release it
        self._holder: int | None = None
        self._in_users_code = False
        self._calls = 0

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy of a database has turns of its own."""
        return Turns, (), {"timeout": self.timeout}

    def call(self, function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Any:
        """Call a function in this thread's turn."""
        before = self._holder == threading.get_ident(), self._in_users_code
        try:
            self._begin(users_code=False)
            return function(*arguments, **keywords)
        finally:
            self._end(*before)

    @contextmanager
    def taken(self, users_code: bool = False) -> Iterator[None]:
        """Run a block in this thread's turn."""
        before = self._holder == threading.get_ident(), self._in_users_code
        try:
            self._begin(users_code)
            yield
        finally:
            self._end(*before)

    def call_back(self, function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Any:
        """Call the user's function from within a turn, which it then shares.

        The evaluator carries a deep recursion on to another thread, so this one may not be the thread that took it.
        """
        if self._holder is None:  # the engine is being used without its database
            return function(*arguments, **keywords)
        before = self._holder, self._in_users_code
        try:
            self._holder, self._in_users_code = threading.get_ident(), True
            self._calls += 1
            return function(*arguments, **keywords)
        finally:
            self._holder, self._in_users_code = before

    def _begin(self, users_code: bool) -> None:
        if self._holder != (thread := threading.get_ident()):
            if not self._lock.acquire(blocking=False):
                self._wait(thread)
            self._holder = thread
        self._in_users_code = users_code
        self._calls += 1

    def _end(self, was_held: bool, was_in_users_code: bool) -> None:
        if was_held:
            self._in_users_code = was_in_users_code
            return
        if self._holder == threading.get_ident():
            self._holder = None
        try:  # noqa: SIM105 (`suppress` would add a tenth to a small call)
            self._lock.release()
        except RuntimeError:  # the wait was given up or interrupted
            pass

    def _wait(self, thread: int) -> None:
        stalled, calls = 0.0, self._calls
        try:
            _waiting.add(thread)
            while not self._lock.acquire(timeout=_LOOK_EVERY):
                is_stalled = calls == self._calls and (self._in_users_code or self._holder in _waiting)
                stalled, calls = stalled + _LOOK_EVERY if is_stalled else 0.0, self._calls
                if stalled > self.timeout:
                    raise SemdbError(
                        f"another thread has held this database for {self.timeout:g} seconds without using it. "
                        "A transaction or a Python operator must not wait for a thread that uses the same database; "
                        "if it is only slow, raise db.timeout"
                    )
        finally:
            _waiting.discard(thread)


def taking_turns(turns_of: Callable[[Any], Turns]) -> Callable[[Class], Class]:
    """A class decorator: each public method and property runs in its caller's turn."""

    def in_turn(method: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(method)
        def call(self: Any, /, *arguments: Any, **keywords: Any) -> Any:
            return turns_of(self).call(method, self, *arguments, **keywords)

        return call

    def decorate(cls: Class) -> Class:
        for name, member in list(vars(cls).items()):
            if name.startswith("_") and name not in _SPECIAL_METHODS:
                continue
            if isinstance(member, FunctionType):
                setattr(cls, name, in_turn(member))
            elif isinstance(member, property) and member.fget:
                setattr(cls, name, property(in_turn(member.fget), member.fset and in_turn(member.fset)))
        return cls

    return decorate
