"""Which rows a checkpoint has already seen, so that a resumed run neither repeats nor drops any.

A row is known by its *fingerprint*, a hash of its cells. A file that has only grown is recognised by a digest of all
its rows. Any other input is compared, key by key, with the recent rows that were kept.
"""

import math
import zlib
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from itertools import islice
from typing import Self

import numpy as np

from semdb.archive import State
from semdb.streams.run.overlap import Overlap, RecentRows
from semdb.streams.run.rows import Key

_MULTIPLIER, _MODULUS = 1_000_003, 2**61 - 1  # primes, of a polynomial hash


def fingerprint(row: list[str]) -> int:
    """A 32-bit hash of a row's cells, which is the same in every run."""
    return zlib.crc32("\0".join(row).encode(errors="replace"))


@dataclass(frozen=True)
class RowDigest:
    """A run of rows, known by the fingerprint of the first, their count and a hash of them all."""

    first: int | None = None
    count: int = 0
    digest: int = 0

    def extended(self, fingerprints: Iterable[int]) -> "RowDigest":
        """Return the digest of these rows and then some more."""
        first, count, digest = self.first, self.count, self.digest
        for each in fingerprints:
            if not count:
                first = each
            count += 1
            digest = (digest * _MULTIPLIER + each) % _MODULUS
        return RowDigest(first, count, digest)

    def is_start_of(self, rows: Iterator[list[str]]) -> bool:
        """Take as many rows as this has, and return whether they are the same."""
        return RowDigest().extended(map(fingerprint, islice(rows, self.count))) == self


@dataclass
class Progress:
    """The rows of a source that have been scored and written, over all runs."""

    all_rows: RowDigest = field(default_factory=RowDigest)
    last_input: RowDigest = field(default_factory=RowDigest)  # with the rows that it repeated
    recent: dict[Key, RecentRows] = field(default_factory=dict)  # only if the rows have times

    def add_recent(self, keys: Sequence[Key], times: list[float], fingerprints: list[int]) -> None:
        """Add each of some rows to the recent rows of its key."""
        for key, indices in _indices_by_key(keys).items():
            if key not in self.recent:
                self.recent[key] = RecentRows()
            self.recent[key].add([times[index] for index in indices], [fingerprints[index] for index in indices])

    def digests_from(self, first_row: list[str]) -> list[RowDigest]:
        """Return the runs of rows that an input with this first row may repeat."""
        return [digest for digest in (self.all_rows, self.last_input) if digest.first == fingerprint(first_row)]

    def latest_times(self) -> dict[Key, float]:
        """Return the latest time of each key that has had one."""
        times = {key: rows.latest for key, rows in self.recent.items()}
        return {key: time for key, time in times.items() if math.isfinite(time)}

    def has(self, key: Key, row: list[str]) -> bool:
        """Whether a row is among the recent ones of its key."""
        return key in self.recent and fingerprint(row) in self.recent[key].fingerprints

    def to_state(self) -> State:
        """Return it as JSON values and arrays. All keys' recent rows share two arrays, as there may be thousands."""
        recent = self.recent.values()
        return {
            "all_rows": asdict(self.all_rows),
            "last_input": asdict(self.last_input),
            "keys": [[key, len(rows.times), rows.horizon] for key, rows in self.recent.items()],
            "times": np.frombuffer(b"".join(rows.times for rows in recent), np.float64),
            "fingerprints": np.frombuffer(b"".join(rows.fingerprints for rows in recent), np.uintc),
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        """Rebuild what `to_state` gave."""
        progress = cls(RowDigest(**state["all_rows"]), RowDigest(**state["last_input"]))
        start = 0
        for key, size, horizon in state["keys"]:
            times = array("d", state["times"][start : start + size].tolist())
            fingerprints = array("I", state["fingerprints"][start : start + size].tolist())
            progress.recent[key] = RecentRows(times, fingerprints, horizon)
            start += size
        return progress


class CatchingUp:
    """Tells which rows of a new input were seen before. Each key goes its own way, as exports may be by key.

    `is_proven` says that the input is surely of the same stream. `differing` counts the rows that were passed over for
    their times alone. `may_restart` is as `Overlap` takes it.
    """

    def __init__(self, progress: Progress, may_restart: Callable[[float, float], bool]) -> None:
        self._behind = dict(progress.recent)  # the keys that have not yet caught up
        self._may_restart = may_restart
        self._overlaps: dict[Key, Overlap] = {}
        self.is_proven = False
        self.differing = 0

    def seen(self, keys: Sequence[Key], times: list[float], fingerprints: list[int]) -> list[bool]:
        """Say of each of the next rows whether it was seen."""
        seen = [False] * len(keys)
        if not self._behind:
            return seen
        # The commonest keys go first, as they can prove an overlap for those that have too few rows to.
        for key, indices in sorted(_indices_by_key(keys).items(), key=lambda item: -len(item[1])):
            if key in self._behind:
                own_times = [times[index] for index in indices]
                own_fingerprints = [fingerprints[index] for index in indices]
                for index, is_seen in zip(indices, self._seen_of_key(key, own_times, own_fingerprints), strict=True):
                    seen[index] = is_seen
        return seen

    def _seen_of_key(self, key: Key, times: list[float], fingerprints: list[int]) -> list[bool]:
        if key not in self._overlaps:
            self._overlaps[key] = Overlap(self._behind[key], self._may_restart, self.is_proven)
        overlap = self._overlaps[key]
        differing_before = overlap.differing
        seen = overlap.seen(times, fingerprints)
        self.differing += overlap.differing - differing_before
        self.is_proven |= overlap.is_proven
        if overlap.is_over:
            del self._behind[key], self._overlaps[key]
        return seen


def _indices_by_key(keys: Iterable[Key]) -> dict[Key, list[int]]:
    indices = defaultdict(list)
    for index, key in enumerate(keys):
        indices[key].append(index)
    return indices
