"""What did follow a prefix, wherever in a line it stood."""

from collections.abc import Iterator

import numpy as np

from semdb.language.engine import Engine
from semdb.language.token_codes import token_codes
from semdb.operators.selection import drop_below
from semdb.operators.similarity import similar_input
from semdb.sequences.settings import Settings
from semdb.store.nodes import ENCODE, next_nodes
from semdb.store.trie import trie_of
from semdb.values import Superposition
from semdb.values.sequence import single
from semdb.values.superposition import adopt
from semdb.values.vectors import Floats, Ints, descending, sum_by_id

Active = tuple[Ints, Floats]  # nodes, and how well each matches


class Recall:
    """Gives the answers of the `step-k` rules. It is good until the rules change."""

    def __init__(self, engine: Engine, settings: Settings) -> None:
        self._engine, self._threshold = engine, settings.threshold
        self._trie = trie_of(engine.context)
        # Where only a node's own children can match it, the trie already holds the result of matching.
        self._follow_trie = self._trie.exact and settings.keep_contexts_apart()
        self._codes = token_codes(engine.context)
        self._places: dict[str, int] = {}

    def steps(self, prefix: list[str]) -> Iterator[Active]:
        """The nodes one step after the prefix, then two, for as long as there are any."""
        trie = self._trie
        nodes: Ints = np.flatnonzero(trie.parent < 0)
        weights = np.ones(len(nodes))
        for position, word in enumerate(prefix):
            likeness = self._likeness(word)
            if position:
                weights = weights * likeness[trie.token[nodes]]
            else:
                nodes = np.flatnonzero((likeness > 0).take(trie.token))
                nodes = nodes[descending(likeness[trie.token[nodes]])]
                weights = likeness[trie.token[nodes]]
            nodes, weights = self._advance(nodes[weights > 0], weights[weights > 0])
        while len(nodes):
            yield nodes, weights
            nodes, weights = self._advance(nodes, weights / weights.max())

    def words(self, active: Active) -> Superposition:
        """Each word's share of these nodes, commonest first."""
        nodes, weights = active
        weights = weights * self._trie.count[nodes]
        tokens, sums = sum_by_id(self._trie.token[nodes[weights > 0]], weights[weights > 0])
        order = descending(sums)
        labels = map(self._trie.words.__getitem__, tokens[order].tolist())
        return adopt(dict(zip(labels, (sums[order] / sums.sum()).tolist(), strict=True)))

    def _likeness(self, word: str) -> Floats:
        """How well each learned word's code matches this word's, or 0 under the threshold."""
        codes = self._codes
        code = single(codes.code(word).to_superposition()) if codes else self._engine.value_of(ENCODE, word)
        like = drop_below(similar_input(self._engine, code, ENCODE), self._threshold)
        likeness = np.zeros(len(self._trie.words))
        likeness[[self._trie.word_ids[label] for label in like]] = list(like.values())
        return likeness

    def _advance(self, nodes: Ints, weights: Floats) -> Active:
        trie = self._trie
        if self._follow_trie:
            place = np.full(len(trie) + 1, -1, np.int32)  # the extra place is that of parent -1
            place[nodes] = np.arange(len(nodes))
            children = np.flatnonzero((place >= 0).take(trie.parent))
            children = children[np.argsort(place[trie.parent[children]], kind="stable")]
            return children, weights[place[trie.parent[children]]]
        self._places = self._places or {label: node for node, label in enumerate(trie.labels)}
        asked = adopt(dict(zip(map(trie.labels.__getitem__, nodes.tolist()), weights.tolist(), strict=True)))
        found = next_nodes(self._engine.context, asked, self._threshold).items()
        known = {self._places[label]: weight for label, weight in found if label in self._places}
        return np.array(list(known), np.int64), np.array(list(known.values()))
