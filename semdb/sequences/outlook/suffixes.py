"""Which way a case will go: the typical suffix, the outcomes, and the chance that an event still happens."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from rapidfuzz.distance import OSA
from rapidfuzz.process import cdist

from semdb.sequences import tuning
from semdb.sequences.data.followers import Followers
from semdb.sequences.outlook.features import HOUR
from semdb.sequences.outlook.precedents import Alike, Basis, Precedents
from semdb.sequences.outlook.tree import Growth, TreeNode
from semdb.values.vectors import Floats, Ints

_GROWTH = Growth(*tuning.SUFFIX_GROWTH)
_COMMONEST = 5  # of the events that followed, which a condition may tell apart


class Way(NamedTuple):
    """How cases went on from one node: their typical suffix, their outcomes and their next events."""

    suffix: list[str]
    outcomes: dict[str, float]
    chances: dict[str, float]
    basis: Basis


class Suffixes:
    """Predicts the suffix of a case, which is all that is still to happen, from the past cases that were like it."""

    def __init__(self, past: Precedents, last_only: bool) -> None:
        growth = _GROWTH._replace(evidence=math.inf) if last_only else _GROWTH
        self._past, self._tree = past, past.tree(np.arange(len(past.positions)), self._what_followed, growth)
        self._ways: dict[tuple[TreeNode, float], tuple[Alike, Way]] = {}

    def ways(self, situations: Floats, silences: Floats, events: Sequence[str]) -> Iterator[tuple[int, Way]]:
        """Each situation's row, with its answer. Those that are alike share one."""
        happens = {event: self._still_happens(event) for event in events}
        silences = _rounded_down(silences)
        for node, rows in self._tree.sort(situations):
            for silence in set(silences[rows].tolist()):
                alike, way = self._way(node, silence)
                way = way._replace(chances={event: float(does[alike.rows].mean()) for event, does in happens.items()})
                yield from ((row, way) for row in rows[silences[rows] == silence].tolist())

    def _way(self, node: TreeNode, silence: float) -> tuple[Alike, Way]:
        if (node, silence) not in self._ways:
            past, words = self._past, self._past.cases.words
            alike = past.alike(node, silence)
            outcomes = Followers.of(past.tokens[past.ends[alike.rows]]).shares(words, _COMMONEST)
            suffix = [words[token] for token in self._typical_suffix(alike.rows)]
            self._ways[node, silence] = alike, Way(suffix, outcomes, {}, past.basis(alike))
        return self._ways[node, silence]

    def _still_happens(self, event: str) -> Any:
        passed = (self._past.tokens == self._past.features.words.tokens[event]).cumsum()
        return passed[self._past.ends] > passed[self._past.positions]

    def _what_followed(self, rows: Ints) -> Floats:
        """The suffix's length, and whether the next event, the one after it and the last are each of the commonest."""
        tokens, positions, ends = self._past.tokens, self._past.positions[rows], self._past.ends[rows]
        columns = [np.sqrt(ends - positions)[:, None]]
        for later in (tokens[positions + 1], tokens[positions + 2], tokens[ends]):
            counts = np.bincount(later)
            commonest = np.argsort(-counts, kind="stable")[:_COMMONEST]
            columns.append(later[:, None] == commonest[counts[commonest] >= _GROWTH.fewest / 2])
        return np.hstack(columns)

    def _typical_suffix(self, rows: Ints) -> list[int]:
        """The medoid, by Damerau-Levenshtein similarity. To follow the likeliest next event instead may never end."""
        tokens, rows = self._past.tokens, rows[:: len(rows) // tuning.SUFFIXES_COUNTED + 1]
        spans = zip(self._past.positions[rows].tolist(), self._past.ends[rows].tolist(), strict=True)
        suffixes = [tokens[position + 1 : end + 1] for position, end in spans]
        heads = [tuple(suffix[: tuning.SUFFIX_EVENTS_COMPARED].tolist()) for suffix in suffixes]
        counts = Counter(heads)
        if len(counts) > tuning.SUFFIXES_COMPARED:
            counts = Counter(heads[:: len(heads) // tuning.SUFFIXES_COMPARED + 1])
        distinct = list(counts)
        closeness = cdist(distinct, distinct, scorer=OSA.normalized_similarity) @ np.array(list(counts.values()))
        return list(suffixes[heads.index(distinct[int(closeness.argmax())])].tolist())


def _rounded_down(silences: Floats) -> Floats:
    """To 0, 1, 2, 4 ... hours, so that cases can share answers."""
    hours = silences / HOUR
    return np.where(hours >= 1, 2 ** np.floor(np.log2(np.maximum(hours, 1))) * HOUR, 0)
