"""The inputs that a memory's rules are about: each one's name and columns."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from semdb.caching import cached_property
from semdb.htm.decoding import tuning
from semdb.htm.decoding.dials import Dial, Span
from semdb.htm.decoding.sets import Sets
from semdb.htm.decoding.wiring import Wiring
from semdb.values.vectors import Ints


class Input(NamedTuple):
    """A symbol, or a range of values whose codes are so alike that the memory takes them for one."""

    name: str
    columns: Ints
    reach: tuple[int, int] | None = None  # of a range on an encoder's only dial: its first and last positions


class Vocabulary:
    """Tells which inputs some columns stand for. An input is known by its place in `inputs`.

    If the inputs were read from an encoder's `dials`, they must be in the order of their positions.
    """

    def __init__(self, inputs: Iterable[Input], wiring: Wiring, dials: Sequence[Dial] = ()) -> None:
        self.inputs = list(_named_apart(each for each in inputs if len(each.columns)))
        self.names = [each.name for each in self.inputs]
        self.has_ranges = any(dial.is_ordered for dial in dials)
        self.expected_share = tuning.EXPECTED_OF_A_RANGE if self.has_ranges else tuning.EXPECTED
        self._wiring, self._dials = wiring, dials
        self._codes = Sets.of([each.columns for each in self.inputs], wiring.columns)

    def spans(self) -> dict[str, Span]:
        """If the inputs are ranges of one plain number, the lowest and highest value of each."""
        span = self._dials[0].span if self._dials else None
        return {each.name: span(*each.reach) for each in self.inputs if span and each.reach}

    def in_brief(self, inputs: list[int]) -> tuple[str, ...]:
        """Some ranges, with those that touch joined into one. It is empty if no two of the inputs touch."""
        reaches: list[tuple[int, int]] = []
        for first, last in filter(None, (self.inputs[number].reach for number in inputs)):
            if reaches and first <= reaches[-1][1] + 1:
                reaches[-1] = min(first, reaches[-1][0]), max(last, reaches[-1][1])
            else:
                reaches.append((first, last))
        return tuple(self._dials[0].text(*reach) for reach in reaches) if len(reaches) < len(inputs) else ()

    def expected_among(self, predicted_columns: Ints) -> tuple[list[int], list[int]]:
        """The inputs that have most of their columns predicted, and those that have a fair part of them."""
        shares = self._codes.overlaps(predicted_columns) / self._codes.sizes
        near = (shares >= tuning.PARTLY_EXPECTED).nonzero()[0]
        is_expected = shares[near] >= self.expected_share
        return near[is_expected].tolist(), near[~is_expected].tolist()

    def most_expected(self, predicted_columns: Ints) -> Input | None:
        """The input that has the largest share of its columns predicted, if one has any."""
        shares = self._codes.overlaps(predicted_columns) / self._codes.sizes
        return self.inputs[int(shares.argmax())] if shares.any() else None

    def nearest(self, columns: Ints) -> str | None:
        """The name of the input that these columns are most like, if they are like any."""
        shares = self._codes.overlaps(columns) / np.maximum(self._codes.sizes, len(columns))
        if not len(shares) or shares.max() < tuning.ALIKE:
            return None
        return self.names[int(shares.argmax())]

    @cached_property
    def named_share(self) -> float:
        """The share of the memory's segments that lead from one of these inputs to one of them."""
        wiring = self._wiring
        is_named = np.zeros(len(wiring.cells), np.bool_)
        is_used = np.zeros(wiring.columns, np.bool_)
        for each in self.inputs:
            is_named |= fed_by(wiring, each.columns)
            is_used[each.columns] = True
        is_named &= is_used[wiring.cells // wiring.cells_per_column]
        return float(is_named.mean()) if len(is_named) else 1.0


def fed_by(wiring: Wiring, columns: Ints) -> NDArray[np.bool_]:
    """For each segment, whether it was grown from an input with about these columns."""
    sources = wiring.source_columns
    is_fed: NDArray[np.bool_] = sources.overlaps(columns) >= np.minimum(wiring.threshold, tuning.ALIKE * sources.sizes)
    return is_fed


def _named_apart(inputs: Iterable[Input]) -> Iterator[Input]:
    """Two codes may come to the same words, as rounded ranges can. The second is then numbered."""
    uses = Counter[str]()
    for each in inputs:
        uses[each.name] += 1
        yield each._replace(name=f"{each.name} #{uses[each.name]}") if uses[each.name] > 1 else each
