"""Text to statements. The whole text is parsed before any of it runs."""

import re
from functools import cache
from importlib.resources import files

from lark import Lark, UnexpectedInput

from semdb.language.errors import LanguageError, Line, Place
from semdb.language.literal_run import LiteralRun
from semdb.language.slips import explain
from semdb.language.syntax import Body, Expression, Rule, Statement
from semdb.language.tree_builder import TreeBuilder

_BUILDER = TreeBuilder()
_NOTHING_TO_RUN = re.compile(r"\s*(?:--.*)?")
_EXIT = re.compile(r"\s*exit sw")


@cache
def _grammar() -> Lark:
    text = files("semdb.grammar").joinpath("sw.lark").read_text(encoding="utf-8")
    return Lark(text, parser="lalr", start=["statement", "terminals"], transformer=_BUILDER)


@cache
def terminal(name: str) -> re.Pattern[str]:
    """One of the grammar's terminals, for whoever must recognise the same text."""
    return re.compile(_grammar().get_terminal(name).pattern.to_regexp())


def parse(text: str, file: str, first_line: int = 1) -> list[Statement | LiteralRun]:
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n") + "\n"
    literal_rules = terminal("LITERAL_RULES")
    lines = _Lines(text, file, first_line)
    program: list[Statement | LiteralRun] = []
    while lines.position < len(text):
        if run := literal_rules.match(text, lines.position):
            if "=>" in run[0]:
                program.append(LiteralRun(file, lines.number, run[0]))
            lines.skip(run[0])
            continue
        line = lines.take()
        if _EXIT.match(line.text):
            break
        if not _NOTHING_TO_RUN.fullmatch(line.text):
            node = parse_line(line)
            if isinstance(node, Rule) and node.right is None:
                node = node._replace(right=_gather_body(node, line, lines))
            program.append(Statement(node, line))
    return program


def parse_line(line: Line) -> Expression | Rule:
    _BUILDER.line = line
    try:
        node: Expression | Rule = _grammar().parse(line.text, start="statement")  # type: ignore[assignment]
    except UnexpectedInput as error:
        fault = explain(error, line)
    else:
        return node
    raise fault  # out here, so that it does not hold on to the parser's state as its context


def parse_body(lines: list[Line], multiline: bool) -> Body:
    statements = []
    for line in lines:
        if not _NOTHING_TO_RUN.fullmatch(line.text):
            node = parse_line(line)
            if isinstance(node, Rule) and node.right is None:
                raise LanguageError("a rule inside a body must have its own body on the same line", _arrow(node, line))
            statements.append(Statement(node, line))
    return Body(tuple(statements), tuple(line.text.strip() for line in lines if line.text.strip()), multiline)


def _gather_body(rule: Rule, head: Line, lines: "_Lines") -> Body:
    gathered = []
    while (text := lines.peek()).startswith(("  ", "\t")) or (text and _NOTHING_TO_RUN.fullmatch(text)):
        if _EXIT.match(text):
            break
        gathered.append(lines.take())
    while gathered and not gathered[-1].text.startswith(("  ", "\t")):
        gathered.pop()  # comments after the body, such as a dump's closing row of dashes
    body = parse_body(gathered, multiline=True)
    if not body.statements:
        cause = "the rule has no body: write it after the arrow, or on the next lines, indented by two spaces or more"
        raise LanguageError(cause, _arrow(rule, head))
    return body


def _arrow(rule: Rule, line: Line) -> Place:
    return Place(line, rule.start, rule.start + len(rule.arrow))


class _Lines:
    """A position in text that ends with a line break."""

    def __init__(self, text: str, file: str, first_line: int) -> None:
        self._text, self._file = text, file
        self.position, self.number = 0, first_line

    def peek(self) -> str:
        return self._text[self.position : self._text.find("\n", self.position)]

    def take(self) -> Line:
        line = Line(self._file, self.number, self.peek())
        self.position += len(line.text) + 1
        self.number += 1
        return line

    def skip(self, whole_lines: str) -> None:
        self.position += len(whole_lines)
        self.number += whole_lines.count("\n")
