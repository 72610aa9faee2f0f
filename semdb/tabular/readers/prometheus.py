"""What Prometheus's HTTP API answers to a query, as a table of timestamp, series and value."""

import json
import re
from collections.abc import Iterator
from typing import Any

from semdb.errors import SemdbError, counted, listed
from semdb.tabular.numbers import Number
from semdb.tabular.request import Request
from semdb.tabular.sheet import Numbered, Sheet

ANSWER = re.compile(rb'\s*\{(?:.{0,400}"resultType"\s*:|\s*"status"\s*:\s*"error".{0,400}"errorType")', re.DOTALL)
_RESULT = re.compile(r'\{\s*"resultType"\s*:\s*"(?:matrix|vector|scalar)"\s*,\s*"result"\s*:')


class NoSamples(SemdbError):
    """The answer is sound, but the query matched nothing."""


def is_answer(data: Any) -> bool:
    """Whole, or only its `data`."""
    if not isinstance(data, dict):
        return False
    inner = data.get("data", data)
    return {"status", "errorType"} <= data.keys() or (
        isinstance(inner, dict)
        and "result" in inner
        and inner.get("resultType") in ("matrix", "vector", "scalar", "string")
    )


def refuse_within(text: str, name: str) -> None:
    """Read as any other text or JSON, an answer would give nonsense, and no alarm."""
    if _RESULT.search(text):
        raise _not_alone(name)


def refusing(blocks: Iterator[str], name: str) -> Iterator[str]:
    for block in blocks:
        refuse_within(block, name)
        yield block


def one_answer(chunks: Iterator[bytes], name: str) -> bytes:
    """A loop that sends one answer after another never ends, so it is refused at the second."""
    kept, answers = [], 0
    for chunk in chunks:
        kept.append(chunk)
        if (answers := answers + len(_RESULT.findall(chunk.decode("latin-1")))) > 1:
            raise _not_alone(name)
    return b"".join(kept)


def _not_alone(name: str) -> SemdbError:
    return SemdbError(
        f"{name} holds an answer from Prometheus among other text or other answers; "
        "give one alone, as `curl -sS` prints it"
    )


def answer_sheet(answer: dict[str, Any], request: Request) -> Sheet:
    """The samples of all series, oldest first. The server's warnings are passed on, as they tell of missing data."""
    name = request.name
    request.options.refuse_all_but(["encoding"], f"{name} is an answer from Prometheus")
    for member in ("warnings", "infos"):
        for remark in remarks if isinstance(remarks := answer.get(member), list) else ():
            request.tell(f"Prometheus says: {remark}")
    if "errorType" in answer:
        raise SemdbError(f"{name} holds an error from Prometheus: {answer.get('error') or answer['errorType']}")
    try:
        data = answer.get("data", answer)
        is_one_sample = data["resultType"] in ("scalar", "string")
        all_series = [{"metric": {}, "value": data["result"]}] if is_one_sample else data["result"]
        rows = sorted((row for series in all_series for row in _samples(series)), key=lambda row: float(row[0]))
        histograms = {_series_name(series): count for series in all_series if (count := _histograms(series))}
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise SemdbError(f"{name} is an answer from Prometheus, but not with series of [time, value] pairs") from error
    if histograms:
        left_out = f"{counted(sum(histograms.values()), 'histogram')} of {listed(histograms)}"
        way_out = "query a number, as histogram_quantile() and histogram_count() give"
        if not rows:
            raise SemdbError(f"{name} holds only {left_out}; {way_out}")
        request.tell(f"left out {left_out}; {way_out}")
    if not rows:
        raise NoSamples(f"{name} is an answer from Prometheus with no samples: the query matched nothing")
    sheet = Sheet(request, ["timestamp", "series", "value"], lambda: Numbered(enumerate(rows, 1)), unit="sample")
    sheet.keys = [1]
    return sheet.take_sample()


def _series_name(series: dict[str, Any]) -> str:
    labels = dict(series["metric"])
    metric = labels.pop("__name__", None) or ""
    pairs = ",".join(f"{label}={json.dumps(text, ensure_ascii=False)}" for label, text in sorted(labels.items()))
    return metric if metric and not pairs else f"{metric}{{{pairs}}}"


def _histograms(series: dict[str, Any]) -> int:
    return len(series.get("histograms", ())) + ("histogram" in series)


def _samples(series: dict[str, Any]) -> list[list[str]]:
    name = _series_name(series)
    samples = series["values"] if "values" in series else [] if _histograms(series) else [series["value"]]
    return [[Number(time), name, Number(value)] for time, value in samples]
