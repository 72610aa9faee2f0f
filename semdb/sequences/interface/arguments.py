"""What a Python caller gives a model, as sequences: text, lists, data frames, and events with their times."""

import math
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from itertools import islice
from numbers import Real
from typing import Any

import numpy as np

from semdb.errors import SemdbError, UnreadableToken, did_you_mean, quoted
from semdb.files import is_frame
from semdb.sequences.data.corpus import Corpus
from semdb.sequences.data.lexicon import BOUNDARY
from semdb.sequences.data.log import Log
from semdb.sequences.data.raw_lines import RawLine
from semdb.sequences.interface.tokens import Tokens, words_of
from semdb.sequences.reading import KEYWORDS, log_settings, read_sequences
from semdb.sequences.settings import SESSION, WINDOW, grouping_of
from semdb.sequences.stored.edits import learned_of
from semdb.sequences.stored.learning import known_of
from semdb.store.context import Context

Many = Iterable[Tokens] | Log
Attributes = Mapping[str, str | float] | None  # the latest value of each of a case's attributes


def prefix_words(corpus: Corpus, prefix: Tokens) -> list[str]:
    """The words of a prefix. Text that is a learned token, or such tokens with commas, is not split at its spaces."""
    if isinstance(prefix, str) and " " in prefix.strip():
        for words in ([prefix.strip()], prefix.strip().split(", ")):
            if all(map(corpus.knows, words)):
                return words
    return words_of(prefix)


def prefix_of(context: Context, corpus: Corpus, prefix: Tokens) -> list[str]:
    """The words of a prefix or, for a model of a raw log, the templates of its lines."""
    is_raw = SESSION in context.tables or WINDOW in context.tables  # quick, as a prediction takes microseconds
    if is_raw and any(grouping_of(context)):
        return log_of_raw_lines(context, [prefix]).lines[0]
    return prefix_words(corpus, prefix)


def one_sequence(context: Context, tokens: Tokens) -> Log:
    """The log of one sequence, which for a model of a raw log may be raw lines."""
    if any(grouping_of(context)):
        return log_of_raw_lines(context, [tokens], with_times=True)
    return Log.of([prefix_words(learned_of(context).corpus, tokens)])


def log_of_raw_lines(context: Context, cases: Iterable[Tokens], with_times: bool = False) -> Log:
    """For a model of a raw log, the cases that are raw lines or their text. A learned template stays as it is.

    The lines keep their times only `with_times`, and if each has one.
    """
    corpus = learned_of(context).corpus
    given = [_lines_of(corpus, case) for case in cases]
    if all(corpus.knows(line) for case in given for line in case):
        return Log.of(given)
    from semdb.tabular.logs.lines import LogReader
    from semdb.tabular.logs.records import with_second_lines

    known = known_of(context)
    settings, is_known = log_settings(None, None, known), set(known.templates).__contains__
    assert settings
    # A line of text for each entry, so a record of several lines is told by its first. Cases are a blank line apart.
    lines = [line for case in given for line in (*case, "")]
    text = "\n".join(
        "" if is_known(line) else with_second_lines(line).strip("\r\n").partition("\n")[0] for line in lines
    )
    found, times = LogReader(settings, known.templates).templates_of(text + "\n")
    templates = iter([line if is_known(line) else found.get(row) for row, line in enumerate(lines)])
    traces, raw_lines = list[list[str]](), list[RawLine]()
    for case in given:
        events = {row: template for row, template in enumerate(islice(templates, len(case) + 1)) if template}
        traces.append(list(events.values()))
        raw_lines += (RawLine(case[row].strip("\r\n"), "", row + 1, settings) for row in events)
    log = Log.of(traces).with_raw_lines(raw_lines, np.arange(len(raw_lines)))
    if not (with_times and len(times) == len(raw_lines) and np.isfinite(times).all()):
        return log
    timestamps = np.full(len(log.tokens), np.nan)
    timestamps[log.tokens != BOUNDARY] = times
    return log.with_details([f"given {number}" for number in log.names], timestamps)  # no learned case's names


def _lines_of(corpus: Corpus, case: Tokens) -> list[str]:
    if not isinstance(case, str):
        return words_of(case)
    words = prefix_words(corpus, case)
    return words if all(map(corpus.knows, words)) else case.splitlines()


def attribute_values(context: Context, attributes: Attributes) -> dict[str, str]:
    """A case's attributes as the model keeps them: as text, and amounts as their bands."""
    if attributes is None:
        return {}
    if not (isinstance(attributes, Mapping) and all(isinstance(value, str | Real) for value in attributes.values())):
        raise SemdbError(f"attributes are a dict of texts or numbers, like {{'tier': 'gold'}}, not {attributes!r:.80}")
    is_amount = known_of(context).attributes or {}
    for name in attributes:
        if name not in is_amount:
            way_out = did_you_mean(str(name), is_amount) or f"; it has {', '.join(map(quoted, is_amount)) or 'none'}"
            raise SemdbError(f"the model has no attribute {quoted(str(name))}{way_out}")
    from semdb.tabular.cells import text_of
    from semdb.tabular.roles.attributes import as_bands

    texts = {name: text_of(value).strip() for name, value in attributes.items()}
    return {name: as_bands([text])[0] if is_amount[name] else text for name, text in texts.items()}


def checked_options(options: dict[str, Any]) -> dict[str, Any]:
    """Keywords that say how a source is read, or an error for one that does not."""
    for name in options.keys() - set(KEYWORDS):
        raise SemdbError(f"{quoted(name)} is no option for reading{did_you_mean(name, KEYWORDS)}")
    return options


def frame_sequences(context: Context, given: Any, columns: dict[str, Any], to_learn: bool = False) -> Log | None:
    """The cases of what is given, if it is a data frame."""
    wrong = [name for name in columns if name not in KEYWORDS or not is_frame(given)]
    if wrong:
        raise SemdbError(f"'{wrong[0]}' is no option here; a data frame takes case, event, time and attribute")
    return read_sequences(given, known=known_of(context, to_learn), **columns) if is_frame(given) else None


@contextmanager
def many_sequences(context: Context, lines: Many, verb: str) -> Iterator[Log]:
    """The log of the sequences that were given to the method `verb`, as a context manager.

    Within its block, the error of a token that the encoder cannot read also names the token's sequence.
    """
    log = _as_log(context, lines, verb)
    try:
        yield log
    except UnreadableToken as error:
        if error.token not in log.words:
            raise
        raise error.at(f"sequence {log.first_with(error.token) + 1}") from None


def _as_log(context: Context, lines: Many, verb: str) -> Log:
    if isinstance(lines, Log):
        return lines
    if (framed := frame_sequences(context, lines, {}, to_learn=verb == "learn")) is not None:
        return framed
    if isinstance(lines, Iterable) and not isinstance(lines, str | Mapping):
        if any(grouping_of(context)):
            return log_of_raw_lines(context, lines, with_times=verb not in ("learn", "forget"))
        return Log.of(map(words_of, lines))
    if verb == "evaluate":
        raise SemdbError("evaluate takes a list of sequences")
    raise SemdbError(f"{verb}_many takes a list of sequences; {verb} takes one")


def one_case(context: Context, case: Any, attributes: dict[str, str]) -> Log:
    """The log of one case, which is given as tokens, as raw lines, or as pairs of an event and its time."""
    if is_frame(case):
        raise SemdbError("outlook takes one case; predict takes a data frame")
    steps: Any = list(case) if isinstance(case, Iterable) and not isinstance(case, str | bytes | Mapping) else case
    if not _are_pairs(steps):
        log = one_sequence(context, steps)
        return Log.of_events(["1"], [[(event, np.nan, attributes) for event in log.lines[0]]]) if attributes else log
    events = words_of([event for event, _ in steps])
    if any(grouping_of(context)):
        events = [lines[0] if lines else "*" for lines in log_of_raw_lines(context, ([x] for x in events)).lines]
    timestamps = np.array([moment(time) for _, time in steps], float)
    order = range(len(timestamps)) if np.isnan(timestamps).any() else timestamps.argsort(kind="stable")
    return Log.of_events(["1"], [[(events[at], timestamps[at], attributes) for at in order]])


def _are_pairs(steps: Any) -> bool:
    is_filled_list = isinstance(steps, list) and bool(steps)
    return is_filled_list and all(isinstance(step, tuple | list) and len(step) == 2 for step in steps)


def moment(time: Any) -> float | None:
    """A time as seconds since 1970, from those, a datetime, a text or "now". One with no zone is the log's own."""
    if time is None:
        return None
    if isinstance(time, str) and time == "now":
        return datetime.now(UTC).timestamp()
    from semdb.tabular.times import TimeReader

    try:
        seconds = float(time if isinstance(time, Real) else TimeReader()([str(time)]).item())
    except SemdbError:
        seconds = math.nan
    if not math.isfinite(seconds):
        raise SemdbError(f"{time!r:.80} cannot be read as a time; write it like 2025-01-31 or '2025-01-31 14:00'")
    return seconds
