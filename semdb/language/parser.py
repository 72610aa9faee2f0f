"""Text to statements. The whole text is parsed before any of it runs."""

import re
from functools import cache
from importlib.resources import files

from lark import Lark, UnexpectedInput, UnexpectedToken

from semdb.language.dialects import SW, Dialect
from semdb.language.errors import LanguageError, Line, Place
from semdb.language.lines import EXIT, NOTHING_TO_RUN, LineReader, Scan
from semdb.language.literal_run import LiteralRun
from semdb.language.shapes import ShapedRun, Shapes
from semdb.language.syntax import Block, Body, Expression, Node, Rule, Signature, Statement, bare_query, variables
from semdb.language.syntax_hints import ELSE_IF, QUOTED, explain
from semdb.language.tree_builder import TreeBuilder
from semdb.values.labels import KET
from semdb.values.limits import MAX_BLOCK_NESTING

Part = Statement | LiteralRun | ShapedRun
BLOCK_HEAD = re.compile(r"\s*+(if|while|s?for) ?\((.*)\) ?:\s*+", re.DOTALL)
BLOCK_END = re.compile(r"\s*+(else|end)( ?:)?\s*+")  # only `else:` and `end:` are right
INDENT = "    "
BODY_INDENTS = ("  ", "\t")
UNPARSED = "unparsed"  # the keyword of a block that stands for a faulty statement, and holds those under it
_LIKE_BLOCK_HEAD = re.compile(rf"\s*+(?:(?:if|while|s?for)\b.*|(?!{ELSE_IF}).*\) ?):\s*+")
_LIKE_BODY_HEAD = re.compile(r"(?:[#!]4? *=?|=) *>\s*+$")
_LOOP_VARIABLE = re.compile(rf"\s*+([^\s|]*+)\s*+(?!\|>)({KET})\s*+in(?![\w-])")
_BODY_IN_BODY = "a rule inside a body must have its own body on the same line"
_SHORT_RUN = 200  # characters; up to here, going line by line is quicker
_LONGEST_REACH = 2**14
_BUILDER = TreeBuilder()


@cache
def _grammar() -> Lark:
    text = files("semdb.grammar").joinpath("sw.lark").read_text(encoding="utf-8")
    keywords = {"WHERE": _BUILDER.keyword}
    return Lark(text, parser="lalr", start=["statement", "terminals"], transformer=_BUILDER, lexer_callbacks=keywords)


@cache
def terminal(name: str) -> re.Pattern[str]:
    """One of the grammar's terminals, for whoever must recognise the same text."""
    return re.compile(_grammar().get_terminal(name).pattern.to_regexp())


def parse(
    text: str,
    file: str,
    first_line: int = 1,
    dialect: Dialect = SW,
    shapes: Shapes | None = None,
    typed: bool = False,
    faults: list[LanguageError] | None = None,
) -> list[Part]:
    """With `shapes`, a line like an earlier one is given as their shape. `typed` text is one statement.

    With `faults`, syntax errors go into that list and parsing carries on. Such a program is not for running.
    """
    text = with_line_feeds(text, dialect) + "\n"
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
            after, reader = lines.position, _Reader(lines, dialect, in_body=False, faults=faults)
            program.append(statement := reader.statement(line))
            if typed:
                reader.refuse_doubtful_comments()
            if shapes and lines.position == after:
                shapes.add(*statement)
    return program


def with_line_feeds(text: str, dialect: Dialect = SW) -> str:
    """The text that line and column numbers refer to."""
    text = text if dialect.counts_returns else text.replace("\r\r\n", "\n")
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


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


def parse_body(
    text: str,
    file: str,
    first_line: int,
    multiline: bool,
    dialect: Dialect = SW,
    faults: list[LanguageError] | None = None,
) -> Body:
    reader = _Reader(LineReader(f"{text}\n", file, first_line), dialect, in_body=True, faults=faults)
    statements, _ = reader.statements()
    if multiline and reader.uses_programs():
        reader.refuse_doubtful_comments()
    return Body(statements, tuple(reader.texts), multiline, dialect)


class _Reader:
    """Reads a statement with the blocks and the body that belong to it."""

    def __init__(self, lines: LineReader, dialect: Dialect, in_body: bool, faults: list[LanguageError] | None) -> None:
        self._lines, self._dialect, self._in_body, self._faults = lines, dialect, in_body, faults
        self._scans: list[tuple[Line, Scan]] = []
        self._depth = 0
        self._outdented: Place | None = None  # the head of the first block whose `end:` stood to its left
        self.texts: list[str] = []  # as they are kept: indented by their blocks

    def statements(self, head: Place | None = None) -> tuple[tuple[Statement, ...], str]:
        """Up to the word that ends the block of this `head`, or to the end of the text."""
        found: list[Statement] = []
        earlier_faults = len(self._faults or ())
        while self._lines:
            line = self._lines.take()
            if NOTHING_TO_RUN.fullmatch(line.text):
                self._keep(line, self._depth)
            elif head and (end := BLOCK_END.fullmatch(Scan(line.text, self._dialect).code)):
                if end[2] != ":":
                    self._report(LanguageError(f"write `{end[1]}:`", Place(line, *end.span(1))))
                if _indent(line.text) < _indent(head.line.text):
                    self._outdented = self._outdented or head
                self._keep(line, self._depth - 1)
                return tuple(found), end[1]
            else:
                found.append(self.statement(line))
        if head:
            if self._faults and not self._in_body:  # the rest of the file was not meant to be in the block
                self._faults[earlier_faults:] = [x for x in self._faults[earlier_faults:] if x.cause != _BODY_IN_BODY]
            head, self._outdented = self._outdented or head, None
            self._report(LanguageError("this block has no `end:`", head))
        return tuple(found), ""

    def statement(self, first: Line) -> Statement:
        lines, depth = self._lines, self._depth
        after_first = lines.position, lines.number
        try:
            return self._statement(first)
        except LanguageError as fault:
            if self._faults is None:
                raise
            self._faults.append(fault.with_traceback(None))
        self._depth, scan, body = depth, Scan(first.text, self._dialect), tuple[Statement, ...]()
        # What stands under a faulty head is still its own. Read as anything else, it would give false errors.
        if _LIKE_BLOCK_HEAD.fullmatch(scan.code) and depth < MAX_BLOCK_NESTING:
            lines.position, lines.number = after_first
            if scan.open > 0:  # the lines below were taken for a part of it
                self._faults[-1] = explain(len(scan.code), scan.code, first)
            body, otherwise = self._branches("if", Place(first, 0, len(scan.code)))
            body += otherwise
        elif _LIKE_BODY_HEAD.search(scan.code) and not self._in_body:
            body = self._indented(scan.dialect).statements
        return Statement(Block(UNPARSED, None, body=body), first)

    def _report(self, fault: LanguageError) -> None:
        """For a fault after which the statement can still be read."""
        if self._faults is None:
            raise fault
        self._faults.append(fault)

    def _statement(self, first: Line) -> Statement:
        line, scan = self._lines.whole(first, self._dialect)
        self._scans.append((line, scan))
        self._keep(line, self._depth)
        whole = Place(line, len(line.text) - len(line.text.lstrip()), len(scan.code.rstrip()))
        if head := BLOCK_HEAD.fullmatch(scan.code) or self._head_without_colon(line, scan):
            return Statement(self._block(head, line, scan), line)
        if (end := BLOCK_END.fullmatch(scan.code)) and end[2]:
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
                raise LanguageError("a value must follow =>" if arrow.text == "=>" else _BODY_IN_BODY, arrow)
            start = self._lines.position
            node = node._replace(right=(body := self._body(arrow, scan.dialect)))
            if isinstance(node.subject, Expression) and variables(node.subject) and _has_query(body):
                return self._rule_with_query(line, scan, self._lines.text[start : self._lines.position], body)
        return Statement(node, line)

    def _rule_with_query(self, head: Line, scan: Scan, below: str, body: Body) -> Statement:
        """A clause or a change whose query stands on the lines below its arrow."""
        if len(body.statements) > 1:
            line = body.statements[1].line
            cause = "a rule about a variable has one query for its body; give each clause a head of its own"
            raise LanguageError(cause, Place(line, _indent(line.text), len(line.text)))
        for text in (texts := below.removesuffix("\n").split("\n")):
            scan.add(f"\n{text}")
        line = head._replace(text="\n".join([head.text, *texts]))
        return Statement(_parsed(line, scan), line)

    def _head_without_colon(self, line: Line, scan: Scan) -> re.Match[str] | None:
        """It would parse as a call, so it counts only above a line that is indented further."""
        code = scan.code.rstrip()
        if not (head := BLOCK_HEAD.fullmatch(f"{code}:")) or _indent(self._lines.peek()) <= _indent(code):
            return None
        if not _LOOP_VARIABLE.match(head[2]) and not _is_expression(head[2], scan.dialect):  # such as `if(a, b, c)`
            return None
        self._report(LanguageError("a : must follow this, to begin the block", Place(line, len(code) - 1, len(code))))
        return head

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
        if self._depth >= MAX_BLOCK_NESTING:
            raise LanguageError(f"blocks nest at most {MAX_BLOCK_NESTING} deep", place)
        return Block(keyword, test, variable, *self._branches(keyword, place))

    def _branches(self, keyword: str, place: Place) -> tuple[tuple[Statement, ...], tuple[Statement, ...]]:
        """A block's statements before and after its `else:`."""
        self._depth += 1
        body, end = self.statements(place)
        otherwise, last = self.statements(place) if end == "else" else ((), end)
        if last == "else" or (end == "else" and keyword != "if"):
            self._report(LanguageError("only an `if` has an `else:`, and only one", place))
        while last == "else":
            more, last = self.statements(place)
            otherwise += more
        self._depth -= 1
        return body, otherwise

    def _indented(self, dialect: Dialect) -> Body:
        lines, first = self._lines, self._lines.number
        gathered = []
        while (text := lines.peek()).startswith(BODY_INDENTS) or (text and NOTHING_TO_RUN.fullmatch(text)):
            if dialect.trailing_comments and EXIT.match(text):
                break
            gathered.append(lines.take().text)
        while gathered and not gathered[-1].startswith(BODY_INDENTS):
            gathered.pop()  # comments after the body, such as a dump's closing row of dashes
        return parse_body("\n".join(gathered), lines.file, first, True, dialect, self._faults)

    def _body(self, arrow: Place, dialect: Dialect) -> Body:
        if not (body := self._indented(dialect)).statements:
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
                left = last_expression(scan.code)
                cause = f"outside parentheses, -- starts a comment; to subtract, write ({left} {place.text})"
                self._report(LanguageError(cause, place))


def last_expression(code: str) -> str:
    """What follows a statement's last arrow or, in a query, its last condition."""
    start = depth = 0
    is_query = False
    for found in re.finditer(rf"{QUOTED}|{terminal('NAME').pattern}|=>|[][(),]", code):
        depth += (found[0] in "([") - (found[0] in ")]")
        is_query = is_query or (found[0] == "where" and code[: found.start()].rstrip().endswith((">", "]", ")")))
        if not depth and (found[0] == "=>" or (is_query and found[0] in ("where", ","))):
            start = found.end()
    return code[start:].strip()


def doubtful_comment(line: Line, scan: Scan) -> Place | None:
    """A comment after a statement that is wholly an expression with a ket, and so may be meant to subtract."""
    comment = line.text[len(scan.code) + 2 :]
    if terminal("KET").search(comment) and _is_expression(comment, scan.dialect):
        return Place(line, len(scan.code), len(line.text.rstrip()))
    return None


def _has_query(body: Body) -> bool:
    return any(bare_query(node) for node, _ in body.statements)


def _is_expression(text: str, dialect: Dialect) -> bool:
    try:
        return isinstance(_parsed(Line("", 0, text), Scan(text, dialect)), Expression)
    except LanguageError:
        return False


def _indent(text: str) -> int:
    """Of a line that is not blank."""
    text = text.rstrip().expandtabs(len(INDENT))
    return len(text) - len(text.lstrip())


def _without_names(code: str) -> str:
    return re.sub(f"{QUOTED}|{terminal('NAME').pattern}", lambda found: found[0] if found[0] == "||" else "x", code)
