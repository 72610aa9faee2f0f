"""The evidence that a label is out of place. Evidence of 1 is enough for an alarm by default."""

from collections.abc import Collection

import numpy as np

from semdb.archive import State
from semdb.htm.checks import stored_array
from semdb.streams.arrays import MEMORY, Integers
from semdb.streams.surprise import Surprise

_LONGEST_MATCH = 12
_WEIGHTS = 4.0 ** np.arange(_LONGEST_MATCH + 1)  # of an earlier moment, by how many labels up to it match
_SETTLED_ROWS = 50  # with no new label, after which one is worth an alarm
_MOST_EVIDENCE = 4.0


class CategoryChannel:
    """One column of labels. Its forecast is what most often followed the moments most like this one."""

    kind = "category"

    def __init__(self, without: Collection[str]) -> None:
        self._without = without
        self._surprise = Surprise()
        self._codes: dict[str, int] = {}  # the label unseen for longest comes first, and gives up its code
        self._labels: list[str] = []
        self._history = np.zeros(0, np.int64)  # newest first
        self._matches = np.zeros(0, np.int64)  # item n is for the moment n + 1 rows ago
        self._since_new = 0

    def observe(self, label: str) -> tuple[float, str]:
        """Learn a label, and return the evidence against it with the reason."""
        surprise, trust = (0.0, 0.0) if "memory" in self._without else self._surprise.at_label(label)
        found = _MOST_EVIDENCE * (surprise * trust) ** 2, "unfamiliar sequence"
        self._since_new += 1
        if label not in self._codes:
            found = max(found[0], min(self._since_new / _SETTLED_ROWS, _MOST_EVIDENCE)), "new category"
            self._since_new = 0
            self._admit(label)
        self._codes[label] = code = self._codes.pop(label)
        self._history, self._matches = _extended(self._history, self._matches, code)
        return found

    def skip(self, rows: int) -> None:
        """Labels are events, so a pause between them changes nothing."""

    def forecasts(self, steps: int) -> list[str | None]:
        if not self._labels:
            return [None] * steps
        history, matches = self._history, self._matches
        codes = [_likeliest(history, matches)]
        while len(codes) < steps:
            history, matches = _extended(history, matches, codes[-1])
            codes.append(_likeliest(history, matches))
        return [self._labels[code] for code in codes]

    def _admit(self, label: str) -> None:
        if len(self._labels) <= MEMORY:
            self._codes[label] = len(self._labels)
            self._labels.append(label)
        else:
            self._codes[label] = self._codes.pop(next(iter(self._codes)))
            self._labels[self._codes[label]] = label

    def to_state(self) -> State:
        return {
            "surprise": self._surprise.to_state(),
            "codes": list(self._codes.items()),
            "history": self._history,
            "matches": self._matches,
            "since_new": self._since_new,
        }

    def restore(self, state: State) -> None:
        self._surprise.restore(state["surprise"])
        self._codes = dict(state["codes"])
        self._labels = sorted(self._codes, key=self._codes.__getitem__)
        self._history = stored_array(state, "history", np.int64, (None,), 0, len(self._labels) - 1)
        self._matches = stored_array(state, "matches", np.int64, self._history.shape, 0, _LONGEST_MATCH)
        self._since_new = state["since_new"]


def _extended(history: Integers, matches: Integers, code: int) -> tuple[Integers, Integers]:
    matches = np.minimum(matches + 1, _LONGEST_MATCH) * (history == code)
    return np.concatenate([[code], history])[:MEMORY], np.concatenate([matches, [0]])[:MEMORY]


def _likeliest(history: Integers, matches: Integers) -> int:
    return int(np.bincount(history, _WEIGHTS[matches]).argmax())
