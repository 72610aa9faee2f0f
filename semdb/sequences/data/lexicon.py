"""The numbering of words. A word is the text of an event, and a token is its number."""

from collections.abc import Iterable
from itertools import repeat

import numpy as np

from semdb.caching import cached_property
from semdb.values.vectors import Ints

BOUNDARY = 0  # stands before and after every trace, so it is also the start and the end as a token
UNKNOWN = -1  # the token of a word that the lexicon lacks


class Lexicon:
    """A numbering of words from 1 up. It only grows, so that every version of a model can share it."""

    def __init__(self, words: Iterable[str] = ("",)) -> None:
        self.words = list(words)

    @cached_property
    def tokens(self) -> dict[str, int]:
        """The token of each word."""
        tokens = dict(zip(self.words, range(len(self.words)), strict=True))
        del tokens[""]
        return tokens

    def add(self, words: list[str]) -> Ints:
        """The token of each word, new or not. An empty word is BOUNDARY."""
        if new := [word for word in dict.fromkeys(words) if word and word not in self.tokens]:
            first = len(self.words)
            self.words += new
            self.tokens.update(zip(new, range(first, len(self.words)), strict=True))
        return np.maximum(self.find(words), BOUNDARY)

    def find(self, words: list[str]) -> Ints:
        """The token of each word, or UNKNOWN."""
        return np.fromiter(map(self.tokens.get, words, repeat(UNKNOWN)), np.int32, len(words))
