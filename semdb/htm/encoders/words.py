"""The encoder of words, by the company that they keep."""

import hashlib
import re
import unicodedata
from collections import Counter, defaultdict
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
        neighbours = self._count_neighbours(
            text if isinstance(text, Iterable) and not isinstance(text, str | bytes) else [text]
        )
        if not neighbours:
            raise SemdbError("the text has no sentence of two or more words to learn from")
        vectors = embed(self.seed, *_weighted_table(neighbours.values()))
        codes = np.array([self._spelled(word) for word in neighbours])
        for lane, (first, end) in enumerate(pairwise(self._lanes.tolist())):
            if lane % _SPELLING_SHARE:
                codes[:, lane] = first + nearest_directions(self.seed ^ _key(str(lane)), vectors, end - first)
        self._fingerprints = dict(zip(neighbours, codes, strict=True))

    def _count_neighbours(self, texts: Iterable[str]) -> dict[str, Counter[str]]:
        neighbours: dict[str, Counter[str]] = defaultdict(Counter)
        for text in texts:
            for sentence in _SENTENCE_END.split(_folded(text)):
                words = _split(sentence)
                for distance in range(1, self.window + 1):
                    for first, second in zip(words, words[distance:], strict=False):
                        neighbours[first][f"+{distance} {second}"] += 1
                        neighbours[second][f"-{distance} {first}"] += 1
        return neighbours

    def _spelled(self, word: str) -> Indices:
        bits = np.empty(self.on_bits, np.int32)
        _hash_spelling(self.seed, _key(word), self._lanes, bits)
        return bits

    def word_of(self, value: str) -> str:
        """Return the one spelling of all those that share the code of `value`."""
        word = _folded(value).strip()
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
    plain = text.translate(dict.fromkeys(map(ord, marks), "a")) if marks else text
    return [text[word.start() : word.end()] for word in _WORD.finditer(plain)]


def _weighted_table(neighbours: Iterable[Counter[str]]) -> tuple[Numbers, Numbers, Floats]:
    """Return each pairing's word, neighbour and weight. Roots, unlike logarithms, round alike on every platform."""
    numbers: dict[str, int] = {}
    pairings = (
        (row, numbers.setdefault(neighbour, len(numbers)), count)
        for row, counts in enumerate(neighbours)
        for neighbour, count in counts.items()
    )
    rows, columns, counts = np.fromiter(pairings, np.dtype((np.int64, 3))).T.copy()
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
