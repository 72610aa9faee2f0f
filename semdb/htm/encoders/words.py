"""The encoder of words, by the company that they keep."""

import hashlib
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from semdb.archive import State
from semdb.errors import SemdbError
from semdb.htm.checks import MAX_SEED, stored_array, whole
from semdb.htm.encoders.base import HashEncoder
from semdb.htm.hashing import below, mix
from semdb.htm.jit import kernel
from semdb.htm.sdr import Indices

_SENTENCE_END = re.compile(r"[.!?](?:\s|$)|\n\s*\n")
_WORD = re.compile(r"\w+(?:['’]\w+)*")
_SPELLING_SHARE = 8  # one lane in this many is the word's own, so that words used alike still differ


class WordEncoder(HashEncoder):
    """A word's fingerprint samples its most telling neighbours, up to `window` words to either side.

    Letter case is ignored. A word that was not in the text gets an unrelated code from its spelling.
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
        neighbours = self._count_neighbours([text] if isinstance(text, str) else text)
        if not neighbours:
            raise SemdbError("the text has no sentence of two or more words to learn from")
        totals: Counter[str] = Counter()
        for counts in neighbours.values():
            totals.update(counts)
        keys = {context: _key(context) for context in totals}
        self._fingerprints = {
            # A rare pairing or a common neighbour says little. Roots round alike on every platform.
            word: self._fingerprint(
                word, {keys[c]: count * count / math.sqrt(totals[c]) for c, count in counts.items()}
            )
            for word, counts in neighbours.items()
        }

    def _count_neighbours(self, texts: Iterable[str]) -> dict[str, Counter[str]]:
        neighbours: dict[str, Counter[str]] = defaultdict(Counter)
        for text in texts if isinstance(texts, Iterable) else [texts]:
            for sentence in _SENTENCE_END.split(_folded(text)):
                words = _WORD.findall(sentence)
                for distance in range(1, self.window + 1):
                    for first, second in zip(words, words[distance:], strict=False):
                        neighbours[first][f"+{distance} {second}"] += 1
                        neighbours[second][f"-{distance} {first}"] += 1
        return neighbours

    def _fingerprint(self, word: str, contexts: dict[int, float]) -> Indices:
        keys, weights = np.array(list(contexts), np.int64), np.array(list(contexts.values()), np.float64)
        bits = np.empty(self.on_bits, np.int32)
        _sample_contexts(self.seed, _key(word), keys, weights, self._lanes, bits)
        return bits

    def _bits(self, value: str) -> Indices:
        word = _folded(value).strip()
        known = self._fingerprints.get(word)
        return self._fingerprint(word, {}) if known is None else known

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
    return text.casefold()


def _key(text: str) -> int:
    digest = hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=8).digest()
    return int.from_bytes(digest, "little", signed=True)


@kernel
def _sample_contexts(
    seed: int,
    spelling: int,
    keys: NDArray[np.int64],
    weights: NDArray[np.float64],
    lanes: NDArray[np.int64],
    bits: Indices,
) -> None:
    """Weighted min-hash: two words agree in a lane about as often as their weighted contexts coincide."""
    for lane in range(len(bits)):
        stream, picked, lowest = mix(seed, lane), spelling, np.inf
        if lane % _SPELLING_SHARE:
            for index in range(len(keys)):
                rank = mix(stream, keys[index]) / weights[index]
                if rank < lowest:
                    picked, lowest = keys[index], rank
        bits[lane] = lanes[lane] + below(mix(~stream, picked), lanes[lane + 1] - lanes[lane])
