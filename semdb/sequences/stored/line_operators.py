"""The operators of a raw log's events: `level`, `text`, `source-line`, and a record's fields.

Each is given to the log as an attribute, so that `CaseViews` shows it as it does an event log's columns.
"""

import re
from collections.abc import Callable, Collection
from functools import lru_cache

import numpy as np

from semdb.sequences.data.lexicon import Lexicon
from semdb.sequences.data.log import Attribute, Log
from semdb.sequences.data.raw_lines import RawLine
from semdb.sequences.reading import EXACT, is_column_of
from semdb.sequences.settings import LEVEL, LINE_OPERATORS, NAME_TAKEN, SOURCE_LINE, TEXT

_MOST_NAMES = 1024  # of operators or of fields, that are remembered


def line_attributes(log: Log, ops: Collection[str] = LINE_OPERATORS) -> dict[str, Attribute]:
    """The attribute of each of the `LINE_OPERATORS` that is among `ops`.

    A model keeps no raw lines, so there the text of an event is its template, and it has no source line.
    """
    from semdb.tabular.logs.messages import level_of

    levels, level_of_token = _as_attribute(list(map(level_of, log.words)))
    found = {
        LEVEL: (levels, level_of_token[log.tokens]),
        TEXT: (log.words, log.tokens),
        SOURCE_LINE: log.attribute(SOURCE_LINE),
    }
    if log.has_raw_lines and (TEXT in ops or SOURCE_LINE in ops):
        lines = _raw_lines(log)
        if TEXT in ops:
            words = map(log.words.__getitem__, log.tokens.tolist())
            found[TEXT] = _as_attribute([line.text if line else word for line, word in zip(lines, words, strict=True)])
        if SOURCE_LINE in ops:
            found[SOURCE_LINE] = _as_attribute([line.place if line else "" for line in lines])
    return {op: attribute for op, attribute in found.items() if op in ops}


def field_attributes(log: Log, ops: Collection[str]) -> dict[str, Attribute]:
    """The attribute of each operator that stands for a field of some line, under its name and `EXACT`."""
    if not (ops and log.has_raw_lines):
        return {}
    lines, found = _raw_lines(log), {}
    for op in ops:
        name = op.removesuffix(NAME_TAKEN)
        is_its_name = _test_of_names(name)
        # Parsing is slow, so it is tried only on lines that have the longest word of the name.
        word = max(re.findall(r"[^\W_]+", name.lower()), key=len, default="")
        values = [line.field(is_its_name) if line and word in line.written.lower() else "" for line in lines]
        if any(values):
            found[op + EXACT] = _as_attribute(values)
    return found


@lru_cache(_MOST_NAMES)
def _test_of_names(op: str) -> Callable[[str], bool]:
    """What tells whether an operator stands for a field, as `http-status` does for `http.status`."""
    return lru_cache(_MOST_NAMES)(lambda name: is_column_of(name.replace(".", "-"), op.replace(".", "-")))


def _raw_lines(log: Log) -> list[RawLine | None]:
    return list(map(log.raw_line, range(len(log.tokens))))


def _as_attribute(texts: list[str]) -> Attribute:
    values = Lexicon()
    return values.words, np.asarray(values.add(texts))
