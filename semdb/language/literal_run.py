"""A run of lines that the grammar's LITERAL_RULES terminal has matched, split into rules."""

import re

from semdb.caching import cached_property
from semdb.language.errors import Line

# The terminal has checked the text, so this only has to find the parts, and where a comment starts.
_PARTS = re.compile(
    r"^[ \t]*+(?!--)([^ |\n]*+) *+\|([^>]++)> *+([+.]?+)=> *+((?>(?:[ \t]*+(?!--)[^|\n]*+\|[^>]++>)+))", re.MULTILINE
)


class LiteralRun:
    """The text of the run. It is also the origin of its rules."""

    def __init__(self, file: str, first_line: int, text: str) -> None:
        self._file, self._first_line, self._text = file, first_line, text

    def columns(self) -> list[list[str]]:
        """Four parallel lists: operators, subjects, the `+` or `.` of the arrows, and unparsed right sides."""
        parts = _PARTS.split(self._text)
        return [parts[group::5] for group in range(1, 5)]

    @cached_property
    def lines(self) -> list[Line]:
        """The line of each rule."""
        numbered = enumerate(self._text.split("\n"), self._first_line)
        return [Line(self._file, number, text) for number, text in numbered if _PARTS.match(text)]

    @cached_property
    def _last_lines(self) -> dict[tuple[str, str], Line]:
        ops, labels, *_ = self.columns()
        return dict(zip(zip(ops, labels, strict=True), self.lines, strict=True))

    def locate(self, op: str, label: str) -> str:
        return self._last_lines[op, label].locate(op, label)
