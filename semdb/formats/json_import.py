"""Reading JSON: semdb's own document, or ordinary data such as a list of records."""

import json
import math
import re
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate
from typing import Any

from semdb.errors import SemdbError, counted
from semdb.files import PathLike, read_text
from semdb.formats import json_document
from semdb.formats.edges import EdgeColumns, Roles, gather_edges, note_unused
from semdb.formats.importing import Import, label_of
from semdb.formats.json_document import Number
from semdb.language.engine import Engine
from semdb.values import Sequence, Superposition
from semdb.values.limits import MAX_NESTING
from semdb.values.sequence import sequence_of

Record = dict[str, Any]
VALUE = "value"  # the operator for a top-level member that has no fields
_ALL_BUT_BRACKETS = re.compile(r'(?:"(?:[^"\\]++|\\.)*+"?|[^"\[\]{}]++)++', re.DOTALL)
_STEPS = {"[": 1, "{": 1, "]": -1, "}": -1}


def read(engine: Engine, path: PathLike, **given: str | None) -> list[str]:
    roles, into = Roles(**given), Import(engine, path)
    data = _parse(read_text(path), into.name)
    if json_document.is_document(data):
        if roles != Roles():
            raise SemdbError(f"{into.name} holds semdb's own rules, so has no columns to choose from")
        json_document.read(engine, data, into.name)
        return []
    if _is_records(data):
        _gather_records(into, data, roles, into.name)
    elif isinstance(data, dict):
        _gather_members(into, data, roles)
    else:
        raise SemdbError(f"{into.name}: expected an object of kets, or an array of objects")
    return into.finish()


def _parse(text: str, name: str) -> Any:
    def distinct(pairs: list[tuple[str, Any]]) -> Record:
        if len(record := dict(pairs)) < len(pairs):
            ((key, _),) = Counter(key for key, _ in pairs).most_common(1)
            raise SemdbError(f"{name}: an object has the key '{key}' more than once, so one value would be lost")
        return record

    # Checked first, since the json module recurses in C.
    if max(accumulate(map(_STEPS.__getitem__, _ALL_BUT_BRACKETS.sub("", text))), default=0) > MAX_NESTING:
        raise SemdbError(f"{name}: nesting is limited to {MAX_NESTING} levels")
    try:
        return json.loads(text, object_pairs_hook=distinct, parse_int=Number, parse_float=Number, parse_constant=str)
    except json.JSONDecodeError as error:
        raise SemdbError(f"{name}:{error.lineno}:{error.colno}: this is not JSON: {error.msg}") from error


def _is_records(data: Any) -> bool:
    return isinstance(data, list) and bool(data) and all(isinstance(item, dict) for item in data)


def _gather_members(into: Import, data: Record, roles: Roles) -> None:
    if roles != Roles() and not any(map(_is_records, data.values())):
        raise SemdbError(f"{into.name} has no array of objects, so has no columns to choose from")
    bare = []
    for key, member in data.items():
        if _is_records(member):
            _gather_records(into, member, roles, f"{into.name}, in '{key}'")
        elif not (key and _gather_fields(into, key, member if isinstance(member, dict) else {VALUE: member})):
            bare.append(f"'{key}'")
    into.lose(f"left out {counted(len(bare), 'member')} without both a name and a value", bare)


def _gather_records(into: Import, records: list[Record], roles: Roles, place: str) -> None:
    fields = list(dict.fromkeys(field for record in records for field in record))
    if columns := roles.edge_columns(fields, place):
        _gather_edges(into, records, fields, columns, roles.operator, place)
        return
    key = "id" if "id" in fields and not roles.key else (fields or ["id"])[roles.key_column(fields, place)]
    into.key_heading = key
    seen, bare = set(), []
    for number, record in enumerate(records, 1):
        if not (name := _text(record.pop(key, None))) or name in seen:
            fault = f"repeats the '{key}' '{name}'" if name else f"has no '{key}' to name its ket"
            raise SemdbError(f"{place}: record {number} {fault}; --key FIELD chooses another field")
        seen.add(name)
        if not _gather_fields(into, name, record):
            bare.append(f"'{name}'")
    into.lose(f"left out {counted(len(bare), 'record')} with a ket and nothing else", bare)


def _gather_edges(
    into: Import, records: list[Record], fields: list[str], columns: EdgeColumns, op: str | None, place: str
) -> None:
    current = 0

    def error(cause: str) -> SemdbError:
        return SemdbError(f"{place}: record {current}: {cause}")

    def rows() -> Iterator[list[str]]:
        nonlocal current
        for record in records:
            current += 1
            row = [_text(record.get(field)) if at in columns else "" for at, field in enumerate(fields)]
            if None in row:
                raise error(f"'{fields[row.index(None)]}' of an edge must be text or a number")
            yield [cell or "" for cell in row]

    def number(cell: str) -> float:
        try:
            if not math.isinf(weight := float(cell or "nan")):
                return weight
        except ValueError:
            pass
        raise error(f"the weight '{cell}' is not a finite number")

    gather_edges(into, rows(), columns, op, number, error)
    note_unused(into, fields, columns)


def _gather_fields(into: Import, name: str, record: Record, prefix: str = "") -> bool:
    """Give a ket a rule for each field. Nested data gets operators such as `address.city` and `pets.1.name`."""
    found = False
    for field, data in record.items():
        heading = prefix + field
        if (rule := _rule(data)) is None:
            inner = data if isinstance(data, dict) else {str(n): item for n, item in enumerate(data, 1)}
            found |= _gather_fields(into, name, inner, f"{heading}.")
        elif rule:
            if into.rules.setdefault((into.column(heading), label_of(name)), rule) != rule:
                raise SemdbError(f"{into.name}: '{name}' has two values for '{heading}'")
            found = True
    return found


def _rule(data: Any) -> Sequence | str | None:
    """One label, or a sequence for an array or an object. None if the data is nested more deeply."""
    if (text := _text(data)) is not None:
        return label_of(text)
    elements = []
    for item in data if isinstance(data, list) else [data]:
        if (element := _element(item)) is None:
            return None
        elements.append(element)
    return sequence_of(elements)


def _element(data: Any) -> Superposition | None:
    """A lone value, or an object of finite numbers, as a superposition."""
    if (text := _text(data)) is not None:
        return Superposition({label_of(text): 1})
    if isinstance(data, dict) and all(key and type(c) is Number and math.isfinite(float(c)) for key, c in data.items()):
        return Superposition({label_of(key): float(c) for key, c in data.items()})
    return None


def _text(data: Any) -> str | None:
    """A lone value as text, with null as none at all. An array or an object gives None."""
    if isinstance(data, bool):
        return "yes" if data else "no"
    return None if isinstance(data, list | dict) else str(data or "")
