"""Fitting a gate to a model: the samples of positions, and what each rule says there. `gate.py` has the descent.

The families on events are fitted first and alone, since many questions come with no attributes. Those on attributes
are then fitted to add to them.
"""

from collections.abc import Callable

import numpy as np

from semdb.sequences import tuning
from semdb.sequences.data.families import COUNT, FAMILIES
from semdb.sequences.data.log import NO_CASES, Log
from semdb.sequences.data.sampling import sample_positions
from semdb.sequences.predict.arrays import NO_RULE
from semdb.sequences.predict.gate import MUTED, USUAL, Gate, Sample, best_factors, family_names, is_on_similar_tokens
from semdb.sequences.predict.history import latest_begun, thinned
from semdb.sequences.predict.likeness import Likeness
from semdb.sequences.predict.mixture import PROBABILITY, predict_positions
from semdb.sequences.predict.predictor import SequencePredictor
from semdb.values.vectors import Floats


def fitted(gate: Gate, likeness: Likeness, cases: Log, with_open_cases: Callable[[], Likeness]) -> Gate:
    """The gate of a model with this corpus and these cases: the given one if it is up to date, or else a new fit.

    `with_open_cases` gives the corpus in which the open cases count too, as they do in the rules on attributes.
    """
    has_new_codes = likeness.similar_depth and gate.fitted_to and not any(map(is_on_similar_tokens, gate.factors))
    if gate.is_stale or has_new_codes:
        is_enough = likeness.corpus.size >= tuning.FEWEST_TO_FIT
        gate = Gate(_event_factors(likeness), fitted_to=likeness.corpus.size) if is_enough else USUAL
    on_attributes = family_names(cases)[COUNT:]
    if gate.fitted_to and not gate.factors.keys() >= set(on_attributes):
        factors = _attribute_factors(gate, on_attributes, with_open_cases(), cases)
        gate = gate._replace(factors=factors | dict(gate.factors))
    return gate


def _event_factors(likeness: Likeness) -> dict[str, Floats]:
    """The factors that best predict an even sample of the learned positions, each from all of the others."""
    predictor = SequencePredictor(likeness, USUAL, [], NO_CASES)
    positions, counts = sample_positions(likeness.corpus.variants, predictor.affordable(tuning.GATE_SAMPLE))
    predict_positions.for_work(counts.sum() * 1e-4)  # a model with so many repeats will be asked much, so compile now
    rows, features = [], []
    for fold in likeness.folds(positions):
        rows.append(fold.rows)
        features.append(predictor.run(fold.query, positions[fold.rows], leave_one_out=True, features=True).features)
    all_features = features[0] if len(features) == 1 else np.concatenate(features)
    factors = best_factors(USUAL.rows(FAMILIES), Sample(all_features, counts[np.concatenate(rows)].astype(float)))
    named = zip(FAMILIES, factors, strict=True)
    return {name: row for name, row in named if likeness.similar_depth or not is_on_similar_tokens(name)}


def _attribute_factors(gate: Gate, families: list[str], likeness: Likeness, cases: Log) -> dict[str, Floats]:
    """The factors with which rules that are counted on the earlier cases best predict the latest ones.

    Leaving out one position at a time would trust attributes too much, as staff and products change. Leaving
    out the open cases would fit to the quick ones alone, since few of the latest cases have had time to end.
    """
    history = latest_begun(cases, np.arange(len(cases)))
    cut = len(history) - int(len(history) * tuning.ATTRIBUTE_HELD_OUT)
    earlier, latest = history.take(range(cut)), history.take(range(cut, len(history)))
    muted = Gate({**gate.factors, **dict.fromkeys(families, MUTED)})  # so the probabilities are those by events
    predictor = SequencePredictor(likeness, muted, [], earlier)
    positions = np.setdiff1d(np.arange(1, len(latest.tokens)), latest.open_ends())
    counts = predictor.attribute_rules.met_at(latest, positions)
    meets_a_rule = (counts.met != NO_RULE).any(axis=1)
    rows = thinned(np.flatnonzero(meets_a_rule), predictor.affordable(tuning.ATTRIBUTE_SAMPLE))
    query = likeness.query(latest.words, latest.tokens)
    answers = predictor.run(query, positions[rows], leave_one_out=True, features=True, met=counts.at_rows(rows))
    sample = Sample(answers.features[:, COUNT:], np.ones(len(rows)), answers.sums[:, PROBABILITY].astype(np.float32))
    return dict(zip(families, best_factors(USUAL.rows(families), sample), strict=True))
