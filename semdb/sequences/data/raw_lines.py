"""The lines of a raw log as they were written, which a `Log` carries so that an alert can show them.

A model never keeps them, since they are large and may hold what its templates mask.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate
from typing import TYPE_CHECKING, Protocol

from semdb.caching import cached_property
from semdb.sequences import tuning

if TYPE_CHECKING:
    from semdb.tabular.logs.lines import LogEvents, LogSettings


@dataclass(eq=False)
class RawLine:
    """The line that begins one record of a raw log."""

    written: str  # with the next line, which may hold its message, and with its secrets, so this is never shown
    file: str  # empty for a line that Python gave
    number: int  # from 1
    settings: LogSettings
    earlier: tuple[str, ...] = ()  # where cases are windows, the templates of the few records before it
    later: Iterable[str] = ()  # and of a few after it, as far as they have come

    @property
    def place(self) -> str:
        """Where it stands, such as `app.log:17`."""
        return f"{self.file}:{self.number}" if self.file else str(self.number)

    @cached_property
    def text(self) -> str:
        """The line as it may be shown, with its secrets masked."""
        from semdb.tabular.logs.details import text_of

        return text_of(self.written, self.settings)

    def field(self, is_wanted: Callable[[str], bool]) -> str:
        """The field whose name `is_wanted`, with its secrets masked, or "". A live scorer asks again and again."""
        if is_wanted not in self._fields:
            from semdb.tabular.logs.details import field_of

            self._fields[is_wanted] = field_of(self.written, self.settings, is_wanted)
        return self._fields[is_wanted]

    @cached_property
    def _fields(self) -> dict[Callable[[str], bool], str]:
        return {}


@dataclass(slots=True)
class _Later:
    """The templates of the records after one. In a pipe, some of them come with later blocks."""

    block: list[str]
    index: int  # of that record in its block
    after_block: list[str]

    def __iter__(self) -> Iterator[str]:
        own = self.block[self.index + 1 : self.index + 1 + tuning.CROWD_SPAN]
        return iter((own + self.after_block)[: tuning.CROWD_SPAN])


class RawLines(Protocol):
    """Some raw lines, by their index from 0. A list is one."""

    def __len__(self) -> int: ...

    def __getitem__(self, index: int, /) -> RawLine: ...


class LinesOfText:
    """The raw line of each event that was read from a text. Few are ever wanted, so each is made on demand."""

    def __init__(
        self, text: str, file: str, events: LogEvents, settings: LogSettings, after: LinesOfText | None = None
    ) -> None:
        """In a pipe, the text is a block that comes `after` another."""
        self._text, self._file, self._settings = text, file, settings
        self._numbers, self._templates = events.line_numbers, events.templates
        self._first_number: int = 1 if after is None else after._first_number + len(after._lines)
        self._earlier = () if after is None else after._earlier_than(len(after))
        self._following: list[str] = []  # the first templates of later blocks, which those blocks put here
        waiting = [] if after is None or settings.session else after._waiting
        for following in waiting:
            following += self._templates[: tuning.CROWD_SPAN]
        self._waiting: list[list[str]] = [each for each in waiting if len(each) < tuning.CROWD_SPAN]
        self._waiting += [self._following] if self._templates else []

    def __len__(self) -> int:
        return len(self._numbers)

    def __getitem__(self, index: int) -> RawLine:
        number = self._numbers[index]
        row = number - self._first_number
        written = "\n".join(self._lines[row : row + 2])
        later = _Later(self._templates, index, self._following)
        return RawLine(written, self._file, number, self._settings, self._earlier_than(index), later)

    @cached_property
    def _lines(self) -> list[str]:
        line_break = "\n" if "\n" in self._text else "\r"
        return self._text.removeprefix("\ufeff").removesuffix(line_break).split(line_break) if self._text else []

    def _earlier_than(self, index: int) -> tuple[str, ...]:
        if self._settings.session:
            return ()
        own = self._templates[max(index - tuning.CROWD_SPAN, 0) : index]
        return (*self._earlier, *own)[-tuning.CROWD_SPAN :]


class JoinedLines:
    """The raw lines of several logs in turn."""

    def __init__(self, parts: Iterable[RawLines]) -> None:
        self._parts: list[RawLines] = [
            each for part in parts for each in (part._parts if isinstance(part, JoinedLines) else [part])
        ]
        self._starts = list(accumulate(map(len, self._parts), initial=0))

    def __len__(self) -> int:
        return self._starts[-1]

    def __getitem__(self, index: int) -> RawLine:
        part = bisect_right(self._starts, index) - 1
        return self._parts[part][index - self._starts[part]]
