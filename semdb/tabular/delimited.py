"""CSV and TSV as people and spreadsheets save them; and the same layouts in a workbook's grid."""

import csv
import io
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import chain, islice

from semdb.errors import SemdbError
from semdb.files import LINE_END
from semdb.tabular.csv_writer import unguard
from semdb.tabular.headings import find
from semdb.tabular.layout import SAMPLE, Layout, Record, find_layout, find_separator, holds_data, records, width
from semdb.tabular.numbers import MISSING
from semdb.tabular.options import ReadOptions
from semdb.tabular.sheet import Numbered, RawRows, Sheet
from semdb.tabular.times import is_time

LONGEST_LINE = 1 << 24
_BLOCK = 1 << 18  # characters
_LINES_IN_A_CELL = 100  # of a live stream


def text_sheet(text: str, name: str, options: ReadOptions, expect: Collection[str], header_optional: bool) -> Sheet:
    sheet = blocks_sheet(lambda: _blocks(text, name), name, options, expect, header_optional)
    sheet.is_guarded = "'" in text or "```" in text
    return sheet


def blocks_sheet(
    blocks: Callable[[], Iterator[str]], name: str, options: ReadOptions, expect: Collection[str], header_optional: bool
) -> Sheet:
    """`blocks` gives the text from its start, some whole lines at a time."""

    def lines() -> Iterator[str]:
        return chain.from_iterable(map(_lines, blocks()))

    def rows() -> RawRows:
        return _reader(lines(), separator)

    start = "".join(islice(blocks(), 4))[: 4 * _BLOCK]
    separator, sample = _sample(start, lines(), options)
    return _sheet(name, sample, rows, options, expect, header_optional, separator, start).take_sample()


def live_sheet(
    blocks: Iterator[str], name: str, options: ReadOptions, expect: Collection[str], header_optional: bool
) -> Sheet:
    """Read no further than it takes to see a row of data, since a live stream's next line may be far off."""
    text, separator, sample = "", ",", list[Record]()
    for block in blocks:
        separator, sample = _sample(text := text + block, _lines(text), options)
        below = sample[not header_optional :]
        if (any(holds_data(record.cells) for record in below) or len(sample) > 5) and sample[-1].last >= (
            options.header_row or 0
        ):
            break
    arrived = filled = 0

    def noted(block: str) -> Iterator[str]:
        nonlocal arrived, filled
        lines = _lines(block)
        filled = max((arrived + n for n, line in enumerate(lines, 1) if line.strip(' \t\r\n,;|"')), default=filled)
        arrived += len(lines)
        yield from lines
        if header_optional and arrived - sheet.line > _LINES_IN_A_CELL:  # or it would take in all that comes
            raise sheet.error(f"a quote has not ended after {_LINES_IN_A_CELL} lines", sheet.line + 1)

    reader = _reader(chain.from_iterable(map(noted, chain([text], blocks))), separator)
    sheet = _sheet(name, sample, lambda: reader, options, expect, header_optional, separator, text, live=True)
    sheet.caught_up = lambda: sheet.line >= filled
    return sheet


def grid_sheet(
    grid: list[list[str]], name: str, options: ReadOptions, expect: Collection[str], header_optional: bool
) -> Sheet:
    filled = (Record(n, n, row) for n, row in enumerate(grid, 1) if any(row) and n >= (options.header_row or 0))
    sample = list(islice(filled, SAMPLE))
    return _sheet(name, sample, lambda: Numbered(enumerate(grid, 1)), options, expect, header_optional).take_sample()


def _blocks(text: str, name: str) -> Iterator[str]:
    start = 0
    while start < len(text):
        end = found.end() if (found := LINE_END.search(text, start + _BLOCK)) else len(text)
        if end - start > LONGEST_LINE + _BLOCK:
            raise SemdbError(f"{name} has a line of over {LONGEST_LINE >> 20} MB, so is not a table")
        yield text[start:end]
        start = end


def _lines(text: str) -> list[str]:
    return io.StringIO(text, newline="").readlines()


def _reader(lines: Iterable[str], separator: str) -> RawRows:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)


def _sample(start: str, lines: Iterable[str], options: ReadOptions) -> tuple[str, list[Record]]:
    skipped = max((options.header_row or 1) - 1, find_separator(start[:100])[1])
    separator, declared = find_separator(start)
    if skipped and not declared:
        separator = find_separator(LINE_END.split(start, skipped)[-1])[0]
    separator = options.separator or separator
    lines = chain(["\n"] * skipped, islice(lines, skipped, None))
    return separator, list(islice(records(lines, separator), SAMPLE))


def _sheet(
    name: str,
    sample: list[Record],
    rows: Callable[[], RawRows],
    options: ReadOptions,
    expect: Collection[str],
    header_optional: bool,
    separator: str = "",
    text: str = "",
    live: bool = False,
) -> Sheet:
    if not sample:
        raise SemdbError(f"{name} is empty" if not options.header_row else f"{name} has no row {options.header_row}")
    if options.header_row is None:
        layout = find_layout(sample, expect, row_names=text.startswith('"') or separator in ("\t", " "))
        is_named = any(find(layout.headings, [name]) is not None for name in expect)
        has_header = is_named or not (header_optional and holds_data(layout.headings) and _is_like_next(layout, sample))
    else:
        layout, has_header = Layout(sample[0].cells, [], sample[0], sample[0].last), options.header_row > 0
    first_line = layout.end + 1 if has_header else layout.header.first
    below = [record.cells for record in sample if record.first >= first_line]
    size = max(width(row[: len(layout.headings)]) for row in [layout.headings, *below])
    names = list(map(unguard, layout.headings[:size])) if has_header else [""] * len(layout.headings)
    sheet = Sheet(name, names, rows, first_line=first_line, separator=separator, sample=below if live else None)
    sheet.has_header, sheet.header_line = has_header, layout.header.first
    sheet.titles = [(separator or ", ").join(record.cells[: width(record.cells)]) for record in layout.above]
    return sheet


def _is_like_next(layout: Layout, sample: list[Record]) -> bool:
    """In `date, 2023, 2024` a word stands over times, so it is a header."""
    below = next((record.cells for record in sample if record.first > layout.end), [])
    pairs = zip(layout.headings, below, strict=False)
    return not any(
        is_time(under) and cell.casefold() not in MISSING and not holds_data([cell]) for cell, under in pairs
    )
