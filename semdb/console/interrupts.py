"""Ctrl-C, allowed only where it is safe."""

import _thread
import signal
import threading
import traceback
from collections.abc import Callable
from types import FrameType


class Interrupts:
    """Ctrl-C stops `run`'s action once. At any other time, such as during the rollback, it does nothing."""

    def __init__(self) -> None:
        self._armed = False

    def __enter__(self) -> None:
        self._usual = signal.signal(signal.SIGINT, self._on_signal)

    def __exit__(self, *exception: object) -> None:
        signal.signal(signal.SIGINT, self._usual)

    def run(self, action: Callable[[], None]) -> None:
        try:
            self._armed = True
            action()
        finally:
            self._armed = False

    def _on_signal(self, number: int, frame: FrameType | None) -> None:
        if not self._armed:
            return
        if any("importlib._bootstrap" in outer.f_code.co_filename for outer, _ in traceback.walk_stack(frame)):
            threading.Timer(0.05, _thread.interrupt_main).start()  # numpy could not be imported a second time
            return
        self._armed = False
        raise KeyboardInterrupt
