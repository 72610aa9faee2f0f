"""Learns the rules for a target: finds its facts, leaves out what would give it away, and chooses the kind of rule."""

from __future__ import annotations

from collections.abc import Collection, Iterator

import numpy as np

from semdb.checks import whole
from semdb.errors import SemdbError, counted, did_you_mean, listed, quoted
from semdb.language.engine import Engine
from semdb.learning import logs, tuning
from semdb.learning.clauses import Model
from semdb.learning.facts import STORED, Facts
from semdb.learning.leaks import is_single_valued, leaks, sources_of
from semdb.learning.paths.graph import Graph
from semdb.learning.paths.model import PathModel
from semdb.learning.rows.cases import event_columns
from semdb.learning.rows.columns import Columns
from semdb.learning.rows.design import Column, Design
from semdb.learning.rows.model import RowModel
from semdb.learning.rows.scales import amounts_of
from semdb.learning.rows.table import as_rows
from semdb.learning.rows.targets import Amounts, Target
from semdb.learning.rules import LearnedRules
from semdb.store.adjacency import Pairs, joined_pairs
from semdb.store.arrays import distinct
from semdb.store.rules import INVERSE
from semdb.tabular.headings import fold
from semdb.values.vectors import NO, NO_IDS, YES, Ints


class Learner:
    """Learns rules from the engine's current context, which must not change meanwhile.

    `top` is the most clauses for one target, and `without` names operators that the rules must not use.
    """

    def __init__(self, engine: Engine, top: int | None = None, without: Collection[str] = (), seed: int = 0) -> None:
        self._facts, self._seed = Facts(engine), whole("seed", seed, 0)
        self._top = None if top is None else whole("top", top, 0)
        self._without = {self._own_name(self.operator_named(name)) for name in without}
        self._graph: Graph | None = None  # the last one, as most targets of a graph can share it

    def operator_named(self, name: str) -> str:
        """The operator of this name, or the one that a column with this heading has become."""
        ops = self._facts.ops
        if not isinstance(name, str):
            raise SemdbError(f"an operator's name is text, not {name!r}")
        if self._own_name(name) in ops:
            return name
        if len(alike := [op for op in ops if fold(op) == fold(name)]) == 1:
            return alike[0]
        some = f"; the operators are {listed(map(quoted, ops))}" if ops else ""
        raise SemdbError(f"there are no facts of {quoted(name)}{did_you_mean(name, ops) or some}")

    def learn(self, about: str) -> LearnedRules:
        target = self.operator_named(about)
        facts, own = self._facts, self._own_name(target)
        known = self._known(target)
        ops = self._inputs(own)
        left_out = leaks(facts, target, known, ops)
        ops = [op for op in ops if op not in left_out]
        for op in filter(facts.unreadable.__contains__, ops):
            if not (facts.context.owner and facts.unreadable[op] == STORED):  # a model brings many such rules
                left_out[op] = facts.unreadable[op]
        ops = [op for op in ops if facts.pairs(op).size]
        return LearnedRules(target, known.size, self._model(target, known, ops), left_out)

    def _own_name(self, op: str) -> str:
        return op if op in self._facts.ops else op.removeprefix(INVERSE)

    def _inputs(self, own: str) -> list[str]:
        facts = self._facts
        return [op for op in facts.ops if op != own and op not in self._without and logs.is_input(facts.context, op)]

    def _known(self, target: str) -> Pairs:
        """The target's facts. One that is defined for any subject is asked about the subjects of its sources."""
        facts, own = self._facts, self._own_name(target)
        known, sources = facts.pairs(target), sources_of(facts, own)
        if own in facts.unreadable:
            subjects = distinct(np.concatenate([NO_IDS, *(facts.pairs(op).subjects for op in sources)]))
            known = facts.answers(target, subjects)
            if not known.size:
                raise SemdbError(f"cannot learn rules for {target}: {facts.unreadable[own]}, and gives no facts")
        if (is_case := np.isin(known.subjects, facts.cases)).any():  # a case's events have its attributes too
            known = known.taken(is_case)
        if (known.targets == YES).all() and known.size:  # then it is `no` for others of their kind
            others = self._peers(known.subjects, sources or self._inputs(own))
            known = joined_pairs([known, Pairs(others, np.full(len(others), NO))])
        return known

    def _peers(self, subjects: Ints, ops: list[str]) -> Ints:
        """Other labels of the same kind: those that have the operator which best fits these subjects."""
        holders = [distinct(self._facts.pairs(op).subjects) for op in ops]
        is_subject = np.bincount(subjects, minlength=len(self._facts.vocabulary)) > 0
        best = max(holders, key=lambda ids: is_subject[ids].sum(), default=NO_IDS)
        if is_subject[self._facts.cases].any():
            best = np.intersect1d(best, self._facts.cases)
        return self._facts.in_order(best[~is_subject[best]]) if is_subject[best].any() else NO_IDS

    def _model(self, target: str, known: Pairs, ops: list[str]) -> Model:
        """Tests for a class or a number, and paths for the rest. A class in a graph gets the kind that does better."""
        facts = self._facts
        rows = as_rows(facts, target, known) if known.size >= tuning.FEWEST_ROWS else None
        can_walk = facts.pairs(target).size == known.size and not len(facts.cases)
        if rows is None:
            if not can_walk:
                raise SemdbError(
                    f"cannot learn rules for {target} from its {counted(known.size, 'value')}; "
                    f"it must give a number or one of a few classes for {tuning.FEWEST_ROWS} subjects or more"
                )
            return self._path_model(target, known, ops)
        linking = [op for op in ops if self._links(op)]
        if not can_walk or isinstance(rows[1], Amounts) or not (linking or facts.are_names(known.targets)):
            return self._row_model(target, *rows, ops)
        by_paths = self._path_model(target, known, ops)
        is_choice = len(rows[1].labels) <= tuning.FEW_CLASSES and known.size >= tuning.FEWEST_ROWS_IN_A_GRAPH
        if len(linking) > len(ops) / 2 and not is_choice and not self._have_amounts(rows[0], ops):
            return by_paths  # its constants can say most of what tests could
        by_tests = self._row_model(target, *rows, ops)
        is_better = by_paths.loss < tuning.PATHS_MUST_GAIN * by_tests.loss or not by_tests.clauses
        return by_paths if by_paths.clauses and is_better else by_tests

    def _links(self, op: str) -> bool:
        """Does it join things in a graph? A table's column only gives each row a value that leads no further."""
        pairs = self._facts.pairs(op)
        return self._facts.are_names(pairs.targets) or not is_single_valued(pairs)

    def _have_amounts(self, subjects: Ints, ops: list[str]) -> bool:
        facts = self._facts
        each = (pairs.targets[np.isin(pairs.subjects, subjects)] for pairs in map(facts.pairs, ops))
        return any(amounts_of(facts.vocabulary, values) and not facts.are_names(values) for values in each)

    def _row_model(self, name: str, subjects: Ints, target: Target, ops: list[str]) -> Model:
        subjects = np.append(subjects, self._peers(subjects, ops))
        design = Design(list(self._columns(name, subjects, ops)))
        most = tuning.ROW_CLAUSES if self._top is None else self._top
        return RowModel(design, target, self._facts.vocabulary.labels(subjects), most, self._seed)

    def _columns(self, target: str, subjects: Ints, ops: list[str]) -> Iterator[Column]:
        facts, columns = self._facts, Columns(self._facts, subjects)
        yield from columns.of_operators(ops if not len(facts.cases) else [op for op in ops if op != logs.EVENTS])
        if np.isin(subjects, facts.cases).any() and logs.EVENTS in ops and logs.ACTIVITY in ops:
            is_about_outcome = logs.OUTCOME in (target, *sources_of(facts, target))
            endings = facts.pairs(logs.OUTCOME).targets if is_about_outcome else NO_IDS
            yield from event_columns(columns, logs.WAIT in ops, endings)

    def _path_model(self, target: str, known: Pairs, ops: list[str]) -> Model:
        own = self._own_name(target)
        if not known.size:
            raise SemdbError(f"cannot learn rules for {target}, as it gives no facts")
        if self._graph is None or self._graph.ops != sorted([*ops, own]):
            self._graph = Graph({op: self._facts.pairs(op) for op in (*ops, own)}, self._facts.vocabulary)
        most = tuning.PATH_CLAUSES if self._top is None else self._top
        return PathModel(self._graph, self._graph.step(own, target != own), most, self._seed)
