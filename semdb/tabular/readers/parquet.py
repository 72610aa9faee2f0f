"""Parquet files, and folders that hold one table in parts, with the index and the periods that pandas records."""

import contextlib
import io
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from semdb.errors import SemdbError, listed
from semdb.files import parquet_parts
from semdb.tabular.readers.frames import Column, cells_of, columns_sheet, period_cells, with_index
from semdb.tabular.request import Request
from semdb.tabular.sheet import Sheet

_NO_KEY = "__HIVE_DEFAULT_PARTITION__"  # names the folder of the rows whose key is null
_PERIOD = "pandas.period"


def file_sheet(data: bytes, request: Request) -> Sheet:
    return columns_sheet(_columns(_table(io.BytesIO(data), request.name), request.name), request)


def folder_sheet(folder: Path, request: Request) -> Sheet:
    """The parts in the order of their names. A folder such as `host=a` gives its rows a column `host`."""
    merged: dict[str, list[str]] = {}
    size = 0
    for part in sorted(parquet_parts(folder), key=_natural_order):
        table = _table(part, str(part))
        pairs = (name.partition("=") for name in part.relative_to(folder).parts[:-1] if "=" in name)
        keys = {unquote(key): ["" if value == _NO_KEY else unquote(value)] * len(table) for key, _, value in pairs}
        columns = dict(_columns(table, str(part)))
        for name, cells in (columns | {key: cells for key, cells in keys.items() if key not in columns}).items():
            column = merged.setdefault(name, [])
            column += [""] * (size - len(column)) + cells  # a part may lack a column that others have
        size += len(table)
    if unread := sorted(
        child.name
        for child in folder.iterdir()
        if child.is_dir() and child.name.startswith("_") and "=" not in child.name
    ):
        request.tell(f"read every part, and passed over what {listed(unread)} may say of them")
    return columns_sheet([(name, cells + [""] * (size - len(cells))) for name, cells in merged.items()], request)


def _natural_order(path: Path) -> list[str]:
    """So that month=2 comes before month=10."""
    return [re.sub(r"\d+", lambda digits: digits[0].zfill(20), name) for name in path.parts]


def _table(file: Any, name: str) -> Any:
    try:
        import pyarrow
        from pyarrow import parquet
    except ImportError as missing:
        raise SemdbError("reading Parquet needs pyarrow: pip install pyarrow") from missing
    try:
        with parquet.ParquetFile(file) as opened:
            return opened.read()
    except (pyarrow.ArrowException, OSError) as error:
        raise SemdbError(f"{name} is not Parquet, or is cut short: {error}") from error


def _columns(table: Any, name: str) -> list[Column]:
    try:
        columns = [
            (field.name, _cells(field, column)) for field, column in zip(table.schema, table.columns, strict=True)
        ]
    except (TypeError, ValueError, OverflowError) as error:
        raise SemdbError(f"{name} cannot be read: {error}") from error
    with contextlib.suppress(KeyError, TypeError, ValueError):  # pandas did not write it
        recorded = table.schema.pandas_metadata["index_columns"]
        levels = list(_index_levels(table, recorded, dict(columns)))
        return with_index(levels, [(heading, cells) for heading, cells in columns if heading not in recorded])
    return columns


def _index_levels(table: Any, recorded: list[Any], columns: dict[str, list[str]]) -> Iterator[tuple[Any, list[str]]]:
    """pandas stores a level as a column, or only the ends of a range. Whole numbers with no name are left out."""
    import pyarrow

    names = {column["field_name"]: column["name"] for column in table.schema.pandas_metadata["columns"]}
    for level in recorded:
        if isinstance(level, str):
            if (
                names[level] is not None
                or not pyarrow.types.is_integer(table.schema.field(level).type)
                or _frequency(table.schema.field(level))
            ):
                yield names[level], columns[level]
        elif level["name"] is not None and len(run := range(level["start"], level["stop"], level["step"])) == len(
            table
        ):
            yield level["name"], list(map(str, run))


def _frequency(field: Any) -> str | None:
    """That of a column of periods. Arrow knows their type only once pandas has been imported."""
    if getattr(field.type, "extension_name", None) == _PERIOD:
        return str(field.type.freq)
    metadata = field.metadata or {}
    if metadata.get(b"ARROW:extension:name") == _PERIOD.encode():
        return str(json.loads(metadata[b"ARROW:extension:metadata"])["freq"])
    return None


def _cells(field: Any, column: Any) -> list[str]:
    import pyarrow

    if frequency := _frequency(field):
        counts = column.cast(pyarrow.int64())
        return period_cells(counts.fill_null(0).to_numpy(), counts.is_null().to_numpy(), frequency)
    return cells_of(column.cast(field.type.value_type) if pyarrow.types.is_dictionary(field.type) else column)
