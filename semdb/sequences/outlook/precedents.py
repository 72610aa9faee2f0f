"""The past situations that an outlook rests on: each event of a finished case but its last, and what came after."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from semdb.sequences import tuning
from semdb.sequences.data.log import Log
from semdb.sequences.data.sampling import sample_traces
from semdb.sequences.outlook.features import Features, Silent
from semdb.sequences.outlook.tree import Growth, Tree, TreeNode
from semdb.sequences.predict.history import latest_finished
from semdb.sequences.rules import Condition, Rule, Wording
from semdb.values.vectors import Floats, Ints

_EXAMPLES = 3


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
    """The rows that met a rule, and then stayed silent for over `silence` seconds if that is not 0."""

    node: TreeNode
    rows: Ints
    silence: float


class Precedents:
    """The past situations, as arrays with a row for each, in the order in which their cases began."""

    def __init__(self, cases: Log, variants: Log) -> None:
        """They are taken from the finished `cases` or, if most was learned without times, from the `variants`."""
        is_log = cases.lengths[~cases.is_open].sum() >= variants.size() / 2
        self.cases = cases = latest_finished(cases) if is_log else _as_cases(variants)
        self.tokens, starts = cases.tokens, cases.starts
        self.positions = np.flatnonzero((self.tokens[:-1] > 0) & (self.tokens[1:] > 0))
        self.owners = starts.searchsorted(self.positions, "right") - 1
        self.ends = starts[self.owners + 1] - 2
        self.waits = cases.timestamps[self.positions + 1] - cases.timestamps[self.positions]
        self.remaining = cases.timestamps[self.ends] - cases.timestamps[self.positions]
        self.totals = cases.timestamps[self.ends] - cases.timestamps[starts[self.owners]]
        self.features = Features(cases)
        self.situations = self.features.at(cases, self.positions)
        self._conditions: dict[TreeNode, tuple[Condition, ...]] = {}

    def tree(self, rows: Ints, followed: Callable[[Ints], Floats], growth: Growth) -> Tree:
        """A tree that sorts these rows by what `followed` them."""
        return Tree(self.features, self.situations, rows, followed, growth)

    def alike(self, node: TreeNode, silence: float) -> Alike:
        """By the narrowest rule with enough situations that stayed silent so long. If none has, by this rule alone."""
        wider = node if silence else None
        while wider:
            rows = wider.rows[self.waits[wider.rows] > silence]
            if len(rows) >= tuning.FEWEST_SILENT:
                return Alike(wider, rows, silence)
            wider = wider.parent
        return Alike(node, node.rows, 0.0)

    def basis(self, alike: Alike) -> Basis:
        """The rule that some situations met, with the latest of their cases."""
        if alike.node not in self._conditions:
            self._conditions[alike.node] = self.features.conditions(alike.node.splits)
        conditions = self._conditions[alike.node]
        if alike.silence:
            conditions += (Silent(alike.silence),)
        rule = Rule(conditions, None, support=len(alike.rows))
        owners = self.owners[alike.rows[: -10 * _EXAMPLES : -1]].tolist()
        latest = dict.fromkeys(self.cases.names[owner] for owner in owners)  # the copies of a variant share its name
        basis = Basis(rule.text(Wording()), len(alike.rows), tuple(latest)[:_EXAMPLES])
        basis.source = rule
        return basis


def _as_cases(log: Log) -> Log:
    variants = sample_traces(log, tuning.PAST_EVENTS)
    counts = np.ceil(variants.counts * min(tuning.PAST_EVENTS / max(variants.size(), 1), 1)).astype(np.int64)
    variants = variants.take(np.arange(len(counts)).repeat(counts))
    return variants.with_counts(np.ones(len(variants))).with_details(
        [f"line {number}" for number in variants.numbers.tolist()]
    )
