"""A detector that version 1 saved. It kept each column's latest 4,096 rows, from which this one learns anew."""

from typing import Any

import numpy as np

from semdb.archive import State
from semdb.htm.checks import stored_array


def remembered(kind: str, state: State) -> list[Any]:
    """A channel's latest values or labels, oldest first."""
    if kind == "category":
        labels = {code: label for label, code in state["codes"]}
        return [labels[code] for code in state["history"][::-1].tolist()]
    history = stored_array(state["forecaster"], "history", np.float64, (None,), -np.inf, np.inf)
    rows, size = state["rows"] + state["missed"], len(history) // 2  # a ring, newest first, held twice over
    newest = -(rows - 1) % size
    return list((state["origin"] + history[newest : newest + min(rows, size)][::-1]).tolist())


def upgraded_headings(found: list[str], today: list[str]) -> list[str]:
    """Return the headings of a file of results as this release would have written them.

    0.1.0 had no `incident` or `expected` columns, so an input column of such a name was not yet `input_...`.
    The file has no version of its own, but its input columns are those between the timestamp and the score.
    """
    if "anomaly_score" not in found:
        return found
    score = found.index("anomaly_score")
    inputs = [f"input_{name}" if name != "value" and f"input_{name}" in today else name for name in found[1:score]]
    return [found[0], *inputs, *found[score:]] if score else found
