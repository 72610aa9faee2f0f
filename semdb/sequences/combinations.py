"""Sets of tokens that the learned lines rule out, whatever their order.

A line either holds a token or lacks it. Two such facts are at odds if the lines hardly ever show both,
although each is common enough that many would by chance.
"""

from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from semdb.values.vectors import Floats, Ints

COMMON = 256  # how many of the most widespread tokens are compared
RULES = 4096  # how many of the strongest rules are checked
_BATCH = 2048


class Fact(NamedTuple):
    token: int
    present: bool


class Conflicts(NamedTuple):
    """Pairs of facts at odds, strongest first. Strength is the log of how many times rarer than chance."""

    first: Ints
    second: Ints
    strength: Floats


class Combinations:
    def __init__(self, lines: list[list[int]], times: Floats, words: int) -> None:
        """Count the distinct `lines`, each learned so many `times`, whose tokens are below `words`."""
        sets = [set(line) for line in lines]
        tokens = np.fromiter(chain.from_iterable(sets), np.intp)
        spread = np.bincount(tokens, times.repeat([len(held) for held in sets]))  # how many lines hold each token
        self._common = np.argsort(-spread, kind="stable")[: min(COMMON, np.count_nonzero(spread))]
        self._column = np.full(words + 1, -1)  # the last is for UNKNOWN
        self._column[self._common] = np.arange(len(self._common))
        self.lines = float(times.sum())
        self._both = np.zeros((2 * len(self._common),) * 2)
        for start in range(0, len(lines), _BATCH):
            facts = self._facts(lines[start : start + _BATCH]).astype(float)
            self._both += (facts * times[start : start + _BATCH]) @ facts.T

    def _facts(self, lines: list[list[int]]) -> NDArray[np.bool_]:
        """A column for each line: whether it holds each common token, then whether it lacks each."""
        holds = np.zeros((len(self._common) + 1, len(lines)), bool)  # the last row takes the other tokens
        line_of_token = np.arange(len(lines)).repeat([len(line) for line in lines])
        holds[self._column[np.fromiter(chain.from_iterable(lines), np.intp)], line_of_token] = True
        return np.vstack([holds[:-1], ~holds[:-1]])

    def rules(self, rate: float, learned: bool) -> Conflicts:
        """The rules that at most `rate` of the lines break, not counting a `learned` line itself."""
        lines, both = max(self.lines - learned, 1), np.maximum(self._both - learned, 0)
        alone = both.diagonal()
        by_chance = np.outer(alone, alone) / lines
        holds = np.arange(len(self._common))
        lacks = holds + len(holds)
        by_chance[holds, lacks] = 0
        by_chance[lacks, lacks] = lines - alone[lacks]  # to lack what nearly all hold is a rule by itself
        strength = np.triu(np.log((by_chance + 1) / (both + 1)) * (both <= rate * lines))
        first, second = np.nonzero(strength > 0)
        strongest = np.argsort(-strength[first, second], kind="stable")[:RULES]
        first, second = first[strongest], second[strongest]
        return Conflicts(first, second, strength[first, second])

    def worst_broken(self, lines: list[list[int]], rules: Conflicts) -> tuple[Ints, Floats]:
        """For each line, the strongest rule that it breaks and that rule's strength, which is 0 for none."""
        worst = []
        for start in range(0, len(lines), _BATCH):
            facts = self._facts(lines[start : start + _BATCH])
            broken = np.vstack([facts[rules.first] & facts[rules.second], np.ones(facts.shape[1], bool)])
            worst.append(broken.argmax(axis=0))
        rule = np.concatenate(worst)
        return rule, np.append(rules.strength, 0.0)[rule]

    def spell(self, rules: Conflicts, rule: int) -> tuple[list[Fact], float]:
        """A rule's one or two facts, and how many learned lines show them together."""
        first, second = int(rules.first[rule]), int(rules.second[rule])
        width = len(self._common)
        facts = [Fact(int(self._common[row % width]), row < width) for row in sorted({first, second})]
        return facts, float(self._both[first, second])
