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
