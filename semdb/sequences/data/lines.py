"""What a model stores: lines of numbered tokens, with how often each was learned."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, count, pairwise, repeat
from typing import NamedTuple

import numpy as np

from semdb.errors import SemdbError
from semdb.sequences.data.spans import SpanTable
from semdb.store.arrays import gather
from semdb.values.vectors import Floats, Ints

BOUNDARY = 0  # stands before and after every line, so it is also the start and the end as a token
UNKNOWN = -1
_OPENING = -2  # no token
MOST_TOKENS = 2_000_000_000  # places are 32-bit
NEGLIGIBLE = 1e-9  # what is left of a count such as 0.1 + 0.2 - 0.3


class Lexicon:
    """Numbers words from 1 up. It only grows, so that every version of a model can share it."""

    def __init__(self, words: Iterable[str] = ("",)) -> None:
        self.words = list(words)

    @cached_property
    def tokens(self) -> dict[str, int]:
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
        return np.fromiter(map(self.tokens.get, words, repeat(UNKNOWN)), np.int32, len(words))


class Lines(NamedTuple):
    """Line i is `tokens[starts[i] : starts[i + 1]]`, with its closing BOUNDARY.

    `numbers` are those of the rules `line |7>`. One of 0 is still to be given, and a count below 0 forgets.
    """

    tokens: Ints
    starts: Ints
    counts: Floats
    numbers: Ints

    @classmethod
    def of(cls, tokens: Ints, counts: Floats | None = None, numbers: Ints | None = None) -> "Lines":
        if len(tokens) > MOST_TOKENS:
            raise SemdbError(f"a model holds at most {MOST_TOKENS:,} tokens, counting the end of each line as one")
        starts = np.flatnonzero(tokens == BOUNDARY).astype(np.int32) + 1
        size = len(starts) - 1
        numbers = np.zeros(size, np.int32) if numbers is None else numbers.astype(np.int32, copy=False)
        return cls(tokens.astype(np.int32, copy=False), starts, np.ones(size) if counts is None else counts, numbers)

    @classmethod
    def joined(cls, parts: Sequence["Lines"]) -> "Lines":
        if len(parts := [part for part in parts if len(part.counts)] or [NO_LINES]) == 1:
            return parts[0]
        tokens = np.concatenate([NO_LINES.tokens, *(part.tokens[1:] for part in parts)])
        counts, numbers = [part.counts for part in parts], [part.numbers for part in parts]
        return cls.of(tokens, np.concatenate(counts), np.concatenate(numbers))

    def line(self, row: int) -> list[int]:
        return list(self.tokens[self.starts[row] : self.starts[row + 1] - 1].tolist())

    def size(self) -> float:
        """How many tokens are learned or forgotten."""
        return float(abs(self.counts) @ (np.diff(self.starts) - 1))

    def sample(self, size: int) -> tuple[Ints, Ints]:
        """About so many places, evenly spread over all that was learned; and how often each was drawn."""
        passed = np.cumsum(self.counts * np.diff(self.starts))
        size = min(size, int(passed[-1]))
        spread = (np.arange(size) + np.random.default_rng(0).random(size)) / size * passed[-1]
        rows = passed.searchsorted(spread)
        places = self.starts[rows + 1] - 1 - ((passed[rows] - spread) / self.counts[rows]).astype(np.int64)
        return np.unique(np.maximum(places, self.starts[rows]), return_counts=True)

    def forgotten(self) -> "Lines":
        """The change that takes these lines back."""
        return self._replace(counts=-self.counts, numbers=np.zeros_like(self.numbers))

    def without_empty(self) -> "Lines":
        return self if (filled := np.diff(self.starts) > 1).all() else self.take(np.flatnonzero(filled))

    def take(self, rows: Ints) -> "Lines":
        starts = self.starts[rows].astype(np.int64)
        [tokens] = gather(starts, self.starts[rows + 1] - starts, self.tokens)
        return Lines.of(np.append(NO_LINES.tokens, tokens), self.counts[rows], self.numbers[rows])

    def distinct(self) -> tuple["Lines", Ints]:
        """Equal lines as one, with their counts summed; and the row that each went to."""
        table = SpanTable(np.int32, len(self.tokens) + 1, len(self.counts))
        table.number(np.array([_OPENING], np.int32), np.array([0]), np.array([1]))  # the opening boundary's place
        bounds = self.starts.astype(np.int64)
        rows = table.number(self.tokens, bounds[:-1], bounds[1:]) - 1
        table.items[0] = BOUNDARY
        starts = table.bounds[1:].astype(np.int32)
        numbers, given = np.zeros(len(starts) - 1, np.int32), np.flatnonzero(self.numbers)
        numbers[rows[given]] = self.numbers[given]
        return Lines(table.items, starts, np.bincount(rows, self.counts, len(numbers)).astype(float), numbers), rows


NO_LINES = Lines.of(np.array([BOUNDARY]))


class Batch(NamedTuple):
    """Lines with words of their own, as a file, a list or another model gives them."""

    words: list[str]
    lines: Lines

    @classmethod
    def of(cls, lines: Iterable[Sequence[str]]) -> "Batch":
        numbers = defaultdict[str | None, int](count().__next__)
        tokens = np.fromiter(
            map(
                numbers.__getitem__, chain([None], chain.from_iterable(chain.from_iterable(zip(lines, repeat([None])))))
            ),
            np.int32,
        )
        if "" in numbers:
            raise SemdbError("a token cannot be empty")
        return cls([str(word or "") for word in numbers], Lines.of(tokens))

    def first_with(self, word: str) -> int:
        """The first line that holds a word."""
        place = (self.lines.tokens == self.words.index(word)).argmax()
        return int(self.lines.starts.searchsorted(place, "right")) - 1

    def renumbered(self, tokens: Ints) -> Lines:
        """The lines, with these tokens for the words."""
        if np.array_equal(tokens, np.arange(len(tokens))):
            return self.lines
        return self.lines._replace(tokens=tokens[self.lines.tokens])

    def compact(self) -> "Batch":
        """With only the words that its lines hold."""
        used, tokens = np.unique(self.lines.tokens, return_inverse=True)
        return Batch(
            [self.words[token] for token in used.tolist()], self.lines._replace(tokens=tokens.astype(np.int32))
        )

    def as_first_met(self) -> "Batch":
        """With its words in the order that the lines first have them."""
        order = np.unique(self.lines.tokens, return_index=True)[1].argsort()
        return Batch([self.words[token] for token in order.tolist()], self.renumbered(order.argsort().astype(np.int32)))

    def spelled(self) -> Iterator[list[str]]:
        tokens, word = self.lines.tokens, self.words.__getitem__
        for start, end in pairwise(self.lines.starts.data):
            yield list(map(word, tokens[start : end - 1].tolist()))
