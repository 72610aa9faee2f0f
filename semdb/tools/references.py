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
    VARIABLE,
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
    lone_term,
    walk,
)
from semdb.store.context import CONTEXT, PREVIOUS
from semdb.tools.side_effects import LEARNING_FUNCTIONS, learned_by

_NAMED = "op: "
_TABLES = ("table", "rank-table", "strict-table", "strict-rank-table")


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


class Asked(NamedTuple):
    """A query that is in no other, or a rule that belongs to one."""

    node: Query | QueryRule
    line: Line
    is_top_level: bool
    is_in_body: bool


Reference = Mention | Definition | Presumed | Switch | Asked


def references(statement: Statement, dialect: Dialect, builtins: Registry) -> Iterator[Reference]:
    """It keeps a stack of its own, as a tree may be deeper than Python's."""
    waiting: list[tuple[Any, Line, Dialect, bool]] = [(*statement, dialect, False)]
    inner_queries = set[int]()
    while waiting:
        node, line, dialect, is_in_body = waiting.pop()
        parts: list[Any] = []
        if isinstance(node, Query | QueryRule) and id(node) not in inner_queries:
            yield Asked(node, line, node is statement.node, is_in_body)
            within = walk(node if isinstance(node, Query) else node.query)
            inner_queries.update(id(each) for each in within if isinstance(each, Query))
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
                yield from [Definition(node.op, line)] * (node.arrow != "#=>")
                parts = [node.subject, node.query]
            case Query():
                parts = [*_left_side(node.head, line), *(condition.left for condition in node.conditions)]
            case Signature():
                yield from (Definition(op, line) for op, _ in node.parameters)
            case Body():
                waiting += [(*each, node.dialect, True) for each in reversed(node.statements)]
            case Block():
                yield from _meant_by(line) if node.keyword == UNPARSED else [Definition(node.variable[0], line)]
                waiting += [(*each, dialect, is_in_body) for each in reversed(node.body + node.otherwise)]
                parts = [node.test]
        waiting += [(part, line, dialect, is_in_body) for part in parts]


def _left_side(head: Expression, line: Line) -> list[Any]:
    """What a query's left side applies. In its table, a variable is no operator, nor is a heading to sort by."""
    term = lone_term(head)
    table = term.operators[-1] if term and term.operand is None else None
    if not (term and isinstance(table, Bracket) and table.name in _TABLES):
        return [head]
    parts: list[Any] = [x for x in term.operators[:-1] if getattr(x, "name", "") != "sort-by"]
    for column, start, end in _placed_parameters(table, line):
        if not VARIABLE.fullmatch(line.text[start:end]) and column != "*":
            parts.append(Name(column, start, end) if isinstance(column, str) else column)
    return parts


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
    if builtin.name in ("export-rules", "export-words") and len(use.parameters) > 1:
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
    """Such as `age` in `sort-by[age]`."""
    is_table = builtin.parameter(0).name == "heading"
    for position, (written, start, end) in enumerate(_placed_parameters(node, line)):
        if isinstance(written, str):
            is_heading = is_table and (written == "coeff" or (position == 1 and node.parameters[0] == "rank"))
            if _takes_operator(builtin, position) and written != "*" and not is_heading:
                yield Mention(Use("", written, dialect), Place(line, start, end))


def _placed_parameters(node: Bracket, line: Line) -> Iterator[tuple[Parameter | Inline, int, int]]:
    """Each with its start and end. The tree keeps no place for a name, so that is found in the text."""
    end = node.start + len(node.name)
    for written in node.parameters:
        start = end
        if isinstance(written, Inline):
            start, end = written.start, written.end
        elif isinstance(written, str):
            found = re.compile(rf'(?<![^\s\[,"]){re.escape(written)}').search(line.text, end)
            start, end = found.span() if found else (end, end)
        yield written, start, end


def _takes_operator(builtin: Builtin, position: int) -> bool:
    """Those that take a name but no formula are annotated as text, and called `op`."""
    parameter = builtin.parameter(position)
    kinds = parameter.annotation, *get_args(parameter.annotation)
    return Op in kinds or (str in kinds and parameter.name in ("op", "more", "splitter", "sizes_then_op"))
