"""From a false-alarm rate to a threshold.

A threshold is a rank among the learned traces, each of them measured as if it had not been learned. So it is stable,
it rises as the rate falls, and about its share of new traces pass it. This is conformal prediction.
"""

import math
from typing import NamedTuple

import numpy as np

from semdb.checks import finite
from semdb.errors import SemdbError
from semdb.sequences import tuning
from semdb.sequences.tuning import Allowance
from semdb.values.vectors import Floats

RATE = 0.01  # of normal traces, about the most that `score` flags unless told otherwise
_LEAST_RATE = 1e-6  # so that a rate of 0 has a logarithm


def check_rate(rate: float | None) -> float:
    """A false-alarm rate that a user gave, or else the usual one."""
    if rate is None:
        return RATE
    rate = finite("the rate", rate)
    if not 0 <= rate < 1:
        raise SemdbError(f"the rate must be at least 0 and less than 1, not {rate!r}")
    return rate


class Budget(NamedTuple):
    """The false alarms that are accepted, of which each kind of evidence has an `Allowance`."""

    rate: float
    is_exact: bool = False  # the traces that set a threshold are the very ones that it will judge

    @property
    def strictness(self) -> float:
        """How much stricter than usual the rate is: 1 at the usual rate, more at a lower one, and 0 at 100%."""
        return math.log(max(self.rate, _LEAST_RATE)) / math.log(RATE)

    def tolerated_outliers(self, allowance: Allowance, traces: float) -> float:
        """How many of so many learned traces may lie above a threshold.

        That is its share of the rate. Among enough traces a few always may, so that one odd trace cannot set it.
        """
        outliers = allowance.share * self.rate * traces
        if self.is_exact or traces < tuning.FEWEST_FOR_OUTLIERS:
            return outliers
        return max(outliers, allowance.min_outliers)

    def threshold(self, allowance: Allowance, values: Floats, counts: Floats) -> float:
        """The threshold of a measure that has these `values` for the learned variants, which have these `counts`."""
        if not len(values):
            return math.inf
        highest_first = np.argsort(-values, kind="stable")
        outliers = self.tolerated_outliers(allowance, counts.sum())
        rank = min(int(counts[highest_first].cumsum().searchsorted(outliers, "right")), len(values) - 1)
        return max(float(values[highest_first[rank]]), allowance.floor * self.strictness)


def median(values: Floats, counts: Floats) -> float:
    """The median of some values, each of which occurs so many times."""
    order = np.argsort(values, kind="stable")
    return float(values[order[counts[order].cumsum().searchsorted(counts.sum() / 2)]])
