"""Precedents: the past situations that an outlook rests on, and what came of each.

A *situation* is where a case stood after one of its events. Every event of a finished case but its last gives one.
So does every event of an open case, though what came of it is known only up to the end of the log.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from semdb.caching import cached_property
from semdb.rules import Condition, Rule, Wording
from semdb.sequences import tuning
from semdb.sequences.data.lexicon import BOUNDARY
from semdb.sequences.data.log import Flags, Log
from semdb.sequences.data.sampling import sample_traces
from semdb.sequences.data.strays import end_of_log, longest_waits
from semdb.sequences.outlook.features import LAST_EVENT, Features, Silent
from semdb.sequences.outlook.tree import Gain, Growth, Tree, TreeNode
from semdb.sequences.predict.history import latest_begun
from semdb.values.vectors import Floats, Ints

_EXAMPLES = 3  # cases that a basis names
_SEARCHED = 10 * _EXAMPLES - 1  # the latest situations, among which those are sought


class _BasisFields(NamedTuple):
    rule: str
    support: int
    cases: tuple[str, ...]


class Basis(_BasisFields):
    """Why an answer was given: its rule in words, how many past situations met it, and the latest cases among them.

    It is a tuple of those three. `source` is the rule as data, if one was used.
    """

    source: Rule[Condition, None] | None = None

    def __str__(self) -> str:
        return f"{self.rule} ({self.support:,} like it, as in {', '.join(self.cases)})" if self.support else self.rule


class Alike(NamedTuple):
    """The precedents that met a node's rule, and then stayed silent for over `silence` seconds if that is not 0."""

    node: TreeNode
    rows: Ints
    known: Ints  # the rows for which the answer is known; the others are of open cases
    silence: float


class Precedents:
    """The past situations, as arrays with a row for each, in the order in which their cases began.

    They are taken from the `cases` or, if most was learned without times, from the `variants`.
    """

    def __init__(self, cases: Log, variants: Log) -> None:
        self.is_log = cases.lengths[~cases.is_open].sum() >= variants.size() / 2
        self.cases = latest_begun(cases, _usable_rows(cases)) if self.is_log else _as_cases(variants)
        self.tokens, starts, timestamps = self.cases.tokens, self.cases.starts, self.cases.timestamps

        lasts = starts[1:] - 2

        # The position of the event after which the case stood so, the row of that case, and its last position.
        self.positions = np.sort(np.append(followed_events(self.cases), lasts[self.cases.is_open]))
        self.owners = starts.searchsorted(self.positions, "right") - 1
        self.ends = lasts[self.owners]
        self.is_followed: Flags = self.positions < self.ends
        self.is_finished: Flags = ~self.cases.is_open[self.owners]

        # Seconds: to the next event, to the last event, and from the first event to the last. Where that event has yet
        # to come, they run to the end of the log.
        now = end_of_log(cases)
        finishes = np.where(self.is_finished, timestamps[self.ends], now)
        self.waits = np.where(self.is_followed, timestamps[self.positions + 1], now) - timestamps[self.positions]
        self.remaining = finishes - timestamps[self.positions]
        self.totals = finishes - timestamps[starts[self.owners]]

        self.features = Features(self.cases)
        self.situations = self.features.at(self.cases, self.positions)
        self._conditions: dict[TreeNode, tuple[Condition, ...]] = {}

    def tree(
        self,
        rows: Ints,
        is_known: Flags,
        followed: Callable[[Ints], Floats],
        growth: Growth,
        gain: Gain | None = None,
    ) -> Tree:
        """A tree that sorts these rows by what `followed` them, where that is known."""
        if np.isnan(self.waits).all():  # without times, no situations are the latest
            growth = growth._replace(later_evidence=-np.inf)
        return Tree(self.features, self.situations, rows, is_known, followed, growth, gain)

    def alike(self, node: TreeNode, silence: float, is_known: Flags) -> Alike:
        """The precedents of a case that meets a node's rule and has since been silent for so many seconds.

        The rule is widened until enough known ones stayed silent as long, but it keeps its last event, since what
        follows another event cannot follow this one. If none was silent as long, silence is left out.
        """
        wider = node if silence else None
        while wider:
            rows = wider.rows[self.waits[wider.rows] > silence]
            is_widest = len(wider.splits) <= 1
            if is_known[rows].sum() >= (1 if is_widest else tuning.FEWEST_SILENT):
                return Alike(wider, rows, rows[is_known[rows]], silence)
            wider = None if is_widest else wider.parent
        return Alike(node, node.rows, node.rows[is_known[node.rows]], 0.0)

    def longest_waits(self, situations: Floats) -> Floats:
        """The longest that any case waited after each situation's last event and then went on, or else after any."""
        return np.take(self._longest_wait_by_token, situations[:, LAST_EVENT].astype(np.int64), mode="clip")

    @cached_property
    def _longest_wait_by_token(self) -> Floats:
        longest = longest_waits(self.cases)
        longest[np.isnan(longest)] = np.fmax.reduce(longest)
        return longest

    def basis(self, alike: Alike) -> Basis:
        """The rule that some situations met, with the latest of their cases."""
        if alike.node not in self._conditions:
            self._conditions[alike.node] = self.features.conditions(alike.node.splits)
        conditions = self._conditions[alike.node]
        if alike.silence:
            conditions += (Silent(alike.silence),)
        rule = Rule(conditions, None, support=len(alike.known))
        owners = self.owners[alike.known[-_SEARCHED:][::-1]].tolist()
        latest = dict.fromkeys(self.cases.names[owner] for owner in owners)  # the copies of a variant share its name
        basis = Basis(rule.text(Wording()), len(alike.known), tuple(latest)[:_EXAMPLES])
        basis.source = rule
        return basis


def followed_events(cases: Log) -> Ints:
    """The positions of the events that are not the last of their case."""
    return np.flatnonzero((cases.tokens[:-1] != BOUNDARY) & (cases.tokens[1:] != BOUNDARY))


def _usable_rows(cases: Log) -> Ints:
    """The finished cases, and the open ones that have times to say how far they go."""
    untimed_events = np.add.reduceat(np.isnan(cases.timestamps) & (cases.tokens != BOUNDARY), cases.starts[:-1])
    return np.flatnonzero(~cases.is_open | (untimed_events == 0))


def _as_cases(log: Log) -> Log:
    """A sample of some variants, each repeated in proportion to its count and named after its line."""
    variants = sample_traces(log.alphabetical(), tuning.PAST_EVENTS)  # the trees break ties by token
    scale = min(tuning.PAST_EVENTS / max(variants.size(), 1), 1)
    copies = np.ceil(variants.counts * scale).astype(np.int64)
    cases = variants.take(np.arange(len(copies)).repeat(copies))
    names = [f"line {number}" for number in cases.numbers.tolist()]
    return cases.with_counts(np.ones(len(cases))).with_details(names)
