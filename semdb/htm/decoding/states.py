"""A memory with learning off as a finite automaton. A state is the set of cells that it predicts."""

import heapq
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field

from semdb.htm.decoding import tuning
from semdb.htm.decoding.vocabulary import Vocabulary
from semdb.htm.decoding.wiring import NO_CELLS, Wiring
from semdb.values.vectors import Ints


@dataclass(slots=True)
class State:
    """What the memory expects in one state, and where inputs lead it. Inputs and states are given by number."""

    predicted: Ints  # cells
    permanence: float  # the mean of the synapses behind the prediction
    expected: list[int]
    moves: dict[int, int] = field(default_factory=dict)  # by input. Any other input leads where its burst does


class Automaton:
    """The states that a memory reaches by a burst, and then by inputs that it expects wholly or in part.

    A memory may have very many states. The search follows the likeliest moves first, and stops after about
    `most_moves`. `is_whole` tells whether none were left, and `work` how many it tried.
    """

    def __init__(self, wiring: Wiring, vocabulary: Vocabulary, most_moves: int) -> None:
        self._wiring, self._vocabulary = wiring, vocabulary
        self.states: list[State] = []
        self._numbers: dict[bytes, int] = {}  # of states, by their cells
        self._known_moves: dict[tuple[int, bytes], int] = {}  # by the input, and its cells that were predicted
        self._waiting: list[tuple[float, int, list[int]]] = []  # a heap of minus a chance, a state, and inputs to try

        self.after_burst = [self._move(NO_CELLS, given, 1.0) for given in range(len(vocabulary.inputs))]
        # An input's burst sets off every segment that its cells can. If that predicts nothing, no context will.
        leads_on = [len(self.states[number].predicted) >= wiring.threshold for number in self.after_burst]
        moves = 0
        while self._waiting and moves < most_moves:
            minus_chance, number, inputs = heapq.heappop(self._waiting)
            state = self.states[number]
            inputs = [given for given in inputs if leads_on[given]]
            state.moves |= {given: self._move(state.predicted, given, -minus_chance) for given in inputs}
            moves += len(inputs)
        self.is_whole = not self._waiting
        self.work = len(self.after_burst) + moves

    def _move(self, predicted: Ints, given: int, chance: float) -> int:
        """The number of the state that an input leads to, when these cells are predicted."""
        wiring, columns = self._wiring, self._vocabulary.inputs[given].columns
        right = wiring.cells_in(predicted, columns)
        key = given, right.tobytes()
        if key not in self._known_moves:
            self._known_moves[key] = self._state_of(wiring.firing(wiring.activate(right, columns)), chance)
        return self._known_moves[key]

    def _state_of(self, segments: Ints, chance: float) -> int:
        """The number of the state in which these segments fire. A new state's moves join those that wait."""
        wiring, vocabulary = self._wiring, self._vocabulary
        predicted = wiring.predicted_by(segments)
        number = self._numbers.setdefault(predicted.tobytes(), len(self.states))
        if number < len(self.states):
            return number
        expected, partly_expected = vocabulary.expected_among(wiring.columns_of(predicted))
        permanence = float(wiring.permanences[segments].sum()) / max(len(segments), 1)
        self.states.append(State(predicted, permanence, expected))
        if expected:
            heapq.heappush(self._waiting, (-chance / len(expected), number, expected))
        chance_of_surprise = chance * tuning.SURPRISE_CHANCE / len(vocabulary.inputs)
        if partly_expected and chance_of_surprise >= tuning.LEAST_CHANCE and not vocabulary.has_ranges:
            heapq.heappush(self._waiting, (-chance_of_surprise, number, partly_expected))
        return number

    def classes(self) -> list[int]:
        """A number for each state, shared by those that no inputs can tell apart. This is Moore's algorithm."""
        classes = _numbered((tuple(state.expected), *state.moves) for state in self.states)
        while True:
            pairs = zip(classes, self.states, strict=True)
            finer = _numbered((own, *(classes[move] for move in state.moves.values())) for own, state in pairs)
            if finer == classes:
                return classes
            classes = finer


def _numbered(keys: Iterable[Hashable]) -> list[int]:
    """The same number for equal keys."""
    numbers: dict[Hashable, int] = {}
    return [numbers.setdefault(key, len(numbers)) for key in keys]
