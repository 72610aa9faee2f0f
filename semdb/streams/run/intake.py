"""The rows of an input that are new, a batch at a time."""

import contextlib
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain
from operator import itemgetter

from semdb.errors import SemdbError, counted
from semdb.streams.run.parsing import ParsedRows, RowParser
from semdb.streams.run.progress import CatchingUp, Progress, RowDigest, fingerprint
from semdb.tabular.order import oldest_first
from semdb.tabular.unfinished import UnfinishedLine

_ROWS_A_KEY = 16_384  # in a batch; enough to be worth sending a detector's state to a worker
_FEWEST_LATE = 20  # to have a part of a stream sorted; by chance, a few late rows can be a large share of a short one


@dataclass(frozen=True)
class WaitingRow:
    """A last row that had no line end. It is scored later, unless the next input has it again."""

    cells: dict[str, str]
    is_alone: bool  # its input had no other row

    def row(self, header: list[str]) -> list[str]:
        return [self.cells.get(name, "") for name in header]

    def begins(self, row: list[str], header: list[str]) -> bool:
        *whole, last = self.cells
        cells = dict(zip(header, row, strict=True))
        is_same_so_far = all(cells.get(name) == self.cells[name] for name in whole)
        return is_same_so_far and cells.get(last, "").startswith(self.cells[last])


class Intake:
    """It reads `progress` and never changes it. `span` and `waiting` are as they stand after the latest batch."""

    def __init__(
        self,
        parser: RowParser,
        progress: Progress,
        waiting: WaitingRow | None,
        unfinished: UnfinishedLine | None,
        same_file: bool,
    ) -> None:
        self._parser, self._table, self._progress = parser, parser.table, progress
        self._unfinished, self._same_file, self.waiting = unfinished, same_file, waiting
        self.span = RowDigest()
        self.skipped = self._new = 0
        self.ended = self.was_sorted = self._last_was_seen = False
        self._latest = progress.latest_times()
        self._rows = self._from_the_top()
        stamps, is_file = parser.stamps, not self._table.is_live
        self._catching_up = CatchingUp(progress, stamps.may_restart) if stamps else None
        if progress.everything.count and is_file and (stamps or same_file):
            self._skip_what_is_repeated()

    @property
    def differing(self) -> int:
        return self._catching_up.differing if self._catching_up else 0

    def _from_the_top(self) -> Iterator[list[str]]:
        stamps, fewest_late = self._parser.stamps, _FEWEST_LATE * bool(self._unfinished)
        in_order = oldest_first(stamps.column, self._parser.key_columns, fewest_late) if stamps else None
        self.was_sorted = in_order is not None
        return in_order or iter(self._table)

    def _skip_what_is_repeated(self) -> None:
        """A file that has only grown is known by its digest, whatever its times."""
        if (first := next(self._rows, None)) is None:
            return
        self._rows = chain([first], self._rows)
        last = self._unfinished and self._unfinished.cells(self._table)
        for span in (spans := self._progress.spans_from(first)):
            rest = iter([last] if last else [])  # version 1 scored it at once
            with contextlib.suppress(SemdbError):
                if span.is_start_of(chain(self._rows, rest)):
                    self.span, self.skipped, self._catching_up = span, span.count, None
                    self._last_was_seen = bool(last) and next(rest, None) is None
                    return
            self._rows = self._from_the_top()
        if spans and not self._parser.stamps:
            raise SemdbError(
                f"{self._table.name} begins like the rows in the saved state, but is shorter or differs from them; "
                "if all its rows are new, give it on standard input"
            )

    def take(self, most_rows: int) -> tuple[ParsedRows, SemdbError | None]:
        """The next new rows, and any fault that came after them."""
        rows, lines, late_fault = self._arrived(most_rows)
        records, fault = self._parser.records(rows, lines, self.ended)
        read = records.fingerprints if len(rows) == len(records) else list(map(fingerprint, rows))
        self._batch = self.span, lines, read
        is_from_the_top = not self.span.count and read[:1] == [self._progress.everything.first]
        if self._parser.stamps:
            if is_from_the_top and self._catching_up:
                self._latest.clear()
            self._parser.stamps.unwrap(records.times, records.keys, self._latest)
        if self._catching_up and self._parser.stamps:
            self._catching_up.is_proven |= is_from_the_top and bool(self._parser.stamps.per_second)
            seen = self._catching_up.seen(records.keys, records.times, records.fingerprints)
            self.skipped += sum(seen)
            records = records.where([not each for each in seen]) if any(seen) else records
        self._new += len(records)
        self.span = replace(self.span).add(read)
        if not (fault := fault or late_fault) and self.ended:
            fault = self._refusal()
        return self._with_waiting(records, is_at_end=self.ended and not fault), fault

    def span_up_to(self, line: int | None) -> RowDigest:
        """The input so far; or as far as a line of the latest batch, after which a fault came."""
        if line is None:
            return replace(self.span)
        before, lines, fingerprints = self._batch
        return replace(before).add(fingerprints[: lines.index(line) + 1 if line in lines else 0])

    def _refusal(self) -> SemdbError | None:
        if not self._catching_up or self._catching_up.is_proven or self._new or not self.skipped:
            return None
        return SemdbError(
            f"{self._table.name} has {counted(self.skipped, 'row')}, none later than those in the saved state and none "
            "among the last of them; to score other rows of those times, start a new state file"
        )

    def _with_waiting(self, records: ParsedRows, is_at_end: bool) -> ParsedRows:
        header = self._table.header
        last = self._unfinished.cells(self._table) if self._unfinished and is_at_end else None
        if self.waiting and (records or last):
            if self._is_repeated(self.waiting, records.cells or [last or []]):
                if not records and last and not self.waiting.begins(last, header):
                    return records  # the input stops short of it
            else:
                records = self._waiting_records(self.waiting) + records
            self.waiting = None
        if last and not self._last_was_seen:
            self.waiting = WaitingRow(dict(zip(header, last, strict=True)), is_alone=not self.span.count)
        return records

    def _is_repeated(self, waiting: WaitingRow, rows: list[list[str]]) -> bool:
        if self.skipped:
            return True
        if not self._parser.stamps:  # equal rows are common, so only the same file can repeat one
            rows = rows[:1] if self._same_file and waiting.is_alone else []
        return any(waiting.begins(row, self._table.header) for row in rows)

    def _waiting_records(self, waiting: WaitingRow) -> ParsedRows:
        records, _ = self._parser.records([waiting.row(self._table.header)], [0], is_last=False)
        if not (records and self._parser.stamps):
            return records
        self._parser.stamps.unwrap(records.times, records.keys, self._progress.latest_times())
        is_no_news = math.isnan(records.times[0]) or self._progress.has(records.keys[0], records.cells[0])
        return ParsedRows() if is_no_news else records

    def _arrived(self, most_rows: int) -> tuple[list[list[str]], list[int], SemdbError | None]:
        table, rows, lines, keys = self._table, list[list[str]](), list[int](), set[object]()
        key_of = itemgetter(*self._parser.key_columns) if self._parser.key_columns else len
        try:
            for cells in self._rows:
                rows.append(cells)
                lines.append(table.line)
                keys.add(key_of(cells))
                if len(rows) >= min(_ROWS_A_KEY * len(keys), most_rows) or table.caught_up():
                    return rows, lines, None
        except SemdbError as error:
            return rows, lines, error
        self.ended = True
        return rows, lines, None
