"""Compiles expressions to closures, so that a stored rule is analysed once and not at each use.

A closure takes a frame: the subject of the value rule being learned, the input of the call, then the arguments.
"""

from collections.abc import Mapping
from operator import itemgetter
from typing import NamedTuple

from semdb.language.dispatch import Evaluate, Transform, bracketed_name, called_name, plain_name
from semdb.language.engine import Engine
from semdb.language.errors import FAULTS, Line, Place, located
from semdb.language.syntax import Bracket, Call, Expression, Factor, Name, Operator, Parentheses, Power, Term
from semdb.store.rules import Frame
from semdb.values.joiner import Joiner
from semdb.values.sequence import EMPTY, AlignedSum, Sequence, fresh, sequence_of
from semdb.values.superposition import adopt

SUBJECT, INPUT = 0, 1  # positions in a frame; argument n is at INPUT + n


class Scope(NamedTuple):
    """What the text being compiled can see."""

    engine: Engine
    line: Line
    bound: Mapping[str, int | Sequence]  # `_self` and its kin: a position in the frame, or a captured value
    rule: tuple[str, int] | None = None  # whose body this is: its name, and argument count if a function rule


def compile_expression(node: Expression, scope: Scope) -> Evaluate:
    terms = [(symbol, _compile_term(term, scope)) for symbol, term in node.terms]
    if len(terms) == 1 and terms[0][0] == "+":
        return terms[0][1]

    def join(frame: Frame) -> Sequence:
        joiner = Joiner()
        for symbol, term in terms:
            joiner.join(symbol, term(frame))
        return joiner.result()

    return join


def _compile_term(term: Term, scope: Scope) -> Evaluate:
    operand = _compile_operand(term.operand, scope)
    if not term.operators:
        return operand
    chain = _compile_chain(term.operators, scope)
    return lambda frame: chain(operand(frame), frame)


def _compile_operand(operand: str | Parentheses | None, scope: Scope) -> Evaluate:
    if isinstance(operand, Parentheses):
        return compile_expression(operand.inside, scope)
    meaning = EMPTY if operand is None else scope.bound[operand] if operand in scope.bound else fresh(operand)
    return itemgetter(meaning) if isinstance(meaning, int) else lambda frame: meaning


def _compile_chain(operators: tuple[Operator, ...], scope: Scope) -> Transform:
    engine, line = scope.engine, scope.line
    steps = [(_compile_operator(node, scope), node) for node in reversed(operators)]

    def chain(value: Sequence, frame: Frame) -> Sequence:
        for step, node in steps:
            try:
                if engine.tracer is None:
                    value = step(value, frame)
                else:
                    value = engine.tracer.step(line.text[node.start : node.end], step, value, frame)
            except FAULTS as error:
                fault = located(error, Place(line, node.start, node.end))
                raise fault from fault.__cause__
        return value

    return chain


def _compile_operator(node: Operator, scope: Scope) -> Transform:
    if isinstance(node, Name | Bracket | Call):
        scope.engine.builtins.load(node.name)
    match node:
        case Name(name=name):
            return plain_name(scope.engine, name, prefer_builtin=scope.rule is not None and scope.rule[0] == name)
        case Factor(factor=factor):
            return lambda value, frame: value.scaled(factor)
        case Bracket():
            return bracketed_name(scope.engine, node)
        case Call(name=name):
            arguments = [compile_expression(argument, scope) for argument in node.arguments]
            plain = _compile_operator(Name(name, node.start, node.end), scope)
            return called_name(scope.engine, name, arguments, plain, scope.rule == (name, len(arguments)))
        case Power():
            return _repeat(_compile_chain((node.operator,), scope), node.times)
        case Parentheses():
            return _branch([(symbol, _compile_chain(term.operators, scope)) for symbol, term in node.inside.terms])


def _repeat(step: Transform, times: int) -> Transform:
    def repeat(value: Sequence, frame: Frame) -> Sequence:
        for _ in range(times):
            value = step(value, frame)
        return value

    return repeat


def _branch(branches: list[tuple[str, Transform]]) -> Transform:
    def apply(value: Sequence, frame: Frame) -> Sequence:
        joiner = Joiner()
        for position, (symbol, branch) in enumerate(branches):
            result = branch(value, frame)
            if symbol == "+" and not position:
                joiner.join(symbol, result)
            elif symbol in ("+", "-"):
                total = AlignedSum()
                total.add(joiner.result())
                total.add(result, -1.0 if symbol == "-" else 1.0)
                joiner = Joiner()
                joiner.join("+", total.result())
            elif symbol == "." or not result:
                joiner.join(symbol, result)
            else:  # only the first ket is glued
                kets = list(result[0].items())
                joiner.join(symbol, sequence_of([adopt(dict(kets[:1]))]))
                joiner.join("+", sequence_of([adopt(dict(kets[1:])), *result.elements[1:]]))
        return joiner.result()

    return apply
