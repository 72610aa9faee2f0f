"""Recall for a model in a context, by its index or by its cells, and the step table of that."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from semdb.packages import holds_model
from semdb.sequences.data.followers import Followers
from semdb.sequences.predict.recall import recall_by_index
from semdb.sequences.settings import NODE
from semdb.sequences.stored.codes import codes_of
from semdb.sequences.stored.learned import Learned
from semdb.sequences.stored.machine import next_nodes
from semdb.store.context import Context
from semdb.values import Table, escape
from semdb.values.printing import cell_text
from semdb.values.records import Source
from semdb.values.sequence import single
from semdb.values.superposition import adopt
from semdb.values.vectors import Floats, Ints

ROWS, WORDS = 40, 4  # of a step table that is cut


def recall(context: Context, learned: Learned, prefix: list[str]) -> Iterator[Followers]:
    """The tokens one step after the prefix, then two, for as long as there are any."""
    if holds_model(context) and not codes_of(context).settings.keep_contexts_apart():
        return _by_cells(context, learned, prefix)
    return recall_by_index(learned.likeness(context), prefix)


def _by_cells(context: Context, learned: Learned, prefix: list[str]) -> Iterator[Followers]:
    """Recall by matching each node's `then` against every `pattern`, for settings under which contexts blur."""
    nodes, threshold, likeness = learned.nodes, codes_of(context).settings.threshold, learned.likeness(context)

    def advance(rows: Ints, weights: Floats) -> tuple[Ints, Floats]:
        active = dict(
            zip([f"{NODE}{row + 1}" for row in rows[weights > 0]], weights[weights > 0].tolist(), strict=True)
        )
        found = {learned.row_of(label): c for label, c in next_nodes(context, adopt(active), threshold).items()}
        return np.array(list(found), np.int64), np.array(list(found.values()))

    rows: Ints = np.arange(len(nodes.counts)) if prefix else np.flatnonzero(nodes.parents < 0)
    weights = np.ones(len(rows))
    for word in prefix:
        overlaps, (alike, shares, _) = np.zeros(len(likeness.frequencies)), likeness.alike(word)
        overlaps[alike] = shares
        rows, weights = advance(rows, weights * overlaps[nodes.tokens[rows]])
    while len(rows):
        yield Followers.of(nodes.tokens[rows], weights * nodes.counts[rows])
        rows, weights = advance(rows, weights / weights.max())


def step_headings(steps: int) -> list[str]:
    """The names of the first so many step rules."""
    return [f"step-{k}" for k in range(1, steps + 1)]


def step_table(context: Context, learned: Learned, steps: int, rows: int | None, most: int | None) -> Table:
    """With `rows`, only so many of the commonest words, as first learned. With `most`, only so many a cell."""
    words = learned.corpus.lexicon.words
    sources: list[list[Source]] = []
    table = Table(["ket", *step_headings(steps)], [], sources=sources)
    for word in learned.corpus.commonest(rows):
        texts, cells = [""] * steps, list[Source]([""] * steps)
        for step, found in enumerate(islice(recall(context, learned, [word]), steps)):
            shown = adopt(found.shares(words, most)).relabelled(escape)
            rest = len(found.tokens) - len(shown)
            texts[step], cells[step] = cell_text([shown]) + f", +{rest} more" * (rest > 0), single(shown)
        table.rows.append([word, *texts])
        sources.append([word, *cells])
    return table


def cut_note(learned: Learned) -> str:
    """What a step table that is cut still shows."""
    size = len(learned.corpus.vocabulary)
    return f"{f'the {ROWS} commonest of {size:,} tokens and ' if size > ROWS else ''}the {WORDS} likeliest in each cell"
