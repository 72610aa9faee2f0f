"""The syntax tree. `start` and `end` are offsets in the statement's line."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from semdb.language.dialects import Dialect
from semdb.language.errors import Line
from semdb.store.rules import Head
from semdb.values.numbers import Number


class Ket(NamedTuple):
    label: str
    start: int
    end: int


class Inline(NamedTuple):
    """A chain of operators or an expression in `|_self>`, where a bracket takes an operator's name."""

    expression: Expression
    start: int
    end: int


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
    operand: Ket | Parentheses | None
    start: int  # of the sign before it


class Expression(NamedTuple):
    terms: tuple[tuple[str, Term], ...]  # each with the joiner or infix sign before it
    depth: int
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


class Block(NamedTuple):
    """`if`, `while`, `for` or `sfor`, up to its `end:`; or the later dialect's `$`, which has no test."""

    keyword: str
    test: Expression | None  # or what a loop goes through
    variable: Head = ("", "")
    body: tuple[Statement, ...] = ()
    otherwise: tuple[Statement, ...] = ()


Node = Expression | Rule | Block | Signature


class Statement(NamedTuple):
    node: Node
    line: Line


def leaves(node: Any) -> Iterator[Ket | Factor]:
    """The kets and factors that are evaluated with a statement. Those in a stored rule or a bracket are not."""
    waiting = [node]
    while waiting:
        match node := waiting.pop():
            case Ket() | Factor():
                yield node
            case Rule(subject=Expression() as subject, right=Expression() as right):
                waiting += subject, right
            case Expression():
                waiting += [part for _, term in node.terms for part in (*term.operators, term.operand)]
            case Call():
                waiting += node.arguments
            case Parentheses(inside=inner) | Power(operator=inner):
                waiting.append(inner)
