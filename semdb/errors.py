"""The one exception type for failures that a user can cause, and help with wording messages."""

from collections.abc import Iterable


class SemdbError(Exception):
    """Bad input or a refused request. The message names the place and the cause."""


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """Return "; did you mean 'x'?" for the closest known word, or nothing."""
    import difflib

    near = difflib.get_close_matches(word, list(known), n=1)
    return f"; did you mean '{near[0]}'?" if near else ""


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
