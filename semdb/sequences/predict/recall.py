"""What did follow a prefix, wherever in a line it stood."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from semdb.sequences.data.corpus import Corpus
from semdb.sequences.data.families import DEPTH
from semdb.sequences.data.index import SCANNED, Index, counts_at
from semdb.sequences.data.lexicon import BOUNDARY
from semdb.sequences.data.log import NEGLIGIBLE
from semdb.sequences.data.matching import match_all, room_for_matches
from semdb.sequences.predict.likeness import Likeness
from semdb.store.arrays import gather
from semdb.values.vectors import Floats, Ints, descending, sum_by_id


class Followers(NamedTuple):
    """Tokens in the order first met, with how often each stood there."""

    tokens: Ints
    counts: Floats

    def shares(self, words: list[str], most: int | None = None) -> dict[str, float]:
        """The commonest first."""
        tokens, counts = self
        if most and len(counts) > most:
            tokens, counts = tokens[kept := counts >= np.partition(counts, -most)[-most]], counts[kept]
        order = descending(counts)[:most]
        shares = (counts[order] / self.counts.sum()).tolist()
        return {words[token]: share for token, share in zip(tokens[order].tolist(), shares, strict=True)}


def places_after(likeness: Likeness, context: list[str], at_start: bool) -> Iterator[tuple[Index, Ints, Floats]]:
    """In each index, the places that follow a context, rising, with how well it matched before each."""
    query = likeness.prefix(context, True)
    query = query._replace(symbols=query.symbols[not at_start : -1].copy())
    for index in likeness.corpus.indexes:
        size = len(index.order) if len(query.bounds) or len(query.symbols) > DEPTH else SCANNED
        matches = room_for_matches(size)
        found = matches[: match_all.for_work(1e-4 * len(context) + 2e-7 * size)(index, query, matches)]
        lows, sizes = found[:, 0].astype(np.int64), (found[:, 1] - found[:, 0]).astype(np.int64)
        [places], overlaps = gather(lows, sizes, index.order), found[:, 2].repeat(sizes)
        if len(query.bounds):
            overlaps = overlaps[places.argsort()]
        yield index, np.sort(places).astype(np.intp), overlaps


def followers_of(corpus: Corpus, token: int) -> Followers:
    """What stood right after this very token."""
    steps = by_index(Likeness(corpus), [corpus.lexicon.words[token]]) if token > 0 else iter(())
    return summed_followers(*next(steps, (np.empty(0, np.int32), np.empty(0))))


def summed_followers(tokens: Ints, counts: Floats) -> Followers:
    tokens, counts = sum_by_id(tokens, counts)
    return Followers(tokens[kept := counts > NEGLIGIBLE], counts[kept])


def by_index(likeness: Likeness, prefix: list[str]) -> Iterator[tuple[Ints, Floats]]:
    """Where no node's cells can match another's by chance, a node leads only to its own children."""
    walks = [_walk(*found) for found in places_after(likeness, prefix, not prefix)]
    for step in zip_longest(*walks):
        tokens, counts = zip(*filter(None, step), strict=True)
        yield np.concatenate(tokens), np.concatenate(counts)


def _walk(index: Index, places: Ints, overlaps: Floats) -> Iterator[tuple[Ints, Floats]]:
    counts = overlaps * counts_at(index, places)
    while (going_on := (tokens := index.tokens.take(places)) != BOUNDARY).any():
        places, counts = places[going_on] + 1, counts[going_on]
        yield tokens[going_on], counts


def lines_with(
    likeness: Likeness, context: list[str], at_start: bool = False, ending: bool = False, most: int | None = None
) -> dict[tuple[int, ...], tuple[float, int]]:
    """The lines that hold a context, or end with it, each with its count and the place after the first such.

    With `most`, only about that many of the commonest.
    """
    counts, firsts = defaultdict[tuple[int, ...], float](float), {}
    main, recent = places_after(likeness, context, at_start)
    for (index, places, _), limit in [(main, most and most + len(recent[1])), (recent, None)]:
        places = places[index.tokens[places] == BOUNDARY] if ending else places
        rows, first = np.unique(index.starts.searchsorted(places.astype(np.int32), "right") - 1, return_index=True)
        kept = np.argsort(-index.counts[rows], kind="stable")[:limit] if limit else np.arange(len(rows))
        for row, place in zip(rows[kept].tolist(), places[first][kept].tolist(), strict=True):
            line = tuple(index.tokens[index.starts[row] : index.starts[row + 1] - 1].tolist())
            counts[line] += index.counts.item(row)
            firsts[line] = place - int(index.starts[row])
    return {line: (count, firsts[line]) for line, count in counts.items() if count > NEGLIGIBLE}
