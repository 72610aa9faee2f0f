"""An example of the rule that each family gives. A new family needs one here."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from semdb import SequenceModel
from semdb.sequences.data.families import FAMILIES

PREFIX = "a b c d e f g h i j k l j k"
LINES = [f"{PREFIX} l", f"{PREFIX} m", "x y k j l", "z j z l"]
FAR_CUE = [f"z {PREFIX} l", f"z {PREFIX[2:]} m"]  # only the token 14 places back tells these apart
ALIKE = "a b c d e f g h i j k l j K l"  # K gets the code of k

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
    "longest": "after ... a b c d e f g h i j k l j k: l, 1 of 1",  # in a model of FAR_CUE
    # in a model of LINES that has also learned ALIKE
    "like last 1": "after ... (like k: K): l, 5 of 7",
    "like last 2": "after ... j (like k: K): l, 5 of 6",
    "like last 3": "after ... l j (like k: K): l, 2 of 3",
    "like last 4": "after ... (like k: K) l j (like k: K): l, 2 of 3",
    "like last 6": "after ... i j (like k: K) l j (like k: K): l, 2 of 3",
    "like last 12": "after ... c d e f g h i j (like k: K) l j (like k: K): l, 2 of 3",
    "like whole": "after (start) ... c d e f g h i j (like k: K) l j (like k: K): l, 2 of 3",
}


def learned(lines):
    model = SequenceModel()
    model.learn_many(lines)
    return model


@pytest.fixture(scope="module")
def rules():
    models = [learned(LINES), learned(FAR_CUE), learned([*LINES, ALIKE])]
    models[-1].database.run("encode |K> => encode |k>")
    guesses = [guess for model in models for guess in model.explain(PREFIX, top=None).guesses]
    return [part.rule for guess in guesses if guess.token == "l" for part in guess.parts]


@pytest.mark.parametrize("name", FAMILIES)
def test_the_rule_of_a_family(name, rules):
    assert EXAMPLES[name] in rules


@pytest.mark.parametrize("distance", [7, 9, 11, 13, 40, 300])
@pytest.mark.parametrize("repeats", [2, 150])
def test_a_cue_is_found_at_any_distance_in_one_long_stream(distance, repeats):
    middle = [f"m{place}" for place in range(distance - 1)]
    cues = random.Random(0).sample(["a", "b"] * repeats, 2 * repeats)
    model = learned([[token for n, cue in enumerate(cues) for token in [f"noise{n}", cue, *middle, cue.upper()]]])
    for cue in "ab":
        why = model.explain(["new", cue, *middle], start=False)
        assert why.guesses[0].token == cue.upper()
        assert why.guesses[0].probability > 0.7
        assert (why.context.tokens, why.context.seen) == ([cue, *middle], repeats)


def test_a_very_long_condition_is_printed_as_its_two_ends():
    middle = [f"m{place}" for place in range(200)]
    model = learned([[f"noise{n}", cue, *middle, cue.upper()] for n, cue in enumerate("ab" * 10)])
    rule = model.explain(["new", "a", *middle]).guesses[0].parts[0].rule
    assert rule == "after ... a m0 m1 m2 m3 m4 (189 more) m194 m195 m196 m197 m198 m199: A, 10 of 10"


def followers(lines, context):
    size = len(context)
    return [[*line, ""][at] for line in lines for at in range(size, len(line) + 1) if line[at - size : at] == context]


RUNS = st.lists(st.sampled_from(["aaaaa", "aaaaaaaa", "ab", "b"]), min_size=1, max_size=6).map("".join).map(list)


@settings(max_examples=60, deadline=None)
@given(st.lists(RUNS, min_size=1, max_size=4), st.lists(RUNS, max_size=2), RUNS, RUNS)
def test_the_longest_match_grows_until_its_followers_agree(first, later, forgotten, prefix):
    model = learned([*first, forgotten])
    model.predict([])  # so that the changes are indexed apart
    model.learn_many(later)
    model.forget(forgotten)
    found = {size: followers(first + later, prefix[-size:]) for size in range(1, len(prefix) + 1)}
    size = max((size for size in (1, 2, 3, 4, 5, 6, 8, 12) if found.get(size)), default=0)
    while size and len(set(found[size])) > 1 and found.get(size + 1):
        size += 1
    context = model.explain(prefix, start=False).context
    assert len(context.tokens) == size
    assert not size or context.seen == len(found[size])


def test_a_family_that_is_newer_than_a_stored_fit_changes_no_prediction(tmp_path):
    draw, path = random.Random(0), tmp_path / "model.sw"
    lines = [draw.choices("ab", k=30) for _ in range(100)]
    learned(lines).save(path)
    path.write_text("".join(line for line in path.read_text().splitlines(True) if "family: longest" not in line))
    older = SequenceModel.load(path)
    before = [older.predict(line[5:25])["a"] for line in lines]
    older.database.run("forecast-weights |family: longest> => -1000|bias>")
    assert [older.predict(line[5:25])["a"] for line in lines] == pytest.approx(before)
