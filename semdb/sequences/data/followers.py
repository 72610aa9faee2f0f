"""Counting what follows a context: for one context on the index, or for every context of a log at once.

Recall, the main rules, repairs, outlooks, the baseline and the pages all count here. The kernel in
`predict/mixture.py` cannot allocate, so it adds up the same matches in place; a test holds the three equal.
"""

from collections.abc import Iterator
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from semdb.sequences import tuning
from semdb.sequences.data.corpus import Corpus
from semdb.sequences.data.families import DEPTH
from semdb.sequences.data.index import Index, counts_at
from semdb.sequences.data.lexicon import BOUNDARY
from semdb.sequences.data.log import NEGLIGIBLE, Log
from semdb.sequences.data.matching import Query, match_all, room_for_matches
from semdb.store.arrays import gather
from semdb.values.vectors import Floats, Ints, descending, sum_by_id

_SECONDS_A_SYMBOL, _SECONDS_A_POSITION = 1e-4, 2e-7  # of matching, when it is interpreted


class Followers(NamedTuple):
    """What followed one context: tokens in the order first met, with how often each stood there."""

    tokens: Ints
    counts: Floats

    @classmethod
    def of(cls, tokens: Ints, weights: Floats | None = None) -> "Followers":
        """Sum the weights of equal tokens, or count them. Those that forgetting has cancelled are left out."""
        tokens, counts = sum_by_id(tokens, np.ones(len(tokens)) if weights is None else weights)
        kept = counts > NEGLIGIBLE
        return cls(tokens[kept], counts[kept])

    def shares(self, words: list[str], most: int | None = None) -> dict[str, float]:
        """The share of each word, or of the `most` commonest. The commonest comes first."""
        tokens, counts = self
        if most and len(counts) > most:
            kept = counts >= np.partition(counts, -most)[-most]
            tokens, counts = tokens[kept], counts[kept]
        order = descending(counts)[:most]
        shares = (counts[order] / self.counts.sum()).tolist()
        return {words[token]: share for token, share in zip(tokens[order].tolist(), shares, strict=True)}


class Occurrences(NamedTuple):
    """The positions of an index that follow a context, rising, with how well the context matched before each."""

    within: Index
    positions: Ints
    overlaps: Floats


def occurrences(corpus: Corpus, context: Query) -> Iterator[Occurrences]:
    """Where a context occurs: in the main index, and then in that of the recent changes."""
    has_codes, length = bool(len(context.bounds)), len(context.symbols)
    for index in corpus.indexes:
        room = len(index.order) if has_codes or length > DEPTH else tuning.SCANNED
        matches = room_for_matches(room)
        seconds = _SECONDS_A_SYMBOL * length + _SECONDS_A_POSITION * room
        matches = matches[: match_all.for_work(seconds)(index, context, matches)]
        lows, highs = matches[:, 0].astype(np.int64), matches[:, 1].astype(np.int64)
        [positions] = gather(lows, highs - lows, index.order)
        overlaps = matches[:, 2].repeat(highs - lows)
        if has_codes:  # otherwise they are all 1
            overlaps = overlaps[positions.argsort()]
        yield Occurrences(index, np.sort(positions).astype(np.intp), overlaps)


def followers_by_step(corpus: Corpus, context: Query) -> Iterator[Followers]:
    """The events one step after a context, then two, for as long as there are any. The end is no event."""
    walks = map(_walk, occurrences(corpus, context))
    for step in zip_longest(*walks):
        tokens, weights = zip(*filter(None, step), strict=True)
        yield Followers.of(np.concatenate(tokens), np.concatenate(weights))


def _walk(found: Occurrences) -> Iterator[tuple[Ints, Floats]]:
    """Move on from all the positions together, giving the tokens there and their weights, until every trace ends."""
    index, positions, overlaps = found
    weights = overlaps * counts_at(index, positions)
    while True:
        tokens = index.tokens.take(positions)
        going_on = tokens != BOUNDARY
        if not going_on.any():
            return
        positions, weights = positions[going_on] + 1, weights[going_on]
        yield tokens[going_on], weights


class FollowerTable(NamedTuple):
    """What followed many contexts: a row for each context and follower, sorted by both."""

    contexts: Ints
    tokens: Ints
    counts: Floats
    rows: Ints  # for each position that was counted, the row that it went to

    @classmethod
    def of(cls, contexts: Ints, tokens: Ints, weights: Floats) -> "FollowerTable":
        """Count some positions, given the number of the context before each, its token, and its weight."""
        pairs, rows = np.unique(contexts.astype(np.int64) << 32 | tokens, return_inverse=True)
        return cls(pairs >> 32, pairs & 0xFFFFFFFF, np.bincount(rows, weights).astype(float), rows)

    def after(self, context: int) -> Followers:
        """The followers of one context, in the order of their tokens."""
        rows = slice(*self.contexts.searchsorted([context, context + 1]))
        return Followers(self.tokens[rows], self.counts[rows])


def directly_follows(log: Log) -> FollowerTable:
    """How often each token came right after each other. BOUNDARY is the start as a context, and the end as a token."""
    return FollowerTable.of(log.tokens[:-1], log.tokens[1:], log.weights())


def follower_tables_by_step(log: Log) -> Iterator[FollowerTable]:
    """`followers_by_step` with every single event as a context. Past the longest trace, the tables are empty."""
    positions = np.flatnonzero(log.tokens != BOUNDARY)
    contexts, weights = log.tokens[positions], log.weights()[positions - 1]
    while True:
        going_on = log.tokens[positions + 1] != BOUNDARY
        positions, contexts, weights = positions[going_on] + 1, contexts[going_on], weights[going_on]
        yield FollowerTable.of(contexts, log.tokens[positions], weights)
