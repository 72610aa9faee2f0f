"""The parts of a rule that come from Python or JSON, checked so that they read back as that one rule."""

from collections.abc import Iterable, Mapping
from typing import Any

from semdb.errors import SemdbError
from semdb.files import LINE_END
from semdb.language.engine import SUPPORTED_OPS
from semdb.language.parser import parse
from semdb.language.syntax import Body, QueryRule, Rule, Statement
from semdb.language.writing import rule_text
from semdb.store.context import CONTEXT
from semdb.store.rules import StoredRule, signature
from semdb.values import Value, as_sequence
from semdb.values.printing import written_ket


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
        case [Statement(QueryRule())]:
            raise SemdbError(
                f"with this body, {op} {subject} is a clause; give it to `Writer.clause` or `Database.run`"
            )
    raise SemdbError(f"the body of {op} {subject} cannot be written, as a line of it would end the file")


def _check_definable(op: str) -> None:
    if not isinstance(op, str):
        raise SemdbError(f"an operator's name is text, not {op!r}")
    if op == SUPPORTED_OPS:
        raise SemdbError(f"{SUPPORTED_OPS} is kept by the engine, so a rule for it would be ignored")
