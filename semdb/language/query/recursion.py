"""Builds the relations that clauses derive, and chooses how each is worked out: as a union, a closure or a fixpoint."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from semdb.errors import SemdbError, did_you_mean
from semdb.language.engine import Engine
from semdb.language.query.bodies import Body, Union, body_of
from semdb.language.query.clauses import ClauseSource
from semdb.language.query.closure import Closure
from semdb.language.query.combining import DATALOG, NAMED, NOISY_OR, SUM, Combine
from semdb.language.query.conditions import Link
from semdb.language.query.fixpoint import Fixpoint, Part, Recursive, recursive_links
from semdb.language.query.relations import Answers, Estimate, Facts, OnDemand, Relation, Side, holds_only_facts
from semdb.language.query.resolving import Resolver
from semdb.language.query.source import Setting
from semdb.language.query.weights import Endless
from semdb.language.syntax import lone_ket
from semdb.store.adjacency import Pairs
from semdb.store.matrix import RuleMatrix
from semdb.store.table import RuleTable
from semdb.values.unboxed import of_label
from semdb.values.vectors import Ints

COMBINE = "combine"
_REACH = 30  # for the planner: how many times more pairs a recursion is guessed to have than its base


def clause_body(clause: ClauseSource, recursive: Callable[[str], Relation | None], is_recursive: bool) -> Body:
    """A clause, resolved. In it `|_self>` is the subject."""
    source, rule = clause.source, clause.rule
    subject = lone_ket(rule.subject)
    assert subject is not None
    if subject.label in source.variables:
        setting, end = Setting(source, {}, {"_self": subject.label}), subject.label
    else:
        setting = Setting(source, {"_self": of_label(subject.label)})
        end = int(source.engine.context.vocabulary.intern([subject.label])[0])  # type: ignore[assignment]
    resolver = Resolver(setting, recursive)
    return body_of(
        setting, rule.text, end, rule.query, partial(resolver.conditions, rule.query), resolver, is_recursive
    )


def own_rules(engine: Engine, table: RuleTable) -> Relation | None:
    """What an operator gives without its clauses."""
    if not (table.slots or table.owner):
        return None
    return table.index(Facts) if holds_only_facts(table) else Answers(engine, table.name, table)


def clauses_of(table: RuleTable) -> list[ClauseSource]:
    return [table.clause(key).body for key in table.clauses]


def derived_relations(engine: Engine, ops: list[str], is_recursive: bool) -> dict[str, Relation]:
    """The relation of one operator without recursion, or those of all the operators of one recursion."""
    tables = {op: engine.context.tables[op] for op in ops}
    combine = combine_of(engine, ops) or (DATALOG if is_recursive else SUM)
    stand_ins = {op: Recursive(engine, op) for op in ops if is_recursive}
    bodies = {
        op: [clause_body(x, stand_ins.get, any(use.op in stand_ins for use in x.uses)) for x in clauses_of(table)]
        for op, table in tables.items()
    }
    bases = {
        op: Union(engine, [body for body in bodies[op] if not recursive_links(body)], own_rules(engine, table), combine)
        for op, table in tables.items()
    }
    if not is_recursive:
        return dict(bases)
    parts = {op: Part(stand_ins[op], bases[op], list(filter(recursive_links, bodies[op]))) for op in ops}
    _settle_listing(parts)
    fixpoint = Fixpoint(engine, parts, combine)
    closure = _as_closure(engine, ops[0], parts[ops[0]], combine) if len(ops) == 1 else None
    return {op: Recursion(engine, op, parts, fixpoint, closure) for op in ops}


def combine_of(engine: Engine, ops: list[str]) -> Combine | None:
    """The `combine` that these operators name. Those of one recursion share it."""
    named = {}
    for op in ops if engine.table(COMBINE) else ():
        if how := engine.ask(COMBINE, f"op: {op}"):
            if (name := how.first()[0]) not in NAMED or len(how.flatten()) > 1:
                advice = did_you_mean(name, NAMED) or f"; choose one of {', '.join(NAMED)}"
                raise SemdbError(f"combine |op: {op}> cannot be {how}{advice}")
            named[name] = op
        elif (how := engine.ask(COMBINE, op)) and how.first()[0] in NAMED:
            raise SemdbError(f"combine |{op}> is about a label; for the operator, write combine |op: {op}> => {how}")
    if len(named) > 1:
        (first, one), (second, other), *_ = named.items()
        raise SemdbError(
            f"{one} and {other} are recursive together, so they need one combine, not {first} and {second}"
        )
    return NAMED[next(iter(named))] if named else None


def _settle_listing(parts: dict[str, Part]) -> None:
    """A relation can be listed if its clauses can run with nothing bound, given those of the others that can."""
    while unlistable := [
        part.relation
        for part in parts.values()
        if part.relation.can_be_listed and not (part.base.is_listable and all(x.can_run(None) for x in part.bodies))
    ]:
        for relation in unlistable:
            relation.can_be_listed = False
        for body in (body for part in parts.values() for body in part.bodies):
            body.forget_plans()


def _as_closure(engine: Engine, op: str, part: Part, combine: Combine) -> Closure | None:
    """The recursion as a walk, if each clause only adds a step at one end of a pair that is known."""
    assert isinstance(part.base, Union)
    base = part.base.simplified()
    if combine is NOISY_OR:  # its ways cannot be put together a step at a time
        return None
    if len(part.bodies) == 1 and combine.ignores_repeats and _joins_two_paths(part.bodies[0]):
        return Closure(engine, op, (None, base, base), combine)
    steps: tuple[list[Body], list[Body]] = [], []
    for body in part.bodies:
        if (found := _step_of(body, combine)) is None:
            return None
        steps[found[0]].append(found[1])
    if all(steps) and not combine.ignores_repeats:  # a total counts each order in which the steps can be added
        return None
    before, after = (Union(engine, bodies, None, combine).simplified() if bodies else None for bodies in steps)
    if part.relation.is_listable and not all(stage.is_listable for stage in (before, after) if stage):
        return None
    return Closure(engine, op, (before, base, after), combine)


def _is_plain(link: Link, combine: Combine) -> bool:
    is_between_variables = (
        isinstance(link.subject, str) and isinstance(link.target, str) and link.subject != link.target
    )
    return is_between_variables and link.has_coefficients and (link.counts or combine is DATALOG)


def _joins_two_paths(body: Body) -> bool:
    """Is it `r |?a> #=> |?c> where r |?a> => |?b>, r |?b> => |?c>`?"""
    links = sorted(recursive_links(body), key=lambda link: link.subject != body.subject)
    if (
        len(links) != 2
        or len(body.conditions) != 2
        or body.factor is not None
        or not all(_is_plain(x, SUM) for x in links)
    ):
        return False
    first, second = links
    return (first.subject, first.target, second.target) == (body.subject, second.subject, body.target)


def _step_of(body: Body, combine: Combine) -> tuple[int, Body] | None:
    """The step that a clause adds, and whether that comes before (0) or after (1) the pair that it extends."""
    link, *more = recursive_links(body)
    if more or not (body.keys and body.target and _is_plain(link, combine)):
        return None
    others = [condition for condition in body.conditions if condition is not link]
    mentioned = {name for condition in others for name in condition.variables}
    if link.target == body.target and body.target not in mentioned:
        found = 0, replace(body, conditions=others, target=str(link.subject))
    elif link.subject == body.subject and body.subject not in mentioned:
        found = 1, replace(body, conditions=others, subject=link.target)
    else:
        return None
    return found if found[1].can_run(Side.FORWARD) else None


class Recursion(OnDemand):
    """One relation of a recursion."""

    def __init__(
        self, engine: Engine, op: str, parts: dict[str, Part], fixpoint: Fixpoint, closure: Closure | None
    ) -> None:
        super().__init__(engine)
        self._op, self._parts, self._fixpoint, self._closure = op, parts, fixpoint, closure

    @property
    def is_listable(self) -> bool:
        return self._parts[self._op].relation.is_listable

    @property
    def runs_backwards(self) -> bool:
        return self.is_listable

    @property
    def method(self) -> str:
        return "a walk" if self._closure else "a fixpoint"

    def derive(self, side: Side | None, ids: Ints) -> Pairs:
        if side is None and not self.is_listable:
            self._parts[self._op].base.subjects()  # each raises the error that names the variable, if it is the cause
            for body in self._parts[self._op].bodies:
                body.check(None)
        if self._closure:
            try:
                return self._closure.derive(side, ids)
            except Endless:
                if self._closure.ends_in_its_walk(side):  # otherwise the cycle may lead to no answer
                    raise
        return self._fixpoint.derive(self._op, side, ids)

    def estimate(self) -> Estimate:
        bases = [part.base.estimate() for part in self._parts.values()]
        size = _REACH * max(1.0, *(base.size for base in bases))
        forward, backward = (_REACH * max(1.0, *(base.fanouts[side] for base in bases)) for side in Side)
        return Estimate(size, (forward, backward), effort=3.0)

    def matrices(self) -> set[RuleMatrix]:
        links = (
            x for part in self._parts.values() for body in part.bodies for x in body.conditions if isinstance(x, Link)
        )
        return set().union(
            *(part.base.matrices() for part in self._parts.values()), *(x.relation.matrices() for x in links)
        )
