"""Which rows a checkpoint has already seen, so that a resumed run neither repeats nor drops any."""

import zlib
from collections import deque
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field

from semdb.archive import State
from semdb.tabular.sheet import Sheet

_RECENT_ROWS = 1000
_PRIME = 2**61 - 1


def fingerprint(row: list[str]) -> int:
    return zlib.crc32("\0".join(row).encode())


@dataclass
class _Span:
    """A run of rows, known by its first row and a digest of them all."""

    first: int | None = None
    count: int = 0
    digest: int = 0

    def add(self, marks: list[int]) -> None:
        self.first = marks[0] if self.first is None else self.first
        self.count += len(marks)
        digest = self.digest
        for mark in marks:
            digest = (digest * 1_000_003 + mark) % _PRIME
        self.digest = digest


@dataclass
class Progress:
    """The next input may hold only new rows, or begin again from the top, or repeat the last few rows."""

    everything: _Span = field(default_factory=_Span)
    last_input: _Span = field(default_factory=_Span)
    recent: deque[int] = field(default_factory=lambda: deque(maxlen=_RECENT_ROWS))
    skipped: int = 0
    _this_input: _Span = field(default_factory=_Span)

    def add(self, marks: list[int]) -> None:
        if marks:
            self.last_input = self._this_input
            self.last_input.add(marks)
            self.everything.add(marks)
            self.recent.extend(marks)

    def skip_seen(self, table: Sheet, rows: Iterator[list[str]], timed: bool, same_file: bool) -> list[list[str]]:
        """Read past the rows seen before, and return the row read too many, if any.

        Without times, equal rows are common, so only the same file can be taken for a repeat.
        """
        seen: _Span | None = None
        recent = set(self.recent) if timed else set()
        for row in rows:
            mark = fingerprint(row)
            if not self.skipped and (timed or same_file):
                seen = next((span for span in (self.everything, self.last_input) if span.first == mark), None)
            if not seen and mark not in recent:
                return [row]
            self._this_input.add([mark])
            self.skipped += 1
            if seen and self.skipped == seen.count:
                if self._this_input != seen:
                    raise table.error(
                        "the rows up to here begin like those in the saved state but differ from them; "
                        "give only the new rows, or start a new state file"
                    )
                break
        return []

    def to_state(self) -> State:
        spans = [asdict(self.everything), asdict(self.last_input)]
        return {"spans": spans, "recent": list(self.recent)}

    @classmethod
    def from_state(cls, state: State) -> "Progress":
        everything, last_input = (_Span(**span) for span in state["spans"])
        return cls(everything, last_input, deque(state["recent"], _RECENT_ROWS))
