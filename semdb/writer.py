"""`Writer`: a .sw file written from Python, a rule at a time."""

import contextlib
import re
from collections.abc import Iterable
from types import TracebackType
from typing import IO, Self

from semdb.errors import SemdbError
from semdb.files import LINE_END, PathLike, file_errors, replacing
from semdb.formats import by_suffix, sw
from semdb.formats.checked_rules import checked_rule, signature_text, subject_text
from semdb.language.engine import Engine, finite
from semdb.language.parser import parse
from semdb.language.runner import run_program, run_text
from semdb.language.syntax import QueryRule, Statement
from semdb.language.writing import rule_text, written_name
from semdb.operators import BUILTINS
from semdb.values import Value, as_sequence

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
        self._switch = ""  # the statement that chose the current context
        self._clauses: Engine | None = None  # it has those written so far, against which the next is checked

    def __enter__(self) -> Self:
        if self._file:
            raise SemdbError(f"{self._path} is already being written")
        self._replacing = replacing(self._path)
        self._file = self._replacing.__enter__()
        self._switch, self._clauses = "", None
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

    def clause(self, op: str, subject: Value, query: str) -> None:
        """`op |subject> #=> query`: a clause of a derived relation. The subject is a variable such as "?a", or a label.

        The query is .sw text of one or more lines. One that a load would refuse is refused here.
        """
        if not isinstance(query, str):
            raise SemdbError(f"a query is .sw text, not {query!r}")
        ket = subject_text(op, subject)
        lines = "\n".join(filter(str.strip, LINE_END.split(query)))
        match parse(f"{written_name(op)} {ket} #=> {lines}", "<clause>"):
            case [Statement(QueryRule(text=text))] as program:
                self._clauses = engine = self._clauses or Engine(BUILTINS, None)
                with engine.store.transaction():
                    run_text(engine, self._switch, "<clause>")
                    run_program(engine, program)
                    self._write(text)
            case _:
                raise SemdbError(
                    'a clause has a variable or a plain label and one query, as in clause("above", "?a", '
                    '"|?b> where boss |?a> => |?b>")'
                )

    def context(self, name: str) -> None:
        """Put the rules that follow into this context."""
        if not isinstance(name, str) or not name:
            raise SemdbError(f"a context's name is text that is not empty, not {name!r}")
        self._write(switch := sw.switch_text(name))
        self._switch = switch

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
