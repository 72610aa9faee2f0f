"""Fitting a gate to a corpus: the sample, and what each rule says there. `gate.py` has the descent."""

from semdb.sequences import tuning
from semdb.sequences.data.families import FAMILIES
from semdb.sequences.data.log import Log
from semdb.sequences.data.sampling import sample_positions
from semdb.sequences.predict.gate import USUAL, Gate, fit
from semdb.sequences.predict.likeness import Likeness
from semdb.sequences.predict.mixture import predict_positions
from semdb.sequences.predict.predictor import SequencePredictor


def fitted(gate: Gate, likeness: Likeness, cases: Log) -> Gate:
    """The gate of a model with this corpus and these cases: the given one if it is up to date, or else a new fit."""
    if not gate.is_stale:
        return gate
    if likeness.corpus.size < tuning.FEWEST_TO_FIT:
        return USUAL
    predictor = SequencePredictor(likeness, USUAL, [], cases)
    positions, counts = sample_positions(likeness.corpus.variants, predictor.affordable(tuning.GATE_SAMPLE))
    predict_positions.for_work(counts.sum() * 1e-4)  # a model with so many repeats will be asked much, so compile now
    features = predictor.run(likeness.learned_variants(), positions, leave_one_out=True, features=True).features
    return Gate(dict(zip(FAMILIES, fit(features, counts.astype(float)), strict=True)), likeness.corpus.size)
