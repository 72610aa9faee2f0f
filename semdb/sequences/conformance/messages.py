"""How much a raw log's new message matters: by its level, and by how unlike the learned messages it is."""

import re
from collections import Counter
from collections.abc import Iterable

from semdb.tabular.logs.messages import HIGH_LEVEL, LEVEL, LOW_LEVEL, OUTCOME

# A message matters if it has more than so many new words, and they are more than this share of its words. So three
# new words in six are enough. Both values were chosen on twelve of loghub's samples.
_NEW_WORDS, _NEW_SHARE = 2.5, 0.45
_NEW_WORDS_OF_AN_OUTCOME, _OUTCOME_WEIGHT = 2, 1.3  # for a message that tells how something went, whatever their share
_HIGH_LEVEL_WEIGHT = 2.0  # is added
_LOW_LEVEL_FACTOR = 0.5  # so that a message that calls itself harmless matters only if nearly all its words are new
_WORD = re.compile(r"[^\W\d_]{2,}")
_FIELDS = r"(?:\S+ ){0,3}?"  # that a template may keep before its level
_LEVEL = re.compile(rf"(?P<letter>[VDIWEF]) |{_FIELDS}(?P<word>(?i:{LEVEL}))\b")
_HIGH, _LOW = re.compile(f"[EF]|{HIGH_LEVEL}"), re.compile(f"[VDI]|{LOW_LEVEL}")


class Wordlist:
    """The words of some learned messages."""

    def __init__(self, messages: Iterable[str]) -> None:
        self._messages_with = Counter(word for message in messages for word in _words(message))

    def weight(self, message: str, is_learned: bool) -> float:
        """Above 1 if the message is worth an alert. One that `is_learned` is compared with the others."""
        words = _words(message)
        new = sum(self._messages_with[word] <= is_learned for word in words)
        unlikeness = min(new / _NEW_WORDS, new / max(len(words), 1) / _NEW_SHARE)
        level = (found["letter"] or found["word"]).upper() if (found := _LEVEL.match(message)) else ""
        if _HIGH.fullmatch(level):
            return unlikeness + _HIGH_LEVEL_WEIGHT
        if _LOW.fullmatch(level):
            return unlikeness * _LOW_LEVEL_FACTOR
        tells_outcome = new >= _NEW_WORDS_OF_AN_OUTCOME and OUTCOME.search(message)
        return max(unlikeness, _OUTCOME_WEIGHT) if tells_outcome else unlikeness


def _words(message: str) -> set[str]:
    return set(_WORD.findall(message.lower()))
