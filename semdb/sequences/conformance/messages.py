"""How much a raw log's new message matters: by its level, its words of failure, and how unfamiliar it is."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import chain
from typing import NamedTuple

from semdb.sequences import tuning
from semdb.tabular.logs.failures import FAILURE_WORD, PHRASES
from semdb.tabular.logs.messages import HIGH_LEVEL, LOW_LEVEL, level_of

_HIGH, _LOW = re.compile(HIGH_LEVEL), re.compile(LOW_LEVEL)
# A phrase of failure counts as one word. The only numbers in a template are statuses.
_WORD = re.compile(rf"\b(?:{PHRASES})\b|[^\W\d_]{{2,}}(?:'t)?|\b\d+\b")
_BAD_STATUS = re.compile(r"[1-9]\d?|1[1-9]\d|2[3-9]\d|[45]\d\d")  # exit codes, and those of requests that failed


class Weight(NamedTuple):
    """How much a new message matters."""

    score: float  # above 1 if the message is worth an alert
    tells_failure: bool  # its level or its words say that something went wrong


class MessageWeigher:
    """Weighs new messages against some learned ones."""

    def __init__(self, messages: Iterable[str]) -> None:
        self._messages_with = defaultdict[str, list[str]](list)
        for message in messages:
            for word in _words(message):
                self._messages_with[word].append(message)

    def weight(self, message: str) -> Weight:
        """The weight of a message. One that was itself learned is compared with the others."""
        words, level = _words(message), level_of(message)
        holders = {word: set(self._messages_with.get(word, ())) - {message} for word in words}
        shared = Counter(chain.from_iterable(holders.values()))  # how many of its words each learned message has
        new = {word for word in words if not holders[word]}
        is_low = bool(_LOW.fullmatch(level))  # it calls itself harmless, so it needs more against it
        unfamiliar = len(new) if is_low else len(words) - max(shared.values(), default=0)
        unlikeness = min(len(new) / tuning.NEW_WORDS, unfamiliar / max(len(words), 1) / tuning.UNFAMILIAR_SHARE)
        if _HIGH.fullmatch(level):
            return Weight(tuning.HIGH_LEVEL_SCORE + unlikeness, True)

        failure_words = set(filter(_is_of_failure, words))
        # A learned message with the same words of failure and nearly all the others tells the same of another name.
        alike = set.intersection(*map(holders.__getitem__, failure_words)) if failure_words else set()
        is_known = any(shared[other] >= tuning.SAME_FAILURE_SHARE * len(words) for other in alike)
        tells_failure = bool(failure_words) and not is_known
        if is_low:
            tells_failure &= bool(failure_words & new) or unlikeness > 1
            unlikeness *= tuning.LOW_LEVEL_FACTOR
        return Weight(tuning.FAILURE_SCORE * tells_failure + unlikeness, tells_failure)


def _is_of_failure(word: str) -> bool:
    return bool(" " in word or FAILURE_WORD.fullmatch(word) or _BAD_STATUS.fullmatch(word))


def _words(message: str) -> set[str]:
    return set(_WORD.findall(message.lower()))
