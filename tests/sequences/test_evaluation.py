import math

import pytest

from semdb import SemdbError, SequenceModel


@pytest.fixture
def model():
    model = SequenceModel()
    model.learn_many(["a x b"] * 6 + ["c x d"] * 4)
    return model


def test_beats_the_baseline_where_context_matters(model):
    result = model.evaluate(["a x b", "c x d"])
    assert (result.model.top_1, result.baseline.top_1, result.baseline.top_3) == (1, 0.75, 1)
    assert 1 < result.model.perplexity < result.baseline.perplexity


def test_figures_are_those_of_predict(model):
    result = model.evaluate(["a x d", "x new b"])
    shares = [model.predict(prefix)[token] for prefix, token in [("a", "x"), ("a x", "d"), ("x new", "b")]]
    assert (result.tokens, result.unknown) == (4, 1)
    assert result.model.perplexity == pytest.approx(math.prod(shares) ** (-1 / 3))


@pytest.mark.parametrize(("lines", "cause"), [(["a", "x"], "no sequence has a second"), (["p q"], "none of the 1")])
def test_nothing_to_measure(model, lines, cause):
    with pytest.raises(SemdbError, match=cause):
        model.evaluate(lines)
