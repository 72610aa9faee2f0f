"""Writing CSV and TSV: a table if that can hold the rules, and otherwise an edge list."""

import functools
from collections.abc import Iterator
from itertools import chain, groupby, islice, zip_longest
from operator import itemgetter

from semdb.errors import SemdbError
from semdb.files import PathLike, replacing
from semdb.formats.edges import EDGE
from semdb.formats.exporting import Export
from semdb.formats.headings import EMPTY_ROW, recorded_columns
from semdb.store.context import IMPORT_NOTE, Context
from semdb.tabular.readers.kinds import LOOKS_LIKE_JSON
from semdb.tabular.readers.layout import find_separator
from semdb.tabular.writing import Cell, csv_lines
from semdb.values import Superposition, unescape
from semdb.values.numbers import exact_form

Rules = list[tuple[str, str, Superposition]]
_SAMPLE_ROWS = 100
_SMALL_TABLE, _EMPTIEST = 1_000_000, 100  # cells; and cells for each that is filled


def _write(separator: str, path: PathLike, context: Context, shape: str | None = None) -> list[str]:
    export = Export(context, path)
    rules = list(export.flattened())
    ops = list(dict.fromkeys(op for _, op, _ in rules))
    weighted = [(op, subject) for subject, op, kets in rules if any(c != 1 for c in kets.values())]
    key_heading, columns = recorded_columns(context)
    is_sparse = len(ops) * len({subject for subject, _, _ in rules}) > max(_SMALL_TABLE, _EMPTIEST * len(rules))
    if shape == "edges" or (shape is None and (weighted or (not columns and (ops == [EDGE] or is_sparse)))):
        rows = _edge_rows(export, rules, with_operator=ops != [EDGE])
    else:
        for op, subject in weighted:
            export.lose("left out the coefficients of", "rule", op, f"|{subject}>")
        rows = _table_rows(export, rules, key_heading, list(dict.fromkeys(columns + ops)))
    first_rows = list(islice(rows, _SAMPLE_ROWS))
    with replacing(path) as file:
        if _is_misleading(first_rows, separator):
            file.write(f"sep={separator}\n")
        file.writelines(csv_lines(chain(first_rows, rows), separator))
    return export.losses()


write_csv = functools.partial(_write, ",")
write_tsv = functools.partial(_write, "\t")


def _table_rows(export: Export, rules: Rules, key_heading: str, ops: list[str]) -> Iterator[list[Cell]]:
    """A rule of several kets takes as many rows."""
    yield [key_heading, *map(export.heading, ops)]
    by_subject = {subject: {op: kets for _, op, kets in its} for subject, its in groupby(rules, itemgetter(0))}
    empty = [x for x in export.context.labels_with(IMPORT_NOTE) if export.context.is_noted(x, EMPTY_ROW)]
    for subject in [*by_subject, *(subject for subject in empty if subject not in by_subject)]:
        if not (values := by_subject.get(subject, {})):
            yield [_cell(subject), *[""] * len(ops)]
        for labels in zip_longest(*[values.get(op, ()) for op in ops], fillvalue=""):
            yield [_cell(subject), *map(_cell, labels)]


def _edge_rows(export: Export, rules: Rules, with_operator: bool) -> Iterator[list[Cell]]:
    yield ["source", *["operator"] * with_operator, "target", "weight"]
    for subject, op, kets in rules:
        start = [_cell(subject), export.heading(op)] if with_operator else [_cell(subject)]
        for label, coefficient in kets.items():
            yield [*start, _cell(label), exact_form(coefficient)]


def _cell(label: str) -> str:
    text = unescape(label)
    if "\0" in text:
        raise SemdbError(f"the label {label[:60]!r} holds a null character, which a table cannot; use JSON")
    return text


def _is_misleading(rows: list[list[Cell]], separator: str) -> bool:
    """Do the cells hold another separator so regularly that a reader would choose that one?"""
    sample = "".join(csv_lines(rows, separator))
    return find_separator(sample) != (separator, False) or bool(LOOKS_LIKE_JSON.match(sample))
