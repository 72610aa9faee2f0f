"""What did follow a prefix, wherever in a line it stood."""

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


def lines_with(
    likeness: Likeness, context: list[str], at_start: bool = False, ending: bool = False, most: int | None = None
) -> dict[tuple[int, ...], tuple[float, int]]:
    """The lines that hold a context, or end with it, each with its count and the place after the first such.

    With `most`, only about that many of the commonest.
    """
    counts, firsts = defaultdict[tuple[int, ...], float](float), {}
    main, recent = occurrences(likeness.corpus, likeness.context(context, at_start))
    for (index, places, _), limit in [(main, most and most + len(recent.positions)), (recent, None)]:
        places = places[index.tokens[places] == BOUNDARY] if ending else places
        rows, first = np.unique(index.starts.searchsorted(places.astype(np.int32), "right") - 1, return_index=True)
        kept = np.argsort(-index.counts[rows], kind="stable")[:limit] if limit else np.arange(len(rows))
        for row, place in zip(rows[kept].tolist(), places[first][kept].tolist(), strict=True):
            line = tuple(index.tokens[index.starts[row] : index.starts[row + 1] - 1].tolist())
            counts[line] += index.counts.item(row)
            firsts[line] = place - int(index.starts[row])
    return {line: (count, firsts[line]) for line, count in counts.items() if count > NEGLIGIBLE}
