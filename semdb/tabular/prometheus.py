"""What Prometheus's HTTP API answers to a query, as a table of timestamp, series and value."""

import json
import re
from collections.abc import Iterator
from typing import Any

from semdb.errors import SemdbError
from semdb.tabular.sheet import Numbered, Sheet

ANSWER = re.compile(rb'\s*\{(?:.{0,400}"resultType"\s*:|\s*"status"\s*:\s*"error".{0,400}"errorType")', re.DOTALL)
_RESULT = re.compile(r'\{\s*"resultType"\s*:\s*"(?:matrix|vector)"\s*,\s*"result"\s*:')


def is_answer(data: Any) -> bool:
    """Whole, or only its `data`."""
    if not isinstance(data, dict):
        return False
    inner = data.get("data", data)
    return {"status", "errorType"} <= data.keys() or (
        isinstance(inner, dict) and {"resultType", "result"} <= inner.keys()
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


def answer_sheet(answer: dict[str, Any], name: str) -> Sheet:
    """The samples of all series, oldest first."""
    if "errorType" in answer:
        raise SemdbError(f"{name} holds an error from Prometheus: {answer.get('error') or answer['errorType']}")
    try:
        rows = [row for series in answer.get("data", answer)["result"] for row in _samples(series)]
        rows.sort(key=lambda row: float(row[0]))
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise SemdbError(f"{name} is an answer from Prometheus, but not with series of [time, value] pairs") from error
    if not rows:
        raise SemdbError(f"{name} is an answer from Prometheus with no samples: the query matched nothing")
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
