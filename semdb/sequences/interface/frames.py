"""Answers as a data frame of the kind that was given: pandas, Polars or Arrow."""

from typing import Any

import narwhals

from semdb.sequences.data.log import Log
from semdb.sequences.interface.rows import Row
from semdb.tabular.cells import text_of


def as_frame(rows: list[Row], given: Any, log: Log) -> Any:
    """A row for each case `log` in the `given` frame. The ids keep their type, so that the two can be joined."""
    is_pandas = hasattr(given, "reset_index")
    if is_pandas and log.source.columns["case"] not in map(str, given.columns):
        given = given.reset_index(allow_duplicates=True)
        given = given.loc[:, ~given.columns.duplicated()]
    table = narwhals.from_native(given)
    table = table.collect() if isinstance(table, narwhals.LazyFrame) else table
    columns: dict[str, Any] = {name: [row[name] for row in rows] for name in rows[0]}
    if not is_pandas:  # the others have no column of dicts
        columns = {name: list(map(_listed, cells)) for name, cells in columns.items()}
    answer = narwhals.from_dict(columns, backend=table.implementation)
    if (ids := _ids(table, log)) is not None:
        answer = narwhals.concat([ids, answer.drop("case")], how="horizontal")
    return answer.to_native()


def _ids(table: Any, log: Log) -> Any:
    """A frame of the cases' ids, unless they are made of several columns."""
    names = [name for name in table.columns if str(name) == log.source.columns["case"]]
    if not names:
        return None
    ids = table.get_column(names[0]).drop_nulls().unique().alias("case")
    rows = {text_of(value): row for row, value in enumerate(ids.to_list())}
    if not rows.keys() >= set(log.names):
        return None
    return narwhals.maybe_reset_index(ids[[rows[name] for name in log.names]].to_frame())


def _listed(cell: Any) -> Any:
    return [{"event": event, "probability": share} for event, share in cell.items()] if isinstance(cell, dict) else cell
