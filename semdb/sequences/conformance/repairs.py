"""Repairs: would a trace be far likelier with one small edit? Then a step was skipped, added or moved.

The odds of a fault are the probability of the repaired trace over that of the trace as it is, times the chance that
a fault would do just this. Predicting every edit would be slow, so a model of adjacent pairs picks a few edits near
each odd step, and the full model judges those.

Edits are made in a *window*: the tokens about an odd step, then three tokens that could be put in, then `_NOTHING`.
"""

from itertools import product
from typing import NamedTuple

import numpy as np

from semdb.sequences import tuning
from semdb.sequences.data.families import MEMORY
from semdb.sequences.data.followers import directly_follows
from semdb.sequences.data.lexicon import BOUNDARY
from semdb.sequences.data.log import Flags, Log
from semdb.sequences.predict.likeness import plain_query
from semdb.sequences.predict.mixture import PROBABILITY
from semdb.sequences.predict.predictor import SequencePredictor
from semdb.store.arrays import gather, starts_of
from semdb.values.vectors import Floats, Ints

SKIPPED, ADDED, MOVED = "skipped", "added", "moved"  # the faults

_WIDTH = 10  # tokens of the trace in a window
_ODD = 2  # the column of the odd step
_BRIDGE = _WIDTH  # the column of the token that best joins the odd step to the one before it
_EXPECTED = _WIDTH + 1  # of the token that the model expected
_AFTER_EXPECTED = _WIDTH + 2  # of the one that best joins that to the odd step
_NOTHING = -2  # in place of a token, beyond either end of the trace
_MOVES = 6  # the places to which a step may have been moved
_ROUNDING = 1e-9


class _Edit(NamedTuple):
    """One way to undo a fault, in columns of a window."""

    fault: str
    result: list[int]  # the repaired window
    concerned: list[int]  # the tokens that were skipped, added or moved
    needs: list[int]  # these must be events of the trace


def _edits() -> list[_Edit]:
    """Leaving the window as it is; putting in one or two tokens; taking out one or two; swapping two short runs."""
    window = list(range(_WIDTH))
    before, onward = window[:_ODD], window[_ODD:]
    edits = [_Edit("", window, [], [])]
    for missing in ([_BRIDGE], [_EXPECTED], [_EXPECTED, _AFTER_EXPECTED]):
        edits.append(_Edit(SKIPPED, before + missing + onward, missing, needs=missing))
    for start, size in product((_ODD - 1, _ODD), (1, 2)):
        extra = window[start : start + size]
        edits.append(_Edit(ADDED, window[:start] + window[start + size :], extra, needs=extra))
    for first, second in product((1, 2, 3), repeat=2):
        if min(first, second) < 3:
            early, late = onward[:first], onward[first : first + second]
            moved = early if first <= second else late
            edits.append(_Edit(MOVED, before + late + early + onward[first + second :], moved, [moved[0], late[-1]]))
    return edits


_EDITS = _edits()
_RESULTS = np.array([edit.result + [-1] * (_WIDTH + 2 - len(edit.result)) for edit in _EDITS])  # padded with _NOTHING


def are_likeliest(probabilities: Floats) -> Flags:
    """Which of some probabilities, along the last axis, are above 0 and the highest but for rounding."""
    highest = probabilities.max(axis=-1, keepdims=True)
    are_likeliest: Flags = probabilities > highest * (1 - _ROUNDING)
    return are_likeliest


class Repair(NamedTuple):
    """A fault that would explain a trace, and the tokens that it concerns."""

    fault: str
    tokens: list[int]


class Repairs(NamedTuple):
    """What was found at each of some odd steps."""

    odds: Floats  # the log odds of a fault there
    best: Ints  # the likeliest edit
    windows: Ints

    def at(self, number: int) -> Repair:
        """The likeliest repair of one odd step."""
        edit = _EDITS[self.best[number]]
        return Repair(edit.fault, self.windows[number, edit.concerned].tolist())


class _PairModel:
    """A first-order Markov model of the learned traces, which is rough but quick."""

    def __init__(self, learned: Log, frequencies: Floats) -> None:
        # The tokens of the learned words. They are sorted by text, so that the order of learning breaks no tie.
        self.words = np.array(sorted(np.flatnonzero(frequencies[1:]) + 1, key=learned.words.__getitem__))
        # The table has BOUNDARY, the words, _NOTHING and UNKNOWN. The last two are -2 and -1 there too.
        size = len(self.words) + 3
        self._index = np.zeros(len(frequencies) + 1, np.intp)
        self._index[[*self.words, -2, -1]] = np.arange(1, size)
        pairs, follows = np.zeros((size, size)), directly_follows(learned)
        pairs[self._index[follows.contexts], self._index[follows.tokens]] = follows.counts
        overall = (pairs.sum(axis=0) + 1) / pairs.sum()
        totals = pairs.sum(axis=1, keepdims=True)
        self._table = np.log((pairs + tuning.PAIR_SMOOTHING * overall) / (totals + tuning.PAIR_SMOOTHING))
        self._table[_NOTHING] = self._table[:, _NOTHING] = 0

    def first_by_text(self, tokens: Ints, is_eligible: Flags) -> Ints:
        """From each row of tokens, the eligible one whose word sorts first."""
        columns = np.where(is_eligible, self._index[tokens], len(self._index)).argmin(axis=1)
        first: Ints = tokens[np.arange(len(tokens)), columns]
        return first

    def log_probabilities(self, runs: Ints) -> Floats:
        """Of runs of tokens along the last axis, each given its first token."""
        indexes = self._index[runs]
        sums: Floats = self._table[indexes[..., :-1], indexes[..., 1:]].sum(axis=-1)
        return sums

    def likeliest_between(self, before: Ints, after: Ints) -> Ints:
        """For each pair of tokens, the word that would best stand between them."""
        words = slice(1, len(self.words) + 1)
        fits = self._table[self._index[before], words] + self._table[words, self._index[after]].T
        best: Ints = self.words[fits.argmax(axis=1)]
        return best


class Repairer:
    """Tries small repairs of traces, and weighs how much likelier each makes them."""

    def __init__(self, predictor: SequencePredictor, learned: Log) -> None:
        """All logs are given in the model's tokens. `learned` is a sample of its variants."""
        self._predictor = predictor
        self._pairs = _PairModel(learned, predictor.corpus.frequencies)

    def repairs(self, traces: Log, rows: Ints, positions: Ints, leave_one_out: bool) -> Repairs:
        """Try repairs at some odd steps, given by their traces' rows and their positions."""
        starts, ends = traces.starts[rows], traces.starts[rows + 1]
        windows = self._windows(traces, positions, starts, ends, leave_one_out)
        edited = windows[:, _RESULTS]  # by step, edit and column
        priors = self._log_priors(windows, edited)
        tried = self._worth_trying(edited, priors, positions - starts)
        chosen = np.take_along_axis(edited, tried[..., None], axis=1)
        likelihoods = self._log_likelihoods(traces, starts, np.maximum(positions - _ODD, starts), chosen, leave_one_out)
        odds = likelihoods[:, 1:] - likelihoods[:, :1] + np.take_along_axis(priors, tried[:, 1:], axis=1)
        best = tried[np.arange(len(rows)), odds.argmax(axis=1) + 1]
        # A fault could have struck at any step of the trace.
        return Repairs(np.logaddexp.reduce(odds, axis=1) - np.log(ends - starts), best, windows)

    def _windows(self, traces: Log, positions: Ints, starts: Ints, ends: Ints, leave_one_out: bool) -> Ints:
        spans = positions[:, None] + np.arange(_WIDTH) - _ODD
        is_inside = (spans >= starts[:, None]) & (spans < ends[:, None])
        tokens = np.where(is_inside, traces.tokens.take(spans, mode="clip"), _NOTHING)
        before, odd = traces.tokens[positions - 1], traces.tokens[positions]
        expected = self._expected(traces, positions, leave_one_out)
        missing = [self._pairs.likeliest_between(before, odd), expected, self._pairs.likeliest_between(expected, odd)]
        return np.column_stack([tokens, *missing, np.full(len(positions), _NOTHING)])

    def _expected(self, traces: Log, positions: Ints, leave_one_out: bool) -> Ints:
        """The model's first guess at each position. Of equal guesses, it is the one whose word sorts first."""
        expected = np.empty(len(positions), np.int32)
        rows, top = np.arange(len(positions)), 2
        while len(rows):
            answers = self._predictor.run(plain_query(traces.tokens), positions[rows], top, leave_one_out=leave_one_out)
            is_best = are_likeliest(np.where(answers.guesses != BOUNDARY, answers.probabilities, 0))
            expected[rows] = self._pairs.first_by_text(answers.guesses, is_best)
            rows, top = rows[is_best[:, -1]], 4 * top  # these may have more equals than were asked for
        return expected

    def _log_priors(self, windows: Ints, edited: Ints) -> Floats:
        """For each window and edit, how likely a fault is to do just what the edit undoes."""
        priors = np.zeros((len(windows), len(_EDITS)))
        for number, edit in enumerate(_EDITS):
            if edit.fault == ADDED:
                priors[:, number] = self._log_prior_of_adding(windows, edit.concerned)
            elif edit.fault == MOVED:
                priors[:, number] = -np.log(_MOVES)
            needed = windows[:, edit.needs]
            is_impossible = ((needed == BOUNDARY) | (needed == _NOTHING)).any(axis=1)
            # Two edits may give one trace, or an edit may change nothing.
            is_same = (edited[:, :number] == edited[:, [number]]).all(axis=2)
            is_repeat = (is_same & (priors[:, :number] > -np.inf)).any(axis=1)
            priors[is_impossible | is_repeat, number] = -np.inf
        return priors

    def _log_prior_of_adding(self, windows: Ints, columns: list[int]) -> Floats:
        """A fault may repeat its neighbours, or add one stray token, which is then one of many."""
        size = len(columns)
        sides = [[max(column + shift, -1) for column in columns] for shift in (-size, size)]
        is_repeat = np.any([(windows[:, side] == windows[:, columns]).all(axis=1) for side in sides], axis=0)
        stray = -np.log(len(self._pairs.words) / 2 + 1) if size == 1 else -np.inf
        return np.where(is_repeat, 0, stray)

    def _worth_trying(self, edited: Ints, priors: Floats, offsets: Ints) -> Ints:
        """For each step, edit 0, which changes nothing, and then those that the model of pairs likes best."""
        runs = np.pad(edited, ((0, 0), (0, 0), (1, 0)), constant_values=_NOTHING)
        near_start = np.flatnonzero(offsets <= _ODD)
        runs[near_start, :, _ODD - offsets[near_start]] = BOUNDARY
        rough = self._pairs.log_probabilities(runs) + priors
        rough[:, 0] = np.inf
        return np.argsort(-rough, axis=1, kind="stable")[:, : tuning.REPAIRS_TRIED + 1]

    def _log_likelihoods(self, traces: Log, starts: Ints, firsts: Ints, edited: Ints, leave_one_out: bool) -> Floats:
        """By the full model, of each edited window after its context. The windows begin at the positions `firsts`."""
        tries = edited.shape[1]
        windows = edited.reshape(-1, edited.shape[2])
        is_token = windows != _NOTHING
        window_sizes = is_token.sum(axis=1)
        context_starts = np.maximum(starts - 1, firsts - MEMORY).repeat(tries)
        context_sizes = firsts.repeat(tries) - context_starts

        # Lay out each context and then its window, end to end.
        pool = np.concatenate([traces.tokens, windows[is_token]], dtype=np.int32)
        window_starts = len(traces.tokens) + starts_of(window_sizes)
        sizes = np.column_stack([context_sizes, window_sizes]).ravel().astype(np.int64)
        [tokens] = gather(np.column_stack([context_starts, window_starts]).ravel().astype(np.int64), sizes, pool)
        [asked] = gather(starts_of(sizes)[1::2], sizes[1::2], np.arange(len(tokens)))

        probabilities = self._predictor.run(plain_query(tokens), asked, leave_one_out=leave_one_out).sums[
            :, PROBABILITY
        ]
        logs = np.log(np.maximum(probabilities, tuning.LEAST_REPAIR_PROBABILITY))
        sums = np.bincount(np.arange(len(windows)).repeat(window_sizes), logs, len(windows))
        return sums.astype(float).reshape(-1, tries)
