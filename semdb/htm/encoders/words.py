"""The encoder of words, by the company that they keep."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from semdb.archive import State
from semdb.checks import whole
from semdb.errors import SemdbError
from semdb.htm.checks import MAX_SEED, stored_array
from semdb.htm.encoders.base import HashEncoder
from semdb.htm.encoders.embedding import Floats, Numbers, embed, nearest_directions
from semdb.htm.hashing import below, mix
from semdb.htm.sdr import Indices
from semdb.jit import kernel

_SENTENCE_END = re.compile(r"[.!?।](?:\s|$)|\n\s*\n")
_WORD = re.compile(r"\w+(?:'\w+)*")
_SPELLING_SHARE = 8  # one lane in this many is the word's own, so that words used alike still differ


class WordEncoder(HashEncoder):
    """Words share bits when their neighbours, up to `window` words to either side, are of the same kind.

    Letter case, and punctuation round a learned word, are ignored. A word that was not in the text gets an
    unrelated code from its spelling.
    """

    kind = "word"

    def __init__(self, *, size: int = 2048, on_bits: int = 40, window: int = 2, seed: int = 0) -> None:
        self.window = whole("window", window, 1, 100)
        self.seed = whole("seed", seed, 0, MAX_SEED)
        self._make_lanes(size, on_bits)
        self._fingerprints: dict[str, Indices] = {}

    @property
    def words(self) -> list[str]:
        """The words that have a learned fingerprint."""
        return list(self._fingerprints)

    def learn(self, text: str | Iterable[str]) -> None:
        """Replace the fingerprints with those of `text`, or of several texts or lines."""
        texts = text if isinstance(text, Iterable) and not isinstance(text, str | bytes) else [text]
        sentences = [words for each in texts for words in _sentences(each) if len(words) > 1]
        if not sentences:
            raise SemdbError("the text has no sentence of two or more words to learn from")
        numbers: dict[str, int] = {}
        tokens = np.array([numbers.setdefault(word, len(numbers)) for words in sentences for word in words])
        sentence_of = np.arange(len(sentences)).repeat(list(map(len, sentences)))
        vectors = embed(self.seed, *_weighted(*_count_neighbours(tokens, sentence_of, self.window)))
        codes = np.array([self._spelled(word) for word in numbers])
        for lane, (first, end) in enumerate(pairwise(self._lanes.tolist())):
            if lane % _SPELLING_SHARE:
                codes[:, lane] = first + nearest_directions(self.seed ^ _key(str(lane)), vectors, end - first)
        self._fingerprints = dict(zip(numbers, codes, strict=True))

    def __contains__(self, word: str) -> bool:
        """Whether a word has a learned fingerprint, however it is typed."""
        return self.word_of(word) in self._fingerprints

    def bits_of(self, word: str) -> list[int]:
        """A word's on bits, as a list."""
        return list(self._bits(word).tolist())

    def _spelled(self, word: str) -> Indices:
        bits = np.empty(self.on_bits, np.int32)
        _hash_spelling(self.seed, _key(word), self._lanes, bits)
        return bits

    @staticmethod
    def caseless(value: str) -> str:
        """Return `value` in the one form of all that differ only in letter case."""
        return _folded(value).strip()

    def word_of(self, value: str) -> str:
        """Return the one spelling of all those that share the code of `value`."""
        word = self.caseless(value)
        if word in self._fingerprints:
            return word
        bare = " ".join(_split(word))
        return bare if bare in self._fingerprints else word

    def _bits(self, value: str) -> Indices:
        word = self.word_of(value)
        known = self._fingerprints.get(word)
        return self._spelled(word) if known is None else known

    def _learned(self) -> State:
        rows = np.array(list(self._fingerprints.values()), np.int32).reshape(-1, self.on_bits)
        return {"words": self.words, "fingerprints": rows}

    def _restore(self, learned: State) -> None:
        words = [_folded(word) for word in learned["words"]]
        rows = stored_array(learned, "fingerprints", np.int32, (len(words), self.on_bits), 0, self.size - 1)
        if (np.diff(rows) <= 0).any():
            raise SemdbError("each fingerprint's bits must rise")
        self._fingerprints = dict(zip(words, rows, strict=True))


def _folded(text: object) -> str:
    if not isinstance(text, str):
        raise SemdbError(f"the word encoder takes text, not {text!r}")
    return unicodedata.normalize("NFKC", text).casefold().replace("’", "'")


def _split(text: str) -> list[str]:
    """Many scripts write vowels as combining marks, which `re` does not count as letters."""
    marks = "" if text.isascii() else "".join(c for c in set(text) if unicodedata.category(c)[0] == "M")
    if not marks:
        return _WORD.findall(text)
    plain = text.translate(dict.fromkeys(map(ord, marks), "a"))
    return [text[word.start() : word.end()] for word in _WORD.finditer(plain)]


def _sentences(text: str) -> list[list[str]]:
    return list(map(_split, _SENTENCE_END.split(_folded(text))))


def _count_neighbours(tokens: Numbers, sentence_of: Numbers, window: int) -> tuple[Numbers, Numbers, Numbers]:
    """Return each pairing's word, neighbour and count. A neighbour is a word at one distance, on one side."""
    words, tables, columns_so_far = int(tokens.max()) + 1, [], 0
    for distance in range(1, min(window, len(tokens) - 1) + 1):
        is_pair = sentence_of[distance:] == sentence_of[:-distance]
        pairs, counts = np.unique((tokens[:-distance] * words + tokens[distance:])[is_pair], return_counts=True)
        firsts, seconds = np.divmod(pairs, words)
        for rows, neighbours in ((firsts, seconds), (seconds, firsts)):
            distinct, columns = np.unique(neighbours, return_inverse=True)
            tables.append((rows, columns + columns_so_far, counts))
            columns_so_far += len(distinct)
    rows, columns, counts = map(np.concatenate, zip(*tables, strict=True))
    return rows, columns, counts


def _weighted(rows: Numbers, columns: Numbers, counts: Numbers) -> tuple[Numbers, Numbers, Floats]:
    """Return the pairings with weights for counts. Roots, unlike logarithms, round alike on every platform."""
    squares = counts / np.sqrt(np.bincount(columns, counts))[columns]  # a common neighbour says little
    say = np.sqrt(np.bincount(rows, counts)) / np.bincount(rows, squares)  # a common word must not drown the rest
    return rows, columns, np.sqrt(squares * say[rows])


def _key(text: str) -> int:
    digest = hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=8).digest()
    return int.from_bytes(digest, "little", signed=True)


@kernel
def _hash_spelling(seed: int, spelling: int, lanes: Numbers, bits: Indices) -> None:
    for lane in range(len(bits)):
        bits[lane] = lanes[lane] + below(mix(~mix(seed, lane), spelling), lanes[lane + 1] - lanes[lane])
