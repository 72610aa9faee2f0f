"""What callers may give as tokens."""

from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any

from semdb.errors import SemdbError
from semdb.files import is_frame

Tokens = str | Iterable[str | float]  # text is split at white space


def words_of(tokens: Tokens) -> list[str]:
    """A list of words, from text or from tokens that may be numbers."""
    listed: Any = tokens
    if type(tokens) is not list and (is_frame(tokens) or isinstance(tokens, Mapping | bytes)):
        raise SemdbError(
            f"a sequence is a list of tokens, not a {type(tokens).__name__}; learn_many takes a frame of events"
        )
    try:
        listed = tokens.split() if isinstance(tokens, str) else list(tokens)
        "".join(listed)  # the quickest check that all are text
    except TypeError:
        if not isinstance(listed, list) or not all(isinstance(token, str | Real) for token in listed):
            raise SemdbError(f"a sequence is a list of tokens, each a text or a number, not {tokens!r:.80}") from None
        return list(map(str, listed))
    words: list[str] = listed
    return words
