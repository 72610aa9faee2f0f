"""The temporal memory's distal segments, and the index from each cell to the synapses that it feeds."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from semdb.htm.sdr import Indices
from semdb.jit import inlined, kernel

MAX_SEGMENTS = 2**23
MAX_WIDTH = 255
MAX_CREDIT = 31
_LEAST_ROOM = 24  # a new list has room for one context's synapses

# An index entry is: segment << 8 | the synapse's slot in the segment's row.
SEGMENT_SHIFT = 8
SLOT = 255

START, CONNECTED, LENGTH, ROOM = range(4)  # columns of Synapses.lists
ROWS_USED, HAND, ENTRIES_USED, INDEX_FULL, CREDITED = range(5)  # places in Synapses.status


class Synapses(NamedTuple):
    """A segment is a row; one of length 0 is vacant. Everything after `alive` can be derived."""

    status: NDArray[np.int64]
    cells: Indices  # the cell that each segment belongs to
    lengths: NDArray[np.uint8]
    credits: NDArray[np.uint8]  # earned by being right; a segment with any is not evicted
    sources: Indices  # [segment, slot]: the presynaptic cell
    permanences: NDArray[np.int16]  # [segment, slot]
    alive: NDArray[np.uint8]  # [cell]: 0 once it is removed
    places: Indices  # [segment, slot]: where the synapse is in its source's list
    owned: Indices  # segments on each cell
    lists: Indices  # [cell]: its stretch of `entries`, of which the first CONNECTED are the connected synapses
    entries: NDArray[np.uint32]


def new_store(cells: int, rows: int, width: int) -> Synapses:
    """Make an empty store."""
    return Synapses(
        status=np.zeros(5, np.int64),
        cells=np.zeros(rows, np.int32),
        lengths=np.zeros(rows, np.uint8),
        credits=np.zeros(rows, np.uint8),
        sources=np.zeros((rows, width), np.int32),
        permanences=np.zeros((rows, width), np.int16),
        alive=np.ones(cells, np.uint8),
        places=np.zeros((rows, width), np.int32),
        owned=np.zeros(cells, np.int32),
        lists=np.zeros((cells, 4), np.int32),
        entries=np.zeros(0, np.uint32),
    )


def with_rows(store: Synapses, rows: int) -> Synapses:
    """Return the same store with room for `rows` segments."""
    by_segment = ("cells", "lengths", "credits", "sources", "permanences", "places")
    return store._replace(**{name: padded(getattr(store, name), rows) for name in by_segment})


def padded(array: NDArray[Any], rows: int) -> NDArray[Any]:
    """Lengthen an array with zeros, which take no memory until they are written."""
    longer = np.zeros((rows, *array.shape[1:]), array.dtype)
    longer[: len(array)] = array
    return longer


def reindexed(store: Synapses, connected: int, when_full: int) -> Synapses:
    """Return the same store with a fresh index, which has room to grow to about `when_full` synapses.

    Lists that outgrow their place move and never shrink, so under churn they scatter and each step misses the
    processor's cache more often. A full store therefore gets little room, and is soon packed again.
    """
    synapses = int(store.lengths.sum(dtype=np.int64))
    first_lists = _LEAST_ROOM * min(len(store.lists), 2**16)
    room = min(4 * synapses, 2 * max(synapses, when_full))
    store = store._replace(entries=np.zeros(room + first_lists, np.uint32))
    _build_index(store, connected)
    return store


@kernel
def _build_index(store: Synapses, connected: int) -> None:
    lists = store.lists
    for cell in range(len(lists)):
        lists[cell, CONNECTED] = lists[cell, LENGTH] = lists[cell, ROOM] = 0
    for segment in range(store.status[ROWS_USED]):
        for slot in range(store.lengths[segment]):
            lists[store.sources[segment, slot], ROOM] += 1
    used = 0
    for cell in range(len(lists)):
        lists[cell, START] = used
        lists[cell, ROOM] += lists[cell, ROOM] // 2
        used += lists[cell, ROOM]
    store.status[ENTRIES_USED] = used
    store.status[INDEX_FULL] = store.status[CREDITED] = 0
    for segment in range(store.status[ROWS_USED]):
        store.status[CREDITED] += store.credits[segment] > 0
        for slot in range(store.lengths[segment]):
            link(store, segment, slot, connected)


@inlined
def length_of(store: Synapses, segment: int) -> int:
    """Widened, since with the compiler off a byte's arithmetic would wrap round."""
    return np.int64(store.lengths[segment])  # type: ignore[return-value]


@inlined
def link(store: Synapses, segment: int, slot: int, connected: int) -> None:
    """Index a synapse. A full list moves to the end; if there is no room, the index is left for rebuilding."""
    source, lists, entries = store.sources[segment, slot], store.lists, store.entries
    length = lists[source, LENGTH]
    if length == lists[source, ROOM]:
        old, new, room = lists[source, START], store.status[ENTRIES_USED], length + length // 2 + _LEAST_ROOM
        if new + room > len(entries):
            store.status[INDEX_FULL] = 1
            return
        for place in range(length):
            entries[new + place] = entries[old + place]
        lists[source, START], lists[source, ROOM] = new, room
        store.status[ENTRIES_USED] += room
    entries[lists[source, START] + length] = segment << SEGMENT_SHIFT | slot
    store.places[segment, slot] = length
    lists[source, LENGTH] = length + 1
    if store.permanences[segment, slot] >= connected:
        flip_connection(store, segment, slot)


@inlined
def _move(store: Synapses, segment: int, slot: int, place: int) -> None:
    """Swap a synapse with the one at `place` in their source's list."""
    start, old = store.lists[store.sources[segment, slot], START], store.places[segment, slot]
    other = store.entries[start + place]
    store.entries[start + old] = other
    store.places[other >> SEGMENT_SHIFT, other & SLOT] = old
    store.entries[start + place] = segment << SEGMENT_SHIFT | slot
    store.places[segment, slot] = place


@inlined
def flip_connection(store: Synapses, segment: int, slot: int) -> None:
    """Move a synapse into the connected part of its list, or out of it."""
    if not store.status[INDEX_FULL]:
        source = store.sources[segment, slot]
        border = store.lists[source, CONNECTED]
        leaving = store.places[segment, slot] < border
        _move(store, segment, slot, border - leaving)
        store.lists[source, CONNECTED] = border - 1 if leaving else border + 1


@inlined
def remove_synapse(store: Synapses, segment: int, slot: int) -> None:
    """The last of the source's list, and the last of the row, move into the gaps."""
    last = length_of(store, segment) - 1
    if not store.status[INDEX_FULL]:
        source = store.sources[segment, slot]
        if store.places[segment, slot] < store.lists[source, CONNECTED]:
            flip_connection(store, segment, slot)
        store.lists[source, LENGTH] -= 1
        _move(store, segment, slot, store.lists[source, LENGTH])
        if slot != last:
            store.entries[store.lists[store.sources[segment, last], START] + store.places[segment, last]] ^= last ^ slot
    store.sources[segment, slot] = store.sources[segment, last]
    store.permanences[segment, slot] = store.permanences[segment, last]
    store.places[segment, slot] = store.places[segment, last]
    store.lengths[segment] = last


@inlined
def add_credit(store: Synapses, segment: int, change: int) -> None:
    """Change a segment's credit, within its bounds, and keep count of the segments that have any."""
    old: int = np.int64(store.credits[segment])  # type: ignore[assignment]
    new = min(max(old + change, 0), MAX_CREDIT)
    store.credits[segment] = new
    store.status[CREDITED] += np.int64(new > 0) - np.int64(old > 0)


@inlined
def remove_segment(store: Synapses, segment: int) -> None:
    """Vacate a row."""
    for slot in range(length_of(store, segment) - 1, -1, -1):
        remove_synapse(store, segment, slot)
    add_credit(store, segment, -MAX_CREDIT)
    store.owned[store.cells[segment]] -= 1


@inlined
def add_segment(store: Synapses, cell: int) -> int:
    """Give `cell` a row. In a full store a hand sweeps round to a row that has no credit.

    The hand takes a credit from each row that it passes, but only while most rows have some. So no amount of noise
    evicts what has been right, and half of the store is always open to what is new.
    """
    segment: int = store.status[ROWS_USED]
    if segment < len(store.cells):
        store.status[ROWS_USED] += 1
    else:
        segment = store.status[HAND]
        while store.credits[segment]:
            if 2 * store.status[CREDITED] > len(store.cells):
                add_credit(store, segment, -1)
            segment = (segment + 1) % len(store.cells)
        store.status[HAND] = (segment + 1) % len(store.cells)
        if store.lengths[segment]:
            remove_segment(store, segment)
    store.cells[segment] = cell
    store.owned[cell] += 1
    return segment
