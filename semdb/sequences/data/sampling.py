"""Samples of a log, which bound the work of fitting and calibration.

Whether a trace is drawn follows from a hash of its words, and a sample comes in the order of those hashes. So it
depends on the variants and their counts alone, and one more trace changes little of it.
"""

import numpy as np

from semdb.sequences import tuning
from semdb.sequences.data.hashing import fractions
from semdb.sequences.data.log import Log
from semdb.values.vectors import Floats, Ints


def sample_traces(variants: Log, tokens: int, most: int = tuning.SAMPLE_VARIANTS) -> Log:
    """A sample of about so many `tokens`, in about the `most` variants. Its tokens keep their numbers.

    Each learned trace has the same chance to be drawn, so a common variant always stays. A smaller log is given whole.
    """
    hashes = variants.hashes()
    if len(variants.tokens) <= tokens and len(variants) <= most:
        return variants.take(hashes.argsort())
    counts = np.ceil(variants.counts)
    share = _share_to_draw(counts, np.diff(variants.starts), tokens, most)
    # The size is the salt, so that a sample of a sample does not favour the traces that the first one did.
    drawn = _binomial_quantiles(counts, share, fractions(hashes, salt=tokens + most))
    if not drawn.any():
        drawn[np.lexsort((hashes, counts))[-1]] = 1
    rows = np.flatnonzero(drawn)
    return variants.with_counts(drawn).take(rows[hashes[rows].argsort()])


def sample_positions(log: Log, size: int) -> tuple[Ints, Ints]:
    """About `size` positions, evenly spread over all that the log counts; and how often each was drawn."""
    hashes = log.hashes()
    weights = log.counts * np.diff(log.starts)
    # Each trace is a stretch as long as its weight. It is drawn from at even gaps, from a point that its hash gives.
    gap = max(weights.sum() / size, 1.0)
    first_draws = fractions(hashes, salt=0) * gap
    rows = np.flatnonzero(first_draws < weights)
    rows = rows[hashes[rows].argsort()]
    draws_per_row = np.ceil((weights[rows] - first_draws[rows]) / gap).astype(np.int64)
    rows = rows.repeat(draws_per_row)
    draws_before = np.arange(len(rows)) - (draws_per_row.cumsum() - draws_per_row).repeat(draws_per_row)
    offsets = ((first_draws[rows] + draws_before * gap) / log.counts[rows]).astype(np.int64)
    positions = np.minimum(log.starts[rows] + offsets, log.starts[rows + 1] - 1)
    firsts = np.flatnonzero(np.diff(positions, prepend=-1))
    return positions[firsts], np.diff(firsts, append=len(positions))


def _share_to_draw(counts: Floats, sizes: Ints, tokens: int, most: int) -> float:
    """The chance for each trace at which a sample is expected to keep within both bounds."""
    share = 1.0
    for _ in range(tuning.SAMPLE_SHARE_ROUNDS):
        chance_of_variant = 1 - np.power(1 - share, counts)
        share *= min(tokens / float(chance_of_variant @ sizes), most / float(chance_of_variant.sum()), 1)
    return share


def _binomial_quantiles(counts: Floats, share: float, quantiles: Floats) -> Floats:
    """How many of each count are drawn, if each has the chance `share`: the inverse of the binomial distribution."""
    if share == 1:
        return counts
    is_common = counts * share > tuning.SAMPLE_COMMON_FROM
    drawn = np.where(is_common, np.floor(counts * share + quantiles), 0.0)
    rows = np.flatnonzero(~is_common)
    probability = np.exp(np.log1p(-share) * counts[rows])  # of drawing just so many as have been
    left = quantiles[rows] - probability
    while len(rows):
        draws_more = (left > 0) & (probability > 0) & (drawn[rows] < counts[rows])
        rows, probability, left = rows[draws_more], probability[draws_more], left[draws_more]
        probability *= (counts[rows] - drawn[rows]) / (drawn[rows] + 1) * share / (1 - share)
        left -= probability
        drawn[rows] += 1
    return drawn
