"""The families of if-then rules on events. A family is one way to turn a prefix into the condition of a rule.

So for any prefix each family has one rule, and that rule counts what followed wherever its condition held.

To add a family, add a row to `_FAMILIES`. A new kind of family also needs a number, a function that makes its rows,
as `gapped` does, and a function that hashes its pattern, as `_gapped_key` does, which `loose_key` must call.
Indexing, weighing, explaining and saving then follow. Give it an example in tests/sequences/test_families.py.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from semdb.jit import helper, inlined_helper
from semdb.rules import AnyOrder, Condition, EndsWith, InThisTrace
from semdb.sequences.data.lexicon import BOUNDARY

DEPTH = 12  # the longest n-gram context
MEMORY = 128  # how far back a token counts as already in the trace
LONGEST = 1000  # the longest prefix that is matched whole

# The kinds of family. The kernel has its own way to count each of those on the first line. Any other kind is *loose*:
# the index keeps a table of followers for each hash of its pattern.
LAST, WHOLE, OWN, LONGEST_MATCH, LIKE_LAST, LIKE_WHOLE = _COUNTED_BY_KERNEL = range(6)
GAPPED, UNORDERED = 6, 7


class Family(NamedTuple):
    """One family of rules."""

    name: str  # stored models keep its factors under this
    kind: int
    size: int  # what this means is up to the kind
    condition: Callable[[list[str]], Condition]  # of its rule after any prefix, even an empty one, for explanations
    bias: float  # the log of its weight until the gate is fitted; a higher one is trusted more
    by_depth: float = 0.0  # how that rises with the length of the longest context that matched


def last(length: int) -> Family:
    """The last so many tokens, up to DEPTH: an n-gram context."""
    name = f"last {length}" if length else "anything"
    return Family(name, LAST, length, lambda prefix: EndsWith.of(_ending(prefix, length)), bias=1.2 + 0.5 * length)


def whole() -> Family:
    """The whole prefix, from the start of its trace."""
    return Family("whole", WHOLE, 0, lambda prefix: EndsWith.of(prefix, at_start=True), bias=5, by_depth=2)


def longest() -> Family:
    """The longest match, where the contexts of fixed length fall short of it. Its prefix is cut to what matched."""
    return Family("longest", LONGEST_MATCH, 0, EndsWith.of, bias=6, by_depth=2)


def like(exact: Family) -> Family:
    """The context of a `last` or `whole` family, matched by overlap. Explanations give it an `EndsLike`."""
    return exact._replace(name=f"like {exact.name}", kind=LIKE_WHOLE if exact.kind == WHOLE else LIKE_LAST)


def own(length: int) -> Family:
    """The last so many tokens, with what followed them earlier in the very same trace."""

    def condition(prefix: list[str]) -> Condition:
        return InThisTrace(EndsWith.of(_ending(prefix, length)))

    return Family(f"own {length}", OWN, length, condition, bias=-3)


def gapped(marks: str) -> Family:
    """Some of the last tokens. In `marks`, x is a position that counts and _ is one that does not."""

    def condition(prefix: list[str]) -> Condition:
        marked = zip(_ending(prefix, len(marks)), marks, strict=False)
        return EndsWith(tuple((word,) if mark == "x" else () for word, mark in marked))

    bits = int(marks.replace("x", "1").replace("_", "0"), 2)  # the lowest is the last token
    return Family(marks, GAPPED, bits, condition, bias=-1.5)


def unordered(length: int) -> Family:
    """The set of the last so many tokens. With MEMORY as its length, a shorter trace has one too."""

    def condition(prefix: list[str]) -> Condition:
        is_all_of_prefix = length == MEMORY and len(prefix) < MEMORY
        return AnyOrder(tuple(dict.fromkeys(_ending(prefix, length))), None if is_all_of_prefix else length)

    return Family(f"set of {length}", UNORDERED, length, condition, bias=-1.5)


def _ending(prefix: list[str], length: int) -> list[str]:
    return prefix[max(len(prefix) - length, 0) :]


# Leaving out any one raised the perplexity of held-out logs, clicks or text.
# A stored index is built again if the names or rows of the loose ones change, so a new hash needs a new name.
_FAMILIES = [
    # These come first and in rising order, since each context is found by narrowing the one before.
    *map(last, [0, 1, 2, 3, 4, 5, 6, 8, DEPTH]),
    whole(),
    *map(gapped, ["x_", "x__", "x___", "x____", "x_x", "xx_", "x__x"]),
    *map(unordered, [2, 3, 5, MEMORY]),
    *map(own, [0, 1, 2]),
    longest(),
    *map(like, [*map(last, [1, 2, 3, 4, 6, DEPTH]), whole()]),  # in rising order too
]
FAMILIES = {family.name: family for family in _FAMILIES}

# Kernels know a family by its row number, and can read only plain tuples.
COUNT = len(_FAMILIES)
KINDS = tuple(family.kind for family in _FAMILIES)
SIZES = tuple(family.size for family in _FAMILIES)
LOOSE = tuple(number for number, kind in enumerate(KINDS) if kind not in _COUNTED_BY_KERNEL)
SIMILAR = tuple(number for number, kind in enumerate(KINDS) if kind in (LIKE_LAST, LIKE_WHOLE))
INDEXED = {_FAMILIES[row].name: row for row in LOOSE}  # what a stored index must have been built by

KEY_BITS = 56  # the bits above these say whose key it is: a depth, or a loose family's number past DEPTH
NO_PATTERN = -1
_KEY_MASK, _MULTIPLIER = (1 << KEY_BITS) - 1, 0x5851F42D4C957F2D


@helper
def loose_key(family: int, tokens: Any, position: int, seen: Any) -> int:
    """The key of a loose family's table for the pattern before `position`, or NO_PATTERN if the trace has none yet.

    A pattern is read backwards from `tokens[position - 1]`, and no further than the opening of its trace. That is
    a BOUNDARY or else `tokens[0]`, which is UNKNOWN if the trace's first events are missing. `seen` has a flag for
    each token, for a key's own use, and must be left all clear.
    """
    kind, size, key = KINDS[family], SIZES[family], NO_PATTERN
    if kind == GAPPED:
        key = _gapped_key(size, tokens, position)
    elif kind == UNORDERED:
        key = _unordered_key(size, tokens, position, seen)
    return NO_PATTERN if key == NO_PATTERN else (DEPTH + family) << KEY_BITS | key


@inlined_helper
def _gapped_key(bits: int, tokens: Any, position: int) -> int:
    key = back = 0
    while bits >> back:
        earlier = position - 1 - back
        if tokens[earlier] == BOUNDARY or earlier == 0:
            return NO_PATTERN
        if bits >> back & 1:
            key = _mixed(key ^ tokens[earlier])
        back += 1
    return key


@inlined_helper
def _unordered_key(length: int, tokens: Any, position: int, seen: Any) -> int:
    key = back = 0
    at_opening = False
    while back < length and back < position and not at_opening:
        back += 1
        token = tokens[position - back]
        at_opening = token == BOUNDARY
        if not seen[token]:
            seen[token] = 1
            key ^= _mixed(token + 2)  # never 0, which would leave the key as it is
    for earlier in range(position - back, position):
        seen[tokens[earlier]] = 0
    is_too_short = back < 2 or (at_opening and length < MEMORY)
    return NO_PATTERN if is_too_short else key


@helper
def _mixed(number: int) -> int:
    """A hash of a number, in KEY_BITS bits."""
    number = (number * _MULTIPLIER) & _KEY_MASK
    return ((number ^ (number >> 29)) * _MULTIPLIER) & _KEY_MASK
