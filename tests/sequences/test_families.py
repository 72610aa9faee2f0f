"""An example of the rule that each family gives. A new family needs one here."""

import pytest

from semdb import SequenceModel
from semdb.sequences.data.families import FAMILIES

PREFIX = "a b c d e f g h i j k l j k"
LINES = [f"{PREFIX} l", f"{PREFIX} m", "x y k j l", "z j z l"]

# What the family's rule says of "l" after PREFIX, in a model of LINES.
EXAMPLES = {
    "anything": "after anything: l, 5 of 43",
    "last 1": "after ... k: l, 3 of 5",
    "last 2": "after ... j k: l, 3 of 4",
    "last 3": "after ... l j k: l, 1 of 2",
    "last 4": "after ... k l j k: l, 1 of 2",
    "last 5": "after ... j k l j k: l, 1 of 2",
    "last 6": "after ... i j k l j k: l, 1 of 2",
    "last 8": "after ... g h i j k l j k: l, 1 of 2",
    "last 12": "after ... c d e f g h i j k l j k: l, 1 of 2",
    "whole": "after (start) ... c d e f g h i j k l j k: l, 1 of 2",
    "x_": "after ... j _: l, 4 of 6",
    "x__": "after ... l _ _: l, 1 of 2",
    "x___": "after ... k _ _ _: l, 1 of 2",
    "x____": "after ... j _ _ _ _: l, 1 of 2",
    "x_x": "after ... l _ k: l, 1 of 2",
    "xx_": "after ... l j _: l, 1 of 2",
    "x__x": "after ... k _ _ k: l, 1 of 2",
    "set of 2": "after ... j k in any order: l, 4 of 5",
    "set of 3": "after ... l j k in any order: l, 1 of 8",
    "set of 5": "after the last 5 being j k l in any order: l, 1 of 3",
    "set of 128": "after just a b c d e f g h i j k l in any order: l, 1 of 7",
    "own 0": "after anything, earlier in this sequence: l, 1 of 14",
    "own 1": "after ... k, earlier in this sequence: l, 1 of 1",
    "own 2": "after ... j k, earlier in this sequence: l, 1 of 1",
}


@pytest.fixture(scope="module")
def rules():
    model = SequenceModel()
    model.learn_many(LINES)
    [guess] = [guess for guess in model.explain(PREFIX, top=None).guesses if guess.token == "l"]
    return [part.rule for part in guess.parts]


@pytest.mark.parametrize("name", FAMILIES)
def test_the_rule_of_a_family(name, rules):
    assert EXAMPLES[name] in rules
