"""Every part of semdb takes a count in the same way."""

import numpy as np
import pytest

import semdb
from semdb.htm import SDR
from semdb.streams import Detector
from semdb.views import view


def guesses(top):
    model = semdb.SequenceModel()
    model.learn("a b c d")
    return len(model.predict("a", top=top))


COUNTS = {
    "top": guesses,
    "steps of a model": lambda count: semdb.SequenceModel(steps=count).settings.steps,
    "steps of a detector": lambda count: Detector(steps=count).steps,
    "size": lambda count: SDR(count).size,
}


@pytest.mark.parametrize("given", [2, 2.0, np.int64(2)])
@pytest.mark.parametrize("name", COUNTS)
def test_a_whole_number_may_be_of_any_type(name, given):
    assert type(found := COUNTS[name](given)) is int
    assert found == 2


@pytest.mark.parametrize("given", [0, 2.5, True, "2", float("nan"), float("inf")])
@pytest.mark.parametrize("take", [*COUNTS.values(), lambda count: view(["a b"], page="htm", passes=count)])
def test_anything_else_is_refused_in_the_same_words(take, given):
    with pytest.raises(semdb.SemdbError, match=r"must be a whole number (from 1 to|of 1 or more)"):
        take(given)
