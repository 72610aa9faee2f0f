"""How an open case will go on and end, and when: what came of the past cases that stood as it does."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from semdb.errors import SemdbError, did_you_mean, quoted
from semdb.sequences.cases import Cases
from semdb.sequences.limits import sample
from semdb.sequences.lines import Batch
from semdb.sequences.situations import Features, Rule, Tree
from semdb.tabular.durations import duration_text
from semdb.values.vectors import Floats, Ints

MOST_EVENTS = 300_000  # of the latest cases, which are those that are consulted
INTERVAL = 0.1, 0.9
# For each tree, the fewest situations in a rule and the evidence for a condition. Chosen on three public process logs.
_PATH, _NEXT, _REMAINING = (10, 16.0), (20, 12.0), (30, 25.0)
_COMPARED, _LONGEST_COMPARED = 300, 500  # rests, and their events, in finding the most typical
_FEWEST_WAITED = 10
_EXAMPLES, _SHOWN = 3, 5


class Basis(NamedTuple):
    """The rule behind an answer, how many past situations met it, and the latest cases among them."""

    rule: str
    support: int
    cases: tuple[str, ...]


@dataclass
class Outlook:
    """It supposes that the case goes on. Times are in seconds, and are None if the model has learned none."""

    rest: list[str]  # the most typical
    outcome: str  # the likeliest last event
    outcomes: dict[str, float]
    chances: dict[str, float] = field(default_factory=dict)  # that each event asked about still happens
    next_seconds: float | None = None  # medians
    remaining_seconds: float | None = None
    remaining_low: float | None = None  # with `remaining_high`, an 80% interval
    remaining_high: float | None = None
    late: float | None = None  # the chance of missing the deadline
    because: dict[str, Basis] = field(default_factory=dict)  # for "rest", "next" and "remaining"


class Past:
    """The finished cases, or for a model without times its lines."""

    def __init__(self, cases: Cases, lines: Batch, last_only: bool = False) -> None:
        """With `last_only`, a rule has no other condition than the last event."""
        rows, doubt = np.flatnonzero(~cases.is_open), math.inf if last_only else 1.0
        if cases.sizes[rows].sum() < lines.lines.size() / 2:  # most was learned without times
            cases = _as_cases(lines)
        else:
            rows = rows[np.nan_to_num(cases.times[cases.batch.lines.starts[rows]]).argsort(kind="stable")]
            latest = int(cases.sizes[rows][::-1].cumsum().searchsorted(MOST_EVENTS))
            cases = cases.take(rows[-max(latest, 1) :])
        tokens, starts = cases.batch.lines.tokens, cases.batch.lines.starts
        self._cases, self._features = cases, Features(cases)
        self._places = places = np.flatnonzero((tokens[:-1] > 0) & (tokens[1:] > 0))
        self._owners = starts.searchsorted(places, "right") - 1
        self._ends = starts[self._owners + 1] - 2
        self._text = "".join(map(chr, tokens.tolist()))
        self._goes_on = np.bincount(tokens[places], minlength=len(cases.batch.words)) > 0
        self._waits, remaining = (cases.times[later] - cases.times[places] for later in (places + 1, self._ends))
        past = self._features.at(cases, places)
        self._paths = Tree(self._features, past, self._what_followed, _PATH[0], _PATH[1] * doubt)
        self._timed = np.flatnonzero((self._waits >= 0) & (remaining >= 0))
        self._times: dict[str, tuple[Floats, Tree]] = {}
        for name, spans, (fewest, evidence) in ("next", self._waits, _NEXT), ("remaining", remaining, _REMAINING):
            ranks = partial(_ranks, seconds := spans[self._timed])
            self._times[name] = seconds, Tree(self._features, past[self._timed], ranks, fewest, evidence * doubt)

    def outlooks(
        self, cases: Cases, events: Sequence[str] = (), deadline: float | None = None, now: float | None = None
    ) -> list[Outlook]:
        """`deadline` is how long a case may take. Times count from `now`, or else from each case's last event."""
        for event in events:
            if event not in self._features.words.tokens:
                raise SemdbError(
                    f"no learned case has the event {quoted(event)}{did_you_mean(event, self._cases.batch.words)}"
                )
        if (deadline is not None or now is not None) and not len(self._timed):
            raise SemdbError("the model has learned no times; learn an event log that has them")
        firsts, lasts = cases.batch.lines.starts[:-1], cases.batch.lines.starts[1:] - 2
        if (deadline is not None or now is not None) and np.isnan(cases.times[lasts]).any():
            raise SemdbError(
                "a deadline, or the time now, needs the times of the case's events; give them as an event log"
            )
        situations = self._features.at(cases, lasts)
        silences = np.zeros(len(lasts)) if now is None else np.maximum(now - cases.times[lasts], 0)
        left = (math.inf if deadline is None else deadline) - np.nan_to_num(cases.times[lasts] - cases.times[firsts])
        found: list[Any] = [None] * len(lasts)
        known = situations[:, 0].astype(np.int64)
        is_over = ((known > 0) & ~self._goes_on[known]) | (not len(self._places))
        for row in np.flatnonzero(is_over).tolist():
            last = cases.batch.words[cases.batch.lines.tokens[lasts[row]]]
            found[row] = self._ended(last, events, None if deadline is None else float(left[row] < 0))
        going = np.flatnonzero(~is_over)
        for rule, rows in self._paths.sort(situations[going]):
            for row in going[rows].tolist():
                found[row] = self._path(rule, silences[row], tuple(events))
        for name, (seconds, tree) in self._times.items() if len(self._timed) else ():
            for rule, rows in tree.sort(situations[going]):
                for row in going[rows].tolist():
                    self._time(found[row], name, seconds, tree, rule, silences[row], left[row])
        return found

    def _ended(self, last: str, events: Sequence[str], late: float | None) -> Outlook:
        zero = 0.0 if len(self._timed) else None
        because = {"rest": Basis(f"no learned case went on after {last}", 0, ())}
        return Outlook([], last, {last: 1.0}, dict.fromkeys(events, 0.0), None, zero, zero, zero, late, because)

    def _what_followed(self, rows: Ints) -> Floats:
        tokens, places, ends = self._cases.batch.lines.tokens, self._places[rows], self._ends[rows]
        columns = [np.sqrt(ends - places)[:, None]]
        for later in (tokens[places + 1], tokens[np.minimum(places + 2, ends + 1)], tokens[ends]):
            counts = np.bincount(later)
            columns.append(later[:, None] == [x for x in np.argsort(-counts)[:_SHOWN] if counts[x] >= _PATH[0] / 2])
        return np.hstack(columns)

    def _path(self, rule: Rule, silence: float, events: tuple[str, ...]) -> Outlook:
        waited = 2.0 ** math.floor(math.log2(silence / 3600)) * 3600 if silence >= 3600 else 0  # so cases share answers
        if (key := (waited, events)) not in rule.kept:
            wider, rows = _that_waited(rule, self._waits, waited)
            words, ends, some = self._cases.batch.words, self._ends[rows], rows[:: len(rows) // (10 * _COMPARED) + 1]
            rests = [
                self._text[a + 1 : b + 1]
                for a, b in zip(self._places[some].tolist(), self._ends[some].tolist(), strict=True)
            ]
            outcomes = {
                words[x]: n / len(rows)
                for x, n in Counter(self._cases.batch.lines.tokens[ends].tolist()).most_common(_SHOWN)
            }
            marks = {event: chr(self._features.words.tokens[event]) for event in events}
            chances = {event: sum(mark in rest for rest in rests) / len(rests) for event, mark in marks.items()}
            basis = self._basis(self._paths, wider, rows, waited * (len(rows) < len(wider.rows)))
            rule.kept[key] = [words[ord(x)] for x in _most_typical(rests)], outcomes, chances, basis
        rest, outcomes, chances, basis = rule.kept[key]
        return Outlook(list(rest), next(iter(outcomes)), dict(outcomes), dict(chances), because={"rest": basis})

    def _time(
        self, outlook: Outlook, name: str, seconds: Floats, tree: Tree, rule: Rule, silence: float, left: float
    ) -> None:
        if silence or name not in rule.kept:
            wider, rows = _that_waited(rule, self._times["next"][0], silence)
            is_beyond = silence and len(rows) == len(wider.rows) and (self._times["next"][0][rows] <= silence).any()
            times = np.sort(seconds[rows] - (0 if is_beyond else silence))
            answer = times, _quantiles(times), self._basis(tree, wider, self._timed[rows], 0 if is_beyond else silence)
            if not silence:
                rule.kept[name] = answer
        times, (low, middle, high), outlook.because[name] = answer if silence else rule.kept[name]
        if name == "next":
            outlook.next_seconds = middle
            return
        outlook.remaining_low, outlook.remaining_seconds, outlook.remaining_high = low, middle, high
        outlook.next_seconds = min(outlook.next_seconds or 0.0, middle)
        if left < math.inf:
            outlook.late = float(1 - times.searchsorted(left - silence, "right") / len(times))

    def _basis(self, tree: Tree, rule: Rule, rows: Ints, silence: float) -> Basis:
        latest = dict.fromkeys(
            self._cases.names[owner] for owner in self._owners[rows[: -10 * _EXAMPLES : -1]].tolist()
        )
        text = tree.wording(rule) + (f", and then silent for {duration_text(silence)}" if silence else "")
        return Basis(text, len(rows), tuple(latest)[:_EXAMPLES])


def _ranks(seconds: Floats, rows: Ints) -> Floats:
    """Times are compared by rank, so that a few very slow cases make no rule."""
    return np.unique(seconds[rows], return_inverse=True)[1][:, None].astype(float)


def _that_waited(rule: Rule, waits: Floats, silence: float) -> tuple[Rule, Ints]:
    """The narrowest rule with enough situations that stayed silent so long, and those. Or else this rule, whole."""
    wider: Rule | None = rule if silence else None
    while wider:
        if len(rows := wider.rows[waits[wider.rows] > silence]) >= _FEWEST_WAITED:
            return wider, rows
        wider = wider.parent
    return rule, rule.rows


def _quantiles(rising: Floats) -> tuple[float, float, float]:
    """A new value falls between two ranks of n with chance 1 in n + 1, so few values give a wide interval."""
    low, high = (math.floor(INTERVAL[0] * (len(rising) + 1)) - 1, math.ceil(INTERVAL[1] * (len(rising) + 1)) - 1)
    middle = (rising.item(len(rising) // 2) + rising.item((len(rising) - 1) // 2)) / 2
    return rising.item(max(low, 0)), middle, rising.item(min(high, len(rising) - 1))


def _most_typical(rests: list[str]) -> str:
    """The medoid, by Damerau-Levenshtein similarity. To follow the likeliest next event instead may never end."""
    from rapidfuzz.distance import OSA
    from rapidfuzz.process import cdist

    counts = Counter(rests)
    if len(counts) > _COMPARED:
        counts = Counter(rests[:: len(rests) // _COMPARED + 1])
    cut = [rest[:_LONGEST_COMPARED] for rest in counts]
    return list(counts)[
        int((cdist(cut, cut, scorer=OSA.normalized_similarity) @ np.array([*counts.values()])).argmax())
    ]


def _as_cases(batch: Batch) -> Cases:
    lines = sample(batch.lines, MOST_EVENTS)
    counts = np.ceil(lines.counts * min(MOST_EVENTS / max(lines.size(), 1), 1)).astype(np.int64)
    lines = lines.take(np.arange(len(counts)).repeat(counts))
    return Cases.untimed([f"line {number}" for number in lines.numbers.tolist()], batch._replace(lines=lines))
