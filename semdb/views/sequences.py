"""The page of a sequence model: its branching sequences, what follows what, and the step table."""

from collections.abc import Mapping
from itertools import islice
from typing import Any

import numpy as np

from semdb.errors import SemdbError, counted, did_you_mean
from semdb.sequences.model import SequenceModel
from semdb.sequences.step_table import step_headings
from semdb.store.trie import Trie, trie_of
from semdb.values import Sequence, escape, unescape
from semdb.values.vectors import Ints
from semdb.views.page import Page, shortened

MOST_NODES = 30_000
MOST_LINKS = 10_000
FEWEST_ROWS, MOST_ROWS, MOST_STEPS, MOST_WORDS = 40, 1000, 10, 4  # of the step table
_TABLE_WORK = 20_000_000  # rows times nodes, since each row takes a pass over the nodes
_LEFT_OUT = -2  # as a node's parent
_BEFORE, _AFTER = 3, 8  # the tokens kept on each side of the one that the page is around


def sequences_page(model: SequenceModel, title: str, around: str | None = None) -> Page:
    """With `around`, the page opens on that token, and keeps its branches if it cannot keep everything."""
    trie = trie_of(model.database.engine.context)
    vocabulary = model.vocabulary
    if not trie.count.any():
        raise SemdbError(f"{title} has learned no sequences")
    if around is not None and around not in vocabulary:
        raise SemdbError(f"{title} has no token '{around}'{did_you_mean(around, vocabulary)}")
    focus = -1 if around is None else trie.word_ids.get(escape(around), -1)
    nodes, living = _commonest_nodes(trie, focus), np.count_nonzero(trie.count)
    links, pairs = _commonest_links(trie, focus)
    steps = min(model.settings.steps, MOST_STEPS)
    table = _step_table(model, steps, max(min(_TABLE_WORK // len(trie), MOST_ROWS), FEWEST_ROWS), around)

    places = np.full(len(trie) + 1, _LEFT_OUT)
    places[nodes], places[-1] = np.arange(len(nodes)), -1
    used = {*trie.token[nodes].tolist(), *(token for link in links for token in link[:2])}
    data = {
        "words": {token: shortened(unescape(trie.words[token])) for token in sorted(used)},
        "parent": places[trie.parent[nodes]].tolist(),
        "token": trie.token[nodes].tolist(),
        "count": trie.count[nodes].tolist(),
        "ending": trie.endings()[nodes].tolist(),
        "links": links,
        "headings": ["token", *step_headings(steps)],
        "rows": [[shortened(token), *map(_cell, cells)] for token, cells in table.items()],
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
    lines, tokens = round(trie.count[trie.parent < 0].sum()), round(trie.count.sum())
    summary = f"{counted(lines, 'sequence')} of {counted(tokens, 'token')}, {len(vocabulary):,} of them different"
    return Page("sequences", title, summary, data, notes)


def _commonest_nodes(trie: Trie, focus: int) -> Ints:
    near = np.append(trie.token == focus, False)  # the extra place stands for a parent of -1
    for _ in range(_AFTER):
        near[:-1] |= near[trie.parent]
    for _ in range(_BEFORE):
        near[trie.parent[near[:-1]]] = True
    nodes = np.sort(np.lexsort((-trie.count, ~near[:-1]))[:MOST_NODES])
    living: Ints = nodes[trie.count[nodes] > 0]
    return living


def _commonest_links(trie: Trie, focus: int) -> tuple[list[Any], int]:
    """Each token, one that followed it, how often, and that as a share; and how many such pairs there are."""
    nodes = np.flatnonzero((trie.parent >= 0) & (trie.count > 0))
    keys = trie.token[trie.parent[nodes]].astype(np.int64) << 32 | trie.token[nodes]
    pairs, places = np.unique(keys, return_inverse=True)
    first, second, counts = pairs >> 32, pairs & 0xFFFFFFFF, np.bincount(places, trie.count[nodes])
    shares = counts / np.bincount(first, counts)[first]
    kept = np.lexsort((-counts, (first != focus) & (second != focus)))[:MOST_LINKS]
    columns = (column[kept].tolist() for column in (first, second, counts, shares.round(4)))
    return list(zip(*columns, strict=True)), len(pairs)


def _step_table(
    model: SequenceModel, steps: int, rows: int, around: str | None
) -> dict[str, list[Mapping[str, float]]]:
    """For each token and step, the share of each label that followed."""
    table: dict[str, list[Mapping[str, float]]] = {
        str(token): [cell.flatten() if isinstance(cell, Sequence) else {} for cell in cells]
        for token, *cells in model.table(steps, rows, 1).sources or ()
    }
    if around is not None and around not in table:
        recalled = (model.recall([around], step) for step in range(1, steps + 1))
        table[around] = [{escape(token): share for token, share in shares.items()} for shares in recalled]
    return table


def _cell(shares: Mapping[str, float]) -> tuple[list[tuple[str, float]], int]:
    """The likeliest tokens, and a count of the rest."""
    first = [(shortened(unescape(label)), round(share, 2)) for label, share in islice(shares.items(), MOST_WORDS)]
    return first, len(shares) - len(first)
