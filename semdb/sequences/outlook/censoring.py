"""Counting open cases as far as they go, by the estimator of Kaplan and Meier (1958)."""

import numpy as np

from semdb.sequences import tuning
from semdb.sequences.data.log import Flags
from semdb.values.vectors import Floats


def kaplan_meier(seconds: Floats, is_known: Flags) -> Floats:
    """A weight for each time. One that is not known is only a lower bound, and shares its weight among the longer ones.

    So every weight is 1 if all the times are known. The longest time keeps its weight even if it is not known.
    Weights are limited, or one very old case would stand for nearly all the open ones. What is over the limit stays
    with the lower bounds, since otherwise the quickest cases would decide where most are open.
    """
    if is_known.all():
        return np.ones(len(seconds))
    order = np.lexsort((~is_known, seconds))
    passes_on = ~is_known[order]
    passes_on[-1] = False
    longer = np.arange(len(order))[::-1]
    weights = np.empty(len(order))
    weights[order] = np.cumprod(1 + passes_on / np.maximum(longer, 1)) * ~passes_on
    excess = np.maximum(weights - tuning.MOST_WAIT_WEIGHT, 0)
    weights += ~is_known * excess.sum() / (~is_known).sum() - excess
    return weights
