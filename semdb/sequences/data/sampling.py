"""Samples of a log, which bound the work of fitting and calibration."""

import numpy as np

from semdb.sequences import tuning
from semdb.sequences.data.log import Log
from semdb.values.vectors import Ints


def sample_traces(variants: Log, tokens: int, most: int = tuning.SAMPLE_VARIANTS) -> Log:
    """A sample with about so many `tokens`, in about the `most` variants.

    Each learned trace has the same chance to be drawn, so a common variant always stays.
    """
    if len(variants.tokens) <= tokens and len(variants) <= most:
        return variants
    sizes, counts = np.diff(variants.starts), np.ceil(variants.counts).astype(np.int64)
    share = 1.0
    for _ in range(8):  # enough rounds for the share to settle
        drawn = 1 - (1 - share) ** counts
        share *= min(tokens / (drawn @ sizes), most / drawn.sum(), 1)
    kept = np.random.default_rng(0).binomial(counts, share)
    if not kept.any():
        kept[counts.argmax()] = 1
    return variants.with_counts(kept.astype(float)).take(np.flatnonzero(kept))


def sample_positions(log: Log, size: int) -> tuple[Ints, Ints]:
    """About `size` positions, evenly spread over all that the log counts; and how often each was drawn."""
    passed = np.cumsum(log.counts * np.diff(log.starts))
    size = min(size, int(passed[-1]))
    spread = (np.arange(size) + np.random.default_rng(0).random(size)) / size * passed[-1]
    rows = passed.searchsorted(spread)
    positions = log.starts[rows + 1] - 1 - ((passed[rows] - spread) / log.counts[rows]).astype(np.int64)
    return np.unique(np.maximum(positions, log.starts[rows]), return_counts=True)
