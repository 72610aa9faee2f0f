"""Reading a table: a row a ket and a column an operator, or a row an edge."""

from typing import Any

from semdb.errors import SemdbError, counted, quoted
from semdb.files import PathLike, is_frame, suffix_of_name
from semdb.formats.edges import Roles, gather_edges, note_unused, prefixed
from semdb.formats.headings import EMPTY_ROW, KEY_HEADING
from semdb.formats.importing import Import, label_of
from semdb.formats.respelling import standard_spellings
from semdb.language.engine import Engine
from semdb.tabular.columns import JOINT
from semdb.tabular.layout import holds_data
from semdb.tabular.numbers import is_number
from semdb.tabular.options import ReadOptions, split_options
from semdb.tabular.sheet import Sheet
from semdb.tabular.sources import read_sheet

_OWN_EDGES = (["source", "target", "weight"], ["source", "operator", "target", "weight"])


def read(engine: Engine, path: PathLike, header: bool | None = None, verbatim: bool = False, **given: Any) -> list[str]:
    options, rest = split_options(given)
    roles, into = Roles(**rest), Import(engine, path)
    into.categories = roles.categories
    table = read_sheet(path, options, roles.named_columns, note=engine.output.hint)
    if len(table.header) < 2:
        raise SemdbError(
            f"{table.name} has one column; two or more are needed, with commas, semicolons or tabs between them, "
            "or what --separator names"
        )
    into.lose("passed over what stands above the headings", list(map(quoted, table.titles)))
    is_guessed = header is None and options.header_row is None and table.header_line
    if not (_has_header(table, roles) if is_guessed else table.has_header and header is not False):
        table.without_header([f"column-{n}" for n, _ in enumerate(table.header, 1)])
    if columns := roles.edge_columns(table.header, table.name):
        number = float if columns.weight is None else table.numbers(columns.weight)
        prefixes = roles.prefixes(table.header, columns[:2], table.name)
        rows = (prefixed(row, prefixes) for row in table) if prefixes else table
        gather_edges(into, rows, columns, roles.operator, number, table.error)
        note_unused(into, table.header, columns)
        if is_guessed and table.has_header and roles.shape and not Roles().edge_columns(table.header, ""):
            into.remarks.append("took the first row for headings; if it is an edge, use --no-header")
        into.changed("read an edge list with other headings than semdb writes", table.header not in _OWN_EDGES)
    else:
        keys, cells = roles.key_columns(table.header, table.name) or [0], list(table)
        key = keys[0] if len(keys) == 1 else len(table.header)
        if len(keys) > 1:
            for row in (*cells, headings := list(table.headings), names := list(table.header)):
                row.append(JOINT.join(filter(None, (row[at] for at in keys))))
            table.headings, table.header = headings, names
            into.changed("joined columns to make a key")
        own = table.headings[key] == KEY_HEADING and table.separator != ";"  # as semdb writes it: cells are labels
        if not (verbatim or own):
            _respell(into, cells, table, key, options)
        if own:
            into.categories = None
        prefixes = roles.prefixes(table.header, [key], table.name)
        _gather_table(into, [prefixed(row, prefixes) for row in cells], table.headings, key, prefixes.get(key, ""))
    usual = "" if is_frame(path) else "," if suffix_of_name(path) == ".csv" else "\t"
    into.changed(
        "read another layout than semdb writes", table.separator != usual or not table.has_header or bool(prefixes)
    )
    return into.finish()


def _has_header(table: Sheet, roles: Roles) -> bool:
    first = table.headings
    if roles.means_table or roles.named_columns:
        return True
    if roles.means_edges:
        return not holds_data(first)
    # `country, 2023, 2024` is a row of headings, but `1, 2` and `a, b, 0.5` are likely to be edges.
    if is_number(first[0]) or (len(first) == 3 and is_number(first[2]) and not is_number(first[1])):
        table.line = table.header_line
        raise table.error(
            "the first row looks like data, not headings; add headings, "
            "or use --shape edges for an edge list, or --shape table if these are the headings"
        )
    return True


def _respell(into: Import, rows: list[list[str]], table: Sheet, key: int, options: ReadOptions) -> None:
    for at, heading in enumerate(table.header):
        try:
            spellings = standard_spellings(list(dict.fromkeys([row[at] for row in rows])), table, options, at != key)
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
                row[at] = spellings.get(row[at], row[at])


def _gather_table(into: Import, rows: list[list[str]], headings: list[str], key: int, prefix: str) -> None:
    into.key_heading = headings[key]
    into.headings += headings[:key] + headings[key + 1 :]
    taken, seen = {row[key] for row in rows}, set[str]()
    nameless, repeated = [], []
    for number, row in enumerate(rows, 1):
        if not (name := row.pop(key)):
            name = f"{prefix}row {number}"
            while name in taken:
                name += "'"
            nameless.append(quoted(name))
        if not any(row):
            into.note(label_of(name), EMPTY_ROW)
        elif name in seen and len(row) > 1 and into.key_heading != KEY_HEADING:
            repeated.append(quoted(name))
        seen.add(name)
        subject = label_of(name)
        for column, cell in enumerate(row):
            if cell:
                into.include(column, subject, label_of(cell))
    into.lose(
        f"named {counted(len(nameless), 'row')} with no key by number; --key COLUMN chooses another column", nameless
    )
    into.lose(f"merged {counted(len(repeated), 'row')} into an earlier row with the same ket", repeated)
