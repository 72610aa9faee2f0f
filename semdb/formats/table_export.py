"""Writing CSV and TSV: a table if that can hold the rules, and otherwise an edge list."""

import contextlib
import functools
from collections.abc import Iterator
from itertools import chain, groupby, islice, zip_longest
from operator import itemgetter

from semdb.errors import SemdbError
from semdb.files import PathLike, replacing
from semdb.formats.edges import EDGE, Roles
from semdb.formats.exporting import Export
from semdb.formats.first_row import COMPARED_ROWS, is_a_triple, looks_like_data
from semdb.formats.headings import EMPTY_ROW, KEY_HEADING, recorded_columns
from semdb.formats.respelling import standard_spellings
from semdb.store.context import IMPORT_NOTE, Context
from semdb.tabular.guarding import guard
from semdb.tabular.readers.delimited import marked_header
from semdb.tabular.readers.layout import is_remark
from semdb.tabular.sheet import SAMPLE
from semdb.tabular.sources import Source
from semdb.tabular.writing import Cell, csv_lines
from semdb.values import Superposition, unescape
from semdb.values.numbers import exact_form

Rules = list[tuple[str, str, Superposition]]
_SMALL_TABLE, _EMPTIEST = 1_000_000, 100  # cells; and cells for each that is filled


def _write(separator: str, path: PathLike, context: Context, shape: str | None = None) -> list[str]:
    export = Export(context, path)
    rules = list(export.flattened())
    ops = list(dict.fromkeys(op for _, op, _ in rules))
    weighted = [(op, subject) for subject, op, kets in rules if any(c != 1 for c in kets.values())]
    key_heading, columns = recorded_columns(context)
    is_sparse = len(ops) * len({subject for subject, _, _ in rules}) > max(_SMALL_TABLE, _EMPTIEST * len(rules))
    is_edge_list = shape == "edges" or (shape is None and (weighted or (not columns and (ops == [EDGE] or is_sparse))))
    if is_edge_list:
        rows = _edge_rows(export, rules, with_operator=ops != [EDGE])
    else:
        for op, subject in weighted:
            export.lose("left out the coefficients of", "rule", op, f"|{subject}>")
        rows = _table_rows(export, rules, key_heading, list(dict.fromkeys(columns + ops)))
    # A table under the headings that semdb chooses is known by them. Under a file's own, any of its rows may mislead.
    is_foreign = not is_edge_list and key_heading != KEY_HEADING
    known = list(islice(rows, None if is_foreign else SAMPLE + 1))
    lines = iter(csv_lines(chain(known, rows), separator))
    header = next(lines)
    if _is_misread(known, separator, is_foreign):
        header = marked_header([guard(str(heading)) for heading in known[0]], separator)
    with replacing(path) as file:
        file.writelines(chain([header], lines))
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


def _is_misread(rows: list[list[Cell]], separator: str, is_foreign: bool) -> bool:
    """Would a reader take these rows for anything else? It is tried on the first of them."""
    top = [list(map(str, row)) for row in rows[: (COMPARED_ROWS if is_foreign else SAMPLE) + 1]]
    content = "".join(csv_lines(top, separator)).encode(errors="replace")
    try:
        table = Source("sample", content=content, note=lambda remark: None).sheet()
        if [table.headings, *table] != top or table.separator != separator:
            return True
    except SemdbError:
        return True
    if not is_foreign:
        return False
    if looks_like_data(table) or is_a_triple(table) or Roles().edge_columns(table.header, table.name):
        return True
    for at, column in enumerate(zip(*rows[1:], strict=True)):
        cells = list(map(str, dict.fromkeys(column)))
        if not at and any(cell == top[0][0] or is_remark([cell]) for cell in cells):
            return True  # it may pass for the start of another table
        with contextlib.suppress(SemdbError):  # a doubtful column stays as it is
            if standard_spellings(cells, table, at, is_key=not at):
                return True
    return False
