"""Writes rules as queries over a model's cases: one for what a rule's support counts, and one for its exceptions."""

import calendar
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from semdb.rules import AmongLatest, AnyOrder, Condition, EndsWith, HasValue
from semdb.sequences.conformance.invariants import kinds
from semdb.sequences.conformance.invariants.constraints import Constraint, Kind
from semdb.sequences.conformance.invariants.profiles import ANY
from semdb.sequences.data.families import MEMORY
from semdb.sequences.outlook.features import AfterAnyEvent, FeatureKind, FeatureTest, Silent
from semdb.sequences.settings import END, LATEST
from semdb.sequences.stored.cases import moments
from semdb.values import escape
from semdb.values.durations import duration_label

CASE, EVENT = "|?c>", "|?e>"
ENDED = f"is-open {CASE} => |no>"
_OF_CASE = f"case {EVENT} => {CASE}"
_SO_FAR = f"events-so-far {EVENT}"
_MOST_CONDITIONS = 80  # of a pattern in one query, which may have 100 in all
_MOST_SPELLED = 5  # events that are named one by one, where more are a range

Operators = Mapping[str, str]  # the operator of each attribute, by its name


class NoQuery(Exception):
    """No query can list what a rule counts. Its text says why."""


class Queries(NamedTuple):
    """Two queries, each of which gives one ket for each case or event that a figure counts."""

    support: str
    exceptions: str


def _queries(subject: str, applies: list[str], is_broken: list[str]) -> Queries:
    return Queries(*(f"clean {subject} where {', '.join(each)}" for each in (applies, applies + is_broken)))


def ket(text: str) -> str:
    return f"|{escape(text)}>"


def duration(seconds: float) -> str:
    return f"|{duration_label(seconds)}>"


def began_since(time: float) -> str:
    return f"start-time {CASE} >= |{moments(np.array([time]))[0]}>"


def _any_of(texts: Iterable[str]) -> str:
    return " + ".join(map(ket, texts))


def _is(variable: str, event: str) -> str:
    return f"activity {variable} => {'|?x>' if event == ANY else ket(event)}"


def _back(events: int) -> str:
    """The event so many before the one in question."""
    if events > 1:
        return f"inverse-next-event^{events} {EVENT}"
    return f"inverse-next-event {EVENT}" if events else EVENT


# Rules on what comes next


def of_next(conditions: Iterable[Condition], follower: str, of_cases: list[str], operators: Operators) -> Queries:
    """The events after which the conditions held, or the cases if they ask only for the start.

    The exceptions are those that `follower` did not come next in. `of_cases` says which cases are counted.
    """
    conditions = tuple(conditions)
    expected = ket(follower) if follower else f"|{END}>"
    begins_otherwise = [
        f"events {CASE} => {EVENT}",
        f"event-number {EVENT} => |1>",
        f"not activity {EVENT} => {expected}",
    ]
    at_starts = _queries(CASE, of_cases or [f"is-open {CASE} => |?open>"], begins_otherwise)
    if conditions == (EndsWith((), at_start=True),):
        return at_starts
    applies = [*_all_conditions(conditions, operators), f"next-activity {EVENT} => |?next>", *_in_cases(of_cases)]
    after_events = _queries(EVENT, applies, [f"not next-activity {EVENT} => {expected}"])
    if conditions == (EndsWith(()),):  # "after anything" also holds before a case's first event
        return Queries(*(f"({one}) + ({other})" for one, other in zip(at_starts, after_events, strict=True)))
    return after_events


def of_basis(
    conditions: Iterable[Condition], known: list[str], is_broken: str, of_cases: list[str], operators: Operators
) -> Queries:
    """The events after which a case met the conditions of an outlook, and what came of it is `known`."""
    applies = [*_all_conditions(conditions, operators), f"next-event {EVENT} => |?next>", _OF_CASE, *known, *of_cases]
    return _queries(EVENT, applies, [is_broken])


def _in_cases(of_cases: list[str]) -> list[str]:
    return [_OF_CASE, *of_cases] if of_cases else []


def _all_conditions(conditions: Iterable[Condition], operators: Operators) -> list[str]:
    return list(dict.fromkeys(text for condition in conditions for text in _conditions(condition, operators)))


def _conditions(condition: Condition, operators: Operators) -> list[str]:
    """One condition of a rule, as those of a query about the last event so far."""
    match condition:
        case EndsWith():
            return _ending(condition)
        case AnyOrder():
            return _any_order(condition)
        case HasValue(attribute, value):
            return [f"{LATEST}{operators[attribute]} {EVENT} => {ket(value)}"]
        case AmongLatest(_, since):
            return [_OF_CASE, began_since(since)]
        case FeatureTest():
            return _feature_test(condition, operators)
        case Silent(seconds):
            return [f"wait |?next> > {duration(seconds)}"]
        case AfterAnyEvent():
            return []
    raise NoQuery("its figures are no plain count of learned cases")


def _ending(ending: EndsWith) -> list[str]:
    length, links = len(ending.pattern), []
    for back, allowed in enumerate(reversed(ending.pattern)):
        if len(allowed) == 1:
            links.append(f"activity {_back(back)} => {ket(allowed[0])}")
        elif allowed:
            links.append(f"do-you-know intersection(activity {_back(back)}, {_any_of(allowed)})")
    conditions = _fitted(links)[::-1]
    if ending.at_start:
        return [*conditions, f"event-number {EVENT} => |{length}>"]
    return [*conditions, f"event-number {EVENT} >= |{length}>"] if length and not ending.pattern[0] else conditions


def _any_order(condition: AnyOrder) -> list[str]:
    events, length = condition
    if length is None or length > _MOST_SPELLED:
        last_events = f"select[-{length},-1] {_SO_FAR}" if length else _SO_FAR
        enough = f">= |{length}>" if length else f"< |{MEMORY}>"
        has_each = [f"activity {last_events} => {ket(event)}" for event in events]
        return [
            f"event-number {EVENT} {enough}",
            f"how-many activity {last_events} == |{len(events)}>",
            *_fitted(has_each),
        ]
    variables = [f"|?x{number}>" for number in range(1, length + 1)]
    conditions = []
    for back, variable in enumerate(variables):
        conditions += [f"activity {_back(back)} => {variable}", f"{_any_of(events)} => {variable}"]
    return [*conditions, f"(how-many |?x> where {' + '.join(variables)} => |?x>) == |{len(events)}>"]


def _fitted(conditions: list[str]) -> list[str]:
    """The conditions, with those that one query has no room for in queries of their own."""
    first, *others = (conditions[at : at + _MOST_CONDITIONS] for at in range(0, len(conditions) + 1, _MOST_CONDITIONS))
    return [*first, *(f"(|yes> where {', '.join(part)})" for part in others if part)]


def _feature_test(test: FeatureTest, operators: Operators) -> list[str]:
    kind, about, value, holds = test
    negation, side = ("", ">") if holds else ("not ", "<=")
    match kind:
        case FeatureKind.EVENT if value:
            return [f"{negation}activity {_back(about)} => {ket(value)}"]
        case FeatureKind.EVENT:  # the start
            return [f"event-number {EVENT} {'<=' if holds else '>'} |{about}>"]
        case FeatureKind.LENGTH:
            return [f"event-number {EVENT} {side} |{value}>"]
        case FeatureKind.ELAPSED:
            return [f"(time {EVENT} -- start-time {CASE}) {side} {duration(value)}"]
        case FeatureKind.WAIT if holds:
            return [f"wait {EVENT} > {duration(value)}"]
        case FeatureKind.WAIT:  # a first event is reached at once
            return [f"(wait {EVENT} <= {duration(value)}) || (time {EVENT} == start-time {CASE})"]
        case FeatureKind.HOUR:
            return [f"hour-of time {EVENT} {side} |{value}>"]
        case FeatureKind.WEEKDAY:
            days = calendar.day_name[value + 1 :] if holds else calendar.day_name[: value + 1]
            return [f"weekday-of time {EVENT} => |?day>", f"{_any_of(days)} => |?day>"]
        case FeatureKind.COUNT if value:
            count = f"(how-many |?n> where {_SO_FAR} => |?n>, activity |?n> => {ket(about)})"
            return [f"{count} {side} |number: {value}>"]
        case FeatureKind.COUNT:
            return [f"{negation}activity {_SO_FAR} => {ket(about)}"]
        case FeatureKind.ATTRIBUTE:
            latest = f"{LATEST}{operators[about]} {EVENT}"
            is_value = f"{latest} => {ket(value)}"
            return [is_value] if holds else [f"do-you-know {latest}", f"not {is_value}"]


# Invariants


def _count(event: str) -> str:
    return f"(how-many |?n> where events {CASE} => |?n>, {_is('|?n>', event)})"


def of_invariant(constraint: Constraint, operators: Operators) -> Queries:
    """The cases that it applies to or, for a wait, the events."""
    kind, event, other = constraint
    has_event = [f"events {CASE} => {EVENT}", _is(EVENT, event)]
    match kind:
        case kinds.WaitBound():
            applies = [_is(EVENT, event), f"wait {EVENT} >= |0 seconds>"]
            return _queries(EVENT, applies, [f"wait {EVENT} >= {duration(other)}"])
        case kinds.AllowedValues():
            name, values = other
            is_other = f"not {_any_of(values)} => |?v>"
            return _queries(CASE, [*has_event, f"{operators[name]} {EVENT} => |?v>"], [is_other])
        case kinds.Init():
            return _queries(CASE, [ENDED], [has_event[0], f"event-number {EVENT} => |1>", f"not {_is(EVENT, event)}"])
        case kinds.End():
            return _queries(CASE, [ENDED], [f"not outcome {CASE} => {ket(event)}"])
        case kinds.Existence():
            return _queries(CASE, [ENDED], [f"{_count(event)} < |number: {other}>"])
        case kinds.Absence() if event == ANY:
            return _queries(CASE, [ENDED], [f"how-many events {CASE} > |number: {other}>"])
        case kinds.Absence():
            applies = [ENDED, f"activity events {CASE} => ?times {ket(event)}"]
            return _queries(CASE, applies, [f"|?times> > |{other}>"])
    with_event, has_other = [ENDED, *has_event], f"activity events {CASE} => {ket(other)}"
    with_either = [ENDED, f"{ket(event)} + {ket(other)} => |?x>", f"activity events {CASE} => |?x>"]
    is_before = f"activity inverse-later-event {EVENT} => {ket(other)}"
    conditions: dict[type[Kind], tuple[list[str], list[str]]] = {
        kinds.Precedence: (with_event, [f"not {is_before}"]),
        kinds.Response: (with_event, [f"not activity later-event {EVENT} => {ket(other)}"]),
        kinds.RespondedExistence: (with_event, [f"not {has_other}"]),
        kinds.NotSuccession: (with_event, [is_before]),
        kinds.NotCoExistence: (with_either, [*has_event, has_other]),
        kinds.Equivalence: (with_either, [f"{_count(event)} != {_count(other)}"]),
    }
    return _queries(CASE, *conditions[type(kind)])
