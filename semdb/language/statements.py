"""Compiles rules, blocks and bodies."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from semdb.errors import SemdbError, quoted
from semdb.language.code import RESULT, Code
from semdb.language.compiled import Compiled
from semdb.language.dialects import SW, Dialect
from semdb.language.engine import Engine
from semdb.language.errors import LanguageError, Line, Place
from semdb.language.expressions import SUBJECT, Scope
from semdb.language.infix import condition
from semdb.language.locals import INPUT, bind, restore
from semdb.language.parser import parse
from semdb.language.syntax import (
    Block,
    Body,
    Expression,
    Factor,
    Ket,
    Node,
    QueryRule,
    Rule,
    Signature,
    Statement,
    Term,
)
from semdb.store.context import CONTEXT
from semdb.store.rules import Named, Origin, StoredRule, signature
from semdb.values.sequence import EMPTY, Sequence, fresh, single
from semdb.values.unboxed import Unboxed, boxed, first_label, of_label, unboxed

_SAVED = "saved"  # the variable with the rules that local values hide


def compile_statement(engine: Engine, node: Node, line: Line, dialect: Dialect, holes: Mapping[int, int]) -> Any:
    """A function of what fills the holes. It gives None if the statement has no value."""
    code = Code(len(holes))
    scope = Scope(
        engine, code, line, dialect, engine.tracer is not None, holes=dict(zip(holes, code.parameters, strict=True))
    )
    code.set(RESULT, code.constant(None))
    _statement(node, scope)
    return code.function()


def compile_stored(
    engine: Engine, op: str, subject: Signature | None, arrow: str, body: Body, captured: Mapping[str, Sequence]
) -> StoredRule:
    """The function rule of a signature or, with none, a ket rule."""
    compiled = Compiled(engine, partial(_body_code, engine, op, subject, body, captured))
    parameters = subject.parameters if subject else ()
    return StoredRule(arrow, body.lines, body.multiline, dict(captured), compiled, body.dialect.mark, parameters)


def _body_code(
    engine: Engine, op: str, subject: Signature | None, body: Body, captured: Mapping[str, Sequence], traced: bool
) -> Code:
    code, dialect, count = Code(2, engine), body.dialect, subject.arguments if subject else 0
    given, arguments = code.parameters[0], code.unpacked(code.parameters[1], max(count, 1))
    numbered = {"": arguments[0], **{str(n): variable for n, variable in enumerate([given, *arguments])}}
    bound = {f"{bar}self{n}": variable for n, variable in numbered.items() for bar in ("_", "__")}
    bound |= {name: code.constant(unboxed(value)) for name, value in captured.items()}
    if subject and not dialect.captures:
        bound["_self"] = code.constant(EMPTY)
    weight = arguments[0] if dialect.weighs_kets and not (subject or body.multiline) else None
    first = body.statements[0].line
    scope = Scope(engine, code, first, dialect, traced, bound, rule=(op, count), weight=weight)
    code.set(RESULT, code.constant(EMPTY))
    if (subject and subject.parameters) or any(isinstance(node, Signature) for node in _nodes(body.statements)):
        whole = _whole(first)
        code.set(_SAVED, code.constant(None))
        with code.block("finally"):
            scope.call(restore, "effect", whole, _SAVED)
        if subject and subject.parameters:
            binding = partial(bind, engine, (INPUT, *subject.parameters), first)
            code.set(_SAVED, scope.call(binding, "effect", whole, _SAVED, given, *arguments))
    _statements(body.statements, scope)
    return code


def _nodes(statements: tuple[Statement, ...]) -> Iterator[Node]:
    for node, _ in statements:
        yield node
        if isinstance(node, Block):
            yield from _nodes(node.body + node.otherwise)


def _whole(line: Line) -> Ket:
    return Ket("", len(line.text) - len(line.text.lstrip()), len(line.text))


def _statements(statements: tuple[Statement, ...], scope: Scope) -> None:
    for node, line in statements:
        _statement(node, scope._replace(line=line))


def _statement(node: Node, scope: Scope) -> None:
    """Set the result, if the statement has a value."""
    code = scope.code
    match node:
        case Expression():
            if any(term.operand is None and {*map(type, term.operators)} == {Factor} for _, term in node.terms):
                why = "a number by itself is no value; calculate with kets, as in |2> ++ |3>"
                scope.call(partial(scope.engine.note, why), "effect", node)
            code.set(RESULT, scope.expression(node))
        case Signature(parameters=heads):
            empty = [code.constant(EMPTY)] * len(heads)
            binding = partial(bind, scope.engine, heads, scope.line)
            code.set(_SAVED, scope.call(binding, "effect", _whole(scope.line), _SAVED, *empty))
        case Block():
            _block(node, scope)
        case QueryRule(arrow="#=>"):
            _clause(node, scope)
        case QueryRule():
            from semdb.language.query.changes import Change

            change = Change(scope.source(node.subject, node.query), node)
            code.set(RESULT, scope.with_outer_kets(change.make, Ket("", node.subject.start, node.query.end)))
        case Rule(right=Body() as body):
            _definition(node, body, scope)
        case Rule(right=Expression() as right):
            _value_rule(node, right, scope._replace(weight=None))


def _block(node: Block, scope: Scope) -> None:
    code, engine, at = scope.code, scope.engine, _whole(scope.line)
    if node.test is None:
        _statements(node.body, scope)
        scope.call(
            lambda value: engine.output.line(str(EMPTY if value is None else boxed(value))), "effect", at, RESULT
        )
    elif node.keyword == "if":
        test = scope.call(condition(engine), "control", at, scope.expression(node.test))
        code.set(RESULT, code.constant(EMPTY))
        with code.block("if", test):
            _statements(node.body, scope)
        with code.block("else"):
            _statements(node.otherwise, scope)
    else:
        before = code.variable(RESULT)
        if node.keyword == "while":
            with code.block("while"), scope.metered(at):
                code.stop_unless(scope.call(condition(engine), "control", at, scope.expression(node.test)))
                _statements(node.body, scope)
        else:
            items = scope.call(
                _kets if node.keyword == "for" else _elements, "control", at, scope.expression(node.test)
            )
            with code.block("for", item := code.variable(items), items), scope.metered(at):
                head = map(code.constant, node.variable)
                scope.call(
                    _replacing(engine), "effect", at, *head, item, code.constant("=>"), code.constant(scope.line)
                )
                _statements(node.body, scope)
        code.set(RESULT, before)


def _kets(value: Unboxed) -> Iterator[Unboxed]:
    return (of_label(label, c) for element in boxed(value) for label, c in element.items())


def _elements(value: Unboxed) -> Iterator[Unboxed]:
    return (unboxed(single(element)) for element in boxed(value))


def _value_rule(rule: Rule, right: Expression, scope: Scope) -> None:
    code, engine, at = scope.code, scope.engine, Ket("", rule.start, rule.start + len(rule.arrow))
    if isinstance(subject := rule.subject, Signature):
        value = scope.expression(right)
        scope.call(
            lambda x: engine.learn_function(rule.op, subject.arguments, boxed(x), scope.line), "effect", at, value
        )
        code.set(RESULT, value)
        return
    arrow, learn = rule.arrow.removeprefix("_"), _learner(rule, scope)
    op, rest = code.constant(rule.op), [code.constant(arrow), code.constant(None if scope.holes else scope.line)]

    def learn_for(label: str, ket: str | None) -> None:
        value = scope._replace(bound={**scope.bound, **dict.fromkeys(SUBJECT if ket else (), ket or "")}).expression(
            right
        )
        scope.call(learn, "effect", at, op, label, value, *rest)
        code.set(RESULT, value if rule.op else scope.call(_unless_switch, "effect", at, label, value, before))

    before = RESULT if rule.op else code.variable(RESULT)
    match subject.terms:
        case [("+", Term((), Ket() as ket))] if label := scope.label(ket):
            if scope.rule and scope.line.text[right.start : right.end] == "|_self>":
                why = f"|_self> is the subject here, |{ket.label}>; what {scope.rule[0]} was asked about is |__self>"
                scope.call(partial(engine.note, why), "effect", at)
            uses_subject = "|_self" in scope.line.text[rule.start :]
            learn_for(label, scope.call(of_label, "pure", at, label) if uses_subject else None)
        case _:
            kets = scope.call(_kets, "control", at, scope.expression(subject))
            code.set(RESULT, code.constant(EMPTY))
            with code.block("for", each := code.variable(kets), kets), scope.metered(at):
                learn_for(scope.call(first_label, "pure", at, each), each)


def _unless_switch(label: str, value: Unboxed, before: Unboxed | None) -> Unboxed | None:
    return before if label == CONTEXT else value


def _learner(rule: Rule, scope: Scope) -> Any:
    """`Engine.learn`, or what stands in for it where an empty value matters."""
    engine = scope.engine
    if not scope.dialect.keeps_on_empty and rule.arrow in ("=>", ".=>"):
        return _replacing(engine)
    if rule.arrow == "-=>" and not (scope.rule or scope.code.loops):
        return partial(_take_out, engine)
    if rule.arrow != "=>" or scope.rule or not scope.line.file.startswith("<"):
        return engine.learn

    def learn(op: str, label: str, value: Unboxed, *rest: Any) -> None:
        if type(value) is Sequence and not value.elements and engine.context.entry(op, label):
            engine.note(f"the right side is empty, so {op} |{label}> keeps its old value; unlearn[{op}] removes a rule")
        engine.learn(op, label, value, *rest)

    return learn


def _take_out(engine: Engine, op: str, label: str, value: Unboxed, *rest: Any) -> None:
    """`-=>`, with a hint if it does nothing. In a body or a loop that is usual."""
    table, unwanted = engine.context.table(op), boxed(value).flatten()
    old, why = table.get(label), f"{op} |{label}> holds no |{unwanted.first()[0]}>"
    if old is None and (1 in table.functions or (general := table.match(label))):
        head = signature(1) if 1 in table.functions else f"|{general}>"
        kind = "stored" if 1 in table.functions or engine.context.is_stored(op, general or "") else "general"
        why = f"|{label}> has no rule of its own; the {kind} rule {op} {head} answers for it"
    engine.learn(op, label, value, *rest)
    if unwanted and label and not (isinstance(old, Sequence) and unwanted.keys() & old.flatten().keys()):
        engine.note(f"-=> took nothing out, as {why}")


def _replacing(engine: Engine) -> Any:
    """Learning in which an empty value counts too, and a context's name is the whole label."""

    def learn(op: str, label: str, value: Unboxed, arrow: str, origin: Origin | None) -> None:
        if not op and label == CONTEXT and value != EMPTY:
            value = fresh(f"context: {first_label(value)}")
        if type(value) is not Sequence or value.elements:
            engine.learn(op, label, value, arrow, origin)
        elif arrow == "=>":
            engine.context.remove_many((op,), [label])
        elif engine.context.entry(op, label):
            engine.context.extend(op, label, ".", value, origin or engine.origin)

    return learn


def _definition(rule: Rule, body: Body, scope: Scope) -> None:
    engine, line, at = scope.engine, scope.line, Ket("", rule.start, rule.start + len(rule.arrow))
    head = rule.subject if isinstance(rule.subject, Signature) else None
    text = "\n".join(body.lines) if scope.dialect.captures else ""
    outer = {name: variable for name, variable in scope.bound.items() if name[1] == "_" and f"|{name}>" in text}

    def define(subject: Unboxed, *values: Unboxed) -> None:
        captured = dict(zip(outer, map(boxed, values), strict=True))
        stored = compile_stored(engine, rule.op, head, rule.arrow, body, captured)
        if head:
            engine.learn_function(rule.op, head.arguments, stored, line)
        for label in engine.paid(boxed(subject)).flatten():
            engine.learn(rule.op, label, stored, rule.arrow, line)

    scope = scope._replace(weight=None)
    subject = scope.expression(rule.subject) if isinstance(rule.subject, Expression) else scope.code.constant(EMPTY)
    scope.call(define, "effect", at, subject, *outer.values())


def _clause(rule: QueryRule, scope: Scope) -> None:
    engine, line = scope.engine, scope.line
    if scope.rule:
        cause = "a clause cannot be given in a rule's body; to change facts from a query there, use => or +=>"
        raise LanguageError(cause, Place(line, rule.start, rule.start + len(rule.arrow)))
    scope.call(partial(learn_clause, engine, rule, line), "effect", Ket("", rule.subject.start, rule.query.end))


def learn_clause(engine: Engine, rule: QueryRule, line: Line, origin: Origin | None = None) -> None:
    """Add a clause to its derived relation. `line` is where it was parsed from."""
    from semdb.language.query.derived import define

    define(Scope(engine, Code(0), line, SW, False).source(rule.subject, rule.query), rule, origin or line)


def learn_clause_text(engine: Engine, text: str, origin: Named) -> None:
    """Add a clause that was stored as its text."""
    match parse(text, origin.name):
        case [Statement(QueryRule(arrow="#=>") as rule, line)]:
            learn_clause(engine, rule, line, origin)
        case _:
            raise SemdbError(f"{quoted(text)} is no clause")
