"""Codes and cells, which follow from the seed or the encoder; and which learned tokens a word matches."""

from functools import cached_property
from hashlib import shake_128
from itertools import repeat
from typing import TYPE_CHECKING

import numpy as np

from semdb.errors import SemdbError
from semdb.sequences.corpus import Corpus
from semdb.sequences.lines import BOUNDARY, UNKNOWN
from semdb.sequences.matching import Query
from semdb.sequences.settings import ENCODE, PART, TOKEN_ENCODER, ModelSettings
from semdb.store.arrays import gather
from semdb.store.context import Context
from semdb.values import Sequence, escape
from semdb.values.numbers import just_below
from semdb.values.vectors import Floats, Ints

if TYPE_CHECKING:
    from semdb.htm import Encoder

_BLOCK = 64  # nodes whose cells one hash gives
_IDENTITY = np.empty(0, np.int64), np.empty(0, np.int32), np.empty(0)


class Codes:
    """It is good until the settings, the encoder or a learned `encode` rule change."""

    def __init__(self, context: Context) -> None:
        self.settings, self._written = ModelSettings.of(context), context.table(ENCODE)
        self.encoder: Encoder | None = None
        self._kept: dict[str, list[int]] = {}
        self._cells = -1, np.empty((0, 0), np.uint16)
        if context.get(PART, TOKEN_ENCODER) is not None:
            from semdb import htm
            from semdb.htm.named_parts import part_of

            self.encoder = checked_encoder(part_of(context, TOKEN_ENCODER, htm.Encoder))  # type: ignore[type-abstract]

    def bits(self, word: str) -> list[int]:
        """A word's on bits."""
        if word not in self._kept:
            is_written = (label := escape(word)) in self._written.slots
            self._kept[word] = self._written_bits(label) if is_written else self.computed_bits(word)
        return self._kept[word]

    def computed_bits(self, word: str) -> list[int]:
        if self.encoder:
            from semdb.htm.encoders.text import encode_text

            return list(encode_text(self.encoder, word).indices.tolist())
        on_bits, stream = self.settings.on_bits, shake_128(f"{self.settings.seed} word {escape(word)}".encode())
        draws, bits = on_bits, dict[int, None]()
        while len(bits) < on_bits:
            draws += draws // 4 + 1
            bits = dict.fromkeys((np.frombuffer(stream.digest(8 * draws), "<u8") % self.settings.total_bits).tolist())
        return sorted(list(bits)[:on_bits])

    def _written_bits(self, label: str) -> list[int]:
        rule, size = self._written.get(label), self.settings.on_bits
        bits = list(rule.flatten()) if isinstance(rule, Sequence) else []
        if len(bits) != size or not all(bit.isdecimal() and len(bit) < 10 for bit in bits):
            raise self._written.fault(label, f"must be {size} different bits, such as |7> + |90> + ...")
        return list(map(int, bits))

    def cells(self, node: int) -> list[int]:
        """One cell in each column of a node's word."""
        if self._cells[0] != node // _BLOCK:
            stream = shake_128(f"{self.settings.seed} nodes {node // _BLOCK}".encode())
            draws = np.frombuffer(stream.digest(2 * self.settings.on_bits * _BLOCK), "<u2")
            self._cells = node // _BLOCK, draws.reshape(_BLOCK, -1) % self.settings.column_size
        return list(self._cells[1][node % _BLOCK].tolist())


def codes_of(context: Context) -> Codes:
    return context.derived(Codes, (*ModelSettings.operators(), PART, ENCODE), lambda: Codes(context), computed=False)


def checked_encoder(encoder: "Encoder") -> "Encoder":
    from semdb.htm.encoders.text import needs_history

    if needs_history(encoder):
        raise SemdbError("a delta encoder gives a token no code of its own; learn the changes themselves as tokens")
    return encoder


def plain_query(tokens: Ints) -> Query:
    return Query(tokens, tokens, *_IDENTITY)


class Likeness:
    """Without an encoder, a word matches itself and nothing else."""

    def __init__(self, corpus: Corpus) -> None:
        self.corpus, self.frequencies = corpus, corpus.frequencies  # no token past these is given to a kernel

    def query(self, words: list[str], symbols: Ints) -> Query:
        """Ask about lines whose symbols are places in `words`. The first of those stands for BOUNDARY."""
        tokens = self._learned(self.corpus.lexicon.find(words))
        tokens[0] = BOUNDARY
        return plain_query(np.append(tokens, np.int32(UNKNOWN))[symbols])

    def prefix(self, words: list[str], start: bool) -> Query:
        """A line so far, with one more place to ask about."""
        found = map(self.corpus.lexicon.tokens.get, words, repeat(UNKNOWN))
        tokens = self._learned(np.array([BOUNDARY if start else UNKNOWN, *found, UNKNOWN], np.int32))
        return Query(tokens, tokens, *_IDENTITY)

    def learned_lines(self) -> Query:
        return plain_query(self.corpus.lines.tokens)

    def alike(self, word: str) -> tuple[Ints, Floats, int]:
        """The learned tokens that a word matches, their overlaps, and the nearest."""
        token = int(self.prefix([word], True).tokens[1])
        return np.array([token]), np.ones(1), token

    def matches(self, word: str, other: str) -> bool:
        return word == other

    def read_as(self, words: list[str]) -> list[str]:
        """The nearest learned word to each, or else itself."""
        nearest = self.prefix(words, True).tokens[1:-1].tolist()
        return [
            self.corpus.lexicon.words[token] if token > 0 else word for word, token in zip(words, nearest, strict=True)
        ]

    def _learned(self, tokens: Ints) -> Ints:
        if len(self.corpus.lexicon.words) >= (size := len(self.frequencies)):  # a later version has more
            tokens[tokens >= size - 1] = UNKNOWN
        return tokens


class CodeLikeness(Likeness):
    """A word matches every learned token whose code overlaps its own by the threshold."""

    def __init__(self, corpus: Corpus, codes: Codes) -> None:
        super().__init__(corpus)
        self._codes, self._least = codes, just_below(codes.settings.threshold)
        self._kept = {"": (np.array([BOUNDARY], np.int32), np.ones(1), BOUNDARY)}

    @cached_property
    def _postings(self) -> tuple[Ints, Ints]:
        """Every bit of every learned token's code, rising, with that token."""
        tokens = np.flatnonzero(self.frequencies[1:]).astype(np.int32) + 1
        bits = np.array([self._codes.bits(self.corpus.lexicon.words[token]) for token in tokens.tolist()], np.int64)
        order = bits.ravel().argsort()
        return bits.ravel()[order], tokens.repeat(self._codes.settings.on_bits)[order]

    def learned_lines(self) -> Query:
        return self.query(self.corpus.batch().words, self.corpus.lines.tokens)

    def alike(self, word: str) -> tuple[Ints, Floats, int]:
        if word not in self._kept:
            (bits, owners), asked = self._postings, np.array(self._codes.bits(word))
            first = bits.searchsorted(asked)
            tokens, shared = np.unique(
                gather(first, bits.searchsorted(asked, "right") - first, owners)[0], return_counts=True
            )
            near = shared / len(asked) >= self._least
            tokens, overlaps = tokens[near], shared[near] / len(asked)
            nearest = self.corpus.lexicon.tokens.get(word, UNKNOWN)
            if nearest not in tokens:
                nearest = int(tokens[overlaps.argmax()]) if len(tokens) else UNKNOWN
            self._kept[word] = tokens, overlaps, nearest
        return self._kept[word]

    def query(self, words: list[str], symbols: Ints) -> Query:
        alike, overlaps, nearest = zip(*map(self.alike, words), strict=True)
        tokens, bounds = np.array([*nearest, UNKNOWN], np.int32)[symbols], np.cumsum([0, *map(len, alike)])
        return Query(tokens, symbols, bounds, np.concatenate(alike), np.concatenate(overlaps))

    def prefix(self, words: list[str], start: bool) -> Query:
        symbols = np.array([BOUNDARY if start else UNKNOWN, *range(1, len(words) + 1), UNKNOWN], np.int32)
        return self.query(["", *words], symbols)

    def matches(self, word: str, other: str) -> bool:
        bits = self._codes.bits(word)
        return len(set(bits).intersection(self._codes.bits(other))) / len(bits) >= max(self._least, 1e-9)
