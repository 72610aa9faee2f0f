"""Finds the operators that would give the answer away, so that the rules do not cheat."""

from __future__ import annotations

import numpy as np

from semdb.learning import logs, tuning
from semdb.learning.facts import Facts
from semdb.store.adjacency import Pairs
from semdb.store.arrays import distinct, numbered
from semdb.store.rules import INVERSE


def leaks(facts: Facts, target: str, known: Pairs, ops: list[str]) -> dict[str, str]:
    """Those of `ops` that give away the target, whose facts are `known`, each with the reason."""
    own = target if facts.is_written(target) else target.removeprefix(INVERSE)
    sources = sources_of(facts, own)
    implied = logs.implied([own, *sources]) if len(facts.cases) else []
    reasons = {}
    for op in (op for op in ops if op != own):
        if op in sources:
            reasons[op] = f"{own} is derived from it"
        elif op in implied:
            reasons[op] = f"it overlaps with what {own} stands for"
        elif shared := [name for name in sources_of(facts, op) if name == own or name in sources]:
            reasons[op] = f"it is derived from {shared[0]}"
        elif _renames(facts, facts.pairs(op), known):
            reasons[op] = f"it only renames {own}"
    return reasons


def sources_of(facts: Facts, op: str) -> list[str]:
    """The operators that an operator is derived from, directly or not."""
    found = [op]
    for name in found:
        found += [used for used in facts.names_used_by(name) if used not in found]
    return found[1:]


def _renames(facts: Facts, pairs: Pairs, known: Pairs) -> bool:
    """Are these the target's own pairs, perhaps turned round, or its subjects with another name for each value?"""
    if pairs.size == known.size and any(np.array_equal(_keys(x), _keys(known)) for x in (pairs, pairs.swapped())):
        return True
    if pairs.size < tuning.RENAMED_SHARE * known.size or not (is_single_valued(known) and is_single_valued(pairs)):
        return False
    _, mine, theirs = np.intersect1d(known.subjects, pairs.subjects, assume_unique=True, return_indices=True)
    if len(mine) < tuning.RENAMED_SHARE * known.size:
        return False
    values, others = known.targets[mine], pairs.targets[theirs]
    kinds = len(numbered([values, others])[1])
    if 1 < kinds == len(distinct(values)) == len(distinct(others)) and 2 * kinds <= len(values):
        return True
    numbers = np.array([facts.vocabulary.numbers(ids)[0] for ids in (values, others)])
    if kinds <= tuning.MOST_NUMBERED_CLASSES or not (numbers.std(axis=1) > 0).all():
        return False
    return bool(abs(np.corrcoef(numbers)[0, 1]) > tuning.RENAMED_CORRELATION)  # the same amount in another unit


def is_single_valued(pairs: Pairs) -> bool:
    return len(distinct(pairs.subjects)) == pairs.size


def _keys(pairs: Pairs) -> np.ndarray:
    return np.sort(pairs.subjects << 32 | pairs.targets)
