"""CSV and TSV as people and spreadsheets save them; and the same layouts in a workbook's grid."""

import csv
import io
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice

from semdb.errors import SemdbError, quoted
from semdb.files import LINE_END
from semdb.tabular.cells import holds_data
from semdb.tabular.guarding import unguard
from semdb.tabular.headings import find
from semdb.tabular.numbers import MISSING
from semdb.tabular.readers.layout import Layout, Record, find_layout, find_separator, records, width
from semdb.tabular.readers.second_table import SecondTable
from semdb.tabular.request import Request
from semdb.tabular.sheet import SAMPLE, Numbered, RawRows, Sheet
from semdb.tabular.times import is_time

Blocks = Callable[[], Iterator[str]]  # gives a text from its start, some whole lines at a time
_LONGEST_LINE = 1 << 24
_BLOCK = 1 << 18  # characters
_LINES_IN_A_CELL = 100  # of a live stream
_LONGEST_FOOTER = 10  # rows of a second table below a much longer stream, which are taken for its summary
_TITLES_SHOWN = 3
_OWN_KEY = "ket"  # the first heading of a table of rules, as semdb writes it
_ESCAPED = re.compile(r'\\(["\\])')


def text_sheet(text: str, request: Request) -> Sheet:
    return blocks_sheet(lambda: _blocks(text, request.name), request)


def blocks_sheet(blocks: Blocks, request: Request) -> Sheet:
    """The first table of a text, or the one at the header row that was given."""
    start = "".join(islice(blocks(), 4))[: 4 * _BLOCK]
    separator, skipped = _separator(start, request)
    rare = {mark for block in blocks() for mark in "\\'`" if mark in block}  # most texts need no work on these
    if "\\" in rare and _escapes_quotes(blocks, separator, skipped):
        blocks = _with_doubled_quotes(blocks)
    last_line: int | None = None

    def lines() -> Iterator[str]:
        every = chain.from_iterable(map(_lines, blocks()))
        return _from_line(islice(every, last_line) if last_line else every, skipped)

    sample = list(islice(records(lines(), separator), SAMPLE))
    sheet = _sheet(sample, lambda: _reader(lines(), separator), request, separator, start)
    sheet.is_guarded = not rare.isdisjoint("'`")
    if not _is_own(sheet) and _may_have_second_table(blocks(), sheet):
        last_line = _end_of_table(records(lines(), separator), sample, sheet, request)
    return sheet.take_sample()


def live_sheet(blocks: Iterator[str], request: Request) -> Sheet:
    """Read no further than it takes to see a row of data, since a live stream's next line may be far off."""
    text, separator, skipped, sample = "", ",", 0, list[Record]()
    for block in blocks:
        separator, skipped = _separator(text := text + block, request)
        sample = list(islice(records(_from_line(_lines(text), skipped), separator), SAMPLE))
        if any(holds_data(record.cells) for record in sample[not request.is_stream :]) or len(sample) > 5:
            break
    if _escapes_quotes(lambda: iter([text]), separator, skipped):
        text, blocks = _doubled_quotes(text), map(_doubled_quotes, blocks)
        sample = list(islice(records(_from_line(_lines(text), skipped), separator), SAMPLE))
    arrived = filled = 0

    def noted(block: str) -> Iterator[str]:
        nonlocal arrived, filled
        lines = _lines(block)
        filled = max((arrived + n for n, line in enumerate(lines, 1) if line.strip(' \t\r\n,;|"')), default=filled)
        arrived += len(lines)
        yield from lines
        if request.is_stream and arrived - sheet.line > _LINES_IN_A_CELL:  # or it would take in all that comes
            raise sheet.error(f"a quote has not ended after {_LINES_IN_A_CELL} lines", sheet.line + 1)

    reader = _reader(_from_line(chain.from_iterable(map(noted, chain([text], blocks))), skipped), separator)
    sheet = _sheet(sample, lambda: rows, request, separator, text, live=True)
    rows = _UpToSecondTable(reader, sheet, _second_table(sample, sheet))
    sheet.caught_up = lambda: sheet.line >= filled
    return sheet


def grid_sheet(grid: list[list[str]], request: Request) -> Sheet:
    """The first table of a grid of trimmed cells. Its sample is still to be taken."""

    def filled() -> Iterator[Record]:
        return (
            Record(n, n, row) for n, row in enumerate(grid, 1) if any(row) and n >= (request.options.header_row or 0)
        )

    sample = list(islice(filled(), SAMPLE))
    sheet = _sheet(sample, lambda: Numbered(enumerate(islice(grid, last_line), 1)), request)
    starts = (row[0] for row in grid[sheet.first_line - 1 :] if row)
    may_have_second = any(start in ("", sheet.headings[0]) or start[0] == "#" for start in starts)
    last_line = _end_of_table(filled(), sample, sheet, request) if may_have_second else None
    return sheet


def _blocks(text: str, name: str) -> Iterator[str]:
    start = 0
    while start < len(text):
        end = found.end() if (found := LINE_END.search(text, start + _BLOCK)) else len(text)
        if end - start > _LONGEST_LINE + _BLOCK:
            raise SemdbError(f"{name} has a line of over {_LONGEST_LINE >> 20} MB, so is not a table")
        yield text[start:end]
        start = end


def _lines(text: str) -> list[str]:
    return io.StringIO(text, newline="").readlines()


def _from_line(lines: Iterable[str], skipped: int) -> Iterator[str]:
    """The lines with the first ones emptied, so that all keep their numbers."""
    lines = iter(lines)
    return chain(("\n" for _ in islice(lines, skipped)), lines) if skipped else lines


def _reader(lines: Iterable[str], separator: str) -> RawRows:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)


def _separator(start: str, request: Request) -> tuple[str, int]:
    """The separator, and how many lines stand above the table: a `sep=` line, or those above a given header row."""
    separator, is_declared = find_separator(start)
    skipped = max((request.options.header_row or 1) - 1, int(is_declared))
    if skipped and not is_declared:
        separator = find_separator(LINE_END.split(start, skipped)[-1])[0]
    return request.options.separator or separator, skipped


def _escapes_quotes(blocks: Blocks, separator: str, skipped: int) -> bool:
    """Is a quote within a cell written with a backslash? That is so only if the text has no other reading."""

    def is_sound(text: Iterator[str]) -> bool:
        csv.field_size_limit(2**31 - 1)
        try:
            deque(_reader(_from_line(chain.from_iterable(map(_lines, text)), skipped), separator), maxlen=0)
        except csv.Error:
            return False
        return True

    has_any = any('\\"' in block for block in blocks())
    return has_any and not is_sound(blocks()) and is_sound(map(_doubled_quotes, blocks()))


def _doubled_quotes(text: str) -> str:
    return _ESCAPED.sub(lambda found: '""' if found[1] == '"' else found[1], text)


def _with_doubled_quotes(blocks: Blocks) -> Blocks:
    return lambda: map(_doubled_quotes, blocks())


def _sheet(
    sample: list[Record],
    rows: Callable[[], RawRows],
    request: Request,
    separator: str = "",
    start: str = "",
    live: bool = False,
) -> Sheet:
    name, options = request.name, request.options
    if not sample:
        raise SemdbError(f"{name} is empty" if not options.header_row else f"{name} has no row {options.header_row}")
    is_verbatim = _is_marked(start, sample, separator)
    if options.header_row is None and not is_verbatim and sample[0].cells[0] != _OWN_KEY:
        layout = find_layout(sample, request.expect, row_names=start.startswith('"') or separator in ("\t", " "))
        is_named = any(find(layout.headings, [name]) is not None for name in request.expect)
        has_header = is_named or not (
            request.is_stream and holds_data(layout.headings) and _is_like_next(layout, sample)
        )
    else:
        layout, has_header = Layout(sample[0].cells, [], sample[0], sample[0].last), options.header_row != 0
    first_line = layout.end + 1 if has_header else layout.header.first
    below = [record.cells for record in sample if record.first >= first_line]
    size = max(width(row[: len(layout.headings)]) for row in [layout.headings, *below])
    names = list(map(unguard, map(str, layout.headings[:size]))) if has_header else [""] * len(layout.headings)
    sheet = Sheet(request, names, rows, first_line=first_line, separator=separator, sample=below if live else None)
    sheet.has_header, sheet.header_line, sheet.is_verbatim = has_header, layout.header.first, is_verbatim
    sheet.titles = [(separator or ", ").join(record.cells[: width(record.cells)]) for record in layout.above]
    sheet.is_part = bool(sheet.titles) or (options.header_row or 0) > 1
    if sheet.titles:
        shown = ", ".join(map(quoted, sheet.titles[:_TITLES_SHOWN]))
        more = f" and {len(sheet.titles) - _TITLES_SHOWN} more" * (len(sheet.titles) > _TITLES_SHOWN)
        request.tell(f"passed over what stands above the headings: {shown}{more}")
    return sheet


def marked_header(headings: list[str], separator: str) -> str:
    """How semdb begins a file that would otherwise be misread: a `sep=` line, and then every heading in quotes."""
    return f"sep={separator}\n" + separator.join('"' + name.replace('"', '""') + '"' for name in headings) + "\n"


def _is_marked(start: str, sample: list[Record], separator: str) -> bool:
    """Other programs that quote every heading also quote the cells that need no quotes."""
    if separator not in (",", "\t") or not start.startswith(header := marked_header(sample[0].cells, separator)):
        return False
    return not re.match(rf'(?:[^\n"]*{separator})?"[^"\r\n{separator}]+"(?!")', start[len(header) :])


def _is_own(sheet: Sheet) -> bool:
    """semdb wrote it, so it is one table."""
    return sheet.is_verbatim or sheet.headings[0] == _OWN_KEY


def _is_like_next(layout: Layout, sample: list[Record]) -> bool:
    """In `date, 2023, 2024` a word stands over times, so it is a header."""
    below = next((record.cells for record in sample if record.first > layout.end), [])
    pairs = zip(layout.headings, below, strict=False)
    return not any(
        is_time(under) and cell.casefold() not in MISSING and not holds_data([cell]) for cell, under in pairs
    )


def _may_have_second_table(blocks: Iterator[str], sheet: Sheet) -> bool:
    """A quick search for what `SecondTable` starts from: an empty line, a remark, or the first heading again."""
    blank = rf'[ \t"{re.escape(sheet.separator)}]*+\r?\n\s*+\S'
    heading = rf'| *"?{re.escape(sheet.headings[0])}' * bool(sheet.headings[0])
    sign, tail = re.compile(rf"\n(?:{blank}|#{heading})"), ""
    for number, block in enumerate(blocks):
        text = block if "\n" in block else block.replace("\r", "\n")
        rows = text if number else "\n" + text.split("\n", sheet.first_line - 1)[-1]
        if sign.search(tail + rows):
            return True
        tail = "\n" + "\n".join(text.rsplit("\n", 2)[1:])
    return False


def _second_table(sample: list[Record], sheet: Sheet) -> SecondTable:
    header = Record(sheet.header_line, sheet.first_line - 1, sheet.headings if any(sheet.headings) else sheet.header)
    return SecondTable(header, [record for record in sample if record.first >= sheet.first_line])


def _end_of_table(all_records: Iterable[Record], sample: list[Record], sheet: Sheet, request: Request) -> int | None:
    """The table's last line, if another table follows. Unless that is a footer, the user must say which."""
    second, below = _second_table(sample, sheet), (each for each in all_records if each.first >= sheet.first_line)
    if _is_own(sheet) or not any(map(second.is_found, below)):
        return None
    size = 2 + sum(1 for _ in islice(below, _LONGEST_FOOTER))
    is_footer = request.is_stream and size <= _LONGEST_FOOTER and 4 * size < second.end - sheet.first_line
    if request.options.header_row is None and not is_footer:
        raise sheet.error(
            f"a second table begins here; read the first with --header-row {sheet.header_line * sheet.has_header}, "
            f"or this one with --header-row {second.header_line}",
            second.header_line,
        )
    request.tell(f"left out the table that begins at line {second.header_line}, and all below it")
    sheet.is_part = True
    return second.end


class _UpToSecondTable:
    """The raw rows of a pipe, which end with an error where a second table begins."""

    def __init__(self, reader: RawRows, sheet: Sheet, second: SecondTable) -> None:
        self._reader, self._rows, self._sheet, self._second = reader, iter(reader), sheet, second

    @property
    def line_num(self) -> int:
        return self._reader.line_num

    def __iter__(self) -> "_UpToSecondTable":
        return self

    def __next__(self) -> list[str]:
        first, cells = self._reader.line_num + 1, [*map(str.strip, next(self._rows))]
        if (
            first >= self._sheet.first_line
            and any(cells)
            and self._second.is_found(Record(first, self.line_num, cells))
        ):
            raise self._sheet.error("a second table begins here; give one table at a time", self._second.header_line)
        return cells
