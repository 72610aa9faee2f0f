"""Data frames of pandas, Polars and Arrow as rows. A column's type says how its cells are spelled."""

import contextlib
import re
import zoneinfo
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from typing import Any

import numpy as np

from semdb.errors import SemdbError
from semdb.tabular.cells import Nested, as_json_data, text_of
from semdb.tabular.readers import records
from semdb.tabular.request import Request
from semdb.tabular.sheet import Numbered, Sheet
from semdb.tabular.times import DAY
from semdb.values.vectors import Ints

Column = tuple[str, list[str]]  # a heading and its cells
_PER_SECOND = {"ms": 10**3, "us": 10**6, "ns": 10**9}
_FIRST_SECOND, _LAST_SECOND = -62_135_596_800, 253_402_300_799
_QUARTER_HOUR = 900  # seconds; zones change their offsets only at multiples of it, and by multiples of it
_FIXED_OFFSET = re.compile(r"(?:UTC)?([-+])(\d\d):?(\d\d)")
_MONTHS = "JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC".split()
_WEEKDAYS = "MON TUE WED THU FRI SAT SUN".split()
_CLOCK_UNITS = {"h": "h", "H": "h", "min": "m", "T": "m", "s": "s", "S": "s", "ms": "ms", "us": "us", "ns": "ns"}


def frame_sheet(frame: Any, request: Request) -> Sheet:
    import narwhals

    try:
        if hasattr(frame, "reset_index"):
            columns = _pandas_columns(frame)
        else:
            table = narwhals.from_native(frame)
            table = table.collect() if isinstance(table, narwhals.LazyFrame) else table
            columns = [(series.name, cells_of(series.to_native())) for series in table.iter_columns()]
    except (TypeError, ValueError) as error:
        raise SemdbError(f"{request.name} cannot be read: {error}") from error
    return columns_sheet(columns, request)


def columns_sheet(columns: list[Column], request: Request) -> Sheet:
    """Columns of arrays and objects are read as they would be in JSON."""
    names, cells = [name for name, _ in columns], [cells for _, cells in columns]
    if not names:
        raise SemdbError(f"{request.name} has no columns")
    if not request.keep_nested and any(type(next(filter(None, column), "")) is Nested for column in cells):
        rows = ([getattr(cell, "data", cell) for cell in row] for row in zip(*cells, strict=True))
        lines = [(number, dict(zip(names, row, strict=True))) for number, row in enumerate(rows, 1)]
        return records.records_sheet(lines, request, unit="row")
    request.options.refuse(["sheet"], f"{request.name} holds one table")
    return Sheet(request, names, lambda: Numbered(enumerate(zip(*cells, strict=True), 1)), unit="row").take_sample()


def _pandas_columns(frame: Any) -> list[Column]:
    """The index comes first, unless it only numbers the rows or repeats a column."""
    headings = [" ".join(filter(None, map(str, name))) if isinstance(name, tuple) else str(name) for name in frame]
    columns = [(heading, _pandas_cells(frame.iloc[:, at])) for at, heading in enumerate(headings)]
    levels = [frame.index.get_level_values(level) for level in range(frame.index.nlevels)]
    kept = [level for level in levels if level.name is not None or level.dtype.kind not in "iu"]
    return with_index([(level.name, _pandas_cells(level.to_series())) for level in kept], columns)


def with_index(levels: list[tuple[Any, list[str]]], columns: list[Column]) -> list[Column]:
    """The levels of a pandas index, each with its name or None, before the columns. A column keeps its own name."""
    named = [("index" if name is None else str(name), cells) for name, cells in levels]
    taken = {name for name, _ in columns}
    return [
        (f"{name} (index)" if name in taken else name, cells) for name, cells in named if (name, cells) not in columns
    ] + columns


def _pandas_cells(series: Any) -> list[str]:
    if str(series.dtype).startswith("period["):
        return period_cells(series.array.asi8, series.isna().to_numpy(), series.array.freqstr)
    return cells_of(series.reset_index(drop=True).rename("cells"))


def cells_of(column: Any) -> list[str]:
    """The cells of a column of any of the libraries."""
    import narwhals

    whole = narwhals.from_native(column, series_only=True)
    is_null = whole.is_null().to_numpy()
    series = whole.drop_nulls() if is_null.any() else whole
    if not len(series):
        return [""] * len(is_null)
    if isinstance(dtype := series.dtype, narwhals.Datetime):
        unit: Any = "ms" if dtype.time_unit == "s" else dtype.time_unit
        cells = _time_cells(series.dt.timestamp(unit).to_numpy().astype(np.int64), _PER_SECOND[unit], dtype.time_zone)
    elif dtype in (narwhals.Float32, narwhals.Float64):
        numbers = series.to_numpy()
        if dtype == narwhals.Float32:  # by its own shortest digits, or 20.3 would be 20.299999237060547
            numbers = numbers.astype(np.float32).astype(str)
        distinct, places = np.unique(numbers.astype(float), return_inverse=True)
        cells = np.array(list(map(text_of, distinct.tolist())), object)[places].tolist()
    elif dtype.is_integer():
        cells = list(map(str, series.to_list()))
    else:
        values = series.to_list()
        types = set(map(type, values))
        if types.isdisjoint((list, dict, tuple, np.ndarray)):
            cells = list(map(str.strip if types == {str} else text_of, values))
        else:
            has_float32 = "Float32" in str(dtype)
            cells = [_nested_cell(value, has_float32) for value in values]
    return _among_nulls(cells, is_null)


def _nested_cell(value: Any, has_float32: bool) -> str:
    if isinstance(value, list) and value and all(type(item) is tuple and len(item) == 2 for item in value):
        value = dict(value)  # Arrow gives a map as its pairs
    return Nested.of(data) if isinstance(data := as_json_data(value, has_float32), list | dict) else text_of(value)


def _among_nulls(cells: list[str], is_null: Any) -> list[str]:
    if len(cells) == len(is_null):
        return cells
    filled = iter(cells)
    return ["" if null else next(filled) for null in is_null.tolist()]


def _time_cells(ticks: Ints, per_second: int, zone_name: str | None) -> list[str]:
    """Times as Python prints them. A column that is all midnights, with no zone, holds dates."""
    seconds, fractions = np.divmod(ticks, per_second)
    if seconds.min(initial=0) < _FIRST_SECOND or seconds.max(initial=0) > _LAST_SECOND:
        raise ValueError("a time lies outside the years 1 to 9999")
    if zone_name is None and not (fractions.any() or (seconds % DAY).any()):
        return list(np.datetime_as_string(seconds.astype("datetime64[s]"), "D").tolist())
    offsets = np.zeros_like(seconds) if zone_name is None else _offsets(seconds, _zone(zone_name))
    stamps = (seconds + offsets).astype("datetime64[s]").astype("S19")
    cells = b"\n".join(stamps.tolist()).decode().replace("T", " ").split("\n")
    if fractions.any():
        nanoseconds = (fractions * (10**9 // per_second)).tolist()
        cells = [
            f"{cell}.{part:09}".removesuffix("000") if part else cell
            for cell, part in zip(cells, nanoseconds, strict=True)
        ]
    if zone_name is None:
        return cells
    spelled = {
        offset: f"{'-' if offset < 0 else '+'}{abs(offset) // 3600:02}:{abs(offset) // 60 % 60:02}"
        for offset in set(offsets.tolist())
    }
    return [cell + spelled[offset] for cell, offset in zip(cells, offsets.tolist(), strict=True)]


def _zone(name: str) -> tzinfo:
    """Arrow is not asked, since on Windows it has no zone database. In UTC, an unknown zone's times are still right."""
    if fixed := _FIXED_OFFSET.fullmatch(name):
        return timezone(timedelta(hours=int(fixed[2]), minutes=int(fixed[3])) * (-1 if fixed[1] == "-" else 1))
    with contextlib.suppress(zoneinfo.ZoneInfoNotFoundError, ValueError, OSError):
        return zoneinfo.ZoneInfo(name)
    return UTC


def _offsets(seconds: Ints, zone: tzinfo) -> Ints:
    """Each time's offset from UTC, in seconds. The odd offsets from before standard time give way to UTC."""
    quarters, places = np.unique(seconds // _QUARTER_HOUR, return_inverse=True)
    epoch, offsets = datetime(1970, 1, 1, tzinfo=UTC), np.zeros(len(quarters), np.int64)
    for at, quarter in enumerate(quarters.tolist()):
        with contextlib.suppress(OverflowError):
            offset = (epoch + timedelta(seconds=quarter * _QUARTER_HOUR)).astimezone(zone).utcoffset()
            offsets[at] = offset.total_seconds() if offset else 0
    return np.where(offsets % _QUARTER_HOUR, 0, offsets)[places]


def period_cells(ordinals: Ints, is_null: Any, frequency: str) -> list[str]:
    """The periods of pandas, which it counts from the one of 1970. Each is spelled as itself, or else as its start."""
    unit, _, last = frequency.lstrip("0123456789").partition("-")
    counts = ordinals[~is_null]
    early = 11 - _MONTHS.index(last) if last in _MONTHS else 0  # months by which a fiscal year begins early
    if unit == "Q" and not early:
        return _among_nulls([f"{1970 + count // 4}Q{count % 4 + 1}" for count in counts.tolist()], is_null)
    if unit in ("Y", "A") and not early:
        starts = counts.astype("datetime64[Y]")
    elif unit in ("Y", "A", "Q", "M"):
        starts = (counts * {"M": 1, "Q": 3}.get(unit, 12) - early).astype("datetime64[M]")
    elif unit == "W":  # week 1 is the last to begin before 30 December 1969, if it ends on a Sunday
        starts = (7 * counts - 10 + (_WEEKDAYS.index(last or "SUN") + 1) % 7).astype("datetime64[D]")
    elif unit == "D":
        starts = counts.astype("datetime64[D]")
    elif unit == "B":
        starts = np.busday_offset(np.datetime64("1970-01-01"), counts)
    elif unit in _CLOCK_UNITS:
        ticks = counts.astype(f"datetime64[{_CLOCK_UNITS[unit]}]").astype("datetime64[ns]").astype(np.int64)
        return _among_nulls(_time_cells(ticks, _PER_SECOND["ns"], None), is_null)
    else:
        raise SemdbError(f"periods of the frequency '{frequency}' cannot be read; convert them with to_timestamp()")
    return _among_nulls(np.datetime_as_string(starts).tolist(), is_null)
