"""Fitting a gate to a corpus: the sample, and what each rule says there. `gate.py` has the descent."""

from semdb.sequences import tuning
from semdb.sequences.data.sampling import sample_positions
from semdb.sequences.predict import gate
from semdb.sequences.predict.likeness import Likeness
from semdb.sequences.predict.mixture import predict_positions
from semdb.sequences.predict.predictor import SequencePredictor
from semdb.values.vectors import Floats


def fitted_factors(likeness: Likeness) -> Floats:
    """The factors that best predict an even sample of the learned positions, each from all of the others."""
    predictor = SequencePredictor(likeness, gate.USUAL.factors, stated=[])
    positions, counts = sample_positions(likeness.corpus.variants, predictor.affordable(tuning.GATE_SAMPLE))
    predict_positions.for_work(counts.sum() * 1e-4)  # a model with so many repeats will be asked much, so compile now
    features = predictor.run(likeness.learned_variants(), positions, leave_one_out=True, features=True).features
    return gate.fit(features, counts.astype(float))
