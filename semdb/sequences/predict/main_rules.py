"""The main rules: the few if-then rules that say most about a log."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from semdb.rules import EndsWith, IfThen, if_then
from semdb.sequences import tuning
from semdb.sequences.data.followers import Followers, FollowerTable
from semdb.sequences.data.lexicon import BOUNDARY
from semdb.sequences.data.log import Log
from semdb.values.vectors import Floats, Ints

_RULED_OUT = 1e9  # a cost that no gain makes up for


class _Candidates(NamedTuple):
    """The rules whose contexts have one length. The arrays have an entry for each position of the log but the first."""

    contexts: Ints  # the number of the context before the position
    followers: FollowerTable
    worths: Floats  # what that context's rule is worth at the position


def main_rules(log: Log, most: int) -> list[IfThen]:
    """At most so many rules that together predict a log well, the commonest first.

    They are chosen greedily, each for what it adds at the positions where it is the longest that matches.
    """
    if len(log.tokens) < 2:
        return []
    weights, by_length = log.weights(), list(_candidates(log))
    # At each position, the length and the worth of the longest chosen rule that matches.
    lengths, worths = np.zeros(len(weights), np.int64), by_length[0].worths.copy()

    def best_of(length: int) -> tuple[float, int, int]:
        """The gain, length and context of the best rule of this length."""
        candidates = by_length[length]
        gains = np.bincount(candidates.contexts, weights * (candidates.worths - worths) * (lengths < length))
        return gains.max() - tuning.MAIN_RULE_TOKEN_COST * length, length, int(gains.argmax())

    chosen: list[IfThen] = []
    while len(_distinct(chosen)) < most:
        gain, length, context = max(map(best_of, range(1, len(by_length))), key=lambda best: best[0])
        if gain < tuning.MAIN_RULE_LEAST_WORTH:
            break
        candidates = by_length[length]
        rows = np.flatnonzero(candidates.contexts == context)
        taken = rows[lengths[rows] < length]
        lengths[taken], worths[taken] = length, candidates.worths[taken]
        position = rows[0] + 1
        chosen.append(_rule(log.words, log.tokens[position - length : position], candidates.followers.after(context)))
    return sorted(_distinct(chosen), key=lambda rule: -rule.support)[:most]


def _candidates(log: Log) -> Iterator[_Candidates]:
    """The candidates of each length from 0. The start of a trace counts as a token."""
    positions, weights = np.arange(1, len(log.tokens)), log.weights()
    tokens_before = positions - log.starts[:-1].repeat(np.diff(log.starts)) + 1
    least_support = min(tuning.MAIN_RULE_LEAST_SHARE * weights.sum(), tuning.MAIN_RULE_ENOUGH)
    contexts: Ints = np.zeros(len(positions), np.int64)
    for length in range(tuning.MAIN_RULE_LONGEST + 1):
        has_context = tokens_before >= length
        if length:
            longer = contexts * len(log.words) + log.tokens[(positions - length).clip(0)]
            contexts = np.unique(np.where(has_context, longer, -1), return_inverse=True)[1]
        followers = FollowerTable.of(contexts, log.tokens[1:], weights)
        is_allowed = has_context & (np.bincount(contexts, weights)[contexts] >= least_support)
        yield _Candidates(contexts, followers, np.where(is_allowed, _worths(followers, weights), -_RULED_OUT))


def _rule(words: list[str], context: Ints, followers: Followers) -> IfThen:
    ending = EndsWith.of((words[token] for token in context if token != BOUNDARY), bool(context[0] == BOUNDARY))
    commonest = np.argsort(-followers.counts, kind="stable")
    return if_then(ending, {words[followers.tokens[row]]: followers.counts.item(row) for row in commonest})


def _distinct(rules: list[IfThen]) -> list[IfThen]:
    """The rules without those that say much the same as the shorter rule that would answer in their place."""
    kept: dict[EndsWith, IfThen] = {}
    for rule in sorted(rules, key=lambda rule: len(rule.conditions[0].pattern) + rule.conditions[0].at_start):
        [ending] = rule.conditions
        cuts = range(0 if ending.at_start else 1, len(ending.pattern))
        shorter_endings = (EndsWith(ending.pattern[cut:]) for cut in cuts)
        shorter = next((kept[other] for other in shorter_endings if other in kept), None)
        if not (shorter and _are_alike(rule, shorter)):
            kept[ending] = rule
    return list(kept.values())


def _are_alike(one: IfThen, other: IfThen) -> bool:
    """Whether two rules have the same first guess, and mostly the same probabilities."""
    ours, theirs = one.consequent.counts, other.consequent.counts
    shared = sum(min(count / one.support, theirs.get(word, 0) / other.support) for word, count in ours.items())
    return shared > 1 - tuning.MAIN_RULE_ALIKE and _first_guess(one) == _first_guess(other)


def _first_guess(rule: IfThen) -> str:
    """The commonest follower that is not the end."""
    return next((word for word in rule.consequent.counts if word), "")


def _worths(table: FollowerTable, weights: Floats) -> Floats:
    """What each position's rule is worth there: 1 for a right guess, and some of the log-likelihood."""
    contexts, tokens, counts = table.contexts[table.rows], table.tokens[table.rows], table.counts[table.rows]
    totals = np.bincount(contexts, weights)[contexts]
    commonest_first = np.lexsort((-table.counts * (table.tokens != BOUNDARY), table.contexts))
    first_guesses = commonest_first[table.contexts.searchsorted(contexts)]
    is_right = (first_guesses == table.rows) & (tokens != BOUNDARY) & (counts >= tuning.MAIN_RULE_LEAST_COUNT)
    overall = np.bincount(tokens, weights)[tokens] / weights.sum()
    leave_one_out = (np.maximum(counts - 1, 0) + overall) / np.maximum(totals, 1)
    worth: Floats = is_right + tuning.MAIN_RULE_LIKELIHOOD * np.log(leave_one_out)
    return worth
