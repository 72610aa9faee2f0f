"""Folding away the lines of a large file that a save has no need to run.

Where no statement reads a rule, each rule depends on its own lines alone. Then those of the changed rules are enough.
"""

import re
from collections.abc import Container, Mapping

from semdb.errors import SemdbError
from semdb.formats.sw_text import Passage, passages, written_rule
from semdb.language.lines import NOTHING_TO_RUN
from semdb.language.parser import terminal
from semdb.values.labels import KET

FOLD = "|folded by semdb: {}>"  # a statement that does nothing, and that ends a body as the lines would
_COPY = re.compile(r"=> *[^\W\d]")
_REMOVAL = re.compile(rf'unlearn\["?[^\s",\]]*"?\] *{KET}')


class Folded:
    """A file's lines, with one in place of each stretch of literal rules about other subjects than `labels`."""

    def __init__(self, lines: list[str], labels: Container[object]) -> None:
        self.lines: list[str] = []
        self.stretches: dict[str, list[str]] = {}
        is_literal, stretch = terminal("LITERAL_RULES").fullmatch, None
        for line in lines:
            if not line or line.startswith("--"):
                (self.lines if stretch is None else stretch).append(line)
            elif (
                line[0].isspace()
                or line[line.find("|") + 1 : line.find(">")] in labels
                or not is_literal(f"{line}\n")
                or _COPY.search(line)
                or (stretch is None and "|?" in line)  # a link of the query above reads like a rule
            ):
                self.lines.append(line)
                stretch = None
            elif stretch is None:
                self.lines.append(fold := FOLD.format(len(self.stretches)))
                self.stretches[fold] = stretch = [line]
            else:
                stretch.append(line)

    def is_safe(self) -> bool:
        """Is there no statement left that could read a rule that was folded away?"""
        try:
            found = passages(self.lines)
        except SemdbError:
            return False
        folds = [passage for passage in found if passage[0] in self.stretches]
        return len(folds) == len(self.stretches) and all(x[0] in self.stretches or _reads_no_rule(x) for x in found)


def unfolded(lines: list[str], stretches: Mapping[str, list[str]]) -> list[str]:
    """The lines, with each fold replaced by its stretch."""
    return [each for line in lines for each in stretches.get(line, (line,))]


def _reads_no_rule(passage: Passage) -> bool:
    if rule := written_rule(passage[0]):
        return rule.is_stored or (rule.is_spelled_out and len(passage) == 1)
    return bool(NOTHING_TO_RUN.fullmatch(passage[0]) or _REMOVAL.fullmatch(passage[0]))
