"""Compiles rules and bodies to closures."""

from collections.abc import Callable, Mapping

from semdb.language.engine import Engine
from semdb.language.errors import FAULTS, Place, located
from semdb.language.expressions import INPUT, SUBJECT, Scope, compile_expression
from semdb.language.syntax import Body, Expression, Rule
from semdb.store.context import CONTEXT
from semdb.store.rules import Frame, StoredRule
from semdb.values.sequence import EMPTY, Sequence, fresh

Execute = Callable[[Frame], Sequence | None]  # None: the statement has no value
_AS_SUBJECT = {"_self": SUBJECT, "_self1": SUBJECT}


def compile_statement(node: Expression | Rule, scope: Scope) -> Execute:
    execute = _compile_rule(node, scope) if isinstance(node, Rule) else compile_expression(node, scope)
    start, end = (node.start, node.start + len(node.arrow)) if isinstance(node, Rule) else (0, len(scope.line.text))
    place = Place(scope.line, start, end)

    def locating(frame: Frame) -> Sequence | None:
        try:
            return execute(frame)
        except FAULTS as error:
            fault = located(error, place)
            raise fault from fault.__cause__

    return locating


def compile_stored(
    engine: Engine, op: str, arguments: int, arrow: str, body: Body, captured: Mapping[str, Sequence]
) -> StoredRule:
    """Compile the body of a function rule or, with 0 `arguments`, of a ket rule."""
    steps: list[Execute] = []  # compiled at the first use, which many generated rules never have

    def run(frame: Frame) -> Sequence:
        if not steps:
            positions = {"": INPUT + 1} | {str(n): INPUT + n for n in range(max(arguments, 1) + 1)}
            bound = {f"{bar}self{n}": position for n, position in positions.items() for bar in ("_", "__")}
            scopes = [Scope(engine, line, {**bound, **captured}, (op, arguments)) for _, line in body.statements]
            steps[:] = map(compile_statement, [node for node, _ in body.statements], scopes)
        value = EMPTY
        for step in steps:
            if (result := step(frame)) is not None:
                value = result
        return value

    return StoredRule(arrow, body.lines, body.multiline, dict(captured), run)


def _compile_rule(rule: Rule, scope: Scope) -> Execute:
    if isinstance(rule.right, Body):
        return _compile_definition(rule, rule.right, scope)
    assert rule.right is not None
    engine, op, arrow, line = scope.engine, rule.op, rule.arrow, scope.line
    if isinstance(count := rule.subject, int):
        constant = compile_expression(rule.right, scope)

        def learn_constant(frame: Frame) -> Sequence:
            engine.learn_function(op, count, value := constant(frame), line)
            return value

        return learn_constant
    subject = compile_expression(count, scope)
    right = compile_expression(rule.right, scope._replace(bound={**scope.bound, **_AS_SUBJECT}))

    def learn(frame: Frame) -> Sequence | None:
        result: Sequence | None = EMPTY
        for element in subject(frame):
            for label, coefficient in element.items():
                value = right((fresh(label, coefficient), *frame[1:]))
                engine.learn(op, label, value, arrow, line)
                result = value if op or label != CONTEXT else None
        return result

    return learn


def _compile_definition(rule: Rule, body: Body, scope: Scope) -> Execute:
    engine, line = scope.engine, scope.line
    arguments = rule.subject if isinstance(rule.subject, int) else 0
    subject = None if isinstance(rule.subject, int) else compile_expression(rule.subject, scope)
    text = "\n".join(body.lines)
    outer = {name: at for name, at in scope.bound.items() if name.startswith("__") and f"|{name}>" in text}

    def define(frame: Frame) -> None:
        captured = {name: frame[at] if isinstance(at, int) else at for name, at in outer.items()}
        stored = compile_stored(engine, rule.op, arguments, rule.arrow, body, captured)
        if subject is None:
            engine.learn_function(rule.op, arguments, stored, line)
            return
        for label in subject(frame).flatten():
            engine.learn(rule.op, label, stored, rule.arrow, line)

    return define
