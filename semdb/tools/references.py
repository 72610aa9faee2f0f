"""Walks a statement's syntax tree for the names that it defines and uses."""

import re
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple, get_args

from semdb.console.entries import code_of
from semdb.language.dialects import Dialect
from semdb.language.errors import Line, Place
from semdb.language.locals import INPUT
from semdb.language.parameters import Formula, Op
from semdb.language.parser import BLOCK_END, UNPARSED, terminal
from semdb.language.registry import Builtin, Registry
from semdb.language.syntax import (
    Block,
    Body,
    Bracket,
    Call,
    Expression,
    Inline,
    Ket,
    Name,
    Parameter,
    Parentheses,
    Power,
    Query,
    QueryRule,
    Rule,
    Signature,
    Statement,
    Term,
    leaves,
)
from semdb.store.context import CONTEXT, PREVIOUS
from semdb.tools.side_effects import LEARNING_FUNCTIONS, learned_by

_NAMED = "op: "


class Use(NamedTuple):
    """`name`, `name[parameters]` or `name(arguments)`."""

    brackets: Literal["", "[]", "()"]
    name: str
    dialect: Dialect
    parameters: tuple[Parameter, ...] = ()
    arguments: int = 0


class Mention(NamedTuple):
    use: Use
    place: Place


class Definition(NamedTuple):
    op: str
    line: Line
    subject: Ket | None = None  # if it is written as one ket
    arguments: int = 0  # of a function rule


class Presumed(NamedTuple):
    """A name, or a pattern as in `side_effects.py`, that may get rules of any form."""

    pattern: str


class Switch(NamedTuple):
    context: str | None  # None if only running would tell which, or when


Reference = Mention | Definition | Presumed | Switch


def references(statement: Statement, dialect: Dialect, builtins: Registry) -> Iterator[Reference]:
    """It keeps a stack of its own, as a tree may be deeper than Python's."""
    waiting: list[tuple[Any, Line, Dialect]] = [(*statement, dialect)]
    while waiting:
        node, line, dialect = waiting.pop()
        parts: list[Any] = []
        match node:
            case Expression():
                parts = [part for _, term in node.terms for part in (*term.operators, term.operand)]
            case Name() | Bracket() | Call():
                yield from _applied(node, line, dialect, builtins)
                parts = [*getattr(node, "parameters", ()), *getattr(node, "arguments", ())]
            case Parentheses(inside=inner) | Power(operator=inner) | Inline(expression=inner):
                parts = [inner]
            case Rule():
                yield from _defined(node, line, is_top_level=node is statement.node)
                parts = [node.subject, node.right]
            case QueryRule():
                yield Definition(node.op, line)
                parts = [node.subject, node.query]
            case Query():
                parts = [node.head, *(condition.left for condition in node.conditions)]
            case Signature():
                yield from (Definition(op, line) for op, _ in node.parameters)
            case Body():
                waiting += [(*each, node.dialect) for each in reversed(node.statements)]
            case Block():
                yield from _meant_by(line) if node.keyword == UNPARSED else [Definition(node.variable[0], line)]
                waiting += [(*each, dialect) for each in reversed(node.body + node.otherwise)]
                parts = [node.test]
        waiting += [(part, line, dialect) for part in parts]


def _defined(rule: Rule, line: Line, is_top_level: bool) -> Iterator[Reference]:
    if isinstance(rule.right, Body) and rule.right.multiline:
        line = line._replace(text="\n    ".join([line.text, *rule.right.lines]))
    if isinstance(rule.subject, Signature):
        yield Definition(rule.op, line, arguments=rule.subject.arguments)
        if rule.subject.parameters:
            yield Definition(INPUT[0], line)
        return
    subject = _lone_ket(rule.subject)
    if not rule.op and subject and subject.label == CONTEXT:
        name = _lone_ket(rule.right) if is_top_level else None
        yield Switch(name and name.label.removeprefix("context: "))
        yield Definition(PREVIOUS, line)
    else:
        yield Definition(rule.op, line, subject)


def _lone_ket(node: Any) -> Ket | None:
    match node:
        case Expression(terms=[("+", Term((), Ket() as ket))]):
            return ket
    return None


def _meant_by(line: Line) -> Iterator[Presumed]:
    """What a faulty statement may have been meant to define, so that one mistake is reported once."""
    head = code_of(line.text).partition("=")[0]
    if not BLOCK_END.fullmatch(head):
        yield from map(Presumed, terminal("NAME").findall(head) + [INPUT[0]] * ("{" in head))


def _applied(node: Name | Bracket | Call, line: Line, dialect: Dialect, builtins: Registry) -> Iterator[Reference]:
    if isinstance(node, Call):
        use = Use("()", node.name, dialect, arguments=len(node.arguments))
    elif isinstance(node, Bracket):
        written = [Formula(line.text[x.start : x.end]) if isinstance(x, Inline) else x for x in node.parameters]
        use = Use("[]", node.name, dialect, tuple(written))
    else:
        use = Use("", node.name, dialect)
    yield Mention(use, Place(line, node.start, node.start + len(node.name)))
    builtin: Builtin | None = builtins.find(builtins.operators, node.name, dialect)
    if isinstance(node, Call):
        builtin = builtins.find(builtins.functions, node.name, dialect) or builtin
        if node.name in LEARNING_FUNCTIONS:
            yield from _named_by(node.arguments[0], line)
    if builtin is None:
        return
    learned = learned_by(builtin, use.parameters)
    yield from map(Presumed, learned)
    yield from (Definition(op, line) for op in learned if not op.endswith("*"))  # for completion and hover
    if builtin.name == "export-rules" and len(use.parameters) > 1:
        yield Switch(None)
    if isinstance(node, Bracket) and builtin.accepts(len(node.parameters)):
        yield from _operator_parameters(builtin, node, line, dialect)


def _named_by(ops: Expression, line: Line) -> Iterator[Reference]:
    """The operators that an argument names as `|op: name>`. If it computes them, such a ket may be only a start."""
    names = [x.label.removeprefix(_NAMED) for x in leaves(ops) if isinstance(x, Ket) and x.label.startswith(_NAMED)]
    if len(names) == len(ops.terms) and all(sign in ("+", ".") and not term.operators for sign, term in ops.terms):
        yield from (Definition(name, line) for name in names)
    else:
        yield from (Presumed(f"{name}*") for name in ["", *names])


def _operator_parameters(builtin: Builtin, node: Bracket, line: Line, dialect: Dialect) -> Iterator[Mention]:
    """Such as `age` in `sort-by[age]`. The tree keeps no place for them, so each is found in the text."""
    at, is_table = node.start + len(node.name), builtin.parameter(0).name == "heading"
    for position, written in enumerate(node.parameters):
        if isinstance(written, Inline):
            at = written.end
        elif isinstance(written, str):
            found = re.compile(rf'(?<![^\s\[,"]){re.escape(written)}').search(line.text, at)
            start, at = found.span() if found else (at, at)
            is_heading = is_table and (written == "coeff" or (position == 1 and node.parameters[0] == "rank"))
            if _takes_operator(builtin, position) and written != "*" and not is_heading:
                yield Mention(Use("", written, dialect), Place(line, start, at))


def _takes_operator(builtin: Builtin, position: int) -> bool:
    """Those that take a name but no formula are annotated as text, and called `op`."""
    parameter = builtin.parameter(position)
    kinds = parameter.annotation, *get_args(parameter.annotation)
    return Op in kinds or (str in kinds and parameter.name in ("op", "more", "splitter", "sizes_then_op"))
