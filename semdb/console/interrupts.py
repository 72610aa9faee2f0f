"""Ctrl-C, allowed only where it is safe."""

import _thread
import signal
import sys
import threading
import traceback
from collections.abc import Callable
from types import FrameType


class Interrupts:
    """Inside `with`, Ctrl-C stops `run`'s action once, and does nothing at any other time."""

    def __init__(self) -> None:
        self._armed = False
        self._retries: list[threading.Timer] = []

    def __enter__(self) -> None:
        self._usual = signal.signal(signal.SIGINT, self._on_signal)

    def __exit__(self, *exception: object) -> None:
        for retry in self._retries:
            retry.cancel()
        signal.signal(signal.SIGINT, self._usual)

    def run(self, action: Callable[[], None]) -> None:
        try:
            self._armed = True
            action()
        finally:
            self._armed = False

    def disarm(self) -> None:
        """The action can no longer be taken back, so let it finish."""
        self._armed = False

    def _on_signal(self, number: int, frame: FrameType | None) -> None:
        if not self._armed:
            return
        # Half an import of numpy could not be redone, nor could half the rollback that follows an error.
        importing = any("importlib._bootstrap" in outer.f_code.co_filename for outer, _ in traceback.walk_stack(frame))
        if importing or sys.exception():
            self._retries.append(threading.Timer(0.05, _thread.interrupt_main))
            self._retries[-1].start()
            return
        self._armed = False
        raise KeyboardInterrupt
