"""Weigh evidence"""

from semdb.language.engine import Engine
from semdb.language.parameters import Count
from semdb.language.registry import operator
from semdb.values import NOTHING, Superposition

# Learned rules give these operators thousands of kets for each question, so they work on arrays.


@operator("log-count", pure=True)
def log_count(engine: Engine, sp: Superposition) -> Superposition:
    """Replace each coefficient c by ln(1 + c), so that large counts do not swamp small ones.

    A negative coefficient shrinks in the same way, and stays negative.

    sa: log-count (|ant> + 2|bee> + 100|cat>)
    0.693|ant> + 1.099|bee> + 4.615|cat>
    """
    import numpy as np

    vocabulary = engine.context.vocabulary
    ids, counts = vocabulary.arrays(sp)
    return vocabulary.superposition(ids, np.copysign(np.log1p(np.abs(counts)), counts)) if sp else NOTHING


@operator("softmax", pure=True)
def softmax(engine: Engine, sp: Superposition, among: Count = 0) -> Superposition:
    """Turn the coefficients from scores into probabilities, and put the most likely ket first.

    A score that is higher by 1 makes a ket 2.718 times as likely. `among` is the total number of
    possible answers, if the input holds only some of them. The missing ones are taken to score 0, and
    take their share of the probability.

    sa: softmax (0|no> + 2|yes>)
    0.881|yes> + 0.119|no>
    sa: softmax[10] 2|ant>
    0.451|ant>
    """
    import numpy as np

    if not sp:
        return NOTHING
    vocabulary = engine.context.vocabulary
    ids, scores = vocabulary.arrays(sp)
    absent = max(among - len(ids), 0)
    highest = max(scores.max(), 0.0) if absent else scores.max()  # taken off, so that nothing overflows
    odds = np.exp(scores - highest)
    probabilities = odds / (odds.sum() + (absent * np.exp(-highest) if absent else 0.0))
    return vocabulary.ordered(vocabulary.superposition(ids, probabilities), -probabilities)
