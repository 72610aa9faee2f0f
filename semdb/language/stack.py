"""Deep recursion without touching the recursion limit: when one thread's stack is deep, the next carries on."""

import contextvars
import sys
import threading
from collections.abc import Callable
from typing import Any, TypeVar

from semdb.errors import SemdbError

Result = TypeVar("Result")
LEVELS = 32  # of recursion between two calls of `is_deep`; each takes a dozen frames at most
FIRST_LEVEL = 8  # of those calls
_FRAMES = 250  # twice that, and as many more levels, are within Python's usual 1,000 and a stack of 256 kB


def is_deep(patient: bool = False) -> bool:
    """Is it time for a new stack? A `patient` caller can go twice as deep."""
    try:
        sys._getframe(min(_FRAMES, sys.getrecursionlimit() // 4) * (1 + patient))
    except ValueError:
        return False
    return True


def on_new_stack(action: Callable[[], Result], stop: Callable[[], None] = lambda: None) -> Result:
    """On an interrupt, `stop` must make the action end soon."""
    outcome: list[Any] = []
    finished = threading.Event()

    def carry_on() -> None:
        try:
            outcome.append(action())
        except BaseException as error:
            outcome.append(error)
        finished.set()

    thread = threading.Thread(target=contextvars.copy_context().run, args=(carry_on,), daemon=True)
    try:
        thread.start()
        while not finished.wait(0.1):  # an endless wait would not see `interrupt_main`
            pass
    except RuntimeError:
        raise SemdbError("the rules call each other more deeply than this machine has threads for") from None
    except BaseException:
        stop()  # nothing may be rolled back while it still runs
        while thread.is_alive() and not finished.wait(0.01):
            stop()
        raise
    if isinstance(outcome[0], BaseException):
        raise outcome.pop()
    result: Result = outcome[0]
    return result
