"""The queries that list what is behind a rule's figures: the cases or events of its support, and its exceptions."""

from collections.abc import Mapping
from typing import NamedTuple

from semdb.rules import IfThen
from semdb.sequences.conformance.invariants import kinds
from semdb.sequences.conformance.invariants.constraints import Constraint, Kind
from semdb.sequences.conformance.invariants.profiles import ANY
from semdb.tabular.durations import duration_text
from semdb.values import escape

_CASE, _EVENT = "|?c>", "|?e>"
_ENDED = f"is-open {_CASE} => |no>"  # open cases are not counted until they end


class Queries(NamedTuple):
    """Two queries, each of which gives one ket for each case or event that a figure counts."""

    support: str
    exceptions: str


def _queries(subject: str, applies: list[str], is_broken: list[str]) -> Queries:
    return Queries(*(f"clean {subject} where {', '.join(each)}" for each in (applies, applies + is_broken)))


def _ket(text: str) -> str:
    return f"|{escape(text)}>"


def _is(variable: str, event: str) -> str:
    return f"activity {variable} => {'|?x>' if event == ANY else _ket(event)}"


def _is_first(variable: str) -> str:
    return f"not next-event |?earlier> => {variable}"


def _count(event: str) -> str:
    return f"(how-many |?n> where events {_CASE} => |?n>, {_is('|?n>', event)})"


def of_if_then(rule: IfThen) -> Queries:
    """The events at which its pattern ends, or the cases if that is only their start."""
    [ending] = rule.conditions
    expected = max(rule.consequent.counts, key=rule.consequent.counts.__getitem__)
    if not ending.pattern:
        return _queries(
            _CASE, [_ENDED], [f"events {_CASE} => {_EVENT}", _is_first(_EVENT), f"not {_is(_EVENT, expected)}"]
        )
    variables = [*(f"|?e{number}>" for number in range(1, len(ending.pattern))), _EVENT]
    applies = [_is_first(variables[0])] if ending.at_start else []
    for at, (variable, [event]) in enumerate(zip(variables, ending.pattern, strict=True)):
        applies += [f"next-event {variables[at - 1]} => {variable}"] if at else []
        applies.append(_is(variable, event))
    other = f"not activity next-event {_EVENT} => {_ket(expected)}" if expected else f"next-event {_EVENT} => |?next>"
    return _queries(_EVENT, [*applies, f"is-open case {_EVENT} => |no>"], [other])


def of_invariant(constraint: Constraint, operators: Mapping[str, str]) -> Queries:
    """The cases that it applies to or, for a wait, the events. `operators` has that of each attribute, by its name."""
    kind, event, other = constraint
    has_event = [f"events {_CASE} => {_EVENT}", _is(_EVENT, event)]
    match kind:
        case kinds.WaitBound():
            applies = [_is(_EVENT, event), f"wait {_EVENT} >= |0 seconds>"]
            return _queries(_EVENT, applies, [f"wait {_EVENT} >= |{duration_text(other)}>"])
        case kinds.AllowedValues():
            name, values = other
            is_other = f"not {' + '.join(map(_ket, values))} => |?v>"
            return _queries(_CASE, [*has_event, f"{operators[name]} {_EVENT} => |?v>"], [is_other])
        case kinds.Init():
            return _queries(_CASE, [_ENDED], [has_event[0], _is_first(_EVENT), f"not {_is(_EVENT, event)}"])
        case kinds.End():
            return _queries(_CASE, [_ENDED], [f"not outcome {_CASE} => {_ket(event)}"])
        case kinds.Existence():
            return _queries(_CASE, [_ENDED], [f"{_count(event)} < |number: {other}>"])
        case kinds.Absence() if event == ANY:
            return _queries(_CASE, [_ENDED], [f"how-many events {_CASE} > |number: {other}>"])
        case kinds.Absence():
            applies = [_ENDED, f"activity events {_CASE} => ?times {_ket(event)}"]
            return _queries(_CASE, applies, [f"|?times> > |{other}>"])
    with_event, has_other = [_ENDED, *has_event], f"activity events {_CASE} => {_ket(other)}"
    with_either = [_ENDED, f"{_ket(event)} + {_ket(other)} => |?x>", f"activity events {_CASE} => |?x>"]
    is_before = f"activity inverse-later-event {_EVENT} => {_ket(other)}"
    conditions: dict[type[Kind], tuple[list[str], list[str]]] = {
        kinds.Precedence: (with_event, [f"not {is_before}"]),
        kinds.Response: (with_event, [f"not activity later-event {_EVENT} => {_ket(other)}"]),
        kinds.RespondedExistence: (with_event, [f"not {has_other}"]),
        kinds.NotSuccession: (with_event, [is_before]),
        kinds.NotCoExistence: (with_either, [*has_event, has_other]),
        kinds.Equivalence: (with_either, [f"{_count(event)} != {_count(other)}"]),
    }
    return _queries(_CASE, *conditions[type(kind)])
