"""The corpus: the variants that a model has learned, with their counts and their index."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from semdb.caching import cached_property
from semdb.errors import SemdbError
from semdb.sequences import tuning
from semdb.sequences.data.families import INDEXED
from semdb.sequences.data.index import Index, build_index, check_index, stored_index
from semdb.sequences.data.lexicon import BOUNDARY, UNKNOWN, Lexicon
from semdb.sequences.data.log import NEGLIGIBLE, Flags, Log, Status
from semdb.store.arrays import gather
from semdb.values.vectors import Floats, Ints

_ROWS_AT_ONCE = 1 << 16  # to keep a large model's memory down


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
        self.variants = variants
        self.index = index
        self._frequencies = frequencies

    @property
    def frequencies(self) -> Floats:
        """How often each token was learned, and BOUNDARY once for each trace that has ended."""
        if self._frequencies is None:
            variants = self.variants
            frequencies = np.zeros(int(variants.tokens.max()) + 1)
            for row in range(0, len(variants), _ROWS_AT_ONCE):
                starts = variants.starts[row : row + _ROWS_AT_ONCE + 1]
                weights = variants.counts[row : row + _ROWS_AT_ONCE].repeat(np.diff(starts))
                np.add.at(frequencies, variants.tokens[starts[0] : starts[-1]], weights)
            frequencies[BOUNDARY] -= variants.counts[variants.is_open].sum()
            self._frequencies = frequencies
        return self._frequencies

    @property
    def nbytes(self) -> int:
        """The memory that it takes."""
        return sum(array.nbytes for array in self.index or _arrays(self.variants))


class Corpus:
    """All the variants that a model has at one moment: a main shard, and the changes since that was built.

    Keeping the changes apart lets one more trace be learned without indexing all the others again. What a corpus holds
    never changes, so undo is keeping the old one. Every log in it shares the lexicon's words.
    """

    def __init__(self, lexicon: Lexicon, main: Shard, changes: tuple[Log, ...] = ()) -> None:
        self.lexicon = lexicon
        self.main = main
        self._changes = changes

    @classmethod
    def empty(cls, lexicon: Lexicon | None = None) -> Corpus:
        """A corpus that has learned nothing."""
        lexicon = lexicon or Lexicon()
        return cls(lexicon, Shard(Log.empty(lexicon.words)))

    @classmethod
    def of(cls, variants: Log) -> Corpus:
        """The corpus of some variants that have their line numbers, with a lexicon of its own."""
        lexicon = Lexicon(variants.words)
        return cls(lexicon, Shard(variants.with_words(lexicon.words)))

    # Other versions

    def plus(self, *more: Log) -> Corpus:
        """The corpus with these traces learned or, where their counts are below 0, forgotten."""
        assert all(change.words is self.lexicon.words for change in more), "see `Log.translated`"
        if not self.main.index and "variants" in vars(self):  # they are summed already, and no index is lost
            self.fold()
        changes = [*self._changes, *more]
        while len(changes) > 1 and len(changes[-2].tokens) <= 2 * len(changes[-1].tokens):
            changes[-2:] = [Log.joined(changes[-2:])]  # so that a million single traces leave twenty parts
        for derived in vars(self).keys() - {"lexicon", "main", "_changes"}:
            delattr(self, derived)  # only `undo` will hold this version
        return Corpus(self.lexicon, self.main, tuple(changes))

    def to_forget(self, log: Log, if_learned: bool = False) -> Log:
        """The change that takes back each trace as often as the log counts it.

        A trace that was not learned raises `NeverLearned` or, with `if_learned`, is passed over.
        """
        if not len(log):
            return Log.empty(self.lexicon.words)
        left = np.append(self.variants.counts, 0.0)  # the last is for row -1
        counts = np.empty(len(log))
        for row, (variant, count) in enumerate(zip(self.rows_of(log).tolist(), log.counts.tolist(), strict=True)):
            if left[variant] <= NEGLIGIBLE and not if_learned:
                raise NeverLearned([log.words[token] for token in log.trace(row)], row)
            counts[row] = max(min(left[variant], count), 0)
            left[variant] -= count
        return self._in_tokens(log).with_counts(counts).take(np.flatnonzero(counts)).forgotten()

    def in_order(self, rows: Ints) -> Corpus:
        """The corpus in which the variants of these rows are lines 1, 2, 3 and so on, and words are as first met."""
        numbers = np.arange(1, len(rows) + 1, dtype=np.int32)
        variants = replace(self.variants.take(rows).as_first_met(), numbers=numbers)
        is_same = variants.words == self.lexicon.words and np.array_equal(self.variants.numbers[rows], numbers)
        return self if is_same else Corpus.of(variants)

    def without_forgotten(self) -> Corpus:
        """The corpus whose lexicon has no gaps where words were forgotten."""
        if self.frequencies[1 : len(self.vocabulary) + 1].all():
            return self
        return Corpus.of(self.variants.compact())

    # The variants

    @cached_property
    def recent(self) -> Shard:
        """The changes since the main shard was built, as variants whose counts may be below 0."""
        if not self._changes:
            return Shard(Log.empty(self.lexicon.words))
        return Shard(Log.joined(self._changes).distinct()[0])

    @cached_property
    def variants(self) -> Log:
        """Every variant once, in the order of their line numbers. New ones take the numbers after the highest."""
        if not self._changes:
            return self.main.variants
        variants, _ = Log.joined([self.main.variants, *self._changes]).distinct()
        is_learned = variants.counts > NEGLIGIBLE
        new = np.flatnonzero(is_learned & (variants.numbers == 0))
        variants.numbers[new] = np.arange(1, len(new) + 1) + int(variants.numbers.max(initial=0))
        if is_learned.all() and (np.diff(variants.numbers) > 0).all():
            return variants
        rows = np.flatnonzero(is_learned)
        return variants.take(rows[variants.numbers[rows].argsort(kind="stable")])

    def rows_of(self, log: Log) -> Ints:
        """For each trace of a log, its row among the variants, or -1 if it is not learned."""
        variants, asked = self.variants, self._in_tokens(log)
        order = variants.hashes().argsort()
        hashes = variants.hashes()[order]
        first, end = hashes.searchsorted(log.hashes(), "left"), hashes.searchsorted(log.hashes(), "right")
        rows = np.full(len(log), -1)
        for offset in range(int((end - first).max(initial=0))):  # more than once only if two variants share a hash
            asking = np.flatnonzero(first + offset < end)
            candidates = order[first[asking] + offset]
            is_same = _are_same(asked, asking, variants, candidates)
            rows[asking[is_same]] = candidates[is_same]
        return rows

    def _in_tokens(self, log: Log) -> Log:
        tokens = self.lexicon.find(log.words)
        tokens[0] = BOUNDARY
        return log.translated(self.lexicon.words, tokens)

    def as_log(self) -> Log:
        """The variants with a list of words of their own, in which any that was forgotten is blank."""
        return self.variants.with_words(self._words())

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
        main = self._main_index()
        return main, build_index(self.recent.variants, main.loose)

    def _main_index(self) -> Index:
        self.main.index = self.main.index or build_index(self.main.variants)
        return self.main.index

    # The words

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
        token = self.lexicon.tokens.get(word, UNKNOWN)
        return token < len(self.frequencies) and bool(self.frequencies[token])  # a later version may have more

    @cached_property
    def joint(self) -> str:
        """What to put between words so that they can still be told apart: nothing, a space or a comma."""
        if self.knows(" "):  # the words are characters
            return ""
        return ", " if " " in "".join(self.vocabulary) else " "

    def joined(self, words: list[str]) -> str:
        """Words as one text, in which they can still be told apart."""
        return self.joint.join(words)

    # Snapshots

    def to_state(self) -> dict[str, Any]:
        """What a snapshot keeps, which is nothing that was forgotten. Only an index that is slow to build is kept."""
        if (tidy := self.without_forgotten()) is not self:
            return tidy.to_state()
        self._fold_if_due()
        has_forgotten = any((change.counts < 0).any() for change in self._changes)
        if has_forgotten or not self._is_large():
            self.fold()
        lines, index = _arrays(self.main.variants), None
        if self._is_large():
            index = list(self._main_index()[3:])  # its first three arrays are those of the lines
        else:
            lines[0] = narrowed(lines[0])
        return {
            "words": ["", *self.vocabulary],
            "lines": lines,
            "recent": _arrays(self.recent.variants),
            "frequencies": self.main.frequencies,
            "index": index,
            "indexed": INDEXED,
        }

    def _is_large(self) -> bool:
        return len(self.main.variants.tokens) > tuning.INDEX_WORTH_SAVING

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Corpus:
        """Undo `to_state`. A ValueError means that the arrays do not agree."""
        lexicon = Lexicon(state["words"])
        tokens, starts, counts, numbers = state["lines"]
        variants = Log(lexicon.words, tokens.astype(np.int32, copy=False), starts, counts, numbers)
        recent = Log(lexicon.words, *state["recent"][:4])
        index = stored_index(variants, state["index"], state.get("indexed", {}))
        check_index(index, variants, recent, words=len(lexicon.words))
        if lexicon.words[0] or len(state["frequencies"]) > len(lexicon.words):
            raise ValueError
        return cls(lexicon, Shard(variants, index, state["frequencies"]), (recent,) if len(recent) else ())


class CorpusWithOpenCases(Corpus):
    """A corpus in which some open cases count as far as they go: each of their events does, but not their ends.

    It is only asked, and never changed or saved. It shares the main index of the corpus of `ended` traces, and indexes
    the open ones with the recent changes.
    """

    def __init__(self, ended: Corpus, open_cases: Log) -> None:
        ended._fold_if_due()
        super().__init__(Lexicon(ended.lexicon.words), ended.main, ended._changes)
        words = self.lexicon.words
        traces, _ = open_cases.translated(words, self.lexicon.add(open_cases.words)).distinct()
        traces = traces.with_details(statuses=np.full(len(traces), Status.OPEN, np.uint8))
        self.recent = Shard(Log.joined([ended.recent.variants.with_words(words), traces]))

    def _fold_if_due(self) -> None:
        """Never, since the main shard holds only traces that have ended."""


def narrowed(codes: Ints) -> Ints:
    """Numbers of 0 or more in the smallest type that holds them, to take less room in a file."""
    return codes.astype(np.min_scalar_type(int(codes.max())))


def _are_same(one: Log, rows: Ints, other: Log, other_rows: Ints) -> Flags:
    """For each pair of rows in two logs with the same words, whether their traces are equal."""
    sizes = np.minimum(one.lengths[rows], other.lengths[other_rows]).astype(np.int64) + 1  # with the shorter one's end
    [tokens] = gather(one.starts[rows].astype(np.int64), sizes, one.tokens)
    [other_tokens] = gather(other.starts[other_rows].astype(np.int64), sizes, other.tokens)
    is_same: Flags = np.logical_and.reduceat(tokens == other_tokens, sizes.cumsum() - sizes)
    return is_same


def _arrays(variants: Log) -> list[Any]:
    return [variants.tokens, variants.starts, variants.counts, variants.numbers]
