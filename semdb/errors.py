"""The one exception type for failures that a user can cause, and help with wording messages."""

from collections.abc import Iterable


class SemdbError(Exception):
    """Bad input or a refused request. The message names the place and the cause."""


class UnreadableToken(SemdbError):
    """An encoder refused a text. Whoever knows where it stood can say so."""

    def __init__(self, token: str, cause: str, place: str = "") -> None:
        super().__init__(token, cause, place)
        self.token, self.cause, self.place = token, cause, place

    def __str__(self) -> str:
        return f"{self.place}{': ' * bool(self.place)}the encoder cannot read {self.token!r:.80}: {self.cause}"

    def at(self, place: str) -> "UnreadableToken":
        return UnreadableToken(self.token, self.cause, place)


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """Return "; did you mean 'x'?" for the closest known word, or nothing."""
    import difflib

    near = difflib.get_close_matches(word, list(known), n=1)
    return f"; did you mean '{near[0]}'?" if near else ""


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
