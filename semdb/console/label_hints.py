"""A misspelt label answers with silence too. These hints name the one that may have been meant."""

import re
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, pairwise
from pathlib import Path
from typing import Any

from semdb.errors import SemdbError
from semdb.files import read_text
from semdb.language.engine import Engine
from semdb.language.lines import where_in
from semdb.language.misspelling import may_be_misspelt, misspelt_label_hint
from semdb.language.parser import parse
from semdb.language.query_hints import lost_where
from semdb.language.syntax import (
    VARIABLE,
    Block,
    Bracket,
    Call,
    Condition,
    Expression,
    Factor,
    Inline,
    Ket,
    Name,
    Parentheses,
    Power,
    Query,
    QueryRule,
    Rule,
    Statement,
    Term,
)
from semdb.values.labels import KET

_MOST = 3  # labels of one entry
# A program that pipes in thousands of questions must not wait for hints: after the first, they get a share of the time.
_FIRST_SEARCHES, _SHARE = 10, 0.1
_LARGEST_FILE = 1_000_000  # bytes
_KET = re.compile(KET)
_LABEL = re.compile(r"\|([^<|>\n]*)>")
_PLAIN_VALUE = re.compile(rf"(?>(?:{KET}|[\d\W])*)")  # it names no operator
_WORD = re.compile(r"[^\W\d][^\s,()\[\]]*")
_SEARCHES = ("mbr", "is-mbr", "is-equal")  # functions that look for their argument's label


class LabelHints:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._searches, self._seconds, self._start = 0, 0.0, time.monotonic()

    def about(self, typed: str) -> list[str]:
        """One for each label that a statement looked for, which no rule has but which is like another.

        A rule about a label such as `?a` gets one too, as that was likely meant as a variable.
        """
        context, is_query = self._engine.context, "where" in typed and where_in(typed) is not None
        if "?" in typed and (lost := lost_where(typed)):
            return [
                f"hint: {lost[0]}",
                "hint: that made a rule; `undo` takes it back, and `help where` shows how to ask",
            ]
        asked = typed if is_query else typed.rpartition("=>")[2]
        if _PLAIN_VALUE.fullmatch(asked) or all(map(context.known.__contains__, labels := _LABEL.findall(asked))):
            return []  # as for most statements, of which a pipe may bring millions
        if not (doubtful := {x for x in labels if may_be_misspelt(context, x) and not VARIABLE.fullmatch(x)}):
            return []
        words = _WORD.findall(_KET.sub(" ", asked))
        start = time.monotonic()
        if self._searches >= _FIRST_SEARCHES and self._seconds > _SHARE * (start - self._start):
            return []
        sought = (label for label in dict.fromkeys(self._sought(typed)) if label in doubtful)
        hints = [misspelt_label_hint(context, label, words) for label in islice(sought, _MOST)]
        self._seconds += time.monotonic() - start
        self._searches += 1
        return [f"hint: {hint}" for hint in hints if hint]

    def _sought(self, typed: str) -> Iterator[str]:
        """The written labels that were compared with something, or that an operator had no rule for."""
        waiting: list[Any] = []
        with suppress(SemdbError):
            waiting += parse(typed, "<input>", typed=True)
        while waiting:
            match node := waiting.pop():
                case Statement(node=inner) | Parentheses(inside=inner) | Inline(expression=inner):
                    waiting.append(inner)
                case Power(operator=inner) | Rule(arrow="=>" | "_=>" | "+=>" | "-=>" | ".=>", right=inner):
                    waiting.append(inner)
                case QueryRule():
                    waiting.append(node.query)
                case Query():
                    waiting += *reversed(node.conditions), node.head
                case Condition():
                    waiting.append(node.left)
                    yield from _written(node.target)
                case Block():
                    waiting += *node.otherwise, *node.body, node.test
                case Bracket():
                    waiting += node.parameters
                case Call():
                    waiting += node.arguments
                    if node.name in _SEARCHES:
                        yield from (label for argument in node.arguments for label in _written(argument))
                case Expression():
                    waiting += [term for _, term in reversed(node.terms)]
                    for (_, left), (sign, right) in pairwise(node.terms):
                        if sign in ("==", "!="):
                            yield from (*_written(left), *_written(right))
                case Term():
                    waiting += *node.operators, node.operand
                    if node.operators:
                        yield from self._unanswered(node.operators[-1], list(_written(node.operand)))

    def _unanswered(self, operator: Any, labels: list[str]) -> list[str]:
        """Those for which a learned operator has no rule, or none of those that a bracket names has."""
        while isinstance(operator, Power):
            operator = operator.operator
        if not (labels and isinstance(operator, Name | Bracket)):
            return []
        names = [operator.name] if isinstance(operator, Name) else operator.parameters
        tables = [table for name in names if isinstance(name, str) and (table := self._engine.table(name))]
        if not tables or any(table.functions for table in tables):
            return []
        return [label for label in labels if not any(table.match(label) for table in tables)]


def questions_in(path: str) -> list[str]:
    """The lines of a .sw file that are neither rules nor indented. A large file holds facts, and is not read again."""
    file = Path(path)
    if file.suffix != ".sw" or not file.is_file() or file.stat().st_size > _LARGEST_FILE:
        return []
    text = read_text(file, note=lambda _: None)  # the load has named its encoding
    return [line for line in text.splitlines() if line[:1].strip() and "=>" not in line[: where_in(line)]]


def _written(node: Any) -> Iterator[str]:
    """The kets that stand in a value as they are, with no operator but a number before them."""
    waiting = [node]
    while waiting:
        match node := waiting.pop():
            case Ket():
                yield node.label
            case Parentheses():
                waiting.append(node.inside)
            case Expression() if all(sign in ("+", "-", ".") for sign, _ in node.terms):
                waiting += [term for _, term in reversed(node.terms)]
            case Term() if all(isinstance(operator, Factor) for operator in node.operators):
                waiting.append(node.operand)
