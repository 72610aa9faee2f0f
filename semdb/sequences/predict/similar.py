"""The kernel's count for the rules on similar tokens, which only a model with codes has.

Such a rule counts what followed every context that is like the prefix's. Each occurrence counts by the product of its
tokens' overlaps. Where no token of the context is like any other, it would only repeat an exact rule, and is left out.
"""

from semdb.jit import helper, inlined_helper
from semdb.sequences.data.families import KINDS, LIKE_WHOLE, SIMILAR, SIZES
from semdb.sequences.data.matching import Query, exact_query, options
from semdb.sequences.predict.arrays import NO_TOKEN, Knowledge, RuleCounts, add_count
from semdb.sequences.predict.counting import can_match_whole, count_context, deepen


@helper
def count_similar(
    known: Knowledge, query: Query, position: int, length: int, left_out: int, fired: RuleCounts, end: int
) -> int:
    """Count for each family on similar tokens, in the entries from `end` on, and return where they then end."""
    shortest = _first_with_others(query, position, min(length, known.similar_depth))
    if not shortest:
        return end
    depth, found, found_recent = _deepen(known, query, position, 1, fired, 0, 0, 0)
    for rule in SIMILAR:
        start, size = end, SIZES[rule]
        if KINDS[rule] == LIKE_WHOLE and can_match_whole(length, found, fired):
            size = length + 1
        elif not shortest <= size <= length:
            continue
        if known.similar_depth > 1:
            depth, found, found_recent = _deepen(known, query, position, size, fired, depth, found, found_recent)
        else:
            exact = exact_query(query)
            depth, found, found_recent = _deepen(known, exact, position, size, fired, depth, found, found_recent)
        if not (found or found_recent):
            break
        end = count_context(known, depth, found, found_recent, fired, rule, start)
        if left_out != NO_TOKEN:
            end = add_count(fired, start, end, left_out, -1.0)
        fired.spans[rule, 0], fired.spans[rule, 1] = start, end
    return end


@inlined_helper
def _first_with_others(query: Query, position: int, most: int) -> int:
    """How far back the nearest token stands that is like any but itself, or 0 if none of the last `most` is."""
    for back in range(1, most + 1):
        first, last = options(query, query.symbols[position - back])
        if last - first > 1 or (last > first and query.alike[first] != query.tokens[position - back]):
            return back
    return 0


@helper
def _deepen(
    known: Knowledge, query: Query, position: int, size: int, fired: RuleCounts, depth: int, found: int, recent: int
) -> tuple[int, int, int]:
    """`deepen`, compiled once for all three uses."""
    return deepen(known, query, position, size, fired, depth, found, recent)
