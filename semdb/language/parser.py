"""Text to statements. The whole text is parsed before any of it runs."""

import re
from contextlib import suppress
from functools import cache
from importlib.resources import files

from lark import Lark, UnexpectedInput, UnexpectedToken

from semdb.language.dialects import SW, Dialect
from semdb.language.errors import LanguageError, Line, Place
from semdb.language.lines import EXIT, NOTHING_TO_RUN, LineReader, Scan
from semdb.language.literal_run import LiteralRun
from semdb.language.shapes import ShapedRun, Shapes
from semdb.language.syntax import Block, Body, Expression, Node, Rule, Signature, Statement
from semdb.language.syntax_hints import QUOTED, explain
from semdb.language.tree_builder import TreeBuilder
from semdb.values.labels import KET
from semdb.values.limits import MAX_BLOCK_NESTING

Part = Statement | LiteralRun | ShapedRun
BLOCK_HEAD = re.compile(r"\s*+(if|while|s?for) ?\((.*)\) ?:\s*+", re.DOTALL)
BLOCK_END = re.compile(r"\s*+(else|end):\s*+")
INDENT = "    "
_LOOP_VARIABLE = re.compile(rf"\s*+([^\s|]*+)\s*+(?!\|>)({KET})\s*+in(?![\w-])")
_SHORT_RUN = 200  # characters; up to here, going line by line is quicker
_LONGEST_REACH = 2**14
_BUILDER = TreeBuilder()


@cache
def _grammar() -> Lark:
    text = files("semdb.grammar").joinpath("sw.lark").read_text(encoding="utf-8")
    return Lark(text, parser="lalr", start=["statement", "terminals"], transformer=_BUILDER)


@cache
def terminal(name: str) -> re.Pattern[str]:
    """One of the grammar's terminals, for whoever must recognise the same text."""
    return re.compile(_grammar().get_terminal(name).pattern.to_regexp())


def parse(
    text: str, file: str, first_line: int = 1, dialect: Dialect = SW, shapes: Shapes | None = None, typed: bool = False
) -> list[Part]:
    """With `shapes`, a line like an earlier one is given as their shape. `typed` text is one statement."""
    text = text if dialect.counts_returns else text.replace("\r\r\n", "\n")
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n") + "\n"
    literal_rules = terminal("LITERAL_RULES").match
    lines = LineReader(text, file, first_line)
    program: list[Part] = []
    typed, reach = typed and "--" in text, 0
    while (position := lines.position) < len(text):
        run = None if typed else literal_rules(text, position)
        if run and run.end() - position > _SHORT_RUN and (dialect.trailing_comments or _reads_the_same(run[0])):
            if "=>" in run[0]:
                program.append(LiteralRun(file, lines.number, run[0]))
            lines.skip(run[0])
            continue
        if shapes and not typed and (shaped := shapes.run_at(lines.ahead(reach), file, lines.number)):
            program.append(shaped)
            lines.skip("\n".join([*shaped.texts, ""]))
            reach = min(2 * (lines.position - position), _LONGEST_REACH)  # so little is taken apart in vain
            continue
        line, reach = lines.take(), 0
        if dialect.trailing_comments and EXIT.match(line.text):
            break
        if not NOTHING_TO_RUN.fullmatch(line.text):
            after, reader = lines.position, _Reader(lines, dialect, in_body=False)
            program.append(statement := reader.statement(line))
            if typed:
                reader.refuse_doubtful_comments()
            if shapes and lines.position == after:
                shapes.add(*statement)
    return program


def node_of(part: Part) -> Node | None:
    return None if isinstance(part, LiteralRun) else part.node if isinstance(part, Statement) else part.shapes[-1].node


def _reads_the_same(run: str) -> bool:
    """In the later dialect, `--` after a rule may subtract, and `op |a> => other |b>` may replace a rule by nothing."""
    return not re.search(r">[ \t]*--|=> *+[^\W\d]", run)


def parse_statement(line: Line, dialect: Dialect, shapes: Shapes | None) -> Part:
    """A line of a literal run, which is known to be a whole statement."""
    if shapes and (shaped := shapes.run_at(f"{line.text}\n", line.file, line.number)):
        return shaped
    statement = Statement(_parsed(line, Scan(line.text, dialect)), line)
    if shapes:
        shapes.add(*statement)
    return statement


def _parsed(line: Line, scan: Scan, code: str | None = None) -> Node:
    """`code` is a part of the line, with blanks before it."""
    _BUILDER.line, _BUILDER.dialect = line, scan.dialect
    _BUILDER.code = code = scan.code if code is None else code
    try:
        node: Node = _grammar().parse(code, start="statement")  # type: ignore[assignment]
    except UnexpectedInput as error:
        at_end = isinstance(error, UnexpectedToken) and error.token.type == "$END"
        stuck = len(code) if at_end else error.pos_in_stream or 0
    else:
        return node
    raise explain(stuck, code, line)  # out here, so that it does not hold on to the parser's state as its context


def parse_body(text: str, file: str, first_line: int, multiline: bool, dialect: Dialect = SW) -> Body:
    reader = _Reader(LineReader(f"{text}\n", file, first_line), dialect, in_body=True)
    statements, _ = reader.statements()
    if multiline and reader.uses_programs():
        reader.refuse_doubtful_comments()
    return Body(statements, tuple(reader.texts), multiline, dialect)


class _Reader:
    """Reads a statement with the blocks and the body that belong to it."""

    def __init__(self, lines: LineReader, dialect: Dialect, in_body: bool) -> None:
        self._lines, self._dialect, self._in_body = lines, dialect, in_body
        self._scans: list[tuple[Line, Scan]] = []
        self._depth = 0
        self.texts: list[str] = []  # as they are kept: indented by their blocks

    def statements(self, head: Place | None = None) -> tuple[tuple[Statement, ...], str]:
        """Up to the word that ends the block of this `head`, or to the end of the text."""
        found: list[Statement] = []
        while self._lines:
            line = self._lines.take()
            if NOTHING_TO_RUN.fullmatch(line.text):
                self._keep(line, self._depth)
            elif head and (end := BLOCK_END.fullmatch(Scan(line.text, self._dialect).code)):
                self._keep(line, self._depth - 1)
                return tuple(found), end[1]
            else:
                found.append(self.statement(line))
        if head:
            raise LanguageError("this block has no `end:`", head)
        return tuple(found), ""

    def statement(self, first: Line) -> Statement:
        line, scan = self._lines.whole(first, self._dialect)
        self._scans.append((line, scan))
        self._keep(line, self._depth)
        whole = Place(line, len(line.text) - len(line.text.lstrip()), len(scan.code.rstrip()))
        if head := BLOCK_HEAD.fullmatch(scan.code):
            return Statement(self._block(head, line, scan), line)
        if BLOCK_END.fullmatch(scan.code):
            raise LanguageError("there is no open `if( ... ):` or loop for this", whole)
        if scan.code.strip() == "$" and not self._in_body and self._lines.peek()[:1].isspace():
            return Statement(Block("$", None, body=self._body(whole, scan.dialect).statements), line)
        node = _parsed(line, scan)
        if isinstance(node, Signature) and (node.name != "local" or not self._in_body):
            cause = "`local` stands in a rule's body" if node.name == "local" else "an arrow and a body must follow"
            raise LanguageError(cause, whole)
        if isinstance(node, Rule) and node.right is None:
            arrow = Place(line, node.start, whole.end)
            if self._in_body or self._depth:
                is_stored = arrow.text != "=>"
                cause = "a rule inside a body must have its own body on the same line"
                raise LanguageError(cause if is_stored else "a value must follow =>", arrow)
            node = node._replace(right=self._body(arrow, scan.dialect))
        return Statement(node, line)

    def _keep(self, line: Line, depth: int) -> None:
        for number, text in enumerate(filter(None, map(str.strip, line.text.split("\n")))):
            self.texts.append(INDENT * (depth + bool(number)) + text)

    def _block(self, head: re.Match[str], line: Line, scan: Scan) -> Block:
        keyword, start, variable = head[1], head.start(2), ("", "")
        place = Place(line, head.start(1), head.end(1))
        if keyword.endswith("for"):
            named = _LOOP_VARIABLE.match(scan.code, start)
            if not named or (named[1] and not terminal("NAME").fullmatch(named[1])):
                raise LanguageError(f"a loop is written {keyword}( the |k> in ... ):", place)
            variable, start = (named[1], named[2][1:-1]), named.end()
        if not scan.code[start : head.end(2)].strip():
            raise LanguageError("there is nothing between these brackets", place)
        test = _parsed(line, scan, " " * start + scan.code[start : head.end(2)])
        if not isinstance(test, Expression):
            raise LanguageError("a rule cannot stand in these parentheses; == compares", place)
        self._depth += 1
        if self._depth > MAX_BLOCK_NESTING:
            raise LanguageError(f"blocks nest at most {MAX_BLOCK_NESTING} deep", place)
        body, end = self.statements(place)
        otherwise, last = self.statements(place) if end == "else" else ((), end)
        if last == "else" or (end == "else" and keyword != "if"):
            raise LanguageError("only an `if` has an `else:`, and only one", place)
        self._depth -= 1
        return Block(keyword, test, variable, body, otherwise)

    def _body(self, arrow: Place, dialect: Dialect) -> Body:
        lines, first = self._lines, self._lines.number
        gathered = []
        while (text := lines.peek()).startswith(("  ", "\t")) or (text and NOTHING_TO_RUN.fullmatch(text)):
            if dialect.trailing_comments and EXIT.match(text):
                break
            gathered.append(lines.take().text)
        while gathered and not gathered[-1].startswith(("  ", "\t")):
            gathered.pop()  # comments after the body, such as a dump's closing row of dashes
        body = parse_body("\n".join(gathered), lines.file, first, True, dialect)
        if not body.statements:
            cause = (
                "the rule has no body: write it after the arrow, or on the next lines, indented by two spaces or more"
            )
            raise LanguageError("a value must follow =>" if arrow.text == "=>" else cause, arrow)
        return body

    def uses_programs(self) -> bool:
        """Does it hold a block or infix, which no file of the older language does?"""
        signs = f"{terminal('INFIX').pattern}|\\):|{{"
        return any(re.search(signs, _without_names(scan.code)) for _, scan in self._scans)

    def refuse_doubtful_comments(self) -> None:
        for line, scan in self._scans:
            if place := doubtful_comment(line, scan):
                left = re.split("=>", scan.code)[-1].strip()
                cause = f"outside parentheses, -- starts a comment; to subtract, write ({left} {place.text})"
                raise LanguageError(cause, place)


def doubtful_comment(line: Line, scan: Scan) -> Place | None:
    """A comment after a statement that is wholly an expression with a ket, and so may be meant to subtract."""
    comment = line.text[len(scan.code) + 2 :]
    if terminal("KET").search(comment):
        with suppress(LanguageError):
            if isinstance(_parsed(Line("", 0, comment), Scan(comment, scan.dialect)), Expression):
                return Place(line, len(scan.code), len(line.text.rstrip()))
    return None


def _without_names(code: str) -> str:
    return re.sub(f"{QUOTED}|{terminal('NAME').pattern}", lambda found: found[0] if found[0] == "||" else "x", code)
