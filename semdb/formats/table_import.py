"""Reading a table: a row a ket and a column an operator, or a row an edge."""

import functools
import math
import re
from dataclasses import replace
from itertools import islice
from typing import Any

from semdb.errors import SemdbError, counted, quoted
from semdb.files import PathLike, is_frame, suffix_of_name
from semdb.formats.edges import OWN_HEADINGS, EdgeColumns, Roles, gather_edges, note_unused, prefixed
from semdb.formats.first_row import is_a_triple, looks_like_data
from semdb.formats.headings import EMPTY_ROW, KEY_HEADING
from semdb.formats.importing import MAY_NEED_ESCAPE, Import, label_of
from semdb.formats.json_import import gather_fields
from semdb.formats.respelling import standard_spellings
from semdb.language.engine import Engine
from semdb.tabular.cells import Nested, holds_data
from semdb.tabular.numbers import Number, is_number
from semdb.tabular.options import FOR_CELLS, FOR_TIMES, split_options
from semdb.tabular.roles.columns import JOINT
from semdb.tabular.sheet import SAMPLE, Sheet
from semdb.tabular.sources import Source
from semdb.tabular.times import BARE_NUMBERS, fits_format, is_time

_FEWEST_SUMMED = 3  # rows; of fewer, a sum may well be chance


def read(engine: Engine, path: PathLike, header: bool | None = None, verbatim: bool = False, **given: Any) -> list[str]:
    """Learn a table's rules. Say what the file holds that they do not."""
    options, rest = split_options(given)
    roles, into = Roles(**rest), Import(engine, path)
    into.categories = roles.categories
    table = Source(path, options, note=engine.output.hint).sheet(roles.named_columns, keep_nested=True)
    if len(table.header) < 2:
        raise SemdbError(
            f"{table.name} has one column; two or more are needed, with commas, semicolons or tabs between them, "
            "or what --separator names"
        )
    if header is False and not table.header_line:
        raise SemdbError(f"{table.name} names its own columns, so --no-header does not apply")
    is_guessed = header is None and options.header_row is None and table.header_line and not table.is_verbatim
    is_shape_guessed = not (roles.shape or roles.means_table or roles.means_edges)
    if (is_guessed or header is False) and is_shape_guessed and is_a_triple(table):
        roles = replace(roles, shape="triples")
        into.remarks.append("read each row as subject, operator and value; --shape table takes the first for headings")
    if not (_has_header(table, roles) if is_guessed else table.has_header and header is not False):
        table.without_header([f"column-{n}" for n, _ in enumerate(table.header, 1)])
    is_marked_table = (
        table.is_verbatim and table.header not in OWN_HEADINGS and not roles.means_edges and not roles.means_triples
    )
    if not is_marked_table and (columns := roles.edge_columns(table.header, table.name)):
        _read_edges(into, table, roles, columns)
        if is_guessed and table.has_header and roles.shape and not Roles().edge_columns(table.header, ""):
            into.remarks.append("took the first row for headings; if it is an edge, use --no-header")
    else:
        _read_rows(into, table, roles, verbatim)
    usual = "" if is_frame(path) else "," if suffix_of_name(path) == ".csv" else "\t"
    is_other = table.separator != usual or not table.has_header or bool(roles.categories)
    into.changed("passed over a part of it", table.is_part)
    into.changed("read another layout than semdb writes", is_other)
    return into.finish()


def _read_edges(into: Import, table: Sheet, roles: Roles, columns: EdgeColumns) -> None:
    table.options.refuse(FOR_TIMES, f"{table.name} is read as an edge list")
    number = float if columns.weight is None else table.numbers(columns.weight)
    prefixes = roles.prefixes(table.header, columns[:2], table.name)
    if not table.separator:  # a label is plain text, which even an empty prefix makes of a typed cell
        prefixes = dict.fromkeys(columns[:2], "") | prefixes
    rows = (prefixed(row, prefixes) for row in table) if prefixes else table
    gather_edges(into, rows, columns, roles.operator, number, table.error)
    note_unused(into, table.header, columns)
    into.changed("read an edge list with other headings than semdb writes", table.header not in OWN_HEADINGS)


def _read_rows(into: Import, table: Sheet, roles: Roles, verbatim: bool) -> None:
    """Read a row as a ket, and a column as an operator."""
    keys, rows = [] if roles.numbers_rows else roles.key_columns(table.header, table.name) or [0], list(table)
    key = keys[0] if len(keys) == 1 else len(table.header)
    is_own = [table.headings[at] for at in keys] == [KEY_HEADING] and table.separator != ";"  # its cells are labels
    is_respelled = not (verbatim or is_own or table.is_verbatim)
    _refuse_unused_options(table, is_respelled)
    if len(keys) > 1:
        for row in (*rows, headings := list(table.headings), names := list(table.header)):
            row.append(JOINT.join(filter(None, (row[at] for at in keys))))
        table.headings, table.header = headings, names
        into.changed("joined columns to make a key")
    elif not keys:
        rows = [[*row, f"row {number}"] for number, row in enumerate(rows, 1)]
        table.headings, table.header = [*table.headings, "row"], [*table.header, "row"]
        into.changed("numbered the rows")
    if is_respelled:
        _respell(into, rows, table, key)
    if is_own:
        into.categories = None
    else:
        _remark_on_odd_kets(into, rows, table.header[key], key, is_chosen=bool(roles.keys))
    prefixes = roles.prefixes(table.header, [key], table.name)
    _gather_table(
        into, [_prefixed(row, prefixes) for row in rows] if prefixes else rows, table, key, prefixes.get(key, "")
    )


def _refuse_unused_options(table: Sheet, is_respelled: bool) -> None:
    options = table.options
    if not is_respelled:
        options.refuse(FOR_CELLS, f"the cells of {table.name} are kept as typed")
    if options.time_format is None and options.day_first is None:
        return
    cells = [cell for column in table.cells(*range(len(table.header))) for cell in islice(filter(None, column), SAMPLE)]
    if options.time_format != BARE_NUMBERS and not any(fits_format(cell, options.time_format) for cell in cells):
        options.refuse(["time_format"], f"no column of {table.name} is written so")
        if not any(map(is_time, cells)):
            options.refuse(["day_first"], f"{table.name} has no column of times")


def _remark_on_odd_kets(into: Import, rows: list[list[str]], heading: str, key: int, is_chosen: bool) -> None:
    """Amounts seldom name things, and a row of totals would count twice in a sum. Both may still be meant."""
    names = [row[key] for row in rows[:SAMPLE]]
    if not is_chosen and all(map(is_number, names)) and any(re.search(r"[.,]\d", name) for name in names):
        into.remarks.append(f"named the kets by the amounts in {quoted(heading)}; --key COLUMN chooses another column")
    if len(rows) > _FEWEST_SUMMED and _holds_totals(rows, key):
        into.remarks.append(
            f"the last row, {quoted(rows[-1][key])}, holds the totals of the others, and is a ket like them"
        )


def _holds_totals(rows: list[list[str]], key: int) -> bool:
    """Is every cell of the last row, but for its name, the sum of those above it?"""
    try:
        totals = {at: float(cell) for at, cell in enumerate(rows[-1]) if cell and at != key}
        sums = (sum(float(row[at] or 0) for row in rows[:-1]) for at in totals)
        return any(totals.values()) and all(map(functools.partial(math.isclose, rel_tol=1e-4), sums, totals.values()))
    except ValueError:
        return False


def _prefixed(row: list[str], prefixes: dict[int, str]) -> list[str]:
    """A list of keys gets the prefix on each."""
    for at, prefix in prefixes.items():
        if isinstance(cell := row[at], Nested) and isinstance(cell.data, list):
            row[at] = Nested.of([prefix + str(item) for item in cell.data])
        elif cell:
            row[at] = prefix + cell
    return row


def _has_header(table: Sheet, roles: Roles) -> bool:
    first = table.headings
    if roles.means_table or roles.named_columns:
        return True
    if roles.means_triples:
        return Roles().edge_columns(first, table.name) is not None
    if roles.means_edges:
        return not holds_data(first) and not looks_like_data(table)
    if looks_like_data(table):
        table.line = table.header_line
        raise table.error(
            "the first row looks like data, not headings; add headings, or use --shape edges for an edge list, "
            "--shape triples for rows of subject, operator and value, --no-header for any other table, "
            "or --shape table if these are the headings"
        )
    return True


def _respell(into: Import, rows: list[list[str]], table: Sheet, key: int) -> None:
    for at, heading in enumerate(table.header):
        try:
            spellings = standard_spellings(list(dict.fromkeys([row[at] for row in rows])), table, at, at == key)
        except SemdbError as error:
            into.remarks.append(f"kept the column {quoted(heading)} as typed, since {error}")
            continue
        if spellings:
            old, new = next(iter(spellings.items()))
            into.remarks.append(
                f"in the column {quoted(heading)}, read {quoted(old)} as {new}; --verbatim keeps cells as typed"
            )
            into.changed(f"respelled the column {quoted(heading)}")
            for row in rows:
                if type(row[at]) is not Number or is_time(new):  # a typed 1.234 stays, though the text 1.234 may not
                    row[at] = spellings.get(row[at], row[at])


def _gather_table(into: Import, rows: list[list[str]], table: Sheet, key: int, prefix: str) -> None:
    headings, others = table.headings, [at for at in range(len(table.headings)) if at != key]
    nested = [] if table.separator else [at for at in others if any(type(row[at]) is Nested for row in rows)]
    plain = [at for at in others if at not in nested]
    into.key_heading = headings[key]
    into.headings += [headings[at] for at in plain]
    taken, seen = {row[key] for row in rows}, set[str]()
    nameless, repeated, clashing = [], [], []
    for number, row in enumerate(rows, 1):
        name, row[key] = str(row[key]), ""
        if not name:
            name = f"{prefix}row {number}"
            while name in taken:
                name += "'"
            nameless.append(quoted(name))
        if not any(row):
            into.note(label_of(name), EMPTY_ROW)
        elif name in seen and len(others) > 1 and into.key_heading != KEY_HEADING:
            repeated.append(quoted(name))
        seen.add(name)
        subject = label_of(name)
        is_plain = bool(table.separator) and not MAY_NEED_ESCAPE.search("".join(row))  # each cell is its own label
        for column, at in enumerate(plain):
            if cell := row[at]:
                into.include(column, subject, cell if is_plain else label_of(str(cell)))
        for at in nested:  # as in JSON
            try:
                gather_fields(into, name, {table.header[at]: getattr(row[at], "data", row[at])})
            except SemdbError:
                clashing.append(quoted(name))
    into.lose("left out the lists and objects that differ from those in an earlier row with the same ket", clashing)
    into.lose(
        f"named {counted(len(nameless), 'row')} with no key by number; --key COLUMN chooses another column", nameless
    )
    into.lose(f"merged {counted(len(repeated), 'row')} into an earlier row with the same ket", repeated)
