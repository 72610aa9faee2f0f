"""Which learned tokens a word matches: only itself or, with codes, all that are like it."""

from collections.abc import Callable, Iterator
from itertools import repeat
from typing import NamedTuple

import numpy as np

from semdb.caching import cached_property
from semdb.sequences.data.corpus import Corpus
from semdb.sequences.data.families import LONGEST
from semdb.sequences.data.lexicon import BOUNDARY, UNKNOWN
from semdb.sequences.data.matching import Query
from semdb.sequences.settings import ModelSettings
from semdb.store.arrays import gather, stable_order
from semdb.values.numbers import just_below
from semdb.values.vectors import Floats, Ints

_NO_CODES = np.empty(0, np.int64), np.empty(0, np.int32), np.empty(0)  # the last three fields of a query


class Alike(NamedTuple):
    """The learned tokens that one word matches, rising, with their overlaps; and the nearest of them, or UNKNOWN."""

    tokens: Ints
    overlaps: Floats
    nearest: int


class Fold(NamedTuple):
    """Some rows of a sample of learned positions, and the query of all the variants by which to ask about them."""

    rows: Ints
    query: Query


class Postings:
    """An inverted index of some codes, given as the rows of an array: for each bit, the rows that have it."""

    def __init__(self, codes: Ints) -> None:
        self._size, on_bits = codes.shape
        order = stable_order(codes.ravel())
        self._bits, self._rows = codes.ravel()[order], order // on_bits

    def overlaps(self, code: list[int]) -> Floats:
        """For each row, the share of a code's bits that it has too."""
        bits = np.array(code)
        firsts, ends = self._bits.searchsorted(bits), self._bits.searchsorted(bits, "right")
        [sharers] = gather(firsts, ends - firsts, self._rows)
        return np.bincount(sharers, minlength=self._size) / len(code)


def plain_query(tokens: Ints) -> Query:
    """A query in which each token matches only itself."""
    return Query(tokens, tokens, *_NO_CODES)


class Likeness:
    """Turns words into queries on a corpus. Here a word matches itself and nothing else."""

    similar_depth = 0  # how many of a prefix's last words may be matched by similar ones in a prediction
    has_stand_ins = False  # whether a token that is similar to a likely one is likely too, in a score
    usual_bias = 0.0  # added to the log weight of each rule on similar tokens, until the gate is fitted

    def __init__(self, corpus: Corpus) -> None:
        self.corpus = corpus
        self.frequencies = corpus.frequencies  # no token past these is given to a kernel

    def query(self, words: list[str], symbols: Ints) -> Query:
        """A query of traces whose symbols are indexes into `words`. The first of those stands for BOUNDARY."""
        tokens = self._learned(self.corpus.lexicon.find(words))
        tokens[0] = BOUNDARY
        return plain_query(np.append(tokens, np.int32(UNKNOWN))[symbols])

    def prefix(self, words: list[str], start: bool) -> Query:
        """A query of a trace so far, with one more position to ask about."""
        found = map(self.corpus.lexicon.tokens.get, words, repeat(UNKNOWN))
        tokens = self._learned(np.array([BOUNDARY if start else UNKNOWN, *found, UNKNOWN], np.int32))
        return Query(tokens, tokens, *_NO_CODES)

    def context(self, words: list[str], at_start: bool) -> Query:
        """A query for wherever these words occur or, `at_start`, for the traces that begin with them."""
        query = self.prefix(words, True)
        return query._replace(symbols=query.symbols[0 if at_start else 1 : -1].copy())

    def folds(self, positions: Ints) -> Iterator[Fold]:
        """The queries by which a gate is fitted to these learned positions."""
        yield Fold(np.arange(len(positions)), plain_query(self.corpus.variants.tokens))

    def alike(self, word: str) -> Alike:
        """The learned tokens that a word matches."""
        token = int(self.prefix([word], True).tokens[1])
        return Alike(np.array([token]), np.ones(1), token)

    def similar(self, word: str) -> Alike:
        """The learned tokens whose followers count for a word in the rules on similar tokens."""
        return self.alike(word)

    def matches(self, word: str, other: str) -> bool:
        """Whether two words count as alike."""
        return word == other

    def read_as(self, words: list[str]) -> list[str]:
        """The nearest learned word to each, or else itself."""
        nearest = self.prefix(words, True).tokens[1:-1].tolist()
        return [
            self.corpus.lexicon.words[token] if token > 0 else word for word, token in zip(words, nearest, strict=True)
        ]

    def _learned(self, tokens: Ints) -> Ints:
        """The tokens, with UNKNOWN for any that only a later version of the model has. They share one lexicon."""
        size = len(self.frequencies)
        if len(self.corpus.lexicon.words) >= size:
            tokens[tokens >= size - 1] = UNKNOWN
        return tokens


class CodeLikeness(Likeness):
    """The likeness of a model with codes: a word matches each token whose `bits` overlap its own by the threshold."""

    similar_depth = LONGEST
    has_stand_ins = True

    def __init__(self, corpus: Corpus, bits: Callable[[str], list[int]], settings: ModelSettings) -> None:
        super().__init__(corpus)
        self._bits, self._on_bits, self._least = bits, settings.on_bits, just_below(settings.threshold)
        self._alike = {"": Alike(np.array([BOUNDARY], np.int32), np.ones(1), BOUNDARY)}

    @cached_property
    def _learned_tokens(self) -> Ints:
        return np.flatnonzero(self.frequencies[1:]).astype(np.int32) + 1

    @cached_property
    def _postings(self) -> Postings:
        return self._postings_of(self._learned_tokens)

    def _postings_of(self, tokens: Ints) -> Postings:
        codes = [self._bits(self.corpus.lexicon.words[token]) for token in tokens.tolist()]
        return Postings(np.array(codes, np.int64).reshape(-1, self._on_bits))

    def folds(self, positions: Ints) -> Iterator[Fold]:
        yield Fold(np.arange(len(positions)), self.query(self.corpus.as_log().words, self.corpus.variants.tokens))

    def alike(self, word: str) -> Alike:
        if word not in self._alike:
            self._alike[word] = self._search(word)
        return self._alike[word]

    def _search(self, word: str) -> Alike:
        overlaps = self._postings.overlaps(self._bits(word))
        is_near = (overlaps > 0) & (overlaps >= self._least)
        tokens, overlaps = self._learned_tokens[is_near], overlaps[is_near]
        nearest = self.corpus.lexicon.tokens.get(word, UNKNOWN)
        if nearest not in tokens:
            best = tokens[overlaps == overlaps.max(initial=0)].tolist()
            nearest = min(best, key=self.corpus.lexicon.words.__getitem__, default=UNKNOWN)
        return Alike(tokens, overlaps, nearest)

    def query(self, words: list[str], symbols: Ints) -> Query:
        return _query_of(list(map(self.similar, words)), symbols)

    def prefix(self, words: list[str], start: bool) -> Query:
        symbols = np.array([BOUNDARY if start else UNKNOWN, *range(1, len(words) + 1), UNKNOWN], np.int32)
        return self.query(["", *words], symbols)

    def context(self, words: list[str], at_start: bool) -> Query:
        symbols = np.arange(0 if at_start else 1, len(words) + 1, dtype=np.int32)
        return _query_of(list(map(self.alike, ["", *words])), symbols)

    def matches(self, word: str, other: str) -> bool:
        bits = self._bits(word)
        return len(set(bits).intersection(self._bits(other))) / len(bits) >= max(self._least, 1e-9)


def _query_of(matched: list[Alike], symbols: Ints) -> Query:
    """A query in which symbol n has the nth of these matches."""
    alike, overlaps, nearest = zip(*matched, strict=True)
    tokens = np.array([*nearest, UNKNOWN], np.int32)[symbols]
    return Query(tokens, symbols, np.cumsum([0, *map(len, alike)]), np.concatenate(alike), np.concatenate(overlaps))
