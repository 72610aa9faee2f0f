"""How a model's cases are stored: as `case-events` rules, and in a snapshot.

Cases with neither times nor attributes would only repeat the model's lines, so a file names the line of each.
"""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from semdb.sequences.data.attributes import attribute_ket, read_attribute
from semdb.sequences.data.corpus import Corpus, narrowed
from semdb.sequences.data.log import NO_CASES, Event, Log, Status
from semdb.sequences.settings import CASE, LINE, line_number
from semdb.store.context import Context
from semdb.values import Sequence, escape, unescape
from semdb.values.labels import SEPARATOR
from semdb.values.vectors import Floats, Ints

TIME = "time"
_MICROSECONDS_A_DAY = 86_400 * 10**6
_OF_LINE = f"{LINE}{SEPARATOR}"
_MARKS = {Status.OPEN: "case: still open", Status.SEEMS_ENDED: "case: seems ended"}  # a finished case has none
_STATUS_OF_MARK = {mark: status for status, mark in _MARKS.items()}


def case_texts(cases: Log) -> Iterator[str]:
    """Each case as a value: `|pay> + |time: 2025-01-06 18:01:00> + |resource: Bo> . ...`, and last its status."""
    events = np.array([f"|{escape(word)}>" for word in cases.words], object)[cases.tokens]
    timed = np.flatnonzero(~np.isnan(cases.timestamps))
    events[timed] += np.array([f" + |{TIME}: {moment}>" for moment in moments(cases.timestamps[timed])], object)
    for name, (values, codes) in cases.attributes.items():
        events += np.array([f" + |{attribute_ket(name, value)}>" if value else "" for value in values], object)[codes]
    for (start, end), status in zip(pairwise(cases.starts.tolist()), cases.statuses.tolist(), strict=True):
        text = " . ".join(events[start : end - 1])
        yield f"{text} . |{_MARKS[status]}>" if status in _MARKS else text


def line_texts(numbers: Ints) -> Iterator[str]:
    """Each case as a value that names its line: `|line: 7>`."""
    return (f"|{_OF_LINE}{number}>" for number in numbers.tolist())


def moments(timestamps: Floats) -> list[str]:
    """Timestamps as `2025-01-06 18:01:00`, with a fraction of a second only where there is one."""
    days, clocks = np.divmod(np.round(timestamps * 1e6).astype(np.int64), _MICROSECONDS_A_DAY)
    # Many times share a day, a clock or a fraction, so each of those is spelled once.
    dates = spelled(days, lambda day: str(np.datetime64(day, "D")))
    clock_texts = spelled(clocks // 10**6, lambda s: f" {s // 3600:02}:{s // 60 % 60:02}:{s % 60:02}")
    texts = dates + clock_texts
    if (fractions := clocks % 10**6).any():
        texts += spelled(fractions, lambda fraction: f".{fraction:06}".rstrip("0").removesuffix("."))
    return list(texts.tolist())


def spelled(numbers: Ints, spell: Callable[[int], str]) -> Any:
    """The text of each number, in an array of objects. `spell` is called once for each distinct number."""
    distinct, places = np.unique(numbers, return_inverse=True)
    return np.array(list(map(spell, distinct.tolist())), object)[places]


def read_cases(context: Context, labels: list[str], variants: Log) -> Log:
    """The cases that are written as rules on these labels. One that names a line which is gone is left out."""
    numbers = np.array([_line_named(context, label) for label in labels], np.int32)
    by_line, spelled = np.flatnonzero(np.isin(numbers, variants.numbers)), np.flatnonzero(numbers == 0)
    parts = [
        _cases_of_lines(variants, numbers[by_line], [unescape(labels[row]) for row in by_line.tolist()]),
        _read_spelled(context, [labels[row] for row in spelled.tolist()]),
    ]
    return Log.joined(parts).take(np.append(by_line, spelled).argsort())


def _line_named(context: Context, label: str) -> int:
    """The number in a rule such as `|line: 7>`, or else 0."""
    text = str(context.tables[CASE].entry(label))
    return line_number(text[1:-1].removeprefix(_OF_LINE)) if text.startswith(_OF_LINE, 1) else 0


def _cases_of_lines(variants: Log, numbers: Ints, names: list[str]) -> Log:
    traces = variants.take(variants.numbers.searchsorted(numbers))
    return traces.with_counts(np.ones(len(traces))).with_details(names)


def _read_spelled(context: Context, labels: list[str]) -> Log:
    cases, statuses = [], []
    for label in labels:
        try:
            elements = _elements(context, label)
            is_marked = len(elements) > 1 and len(elements[-1]) == 1 and elements[-1][0] in _STATUS_OF_MARK
            statuses.append(_STATUS_OF_MARK[elements.pop()[0]] if is_marked else Status.FINISHED)
            cases.append(list(map(_event, elements)))
        except ValueError as error:
            wanted = "must be events such as |pay> + |time: 2025-01-06 18:01:00>"
            raise context.fault(CASE, label, f"{wanted}: {error}") from None
    return Log.of_events(list(map(unescape, labels)), cases).with_details(statuses=np.array(statuses, np.uint8))


def _elements(context: Context, label: str) -> list[list[str]]:
    """The labels in each element of a case's rule. Text as semdb writes it is split, which is quicker than parsing."""
    text = context.tables[CASE].entry(label)
    if isinstance(text, str):
        elements = [element.split("> + |") for element in text[1:-1].split("> . |")]
        if sum(map(len, elements)) == text.count("|"):
            return elements
    rule = context.tables[CASE].rule(label)
    if not isinstance(rule, Sequence):
        raise ValueError("it is a stored rule")
    if not rule:
        raise ValueError("it is empty")
    return list(map(list, rule))


def _event(labels: list[str]) -> Event:
    words = [label for label in labels if SEPARATOR not in label]
    if len(words) != 1:
        raise ValueError("each element must hold one event")
    attributes = dict(read_attribute(label) for label in labels if SEPARATOR in label)
    moment = attributes.pop(TIME, None)
    timestamp = np.datetime64(moment, "us").astype(np.int64).item() / 1e6 if moment else np.nan
    return unescape(words[0]), timestamp, attributes


def cases_to_state(cases: Log, line_numbers: Ints | None = None) -> list[Any]:
    """What a snapshot keeps of the cases: their events or, if these are given, the numbers of their lines."""
    if line_numbers is not None:
        return [cases.names, narrowed(line_numbers)]
    attributes = [[name, values, narrowed(codes)] for name, (values, codes) in cases.attributes.items()]
    timestamps = None if np.isnan(cases.timestamps).all() else cases.timestamps
    return [cases.names, cases.words, narrowed(cases.tokens), timestamps, attributes, cases.statuses]


def cases_from_state(state: Any, corpus: Corpus) -> Log:
    """Undo `cases_to_state`. A ValueError means that the arrays do not agree."""
    if len(state) == 2:
        names, numbers = state
        if len(names) != len(numbers) or not np.isin(numbers, corpus.variants.numbers).all():
            raise ValueError
        return _cases_of_lines(corpus.variants, numbers, names).tidy()
    names, words, tokens, timestamps, listed, statuses = state
    attributes = {name: (values, codes.astype(np.int32)) for name, values, codes in listed}
    cases = Log.of_tokens(words, tokens).with_details(names, timestamps, attributes, statuses.astype(np.uint8))
    for values, codes in [(words, tokens), *attributes.values()]:
        if len(codes) != len(cases.timestamps) or not 0 <= codes.min() <= codes.max() < len(values):
            raise ValueError
    if not len(names) == len(statuses) == len(cases) or statuses.max(initial=0) > max(Status):
        raise ValueError
    return cases if len(cases) else NO_CASES
