"""Slips that parse and run, but not as they were meant.

They are a subtraction that became a comment, a body that an empty line has cut, a stored rule that is replaced
before anything could run it, and a rule that has lost its `where`.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Literal, NamedTuple

from semdb.formats.sw_text import written_rule
from semdb.language.dialects import Dialect
from semdb.language.errors import Line, Place
from semdb.language.lines import EXIT, NOTHING_TO_RUN, LineReader, Scan
from semdb.language.parser import BLOCK_END, BLOCK_HEAD, BODY_INDENTS, doubtful_comment, last_expression, terminal
from semdb.language.query_hints import lost_where
from semdb.language.syntax import Body, Node, Rule
from semdb.values.labels import KET, split_number

SlipKind = Literal["subtraction", "cut-body", "replaced", "no-where"]
_WORTH_READING = re.compile(
    r"\n[ \t]|[^-\n]--|\|\?\w|\swhere\s"
)  # a file that a program wrote has none, and may be large
_BODY = re.compile(r"(?>(?:(?:[ \t]|--).*\n)*)")
_WHERE_FOLLOWS = re.compile(r"(?>(?:\s|--.*)*)where\s")
_ANY = "*"  # among names: whichever operator the data names
_RUNS_ANY_OPERATOR = re.compile(r"supported-ops|apply|process|[\[,] *\*")


class Slip(NamedTuple):
    kind: SlipKind
    message: str
    place: Place
    needs: frozenset[str] = frozenset()  # it is a slip only if all of these are operators


def slips_in_text(text: str, file: str, dialect: Dialect) -> Iterator[Slip]:
    """Those that the parser throws away: they lie in comments and in empty lines."""
    lines = LineReader(f"{text}\n" if _WORTH_READING.search(text) else "", file, 1)
    head: Line | None = None  # of the rule whose body is being read
    has_body = is_cut = False
    while lines:
        line = lines.take()
        if NOTHING_TO_RUN.fullmatch(line.text):
            is_cut |= not line.text
            continue
        if dialect.trailing_comments and EXIT.match(line.text):
            return
        line, scan = lines.whole(line, dialect)
        if "--" in line.text and (slip := _lost_subtraction(line, scan)):
            yield slip
        if not scan.dialect.juxtaposes and (slip := _lost_query(line, scan, lines)):
            yield slip
        is_under_head = head and line.text.startswith(BODY_INDENTS) and _indent(line) > _indent(head)
        if head and is_under_head and has_body and is_cut and not scan.code.rstrip().endswith("=>"):
            message = (
                f"an empty line has ended the body of the rule on line {head.number}, so this runs when the file is "
                "loaded; delete the empty line, or take away the indent"
            )
            yield Slip("cut-body", message, _whole(line, scan))
        if scan.code.rstrip().endswith("=>"):
            head, has_body = line, False
        elif is_under_head and not is_cut:
            has_body = True
        else:
            head = None
        is_cut = False


def _indent(line: Line) -> int:
    text = line.text.expandtabs(4)
    return len(text) - len(text.lstrip())


def _whole(line: Line, scan: Scan) -> Place:
    return Place(line, len(line.text) - len(line.text.lstrip()), len(scan.code.rstrip()))


def _lost_query(line: Line, scan: Scan, rest: LineReader) -> Slip | None:
    """A rule's query may stand below its arrow. If `where` begins the next line, the slip is reported there."""
    if not (lost := lost_where(scan.code)) or _WHERE_FOLLOWS.match(rest.text, rest.position):
        return None
    body = _BODY.match(rest.text, rest.position) if scan.code.rstrip().endswith("=>") else None
    if body and re.search(r"\bwhere\b", body[0]):
        return None
    return Slip("no-where", lost[0], Place(line, *lost[1:]))


def _lost_subtraction(line: Line, scan: Scan) -> Slip | None:
    """A comment that reads as a number. Prose may parse too, as `see |Ann>` does, so its words must be operators."""
    left = last_expression(scan.code)
    if not left or BLOCK_HEAD.fullmatch(scan.code) or BLOCK_END.fullmatch(scan.code):
        return None
    if not (place := doubtful_comment(line, scan)) or _is_word(left) or _is_word(place.text[2:].strip()):
        return None
    names = [] if "|_self" in place.text else terminal("NAME").findall(re.sub(rf"{KET}|\[.*?\]", " ", place.text))
    message = f"outside parentheses, -- starts a comment; to subtract, write ({left} {place.text})"
    return Slip("subtraction", message, place, frozenset(names))


def _is_word(code: str) -> bool:
    """Is it a ket that holds no number, and so cannot be subtracted?"""
    return bool(re.fullmatch(KET, code)) and not code.startswith("|_") and split_number(code[1:-1])[1] is None


class ReplacedRules:
    """Follows a file's statements in order, for stored rules that are replaced before anything could run them.

    A statement could run a rule if it names the rule's operator, or names one whose body does.
    """

    def __init__(self) -> None:
        self.slips: list[Slip] = []
        self.waiting: dict[str, dict[object, tuple[Line, str]]] = {}  # by operator: the rules that have not yet run
        self._named_by: defaultdict[str, set[str]] = defaultdict(set)  # by operator: the names in its bodies

    def see(self, node: Node | None, line: Line, context: str | None) -> None:
        """Take in a statement at the top level. A plain rule of a literal run has no node."""
        is_stored = isinstance(node, Rule) and (isinstance(node.right, Body) or node.arrow[0] in "#!")
        if not (is_stored or self.waiting):
            return
        rule = written_rule(line.text) if node is None or isinstance(node, Rule) else None
        body = "\n".join(node.right.lines) if isinstance(node, Rule) and isinstance(node.right, Body) else line.text
        if is_stored and isinstance(node, Rule):
            self._named_by[node.op] |= _names(body)
        if not (rule and rule.is_spelled_out and (is_stored or not rule.arrow)):
            self._run(line.text)
            return
        key, meaning = (context, rule.subject), f"{rule.arrow} {rule.value or body}"
        if (old := self.waiting.get(rule.op, {}).pop(key, None)) and old[1] != meaning:
            message = f"this rule can never run, as the one on line {line.number} replaces it"
            self.slips.append(Slip("replaced", message, _head_of(old[0])))
        if is_stored:
            self.waiting.setdefault(rule.op, {})[key] = line, meaning

    def _run(self, statement: str) -> None:
        reached = new = _names(statement)
        while new:
            new = {inner for name in new for inner in self._named_by.get(name, ())} - reached
            reached |= new
        for name in list(self.waiting) if _ANY in reached else reached:
            self.waiting.pop(name, None)


def _names(text: str) -> set[str]:
    """The words outside kets and in `|op: name>`, which may be operators."""
    code = re.sub(KET, lambda ket: ket[0] if ket[0].startswith("|op: ") else " ", text)
    return {*terminal("NAME").findall(code), *[_ANY] * bool(_RUNS_ANY_OPERATOR.search(code))}


def _head_of(line: Line) -> Place:
    """A rule's operator, subject and arrow."""
    return Place(line, len(line.text) - len(line.text.lstrip()), line.text.index("=>") + 2)
