"""Where the limits of `score` lie. Each is a rank among the learned sequences, every one judged without itself.

So a limit is stable, rises as the rate falls, and is passed by about its share of new sequences (conformal prediction).
"""

import math
from functools import cached_property

import numpy as np

from semdb.sequences import tuning
from semdb.sequences.conformance import mining
from semdb.sequences.conformance.invariants import (
    AFTER,
    AS_OFTEN,
    AT_LEAST,
    AT_MOST,
    FIRST,
    LAST,
    LEADS,
    NEVER_WITH,
    RATE,
    WITH,
    Checker,
    Invariant,
)
from semdb.sequences.data.log import Log
from semdb.sequences.data.sampling import sample_traces
from semdb.values.vectors import Floats

# Each has its own limit, so that a log whose order is noisy keeps its other invariants.
_FAMILIES = (FIRST, LAST, AFTER, LEADS), (WITH, NEVER_WITH, AT_LEAST), (AS_OFTEN,), (AT_MOST,)
_FAMILY_OF = {kind: number for number, family in enumerate(_FAMILIES) for kind in family}
_LEAST_RATE = 1e-6


def allowed(measure: str, rate: float, total: float, exact: bool = False) -> float:
    """How many learned sequences may lie beyond a limit. Unless `exact`, one may, so that none sets it alone."""
    return max(tuning.RATE_SHARES[measure] * rate * total, (1 + (measure == "novelty")) * (total >= 10 and not exact))


def rate_scale(rate: float) -> float:
    """1 at the usual rate, more at a lower one, and 0 at 100%."""
    return math.log(max(rate, _LEAST_RATE)) / math.log(RATE)


def limit(measure: str, values: Floats, times: Floats, rate: float, exact: bool = False) -> float:
    order = np.argsort(-values, kind="stable")
    beyond = int(np.searchsorted(times[order].cumsum(), allowed(measure, rate, times.sum(), exact), "right"))
    return max(
        float(values[order[min(beyond, len(order) - 1)]]), tuning.LEAST_THRESHOLDS.get(measure, 0.0) * rate_scale(rate)
    )


class Candidates:
    """All that might be an invariant of a model, and the strongest that each learned sequence breaks."""

    def __init__(self, learned: Log, cases: Log) -> None:
        self.sample = sample_traces(learned, tuning.SAMPLE_TOKENS)
        self._cases = cases

    @cached_property
    def _of_lines(self) -> tuple[list[Invariant], Floats]:
        found = mining.of_lines(self.sample) if len(self.sample) else []
        broken = [invariant for invariant in found if invariant.exceptions]
        rows, numbers = Checker(broken).by_lines(self.sample)
        worst = np.zeros((len(_FAMILIES), len(self.sample)))
        families = np.array([_FAMILY_OF[invariant.consequent.kind] for invariant in broken], np.int64)
        np.maximum.at(worst, (families[numbers], rows), np.array(list(map(mining.left_out, broken)))[numbers])
        return found, worst

    @cached_property
    def _of_events(self) -> tuple[list[Invariant], Floats]:
        found, starts = mining.of_events(self._cases), self._cases.starts
        broken = [invariant for invariant in found if invariant.exceptions]
        places, numbers = Checker(list(map(mining.without_rarest, broken))).by_events(self._cases)
        worst = np.zeros(len(starts) - 1)
        rows = starts.searchsorted(places, "right") - 1
        np.maximum.at(worst, rows, np.array(list(map(mining.left_out, broken)))[numbers])
        return found, worst

    def invariants(self, rate: float) -> list[Invariant]:
        found = []
        if len(self.sample):
            candidates, worst = self._of_lines
            least = [max(limit("invariants", each, self.sample.counts, rate), tuning.LEAST_STRENGTH) for each in worst]
            found = mining.pruned([x for x in candidates if x.strength > least[_FAMILY_OF[x.consequent.kind]] + 1e-9])
        if len(self._cases):
            weakest = max(limit("events", self._of_events[1], np.ones(len(self._cases)), rate), tuning.LEAST_STRENGTH)
            found += [x for x in self._of_events[0] if x.strength > weakest + 1e-9]
        return found
