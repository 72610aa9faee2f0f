"""The gate's factors: the usual ones, and fitting them to the learned traces."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from semdb.sequences import tuning
from semdb.sequences.data.families import COUNT, FAMILIES, GAPPED, LAST, OWN, UNORDERED, WHOLE
from semdb.sequences.data.log import Log
from semdb.sequences.predict.mixture import (
    FOLLOWED,
    IN_TRACE,
    IS_REPEAT,
    MOST_LOG_WEIGHT,
    OF_PREFIX,
    OF_RULE,
    PREFIX_FEATURES,
    RULE_FEATURES,
    TOTAL,
)
from semdb.values.vectors import Floats

FACTORS = (*OF_RULE, *(f"prefix {name}" for name in OF_PREFIX), *(f"again {name}" for name in OF_PREFIX))
_AGAIN = np.array([name.startswith("again") for name in FACTORS])


class Gate(NamedTuple):
    """The factors by which rules are weighed, and how much data they were fitted to."""

    factors: Mapping[str, Floats]  # for a family's name, a number for each of FACTORS
    fitted_to: float = 0.0  # tokens
    changed: float = 0.0  # tokens learned or forgotten since

    @property
    def is_stale(self) -> bool:
        """Whether so much has changed since the factors were fitted that they are due to be fitted again."""
        return self.changed > tuning.REFIT_SHARE * self.fitted_to

    def rows(self, families: Iterable[str]) -> Floats:
        """The factors of these families, a row for each. One that was never fitted has its usual factors."""
        return np.array([self.factors.get(name, _USUAL[name]) for name in families])


def family_names(cases: Log) -> list[str]:
    """The families that a model with these cases has."""
    return list(FAMILIES)


def _usual() -> Floats:
    """Trust a rule as far as its followers recur, and a longer context more."""
    factors = np.zeros((COUNT, len(FACTORS)))
    for row, (kind, size) in zip(factors, FAMILIES.values(), strict=True):
        row[0] = {LAST: 1.2 + 0.5 * size, WHOLE: 5, GAPPED: -1.5, UNORDERED: -1.5, OWN: -3}[kind]
        row[OF_RULE.index("total")], row[OF_RULE.index("distinct")] = 3, -2  # total / distinct, as they are scaled
        row[FACTORS.index("prefix depth")] = 2 * (kind == WHOLE)
    factors[0] = 0
    return factors


_USUAL = dict(zip(FAMILIES, _usual(), strict=True))
USUAL = Gate({})


def fit(sample: Any, counts: Floats) -> Floats:
    """The factors that make the sampled positions likeliest, given the `counts` of each. The method is Adam.

    `sample` is the `features` that `predict_positions` gave. A pull towards the usual factors keeps a small sample
    from misleading.
    """
    fired = sample[:, :COUNT, TOTAL] > 0
    used, kept = np.flatnonzero(fired.any(axis=0)), np.flatnonzero(sample[:, 0, FOLLOWED] > 0)
    usual = USUAL.rows(FAMILIES)[used].astype(np.float32)
    factors, (mean, square) = usual.copy(), np.zeros((2, len(used) + 1, len(FACTORS)), np.float32)
    random, steps = np.random.default_rng(0), min(tuning.GATE_STEPS, 100 + len(kept) // 10) * bool(len(kept))
    sample = sample[:, [*used, COUNT]]
    for step in range(1, steps + 1):
        rows = kept if len(kept) <= tuning.GATE_BATCH else kept[random.integers(len(kept), size=tuning.GATE_BATCH)]
        gradient = _gradient(factors, sample[rows], (counts[rows] / counts[rows].sum()).astype(np.float32))
        gradient += tuning.GATE_PULL / min(counts.sum(), 10 * len(kept)) * (factors - usual)
        # A last row moves every family's repeat factors together, which is most of what they have to learn.
        gradient = np.vstack([gradient, gradient.sum(axis=0) * _AGAIN])
        mean += 0.1 * (gradient - mean)
        square += 0.01 * (gradient**2 - square)
        move = (
            tuning.GATE_LEARNING_RATE
            * (1 - step / steps)
            * mean
            / (1 - 0.9**step)
            / (np.sqrt(square / (1 - 0.99**step)) + 1e-6)
        )
        factors -= move[:-1] + move[-1]
    result = USUAL.rows(FAMILIES)
    result[used] = factors.astype(float).round(2)
    return result


def _gradient(factors: Any, sample: Any, shares: Any) -> Any:
    """Of the mean negative log probability. A weight's is the mass that it gives, less its part in the right token."""
    rules, prefix = sample[:, :-1].transpose(1, 0, 2), sample[:, -1, :PREFIX_FEATURES]
    of_rule, of_prefix, of_again = np.split(factors, [RULE_FEATURES, RULE_FEATURES + PREFIX_FEATURES], axis=1)
    features, total, in_trace = rules[:, :, :RULE_FEATURES], rules[:, :, TOTAL], rules[:, :, IN_TRACE]
    again = sample[:, -1, IS_REPEAT] > 0
    logs = (features @ of_rule[:, :, None])[:, :, 0] + of_prefix @ prefix.T
    new, old = (
        np.exp(x.clip(-MOST_LOG_WEIGHT, MOST_LOG_WEIGHT)) * (total > 0) for x in (logs, logs + of_again @ prefix.T)
    )
    right = np.where(again, old, new) * rules[:, :, FOLLOWED] / (total + (total == 0))
    new *= 1 - in_trace
    old *= in_trace
    right *= shares / right.sum(axis=0)
    scale = shares / (new + old).sum(axis=0)
    by_log, by_again = (new + old) * scale - right, old * scale - right * again
    return np.hstack([(by_log[:, None] @ features)[:, 0], by_log @ prefix, by_again @ prefix])
