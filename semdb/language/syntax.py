"""The syntax tree. `start` and `end` are offsets in the statement's line."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from semdb.language.dialects import Dialect
from semdb.language.errors import Line
from semdb.store.rules import Head
from semdb.values.numbers import Number

VARIABLE = re.compile(r"\?\w[\w-]*")  # a label that is one, in a statement with `where`


class Ket(NamedTuple):
    label: str
    start: int
    end: int


class Inline(NamedTuple):
    """A chain of operators or an expression in `|_self>`, where a bracket takes an operator's name."""

    expression: Expression
    start: int
    end: int
    heading: str = ""  # of the user's own, for a table's column


Parameter = str | Number


class Name(NamedTuple):
    name: str
    start: int
    end: int


class Factor(NamedTuple):
    factor: float
    start: int
    end: int


class Bracket(NamedTuple):
    """`name[parameter, ...]`"""

    name: str
    parameters: tuple[Parameter | Inline, ...]
    start: int
    end: int


class Call(NamedTuple):
    """`name(argument, ...)`"""

    name: str
    arguments: tuple[Expression, ...]
    start: int
    end: int


class Parentheses(NamedTuple):
    """A group if it is a term's operand, otherwise a bracketed operator."""

    inside: Expression
    start: int
    end: int


class Power(NamedTuple):
    operator: Operator
    times: int
    start: int
    end: int


Operator = Name | Factor | Bracket | Call | Parentheses | Power


class Term(NamedTuple):
    operators: tuple[Operator, ...]
    operand: Ket | Parentheses | Query | None
    start: int  # of the sign before it


class Expression(NamedTuple):
    terms: tuple[tuple[str, Term], ...]  # each with the joiner or infix sign before it
    depth: int
    start: int
    end: int


class Condition(NamedTuple):
    """A link such as `needs |?a> => ?w |?b>` or, with no target, a test. Either may stand after `not`."""

    left: Expression
    weight: Ket | None  # the variable that takes the link's coefficient
    target: Ket | None
    is_negated: bool
    start: int
    end: int


class Query(NamedTuple):
    """`head where conditions`. It stands in an expression as an operand."""

    head: Expression
    conditions: tuple[Condition, ...]
    start: int
    end: int


class Signature(NamedTuple):
    """`name (*,*)`, or `name {the |a>, the |b>}`. Alone in a body, `local {the |a>}` declares such rules."""

    name: str
    arguments: int
    parameters: tuple[Head, ...] = ()


class Body(NamedTuple):
    statements: tuple[Statement, ...]
    lines: tuple[str, ...]
    multiline: bool
    dialect: Dialect


class Rule(NamedTuple):
    op: str
    subject: Expression | Signature
    arrow: str
    right: Expression | Body | None  # None: the body follows on the next lines
    start: int  # of the arrow
    depth: int


class QueryRule(NamedTuple):
    """A rule whose subject belongs to its query: a change to many facts or, with `#=>`, a clause."""

    op: str
    subject: Expression
    arrow: str
    query: Query
    text: str  # the whole rule, on one line and without comments
    start: int  # of the arrow
    depth: int


class Block(NamedTuple):
    """`if`, `while`, `for` or `sfor`, up to its `end:`; or the later dialect's `$`, which has no test."""

    keyword: str
    test: Expression | None  # or what a loop goes through
    variable: Head = ("", "")
    body: tuple[Statement, ...] = ()
    otherwise: tuple[Statement, ...] = ()


Node = Expression | Rule | QueryRule | Block | Signature


class Statement(NamedTuple):
    node: Node
    line: Line


def leaves(node: Any) -> Iterator[Ket | Factor | Query]:
    """The kets, factors and whole queries that are evaluated with a statement: none in a stored rule or a bracket."""
    waiting = [node]
    while waiting:
        match node := waiting.pop():
            case Ket() | Factor() | Query():
                yield node
            case Rule(subject=Expression() as subject, right=Expression() as right):
                waiting += subject, right
            case Expression():
                waiting += [part for _, term in node.terms for part in (*term.operators, term.operand)]
            case Call():
                waiting += node.arguments
            case Parentheses(inside=inner) | Power(operator=inner):
                waiting.append(inner)


def walk(node: Any, into_queries: bool = True) -> Iterator[Any]:
    """A node and all the nodes within it, from left to right. Without `into_queries`, none within an inner query."""
    waiting = [node]
    parts: list[Any]
    while waiting:
        yield (current := waiting.pop())
        match current:
            case Expression():
                parts = [part for _, term in current.terms for part in (*term.operators, term.operand)]
            case Query() if into_queries or current is node:
                parts = [current.head, *current.conditions]
            case Condition():
                parts = [current.left, current.weight, current.target]
            case Bracket():
                parts = [item.expression for item in current.parameters if isinstance(item, Inline)]
            case Call():
                parts = [*current.arguments]
            case Parentheses(inside=inner) | Power(operator=inner):
                parts = [inner]
            case _:
                parts = []
        waiting += [part for part in reversed(parts) if part is not None]


def variables(node: Any, into_queries: bool = True) -> list[Ket]:
    """The variables within a node, from left to right."""
    return [x for x in walk(node, into_queries) if isinstance(x, Ket) and VARIABLE.fullmatch(x.label)]


def lone_term(node: Expression) -> Term | None:
    """The one term of an expression that has no more, outside any parentheses that only enclose it."""
    while len(node.terms) == 1 and node.terms[0][0] == "+":
        term = node.terms[0][1]
        if term.operators or not isinstance(term.operand, Parentheses):
            return term
        node = term.operand.inside
    return None


def lone_ket(node: Expression) -> Ket | None:
    """The ket that is a whole expression."""
    term = lone_term(node)
    return term.operand if term and not term.operators and isinstance(term.operand, Ket) else None


def bare_query(node: Any) -> Query | None:
    """The query that is a whole statement or right side, with no parentheses around it."""
    match node:
        case Expression(terms=[(_, Term(operand=Query() as query))]):
            return query
    return None


def chain(operators: tuple[Operator, ...], operand: Ket | Parentheses | Query | None, at: Any) -> Expression:
    """The expression of one term, which is written where `at` is."""
    return Expression((("+", Term(operators, operand, at.start)),), getattr(at, "depth", 0), at.start, at.end)
