"""The two steps of an if-then machine, for many nodes at once: which nodes fire next, and what each spells.

Every node is matched by itself and the results are summed afterwards. Summing the cells first would blur
contexts together.
"""

import numpy as np

from semdb.errors import SemdbError
from semdb.sequences.settings import ENCODE, PATTERN, THEN
from semdb.store.context import Context
from semdb.store.matrix import LazyMatrix
from semdb.store.rows import Rows, read_rows, without_repeats
from semdb.store.similarity_index import SimilarityIndex
from semdb.values.labels import category
from semdb.values.superposition import Superposition
from semdb.values.vectors import sum_by_id

_NODES_AT_ONCE = 1000
_MOST_KEPT = 20_000_000  # matches; a low threshold gives nearly as many as there are pairs of nodes


def next_nodes(context: Context, nodes: Superposition, threshold: float) -> Superposition:
    """The nodes whose `pattern` matches a node's `then`, weighted by the match."""
    matches = context.derived((PATTERN, threshold), (THEN, PATTERN), lambda: _Matches(context, PATTERN, threshold))
    return matches.summed_over(nodes)


def node_words(context: Context, nodes: Superposition) -> Superposition:
    """The word whose `encode` best matches the columns of each node's `then`."""
    return context.derived(ENCODE, (THEN, ENCODE), lambda: _Matches(context, ENCODE, 0.0)).summed_over(nodes)


class _Matches(LazyMatrix):
    """A matrix from each node to what its `then` matches among the rules of one operator. Rows are made on demand."""

    def __init__(self, context: Context, op: str, threshold: float) -> None:
        super().__init__(context.vocabulary)
        self._then = context.table(THEN)
        self._matched = context.table(op)
        self.threshold = threshold

    def summed_over(self, nodes: Superposition) -> Superposition:
        """The sum of these nodes' rows, each times its coefficient."""
        vocabulary = self._vocabulary
        ids, weights = vocabulary.arrays(nodes)
        total_ids, totals = ids[:0], weights[:0]
        for start in range(0, len(ids), _NODES_AT_ONCE):
            if len(self._ids) > _MOST_KEPT:
                self._clear()
            batch = slice(start, start + _NODES_AT_ONCE)
            matches = self.apply(vocabulary.superposition(ids[batch], weights[batch]))
            if matches is None or self._matched.index(SimilarityIndex).unindexed():
                raise SemdbError(f"every {THEN} and {self._matched.name} rule must be one plain superposition")
            found, shares = vocabulary.arrays(matches)
            total_ids, totals = sum_by_id(np.append(total_ids, found), np.append(totals, shares))
        return vocabulary.superposition(total_ids, totals)

    def _rows_for(self, labels: list[str]) -> tuple[Rows, list[int]]:
        nodes = np.flatnonzero([label in self._then for label in labels])
        cells, not_plain = read_rows(self._then, [labels[node] for node in nodes.tolist()])
        is_words = self._matched.name == ENCODE
        queries = self._columns(cells) if is_words else cells
        found = self._matched.index(SimilarityIndex).search_each(queries, self.threshold, best_only=is_words)
        return found._replace(owners=nodes[found.owners]), nodes[not_plain].tolist()

    def _columns(self, cells: Rows) -> Rows:
        """The columns that cells lie in: `|7: 3>` is in `|7>`."""
        distinct, inverse = np.unique(cells.ids, return_inverse=True)
        columns = self._vocabulary.intern(list(map(category, self._vocabulary.labels(distinct))))
        return without_repeats(cells._replace(ids=columns[inverse]))
