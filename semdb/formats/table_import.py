"""Reading CSV and TSV: a row a ket and a column an operator, or a row an edge."""

from itertools import chain

from semdb.errors import SemdbError, counted
from semdb.files import PathLike
from semdb.formats.cell_numbers import is_number
from semdb.formats.csv_layout import holds_data
from semdb.formats.csv_reader import CsvTable, open_csv
from semdb.formats.edges import Roles, gather_edges, note_unused
from semdb.formats.headings import KEY_HEADING
from semdb.formats.importing import Import, label_of
from semdb.formats.respelling import standard_spellings
from semdb.language.engine import Engine


def read(
    engine: Engine, path: PathLike, header: bool | None = None, verbatim: bool = False, **given: str | None
) -> list[str]:
    roles, into = Roles(**given), Import(engine, path)
    with open_csv(path, expect=roles.named_columns) as table:
        if len(table.header) < 2:
            raise SemdbError(
                f"{table.name} has one column; two or more are needed, with commas, semicolons or tabs between them"
            )
        into.lose("passed over what stands above the headings", [f"'{title}'" for title in table.titles])
        headings, first_rows = table.header, []
        if not (_has_header(table, roles) if header is None else header):
            headings, first_rows = [f"column-{n}" for n, _ in enumerate(headings, 1)], [table.header]
        rows = chain(first_rows, table)
        if columns := roles.edge_columns(headings, table.name):
            number = float if columns.weight is None else table.numbers(columns.weight)
            gather_edges(into, rows, columns, roles.operator, number, table.error)
            note_unused(into, headings, columns)
            if header is None and not first_rows and roles.shape and not Roles().edge_columns(headings, ""):
                into.remarks.append("took the first row for headings; if it is an edge, use --no-header")
        else:
            key = roles.key_column(headings, table.name)
            filled = [row if row[key] else _refuse_keyless(table, headings[key]) for row in rows]
            own = headings[key] == KEY_HEADING and table.separator != ";"  # as semdb writes it: cells are labels
            if not (verbatim or own):
                _respell(into, filled, headings, key, table.separator)
            _gather_table(into, filled, headings, key)
    return into.finish()


def _has_header(table: CsvTable, roles: Roles) -> bool:
    first = table.header
    if roles.means_table or roles.named_columns:
        return True
    if roles.means_edges:
        return not holds_data(first)
    # `country, 2023, 2024` is a row of headings, but `1, 2` and `a, b, 0.5` are likely to be edges.
    if is_number(first[0]) or (len(first) == 3 and is_number(first[2]) and not is_number(first[1])):
        raise table.error(
            "the first row looks like data, not headings; add headings, "
            "or use --shape edges for an edge list, or --shape table if these are the headings"
        )
    return True


def _refuse_keyless(table: CsvTable, heading: str) -> list[str]:
    raise table.error(f"this row has nothing under '{heading}' to name its ket; fill it in, or use --key COLUMN")


def _respell(into: Import, rows: list[list[str]], headings: list[str], key: int, separator: str) -> None:
    for at, heading in enumerate(headings):
        try:
            spellings = standard_spellings(list(dict.fromkeys([row[at] for row in rows])), separator, at != key)
        except SemdbError as doubt:
            into.remarks.append(f"kept the column '{heading}' as typed, since {doubt}")
            continue
        if spellings:
            old, new = next(iter(spellings.items()))
            into.remarks.append(f"in the column '{heading}', read '{old}' as {new}; --verbatim keeps cells as typed")
            for row in rows:
                row[at] = spellings.get(row[at], row[at])


def _gather_table(into: Import, rows: list[list[str]], headings: list[str], key: int) -> None:
    into.key_heading = headings[key]
    into.headings += headings[:key] + headings[key + 1 :]
    seen: set[str] = set()
    bare, repeated = [], []
    for row in rows:
        subject = label_of(name := row.pop(key))
        if not any(row):
            bare.append(f"'{name}'")
        elif subject in seen and len(row) > 1 and into.key_heading != KEY_HEADING:
            repeated.append(f"'{name}'")
        seen.add(subject)
        for column, cell in enumerate(row):
            if cell:
                into.include(column, subject, label_of(cell))
    into.lose(f"left out {counted(len(bare), 'row')} with a ket and nothing else", bare)
    into.lose(f"merged {counted(len(repeated), 'row')} into an earlier row with the same ket", repeated)
