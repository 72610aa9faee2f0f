"""Takes the rows of an input that are new, a batch at a time, passing over those that an earlier run has scored."""

import contextlib
import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from operator import itemgetter
from typing import NamedTuple, Self

from semdb.errors import SemdbError, counted
from semdb.streams.run.parsing import ParsedRows, RowParser
from semdb.streams.run.progress import CatchingUp, Progress, RowDigest, fingerprint
from semdb.streams.run.timestamps import Timestamps
from semdb.tabular.readers.unfinished import UnfinishedLine
from semdb.tabular.roles.order import oldest_first

_ROWS_A_KEY = 16_384  # in a batch; enough to be worth sending a detector's state to a worker
_FEWEST_LATE = 20  # to have a part of a stream sorted; by chance, a few late rows can be a large share of a short one


@dataclass(frozen=True)
class WaitingRow:
    """A last row that had no line end, and so may be cut short. It is scored later, unless the next input has it."""

    cells: dict[str, str]  # by heading
    is_alone: bool  # its input had no other row

    @classmethod
    def of(cls, row: list[str], header: list[str], is_alone: bool) -> Self:
        """Keep a row that stands under this header."""
        return cls(dict(zip(header, row, strict=True)), is_alone)

    def row(self, header: list[str]) -> list[str]:
        """Return its cells under the header of a later input."""
        return [self.cells.get(name, "") for name in header]

    def begins(self, row: list[str], header: list[str]) -> bool:
        """Whether another row is this one, or what this one was cut from."""
        *whole, last = self.cells
        cells = dict(zip(header, row, strict=True))
        is_same_so_far = all(cells.get(name) == self.cells[name] for name in whole)
        return is_same_so_far and cells.get(last, "").startswith(self.cells[last])


class _LatestBatch(NamedTuple):
    """The rows that were read last, new or not, and the digest of the input before them."""

    digest_before: RowDigest
    lines: list[int]
    fingerprints: list[int]


class Intake:
    """The new rows of one input. It reads `progress`, and never changes it.

    `unfinished` takes the input's last line if that has no line end, and is None if no later run will go on.
    `same_file` says that the input is the very file that the last run read.
    """

    def __init__(
        self,
        parser: RowParser,
        progress: Progress,
        waiting: WaitingRow | None,
        unfinished: UnfinishedLine | None,
        same_file: bool,
    ) -> None:
        self._parser = parser
        self._sheet = parser.sheet
        self._timestamps = timestamps = parser.timestamps
        self._progress = progress
        self._unfinished = unfinished
        self._same_file = same_file

        self.waiting = waiting  # as it stands after the latest batch
        self.skipped = 0  # rows that were seen before
        self.ended = False
        self.was_sorted = False
        self._new_rows = 0
        self._digest = RowDigest()  # of the input so far
        self._latest_batch = _LatestBatch(self._digest, [], [])
        self._unfinished_was_seen = False
        self._latest_times = progress.latest_times()
        self._catching_up = CatchingUp(progress, timestamps.may_restart) if timestamps else None

        self._rows = self._from_the_top()
        if progress.all_rows.count and not self._sheet.is_live and (timestamps or same_file):
            self._skip_repeated_start()

    @property
    def differing(self) -> int:
        """How many of the skipped rows were passed over for their times alone."""
        return self._catching_up.differing if self._catching_up else 0

    def take(self, most_rows: int) -> tuple[ParsedRows, SemdbError | None]:
        """Return the next new rows, and any fault that came after them."""
        rows, lines, reading_fault = self._read(most_rows)
        parsed, parsing_fault = self._parser.parse(rows, lines, is_last=self.ended)
        fingerprints = parsed.fingerprints if len(rows) == len(parsed) else list(map(fingerprint, rows))
        if self._timestamps:
            is_from_the_top = not self._digest.count and fingerprints[:1] == [self._progress.all_rows.first]
            parsed = self._unseen(parsed, self._timestamps, is_from_the_top)
        self._new_rows += len(parsed)
        self._latest_batch = _LatestBatch(self._digest, lines, fingerprints)
        self._digest = self._digest.extended(fingerprints)

        fault = parsing_fault or reading_fault
        if self.ended and not fault:
            fault = self._refusal()
        return self._with_waiting(parsed, is_at_end=self.ended and not fault), fault

    def digest_up_to(self, line: int | None) -> RowDigest:
        """Return the digest of the input so far, or only as far as a line of the latest batch."""
        if line is None:
            return self._digest
        before, lines, fingerprints = self._latest_batch
        return before.extended(fingerprints[: lines.index(line) + 1]) if line in lines else before

    def _from_the_top(self) -> Iterator[list[str]]:
        if not self._timestamps:
            return iter(self._sheet)
        fewest_late = _FEWEST_LATE if self._unfinished else 0
        in_order = oldest_first(self._timestamps.column, self._parser.key_columns, fewest_late)
        self.was_sorted = in_order is not None
        return in_order or iter(self._sheet)

    def _read(self, most_rows: int) -> tuple[list[list[str]], list[int], SemdbError | None]:
        """A batch of rows, or those that have arrived; their line numbers; and any fault that stopped the reading."""
        sheet = self._sheet
        key_of = itemgetter(*self._parser.key_columns) if self._parser.key_columns else None
        rows: list[list[str]] = []
        lines: list[int] = []
        keys: set[object] = set()
        try:
            for cells in self._rows:
                rows.append(cells)
                lines.append(sheet.line)
                keys.add(key_of(cells) if key_of else None)
                if len(rows) >= min(_ROWS_A_KEY * len(keys), most_rows) or sheet.caught_up():
                    return rows, lines, None
        except SemdbError as error:
            return rows, lines, error
        self.ended = True
        return rows, lines, None

    # Rows that were seen before

    def _skip_repeated_start(self) -> None:
        """Pass over the start of a file that has only grown. It is known by its digest, whatever its times."""
        first_row = next(self._rows, None)
        if first_row is None:
            return
        self._rows = chain([first_row], self._rows)
        unfinished_row = self._unfinished_row()
        digests = self._progress.digests_from(first_row)
        for digest in digests:
            rest = iter([unfinished_row] if unfinished_row else [])  # an earlier input may have had it whole
            with contextlib.suppress(SemdbError):
                if digest.is_start_of(chain(self._rows, rest)):
                    self._digest = digest
                    self.skipped = digest.count
                    self._catching_up = None
                    self._unfinished_was_seen = bool(unfinished_row) and next(rest, None) is None
                    return
            self._rows = self._from_the_top()
        if digests and not self._timestamps:
            raise SemdbError(
                f"{self._sheet.name} begins like the rows in the saved state, but is shorter or differs from them; "
                "if all its rows are new, give it on standard input"
            )

    def _unseen(self, parsed: ParsedRows, timestamps: Timestamps, is_from_the_top: bool) -> ParsedRows:
        """Unwrap the rows' times, and leave out the rows that these show to have been seen."""
        catching_up = self._catching_up
        if catching_up and is_from_the_top:  # the input begins with the stream's very first row
            self._latest_times.clear()
            catching_up.is_proven |= bool(timestamps.per_second)
        timestamps.unwrap(parsed.times, parsed.keys, self._latest_times)
        if not catching_up:
            return parsed
        seen = catching_up.seen(parsed.keys, parsed.times, parsed.fingerprints)
        self.skipped += sum(seen)
        return parsed.where([not is_seen for is_seen in seen]) if any(seen) else parsed

    def _refusal(self) -> SemdbError | None:
        """The fault of an input that has only earlier rows, and nothing to show that they are those seen before."""
        if not self._catching_up or self._catching_up.is_proven or self._new_rows or not self.skipped:
            return None
        if self._parser.has_older_rows:
            return None
        return SemdbError(
            f"{self._sheet.name} has {counted(self.skipped, 'row')}, none later than those in the saved state and none "
            "among the last of them; to score other rows of those times, start a new state file"
        )

    # The row that waits for its line end

    def _unfinished_row(self) -> list[str] | None:
        return self._unfinished.cells(self._sheet) if self._unfinished else None

    def _with_waiting(self, parsed: ParsedRows, is_at_end: bool) -> ParsedRows:
        """Put the last run's waiting row first, unless this input has it again. Let this input's last row wait."""
        header = self._sheet.header
        unfinished_row = self._unfinished_row() if is_at_end else None
        if self.waiting and (parsed or unfinished_row):
            if not self._is_repeated(self.waiting, parsed.cells or [unfinished_row or []]):
                parsed = self._parsed_waiting(self.waiting) + parsed
            elif not parsed and unfinished_row and not self.waiting.begins(unfinished_row, header):
                return parsed  # the input stops short of it, so it waits on
            self.waiting = None
        if unfinished_row and not self._unfinished_was_seen:
            self.waiting = WaitingRow.of(unfinished_row, header, is_alone=not self._digest.count)
        return parsed

    def _is_repeated(self, waiting: WaitingRow, rows: list[list[str]]) -> bool:
        if self.skipped:  # an input that repeats earlier rows goes on to this one
            return True
        if not self._timestamps:  # equal rows are common, so only the same file can repeat one
            rows = rows[:1] if self._same_file and waiting.is_alone else []
        return any(waiting.begins(row, self._sheet.header) for row in rows)

    def _parsed_waiting(self, waiting: WaitingRow) -> ParsedRows:
        """The waiting row, or no row if it was cut within its time or has been scored already."""
        parsed, _ = self._parser.parse([waiting.row(self._sheet.header)], [0], is_last=False)
        if not (parsed and self._timestamps):
            return parsed
        self._timestamps.unwrap(parsed.times, parsed.keys, self._progress.latest_times())
        if math.isnan(parsed.times[0]) or self._progress.has(parsed.keys[0], parsed.cells[0]):
            return ParsedRows()
        return parsed
