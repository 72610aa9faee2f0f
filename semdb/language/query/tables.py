"""A table as the left side of a query: its keys and columns, the order of its rows, and the text of its cells."""

from __future__ import annotations

from typing import Any, NamedTuple, cast

import numpy as np

from semdb.errors import did_you_mean
from semdb.language.columns import Column
from semdb.language.columns.column import as_column
from semdb.language.engine import Engine
from semdb.language.imported_text import ImportedText
from semdb.language.query.groups import Groups
from semdb.language.query.source import Calculation, Setting, Source
from semdb.language.query.wording import table_term
from semdb.language.syntax import (
    VARIABLE,
    Bracket,
    Expression,
    Inline,
    Ket,
    Name,
    Operator,
    chain,
    leaves,
    lone_ket,
    lone_term,
)
from semdb.store.arrays import Growing, distinct, numbered
from semdb.values.ordering import sort_keys
from semdb.values.printing import cell_text, shows_as_it_is
from semdb.values.records import Source as CellSource
from semdb.values.sequence import Sequence, fresh
from semdb.values.table import Table
from semdb.values.unboxed import boxed, first_label
from semdb.values.vectors import DURATIONS, Ints, Vocabulary

_CELL = 2  # steps of the budget
_ARRANGING = "before a query's table stand only sort-by[HEADING], reverse and select[FIRST, LAST]"


class _Heading(NamedTuple):
    """A column as it was written."""

    shown: str
    written: str
    expression: Expression


class QueryTable:
    """Such as `select[1,10] reverse sort-by[n] table[?k, "n": how-many |?p>]`."""

    def __init__(self, source: Source, table: Bracket, arranging: tuple[Operator, ...]) -> None:
        self._source, self._arranging = source, arranging
        items = table.parameters
        has_rank_column = len(items) > 1 and items[0] == "rank"  # as in an ordinary table
        self._is_ranked, self._is_strict = has_rank_column or "rank" in table.name, "strict" in table.name
        self._headings = [self._heading(table, item) for item in (items[1:] if has_rank_column else items)]
        self._keys = [ket for x in self._headings if (ket := lone_ket(x.expression)) and VARIABLE.fullmatch(ket.label)]

    @classmethod
    def written_as(cls, source: Source, head: Expression) -> QueryTable | None:
        """The table that a left side is, if it is one."""
        term = table_term(head)
        return cls(source, cast(Bracket, term.operators[-1]), term.operators[:-1]) if term else None

    def _heading(self, table: Bracket, item: Any) -> _Heading:
        if isinstance(item, Inline):
            written, expression = self._source.text(item), item.expression
            term = lone_term(expression)
            if term and term.operand is None and len(term.operators) == 1 and VARIABLE.fullmatch(written):
                expression = chain((), Ket(written, item.start, item.end), item)
        elif isinstance(item, str) and item != "*":
            written = item
            start = table.start + max(self._source.place(table).text.find(item, len(table.name)), 0)
            at = (item, start, start + len(item))
            expression = (
                chain((), Ket(*at), Ket(*at)) if VARIABLE.fullmatch(item) else chain((Name(*at),), None, Ket(*at))
            )
        else:
            raise self._source.error(f"a query's column is a variable or an expression, and {item} is neither", table)
        if (ket := lone_ket(expression)) and VARIABLE.fullmatch(ket.label):
            self._source.variables.setdefault(written := ket.label, ket)
        return _Heading(getattr(item, "heading", "") or written, written, expression)

    def with_self(self, setting: Setting) -> Setting:
        """Outside a rule's body, `|_self>` is the first key, as it is the row's ket in an ordinary table."""
        if self._source.is_in_body or "_self" in setting.outer or not self._keys:
            return setting
        if (key := self._keys[0].label) in setting.outer:
            return setting._replace(outer={**setting.outer, "_self": setting.outer[key]})
        return setting._replace(aliases={"_self": key})

    def columns(self, setting: Setting) -> tuple[list[str], list[Expression]]:
        """The keys, and each column's expression. A chain of operators with no ket applies to the first key."""
        kets, columns = self._keys, []
        for _, written, expression in self._headings:
            term = lone_term(expression)
            if term and term.operand is None and not any(isinstance(leaf, Ket) for leaf in leaves(expression)):
                if kets:
                    expression = chain(
                        term.operators, kets[0]._replace(start=expression.start, end=expression.end), expression
                    )
                elif len(term.operators) == 1 and isinstance(term.operators[0], Name):
                    cause = f"the column {written} has nothing to apply to; write a variable with its question mark"
                    raise self._source.error(cause, expression)
            columns.append(expression)
        return list(dict.fromkeys(filter(None, (setting.variable(ket.label) for ket in kets)))), columns

    def show(self, setting: Setting, groups: Groups, expressions: list[Expression]) -> Sequence:
        """Print the table. Labels are made only for the rows that it keeps."""
        engine = setting.engine
        calculations = [Calculation(setting, expression) for expression in expressions]
        columns = [as_column(engine.context.vocabulary, groups.evaluate(each)) for each in calculations]
        is_summary = not self._keys and any(x.variables for x in calculations)  # it has one row, even of nothing
        rows = groups.order() if is_summary or not groups.is_empty else np.arange(0)
        for column in columns if self._is_strict else ():
            rows = rows[~column.is_missing()[rows] | np.isin(rows, list(column.odd))]
        for operator in reversed(self._arranging):
            rows = self._arranged(engine, operator, columns, rows)
        engine.spend(_CELL * len(rows) * len(columns))
        headings = [heading.shown for heading in self._headings]
        texts, sources = map(list, zip(*(_cells(engine, column, rows) for column in columns), strict=True))
        if self._is_ranked:
            headings.insert(0, "rank")
            texts.insert(0, ranks := list(map(str, range(1, len(rows) + 1))))
            sources.insert(0, ranks)
        is_plain = all(text is source for text, source in zip(texts, sources, strict=True))
        engine.output.table(Table(headings, _by_row(texts), sources=None if is_plain else _by_row(sources)))
        return fresh("table")

    def _arranged(self, engine: Engine, operator: Operator, columns: list[Column], rows: Ints) -> Ints:
        match operator:
            case Name(name="reverse"):
                return rows[::-1]
            case Bracket(name="select", parameters=[int(first), int(last)]):
                first, last = (place if place >= 0 else len(rows) + 1 + place for place in (first, last))
                return rows[max(first, 1) - 1 : max(last, 0)]
            case Bracket(name="sort-by"):
                for item in reversed(operator.parameters):
                    rows = _sorted(engine, columns[self._position(operator, item)], rows)
                return rows
        raise self._source.error(_ARRANGING, operator)

    def _position(self, operator: Bracket, item: Any) -> int:
        """Of the column that a heading, an expression as it was written, or a number from 1 names."""
        if isinstance(item, int) and 1 <= item <= len(self._headings):
            return item - 1
        name = self._source.text(item) if isinstance(item, Inline) else str(item)
        name = name[1:-1] if VARIABLE.fullmatch(name[1:-1]) else name
        for names in zip(*(heading[:2] for heading in self._headings), strict=True):
            if name in names:
                return int(names.index(name))
        known = [heading.shown for heading in self._headings]
        advice = did_you_mean(name, known) or f"; its columns are {', '.join(known)}"
        raise self._source.error(f"the table has no column {name}{advice}", operator)


def _by_row(columns: list[Any]) -> list[Any]:
    return list(map(list, zip(*columns, strict=True)))


def _sorted(engine: Engine, column: Column, rows: Ints) -> Ints:
    """The rows in the order of `sort-by`. Ties keep their order."""
    vocabulary = engine.context.vocabulary
    numbers, categories = column.numbers(vocabulary)
    is_missing = column.is_missing()
    kinds = np.broadcast_to(categories, numbers.shape)[~is_missing]
    if not column.odd and (np.isnan(numbers) == is_missing).all() and (kinds == kinds[:1]).all():
        return rows[np.argsort(np.where(is_missing, -np.inf, numbers)[rows], kind="stable")]
    engine.spend(20 * len(rows))
    keys = sort_keys(list(map(first_label, column.values(vocabulary, rows))))
    return rows[sorted(range(len(rows)), key=keys.__getitem__)]


def _cells(engine: Engine, column: Column, rows: Ints) -> tuple[list[str], list[Any]]:
    """The text of a column's cells, and what each was made from. That is the same list where no text loses anything."""
    vocabulary = engine.context.vocabulary
    if not column.odd and not column.has_ids and column.category != DURATIONS:
        numbers = column.array[rows]
        if (np.rint(numbers) == numbers).all():
            wholes = numbers.astype(np.int64)
            places, firsts = numbered([wholes - wholes.min(initial=0)])  # counts repeat, and each is spelled once
            texts = np.array(list(map(str, wholes[firsts].tolist())), object)[places].tolist()
            return texts, texts
    column = column.with_ids(vocabulary)
    labels = vocabulary.labels(ids := column.array[rows])
    whole = ImportedText(engine.context).kept_whole
    changed = {
        label: whole(fresh(label)) for label in engine.context.derived(_Shown, (), _Shown).others(vocabulary, ids)
    }
    if not (changed or column.odd):
        return labels, labels
    shown = {label: cell_text(value) for label, value in changed.items()}
    texts, sources = list(map(shown.get, labels, labels)), list[CellSource](map(changed.get, labels, labels))
    for at in np.isin(rows, list(column.odd)).nonzero()[0].tolist():
        sources[at] = value = whole(boxed(column.odd[rows[at]]))
        texts[at] = cell_text(value)
    return texts, sources


class _Shown:
    """Remembers the labels that a cell shows just as they are, which are nearly all."""

    def __init__(self) -> None:
        self._is_plain = Growing(np.bool_)

    def others(self, vocabulary: Vocabulary, ids: Ints) -> list[str]:
        """The distinct labels among these that may be shown in another way."""
        self._is_plain.pad_to(len(vocabulary), False)
        doubtful = distinct(ids[~self._is_plain.array.take(ids)])
        labels = vocabulary.labels(doubtful)
        self._is_plain.array[doubtful] = shows_as_it_is("\n".join(labels)) or list(map(shows_as_it_is, labels))
        return vocabulary.labels(doubtful[~self._is_plain.array[doubtful]])
