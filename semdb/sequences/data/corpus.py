"""The corpus: the variants that a model has learned, with their counts and their index."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np

from semdb.errors import SemdbError
from semdb.sequences import tuning
from semdb.sequences.data.index import Index, build_index, check_index, stored_index
from semdb.sequences.data.lexicon import BOUNDARY, Lexicon
from semdb.sequences.data.log import NEGLIGIBLE, Log
from semdb.values.vectors import Floats


class NeverLearned(SemdbError):
    """The error that a trace cannot be forgotten. `row` is its row among those that were given."""

    def __init__(self, trace: list[str], row: int, is_case: bool = False) -> None:
        cause = "no such sequence was learned"
        if is_case:
            cause += " under this name and at these times"
        super().__init__(f"cannot forget '{' '.join(trace):.80}': {cause}")
        self.trace, self.row = trace, row


class Shard:
    """A log of variants, with what is derived from them alone: their index and their tokens' frequencies."""

    def __init__(self, variants: Log, index: Index | None = None, frequencies: Floats | None = None) -> None:
        self.variants, self.index, self._frequencies = variants, index, frequencies

    @property
    def frequencies(self) -> Floats:
        """How often each token was learned, and BOUNDARY once for each trace."""
        if self._frequencies is None:
            tokens, starts, counts, _ = _arrays(self.variants)
            self._frequencies = np.zeros(int(tokens.max()) + 1)
            for row in range(0, len(counts), 1 << 16):  # in parts, to keep a large model's memory down
                edges = starts[row : row + (1 << 16) + 1]
                weights = counts[row : row + (1 << 16)].repeat(np.diff(edges))
                np.add.at(self._frequencies, tokens[edges[0] : edges[-1]], weights)
        return self._frequencies

    @property
    def nbytes(self) -> int:
        """The memory that it takes."""
        return sum(array.nbytes for array in self.index or _arrays(self.variants))


class Corpus:
    """All that a model has learned at one moment: a main shard, and the changes since that was built.

    What it holds never changes, so undo is keeping the old one. Every log in it shares the lexicon's words.
    """

    def __init__(self, lexicon: Lexicon, main: Shard, changes: tuple[Log, ...] = ()) -> None:
        self.lexicon, self.main, self._changes = lexicon, main, changes

    @classmethod
    def empty(cls, lexicon: Lexicon | None = None) -> Corpus:
        """A corpus that has learned nothing."""
        lexicon = lexicon or Lexicon()
        return cls(lexicon, Shard(Log.empty(lexicon.words)))

    def plus(self, *more: Log) -> Corpus:
        """The corpus with these traces learned or, where their counts are below 0, forgotten."""
        assert all(change.words is self.lexicon.words for change in more), "see `Log.translated`"
        if not self.main.index and "variants" in vars(self):
            self.fold()
        changes = [*self._changes, *more]
        while len(changes) > 1 and len(changes[-2].tokens) <= 2 * len(changes[-1].tokens):
            changes[-2:] = [Log.joined(changes[-2:])]  # so that a million single traces leave twenty parts
        for derived in vars(self).keys() - {"lexicon", "main", "_changes"}:
            delattr(self, derived)  # only `undo` will hold this version
        return Corpus(self.lexicon, self.main, tuple(changes))

    def to_forget(self, log: Log, if_learned: bool = False) -> Log:
        """The change that takes back each trace as often as the log counts it, or only `if_learned`."""
        if not len(log):
            return Log.empty(self.lexicon.words)
        tokens = self.lexicon.find(log.words)
        tokens[0] = BOUNDARY
        asked, learned = log.translated(self.lexicon.words, tokens), self.variants
        rows = Log.joined([learned, asked]).distinct()[1][len(learned) :]
        left = np.append(learned.counts, np.zeros(len(rows)))
        counts = np.empty(len(rows))
        for asked_row, (row, count) in enumerate(zip(rows.tolist(), asked.counts.tolist(), strict=True)):
            if left[row] <= NEGLIGIBLE and not if_learned:
                raise NeverLearned([log.words[token] for token in log.trace(asked_row)], asked_row)
            counts[asked_row] = max(min(left[row], count), 0)
            left[row] -= count
        return asked.with_counts(counts).take(np.flatnonzero(counts)).forgotten()

    @cached_property
    def recent(self) -> Shard:
        """The changes since the main shard was built, as variants whose counts may be below 0."""
        if not self._changes:
            return Shard(Log.empty(self.lexicon.words))
        return Shard(Log.joined(self._changes).distinct()[0])

    @cached_property
    def variants(self) -> Log:
        """Every variant once, in the order of their numbers."""
        if not self._changes:
            return self.main.variants
        variants, _ = Log.joined([self.main.variants, *self._changes]).distinct()
        new = np.flatnonzero((variants.numbers == 0) & (variants.counts > NEGLIGIBLE))
        variants.numbers[new] = np.arange(1, len(new) + 1) + int(variants.numbers.max(initial=0))
        if (variants.counts > NEGLIGIBLE).all() and (np.diff(variants.numbers) > 0).all():
            return variants
        rows = np.flatnonzero(variants.counts > NEGLIGIBLE)
        return variants.take(rows[variants.numbers[rows].argsort(kind="stable")])

    def fold(self) -> None:
        """Put the changes into the main shard. What is learned stays the same."""
        if self._changes:
            self.main, self._changes = Shard(self.variants), ()
            vars(self).pop("recent", None)

    def _fold_if_due(self) -> None:
        changed = sum(len(change.tokens) for change in self._changes)
        most = max(tuning.RECENT_SHARE * len(self.main.variants.tokens), tuning.RECENT_TOKENS)
        if not self.main.index or changed > most:
            self.fold()

    @cached_property
    def indexes(self) -> tuple[Index, Index]:
        """The index of the main shard, and that of the recent changes. Their counts add."""
        self._fold_if_due()
        self.main.index = self.main.index or build_index(self.main.variants)
        return self.main.index, build_index(self.recent.variants, self.main.index.loose)

    @cached_property
    def frequencies(self) -> Floats:
        """How often each token was learned, up to the last that the lexicon had, and a final 0 for UNKNOWN."""
        self._fold_if_due()
        total = np.zeros(len(self.lexicon.words) + 1)
        for shard in (self.main, self.recent):
            total[: len(shard.frequencies)] += shard.frequencies
        total[total <= NEGLIGIBLE] = 0
        return total

    @cached_property
    def size(self) -> float:
        """How many tokens were learned."""
        return float(self.frequencies[1:].sum())

    @cached_property
    def vocabulary(self) -> list[str]:
        """The words that are learned, in the order first met."""
        return list(filter(None, self._words()))

    def _words(self) -> list[str]:
        """The lexicon, in which what was forgotten is blank."""
        words = self.lexicon.words[: len(self.frequencies) - 1]
        for token in np.flatnonzero(self.frequencies[:-1] == 0).tolist():
            words[token] = ""
        return words

    def commonest(self, most: int | None) -> list[str]:
        """So many of the commonest words, in the order first learned."""
        tokens = np.sort(np.argsort(-self.frequencies[1:], kind="stable")[:most]) + 1
        return [self.lexicon.words[token] for token in tokens[self.frequencies[tokens] > 0].tolist()]

    def knows(self, word: str) -> bool:
        """Whether a word is learned."""
        return bool(self.frequencies[min(self.lexicon.tokens.get(word, -1), len(self.frequencies) - 1)])

    @cached_property
    def joint(self) -> str:
        """What to put between words so that they can still be told apart: nothing, a space or a comma."""
        if self.knows(" "):  # the words are characters
            return ""
        return ", " if " " in "".join(self.vocabulary) else " "

    def joined(self, words: list[str]) -> str:
        """Words as one text, in which they can still be told apart."""
        return self.joint.join(words)

    def as_log(self) -> Log:
        """The variants with a list of words of their own, which has none that was forgotten."""
        return self.variants.with_words(self._words())

    def to_state(self) -> dict[str, Any]:
        """What a snapshot keeps. The index is kept only where building it again would be felt."""
        self._fold_if_due()
        is_large = len(self.main.variants.tokens) > tuning.INDEX_WORTH_SAVING
        if not is_large or any((variants.counts < 0).any() for variants in self._changes):
            self.fold()
        if is_large:
            self.main.index = self.main.index or build_index(self.main.variants)
        index = list(self.main.index[3:]) if is_large and self.main.index else None
        variants = {"lines": _arrays(self.main.variants), "recent": _arrays(self.recent.variants)}
        return {"words": self._words(), **variants, "frequencies": self.main.frequencies, "index": index}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Corpus:
        """Undo `to_state`. A ValueError means that the arrays do not agree."""
        lexicon = Lexicon(words := state["words"])
        variants, recent = Log(lexicon.words, *state["lines"][:4]), Log(lexicon.words, *state["recent"][:4])
        index = stored_index(variants, state["index"])
        check_index(index, variants, recent, words=len(words))
        if words[0] or len(state["frequencies"]) > len(words):
            raise ValueError
        return cls(lexicon, Shard(variants, index, state["frequencies"]), (recent,) if len(recent) else ())


def _arrays(variants: Log) -> list[Any]:
    return [variants.tokens, variants.starts, variants.counts, variants.numbers]
