"""Samples depend on the variants and their counts alone."""

import random

import numpy as np
import pytest

from semdb.sequences.data.log import Log
from semdb.sequences.data.sampling import sample_positions, sample_traces


def traces(count, seed=0):
    draw = random.Random(seed)
    return [draw.choices("abcdefgh", k=draw.randint(1, 7)) for _ in range(count)]


def variants_of(lines):
    return Log.of(lines).distinct()[0]


def drawn_prefixes(log, size):
    positions, counts = sample_positions(log, size)
    firsts = log.starts[log.starts.searchsorted(positions, "right") - 1]
    prefixes = [[log.words[token] for token in log.tokens[a : b + 1]] for a, b in zip(firsts, positions, strict=True)]
    return list(zip(prefixes, counts.tolist(), strict=True))


@pytest.mark.parametrize("size", [1, 2000, 10**6])
def test_the_order_of_the_traces_changes_no_sample(size):
    lines = traces(3000)
    one, other = variants_of(lines), variants_of(lines[::-1])
    first, second = (sample_traces(log, size).alphabetical() for log in (one, other))
    assert (first.words, first.tokens.tolist()) == (second.words, second.tokens.tolist())
    assert first.counts.tolist() == second.counts.tolist()
    assert drawn_prefixes(one, size) == drawn_prefixes(other, size)


def test_samples_have_the_size_and_the_shares_that_were_asked_for():
    log = variants_of(traces(40_000) + [["common"]] * 40_000)
    sample = sample_traces(log, 10**6, most=4000)
    smaller = sample_traces(sample, 10**6, most=1000)
    assert (len(sample), len(smaller)) == pytest.approx((4000, 1000), rel=0.1)
    for each in (sample, smaller):
        assert each.counts.max() / each.counts.sum() == pytest.approx(0.5, abs=0.03)
    positions, counts = sample_positions(log, 5000)
    assert counts.sum() == pytest.approx(5000, rel=0.05)
    assert np.average(log.tokens[positions] == 0, weights=counts) == pytest.approx(80 / 280, abs=0.02)


def test_one_more_trace_changes_little_of_a_sample():
    lines = traces(20_000)
    before, after = (set(map(tuple, sample_traces(variants_of(x), 5000).lines)) for x in (lines, [["z"], *lines]))
    assert len(before ^ after) < 5
