"""The temporal memory's settings and current activity, in the form that its kernels take."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from semdb.htm.sdr import Indices
from semdb.htm.synapses import padded

STEPS, COLUMNS, ACTIVE, WINNERS, BURSTING, MATCHING = range(6)  # places in Activity.counts
INACTIVE, UNMATCHED, PREDICTED = -3, -2, -1  # in Activity.roles; from 0 up, the best matching segment
FIRING, WINNER = 1, 3  # in Activity.states; a winner fires too
BLOCK = 128  # segments' counts are searched this many at a time


class MemoryParameters(NamedTuple):
    """The settings, with permanences in fixed point."""

    cells_per_column: int
    activation_threshold: int
    matching_threshold: int
    new_synapses: int
    initial: int
    connected: int
    increment: int
    decrement: int
    punishment: int
    review_period: int  # unconnected segments take their punishment in a lump, at about one step in this many
    seed: int


class Activity(NamedTuple):
    """What the last step left. `counts` says how much of each list is in use."""

    counts: NDArray[np.int64]
    active: Indices
    winners: Indices
    bursting: Indices
    states: NDArray[np.uint8]  # of each cell: 0, FIRING or WINNER
    matching: Indices  # the segments that predict; within a step, also those that merely match
    connected: NDArray[np.uint8]  # each segment's connected synapses from active cells
    # Working space, with no meaning between steps:
    matches: NDArray[np.uint8]  # each segment's synapses from active cells, connected or not
    reached: NDArray[np.uint8]  # which segments of one block have reached a threshold
    groups: Indices  # the first segment of each run of eight in which some segment has reached it
    roles: Indices
    marks: NDArray[np.uint8]
    chosen: Indices  # the winner of each bursting column
    candidates: Indices


def new_activity(columns: int, cells: int) -> Activity:
    """Make the activity of a memory that has seen nothing."""
    return Activity(
        counts=np.zeros(6, np.int64),
        active=np.zeros(cells + 1, np.int32),
        winners=np.zeros(cells + 1, np.int32),
        bursting=np.zeros(columns, np.int32),
        states=np.zeros(cells, np.uint8),
        matching=np.zeros(0, np.int32),
        connected=np.zeros(0, np.uint8),
        matches=np.zeros(0, np.uint8),
        reached=np.zeros(BLOCK, np.uint8),
        groups=np.zeros(0, np.int32),
        roles=np.full(columns, INACTIVE, np.int32),
        marks=np.zeros(cells, np.uint8),
        chosen=np.zeros(columns, np.int32),
        candidates=np.zeros(cells + 1, np.int32),
    )


def with_room(now: Activity, rows: int) -> Activity:
    """Return the same activity with room for `rows` segments, and for a last block to overhang them."""
    by_segment = ("matching", "connected", "matches", "groups")
    return now._replace(**{name: padded(getattr(now, name), rows + BLOCK) for name in by_segment})
