"""Finding invariants in the learned traces, as Declare miners and log skeletons do, and dropping those that follow.

An invariant's strength is the log of how many times rarer a breach is than if the events were independent.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from semdb.sequences import tuning
from semdb.sequences.conformance import invariants as kinds
from semdb.sequences.conformance.invariants import ANY, Constraint, Facts, Invariant, Kind
from semdb.sequences.data.log import Log
from semdb.sequences.rules import Rule
from semdb.store.arrays import run_starts
from semdb.tabular.durations import rounded_up
from semdb.values.vectors import Floats, Ints


def strength(by_chance: Any, exceptions: Any) -> Any:
    """The log of how many times fewer the `exceptions` are than the breaches that chance would bring."""
    return np.log((by_chance + 1) / (exceptions + 1))


def breaches_by_chance(invariant: Invariant) -> float:
    """The share of its support that would break it if the events were independent. It undoes `strength`."""
    return float(np.exp(invariant.strength) * (invariant.exceptions + 1) - 1) / max(invariant.support, 1)


def left_out(invariant: Invariant) -> float:
    """Its strength for a learned trace that breaks it, had that one not been learned."""
    return invariant.strength + float(np.log((invariant.exceptions + 1) / max(invariant.exceptions, 1)))


def _found(kind: Kind, events: Any, others: Any, support: Any, exceptions: Any, by_chance: Any) -> Iterator[Invariant]:
    """Those of these arrays of candidates that could matter, even if only with one exception less."""
    columns = [
        x.ravel() for x in np.broadcast_arrays(events, others, strength(by_chance, exceptions), support, exceptions)
    ]
    could = strength(by_chance, np.maximum(exceptions - 1, 0)) > tuning.LEAST_STRENGTH
    kept = np.broadcast_to(
        could & (exceptions <= tuning.MOST_EXCEPTIONS * support + 1), np.broadcast(events, others).shape
    )
    rows = zip(*(column[kept.ravel()].tolist() for column in columns), strict=True)
    for event, other, its_strength, its_support, its_exceptions in rows:
        if kind.other != "event" or event != other:
            yield Rule((), Constraint(kind, event, other), its_support, its_exceptions, its_strength)


def of_traces(log: Log) -> list[Invariant]:
    """The candidate invariants on the order and counts of events.

    Within each kind the nearest events come first, which is the order in which `pruned` keeps them.
    """
    weights, sizes = log.counts, np.diff(log.starts)
    pairs = np.unique(np.arange(len(sizes), dtype=np.int64).repeat(sizes) << 32 | log.tokens[1:])
    spread = np.bincount(pairs & 0xFFFFFFFF, weights[pairs >> 32])[1:]
    tokens = np.argsort(-spread, kind="stable")[: min(tuning.WATCHED_EVENTS, np.count_nonzero(spread))] + 1
    words = np.array([ANY, *(log.words[token] for token in tokens.tolist())], object)
    facts = Facts(*map(np.concatenate, zip(*Facts.of(log, {x: n for n, x in enumerate(words)}), strict=True)))
    total, holds = weights.sum(), facts.counts > 0
    support, share = weights @ holds, weights @ holds / total
    early, late, unequal, gaps = (np.zeros((len(words),) * 2) for _ in range(4))
    for n in range(1, len(words)):
        rows = np.flatnonzero(holds[:, n])
        count, first, last = (array[rows] for array in facts)
        early[n], late[n] = weights[rows] @ (first[:, [n]] < first), weights[rows] @ (last[:, [n]] > last)
        unequal[n] = weights[rows] @ (count[:, [n]] != count)
        gaps[n] = weights[rows] @ (np.abs(first[:, [n]] - first) * (count > 0))
    both = (holds.T * weights) @ holds
    gaps /= np.maximum(both, 1e-9)
    varies = weights @ (facts.counts > 1)
    a, b, of_a = words[1:, None], words[None, 1:], support[1:, None]
    alone, unordered = (support[:, None] - both)[1:, 1:], of_a * (1 - share[1:] / 2)
    either = of_a + support[1:] - both[1:, 1:]
    paired = [
        *_found(kinds.AFTER, a, b, of_a, early[1:, 1:], unordered),
        *_found(kinds.LEADS, a, b, of_a, late[1:, 1:], unordered),
        *_found(
            kinds.AS_OFTEN,
            a,
            b,
            either,
            unequal[1:, 1:] + alone.T,
            np.triu(np.minimum.outer(varies, varies)[1:, 1:] / 2),
        ),
        *_found(kinds.WITH, a, b, of_a, alone, of_a * (1 - share[1:])),
    ]
    column = {word: number for number, word in enumerate(words)}

    def kind_and_gap(invariant: Invariant) -> tuple[int, float]:
        kind, event, other = invariant.consequent
        return list(kinds.KINDS).index(kind.op), gaps[column[event], column[other]]

    paired.sort(key=kind_and_gap)
    events, nothing = words[1:], np.full(len(words) - 1, None)
    found = [
        *_found(kinds.FIRST, events, nothing, total, weights @ (facts.first[:, 1:] > 0), total / 2),
        *_found(kinds.LAST, events, nothing, total, weights @ (facts.last[:, 1:] < facts.last[:, :1]), total / 2),
        *paired,
        *_found(kinds.NEVER_WITH, a, b, either, both[1:, 1:], np.triu(of_a * share[1:])),
    ]
    for word, counts in zip(words, facts.counts.T, strict=True):
        found += _bounds_of_count(word, counts, weights)
    return found


def _bounds_of_count(word: str, counts: Ints, weights: Floats) -> Iterator[Invariant]:
    values, inverse = np.unique(counts, return_inverse=True)
    with_value, total = np.bincount(inverse, weights), weights.sum()
    support, aside = with_value[values > 0].sum(), max(tuning.OUTLIER_SHARE * total, 1)
    lowest = values[np.searchsorted(with_value.cumsum(), aside, "right").clip(max=len(values) - 1)]
    if with_value[values == lowest].sum() < max(
        tuning.FIRM_COUNT_TRACES, total / 10
    ):  # the edge of a spread, which chance will pass
        lowest = (lowest + 1) // 2
    if word and lowest:
        yield from _found(kinds.AT_LEAST, np.array([word]), lowest, total, with_value[values < lowest].sum(), total / 2)
    at = (
        len(values)
        - 1
        - np.searchsorted(with_value[::-1].cumsum(), max(tuning.OUTLIER_SHARE * support, 1), "right").clip(
            max=len(values) - 1
        )
    )
    if word and values[at] and with_value[at] >= max(tuning.FIRM_COUNT_TRACES, support / 10):
        most = 2 * values[at] - 1  # once stays once
        yield from _found(kinds.AT_MOST, np.array([word]), most, support, with_value[values > most].sum(), support / 4)
    loose = int(tuning.LOOSE_COUNT_FACTOR * values[at] + 10)
    yield from _found(kinds.AT_MOST, np.array([word]), loose, support, with_value[values > loose].sum(), total / 8)


def of_events(cases: Log) -> list[Invariant]:
    """How long each event takes to come, and the values that its attributes have."""
    tokens, waits, found = cases.tokens, cases.waits(), list[Invariant]()
    order = np.argsort(tokens, kind="stable")
    groups = sorted(np.split(order, run_starts(tokens[order])[1:])[1:], key=len, reverse=True)[: tuning.WATCHED_EVENTS]
    positions_of: dict[str, Ints] = {cases.words[tokens[positions[0]]]: positions for positions in groups}
    timed = {event: np.sort(waits[positions][waits[positions] >= 0]) for event, positions in positions_of.items()}
    timed = {event: known for event, known in timed.items() if len(known) >= tuning.FEWEST_WAITS}
    overall = _bound_of_wait(np.sort(np.concatenate(list(timed.values()))), np.inf) if timed else np.inf
    for event, known in timed.items():
        bound = rounded_up(_bound_of_wait(known, overall))
        found += _found(kinds.UNDER, np.array([event]), bound, len(known), (known >= bound).sum(), len(known) / 2)
    for name in cases.attributes:
        found += _values_allowed(cases, name, positions_of)
    return found


def _bound_of_wait(waits: Floats, overall: float) -> float:
    """Beyond the longest of these sorted waits but for outliers, by as much as their tail is heavy (Hill, 1975).

    The tail of a few waits is unsure, so it is not followed past the `overall` bound, of all events together.
    """
    tail = np.log(np.maximum(waits[: -max(int(tuning.OUTLIER_SHARE * len(waits)), 1)][-tuning.TAIL_WAITS :], 1))
    longest, room = np.exp(tail[-1]), min(tuning.WAIT_RARITY ** (tail[1:] - tail[0]).mean(), tuning.MOST_WAIT_FACTOR)
    return float(max(min(room * longest, overall), tuning.LEAST_WAIT_FACTOR * longest))


def _values_allowed(cases: Log, name: str, positions_of: dict[str, Ints]) -> Iterator[Invariant]:
    """For any event, and for those that have fewer. A value counts once in a case, as its events go together."""
    (values, codes), starts = cases.attributes[name], cases.starts
    keys = starts.searchsorted(np.arange(len(codes)), "right").astype(np.int64) * len(values) + codes
    pairs = np.unique(keys[codes > 0])
    is_of_case = len(pairs) <= (1 + tuning.MOST_EXCEPTIONS) * len(np.unique(pairs // len(values)))
    overall = np.bincount(pairs % len(values), minlength=len(values))[1:]
    for event, held in [
        (ANY, pairs),
        *((event, np.unique(keys[positions])) for event, positions in positions_of.items()),
    ]:
        counts = np.bincount(held % len(values), minlength=len(values))[1:]
        others = overall[counts == 0].sum() / max(overall.sum(), 1)
        once, seen = (counts == 1).sum(), counts.sum()  # Good and Turing: so often will a value be new
        power = float(strength(seen * max(others, tuning.LEAST_WRONG_VALUE), once))
        if power > tuning.LEAST_STRENGTH and (event == ANY or others > tuning.CASE_ATTRIBUTE_SHARE * is_of_case):
            allowed = tuple(values[n + 1] for n in np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)])
            yield Rule((), Constraint(kinds.ONLY, event, (name, allowed)), float(seen), float(once), power)


def without_rarest(invariant: Invariant) -> Invariant:
    """As it would be for a trace that alone has one of an attribute's values."""
    constraint = invariant.consequent
    if constraint.kind is not kinds.ONLY:
        return invariant
    name, values = constraint.other
    common = values[: len(values) - int(invariant.exceptions)]
    return invariant._replace(consequent=constraint._replace(other=(name, common)))


class _Closure:
    """What follows from the implications so far. Node 0 is ANY, which every trace holds."""

    def __init__(self, size: int) -> None:
        self.implies = np.eye(size, dtype=bool)

    def add(self, a: int, b: int) -> bool:
        """Tell whether it was new."""
        if is_new := not self.implies[a, b]:
            self.implies[self.implies[:, a]] |= self.implies[b]
        return is_new


def pruned(found: list[Invariant]) -> list[Invariant]:
    """The invariants without those that the others imply, so that the same traces break one of them."""
    constraints = [invariant.consequent for invariant in found]
    events = dict.fromkeys(
        [ANY, *(x.event for x in constraints), *(x.other for x in constraints if x.kind.other == "event")]
    )
    number = {word: n for n, word in enumerate(events)}
    present, before, later, equal = (_Closure(len(number)) for _ in range(4))
    present.implies[:, 0] = True
    excluded = np.zeros_like(present.implies)
    most: dict[str, int] = {}
    once = {x.event for x in constraints if x.kind is kinds.AT_MOST and x.other == 1}
    openers = once & {x.event for x in constraints if x.kind is kinds.FIRST}  # all that occurs follows these

    def is_needed(x: Constraint) -> bool:
        a, b = number[x.event], number[x.other] if x.kind.other == "event" else 0
        if x.kind in (kinds.FIRST, kinds.LAST):
            (before if x.kind is kinds.FIRST else later).implies[:, a] = True
            return present.add(0, a) | True
        if x.kind is kinds.LEADS and x.event in openers and present.implies[0, b]:
            return False
        if x.kind in (kinds.AFTER, kinds.LEADS):
            return (before if x.kind is kinds.AFTER else later).add(a, b) and present.add(a, b) | True
        if x.kind is kinds.AS_OFTEN:
            return equal.add(a, b) and equal.add(b, a) | present.add(a, b) | present.add(b, a) | True
        if x.kind is kinds.AT_LEAST:
            return present.add(0, a) or x.other > 1
        if x.kind is kinds.WITH:
            return present.add(a, b)
        if x.kind is kinds.NEVER_WITH and not excluded[a, b]:
            excluded[...] |= (apart := np.outer(present.implies[:, a], present.implies[:, b])) | apart.T
            return True
        if x.kind is kinds.AT_MOST:
            return bool(most.setdefault(x.event, x.other) == x.other)
        return x.kind is not kinds.NEVER_WITH

    order = [kinds.FIRST, kinds.LAST, kinds.AFTER, kinds.LEADS, kinds.AS_OFTEN, kinds.AT_LEAST, kinds.WITH]
    found = sorted(found, key=lambda x: order.index(x.consequent.kind) if x.consequent.kind in order else len(order))
    return [invariant for invariant in found if is_needed(invariant.consequent)]
