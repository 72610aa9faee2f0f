"""The gate: the function that weighs the rules. Here are its factors, the usual ones, and how others are fitted.

A rule's weight is the exponential of a sum of features times factors, and each family has its own factors.
`arrays.py` says what the features are, and `fitting.py` takes the sample that the factors are fitted to.
"""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from semdb.sequences import tuning
from semdb.sequences.data.families import FAMILIES, LIKE_LAST, LIKE_WHOLE
from semdb.sequences.data.log import Log
from semdb.sequences.predict.arrays import (
    FOLLOWED,
    IN_TRACE,
    IS_REPEAT,
    OF_PREFIX,
    OF_RULE,
    PREFIX,
    PREFIX_FEATURES,
    RULE_FEATURES,
    TOTAL,
)
from semdb.sequences.predict.attributes import attribute_families
from semdb.sequences.predict.mixture import MOST_LOG_WEIGHT
from semdb.values.vectors import Floats

FACTORS = (*OF_RULE, *(f"prefix {name}" for name in OF_PREFIX), *(f"again {name}" for name in OF_PREFIX))
_IS_FOR_REPEATS = np.array([name.startswith("again") for name in FACTORS])
MUTED = np.array([-MOST_LOG_WEIGHT * (name == "bias") for name in FACTORS])  # the factors of a rule with no weight
_DECIMALS = 2  # of a fitted factor, so that it reads well and is the same on every platform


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
        """The factors of these families, a row for each."""
        return np.array([self.factors[name] if name in self.factors else self._unfitted(name) for name in families])

    def _unfitted(self, name: str) -> Floats:
        """The usual factors do not suit fitted ones, so a family that is newer than the fit waits for the next."""
        return MUTED if self.fitted_to and name in FAMILIES else _usual_factors(name)


USUAL = Gate({})


def family_names(cases: Log) -> list[str]:
    """The families that a model with these cases has: those on events, and then those on attributes."""
    return [*FAMILIES, *(family.name for family in attribute_families(cases))]


def is_on_similar_tokens(name: str) -> bool:
    """Whether this is a family that only a model with codes has."""
    return name in FAMILIES and FAMILIES[name].kind in (LIKE_LAST, LIKE_WHOLE)


def _usual_factors(name: str) -> Floats:
    """The factors of a family that serve until there is enough data to fit others."""
    named: Mapping[str, float]
    if name not in FAMILIES:
        named = tuning.USUAL_ATTRIBUTE_FACTORS
    elif name == "anything":  # the others are weighed against it
        named = {}
    else:
        named = {"bias": FAMILIES[name].bias, "prefix depth": FAMILIES[name].by_depth, **tuning.USUAL_FACTORS}
    return np.array([named.get(factor, 0) for factor in FACTORS], float)


class Sample(NamedTuple):
    """Positions to fit to, with a row for each."""

    features: Any  # as `predict_positions` gives them: for each family that is to be fitted, and then for the prefix
    counts: Floats  # how often the position was drawn
    settled: Any = None  # the right token's probability by rules that are already fitted, whose weights sum to 1

    def take(self, rows: Any) -> "Sample":
        """Some of the positions."""
        return Sample(self.features[rows], self.counts[rows], None if self.settled is None else self.settled[rows])


def best_factors(usual: Floats, sample: Sample) -> Floats:
    """The factors that make the sampled positions likeliest, found by gradient descent from the `usual` ones.

    A pull towards the usual factors keeps a small sample from misleading. A family that never fired keeps them.
    """
    fired = np.flatnonzero((sample.features[:, :PREFIX, TOTAL] > 0).any(axis=0))
    # A token that was learned only once cannot be predicted from the other positions.
    could_be_right = sample.features[:, 0, FOLLOWED] if sample.settled is None else sample.settled
    usable = np.flatnonzero(could_be_right > 0)
    if not (len(fired) and len(usable)):
        return usual
    sample = sample._replace(features=sample.features[:, [*fired, PREFIX]])
    pull = tuning.GATE_PULL / min(sample.counts.sum(), tuning.GATE_MOST_REPEATS * len(usable))
    steps = min(tuning.GATE_STEPS, tuning.GATE_LEAST_STEPS + len(usable) // tuning.GATE_POSITIONS_A_STEP)

    start = usual[fired].astype(np.float32)
    factors, adam, random = start.copy(), _Adam((len(fired) + 1, len(FACTORS)), steps), np.random.default_rng(0)
    is_small = len(usable) <= tuning.GATE_BATCH
    for _ in range(steps):
        batch = usable if is_small else usable[random.integers(len(usable), size=tuning.GATE_BATCH)]
        gradient = _gradient(factors, sample.take(batch))
        gradient += pull * (factors - start)
        # A last row moves every family's repeat factors together, which is most of what they have to learn.
        move = adam.move(np.vstack([gradient, gradient.sum(axis=0) * _IS_FOR_REPEATS]))
        factors -= move[:-1] + move[-1]
    result = usual.copy()
    result[fired] = factors.astype(float).round(_DECIMALS)
    return result


class _Adam:
    """The optimiser of Kingma and Ba (2015), with a learning rate that falls to 0 over so many `steps`."""

    def __init__(self, shape: tuple[int, int], steps: int) -> None:
        self._mean, self._mean_square = np.zeros(shape, np.float32), np.zeros(shape, np.float32)
        self._step, self._steps = 0, steps

    def move(self, gradient: Any) -> Any:
        """What to subtract from the factors at the next step."""
        self._step += 1
        self._mean += 0.1 * (gradient - self._mean)
        self._mean_square += 0.01 * (gradient**2 - self._mean_square)
        rate = tuning.GATE_LEARNING_RATE * (1 - self._step / self._steps)
        spread = np.sqrt(self._mean_square / (1 - 0.99**self._step)) + 1e-6
        return rate * self._mean / (1 - 0.9**self._step) / spread


def _gradient(factors: Any, batch: Sample) -> Any:
    """The gradient of the batch's mean negative log probability, with a row for each family.

    For a rule's log weight, that is its part in all of the probability, less its part in that of the right token.
    """
    rules = batch.features[:, :PREFIX].transpose(1, 0, 2)  # family, position, feature
    rule_features, totals, in_trace = rules[:, :, :RULE_FEATURES], rules[:, :, TOTAL], rules[:, :, IN_TRACE]
    prefix_features = batch.features[:, PREFIX, :PREFIX_FEATURES]
    is_repeat = batch.features[:, PREFIX, IS_REPEAT] > 0
    of_rule, of_prefix, of_repeats = np.split(factors, [RULE_FEATURES, RULE_FEATURES + PREFIX_FEATURES], axis=1)

    def weights(logs: Any) -> Any:
        return np.exp(logs.clip(-MOST_LOG_WEIGHT, MOST_LOG_WEIGHT)) * (totals > 0)

    log_weights = (rule_features @ of_rule[:, :, None])[:, :, 0] + of_prefix @ prefix_features.T
    for_new, for_repeats = weights(log_weights), weights(log_weights + of_repeats @ prefix_features.T)
    to_right = np.where(is_repeat, for_repeats, for_new) * rules[:, :, FOLLOWED] / np.where(totals, totals, 1)
    to_repeats = for_repeats * in_trace
    to_all = for_new * (1 - in_trace) + to_repeats

    settled_right, settled_all = (0, 0) if batch.settled is None else (batch.settled, 1)
    shares = (batch.counts / batch.counts.sum()).astype(np.float32)
    part_in_right = to_right * (shares / (to_right.sum(axis=0) + settled_right))
    scale = shares / (to_all.sum(axis=0) + settled_all)
    by_log_weight = to_all * scale - part_in_right
    by_repeat = to_repeats * scale - part_in_right * is_repeat
    by_rule_feature = (by_log_weight[:, None] @ rule_features)[:, 0]
    return np.hstack([by_rule_feature, by_log_weight @ prefix_features, by_repeat @ prefix_features])
