"""The index of some variants: every position, sorted by the tokens before it, and the followers of common contexts.

It is a suffix array of the reversed variants, sorted only as far as needed. The positions after a context are one
range of `order`. A range of more than SCANNED positions is sorted by one token more, and has a table of its
followers; a shorter one is left as it is, to be scanned. Each context of a loose family has a table too.

The position after an open trace's last event is left out, as nobody knows yet what will stand there.
"""

from collections.abc import Iterator
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np

from semdb.jit import LazyKernel
from semdb.progress import progress
from semdb.sequences.data.families import COUNT, DEPTH, INDEXED, KEY_BITS, LOOSE, NO_PATTERN, loose_key
from semdb.sequences.data.lexicon import BOUNDARY
from semdb.sequences.data.log import Log
from semdb.sequences.tuning import LONG_TABLE, MOST_ADJACENT_PAIRS, MOST_LOOSE_FOLLOWERS, SCANNED, TABLE_HEAD
from semdb.store.arrays import run_starts, stable_order
from semdb.values.vectors import Floats, Ints

_AT_ONCE = 1 << 16  # positions, so that the work stays in the processor's cache
_SECONDS_A_KEY = 2e-6  # when interpreted


class Index(NamedTuple):
    """The index of a log of variants, as plain arrays that a kernel can read."""

    # The variants, as in `Log`
    tokens: Ints
    starts: Ints
    counts: Floats
    small_counts: Ints  # for each position, its variant's count; 0 if that does not fit a byte

    # The suffix array
    order: Ints
    after: Ints  # the positions after token n are `order[after[n] : after[n + 1]]`

    # The tables of followers. Table t has the entries `bounds[t]` to `bounds[t + 1]`, in the order of their tokens.
    keys: Ints  # of each table, rising: a `loose_key`, or else a depth and where in `order` the context's range starts
    bounds: Ints
    totals: Floats  # of each table's counts
    followers: Ints  # each entry's token
    tallies: Floats  # each entry's count
    long_tables: Ints  # those with more than LONG_TABLE entries
    heads: Ints  # for each long table, the entries of its TABLE_HEAD + 1 commonest followers
    loose: Ints  # for each family, whether it is a loose one that has tables


class _Counted(NamedTuple):
    """The first fields of an index."""

    tokens: Ints
    starts: Ints
    counts: Floats
    small_counts: Ints

    @classmethod
    def of(cls, variants: Log) -> "_Counted":
        counts = variants.counts
        fits_a_byte = (counts % 1 == 0) & (counts > 0) & (counts < 256)
        small = np.append(0, counts * fits_a_byte).astype(np.uint8)  # the first is for position 0
        return cls(variants.tokens, variants.starts, counts, small.repeat(np.diff(variants.starts, prepend=0)))


class _Tables(NamedTuple):
    """Some tables of followers, with the number of entries in each."""

    keys: Ints
    sizes: Ints
    followers: Ints
    tallies: Floats

    @classmethod
    def joined(cls, parts: "list[_Tables]") -> "_Tables":
        return cls(
            np.concatenate([np.empty(0, np.int64), *(part.keys for part in parts)], dtype=np.int64),
            np.concatenate([np.empty(0, np.int64), *(part.sizes for part in parts)], dtype=np.int64),
            np.concatenate([np.empty(0, np.int32), *(part.followers for part in parts)], dtype=np.int32),
            np.concatenate([np.empty(0), *(part.tallies for part in parts)]),
        )


def build_index(variants: Log, loose: Ints | None = None) -> Index:
    """The index of some variants, with the families that `loose` flags, or else all that are worth their size."""
    counted, open_ends = _Counted.of(variants), variants.open_ends()
    order, after = _by_last_token(variants.tokens, open_ends)
    by_depth = _sort_and_count(counted, order, after)
    if loose is not None:
        families = np.flatnonzero(loose).tolist()
    else:
        families = list(LOOSE) if _adjacent_pairs(after, by_depth[0]) <= MOST_ADJACENT_PAIRS else []

    parts, has_tables = list(chain.from_iterable(by_depth)), np.zeros(COUNT, np.uint8)
    for family in families:
        if tables := _loose_tables(counted, family, open_ends, limited=loose is None):
            parts.append(tables)
            has_tables[family] = 1
    keys, sizes, followers, tallies = _Tables.joined(parts)
    bounds = np.append(0, sizes.cumsum())
    totals = np.add.reduceat(tallies, bounds[:-1])
    long_tables = np.flatnonzero(sizes > LONG_TABLE)
    heads = np.empty((len(long_tables), TABLE_HEAD + 1), np.int64)
    for row, table in enumerate(long_tables.tolist()):
        heads[row] = bounds[table] + commonest(tallies[bounds[table] : bounds[table + 1]])
    return Index(*counted, order, after, keys, bounds, totals, followers, tallies, long_tables, heads, has_tables)


def stored_index(variants: Log, arrays: list[Any] | None, built_by: dict[str, int]) -> Index | None:
    """The index that a snapshot kept. None if it kept none, or if other families than today's `INDEXED` built it."""
    if not arrays or built_by != INDEXED:
        return None
    index = Index(variants.tokens, variants.starts, variants.counts, *arrays)
    # Families that need no tables may have been added since.
    return index._replace(loose=np.isin(np.arange(COUNT), np.flatnonzero(index.loose)).astype(np.uint8))


def check_index(index: Index | None, *parts: Log, words: int) -> None:
    """Raise ValueError unless a file's arrays point only inside each other, since kernels check no bounds."""
    if not all(_is_sound_log(part, words) for part in parts) or (index and not _is_sound_index(index, words)):
        raise ValueError


def _is_sound_log(log: Log, words: int) -> bool:
    return (
        len(log.starts) - 1 == len(log.counts) == len(log.numbers)
        and log.tokens[0] == log.tokens[-1] == BOUNDARY
        and _is_below(log.tokens, words)
        and _is_below(log.starts, len(log.tokens) + 1)
    )


def _is_sound_index(index: Index, words: int) -> bool:
    positions, tables, entries = len(index.tokens), len(index.keys), len(index.followers)
    return (
        len(index.order) + 1 == len(index.small_counts) == positions
        and len(index.bounds) - 1 == len(index.totals) == tables
        and len(index.tallies) == entries
        and _is_below(index.order, positions)
        and _is_below(index.after, positions)
        and _is_below(index.followers, words)
        and _is_below(index.bounds, entries + 1)
        and _is_below(index.heads, entries)
        and _is_below(index.long_tables, tables)
    )


def _is_below(numbers: Ints, limit: int) -> bool:
    """Whether all are from 0 to under the limit. Read as unsigned, a negative number is huge, so one pass will do."""
    return not numbers.size or bool(numbers.view(f"u{numbers.itemsize}").max() < limit)


def commonest(counts: Floats) -> Ints:
    """Where the TABLE_HEAD + 1 highest counts are. The lowest of them comes last."""
    if len(counts) <= TABLE_HEAD:
        return np.arange(len(counts))
    return np.argpartition(-counts, TABLE_HEAD)[: TABLE_HEAD + 1]


def counts_at(variants: "Index | _Counted", positions: Ints) -> Floats:
    """The count of the variant that each position lies in."""
    counts = variants.small_counts.take(positions).astype(np.float64)
    others = np.flatnonzero(counts == 0)
    if len(others):
        counts[others] = variants.counts[variants.starts.searchsorted(positions[others].astype(np.int32), "right") - 1]
    return counts


def _by_last_token(tokens: Ints, left_out: Ints) -> tuple[Ints, Ints]:
    """The positions sorted by the token before each, and where those of each token begin: `order` and `after`."""
    pairs = np.empty((len(tokens) - 1, 2), "<i4")  # a position and the token before it, to be sorted as one number
    pairs[:, 0], pairs[:, 1] = np.arange(1, len(tokens), dtype=np.int32), tokens[:-1]
    if len(left_out):  # a large text has none, and is spared the copy
        pairs = np.delete(pairs, left_out - 1, axis=0)
    packed = pairs.view("<i8").ravel()
    packed.sort()
    return pairs[:, 0].astype(np.int32), packed.searchsorted(np.arange(int(tokens.max()) + 2) << 32)


def _sort_and_count(variants: _Counted, order: Ints, after: Ints) -> list[list[_Tables]]:
    """Sort `order` in place as deep as is needed, some last tokens at a time. Return the tables of each depth."""
    by_depth: list[list[_Tables]] = [[] for _ in range(DEPTH)]
    first_tokens = [*run_starts(after[:-1] // _AT_ONCE).tolist(), len(after) - 1]
    for first, last in progress(list(pairwise(first_tokens)), "indexing", "parts"):
        for depth, tables in enumerate(_refine(variants, order, after[first : last + 1])):
            by_depth[depth].append(tables)
    return by_depth


def _adjacent_pairs(after: Ints, of_one_token: list[_Tables]) -> int:
    """About how many distinct pairs of adjacent tokens there are. After a rare token, each is taken to be new."""
    sizes = np.diff(after)
    return int(sizes[sizes <= SCANNED].sum()) + sum(len(tables.followers) for tables in of_one_token)


def _refine(variants: _Counted, order: Ints, edges: Ints) -> Iterator[_Tables]:
    """Sort the long ranges of `order` between these edges, a token deeper at a time, and give each depth's tables."""
    tokens, sizes = variants.tokens, np.diff(edges)
    is_long = sizes > SCANNED
    slots = np.arange(edges[0], edges[-1])[is_long.repeat(sizes)]  # where in `order` the positions stand
    positions, sizes = order[slots].astype(np.intp), sizes[is_long]
    followers, counts = tokens.take(positions), counts_at(variants, positions)
    # Every later sort is stable, so within a range equal followers stay together.
    chosen = stable_order(_keys_within_ranges(sizes, followers))
    for depth in range(1, DEPTH + 1):
        if not len(chosen):
            return
        positions, followers, counts = positions.take(chosen), followers.take(chosen), counts.take(chosen)
        firsts = sizes.cumsum() - sizes
        yield _tables(depth << KEY_BITS | slots[firsts], firsts, followers, counts)
        if depth == DEPTH:
            return

        # Divide each range by the token before its context, and go on with the parts that are still long.
        is_at_start = tokens[positions[firsts] - depth] == BOUNDARY
        keys = _keys_within_ranges(sizes, tokens.take(positions - (depth + 1)))
        chosen = stable_order(keys)
        order[slots] = positions.take(chosen)
        part_starts = run_starts(keys.take(chosen))
        sizes = np.diff(part_starts, append=len(keys))
        is_long = (sizes > SCANNED) & ~is_at_start[firsts.searchsorted(part_starts, side="right") - 1]
        goes_on = is_long.repeat(sizes)
        chosen, slots, sizes = chosen[goes_on], slots[goes_on], sizes[is_long]


def _keys_within_ranges(sizes: Ints, tokens: Ints) -> Ints:
    """Keys that sort the tokens within each of some ranges, which lie end to end and have these sizes."""
    return np.arange(len(sizes)).repeat(sizes) * (int(tokens.max(initial=0)) + 1) + tokens


def _tables(keys: Ints, firsts: Ints, followers: Ints, counts: Floats) -> _Tables:
    """A table for each range. The ranges begin at `firsts`, and each has its followers in order."""
    is_new = np.empty(len(followers), np.bool_)
    np.not_equal(followers[1:], followers[:-1], out=is_new[1:])
    is_new[firsts] = True
    runs = np.flatnonzero(is_new)
    sizes = np.diff(runs.searchsorted(firsts), append=len(runs))
    return _Tables(keys, sizes, followers.take(runs), np.add.reduceat(counts, runs))


def _loose_tables(variants: _Counted, family: int, left_out: Ints, limited: bool) -> _Tables | None:
    """The tables of a loose family. If `limited`, None as soon as they have too many entries."""
    tokens, tables = variants.tokens, _Tables.joined([])
    seen = np.zeros(int(tokens.max()) + 2, np.uint8)
    for start in range(1, len(tokens), MOST_LOOSE_FOLLOWERS):  # each part is merged into the tables so far
        keys = np.empty(min(MOST_LOOSE_FOLLOWERS, len(tokens) - start), np.int64)
        _loose_keys.for_work(len(keys) * _SECONDS_A_KEY)(family, tokens, start, seen, keys)
        keys[left_out[(left_out >= start) & (left_out < start + len(keys))] - start] = NO_PATTERN
        offsets = np.flatnonzero(keys != NO_PATTERN)
        tables = _tables_by_key(
            np.append(tables.keys.repeat(tables.sizes), keys[offsets]),
            np.append(tables.followers, tokens[start + offsets]),
            np.append(tables.tallies, counts_at(variants, start + offsets)),
        )
        if limited and len(tables.followers) > MOST_LOOSE_FOLLOWERS:
            return None
    return tables


def _tables_by_key(keys: Ints, followers: Ints, counts: Floats) -> _Tables:
    """A table for each distinct key, from entries in any order."""
    chosen = keys.argsort()
    keys = keys[chosen]
    firsts = run_starts(keys)
    chosen = chosen[stable_order(_keys_within_ranges(np.diff(firsts, append=len(keys)), followers[chosen]))]
    return _tables(keys[firsts], firsts, followers[chosen], counts[chosen])


@LazyKernel
def _loose_keys(family: int, tokens: Any, start: int, seen: Any, keys: Any) -> None:
    """Fill in a family's key at each position from `start` on."""
    for offset in range(len(keys)):
        keys[offset] = loose_key(family, tokens, start + offset, seen)
