"""The step table: what follows each word, one, two, three ... steps on."""

from itertools import islice

import numpy as np

from semdb.sequences.recall import Recall
from semdb.store.trie import Trie
from semdb.values import Superposition, Table, unescape
from semdb.values.printing import cell_text
from semdb.values.records import Source
from semdb.values.sequence import single


def step_headings(steps: int) -> list[str]:
    return [f"step-{k}" for k in range(1, steps + 1)]


def step_cell(words: Superposition, most: int | None) -> str:
    """The first `most` words, and a count of the rest."""
    shown = dict(islice(words.items(), most))
    return cell_text([shown]) + (f", +{len(words) - len(shown)} more" if len(words) > len(shown) else "")


def step_table(recall: Recall, trie: Trie, steps: int, rows: int | None, words: int | None) -> Table:
    """With `rows`, only that many of the commonest words. Rows are in the order first learned."""
    seen = np.bincount(trie.token, trie.count, len(trie.words))
    chosen = np.sort(np.argsort(-seen, kind="stable")[:rows])
    sources: list[list[Source]] = []
    table = Table(["ket", *step_headings(steps)], [], sources=sources)
    for word in map(trie.words.__getitem__, chosen[seen[chosen] > 0]):
        found = [recall.words(active) for active in islice(recall.steps([word]), steps)]
        blanks = [""] * (steps - len(found))
        table.rows.append([unescape(word), *(step_cell(cell, words) for cell in found), *blanks])
        sources.append([unescape(word), *map(single, found), *blanks])
    return table
