"""The loops of a join that numpy cannot say: finding a label in a row, numbering pairs, and walking a graph."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from semdb.jit import LazyKernel
from semdb.language.account import Account
from semdb.store.adjacency import Pairs, Slices
from semdb.store.arrays import run_starts, stable_order
from semdb.values.vectors import Ints

SECONDS_A_TURN = 2e-7  # that Python takes for one turn of such a loop, as timed on each of them
TURNS_A_STEP = 16  # of the budget
_SHORT_ROW = 8  # labels; looking through so few is quicker than noting where each one is
_TURNS_AT_ONCE = 2**22  # between two looks at the budget and at Ctrl-C
_LOW = 0xFFFFFFFF


def _find(starts: Any, lengths: Any, ids: Any, wanted: Any, order: Any, noted: Any, places: Any) -> None:
    current = (0, 0)  # the bounds of the row whose labels' places are in `noted`; rows may overlap
    for at in order:
        start, end, label = starts[at], starts[at] + lengths[at], wanted[at]
        if end - start <= _SHORT_ROW:
            for place in range(start, end):
                if ids[place] == label:
                    places[at] = place
            continue
        if (start, end) != current:
            current = (start, end)
            for place in range(start, end):
                noted[ids[place]] = place
        if start <= noted[label] < end:
            places[at] = noted[label]


_FIND = LazyKernel(_find)


def find(rows: Slices, wanted: Ints, labels: int) -> Ints:
    """The place in the pool at which each row holds the label that is `wanted` of it, or 0. Ids are below `labels`."""
    if rows.lengths.max(initial=0) <= 1:
        return np.where((rows.ids.take(rows.starts, mode="clip") == wanted) & (rows.lengths > 0), rows.starts, 0)
    order: Any = np.arange(len(wanted))
    turns = int(rows.lengths[run_starts(rows.starts)].sum())
    if turns > 32 * len(wanted):  # long rows come again and again, so take each one's questions together
        order = stable_order(rows.starts)
        turns = int(rows.lengths[order[run_starts(rows.starts[order])]].sum())
    places = np.zeros(len(wanted), np.int64)
    kernel = _FIND.for_work(SECONDS_A_TURN * (turns + 4 * len(wanted)))
    kernel(rows.starts, rows.lengths, rows.ids, np.ascontiguousarray(wanted), order, np.zeros(labels, np.int64), places)
    return places


def _number(wanted: Any, table: Any, keys: Any, count: int, adds: bool, numbers: Any) -> int:
    """An open hash table, whose places hold 1 more than a key's position in `keys`. Gives the new count of keys."""
    mask = len(table) - 1
    for at in range(len(wanted)):
        key = wanted[at]
        mixed = (key >> 32) * 0x3C6EF35F + ((key & _LOW) >> 2) * 0x2545F491
        slot = (
            ((mixed ^ (mixed >> 23)) & _LOW) * 4 + (key & 3)
        ) & mask  # neighbouring labels share a line of the cache
        while table[slot] != 0 and keys[table[slot] - 1] != key:
            slot = (slot + 1) & mask
        if table[slot] == 0 and adds:
            keys[count] = key
            count += 1
            table[slot] = count
        numbers[at] = table[slot] - 1
    return count


_NUMBER = LazyKernel(_number)


class PairNumbers:
    """A growing set of pairs, which numbers them in the order of their arrival."""

    def __init__(self) -> None:
        self._keys, self._count = np.empty(0, np.int64), 0
        self._table = np.zeros(4, np.int32)

    def __len__(self) -> int:
        return self._count

    def pairs(self, first: int = 0) -> Pairs:
        """Those from this number on."""
        keys = self._keys[first : self._count]
        return Pairs(keys >> 32, keys & _LOW)

    def numbers(self, pairs: Pairs) -> Ints:
        """Each pair's number, or -1 if it is not in the set."""
        return self._run(pairs.subjects << 32 | pairs.targets, adds=False)

    def add(self, pairs: Pairs) -> None:
        for start in range(0, pairs.size, _TURNS_AT_ONCE // 4):
            part = pairs.taken(slice(start, start + _TURNS_AT_ONCE // 4))
            if (needed := self._count + part.size) > len(self._keys):
                held, room = self._keys[: self._count], 2 << needed.bit_length()
                self._keys, self._table, self._count = np.empty(room, np.int64), np.zeros(2 * room, np.int32), 0
                self._run(held, adds=True)
            self._run(part.subjects << 32 | part.targets, adds=True)

    def _run(self, wanted: Ints, adds: bool) -> Ints:
        numbers = np.empty(len(wanted), np.int64)
        kernel = _NUMBER.for_work(4 * SECONDS_A_TURN * len(wanted))
        self._count = kernel(wanted, self._table, self._keys, self._count, adds, numbers)
        return numbers


def _walk(
    rows: Any, bounds: Any, nodes: Any, first: int, repeats: bool, most_turns: int, seen: Any, found: Any, counts: Any
) -> tuple[int, int, int]:
    """Walk from group `first` on, while turns and room last. Gives the next group, the labels found and the turns."""
    starts, lengths, ids = rows
    group, size, turns = first, 0, 0
    while group < len(counts) and turns < most_turns and size + len(seen) <= len(found):
        begin, stamp = size, group + 1
        for at in range(bounds[group], bounds[group + 1]):
            node = nodes[at]
            if repeats:
                seen[node], found[size] = stamp, node
                size += 1
        at, end = (begin, size) if repeats else (bounds[group], bounds[group + 1])
        while at < end:
            node = found[at] if repeats else nodes[at]
            turns += 3 + lengths[node]
            for place in range(starts[node], starts[node] + lengths[node]):
                if seen[ids[place]] != stamp:
                    seen[ids[place]], found[size] = stamp, ids[place]
                    size += 1
            at += 1
            end = size if repeats else end
        counts[group] = size - begin
        group += 1
    return group, size, turns


_WALK = LazyKernel(_walk)


def walk(account: Account, start: Pairs, rows: Slices, repeats: bool) -> Iterator[Pairs]:
    """For each subject, the labels that one step from its targets reaches or, with `repeats`, any number of steps.

    `rows` are by key. The pairs are distinct, with each subject's together, and so are those of the answer, in which
    nearer labels come first. No subject's are split between two parts.
    """
    firsts = run_starts(start.subjects)
    bounds, subjects = np.append(firsts, start.size), start.subjects[firsts]
    counts, seen = np.zeros(len(firsts), np.int64), np.zeros(len(rows.starts), np.int32)
    nodes, group = np.ascontiguousarray(start.targets), 0
    expected, most_turns = len(rows.ids) + start.size, _TURNS_AT_ONCE // 64  # one walk, and then as the first went
    while group < len(firsts):
        found = np.empty(len(seen) + min(len(seen) * len(firsts), _TURNS_AT_ONCE // 4), np.int64)
        kernel = _WALK.for_work(SECONDS_A_TURN * expected)
        after, size, turns = kernel(rows[:3], bounds, nodes, group, repeats, most_turns, seen, found, counts)
        account.spend(turns // TURNS_A_STEP + 2 * size)
        expected, most_turns = turns * (len(firsts) - after) // (after - group), _TURNS_AT_ONCE
        yield Pairs(subjects[group:after].repeat(counts[group:after]), found[:size].copy())
        group = after
