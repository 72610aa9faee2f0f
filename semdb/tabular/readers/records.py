"""JSON, JSON lines and GeoJSON as records; and records as a sheet."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain
from typing import Any

from semdb.errors import SemdbError, counted, listed, quoted, shortened
from semdb.files import suffix_of_name
from semdb.tabular.cells import Nested, text_of
from semdb.tabular.numbers import Number
from semdb.tabular.readers import prometheus
from semdb.tabular.readers.delimited import grid_sheet
from semdb.tabular.readers.kinds import is_json_object
from semdb.tabular.readers.nesting import Record, Unnesting, flat, is_records
from semdb.tabular.request import Request
from semdb.tabular.sheet import BadRow, Numbered, Sheet
from semdb.tabular.times import is_time
from semdb.values.limits import MAX_NESTING

Line = tuple[int, Record | SemdbError]  # its number, and its record or its fault
_WARNINGS = re.compile(r"(?:warnings?|errors?|messages|notices)$", re.I)
_FEWEST_KEYS = 3  # that show an object to hold rows, and not the parts of one record
_LONGEST_WARNING = 300  # characters
_MOST_LATE_FIELDS = 100  # that are named on a pipe, which may bring new ones for ever
_ESCAPE, _STRING = re.compile(rb"\\.", re.DOTALL), re.compile(rb'"[^"]*"?')
_OTHER_BYTES = bytes(set(range(256)) - set(b'"[]{}'))
_STEPS = dict(zip(b"[{]}", (1, 1, -1, -1), strict=True))
_SPACE = re.compile(r"\s*")


def documents(text: str, name: str, first_line: int = 1) -> Iterator[tuple[int, Any]]:
    """Each JSON value of a text, with its line."""

    def distinct(pairs: list[tuple[str, Any]]) -> Record:
        if len(record := dict(pairs)) < len(pairs):
            ((key, _),) = Counter(key for key, _ in pairs).most_common(1)
            raise SemdbError(f"{name}: an object has the key {quoted(key)} more than once, so one value would be lost")
        return record

    if _depth(text) > MAX_NESTING:  # checked first, since the json module recurses in C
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


def _depth(text: str) -> int:
    """How deeply the brackets outside strings are nested."""
    marks = _ESCAPE.sub(b"", text.encode(errors="replace")).translate(None, _OTHER_BYTES)
    brackets = _STRING.sub(b"", marks.replace(b'""', b""))  # most strings hold no bracket, and go at once
    return max(accumulate(map(_STEPS.__getitem__, brackets)), default=0)


def parse(text: str, name: str) -> Any:
    """JSON lines are an array, and GeoJSON is an array of its features."""
    if not (values := [value for _, value in documents(text, name)]):
        raise SemdbError(f"{name} is empty")
    is_lines = len(values) > 1 or suffix_of_name(name) in (".jsonl", ".ndjson")
    data = values if is_lines else values[0]
    if isinstance(data, dict) and data.get("type") in ("FeatureCollection", "Feature"):
        data = data.get("features", [data])
    return list(map(_unwrapped, data)) if is_records(data) else data


def _unwrapped(record: Record) -> Record:
    """A GeoJSON feature's properties are its fields."""
    properties = record.get("properties") or {}
    if record.get("type") != "Feature" or "geometry" not in record or not isinstance(properties, dict):
        return record
    rest = {field: value for field, value in record.items() if field not in ("type", "properties")}
    return properties | {f"feature.{field}" if field in properties else field: value for field, value in rest.items()}


def json_sheet(text: str, request: Request) -> Sheet:
    """The rows of a whole text of JSON or JSON lines."""
    try:
        data = parse(text, request.name)
    except SemdbError:
        if not (request.is_stream and is_json_object(text.partition("\n")[0])):
            raise
        prometheus.refuse_within(text, request.name)
        return records_sheet(_json_lines(text, request.name), request)
    if prometheus.is_answer(data):
        return prometheus.answer_sheet(data, request)
    if request.is_stream:
        prometheus.refuse_within(text, request.name)
    if isinstance(data, dict):
        return records_sheet(
            [(1, _keyed_records(_without_warnings(data, request)))], request, "record", is_document=True
        )
    is_lists = bool(data) and isinstance(data, list) and all(isinstance(row, list) for row in data)
    if is_records(records := list(chain.from_iterable(data)) if is_lists else data):  # they may come in groups
        return records_sheet(list(enumerate(records, 1)), request, "record")
    if is_lists:
        request.options.refuse(["sheet"], f"{request.name} holds one table")
        return grid_sheet(
            [[Nested.of(cell) if isinstance(cell, list | dict) else text_of(cell) for cell in row] for row in data],
            request,
        ).take_sample()
    raise SemdbError(f"{request.name} is JSON, but holds no array of objects to be its rows")


def _without_warnings(document: Record, request: Request) -> Record:
    """Pass on what a document says beside its data under a name such as `warnings`, and take that out."""
    arrays = [name for name, value in flat(document, pairs=False).items() if isinstance(value, list) and value]
    has_data = any(not _WARNINGS.search(name) for name in arrays)
    rest = {}
    for name, value in document.items():
        if has_data and value and _WARNINGS.search(name) and name != request.options.sheet and not _is_data(value):
            for item in value if isinstance(value, list) else [value]:
                said = item if isinstance(item, str) else json.dumps(item, ensure_ascii=False)
                request.tell(f"it says under {quoted(name)}: {shortened(said, _LONGEST_WARNING)}")
        else:
            rest[name] = value
    return rest


def _is_data(value: Any) -> bool:
    """A count of errors is data, and so are messages that have times."""
    cells = flat(value[0]).values() if is_records(value) else value[:1] if isinstance(value, list) else [value]
    return any(
        is_time(cell) or (type(cell) is Number and not is_records(value)) for cell in cells if isinstance(cell, str)
    )


def _keyed_records(document: Record) -> Record:
    """The document, in which each object that holds rows by their keys has become an array of them."""
    if rows := _rows_by_key(document):
        return {"records": rows}
    return {
        name: _rows_by_key(member) or _keyed_records(member) if isinstance(member, dict) else member
        for name, member in document.items()
    }


def _rows_by_key(data: Record) -> list[Record]:
    """The rows of an object of values by their times, of like records by their ids, or of columns by their names."""
    members = list(data.values())
    if not (is_records(members) and all(member.keys() == members[0].keys() for member in members)):
        is_series = len(data) >= _FEWEST_KEYS and all(map(is_time, data))
        return [{"time": time, "value": member} for time, member in data.items()] if is_series else []
    are_cells = not any(isinstance(value, dict) for value in members[0].values())
    if are_cells and len(members[0]) >= _FEWEST_KEYS and _name_rows(members[0]) and not _name_rows(data):
        data = {key: {name: column[key] for name, column in data.items()} for key in members[0]}
    if len(data) < _FEWEST_KEYS:
        return []
    heading = "index" if all(map(str.isdecimal, data)) else "key"
    return [{f"{heading}.1" if heading in member else heading: key} | member for key, member in data.items()]


def _name_rows(keys: Iterable[str]) -> bool:
    return all(key.isdecimal() or is_time(key) for key in keys)


def records_sheet(lines: Sequence[Line], request: Request, unit: str = "", is_document: bool = False) -> Sheet:
    """A row for each record, or for each of the records within them."""
    unnesting = Unnesting((record for _, record in lines if isinstance(record, dict)), request, is_document)
    sheet = rows_sheet(_unnested(lines, unnesting), request, "row" if unnesting.steps else unit)
    sheet.inherited = {at for at, name in enumerate(sheet.headings) if name in unnesting.inherited}
    if unnesting.left_out:
        request.tell(f"read the rows of {quoted(unnesting.name)}, and left out {listed(unnesting.left_out)}")
    if unnesting.childless:
        request.tell(f"left out {counted(unnesting.childless, 'record')} with nothing under {quoted(unnesting.name)}")
    return sheet


def _unnested(lines: Iterable[Line], unnesting: Unnesting, rows_before: int = 0) -> list[Line]:
    """Flat records. Where one line gives many, they are numbered as rows."""
    rows: list[Line] = []
    for number, record in lines:
        if isinstance(record, SemdbError):
            rows.append((rows_before + len(rows) + 1 if unnesting.steps else number, record))
        elif unnesting.steps:
            rows += enumerate(unnesting.rows(record), rows_before + len(rows) + 1)
        else:
            rows.append((number, unnesting.rows(record)[0]))
    return rows


def rows_sheet(rows: Sequence[Line], request: Request, unit: str = "") -> Sheet:
    """A sheet of flat records, with a column for each field that any of them has."""
    names = list(dict.fromkeys(chain.from_iterable(record for _, record in rows if isinstance(record, dict))))
    if not names:
        raise SemdbError(f"{request.name} has no fields to be its columns")
    return Sheet(request, names, lambda: Numbered(_cells(rows, names)), unit=unit).take_sample()


def _cells(rows: Iterable[Line], names: list[str]) -> Iterator[tuple[int, list[str]]]:
    empty = [""] * len(names)
    for line, record in rows:
        yield line, [*map(record.get, names, empty)] if isinstance(record, dict) else BadRow(len(names), record)


def _json_lines(text: str, name: str, first_line: int = 1) -> list[Line]:
    """A line's fault is raised only when its row is reached, so that it can be passed over."""
    try:
        values = list(documents(text, name, first_line))
    except SemdbError as error:
        if "\n" not in text.rstrip():
            return [(first_line, error)]
        return [found for at, line in enumerate(text.split("\n"), first_line) for found in _json_lines(line, name, at)]
    return [
        (at, _unwrapped(value) if isinstance(value, dict) else SemdbError(f"{name}:{at}: this is not a JSON object"))
        for at, value in values
    ]


def live_sheet(blocks: Iterator[str], request: Request) -> Sheet:
    """JSON lines as they arrive. The columns are those of the first to come, and a later one is named and left out."""
    text = next(blocks)
    lines = _json_lines(text, request.name)
    if isinstance(error := lines[0][1], SemdbError):
        raise error
    unnesting = Unnesting((record for _, record in lines if isinstance(record, dict)), request)
    first_rows, unit = _unnested(lines, unnesting), "row" if unnesting.steps else ""
    first = rows_sheet(first_rows, request, unit)
    last = first_rows[-1][0]

    def later_rows() -> Iterator[Line]:
        nonlocal last
        lines_read, known = text.count("\n"), set(first.headings)
        for block in blocks:
            rows = _unnested(_json_lines(block, request.name, lines_read + 1), unnesting, last)
            lines_read, last = lines_read + block.count("\n"), rows[-1][0] if rows else last
            new = {name for _, row in rows if isinstance(row, dict) for name in row} - known
            if new and len(known) < len(first.headings) + _MOST_LATE_FIELDS:
                request.tell(f"left out {listed(map(quoted, sorted(new)))}, which the first lines did not have")
                known |= new
            yield from rows

    cells = Numbered(_cells(chain(first_rows, later_rows()), first.headings))
    sheet = Sheet(request, first.headings, lambda: cells, unit=unit, sample=first.sample)
    sheet.inherited = {at for at, name in enumerate(sheet.headings) if name in unnesting.inherited}
    sheet.caught_up = lambda: sheet.line >= last
    return sheet
