"""Sequences from files and data frames: lines of tokens, lines of characters, and event logs."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from semdb.errors import SemdbError, counted
from semdb.files import LINE_END, STANDARD_INPUT, TABLES, decode, is_frame, note, read_bytes, shown_name, suffix_of_name
from semdb.sequences.data.attributes import with_bands
from semdb.sequences.data.lexicon import BOUNDARY, Lexicon
from semdb.sequences.data.log import Log, LogSource
from semdb.sequences.data.spans import SpanTable
from semdb.tabular.options import NAMES, ReadOptions, as_names
from semdb.tabular.sniffing import LOOKS_LIKE_JSON, has_event_headings, is_binary_or_xml, looks_like_table
from semdb.values.vectors import Floats, Ints

if TYPE_CHECKING:
    from semdb.tabular.log_lines import LogSettings

Names = str | list[str] | tuple[str, ...] | None
RULE_FILES = (".sw", ".swc", ".sw3", ".sw4", ".semdb")
KEYWORDS = (
    "characters",
    "words",
    "case",
    "event",
    "time",
    "order",
    "newest_first",
    "attribute",
    "session",
    "window",
    *NAMES,
)
_OTHER_SPACE = re.compile(r"[^\S\x00-\x7f]")
_AT_ONCE = 1 << 19  # characters, so that the work stays in the processor's cache


class Known(NamedTuple):
    """What a model tells of how more data is to be read."""

    session: str | None = None
    window: str | None = None
    templates: Sequence[str] = ()
    attributes: Mapping[str, bool] | None = None  # each with whether it is kept as bands; None if it has no cases


def read_sequences(
    source: Any,
    *,
    characters: bool = False,
    words: bool = False,
    case: Names = None,
    event: Names = None,
    time: Names = None,
    order: str | None = None,
    newest_first: bool | None = None,
    attribute: Names = None,
    session: str | None = None,
    window: str | None = None,
    known: Known = Known(),  # noqa: B008
    content: bytes | None = None,
    **table_options: Any,
) -> Log:
    """Read a file, standard input for "-", or a data frame. If the file's `content` is given, it is not opened.

    It is an event log if a column is named, or it is a table by its name or its kind. Columns that are not named are
    found, and `time=""` keeps the rows' own order. Any other file, or any at all with `words` or `characters`, holds
    one sequence a line. With a `session` or a `window` it is a raw log. The other keywords are those of `ReadOptions`.
    """
    name, options, is_text = shown_name(source), ReadOptions(**table_options), characters or words
    suffix = ".csv" if is_frame(source) else suffix_of_name(source)
    if suffix in RULE_FILES:
        raise SemdbError(f"{name} holds rules or a model; sequences are lines of text, or an event log")
    roles = {"case": case, "event": event, "time": time, "order": order, "attribute": attribute}
    is_log = any(given is not None for given in (*roles.values(), options.separator, options.header_row))
    if is_text and (is_log or is_frame(source)):
        raise SemdbError("an event log cannot be read by characters or words")
    is_other = is_text or is_log or (suffix in TABLES and suffix not in (".jsonl", ".ndjson"))
    if (session or window) and (is_text or is_log or is_frame(source)):
        raise SemdbError("--session and --window are for raw log lines, and not for a table or lines of words")
    data: Any = None if is_frame(source) else read_bytes(source) if content is None else content
    if data is not None and (is_text or not is_binary_or_xml(data)):
        data = decode(data, name, options.encoding)
        if settings := log_settings(session, window, Known() if is_other else known):
            return _read_log(data, name, settings, known.templates)
        if "\0" in data:
            raise SemdbError(f"{name} holds binary data, not sequences")
        is_json = not is_text and (suffix == ".json" or LOOKS_LIKE_JSON.match(data))
        if is_json and (arrays := _read_arrays(data, name)) is not None:
            return arrays
        if is_text or not (is_log or is_event_log(data, suffix, source == STANDARD_INPUT)):
            if not is_text and looks_like_table(data):
                raise SemdbError(
                    f"{name} begins like an event log or a table; name its columns with --case and --event, "
                    "or learn it as text with --words"
                )
            return _read_lines(data, name, characters)
    from semdb.tabular.events import read_events
    from semdb.tabular.sources import read_sheet

    sheet = read_sheet(source, options, [*as_names(case), *as_names(event), *as_names(time)], content=data)
    log = read_events(
        sheet, options, case, event, time, order, newest_first, known.attributes if attribute is None else attribute
    )
    found = _of_events(log.cases, log.sizes, log.words, log.events, log.times, log.attributes)
    amounts = [name for name, is_banded in (known.attributes or {}).items() if is_banded]
    return with_bands(replace(found, source=LogSource(log.columns)), amounts)


def is_event_log(text: str, suffix: str, is_piped: bool) -> bool:
    """A pipe has no name to tell by, so its headings do."""
    return suffix in (".json", *TABLES) or bool(LOOKS_LIKE_JSON.match(text)) or (is_piped and has_event_headings(text))


def log_settings(session: str | None, window: str | None, known: Known) -> "LogSettings | None":
    """How raw log lines are put into cases: as given, or else as is `known`. None if they are not raw lines."""
    if not (session or window or known.session or known.window):
        return None
    from semdb.tabular.log_lines import LogSettings

    return LogSettings(*((session, window) if session or window else known[:2])).checked()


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


def _read_log(text: str, name: str, settings: "LogSettings", templates: Sequence[str]) -> Log:
    """A case's lines stay in the order of the file."""
    from semdb.tabular.log_lines import LogReader

    log = LogReader(settings, templates).read(text, name)
    if not log.cases:
        raise SemdbError(
            f"{name}: no line matches the session {settings.session!r}" if log.passed_over else f"{name} is empty"
        )
    if log.passed_over:
        note(f"{name}: passed over {counted(log.passed_over, 'line')} that name no session.")
    names, words = Lexicon(), Lexicon()
    groups, events = names.add(log.cases) - 1, words.add(log.templates) - 1
    rows = groups.argsort(kind="stable")
    timestamps = None if np.isnan(log.times).all() else log.times[rows]
    found = _of_events(names.words[1:], np.bincount(groups), words.words[1:], events[rows], timestamps, {})
    return replace(found, source=LogSource(grouping=settings))


def _read_arrays(text: str, name: str) -> Log | None:
    """JSON that is an array of tokens for each sequence."""
    from semdb.tabular.records import documents

    values = [] if text.lstrip()[:1] != "[" else [value for _, value in documents(text, name)]
    if len(values) == 1 and all(isinstance(item, list) for item in values[0]):
        values = values[0]
    if not values or not all(isinstance(line, list) and all(isinstance(x, str) for x in line) for line in values):
        return None
    numbered = {str(number): line for number, line in enumerate(values, 1) if line}
    return Log.of(numbered.values()).with_details(names=list(numbered))


def _read_lines(text: str, name: str, characters: bool) -> Log:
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
