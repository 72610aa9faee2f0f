"""Sources whose cells have types: data frames, Parquet and workbooks. Each cell becomes its plain text."""

import io
import warnings
from typing import Any

from semdb.errors import SemdbError, listed
from semdb.tabular.sheet import Numbered, Sheet


def frame_sheet(frame: Any, name: str) -> Sheet:
    import narwhals

    if hasattr(frame, "reset_index"):  # pandas keeps names and times there
        is_data = any(frame.index.names) or frame.index.dtype.kind not in "iu"
        frame = frame.reset_index(drop=not is_data or frame.index.name in list(frame.columns))
    try:
        table = narwhals.from_native(frame)
        table = table.collect() if isinstance(table, narwhals.LazyFrame) else table
    except (TypeError, ValueError) as error:
        raise SemdbError(f"{name} cannot be read: {error}") from error
    columns = []
    for series in table.iter_columns():
        cells = map(
            text_of, series.cast(narwhals.String).to_list() if series.dtype == narwhals.Datetime else series.to_list()
        )
        columns.append(["" if null else cell for cell, null in zip(cells, series.is_null().to_list(), strict=True)])
    names = list(map(str, table.columns))
    return Sheet(
        name, names, lambda: Numbered(enumerate(map(list, zip(*columns, strict=True)), 1)), unit="row"
    ).take_sample()


def parquet_sheet(data: bytes, name: str) -> Sheet:
    try:
        import pyarrow
        from pyarrow import parquet
    except ImportError as missing:
        raise SemdbError("reading Parquet needs pyarrow: pip install pyarrow") from missing
    try:
        table = parquet.ParquetFile(io.BytesIO(data)).read()
    except (pyarrow.ArrowException, OSError) as error:
        raise SemdbError(f"{name} is not Parquet, or is cut short: {error}") from error
    return frame_sheet(table, name)


def workbook_grid(data: bytes, name: str, sheet: str | None) -> list[list[str]]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # of defaults that do not matter
            book = CalamineWorkbook.from_filelike(io.BytesIO(data))
            filled = [title for title in book.sheet_names if title == sheet or book.get_sheet_by_name(title).end]
            if sheet not in filled and (sheet or len(filled) > 1):
                raise SemdbError(f"{name}: which sheet holds the rows? Name one of {listed(filled)} with --sheet")
            rows = book.get_sheet_by_name(sheet or filled[0]).to_python(skip_empty_area=False) if filled else []
    except CalamineError as error:
        raise SemdbError(f"{name} is not a table or a workbook that can be read: {error}") from error
    grid = [[text_of(cell).strip() for cell in row] for row in rows]
    margin = min((next(at for at, cell in enumerate(row) if cell) for row in grid if any(row)), default=0)
    return [row[margin:] for row in grid]


def text_of(cell: Any) -> str:
    if type(cell) is str:
        return cell
    if isinstance(cell, bool):
        return "yes" if cell else "no"
    if isinstance(cell, float):
        return "" if cell != cell else str(int(cell)) if cell.is_integer() and abs(cell) < 1e16 else repr(float(cell))
    return "" if cell is None else str(cell)
