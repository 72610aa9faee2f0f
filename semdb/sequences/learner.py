"""Writes lines into a context as if-then rules, and takes them out again, keeping its trie current."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from typing import Any

import numpy as np

from semdb.errors import SemdbError
from semdb.language.token_codes import TokenCodes, token_codes
from semdb.sequences.codes import node_cells, word_code
from semdb.sequences.settings import Settings
from semdb.store.context import Context
from semdb.store.nodes import COUNT, ENCODE, PATTERN, THEN
from semdb.store.rules import Named
from semdb.store.store import Store
from semdb.store.trie import START, Trie, keep_trie, trie_of
from semdb.values import unescape
from semdb.values.numbers import exact_form
from semdb.values.vectors import Floats, Ints

_NODE = "node: "
_LEARNED = Named("the learner")


class NeverLearned(SemdbError):
    """A line cannot be forgotten. `place` is its index among those that were given."""

    def __init__(self, line: list[str], place: int) -> None:
        super().__init__(f"cannot forget '{unescape(' '.join(line)):.80}': no such sequence was learned")
        self.place = place


class Learner:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._numbered: Trie | None = None  # the trie that `_last_number` was found for
        self._last_number = 0
        self._owners: tuple[Trie | None, dict[object, str]] = None, {}  # for that trie, the word of each code

    @property
    def _context(self) -> Context:
        return self._store.context

    def learn(self, lines: list[list[str]], settings: Settings) -> None:
        """Add lines of labels, none of them empty."""
        with self._changing() as trie:
            words = list(dict.fromkeys(chain.from_iterable(lines)))
            if codes := token_codes(self._context):
                learned_as = self._encode_by(codes, trie, words)
                lines = [list(map(learned_as.get, line, line)) for line in lines]
            else:
                self._encode(trie, words, settings)
            children, old_size = trie.children, len(trie)
            size, new_keys, visited = old_size, [], []
            for line in lines:
                tokens = list(map(trie.word_ids.__getitem__, line))
                trie.changes.append((tokens, 1))
                node = -1
                for token in tokens:
                    node = children.setdefault(key := node << 32 | token, size)
                    visited.append(node)
                    if node == size:
                        new_keys.append(key)
                        size += 1
            nodes, visits = np.unique(np.array(visited, np.int64), return_counts=True)
            old = nodes < old_size
            self._recount(trie, nodes[old], visits[old])
            if new_keys:
                self._add_nodes(trie, np.array(new_keys), visits[~old].astype(np.float64), settings)

    def forget(self, lines: list[list[str]]) -> None:
        """Take back one learning of each line or, if one has none left, of no line."""
        trie, context = trie_of(self._context), self._context
        endings, codes, paths = trie.endings(), token_codes(context), []
        for place, line in enumerate(lines):
            path = trie.path([codes.nearest(word, least=1) for word in line] if codes else line)
            if not path or endings[path[-1]] <= 0:
                raise NeverLearned(line, place)
            endings[path[-1]] -= 1
            paths.append(path)
        nodes, visits = np.unique(np.fromiter(chain.from_iterable(paths), np.int64), return_counts=True)
        with self._changing():
            self._recount(trie, nodes, -np.minimum(trie.count[nodes], visits))
            trie.changes += [(trie.token[path].tolist(), -1) for path in paths]
            gone = nodes[trie.count[nodes] == 0]
            for parent, token in zip(trie.parent[gone].tolist(), trie.token[gone].tolist(), strict=True):
                del trie.children[parent << 32 | token]
            context.unlearn_many((PATTERN, THEN, COUNT), [trie.labels[node] for node in gone.tolist()])
            unused = np.bincount(trie.token, trie.count)[trie.token[gone]] == 0
            context.unlearn_many((ENCODE,), [trie.words[token] for token in trie.token[gone[unused]].tolist()])

    @contextmanager
    def _changing(self) -> Iterator[Trie]:
        trie = trie_of(self._context)
        with self._store.transaction():
            self._context.table(THEN).touch(())  # if anything fails, the half-changed trie is not trusted
            yield trie
            keep_trie(self._context, trie)

    def _encode(self, trie: Trie, words: list[str], settings: Settings) -> None:
        encoded = self._context.table(ENCODE).slots
        if new := [word for word in words if word not in encoded]:
            codes = self._context.cells.add_codes(np.array([word_code(word, settings) for word in new]))
            self._add_words(trie, new, (~codes).tolist())

    def _encode_by(self, codes: TokenCodes, trie: Trie, words: list[str]) -> dict[str, str]:
        """Tell what each new word is learned as. No rule could tell two of one code apart, so the first stands."""
        context, encoded = self._context, self._context.table(ENCODE).slots
        if not (new := [word for word in words if word not in encoded]):
            return {}
        if self._owners[0] is not trie:
            self._owners = trie, {context.shareable(ENCODE, word): word for word in reversed(encoded)}
        owners, added, learned_as = self._owners[1], dict[str, int](), {}
        numbers = context.cells.add_codes(np.array([codes.code(word).indices for word in new]))
        for word, packed in zip(new, (~numbers).tolist(), strict=True):
            if owners.get(packed) not in encoded and owners.get(packed) not in added:
                owners[packed], added[word] = word, packed
            learned_as[word] = owners[packed]
        if added:
            self._add_words(trie, list(added), list(added.values()))
        return learned_as

    def _add_words(self, trie: Trie, words: list[str], packed_codes: list[int]) -> None:
        self._context.learn_many([ENCODE] * len(words), words, packed_codes, _LEARNED)
        for word in words:
            if trie.word_ids.setdefault(word, len(trie.words)) == len(trie.words):
                trie.words.append(word)

    def _recount(self, trie: Trie, nodes: Ints, change: Any) -> None:
        trie.count[nodes] += change
        labels = [trie.labels[node] for node in nodes.tolist()]
        self._context.learn_many([COUNT] * len(labels), labels, _count_kets(trie.count[nodes]), _LEARNED)

    def _add_nodes(self, trie: Trie, keys: Ints, counts: Floats, settings: Settings) -> None:
        context, first = self._context, len(trie)
        parents, tokens = keys >> 32, keys & 0xFFFFFFFF
        numbers = self._new_numbers(trie, len(keys))
        labels = [f"{_NODE}{number}" for number in numbers]
        distinct, places = np.unique(tokens, return_inverse=True)
        codes = np.array([self._code_number(trie.words[token]) for token in distinct.tolist()])
        thens = context.cells.add_cells(codes[places], node_cells(numbers, settings)).tolist()
        start = f"|{START}>"

        def pattern_after(parent: int) -> Any:
            if parent >= first:
                return thens[parent - first]
            return start if parent < 0 else context.shareable(THEN, trie.labels[parent])

        entries: list[Any] = [None] * (3 * len(labels))
        entries[0::3] = map(pattern_after, parents.tolist())
        entries[1::3], entries[2::3] = thens, _count_kets(counts)
        subjects = list(chain.from_iterable(zip(labels, labels, labels, strict=True)))
        context.learn_many([PATTERN, THEN, COUNT] * len(labels), subjects, entries, _LEARNED)
        trie.grow(labels, parents, tokens, counts)

    def _code_number(self, word: str) -> int:
        packed = self._context.shareable(ENCODE, word)
        if not isinstance(packed, int) or packed >= 0:
            where, width = self._context.origin(ENCODE, word), self._context.cells.width
            raise SemdbError(f"{where}: {ENCODE} |{word}> must be {width} different bits, such as |7> + |90> + ...")
        return ~packed

    def _new_numbers(self, trie: Trie, count: int) -> range:
        if self._numbered is not trie:
            numbers = (label.removeprefix(_NODE) for label in self._context.known if label.startswith(_NODE))
            self._numbered, self._last_number = trie, max(map(int, filter(str.isdecimal, numbers)), default=0)
        first, self._last_number = self._last_number + 1, self._last_number + count
        return range(first, first + count)


def _count_kets(counts: Floats) -> list[str]:
    numbers = counts.tolist()
    kets = {number: f"|{exact_form(number)}>" for number in set(numbers)}
    return list(map(kets.__getitem__, numbers))
