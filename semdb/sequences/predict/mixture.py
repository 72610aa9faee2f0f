"""The prediction kernel. Predicting, explaining, scoring and fitting all run `predict_positions`.

    P(token) = the sum over rules of  weight * count of the token / total of the rule's counts

Each family gives one rule, whose counts are those of what followed its condition. The gate weighs the rules by
how much each has seen. A rule has two weights: one for new tokens, and one for those already in the trace.
"""

import math
from typing import Any

from semdb.jit import LazyKernel, helper, inlined_helper
from semdb.sequences.data.families import COUNT, KINDS, LAST, LONGEST, MEMORY, WHOLE
from semdb.sequences.data.lexicon import BOUNDARY
from semdb.sequences.data.log import NEGLIGIBLE
from semdb.sequences.data.matching import Query, exact_query, option, options
from semdb.sequences.predict.arrays import (
    BIAS,
    COLUMNS,
    DEEPEST_DISTINCT,
    DEEPEST_TOTAL,
    FOLLOWED,
    IN_TRACE,
    INVERSE_TOTAL,
    IS_REPEAT,
    LOG_DISTINCT,
    LOG_LENGTH,
    LOG_TOTAL,
    MATCHED_DEPTH,
    NO_TABLE,
    NO_TOKEN,
    NOVELTY,
    ONE_FOLLOWER,
    PREFIX,
    PREFIX_FEATURES,
    REPEATS,
    RULE_FEATURES,
    SHARE,
    TOTAL,
    Answers,
    AttributeCounts,
    Knowledge,
    RuleCounts,
    count_in_table,
    distinct_followers,
)
from semdb.sequences.predict.counting import count_on_attributes, count_on_events
from semdb.sequences.predict.longest import count_longest
from semdb.sequences.predict.ranking import rank
from semdb.sequences.predict.similar import count_similar
from semdb.sequences.tuning import LONG_TABLE, TAUGHT_FROM, TAUGHT_ODDS

# The columns of `Answers.sums`
PROBABILITY = 0  # of the token that stands at the position
SURPRISE = 1  # how many times likelier that token is after anything
ENDS, GOES_ON = 2, 3  # the probabilities that the trace ends there, and that it does not

MOST_LOG_WEIGHT = 30.0  # so that no exponential overflows
_WHOLE_RULE = KINDS.index(WHOLE)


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
    """Answer for each of these positions of the query, from the tokens before it.

    With `leave_one_out`, the traces were learned, and no position counts itself in a rule on events. With `loosely`,
    the probability of the token that stands at a position includes those that are like it.
    """
    exact = exact_query(query)
    length = 0  # of the prefix, counted up to just past LONGEST
    for row in range(len(positions)):
        position = positions[row]
        is_same_trace = row > 0 and position == positions[row - 1] + 1 and query.tokens[position - 1] != BOUNDARY
        if not is_same_trace:
            length = 0
        while length <= LONGEST and position - length > 1 and query.tokens[position - length - 1] != BOUNDARY:
            length += 1
        left_out = query.tokens[position] if leave_one_out else NO_TOKEN

        held = _mark_trace(known, query, position, length, fired)
        end = count_on_events(known, exact, position, length, left_out, fired)
        end = count_longest(known, exact, position, length, left_out, fired, end)
        if len(query.bounds):
            end = count_similar(known, query, position, length, left_out, fired, end)
        end = count_on_attributes(attributes, row, fired, end)
        _describe(known, length, held, left_out, fired)
        _weigh(known.gate, fired.features, fired.weights, length)
        _add_up(known, query, position, left_out, loosely, fired, answers, row)
        if answers.guesses.shape[1] or len(answers.distribution):
            rank(known, fired, held, end, answers, row)

        for number in range(held):
            fired.in_trace[fired.held[number]] = 0


@helper
def _mark_trace(known: Knowledge, query: Query, position: int, length: int, fired: RuleCounts) -> int:
    """Flag and list the learned tokens that the prefix holds, and return how many there are."""
    held = 0
    for earlier in range(position - min(length, MEMORY), position):
        token = query.tokens[earlier]
        if token > 0 and known.frequencies[token] and not fired.in_trace[token]:
            fired.in_trace[token], fired.held[held] = 1, token
            held += 1
    return held


@helper
def _describe(known: Knowledge, length: int, held: int, left_out: int, fired: RuleCounts) -> None:
    """Fill in the features that the gate sees. They are scaled to be near 1, as stored factors expect."""
    features = fired.features
    contexts, deepest = 0, 0  # how many of the n-gram contexts matched, and the rule of the longest
    for rule in range(len(fired.spans)):
        total, distinct, in_trace = _totals(known, held, left_out, fired, rule)
        if total <= NEGLIGIBLE:
            for column in range(COLUMNS):
                features[rule, column] = 0.0
            continue
        distinct = min(max(distinct, 1.0), float(LONG_TABLE))
        features[rule, BIAS] = 1.0
        features[rule, LOG_TOTAL] = math.log(total) / 3
        features[rule, LOG_DISTINCT] = math.log(distinct) / 2
        features[rule, INVERSE_TOTAL] = 1 / max(total, 1.0)
        features[rule, NOVELTY] = min(distinct / max(total, 1.0), 1.0)
        features[rule, ONE_FOLLOWER] = 1.0 if distinct == 1 else 0.0
        features[rule, IN_TRACE] = in_trace / total
        features[rule, TOTAL] = total
        if rule < COUNT and KINDS[rule] == LAST:
            contexts, deepest = contexts + 1, rule
    in_view = min(length, MEMORY) + 1
    features[PREFIX, BIAS] = 1.0
    features[PREFIX, MATCHED_DEPTH] = contexts / 4 - 1
    features[PREFIX, LOG_LENGTH] = math.log(in_view) / 2 - 1
    features[PREFIX, REPEATS] = 1 - (held + 1) / in_view
    features[PREFIX, DEEPEST_TOTAL] = features[deepest, LOG_TOTAL]
    features[PREFIX, DEEPEST_DISTINCT] = features[deepest, LOG_DISTINCT]


@inlined_helper
def _totals(known: Knowledge, held: int, left_out: int, fired: RuleCounts, rule: int) -> tuple[float, float, float]:
    """The total of a rule's counts, how many distinct followers it has, and its count of the tokens in the trace."""
    total = distinct = in_trace = 0.0
    for entry in range(fired.spans[rule, 0], fired.spans[rule, 1]):
        count = fired.counts[entry]
        total += count
        distinct += count > NEGLIGIBLE
        in_trace += count * fired.in_trace[fired.tokens[entry]]
    if rule == 0:
        total, distinct = known.total - (left_out != NO_TOKEN), LONG_TABLE
        in_trace -= fired.in_trace[left_out]
        for number in range(held):
            in_trace += known.frequencies[fired.held[number]]
    elif fired.tables[rule] != NO_TABLE:
        total += known.main.totals[fired.tables[rule]]
        distinct = float(distinct_followers(known, fired, rule, LONG_TABLE))
        for number in range(held):
            in_trace += count_in_table(known.main, fired.tables[rule], fired.held[number])
    return total, distinct, in_trace


@helper
def _weigh(gate: Any, features: Any, weights: Any, length: int) -> None:
    """Give each rule its weights: the gate's, scaled so that all the probabilities sum to 1.

    The rules on events are scaled among themselves first. The gate gives a rule on attributes its odds against them.
    """
    mass = whole_mass = attribute_odds = 0.0
    for rule in range(len(weights)):
        weights[rule, 0] = weights[rule, 1] = 0.0
        total, in_trace = features[rule, TOTAL], features[rule, IN_TRACE]
        if not total:
            continue
        for_new, for_repeats = _gate(gate, features, rule)
        weights[rule, 0], weights[rule, 1] = for_new / total, for_repeats / total
        rule_mass = for_new * (1 - in_trace) + for_repeats * in_trace
        if rule < COUNT:
            mass += rule_mass
        else:
            attribute_odds += rule_mass
        if rule == _WHOLE_RULE:
            whole_mass = rule_mass

    # So that teaching shows at once, the whole prefix keeps some odds for each time that a follower recurred.
    if whole_mass and length >= TAUGHT_FROM:
        least = min(TAUGHT_ODDS / features[_WHOLE_RULE, NOVELTY], 1.0) * (mass - whole_mass)
        if whole_mass < least:
            rise = least / whole_mass
            weights[_WHOLE_RULE, 0] *= rise
            weights[_WHOLE_RULE, 1] *= rise
            mass += (rise - 1) * whole_mass

    if mass:
        for rule in range(len(weights)):
            divisor = mass * (1 + attribute_odds) if rule < COUNT else 1 + attribute_odds
            weights[rule, 0] /= divisor
            weights[rule, 1] /= divisor


@inlined_helper
def _gate(gate: Any, features: Any, rule: int) -> tuple[float, float]:
    """A rule's weights for new tokens and for those in the trace, each the exponential of a linear function."""
    log_weight = more_for_repeats = 0.0
    for column in range(RULE_FEATURES):
        log_weight += gate[rule, column] * features[rule, column]
    for column in range(PREFIX_FEATURES):
        log_weight += gate[rule, RULE_FEATURES + column] * features[PREFIX, column]
        more_for_repeats += gate[rule, RULE_FEATURES + PREFIX_FEATURES + column] * features[PREFIX, column]
    return _bounded_exp(log_weight), _bounded_exp(log_weight + more_for_repeats)


@inlined_helper
def _bounded_exp(power: float) -> float:
    return math.exp(min(max(power, -MOST_LOG_WEIGHT), MOST_LOG_WEIGHT))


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
    """Find each rule's count and share of the token that stands at `position`, and write a row's sums."""
    features, weights, actual = fired.features, fired.weights, query.tokens[position]
    first, last = options(query, query.symbols[position]) if loosely else (0, int(actual >= 0))
    probability = ends = goes_on = 0.0
    for rule in range(len(fired.spans)):
        total = features[rule, TOTAL]
        if not total:
            continue
        followed = share = 0.0
        for number in range(first, last):
            token, overlap = option(query, number) if loosely else (actual, 1.0)
            count = overlap * _count_of(known, fired, rule, token, left_out)
            followed += count
            share += count * weights[rule, fired.in_trace[token]]
        features[rule, FOLLOWED], features[rule, SHARE] = followed, share
        probability += share
        ended, repeated = _count_of(known, fired, rule, BOUNDARY, left_out), features[rule, IN_TRACE] * total
        ends += ended * weights[rule, 0]
        goes_on += max(total - repeated - ended, 0.0) * weights[rule, 0] + repeated * weights[rule, 1]
    features[PREFIX, IS_REPEAT] = float(fired.in_trace[actual])

    # A token that was never learned has only what the rule for anything would give to one count.
    per_count = probability / features[0, FOLLOWED] if features[0, FOLLOWED] else weights[0, 0]
    lift = features[0, TOTAL] * per_count
    answers.sums[row, PROBABILITY], answers.sums[row, SURPRISE] = probability, 1 / lift if lift else 1.0
    answers.sums[row, ENDS], answers.sums[row, GOES_ON] = ends, goes_on
    if len(answers.features):
        for rule in range(len(features)):
            for column in range(COLUMNS):
                answers.features[row, rule, column] = features[rule, column]


@inlined_helper
def _count_of(known: Knowledge, fired: RuleCounts, rule: int, token: int, left_out: int) -> float:
    """A rule's count of one token."""
    count = known.frequencies[token] - (token == left_out) if rule == 0 else 0.0
    if fired.tables[rule] != NO_TABLE:
        count = count_in_table(known.main, fired.tables[rule], token)
    for entry in range(fired.spans[rule, 0], fired.spans[rule, 1]):
        if fired.tokens[entry] == token:
            count += fired.counts[entry]
            break
    return count if count > NEGLIGIBLE else 0.0
