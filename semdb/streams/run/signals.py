"""Stops a run at Ctrl-C or SIGTERM, at a moment when its state can be saved."""

import contextlib
import signal
import threading
from collections.abc import Iterator
from types import FrameType


class Stopped(KeyboardInterrupt):
    """Ctrl-C or SIGTERM ended the run, and its state has been saved."""

    def __init__(self, signal_number: int) -> None:
        self.signal_number = signal_number


class StopSignals:
    """Turns Ctrl-C and SIGTERM into `Stopped`, but never between a row's learning and its writing."""

    def __init__(self) -> None:
        self._is_holding = False
        self._pending: int | None = None

    @contextlib.contextmanager
    def caught(self) -> Iterator[None]:
        """Handle the signals within this block. Only the main thread can."""
        in_main_thread = threading.current_thread() is threading.main_thread()
        numbers = (signal.SIGINT, signal.SIGTERM) if in_main_thread else ()
        handlers_before = {number: signal.signal(number, self._handle) for number in numbers}
        try:
            yield
        finally:
            for number, handler in handlers_before.items():
                signal.signal(number, handler)

    @contextlib.contextmanager
    def held(self) -> Iterator[None]:
        """Put a signal off until the end of this block, unless a second one insists."""
        self._is_holding = True
        try:
            yield
        finally:
            self._is_holding = False
        if self._pending:
            raise Stopped(self._pending)

    def _handle(self, number: int, frame: FrameType | None) -> None:
        if not self._is_holding or self._pending:
            raise Stopped(number)
        self._pending = number
