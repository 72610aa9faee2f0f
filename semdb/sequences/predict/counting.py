"""The kernel's first step: for each rule at one position, count the tokens that have followed its condition.

The functions append entries to `RuleCounts`. They take the `start` and `end` of the present rule's entries, and return
the new end.
"""

from typing import Any

from semdb.jit import helper, inlined_helper
from semdb.sequences.data.families import (
    COUNT,
    DEPTH,
    KEY_BITS,
    KINDS,
    LAST,
    LONGEST,
    MEMORY,
    OWN,
    SIZES,
    WHOLE,
    loose_key,
)
from semdb.sequences.data.index import Index
from semdb.sequences.data.matching import Query, bisect, narrow
from semdb.sequences.predict.arrays import (
    NO_RULE,
    NO_TABLE,
    NO_TOKEN,
    AttributeCounts,
    Knowledge,
    RuleCounts,
    add_count,
)
from semdb.sequences.tuning import LONG_TABLE, MOST_COMPARED, SCANNED

_SILENT = -1  # in place of a kind, for a family that has no rule at this position


@helper
def count_on_events(
    known: Knowledge, query: Query, position: int, length: int, left_out: int, fired: RuleCounts
) -> int:
    """Count for the families of fixed patterns, after a prefix of so many tokens. One count of `left_out` is taken off.

    The query is an exact one. The longest match and the rules on similar tokens are left empty, for later steps.
    """
    main, recent, tokens = known.main, known.recent, query.tokens
    depth = 0  # of the context that has been matched so far
    found = found_recent = 0  # its matches in each index
    end = 0
    for rule in range(1, COUNT):
        start, kind, size = end, KINDS[rule], SIZES[rule]
        fired.tables[rule] = NO_TABLE
        if kind == WHOLE:  # it is the context that takes in the trace's opening
            size = length + 1
            kind = LAST if can_match_whole(length, found, fired) else _SILENT
        elif kind == LAST and size > length:
            kind = _SILENT

        if kind == LAST:
            depth, found, found_recent = deepen(known, query, position, size, fired, depth, found, found_recent)
            end = count_context(known, depth, found, found_recent, fired, rule, start)
        elif kind == OWN:
            end = _count_in_trace(tokens, position, min(length, MEMORY), size, fired, start)
        elif kind != _SILENT and main.loose[rule]:
            key = loose_key(rule, tokens, position, fired.seen)
            end = _count_table(main, key, 1.0, fired, rule, start, end)
            if len(recent.keys):
                end = _count_table(recent, key, 1.0, fired, NO_RULE, start, end)

        if left_out != NO_TOKEN and kind != OWN and (end > start or fired.tables[rule] != NO_TABLE):
            end = add_count(fired, start, end, left_out, -1.0)
        fired.spans[rule, 0], fired.spans[rule, 1] = start, end
    return end


@helper
def count_on_attributes(attributes: AttributeCounts, row: int, fired: RuleCounts, end: int) -> int:
    """Copy the counts of the rules on attributes that one row of the query meets."""
    for rule in range(COUNT, len(fired.spans)):
        start = end
        met = attributes.met[row, rule - COUNT] if len(attributes.met) else NO_RULE
        if met != NO_RULE:
            for entry in range(attributes.bounds[met], attributes.bounds[met + 1]):
                end = add_count(fired, start, end, attributes.followers[entry], attributes.counts[entry])
        fired.spans[rule, 0], fired.spans[rule, 1] = start, end
    return end


@inlined_helper
def can_match_whole(length: int, found: int, fired: RuleCounts) -> bool:
    """Whether the whole prefix can be sought among the `found` matches of the deepest fixed context."""
    is_crowded = length >= DEPTH and found > 0 and fired.matches[0, 1] - fired.matches[0, 0] > MOST_COMPARED
    return length <= LONGEST and not is_crowded


@inlined_helper
def deepen(
    known: Knowledge,
    query: Query,
    position: int,
    size: int,
    fired: RuleCounts,
    depth: int,
    found: int,
    found_recent: int,
) -> tuple[int, int, int]:
    """Narrow the matches of the last `depth` tokens to those of the last `size`.

    The matches are in `fired`, and are changed there. `found` and `found_recent` say how many the main index and the
    recent one have. Return the depth that was reached, and those two numbers at that depth.
    """
    while depth < size and (found or found_recent or not depth):
        # If one trace is left, just compare with it.
        if depth > DEPTH and found == 1 and not (found_recent or len(query.bounds)):
            other = known.main.order[int(fired.matches[0, 0])]
            while depth < size and known.main.tokens[other - depth] == query.tokens[position - depth]:
                depth += 1
            return depth, int(depth == size), found_recent
        depth += 1
        back = depth
        if depth > DEPTH:  # past the sorted depth any order will do, and the trace's opening rules out the most
            back = size if depth == DEPTH + 1 else depth - 1
        symbol = query.symbols[position - back]
        found = narrow(known.main, query, symbol, back, fired.matches, found)
        if len(known.recent.order):
            found_recent = narrow(known.recent, query, symbol, back, fired.recent_matches, found_recent)
    return depth, found, found_recent


@inlined_helper
def count_context(
    known: Knowledge, depth: int, found: int, found_recent: int, fired: RuleCounts, rule: int, start: int
) -> int:
    """Count the followers of the context that `deepen` has just matched, in both indexes."""
    end = _count_matches(known.main, fired.matches, found, depth, fired, rule, start, start)
    if found_recent:
        end = _count_matches(known.recent, fired.recent_matches, found_recent, depth, fired, NO_RULE, start, end)
    return end


@inlined_helper
def count_at(index: Index, position: int) -> float:
    """The count of the variant that a position lies in."""
    count = float(index.small_counts[position])
    return count if count else index.counts[bisect(index.starts, 0, len(index.starts), position + 1) - 1]


@inlined_helper
def _count_in_trace(tokens: Any, position: int, reach: int, size: int, fired: RuleCounts, start: int) -> int:
    """Count what followed the last `size` tokens within the last `reach`. Unknown tokens are not alike."""
    end = start
    for earlier in range(position - reach + size, position):
        same = 0
        while same < size:
            token = tokens[position - same - 1]
            if token != tokens[earlier - same - 1] or not fired.in_trace[token]:
                break
            same += 1
        if same == size and fired.in_trace[tokens[earlier]]:
            end = add_count(fired, start, end, tokens[earlier], 1.0)
    return end


@helper
def _count_matches(
    index: Index, matches: Any, found: int, depth: int, fired: RuleCounts, rule: int, start: int, end: int
) -> int:
    """Count the followers of the first `found` matches of a context. A large match has a table; a small one is read."""
    for match in range(found):
        low, high, overlap = int(matches[match, 0]), int(matches[match, 1]), matches[match, 2]
        if high - low > SCANNED:
            noting_rule = rule if found == 1 and overlap == 1 else NO_RULE
            end = _count_table(index, depth << KEY_BITS | low, overlap, fired, noting_rule, start, end)
            continue
        for slot in range(low, high):
            position = index.order[slot]
            end = add_count(fired, start, end, index.tokens[position], overlap * count_at(index, position))
    return end


@helper
def _count_table(index: Index, key: int, overlap: float, fired: RuleCounts, rule: int, start: int, end: int) -> int:
    """Count the followers in the table with this key, if there is one. Given a `rule`, a long one is only noted."""
    table = bisect(index.keys, 0, len(index.keys), key)
    if table == len(index.keys) or index.keys[table] != key:
        return end
    if rule != NO_RULE and index.bounds[table + 1] - index.bounds[table] > LONG_TABLE:
        fired.tables[rule] = table
        return end
    for entry in range(index.bounds[table], index.bounds[table + 1]):
        end = add_count(fired, start, end, index.followers[entry], overlap * index.tallies[entry])
    return end
