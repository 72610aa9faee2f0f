"""Reading a pipe, with something to do while nothing comes."""

import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from typing import IO

from semdb.files import file_errors

_PAUSE = 0.05  # seconds. What ends before any such pause is a whole file, as from `cat`
_WHOLE = 1 << 25  # bytes, unless it is longer than this
_TICK = 0.2  # seconds between looks at the clock, while no line comes
_CHUNK = 1 << 20  # bytes


class Pipe:
    """The bytes of a pipe, as they arrive. While it waits for them, it calls `idle` now and then.

    A thread does the waiting, since Windows cannot `select` on a pipe.
    """

    def __init__(self, file: IO[bytes], name: str) -> None:
        self.name, self._file = name, file
        self.idle: Callable[[], None] = lambda: None
        self._next: Future[bytes] | None = None

    def read(self) -> bytes:
        """The next bytes to arrive, or none at the end."""
        while not wait([self._reading()], _TICK).done:
            self.idle()
        arrived, self._next = self._reading(), None
        with file_errors("read", self.name):
            return arrived.result()

    def __iter__(self) -> Iterator[bytes]:
        return iter(self.read, b"")

    def until_pause(self, start: bytes = b"") -> tuple[bytes, bool]:
        """`start` and what follows it without a pause, at least to the end of a line; and whether that is all."""
        data = bytearray(start)
        while len(data) < _WHOLE and (b"\n" not in data or wait([self._reading()], _PAUSE).done):
            if not (part := self.read()):
                return bytes(data), True
            data += part
        return bytes(data), False

    def _reading(self) -> Future[bytes]:
        """The read that is under way. Only one ever is, so nothing is taken from the pipe before it is wanted."""
        if self._next is None:
            self._next = Future()
            try:
                threading.Thread(target=_read, args=(self._file.fileno(), self._next), daemon=True).start()
            except OSError:  # it is in memory, and so has no descriptor and needs no waiting
                self._next.set_result(self._file.read(_CHUNK))
        return self._next


def _read(descriptor: int, result: Future[bytes]) -> None:
    """A file object is not used, as its lock would hold up the interpreter's exit."""
    try:
        result.set_result(os.read(descriptor, _CHUNK))
    except OSError as error:
        result.set_exception(error)
