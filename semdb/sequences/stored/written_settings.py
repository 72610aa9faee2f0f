"""Edits of a model's settings and codes. Each is checked where it is made, and the stored rules follow it."""

import re

from semdb.errors import SemdbError
from semdb.language.engine import Engine
from semdb.language.parser import parse_body
from semdb.language.statements import compile_stored
from semdb.packages import MODEL
from semdb.sequences.reading import Known, log_settings
from semdb.sequences.settings import (
    ENCODE,
    PART,
    SESSION,
    TOKEN_ENCODER,
    WAKE,
    WINDOW,
    ModelSettings,
    grouping_of,
    has_body,
)
from semdb.sequences.stored.codes import codes_of, untaught_encoder
from semdb.store.context import Context
from semdb.store.rules import Named, StoredRule
from semdb.values import unescape

_COLUMN_SIZE_IN_WAKE = re.compile(r"append-column\[(\d+)\]")


def take_settings(engine: Engine, context: Context, as_they_are: bool) -> None:
    """Refuse a faulty setting or code, and bring the stored rules in line with the settings.

    It does nothing until one of them changes again. `as_they_are` lets those that the context has now pass unchecked.
    """

    def take() -> None:
        if _is_being_typed(context):
            return
        if as_they_are:
            _adapt_wake(engine, context, None)
            return
        settings = ModelSettings.of(context)
        _check_codes(context, settings)
        _check_grouping(context)
        _add_step_rules(engine, context, settings)
        _adapt_wake(engine, context, settings.column_size)

    context.derived(take_settings, (*ModelSettings.operators(), PART, ENCODE, SESSION, WINDOW), take, computed=False)


def learn_body(engine: Engine, context: Context, op: str, body: str, origin: str) -> None:
    """Learn `op |*> #=> body`."""
    parsed = parse_body(body, origin, 1, multiline=False)
    context.learn(op, "*", compile_stored(engine, op, None, "#=>", parsed, {}), Named(origin))


def _is_being_typed(context: Context) -> bool:
    """Whether a model's file is being given to the console line by line, and has not got to its stored rules."""
    return context.get("step-1", "*") is None and context.get(WAKE, "*") is None


def _check_codes(context: Context, settings: ModelSettings) -> None:
    codes = codes_of(context)
    if encoder := codes.encoder:
        sizes = {"on-bits": encoder.on_bits, "total-bits": max(encoder.size, 2 * encoder.on_bits)}
        for (op, size), written in zip(sizes.items(), (settings.on_bits, settings.total_bits), strict=True):
            if written != size:
                raise context.fault(op, MODEL, f"must be {size}, as the model's encoder sets it")
    for label in context.table(ENCODE).slots:
        codes.bits(unescape(label))  # raises if it is faulty


def _check_grouping(context: Context) -> None:
    session, window = grouping_of(context)
    for op, its_session, its_window in ((SESSION, session, None), (WINDOW, None, window)):
        try:
            log_settings(its_session, its_window, Known())
        except SemdbError as error:
            raise context.fault(op, MODEL, f"is refused: {error}") from None


def _add_step_rules(engine: Engine, context: Context, settings: ModelSettings) -> None:
    bodies = settings.bodies()
    for step in range(settings.steps, 0, -1):
        if context.get(op := f"step-{step}", "*") is not None:
            break
        learn_body(engine, context, op, bodies[op], context.origin("steps", MODEL))


def _adapt_wake(engine: Engine, context: Context, column_size: int | None) -> None:
    """`wake` has the column size and the source of codes in its body. One that the user has rewritten stays."""
    rule = context.get(WAKE, "*")
    found = _COLUMN_SIZE_IN_WAKE.search(rule.lines[0]) if isinstance(rule, StoredRule) else None
    if not found:
        return
    old = ModelSettings(column_size=int(found[1]))
    asks_encoder = context.get(PART, TOKEN_ENCODER) is not None and not untaught_encoder(context)
    body = ModelSettings(column_size=column_size or old.column_size).wake_body(asks_encoder)
    is_stock = any(has_body(context, WAKE, old.wake_body(with_encoder)) for with_encoder in (False, True))
    if is_stock and not has_body(context, WAKE, body):
        learn_body(engine, context, WAKE, body, context.origin("column-size", MODEL))
