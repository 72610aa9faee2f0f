"""Runs text on an engine: files, the console and scripts all come through here."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from semdb.errors import SemdbError
from semdb.language.account import FROM_PYTHON
from semdb.language.dialects import SW, Dialect
from semdb.language.engine import SUPPORTED_OPS, Engine, finite
from semdb.language.errors import FAULTS, Line, Place, located
from semdb.language.literal_run import LiteralRun
from semdb.language.parser import Part, parse, parse_statement
from semdb.language.shapes import Shape, ShapedRun, Shapes
from semdb.language.statements import compile_statement
from semdb.language.syntax import Node, Rule
from semdb.language.syntax_hints import FILE_COMMAND, no_statement
from semdb.packages import holds_model, settle
from semdb.store.context import Context
from semdb.values.literal import parse_literal
from semdb.values.sequence import Sequence
from semdb.values.unboxed import Unboxed, boxed

_LITERAL_STARTS = set("|-0123456789")  # otherwise the right side copies another rule


@contextmanager
def evaluating(engine: Engine) -> Iterator[None]:
    """One transaction."""
    try:
        with engine.store.transaction():
            yield
    finally:
        engine.origin = FROM_PYTHON


class _TakenBack(Exception):
    pass


@contextmanager
def tentatively(engine: Engine) -> Iterator[None]:
    """Afterwards the rules and the random numbers are as before, so the same statement gives the same value."""
    if engine.store.is_in_transaction:
        raise SemdbError("a statement cannot be tried out inside a transaction, as its changes could not be taken back")
    state = engine.random.getstate()
    with suppress(_TakenBack), evaluating(engine):
        yield
        raise _TakenBack
    engine.random.setstate(state)


def read_program(
    engine: Engine, text: str, file: str, first_line: int = 1, dialect: Dialect = SW, typed: bool = False
) -> list[Part]:
    shapes = None if engine.tracer else engine.shapes.setdefault(dialect, Shapes())  # a trace quotes each line
    return parse(text, file, first_line, dialect, shapes, typed)


def run_text(engine: Engine, text: str, file: str, dialect: Dialect = SW, typed: bool = False) -> Sequence | None:
    """Run all of the statements or none. Give the value of the last that has one."""
    value = run_program(engine, read_program(engine, text, file, 1, dialect, typed), dialect)
    if "load" in engine.unknown or "save" in engine.unknown:
        _hint_at_commands(engine, text, file)
    return value


def _hint_at_commands(engine: Engine, text: str, file: str) -> None:
    """`load x.sw` is also a query of two operators with no rules, which would pass in silence."""
    names, line, at = set[str](), 1, 0
    for found in FILE_COMMAND.finditer(text):
        line, at = line + text.count("\n", at, found.start()), found.start()
        if found[1] in engine.unknown:
            engine.output.hint(f"{file}:{line}: this line did nothing: {no_statement(found[1])}")
            names.update(found[0].split())
    for name in names:
        engine.unknown.pop(name, None)


def run_program(engine: Engine, program: list[Part], dialect: Dialect = SW) -> Sequence | None:
    value, steps_left = None, engine.steps_left  # a Python operator may run text within a statement
    try:
        with evaluating(engine):
            for part in program:
                value = _run_part(engine, part, dialect, value)
    finally:
        engine.steps_left = steps_left
    return None if value is None else boxed(value)


def _run_part(engine: Engine, part: Part, dialect: Dialect, value: Unboxed | None) -> Unboxed | None:
    """Give its last value, or else the `value` so far."""
    if isinstance(part, ShapedRun):
        for shape, holes, line in part.lines():
            if (result := _run(engine, shape.node, line, dialect, shape, holes)) is not None:
                value = result
        return value
    if isinstance(part, LiteralRun):
        result = _run_literals(engine, part, dialect)
    else:
        result = _run(engine, *part, dialect, None, [])
    return value if result is None else result


def _run(
    engine: Engine, node: Node, line: Line, dialect: Dialect, shape: Shape | None, holes: list[str]
) -> Unboxed | None:
    engine.origin, engine.steps_left = line, engine.allowance()
    if holds_model(engine.store.context):
        settle(engine, engine.context, finished=False)  # so that a file can ask about the lines above
    try:
        if shape is None:
            run = compile_statement(engine, node, line, dialect, {})
        elif (run := shape.compiled) is None:
            run = shape.compiled = compile_statement(engine, node, shape.line, dialect, shape.holes)
        value: Unboxed | None = run(*holes)
        return finite(value) if type(value) is Sequence and type(node) is not Rule else value  # or it was checked
    except FAULTS as error:
        fault = located(error, Place(line, 0, len(line.text)))
        fault.place, fault.statement = shape.moved(fault.place, line) if shape else fault.place, line
        raise fault from fault.__cause__


def _run_literals(engine: Engine, run: LiteralRun, dialect: Dialect) -> Unboxed | None:
    ops, labels, joiners, texts = run.columns()
    if not ops:
        return None
    if SUPPORTED_OPS not in ops and not any(joiners) and {text[0] for text in texts} <= _LITERAL_STARTS:
        engine.context.learn_many(ops, labels, texts, run)
        return engine.value_of(ops[-1], labels[-1])
    for line, *rule in zip(run.lines[:-1], ops, labels, joiners, texts, strict=False):
        if not _learn_directly(engine.context, line, *rule):
            _run_line(engine, line, dialect)
    return _run_line(engine, run.lines[-1], dialect)  # for its value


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


def _run_line(engine: Engine, line: Line, dialect: Dialect) -> Unboxed | None:
    shapes = None if engine.tracer else engine.shapes.get(dialect)
    return _run_part(engine, parse_statement(line, dialect, shapes), dialect, None)
