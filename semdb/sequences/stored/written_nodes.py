"""Reading nodes that are written as rules: those of a file, and edits to a model's own.

A model keeps only a node's word, its parent and its count, and computes its cells. So an edit is taken if it names
another word or another parent. One that only changes cells could not be kept, and is refused.
"""

import re

import numpy as np

from semdb.sequences.settings import COUNT, ENCODE, PATTERN, START, THEN
from semdb.sequences.stored.learned import Learned
from semdb.sequences.stored.machine import node_words
from semdb.sequences.stored.nodes import Nodes
from semdb.sequences.stored.stated import is_node
from semdb.store.context import Context
from semdb.store.similarity_index import SimilarityIndex
from semdb.values import Sequence, fresh, ket, unescape
from semdb.values.labels import category, split_number
from semdb.values.literal import parse_literal

_CELL_NUMBER = re.compile(": [0-9]+>")
_MOST_COUNT = 1e15  # a float holds every whole number below this
_SAME_CELLS = 1 - 1e-9  # the similarity of a pattern to the `then` that it is
_NEAR_CELLS = 0.5  # and to one that it follows, where cells are not checked


def written_nodes(context: Context, learned: Learned) -> dict[str, int]:
    """The row of each node that has a written rule. New ones come after the model's own."""
    labels = [label for label in context.table(THEN).slots if is_node(context, label)]
    for op in (PATTERN, COUNT):
        labels += [label for label in context.table(op).slots if learned.holds(context, THEN, label)]
    rows: dict[str, int] = {}
    added = 0
    for label in dict.fromkeys(labels):
        row = learned.row_of(label) if learned.holds(context, THEN, label) else None
        if row is None:
            row = len(learned.nodes.counts) + added
            added += 1
        rows[label] = row
    return rows


def read_nodes(context: Context, learned: Learned, rows: dict[str, int], is_strict: bool) -> Nodes:
    """The model's nodes, with the written ones in their rows. Unless `is_strict`, cells are read as the nearest."""
    return _NodeReader(context, learned, rows, is_strict).nodes()


def written_count(context: Context, label: str, otherwise: float) -> float:
    """The number in a label's written `count` rule, or `otherwise` if it has none."""
    if label not in context.table(COUNT).slots:
        return otherwise
    rule = context.tables[COUNT].rule(label)
    number = None
    if isinstance(rule, Sequence) and list(rule.flatten().values()) == [1]:
        _, number = split_number(rule.first()[0])
    if number is None or not 0 <= number < _MOST_COUNT:
        raise context.fault(COUNT, label, "must be one number of 0 or more, such as |3>")
    return float(number)


def is_as_computed(context: Context, learned: Learned, op: str, label: str) -> bool:
    """Whether a written rule says just what the model would compute for it."""
    text = learned.compute(context, op, label)
    return context.tables[op].entry(label) == text or context.get(op, label) == parse_literal(text)


class _NodeReader:
    """Finds the parent and the word of each written node.

    In a file that semdb wrote, a pattern has the very text of an earlier `then`, and a `then` without its cells has the
    very text of a word's code. So texts are looked up first, and only an edited rule needs a search by similarity.
    """

    def __init__(self, context: Context, learned: Learned, rows: dict[str, int], is_strict: bool) -> None:
        self._context, self._learned, self._rows, self._is_strict = context, learned, rows, is_strict
        self._own_nodes = len(learned.nodes.counts)
        codes = context.table(ENCODE)
        self._word_with_code = {codes.entry(label): label for label in reversed(codes.slots)}
        self._row_with_then: dict[object, int] = {}  # by its text, and by the identity of an entry that is shared

    def nodes(self) -> Nodes:
        context, own = self._context, self._learned.nodes
        added = max(max(self._rows.values(), default=-1) + 1 - self._own_nodes, 0)
        parents = np.pad(own.parents, (0, added), constant_values=-1)
        tokens = np.pad(own.tokens, (0, added))
        counts = np.pad(own.counts, (0, added), constant_values=1)
        words = {}
        for label, row in sorted(self._rows.items(), key=lambda item: item[1]):
            counts[row] = written_count(context, label, counts[row])
            if self._is_changed(PATTERN, label):
                parents[row] = self._parent(label)
            if label in context.table(THEN).slots:
                entry = context.tables[THEN].entry(label)
                self._row_with_then[id(entry)] = self._row_with_then[str(entry)] = row
            if self._is_changed(THEN, label):
                words[row] = self._word(label)
        tokens[list(words)] = self._learned.corpus.lexicon.add(list(words.values()))
        return Nodes(parents, tokens, counts)

    def _is_changed(self, op: str, label: str) -> bool:
        if label not in self._context.table(op).slots:
            return False
        return self._rows[label] >= self._own_nodes or not is_as_computed(self._context, self._learned, op, label)

    def _parent(self, label: str) -> int:
        """The row of the earlier node whose `then` a pattern is, or -1 for the start."""
        context = self._context
        entry = context.tables[PATTERN].entry(label)
        if (row := self._row_with_then.get(id(entry), self._row_with_then.get(str(entry)))) is not None:
            return row
        pattern = context.get(PATTERN, label)
        if pattern == fresh(START):
            return -1
        alike = self._nodes_like(pattern) if isinstance(pattern, Sequence) else []
        for other in alike:
            row = self._rows[other] if other in self._rows else self._learned.row_of(other)
            if row is not None and row < self._rows[label]:
                return row
        if alike:
            raise context.fault(PATTERN, label, f"follows |{alike[0]}>, so it must come after it")
        if self._is_strict:
            raise context.fault(PATTERN, label, f"must be |{START}>, or all the cells of an earlier node's {THEN}")
        return -1

    def _nodes_like(self, pattern: Sequence) -> list[str]:
        least = _SAME_CELLS if self._is_strict else _NEAR_CELLS
        similarities = self._context.table(THEN).index(SimilarityIndex).search(pattern, lambda _: fresh(START))
        return list(similarities.where(lambda similarity: similarity >= least))

    def _word(self, label: str) -> str:
        """The word in whose columns a node's `then` has its cells."""
        context, row = self._context, self._rows[label]
        word = self._word_with_code.get(_CELL_NUMBER.sub(">", str(context.tables[THEN].entry(label))))
        if not word:
            word = node_words(context, ket(label)).first()[0]
            if not word:
                raise context.fault(THEN, label, f"matches the {ENCODE} rule of no word")
            if self._is_strict and not self._fills_columns(label, unescape(word)):
                raise context.fault(THEN, label, f"must have one cell in each column of a word, such as |{word}>")
        word = unescape(word)
        if self._is_strict and word == self._own_word(row):
            raise context.fault(THEN, label, "can get another word, but not other cells, which follow from the seed")
        return word

    def _own_word(self, row: int) -> str | None:
        learned = self._learned
        return learned.corpus.lexicon.words[learned.nodes.tokens[row]] if row < self._own_nodes else None

    def _fills_columns(self, label: str, word: str) -> bool:
        cells = self._context.get(THEN, label)
        columns = sorted(map(category, cells.flatten())) if isinstance(cells, Sequence) else []
        return columns == sorted(map(str, self._learned.codes(self._context).bits(word)))
