"""`Writer`: a .sw file written from Python, a rule at a time."""

import contextlib
import re
from collections.abc import Iterable, Mapping
from types import TracebackType
from typing import IO, Any, Self

from semdb.errors import SemdbError
from semdb.files import LINE_END, PathLike, file_errors, replacing
from semdb.formats import by_suffix, sw
from semdb.language.engine import SUPPORTED_OPS, finite
from semdb.language.parser import parse
from semdb.language.syntax import Body, Rule, Statement
from semdb.language.writing import rule_text
from semdb.store.context import CONTEXT
from semdb.store.rules import StoredRule, signature
from semdb.values import Value, as_sequence
from semdb.values.printing import written_ket

_HALF_A_PAIR = re.compile("[\ud800-\udfff]")


class Writer:
    """Writes rules as they come, so the file may be larger than memory.

        with semdb.Writer("pets.sw") as sw:
            sw.learn("eats", "cat", 2 * ket("fish") + ket("milk"))

    The file appears when the block ends; if the block fails, an older file stays as it was.
    A call that raises SemdbError has written nothing.
    """

    def __init__(self, path: PathLike) -> None:
        if by_suffix.format_of(path) is not by_suffix.FORMATS[by_suffix.SW]:
            raise SemdbError(f"{path}: a Writer writes .sw text; semdb convert makes other formats from that")
        self._path = path
        self._file: IO[str] | None = None

    def __enter__(self) -> Self:
        if self._file:
            raise SemdbError(f"{self._path} is already being written")
        self._replacing = replacing(self._path)
        self._file = self._replacing.__enter__()
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self._file = None
        if error is None:
            self._replacing.__exit__(None, None, None)
        else:  # not `error` itself: the caller's own OSError is no failure to write this file
            with contextlib.suppress(SemdbError):
                self._replacing.__exit__(SemdbError, SemdbError(), None)

    def learn(self, op: str, subject: Value, value: Value) -> None:
        """`op |subject> => value`. A value is a label, a mapping of labels to numbers, or a list of those."""
        self._value_rule(op, subject, "=>", value)

    def add(self, op: str, subject: Value, value: Value) -> None:
        """`op |subject> +=> value`: add to the rule so far."""
        self._value_rule(op, subject, "+=>", value)

    def append(self, op: str, subject: Value, value: Value) -> None:
        """`op |subject> .=> value`: put further elements after the rule so far."""
        self._value_rule(op, subject, ".=>", value)

    def stored(self, op: str, subject: Value, body: str | Iterable[str], memoize: bool = False) -> None:
        """`op |subject> #=> body`, or `!=>` with `memoize`. The body is .sw text of one or more lines."""
        text, _ = checked_rule(op, subject_text(op, subject), "!=>" if memoize else "#=>", body)
        self._write(text)

    def function(self, op: str, arguments: int, body: str | Iterable[str]) -> None:
        """`op (*,*) #=> body`, with one to four arguments."""
        text, _ = checked_rule(op, signature_text(op, arguments), "#=>", body)
        self._write(text)

    def context(self, name: str) -> None:
        """Put the rules that follow into this context."""
        if not isinstance(name, str) or not name:
            raise SemdbError(f"a context's name is text that is not empty, not {name!r}")
        self._write(sw.switch_text(name))

    def comment(self, text: str) -> None:
        """A comment of one or more lines."""
        if not isinstance(text, str):
            raise SemdbError(f"a comment is text, not {text!r}")
        self._write("\n".join([f"-- {line}".rstrip() for line in text.splitlines() or [""]]))

    def blank_line(self) -> None:
        self._write("")

    def _value_rule(self, op: str, subject: Value, arrow: str, value: Value) -> None:
        self._write(rule_text(op, subject_text(op, subject), finite(as_sequence(value)), arrow=arrow))

    def _write(self, text: str) -> None:
        if self._file is None:
            raise SemdbError("a Writer writes only inside its block: with semdb.Writer(path) as sw:")
        if not text.isascii() and _HALF_A_PAIR.search(text):
            raise SemdbError(f"{text[:60]!r} cannot be written, as it holds half of a surrogate pair")
        try:
            self._file.write(f"{text}\n")
        except OSError:
            with file_errors("write", self._path):
                raise


def subject_text(op: str, subject: Value) -> str:
    """The ket on the left of a rule, if that rule would be learned as it stands."""
    _check_definable(op)
    if not isinstance(subject, str):
        value = as_sequence(subject)
        if len(value) != 1 or list(value[0].values()) != [1]:
            raise SemdbError(f"the subject of a rule is one label, not {value}")
        subject = value.first()[0]
    if not subject:
        raise SemdbError(f"a rule for '{op}' needs a subject that is not empty")
    if not op and subject == CONTEXT:
        raise SemdbError('a rule for "" |context> would be a switch of context')
    return written_ket(subject)


def signature_text(op: str, arguments: int) -> str:
    _check_definable(op)
    if type(arguments) is not int or not 1 <= arguments <= 4:
        raise SemdbError(f"a function rule takes 1, 2, 3 or 4 arguments, not {arguments!r}")
    return signature(arguments)


def checked_rule(op: str, subject: str, arrow: str, body: str | Iterable[str]) -> tuple[str, Rule]:
    """A stored rule's text, and the rule as the parser reads it back from there: whole, and in one rule."""
    parts: list[Any] = list(body) if isinstance(body, Iterable) and not isinstance(body, str | Mapping) else [body]
    if not all(isinstance(part, str) for part in parts):
        raise SemdbError(f"a body is .sw text, or a list of its lines, not {body!r}")
    lines = tuple(filter(None, map(str.strip, LINE_END.split("\n".join(parts)))))
    multiline = len(lines) != 1 or not isinstance(body, str)
    rule = StoredRule(f"{arrow[0]}=>", lines, multiline, {}, None, arrow[1:-2])
    match parse(rule_text(op, subject, rule), "<rule>"):
        case [Statement(Rule(right=Body() as read) as parsed, _)] if tuple(map(str.strip, read.lines)) == lines:
            return rule_text(op, subject, rule._replace(lines=read.lines)), parsed
    raise SemdbError(f"the body of {op} {subject} cannot be written, as a line of it would end the file")


def _check_definable(op: str) -> None:
    if not isinstance(op, str):
        raise SemdbError(f"an operator's name is text, not {op!r}")
    if op == SUPPORTED_OPS:
        raise SemdbError(f"{SUPPORTED_OPS} is kept by the engine, so a rule for it would be ignored")
