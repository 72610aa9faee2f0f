"""Splits .sw text into tokens by the grammar's terminals, for the console, Pygments and the language server."""

import re
from collections.abc import Container, Iterator
from functools import cache
from typing import Literal

from semdb.language.dialects import SW, Dialect
from semdb.language.lines import EXIT, LineReader, Scan
from semdb.language.parser import BLOCK_HEAD, BODY_INDENTS, terminal
from semdb.language.registry import Registry
from semdb.language.syntax import VARIABLE

TokenKind = Literal[
    "ket", "variable", "string", "arrow", "number", "keyword", "learned", "builtin", "name", "comment", "plain"
]
_KINDS: dict[str, TokenKind] = {
    "KET": "ket",
    "STRING": "string",
    "VALUE_ARROW": "arrow",
    "STORED_ARROW": "arrow",
    "INFIX": "arrow",
    "NUMBER": "number",
    "NAME": "name",
}
_KEYWORDS = ("if", "else:", "end:", "for", "sfor", "while", "local")


@cache
def _token_pattern() -> re.Pattern[str]:
    return re.compile("|".join([*(f"(?P<{name}>{terminal(name).pattern})" for name in _KINDS), r"\s+|."]))


def tokens(
    text: str, builtins: Registry, learned: Container[str] = (), dialect: Dialect = SW
) -> Iterator[tuple[TokenKind, str]]:
    """Together they are the whole text, however faulty. A "name" is one that is neither learned nor built in."""
    lines, of_body = LineReader(f"{text}\n", "", 1), dialect
    while lines:
        start, first = lines.position, lines.take()
        if dialect.trailing_comments and EXIT.match(first.text):
            yield "keyword", first.text
            yield "comment", text[start + len(first.text) :]
            return
        is_indented = first.text.startswith(BODY_INDENTS)
        line, scan = lines.whole(first, of_body if is_indented else dialect)
        if scan.code.strip() and not is_indented:
            of_body = scan.dialect
        yield from _code_tokens(line.text, scan, builtins, learned)
        if comment := line.text[len(scan.code) :]:
            yield "comment", comment
        if lines:
            yield "plain", "\n"


def _code_tokens(
    written: str, scan: Scan, builtins: Registry, learned: Container[str]
) -> Iterator[tuple[TokenKind, str]]:
    code, has_queries = scan.code, not scan.dialect.juxtaposes
    of_queries = set(_query_keywords(code)) if scan.is_query() else set()
    keywords = (*_KEYWORDS, "in") if BLOCK_HEAD.fullmatch(code) else _KEYWORDS
    for token in _token_pattern().finditer(code):
        kind, text = _KINDS.get(token.lastgroup or "", "plain"), token[0]
        if text.isspace():  # the code has blanks for the comments between a query's lines
            parts = filter(None, re.split("(--.*)", written[token.start() : token.end()]))
            yield from (("plain" if part.isspace() else "comment", part) for part in parts)
            continue
        if (kind == "name" and text in keywords) or token.start() in of_queries:
            kind = "keyword"
        elif has_queries and kind in ("ket", "name") and VARIABLE.fullmatch(text.strip("|>")) and text not in learned:
            kind = "variable"
        elif kind == "name" and text in learned:
            kind = "learned"
        elif kind == "name" and builtins.has(text):
            kind = "builtin"
        yield kind, text


def _query_keywords(code: str) -> Iterator[int]:
    """The place of each `where` that begins a query's conditions, and of each `not` that begins a condition."""
    in_conditions = [False]  # for each bracket that is open
    begins_condition, end = False, 0
    for token in _token_pattern().finditer(code):
        if (text := token[0]).isspace():
            continue
        is_where = text == "where" and bool(terminal("WHERE").match(code, end))
        if is_where or (text == "not" and begins_condition):
            yield token.start()
        in_conditions[-1] |= is_where
        if text in ("(", "["):
            in_conditions.append(False)
        elif text in (")", "]") and len(in_conditions) > 1:
            in_conditions.pop()
        begins_condition, end = is_where or (text == "," and in_conditions[-1]), token.end()
