"""JSON, JSON lines and GeoJSON as records; and records as rows."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain
from typing import Any

from semdb.errors import SemdbError, listed, quoted
from semdb.tabular import prometheus
from semdb.tabular.sheet import BadRow, Numbered, Sheet
from semdb.values.limits import MAX_NESTING

Fields = dict[str, Any]
Line = tuple[int, dict[str, str] | SemdbError]  # its number, and its flat record or its fault
_ALL_BUT_BRACKETS = re.compile(r'(?:"(?:[^"\\]++|\\.)*+"?|[^"\[\]{}]++)++', re.DOTALL)
_STEPS = {"[": 1, "{": 1, "]": -1, "}": -1}
_SPACE = re.compile(r"\s*")


class Number(str):
    """A JSON number as it was spelled, so that 2.50 and very long integers keep their digits in a label."""

    __slots__ = ()


def documents(text: str, name: str, first_line: int = 1) -> Iterator[tuple[int, Any]]:
    """Each JSON value of a text, with its line."""

    def distinct(pairs: list[tuple[str, Any]]) -> Fields:
        if len(record := dict(pairs)) < len(pairs):
            ((key, _),) = Counter(key for key, _ in pairs).most_common(1)
            raise SemdbError(f"{name}: an object has the key {quoted(key)} more than once, so one value would be lost")
        return record

    # Checked first, since the json module recurses in C.
    if max(accumulate(map(_STEPS.__getitem__, _ALL_BUT_BRACKETS.sub("", text))), default=0) > MAX_NESTING:
        raise SemdbError(f"{name}: nesting is limited to {MAX_NESTING} levels")
    decode = json.JSONDecoder(
        object_pairs_hook=distinct, parse_int=Number, parse_float=Number, parse_constant=str
    ).raw_decode
    line, start, end = first_line, 0, 0
    while (found := _SPACE.match(text, end)) and found.end() < len(text):
        line, start = line + text.count("\n", start, found.end()), found.end()
        try:
            value, end = decode(text, start)
        except json.JSONDecodeError as error:
            raise SemdbError(
                f"{name}:{error.lineno + first_line - 1}:{error.colno}: this is not JSON: {error.msg}"
            ) from error
        yield line, value


def parse(text: str, name: str) -> Any:
    """JSON lines are an array, and GeoJSON is an array of its features."""
    if not (values := [value for _, value in documents(text, name)]):
        raise SemdbError(f"{name} is empty")
    data = (
        values[0]
        if len(values) == 1 and not name.lower().removesuffix(".gz").endswith((".jsonl", ".ndjson"))
        else values
    )
    if isinstance(data, dict) and data.get("type") in ("FeatureCollection", "Feature"):
        data = data.get("features", [data])
    return list(map(_unwrapped, data)) if is_records(data) else data


def is_records(data: Any) -> bool:
    return isinstance(data, list) and bool(data) and all(isinstance(item, dict) for item in data)


def _unwrapped(record: Fields) -> Fields:
    """A GeoJSON feature's properties are its fields."""
    properties = record.get("properties") or {}
    if record.get("type") != "Feature" or "geometry" not in record or not isinstance(properties, dict):
        return record
    rest = {field: value for field, value in record.items() if field not in ("type", "properties")}
    return properties | {f"feature.{field}" if field in properties else field: value for field, value in rest.items()}


def text_of(data: Any) -> str | None:
    """A lone value as text, with null as none at all. An array or an object gives None."""
    if isinstance(data, bool):
        return "yes" if data else "no"
    return None if isinstance(data, list | dict) else str(data or "")


def _flat(data: Any, prefix: str = "") -> Iterator[tuple[str, str]]:
    for field, value in data.items() if isinstance(data, dict) else enumerate(data, 1):
        if (text := text_of(value)) is None:
            yield from _flat(value, f"{prefix}{field}.")
        else:
            yield f"{prefix}{field}", text


def _arrays(data: Fields, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for field, value in data.items():
        if is_records(value):
            yield prefix + field, value
        elif isinstance(value, dict):
            yield from _arrays(value, f"{prefix}{field}.")


def json_sheet(data: Any, name: str, member: str | None) -> Sheet:
    """A row for each record. Nested data gets columns such as `address.city`."""
    if prometheus.is_answer(data):
        return prometheus.answer_sheet(data, name)
    if isinstance(data, dict):
        arrays = dict(_arrays(data)) or {"": [data]}
        if member not in arrays and (member or len(arrays) > 1):
            raise SemdbError(f"{name}: which array holds the rows? Name one of {listed(arrays)} with --sheet")
        data = arrays[member or next(iter(arrays))]
    if not is_records(data):
        raise SemdbError(f"{name} is JSON, but holds no array of objects to be its rows")
    return fields_sheet([(number, dict(_flat(record))) for number, record in enumerate(data, 1)], name, "record")


def fields_sheet(records: Sequence[Line], name: str, unit: str = "") -> Sheet:
    names = list(dict.fromkeys(chain.from_iterable(record for _, record in records if isinstance(record, dict))))
    return Sheet(name, names, lambda: Numbered(_rows(records, names)), unit=unit).take_sample()


def _rows(records: Iterable[Line], names: list[str]) -> Iterator[tuple[int, list[str]]]:
    for line, record in records:
        yield line, [record.get(name, "") for name in names] if isinstance(record, dict) else BadRow(len(names), record)


def json_lines(text: str, name: str, first_line: int = 1) -> list[Line]:
    """A line's fault is raised only when its row is reached, so that it can be passed over."""
    try:
        values = list(documents(text, name, first_line))
    except SemdbError as error:
        if "\n" not in text.rstrip():
            return [(first_line, error)]
        return [found for at, line in enumerate(text.split("\n"), first_line) for found in json_lines(line, name, at)]
    return [
        (at, dict(_flat(value)) if isinstance(value, dict) else SemdbError(f"{name}:{at}: this is not a JSON object"))
        for at, value in values
    ]


def live_json_sheet(blocks: Iterator[str], name: str) -> Sheet:
    """JSON lines as they arrive. The columns are those of the first to come."""
    lines = last = 0

    def read(block: str) -> list[Line]:
        nonlocal lines, last
        records = json_lines(block, name, lines + 1)
        lines, last = lines + block.count("\n"), records[-1][0] if records else last
        return records

    records = read(next(blocks))
    if isinstance(error := records[0][1], SemdbError):
        raise error
    first = fields_sheet(records, name)
    rows = Numbered(_rows(chain(records, chain.from_iterable(map(read, blocks))), first.headings))
    sheet = Sheet(name, first.headings, lambda: rows, sample=first.sample)
    sheet.caught_up = lambda: sheet.line >= last
    return sheet
