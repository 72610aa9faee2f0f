"""Sparse distributed representations: a few on bits out of many."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from semdb.checks import between, finite, whole
from semdb.errors import SemdbError
from semdb.htm.checks import MAX_BITS, MAX_SEED
from semdb.htm.hashing import sample
from semdb.values.superposition import Superposition, adopt

Indices = NDArray[np.int32]


class SDR:
    """An immutable set of on bits. `len` counts them, and iterating gives their indices in rising order."""

    __slots__ = ("_indices", "_size")
    _size: int
    _indices: Indices

    def __init__(self, size: int, indices: Iterable[int] | NDArray[Any] = ()) -> None:
        self._size = whole("an SDR's size", size, 1, MAX_BITS)
        given = _array(indices if isinstance(indices, np.ndarray) else _listed(indices))
        if given.ndim != 1 or (given.size and given.dtype.kind not in "iu"):
            raise SemdbError("an SDR's indices must be a flat list of whole numbers; see also SDR.from_dense")
        if not (given[1:] > given[:-1]).all():
            given = np.unique(given)
        if given.size and (given[0] < 0 or given[-1] >= self._size):
            outside = given[0] if given[0] < 0 else given[-1]
            raise SemdbError(f"index {outside} is outside an SDR of {self._size} bits")
        self._indices = given.astype(np.int32)
        self._indices.setflags(write=False)

    @property
    def size(self) -> int:
        """The number of bits, on or off."""
        return self._size

    @property
    def indices(self) -> Indices:
        """The on bits in rising order, as a read-only array."""
        return self._indices

    @staticmethod
    def random(size: int, on_bits: int, seed: int = 0) -> "SDR":
        """Choose `on_bits` of `size` bits."""
        size = whole("an SDR's size", size, 1, MAX_BITS)
        return trusted(size, sample(whole("seed", seed, 0, MAX_SEED), size, whole("on_bits", on_bits, 0, size)))

    @staticmethod
    def from_dense(bits: ArrayLike) -> "SDR":
        """Read an array of zeros and ones, row by row if it has several dimensions."""
        dense = _array(bits)
        if dense.dtype.kind not in "biuf" or not ((dense == 0) | (dense == 1)).all():
            raise SemdbError("a dense SDR must hold only zeros and ones")
        return SDR(dense.size, np.flatnonzero(dense))

    def to_dense(self) -> NDArray[np.uint8]:
        """Return an array of `size` zeros and ones."""
        dense = np.zeros(self._size, np.uint8)
        dense[self._indices] = 1
        return dense

    @staticmethod
    def from_superposition(kets: Mapping[str, float], size: int) -> "SDR":
        """Turn on bit i for each ket labelled i whose coefficient is above 0."""
        size = whole("an SDR's size", size, 1, MAX_BITS)
        if not isinstance(kets, Mapping):
            raise SemdbError(f"from_superposition takes a superposition, not a {type(kets).__name__}")
        for label in () if isinstance(kets, Superposition) else kets:
            finite(f"the coefficient of |{label}>", kets[label])
        if wrong := [x for x in kets if not (isinstance(x, str) and x.isascii() and x.isdecimal() and len(x) < 18)]:
            raise SemdbError(f"|{wrong[0]}> is not a bit: labels must be whole numbers from 0 to {size - 1}")
        return SDR(size, [int(label) for label, coefficient in kets.items() if coefficient > 0])

    def to_superposition(self) -> Superposition:
        """Return a ket labelled i, with coefficient 1, for each on bit i."""
        return adopt(dict.fromkeys(map(str, self), 1.0))

    def overlap(self, other: "SDR") -> int:
        """Count the bits that are on in both."""
        return len(self & other)

    def union(self, *others: "SDR") -> "SDR":
        """Keep the bits that are on in any; also written `a | b`."""
        parts = [indices_of(sdr, self._size, "union") for sdr in (self, *others)]
        return trusted(self._size, np.unique(np.concatenate(parts)))

    def intersection(self, *others: "SDR") -> "SDR":
        """Keep the bits that are on in all; also written `a & b`."""
        common = self._indices
        for other in others:
            common = np.intersect1d(common, indices_of(other, self._size, "overlap"), assume_unique=True)
        return trusted(self._size, common)

    __or__ = union
    __and__ = intersection

    def concatenate(self, *others: "SDR") -> "SDR":
        """Lay SDRs end to end: `a.concatenate(b, c)`, or `SDR.concatenate(a, b, c)`."""
        size, parts = 0, []
        for sdr in (self, *others):
            if not isinstance(sdr, SDR):
                raise SemdbError(f"concatenate takes SDRs, not a {type(sdr).__name__}")
            parts.append(sdr._indices + size if size else sdr._indices)
            size += sdr._size
            if size > MAX_BITS:
                raise SemdbError(f"an SDR can have at most {MAX_BITS:,} bits")
        return trusted(size, np.concatenate(parts))

    def subsample(self, on_bits: int, seed: int = 0) -> "SDR":
        """Keep `on_bits` of the on bits."""
        count = whole("on_bits", on_bits, 0, len(self))
        return trusted(self._size, self._indices[sample(whole("seed", seed, 0, MAX_SEED), len(self), count)])

    def with_noise(self, fraction: float, seed: int = 0) -> "SDR":
        """Move this fraction of the on bits to places that were off."""
        moved = round(between("the fraction of noise", fraction, 0, 1) * len(self))
        off_bits = self._size - len(self)
        if moved > off_bits:
            raise SemdbError(f"cannot move {moved} bits: only {off_bits} are off")
        kept = self.subsample(len(self) - moved, seed)
        ranks = sample(~int(seed), off_bits, moved)
        off_before = self._indices - np.arange(len(self))
        return kept | SDR(self._size, ranks + np.searchsorted(off_before, ranks, side="right"))

    def __len__(self) -> int:
        return len(self._indices)

    def __iter__(self) -> Iterator[int]:
        yield from self._indices.tolist()

    def __contains__(self, index: object) -> bool:
        return index in self._indices

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, SDR):
            return NotImplemented
        return self._size == other._size and self._indices.tobytes() == other._indices.tobytes()

    def __hash__(self) -> int:
        return hash((self._size, self._indices.tobytes()))

    def __reduce__(self) -> tuple[Any, ...]:
        return SDR, (self._size, self._indices)

    def __repr__(self) -> str:
        return f"SDR({self._size}, {self._indices.tolist()})"


def trusted(size: int, indices: Indices) -> SDR:
    """Wrap indices that are known to be rising, in range and nobody else's to change."""
    sdr = object.__new__(SDR)
    indices.setflags(False)  # type: ignore[call-arg]  # naming `write` costs more than the rest together
    sdr._size = size
    sdr._indices = indices
    return sdr


def indices_of(sdr: SDR, size: int, user: str) -> Indices:
    """Return the on bits of `sdr`, which `user` needs to have `size` bits."""
    if not isinstance(sdr, SDR):
        raise SemdbError(f"{user} takes an SDR of {size} bits, not a {type(sdr).__name__}")
    if sdr._size != size:
        raise SemdbError(f"{user} takes an SDR of {size} bits, not one of {sdr._size}")
    return sdr._indices


def _listed(indices: Any) -> Any:
    return list(indices) if isinstance(indices, Iterable) else indices


def _array(values: Any) -> NDArray[Any]:
    try:
        return np.asarray(values)
    except ValueError as error:
        raise SemdbError("an SDR cannot be made from rows of unequal length") from error


def distinct(values: NDArray[Any]) -> NDArray[Any]:
    """The different values of an array, in rising order. On short arrays it is several times faster than np.unique."""
    ordered = np.sort(values)
    is_first = np.ones(len(ordered), np.bool_)
    is_first[1:] = ordered[1:] != ordered[:-1]
    return ordered[is_first]
