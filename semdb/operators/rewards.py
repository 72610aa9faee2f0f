"""Learn from rewards"""

from math import isclose

from semdb.errors import SemdbError
from semdb.language.engine import Engine
from semdb.language.parameters import Positive
from semdb.language.registry import operator
from semdb.operators.common import number_of
from semdb.values import Sequence, Superposition, fresh
from semdb.values.labels import is_general
from semdb.values.limits import check_size
from semdb.values.numbers import short_form

_BEST_STEP = "best-step"


@operator("q-learn")
def q_learn(engine: Engine, value: Sequence, passes: Positive, rate: float, discount: float, op: str) -> Sequence:
    """Use Q-learning to work out which moves between states lead to the most reward.

    `op` gives the states to which each state can move, and `reward` gives what is earned on arriving in
    a state. The input holds the states at which a walk ends.

    Each of the `passes` updates every move once, so nothing is random. `rate` is the learning rate, and
    `discount` is the factor by which a reward shrinks for each step that it lies ahead. Neither can be
    above 1.

    Three operators are stored. `Q |a to b>` is the worth of a move, and `norm-Q` is the same as a
    percentage of the largest. `best-step` is the best move from each state, which `q-walk` follows.

    sa: door |hall> => |cellar> + |kitchen>
    sa: door |kitchen> => |hall> + |garden>
    sa: reward |garden> => |10>
    sa: q-learn[100,1,0.5,door] |garden>
    |q-learn>
    sa: Q |hall to kitchen>
    |5>
    """
    if not (0 < rate <= 1 and 0 <= discount <= 1):
        raise SemdbError("q-learn needs a rate above 0 and a discount of 0 or more, and neither above 1")
    ends = value.flatten()
    moves = {state: found.flatten() for state, found in engine.values_of(op) if any(found) and not is_general(state)}
    worth = {state: dict.fromkeys(onward, 0.0) for state, onward in moves.items()}
    reached = dict.fromkeys(state for onward in worth.values() for state in onward)
    rewards = {state: float(number_of(engine.ask("reward", state).first()[0]) or 0) for state in reached}
    future = dict.fromkeys(reached, 0.0)  # the worth of a state's best move; nothing follows an end
    for _ in range(passes):
        settled = True
        engine.spend(3 * sum(map(len, worth.values())) + 1)
        for state, onward in worth.items():
            for to, old in onward.items():
                onward[to] = old + rate * (rewards[to] + discount * future[to] - old)
                settled = settled and isclose(onward[to], old, rel_tol=1e-14)
            future[state] = 0.0 if state in ends else max(onward.values())
        if settled:
            break
    largest = max((abs(q) for onward in worth.values() for q in onward.values()), default=0.0) or 1.0
    engine.context.unlearn_many((_BEST_STEP,), {*worth, *reached, *ends})
    for state, onward in worth.items():
        for to, q in onward.items():
            engine.learn("Q", f"{state} to {to}", fresh(short_form(q)))
            engine.learn("norm-Q", f"{state} to {to}", fresh(short_form(q / largest * 100)))
        if state not in ends:
            engine.learn(_BEST_STEP, state, fresh(max(onward, key=onward.__getitem__)))
    return fresh("q-learn")


@operator("q-walk")
def q_walk(engine: Engine, sp: Superposition) -> Sequence:
    """Walk from the input state along the best moves that `q-learn` found, and give the states as a sequence.

    The walk stops at a state that has no `best-step`, or before it would visit a state twice.

    sa: door |hall> => |cellar> + |kitchen>
    sa: door |kitchen> => |hall> + |garden>
    sa: reward |garden> => |10>
    sa: q-learn[100,1,0.5,door] |garden>
    |q-learn>
    sa: q-walk |hall>
    |hall> . |kitchen> . |garden>
    """
    states: list[str] = []
    for state in sp:
        walk: dict[str, None] = {}
        while state and state not in walk:
            walk[state] = None
            check_size(len(states) + len(walk))
            state = engine.ask(_BEST_STEP, state).first()[0]
        states += walk
    return Sequence(states)
