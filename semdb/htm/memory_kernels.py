"""The temporal memory's step.

No result depends on the order of the index, which differs after loading: ties go to the lower segment,
and each random choice is a hash of the step and of the segment that it is for.
"""

import numpy as np

from semdb.htm.activity import (
    ACTIVE,
    BURSTING,
    COLUMNS,
    FIRING,
    INACTIVE,
    MATCHING,
    PREDICTED,
    STEPS,
    UNMATCHED,
    WINNER,
    WINNERS,
    Activity,
    MemoryParameters,
)
from semdb.htm.checks import FULL_PERMANENCE
from semdb.htm.dendrites import match, predict
from semdb.htm.hashing import below, mix
from semdb.htm.sdr import Indices
from semdb.htm.synapses import (
    INDEX_FULL,
    Synapses,
    add_credit,
    add_segment,
    flip_connection,
    length_of,
    link,
    remove_segment,
    remove_synapse,
)
from semdb.jit import inlined, kernel

_WINS, _TAKEN = 1, 2  # in Activity.marks


@kernel
def step(store: Synapses, now: Activity, rules: MemoryParameters, columns: Indices, learn: bool) -> int:
    """Activate `columns`, learn, predict unless the index has filled up, and return how many burst."""
    stream = mix(rules.seed, now.counts[STEPS])
    for index in range(len(columns)):
        now.roles[columns[index]] = UNMATCHED
    punishes = learn and rules.punishment > 0
    reviews = punishes and below(stream, rules.review_period) == 0
    predicted = _mark_predicted(store, now, rules)
    if now.counts[ACTIVE] and (reviews or predicted < len(columns)):  # after a reset, the counts are stale
        match(store, now, rules)
    correct = _judge_segments(store, now, rules, punishes, reviews)
    learners = _choose_winners(store, now, rules, columns, correct)
    if learn:
        _learn(store, now, rules, learners, stream)
        now.counts[STEPS] += 1
    _activate_cells(store, now, rules, columns)
    if not store.status[INDEX_FULL]:
        predict(store, now, rules)
    return int(now.counts[BURSTING])


@inlined
def _mark_predicted(store: Synapses, now: Activity, rules: MemoryParameters) -> int:
    """Mark the cells that were predicted in active columns, and return how many columns have one."""
    predicted = 0
    for index in range(now.counts[MATCHING]):
        cell = store.cells[now.matching[index]]
        column = np.uint32(cell) // np.uint32(rules.cells_per_column)
        if now.roles[column] != INACTIVE:
            predicted += now.roles[column] == UNMATCHED
            now.roles[column] = PREDICTED
            now.marks[cell] |= _WINS
    return predicted


@inlined
def _judge_segments(store: Synapses, now: Activity, rules: MemoryParameters, punishes: bool, reviews: bool) -> int:
    """Find the best match of each column that will burst, and punish wrong predictions.

    The segments that predicted correctly move to the front of `now.matching`; return how many.
    """
    correct = 0
    for index in range(now.counts[MATCHING]):
        segment = now.matching[index]
        column = np.uint32(store.cells[segment]) // np.uint32(rules.cells_per_column)
        role = now.roles[column]
        predicted = now.connected[segment] >= rules.activation_threshold
        if role == INACTIVE:
            if (punishes if predicted else reviews) and _in_own_context(store, now, rules, segment):
                _punish(store, now, rules, segment, predicted)
        elif predicted:
            now.matching[correct] = segment
            correct += 1
        elif role == UNMATCHED or (role >= 0 and _matches_better(now, segment, role)):
            now.roles[column] = segment
    return correct


@inlined
def _punish(store: Synapses, now: Activity, rules: MemoryParameters, segment: int, predicted: bool) -> None:
    """Weaken a segment that predicted wrongly, or that a review found matching wrongly and with no credit left.

    Without reviews, transitions that were seen once would pile up on the commonest contexts, slow every visit
    to them, and in the end connect by chance.
    """
    if predicted:  # it keeps its credit, since each of several true branches is wrong more often than right
        _adapt(store, now, rules, segment, -rules.punishment, 0)
    elif store.credits[segment]:
        add_credit(store, segment, -1)
    else:
        _adapt(store, now, rules, segment, -rules.punishment * rules.review_period, 0)
    if store.lengths[segment] < rules.matching_threshold:  # it can never match again
        remove_segment(store, segment)


@inlined
def _in_own_context(store: Synapses, now: Activity, rules: MemoryParameters, segment: int) -> bool:
    """A burst sets off guesses from every context, and punishing those would undo what they have learned."""
    spare = length_of(store, segment) - rules.matching_threshold
    for slot in range(store.lengths[segment]):
        spare -= now.states[np.uint32(store.sources[segment, slot])] != WINNER
        if spare < 0:
            return False
    return True


@inlined
def _matches_better(now: Activity, segment: int, rival: int) -> bool:
    lead: int = np.int64(now.matches[segment]) - now.matches[rival]
    return lead > 0 or (lead == 0 and segment < rival)


@inlined
def _choose_winners(store: Synapses, now: Activity, rules: MemoryParameters, columns: Indices, learners: int) -> int:
    """Pick a cell in each bursting column, adding its best match to the segments that will learn."""
    repeats = len(columns) == now.counts[COLUMNS]
    for index in range(len(columns)):
        repeats = repeats and _previous_winner(now, rules, columns[index]) >= 0
    bursting = 0
    for index in range(len(columns)):
        column = columns[index]
        role = now.roles[column]
        if role == PREDICTED:
            continue
        if not now.counts[ACTIVE]:  # every sequence starts on the same cells, so a start is one context
            winner = _last_living_cell(store, rules, column)
        elif role == UNMATCHED:
            # A column that merely stays on keeps its cell, or slow inputs would use up a cell a step.
            # An exact repeat does move on, so that the two Cs of "C C G" are told apart.
            winner = -1 if repeats else _previous_winner(now, rules, column)
            if winner < 0:
                winner = _least_used_cell(store, rules, column)
        else:
            winner = store.cells[role]
            now.matching[learners] = role
            learners += 1
        now.marks[winner] |= store.alive[winner]  # _WINS, unless the whole column is dead
        now.bursting[bursting] = column
        now.chosen[bursting] = winner
        bursting += 1
    now.counts[BURSTING] = bursting
    return learners


@inlined
def _previous_winner(now: Activity, rules: MemoryParameters, column: int) -> int:
    """Return a cell of `column` that won at the previous step, or -1."""
    first, winner = column * rules.cells_per_column, -1
    states = now.states[first : first + rules.cells_per_column]
    for cell in range(len(states)):
        winner = max(winner, first + cell if states[cell] == WINNER else -1)
    return winner


@inlined
def _last_living_cell(store: Synapses, rules: MemoryParameters, column: int) -> int:
    first = column * rules.cells_per_column
    cell = first + rules.cells_per_column - 1
    while cell > first and not store.alive[cell]:
        cell -= 1
    return cell


@inlined
def _least_used_cell(store: Synapses, rules: MemoryParameters, column: int) -> int:
    """Ties go to the first cell, not a random one, so that like inputs settle on like cells sooner."""
    winner = first = column * rules.cells_per_column
    for cell in range(first + 1, first + rules.cells_per_column):
        if store.alive[cell] and (store.owned[cell] < store.owned[winner] or not store.alive[winner]):
            winner = cell
        if not store.owned[winner] and store.alive[winner]:
            break
    return winner


@inlined
def _learn(store: Synapses, now: Activity, rules: MemoryParameters, learners: int, stream: int) -> None:
    """Reinforce the segments that were right; only then add new ones, which may evict others."""
    for index in range(learners):
        segment = now.matching[index]
        add_credit(store, segment, 1)
        missing = rules.new_synapses - _reinforce(store, now, rules, segment)
        if missing > 0:
            _grow(store, now, rules, segment, missing, mix(stream, segment))
    if now.counts[WINNERS] >= rules.matching_threshold:  # with fewer, a new segment could never match
        for index in range(now.counts[BURSTING]):
            if now.roles[now.bursting[index]] == UNMATCHED and store.alive[now.chosen[index]]:
                segment = add_segment(store, now.chosen[index])
                _grow(store, now, rules, segment, rules.new_synapses, mix(stream, segment))


@inlined
def _reinforce(store: Synapses, now: Activity, rules: MemoryParameters, segment: int) -> int:
    """Adapt a segment that was right, and return how many of its synapses were active."""
    length = length_of(store, segment)
    if now.connected[segment] < length:
        return _adapt(store, now, rules, segment, rules.increment, -rules.decrement)
    permanences = store.permanences[segment]  # all are active and connected, so their sources need not be read
    for slot in range(length):
        permanences[slot] = min(permanences[slot] + rules.increment, FULL_PERMANENCE)
    return length


@inlined
def _adapt(store: Synapses, now: Activity, rules: MemoryParameters, segment: int, if_active: int, if_not: int) -> int:
    """Change each permanence by whether its source was active, remove those that reach 0, and count the active."""
    sources, permanences, count = store.sources[segment], store.permanences[segment], 0
    for slot in range(length_of(store, segment) - 1, -1, -1):
        old = permanences[np.uint32(slot)]
        active = np.int64(now.states[np.uint32(sources[np.uint32(slot)])] & FIRING)
        count += int(active)
        new = min(old + if_not + active * (if_active - if_not), FULL_PERMANENCE)
        permanences[np.uint32(slot)] = new
        if new <= 0:
            remove_synapse(store, segment, slot)
        elif (old >= rules.connected) != (new >= rules.connected):
            flip_connection(store, segment, slot)
    return count


@kernel
def _grow(store: Synapses, now: Activity, rules: MemoryParameters, segment: int, wanted: int, stream: int) -> None:
    """Add synapses from a random choice of the previous winners that the segment does not have yet."""
    sources, marks, candidates = store.sources[segment], now.marks, now.candidates
    for slot in range(store.lengths[segment]):
        marks[sources[slot]] |= _TAKEN
    left = 0
    for index in range(now.counts[WINNERS]):
        candidates[left] = now.winners[index]
        left += not marks[now.winners[index]] & _TAKEN
    for slot in range(store.lengths[segment]):
        marks[sources[slot]] &= _WINS
    for draw in range(min(wanted, left)):
        if store.lengths[segment] == len(sources):
            remove_synapse(store, segment, _weakest_idle_synapse(store, now, segment))
        pick, slot = below(mix(stream, draw), left), length_of(store, segment)
        sources[slot] = candidates[pick]
        store.permanences[segment, slot] = rules.initial
        store.lengths[segment] = slot + 1
        link(store, segment, slot, rules.connected)
        left -= 1
        candidates[pick] = candidates[left]


@inlined
def _weakest_idle_synapse(store: Synapses, now: Activity, segment: int) -> int:
    weakest, least = 0, FULL_PERMANENCE + 1
    for slot in range(store.sources.shape[1]):
        if not now.states[store.sources[segment, slot]] and store.permanences[segment, slot] < least:
            weakest, least = slot, store.permanences[segment, slot]
    return weakest


@inlined
def _activate_cells(store: Synapses, now: Activity, rules: MemoryParameters, columns: Indices) -> None:
    """Replace the previous step's cells with the marked winners, and every living cell of a bursting column."""
    for index in range(now.counts[ACTIVE]):
        now.states[np.uint32(now.active[index])] = 0
    active, winners = np.uint64(0), np.uint64(0)
    for index in range(len(columns)):
        column = columns[index]
        firing_cells = now.marks if now.roles[column] == PREDICTED else store.alive
        now.roles[column] = INACTIVE
        first = np.uint64(column * rules.cells_per_column)
        for cell in range(first, first + np.uint64(rules.cells_per_column)):
            now.active[active] = cell  # always written, kept only if counted
            active += firing_cells[cell]
    for place in range(active):
        firing = np.uint32(now.active[place])
        wins = now.marks[firing]
        now.marks[firing] = 0
        now.states[firing] = wins * WINNER | FIRING
        now.winners[winners] = firing
        winners += wins
    now.counts[COLUMNS], now.counts[ACTIVE], now.counts[WINNERS] = len(columns), active, winners
