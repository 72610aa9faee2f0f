"""Choosing the few if-then rules that say most about a log."""

from typing import NamedTuple

import numpy as np

from semdb.sequences.data.lexicon import BOUNDARY
from semdb.sequences.data.log import Log

_LONGEST = 4  # tokens of a pattern
_LIKELIHOOD = 0.1  # a rule's worth is the right guesses that it adds, and this much of the log-likelihood
_LEAST_WORTH, _LEAST_SUPPORT = 1.0, 3  # a listed rule adds one right guess at least, and is no coincidence
_RARE, _ENOUGH = 0.001, 30  # a rule must apply to this share of the steps, or to so many
_ALIKE = 0.2  # a rule that moves less of the probability than this, and no first guess, repeats a shorter one


class MainRule(NamedTuple):
    """`pattern` is the last tokens, with "" for the start. In `then`, commonest first, it stands for the end."""

    pattern: list[str]
    then: dict[str, float]


def main_rules(log: Log, most: int) -> list[MainRule]:
    """Chosen one by one, each for what it adds where it is the longest that matches. The commonest come first."""
    tokens, size = log.tokens.astype(np.int64), len(log.words)
    places, times = np.arange(1, len(tokens)), log.weights()
    depths = places - log.starts[:-1].repeat(np.diff(log.starts)) + 1
    contexts, worths = [np.zeros(len(places), np.int64)], list[np.ndarray]()
    for depth in range(_LONGEST + 1):
        if depth:
            keys = np.where(depths >= depth, contexts[-1] * size + tokens[(places - depth).clip(0)], -1)
            contexts.append(np.unique(keys, return_inverse=True)[1])
        worths.append(_worth(contexts[depth], tokens[1:], times, size) - 1e9 * (depths < depth))
    least = min(_RARE * times.sum(), _ENOUGH)
    for context, worth in zip(contexts[1:], worths[1:], strict=True):
        worth -= 1e9 * (np.bincount(context, times)[context] < least)
    matched, worth, chosen = np.zeros(len(places), np.int64), worths[0].copy(), list[MainRule]()
    while len(kept := _distinct(chosen)) < most and len(places):
        gains = [
            np.bincount(contexts[d], times * (worths[d] - worth) * (matched < d)) - d / 2
            for d in range(1, _LONGEST + 1)
        ]
        depth = int(np.argmax([gain.max() for gain in gains])) + 1
        if gains[depth - 1].max() < _LEAST_WORTH:
            break
        rows = np.flatnonzero(contexts[depth] == gains[depth - 1].argmax())
        counts, taken = np.bincount(tokens[1:][rows], times[rows]), rows[matched[rows] < depth]
        matched[taken], worth[taken] = depth, worths[depth][taken]
        then = {log.words[token]: float(counts[token]) for token in np.argsort(-counts, kind="stable") if counts[token]}
        chosen.append(MainRule([log.words[token] for token in tokens[rows[0] + 1 - depth : rows[0] + 1]], then))
    return sorted(kept, key=lambda rule: -sum(rule.then.values()))[:most]


def _distinct(rules: list[MainRule]) -> list[MainRule]:
    """Without those that say much the same as the shorter rule that would answer in their place."""
    kept: dict[tuple[str, ...], MainRule] = {}
    for rule in sorted(rules, key=lambda rule: len(rule.pattern)):
        pattern = tuple(rule.pattern)
        shorter = next((kept[pattern[at:]] for at in range(1, len(pattern)) if pattern[at:] in kept), None)
        if not (shorter and _are_alike(rule.then, shorter.then)):
            kept[pattern] = rule
    return list(kept.values())


def _are_alike(one: dict[str, float], other: dict[str, float]) -> bool:
    size, other_size = sum(one.values()), sum(other.values())
    shared = sum(min(count / size, other.get(word, 0) / other_size) for word, count in one.items())
    return shared > 1 - _ALIKE and next(filter(None, one), "") == next(filter(None, other), "")


def _worth(contexts: np.ndarray, tokens: np.ndarray, times: np.ndarray, size: int) -> np.ndarray:
    """Of each place's rule to that place, not counting the place itself."""
    pairs, places = np.unique(contexts * size + tokens, return_inverse=True)
    counts, totals = np.bincount(places, times), np.bincount(contexts, times)[contexts]
    rivals = np.lexsort((-counts * (pairs % size != BOUNDARY), pairs // size))
    best = rivals[np.searchsorted(pairs[rivals] // size, contexts)]
    is_right = (best == places) & (tokens != BOUNDARY) & (counts[places] >= _LEAST_SUPPORT)
    common = np.bincount(tokens, times)[tokens] / times.sum()
    worth: np.ndarray = is_right + _LIKELIHOOD * np.log(
        (np.maximum(counts[places] - 1, 0) + common) / np.maximum(totals, 1)
    )
    return worth
