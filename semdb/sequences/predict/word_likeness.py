"""The likeness of words: which learned words lend their followers to another, by its fingerprint or its spelling."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from math import ceil
from typing import TYPE_CHECKING

import numpy as np

from semdb.caching import cached_property
from semdb.errors import SemdbError
from semdb.sequences import tuning
from semdb.sequences.data.corpus import Corpus
from semdb.sequences.data.lexicon import BOUNDARY, UNKNOWN
from semdb.sequences.data.log import Log
from semdb.sequences.data.matching import Query
from semdb.sequences.data.sampling import sample_traces
from semdb.sequences.predict.likeness import Alike, CodeLikeness, Fold, Postings
from semdb.sequences.settings import ModelSettings
from semdb.values.vectors import Floats, Ints

if TYPE_CHECKING:
    from semdb.htm import WordEncoder

_HIDDEN = "_"  # stands for a word that an encoder must not see, and keeps the others at their distances


def taught(encoder: "WordEncoder", variants: Log) -> "WordEncoder":
    """A new encoder with the same settings, which has learned each of these variants once, in no order of theirs."""
    fresh = type(encoder).from_settings(encoder.settings())
    once = variants.with_counts(np.ones(len(variants)))
    sample = sample_traces(once, tuning.FINGERPRINT_TOKENS, most=tuning.FINGERPRINT_TOKENS)
    with suppress(SemdbError):  # no line has two words yet
        fresh.learn(map(" ".join, sample.spelled()))
    return fresh


class WordLikeness(CodeLikeness):
    """The likeness of a model with a word encoder.

    Recall matches by the threshold, as with any codes. Few words are that alike, and most of those are rare, so
    prediction draws on a word's *neighbours* instead: the common words whose fingerprints are nearest to its own. A
    word with no fingerprint has those that are spelled like it. A neighbour is no fair stand-in when scoring.
    """

    similar_depth = 1  # the neighbours of earlier words added little, at ten times the cost
    has_stand_ins = False
    usual_bias = tuning.USUAL_NEIGHBOUR_BIAS

    def __init__(
        self, corpus: Corpus, bits: Callable[[str], list[int]], settings: ModelSettings, encoder: "WordEncoder"
    ) -> None:
        super().__init__(corpus, bits, settings)
        self._encoder, self._settings = encoder, settings
        self._neighbours = {"": self.alike("")}

    # Queries

    def prefix(self, words: list[str], start: bool) -> Query:
        tokens = np.array([BOUNDARY if start else UNKNOWN, *map(self._nearest, words), UNKNOWN], np.int32)
        last = self.similar(words[-1] if words else "")
        return Query(tokens, np.zeros_like(tokens), np.array([0, len(last.tokens)]), last.tokens, last.overlaps)

    def folds(self, positions: Ints) -> Iterator[Fold]:
        """Fingerprints that have seen what follows a word give it away, so each fold has its own, which have not.

        Those do not know the words that were learned once, which then stand for the words that were never learned.
        """
        variants = self.corpus.variants
        words = self.corpus.as_log().words
        count = ceil(len(positions) / (tuning.FINGERPRINTS_HELD_OUT * len(variants.tokens)))
        for fold in range(count):
            rows = np.arange(fold, len(positions), count)
            is_hidden = self.frequencies[variants.tokens] <= 1
            is_hidden[positions[rows]] = True
            tokens = np.where(is_hidden & (variants.tokens != BOUNDARY), np.int32(len(words)), variants.tokens)
            encoder = taught(self._encoder, Log.of_tokens([*words, _HIDDEN], tokens))
            likeness = WordLikeness(self.corpus, encoder.bits_of, self._settings, encoder)
            asked = set(variants.tokens[positions[rows] - 1].tolist())  # no other word needs its neighbours
            query = likeness.query([word if n in asked else "" for n, word in enumerate(words)], variants.tokens)
            yield Fold(rows, query._replace(tokens=variants.tokens))

    # Neighbours

    def similar(self, word: str) -> Alike:
        if word not in self._neighbours:
            tokens, overlaps = self._by_fingerprint(word) if word in self._encoder else self._by_spelling(word)
            nearest = self._nearest(word)
            if self._own_token(word) is not None:
                others, at = tokens != nearest, tokens.searchsorted(nearest)
                tokens, overlaps = np.insert(tokens[others], at, nearest), np.insert(overlaps[others], at, 1.0)
            self._neighbours[word] = Alike(tokens, overlaps, nearest)
        return self._neighbours[word]

    def _nearest(self, word: str) -> int:
        own = self._own_token(word) or self._own_token(self._encoder.word_of(word))  # or without its punctuation
        return self.alike(word).nearest if own is None else own

    def _own_token(self, word: str) -> int | None:
        """The token of this very word, in whatever letter case it was learned.

        Its fingerprint cannot tell, since the word with punctuation round it has the same one.
        """
        if self.corpus.knows(word):
            return self.corpus.lexicon.tokens[word]
        return self._caseless_tokens.get(self._encoder.caseless(word))

    @cached_property
    def _caseless_tokens(self) -> dict[str, int]:
        words = self.corpus.lexicon.words
        return {self._encoder.caseless(words[token]): token for token in self._learned_tokens.tolist()}

    @cached_property
    def _common(self) -> Ints:
        """The tokens of the commonest words, rising."""
        return _highest(self.frequencies[1:], tuning.COMMON_WORDS) + 1

    @cached_property
    def _common_postings(self) -> Postings:
        return self._postings_of(self._common)

    def _by_fingerprint(self, word: str) -> tuple[Ints, Floats]:
        overlaps = self._common_postings.overlaps(self._bits(word))
        rows = _highest(overlaps * (overlaps >= tuning.LEAST_NEIGHBOUR_OVERLAP), tuning.NEIGHBOURS)
        return self._common[rows], overlaps[rows]

    @cached_property
    def _spellings(self) -> list[str]:
        """The word of each token, in the encoder's spelling."""
        return [word and self._encoder.word_of(word) for word in self.corpus.as_log().words]

    @cached_property
    def _by_length(self) -> dict[int, tuple[list[int], list[str]]]:
        """For each length, the tokens and spellings of the words that a slip may stand for: the common or repeated."""
        by_length: dict[int, tuple[list[int], list[str]]] = {}
        for token in np.union1d(self._common, np.flatnonzero(self.frequencies[1:] > 1) + 1).tolist():
            tokens, spellings = by_length.setdefault(len(self._spellings[token]), ([], []))
            tokens.append(token)
            spellings.append(self._spellings[token])
        return by_length

    def _by_spelling(self, word: str) -> tuple[Ints, Floats]:
        """The words that it may be a slip for, or else those that end as it does, with the share of equal letters."""
        from rapidfuzz import process
        from rapidfuzz.distance import OSA

        spelling, own = self._encoder.word_of(word), self._own_token(word)
        most = min(len(spelling) // tuning.LETTERS_A_SLIP, tuning.MOST_SLIPS)
        slips: dict[int, int] = {}
        for length in range(len(spelling) - most, len(spelling) + most + 1):
            candidates, spellings = self._by_length.get(length, ([], []))
            found = process.extract(spelling, spellings, scorer=OSA.distance, score_cutoff=most, limit=None)
            slips |= {candidates[row]: distance for _, distance, row in found if candidates[row] != own}
        if not slips:
            return self._by_ending(spelling, own)
        fewest = min(slips.values())
        tokens = np.array(sorted(token for token, distance in slips.items() if distance == fewest), np.int32)
        return tokens, np.full(len(tokens), 1 - fewest / max(len(spelling), 1))

    @cached_property
    def _endings(self) -> dict[str, list[int]]:
        """For each ending, the common words that have it."""
        endings: dict[str, list[int]] = {}
        for token in self._common.tolist():
            for size in tuning.ENDING_LETTERS:
                if len(spelling := self._spellings[token]) > size:
                    endings.setdefault(spelling[-size:], []).append(token)
        return endings

    def _by_ending(self, spelling: str, own: int | None) -> tuple[Ints, Floats]:
        shared = {token: size for size in tuning.ENDING_LETTERS for token in self._endings.get(spelling[-size:], ())}
        tokens = np.array(sorted(shared.keys() - {own}), np.int32)
        overlaps = np.array(
            [shared[token] / max(len(spelling), len(self._spellings[token])) for token in tokens.tolist()]
        )
        rows = _highest(overlaps, tuning.NEIGHBOURS)
        return tokens[rows], overlaps[rows]


def _highest(values: Floats, count: int) -> Ints:
    """Where the `count` highest values above 0 are. All that tie with the last are kept, so that no order matters."""
    least = np.partition(values, -count)[-count] if len(values) > count else 0
    return np.flatnonzero((values >= least) & (values > 0)).astype(np.int32)
