"""XES event logs (IEEE 1849) as a row for each event. A trace's attributes get columns such as `case:concept:name`."""

import re
from collections import Counter
from xml.parsers import expat

from semdb.errors import SemdbError, counted, quoted
from semdb.files import decode
from semdb.tabular.numbers import Number
from semdb.tabular.options import ReadOptions
from semdb.tabular.readers.records import rows_sheet
from semdb.tabular.request import Request
from semdb.tabular.sheet import Declared, Sheet

_CASE, _NAME, _TIME, _LIFECYCLE = "case:concept:name", "concept:name", "time:timestamp", "lifecycle:transition"
_ENCODING = re.compile(rb"""<\?xml[^>]*\sencoding\s*=\s*["']((?!(?i:utf))[\w.-]+)["']""")  # other than Unicode's own


def xes_sheet(data: bytes, request: Request) -> Sheet:
    """The log says which columns are the case, the event and the time, whatever its other attributes are called."""
    log = _Log(request.name)
    log.parse(decode(data, request.name, request.options.encoding or _declared_encoding(data, request), request.note))
    if not log.rows:
        raise SemdbError(f"{request.name} holds no trace with events")
    if log.loose_events:
        request.tell(f"left out {counted(log.loose_events, 'event')} outside every trace")
    if log.empty_traces:
        request.tell(f"left out {counted(log.empty_traces, 'trace')} with no events")
    sheet = rows_sheet(log.rows, request)
    at = sheet.headings.index
    event = _event_keys(log.classifiers, sheet.headings)
    # Most logs record only completions, so an event's name tells its transition only if that is another.
    if _LIFECYCLE in event[1:] and all(row.get(_LIFECYCLE, "").lower() in ("", "complete") for _, row in log.rows):
        event.remove(_LIFECYCLE)
    time = [_TIME] if _TIME in sheet.headings else list(log.date_keys) if len(log.date_keys) == 1 else []
    unsaid = {at(_LIFECYCLE): "complete"} if _LIFECYCLE in event[1:] else {}
    sheet.declared = Declared([at(_CASE)], list(map(at, event)), list(map(at, time)), unsaid)
    return sheet


def _declared_encoding(data: bytes, request: Request) -> str | None:
    if not (found := _ENCODING.match(data)):
        return None
    try:
        return ReadOptions(encoding=found[1].decode()).encoding
    except SemdbError:
        unknown = quoted(found[1].decode())
        raise SemdbError(f"{request.name} declares the unknown encoding {unknown}; name one with --encoding") from None


def _event_keys(classifiers: list[tuple[str, str]], known: list[str]) -> list[str]:
    """The attributes that say what happened: those of the first classifier of activities, or else name and lifecycle.

    A classifier of something else, such as resources, counts only in a log whose events have no names.
    """
    usable = [(name, keys) for name, text in classifiers if (keys := _split_keys(text, known))]
    for name, keys in usable:
        if _NAME in keys or re.search("activit", f"{name} {keys}", re.I) or _NAME not in known:
            return sorted(keys, key=lambda key: key == _LIFECYCLE)
    return [key for key in (_NAME, _LIFECYCLE) if key in known] if _NAME in known else []


def _split_keys(text: str, known: list[str]) -> list[str]:
    """Spaces part the keys. One with a space in it should stand in single quotes, but older logs leave those off."""
    longest_first = "|".join(map(re.escape, sorted(filter(None, known), key=len, reverse=True)))
    return re.findall(rf"(?<![^\s'])(?:{longest_first})(?![^\s'])", text)


class _Log:
    """Gathers the rows of a log while expat parses it."""

    def __init__(self, name: str) -> None:
        self.rows: list[tuple[int, dict[str, str]]] = []
        self.classifiers: list[tuple[str, str]] = []  # each one's name and keys
        self.date_keys: set[str] = set()  # of events
        self.loose_events = self.empty_traces = 0
        self._name, self._parser = name, expat.ParserCreate()
        self._events: list[tuple[int, dict[str, str]]] = []  # of the open trace
        self._trace: dict[str, str] | None = None
        self._cases = Counter[str]()
        # For the file and each open element: where attributes within it go, if anywhere; what stands before a trace's
        # keys; and its own key, if it is an attribute.
        self._open: list[tuple[dict[str, str] | None, str, str]] = [(None, "", "")]

    def parse(self, text: str) -> None:
        self._parser.StartElementHandler, self._parser.EndElementHandler = self._start, self._end
        try:
            self._parser.Parse(text.lstrip(), True)
        except expat.ExpatError as error:
            raise SemdbError(
                f"{self._name}:{error.lineno}: this is not XML: {expat.ErrorString(error.code)}"
            ) from error

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        fields, prefix, parent = self._open[-1]
        if ":" in tag:
            tag = tag.rpartition(":")[2]
        if fields is None or "key" not in attributes:
            self._start_part(tag, attributes)
            return
        key, value = attributes["key"], attributes.get("value")
        key = f"{parent}.{key}" if parent else prefix + key
        self._open.append((fields, prefix, key))
        if value is None:
            return
        if parent and key in fields:  # an item of a list
            fields[key] += f", {value}"
        elif tag == "float":
            fields[key] = Number(value)
        else:
            fields[key] = value.strip()
            if tag == "date" and not (prefix or parent):
                self.date_keys.add(key)

    def _start_part(self, tag: str, attributes: dict[str, str]) -> None:
        """Begin an element that is no attribute of a trace or an event."""
        depth, opened = len(self._open), self._open[-1]
        if depth == 1 and tag != "log":
            raise SemdbError(f"{self._name} is XML, but not an XES log; --words learns it as text")
        if tag == "event" and self._trace is not None:
            self._events.append((self._parser.CurrentLineNumber, {}))
            opened = self._events[-1][1], "", ""
        elif depth == 2 and tag == "trace":
            self._trace = {}
            opened = self._trace, "case:", ""
        elif depth == 2 and tag == "classifier" and attributes.get("scope", "event") == "event":
            self.classifiers.append((attributes.get("name", ""), attributes.get("keys", "")))
        self.loose_events += depth == 2 and tag == "event"
        self._open.append(opened)

    def _end(self, tag: str) -> None:
        self._open.pop()
        if len(self._open) == 2 and (trace := self._trace) is not None:
            case = trace.pop(_CASE, "") or f"trace {self._cases.total() + 1}"
            self._cases[case] += 1  # two traces of one name are still two
            named = {_CASE: case if self._cases[case] == 1 else f"{case} ({self._cases[case]})"}
            self.rows += [(line, {**named, **event, **trace, **named}) for line, event in self._events]
            self.empty_traces += not self._events
            self._events, self._trace = [], None
