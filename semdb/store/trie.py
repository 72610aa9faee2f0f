"""The tree of line prefixes that a context's if-then rules describe. It is derived: the rules are the truth."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from semdb.errors import SemdbError
from semdb.store.arrays import Growing
from semdb.store.context import CONTEXT, Context
from semdb.store.nodes import COUNT, ENCODE, PATTERN, THEN, node_words
from semdb.values.labels import split_number
from semdb.values.sequence import Sequence, fresh
from semdb.values.superposition import adopt
from semdb.values.vectors import Floats, Ints

START = "sequence: start"  # the pattern of a line's first node
NODE_OPS = (ENCODE, PATTERN, THEN, COUNT)
_UNPACKED = np.iinfo(np.int64).min
_SAME_CELLS = 0.5  # how well an edited pattern must match a `then` to still follow it


class Trie:
    """One node for each distinct prefix, parents before children.

    `parent` is -1 for a line's first token. `token` indexes `words`. `count` is the number of lines that
    begin with the prefix: 0 once forgotten, and any number of 0 or more after an edit by hand.
    `changes` lists each `(tokens, times)` learned since the trie was derived; forgetting has times below 0.
    `exact` says that every pattern is the very `then` of one earlier node, as the learner leaves them.
    """

    def __init__(self, labels: list[str], words: list[str], parent: Ints, token: Ints, count: Floats) -> None:
        self.labels, self.words = labels, words
        self.word_ids = {word: number for number, word in enumerate(words)}
        self.changes: list[tuple[list[int], int]] = []
        self.exact = True
        self._parent, self._token, self._count = Growing(np.int32), Growing(np.int32), Growing(np.float64)
        self.grow([], parent, token, count)

    def __len__(self) -> int:
        return len(self._parent)

    @property
    def parent(self) -> NDArray[np.int32]:
        return self._parent.array

    @property
    def token(self) -> NDArray[np.int32]:
        return self._token.array

    @property
    def count(self) -> Floats:
        return self._count.array

    @cached_property
    def children(self) -> dict[int, int]:
        """Each living node, by `parent << 32 | token`."""
        living = np.flatnonzero(self.count > 0)[::-1]  # after an edit there may be twins: the first wins
        keys = self.parent[living].astype(np.int64) << 32 | self.token[living]
        return dict(zip(keys.tolist(), living.tolist(), strict=True))

    def grow(self, labels: list[str], parent: Any, token: Any, count: Any) -> None:
        self.labels += labels
        self._parent.extend(parent)
        self._token.extend(token)
        self._count.extend(count)

    def endings(self) -> Floats:
        """How many lines end at each node."""
        going_on = np.bincount(self.parent + 1, self.count, len(self) + 1)[1:]
        return np.maximum(self.count - going_on, 0.0)

    def path(self, words: list[str]) -> list[int]:
        """The node of each prefix of these words, or none at all if no line begins with them."""
        nodes = [-1]
        for word in words:
            node = self.children.get(nodes[-1] << 32 | self.word_ids[word]) if word in self.word_ids else None
            if node is None:
                return []
            nodes.append(node)
        return nodes[1:]

    def spell(self, node: int, most: int | None = None) -> list[str]:
        """The words of the prefix that ends at this node, or the last `most` of them."""
        words: list[str] = []
        while node >= 0 and len(words) != most:
            words.append(self.words[self.token[node]])
            node = self.parent[node]
        return words[::-1]

    def lines_through(self, nodes: Ints) -> tuple[Ints, Floats]:
        """The last node of each line that passes any of these nodes, and how often it was learned."""
        passed = np.zeros(len(self) + 1, np.bool_)  # the extra place stands for -1
        passed[nodes] = True
        ancestor = np.append(self.parent, -1)
        while (ancestor >= 0).any():  # each round doubles the distance looked back
            passed |= passed[ancestor]
            ancestor = ancestor[ancestor]
        endings = self.endings()
        last = np.flatnonzero(passed[:-1] & (endings > 0))
        return last, endings[last]


def trie_of(context: Context) -> Trie:
    """The context's trie. The learner keeps it current; any other change to the rules derives a new one."""
    return context.derived(Trie, NODE_OPS, lambda: _derive(context))


def keep_trie(context: Context, trie: Trie) -> None:
    context.keep_derived(Trie, NODE_OPS, trie)


def trie_state(context: Context) -> dict[str, Any] | None:
    """The trie of a learned model, for a snapshot to carry so that it opens without deriving one."""
    if not all(op in context.tables and context.tables[op].slots for op in NODE_OPS):
        return None
    if any(CONTEXT in context.tables[op].slots for op in NODE_OPS):  # a snapshot keeps that label's rules apart
        return None
    try:
        trie = trie_of(context)
        trie = trie if trie.count.all() else _derive(context)  # without what was forgotten
    except SemdbError:
        return None  # the fault is reported when the model is used; its rules can be saved all the same
    return {"parent": trie.parent, "token": trie.token, "count": trie.count, "exact": trie.exact}


def restore_trie(context: Context, labels: list[str], words: list[str], state: dict[str, Any]) -> None:
    trie = Trie(labels, words, state["parent"], state["token"], state["count"])
    trie.exact = bool(state["exact"])
    links = (trie.parent >= -1) & (trie.parent < np.arange(len(labels)))
    if not (links & (trie.token >= 0) & (trie.token < len(words)) & (trie.count >= 0)).all():
        raise ValueError("the trie does not fit the rules")
    keep_trie(context, trie)


def _derive(context: Context) -> Trie:
    context.pack_nodes()
    labels, words = context.labels_with(THEN), context.labels_with(ENCODE)
    thens = _packed(context, THEN, labels)
    parent, exact = _parents(context, labels, thens)
    trie = Trie(labels, words, parent, _tokens(context, labels, words, thens), _counts(context, labels))
    trie.exact = exact
    return trie


def _entries(context: Context, op: str, labels: list[str]) -> list[Any]:
    slots, entries = context.table(op).slots, context.log.entries
    if list(slots) == labels:  # as the learner leaves them: no look-ups are needed
        return list(map(entries.__getitem__, slots.values()))
    return [entries[slots[label]] if label in slots else None for label in labels]


def _packed(context: Context, op: str, labels: list[str]) -> Ints:
    return np.array([entry if type(entry) is int else _UNPACKED for entry in _entries(context, op, labels)], np.int64)


def _fault(context: Context, op: str, label: str, cause: str) -> SemdbError:
    return SemdbError(f"{context.origin(op, label)}: {op} |{label}> {cause}")


def _tokens(context: Context, labels: list[str], words: list[str], thens: Ints) -> Ints:
    pool, codes = context.cells, _packed(context, ENCODE, words)
    coded = np.flatnonzero((codes < 0) & (codes != _UNPACKED))[::-1]  # of words with one code, the first wins
    word_of_code = np.full(len(pool.codes), -1)
    word_of_code[~codes[coded]] = coded
    tokens = np.full(len(labels), -1)
    tokens[thens >= 0] = word_of_code[pool.code_of.array[thens[thens >= 0]]]
    edited = np.flatnonzero(tokens < 0).tolist()
    word_ids = {word: number for number, word in enumerate(words)} if edited else {}
    for node in edited:
        word = node_words(context, adopt({labels[node]: 1.0})).first()[0]
        if not word:
            raise _fault(context, THEN, labels[node], f"matches the {ENCODE} rule of no word")
        tokens[node] = word_ids[word]
    return tokens


def _parents(context: Context, labels: list[str], thens: Ints) -> tuple[Ints, bool]:
    """A node's parent is the latest earlier node whose `then` is its pattern."""
    patterns, nodes = _packed(context, PATTERN, labels), np.arange(len(labels))
    made = np.sort(np.append(thens[thens >= 0] << 32 | nodes[thens >= 0], -1))
    before = made[np.searchsorted(made, np.maximum(patterns, 0) << 32 | nodes) - 1]
    parent = np.where((patterns >= 0) & (before >> 32 == patterns), before & 0xFFFFFFFF, -1)
    exact = (
        len(made) > len(labels) and bool(np.diff(made >> 32).all()) and len(context.table(PATTERN).slots) == len(labels)
    )
    start, places = fresh(START), dict[str, int]()
    for node in np.flatnonzero(parent < 0).tolist():
        pattern = context.get(PATTERN, labels[node])
        if pattern == start:
            continue
        exact = False
        if isinstance(pattern, Sequence):
            places = places or {label: place for place, label in enumerate(labels)}
            like = context.table(THEN).similarity.search(pattern, lambda label: start).where(lambda c: c >= _SAME_CELLS)
            earlier = [places[label] for label in like if places[label] < node]
            if like and not earlier:
                raise _fault(context, PATTERN, labels[node], f"follows |{like.first()[0]}>, so it must come after it")
            parent[node] = earlier[0] if earlier else -1
    return parent, exact


def _counts(context: Context, labels: list[str]) -> Floats:
    entries = _entries(context, COUNT, labels)
    keys = list(map(id, entries))  # most nodes share a few entries
    numbers = {}
    for key, label in dict(zip(keys, labels, strict=True)).items():
        rule = context.get(COUNT, label)
        number = 1 if rule is None else split_number(rule.first()[0])[1] if isinstance(rule, Sequence) else None
        if number is None or not 0 <= number < 1e18:
            raise _fault(context, COUNT, label, "must be a number of 0 or more, such as |3>")
        numbers[key] = float(number)
    return np.fromiter(map(numbers.__getitem__, keys), np.float64, len(keys))
