"""Upgrades the stored state of an HTM part to today's version of the format.

To change what a part stores, or to add a setting whose default changes its behaviour, raise `VERSION` and add a step.
"""

import numpy as np

from semdb.archive import State
from semdb.errors import SemdbError

VERSION = 2


def upgraded(state: State) -> State:
    """Return a part's state as this release would have written it. The given state is not changed."""
    if state["version"] > VERSION:
        raise SemdbError(f"the part has format version {state['version']}, so upgrade semdb")
    if state["version"] == 1:
        state = _from_version_1(state)
    return state


def _from_version_1(state: State) -> State:
    """Both 0.1.0 and 0.2.0 wrote version 1. In it, two things are optional, since only 0.2.0 had them."""
    settings, learned = state["settings"], state["learned"]
    if settings["kind"] == "number-predictor":
        settings = {"method": "median"} | settings
    if settings["kind"] == "memory":
        learned = {"removed_cells": np.zeros(0, np.int32)} | learned
    return {"version": 2, "settings": settings, "learned": learned}
