"""Rules on attributes, such as "after check, tier is gold: ship, 58 of 60".

Each attribute of a model's cases gives a family for each length of context. They are counted here, and the kernel
weighs and sums them with all the other rules. A context has such rules only if the attribute helps to predict there.
"""

from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

import numpy as np

from semdb.sequences import tuning
from semdb.sequences.data.followers import FollowerTable
from semdb.sequences.data.lexicon import BOUNDARY, UNKNOWN, Lexicon
from semdb.sequences.data.log import Flags, Log
from semdb.sequences.predict.history import latest_finished, values_in_force
from semdb.sequences.predict.likeness import Likeness
from semdb.sequences.predict.mixture import NO_RULE, AttributeCounts
from semdb.sequences.rules import Condition, EndsWith, HasValue
from semdb.values.vectors import Floats, Ints

NONE_MET = AttributeCounts(np.empty((0, 0), np.int64), np.zeros(1, np.int64), np.empty(0, np.int64), np.empty(0))


class AttributeFamily(NamedTuple):
    """The rules whose conditions are the last `length` events and the value of an attribute."""

    attribute: str
    length: int

    @property
    def name(self) -> str:
        """The name under which the gate keeps its factors."""
        return f"last {self.length} with {self.attribute}"


def attribute_families(cases: Log) -> list[AttributeFamily]:
    """The families that the attributes of these cases give."""
    return [AttributeFamily(name, length) for name in sorted(cases.attributes) for length in tuning.ATTRIBUTE_CONTEXTS]


class _Counted(NamedTuple):
    """The rules of all the families, numbered in turn."""

    keys: list[Ints]  # for each family, the key of each of its rules, rising
    counts: AttributeCounts


class AttributeRules:
    """The rules on the attributes of a model's cases. They are counted when a question first has attributes."""

    def __init__(self, likeness: Likeness, cases: Log) -> None:
        self._likeness, self._cases = likeness, cases
        self.families = attribute_families(cases)

    @cached_property
    def history(self) -> Log:
        """The cases that are counted."""
        return latest_finished(self._cases)

    def met_at(self, cases: Log, positions: Ints, start: bool = True) -> AttributeCounts:
        """The rule of each family that the cases meet before each of these positions.

        Without `start`, a case's first events may be missing.
        """
        if not self._cases.attributes.keys() & cases.attributes.keys():
            return NONE_MET
        tokens = self._tokens(cases)
        if not start:
            tokens = np.where(tokens == BOUNDARY, UNKNOWN, tokens)
        met = np.full((len(positions), len(self.families)), NO_RULE, np.int64)
        first_rule = 0
        for column, (family, known) in enumerate(zip(self.families, self._counted.keys, strict=True)):
            if len(known):
                asked = self._keys(family, cases, tokens, positions)
                nearest = known.searchsorted(asked).clip(max=len(known) - 1)
                met[:, column] = np.where(known[nearest] == asked, first_rule + nearest, NO_RULE)
            first_rule += len(known)
        return self._counted.counts._replace(met=met)

    def met_after(self, prefix: list[str], attributes: Mapping[str, str], start: bool) -> AttributeCounts:
        """`met_at` for one case, which has had these events and now has these values."""
        if not attributes:
            return NONE_MET
        case = Log.of_events(["1"], [[(word, np.nan, dict(attributes)) for word in prefix]])
        return self.met_at(case, case.starts[1:] - 1, start)

    def conditions(self, prefix: list[str], attributes: Mapping[str, str]) -> list[tuple[Condition, ...]]:
        """The conditions of each family's rule for a case."""
        return [
            (EndsWith.of(prefix[-length:], at_start=len(prefix) < length), HasValue(name, attributes.get(name, "")))
            for name, length in self.families
        ]

    @cached_property
    def _values(self) -> dict[str, Lexicon]:
        return {name: Lexicon(values) for name, (values, _) in self._cases.attributes.items()}

    def _tokens(self, cases: Log) -> Ints:
        """The events as the model's tokens. Those that it has not learned are UNKNOWN."""
        tokens = self._likeness.query(cases.words, cases.tokens).tokens
        return np.where(self._likeness.frequencies[tokens] > 0, tokens, UNKNOWN)

    def _keys(self, family: AttributeFamily, cases: Log, tokens: Ints, positions: Ints) -> Ints:
        """One number for the context and the value before each position, or NO_RULE if either is not known."""
        values = self._values[family.attribute]
        asked_values, codes = values_in_force(cases, family.attribute, positions - 1)
        codes = np.where(codes > 0, values.find(asked_values)[codes], UNKNOWN)
        is_known, contexts = codes > 0, np.zeros(len(positions), np.int64)
        for back in range(1, family.length + 1):
            earlier = tokens[(positions - back).clip(0)]
            is_known &= earlier != UNKNOWN
            contexts = contexts * len(self._likeness.frequencies) + earlier
        return np.where(is_known, contexts * len(values.words) + codes, NO_RULE)

    @cached_property
    def _counted(self) -> _Counted:
        tokens = self._tokens(self.history)
        keys, tables = zip(*(self._count(family, tokens) for family in self.families), strict=True)
        sizes = np.concatenate([np.bincount(table.contexts) for table in tables])
        counts = NONE_MET._replace(
            bounds=np.append(0, sizes.cumsum()),
            followers=np.concatenate([table.tokens for table in tables]),
            counts=np.concatenate([table.counts for table in tables]),
        )
        return _Counted(list(keys), counts)

    def _count(self, family: AttributeFamily, tokens: Ints) -> tuple[Ints, FollowerTable]:
        """The keys of a family's rules, and their followers."""
        positions = np.flatnonzero(tokens[1:] != UNKNOWN) + 1
        keys = self._keys(family, self.history, tokens, positions)
        positions, keys = positions[keys != NO_RULE], keys[keys != NO_RULE]
        followers, weights = tokens[positions], self.history.weights()[positions - 1]
        contexts = keys // len(self._values[family.attribute].words)
        helps = _attribute_helps(_ranks(contexts), _ranks(keys), followers, weights)
        keys, rules = np.unique(keys[helps], return_inverse=True)
        return keys, FollowerTable.of(rules, followers[helps], weights[helps])


def _attribute_helps(contexts: Ints, rules: Ints, followers: Ints, weights: Floats) -> Flags:
    """For each position, whether the attribute helps to predict after its context.

    It does if the followers of that context, each left out in turn, are clearly likelier with it than without.
    """
    count, total = _counts_and_totals(contexts, followers, weights)
    plain = count / total
    count, total = _counts_and_totals(rules, followers, weights)
    prior = tuning.ATTRIBUTE_PRIOR
    with_attribute = (np.maximum(count - 1, 0) + prior * plain) / (np.maximum(total - 1, 0) + prior)
    gains = np.bincount(contexts, weights * np.log(with_attribute / plain))
    helps: Flags = gains[contexts] > tuning.ATTRIBUTE_LEAST_GAIN
    return helps


def _counts_and_totals(contexts: Ints, followers: Ints, weights: Floats) -> tuple[Floats, Floats]:
    """For each position, how often its follower came after its context, and how often anything did."""
    table = FollowerTable.of(contexts, followers, weights)
    return table.counts[table.rows], np.bincount(contexts, weights).astype(float)[contexts]


def _ranks(numbers: Ints) -> Ints:
    return np.unique(numbers, return_inverse=True)[1]
