"""Which rows a checkpoint has already seen, so that a resumed run neither repeats nor drops any."""

import math
import zlib
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from itertools import chain, islice

import numpy as np

from semdb.archive import State
from semdb.streams.run.overlap import Overlap, RecentRows

Key = str | None

_PRIME = 2**61 - 1


def fingerprint(row: list[str]) -> int:
    return zlib.crc32("\0".join(row).encode(errors="replace"))


def places_by_key(keys: Iterable[Key]) -> dict[Key, list[int]]:
    places = defaultdict(list)
    for place, key in enumerate(keys):
        places[key].append(place)
    return places


@dataclass
class RowDigest:
    """A run of rows, known by its first row and a digest of them all."""

    first: int | None = None
    count: int = 0
    digest: int = 0

    def add(self, fingerprints: Iterable[int]) -> "RowDigest":
        digest = self.digest
        for each in fingerprints:
            digest = (digest * 1_000_003 + each) % _PRIME
            self.first = self.first if self.count else each
            self.count += 1
        self.digest = digest
        return self

    def is_start_of(self, rows: Iterator[list[str]]) -> bool:
        return RowDigest().add(map(fingerprint, islice(rows, self.count))) == self


@dataclass
class Progress:
    """The rows that have been scored and written."""

    everything: RowDigest = field(default_factory=RowDigest)
    last_input: RowDigest = field(default_factory=RowDigest)
    histories: dict[Key, RecentRows] = field(default_factory=dict)
    undated: list[int] = field(default_factory=list)  # all that version 1 kept of its last rows: their fingerprints

    def add(self, keys: Sequence[Key], times: list[float], fingerprints: list[int]) -> None:
        for key, places in places_by_key(keys).items():
            history = self.histories.get(key) or self.histories.setdefault(key, RecentRows())
            history.add([times[at] for at in places], [fingerprints[at] for at in places])

    def spans_from(self, first: list[str]) -> list[RowDigest]:
        """Those that an input with this first row may repeat."""
        return [replace(span) for span in (self.everything, self.last_input) if span.first == fingerprint(first)]

    def latest_times(self) -> dict[Key, float]:
        return {key: time for key, history in self.histories.items() if math.isfinite(time := history.latest)}

    def has(self, key: Key, row: list[str]) -> bool:
        return fingerprint(row) in chain(self.histories.get(key, RecentRows()).fingerprints, self.undated)

    def to_state(self) -> State:
        histories = self.histories.values()
        return {
            "spans": [asdict(self.everything), asdict(self.last_input)],
            "recent": [] if all(history.times for history in histories) else self.undated,
            "histories": [[key, len(history.times), history.horizon] for key, history in self.histories.items()],
            "times": np.frombuffer(b"".join(history.times for history in histories), np.float64),
            "fingerprints": np.frombuffer(b"".join(history.fingerprints for history in histories), np.uintc),
        }

    @classmethod
    def from_state(cls, state: State, detectors: list[tuple[Key, State]]) -> "Progress":
        everything, last_input = (RowDigest(**span) for span in state["spans"])
        progress, start = cls(everything, last_input, undated=state["recent"]), 0
        for key, size, horizon in state.get("histories", ()):
            times, fingerprints = (state[name][start : start + size].tolist() for name in ("times", "fingerprints"))
            progress.histories[key] = RecentRows(array("d", times), array("I", fingerprints), horizon)
            start += size
        for key, detector in () if "histories" in state else detectors:
            if (latest := detector["clock"]["latest"]) is not None:
                progress.histories[key] = RecentRows(horizon=latest)
        return progress


class CatchingUp:
    """Tells the rows of a new input that were seen before. Each key goes its own way, as exports may be by key."""

    def __init__(self, progress: Progress, may_restart: Callable[[float, float], bool]) -> None:
        self._behind, self._may_restart = dict(progress.histories), may_restart
        self._undated = set(progress.undated)
        self._overlaps: dict[Key, Overlap] = {}
        self._repeats_undated = self.is_proven = False
        self.differing = 0

    def seen(self, keys: Sequence[Key], times: list[float], fingerprints: list[int]) -> list[bool]:
        seen = [False] * len(keys)
        self._repeats_undated |= not self._undated.isdisjoint(fingerprints)
        for key, places in places_by_key(keys if self._behind else ()).items():
            if not (history := self._behind.get(key)):
                continue
            overlap = self._overlaps.pop(key, None) or Overlap(history, self._may_restart)
            overlap.is_proven |= self._repeats_undated and not history.times
            found = overlap.seen([times[at] for at in places], [fingerprints[at] for at in places])
            for place, is_seen in zip(places, found, strict=True):
                seen[place] = is_seen
            self.is_proven |= overlap.is_proven
            self.differing, overlap.differing = self.differing + overlap.differing, 0
            if overlap.is_over:
                del self._behind[key]
            else:
                self._overlaps[key] = overlap
        return seen
