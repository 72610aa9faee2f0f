"""Would a trace be far likelier with one small repair? Then a step was skipped, repeated, added or moved.

The odds of a fault are the probability of the repaired trace over that of the trace as it is, times the chance
that a fault would do just this.
Pairs of neighbours choose a few repairs near the oddest steps, and the model judges those.
"""

from typing import NamedTuple

import numpy as np

from semdb.sequences import tuning
from semdb.sequences.data.families import MEMORY
from semdb.sequences.data.followers import directly_follows
from semdb.sequences.data.lexicon import BOUNDARY
from semdb.sequences.data.log import Log
from semdb.sequences.predict.likeness import plain_query
from semdb.sequences.predict.mixture import PROBABILITY
from semdb.sequences.predict.predictor import SequencePredictor
from semdb.store.arrays import gather, starts_of
from semdb.values.vectors import Floats, Ints

_BEFORE, _WIDTH = 2, 10  # the window about an odd step
_PAST_END = -2  # in a window, beyond either end of the trace
SKIPPED, EXTRA, MOVED = "skipped", "extra", "moved"


class _Edit(NamedTuple):
    fault: str
    positions: list[int]  # of the window, then of three tokens that could go in
    concerned: list[int]
    reach: int  # the last position that must hold a token


def _edits() -> list[_Edit]:
    every, at = list(range(_WIDTH)), _BEFORE
    edits = [
        _Edit(SKIPPED, every[:at] + new + every[at:], new, 0)
        for new in ([_WIDTH], [_WIDTH + 1], [_WIDTH + 1, _WIDTH + 2])
    ]
    for start in (at - 1, at):
        for size in (1, 2):
            gone = every[start : start + size]
            edits.append(_Edit(EXTRA, every[:start] + every[start + size :], gone, gone[-1]))
    for first, second in ((x, y) for x in (1, 2, 3) for y in (1, 2, 3) if min(x, y) < 3):
        early, late = every[at : at + first], every[at + first : at + first + second]
        positions = every[:at] + late + early + every[at + first + second :]
        edits.append(_Edit(MOVED, positions, early if first <= second else late, late[-1]))
    return edits


_EDITS = [_Edit("", list(range(_WIDTH)), [], 0), *_edits()]
_POSITIONS = np.array([edit.positions + [-1] * (_WIDTH + 2 - len(edit.positions)) for edit in _EDITS])


class Repair(NamedTuple):
    """A fault that would explain a trace, and the tokens that it concerns."""

    fault: str
    tokens: list[int]


class Repairs(NamedTuple):
    """For each odd step: the log odds of a fault there, and the likeliest one."""

    odds: Floats
    best: Ints
    windows: Ints

    def at(self, row: int) -> Repair:
        """The likeliest repair of one odd step."""
        edit = _EDITS[self.best[row]]
        return Repair(edit.fault, self.windows[row, edit.concerned].tolist())


class Repairer:
    """Tries small repairs of traces, and weighs how much likelier each makes them."""

    def __init__(self, predictor: SequencePredictor, traces: Log) -> None:
        """`traces` are learned ones, in the model's tokens."""
        self._predictor, size = predictor, len(predictor.corpus.frequencies) + 1  # UNKNOWN and _PAST_END come last
        pairs, table = np.zeros((size, size)), directly_follows(traces)
        pairs[table.contexts, table.tokens] = table.counts
        self._follows = np.log(
            (pairs + 0.1 * (pairs.sum(axis=0) + 1) / pairs.sum()) / (pairs.sum(axis=1)[:, None] + 0.1)
        )
        self._follows[_PAST_END], self._follows[:, _PAST_END] = 0, 0
        self._is_word = np.append(predictor.corpus.frequencies > 0, False) & (np.arange(size) != BOUNDARY)

    def repairs(self, traces: Log, rows: Ints, positions: Ints, leave_one_out: bool) -> Repairs:
        """Try repairs at these positions of these traces."""
        starts, ends = traces.starts[rows, None], traces.starts[rows + 1, None]
        spans = positions[:, None] + np.arange(_WIDTH) - _BEFORE
        windows = np.where(
            (spans < starts) | (spans >= ends), _PAST_END, traces.tokens[spans.clip(0, len(traces.tokens) - 1)]
        )
        before, odd = traces.tokens[positions - 1], traces.tokens[positions]
        onward, back = np.where(self._is_word, self._follows, -np.inf), self._follows.T
        first = self._predictor.run(plain_query(traces.tokens), positions, 1, leave_one_out=leave_one_out).guesses[:, 0]
        missing = [(onward[before] + back[odd]).argmax(axis=1), first, (onward[first] + back[odd]).argmax(axis=1)]
        windows = np.column_stack([windows, *missing, np.full(len(rows), _PAST_END)])
        priors, repaired = self._priors(windows), windows[:, _POSITIONS]
        opened = np.concatenate([np.full((*repaired.shape[:2], 1), _PAST_END), repaired], axis=2)
        early = np.flatnonzero(positions - starts[:, 0] < _BEFORE + 1)
        opened[early, :, _BEFORE - (positions - starts[:, 0])[early]] = BOUNDARY
        rough = self._follows[opened[..., :-1], opened[..., 1:]].sum(axis=2) + priors
        rough[:, 0] = np.inf
        tried = np.argsort(-rough, axis=1, kind="stable")[:, : tuning.REPAIRS_TRIED + 1]
        chosen = np.take_along_axis(repaired, tried[..., None], axis=1)
        probabilities = self._log_probabilities(
            traces, starts[:, 0], np.maximum(spans[:, 0], starts[:, 0]), chosen, leave_one_out
        )
        odds = probabilities[:, 1:] - probabilities[:, :1] + np.take_along_axis(priors, tried[:, 1:], axis=1)
        best = tried[np.arange(len(rows)), odds.argmax(axis=1) + 1]
        return Repairs(np.logaddexp.reduce(odds, axis=1) - np.log(ends - starts)[:, 0], best, windows)

    def _priors(self, windows: Ints) -> Floats:
        """The log of how likely a fault is to do just this: a stray token is one of many, and a move one of six."""
        priors = np.zeros((len(windows), len(_EDITS)))
        for number, (fault, _, concerned, reach) in enumerate(_EDITS):
            if fault == EXTRA:
                part, size = windows[:, concerned], len(concerned)
                sides = [[max(x + shift, -1) for x in concerned] for shift in (-size, size)]
                repeats = np.any([(windows[:, side] == part).all(axis=1) for side in sides], axis=0)
                priors[:, number] = np.where(repeats, 0, -np.log(self._is_word.sum() / 2 + 1) if size == 1 else -np.inf)
            priors[:, number] -= np.log(6) * (fault == MOVED)
            if fault == SKIPPED:
                priors[(windows[:, concerned] == BOUNDARY).any(axis=1), number] = -np.inf
            if reach:
                is_outside = np.isin(windows[:, [min(concerned), reach]], (BOUNDARY, _PAST_END)).any(axis=1)
                priors[is_outside, number] = -np.inf
        repaired = windows[:, _POSITIONS]
        for number in range(1, len(_EDITS)):  # two edits may give one trace, or change nothing
            is_same = (repaired[:, :number] == repaired[:, [number]]).all(axis=2) & (priors[:, :number] > -np.inf)
            priors[is_same.any(axis=1), number] = -np.inf
        return priors

    def _log_probabilities(self, traces: Log, starts: Ints, firsts: Ints, windows: Ints, leave_one_out: bool) -> Floats:
        """Of each window, after what comes before `firsts` in its trace."""
        tries = windows.shape[1]
        windows, begins = windows.reshape(-1, windows.shape[2]), np.maximum(starts - 1, firsts - MEMORY).repeat(tries)
        held = windows != _PAST_END
        sizes = np.column_stack([firsts.repeat(tries) - begins, held.sum(axis=1)]).astype(np.int64)
        sources = np.column_stack([begins, len(traces.tokens) + starts_of(sizes[:, 1])]).astype(np.int64)
        [tokens] = gather(sources.ravel(), sizes.ravel(), np.concatenate([traces.tokens, windows[held]]))
        [asked] = gather(starts_of(sizes.ravel())[1::2], sizes[:, 1], np.arange(len(tokens)))
        tokens = tokens.astype(np.int32)
        probabilities = self._predictor.run(plain_query(tokens), asked, leave_one_out=leave_one_out).sums[
            :, PROBABILITY
        ]
        owners = np.arange(len(windows)).repeat(sizes[:, 1])
        sums = np.bincount(owners, np.log(np.maximum(probabilities, tuning.LEAST_REPAIR_PROBABILITY)), len(windows))
        return sums.astype(float).reshape(-1, tries)
