"""Many value rules at once, as arrays."""

from itertools import chain, repeat
from typing import Any, NamedTuple

import numpy as np

from semdb.store.table import RuleTable
from semdb.values.literal import NEXT_ELEMENT, split_kets
from semdb.values.sequence import Sequence
from semdb.values.superposition import Superposition
from semdb.values.vectors import Floats, Ints, Vocabulary, sum_by_id

_TEXTS_AT_ONCE = 2000  # bounds the short-lived strings


class Rows(NamedTuple):
    """Superpositions end to end. Row `i` has `lengths[i]` kets and belongs to `owners[i]`."""

    owners: Ints
    lengths: Ints
    ids: Ints
    coefficients: Floats


def joined(parts: list[Rows]) -> Rows:
    if len(parts := [part for part in parts if len(part.owners)]) == 1:
        return parts[0]
    nothing = np.empty(0, np.int64)
    return Rows(*map(np.concatenate, zip(Rows(nothing, nothing, nothing, np.empty(0)), *parts, strict=True)))


def rows_of(owners: list[int], elements: list[Superposition], vocabulary: Vocabulary) -> Rows:
    ids = vocabulary.intern(list(chain.from_iterable(elements)))
    coefficients = np.fromiter(chain.from_iterable(e.values() for e in elements), np.float64, len(ids))
    return Rows(np.array(owners, np.int64), np.array(list(map(len, elements)), np.int64), ids, coefficients)


def read_rows(table: RuleTable, labels: list[str]) -> tuple[Rows, list[int]]:
    """Read the rules of these labels, without making an object of each. Owners are positions in `labels`.

    Also gives the positions of the rules that are not one superposition: sequences and stored rules.
    """
    entries, vocabulary = table.context.log.entries, table.context.log.vocabulary
    groups: dict[type, tuple[list[int], list[Any]]] = {kind: ([], []) for kind in (str, Superposition)}
    others = []
    found = (
        map(table.entry, labels) if table.computed else map(entries.__getitem__, map(table.slots.__getitem__, labels))
    )
    entry: Any
    for position, entry in enumerate(found):
        kind = type(entry)
        if kind is not str or NEXT_ELEMENT in entry:
            rule = table.get(labels[position])
            if not isinstance(rule, Sequence) or len(rule) != 1:
                others.append(position)
                continue
            kind, entry = Superposition, rule[0]
        groups[kind][0].append(position)
        groups[kind][1].append(entry)
    parts = [rows_of(*groups[Superposition], vocabulary)]
    owners, texts = groups[str]
    for start in range(0, len(texts), _TEXTS_AT_ONCE):
        batch = slice(start, start + _TEXTS_AT_ONCE)
        parts.append(_parse_rows(owners[batch], texts[batch], vocabulary))
    return joined(parts), others


def _parse_rows(owners: list[int], texts: list[str], vocabulary: Vocabulary) -> Rows:
    labels, coefficients = split_kets("".join(texts))
    lengths = np.fromiter(map(str.count, texts, repeat(">")), np.int64, len(texts))
    return without_repeats(Rows(np.array(owners), lengths, vocabulary.intern(labels), np.array(coefficients)))


def without_repeats(rows: Rows) -> Rows:
    """Sum the kets that share a label within a row."""
    keys = np.repeat(np.arange(len(rows.lengths)) << 32, rows.lengths) | rows.ids
    if np.diff(np.sort(keys)).all():
        return rows
    merged, sums = sum_by_id(keys, rows.coefficients)
    return Rows(rows.owners, np.bincount(merged >> 32, minlength=len(rows.lengths)), merged & 0xFFFFFFFF, sums)
