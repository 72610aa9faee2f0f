"""Samples of a log, which bound the work of fitting and calibration."""

import numpy as np

from semdb.sequences.data.lines import Lines


def sample(lines: Lines, tokens: int, most: int = 20_000) -> Lines:
    """About so many tokens of distinct lines. Each learned sequence has one chance, so a common line always stays."""
    sizes, share = np.diff(lines.starts), 1.0
    if len(lines.tokens) <= tokens and len(sizes) <= most:
        return lines
    random, counts = np.random.default_rng(0), np.ceil(lines.counts).astype(np.int64)
    for _ in range(8):
        drawn = 1 - (1 - share) ** counts
        share *= min(tokens / (drawn @ sizes), most / drawn.sum(), 1)
    kept = random.binomial(counts, share)
    kept[counts.argmax()] += not kept.any()
    return lines._replace(counts=kept.astype(float)).take(np.flatnonzero(kept))
