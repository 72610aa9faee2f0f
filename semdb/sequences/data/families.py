"""The kinds of if-then rule. For any prefix, each family has one rule, whose pattern is a view of that prefix."""

from typing import Any

from semdb.jit import helper
from semdb.sequences.data.lexicon import BOUNDARY

LAST, WHOLE, GAPPED, UNORDERED, OWN = range(5)
DEPTH = 12  # the longest n-gram context
MEMORY = 128  # how far back a token counts as already in the trace
LONGEST = 1000  # the longest prefix that is matched whole

# By name: a kind and a size. Leaving out any one raised the perplexity of held-out logs, clicks or text.
FAMILIES = {
    "anything": (LAST, 0),
    **{f"last {length}": (LAST, length) for length in (1, 2, 3, 4, 5, 6, 8, DEPTH)},
    "whole": (WHOLE, 0),
    # The size's bits say which of the last positions count, and the lowest is the last token.
    **{gaps: (GAPPED, int(gaps.replace("x", "1").replace("_", "0"), 2)) for gaps in ("x_", "x__", "x___", "x____")},
    **{gaps: (GAPPED, int(gaps.replace("x", "1").replace("_", "0"), 2)) for gaps in ("x_x", "xx_", "x__x")},
    **{f"set of {length}": (UNORDERED, length) for length in (2, 3, 5, MEMORY)},
    # These count what followed the last tokens earlier in the very same trace.
    **{f"own {length}": (OWN, length) for length in (0, 1, 2)},
}
KINDS, SIZES = (tuple(column) for column in zip(*FAMILIES.values(), strict=True))
COUNT = len(FAMILIES)
LOOSE = tuple(family for family, kind in enumerate(KINDS) if kind in (GAPPED, UNORDERED))

KEY_BITS = 56  # the bits above these say whose key it is: a depth, or a loose family's number past DEPTH
_KEY, _MULTIPLIER = (1 << KEY_BITS) - 1, 0x5851F42D4C957F2D


@helper
def loose_key(family: int, tokens: Any, position: int, seen: Any) -> int:
    """A hash of a loose family's pattern before `position`, or -1 if the trace is too short to have one.

    `seen` has a flag for each token, and is left all clear.
    """
    size, key, back = SIZES[family], 0, 0
    if KINDS[family] == GAPPED:
        while size >> back:
            if tokens[position - 1 - back] == BOUNDARY or position - 1 == back:
                return -1
            if size >> back & 1:
                key = _mixed(key ^ tokens[position - 1 - back])
            back += 1
    else:
        while back < size and back < position and (not back or tokens[position - back] != BOUNDARY):
            back += 1
            if not seen[tokens[position - back]]:
                seen[tokens[position - back]] = 1
                key ^= _mixed(tokens[position - back] + 2)
        for earlier in range(position - back, position):
            seen[tokens[earlier]] = 0
        if back < 2 or (size < MEMORY and tokens[position - back] == BOUNDARY):
            return -1
    return (DEPTH + family) << KEY_BITS | key


@helper
def _mixed(number: int) -> int:
    number = (number * _MULTIPLIER) & _KEY
    return ((number ^ (number >> 29)) * _MULTIPLIER) & _KEY
