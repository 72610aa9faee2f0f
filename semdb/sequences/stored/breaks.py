"""A user's own checks, which are `breaks` clauses, run over the cases of a log that is being scored.

They run in a context of their own. It has a copy of the rules that they rest on, and views of that log in place of the
model's cases. So scoring changes no rule, and the labels of scored events do not pile up in the model's database.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from typing import NoReturn

import numpy as np

from semdb.database import Database
from semdb.errors import SemdbError, did_you_mean, printable
from semdb.files import note
from semdb.formats.headings import operator_stem
from semdb.language.engine import SUPPORTED_OPS, Engine
from semdb.language.query.dependencies import names_in
from semdb.language.query.recursion import COMBINE
from semdb.language.query.relations import Side, relation_of
from semdb.language.runner import evaluating
from semdb.language.syntax import VARIABLE, Call, Expression, Ket, Name, Query, Term, variables, walk
from semdb.sequences.conformance.evidence.deadlines import Broken
from semdb.sequences.data.attributes import banded
from semdb.sequences.data.log import Log, Status
from semdb.sequences.outlook.outlook import Outlook
from semdb.sequences.reading import EXACT, Known, is_column_of
from semdb.sequences.settings import CASE_OPERATORS, LATEST, LINE_OPERATORS, grouping_of
from semdb.sequences.stored.case_views import BREAKS, NOW, SCORE, CaseViews
from semdb.sequences.stored.cases import moments
from semdb.sequences.stored.derived import past_of
from semdb.sequences.stored.edits import learned_of
from semdb.sequences.stored.learning import known_of
from semdb.sequences.stored.line_operators import field_attributes, line_attributes
from semdb.sequences.stored.log_reading import fields_of
from semdb.store.context import Context
from semdb.store.log import RuleLog
from semdb.store.owned import Owned
from semdb.store.rules import INVERSE, Clause, Named, StoredRule
from semdb.tabular.numbers import NumberReader, is_number
from semdb.tabular.times import TimeReader, is_time
from semdb.values import EMPTY, unescape
from semdb.values.numbers import parse_number
from semdb.values.vectors import Floats

_SCORED = "the scored log"  # the operator and label of the rule that holds its views
_OF_TIMES = {"start-time", "end-time", "duration", "time", "wait", "time-remaining", NOW}
_GIVING_EVENTS = ["activity"], ["outcome"]
_LEADING_TO_EVENTS = ["events"], ["next-event"], ["later-event"]
_BREAKS_AT = "breaks at"  # the operator that gives an event the labels which a clause gives its case because of it
_MOST_NOTES = 5
_MOST_LABELS = 200_000  # beyond those of the rules, before a stream gets a new context


class _Viewed(Owned):
    """The owner of the views of one log."""

    computes = depends = (_SCORED,)
    value = EMPTY

    def __init__(self, views: CaseViews) -> None:
        self._by_operator = {op: view for op, view in views.by_operator.items() if op != BREAKS}

    @property
    def viewed(self) -> tuple[str, ...]:
        return tuple(self._by_operator)

    def view(self, context: Context, op: str) -> Owned:
        return self._by_operator[op]


class BreaksClauses:
    """The `breaks` clauses of the model in a context. `turn` gives the block in which they may use the engine.

    If they are `for_own_cases`, a clause that needs more than the model keeps is passed over, and is no error.
    """

    def __init__(
        self,
        engine: Engine,
        model: Context,
        turn: Callable[[], AbstractContextManager[None]],
        for_own_cases: bool = False,
    ) -> None:
        self._engine, self._model, self._turn, self._for_own_cases = engine, model, turn, for_own_cases
        self._names = _reached_from(self._model, [BREAKS])
        self._passed_over: set[str] = set()  # the keys of such clauses
        fields = fields_of(self._model)
        self._is_raw, self._has_fields = any(grouping_of(self._model)), any((fields.message, fields.level, fields.time))
        self._context: Context | None = None
        self._told: set[str] = set()
        self.reads_the_clock = NOW in self._names

    @classmethod
    def of(cls, database: Database) -> BreaksClauses | None:
        """None if the user has written none."""
        engine = database.engine
        return cls(engine, engine.context, partial(_turn, database)) if _has_rules(engine.context, BREAKS) else None

    @classmethod
    def within_a_statement(cls, context: Context) -> BreaksClauses | None:
        """`of`, for an operator that is being worked out on the model's own cases, and so has its turn already."""
        table = context.table(BREAKS)
        clause = next(map(table.clause, table.clauses), None)
        return cls(clause.body.source.engine, context, nullcontext, for_own_cases=True) if clause else None

    @property
    def operators(self) -> list[str]:
        """`breaks`, and each name in the rules that it rests on."""
        return list(self._names)

    def known(self) -> Known:
        """How data is read for them: with each column that they may name, unless the model keeps that as it is."""
        known, learned = known_of(self._model), learned_of(self._model).attribute_operators
        is_amount = known.attributes or {}
        free = [op for op in self._names if op not in (*CASE_OPERATORS, COMBINE)]
        return known._replace(columns=[op for op in free if is_amount.get(learned.get(op, ""), True)])

    def broken(self, log: Log, finished: bool, now: Floats) -> Broken:
        """The labels that `breaks` gives, by the row of each case that has any. `now` has a time for each case."""
        with self._turn():
            log = self._with_line_operators(log) if self._is_raw else log
            columns = self._columns(log)
            if self._for_own_cases and not self._keep_usable(log, columns):
                return {}
            self._check_operators(log, columns)
            context = self._own_context()
            self._note_unseen_events(log)
            log = log.with_details(
                attributes={name: _in_plain_spelling(log, name) for name in columns.values()},
                statuses=np.full(len(log), Status.FINISHED if finished else Status.OPEN, np.uint8),
            )
            foresee = partial(_outlooks, self._model)
            views = CaseViews(context.vocabulary, lambda: log, columns, _refuse_score, foresee, now)
            context.own(_SCORED, _SCORED, _Viewed(views), Named(_SCORED))
            with self._within(context):
                relation = relation_of(self._engine, BREAKS)
                if relation is None:
                    example = f"{BREAKS} |?c> #=> |late> where duration |?c> > |2 days>"
                    raise SemdbError(f"a rule of {BREAKS} must be a clause, such as {example}")
                self._check_subjects(views)
                pairs = relation.rows(Side.FORWARD, views.cases).pairs(np.arange(len(log)))
                pairs = pairs.taken(pairs.all_weights() > 0)
                places = self._places(log, views) if self._is_raw and pairs.size else {}
        broken: Broken = {}
        labels = map(unescape, context.vocabulary.labels(pairs.targets))
        for row, label, target in sorted(zip(pairs.subjects.tolist(), labels, pairs.targets.tolist(), strict=True)):
            broken.setdefault(row, {})[label] = places.get((row, target))
        return broken

    def _with_line_operators(self, log: Log) -> Log:
        """A raw log, with an attribute for each operator of its lines that the clauses name."""
        free = [op for op in self._names if op not in (*CASE_OPERATORS, *LINE_OPERATORS, COMBINE)]
        fields = [op for op in free if not _has_rules(self._model, op) and (self._has_fields or not self._gives(op))]
        return log.with_details(attributes=line_attributes(log, self._names) | field_attributes(log, fields))

    def _places(self, log: Log, views: CaseViews) -> dict[tuple[int, int], int]:
        """By the row of a case and the id of a label, the place of the first event at which a clause gives it."""
        relation = relation_of(self._engine, _BREAKS_AT)
        if relation is None:
            return {}
        pairs = relation.rows(Side.FORWARD, views.events).pairs(np.flatnonzero(log.tokens))
        rows = log.starts.searchsorted(pairs.subjects, "right") - 1
        places = pairs.subjects - log.starts[rows] + 1
        first_places: dict[tuple[int, int], int] = {}
        for row, label, place in zip(rows.tolist(), pairs.targets.tolist(), places.tolist(), strict=True):
            first_places.setdefault((row, label), place)
        return first_places

    def _own_context(self) -> Context:
        """The context in which the clauses run. It is made anew when scored labels have piled up in it."""
        context = self._context
        if context is None or len(context.vocabulary) > _MOST_LABELS + 2 * len(context.log.entries):
            context = self._context = Context(self._model.name, RuleLog(self._engine.charge))
            for op in self._names:
                _copy_rules(self._model, context, op, but=self._passed_over if op == BREAKS else ())
            for key in context.table(BREAKS).clauses if self._is_raw else ():
                if clause := _about_its_event(context.tables[BREAKS].clause(key)):
                    context.learn_clause(_BREAKS_AT, key, clause, Named(_SCORED))
        return context

    @contextmanager
    def _within(self, context: Context) -> Iterator[None]:
        """Run in that context. Some faults show only now: a stored rule's unknown operator, and the engine's hints."""
        engine = self._engine
        usual = engine.store.context, engine.unknown, engine.notes
        engine.store.context, engine.unknown, engine.notes = context, {}, {}
        try:
            yield
            for op in engine.unknown:
                if not (context.table(op).has_labels() or op.startswith(INVERSE)):
                    raise SemdbError(f"a rule that {BREAKS} rests on {self._lacks(op)}")
            for hint in engine.notes:
                self._take_hint(hint)
        finally:
            engine.store.context, engine.unknown, engine.notes = usual

    def _take_hint(self, hint: str) -> None:
        """A value that a clause itself spells and that cannot be used is its fault. An odd cell is only told of."""
        for place, query in self._queries() if "gave nothing" in hint else ():
            if any(isinstance(node, Ket) and f"|{node.label}>" in hint.partition(";")[0] for node in walk(query)):
                raise SemdbError(f"{place} cannot be worked out: {hint}")
        self._tell(f"In a rule that {BREAKS} rests on, {hint}")

    def _note_unseen_events(self, log: Log) -> None:
        """A misspelt event is never found. It is no error, as a clause may wait for what has never yet happened."""
        corpus = learned_of(self._model).corpus
        for place, query in self._queries():
            for event in _events_named(query):
                if not (corpus.knows(event) or event in log.words):
                    hint = did_you_mean(event, corpus.vocabulary) or "."
                    self._tell(f"{place} names '{printable(event)}', which the model never saw{hint}")

    def _tell(self, remark: str) -> None:
        if remark not in self._told and len(self._told) < _MOST_NOTES:
            self._told.add(remark)
            note(remark)

    def _queries(self) -> Iterator[tuple[str, Query]]:
        """The query of each clause that counts, after the words with which a message about it begins."""
        for op, key, clause in self._model.clauses():
            if op in self._names and not (op == BREAKS and key in self._passed_over):
                yield f"{self._model.tables[op].clause_origin(key)}: this clause of {op}", clause.body.rule.query

    @property
    def _applied(self) -> set[str]:
        """The operators that the clauses apply."""
        return {op for _, query in self._queries() for op in _applied(query)}

    def _columns(self, log: Log) -> dict[str, str]:
        """The attribute of the log that each operator stands for."""
        learned, columns = learned_of(self._model).attribute_operators, {}
        exact_first = sorted(log.attributes, key=lambda name: not name.endswith(EXACT))
        for op in self._names:
            names = [name for name in exact_first if is_column_of(name, op) or name == learned.get(op)]
            if op in learned and not log.source.columns:  # events that are given one by one may each lack it
                names.append(learned[op])
            if not names and self._has_fields and op != COMBINE and not self._gives(op) and op in self._applied:
                names.append(op)  # a field such as `error` may come only with a failure
                self._tell(f"A rule of {BREAKS} uses '{op}', which no line has had as a field so far.")
            if names and op not in CASE_OPERATORS:
                columns[op] = names[0]
        return columns

    def _keep_usable(self, log: Log, columns: dict[str, str]) -> bool:
        """Pass over each clause that rests on a column which the model lacks or keeps as bands. Say if any are left."""
        bands, table = banded(log), self._model.table(BREAKS)
        causes = {op: "keeps only as bands" for op, name in columns.items() if name in bands}
        causes |= {op: "does not keep" for op in self._applied if not self._is_given(op, columns)}
        used: list[str] = []
        for key in table.clauses:
            names = _reached_from(self._model, [use.op for use in table.clause(key).body.uses])
            if lacking := next((op for op in names if op in causes), None):
                self._passed_over.add(key)
                self._tell(
                    f"{table.clause_origin(key)}: {SCORE} leaves out this clause, as it uses '{lacking}', which the "
                    f"model {causes[lacking]}. `semdb score --learned` can take such a column from the log."
                )
            else:
                used += names
        if self._passed_over:
            self._names = dict.fromkeys([BREAKS, *used])
        return len(self._passed_over) < len(table.clauses)

    def _is_given(self, op: str, columns: dict[str, str]) -> bool:
        return op in columns or op.removeprefix(LATEST) in columns or self._gives(op)

    def _check_operators(self, log: Log, columns: dict[str, str]) -> None:
        """Refuse a clause that could never hold, as nothing gives one of its operators."""
        is_untimed = np.isnan(log.timestamps).all() and (
            log.source.columns or np.isnan(learned_of(self._model).kept_cases.timestamps).all()
        )
        bands = banded(log)
        for place, query in self._queries():
            for name in _applied(query):
                cause = None
                if name == SCORE:
                    cause = f"cannot use {SCORE}, which rests on it"
                elif name in _OF_TIMES and is_untimed and not _has_rules(self._model, name):
                    cause = f"uses '{name}', but the scored data has no times"
                elif columns.get(name) in bands and not columns[name].endswith(EXACT):
                    cause = f"uses '{name}', but the scored data has only bands of it; score the file or frame itself"
                elif not self._is_given(name, columns):
                    cause = self._lacks(name)
                if cause:
                    raise SemdbError(f"{place} {cause}")

    def _check_subjects(self, views: CaseViews) -> None:
        """Refuse clauses about events, which no case would ever be found to break."""
        relation = relation_of(self._engine, BREAKS)
        if relation and relation.is_listable and np.isin(relation.subjects(), views.events).any():
            raise SemdbError(f"the subject of a {BREAKS} clause must be a case, and not an event: case |?e> => |?c>")

    def _gives(self, op: str) -> bool:
        """Whether an operator needs no column: it is built in, is a view of the cases, or has rules."""
        builtins = self._engine.builtins.load(op)
        is_built_in = op in builtins.operators or op in builtins.functions or op == SUPPORTED_OPS
        return is_built_in or op in CASE_OPERATORS or _has_rules(self._model, op)

    def _lacks(self, op: str) -> str:
        """The end of the message about an operator that nothing gives."""
        of_lines, source = (LINE_OPERATORS, "field") if self._is_raw else ((), "column")
        others = [name for name in (*CASE_OPERATORS, *of_lines, *self._model.operators()) if name != op]
        return f"uses '{op}', which no rule and no {source} of the scored data gives{did_you_mean(op, others)}"


@contextmanager
def _turn(database: Database) -> Iterator[None]:
    with database.turns.taken(), evaluating(database.engine):
        yield


def _has_rules(context: Context, op: str) -> bool:
    table = context.tables.get(op)
    return bool(table and (table.slots or table.functions or table.clauses))


def _without_inverse(op: str) -> str:
    return re.sub(f"^(?:{INVERSE})+", "", op)


def _applied(node: object) -> list[str]:
    """The operators that a clause applies."""
    return [_without_inverse(each.name) for each in walk(node) if isinstance(each, Name | Call)]


def _events_named(query: Query) -> Iterator[str]:
    """The targets of links such as `activity |?e> => |ship>`."""
    for condition in query.conditions:
        target = condition.target
        if target and not VARIABLE.fullmatch(target.label) and _applied(condition.left)[:1] in _GIVING_EVENTS:
            yield unescape(target.label)


def _about_its_event(clause: Clause) -> Clause | None:
    """The same clause with an event as its subject: the last that its links lead to. None if they lead to none."""
    rule = clause.body.rule
    links = [x for x in rule.query.conditions if x.target and VARIABLE.fullmatch(x.target.label) and not x.is_negated]
    events = [link.target for link in links if _applied(link.left)[:1] in _LEADING_TO_EVENTS]
    events = events or [_operand(link.left) for link in links if _applied(link.left) == ["case"]]
    if not (events and events[-1]):
        return None
    subject = rule.subject._replace(terms=(("+", Term((), events[-1], events[-1].start)),))
    return clause._replace(body=clause.body._replace(rule=rule._replace(op=_BREAKS_AT, subject=subject)))


def _operand(expression: Expression) -> Ket | None:
    return next(iter(variables(expression)), None)


def _reached_from(context: Context, ops: list[str]) -> dict[str, None]:
    """Some operators, and all the names in their rules, in theirs, and so on."""
    reached, waiting = dict[str, None](), [COMBINE, *ops]
    while waiting:
        if (name := waiting.pop()) in reached:
            continue
        reached[name] = None
        waiting += _without_inverse(name), name.removeprefix(LATEST)
        if not _has_rules(context, name):
            continue
        table = context.tables[name]
        for key in table.clauses:
            waiting += [use.op for use in table.clause(key).body.uses]
        for slot in (*map(table.slots.__getitem__, table.kinds.stored), *table.functions.values()):
            if isinstance(rule := table.entries[slot], StoredRule):
                waiting += names_in("\n".join(rule.lines))
    return reached


def _copy_rules(source: Context, target: Context, op: str, but: Collection[str]) -> None:
    table, origins = source.table(op), source.log.origins  # with a table of its name, a column can hide a built-in
    for label, slot in table.slots.items():
        target.learn(op, label, table.held(slot), origins[slot])
    for arguments, slot in table.functions.items():
        target.learn_function(op, arguments, table.read(slot), origins[slot])
    for key, slot in table.clauses.items():
        if key not in but:
            target.learn_clause(op, key, table.clause(key), origins[slot])


def _in_plain_spelling(log: Log, name: str) -> tuple[list[str], np.ndarray]:
    """An attribute, with its times or numbers spelled as the language reads them."""
    values, codes = log.attribute(name)
    cells = values[1:]
    try:
        if all(parse_number(cell) is not None for cell in cells):
            return values, codes
        if name.endswith(EXACT) and all(map(is_number, cells)):
            return ["", *(f"{x:.15g}" for x in map(NumberReader(other_cells=lambda: cells), cells))], codes
        if all(is_time(cell) and not is_number(cell) for cell in cells):
            return ["", *moments(TimeReader()(cells))], codes
    except SemdbError as error:
        raise SemdbError(f"the column '{operator_stem(name.strip(), 0)}', which {BREAKS} uses: {error}") from None
    return values, codes


def _outlooks(model: Context, log: Log) -> list[Outlook]:
    return past_of(model).outlooks(log)


def _refuse_score(log: Log) -> NoReturn:
    raise SemdbError(f"{BREAKS} cannot use {SCORE}, which rests on it")
