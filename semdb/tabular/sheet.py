"""A table from any source, as rows of cells, with what its source declares."""

import contextlib
import csv
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from itertools import islice
from operator import itemgetter
from typing import NamedTuple, Protocol

from semdb.caching import cached_property
from semdb.errors import SemdbError, quoted
from semdb.tabular import headings
from semdb.tabular.guarding import unguard
from semdb.tabular.numbers import MISSING, BadCell, NumberReader, is_number, shown_mark, split_unit
from semdb.tabular.request import Request
from semdb.tabular.time_shapes import ZEROS

SAMPLE = 100  # rows, from which a table's layout and the parts of its columns are found
_MOSTLY = 0.9  # of a column's distinct cells are numbers, if it is one of numbers with a few slips
_PART = 65_536  # rows
_MOST_BAD_ROWS = 10  # running; more are no mishap, but another table or a wrong header


class RawRows(Protocol):
    """Rows as a reader gives them, in the manner of `csv.reader`."""

    @property
    def line_num(self) -> int: ...

    def __iter__(self) -> Iterator[Sequence[str]]: ...


class Numbered:
    """Rows that come with the numbers of their lines."""

    def __init__(self, rows: Iterable[tuple[int, Sequence[str]]]) -> None:
        self._rows, self.line_num = rows, 0

    def __iter__(self) -> Iterator[Sequence[str]]:
        for line, row in self._rows:
            self.line_num = line
            yield row


class BadRow(list[str]):
    """Stands among raw rows for a line that could not be read. It is too wide, so good rows need no test for it."""

    def __init__(self, width: int, error: SemdbError) -> None:
        super().__init__(["?"] * (width + 1))
        self.error = error


class Declared(NamedTuple):
    """The columns that a format itself names as the parts of an event. Its rows are in the order of their events."""

    case: list[int]
    event: list[int]
    time: list[int]
    unsaid: dict[int, str]  # for a column of the event, the usual cell that is left out of the event's name


class Sheet:
    """A table. Iterating gives each row, as a list of trimmed cells as long as `header`.

    Only a live pipe cannot begin again. `rows` gives the raw rows from the top, of which those before `first_line` are
    not data. With a `unit`, such as "record", places are not lines. A live sheet is given its `sample`.
    """

    def __init__(
        self,
        request: Request,
        headings_given: list[str],
        rows: Callable[[], RawRows],
        *,
        first_line: int = 1,
        unit: str = "",
        separator: str = "",
        sample: list[list[str]] | None = None,
    ) -> None:
        width = len(headings_given)
        self.name, self.options, self.tell = request.name, request.options, request.tell
        self.first_line = first_line
        self.headings = headings_given  # as the source has them
        self.header = headings.distinct(headings_given)  # a name of its own for each column
        self.sample = [(row + [""] * width)[:width] for row in sample or ()]  # the first rows, for choosing columns
        self.line = 0  # of the latest row

        # How the text was laid out.
        self.separator = separator  # empty unless the source is CSV
        self.is_guarded = bool(separator)  # cells may have the apostrophes that `guarding.guard` adds
        self.is_verbatim = False  # semdb wrote it, and marked its cells to be taken as they are spelled
        self.has_header, self.header_line = True, 0
        self.titles: list[str] = []  # what was passed over above the rows
        self.is_part = False  # the text holds more than this table

        # What the source declares.
        self.declared: Declared | None = None
        self.keys: list[int] = []  # the columns that tell series apart
        self.inherited: set[int] = set()  # columns that are not the rows' own, but those of the records around them

        self.is_live = sample is not None
        self.caught_up: Callable[[], bool] = lambda: False  # whether the next row would have to be waited for
        self._rows, self._unit = rows, unit
        self._on_bad_row: Callable[[SemdbError], None] | None = None
        self._last_bad_line = 0

    def without_header(self, names: list[str]) -> None:
        """Take the row of headings for data."""
        self.headings = self.header = names
        self.first_line, self.has_header = self.header_line or self.first_line, False

    def take_sample(self) -> "Sheet":
        self.sample = list(islice(self._scan(), SAMPLE)) if not self.is_live else self.sample
        return self

    def pass_over_bad_rows(self, on_bad_row: Callable[[SemdbError], None]) -> None:
        """From now on, a bad line among good ones is told of once, and given as a row of empty cells."""
        if self.sample:
            self._on_bad_row = on_bad_row
            self.take_sample()

    def __iter__(self) -> Iterator[list[str]]:
        reader, last_bad_line, running = self._rows(), 0, 0
        raws = iter(reader)
        while error := (yield from self._until_bad_row(raws, reader)):
            last_bad_line, running = self.line, running + 1 if self.line == last_bad_line + 1 else 1
            if not self._on_bad_row or running > _MOST_BAD_ROWS:
                raise error
            if self.line > self._last_bad_line:
                self._last_bad_line = self.line
                self._on_bad_row(error)
            yield [""] * len(self.header)

    def _until_bad_row(
        self, raws: Iterator[Sequence[str]], reader: RawRows
    ) -> Generator[list[str], None, SemdbError | None]:
        width, strip, is_guarded, first = len(self.header), str.strip, self.is_guarded, self.first_line
        is_text = bool(self.separator)  # other readers trim their cells, since trimming here would lose their types
        line = reader.line_num
        try:
            for raw in raws:
                self.line = line = reader.line_num
                if line >= first and any(row := [*map(strip, raw)] if is_text else [*raw]):
                    if is_guarded:
                        if row[0] == "```":
                            continue
                        row = [unguard(cell) if cell[:1] == "'" else cell for cell in row]
                    if len(row) > width and any(row[width:]):
                        return raw.error if isinstance(raw, BadRow) else self._too_wide(row)
                    yield row if len(row) == width else row[:width] + [""] * (width - len(row))
        except csv.Error as fault:
            self.line = line + 1
            cause = "a quoted cell does not end with a quote just before the separator"
            error = self.error(f'{cause}; a quote inside a cell is written twice, as ""')
            if reader.line_num > self.line or "end of data" in str(fault):  # an open quote: later rows are lost in it
                raise error from fault
            return error
        return None

    def _too_wide(self, row: list[str]) -> SemdbError:
        way_out = f"a cell that holds {self.separator!r} needs quotes around it, and " * bool(self.separator)
        return self.error(
            f"this row has {len(row)} cells but the table has {len(self.header)} columns; "
            f"{way_out}--header-row names the header's line"
        )

    def _scan(self) -> Iterator[list[str]]:
        """The rows from the top, for evidence. A bad one ends them, and is reported when it is reached."""
        line = self.line
        try:
            with contextlib.suppress(SemdbError):
                yield from self.sample if self.is_live else self
        finally:
            self.line = line

    def cells(self, *columns: int) -> list[list[str]]:
        """These columns, as far as they can be known now."""
        whole: list[list[str]] = [[] for _ in columns]
        for part in self.parts(*columns):
            for cells, more in zip(whole, part, strict=True):
                cells += more
        return whole

    def parts(self, *columns: int, size: int = _PART) -> Iterator[list[list[str]]]:
        """As `cells`, `size` rows at a time."""
        rows = map(itemgetter(*columns, columns[0]), (row for row in self._scan() if row != self.headings))
        while part := list(islice(rows, size)):
            yield [list(map(itemgetter(at), part)) for at in range(len(columns))]

    def place(self, line: int | None = None) -> str:
        line = self.line if line is None else line
        return f"{self.name}: {self._unit} {line}" if self._unit else f"{self.name}:{line}"

    def error(self, cause: str, line: int | None = None) -> SemdbError:
        """Make an error that names the file and a line: by default the latest row's."""
        return SemdbError(f"{self.place(line)}: {cause}")

    def cell_error(self, columns: Sequence[int], cause: object, line: int | None = None) -> SemdbError:
        return self.error(f"in column {' and '.join(quoted(self.header[column]) for column in columns)}, {cause}", line)

    def find(self, *names: str) -> int | None:
        return headings.find(self.header, names)

    def column(self, name: str) -> int:
        return headings.column(self.header, name, self.name)

    def number_reader(self, column: int, decimal: str | None = None, **options: str) -> NumberReader:
        """A reader of the column's numbers, which may ask its other cells and its neighbours for their decimal mark."""
        decimal = decimal or self.options.decimal
        return NumberReader(decimal, lambda: self.cells(column)[0], self.separator != ";", self.usual_mark, **options)

    def numbers(self, column: int, decimal: str | None = None, **options: str) -> Callable[[str], float]:
        """Give a `NumberReader` for the column, whose errors name the file, line and column."""
        read = self.number_reader(column, decimal, **options)

        def read_cell(cell: str) -> float:
            try:
                return read(cell)
            except BadCell as error:
                raise self.cell_error([column], error) from error

        return read_cell

    def usual_mark(self) -> str | None:
        """The one decimal mark that the columns of numbers show. Semicolons with dotted dates go with a comma."""
        return self._usual_mark

    @cached_property
    def _usual_mark(self) -> str | None:
        marks: set[str | None] = set()
        for column in zip(*self.sample, strict=True):
            cells = {cell for cell in column if cell.casefold() not in MISSING}
            numbers = [cell for cell in cells if is_number(split_unit(cell)[0])]
            if len(numbers) > _MOSTLY * len(cells):  # a list such as 1,5 among lists such as 2,3,4 shows nothing
                marks.update(mark for cell in numbers if (mark := shown_mark(cell)) and mark in cell)
        if marks:
            return marks.pop() if len(marks) == 1 else None
        is_dotted = any(cell.translate(ZEROS).startswith("00.00.00") for row in self.sample for cell in row)
        return "," if self.separator == ";" and is_dotted else None
