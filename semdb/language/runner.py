"""Runs text on an engine: files, the console and scripts all come through here."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from semdb.errors import SemdbError
from semdb.language.engine import FROM_PYTHON, SUPPORTED_OPS, Engine, finite
from semdb.language.errors import LanguageError, Line, Place, located
from semdb.language.expressions import Scope
from semdb.language.literal_run import LiteralRun
from semdb.language.parser import parse, parse_line
from semdb.language.statements import compile_statement
from semdb.language.syntax import Statement
from semdb.packages import settle
from semdb.store.context import Context
from semdb.values.limits import MAX_RULE_CALLS
from semdb.values.literal import parse_literal
from semdb.values.sequence import EMPTY, Sequence

_LITERAL_STARTS = set("|-0123456789")  # otherwise the right side copies another rule
_RARELY = 200_000  # new containers between two searches for cycles
_PYTHON_FRAMES = 40 * MAX_RULE_CALLS


@contextmanager
def evaluating(engine: Engine) -> Iterator[None]:
    """One transaction, with room on Python's stack for deep rules."""
    usual = sys.getrecursionlimit()
    sys.setrecursionlimit(max(usual, _PYTHON_FRAMES))
    try:
        with sparing_the_collector(), engine.store.transaction():
            yield
    finally:
        engine.origin = FROM_PYTHON
        if usual < _PYTHON_FRAMES:
            sys.setrecursionlimit(usual)


@contextmanager
def sparing_the_collector() -> Iterator[None]:
    """Rules make millions of containers and few cycles. Searching them so often would take a third of the time."""
    usual = gc.get_threshold()
    if not 0 < usual[0] < _RARELY:
        yield
        return
    try:
        gc.set_threshold(_RARELY)
        yield
    finally:
        gc.set_threshold(*usual)


def run_text(engine: Engine, text: str, file: str) -> Sequence | None:
    """Run all of the statements or none. Give the value of the last that has one."""
    return run_program(engine, parse(text, file))


def run_program(engine: Engine, program: list[Statement | LiteralRun]) -> Sequence | None:
    value = None
    with evaluating(engine):
        for part in program:
            result = _run_literals(engine, part) if isinstance(part, LiteralRun) else _run(engine, part)
            value = value if result is None else result
    return value


def _run(engine: Engine, statement: Statement) -> Sequence | None:
    node, line = statement
    engine.origin = line
    settle(engine, engine.context, finished=False)  # so that a file can ask about the lines above
    try:
        value = compile_statement(node, Scope(engine, line, {}))((EMPTY,))
        return value and finite(value)
    except SemdbError as error:
        fault: LanguageError = located(error, Place(line, 0, len(line.text)))
        fault.statement = line
        raise fault from fault.__cause__


def _run_literals(engine: Engine, run: LiteralRun) -> Sequence | None:
    ops, labels, joiners, texts = run.columns()
    if not ops:
        return None
    if SUPPORTED_OPS not in ops and not any(joiners) and {text[0] for text in texts} <= _LITERAL_STARTS:
        engine.context.learn_many(ops, labels, texts, run)
        return engine.value_of(ops[-1], labels[-1])
    for line, *rule in zip(run.lines[:-1], ops, labels, joiners, texts, strict=False):
        if not _learn_directly(engine.context, line, *rule):
            _run_line(engine, line)
    return _run_line(engine, run.lines[-1])  # for its value


def _learn_directly(context: Context, line: Line, op: str, label: str, joiner: str, text: str) -> bool:
    """Learn a rule that needs no evaluation and cannot fail. Tell whether it was one."""
    literal = text[0] in _LITERAL_STARTS
    if op == SUPPORTED_OPS:
        return literal
    if joiner:
        if literal := literal and not context.is_stored(op, label):
            context.extend(op, label, joiner, parse_literal(text), line)
        return literal
    other, _, subject = text[:-1].partition("|")
    if (entry := text if literal else context.shareable(other.rstrip(), subject)) is not None:
        context.learn(op, label, entry, line)
    return entry is not None


def _run_line(engine: Engine, line: Line) -> Sequence | None:
    return _run(engine, Statement(parse_line(line), line))
