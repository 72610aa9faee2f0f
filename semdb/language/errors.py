"""Errors that know where they happened."""

from itertools import groupby
from typing import NamedTuple

from semdb.errors import SemdbError, harmless, printable

_SHOWN_BEFORE, _SHOWN_AFTER = 70, 40  # characters of a long line, around the caret
_CHAIN_ENDS = 4


class Line(NamedTuple):
    """One line of source, or several if brackets stay open. It is also the origin of the rules that it learns."""

    file: str
    number: int
    text: str

    def locate(self, op: str, label: str) -> str:
        return f"{self.file}:{self.number}"


class Place(NamedTuple):
    line: Line
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.line.text[self.start : self.end]

    def __str__(self) -> str:
        line, start, _ = self.within_one_line()
        return f"{line.file}:{line.number}:{start + 1}"

    def within_one_line(self) -> "Place":
        file, number, text = self.line
        above, first = text.count("\n", 0, self.start), text.rfind("\n", 0, self.start) + 1
        text = text[first:].partition("\n")[0]
        return Place(Line(file, number + above, text), self.start - first, min(self.end - first, max(len(text), 1)))

    def excerpt(self) -> str:
        """The line, with carets under this place."""
        from wcwidth import wcswidth

        line, start, end = self.within_one_line()
        text = line.text.replace("\t", " ")
        first, last = max(0, start - _SHOWN_BEFORE), min(end, start + _SHOWN_AFTER)
        before = printable(("..." if first else "") + text[first:start])
        marked = printable(text[start:last])
        after = printable(text[last : last + _SHOWN_AFTER] + ("..." if len(text) > last + _SHOWN_AFTER else ""))
        return f"{before}{marked}{after}\n{' ' * wcswidth(before)}{'^' * max(1, wcswidth(marked))}"


class LanguageError(SemdbError):
    """A fault in a statement: its cause, its place, and the stored rules that led there, innermost first."""

    def __init__(self, cause: str, place: Place) -> None:
        super().__init__(cause, place)
        self.cause = cause
        self.place = place
        self.rules: list[tuple[str, str]] = []  # the rule, and the label that it was asked about
        self.statement: Line | None = None

    def __str__(self) -> str:
        chain = []
        for rule, group in groupby(self.rules, key=lambda call: call[0]):
            labels = [label for _, label in group]
            asked = f", asked about |{labels[-1][:60]}>" if labels[-1] else ""
            chain.append(f"  in {rule}{asked}" + (f", {len(labels):,} calls deep" if len(labels) > 1 else ""))
        if len(chain) > 3 * _CHAIN_ENDS:
            chain[_CHAIN_ENDS:-_CHAIN_ENDS] = [f"  ... {len(chain) - 2 * _CHAIN_ENDS:,} more"]
        if chain and self.statement:
            chain.append(f"  from {self.statement.locate('', '')}")
        return harmless("\n".join([f"{self.place}: {self.cause}", self.place.excerpt(), *chain]))


class NoValue(SemdbError):
    """Arithmetic was given nothing on one side. In a query's condition that is no fault: the condition fails."""


class MissingValue(LanguageError):
    """`NoValue`, with its place."""


# What running a statement may raise because of its input.
FAULTS = (SemdbError, OverflowError, RecursionError, MemoryError, ValueError, ZeroDivisionError)
_CAUSES = {
    UnicodeError: "the output's encoding cannot show this text",
    OverflowError: "a number is too large",
    ValueError: "a coefficient has grown too large to be a number",  # infinity minus infinity, met by int() or random
    RecursionError: "the rules call each other too deeply",
    ZeroDivisionError: "a number cannot be divided by zero",
    MemoryError: "there is not enough memory",
}


def located(error: Exception, place: Place) -> LanguageError:
    """Give one of `FAULTS` a place, unless it already has one."""
    if isinstance(error, LanguageError):
        return error.with_traceback(None)  # thousands of frames are slow to carry and to free
    cause = next((text for kind, text in _CAUSES.items() if isinstance(error, kind)), str(error))
    found = (MissingValue if isinstance(error, NoValue) else LanguageError)(cause, place)
    found.__cause__ = error.__cause__ if isinstance(error, SemdbError) else error  # this also hides its context
    if isinstance(error, SemdbError):
        error.__traceback__ = None  # its frames may hold the rows of a join that met the budget
    return found
