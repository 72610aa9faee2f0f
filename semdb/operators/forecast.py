"""Prediction"""

import math
from itertools import product

from semdb.errors import SemdbError
from semdb.language.engine import Engine
from semdb.language.parameters import Positive
from semdb.language.registry import operator
from semdb.language.token_codes import token_codes
from semdb.operators.common import positive
from semdb.values import Sequence, Superposition
from semdb.values.sequence import sequence_of
from semdb.values.superposition import adopt

_MOST_PREFIXES = 10_000


@operator("forecast")
def forecast(engine: Engine, value: Sequence, top: Positive | None = None, step: Positive = 1) -> Superposition:
    """The likeliest words `step` places after the input, by the learned sequences, with their probabilities.

    The input is the line so far, and need not have been seen. An element with several kets mixes their
    forecasts. For a column of a table, give it a name: `next |*> #=> forecast[3] |_self>`.

    sa: encode |hot> => |1> + |2>
    sa: encode |tea> => |3> + |4>
    sa: then |n1> => |1: 0> + |2: 1>
    sa: pattern |n2> => then |n1>
    sa: then |n2> => |3: 1> + |4: 1>
    sa: clean forecast[1] (|very> . |hot>)
    |tea>
    """
    from semdb.store.backoff import UNKNOWN
    from semdb.store.forecaster import forecaster_of, likeliest

    forecaster = forecaster_of(engine.context)
    trie = forecaster.trie
    if not len(trie):
        raise SemdbError("forecast needs learned sequences; load a model that `semdb learn DATA -o MODEL` made")
    if codes := token_codes(engine.context):
        value = sequence_of([sp.relabelled(codes.nearest) for sp in map(positive, value)])
    choices = [(sp / sp.total() if sp else sp).items() for sp in map(positive, value)]
    if math.prod(map(len, choices)) > _MOST_PREFIXES:
        raise SemdbError(f"forecast can mix at most {_MOST_PREFIXES:,} prefixes")
    mixed = forecaster.base[:-1] * 0
    for kets in product(*choices):
        prefix = [trie.word_ids.get(label, UNKNOWN) for label, _ in kets]
        odds = forecaster.ahead(prefix, step)
        mixed += odds * (math.prod(share for _, share in kets) / (odds.sum() or 1))
    return adopt({trie.words[token]: share for token, share in likeliest(mixed, top)})
