"""What Prometheus's HTTP API answers to a query, as a table of timestamp, series and value."""

import json
import re
from typing import Any

from semdb.errors import SemdbError
from semdb.tabular.sheet import Numbered, Sheet

ANSWER = re.compile(rb'\s*\{(?:.{0,400}"resultType"\s*:|\s*"status"\s*:\s*"error".{0,400}"errorType")', re.DOTALL)


def is_answer(data: Any) -> bool:
    if not isinstance(data, dict) or "status" not in data:
        return False
    return "errorType" in data or (isinstance(data.get("data"), dict) and "resultType" in data["data"])


def answer_sheet(answer: dict[str, Any], name: str) -> Sheet:
    """The samples of all series, oldest first."""
    if "errorType" in answer:
        raise SemdbError(f"{name} holds an error from Prometheus: {answer.get('error') or answer['errorType']}")
    try:
        rows = [row for series in answer["data"]["result"] for row in _samples(series)]
        rows.sort(key=lambda row: float(row[0]))
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise SemdbError(f"{name} is an answer from Prometheus, but not with series of [time, value] pairs") from error
    sheet = Sheet(name, ["timestamp", "series", "value"], lambda: Numbered(enumerate(rows, 1)), unit="sample")
    sheet.keys = [1]
    return sheet.take_sample()


def _samples(series: dict[str, Any]) -> list[list[str]]:
    labels = dict(series["metric"])
    metric = labels.pop("__name__", None) or ""
    pairs = ",".join(f"{label}={json.dumps(text, ensure_ascii=False)}" for label, text in sorted(labels.items()))
    name = metric if metric and not pairs else f"{metric}{{{pairs}}}"
    samples = series["values"] if "values" in series else [series["value"]]
    return [[str(time), name, str(value)] for time, value in samples]
