"""Gathers typed lines into entries: a command, a statement, or a rule with its body."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from semdb.language.slips import QUOTED

_HIDDEN = re.compile(QUOTED)
INDENT = "    "


class Entry(NamedTuple):
    number: int  # of its first line
    text: str


def code_of(line: str) -> str:
    """The line without its comment, and with nothing in its kets and strings."""
    return _HIDDEN.sub(lambda found: "" if found[0][0] == "-" else found[0][0] + found[0][-1], line).strip()


def opens_body(line: str) -> bool:
    return ("#=>" in line or "!=>" in line) and code_of(line).endswith(("#=>", "!=>"))


def entries(lines: Iterable[str]) -> Iterator[Entry]:
    """A body runs to an empty line. If it is indented, as in a file, an unindented statement ends it too."""
    rule: list[str] = []
    first = 0
    for number, line in enumerate(lines, 1):
        if rule:
            indented = line[:1].isspace() or not (len(rule) > 1 and rule[1][0].isspace())
            if line.strip() and (indented or not code_of(line)):
                rule.append(line)
                continue
            yield _rule(first, rule)
            rule = []
        if opens_body(line):
            first, rule = number, [line]
        elif line.strip():
            yield Entry(number, line)
    if rule:
        yield _rule(first, rule)


def awaits_body(text: str) -> bool:
    """Would one more line join the last entry?"""
    *_, last = entries([*text.split("\n"), f"{INDENT}|>"])
    return "\n" in last.text


def _rule(number: int, lines: list[str]) -> Entry:
    head, *body = lines
    indented = [line if line.startswith(("  ", "\t", "--")) else INDENT + line.lstrip() for line in body]
    return Entry(number, "\n".join([head, *indented]))
