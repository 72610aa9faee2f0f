"""Columns of plain data as a data frame: pandas, Polars or Arrow."""

from datetime import UTC, datetime, timedelta
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import narwhals as nw

from semdb.errors import SemdbError
from semdb.values.labels import SEPARATOR
from semdb.values.times import spelling_of, temporal

LIBRARIES = ("pandas", "polars", "pyarrow")
_KETS = nw.List(nw.Struct({"label": nw.String, "coefficient": nw.Float64}))


def data_frame(columns: dict[str, list[Any]], library: str) -> Any:
    """Each column is as `typed_column` gives it."""
    if library not in LIBRARIES:
        raise SemdbError(f"a data frame is made by {', '.join(map(repr, LIBRARIES))}, not by {library!r}")
    if find_spec(library) is None:
        raise SemdbError(f"this data frame needs {library}: pip install {library}")
    frames = [_series(name, cells, library).to_frame() for name, cells in columns.items()]
    return nw.concat(frames, how="horizontal").to_native()  # `from_dict` would drop a pandas column's zone


def _series(name: str, cells: list[Any], library: Any) -> Any:
    kinds = set(map(type, cells)) - {type(None)}
    dtype: Any
    if kinds == {int}:
        if library == "pandas" and None in cells:  # its plain integers have no blank, and floats would lose digits
            return nw.from_native(import_module(library).Series(cells, name=name, dtype="Int64"), series_only=True)
        dtype = nw.Int64
    elif kinds and kinds <= {int, float}:
        cells, dtype = [None if cell is None else float(cell) for cell in cells], nw.Float64
    elif kinds == {timedelta}:
        dtype = nw.Duration("us")
    elif kinds & {dict, list}:
        dtype = nw.Object
        if library != "pandas":  # the others have no column of dicts
            cells, dtype = list(map(_listed, cells)), nw.List(_KETS) if list in kinds else _KETS
    elif times := _times({cell for cell in cells if cell is not None}):
        zone = "UTC" if next(iter(times.values())).tzinfo else None
        cells, dtype = list(map(times.get, cells)), nw.Datetime("us", zone)
    else:
        dtype = None if library == "pandas" else nw.String  # pandas before 3.0 would write a blank as "None"
    return nw.new_series(name, cells, dtype, backend=library)


def _times(texts: set[Any]) -> dict[Any, datetime]:
    """Each text's time, if all have one. They are in UTC if any names a zone, and otherwise have none."""
    times = {}
    for text in texts:
        if not isinstance(text, str) or SEPARATOR in text or not isinstance(moment := temporal(text), datetime):
            return {}
        times[text] = moment
    if not any(spelling_of(text).zone for text in texts):
        return {text: moment.replace(tzinfo=None) for text, moment in times.items()}
    try:
        return {text: moment.astimezone(UTC) for text, moment in times.items()}
    except OverflowError:  # the first hours of the year 1, or the last of 9999
        return {}


def _listed(cell: Any) -> Any:
    if isinstance(cell, dict):
        return [{"label": label, "coefficient": c} for label, c in cell.items()]
    return cell and list(map(_listed, cell))
