"""The pipeline, and the parts at its end."""

import copy
import math
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from semdb import SemdbError, htm
from semdb.htm import SDR, AnomalyLikelihood, Classifier, NumberPredictor, Pipeline

LEVEL = htm.ScalarEncoder(-2, 2)


def test_a_wave_is_forecast_and_a_break_in_it_is_unlikely():
    pipeline, wave = Pipeline(LEVEL, steps=[1, 5]), [math.sin(step * math.pi / 10) for step in range(1200)]
    outcomes = [pipeline.compute(value) for value in wave]
    for steps in (1, 5):
        errors = [abs(outcomes[step - steps].predictions[steps] - wave[step]) for step in range(1000, 1200)]
        assert sum(errors) / 200 < 0.05
    assert pipeline.compute(1.9).anomaly > 0.8
    assert pipeline.compute(-1.9).likelihood > 0.9999 > max(outcome.likelihood for outcome in outcomes[600:])


@pytest.mark.parametrize("predictor", [None, {"kind": "classifier"}])
def test_symbols_are_predicted_in_context(predictor):
    lines = ["boys eat many cakes".split(), "girls eat many pies".split()]
    pipeline = Pipeline(htm.CategoryEncoder(lines[0] + lines[1]), predictor=predictor)
    guesses = []
    for line in lines * 60:
        pipeline.reset()
        guesses.append([pipeline.compute(word) for word in line][2].predictions[1])
    assert guesses[-2]["cakes"] > 0.9 < guesses[-1]["pies"]


def test_a_refused_value_changes_nothing_and_learning_off_learns_nothing():
    pipeline = Pipeline(htm.RecordEncoder({"time": htm.DateEncoder(), "level": LEVEL}))
    rows = [{"time": f"2024-01-{day}", "level": day % 3} for day in range(1, 30)]
    for row in rows:
        pipeline.compute(row)
    twin = copy.copy(pipeline)
    for bad in ({"time": "2024-01-01"}, {"time": "2024-01-01", "level": math.nan}, 7):
        with pytest.raises(SemdbError, match=r"level|time"):
            pipeline.compute(bad)
    assert pipeline.compute(rows[0]) == twin.compute(rows[0])
    passes = []
    for _ in range(2):
        pipeline.reset()
        passes.append([pipeline.compute(row, learn=False).predictions for row in rows])
    assert passes[0] == passes[1]


@pytest.mark.parametrize(
    ("encoder", "options", "message"),
    [
        (htm.RecordEncoder({"a": LEVEL, "b": LEVEL}), {}, "say which field"),
        (htm.RecordEncoder({"power": LEVEL}), {"predict": "powr"}, "did you mean 'power'"),
        (htm.DateEncoder(), {}, r"steps=\[\]"),
        (LEVEL, {"pooler": htm.SpatialPooler(7)}, "input_size must be 400"),
        (LEVEL, {"pooler": {"active_columns": 5}}, "never reach"),
        (LEVEL, {"memory": {"punishmnt": 0}}, "did you mean 'punishment'"),
        (LEVEL, {"memory": 3}, "mapping"),
        (LEVEL, {"predictor": {"kind": "classifier"}}, "use a number-predictor"),
        (LEVEL, {"predictor": {"steps": 5}}, "leave it out"),
        (LEVEL, {"pooler": {"stimulus_threshold": 22}}, "never reach"),
        (htm.RecordEncoder({"time": htm.DateEncoder()}), {}, "cannot predict any field"),
        ({"level": LEVEL}, {}, "expected an encoder"),
        (LEVEL, {"steps": 0}, "steps must be"),
    ],
)
def test_parts_that_do_not_fit_are_named(encoder, options, message):
    with pytest.raises(SemdbError, match=message):
        Pipeline(encoder, **options)


def test_small_values_on_a_log_scale_are_forecast_as_well_as_large_ones():
    pipeline, values = Pipeline(htm.LogEncoder(1, 1e6, clip=True)), [1000, 1e6, 0, 10, 3] * 60
    forecasts = [pipeline.compute(value).predictions[1] for value in values]
    assert forecasts[-6:-1] == pytest.approx([1000, 1e6, 1, 10, 3], rel=0.1)


def test_spellings_of_one_word_are_predicted_as_one():
    words = htm.WordEncoder()
    words.learn("the cat sat")
    pipeline = Pipeline(words)
    for word in ["Cat", "cat.", "CAT"] * 10:
        pipeline.reset()
        shares = pipeline.compute("the").predictions[1]
        pipeline.compute(word)
    assert shares == {"cat": 1}


@pytest.mark.parametrize("stray", [1e9, -1e9])
def test_a_stray_value_is_soon_forgotten_and_a_real_leap_is_followed(stray):
    pipeline, wave = Pipeline(htm.HashScalarEncoder(1)), [10, 20, 40, 80]
    forecasts = [pipeline.compute(value).predictions[1] for value in wave * 30 + [stray] + wave * 20]
    assert forecasts[-5:-1] == pytest.approx(wave, abs=3)
    higher = [value + 1000 for value in wave]
    forecasts = [pipeline.compute(value).predictions[1] for value in higher * 50]
    assert forecasts[-5:-1] == pytest.approx(higher, abs=10)


def test_a_pipeline_may_predict_nothing():
    assert copy.copy(Pipeline(htm.DateEncoder(), steps=[])).compute("2024-01-01").predictions == {}


def test_a_classifier_looks_past_the_bits_that_labels_share():
    shared, classifier = SDR(200, range(100)), Classifier(200)
    assert classifier.predict(shared) == {}
    cases = [(shared.subsample(20, n) | SDR(200, range(100 + n % 7 * 10, 110 + n % 7 * 10)), n % 7) for n in range(700)]
    for bits, label in cases[:600]:
        classifier.learn(bits, label)
    for bits, label in cases[600:]:
        shares = classifier.predict(bits)
        assert (next(iter(shares)), shares[label] > 0.8, sum(shares.values())) == (label, True, pytest.approx(1))


@settings(max_examples=30)
@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1, max_size=30))
def test_any_numbers_leave_a_predictor_within_their_range_and_fit_to_save(values):
    predictor = NumberPredictor(16, steps=0)
    for step, value in enumerate(values):
        predictor.learn(SDR.random(16, 6, step), value)
    assert min(values) <= copy.copy(predictor).predict(SDR(16, range(16))) <= max(values)


def test_likelihood_allows_for_how_noisy_a_stream_is():
    def after_a_rise(usual):
        chance, likelihood = random.Random(0), AnomalyLikelihood()
        answers = [likelihood.compute(chance.uniform(0, usual)) for _ in range(1000)]
        assert set(answers[:400]) == {0.5}
        return [likelihood.compute(0.5) for _ in range(10)][-1]

    assert after_a_rise(0.1) > 0.9999 > 0.8 > after_a_rise(1)


def test_a_pooler_that_is_given_an_increment_has_the_usual_settings_of_one_that_learns():
    pooler = Pipeline(LEVEL, pooler={"increment": 0.02}).pooler
    assert pooler.settings() == htm.SpatialPooler(LEVEL.size, increment=0.02).settings()
