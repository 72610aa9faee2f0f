"""The page of a sequence model: its branching sequences, what follows what, and the step table."""

from itertools import islice
from typing import Any

import numpy as np

from semdb.errors import SemdbError, counted, did_you_mean
from semdb.sequences.model import SequenceModel
from semdb.sequences.nodes import Nodes
from semdb.sequences.recall import recall, step_headings
from semdb.values.vectors import Ints
from semdb.views.page import Page, shortened

MOST_NODES = 30_000
MOST_LINKS = 10_000
MOST_ROWS, MOST_STEPS, MOST_WORDS = 1000, 10, 4  # of the step table
_LEFT_OUT = -2  # as a node's parent
_BEFORE, _AFTER = 3, 8  # the tokens kept on each side of the one that the page is around


def sequences_page(model: SequenceModel, title: str, around: str | None = None) -> Page:
    """With `around`, the page opens on that token, and keeps its branches if it cannot keep everything."""
    tree, lexicon = model.learned.nodes, model.learned.corpus.lexicon
    vocabulary = model.vocabulary
    if not tree.counts.any():
        raise SemdbError(f"{title} has learned no sequences")
    if around is not None and around not in vocabulary:
        raise SemdbError(f"{title} has no token '{around}'{did_you_mean(around, vocabulary)}")
    focus = -1 if around is None else lexicon.tokens[around]
    nodes, living = _commonest_nodes(tree, focus), np.count_nonzero(tree.counts)
    links, pairs = _commonest_links(tree, focus)
    steps = min(model.settings.steps, MOST_STEPS)
    table = dict.fromkeys([*model.learned.corpus.commonest(MOST_ROWS), *filter(None, [around])])

    places = np.full(len(tree.counts) + 1, _LEFT_OUT)
    places[nodes], places[-1] = np.arange(len(nodes)), -1
    used = {*tree.tokens[nodes].tolist(), *(token for link in links for token in link[:2])}
    data = {
        "words": {token: shortened(lexicon.words[token]) for token in sorted(used)},
        "parent": places[tree.parents[nodes]].tolist(),
        "token": tree.tokens[nodes].tolist(),
        "count": tree.counts[nodes].tolist(),
        "ending": tree.endings()[nodes].clip(0).tolist(),
        "links": links,
        "headings": ["token", *step_headings(steps)],
        "rows": [[shortened(word), *_step_cells(model, word, steps)] for word in table],
        "around": around,
    }
    notes = [
        f"{part} {kept:,} commonest of {total:,} {things}."
        for part, kept, total, things in (
            ("The branches hold the", len(nodes), living, "beginnings of sequences"),
            ("The graph holds the", len(links), pairs, "pairs of tokens"),
            ("The step table has the", len(table), len(vocabulary), "tokens"),
        )
        if kept < total
    ]
    if notes:
        notes = [" ".join([*notes, "--around TOKEN brings in any other token."])]
    if model.settings.steps > MOST_STEPS:
        notes.append(f"The step table has the first {MOST_STEPS} of {model.settings.steps:,} steps.")
    lines, tokens = round(tree.counts[tree.parents < 0].sum()), round(tree.counts.sum())
    summary = f"{counted(lines, 'sequence')} of {counted(tokens, 'token')}, {len(vocabulary):,} of them different"
    return Page("sequences", title, summary, data, notes)


def _commonest_nodes(tree: Nodes, focus: int) -> Ints:
    near = np.append(tree.tokens == focus, False)  # the extra place stands for a parent of -1
    for _ in range(_AFTER):
        near[:-1] |= near[tree.parents]
    for _ in range(_BEFORE):
        near[tree.parents[near[:-1]]] = True
    nodes = np.sort(np.lexsort((-tree.counts, ~near[:-1]))[:MOST_NODES])
    living: Ints = nodes[tree.counts[nodes] > 0]
    return living


def _commonest_links(tree: Nodes, focus: int) -> tuple[list[Any], int]:
    """Each token, one that followed it, how often, and that as a share; and how many such pairs there are."""
    nodes = np.flatnonzero((tree.parents >= 0) & (tree.counts > 0))
    keys = tree.tokens[tree.parents[nodes]].astype(np.int64) << 32 | tree.tokens[nodes]
    pairs, places = np.unique(keys, return_inverse=True)
    first, second, counts = pairs >> 32, pairs & 0xFFFFFFFF, np.bincount(places, tree.counts[nodes])
    shares = counts / np.bincount(first, counts)[first]
    kept = np.lexsort((-counts, (first != focus) & (second != focus)))[:MOST_LINKS]
    columns = (column[kept].tolist() for column in (first, second, counts, shares.round(4)))
    return list(zip(*columns, strict=True)), len(pairs)


def _step_cells(model: SequenceModel, word: str, steps: int) -> list[tuple[list[tuple[str, float]], int]]:
    """For each step, the likeliest tokens with their shares, and a count of the rest."""
    cells = []
    for found in islice(recall(model.database.engine.context, model.learned, [word]), steps):
        shares = found.shares(model.learned.corpus.lexicon.words, MOST_WORDS)
        cells.append(([(shortened(x), round(c, 2)) for x, c in shares.items()], len(found.tokens) - len(shares)))
    return cells + [([], 0)] * (steps - len(cells))
