"""The one exception type for failures that a user can cause, and help with wording messages."""

import re
from collections.abc import Iterable

CONTROL = "\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff"
_LONGEST_QUOTE, _MOST_LISTED = 60, 20


class SemdbError(Exception):
    """Bad input or a refused request. The message names the place and the cause."""

    def __str__(self) -> str:
        return harmless(super().__str__())


class UnreadableToken(SemdbError):
    """An encoder refused a text. Whoever knows where it stood can say so."""

    def __init__(self, token: str, cause: str, place: str = "") -> None:
        super().__init__(token, cause, place)
        self.token, self.cause, self.place = token, cause, place

    def __str__(self) -> str:
        return harmless(
            f"{self.place}{': ' * bool(self.place)}the encoder cannot read {self.token!r:.80}: {self.cause}"
        )

    def at(self, place: str) -> "UnreadableToken":
        return UnreadableToken(self.token, self.cause, place)


def harmless(text: str) -> str:
    """Escape whatever could command a terminal. Line breaks and tabs stay."""
    return text if text.isprintable() else re.sub(f"(?![\n\t])[{CONTROL}]", code_point, text)


def printable(text: str) -> str:
    """Escape only what would break a line or command a terminal."""
    return text if text.isprintable() else re.sub(f"[{CONTROL}]", code_point, text)


def code_point(found: re.Match[str]) -> str:
    return f"\\u{{{ord(found[0]):x}}}"


def quoted(text: str) -> str:
    """A user's text for a message: short, and on one line."""
    return f"'{_short(text)}'"


def listed(names: Iterable[str]) -> str:
    names = list(names)
    return ", ".join(map(_short, names[:_MOST_LISTED])) + f" and {len(names) - _MOST_LISTED:,} more" * (
        len(names) > _MOST_LISTED
    )


def _short(text: str) -> str:
    return shortened(text, _LONGEST_QUOTE).replace("\n", "\\u{a}")


def shortened(text: str, characters: int) -> str:
    return text if len(text) <= characters else f"{text[:characters]}..."


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """Return "; did you mean 'x'?" for the closest known word, or nothing."""
    import difflib

    near = difflib.get_close_matches(word, list(known), n=1)
    return f"; did you mean {quoted(near[0])}?" if near else ""


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
