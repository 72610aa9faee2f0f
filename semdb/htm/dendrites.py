"""Which of a temporal memory's segments the active cells set off."""

import numpy as np
from numpy.typing import NDArray

from semdb.htm.activity import ACTIVE, BLOCK, MATCHING, Activity, MemoryParameters
from semdb.htm.synapses import CONNECTED, LENGTH, ROWS_USED, SEGMENT_SHIFT, START, Synapses
from semdb.jit import inlined, kernel


@kernel
def predict(store: Synapses, now: Activity, rules: MemoryParameters) -> None:
    """List the segments with enough connected synapses from active cells."""
    connected = now.connected
    for segment in range(store.status[ROWS_USED]):
        connected[segment] = 0
    _count(store, now, True, connected)
    _list_segments(store, now, connected, rules.activation_threshold)


@inlined
def match(store: Synapses, now: Activity, rules: MemoryParameters) -> None:
    """After `predict`, list those with enough synapses of either kind. Most steps can do without."""
    matches, connected = now.matches, now.connected
    for segment in range(store.status[ROWS_USED]):
        matches[segment] = connected[segment]
    _count(store, now, False, matches)
    _list_segments(store, now, matches, rules.matching_threshold)


@inlined
def _count(store: Synapses, now: Activity, connected: bool, totals: NDArray[np.uint8]) -> None:
    """Add each segment's connected, or unconnected, synapses from active cells to its total."""
    entries, cells, count = store.entries, now.candidates, np.uint64(0)
    for index in range(now.counts[ACTIVE]):  # many cells of a burst have no such synapse
        begin, end = _stretch(store, now.active[index], connected)
        cells[count] = now.active[index]
        count += np.uint64(begin < end)
    # Touching every list first lets their cache misses overlap, where the loop below would wait for each.
    touched = 0
    for cell in cells[:count]:
        begin, end = _stretch(store, cell, connected)
        touched ^= entries[begin] ^ entries[end - np.uint64(1)]
    cells[count] = touched  # keeps the compiler from dropping that loop
    for cell in cells[:count]:
        begin, end = _stretch(store, cell, connected)
        for place in range(begin, end):
            totals[entries[place] >> SEGMENT_SHIFT] += 1


@inlined
def _stretch(store: Synapses, cell: int, connected: bool) -> tuple[np.uint64, np.uint64]:
    row = store.lists[np.uint32(cell)]
    begin, end = (0, np.int64(row[CONNECTED])) if connected else (np.int64(row[CONNECTED]), np.int64(row[LENGTH]))
    return np.uint64(row[START] + begin), np.uint64(row[START] + end)


@inlined
def _list_segments(store: Synapses, now: Activity, totals: NDArray[np.uint8], threshold: int) -> None:
    """Vector instructions pass over the many blocks with nothing in them faster than `_count` could test."""
    found, least = np.uint64(0), np.uint8(threshold)
    groups, filled = now.groups, np.uint64(0)
    flags, words = now.reached, now.reached.view(np.uint64)
    for first in range(0, store.status[ROWS_USED], BLOCK):
        block = totals[first : first + BLOCK]
        reached = False
        for place in range(len(block)):
            reached |= block[place] >= least
        if not reached:
            continue
        for place in range(len(block)):
            flags[place] = block[place] >= least
        for word in range(len(words)):  # eight segments at a time, with no branch to mispredict
            groups[filled] = first + 8 * word  # always written, kept only if counted
            filled += np.uint64(words[word] != 0)
    for group in groups[:filled]:
        for offset in range(8):
            segment = np.uint32(group + offset)
            now.matching[found] = segment
            found += np.uint64(totals[segment] >= least)
    now.counts[MATCHING] = found
