"""Which way a case will go: the typical suffix, the outcomes, and the chance that an event still happens."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import OSA
from rapidfuzz.process import cdist

from semdb.sequences import tuning
from semdb.sequences.data.followers import Followers
from semdb.sequences.data.log import Flags
from semdb.sequences.outlook.features import HOUR
from semdb.sequences.outlook.precedents import Alike, Basis, Precedents
from semdb.sequences.outlook.tree import Growth, TreeNode
from semdb.sequences.predict.history import thinned
from semdb.values.vectors import Floats, Ints

_GROWTH = Growth(*tuning.SUFFIX_GROWTH)
_OUTCOMES_GIVEN = 5


class Continuation(NamedTuple):
    """How some like precedents went on."""

    alike: Alike
    basis: Basis
    suffix: list[str]  # the most typical
    outcomes: dict[str, float]  # the shares of the commonest last events
    chances: Mapping[str, float] = {}  # for each event that was asked about, the share in which it still happened


class Suffixes:
    """Predicts the suffix of a case, which is all that is still to happen, from the past cases that were like it."""

    def __init__(self, past: Precedents, last_only: bool) -> None:
        growth = _GROWTH._replace(evidence=math.inf) if last_only else _GROWTH
        self._past = past
        self._tree = past.tree(np.arange(len(past.positions)), self._what_followed, growth)
        self._continuations: dict[tuple[TreeNode, float], Continuation] = {}

    def continuations(self, situations: Floats, silences: Floats, events: Sequence[str]) -> list[Continuation]:
        """How each situation will go on, after so long a silence. Those that are alike share one answer."""
        happens = {event: self._still_happens(event) for event in events}
        silences = _rounded_down(silences)
        by_row: dict[int, Continuation] = {}
        for node, rows in self._tree.sort(situations):
            for silence in set(silences[rows].tolist()):
                found = self._continuation(node, silence)
                chances = {event: float(flags[found.alike.rows].mean()) for event, flags in happens.items()}
                by_row |= dict.fromkeys(rows[silences[rows] == silence].tolist(), found._replace(chances=chances))
        return [by_row[row] for row in range(len(situations))]

    def _continuation(self, node: TreeNode, silence: float) -> Continuation:
        if (node, silence) not in self._continuations:
            past, words = self._past, self._past.cases.words
            alike = past.alike(node, silence)
            suffix = [words[token] for token in self._typical_suffix(alike.rows)]
            outcomes = Followers.of(past.tokens[past.ends[alike.rows]]).shares(words, _OUTCOMES_GIVEN)
            self._continuations[node, silence] = Continuation(alike, past.basis(alike), suffix, outcomes)
        return self._continuations[node, silence]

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

    def _typical_suffix(self, rows: Ints) -> list[int]:
        """The suffix that is most like all the others, by Damerau-Levenshtein similarity: their medoid.

        Following the likeliest next event instead might never end.
        """
        tokens, rows = self._past.tokens, thinned(rows, tuning.SUFFIXES_COUNTED)
        spans = zip(self._past.positions[rows].tolist(), self._past.ends[rows].tolist(), strict=True)
        suffixes = [tokens[position + 1 : end + 1] for position, end in spans]
        heads = [tuple(suffix[: tuning.SUFFIX_EVENTS_COMPARED].tolist()) for suffix in suffixes]
        counts = Counter(heads)
        if len(counts) > tuning.SUFFIXES_COMPARED:
            counts = Counter(heads[:: len(heads) // tuning.SUFFIXES_COMPARED + 1])
        distinct = list(counts)
        closeness = cdist(distinct, distinct, scorer=OSA.normalized_similarity) @ np.array(list(counts.values()))
        medoid = distinct[int(closeness.argmax())]
        return list(suffixes[heads.index(medoid)].tolist())


def _rounded_down(silences: Floats) -> Floats:
    """The silences rounded down to 0, 1, 2, 4 ... hours, so that cases can share answers."""
    hours = silences / HOUR
    return np.where(hours >= 1, 2 ** np.floor(np.log2(np.maximum(hours, 1))) * HOUR, 0)
