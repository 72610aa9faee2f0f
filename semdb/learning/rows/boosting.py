"""Suggests rules by gradient boosting: each new rule picks out rows on which those before it err in one direction."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

import numpy as np

from semdb.learning import tuning
from semdb.learning.rows.design import Design, Rule
from semdb.learning.rows.targets import Target
from semdb.progress import progress
from semdb.values.vectors import Floats, Ints


class Term(NamedTuple):
    """A clause before it has a weight."""

    rule: Rule
    output: int  # the class that it is evidence for; 0 for a number


class Suggestions(NamedTuple):
    """What boosting found."""

    terms: list[Term]  # the most useful first
    predictions: Floats  # of all its small steps together, by output and row


def boosted(design: Design, target: Target, rows: Ints, random: np.random.Generator) -> Suggestions:
    """Each round sees a sample of the rows and the columns and takes a small step, so that many rules get a turn."""
    truth = target.truth[:, rows]
    scores = target.base_scores(rows)[:, None].repeat(len(rows), axis=1)
    column_count = len(design.columns)
    width = min(max(round(tuning.COLUMN_SHARE * column_count), tuning.FEWEST_COLUMNS), tuning.MOST_COLUMNS)
    turns = tuning.ROUNDS // len(target.free_outputs) + tuning.ROUNDS_A_CLASS
    outputs = target.free_outputs * turns if column_count else []
    usefulness = Counter[Term]()
    for output in progress(outputs, "trying rules", "rules"):
        predictions = target.predicted(scores)
        errors = np.column_stack([truth[output] - predictions[output], target.firmness(predictions)[output]])
        sample = np.flatnonzero(random.random(len(rows)) < min(tuning.SAMPLED, tuning.MOST_SAMPLED / len(rows)))
        rule = _best_rule(design, rows[sample], errors[sample], random.permutation(column_count)[:width])
        if not rule:
            continue
        holds = design.holds(rule, rows)
        inside, everywhere = errors[holds].sum(axis=0), errors.sum(axis=0)
        steps = [_step(everywhere - inside), _step(inside)]
        scores[output] += tuning.RATE * np.where(holds, steps[1], steps[0])
        gain = float(_gain(inside, everywhere))
        for part in _parts_of(rule):
            usefulness[Term(part, output)] += gain if part == rule else gain / 2  # type: ignore[assignment]
    terms = sorted(usefulness, key=lambda term: (-usefulness[term], term))
    return Suggestions(terms[: tuning.POOL], target.predicted(scores))


def _parts_of(rule: Rule) -> set[Rule]:
    """The rule itself, the rules that lack one of its tests, and each of its tests alone."""
    shorter = [rule[:at] + rule[at + 1 :] for at in range(len(rule))]
    alone = [(test,) for test in rule]
    return {rule, *shorter, *alone} - {()}


def _best_rule(design: Design, rows: Ints, errors: Floats, columns: Ints) -> Rule:
    """The best split into two by one test; and then the best further test of either side, for as long as one helps."""
    everywhere = errors.sum(axis=0)
    is_usable = np.isin(design.column_of, columns)
    gains = _gain(design.totals(rows, errors, columns), everywhere) * is_usable
    growing: list[Rule] = [(int(test),) for test in np.argsort(-gains, kind="stable")[:2]]
    best, best_gain = growing[0], gains.max()
    for length in range(2, tuning.MOST_TESTS + 1):
        longer = []
        for rule in growing:
            holds = design.holds(rule, rows)
            gains = _gain(design.totals(rows[holds], errors[holds], columns), everywhere) * is_usable
            longer.append((gains.max() - tuning.TEST_COST * (length - 1), (*rule, int(gains.argmax()))))
        gain, rule = max(longer)
        growing = [rule]
        if gain > best_gain:
            best, best_gain = rule, gain
    return tuple(sorted(set(best))) if best_gain > 0 else ()


def _step(totals: Floats) -> Floats:
    """Newton's step for the score of some rows, from their total error and firmness."""
    return totals[..., 0] / (totals[..., 1] + tuning.LEAF_RIDGE)


def _gain(inside: Floats, everywhere: Floats) -> Floats:
    """The log-likelihood that is won by giving the rows inside a rule a score of their own."""
    inside_gain, outside_gain, whole = (_step(x) * x[..., 0] for x in (inside, everywhere - inside, everywhere))
    return (inside_gain + outside_gain - whole) / 2
