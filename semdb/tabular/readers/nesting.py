"""Nested records as flat rows, by their shape alone.

An object's fields become columns such as `address.city`. Three shapes of array hold a table within a record: an array
of records, arrays of one length side by side, and an array of rows. The tables within tables make a tree. One path
down it is chosen, and each record at the end of that path is a row, which carries the fields of those above it.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, islice, zip_longest
from typing import Any, NamedTuple

from semdb.caching import cached_property
from semdb.errors import SemdbError, listed, quoted
from semdb.tabular.cells import Nested, holds_data, text_of
from semdb.tabular.headings import CASES, EVENTS, TIMES, find, fold, says_time
from semdb.tabular.numbers import Number, is_number
from semdb.tabular.request import Request
from semdb.tabular.times import is_time, is_unix_time

Record = dict[str, Any]
Flat = dict[str, Any]  # a record with no object in it: each field is a cell or an array
OUTERMOST = "."  # what --sheet calls the records at the top
_SAMPLE = 1000  # records of each table, from which the path is chosen
_MOST_NUMBERED = 50  # items of an array that get columns of their own; a longer one stays in one cell
_UNNAMED = "column "
_PAIRS = ({"key", "value"}, {"name", "value"})


def flat(record: Record, prefix: str = "", pairs: bool = True) -> Flat:
    """With `pairs`, an array of keys and values, such as [{"key": "host", "value": "a"}], counts as an object."""
    fields: Flat = {}
    for name, value in record.items():
        if (kind := type(value)) is list:
            if value and type(value[0]) is dict and (inner := _as_object(value, pairs)):
                fields |= flat(inner, f"{prefix}{name}.")
            else:
                fields[prefix + name] = value
        elif kind is dict:
            fields |= flat(value, f"{prefix}{name}.", pairs)
        else:
            fields[prefix + name] = value.strip() if kind is str else value if kind is Number else text_of(value)
    return fields


def _is_row(record: Record) -> bool:
    """Are all its fields trimmed cells already? Most records are so, and need no copy."""
    try:
        return [*map(str.strip, record.values())] == [*record.values()]
    except TypeError:
        return False


def _as_object(items: list[Any], pairs: bool) -> Record | None:
    """An array that only wraps an object of arrays, or that lists keys and values."""
    if len(items) == 1 and items[0] and all(_is_plain_array(value) for value in items[0].values()):
        return dict(items[0])
    fields = {}
    for item in items if pairs else ():
        if not isinstance(item, dict) or set(map(str.lower, item)) not in _PAIRS:
            return None
        key, value = (item[name] for name in sorted(item, key=str.lower))
        if type(key) is not str or key in fields or holds_data([key]):
            return None
        fields[key] = next(iter(value.values())) if isinstance(value, dict) and len(value) == 1 else value  # its type
    return fields


def _is_plain_array(value: Any) -> bool:
    return type(value) is list and {list, dict}.isdisjoint(map(type, value))


def is_records(data: Any) -> bool:
    return isinstance(data, list) and bool(data) and all(isinstance(item, dict) for item in data)


class Step(NamedTuple):
    """The way from a record to a table within it."""

    arrays: tuple[str, ...]  # one array of records or of rows, or several side by side
    headings: str | None = None  # the array that names the cells of rows

    @property
    def name(self) -> str:
        return self.arrays[0] if len(self.arrays) == 1 else self._shared_prefix.rstrip(".") or self.arrays[0]

    @property
    def fields(self) -> tuple[str, ...]:
        return (*self.arrays, self.headings) if self.headings else self.arrays

    @property
    def _shared_prefix(self) -> str:
        """The object that holds all the arrays, as in `hourly.`."""
        prefix = self.arrays[0][: self.arrays[0].rfind(".") + 1]
        return prefix if all(name.startswith(prefix) for name in self.arrays) else ""

    def records(self, parent: Flat) -> list[Record]:
        arrays = [
            array if isinstance(array := parent.get(name), list) else [array] * bool(array) for name in self.arrays
        ]
        if len(arrays) > 1:
            names = [name.removeprefix(self._shared_prefix) for name in self.arrays]
            return [dict(zip(names, row, strict=True)) for row in zip_longest(*arrays)]
        headings = parent.get(self.headings) or [] if self.headings else []
        return [item if isinstance(item, dict) else _named(item, headings) for item in arrays[0] if item is not None]


def _named(row: Any, headings: list[Any]) -> Record:
    cells = row if isinstance(row, list) else [row]
    return {
        text_of(headings[at]) if at < len(headings) else f"{_UNNAMED}{at + 1}": cell for at, cell in enumerate(cells)
    }


class _Table:
    """The first records at one place in the tree, and what their fields show."""

    def __init__(self, records: list[Flat], steps: tuple[Step, ...] = (), is_usual: bool = True) -> None:
        self.records, self.steps, self.is_usual = records, steps, is_usual  # usual: most parents have some
        self.name = ".".join(step.name for step in steps) or OUTERMOST
        self.cells, self.arrays = defaultdict[str, list[str]](list), defaultdict[str, list[list[Any]]](list)
        for record in records:
            for name, value in record.items():
                if value:
                    (self.arrays if type(value) is list else self.cells)[name].append(value)
        self.fields = [*self.cells, *self.arrays]
        self.vectors = {name for name, arrays in self.arrays.items() if _are_vectors(arrays)}
        self.has_event = find(list(self.cells), EVENTS) is not None

    @cached_property
    def times(self) -> list[str]:
        return [name for name, cells in self.cells.items() if _are_times(name, cells[:5])]

    @cached_property
    def has_measurement(self) -> bool:
        return bool(self.vectors) or any(
            is_number(cells[0]) for name, cells in self.cells.items() if name not in self.times
        )

    @cached_property
    def children(self) -> list["_Table"]:
        tables = []
        for step in self._steps():
            each = [step.records(record) for record in self.records]
            records = list(map(flat, islice(chain.from_iterable(each), _SAMPLE)))
            tables.append(_Table(records, (*self.steps, step), 2 * sum(map(bool, each)) >= len(each)))
        return tables

    def _steps(self) -> Iterator[Step]:
        plain = [name for name, arrays in self.arrays.items() if all(map(_is_plain_array, arrays))]
        for name, arrays in self.arrays.items():
            if isinstance(first := arrays[0][0], dict):
                yield Step((name,))
            elif _is_plain_array(first):  # rows need headings or times, or they may be the points of a shape
                headings = next((other for other in plain if _are_headings(self.arrays[other][0], first)), None)
                if headings or any(_are_times("", [text_of(cell)]) for cell in first):
                    yield Step((name,), headings)
        by_lengths = defaultdict[tuple[int, ...], list[str]](list)
        for name in plain:
            by_lengths[
                tuple(len(array) if type(array := each.get(name)) is list else 0 for each in self.records)
            ].append(name)
        yield from (Step(tuple(names)) for names in by_lengths.values() if len(names) > 1)

    def and_below(self) -> Iterator["_Table"]:
        yield self
        for child in self.children:
            yield from child.and_below()

    def has(self, name: str) -> bool:
        """In a record that is an event already, an array is a cell too, such as the list of the event's cases."""
        return find(self.fields if self.has_event or self.times else list(self.cells), [name]) is not None


def _are_vectors(arrays: list[list[Any]]) -> bool:
    """Arrays of numbers, all of one length, such as a position."""
    return len(set(map(len, arrays))) == 1 and all(
        type(item) is Number or not item for array in arrays for item in array
    )


def _refuse_empty(table: _Table, request: Request) -> None:
    """An answer with no rows must not pass for one row of the fields around them."""
    empty = [name for name, value in table.records[0].items() if value == [] and name not in table.arrays]
    if empty and len(table.records) == 1 and not table.has_event:
        raise SemdbError(f"{request.name} holds no rows, as there is nothing under {listed(empty)}")


def _are_headings(names: list[Any], row: list[Any]) -> bool:
    return len(names) == len(row) and not holds_data(map(text_of, names))


def _are_times(name: str, cells: list[str]) -> bool:
    """Numbers are times only by their field's name; or, in a row that has no names, if they are Unix times."""
    if not name or name.startswith(_UNNAMED):
        return any(map(is_time, cells)) or is_unix_time(cells)
    is_counted = is_unix_time(cells) or (fold(name) in TIMES and is_number(cells[0]))
    return any(map(is_time, cells)) or (says_time(name) and is_counted)


class Unnesting:
    """Turns records into rows, along the path that their first ones and the user's words point to.

    A *document* is one object that wraps the data. Its own fields are the same for all rows, so they are `left_out`
    unless they are wanted. `inherited` gathers the columns that rows take from the records above them, and `childless`
    counts the records that gave no row.
    """

    def __init__(self, first: Iterable[Record], request: Request, is_document: bool = False) -> None:
        self._request, self._is_document = request, is_document
        top = _Table([flat(record, pairs=not is_document) for record in islice(first, _SAMPLE)])
        chosen = self._choose(top, list(request.expect)) if request.options.sheet is None else self._named(top)
        if is_document and not chosen.times and not (chosen.steps and chosen.has_measurement):
            _refuse_empty(chosen, request)
        self.steps, self.name = chosen.steps, chosen.name
        self.inherited: set[str] = set()
        self.childless = 0

        path = [table for table in top.and_below() if table.steps == self.steps[: len(table.steps)]]
        self._names_below = [{name for table in path[at + 1 :] for name in table.fields} for at in range(len(path))]
        wanted = [*request.expect, *CASES]
        self._vectors = {name for table in path for name in table.vectors if find([name], wanted) is None}
        self._unwanted: list[str] = []
        if is_document and self.steps:
            others = (name for name in top.records[0] if name not in self.steps[0].fields)
            self._unwanted = [name for name in others if find([name], wanted) is None or name in self._names_below[0]]
        self.left_out = [name for name in self._unwanted if top.records[0][name]]

    def _named(self, top: _Table) -> _Table:
        wanted, tables = str(self._request.options.sheet), list(top.and_below())
        if len(tables) == 1:
            self._request.options.refuse(["sheet"], f"{self._request.name} holds one table")
        for table in tables:
            if f".{table.name}".endswith(f".{wanted}"):
                return table
        names = listed(table.name for table in tables)
        raise SemdbError(f"{self._request.name} has no array {quoted(wanted)}; name one of {names} with --sheet")

    def _choose(self, table: _Table, wanted: list[str]) -> _Table:
        """Go down until the records have the `wanted` columns, and are events or measurements in themselves."""
        is_wrapper = self._is_document and not table.steps
        missing = [name for name in wanted if not table.has(name)]
        holding = [
            child for child in table.children if any(any(map(below.has, missing)) for below in child.and_below())
        ]
        usual = [child for child in table.children if child.is_usual]
        timed = [child for child in usual if any(below.times for below in child.and_below())]
        is_named = bool(wanted) and not missing
        if holding:
            ways = [child for child in holding if child in timed] or holding
        elif is_wrapper:
            ways = timed or [child for child in usual if len(child.steps[-1].arrays) == 1] or usual
        elif is_named and (table.times or table.has_event):
            ways = []
        elif table.has_event:
            ways = [child for child in timed if child.has_event]
        elif timed:
            ways = timed
        else:
            is_whole = table.has_measurement and (table.times or is_named or table.has("value"))
            ways = [] if is_whole or (is_named and len(self._request.expect) > 1) or len(usual) > 1 else usual
        if len(ways) > 1:
            names = listed(child.name for child in ways)
            raise SemdbError(f"{self._request.name}: which array holds the rows? Name one of {names} with --sheet")
        return self._choose(ways[0], missing) if ways else table

    def rows(self, record: Record) -> list[dict[str, str]]:
        if not self.steps and _is_row(record):
            return [record]
        return self._rows(flat(record, pairs=not self._is_document), 0)

    def _rows(self, fields: Flat, depth: int) -> list[dict[str, str]]:
        if depth == len(self.steps):
            return [self._cells(fields)]
        step = self.steps[depth]
        taken = {*step.fields, *(() if depth else self._unwanted)}
        own = self._cells({name: value for name, value in fields.items() if name not in taken})
        owner = self.steps[depth - 1].name.rpartition(".")[2] if depth else "parent"
        carried = {f"{owner}.{name}" if name in self._names_below[depth] else name: cell for name, cell in own.items()}
        self.inherited.update(carried)
        children = step.records(fields)
        self.childless += not children
        return [row | carried | row for child in children for row in self._rows(flat(child), depth + 1)]

    def _cells(self, fields: Flat) -> dict[str, str]:
        """Of the arrays off the path, a list of names is one cell. Others get columns such as `pets.1.name`."""
        if list not in map(type, fields.values()):
            return fields
        cells = {}
        for name, value in fields.items():
            if type(value) is not list:
                cells[name] = value
            elif len(value) > _MOST_NUMBERED or (value and _is_plain_array(value) and name not in self._vectors):
                cells[name] = Nested.of(value)
            else:
                cells |= self._cells(flat({str(at): item for at, item in enumerate(value, 1)}, f"{name}."))
        return cells
