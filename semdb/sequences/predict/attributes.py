"""Rules on attributes, such as "after ... check, tier is gold: ship, 58 of 60".

For each length of context, each attribute of a model's cases gives a family, and so do all of them together. Their
rules are counted here, and the kernel weighs and sums them with the others. A context has a family's rules only if
they help to predict there.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from semdb.caching import cached_property
from semdb.rules import Condition, EndsWith, HasValue
from semdb.sequences import tuning
from semdb.sequences.data.followers import FollowerTable
from semdb.sequences.data.lexicon import BOUNDARY, UNKNOWN, Lexicon
from semdb.sequences.data.log import Log
from semdb.sequences.predict.arrays import NO_RULE, AttributeCounts
from semdb.sequences.predict.history import latest_begun, values_in_force
from semdb.sequences.predict.likeness import Likeness
from semdb.values.vectors import Floats, Ints

NONE_MET = AttributeCounts(np.empty((0, 0), np.int64), np.zeros(1, np.int64), np.empty(0, np.int64), np.empty(0))
_MULTIPLIER, _63_BITS = 0x5851F42D4C957F2D, 2**63 - 1


class AttributeFamily(NamedTuple):
    """The rules whose conditions are the last `length` events and the values of some attributes."""

    length: int
    attributes: tuple[str, ...]  # one, or all that the model has

    @property
    def name(self) -> str:
        """The name under which the gate keeps its factors."""
        if len(self.attributes) > 1:
            return f"last {self.length} and all attributes"
        return f"last {self.length} with {self.attributes[0]}"


def attribute_families(cases: Log) -> list[AttributeFamily]:
    """The families that the attributes of these cases give. For each length, that of all attributes comes last."""
    names = tuple(sorted(cases.attributes))
    groups: list[tuple[str, ...]] = [(name,) for name in names]
    if len(names) > 1:
        groups.append(names)
    return [AttributeFamily(length, group) for length in tuning.ATTRIBUTE_CONTEXTS for group in groups]


class _Situations(NamedTuple):
    """What stands before some positions, as columns of numbers. What is not known is UNKNOWN."""

    earlier: list[Ints]  # the last token, the one before it, and so on
    values: dict[str, Ints]  # of each attribute

    def keys(self, family: AttributeFamily) -> Ints:
        """For each position, a hash of all that a family's rule asks about, or NO_RULE if any of that is not known."""
        keys, is_known = np.zeros(len(self.earlier[0]), np.int64), True
        for column in [*self.earlier[: family.length], *(self.values[name] for name in family.attributes)]:
            keys = ((keys + column) * _MULTIPLIER) & _63_BITS
            is_known &= column != UNKNOWN
        return np.where(is_known, keys, NO_RULE)


class AttributeRules:
    """The rules on the attributes of a model's cases. They are counted when a question first has attributes."""

    def __init__(self, likeness: Likeness, cases: Log) -> None:
        self._likeness, self._cases = likeness, cases
        self.families = attribute_families(cases)

    def met_at(self, cases: Log, positions: Ints, start: bool = True) -> AttributeCounts:
        """The rule of each family that the cases meet before each of these positions.

        Without `start`, a case's first events may be missing.
        """
        if not self._cases.attributes.keys() & cases.attributes.keys():
            return NONE_MET
        tokens = self._tokens(cases)
        if not start:
            tokens = np.where(tokens == BOUNDARY, UNKNOWN, tokens)
        situations = self._situations(cases, tokens, positions)
        keys_by_family, counts = self._counted
        met = np.full((len(positions), len(self.families)), NO_RULE, np.int64)
        first_rule = 0
        for column, (family, keys) in enumerate(zip(self.families, keys_by_family, strict=True)):
            if len(keys):
                asked = situations.keys(family)
                nearest = np.minimum(keys.searchsorted(asked), len(keys) - 1)
                met[:, column] = np.where(keys[nearest] == asked, first_rule + nearest, NO_RULE)
            first_rule += len(keys)
        return counts._replace(met=met)

    def met_after(self, prefix: list[str], attributes: Mapping[str, str], start: bool) -> AttributeCounts:
        """`met_at` for one case, which has had these events and now has these values."""
        if not attributes:
            return NONE_MET
        case = Log.of_events(["1"], [[(word, np.nan, dict(attributes)) for word in prefix]])
        return self.met_at(case, case.starts[1:] - 1, start)

    def conditions(self, prefix: list[str], attributes: Mapping[str, str]) -> Iterator[tuple[Condition, ...]]:
        """For each family, the conditions of the rule that such a case would meet."""
        for length, names in self.families:
            ending = EndsWith.of(prefix[-length:], at_start=len(prefix) < length)
            yield ending, *(HasValue(name, attributes.get(name, "")) for name in names)

    @cached_property
    def _values(self) -> dict[str, Lexicon]:
        return {name: Lexicon(values) for name, (values, _) in self._cases.attributes.items()}

    def _tokens(self, cases: Log) -> Ints:
        """The events as the model's tokens. Those that it has not learned are UNKNOWN."""
        tokens = self._likeness.query(cases.words, cases.tokens).tokens
        return np.where(self._likeness.frequencies[tokens] > 0, tokens, UNKNOWN)

    def _situations(self, cases: Log, tokens: Ints, positions: Ints) -> _Situations:
        earlier = [tokens[np.maximum(positions - back, 0)] for back in range(1, max(tuning.ATTRIBUTE_CONTEXTS) + 1)]
        values = {}
        for name, learned in self._values.items():
            texts, codes = values_in_force(cases, name, positions - 1)
            values[name] = learned.find(texts)[codes]
        return _Situations(earlier, values)

    @cached_property
    def _counted(self) -> tuple[list[Ints], AttributeCounts]:
        """For each family the keys of its rules, rising; and the followers of all those rules, numbered in turn."""
        keys, tables = zip(*self._count_families(), strict=True)
        sizes = np.concatenate([np.bincount(table.contexts) for table in tables])
        return list(keys), NONE_MET._replace(
            bounds=np.append(0, sizes.cumsum()),
            followers=np.concatenate([table.tokens for table in tables]),
            counts=np.concatenate([table.counts for table in tables]),
        )

    def _count_families(self) -> Iterator[tuple[Ints, FollowerTable]]:
        """For each family, the keys of the rules that help, and their followers."""
        history = latest_begun(self._cases, np.arange(len(self._cases)))
        tokens = self._tokens(history)
        positions = np.setdiff1d(np.flatnonzero(tokens[1:] != UNKNOWN) + 1, history.open_ends(), assume_unique=True)
        situations = self._situations(history, tokens, positions)
        followers, weights = tokens[positions], history.weights()[positions - 1]
        for length in tuning.ATTRIBUTE_CONTEXTS:
            contexts = _numbered(situations.keys(AttributeFamily(length, ())))
            best_gains = np.zeros(len(positions))  # after each context, of any one attribute
            for family in (family for family in self.families if family.length == length):
                keys = situations.keys(family)
                rows = np.flatnonzero(keys != NO_RULE)
                parts = _log_gains(contexts[rows], _numbered(keys[rows]), followers[rows], weights[rows])
                gains = np.bincount(contexts[rows], parts, minlength=len(positions))
                helps = gains - (best_gains if len(family.attributes) > 1 else 0) > tuning.ATTRIBUTE_LEAST_GAIN
                best_gains = np.maximum(best_gains, gains)
                rows = rows[helps[contexts[rows]]]
                keys, rules = np.unique(keys[rows], return_inverse=True)
                yield keys, FollowerTable.of(rules, followers[rows], weights[rows])


def _log_gains(contexts: Ints, rules: Ints, followers: Ints, weights: Floats) -> Floats:
    """For each position, the log of how many times likelier its rule makes its follower than its context alone does.

    The position itself is left out of the rule's counts, so an attribute that tells nothing gains nothing.
    """
    count, total = _counts_and_totals(contexts, followers, weights)
    by_context = count / total
    count, total = _counts_and_totals(rules, followers, weights)
    prior = tuning.ATTRIBUTE_PRIOR
    by_rule = (np.maximum(count - 1, 0) + prior * by_context) / (np.maximum(total - 1, 0) + prior)
    gains: Floats = weights * np.log(by_rule / by_context)
    return gains


def _counts_and_totals(contexts: Ints, followers: Ints, weights: Floats) -> tuple[Floats, Floats]:
    """For each position, how often its follower came after its context, and how often anything did."""
    table = FollowerTable.of(contexts, followers, weights)
    return table.counts[table.rows], np.bincount(contexts, weights).astype(float)[contexts]


def _numbered(keys: Ints) -> Ints:
    """The keys renumbered from 0."""
    return np.unique(keys, return_inverse=True)[1]
