"""XES event logs (IEEE 1849) as a row for each event. A trace's attributes get columns such as `case:concept:name`."""

from collections import Counter
from xml.parsers import expat

from semdb.errors import SemdbError
from semdb.tabular.records import fields_sheet
from semdb.tabular.sheet import Sheet

_CASE = "case:concept:name"


def xes_sheet(data: bytes, name: str) -> Sheet:
    parser = expat.ParserCreate()
    path: list[str] = []
    rows: list[tuple[int, dict[str, str]]] = []
    events: list[tuple[int, dict[str, str]]] = []
    trace: dict[str, str] = {}
    cases = Counter[str]()

    def start(tag: str, attributes: dict[str, str]) -> None:
        path.append(tag := tag.rpartition(":")[2])
        if path[0] != "log":
            raise SemdbError(f"{name} is XML, but not an XES log; --words learns it as text")
        if len(path) == 3 and path[1] == "trace":
            if tag == "event":
                events.append((parser.CurrentLineNumber, {}))
            elif "value" in attributes:
                trace[f"case:{attributes.get('key', '')}"] = attributes["value"]
        elif len(path) == 4 and path[1:3] == ["trace", "event"] and "value" in attributes:
            events[-1][1][attributes.get("key", "")] = attributes["value"]

    def end(tag: str) -> None:
        if path.pop() == "trace" and len(path) == 1:
            case = trace.pop(_CASE, "") or f"trace {cases.total() + 1}"
            cases[case] += 1  # two traces of one name are still two
            named = {_CASE: case if cases[case] == 1 else f"{case} ({cases[case]})"}
            rows.extend((line, named | event | trace | named) for line, event in events)
            events.clear()
            trace.clear()

    parser.StartElementHandler, parser.EndElementHandler = start, end
    try:
        parser.Parse(data, True)
    except expat.ExpatError as error:
        raise SemdbError(f"{name}:{error.lineno}: this is not XML: {expat.ErrorString(error.code)}") from error
    if not rows:
        raise SemdbError(f"{name} holds no trace with events")
    return fields_sheet(rows, name)
