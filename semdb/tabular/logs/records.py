"""A log's records as plain lines: without what a collector wrapped them in, and with a message where it belongs."""

import re
from operator import add
from typing import NamedTuple

import numpy as np

from semdb.errors import SemdbError, quoted
from semdb.tabular.logs.fields import FAILED_STATUS, NO_ERROR, Record, as_line, find_fields, parse
from semdb.tabular.logs.masking import field_pattern, mask, protected_number, protecting, with_masks, with_statuses
from semdb.tabular.logs.messages import COLOUR
from semdb.tabular.logs.secrets import without_secrets
from semdb.tabular.logs.shapes import between_marks, cut, first_rows, numbered
from semdb.tabular.logs.stamps import MONTH, has_stamp, is_stamp
from semdb.tabular.options import LogFields
from semdb.tabular.request import Request
from semdb.values.vectors import Ints

_SAMPLE = 500  # lines that tell which field holds what
_MOST_SHAPES = 20_000  # that are remembered: a live log may never end
# What a collector puts before each line of a program's output: a time and a stream, or the name of a replica.
_WRAPPER = re.compile(r"(\d\S+) std(?:out|err) [FP](?: |$)|[A-Za-z][\w.-]*[-_]\d+ +\|(?: |$)")
_JSON_LINE = re.compile(r'\n\{"')
# A level that is joined to the date, where it would be masked: "E0501 09:00:00.000000 12 pay.go:88] text".
_JOINED_LEVEL = re.compile(r"([IWEF])(\d{4} \d\d:[\d:.]+ +\d+) \S+:\d+\]")
# For `protecting`: JSON's ways to write letters as numbers, which are an escape and an array of bytes.
_ESCAPE, _BYTES = re.compile(r"(\\u)([0-9a-fA-F]{4})"), re.compile(r"(\[)(\d+,[\d, ]+\])")

_MAY_GO_ON = re.compile(r"\n(?:[ \t]|[A-Z]{4,7}: )")  # a quick test
# At most a time, a level and a logger's name, above an indented line that is no frame of a stack trace.
_BARE_HEADER = re.compile(
    r"^((?:[\[\d]\S* +){0,3}\[?[A-Za-z]+\]?:? +\w+(?:(?:\.\w+)+:?|[\w.]*\[\d+\]))\n[ \t]+(?!at |File )(\S.*)", re.M
)
# A time and the place in the code, above a line that begins with a level.
_DATED = re.compile(rf"^(?:{MONTH} |\d)", re.M)
_TIME_ABOVE_LEVEL = re.compile(
    rf"({_DATED.pattern}.{{0,30}}:\d\d\S*(?: [AP]M)?) [\w.$]+(?: [\w$<>]+)?\n([A-Z]{{4,7}}: .*)", re.M
)


class PlainLines(NamedTuple):
    """A block of a log as a plain log would have it. Structured lines of one shape share one line of `text`."""

    text: str
    rows: Ints | None = None  # which line of `text` each line of the block has, if not its own
    stamps: str = ""  # with `rows`: the part of each line of the block that holds its time
    whole: tuple[int, ...] = ()  # the lines of `text` that are records of their own, however they begin


class _PlainLine(NamedTuple):
    text: str
    stamp: tuple[int, int]  # the marks between which its time stands in the raw line
    is_whole: bool


class Records:
    """Follows one log. `fields` are those that were named, until the first structured lines tell the rest."""

    def __init__(self, fields: LogFields, are_settled: bool, request: Request) -> None:
        self.fields, self._are_settled, self._request = fields, are_settled, request
        self._has_joined_levels = False
        self._by_shape: dict[str, _PlainLine] = {}

    def plain(self, block: str) -> PlainLines:
        """These whole lines, each as a plain log would have it."""
        if not self._are_settled and block.strip():
            self._settle(block)
        self._has_joined_levels = self._has_joined_levels or bool(_JOINED_LEVEL.search(block, 0, 4000))
        may_have_json = block.startswith('{"') or ("{" in block and _JSON_LINE.search(block))
        if not (self._is_structured or may_have_json or _WRAPPER.match(block)):
            return PlainLines(block)
        # Parsing is slow, so it is done for only one line of each shape.
        block = block.replace("\\/", "/") if "\\" in block else block
        shapes, rows = numbered(self._shapes(block))
        if len(self._by_shape) > _MOST_SHAPES:
            self._by_shape = {}
        examples = zip(shapes, first_rows(rows).tolist(), strict=True)
        new = [(shape, row) for shape, row in examples if shape not in self._by_shape]
        if new:
            lines = block.split("\n")
            self._by_shape |= {shape: self._plain_line(lines[row]) for shape, row in new}
        found = [self._by_shape[shape] for shape in shapes]
        text = COLOUR.sub("", "\n".join(line.text for line in found))
        stamps = cut(block, np.array([line.stamp for line in found])[rows])
        return PlainLines(text, rows, stamps, tuple(row for row, line in enumerate(found) if line.is_whole))

    def masked(self, text: str) -> str:
        """Plain lines with `*` for their numbers and ids, and for what the user's masks match."""
        return mask(with_statuses(self._protected(with_masks(self.fields.masks, text))))

    def record(self, line: str) -> Record | None:
        """The fields of a raw line, if it has any. Those of JSON may hold secrets."""
        text = _unwrap(line, self.fields.message)[1]
        return parse(text if text.endswith("}") else without_secrets(text))  # a `*` would spoil JSON

    @property
    def _is_structured(self) -> bool:
        return bool(self.fields.message or self.fields.level or self.fields.time)

    def _protected(self, text: str) -> str:
        """The text with its levels and kept fields made safe from `mask`."""
        if self._has_joined_levels:
            text = _JOINED_LEVEL.sub(r"\2 \1", text)
        for name in self.fields.kept:
            text = protecting(field_pattern(name), text)
        return text

    def _shapes(self, block: str) -> list[str]:
        """For each raw line, a text that it shares only with lines that get the same template."""
        text = with_statuses(self._protected(block), in_doubt_too=True)
        nested = {name.rpartition(".")[2] for name in self.fields.kept if "." in name}
        for name in filter(None, [*nested, (self.fields.level or "").rpartition(".")[2]]):
            text = protecting(field_pattern(name), text)
        text = protecting(FAILED_STATUS, protecting(NO_ERROR, text))
        text = protecting(_ESCAPE, text) if "\\" in text else text
        text = protecting(_BYTES, text, protected_number) if "[" in text else text
        shapes = mask(text).split("\n")
        return list(map(add, shapes, self.masked(block).split("\n"))) if self.fields.masks else shapes

    def _plain_line(self, raw: str) -> _PlainLine:
        time, line = _unwrap(raw, self.fields.message)
        start = max(raw.rfind(time), 0) if raw.startswith("{") else 0
        is_whole = False
        # In a plain log, fields after other text are only the end of a message.
        if (self._is_structured or line.startswith('{"')) and (record := parse(line)):
            if own_time := record.values.get(self.fields.time or "", ""):
                time = record.prefix.rstrip() if has_stamp(record.prefix) else own_time
                name = str(self.fields.time).rpartition(".")[2] if time == own_time else ""
                start = raw.find(time, max(raw.find(name), 0))
            line = as_line(record, self.fields)
            is_whole = self._is_structured and bool(own_time or not record.prefix) and not line[0].isspace()
        start, end = (start, start + len(time)) if time and start >= 0 else (max(raw.find(line), 0), len(raw))
        return _PlainLine(line, between_marks(raw, start, end), is_whole)

    def _settle(self, block: str) -> None:
        lines, name = block.split("\n", _SAMPLE)[:_SAMPLE], self._request.name
        some = lines[:: 1 + len(lines) // 100]  # for a quick test
        may_have_fields = 3 * sum(map(_may_end_in_fields, some)) >= sum(map(_begins_record, some))
        unwrapped = [_unwrap(line, self.fields.message)[1] for line in lines if may_have_fields or self._is_structured]
        records = list(filter(None, map(parse, unwrapped)))
        for field in filter(None, (self.fields.level, *self.fields.kept)):  # these may appear only when a thing fails
            if not field_pattern(field.rpartition(".")[2]).search(block):
                self._request.tell(f"its first lines have no field {quoted(field)}; it counts in any line that has it")
        if records and (self._is_structured or 2 * len(records) >= sum(map(_begins_record, unwrapped))):
            self.fields = find_fields(records, self.fields, name)
        elif self._is_structured:
            raise SemdbError(f"{name}: its first lines are not JSON or key=value, so they have no fields")
        self._are_settled = True


def with_second_lines(block: str) -> str:
    """Move a message that stands below its header up beside it, which leaves a blank line."""
    if not _MAY_GO_ON.search(block):
        return block
    joined, pairs = _TIME_ABOVE_LEVEL.subn("\\1 \\2\n", block)
    if pairs and 2 * pairs >= len(_DATED.findall(block)):  # else a level only happens to follow a short message
        block = joined
    return _BARE_HEADER.sub("\\1 \\2\n", block)


def _begins_record(line: str) -> bool:
    return bool(line[:1].strip())


def _may_end_in_fields(line: str) -> bool:
    return line.rstrip().endswith(("}", '"')) or "=" in line.rstrip().rpartition(" ")[2]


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
