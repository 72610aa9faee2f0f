"""An if-then rule that a user has written."""

from collections.abc import Callable
from typing import NamedTuple


class StatedRule(NamedTuple):
    name: str
    at_start: bool
    pattern: list[list[str]]  # for each place, the words that may stand there; none for any word
    then: dict[str, float]  # the words as they were weighted; "" is the end

    def fits(self, prefix: list[str], start: bool, matches: Callable[[str, str], bool]) -> bool:
        if len(prefix) < len(self.pattern) or (self.at_start and not (start and len(prefix) == len(self.pattern))):
            return False
        places = zip(reversed(prefix), reversed(self.pattern), strict=False)
        return all(not allowed or any(matches(word, other) for other in allowed) for word, allowed in places)
