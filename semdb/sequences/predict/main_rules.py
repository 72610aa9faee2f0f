"""Choosing the few if-then rules that say most about a log."""

import numpy as np

from semdb.sequences import tuning
from semdb.sequences.data.followers import Followers, FollowerTable
from semdb.sequences.data.lexicon import BOUNDARY
from semdb.sequences.data.log import Flags, Log
from semdb.sequences.rules import EndsWith, IfThen, if_then
from semdb.values.vectors import Floats, Ints

_RULED_OUT = 1e9  # a cost that no gain makes up for


def main_rules(log: Log, most: int) -> list[IfThen]:
    """At most so many rules that together predict a log well, the commonest first.

    They are chosen greedily, each for what it adds at the positions where it is the longest that matches.
    """
    tokens, weights = log.tokens[1:], log.weights()
    contexts, has_context = _contexts_by_length(log)
    tables = [FollowerTable.of(context, tokens, weights) for context in contexts]
    worths = [_worth(table, weights) - _RULED_OUT * ~known for table, known in zip(tables, has_context, strict=True)]
    least = min(tuning.MAIN_RULE_LEAST_SHARE * weights.sum(), tuning.MAIN_RULE_ENOUGH)
    for context, worth in zip(contexts[1:], worths[1:], strict=True):
        worth -= _RULED_OUT * (np.bincount(context, weights)[context] < least)

    matched = np.zeros(len(tokens), np.int64)  # at each position, the length of the longest chosen rule that matches
    worth, chosen = worths[0].copy(), list[IfThen]()
    while len(kept := _distinct(chosen)) < most and len(tokens):
        gains = [
            np.bincount(contexts[length], weights * (worths[length] - worth) * (matched < length)) - length / 2
            for length in range(1, tuning.MAIN_RULE_LONGEST + 1)
        ]
        length = int(np.argmax([gain.max() for gain in gains])) + 1
        if gains[length - 1].max() < tuning.MAIN_RULE_LEAST_WORTH:
            break
        best = int(gains[length - 1].argmax())
        rows = np.flatnonzero(contexts[length] == best)
        taken = rows[matched[rows] < length]
        matched[taken], worth[taken] = length, worths[length][taken]
        chosen.append(_rule(log.words, log.tokens[rows[0] + 1 - length : rows[0] + 1], tables[length].after(best)))
    return sorted(kept, key=lambda rule: -rule.support)[:most]


def _contexts_by_length(log: Log) -> tuple[list[Ints], list[Flags]]:
    """For each length from 0 and each position from 1: the number of the context before it, and whether it has one.

    The start of a trace counts as a token.
    """
    positions = np.arange(1, len(log.tokens))
    room = positions - log.starts[:-1].repeat(np.diff(log.starts)) + 1
    has_context = [room >= length for length in range(tuning.MAIN_RULE_LONGEST + 1)]
    contexts: list[Ints] = [np.zeros(len(positions), np.int64)]
    for length in range(1, tuning.MAIN_RULE_LONGEST + 1):
        longer = contexts[-1] * len(log.words) + log.tokens[(positions - length).clip(0)]
        contexts.append(np.unique(np.where(has_context[length], longer, -1), return_inverse=True)[1])
    return contexts, has_context


def _rule(words: list[str], context: Ints, followers: Followers) -> IfThen:
    ending = EndsWith.of((words[token] for token in context if token != BOUNDARY), bool(context[0] == BOUNDARY))
    commonest = np.argsort(-followers.counts, kind="stable")
    return if_then(ending, {words[followers.tokens[row]]: followers.counts.item(row) for row in commonest})


def _distinct(rules: list[IfThen]) -> list[IfThen]:
    """The rules without those that say much the same as the shorter rule that would answer in their place."""
    kept: dict[EndsWith, IfThen] = {}
    for rule in sorted(rules, key=lambda rule: len(rule.conditions[0].pattern) + rule.conditions[0].at_start):
        [ending] = rule.conditions
        ends = (EndsWith(ending.pattern[cut:]) for cut in range(0 if ending.at_start else 1, len(ending.pattern)))
        shorter = next((kept[end] for end in ends if end in kept), None)
        if not (shorter and _are_alike(rule, shorter)):
            kept[ending] = rule
    return list(kept.values())


def _are_alike(one: IfThen, other: IfThen) -> bool:
    """Whether two rules have the same first guess, and mostly the same probabilities."""
    ours, theirs = one.consequent.counts, other.consequent.counts
    shared = sum(min(count / one.support, theirs.get(word, 0) / other.support) for word, count in ours.items())
    return shared > 1 - tuning.MAIN_RULE_ALIKE and next(filter(None, ours), "") == next(filter(None, theirs), "")


def _worth(table: FollowerTable, weights: Floats) -> Floats:
    """What each position's rule is worth there: 1 for a right guess, and some of the log-likelihood."""
    contexts, tokens, counts = table.contexts[table.rows], table.tokens[table.rows], table.counts[table.rows]
    totals = np.bincount(contexts, weights)[contexts]
    ranked = np.lexsort((-table.counts * (table.tokens != BOUNDARY), table.contexts))
    first_guesses = ranked[table.contexts.searchsorted(contexts)]
    is_right = (first_guesses == table.rows) & (tokens != BOUNDARY) & (counts >= tuning.MAIN_RULE_LEAST_COUNT)
    overall = np.bincount(tokens, weights)[tokens] / weights.sum()
    leave_one_out = (np.maximum(counts - 1, 0) + overall) / np.maximum(totals, 1)
    worth: Floats = is_right + tuning.MAIN_RULE_LIKELIHOOD * np.log(leave_one_out)
    return worth
