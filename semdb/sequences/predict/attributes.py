"""Rules on attributes, such as "after ... check, tier is gold: ship, 58 of 60".

For each length of context, each attribute of a model's cases gives a family, and so do all of them together. Their
rules are counted here, and the kernel weighs and sums them with the others. A context has a family's rules only if
they help to predict there.

Being among the latest cases counts as one more attribute, which every case that is asked about has. So where a process
has changed, a rule such as "after ... check, in the latest 200 cases" outweighs those that count the whole log.
"""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from semdb.caching import cached_property
from semdb.rules import AmongLatest, Condition, EndsWith, HasValue
from semdb.sequences import tuning
from semdb.sequences.data.followers import FollowerTable
from semdb.sequences.data.lexicon import BOUNDARY, UNKNOWN, Lexicon
from semdb.sequences.data.log import Flags, Log
from semdb.sequences.predict.arrays import NO_RULE, AttributeCounts
from semdb.sequences.predict.history import latest_begun, values_in_force
from semdb.sequences.predict.likeness import Likeness
from semdb.values.vectors import Floats, Ints

NONE_MET = AttributeCounts(np.empty((0, 0), np.int64), np.zeros(1, np.int64), np.empty(0, np.int64), np.empty(0))
_MULTIPLIER, _63_BITS = 0x5851F42D4C957F2D, 2**63 - 1
_REMEMBERED = 4096  # endings of prefixes, with the rules that they meet


class AttributeFamily(NamedTuple):
    """The rules whose conditions are the last `length` events and the values of some attributes."""

    length: int
    attributes: tuple[str, ...]  # one, or all that the model has; none in the family that asks if the case is recent

    @property
    def name(self) -> str:
        """The name under which the gate keeps its factors."""
        if not self.attributes:
            return f"last {self.length} in the latest cases"
        if len(self.attributes) > 1:
            return f"last {self.length} and all attributes"
        return f"last {self.length} with {self.attributes[0]}"


def attribute_families(cases: Log) -> list[AttributeFamily]:
    """The families that the attributes and times of these cases give. That of all attributes follows those of one."""
    names = tuple(sorted(cases.attributes))
    groups: list[tuple[str, ...]] = [(name,) for name in names]
    if len(names) > 1:
        groups.append(names)
    if not np.isnan(cases.timestamps[cases.starts[:-1]]).all():
        groups.append(())
    return [AttributeFamily(length, group) for length in tuning.ATTRIBUTE_CONTEXTS for group in groups]


class _Situations(NamedTuple):
    """What stands before some positions, as columns of numbers. What is not known is UNKNOWN."""

    earlier: list[Ints]  # the last token, the one before it, and so on
    values: dict[str, Ints]  # of each attribute
    recency: Ints  # 1 in one of the latest cases, and 0 in an earlier one. It is not known before a case's first event

    def keys(self, family: AttributeFamily) -> Ints:
        """For each position, a hash of all that a family's rule asks about, or NO_RULE if any of that is not known."""
        values = [self.values[name] for name in family.attributes] or [self.recency]
        return _hashed([*self.earlier[: family.length], *values])


class AttributeRules:
    """The rules on the attributes of a model's cases. They are counted when a question first needs them."""

    def __init__(self, likeness: Likeness, cases: Log) -> None:
        self._likeness, self._cases = likeness, cases
        self.families = attribute_families(cases)
        self._tables: dict[bool, tuple[list[Ints], AttributeCounts]] = {}  # by whether attributes were counted too
        self._met_by_events = lru_cache(_REMEMBERED)(self._met_after)

    def met_at(self, cases: Log, positions: Ints, start: bool = True) -> AttributeCounts:
        """The rule of each family that the cases meet before each of these positions.

        Without `start`, a case's first events may be missing.
        """
        if not self.families:
            return NONE_MET
        keys_by_family, counts = self._counted(with_attributes=not self._values.keys().isdisjoint(cases.attributes))
        if not len(counts.followers):
            return NONE_MET
        tokens = self._tokens(cases)
        if not start:
            tokens = np.where(tokens == BOUNDARY, UNKNOWN, tokens)
        situations = self._situations(cases, tokens, positions, is_recent=True)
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
        if not self.families:
            return NONE_MET
        ending = tuple(prefix[-max(tuning.ATTRIBUTE_CONTEXTS) :])
        return self._met_after(ending, start, attributes) if attributes else self._met_by_events(ending, start)

    def _met_after(self, ending: tuple[str, ...], start: bool, attributes: Mapping[str, str] = {}) -> AttributeCounts:
        case = Log.of_events(["1"], [[(word, np.nan, dict(attributes)) for word in ending]])
        return self.met_at(case, case.starts[1:] - 1, start)

    def conditions(self, prefix: list[str], attributes: Mapping[str, str]) -> Iterator[tuple[Condition, ...]]:
        """For each family, the conditions of the rule that such a case would meet."""
        for length, names in self.families:
            ending = EndsWith.of(prefix[-length:], at_start=len(prefix) < length)
            values = [HasValue(name, attributes.get(name, "")) for name in names]
            yield (ending, *values) if names else (ending, self._latest)

    @cached_property
    def _history(self) -> Log:
        return latest_begun(self._cases, np.arange(len(self._cases)))

    @cached_property
    def _began(self) -> Floats:
        """When each case of the history began."""
        return self._history.timestamps[self._history.starts[:-1]]

    @cached_property
    def _latest(self) -> AmongLatest:
        """The cases that count as recent. They began last, and hold LATEST_SHARE of the events."""
        began = self._began.repeat(self._history.lengths)
        began = began[~np.isnan(began)]
        since = float(np.quantile(began, 1 - tuning.LATEST_SHARE, method="lower")) if len(began) else np.inf
        return AmongLatest(int(np.count_nonzero(self._began >= since)), since)

    @cached_property
    def _values(self) -> dict[str, Lexicon]:
        return {name: Lexicon(values) for name, (values, _) in self._cases.attributes.items()}

    def _tokens(self, cases: Log) -> Ints:
        """The events as the model's tokens. Those that it has not learned are UNKNOWN."""
        tokens = self._likeness.query(cases.words, cases.tokens).tokens
        return np.where(self._likeness.frequencies[tokens] > 0, tokens, UNKNOWN)

    def _situations(self, cases: Log, tokens: Ints, positions: Ints, is_recent: Flags | bool) -> _Situations:
        earlier = [tokens[np.maximum(positions - back, 0)] for back in range(1, max(tuning.ATTRIBUTE_CONTEXTS) + 1)]
        values = {}
        for name, learned in self._values.items():
            texts, codes = values_in_force(cases, name, positions - 1)
            values[name] = learned.find(texts)[codes]
        return _Situations(earlier, values, np.where(earlier[0] == BOUNDARY, UNKNOWN, is_recent))

    def _counted(self, with_attributes: bool) -> tuple[list[Ints], AttributeCounts]:
        """For each family the keys of its rules, rising; and the followers of all those rules, numbered in turn."""
        if with_attributes not in self._tables:
            keys, tables = zip(*self._count_families(with_attributes), strict=True)
            sizes = np.concatenate([np.bincount(table.contexts) for table in tables])
            counts = NONE_MET._replace(
                bounds=np.append(0, sizes.cumsum()),
                followers=np.concatenate([table.tokens for table in tables]),
                counts=np.concatenate([table.counts for table in tables]),
            )
            self._tables[with_attributes] = list(keys), counts
        return self._tables[with_attributes]

    def _count_families(self, with_attributes: bool) -> Iterator[tuple[Ints, FollowerTable]]:
        """For each family, the keys of the rules that help, and their followers."""
        history = self._history if with_attributes else self._history.with_details(attributes={})
        tokens = self._tokens(history)
        positions = np.setdiff1d(np.flatnonzero(tokens[1:] != UNKNOWN) + 1, history.open_ends(), assume_unique=True)
        owners = history.starts.searchsorted(positions, "right") - 1
        situations = self._situations(history, tokens, positions, self._began[owners] >= self._latest.since)
        followers, weights = tokens[positions], history.weights()[positions - 1]
        for length in tuning.ATTRIBUTE_CONTEXTS:
            contexts = _numbered(_hashed(situations.earlier[:length]))
            best_gains = np.zeros(len(positions))  # after each context, of any one attribute
            for family in (family for family in self.families if family.length == length):
                keys = situations.keys(family)
                rows = np.flatnonzero(keys != NO_RULE)
                parts = _log_gains(contexts[rows], _numbered(keys[rows]), followers[rows], weights[rows], owners[rows])
                gains = np.bincount(contexts[rows], parts, minlength=len(positions))
                helps = gains - (best_gains if len(family.attributes) > 1 else 0) > tuning.ATTRIBUTE_LEAST_GAIN
                best_gains = np.maximum(best_gains, gains)
                rows = rows[helps[contexts[rows]]]
                keys, rules = np.unique(keys[rows], return_inverse=True)
                yield keys, FollowerTable.of(rules, followers[rows], weights[rows])


def _hashed(columns: list[Ints]) -> Ints:
    """A hash of each row of some columns, or NO_RULE where one of them is UNKNOWN."""
    keys, is_known = np.zeros(len(columns[0]), np.int64), True
    for column in columns:
        keys = ((keys + column) * _MULTIPLIER) & _63_BITS
        is_known &= column != UNKNOWN
    return np.where(is_known, keys, NO_RULE)


def _log_gains(contexts: Ints, rules: Ints, followers: Ints, weights: Floats, owners: Ints) -> Floats:
    """For each position, the log of how many times likelier its rule makes its follower than its context alone does.

    The position's whole case, whose row is in `owners`, is left out of the rule's counts. Otherwise values that only
    one case has would seem to tell much, as a case tends to repeat its own steps.
    """
    count, total = _counts_and_totals(contexts, followers, weights)
    by_context = count / total
    count, total = _counts_and_totals(rules, followers, weights)
    own_count, own_total = _counts_and_totals(_numbered(owners << 32 | rules), followers, weights)
    prior = tuning.ATTRIBUTE_PRIOR
    by_rule = (count - own_count + prior * by_context) / (total - own_total + prior)
    gains: Floats = weights * np.log(by_rule / by_context)
    return gains


def _counts_and_totals(contexts: Ints, followers: Ints, weights: Floats) -> tuple[Floats, Floats]:
    """For each position, how often its follower came after its context, and how often anything did."""
    table = FollowerTable.of(contexts, followers, weights)
    return table.counts[table.rows], np.bincount(contexts, weights).astype(float)[contexts]


def _numbered(keys: Ints) -> Ints:
    """The keys renumbered from 0."""
    return np.unique(keys, return_inverse=True)[1]
