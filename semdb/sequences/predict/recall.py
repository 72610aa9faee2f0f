"""Recall: what did follow a prefix, wherever in a trace it stood."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain

import numpy as np

from semdb.sequences.data.followers import Followers, Occurrences, followers_by_step, occurrences
from semdb.sequences.data.lexicon import BOUNDARY
from semdb.sequences.data.log import NEGLIGIBLE
from semdb.sequences.predict.likeness import Likeness


def recall_by_index(likeness: Likeness, prefix: list[str]) -> Iterator[Followers]:
    """The events one step after a prefix, then two, and so on. An empty prefix is the start of a trace."""
    return followers_by_step(likeness.corpus, likeness.context(prefix, at_start=not prefix))


def variants_with(
    likeness: Likeness, context: list[str], at_start: bool = False, ending: bool = False, most: int | None = None
) -> dict[tuple[int, ...], tuple[float, int]]:
    """The variants that hold a context, or end with it, each with its count and the position after the first such.

    With `most`, only about that many of the commonest.
    """
    in_main, in_recent = occurrences(likeness.corpus, likeness.context(context, at_start))
    most_in_main = most + len(in_recent.positions) if most else None  # so many may have been forgotten since
    counts, firsts = defaultdict[tuple[int, ...], float](float), {}
    for variant, count, position in chain(_variants(in_main, ending, most_in_main), _variants(in_recent, ending, None)):
        counts[variant] += count
        firsts[variant] = position
    return {variant: (count, firsts[variant]) for variant, count in counts.items() if count > NEGLIGIBLE}


def _variants(found: Occurrences, ending: bool, most: int | None) -> Iterator[tuple[tuple[int, ...], float, int]]:
    """Each variant of one index that has an occurrence, with its count and the position of its first."""
    index, positions = found.within, found.positions
    if ending:
        positions = positions[index.tokens[positions] == BOUNDARY]
    rows, firsts = np.unique(index.starts.searchsorted(positions.astype(np.int32), "right") - 1, return_index=True)
    kept = np.argsort(-index.counts[rows], kind="stable")[:most] if most else np.arange(len(rows))
    for row, position in zip(rows[kept].tolist(), positions[firsts[kept]].tolist(), strict=True):
        start, end = index.starts.item(row), index.starts.item(row + 1) - 1
        yield tuple(index.tokens[start:end].tolist()), index.counts.item(row), position - start
