"""Edge lists: telling one from a table by its headings, and gathering its edges into rules."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple

from semdb.errors import SemdbError, counted
from semdb.formats.importing import MAY_NEED_ESCAPE, Import, label_of
from semdb.tabular.headings import ENDS, OPERATORS, WEIGHTS, column, fold
from semdb.values.labels import SEPARATOR

EDGE = "edge"  # the operator of edges that name none
OWN_HEADINGS = (["source", "target", "weight"], ["source", "operator", "target", "weight"])  # as semdb writes them

_NUMBERED = ("", "id", fold("column 1"))  # a first column, as pandas and graph editors write edges


class EdgeColumns(NamedTuple):
    source: int
    target: int
    weight: int | None
    operator: int | None


@dataclass(frozen=True)
class Roles:
    """What the user said about the columns. Whatever is None is worked out from the headings."""

    shape: str | None = None
    key: str | Sequence[str] | None = None  # several columns are joined
    source: str | None = None
    target: str | None = None
    weight: str | None = None
    operator: str | None = None
    prefix: str | None = None
    references: Mapping[str, str] | None = None

    def __post_init__(self) -> None:
        for role, given in vars(self).items():
            if role == "references" and isinstance(given, Mapping) and all(map(_is_name, chain(*given.items()))):
                continue
            if role == "references" and given is not None:
                raise SemdbError(
                    f"a reference is a column and the prefix of the table that it refers to, not {given!r}"
                )
            is_keys = (
                role == "key" and isinstance(given, list | tuple) and given and all(isinstance(x, str) for x in given)
            )
            if not (is_keys or isinstance(given, str | None)):
                raise SemdbError(f"the option '{role}' takes a name, not {given!r}")
        if self.means_table and self.means_edges:
            raise SemdbError("a key belongs to a table; a source, target, weight or operator to an edge list")
        if self.means_triples and (self.means_table or self.means_edges):
            raise SemdbError("triples have fixed columns, so they take no key, source, target, weight or operator")

    @property
    def means_table(self) -> bool:
        return self.shape == "table" or self.key is not None

    @property
    def means_edges(self) -> bool:
        return self.shape == "edges" or any((self.source, self.target, self.weight, self.operator))

    @property
    def means_triples(self) -> bool:
        return self.shape == "triples"

    @property
    def keys(self) -> list[str]:
        return [self.key] if isinstance(self.key, str) else list(self.key or ())

    @property
    def numbers_rows(self) -> bool:
        """An empty name for the key says that no column names the rows."""
        return self.keys == [""]

    @property
    def named_columns(self) -> list[str]:
        return [name for name in (*self.keys, self.source, self.target, self.weight) if name]

    def prefixes(self, headings: list[str], own: Iterable[int], file: str) -> dict[int, str]:
        """What stands before the cells of the columns that hold this table's `own` keys, and of those that refer."""
        found = dict.fromkeys(own, self.prefix) if self.prefix else {}
        found |= {column(headings, name, file): prefix for name, prefix in (self.references or {}).items()}
        return {at: _category(prefix) for at, prefix in found.items()}

    @property
    def categories(self) -> tuple[str, ...]:
        """All that `prefixes` may put before a cell."""
        return tuple(map(_category, filter(None, [self.prefix, *(self.references or {}).values()])))

    def key_columns(self, headings: list[str], file: str) -> list[int]:
        return [column(headings, name, file) for name in self.keys]

    def edge_columns(self, headings: list[str], file: str) -> EdgeColumns | None:
        """The columns of an edge list, or None for a table."""
        if self.means_table:
            return None
        if self.means_triples:
            if len(headings) != 3:
                raise SemdbError(f"{file} has {len(headings)} columns, but triples have 3: subject, operator and value")
            named = Roles().edge_columns(headings, file)
            return named if named and named.operator is not None else EdgeColumns(0, 2, weight=None, operator=1)
        source, target, weight = (
            column(headings, name, file) if name else None for name in (self.source, self.target, self.weight)
        )
        free = {fold(name): at for at, name in enumerate(headings) if at not in (source, target, weight)}
        for start, end in ENDS:
            if source is None and target is None and start in free and end in free:
                source, target = free.pop(start), free.pop(end)
        if weight is None:
            weight = _take(free, WEIGHTS)
        operator = None if self.operator else _take(free, OPERATORS)
        numbered = weight is not None and fold(headings[0]) in _NUMBERED
        if not self.means_edges and (source is None or not (numbered or 0 in (source, target, weight, operator))):
            return None  # in `flight, from, to`, a row is a flight
        rest = [at for at in range(len(headings)) if at not in (source, target, weight, operator)]
        if len(rest) < (source is None) + (target is None):
            raise SemdbError(f"{file}: an edge list needs a column of sources and a column of targets")
        if source is None and target is None and weight is None and len(rest) == 3:
            weight = rest.pop()
        source = rest.pop(0) if source is None else source
        return EdgeColumns(source, rest[0] if target is None else target, weight, operator)


def gather_edges(
    into: Import,
    rows: Iterable[list[str]],
    columns: EdgeColumns,
    op: str | None,
    number: Callable[[str], float],
    error: Callable[[str], SemdbError],
) -> None:
    """Add each row's weight to `op |source>`. `number` reads a weight, and `error` names the current row."""
    source_at, target_at, weight_at, op_at = columns
    rules: dict[tuple[int, str], Any] = into.rules
    special, at = MAY_NEED_ESCAPE.search, into.column(op or EDGE) if op_at is None else 0
    weight, unweighted, lone = 1.0, 0, []
    for row in rows:
        source, target = row[source_at], row[target_at]
        if not (source and target):
            lone.append(f"'{source or target}'")
            continue
        if op_at is not None:
            at = into.column(row[op_at] or EDGE)
        if weight_at is not None and math.isnan(weight := number(row[weight_at])):
            weight, unweighted = 1.0, unweighted + 1
        if special(source) or special(target):
            source, target = label_of(source), label_of(target)
        term = f"{weight!r}|{target}>"
        if (terms := rules.setdefault((at, source), new := [term])) is not new:
            if type(terms) is not list:
                raise error(f"'{source}' has edges and also a field named '{into.headings[at]}'")
            terms.append(term)
    if unweighted:
        into.remarks.append(f"gave the weight 1 to {counted(unweighted, 'edge')} with none")
    into.lose(f"left out {counted(len(lone), 'row')} without both a source and a target", lone)


def prefixed(row: list[str], prefixes: dict[int, str]) -> list[str]:
    for at, prefix in prefixes.items():
        row[at] = row[at] and f"{prefix}{row[at]}"
    return row


def note_unused(into: Import, headings: list[str], columns: EdgeColumns) -> None:
    unused = [f"'{heading}'" for at, heading in enumerate(headings) if at not in columns]
    into.lose(f"read an edge list, and left out {counted(len(unused), 'column')}", unused)
    if unused and columns.weight is None:
        into.remarks.append("found no column of weights; --weight COLUMN names one")


def _category(prefix: str) -> str:
    return prefix.rstrip(": ") + SEPARATOR


def _is_name(text: object) -> bool:
    return isinstance(text, str) and bool(text)


def _take(free: dict[str, int], names: Iterable[str]) -> int | None:
    return next((free.pop(name) for name in names if name in free), None)
