"""The text of a .sw file, taken apart just far enough to edit it."""

import re
from typing import NamedTuple

from semdb.files import LINE_END
from semdb.formats import sw
from semdb.language.dialects import SW
from semdb.language.lines import EXIT, NOTHING_TO_RUN, Scan
from semdb.language.literal_run import LiteralRun
from semdb.language.parser import BODY_INDENTS, parse, terminal
from semdb.language.shapes import ShapedRun, Shapes
from semdb.language.syntax import VARIABLE

OLD_FILE = "the old file"  # as errors and origins name it
Passage = list[str]  # the lines of one statement, or one line with nothing to run
_RULE = re.compile(
    r'\s*(?:"" *|([^\s|({]*) *)(?:\|([^<|>]*)>|(\([*, ]+\)|\{[^}]*\})) *([-+.#!_]?)4?=> *(.*?)\s*', re.DOTALL
)


class SwText(NamedTuple):
    lines: list[str]  # those that are run
    tail: list[str]  # `exit sw`, and the notes after it
    ending: str  # of each line

    @classmethod
    def of(cls, text: str) -> "SwText":
        """The line that marks a saved file's end is left out, as `joined` puts it after whatever is added."""
        ending, text = "\r\n" if "\r\n" in text else "\n", text.removesuffix("\n").removesuffix("\r")
        lines = LINE_END.split(text) if "\r" in text else text.split("\n")
        while sw.LAST_LINE in lines:
            lines.remove(sw.LAST_LINE)
        exits = (at for at, line in enumerate(lines) if EXIT.match(line)) if "exit sw" in text else iter(())
        end = next(exits, len(lines))
        return cls(lines[:end], lines[end:], ending)

    def joined(self) -> str:
        text = "\n".join([*self.lines, *self.tail, *[sw.LAST_LINE] * (sw.FIRST_LINE in self.lines), ""])
        return text.replace("\n", self.ending)


class WrittenRule(NamedTuple):
    """The parts of a line that holds a rule with one subject, or begins one."""

    op: str
    subject: str | int  # a label, or a count of arguments
    arrow: str  # without its =>
    value: str
    comment: str  # with the spaces before it
    is_stored: bool

    @property
    def is_spelled_out(self) -> bool:
        """Does the rule hold just what is written here? A formula's value is worked out when the file is run."""
        return self.is_stored or bool(terminal("PLAIN_VALUE").fullmatch(self.value))


def written_rule(line: str) -> WrittenRule | None:
    code = Scan(line, SW).code if "--" in line else line
    if not (found := _RULE.fullmatch(code) if "=>" in code else None):
        return None
    op, label, signature, arrow, value = found.groups()
    binds = signature is not None and signature[0] == "{"
    subject = label if signature is None else signature.count(">" if binds else "*")
    comment = line[found.end(5) if value else len(code.rstrip()) :].rstrip()
    has_body = not value and not VARIABLE.fullmatch(label or "")  # below a variable, a query may change many facts
    return WrittenRule(op or "", subject, arrow, value, comment, arrow in ("#", "!") or binds or has_body)


def continued(lines: list[str], at: int) -> Passage:
    """The line at this place, with those that go on from it after an open bracket, a `where` or a comma."""
    scan, end = Scan(lines[at], SW), at + 1
    while end < len(lines) and scan.goes_on(lines[end]):
        scan.add(f"\n{lines[end]}")
        end += 1
    return lines[at:end]


def comments_in(statement: Passage) -> list[str]:
    """The comment on each of a statement's lines, which is empty where it has none."""
    scan = Scan(statement[0], SW)
    for line in statement[1:]:
        scan.add(f"\n{line}")
    return [line[len(code.rstrip()) :].strip() for line, code in zip(statement, scan.code.split("\n"), strict=True)]


def passages(lines: list[str]) -> list[Passage]:
    """All of the lines, grouped by the parser: a block, or a rule with its body, is one passage."""
    starts: list[int] = []
    for part in parse("\n".join(lines), OLD_FILE, 0, SW, Shapes()):
        if isinstance(part, LiteralRun):
            starts += [line.number for line in part.lines]
        elif isinstance(part, ShapedRun):
            starts += [line.number for _, _, line in part.lines()]
        else:
            starts.append(part.line.number)
    found = [[line] for line in lines[: starts[0] if starts else None]]
    for start, following in zip(starts, [*starts[1:], len(lines)], strict=False):
        end = start + _extent(lines[start:following])
        found += [lines[start:end], *([line] for line in lines[end:following])]
    return found


def _extent(lines: list[str]) -> int:
    """How many of these lines are the statement's that begins them. An indented comment may close a body."""
    end = len(lines)
    while end > 1 and NOTHING_TO_RUN.fullmatch(lines[end - 1]):
        end -= 1
    while 1 < end < len(lines) and lines[end].startswith(BODY_INDENTS):
        end += 1
    return end
