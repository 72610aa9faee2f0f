"""Gathers typed lines into entries: a command, a statement, a block, or a rule with its body."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from semdb.language.dialects import SW
from semdb.language.lines import Scan
from semdb.language.parser import BLOCK_END, BLOCK_HEAD, BODY_INDENTS, INDENT
from semdb.language.syntax_hints import QUOTED

_HIDDEN = re.compile(QUOTED)
_MAY_OPEN = re.compile(r"[(\[:]|--|\bend\b|where|=>\s*+$")  # other lines need no scan
_OPENS_BODY = re.compile(r"(?:([#!]4?)|(?<![-+._]))=>$")


class ConsoleEntry(NamedTuple):
    number: int  # of its first line
    text: str


def code_of(line: str) -> str:
    """The line without its comment, and with nothing in its kets and strings."""
    return _HIDDEN.sub(lambda found: found[0][0] + found[0][-1], Scan(line, SW).code if "--" in line else line).strip()


class _PartialEntry:
    """The lines of one entry so far."""

    def __init__(self, number: int) -> None:
        self.number = number
        self.lines: list[str] = []
        self.blocks = 0  # that are open
        self.scan: Scan | None = None  # of a statement with an open bracket, or a query that goes on
        self.has_body = False
        self.needs_indent: bool | None = None  # of a body's lines; the first decides, unless the arrow is `=>`

    def continues_with(self, line: str) -> bool:
        if not self.has_body:
            return not self.scan or self.blocks > 0 or self.scan.goes_on(line)
        return bool(line.strip()) and (line[0].isspace() or not self.needs_indent or not code_of(line))

    def add(self, line: str) -> None:
        if self.has_body and self.needs_indent is None:
            self.needs_indent = line[0].isspace()
        is_as_typed = not self.has_body or line.startswith((*BODY_INDENTS, "--"))
        self.lines.append(line if is_as_typed else INDENT + line.lstrip())
        if self.scan and self.scan.goes_on(line):
            self.scan.add(f"\n{line}")
        else:
            self.scan = Scan(line, SW) if _MAY_OPEN.search(line) else None
        if self.scan and not self.scan.is_unfinished():
            code, self.scan = self.scan.code, None
            end = BLOCK_END.fullmatch(code)
            self.blocks += 1 if BLOCK_HEAD.fullmatch(code) else -bool(end and end[1] == "end")
            if not (self.has_body or self.blocks) and (arrow := _OPENS_BODY.search(code_of(code))):
                self.has_body, self.needs_indent = True, None if arrow[1] else True

    def depth(self) -> int:
        """How many indents its next line has; 0 if it is complete."""
        return self.has_body + max(self.blocks, 0) + bool(self.scan)

    def entry(self) -> ConsoleEntry:
        return ConsoleEntry(self.number, "\n".join(self.lines))


def _gathered(lines: Iterable[str], is_one_line_command: Callable[[str], bool]) -> Iterator[tuple[ConsoleEntry, int]]:
    """Each entry, with the depth at which it was still open when the lines ran out."""
    held = None
    for number, line in enumerate(lines, 1):
        if held and not held.continues_with(line):
            yield held.entry(), 0
            held = None
        if not held and not line.strip():
            continue
        held = held or _PartialEntry(number)
        held.add(line)
        if not held.depth() or (number == held.number and is_one_line_command(line)):
            yield held.entry(), 0
            held = None
    if held:
        yield held.entry(), held.depth()


def entries(
    lines: Iterable[str], is_one_line_command: Callable[[str], bool] = lambda line: False
) -> Iterator[ConsoleEntry]:
    """A body runs to an empty line. If it is indented, as in a file, an unindented statement ends it too.

    A block runs to its `end:`, and a line with an open bracket until that is closed, unless it is a one-line command.
    A query goes on after `where` or a comma.
    """
    return (entry for entry, _ in _gathered(lines, is_one_line_command))


def next_indent(typed: str, is_one_line_command: Callable[[str], bool] = lambda line: False) -> str:
    """For the next line at a terminal; nothing if it is time to run. Two empty lines give up on a block."""
    lines = typed.split("\n")
    if not "".join(lines[-2:]).strip():
        return ""
    *_, (_, depth) = _gathered(lines, is_one_line_command)
    return INDENT * depth
