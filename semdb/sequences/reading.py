"""Sequences from files and data frames: lines of tokens, lines of characters, and event logs."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from semdb.errors import SemdbError, counted
from semdb.files import LINE_END, TABLES
from semdb.formats.headings import operator_stem
from semdb.sequences.data.attributes import (
    unfit_attributes,
    with_bands,
    with_chosen_attributes,
    without_attributes,
    without_spare,
)
from semdb.sequences.data.lexicon import BOUNDARY, Lexicon
from semdb.sequences.data.log import Log, LogSource
from semdb.sequences.data.raw_lines import LinesOfText
from semdb.sequences.data.spans import SpanTable
from semdb.tabular.headings import fold
from semdb.tabular.options import FOR_TIMES, LogFields, ReadOptions, as_names
from semdb.tabular.readers.kinds import Kind, has_event_headings, looks_like_table
from semdb.tabular.sources import Source
from semdb.values.vectors import Floats, Ints

if TYPE_CHECKING:
    from semdb.tabular.logs.lines import LogSettings
    from semdb.tabular.sheet import Sheet

Names = str | list[str] | tuple[str, ...] | None
RULE_FILES = (".sw", ".swc", ".sw3", ".sw4", ".semdb")
FIELD_OPTIONS = ("message_field", "level_field", "time_field", "keep_field", "mask")  # in the order of `LogFields`
EXACT = " "  # ends the name of an attribute that is read for a clause, so that it can stand beside its own bands
_OTHER_SPACE = re.compile(r"[^\S\x00-\x7f]")
_YEAR_1996, _YEAR_2010 = 820_454_400, 1_262_304_000  # in seconds since 1970
_AT_ONCE = 1 << 19  # characters, so that the work stays in the processor's cache


class Known(NamedTuple):
    """What a model tells of how more data is to be read."""

    session: str | None = None
    window: str | None = None
    templates: Sequence[str] = ()
    attributes: Mapping[str, bool] | None = None  # each with whether it is kept as bands; None if it has no cases
    fields: LogFields = LogFields()  # of structured raw lines
    is_first_edition: bool = False  # its templates are worded as 0.2.0 worded them
    span: tuple[float, float] | None = None  # the first and the last time of its raw logs
    columns: Sequence[str] = ()  # operators of `breaks` clauses; a column that one stands for is read as it is
    seeks_attributes: bool = False  # it chooses its own attributes, so every column that could be one is read

    @property
    def may_lack_years(self) -> bool:
        """Whether the model's times lie where those of a raw log with no year are put."""
        return self.span is not None and _YEAR_1996 <= self.span[0] < _YEAR_2010

    def exact_attributes(self, header: list[str]) -> dict[str, bool]:
        """The attributes to read for `columns`, none of them as bands."""
        return {name + EXACT: False for name in header if any(is_column_of(name, op) for op in self.columns)}


def is_column_of(name: str, op: str) -> bool:
    """Whether an operator stands for a column or an attribute, as `due-date` does for `Due date`."""
    return fold(operator_stem(name.removesuffix(EXACT), 0)) == fold(op)


@dataclass(frozen=True, kw_only=True)
class SequenceOptions(ReadOptions):
    """The options of `semdb learn` that say how its data is read, under the same names.

    A source is an event log if a column is named, or it is a table by its name or its kind. Columns that are not named
    are found, and `time=""` keeps the rows' own order. With a `session` or a `window` it is a raw log. Any other
    source, or any at all with `words` or `characters`, holds one sequence a line.
    """

    characters: bool | None = None
    words: bool | None = None
    case: Names = None
    event: Names = None
    time: Names = None
    order: str | None = None
    newest_first: bool | None = None
    attribute: Names = None
    session: str | None = None
    window: str | None = None
    message_field: str | None = None
    level_field: str | None = None
    time_field: str | None = None
    keep_field: Names = None
    mask: Names = None

    @property
    def asks_for_lines(self) -> bool:
        return bool(self.characters or self.words)

    @property
    def asks_for_table(self) -> bool:
        given = self.case, self.event, self.time, self.order, self.attribute, self.separator, self.header_row
        return any(value is not None for value in given)

    def column_names(self) -> list[str]:
        return [*as_names(self.case), *as_names(self.event), *as_names(self.time)]

    def grouping(self, source: Source, known: Known) -> "LogSettings | None":
        """How the source's lines form cases, if they are those of a raw log. Options that conflict are refused."""
        if source.suffix in RULE_FILES:
            raise SemdbError(f"{source.name} holds rules or a model; sequences are lines of text, or an event log")
        is_table = self.asks_for_table or not source.is_text
        if self.asks_for_lines and is_table:
            raise SemdbError("an event log cannot be read by characters or words")
        if (self.session or self.window) and (self.asks_for_lines or is_table):
            raise SemdbError("--session and --window are for raw log lines, and not for a table or lines of words")
        is_other = self.asks_for_lines or is_table or source.kind is Kind.XES
        is_other |= source.suffix in TABLES and source.suffix not in (".jsonl", ".ndjson")
        if settings := log_settings(self.session, self.window, Known() if is_other else known):
            self.refuse_all_but(("encoding", *FOR_TIMES), f"{source.name} is read as raw log lines")
            self.refuse(["newest_first"], f"{source.name} is read as raw log lines")
            return self.with_fields(settings)
        self.refuse(FIELD_OPTIONS, f"{source.name} is not read as raw log lines, by --session or --window")
        return None

    def with_fields(self, settings: "LogSettings") -> "LogSettings":
        """The settings with the fields and masks that are named here. A model that has read lines keeps to its own."""
        its = settings.fields
        fields = LogFields(
            self.message_field or its.message,
            self.level_field or its.level,
            self.time_field or its.time,
            tuple(sorted({*its.kept, *as_names(self.keep_field)})),
            tuple(dict.fromkeys([*its.masks, *as_names(self.mask)])),
        )
        if settings.are_fields_settled:
            changed = [name for name, new, old in zip(FIELD_OPTIONS, fields, its, strict=True) if new != old]
            self.refuse(changed, "this model's templates are made, and change only if its logs are learned again")
        return settings._replace(fields=fields).checked()

    def finds_table(self, source: Source) -> bool:
        """Is a source that is no raw log an event log? A pipe has no name to tell by, so its headings do."""
        if self.asks_for_lines:
            return False
        is_table = self.asks_for_table or source.kind is not Kind.TEXT or source.suffix in (".json", *TABLES)
        return is_table or (source.is_piped and has_event_headings(source.start))

    def refuse_for_lines(self, source: Source) -> None:
        """Lines of tokens have no columns and no times."""
        self.refuse_all_but(["encoding"], why := f"{source.name} is read as one sequence a line")
        self.refuse(["newest_first"], why)
        if not self.asks_for_lines and source.kind is Kind.TEXT and looks_like_table(source.start):
            raise SemdbError(
                f"{source.name} begins like an event log or a table; name its columns with --case and --event, "
                "or learn it as text with --words"
            )
        if not self.asks_for_lines and source.kind is Kind.TEXT and _looks_like_raw_log(source.start):
            raise SemdbError(
                f"{source.name} begins like a raw log; say how its lines form cases with --window 5m or "
                "--session REGEX, or read it as text, with no secret masked, with --words"
            )


_TIMED_LINE = re.compile(r".{0,60}?\d:\d\d:\d\d\S* .{0,200}[A-Za-z]{2}")
KEYWORDS = tuple(field.name for field in fields(SequenceOptions))


def _looks_like_raw_log(start: str) -> bool:
    """Whether most of the first lines have a time near their start, and words after it."""
    lines = [line for line in start.split("\n", 100)[:100] if line[:1].strip()]
    return 2 * sum(bool(_TIMED_LINE.match(line)) for line in lines) > max(len(lines), 4)


def read_sequences(
    given: Any,
    *,
    known: Known = Known(),  # noqa: B008
    content: bytes | None = None,
    **keywords: Any,
) -> Log:
    """Read a file, standard input for "-", or a data frame. If the file's `content` is given, it is not opened.

    The keywords are those of `SequenceOptions`.
    """
    source = Source(given, options := SequenceOptions(**keywords), content)
    if grouping := options.grouping(source, known):
        return _read_log(source, grouping, known.templates)
    if not options.finds_table(source):
        options.refuse_for_lines(source)
        return read_lines(source.text, source.name, bool(options.characters))
    may_be_arrays = source.kind is Kind.JSON or (source.kind is Kind.TEXT and source.suffix == ".json")
    if may_be_arrays and not options.asks_for_table and (arrays := _read_arrays(source.text, source.name)) is not None:
        options.refuse_for_lines(source)
        return arrays
    return _read_events(source, options, known)


def _read_events(source: Source, options: SequenceOptions, known: Known) -> Log:
    from semdb.tabular.roles.events import EventColumns, read_events

    sheet = source.sheet(options.column_names())
    columns = EventColumns.of(sheet, options.case, options.event, options.time)
    attributes: Any = options.attribute
    if attributes is None and not known.seeks_attributes:
        attributes = known.attributes
    if exact := known.exact_attributes(sheet.header):
        attributes = chosen_attributes(sheet, options, known) | exact
    in_use = known.attributes or {}
    read = read_events(sheet, columns, options.order, options.newest_first, attributes, in_use)
    log = _of_events(read.cases, read.sizes, read.words, read.events, read.times, read.attributes)
    log = with_bands(log, [name for name, is_banded in in_use.items() if is_banded])
    shown = list(dict.fromkeys(name.removesuffix(EXACT) for name in log.attributes))
    if read.other_columns and known.seeks_attributes:  # the model will choose
        shown = [name for name in shown if name in in_use]
    elif read.other_columns:
        log = with_chosen_attributes(without_attributes(log, unfit_attributes(log)), read.other_columns)
        shown = list(without_spare(log).attributes)
    used = read.columns | ({"attributes": ", ".join(shown)} if shown else {})
    return replace(log, source=LogSource(used, None, read.other_columns, options.attribute is not None))


def chosen_attributes(sheet: "Sheet", options: SequenceOptions, known: Known) -> dict[str, bool]:
    """The attributes that the options name, or else the model's, each with whether the model keeps it as bands."""
    is_amount = dict(known.attributes or {})
    if options.attribute is None:
        return is_amount
    named = (sheet.header[sheet.column(name)] for name in as_names(options.attribute))
    return {name: is_amount.get(name, False) for name in named}


def log_settings(session: str | None, window: str | None, known: Known) -> "LogSettings | None":
    """How raw log lines are put into cases: as given, or else as is `known`. None if they are not raw lines."""
    if not (session or window or known.session or known.window):
        return None
    from semdb.tabular.logs.lines import LogSettings

    session, window = (session, window) if session or window else known[:2]
    settings = LogSettings(session, window, known.fields, bool(known.templates), near=known.span).checked()
    return settings._replace(edition=1) if known.is_first_edition else settings


def _of_events(
    names: list[str], lengths: Ints, words: list[str], events: Ints, timestamps: Floats | None, attributes: Any
) -> Log:
    """The log of columns that have a row for each event, case after case."""
    gaps = np.append(0, lengths.cumsum())
    log = Log.of_tokens(["", *words], np.insert(events + 1, gaps, BOUNDARY)).as_first_met()
    return log.with_details(
        names=names,
        timestamps=None if timestamps is None else np.insert(timestamps, gaps, np.nan),
        attributes={name: (values, np.insert(codes, gaps, 0)) for name, (values, codes) in attributes.items()},
    )


def _read_log(source: Source, settings: "LogSettings", templates: Sequence[str]) -> Log:
    """A case's lines stay in the order of the file."""
    from semdb.tabular.logs.lines import NO_SESSION, LogReader

    reader = LogReader(settings, templates, source.options)
    log = reader.read(source.text, name := source.name)
    if not (log.cases or log.passed_over):
        raise SemdbError(f"{name} is empty")
    if not log.cases or (not templates and all(case.startswith(NO_SESSION) for case in log.cases)):
        raise SemdbError(f"{name}: no line matches the session {settings.session!r}")
    if log.passed_over:
        source.note(f"{name}: passed over {counted(log.passed_over, 'line')} that name no session.")
    names, words = Lexicon(), Lexicon()
    groups, events = names.add(log.cases) - 1, words.add(log.templates) - 1
    rows = groups.argsort(kind="stable")
    timestamps = None if np.isnan(log.times).all() else log.times[rows]
    found = _of_events(names.words[1:], np.bincount(groups), words.words[1:], events[rows], timestamps, {})
    lines = LinesOfText(source.text, name, log, reader.found)
    return replace(found, source=LogSource(grouping=reader.found)).with_raw_lines(lines, rows)


def _read_arrays(text: str, name: str) -> Log | None:
    """JSON that is an array of tokens for each sequence."""
    from semdb.tabular.readers.records import documents

    values = [] if text.lstrip()[:1] != "[" else [value for _, value in documents(text, name)]
    if len(values) == 1 and all(isinstance(item, list) for item in values[0]):
        values = values[0]
    if not values or not all(isinstance(line, list) and all(isinstance(x, str) for x in line) for line in values):
        return None
    numbered = {str(number): line for number, line in enumerate(values, 1) if line}
    return Log.of(numbered.values()).with_details(names=list(numbered))


def read_lines(text: str, name: str, characters: bool) -> Log:
    """A sequence for each line that holds anything, named by its number."""
    if "\0" in text:
        raise SemdbError(f"{name} holds binary data, not sequences")
    if not text or text.isspace():
        raise SemdbError(f"{name} holds no sequences")
    if characters:
        numbered = [(number, line) for number, line in enumerate(LINE_END.split(text), 1) if line.strip()]
        return Log.of(line for _, line in numbered).with_details(names=[str(number) for number, _ in numbered])
    return _read_words(LINE_END.sub("\n", text) if "\r" in text else text)


def _read_words(text: str) -> Log:
    """Split as `str.split` does. A line's end is numbered with the words, and comes first, so it is BOUNDARY."""
    table = SpanTable(np.uint8, len(text) * (1 if text.isascii() else 4) + 1)
    tokens, size, start = np.zeros(len(text) + 2, np.int32), 1, 0
    numbers, passed = [], 0
    while start < len(text):
        end = text.find("\n", start + _AT_ONCE) + 1 or len(text)
        part = f"\n{text[start:end].removesuffix(chr(10))}\n"
        data = np.frombuffer((part if part.isascii() else _OTHER_SPACE.sub(" ", part)).encode(), np.uint8)
        is_end, is_word = data == 10, ~((data - 9 < 5) | (data - 28 < 5))
        begins, finishes = is_end.copy(), is_end.copy()
        begins[1:] |= is_word[1:] > is_word[:-1]
        finishes[:-1] |= is_word[:-1] > is_word[1:]
        found = table.number(data, np.flatnonzero(begins), np.flatnonzero(finishes) + 1)
        ends = np.flatnonzero(found == BOUNDARY)
        filled = np.diff(ends) > 1
        found = found[1:] if filled.all() else np.delete(found, np.append(0, ends[1:][~filled]))
        tokens[size : size + len(found)] = found
        numbers.append((np.flatnonzero(filled) + passed + 1).astype(np.int32))
        size, start, passed = size + len(found), end, passed + len(filled)
    words = np.insert(table.items, table.bounds[1:-1], 32)[1:].tobytes().decode().split(" ")
    return Log.of_tokens(words, tokens[:size], numbers=np.concatenate([np.empty(0, np.int32), *numbers]))
