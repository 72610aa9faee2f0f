"""A model's cases and events as kets, such as `|A101>` and `|event: A101/3>`, with the operators that lead from them.

They are views of the model's arrays. Nothing of them is saved, and the labels of each are made at its first use.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from functools import partial
from itertools import chain

import numpy as np

from semdb.caching import cached_property
from semdb.sequences.conformance.clock import present
from semdb.sequences.conformance.verdicts import Verdict
from semdb.sequences.data.log import Log
from semdb.sequences.outlook.outlook import Outlook
from semdb.sequences.predict.history import values_in_force
from semdb.sequences.settings import END, EVENT, LATEST
from semdb.sequences.stored.cases import moments, spelled
from semdb.sequences.stored.relations import Listed, Stretches, StretchKind, ViewedRules, events_so_far, later_events
from semdb.store.adjacency import Pairs, joined_pairs
from semdb.store.arrays import distinct
from semdb.values import escape
from semdb.values.durations import MICROSECOND, duration_label
from semdb.values.numbers import short_form
from semdb.values.vectors import DURATIONS, NO, TIMES, Floats, Ints, Vocabulary

BREAKS, NOW, SCORE = "breaks", "now", "unusual-score"
_HOUR = 3600 * 10**6  # microseconds

Judge = Callable[[Log], list[Verdict]]


class CaseViews:
    """The computed operators of one log, which is made when one of them is first used.

    `attributes` gives each attribute's name by its operator. `judge` gives the verdict of each case of a log, and
    `foresee` its outlook. `now` has the present moment for each case, which by default is the log's latest time.
    """

    def __init__(
        self,
        vocabulary: Vocabulary,
        make_log: Callable[[], Log],
        attributes: dict[str, str],
        judge: Judge,
        foresee: Callable[[Log], list[Outlook]],
        now: Floats | None = None,
    ) -> None:
        self._vocabulary, self._make_log, self._judge, self._foresee = vocabulary, make_log, judge, foresee
        makers: dict[str, Callable[[], Pairs]] = {
            "events": lambda: Pairs(self._case_of_each_event, self.events),
            "variant": lambda: Pairs(self.cases, self._variants()),
            "start-time": lambda: self._times(self.cases, self._log.timestamps[self._firsts]),
            "end-time": lambda: self._times(self.cases, self._of_finished(self._log.timestamps[self._lasts])),
            "duration": lambda: self._durations(self.cases, self._of_finished(self._spans())),
            "outcome": lambda: Pairs(self.cases, self._activities(self._lasts)).taken(~self._log.is_open),
            "is-open": lambda: Pairs(self.cases, NO + self._log.is_open),
            NOW: lambda: self._times(self.cases, present(self._log) if now is None else now),
            "case": lambda: Pairs(self.events, self._case_of_each_event),
            "activity": lambda: Pairs(self.events, self._activities(self._positions)),
            "event-number": self._event_numbers,
            "time": lambda: self._times(self.events, self._log.timestamps[self._positions]),
            "wait": lambda: self._durations(self.events, self._log.waits()[self._positions]),
            "next-event": lambda: Pairs(self.events[:-1], self.events[1:]).taken(np.diff(self._positions) == 1),
            "next-activity": self._next_activities,
            "likely-outcome": self._likely_outcomes,
            "time-remaining": self._times_remaining,
            SCORE: lambda: self._scores(self._verdicts),
            BREAKS: self._breaches,
            **{LATEST + op: partial(self._latest, name) for op, name in attributes.items()},
            **{op: partial(self._attribute, name) for op, name in attributes.items()},
        }
        self.by_operator = {op: self._view(make) for op, make in makers.items()}
        self.by_operator["later-event"] = ViewedRules(vocabulary, partial(self._stretches, later_events))
        self.by_operator["events-so-far"] = ViewedRules(vocabulary, partial(self._stretches, events_so_far))

    def scores_by(self, judge: Judge) -> ViewedRules:
        """`unusual-score`, by another judge."""
        return self._view(lambda: self._scores(judge(self._log)))

    def _view(self, make: Callable[[], Pairs]) -> ViewedRules:
        return ViewedRules(self._vocabulary, partial(Listed, self._vocabulary, make))

    @cached_property
    def _log(self) -> Log:
        return self._make_log()

    @cached_property
    def _positions(self) -> Ints:
        """Those of the events."""
        return np.flatnonzero(self._log.tokens)

    @property
    def _firsts(self) -> Ints:
        return self._log.starts[:-1]

    @property
    def _lasts(self) -> Ints:
        return self._log.starts[1:] - 2

    @cached_property
    def _names(self) -> list[str]:
        return case_labels(self._log)

    @cached_property
    def cases(self) -> Ints:
        """The label of each case."""
        return self._vocabulary.intern(self._names)

    @cached_property
    def events(self) -> Ints:
        """The label of each event, case by case."""
        lengths = self._log.lengths.tolist()
        places = [f"/{place}" for place in range(1, max(lengths, default=0) + 1)]
        labels = (map((EVENT + name).__add__, places[:n]) for name, n in zip(self._names, lengths, strict=True))
        return self._vocabulary.intern(list(chain.from_iterable(labels)))

    @cached_property
    def _case_of_each_event(self) -> Ints:
        return self.cases.repeat(self._log.lengths)

    def _activities(self, positions: Ints) -> Ints:
        """The label of what stands at each position, which after a case's last event is its end."""
        labels = np.append(self._vocabulary.intern([END]), self._ids_of(self._log.words[1:]))
        return labels[self._log.tokens[positions]]

    def _next_activities(self) -> Pairs:
        """Nothing is known to follow the last event of an open case."""
        is_known = ~np.isin(self._positions, self._lasts[self._log.is_open])
        return Pairs(self.events, self._activities(self._positions + 1)).taken(is_known)

    def _ids_of(self, texts: list[str]) -> Ints:
        return self._vocabulary.intern(list(map(escape, texts)))

    def _stretches(self, kind: StretchKind) -> Listed:
        return Stretches(self._vocabulary, self.events, self._log.lengths, kind)

    def _event_numbers(self) -> Pairs:
        lengths = self._log.lengths
        labels = self._vocabulary.intern([str(number) for number in range(1, lengths.max(initial=0) + 1)])
        return Pairs(self.events, labels[self._positions - self._firsts.repeat(lengths)])

    def _variants(self) -> Ints:
        _, examples, variants = np.unique(self._log.hashes(), return_index=True, return_inverse=True)
        return self._ids_of(list(map(", ".join, self._log.take(examples).spelled())))[variants]

    def _spans(self) -> Floats:
        return self._log.timestamps[self._lasts] - self._log.timestamps[self._firsts]

    def _of_finished(self, seconds: Floats) -> Floats:
        return np.where(self._log.is_open, np.nan, seconds)

    def _times(self, subjects: Ints, seconds: Floats) -> Pairs:
        return self._quantities(subjects, seconds, TIMES, lambda microseconds: moments(microseconds / 1e6))

    def _durations(self, subjects: Ints, seconds: Floats) -> Pairs:
        return self._quantities(subjects, seconds, DURATIONS, _duration_labels)

    def _quantities(
        self, subjects: Ints, seconds: Floats, category: int, spell: Callable[[Floats], list[str]]
    ) -> Pairs:
        """Each subject with the label of its time or duration, if that is known."""
        is_known = ~np.isnan(seconds)
        microseconds, places = np.unique(np.rint(seconds[is_known] * 1e6), return_inverse=True)
        ids = self._vocabulary.intern_numbers(spell(microseconds), microseconds, category)
        return Pairs(subjects[is_known], ids[places])

    def _attribute(self, name: str) -> Pairs:
        """An event has its own value, and a case each value that any of its events has."""
        values, codes = self._log.attribute(name)
        value_ids, codes = self._ids_of(values), codes[self._positions]
        rows = np.arange(len(self._log)).repeat(self._log.lengths)
        held = distinct(rows << 32 | codes)  # each pair of a case and a value, as one number
        of_cases = Pairs(self.cases[held >> 32], value_ids[held & 0xFFFFFFFF])
        pairs = joined_pairs([of_cases, Pairs(self.events, value_ids[codes])])
        return pairs.taken(pairs.targets > 0)

    def _latest(self, name: str) -> Pairs:
        """An event's own value or, if it has none, the last one that its case had before it."""
        values, codes = values_in_force(self._log, name, self._positions)
        return Pairs(self.events, self._ids_of(values)[codes]).taken(codes > 0)

    @cached_property
    def _outlooks(self) -> tuple[Ints, list[Outlook]]:
        """The open cases, and the outlook of each."""
        rows = np.flatnonzero(self._log.is_open)
        return self.cases[rows], self._foresee(self._log.take(rows)) if len(rows) else []

    def _likely_outcomes(self) -> Pairs:
        cases, outlooks = self._outlooks
        outcomes = [each for outlook in outlooks for each in outlook.outcomes.items()]
        subjects = cases.repeat([len(outlook.outcomes) for outlook in outlooks]) if outlooks else cases
        return Pairs(subjects, self._ids_of([word for word, _ in outcomes]), np.array([p for _, p in outcomes]))

    def _times_remaining(self) -> Pairs:
        cases, outlooks = self._outlooks
        return self._durations(cases, np.array([outlook.remaining_seconds for outlook in outlooks], float).round())

    @cached_property
    def _verdicts(self) -> list[Verdict]:
        return self._judge(self._log)

    def _scores(self, verdicts: list[Verdict]) -> Pairs:
        return Pairs(self.cases, self._vocabulary.intern(list(map(_score_label, verdicts))))

    def _breaches(self) -> Pairs:
        texts = [
            list(dict.fromkeys(x.text for x in verdict.findings if x.kind == "invariant")) for verdict in self._verdicts
        ]
        return Pairs(self.cases.repeat(list(map(len, texts))), self._ids_of(list(chain.from_iterable(texts))))


def case_labels(log: Log) -> list[str]:
    """The label of each case. One that is counted several times has a label for each."""
    seen, labels = Counter[str](), []
    for name in log.names:
        seen[name] += 1
        labels.append(escape(name if seen[name] == 1 else f"{name} ({seen[name]})"))
    return labels


def _score_label(verdict: Verdict) -> str:
    """The score to three places. That of an unusual case stays above 1."""
    score = round(verdict.score, 3)
    return short_form(max(score, 1.001) if verdict.unusual else score)


def _duration_labels(microseconds: Floats) -> list[str]:
    """Many durations share their whole hours, or what is left over, so each of those parts is spelled once."""
    lengths = microseconds.astype(np.int64)
    left_over = np.where(lengths > _HOUR, lengths % _HOUR, 0)
    hours = spelled(lengths - left_over, lambda length: duration_label(MICROSECOND * length))
    rests = spelled(left_over, lambda length: f" {duration_label(MICROSECOND * length)}" if length else "")
    return list((hours + rests).tolist())
