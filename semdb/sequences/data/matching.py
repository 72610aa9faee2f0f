"""Finding the positions that follow a context. Recall and prediction both begin here.

A match is a range of an index's `order`, with how well its context overlaps the one that was asked for.
"""

from typing import Any, NamedTuple

import numpy as np

from semdb.jit import LazyKernel, helper, inlined_helper
from semdb.sequences.data.families import DEPTH
from semdb.sequences.data.index import Index
from semdb.sequences.tuning import SCANNED
from semdb.values.vectors import Floats, Ints


class Query(NamedTuple):
    """Traces to ask about. Each opens with BOUNDARY, or with UNKNOWN if its start is not known.

    With no encoder, `symbols` is `tokens`, and each matches only itself. With one, symbol n is like
    `alike[bounds[n] : bounds[n + 1]]`, which rise, and `tokens` holds the learned token that each is taken for.
    """

    tokens: Ints
    symbols: Ints
    bounds: Ints
    alike: Ints
    overlaps: Floats


@inlined_helper
def exact_query(query: Query) -> Query:
    """The same traces, in which each token matches only itself."""
    return Query(query.tokens, query.tokens, query.bounds[:0], query.alike, query.overlaps)


def room_for_matches(positions: int) -> Floats:
    """An array with enough rows to narrow matches that cover so many positions."""
    matches = np.empty((2 * positions + 2, 3))
    matches[0] = 0
    return matches


@inlined_helper
def bisect(rising: Any, low: int, high: int, wanted: int) -> int:
    """The first position from `low` to `high` that holds `wanted` or more."""
    while low < high:
        middle = (low + high) >> 1
        if rising[middle] < wanted:
            low = middle + 1
        else:
            high = middle
    return low


@inlined_helper
def options(query: Query, symbol: int) -> tuple[int, int]:
    """The range of numbers for which `option` gives the tokens that a symbol matches."""
    if symbol < 0:
        return 0, 0
    return (query.bounds[symbol], query.bounds[symbol + 1]) if len(query.bounds) else (symbol, symbol + 1)


@inlined_helper
def option(query: Query, number: int) -> tuple[int, float]:
    """One learned token that a symbol matches, and its overlap."""
    return (query.alike[number], query.overlaps[number]) if len(query.bounds) else (number, 1.0)


@helper
def narrow(index: Index, query: Query, symbol: int, back: int, matches: Any, size: int) -> int:
    """Keep the part of the first `size` matches whose token `back` positions before is like `symbol`. Tell its size.

    A row of `matches` is a range's two ends and its overlap. With `back` of 1, begin anew.
    """
    first, last = options(query, symbol)
    tokens, order, end = index.tokens, index.order, size
    for match in range(size if back > 1 else 1):
        low, high, overlap = int(matches[match, 0]), int(matches[match, 1]), matches[match, 2]
        if back == 1 or (high - low > SCANNED and back <= DEPTH):  # the range is sorted by that token
            for number in range(first, last):
                token, likeness = option(query, number)
                if back > 1:
                    start = _first_from(tokens, order, low, high, back, token)
                    low = _first_from(tokens, order, start, high, back, token + 1)
                    end = _keep(matches, end, start, low, overlap * likeness)
                elif token + 1 < len(index.after):
                    end = _keep(matches, end, index.after[token], index.after[token + 1], likeness)
        elif first < last:  # it is short, or sorted no deeper, so each position is tried
            for slot in range(low, high):
                token = tokens[order[slot] - back] if order[slot] >= back else -1
                number = bisect(query.alike, first, last - 1, token) if len(query.bounds) else first
                wanted, likeness = option(query, number)
                if token == wanted:
                    end = _keep(matches, end, slot, slot + 1, overlap * likeness)
    for match in range(size, end):  # the new matches were put after the old, and now replace them
        _keep(matches, match - size, int(matches[match, 0]), int(matches[match, 1]), matches[match, 2])
    return end - size


@inlined_helper
def _first_from(tokens: Any, order: Any, low: int, high: int, back: int, token: int) -> int:
    """The first slot of a sorted range whose position has this token or a higher one, `back` positions before."""
    while low < high:
        middle = (low + high) >> 1
        if tokens[order[middle] - back] < token:
            low = middle + 1
        else:
            high = middle
    return low


@inlined_helper
def _keep(matches: Any, end: int, low: int, high: int, overlap: float) -> int:
    """Write a match in row `end`, and tell the next free row. An empty match will be written over."""
    matches[end, 0], matches[end, 1], matches[end, 2] = float(low), float(high), overlap
    return end + (low < high)


@LazyKernel
def match_all(index: Index, query: Query, matches: Any) -> int:
    """Find the matches of the query's symbols as one context, and tell how many there are."""
    size = 0
    for back in range(1, len(query.symbols) + 1):
        size = narrow(index, query, query.symbols[len(query.symbols) - back], back, matches, size)
    return size
