import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from semdb import SemdbError, SequenceModel

LINES = st.lists(st.lists(st.sampled_from("abcd"), min_size=1, max_size=4), max_size=6)


def model_of(lines):
    model = SequenceModel(on_bits=20)
    model.learn_many(lines)
    return model


@settings(max_examples=30)
@given(LINES, LINES)
def test_what_stays_is_as_if_it_was_learned_alone(kept, forgotten):
    model, alone = model_of(forgotten + kept), model_of(kept)
    model.predict([])
    model.forget_many(forgotten)
    assert sorted(model.vocabulary) == sorted(alone.vocabulary)
    for token in "abcd":
        assert dict(model.predict([token])) == pytest.approx(dict(alone.predict([token])))
        assert dict(model.database.run(f"step-1 |{token}>").flatten()) == pytest.approx(dict(alone.recall([token])))


def test_a_line_is_forgotten_no_more_often_than_it_was_learned():
    model = model_of(["a b", "a b c"])
    before = model.database.dump()
    with pytest.raises(SemdbError, match="cannot forget 'a b'"):
        model.forget_many(["a b", "a b"])
    assert model.database.dump() == before
