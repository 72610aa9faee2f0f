"""Which way a case will go: the typical suffix, the outcomes, and the chance that an event still happens."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import OSA
from rapidfuzz.process import cdist

from semdb.caching import cached_property
from semdb.sequences import tuning
from semdb.sequences.data.followers import Followers, FollowerTable
from semdb.sequences.data.log import Flags
from semdb.sequences.outlook.agreement import Suffix
from semdb.sequences.outlook.censoring import kaplan_meier
from semdb.sequences.outlook.features import HOUR
from semdb.sequences.outlook.precedents import Basis, Precedents
from semdb.sequences.outlook.tree import Growth, TreeNode
from semdb.sequences.predict.history import thinned
from semdb.values.vectors import Floats, Ints

_GROWTH = Growth(*tuning.SUFFIX_GROWTH)
_OUTCOMES_GIVEN = 5
_SUFFIXES_GIVEN = 8  # the most typical, among which one is sought that breaks no invariant


class Continuation(NamedTuple):
    """How some like precedents went on."""

    basis: Basis
    suffixes: list[Suffix]  # the most typical first
    outcomes: dict[str, float]  # the shares of the commonest last events
    chances: Mapping[str, float]  # for each event that was asked about, the share in which it still happened


class _Finished(NamedTuple):
    """Some like precedents whose cases have ended. A slow one also stands for open cases that may yet be as slow."""

    rows: Ints
    weights: Floats
    basis: Basis
    outcomes: dict[str, float]
    suffixes: dict[str, list[Suffix]]  # by the event that they were asked to begin with, as they are found


class Suffixes:
    """Predicts the suffix of a case, which is all that is still to happen, from the past cases that were like it."""

    def __init__(self, past: Precedents, last_only: bool) -> None:
        growth = _GROWTH._replace(evidence=math.inf) if last_only else _GROWTH
        self._past = past
        self._tree = past.tree(np.arange(len(past.positions)), past.is_finished, self._what_followed, growth)
        self._found: dict[tuple[TreeNode, float], _Finished] = {}

    def continuations(
        self, situations: Floats, silences: Floats, next_events: Sequence[str], events: Sequence[str]
    ) -> list[Continuation]:
        """How each situation will go on, after so long a silence. Those that are alike share one answer.

        `next_events` has an event for each situation. Its suffixes begin with that, if a like precedent went on so.
        """
        happens = {event: self._still_happens(event) for event in events}
        silences = _rounded_down(silences)
        by_row: dict[int, Continuation] = {}
        for node, rows in self._tree.sort(situations):
            for silence in set(silences[rows].tolist()):
                found = self._finished(node, silence)
                chances = {
                    x: float(np.average(flags[found.rows], weights=found.weights)) for x, flags in happens.items()
                }
                for row in rows[silences[rows] == silence].tolist():
                    if (first := next_events[row]) not in found.suffixes:
                        found.suffixes[first] = self._typical_suffixes(found, first)
                    by_row[row] = Continuation(found.basis, found.suffixes[first], found.outcomes, chances)
        return [by_row[row] for row in range(len(situations))]

    def _finished(self, node: TreeNode, silence: float) -> _Finished:
        if (node, silence) not in self._found:
            past = self._past
            alike = past.alike(node, silence, past.is_finished)
            is_finished = past.is_finished[alike.rows]
            weights = kaplan_meier(np.nan_to_num(past.remaining[alike.rows]), is_finished)
            outcomes = self._outcomes(alike.rows, weights)
            self._found[node, silence] = _Finished(alike.known, weights[is_finished], past.basis(alike), outcomes, {})
        return self._found[node, silence]

    def _outcomes(self, rows: Ints, weights: Floats) -> dict[str, float]:
        """The shares of the commonest last events.

        An open case that still has weight is taken to end as did the finished cases that had its latest event.
        """
        past = self._past
        lasts, is_finished = past.tokens[past.ends[rows]], past.is_finished[rows]
        totals = np.bincount(lasts, weights * is_finished, len(past.cases.words)).astype(float)
        still_open = Followers.of(lasts[~is_finished], weights[~is_finished])
        for latest, weight in zip(*still_open, strict=True):
            outcomes, counts = self._outcomes_by_event.after(latest)
            totals[outcomes] += weight * counts / counts.sum()
        tokens = np.flatnonzero(totals)
        return Followers(tokens, totals[tokens]).shares(past.cases.words, _OUTCOMES_GIVEN)

    @cached_property
    def _outcomes_by_event(self) -> FollowerTable:
        past = self._past
        events, outcomes = (past.tokens[each[past.is_finished]] for each in (past.positions, past.ends))
        return FollowerTable.of(events, outcomes, np.ones(len(events)))

    def _still_happens(self, event: str) -> Flags:
        """For each precedent, whether the event was still to come."""
        so_far = (self._past.tokens == self._past.features.words.tokens[event]).cumsum()
        is_to_come: Flags = so_far[self._past.ends] > so_far[self._past.positions]
        return is_to_come

    def _what_followed(self, rows: Ints) -> Floats:
        """The suffix's length, and whether the next event, the one after it and the last are each of the commonest."""
        tokens, positions, ends = self._past.tokens, self._past.positions[rows], self._past.ends[rows]
        columns = [np.sqrt(ends - positions)[:, None]]
        for later in (tokens[positions + 1], tokens[positions + 2], tokens[ends]):
            counts = np.bincount(later)
            commonest = np.argsort(-counts, kind="stable")[: tuning.FOLLOWERS_COMPARED]
            columns.append(later[:, None] == commonest[counts[commonest] >= _GROWTH.fewest / 2])
        return np.hstack(columns)

    def _typical_suffixes(self, found: _Finished, first: str) -> list[Suffix]:
        """The suffixes that are most like all the others, by Damerau-Levenshtein similarity. Their medoid is first.

        Only those that begin with the event `first` are chosen from, if there are any. Following the likeliest next
        event all the way instead might never end.
        """
        past = self._past
        places = np.arange(len(found.rows))
        agreeing = places[past.tokens[past.positions[found.rows] + 1] == past.features.words.tokens.get(first, -1)]
        others, weights = self._distinct(found, places)
        choices = self._distinct(found, agreeing)[0] if 0 < len(agreeing) < len(places) else others
        closeness = cdist(list(choices), list(others), scorer=OSA.normalized_similarity) @ weights
        rows = np.array(list(choices.values()))[np.argsort(-closeness, kind="stable")[:_SUFFIXES_GIVEN]]
        suffixes = (past.tokens[past.positions[row] + 1 : past.ends[row] + 1].tolist() for row in rows)
        return [[past.cases.words[token] for token in suffix] for suffix in suffixes]

    def _distinct(self, found: _Finished, places: Ints) -> tuple[dict[tuple[int, ...], int], Floats]:
        """A sample of the suffixes at these places in `found`: a row for each distinct head, and their weights."""
        past, places = self._past, thinned(places, tuning.SUFFIXES_COUNTED)
        rows = found.rows[places]
        starts = past.positions[rows] + 1
        stops = np.minimum(past.ends[rows] + 1, starts + tuning.SUFFIX_EVENTS_COMPARED)
        heads = [tuple(past.tokens[a:b].tolist()) for a, b in zip(starts.tolist(), stops.tolist(), strict=True)]
        step = len(heads) // tuning.SUFFIXES_COMPARED + 1 if len(set(heads)) > tuning.SUFFIXES_COMPARED else 1
        weights = defaultdict[tuple[int, ...], float](float)
        for head, weight in zip(heads[::step], found.weights[places[::step]].tolist(), strict=True):
            weights[head] += weight
        return dict(zip(heads[::step], rows[::step].tolist(), strict=True)), np.array(list(weights.values()))


def _rounded_down(silences: Floats) -> Floats:
    """The silences rounded down to 0, 1, 2, 4 ... hours, so that cases can share answers."""
    hours = silences / HOUR
    return np.where(hours >= 1, 2 ** np.floor(np.log2(np.maximum(hours, 1))) * HOUR, 0)
