"""Gathers typed lines into entries: a command, a statement, a block, or a rule with its body."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from semdb.language.dialects import SW
from semdb.language.lines import Scan
from semdb.language.parser import BLOCK_HEAD, INDENT
from semdb.language.slips import QUOTED

_HIDDEN = re.compile(QUOTED)
_OPENS_BODY = re.compile(r"[#!]4?=>$")


class Entry(NamedTuple):
    number: int  # of its first line
    text: str


def code_of(line: str) -> str:
    """The line without its comment, and with nothing in its kets and strings."""
    return _HIDDEN.sub(lambda found: found[0][0] + found[0][-1], Scan(line, SW).code if "--" in line else line).strip()


def entries(lines: Iterable[str]) -> Iterator[Entry]:
    """A body runs to an empty line. If it is indented, as in a file, an unindented statement ends it too.

    A block runs to its `end:`, and a line with an open bracket until that is closed.
    """
    held: list[str] = []
    first, in_rule, blocks, scan = 0, False, 0, None
    for number, line in enumerate(lines, 1):
        if held:
            indented = line[:1].isspace() or not (len(held) > 1 and held[1][0].isspace())
            if scan:
                joins = scan.goes_on(line)
            else:
                joins = bool(line.strip()) and (not in_rule or indented or not code_of(line))
            if not joins:
                yield _entry(first, held, in_rule)
                held, blocks, scan = [], 0, None
        if not line.strip():
            continue
        if not held:
            first, in_rule = number, line.rstrip().endswith("=>") or "--" in line
            in_rule = in_rule and bool(_OPENS_BODY.search(code_of(line)))
        held.append(line)
        if not in_rule:
            if scan:
                scan.add(f"\n{line}")
            elif "(" in line or "[" in line or ":" in line:
                scan = Scan(line, SW)
            if scan and scan.open <= 0:
                blocks, scan = blocks + _blocks_opened(scan.code), None
            if not scan and blocks <= 0:
                yield _entry(first, held, in_rule)
                held, blocks = [], 0
    if held:
        yield _entry(first, held, in_rule)


def _blocks_opened(code: str) -> int:
    return 1 if BLOCK_HEAD.fullmatch(code) else -(code.strip() == "end:")


def awaits_body(text: str) -> bool:
    """Would one more line join the last entry?"""
    *_, last = entries([*text.split("\n"), f"{INDENT}|>"])
    return "\n" in last.text


def _entry(number: int, lines: list[str], is_rule: bool) -> Entry:
    head, *rest = lines
    indented = [line if line.startswith(("  ", "\t", "--")) else INDENT + line.lstrip() for line in rest]
    return Entry(number, "\n".join([head, *(indented if is_rule else rest)]))
