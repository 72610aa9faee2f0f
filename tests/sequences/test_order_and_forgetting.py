"""Predictions and outlooks depend on what a model holds, and not on the order or the way in which it came there."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from semdb import SemdbError, SequenceModel

LINES = st.lists(st.lists(st.sampled_from("abcd"), min_size=1, max_size=5), min_size=1, max_size=12)


def learned(lines, forgotten=(), **options):
    model = SequenceModel(**options)
    model.learn_many([*forgotten, *lines])
    model.predict([])
    model.forget_many(forgotten)
    return model


def assert_same(one, other, prefix, step=1):
    ours, theirs = one.predict(prefix, step=step), other.predict(prefix, step=step)
    assert dict(ours) == pytest.approx(dict(theirs))
    assert list(one.predict(prefix, top=2)) == list(other.predict(prefix, top=2))


def outlook_of(model, prefix):
    outlook = model.outlook(prefix)
    return outlook.rest, list(outlook.outcomes.items()), outlook.because["rest"][:2]


@settings(max_examples=25, deadline=None, derandomize=True)
@given(LINES, st.lists(st.lists(st.sampled_from("dzy"), min_size=1, max_size=3), max_size=3), st.randoms())
def test_guesses_outlooks_and_draws_are_the_same(lines, forgotten, draw):
    one, other = learned(lines * 3), learned(draw.sample(lines * 3, 3 * len(lines)), forgotten)
    for prefix in ["a"], ["z"], lines[0][:2]:
        assert_same(one, other, prefix)
        assert outlook_of(one, prefix) == outlook_of(other, prefix)
    assert one.generate(seed=1, longest=8) == other.generate(seed=1, longest=8)


def test_steps_ahead_follow_the_same_unlikely_ways():
    draw = random.Random(0)
    lines = [["s", f"rare{number}", draw.choice("xyz")] for number in range(400)]
    assert_same(learned(lines), learned(lines[::-1]), "s", step=2)


def test_the_nearest_of_two_equally_near_numbers():
    lines = [[10, 100], [14, 200]]
    assert learned(lines, encoder="number 5").read_as([12]) == learned(lines[::-1], encoder="number 5").read_as([12])


def test_a_context_that_had_many_followers_until_some_were_forgotten():
    lines, forgotten = [["s", f"w{number}"] for number in range(200)], [["s", f"x{number}"] for number in range(60)]
    model = learned(lines, forgotten)
    model.database.run("unlearn[forecast-weights] |sequence: forecast>")  # a small change does not refit them
    assert_same(model, learned(lines), "s")


def test_a_forgotten_event_has_no_chance_to_ask_about():
    with pytest.raises(SemdbError, match="no learned case has the event 'z'"):
        learned(["a b"], ["a z"]).outlook("a", events=["z"])
