"""What a link reads: pairs of labels with coefficients, which can be looked up from either side."""

from __future__ import annotations

from enum import IntEnum
from itertools import islice
from typing import NamedTuple

import numpy as np

from semdb.language.engine import Engine
from semdb.store.adjacency import NO_PAIRS, Adjacency, Pairs, Slices, adjacency_of
from semdb.store.arrays import distinct
from semdb.store.matrix import RuleMatrix
from semdb.store.rows import rows_of
from semdb.store.table import ArrayOwner, RuleTable
from semdb.values.sequence import Sequence, single
from semdb.values.vectors import NO_IDS, YES, Floats, Ints, Vocabulary

_SAMPLE = 256  # rules that an operator's estimate is made from


class Side(IntEnum):
    """The end of a link from which it is followed."""

    FORWARD = 0
    BACKWARD = 1


class Estimate(NamedTuple):
    """A relation's size, for the planner. Each pair is by `Side`."""

    size: float
    fanouts: tuple[float, float]  # the length of a row
    setups: tuple[float, float] = (0.0, 0.0)  # work that comes before the first look-up, in rows
    effort: float = 1.0  # for each row that a look-up gives; more where it is worked out on demand

    def keys(self, side: Side) -> float:
        """How many labels have a row on that side."""
        return max(self.size / max(self.fanouts[side], 1e-9), 1.0)


class Relation:
    """Weighted pairs of labels. One that cannot be listed can only be followed forwards."""

    @property
    def is_listable(self) -> bool:
        return True

    @property
    def method(self) -> str:
        """How it is worked out, for the plan; nothing for facts."""
        return ""

    def rows(self, side: Side, ids: Ints) -> Slices:
        """What each of these labels leads to."""
        return self.adjacency(side, ids).at(ids)

    def lone(self, side: Side, ids: Ints) -> Ints | None:
        """`Adjacency.lone` for these labels, if the relation seems to lead from any label to one at most."""
        return None

    def adjacency(self, side: Side, ids: Ints) -> Adjacency:
        """The rows of one side, with at least those of these labels filled."""
        raise NotImplementedError

    def subjects(self) -> Ints:
        """Each label that leads somewhere, once. Afterwards all rows are at hand."""
        raise NotImplementedError

    def estimate(self) -> Estimate:
        raise NotImplementedError

    def fanout_of(self, side: Side, label: int) -> float:
        """The length of one label's row: exact if that is cheap, and else a guess."""
        return self.estimate().fanouts[side]

    def better_side(self, subjects: Ints, targets: Ints) -> Side:
        """From which side to check whether these subjects lead to these targets."""
        return Side.FORWARD

    def matrices(self) -> set[RuleMatrix]:
        """The facts that its targets come from, which give them their order."""
        return set()

    def pairs(self, side: Side | None, ids: Ints) -> Pairs:
        """The pairs that have one of these distinct labels on that side or, with no side, all of them."""
        if side is None:
            side, ids = Side.FORWARD, self.subjects()
        pairs = self.rows(side, ids).pairs(ids)
        return pairs if side == Side.FORWARD else pairs.swapped()


class RelationOwner(ArrayOwner):
    """The owner of a table whose rules are the rows of a relation."""

    @property
    def relation(self) -> Relation:
        raise NotImplementedError


def holds_only_facts(table: RuleTable) -> bool:
    """Is each of its answers written out, in a rule on that very label?"""
    return is_finite(table) and not table.kinds.stored


def is_finite(table: RuleTable) -> bool:
    """Does it answer only for labels that have a rule of their own?"""
    return not (table.kinds.general or 1 in table.functions)


class Facts(Relation):
    """The value rules of an operator. It is an index of their table, and so lasts from one query to the next."""

    def __init__(self, table: RuleTable) -> None:
        self._table, self.matrix = table, table.index(RuleMatrix)
        self._sampled_at = -1  # the number of rules when the sample was drawn
        self._sample, self._scale = NO_PAIRS, 1.0  # its pairs, and how many rules each of its own stands for
        self._estimate = Estimate(0.0, (0.0, 0.0))

    def adjacency(self, side: Side, ids: Ints) -> Adjacency:
        if side == Side.BACKWARD:
            return self.matrix.backward()
        self.matrix.fill(ids)
        return self.matrix

    def lone(self, side: Side, ids: Ints) -> Ints | None:
        return self.adjacency(side, ids).lone(ids) if self._estimate.fanouts[side] <= 1 else None

    def subjects(self) -> Ints:
        self.matrix.fill_all()
        return self.matrix.keys()

    def estimate(self) -> Estimate:
        if not 0.8 * self._sampled_at <= len(self._table.slots) <= 1.25 * self._sampled_at:
            self._draw_sample()
        size = self._estimate.size
        return self._estimate._replace(setups=(0.0, 0.0 if self.matrix.has_backward else size / 2))

    def fanout_of(self, side: Side, label: int) -> float:
        if side == Side.FORWARD or self.matrix.has_backward:
            return float(self.rows(side, np.array([label])).lengths[0])
        self.estimate()
        return self._scale * max(int(np.count_nonzero(self._sample.targets == label)), 0.5)

    def matrices(self) -> set[RuleMatrix]:
        return {self.matrix}

    def spellings(self, value: Sequence) -> Sequence:
        """Its targets that are the same number, time or duration as one of these kets, with that ket's coefficient."""
        vocabulary = self._table.context.log.vocabulary
        ids, weights = vocabulary.arrays(value.flatten())
        targets = self.matrix.backward().keys()
        numbers, categories = vocabulary.numbers(targets)
        wanted, their_categories = vocabulary.numbers(ids)
        weight_of = dict(zip(zip(wanted.tolist(), their_categories.tolist(), strict=True), weights, strict=True))
        found = dict(zip(ids.tolist(), weights, strict=True))
        for at in np.isin(numbers, wanted).nonzero()[0]:
            if categories[at] >= 0 and (key := (numbers[at], categories[at])) in weight_of:
                found[int(targets[at])] = weight_of[key]
        return single(vocabulary.superposition(np.array(list(found), np.int64), np.array(list(found.values()))))

    def _draw_sample(self) -> None:
        table = self._table
        labels = table.labels() if table.computed else table.slots
        stride = len(labels) // _SAMPLE + 1
        ids = table.context.log.vocabulary.intern(list(islice(labels, 0, None, stride)))
        self._sample, self._scale, self._sampled_at = self.pairs(Side.FORWARD, ids), float(stride), len(table.slots)
        size = self._sample.size * self._scale
        counts = np.unique(self._sample.targets, return_counts=True)[1]
        once, twice = int(np.count_nonzero(counts == 1)), int(np.count_nonzero(counts == 2))
        # Chao's estimate of the distinct targets gives the mean row. A join tends to meet the long rows, and their
        # mean follows from how often two of the sample are equal. The geometric mean of the two serves both.
        targets = min(len(counts) + (stride > 1) * once * (once - 1) / (2 * twice + 2), size)
        mean = size / max(targets, 1)
        met = 1 + self._scale * float((counts * (counts - 1)).sum()) / max(self._sample.size, 1)
        self._estimate = Estimate(size, (self._sample.size / max(len(ids), 1), (mean * max(met, mean)) ** 0.5))


class Members(Relation):
    """A set of labels, as the relation that leads from each of them to `|yes>`."""

    def __init__(self, vocabulary: Vocabulary, ids: Ints = NO_IDS, weights: Floats | None = None) -> None:
        self._rows = Adjacency(vocabulary)
        self._rows.put(ids, np.ones_like(ids), np.full(len(ids), YES), weights)

    def add(self, ids: Ints) -> Ints:
        """Take these labels in, and give those that are new."""
        if len(new := self._rows.missing(ids)):
            self._rows.put(new, np.ones_like(new), np.full(len(new), YES), None)
        return new

    def adjacency(self, side: Side, ids: Ints) -> Adjacency:
        assert side == Side.FORWARD
        return self._rows

    def subjects(self) -> Ints:
        return self._rows.keys()

    def estimate(self) -> Estimate:
        return Estimate(self._rows.size, (0.5, self._rows.size))  # half of all labels are guessed to be members


class OnDemand(Relation):
    """A relation that is worked out for the labels that it is asked about, and keeps what it has found."""

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self._rows = [Adjacency(engine.context.vocabulary) for _ in Side]

    def derive(self, side: Side | None, ids: Ints) -> Pairs:
        """The distinct pairs that have one of these labels on that side or, with no side, all of them."""
        raise NotImplementedError

    @property
    def runs_backwards(self) -> bool:
        """Can `derive` start from targets? If not, the whole relation is worked out and turned round."""
        return False

    def adjacency(self, side: Side, ids: Ints) -> Adjacency:
        forward, rows = self._rows[Side.FORWARD], self._rows[side]
        if side == Side.BACKWARD and not rows.is_complete and (forward.is_complete or not self.runs_backwards):
            self.subjects()
            self._rows[side] = adjacency_of(self.engine.context.vocabulary, self._rows[Side.FORWARD].pairs().swapped())
        elif len(missing := rows.missing(ids)):
            pairs = self.derive(side, missing)
            rows.put_pairs(pairs if side == Side.FORWARD else pairs.swapped(), missing)
        return self._rows[side]

    def subjects(self) -> Ints:
        if not self._rows[Side.FORWARD].is_complete:
            self._rows[Side.FORWARD] = adjacency_of(self.engine.context.vocabulary, self.derive(None, NO_IDS))
        return self._rows[Side.FORWARD].keys()

    def better_side(self, subjects: Ints, targets: Ints) -> Side:
        """The one with fewer rows still to work out."""
        forward = len(self._rows[Side.FORWARD].missing(subjects))
        if forward <= 1 or not self.runs_backwards:
            return Side.FORWARD
        return Side(len(self._rows[Side.BACKWARD].missing(targets)) < forward)


class SubjectsOf(OnDemand):
    """The subjects of another relation, as `Members` has labels."""

    def __init__(self, engine: Engine, relation: Relation) -> None:
        super().__init__(engine)
        self._relation = relation

    def derive(self, side: Side | None, ids: Ints) -> Pairs:
        ids = self._relation.subjects() if side is None else ids[self._relation.rows(side, ids).lengths > 0]
        return Pairs(ids, np.full(len(ids), YES))

    def estimate(self) -> Estimate:
        size = self._relation.estimate().keys(Side.FORWARD)
        return Estimate(size, (0.5, size))


class Answers(OnDemand):
    """What the evaluator gives for one ket at a time: for the rules of a table or, with none, for the operator `op`."""

    def __init__(self, engine: Engine, op: str, table: RuleTable | None = None) -> None:
        super().__init__(engine)
        self._op, self._table = op, table

    @property
    def is_listable(self) -> bool:
        return self._table is not None and is_finite(self._table)

    def derive(self, side: Side | None, ids: Ints) -> Pairs:
        engine, table, vocabulary = self.engine, self._table, self.engine.context.vocabulary
        if side is None:
            assert table is not None
            ids = distinct(vocabulary.intern(table.labels()))
        labels = vocabulary.labels(ids)
        values = [engine.ask(self._op, x) if table is None else engine.answer(table, x) for x in labels]
        rows = rows_of([], [value.flatten() for value in values], vocabulary)
        return Pairs(ids.repeat(rows.lengths), rows.ids, rows.coefficients)

    def estimate(self) -> Estimate:
        return Estimate(len(self._table.slots) if self._table else 1.0, (1.0, 1.0), effort=100.0)


def relation_of(engine: Engine, op: str) -> Relation | None:
    """The relation that a learned operator is, if arrays can hold it. An operator with no rules is an empty one."""
    table = engine.table(op)
    if table is None:
        return None if engine.builtins.plain(op) else Facts(engine.context.table(op))
    if isinstance(owner := table.owner, RelationOwner) and not table.slots:
        return owner.relation
    return table.index(Facts) if table.context is engine.context and holds_only_facts(table) else None
