"""What a user has said of a model's cases: the events that end them, and for how long they are kept."""

from collections.abc import Collection
from datetime import timedelta

import numpy as np

from semdb.errors import SemdbError, did_you_mean, quoted
from semdb.language.engine import Engine
from semdb.packages import MODEL
from semdb.sequences.conformance.invariants import in_force
from semdb.sequences.conformance.invariants.kinds import End
from semdb.sequences.data.updates import CasePolicy
from semdb.sequences.stored.learned import Learned
from semdb.store.context import Context
from semdb.store.rules import Named
from semdb.tabular.durations import parse_duration, seconds_of
from semdb.values import Sequence, escape, fresh, unescape
from semdb.values.superposition import adopt

ENDINGS, PERIOD = "cases-end-with", "cases-kept-for"  # operators of rules of the model
POLICY_OPERATORS = ENDINGS, PERIOD, End.op


def policy_of(context: Context) -> CasePolicy:
    """The policy that a context's rules state. A written `comes-last` rule names an ending too."""
    constraints = (invariant.consequent for invariant in in_force(context, []))
    endings = {*_labels(context, ENDINGS), *(each.event for each in constraints if each.kind.op == End.op)}
    try:
        periods = [_checked_period(parse_duration(label)) for label in _labels(context, PERIOD)]
    except SemdbError as error:
        raise context.fault(PERIOD, MODEL, f"is refused: {error}") from None
    return CasePolicy(frozenset(endings), max(periods, default=None))


def state_policy(engine: Engine, ends_with: str | Collection[str], keep: str | float | timedelta | None) -> None:
    """Write whichever of the two is given as a rule of the current model, in place of what it said before."""
    endings = [ends_with] if isinstance(ends_with, str) else list(ends_with)
    if "" in endings:
        raise SemdbError("the event that cases end with needs a name")
    if endings:
        engine.learn(ENDINGS, MODEL, Sequence([adopt({escape(str(event)): 1.0 for event in endings})]))
    if (seconds := seconds_of(keep)) is not None:
        _checked_period(seconds)
        engine.learn(PERIOD, MODEL, fresh(keep.strip() if isinstance(keep, str) else f"{seconds:f} seconds"))


def copy_policy(source: Context, target: Context) -> None:
    """Give a model another's rules on its cases. Where both have one, they must agree."""
    for op in (ENDINGS, PERIOD):
        if (rule := source.get(op, MODEL)) is None:
            continue
        if target.get(op, MODEL) not in (None, rule):
            raise SemdbError(f"both models have a rule {op} |{MODEL}>, and they differ; unlearn one")
        target.learn(op, MODEL, rule, Named(source.origin(op, MODEL)))


def check_policy(learned: Learned, ends_with: str | Collection[str], has_period: bool) -> None:
    """Refuse what was just stated if it cannot apply: an ending that no case has, or a period without times."""
    cases = learned.kept_cases
    for event in map(str, [ends_with] if isinstance(ends_with, str) else ends_with):
        if not len(cases):
            raise SemdbError("only the cases of an event log can be open; a line of text has always ended")
        if event not in cases.words:
            hint = did_you_mean(event, cases.words)
            raise SemdbError(f"cases cannot end with {quoted(event)}, as none has that event{hint}")
    if has_period and np.isnan(cases.timestamps).all():
        raise SemdbError("to keep a period, a model needs an event log with times")


def _labels(context: Context, op: str) -> list[str]:
    rule = context.get(op, MODEL)
    if rule is None:
        return []
    if not isinstance(rule, Sequence):
        raise context.fault(op, MODEL, "must be plain kets, and not a stored rule")
    return [unescape(label) for label in rule.flatten()]


def _checked_period(seconds: float) -> float:
    if not 0 < seconds < 1e12:
        raise SemdbError("the period to keep must be longer than 0, such as '90 days'")
    return seconds
