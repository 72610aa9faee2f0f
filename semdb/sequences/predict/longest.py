"""The kernel's count for the longest match, which reaches cues that the contexts of fixed length miss.

It starts from the longest of those that matched. While the followers disagree, it takes in one more token, until they
agree or nothing longer matches. Going on after they agree would give the same guess from fewer counts, and would cost
most on long repeats. If the match cannot be lengthened at all, the family has no rule.
"""

from typing import Any

from semdb.jit import helper, inlined_helper
from semdb.sequences.data.families import DEPTH, KINDS, LAST, LONGEST, LONGEST_MATCH, SIZES
from semdb.sequences.data.index import Index
from semdb.sequences.data.matching import Query
from semdb.sequences.predict.arrays import NO_TABLE, NO_TOKEN, Knowledge, RuleCounts, add_count, distinct_followers
from semdb.sequences.predict.counting import count_at, count_context, deepen
from semdb.sequences.tuning import LONG_MATCH_WORK, MOST_COMPARED

RULE = KINDS.index(LONGEST_MATCH)
_FIXED = KINDS.count(LAST)  # the first so many rules have contexts of fixed length, and those rise
_LENGTH, _FOLLOWER, _COUNT = range(3)  # the columns of `RuleCounts.long_matches`


@inlined_helper
def count_longest(
    known: Knowledge, query: Query, position: int, length: int, left_out: int, fired: RuleCounts, start: int
) -> int:
    """Count for the longest match, in the entries from `start` on, and return where they end."""
    fixed, too_long = _FIXED - 1, LONGEST + 1
    while fixed and not distinct_followers(known, fired, fixed, 1):
        fixed, too_long = fixed - 1, SIZES[fixed]
    short, long = SIZES[fixed], min(too_long - 1, length)
    if short >= long or distinct_followers(known, fired, fixed, 2) < 2:
        return start
    listed = 0
    if short == DEPTH:
        listed, long = _list_long_matches(known, query, position, long, fired)

    # The followers disagree after `short` tokens. Bisect for the first length at which they no longer do.
    while long - short > 1:
        middle = (short + long) >> 1
        if _count(known, query, position, middle, left_out, fired, listed, start) > 1:
            short = middle
        else:
            long = middle
    for size in (long, short):  # where they stop disagreeing, there may be none left
        if size > SIZES[fixed] and _count(known, query, position, size, left_out, fired, listed, start):
            fired.lengths[RULE] = size
            return int(fired.spans[RULE, 1])
    fired.spans[RULE, 0], fired.spans[RULE, 1], fired.tables[RULE] = start, start, NO_TABLE
    return start


@helper
def _count(
    known: Knowledge, query: Query, position: int, size: int, left_out: int, fired: RuleCounts, listed: int, start: int
) -> int:
    """Give the rule the followers of the last `size` tokens. Return how many different ones there are, up to 2."""
    fired.tables[RULE], end = NO_TABLE, start
    if size <= DEPTH:
        depth, found, found_recent = deepen(known, query, position, size, fired, 0, 0, 0)
        end = count_context(known, depth, found, found_recent, fired, RULE, start)
    matches = fired.long_matches
    for row in range(listed):
        if matches[row, _LENGTH] >= size:
            end = add_count(fired, start, end, int(matches[row, _FOLLOWER]), matches[row, _COUNT])
    if left_out != NO_TOKEN:
        end = add_count(fired, start, end, left_out, -1.0)
    fired.spans[RULE, 0], fired.spans[RULE, 1] = start, end
    return distinct_followers(known, fired, RULE, 2)


@helper
def _list_long_matches(known: Knowledge, query: Query, position: int, most: int, fired: RuleCounts) -> tuple[int, int]:
    """List the positions that match more than DEPTH tokens. Return the number of rows, and the greatest length.

    The index is sorted no deeper, so each is compared with the prefix. The more there are, the less far back they are
    compared, which bounds the work of one prediction however much the data repeats itself.
    """
    _, found, found_recent = deepen(known, query, position, DEPTH, fired, 0, 0, 0)
    positions = _positions_in(fired.matches, found) + _positions_in(fired.recent_matches, found_recent)
    if positions > MOST_COMPARED:
        return 0, DEPTH
    most = min(most, DEPTH + LONG_MATCH_WORK // positions)
    listed = _compare(known.main, fired.matches, found, query.tokens, position, most, fired.long_matches, 0)
    listed = _compare(
        known.recent, fired.recent_matches, found_recent, query.tokens, position, most, fired.long_matches, listed
    )
    greatest = DEPTH
    for row in range(listed):
        greatest = max(greatest, int(fired.long_matches[row, _LENGTH]))
    return listed, greatest


@inlined_helper
def _positions_in(matches: Any, found: int) -> int:
    positions = 0
    for match in range(found):
        positions += int(matches[match, 1] - matches[match, 0])
    return positions


@helper
def _compare(
    index: Index, matches: Any, found: int, tokens: Any, position: int, most: int, rows: Any, listed: int
) -> int:
    """List the positions of these matches that agree with the prefix beyond DEPTH. Equal neighbours share a row."""
    for match in range(found):
        for slot in range(int(matches[match, 0]), int(matches[match, 1])):
            other, size = index.order[slot], DEPTH
            while size < most and index.tokens[other - size - 1] == tokens[position - size - 1]:
                size += 1
            if size == DEPTH:
                continue
            follower = float(index.tokens[other])
            if not listed or rows[listed - 1, _LENGTH] != size or rows[listed - 1, _FOLLOWER] != follower:
                rows[listed, _LENGTH], rows[listed, _FOLLOWER], rows[listed, _COUNT] = float(size), follower, 0.0
                listed += 1
            rows[listed - 1, _COUNT] += count_at(index, other)
    return listed
