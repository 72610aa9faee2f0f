"""What can be told of a clause from its wording alone: which relations it uses, and when two clauses are the same."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from semdb.language.parser import terminal
from semdb.language.query.resolving import chain_names, takes_each_ket
from semdb.language.query.source import Source
from semdb.language.syntax import (
    VARIABLE,
    Bracket,
    Call,
    Condition,
    Expression,
    Ket,
    Name,
    Query,
    QueryRule,
    lone_ket,
    lone_term,
    variables,
    walk,
)
from semdb.language.syntax_hints import QUOTED
from semdb.store.rules import INVERSE
from semdb.store.table import RuleTable

NOT, AGGREGATE, EXPRESSION = "`not`", "an aggregate", "an expression"


class Use(NamedTuple):
    """An operator that a clause uses."""

    op: str  # without any `inverse-`
    barrier: str | None  # what it is used through, if that needs its whole answer first and so cannot be recursive


class ClauseSource(NamedTuple):
    """A clause as the store keeps it."""

    source: Source
    rule: QueryRule
    uses: list[Use]
    view: Callable[[RuleTable], RuleTable]  # gives the table that answers for the clause's operator


def uses(source: Source, rule: QueryRule) -> list[Use]:
    """Each operator that a clause names."""
    aggregate = AGGREGATE if has_aggregate(source, rule) else None
    found = list(_uses(rule.query.head, aggregate))
    for condition in rule.query.conditions:
        is_weighed = condition.weight and sum(x.label == condition.weight.label for x in variables(rule.query)) > 1
        found += _uses(
            condition.left, NOT if condition.is_negated else aggregate or (EXPRESSION if is_weighed else None)
        )
    return list(dict.fromkeys(found))


def _uses(expression: Expression, barrier: str | None) -> Iterator[Use]:
    term = lone_term(expression)
    if not (term and isinstance(term.operand, Ket) and chain_names(term.operators) is not None):
        barrier = barrier or (
            AGGREGATE if any(isinstance(x, Bracket | Query) for x in walk(expression)) else EXPRESSION
        )
    for node in walk(expression):
        if isinstance(node, Name | Call):
            yield Use(_without_inverse(node.name), barrier)
        elif isinstance(node, Bracket):
            yield from (Use(_without_inverse(x), barrier) for x in node.parameters if isinstance(x, str))


def _without_inverse(op: str) -> str:
    return re.sub(f"^(?:{INVERSE})+", "", op)


def has_aggregate(source: Source, rule: QueryRule) -> bool:
    """Does the left side put together the values of a variable that is no key?"""
    subject = lone_ket(rule.subject)

    def has_values(node: Any) -> bool:
        return any(subject is None or ket.label != subject.label for ket in variables(node))

    for node in walk(rule.query.head):
        if isinstance(node, Call) and has_values(node):
            return True
        for _, term in node.terms if isinstance(node, Expression) else ():
            if has_values(term.operand) and not all(takes_each_ket(source.engine, x) for x in term.operators):
                return True
    return False


def check_variables(source: Source, rule: QueryRule) -> None:
    """Refuse a variable that no facts could ever bind. The subject may be bound by the question."""
    subject, conditions = lone_ket(rule.subject), rule.query.conditions
    bindable = {ket.label for condition in conditions if not _is_absence(condition) for ket in _bindable(condition)}
    needed = [rule.query.head, *(condition for condition in conditions if not _is_absence(condition))]
    for ket in (ket for node in needed for ket in variables(node, into_queries=False)):
        if ket.label not in bindable and not (subject and ket.label == subject.label):
            raise source.error(f"nothing binds |{ket.label}>; add a link that gives it its values", ket)


def _is_absence(condition: Condition) -> bool:
    return condition.is_negated and condition.target is not None


def _bindable(condition: Condition) -> Iterator[Ket]:
    yield from filter(None, (condition.weight, condition.target))
    for node in walk(condition.left, into_queries=False):
        for _, (operators, operand, _) in node.terms if isinstance(node, Expression) else ():
            if operators and isinstance(operand, Ket):
                yield operand


def key_of(source: Source, rule: QueryRule) -> str:
    """A text that is the same for clauses that differ only in spacing, names of variables and order of conditions."""
    names: dict[str, str] = {}

    def wording(node: Any, names_new: bool) -> str:
        words = re.findall(rf"{QUOTED}|{terminal('NAME').pattern}|[\d.]*\d|\S", source.text(node))
        for at, word in enumerate(words):
            if VARIABLE.fullmatch(name := word.strip("|>")):
                words[at] = names.setdefault(name, f"?{len(names)}") if names_new else names.get(name, "?")
        return " ".join(words)

    parts = [wording(rule.subject.terms[0][1].operand, True), wording(rule.query.head, True)]
    left = list(rule.query.conditions)
    while left:
        left.remove(first := min(left, key=lambda condition: wording(condition, False)))
        parts.append(wording(first, True))
    return ", ".join(parts)
