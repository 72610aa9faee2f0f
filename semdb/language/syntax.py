"""The syntax tree. `start` and `end` are offsets in the statement's line."""

from __future__ import annotations

from typing import NamedTuple

from semdb.language.errors import Line
from semdb.values.numbers import Number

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
    parameters: tuple[Parameter, ...]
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
    operand: str | Parentheses | None  # a ket's label, a group, or nothing


class Expression(NamedTuple):
    terms: tuple[tuple[str, Term], ...]  # each with the joiner before it
    depth: int


class Signature(NamedTuple):
    name: str
    arguments: int


class Body(NamedTuple):
    statements: tuple[Statement, ...]
    lines: tuple[str, ...]
    multiline: bool


class Rule(NamedTuple):
    op: str
    subject: Expression | int  # or the argument count of a function rule
    arrow: str
    right: Expression | Body | None  # None: the body follows on the next lines
    start: int  # of the arrow
    depth: int


class Statement(NamedTuple):
    node: Expression | Rule
    line: Line
