"""The operators of a raw log's events: `level`, `text`, `source-line`, and a record's fields.

Each is given to the log as an attribute, so that `CaseViews` shows it as it does an event log's columns.
"""

from collections.abc import Collection

import numpy as np

from semdb.sequences.data.lexicon import Lexicon
from semdb.sequences.data.log import Attribute, Log
from semdb.sequences.data.raw_lines import RawLine
from semdb.sequences.reading import EXACT, is_column_of
from semdb.sequences.settings import LEVEL, LINE_OPERATORS, SOURCE_LINE, TEXT

_OWN_NAME_TAKEN = "-attribute"  # ends the operator of a field that is named as one of the model's own


def line_attributes(log: Log, ops: Collection[str] = LINE_OPERATORS) -> dict[str, Attribute]:
    """The attribute of each of the `LINE_OPERATORS` that is among `ops`.

    A model keeps no raw lines, so there the text of an event is its template, and it has no source line.
    """
    from semdb.tabular.logs.details import level_of

    levels, templates = _as_attribute(list(map(level_of, log.words))), (log.words, log.tokens)
    found = {LEVEL: (levels[0], levels[1][log.tokens]), TEXT: templates, SOURCE_LINE: log.attribute(SOURCE_LINE)}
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
    records = [line.fields if line else {} for line in _raw_lines(log)]
    names, found = dict.fromkeys(name for record in records for name in record), {}
    for op in ops:
        if name := next((name for name in names if is_column_of(name, op.removesuffix(_OWN_NAME_TAKEN))), None):
            found[op + EXACT] = _as_attribute([record.get(name, "") for record in records])
    return found


def _raw_lines(log: Log) -> list[RawLine | None]:
    return list(map(log.raw_line, range(len(log.tokens))))


def _as_attribute(texts: list[str]) -> Attribute:
    values = Lexicon()
    return values.words, np.asarray(values.add(texts))
