"""Gives each alarm to the user's program, again and again until that succeeds."""

import contextlib
import os
import signal
import subprocess
import tempfile
import time
from dataclasses import dataclass
from typing import NamedTuple

from semdb.errors import counted
from semdb.files import IS_WINDOWS, file_errors, note

_LONGEST_RUN = 60.0  # seconds, after which the command has failed
_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 30.0  # seconds between rounds of attempts; the pause doubles
_BRIEF = 0.1  # seconds, for which rows may wait for deliveries
_STANDARD_ERROR = 2  # takes the command's output, which must not mix with the results


class Notice(NamedTuple):
    """An alarm, or the end of an incident, on its way to the command."""

    incident_id: str
    json: str


@dataclass
class _Attempt:
    """A run of the command that has not yet been seen to end."""

    notice: Notice
    process: "subprocess.Popen[bytes]"
    deadline: float


class Notifier:
    """Delivers notices one at a time, while watching goes on. It works only when it is called, and has no thread.

    It goes round those that are `undelivered`. Each incident's notices keep their order, and one that the command
    refuses holds up no other incident. With no command, it only keeps them. `has_changed` is for the checkpoint.
    """

    def __init__(self, command: str | None, undelivered: list[Notice]) -> None:
        self.command = command
        self.undelivered = undelivered
        self.has_changed = False
        self._attempt: _Attempt | None = None
        self._refused: set[str] = set()  # the incidents whose first notice has failed in this round
        self._pause = _FIRST_PAUSE
        self._next_round_at = 0.0

    def add(self, notices: list[Notice]) -> None:
        """Take new notices."""
        self.undelivered += notices
        self.has_changed |= bool(notices)

    def deliver_briefly(self) -> None:
        """Deliver what can be delivered at once. A slow command goes on running until the next call."""
        if self.undelivered and self.command:
            wait = 0.0 if self._attempt else _BRIEF  # a command that is still running has had its wait
            self._deliver(self.command, until=time.monotonic() + wait)

    def deliver_all(self, patience: float) -> None:
        """Deliver everything, unless the command goes on failing for `patience` seconds."""
        gives_up_at = time.monotonic() + patience
        while self.undelivered and self.command:
            count = len(self.undelivered)
            self._deliver(self.command, until=time.monotonic() + _BRIEF)
            if len(self.undelivered) < count:
                gives_up_at = time.monotonic() + patience
            elif not self._attempt:
                if max(self._next_round_at, time.monotonic()) > gives_up_at:
                    return
                time.sleep(max(self._next_round_at - time.monotonic(), 0.0))

    def stop(self) -> None:
        """End a command that is still running. Its notice stays undelivered."""
        if self._attempt:
            self._settle(self._attempt, _ended(self._attempt.process))

    def _deliver(self, command: str, until: float) -> None:
        while attempt := self._attempt or self._next_attempt(command):
            self._attempt = attempt
            try:
                status = attempt.process.wait(max(until - time.monotonic(), 0.0))
            except subprocess.TimeoutExpired:
                if time.monotonic() < attempt.deadline:
                    return
                status = _ended(attempt.process)
            self._settle(attempt, status)
            if time.monotonic() >= until:
                return

    def _next_attempt(self, command: str) -> _Attempt | None:
        """Start the command for the next notice of this round. If there is none, set the time of the next round."""
        now = time.monotonic()
        if not self.undelivered or now < self._next_round_at:
            return None
        for notice in self.undelivered:
            if notice.incident_id not in self._refused:
                return _Attempt(notice, _started(command, notice), now + _LONGEST_RUN)
        self._refused.clear()
        self._next_round_at = now + self._pause
        self._pause = min(2 * self._pause, _LONGEST_PAUSE)
        return None

    def _settle(self, attempt: _Attempt, status: int) -> None:
        self._attempt = None
        if status == 0:
            self.undelivered.remove(attempt.notice)
            self.has_changed = True
            if not self.undelivered:
                self._pause = _FIRST_PAUSE
            return
        if self._pause == _FIRST_PAUSE and not self._refused:
            waiting = counted(len(self.undelivered), "alarm")
            note(f"the --notify command failed with status {status}; {waiting} will be tried again")
        self._refused.add(attempt.notice.incident_id)


def _started(command: str, notice: Notice) -> "subprocess.Popen[bytes]":
    """Start the command in a shell. The notice is in a file, so a command that does not read it cannot block."""
    with file_errors("run", "the --notify command"), tempfile.TemporaryFile() as file:
        file.write(notice.json.encode(errors="backslashreplace") + b"\n")
        file.seek(0)
        return subprocess.Popen(command, shell=True, stdin=file, stdout=_STANDARD_ERROR, start_new_session=True)


def _ended(process: "subprocess.Popen[bytes]") -> int:
    """End a shell with all that it has started, unless it has ended already. Return its status."""
    if process.poll() is None:
        with contextlib.suppress(ProcessLookupError):
            if IS_WINDOWS:
                process.kill()
            else:
                os.killpg(process.pid, signal.SIGKILL)
    return process.wait()
