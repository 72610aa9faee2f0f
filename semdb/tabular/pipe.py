"""Reading a pipe, with something to do while nothing comes."""

import io
import os
import select
from collections.abc import Callable
from typing import IO

from semdb.files import GZIP, file_errors
from semdb.tabular.sniffing import is_binary_or_xml

_PAUSE = 0.05  # seconds. What ends before any such pause is a whole file, as from `cat`
_WHOLE = 1 << 25  # bytes, unless it is longer than this
_TICK = 0.2  # seconds between looks at the clock, while no line comes


class Pipe:
    """While it waits for input, it calls `idle` now and then."""

    def __init__(self, file: IO[bytes], name: str) -> None:
        self.name, self._file = name, file
        self.idle: Callable[[], None] = lambda: None

    def _is_ready(self, seconds: float) -> bool:
        return bool(select.select([self._file], [], [], seconds)[0])

    def can_wait(self) -> bool:
        try:
            self._is_ready(0)
        except (io.UnsupportedOperation, OSError):
            return False
        return True

    def read1(self, size: int) -> bytes:
        while not self._is_ready(_TICK):
            self.idle()
        return os.read(self._file.fileno(), size)

    def read(self) -> bytes:
        return self._file.read()

    def head(self) -> tuple[bytes, bool]:
        """What comes without a pause, and whether that is all."""
        with file_errors("read", self.name):
            if not self.can_wait():
                return self.read(), True
            data = bytearray(part := self.read1(1 << 16))
            while part and len(data) < _WHOLE and (b"\n" not in data or self._is_ready(_PAUSE)):
                data += (part := self.read1(1 << 20))
            if part and (data.startswith(GZIP) or is_binary_or_xml(bytes(data[:1000])) or data.lstrip()[:1] == b"["):
                return bytes(data) + self.read(), True
            return bytes(data), not part
