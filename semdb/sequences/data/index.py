"""The index of some variants: every position, sorted by the tokens before it, and the followers of common contexts.

It is a suffix array of the reversed variants, sorted only as far as needed. The positions after a context are one
range of `order`. A range of more than SCANNED positions is sorted by one token more, and has a table of its
followers; a shorter one is left as it is, to be scanned. Each context of a loose family has a table too.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from semdb.jit import LazyKernel
from semdb.progress import progress
from semdb.sequences.data.families import COUNT, DEPTH, KEY_BITS, LOOSE, loose_key
from semdb.sequences.data.lexicon import BOUNDARY
from semdb.sequences.data.log import Log
from semdb.sequences.tuning import LONG_TABLE, MOST_ADJACENT_PAIRS, MOST_LOOSE_FOLLOWERS, SCANNED, TABLE_HEAD
from semdb.store.arrays import run_starts, stable_order
from semdb.values.vectors import Floats, Ints

_AT_ONCE = 1 << 16  # positions, so that the work stays in the processor's cache


class Index(NamedTuple):
    """Table t has the key `keys[t]`, and the entries `bounds[t]` to `bounds[t + 1]` in the order of their tokens."""

    tokens: Ints
    starts: Ints
    counts: Floats
    small_counts: Ints  # for each position, its variant's count; 0 if that does not fit a byte
    order: Ints
    after: Ints  # the positions after token n are `order[after[n] : after[n + 1]]`
    keys: Ints
    bounds: Ints
    totals: Floats
    followers: Ints
    tallies: Floats
    long_tables: Ints
    heads: Ints  # for each long table, the entries of its TABLE_HEAD + 1 commonest followers
    loose: Ints  # for each family, whether it is a loose one that has tables


class _Counted(NamedTuple):
    """The first fields of an index."""

    tokens: Ints
    starts: Ints
    counts: Floats
    small_counts: Ints


class _Tables(NamedTuple):
    keys: Ints
    sizes: Ints
    followers: Ints
    tallies: Floats


def build_index(variants: Log, loose: Ints | None = None) -> Index:
    """Index these `loose` families or, by default, all that are worth their size."""
    tokens, fits = variants.tokens, (variants.counts % 1 == 0) & (variants.counts > 0) & (variants.counts < 256)
    small_counts = np.append(0, variants.counts * fits).astype(np.uint8).repeat(np.diff(variants.starts, prepend=0))
    counted = _Counted(tokens, variants.starts, variants.counts, small_counts)
    order, after = _by_last_token(tokens)
    found: list[list[_Tables]] = [[] for _ in range(DEPTH)]
    edges = [*run_starts(after[:-1] // _AT_ONCE).tolist(), len(after) - 1]
    for first, last in progress(list(pairwise(edges)), "indexing", "parts"):
        for depth, tables in enumerate(_refine(counted, order, after[first : last + 1])):
            found[depth].append(tables)
    parts = [tables for level in found for tables in level]
    scanned = np.diff(after)[np.diff(after) <= SCANNED].sum()  # taken to have a follower each
    varied = scanned + sum(len(tables.followers) for tables in found[0]) > MOST_ADJACENT_PAIRS
    kept = np.zeros(COUNT, np.uint8)
    for family in np.flatnonzero(loose).tolist() if loose is not None else () if varied else LOOSE:
        if loose_tables := _loose_tables(counted, family, loose is None):
            parts.append(loose_tables)
            kept[family] = 1
    keys, sizes, followers, tallies = (
        np.concatenate([np.empty(0, dtype), *(part[field] for part in parts)], dtype=dtype)
        for field, dtype in enumerate((np.int64, np.int64, np.int32, np.float64))
    )
    bounds, long_tables = np.append(0, sizes.cumsum()), np.flatnonzero(sizes > LONG_TABLE)
    heads = np.empty((len(long_tables), TABLE_HEAD + 1), np.int64)
    for row, table in zip(heads, long_tables.tolist(), strict=True):
        row[:] = bounds[table] + commonest(tallies[bounds[table] : bounds[table + 1]])
    totals = np.add.reduceat(tallies, bounds[:-1])
    return Index(*counted, order, after, keys, bounds, totals, followers, tallies, long_tables, heads, kept)


def stored_index(variants: Log, arrays: list[Any] | None) -> Index | None:
    """The index that a snapshot kept. None if it kept none, or one from before a family was added."""
    index = Index(variants.tokens, variants.starts, variants.counts, *arrays) if arrays else None
    return index if index and len(index.loose) == COUNT else None


def check_index(index: Index | None, *parts: Log, words: int) -> None:
    """Raise ValueError unless a file's arrays point only inside each other, since kernels check no bounds."""
    ranges, sound = list[tuple[Ints, int]](), True
    for part in parts:
        tokens, starts, counts, numbers = part.tokens, part.starts, part.counts, part.numbers
        ranges += [(tokens, words), (starts, len(tokens) + 1)]
        sound &= len(starts) - 1 == len(counts) == len(numbers) and tokens[0] == tokens[-1] == BOUNDARY
    if index:
        positions, entries = len(index.tokens), len(index.followers)
        ranges += [(index.order, positions), (index.after, positions), (index.followers, words)]
        ranges += [(index.bounds, entries + 1), (index.heads, entries), (index.long_tables, len(index.keys))]
        sizes = (
            len(index.order) + 1,
            len(index.small_counts),
            len(index.tallies),
            len(index.totals),
            len(index.bounds) - 1,
        )
        sound &= sizes == (positions, positions, entries, len(index.keys), len(index.keys))
    if not sound or any(array.view(f"u{array.itemsize}").max() >= size for array, size in ranges if array.size):
        raise ValueError


def commonest(counts: Floats) -> Ints:
    """Where the TABLE_HEAD + 1 highest counts are. The lowest of them comes last."""
    return (
        np.argpartition(-counts, TABLE_HEAD)[: TABLE_HEAD + 1] if len(counts) > TABLE_HEAD else np.arange(len(counts))
    )


def counts_at(variants: "Index | _Counted", positions: Ints) -> Floats:
    """The count of the variant that each position lies in."""
    counts = variants.small_counts.take(positions).astype(np.float64)
    if len(large := np.flatnonzero(counts == 0)):
        counts[large] = variants.counts[variants.starts.searchsorted(positions[large].astype(np.int32), "right") - 1]
    return counts


def _by_last_token(tokens: Ints) -> tuple[Ints, Ints]:
    pairs = np.empty((len(tokens) - 1, 2), "<i4")  # a position and the token before it, to be sorted as one number
    pairs[:, 0], pairs[:, 1] = np.arange(1, len(tokens), dtype=np.int32), tokens[:-1]
    (packed := pairs.view("<i8").ravel()).sort()
    return pairs[:, 0].astype(np.int32), packed.searchsorted(np.arange(int(tokens.max()) + 2) << 32)


def _refine(variants: _Counted, order: Ints, edges: Ints) -> Iterator[_Tables]:
    """Sort the long ranges between these edges, a token deeper at a time, and give each depth's tables."""
    sizes = np.diff(edges)
    slots = np.arange(edges[0], edges[-1])[(sizes > SCANNED).repeat(sizes)]  # where in `order` the positions stand
    positions, sizes, tokens = order[slots].astype(np.intp), sizes[sizes > SCANNED], variants.tokens
    followers, counts = tokens.take(positions), counts_at(variants, positions)
    # Every later sort is stable, so within a range equal followers stay together.
    chosen = stable_order(np.arange(len(sizes)).repeat(sizes) * (int(followers.max(initial=0)) + 1) + followers)
    for depth in range(1, DEPTH + 1):
        if not len(chosen):
            return
        positions, followers, counts = positions.take(chosen), followers.take(chosen), counts.take(chosen)
        firsts = sizes.cumsum() - sizes
        yield _tables(depth << KEY_BITS | slots[firsts], firsts, followers, counts)
        if depth == DEPTH:
            return
        at_start = tokens[positions[firsts] - depth] == BOUNDARY
        before = tokens.take(positions - (depth + 1))
        keys = np.arange(len(sizes)).repeat(sizes) * (int(before.max()) + 1) + before
        chosen = stable_order(keys)
        order[slots] = positions.take(chosen)
        starts = run_starts(keys.take(chosen))
        sizes = np.diff(starts, append=len(keys))
        long = (sizes > SCANNED) & ~at_start[firsts.searchsorted(starts, side="right") - 1]
        going_on = long.repeat(sizes)
        chosen, slots, sizes = chosen[going_on], slots[going_on], sizes[long]


def _tables(keys: Ints, firsts: Ints, followers: Ints, counts: Floats) -> _Tables:
    """A table for each range. The ranges begin at `firsts`, and each has its followers in order."""
    new = np.empty(len(followers), np.bool_)
    np.not_equal(followers[1:], followers[:-1], out=new[1:])
    new[firsts] = True
    runs = np.flatnonzero(new)
    sizes = np.diff(runs.searchsorted(firsts), append=len(runs))
    return _Tables(keys, sizes, followers.take(runs), np.add.reduceat(counts, runs))


def _loose_tables(variants: _Counted, family: int, limited: bool) -> _Tables | None:
    tables = _Tables(*(np.empty(0, np.int64),) * 3, np.empty(0))
    seen = np.zeros(int(variants.tokens.max()) + 2, np.uint8)
    for start in range(1, len(variants.tokens), MOST_LOOSE_FOLLOWERS):
        keys = np.empty(min(MOST_LOOSE_FOLLOWERS, len(variants.tokens) - start), np.int64)
        _loose_keys.for_work(len(keys) * 2e-6)(family, variants.tokens, start, seen, keys)
        positions = np.flatnonzero(keys >= 0)
        keys = np.append(tables.keys.repeat(tables.sizes), keys[positions])
        followers = np.append(tables.followers, variants.tokens[positions + start])
        counts = np.append(tables.tallies, counts_at(variants, positions + start))
        chosen = keys.argsort()
        firsts = run_starts(keys := keys[chosen])
        ranks = np.arange(len(firsts)).repeat(np.diff(firsts, append=len(keys)))
        chosen = chosen[stable_order(ranks * len(seen) + followers[chosen])]
        tables = _tables(keys[firsts], firsts, followers[chosen], counts[chosen])
        if limited and len(tables.followers) > MOST_LOOSE_FOLLOWERS:
            return None
    return tables


@LazyKernel
def _loose_keys(family: int, tokens: Any, start: int, seen: Any, keys: Any) -> None:
    for offset in range(len(keys)):
        keys[offset] = loose_key(family, tokens, start + offset, seen)
