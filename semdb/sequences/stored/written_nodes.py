"""Reading nodes that are written as rules: those of a file, and edits to a model's own."""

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
from semdb.values.labels import split_number
from semdb.values.literal import parse_literal

_CELL = re.compile(": [0-9]+>")
_SAME_CELLS = 0.5  # how well an edited pattern must match a `then` to still follow it


def written_nodes(context: Context, learned: Learned) -> dict[str, int]:
    """The row of each node that has a written rule. New ones come after the model's own."""
    labels = [label for label in context.table(THEN).slots if is_node(context, label)]
    labels += [x for op in (PATTERN, COUNT) for x in context.table(op).slots if learned.holds(context, THEN, x)]
    rows, added = dict[str, int](), 0
    for label in dict.fromkeys(labels):
        row = learned.row_of(label) if learned.holds(context, THEN, label) else None
        rows[label], added = len(learned.nodes.counts) + added if row is None else row, added + (row is None)
    return rows


def read_nodes(context: Context, learned: Learned, rows: dict[str, int]) -> Nodes:
    """The model's nodes, with the written ones in their rows."""
    thens, patterns, size = context.table(THEN), context.table(PATTERN), len(learned.nodes.counts)
    new = max(max(rows.values(), default=0) + 1 - size, 0) if rows else 0
    parents, tokens, counts = (
        np.pad(column, (0, new), constant_values=x) for column, x in zip(learned.nodes, (-1, 0, 1), strict=True)
    )
    # As a file is written, a pattern is the very entry of an earlier `then`, whose cells lie in a word's very columns.
    words = {context.tables[ENCODE].entry(label): label for label in reversed(context.table(ENCODE).slots)}
    earlier, spelled = dict[object, int](), dict[int, str]()
    for label, row in sorted(rows.items(), key=lambda item: item[1]):
        counts[row] = written_count(context, label, counts[row])
        if label in patterns.slots and (row >= size or not is_as_computed(context, learned, PATTERN, label)):
            parent = earlier.get(id(entry := patterns.entry(label)), earlier.get(str(entry)))
            parents[row] = _parent(context, learned, label, rows) if parent is None else parent
        if label in thens.slots:
            entry = thens.entry(label)
            earlier[id(entry)] = earlier[str(entry)] = row
            if row >= size or not is_as_computed(context, learned, THEN, label):
                spelled[row] = words.get(_CELL.sub(">", str(entry))) or node_words(context, ket(label)).first()[0]
                if not spelled[row]:
                    raise context.fault(THEN, label, f"matches the {ENCODE} rule of no word")
    tokens[list(spelled)] = learned.corpus.lexicon.add(list(map(unescape, spelled.values())))
    return Nodes(parents, tokens, counts)


def written_count(context: Context, label: str, otherwise: float) -> float:
    """The number in a label's written `count` rule, or `otherwise` if it has none."""
    if label not in context.table(COUNT).slots:
        return otherwise
    rule = context.tables[COUNT].rule(label)
    is_one_ket = isinstance(rule, Sequence) and list(rule.flatten().values()) == [1]
    number = split_number(rule.first()[0])[1] if is_one_ket and isinstance(rule, Sequence) else None
    if number is None or not 0 <= number < 1e15:
        raise context.fault(COUNT, label, "must be one number of 0 or more, such as |3>")
    return float(number)


def is_as_computed(context: Context, learned: Learned, op: str, label: str) -> bool:
    """Whether a written rule says just what the model would compute for it."""
    text = learned.compute(context, op, label)
    return context.tables[op].entry(label) == text or context.get(op, label) == parse_literal(text)


def _parent(context: Context, learned: Learned, label: str, rows: dict[str, int]) -> int:
    """The earlier node whose `then` best matches an edited pattern, or -1."""
    pattern = context.get(PATTERN, label)
    if not isinstance(pattern, Sequence) or pattern == fresh(START):
        return -1
    like = (
        context.table(THEN)
        .index(SimilarityIndex)
        .search(pattern, lambda _: fresh(START))
        .where(lambda c: c >= _SAME_CELLS)
    )
    found = (rows[other] if other in rows else learned.row_of(other) for other in like)
    if not (earlier := [row for row in found if row is not None and row < rows[label]]) and like:
        raise context.fault(PATTERN, label, f"follows |{like.first()[0]}>, so it must come after it")
    return earlier[0] if earlier else -1
