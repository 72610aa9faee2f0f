"""Solutions of a query, as a column of label ids for each variable."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from semdb.language.account import Account
from semdb.language.query.combining import Combine, Weights
from semdb.store.arrays import distinct, numbered
from semdb.values.vectors import NO_IDS, Ints

End = str | int  # of a link: a variable, or the id of a label
CHUNK = 2**16  # rows that go through the conditions together; the best of 2**14 to 2**17 on Debian and WordNet
ROWS_A_STEP = 8  # of the budget, for a row that passes through a condition
_HELD = 2**22  # rows that may pile up before those that are equal are merged
_SAMPLE = 4096  # rows that show whether merging is worth it
_KEEPING = 4  # steps of the budget for a row that must be kept, so that the budget bounds memory too


class Solutions(NamedTuple):
    """Rows of values for some variables, each with its weight."""

    size: int
    columns: dict[str, Ints]
    weights: Weights = None
    are_distinct: bool = True  # no row equals another, here or in the other chunks of the same stream

    def column(self, end: End) -> Ints:
        return self.columns[end] if isinstance(end, str) else np.full(self.size, end)

    def knows(self, end: End) -> bool:
        return not isinstance(end, str) or end in self.columns

    def taken(self, rows: Any) -> Solutions:
        """The rows at these positions, or in this slice."""
        size = len(range(self.size)[rows]) if isinstance(rows, slice) else len(rows)
        columns = {name: column[rows] for name, column in self.columns.items()}
        return Solutions(size, columns, None if self.weights is None else self.weights[rows], self.are_distinct)

    def where(self, is_kept: Any) -> Solutions:
        if is_kept.all():
            return self
        rows = is_kept.nonzero()[0]
        columns = {name: column.take(rows) for name, column in self.columns.items()}  # quicker than indexing
        return Solutions(
            len(rows), columns, None if self.weights is None else self.weights.take(rows), self.are_distinct
        )

    def only(self, variables: Collection[str]) -> Solutions:
        """Without the other variables."""
        columns = {name: column for name, column in self.columns.items() if name in variables}
        return self if len(columns) == len(self.columns) else Solutions(self.size, columns, self.weights, False)

    def matching(self, end: End, ids: Ints) -> Solutions:
        """The rows in which `end` has the label that `ids` gives for the row. A new variable takes them all."""
        if self.knows(end):
            return self.where(self.column(end) == ids)
        return self._replace(columns={**self.columns, str(end): ids})

    def merged(self, combine: Combine) -> Solutions:
        """With equal rows as one, in rising order of their ids."""
        if not self.size:
            return self
        if not self.columns:
            return Solutions(1, {}, combine.overall(self.weights, self.size))
        if len(self.columns) <= 2 and self.weights is None and combine.ignores_repeats:  # a plain sort will do
            first, *second = self.columns.values()
            keys = distinct(first << 32 | second[0] if second else first)
            return Solutions(
                len(keys), dict(zip(self.columns, (keys >> 32, keys & 0xFFFFFFFF) if second else (keys,), strict=True))
            )
        numbers, firsts = numbered([*self.columns.values()])
        columns = {name: column[firsts] for name, column in self.columns.items()}
        return Solutions(len(firsts), columns, combine.across(numbers, self.weights, len(firsts)))

    def chunks(self) -> Iterator[Solutions]:
        if self.size <= CHUNK:
            return iter([self] * bool(self.size))
        return (self.taken(slice(start, start + CHUNK)) for start in range(0, self.size, CHUNK))


START = Solutions(1, {})  # before any condition there is one solution, which says nothing


def solutions_of(ends: Iterable[tuple[End, Ints]], size: int) -> Solutions:
    """The rows in which each end has the label given for it. Ends may be constants, or the same variable."""
    columns: dict[str, Ints] = {}
    checks = []
    for end, ids in ends:
        if isinstance(end, str) and end not in columns:
            columns[end] = ids
        else:
            checks.append(ids == (columns[end] if isinstance(end, str) else end))
    return Solutions(size, columns).where(np.logical_and.reduce(checks)) if checks else Solutions(size, columns)


def joined(parts: list[Solutions], combine: Combine) -> Solutions:
    """Chunks of one stream, end to end."""
    if len(parts) == 1:
        return parts[0]
    columns = {name: np.concatenate([part.columns[name] for part in parts]) for name in parts[0].columns}
    weights = None
    if any(part.weights is not None for part in parts):
        weights = np.concatenate([np.full(x.size, combine.neutral) if x.weights is None else x.weights for x in parts])
    return Solutions(sum(part.size for part in parts), columns, weights, all(part.are_distinct for part in parts))


def gathered(account: Account, stream: Iterable[Solutions], variables: Collection[str], combine: Combine) -> Solutions:
    """All of a stream. Equal rows may be merged on the way, so that memory grows only with the distinct ones."""
    parts: list[Solutions] = []
    held = kept = 0
    for chunk in stream:
        parts.append(chunk if chunk.columns else chunk.merged(combine)._replace(are_distinct=False))
        held += parts[-1].size
        account.spend(parts[-1].size // 4)
        if held > max(_HELD, 2 * kept):
            whole, parts = joined(parts, combine), []
            parts.append(whole if whole.are_distinct else whole.merged(combine)._replace(are_distinct=False))
            account.spend(_KEEPING * max(parts[0].size - kept, 0))
            held = kept = parts[0].size
    return joined(parts, combine) if parts else Solutions(0, dict.fromkeys(variables, NO_IDS))


def merging(account: Account, stream: Iterable[Solutions], combine: Combine) -> Iterator[Solutions]:
    """The same stream with fewer rows: those that are equal are merged, as far as bounded memory allows."""
    parts: list[Solutions] = []
    held, is_whole = 0, True
    for chunk in stream:
        if not parts and len(chunk.columns) > 1 and chunk.size > CHUNK // 2 and _has_few_repeats(chunk, combine):
            yield chunk  # a sort would cost more than it saves
            is_whole = False
            continue
        parts.append(chunk)
        if (held := held + chunk.size) > _HELD:
            account.spend(held // 4)
            parts = [joined(parts, combine).merged(combine)._replace(are_distinct=False)]
            if (held := parts[0].size) > _HELD // 2:
                yield from parts.pop().chunks()
                held, is_whole = 0, False
    if parts:
        account.spend(held // 4)
        yield from joined(parts, combine).merged(combine)._replace(are_distinct=is_whole).chunks()


def _has_few_repeats(chunk: Solutions, combine: Combine) -> bool:
    sample = chunk.taken(slice(0, _SAMPLE))
    return sample.merged(combine).size > 0.9 * sample.size
