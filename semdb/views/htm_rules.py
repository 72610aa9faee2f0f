"""The rules in words on the page of an HTM run, as they stand at each step that the page keeps."""

from collections.abc import Callable
from typing import Any

from semdb.htm import TemporalMemory
from semdb.htm.decoding.contexts import WORDING, MemoryRule
from semdb.htm.decoding.rules import MemoryRules
from semdb.htm.decoding.vocabulary import Vocabulary
from semdb.htm.decoding.wiring import Wiring

MOST_RULES = 24  # of one step
_MOST_MOVES = 1500
_COST_OF_A_SEGMENT, _COST_OF_A_RANGE = 0.1, 15  # as measured, in the time that following one move takes
_ALLOWANCE = 80  # moves for each kept step, which comes to one or two seconds a page


class RuleHistory:
    """Reads a memory's main rules as it learns. A large memory is not read at every step, as that would take long."""

    def __init__(self, memory: TemporalMemory, vocabulary_of: Callable[[Wiring], Vocabulary]) -> None:
        self._memory, self._vocabulary_of = memory, vocabulary_of
        self.texts: dict[tuple[str, ...], int] = {}  # each rule as plain words and inputs' names in turn, numbered
        self._latest: dict[str, Any] = {}
        self._debt = 0.0

    def at(self, step: int, is_last: bool) -> dict[str, Any]:
        """The numbers of the best learned rules, how many there are in all, and the step at which they were read."""
        self._debt -= _ALLOWANCE
        if self._debt <= 0 or is_last:
            wiring = Wiring(self._memory)
            vocabulary = self._vocabulary_of(wiring)
            rules = MemoryRules(wiring, vocabulary, most_moves=_MOST_MOVES)
            ranges = len(vocabulary.inputs) if vocabulary.has_ranges else 0
            self._debt = rules.work + _COST_OF_A_SEGMENT * len(wiring.cells) + _COST_OF_A_RANGE * ranges
            shown = [self._number_of(rule) for rule in rules.in_order(MOST_RULES)]
            self._latest = {"step": step, "shown": shown, "count": len(rules.main_rules), "isWhole": rules.is_whole}
        return self._latest

    def _number_of(self, rule: MemoryRule) -> int:
        names: list[str] = []

        def marked(name: str) -> str:
            names.append(name)
            return f"\0{len(names) - 1}\0"

        pieces = rule.text(WORDING._replace(quote=marked)).split("\0")
        pieces[1::2] = [names[int(number)] for number in pieces[1::2]]
        return self.texts.setdefault(tuple(pieces), len(self.texts))
