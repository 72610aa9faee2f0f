"""Probabilities of what comes next, for any prefix, from the if-then rules of one context."""

import math
from collections import deque
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from semdb.errors import SemdbError
from semdb.store.backoff import END, MISSING, PLAIN, RUNS, UNKNOWN, BackoffIndex, Floats, Followers
from semdb.store.blend import LEVELS, MEMORY, USUAL, Weights, is_share
from semdb.store.blend_fit import TOO_FEW, fit
from semdb.store.context import Context
from semdb.store.rules import Named, StoredRule
from semdb.store.trie import Trie, trie_of
from semdb.values.sequence import single
from semdb.values.superposition import adopt

WEIGHTS, FORECAST, FITTED_TO = "forecast-weights", "sequence: forecast", "tokens"  # the rule that holds a fit
DRIFT = 0.25  # the share of the tokens that may be learned or forgotten before the next fit
PATHS = 256  # how many ways of going on are followed, to look more than one step ahead
MOST_STEPS = 1000
_EDIT_COST = 200  # to add a token to the index costs about as much as to build it for so many


class _Path(NamedTuple):
    recent: list[int]
    line: int
    weight: float


class Forecaster:
    """Tokens are the trie's numbers for them, or UNKNOWN."""

    def __init__(self, trie: Trie, saved: tuple[Weights, float] | None = None) -> None:
        self.trie = trie
        self.weights, self.fitted_to = saved or (Weights(), 0.0)
        self._size = float(trie.count.sum())
        self._drift = abs(self._size - self.fitted_to)
        self._rebuild()
        self._refresh()

    def catch_up(self) -> None:
        """Follow the lines that were learned and forgotten since the last call."""
        if not (changes := self.trie.changes[self._followed :]):
            return
        self._size += sum(len(tokens) * times for tokens, times in changes)
        self._drift += sum(len(tokens) * abs(times) for tokens, times in changes)
        work = sum(len(tokens) + 1 for tokens, _ in changes)
        if max(work * _EDIT_COST, len(self.index.edited)) > len(self.trie) + 5000:
            self._rebuild()
        else:
            for tokens, times in changes:
                self.index.add(tokens, times)
            self._followed += len(changes)
        self._refresh()

    def compact_index(self) -> BackoffIndex:
        """The index with all changes in its arrays, for questions in bulk."""
        if self.index.edited:
            self._rebuild()
        return self.index

    def _rebuild(self) -> None:
        self.index = BackoffIndex(self.trie)
        self._followed = len(self.trie.changes)

    def _refresh(self) -> None:
        if self._drift > DRIFT * self.fitted_to:
            self.weights = fit(self.compact_index(), self.trie) if self._size >= TOO_FEW else Weights()
            self.fitted_to, self._drift = self._size * (self._size >= TOO_FEW), 0.0
        index = self.index
        self._vote_of = cache(lambda voter: index.followers(index.child(RUNS, voter), PLAIN))
        tokens, counts, total = index.followers(RUNS)
        self.base = np.zeros(len(self.trie.words) + 1)  # the distribution after no context at all
        self.base[tokens] = counts.astype(float) / total

    def odds(self, prefix: Sequence[int], line: int | None = None) -> Floats:
        """The odds of each token coming next, with END's in the last place. They need not sum to 1.

        A caller that knows the prefix's `line` node need give only the last MEMORY tokens.
        """
        weights = self.weights
        levels, rows = self._contexts(prefix, line)
        tokens, counts, totals = zip(*rows, strict=True)
        sizes = [*map(len, tokens)]
        worths, left = weights.split(levels, totals, sizes)

        discounts = [weights.discounts[level] for level in levels] + [0.0] * (len(rows) - len(levels))
        discount, worth = np.array([discounts, worths]).repeat(sizes, axis=1)
        shares = np.concatenate(counts, dtype=float)
        shares -= discount
        shares *= worth
        odds: Floats = self.base * left
        np.add.at(odds, np.concatenate(tokens, dtype=np.intp), shares)
        held = set(prefix[-MEMORY:])
        held.discard(UNKNOWN)
        odds[np.fromiter(held, np.intp, len(held))] *= weights.repeat
        return odds

    def _contexts(self, prefix: Sequence[int], line: int | None) -> tuple[list[int], list[Followers]]:
        """The levels at which the prefix is known, and what followed at each and then after each voter."""
        index = self.index
        runs = index.runs_ending(prefix)
        rows = [*map(index.followers, runs or [MISSING])]
        levels = [*range(len(rows))]
        whole = index.followers(index.line_node(prefix) if line is None else line)
        if not whole[2] and runs and len(runs) == len(prefix):
            whole = index.followers(runs[-1], PLAIN)  # no line begins so: count it wherever it stands
        if whole[2]:
            rows.append(whole)
            levels.append(LEVELS - 1)
        else:
            longest = len(rows) - 1
            while longest and not rows[longest][2]:  # a run that was forgotten
                longest -= 1
            if longest:  # as accurate, and the answer then agrees with the counts that explain it
                rows[longest] = index.followers(runs[longest], PLAIN)
        rows += map(self._vote_of, prefix[: -self.weights.voters - 1 : -1])
        return levels, rows

    def ahead(self, prefix: Sequence[int], step: int) -> Floats:
        """The odds of each word `step` places on."""
        return self.odds(prefix)[:END] if step == 1 else deque(self.steps(prefix, step), maxlen=1)[0]

    def steps(self, prefix: Sequence[int], count: int) -> Iterator[Floats]:
        """The odds of each word 1, 2, ... `count` places on, in lines that go on so far."""
        check_count("the number of steps", count, most=MOST_STEPS)
        paths = [_Path(list(prefix[-MEMORY:]), self.index.line_node(prefix), 1.0)]
        for step in range(1, count + 1):
            yield (odds := sum(map(self._onward, paths), np.zeros(len(self.base) - 1)))
            if step < count and odds.any():
                paths = list(self._branches(paths, float(odds.sum())))

    def _onward(self, path: _Path) -> Floats:
        odds = self.odds(path.recent, path.line)
        return odds[:END] * (path.weight / (odds.sum() or 1))

    def _branches(self, paths: list[_Path], total: float) -> Iterator[_Path]:
        """Keep each likely branch, and an evenly spaced sample of the rest, which stands for them all."""
        passed = 0.5
        for path in paths:
            shares = self._onward(path) * (PATHS / total)
            unlikely = shares < 1
            reached = passed + np.cumsum(shares * unlikely)
            shares[unlikely] = np.diff(np.floor(reached), prepend=0)[unlikely]
            passed = reached[-1] % 1
            for token in np.flatnonzero(shares).tolist():
                recent = [*path.recent[1 - MEMORY :], token]
                yield _Path(recent, self.index.child(path.line, token), shares[token] / PATHS)


def check_count(name: str, value: int, least: int = 1, most: float = math.inf) -> None:
    if not isinstance(value, int | np.integer) or not least <= value <= most:
        limits = f"of {least} or more" if most == math.inf else f"from {least} to {most:,}"
        raise SemdbError(f"{name} must be a whole number {limits}, not {value!r}")


def likeliest(odds: Floats, top: int | None) -> list[tuple[int, float]]:
    """The `top` tokens, best first, with their probabilities. It spoils `odds`."""
    if top is not None:
        check_count("top", top)
    total = float(odds.sum())
    if top is None or top > 20 or not total:
        best = np.argsort(-odds, kind="stable")[: np.count_nonzero(odds)][:top]
        return list(zip(best.tolist(), (odds[best] / total).tolist(), strict=True))
    found: list[tuple[int, float]] = []
    while len(found) < top and (share := odds.item(token := int(odds.argmax()))):
        found.append((token, share / total))
        odds[token] = 0
    return found


def forecaster_of(context: Context) -> Forecaster:
    """The context's forecaster, up to date with its rules."""
    trie = trie_of(context)
    kept = _kept(context)
    if trie not in kept:
        kept.clear()
        kept[trie] = Forecaster(trie, _saved_fit(context))
    kept[trie].catch_up()
    return kept[trie]


def _kept(context: Context) -> dict[Trie, Forecaster]:
    return context.derived(Forecaster, [WEIGHTS], dict)


def record_fit(context: Context) -> None:
    """Write the weights in use as a rule, so that the context predicts the same when saved and loaded."""
    if not (kept := _kept(context)):
        return
    forecaster = forecaster_of(context)
    if forecaster.fitted_to:
        kets = {**forecaster.weights.named, FITTED_TO: forecaster.fitted_to}
        context.learn(WEIGHTS, FORECAST, single(adopt(kets)), Named("the fit"))
    else:
        context.unlearn(WEIGHTS, FORECAST)
    context.keep_derived(Forecaster, [WEIGHTS], kept)


def _saved_fit(context: Context) -> tuple[Weights, float] | None:
    if (rule := context.get(WEIGHTS, FORECAST)) is None:
        return None
    kets = {} if isinstance(rule, StoredRule) else rule.flatten().to_dict()
    for name in (*USUAL, FITTED_TO):
        most = 1 if name in USUAL and is_share(name) else 1e18
        if not 1e-9 <= kets.get(name, 0) <= most:
            raise SemdbError(
                f"{context.origin(WEIGHTS, FORECAST)}: {WEIGHTS} |{FORECAST}> needs |{name}> above 0 and at most "
                f"{most:g}; delete the rule to have the weights fitted again"
            )
    return Weights({name: kets[name] for name in USUAL}), kets[FITTED_TO]
