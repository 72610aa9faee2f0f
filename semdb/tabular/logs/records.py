"""A log's records as plain lines: without what a collector wrapped them in, and with a message where it belongs."""

import re
from typing import NamedTuple

from semdb.errors import SemdbError
from semdb.tabular.logs.fields import as_line, find_fields, parse
from semdb.tabular.logs.messages import COLOUR, unmasked
from semdb.tabular.logs.stamps import is_stamp
from semdb.tabular.options import LogFields

_SAMPLE = 500  # lines that tell which field holds what
# What a collector puts before each line of a program's output: a time and a stream, or the name of a replica.
_WRAPPER = re.compile(r"(\d\S+) std(?:out|err) [FP](?: |$)|[A-Za-z][\w.-]*[-_]\d+ +\|(?: |$)")
# At most a time, a level and a logger's name, above an indented line that is no frame of a stack trace.
_BARE_HEADER = re.compile(
    r"^((?:[\[\d]\S* +){0,3}\[?[A-Za-z]+\]?:? +\w+(?:(?:\.\w+)+:?|[\w.]*\[\d+\]))\n[ \t]+(?!at |File )(\S.*)", re.M
)
# What follows a request's status and size in quotes tells of the visitor, and not of the visit.
_ANSWER = re.compile(r'(HTTP/[\d.]+" )(\d{3})\b( [\d-]+)?(?: "[^"\n]*")*')
_STATUS = re.compile(r"(tatus(?:[ _]?[cC]ode)?(?:=|:? )|xit code:? |with code )(\d{1,3})(?![\w.:/-])")


class PlainLines(NamedTuple):
    """A block of a log, line for line."""

    text: str
    stamps: str | None = None  # each line's time, where that stood apart from its text
    whole: tuple[int, ...] = ()  # the lines that are records of their own, however they begin


class Records:
    """Follows one log. `fields` are those that were named, until the first structured lines tell the rest."""

    def __init__(self, fields: LogFields, are_settled: bool, source: str) -> None:
        self.fields, self._are_settled, self._source = fields, are_settled, source

    def plain(self, block: str) -> PlainLines:
        """These whole lines, each as a plain log would have it."""
        if not self._are_settled and block.strip():
            self._settle(block.split("\n", _SAMPLE)[:_SAMPLE])
        is_structured = any(self.fields)
        if not (is_structured or block.startswith('{"') or '\n{"' in block or _WRAPPER.match(block)):
            return PlainLines(_with_statuses(block))
        stamps, lines = map(list, zip(*self._unwrapped(block.split("\n")), strict=True))
        whole = []
        for row, line in enumerate(lines):
            # In a plain log, fields after other text are only the end of a message.
            if (is_structured or line.startswith('{"')) and (record := parse(line)):
                time = record.values.get(self.fields.time or "", "")
                stamps[row] = f"{record.prefix} {time}" if time else stamps[row] or line
                lines[row] = as_line(record, self.fields)
                if is_structured and (time or not record.prefix) and not lines[row][0].isspace():
                    whole.append(row)
        text = _with_statuses(COLOUR.sub("", "\n".join(lines)))
        return PlainLines(text, "\n".join(stamp.replace("\n", " ") for stamp in stamps), tuple(whole))

    def _unwrapped(self, lines: list[str]) -> list[tuple[str, str]]:
        return [_unwrap(line, self.fields.message) for line in lines]

    def _settle(self, lines: list[str]) -> None:
        may_have_fields = 10 * sum("}" in line or "=" in line for line in lines) >= len(lines)  # traces aside
        lines = [line for _, line in self._unwrapped(lines)] if may_have_fields or any(self.fields) else []
        records = list(filter(None, map(parse, lines)))
        if records and (any(self.fields) or 2 * len(records) >= sum(bool(line[:1].strip()) for line in lines)):
            self.fields = find_fields(records, self.fields, self._source)
        elif any(self.fields):
            raise SemdbError(f"{self._source}: its first lines are not JSON or key=value, so they have no fields")
        self._are_settled = True


def with_second_lines(block: str) -> str:
    """Move a message that stands below its header up beside it, which leaves a blank line."""
    return _BARE_HEADER.sub("\\1 \\2\n", block) if "\n " in block or "\n\t" in block else block


def _unwrap(line: str, message_field: str | None) -> tuple[str, str]:
    """The collector's time, if any, and the line as the program wrote it."""
    if wrapper := _WRAPPER.match(line):
        return wrapper[1] or "", line[wrapper.end() :]
    if '\\n"' in line and (record := parse(line)) and not record.prefix and message_field not in record.values:
        # Captured output keeps its line break, and has only a time and a stream beside it.
        rest = [text for text in record.values.values() if text not in ("stdout", "stderr")]
        captured = [text for text in rest if text.endswith("\n")]
        stamps = [text for text in rest if text not in captured and is_stamp(text)]
        if len(captured) == 1 and len(stamps) == len(rest) - 1:
            return "".join(stamps[:1]), captured[0].rstrip("\r\n").replace("\n", " ")
    return "", line


def _with_statuses(text: str) -> str:
    """Keep the numbers that tell an outcome from being masked."""
    if "HTTP/" in text:
        text = _ANSWER.sub(lambda found: found[1] + unmasked(found[2]) + (found[3] or ""), text)
    if "tatus" in text or " code" in text:
        text = _STATUS.sub(lambda found: found[1] + unmasked(found[2]), text)
    return text
