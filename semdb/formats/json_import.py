"""Reading JSON: semdb's own document, or ordinary data such as a list of records."""

import math
from collections.abc import Iterator
from typing import Any

from semdb.errors import SemdbError, counted, quoted
from semdb.files import PathLike, read_text
from semdb.formats import json_document
from semdb.formats.edges import EdgeColumns, Roles, gather_edges, note_unused, prefixed
from semdb.formats.headings import EMPTY_ROW
from semdb.formats.importing import Import, label_of
from semdb.language.engine import Engine
from semdb.tabular.numbers import Number
from semdb.tabular.readers.nesting import is_records
from semdb.tabular.readers.records import parse
from semdb.tabular.roles.columns import JOINT
from semdb.values import Sequence, Superposition
from semdb.values.sequence import sequence_of

Record = dict[str, Any]
VALUE = "value"  # the operator for a top-level member that has no fields


def read(engine: Engine, path: PathLike, encoding: str | None = None, **given: Any) -> list[str]:
    roles, into = Roles(**given), Import(engine, path)
    into.categories = roles.categories
    data = parse(read_text(path, encoding, engine.output.hint), into.name)
    if json_document.is_document(data):
        if roles != Roles():
            raise SemdbError(f"{into.name} holds semdb's own rules, so has no columns to choose from")
        json_document.read(engine, data, into.name)
        return []
    if is_records(data):
        _gather_records(into, data, roles, into.name)
    elif isinstance(data, dict):
        _gather_members(into, data, roles)
    else:
        raise SemdbError(f"{into.name}: expected an object of kets, or an array of objects")
    into.changed("read it as data, and semdb writes its own form of JSON")
    return into.finish()


def _gather_members(into: Import, data: Record, roles: Roles) -> None:
    if roles != Roles() and not any(map(is_records, data.values())):
        raise SemdbError(f"{into.name} has no array of objects, so has no columns to choose from")
    bare = []
    for key, member in data.items():
        if is_records(member):
            _gather_records(into, member, roles, f"{into.name}, in {quoted(key)}", key or "record")
        elif not (key and gather_fields(into, key, member if isinstance(member, dict) else {VALUE: member})):
            bare.append(f"'{key}'")
    into.lose(f"left out {counted(len(bare), 'member')} without both a name and a value", bare)


def _gather_records(into: Import, records: list[Record], roles: Roles, place: str, stem: str = "record") -> None:
    fields = list(dict.fromkeys(field for record in records for field in record))
    if columns := roles.edge_columns(fields, place):
        _gather_edges(into, records, fields, columns, roles, place)
        return
    keys = [fields[at] for at in roles.key_columns(fields, place)]
    key = JOINT.join(keys) or _key_field(records, fields)
    if len(keys) > 1:
        fields.append(JOINT.join(keys))
        for record in records:
            record[fields[-1]] = JOINT.join(filter(None, (text_of(record.get(field)) for field in keys)))
    if key is None:
        into.remarks.append("no field names each record, so they are numbered; --key FIELD chooses one")
    into.key_heading = "record" if key is None else key
    prefixes = roles.prefixes([*fields, ""], [len(fields)], place)
    own, seen = prefixes.pop(len(fields), ""), set()
    for number, record in enumerate(records, 1):
        name = f"{stem} {number}" if key is None else text_of(record.pop(key, None))
        if not name or name in seen:
            fault = (
                f"repeats the {quoted(str(key))} {quoted(name)}"
                if name
                else f"has no {quoted(str(key))} to name its ket"
            )
            raise SemdbError(f"{place}: record {number} {fault}; --key FIELD chooses another field")
        seen.add(name)
        for at, prefix in prefixes.items():
            if isinstance(cell := record.get(fields[at]), str | list):
                record[fields[at]] = (
                    [prefix + str(x) for x in cell] if isinstance(cell, list) else cell and prefix + cell
                )
        if not gather_fields(into, own + name, record):
            into.note(label_of(own + name), EMPTY_ROW)


def _key_field(records: list[Record], fields: list[str]) -> str | None:
    """`id` or the first field, if it tells all the records apart."""
    for field in ["id"] if "id" in fields else fields[:1]:
        names = {text_of(record.get(field)) for record in records}
        if len(names) == len(records) and all(names):
            return field
    return None


def _gather_edges(
    into: Import, records: list[Record], fields: list[str], columns: EdgeColumns, roles: Roles, place: str
) -> None:
    current, prefixes = 0, roles.prefixes(fields, columns[:2], place)

    def error(cause: str) -> SemdbError:
        return SemdbError(f"{place}: record {current}: {cause}")

    def rows() -> Iterator[list[str]]:
        nonlocal current
        for record in records:
            current += 1
            row = [text_of(record.get(field)) if at in columns else "" for at, field in enumerate(fields)]
            if None in row:
                raise error(f"'{fields[row.index(None)]}' of an edge must be text or a number")
            yield prefixed([cell or "" for cell in row], prefixes)

    def number(cell: str) -> float:
        try:
            if not math.isinf(weight := float(cell or "nan")):
                return weight
        except ValueError:
            pass
        raise error(f"the weight '{cell}' is not a finite number")

    gather_edges(into, rows(), columns, roles.operator, number, error)
    note_unused(into, fields, columns)


def gather_fields(into: Import, name: str, record: Record, prefix: str = "") -> bool:
    """Give a ket a rule for each field. Nested data gets operators such as `address.city` and `pets.1.name`."""
    found = False
    for field, data in record.items():
        heading = prefix + field
        if (rule := _rule(data)) is None:
            inner = data if isinstance(data, dict) else {str(n): item for n, item in enumerate(data, 1)}
            found |= gather_fields(into, name, inner, f"{heading}.")
        elif rule:
            if into.rules.setdefault((into.column(heading), label_of(name)), rule) != rule:
                raise SemdbError(f"{into.name}: '{name}' has two values for '{heading}'")
            found = True
    return found


def text_of(data: Any) -> str | None:
    """A lone value as text, with null as none at all. An array or an object gives None."""
    if isinstance(data, bool):
        return "yes" if data else "no"
    return None if isinstance(data, list | dict) else str(data or "")


def _rule(data: Any) -> Sequence | str | None:
    """One label, or a sequence for an array or an object. None if the data is nested more deeply."""
    if (text := text_of(data)) is not None:
        return label_of(text)
    elements = []
    for item in data if isinstance(data, list) else [data]:
        if (element := _element(item)) is None:
            return None
        elements.append(element)
    return sequence_of(elements)


def _element(data: Any) -> Superposition | None:
    """A lone value, or an object of finite numbers, as a superposition."""
    if (text := text_of(data)) is not None:
        return Superposition({label_of(text): 1})
    if isinstance(data, dict) and all(key and type(c) is Number and math.isfinite(float(c)) for key, c in data.items()):
        return Superposition({label_of(key): float(c) for key, c in data.items()})
    return None
