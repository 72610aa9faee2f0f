"""What did follow a prefix, wherever in a trace it stood."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from semdb.sequences.data.followers import Followers, followers_by_step, occurrences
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
    counts, firsts = defaultdict[tuple[int, ...], float](float), {}
    main, recent = occurrences(likeness.corpus, likeness.context(context, at_start))
    for (index, positions, _), limit in [(main, most and most + len(recent.positions)), (recent, None)]:
        positions = positions[index.tokens[positions] == BOUNDARY] if ending else positions
        rows, first = np.unique(index.starts.searchsorted(positions.astype(np.int32), "right") - 1, return_index=True)
        kept = np.argsort(-index.counts[rows], kind="stable")[:limit] if limit else np.arange(len(rows))
        for row, position in zip(rows[kept].tolist(), positions[first][kept].tolist(), strict=True):
            variant = tuple(index.tokens[index.starts[row] : index.starts[row + 1] - 1].tolist())
            counts[variant] += index.counts.item(row)
            firsts[variant] = position - int(index.starts[row])
    return {variant: (count, firsts[variant]) for variant, count in counts.items() if count > NEGLIGIBLE}
