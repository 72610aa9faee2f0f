"""What is settled before the grammar: where a statement ends, and where its comment starts."""

import re

from semdb.language.dialects import SW4, Dialect
from semdb.language.errors import Line
from semdb.language.syntax_hints import QUOTED
from semdb.values.labels import KET

NOTHING_TO_RUN = re.compile(r"\s*+(?:--.*)?")
EXIT = re.compile(r"\s*+exit sw")
_MARKS = re.compile(rf"{QUOTED}|(?:[^\W\d_]|\?|!(?!4?=))[\w\-+!?.:]*+|(--|[][(){{}}]|[#!]4=>|=>)")
_KET = re.compile(KET)
_WHERE = re.compile(rf"(?:{KET}|[])])\s*+where(?![\w\-+!?.:[])|{QUOTED}")  # the grammar has the last word
_ENDS_OPEN = re.compile(r"(?:,|(?<![\w\-+!?.:])where)\s*+\Z")


def where_in(code: str) -> int | None:
    """The place just after the first `where` that is, or may be, the keyword of a query."""
    found = _WHERE.finditer(code) if "where" in code else ()
    return next((each.end() for each in found if each[0].endswith("where")), None)


class Scan:
    """One pass over a statement's lines, outside its kets, strings and names."""

    def __init__(self, text: str, dialect: Dialect, brackets: int = 0) -> None:
        self.dialect = dialect  # an arrow such as `#4=>` changes it
        self.open = brackets
        self.has_arrow = self.encloses_arrow = False
        self.code = ""  # without the comment
        self._comment = 0  # its length
        self.add(text)

    def add(self, text: str) -> None:
        self.code += " " * self._comment  # so that a place in the code is the same place in the text
        whole = len(text)
        for found in _MARKS.finditer(text):
            if not (mark := found[1]):
                continue
            if mark in "([{":
                self.open += 1
            elif mark in ")]}":
                self.open -= 1
            elif mark != "--":
                self.dialect = SW4 if SW4.mark in mark and not self.has_arrow else self.dialect
                self.has_arrow = True
                self.encloses_arrow |= self.open > 0
            elif self.open <= 0 and (
                self.dialect.trailing_comments
                or not text[: found.start()].strip()
                or not _KET.search(text, found.end())
            ):
                text = text[: found.start()]
                break
        self.code += text
        self._comment = whole - len(text)

    def is_query(self, following: str = "") -> bool:
        return not self.dialect.juxtaposes and where_in(f"{self.code}\n{following}") is not None

    def is_unfinished(self) -> bool:
        """Is a bracket open, or does a query end in `where` or a comma?"""
        return self.open > 0 or (self.is_query() and bool(_ENDS_OPEN.search(self.code)))

    def goes_on(self, following: str) -> bool:
        """Does the next line belong to the statement?

        An empty one does not, nor one whose arrow would stand in brackets, so that a slip is reported where it is.
        """
        if not (self.is_unfinished() and following.strip()):
            return False
        return self.is_query(following) or not Scan(following, self.dialect, self.open).encloses_arrow


class LineReader:
    """A position in text that ends with a line break."""

    def __init__(self, text: str, file: str, first_line: int) -> None:
        self.text, self.file = text, file
        self.position, self.number = 0, first_line

    def __bool__(self) -> bool:
        return self.position < len(self.text)

    def peek(self) -> str:
        return self.text[self.position : self.text.find("\n", self.position)]

    def take(self) -> Line:
        line = Line(self.file, self.number, self.peek())
        self.position += len(line.text) + 1
        self.number += 1
        return line

    def ahead(self, characters: int) -> str:
        """Whole lines, up to the one that holds this many more characters."""
        return self.text[self.position : self.text.find("\n", min(self.position + characters, len(self.text) - 1)) + 1]

    def whole(self, first: Line, dialect: Dialect) -> tuple[Line, Scan]:
        """The statement that starts on the line just taken."""
        scan, texts = Scan(first.text, dialect), [first.text]
        while self and scan.goes_on(self.peek()):
            texts.append(self.take().text)
            scan.add(f"\n{texts[-1]}")
        return first._replace(text="\n".join(texts)), scan

    def skip(self, whole_lines: str) -> None:
        self.position += len(whole_lines)
        self.number += whole_lines.count("\n")
