"""One prediction, from top to bottom. Predicting, explaining, scoring and fitting all run `predict_positions`.

    P(token) = the sum over rules of  weight * count of the token / total of the rule's counts

Each family gives one rule, whose counts are those of what followed its pattern. The gate weighs the rules by
how much each has seen. A rule has two weights: one for new tokens, and one for those already in the trace.
"""

import math
from typing import Any, NamedTuple

from semdb.jit import LazyKernel, helper, inlined_helper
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
from semdb.sequences.data.lexicon import BOUNDARY
from semdb.sequences.data.log import NEGLIGIBLE
from semdb.sequences.data.matching import Query, bisect, narrow, option, options
from semdb.sequences.tuning import LONG_TABLE, SCANNED, TABLE_HEAD, TAUGHT_FROM, TAUGHT_ODDS
from semdb.values.vectors import Floats, Ints

# What the gate sees of each rule, and of the prefix. Totals and counts of distinct followers are logarithms.
OF_RULE = ("bias", "total", "distinct", "1 / total", "distinct / total", "one follower", "in line")
OF_PREFIX = ("bias", "depth", "length", "repeats", "deepest total", "deepest distinct")
IN_TRACE, _NOVELTY = OF_RULE.index("in line"), OF_RULE.index("distinct / total")
RULE_FEATURES, PREFIX_FEATURES = len(OF_RULE), len(OF_PREFIX)
TOTAL, FOLLOWED, SHARE = range(RULE_FEATURES, RULE_FEATURES + 3)  # further columns of the evidence
IS_REPEAT = TOTAL  # in the prefix's row: whether the token at the position is already in the trace
PROBABILITY, SURPRISE, ENDS, GOES_ON = range(4)  # columns of `Answers.sums`
PREFIX = -1  # the row of the features that describes the prefix
NO_RULE = -1
MOST_LOG_WEIGHT = 30.0  # so that no exponential overflows
_WHOLE = KINDS.index(WHOLE)
MOST_WHOLE = 10_000  # positions after the last DEPTH tokens, beyond which the whole prefix is not sought among them


class Knowledge(NamedTuple):
    """`recent` holds what was learned and forgotten since `main` was built, and their counts add."""

    main: Index
    recent: Index
    frequencies: Floats  # of each token in both
    commonest: Ints
    total: float
    gate: Floats  # for each family, the factors of OF_RULE, of OF_PREFIX, and of OF_PREFIX for a token in the trace


class AttributeCounts(NamedTuple):
    """The rules on attributes that a query meets. Rule r counts `bounds[r]` to `bounds[r + 1]` of the followers."""

    met: Ints  # for each position that is asked about and each family, a rule or NO_RULE; no rows if none is met
    bounds: Ints
    followers: Ints
    counts: Floats

    def at_rows(self, rows: Any) -> "AttributeCounts":
        """The same, for only some of the positions."""
        return self._replace(met=self.met[rows]) if len(self.met) else self


class RuleCounts(NamedTuple):
    """Room for the rules that fire at one position. Rule r counts `spans[r]` of `tokens` and `counts`.

    To those it adds the main index's table `tables[r]`, if that is a long one. Rule 0 counts `frequencies`.
    """

    spans: Ints
    tables: Ints
    tokens: Ints
    counts: Floats
    slots: Ints  # where in `tokens` a token is, if it is there
    features: Floats  # a row for each rule, and a last one for the prefix
    weights: Floats  # of one count in each rule: for a new token, and for one in the trace
    in_trace: Ints  # a flag for each token
    held: Ints  # the tokens that are flagged
    seen: Ints
    matches: Floats
    recent_matches: Floats


class Answers(NamedTuple):
    """What the kernel writes, with a row for each position.

    To do without `guesses`, give it no columns; to do without either of the last two, give it no rows.
    """

    # The probability of the token that stands there; how many times likelier that token is after anything; and the
    # probabilities of the end and of going on.
    sums: Floats
    guesses: Ints  # the likeliest tokens, and BOUNDARY where there are no more
    probabilities: Floats  # of the guesses
    features: Any  # those of `RuleCounts`, with each rule's share of the token that stands there
    distribution: Floats  # every token's probability at the last position


@LazyKernel
def predict_positions(
    known: Knowledge,
    query: Query,
    positions: Any,
    attributes: AttributeCounts,
    leave_one_out: bool,
    loosely: bool,
    fired: RuleCounts,
    answers: Answers,
) -> None:
    """Answer for each position of the query, from the tokens before it.

    With `leave_one_out`, the traces were learned, and no position counts itself. With `loosely`, the probability of
    the token that stands at a position includes those that are like it.
    """
    length = 0
    for row in range(len(positions)):
        position = positions[row]
        goes_on = row > 0 and position == positions[row - 1] + 1 and query.tokens[position - 1] != BOUNDARY
        length = length if goes_on else 0
        while length <= LONGEST and position - length > 1 and query.tokens[position - length - 1] != BOUNDARY:
            length += 1
        left_out = query.tokens[position] if leave_one_out else -1
        held = _mark_trace(known, query, position, length, fired)
        end = _fire(known, query, position, length, left_out, fired)
        end = _fire_on_attributes(attributes, row, fired, end)
        _describe(known, length, held, left_out, fired)
        _weigh(known.gate, fired.features, fired.weights, length)
        _add_up(known, query, position, left_out, loosely, fired, answers, row)
        if answers.guesses.shape[1] or len(answers.distribution):
            _rank(known, fired, held, end, answers, row)
        for number in range(held):
            fired.in_trace[fired.held[number]] = 0


@helper
def _mark_trace(known: Knowledge, query: Query, position: int, length: int, fired: RuleCounts) -> int:
    held = 0
    for earlier in range(position - min(length, MEMORY), position):
        token = query.tokens[earlier]
        if token > 0 and known.frequencies[token] and not fired.in_trace[token]:
            fired.in_trace[token], fired.held[held] = 1, token
            held += 1
    return held


@helper
def _fire(known: Knowledge, query: Query, position: int, length: int, left_out: int, fired: RuleCounts) -> int:
    """Count the followers of each family's pattern. Tell how much of `fired.tokens` that takes."""
    main, recent, tokens = known.main, known.recent, query.tokens
    found = found_recent = depth = end = 0
    for rule in range(1, COUNT):
        start, kind, size = end, KINDS[rule], SIZES[rule]
        fired.tables[rule] = -1
        if kind == WHOLE:
            size = length + 1
            crowded = size > DEPTH and found > 0 and fired.matches[0, 1] - fired.matches[0, 0] > MOST_WHOLE
            kind = LAST if length <= LONGEST and not crowded else -1
        elif kind == LAST and size > length:
            kind = -1
        if kind == LAST:  # each context narrows the one before
            while depth < size and (found or found_recent or not depth):
                if depth > DEPTH and found == 1 and not (found_recent or len(query.bounds)):  # one trace is left
                    other = main.order[int(fired.matches[0, 0])]
                    while depth < size and main.tokens[other - depth] == tokens[position - depth]:
                        depth += 1
                    found = int(depth == size)
                    break
                depth += 1
                # Past the sorted depth any order will do, and the trace's start rules out the most.
                back = depth if depth <= DEPTH else size if depth == DEPTH + 1 else depth - 1
                symbol = query.symbols[position - back]
                found = narrow(main, query, symbol, back, fired.matches, found)
                if len(recent.order):
                    found_recent = narrow(recent, query, symbol, back, fired.recent_matches, found_recent)
            end = _count_matches(main, fired.matches, found, depth, fired, rule, start, end)
            if found_recent:
                end = _count_matches(recent, fired.recent_matches, found_recent, depth, fired, 0, start, end)
        elif kind == OWN:
            for earlier in range(position - min(length, MEMORY) + size, position):
                same = 0
                while same < size and tokens[earlier - same - 1] == tokens[position - same - 1]:
                    if not fired.in_trace[tokens[position - same - 1]]:  # unknown tokens are not alike
                        break
                    same += 1
                if same == size and fired.in_trace[tokens[earlier]]:
                    end = _add(fired, start, end, tokens[earlier], 1.0)
        elif kind >= 0 and main.loose[rule] and not len(query.bounds):
            key = loose_key(rule, tokens, position, fired.seen)
            end = _count_table(main, key, 1.0, fired, rule, start, end)
            if len(recent.keys):
                end = _count_table(recent, key, 1.0, fired, 0, start, end)
        if left_out >= 0 and kind != OWN and (end > start or fired.tables[rule] >= 0):
            end = _add(fired, start, end, left_out, -1.0)
        fired.spans[rule, 0], fired.spans[rule, 1] = start, end
    return end


@helper
def _fire_on_attributes(attributes: AttributeCounts, row: int, fired: RuleCounts, end: int) -> int:
    """Copy the counts of the rules on attributes, which come after those on events. Tell where they end."""
    for rule in range(COUNT, len(fired.spans)):
        start = end
        met = attributes.met[row, rule - COUNT] if len(attributes.met) else NO_RULE
        if met != NO_RULE:
            for entry in range(attributes.bounds[met], attributes.bounds[met + 1]):
                end = _add(fired, start, end, attributes.followers[entry], attributes.counts[entry])
        fired.spans[rule, 0], fired.spans[rule, 1] = start, end
    return end


@helper
def _count_matches(
    index: Index, matches: Any, size: int, depth: int, fired: RuleCounts, rule: int, start: int, end: int
) -> int:
    for match in range(size):
        low, high, overlap = int(matches[match, 0]), int(matches[match, 1]), matches[match, 2]
        if high - low > SCANNED:
            alone = rule if size == 1 and overlap == 1 else 0
            end = _count_table(index, depth << KEY_BITS | low, overlap, fired, alone, start, end)
            continue
        for slot in range(low, high):
            position = index.order[slot]
            count = float(index.small_counts[position])
            if not count:
                count = index.counts[bisect(index.starts, 0, len(index.starts), position + 1) - 1]
            end = _add(fired, start, end, index.tokens[position], overlap * count)
    return end


@helper
def _count_table(index: Index, key: int, overlap: float, fired: RuleCounts, rule: int, start: int, end: int) -> int:
    """Given a `rule`, a long table is not copied but noted."""
    table = bisect(index.keys, 0, len(index.keys), key)
    if table < len(index.keys) and index.keys[table] == key:
        if rule and index.bounds[table + 1] - index.bounds[table] > LONG_TABLE:
            fired.tables[rule] = table
            return end
        for entry in range(index.bounds[table], index.bounds[table + 1]):
            end = _add(fired, start, end, index.followers[entry], overlap * index.tallies[entry])
    return end


@inlined_helper
def _add(fired: RuleCounts, start: int, end: int, token: int, count: float) -> int:
    slot = fired.slots[token]
    if start <= slot < end and fired.tokens[slot] == token:
        fired.counts[slot] += count
        return end
    fired.slots[token], fired.tokens[end], fired.counts[end] = end, token, count
    return end + 1


@inlined_helper
def _look_up(index: Index, table: int, token: int) -> float:
    entry = bisect(index.followers, index.bounds[table], index.bounds[table + 1] - 1, token)
    return index.tallies[entry] if index.followers[entry] == token else 0.0


@helper
def _describe(known: Knowledge, length: int, held: int, left_out: int, fired: RuleCounts) -> None:
    """Fill in what the gate sees. A rule with no TOTAL has not fired."""
    features, depth, deepest = fired.features, 0, 0
    for rule in range(len(fired.spans)):
        total = in_trace = distinct = 0.0
        for entry in range(fired.spans[rule, 0], fired.spans[rule, 1]):
            count = fired.counts[entry]
            total += count
            in_trace += count * fired.in_trace[fired.tokens[entry]]
            distinct += count > NEGLIGIBLE
        if not rule:
            total, distinct = known.total - (left_out >= 0), LONG_TABLE
            in_trace -= fired.in_trace[left_out]
            for number in range(held):
                in_trace += known.frequencies[fired.held[number]]
        elif fired.tables[rule] >= 0:
            total, distinct = total + known.main.totals[fired.tables[rule]], LONG_TABLE
            for number in range(held):
                in_trace += _look_up(known.main, fired.tables[rule], fired.held[number])
        if total <= NEGLIGIBLE:
            for column in range(SHARE + 1):
                features[rule, column] = 0.0
            continue
        distinct, enough = min(max(distinct, 1.0), float(LONG_TABLE)), max(total, 1.0)
        features[rule, 0], features[rule, 1], features[rule, 2] = 1.0, math.log(total) / 3, math.log(distinct) / 2
        features[rule, 3], features[rule, 4] = 1 / enough, min(distinct / enough, 1.0)
        features[rule, 5], features[rule, IN_TRACE], features[rule, TOTAL] = (
            1.0 * (distinct == 1),
            in_trace / total,
            total,
        )
        if rule < COUNT and KINDS[rule] == LAST:
            depth, deepest = depth + 1, rule
    recent = min(length, MEMORY) + 1
    features[PREFIX, 0], features[PREFIX, 1], features[PREFIX, 2] = 1.0, depth / 4 - 1, math.log(recent) / 2 - 1
    features[PREFIX, 3], features[PREFIX, 4] = 1 - (held + 1) / recent, features[deepest, 1]
    features[PREFIX, 5] = features[deepest, 2]


@helper
def _weigh(gate: Any, features: Any, weights: Any, length: int) -> None:
    """A weight is the exponential of a linear function, scaled so that all probabilities sum to 1."""
    mass = whole = odds = 0.0
    for rule in range(len(weights)):
        weights[rule, 0] = weights[rule, 1] = new = again = 0.0
        if features[rule, TOTAL]:
            for column in range(RULE_FEATURES):
                new += gate[rule, column] * features[rule, column]
            for column in range(PREFIX_FEATURES):
                new += gate[rule, RULE_FEATURES + column] * features[PREFIX, column]
                again += gate[rule, RULE_FEATURES + PREFIX_FEATURES + column] * features[PREFIX, column]
            again = math.exp(min(max(new + again, -MOST_LOG_WEIGHT), MOST_LOG_WEIGHT))
            new = math.exp(min(max(new, -MOST_LOG_WEIGHT), MOST_LOG_WEIGHT))
            part = new * (1 - features[rule, IN_TRACE]) + again * features[rule, IN_TRACE]
            if rule < COUNT:
                mass, whole = mass + part, part if rule == _WHOLE else whole
            else:
                odds += part
            weights[rule, 0], weights[rule, 1] = new / features[rule, TOTAL], again / features[rule, TOTAL]
    # The whole prefix keeps some odds for each time that a follower recurred, up to even odds.
    least = (
        min(TAUGHT_ODDS / features[_WHOLE, _NOVELTY], 1.0) * (mass - whole) if whole and length >= TAUGHT_FROM else 0.0
    )
    if whole < least:
        rise = least / whole
        weights[_WHOLE, 0], weights[_WHOLE, 1] = weights[_WHOLE, 0] * rise, weights[_WHOLE, 1] * rise
        mass += (rise - 1) * whole
    for rule in range(len(weights) if mass else 0):
        divisor = mass * (1 + odds) if rule < COUNT else 1 + odds
        weights[rule, 0] /= divisor
        weights[rule, 1] /= divisor


@helper
def _add_up(
    known: Knowledge,
    query: Query,
    position: int,
    left_out: int,
    loosely: bool,
    fired: RuleCounts,
    answers: Answers,
    row: int,
) -> None:
    """Each rule's count and share of the token that stands at `position`, and the sums."""
    features, weights = fired.features, fired.weights
    first, last = options(query, query.symbols[position]) if loosely else (0, int(query.tokens[position] >= 0))
    probability = ends = goes_on = 0.0
    for rule in range(len(fired.spans)):
        total, followed, share = features[rule, TOTAL], 0.0, 0.0
        if not total:
            continue
        for number in range(first, last):
            token, overlap = option(query, number) if loosely else (query.tokens[position], 1.0)
            count = overlap * _count_of(known, fired, rule, token, left_out)
            followed += count
            share += count * weights[rule, fired.in_trace[token]]
        features[rule, FOLLOWED], features[rule, SHARE] = followed, share
        ended, repeats = _count_of(known, fired, rule, BOUNDARY, left_out), features[rule, IN_TRACE] * total
        probability += share
        ends += ended * weights[rule, 0]
        goes_on += max(total - repeats - ended, 0.0) * weights[rule, 0] + repeats * weights[rule, 1]
    answers.sums[row, PROBABILITY], answers.sums[row, ENDS], answers.sums[row, GOES_ON] = probability, ends, goes_on
    features[PREFIX, IS_REPEAT] = float(fired.in_trace[query.tokens[position]])
    # A token that was never learned has only what the rule for anything would give one.
    usual = features[0, TOTAL] * (probability / features[0, FOLLOWED] if features[0, FOLLOWED] else weights[0, 0])
    answers.sums[row, SURPRISE] = 1 / usual if usual else 1.0
    for rule in range(len(features) if len(answers.features) else 0):
        for column in range(SHARE + 1):
            answers.features[row, rule, column] = features[rule, column]


@inlined_helper
def _count_of(known: Knowledge, fired: RuleCounts, rule: int, token: int, left_out: int) -> float:
    count = 0.0 if rule else known.frequencies[token] - (token == left_out)
    if fired.tables[rule] >= 0:
        count = _look_up(known.main, fired.tables[rule], token)
    for entry in range(fired.spans[rule, 0], fired.spans[rule, 1]):
        if fired.tokens[entry] == token:
            count += fired.counts[entry]
            break
    return count if count > NEGLIGIBLE else 0.0


@helper
def _rank(known: Knowledge, fired: RuleCounts, held: int, start: int, answers: Answers, row: int) -> None:
    """Sum every rule's shares for the likeliest tokens, as in Fagin's threshold algorithm.

    Long tables are first read only as far as their heads. That is enough unless a token in none of them could win.
    """
    main, weights, in_trace, top = known.main, fired.weights, fired.in_trace, answers.guesses.shape[1]
    for whole in range(1 if len(answers.distribution) or len(known.frequencies) <= LONG_TABLE else 0, 2):
        end, unread = start, 0.0  # the most that the long tables' tails could add to a new token
        for number in range(len(known.frequencies) if whole else TABLE_HEAD):
            end = _add(fired, start, end, number if whole else known.commonest[number], 0.0)
        for number in range(held):
            end = _add(fired, start, end, fired.held[number], 0.0)
        for rule in range(1, len(fired.spans)):
            for entry in range(fired.spans[rule, 0], fired.spans[rule, 1]):
                token = fired.tokens[entry]
                end = _add(fired, start, end, token, fired.counts[entry] * weights[rule, in_trace[token]])
            table = fired.tables[rule]
            if table >= 0:
                head = bisect(main.long_tables, 0, len(main.long_tables), table)
                unread += 0.0 if whole else main.tallies[main.heads[head, TABLE_HEAD]] * weights[rule, 0]
                for number in range(main.bounds[table + 1] - main.bounds[table] if whole else TABLE_HEAD):
                    entry = main.bounds[table] + number if whole else main.heads[head, number]
                    token = main.followers[entry]
                    end = _add(fired, start, end, token, main.tallies[entry] * weights[rule, in_trace[token]])
        for entry in range(start, end):
            token = fired.tokens[entry]
            fired.counts[entry] += known.frequencies[token] * weights[0, in_trace[token]]
            if len(answers.distribution):
                answers.distribution[token] = fired.counts[entry] if known.frequencies[token] else 0.0
        if not top:
            return
        least = _choose(known, fired, start, end, answers, row)
        if unread:
            for entry in range(start, end):
                if fired.counts[entry] + unread >= least or in_trace[fired.tokens[entry]]:
                    fired.counts[entry] += _tails(known, fired, fired.tokens[entry])
            least = _choose(known, fired, start, end, answers, row)
        if not whole and least > unread + known.frequencies[known.commonest[TABLE_HEAD]] * weights[0, 0]:
            return


@helper
def _tails(known: Knowledge, fired: RuleCounts, token: int) -> float:
    """A token's shares in the long tables, but for those in their heads."""
    main, shares = known.main, 0.0
    for rule in range(1, COUNT):
        table = fired.tables[rule]
        if table >= 0:
            head, read = bisect(main.long_tables, 0, len(main.long_tables), table), False
            for number in range(TABLE_HEAD):
                read |= main.followers[main.heads[head, number]] == token
            shares += 0.0 if read else _look_up(main, table, token) * fired.weights[rule, fired.in_trace[token]]
    return shares


@helper
def _choose(known: Knowledge, fired: RuleCounts, start: int, end: int, answers: Answers, row: int) -> float:
    """Put the best in order, the first learned of equals first. Give the last one's probability."""
    guesses, best, last = answers.guesses, answers.probabilities, answers.guesses.shape[1] - 1
    for rank in range(last + 1):
        guesses[row, rank], best[row, rank] = BOUNDARY, 0.0
    for entry in range(start, end):
        token, probability, rank = fired.tokens[entry], fired.counts[entry], last
        if probability >= best[row, last] and token != BOUNDARY and known.frequencies[token]:
            while rank >= 0 and (
                probability > best[row, rank] or (probability == best[row, rank] and token < guesses[row, rank])
            ):
                if rank < last:
                    guesses[row, rank + 1], best[row, rank + 1] = guesses[row, rank], best[row, rank]
                guesses[row, rank], best[row, rank] = token, probability
                rank -= 1
    return float(best[row, last])
