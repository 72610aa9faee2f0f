import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from semdb import SequenceModel
from semdb.sequences.predict.explanation import Example, Match


def learned(lines):
    model = SequenceModel()
    model.learn_many(lines)
    return model


def test_names_the_context_its_counts_and_examples():
    model = learned(["boys eat many cakes"] * 3 + ["girls eat many pies", "many hands"])
    why = model.explain("cats eat many", top=3)
    assert why.context == Match(["eat", "many"], whole_line=False, seen=4)
    assert why.unknown == ["cats"]
    assert {guess.token: (guess.followed, guess.context.seen) for guess in why.guesses} == {
        "cakes": (3, 4),
        "pies": (1, 4),
        "hands": (1, 5),
    }
    assert why.examples == [
        Example(["boys", "eat", "many", "cakes"], 3),
        Example(["girls", "eat", "many", "pies"], 3),
    ]


def test_a_whole_line_that_always_ended():
    why = learned(["a b"] * 9 + ["c a b d"]).explain("a b")
    assert why.context == Match(["a", "b"], whole_line=True, seen=9)
    assert why.ends > 0.9
    assert why.examples == [Example(["a", "b"], 2)]


def test_the_parts_are_rules_in_words():
    model = learned(["boys eat many cakes"] * 3 + ["girls eat many pies", "many hands"])
    rules = [part.rule for part in model.explain("cats eat many").guesses[0].parts]
    assert rules[:2] == ["after ... eat many: cakes, 3 of 4", "after ... many: cakes, 3 of 5"]
    assert "after anything: cakes, 3 of 23" in rules
    [end, *_] = model.explain("many hands").answers
    assert (end.token, end.parts[0].rule) == ("", "after (start) many hands: (end), 1 of 1")


def test_scoring_and_evaluating_use_the_probabilities_of_predict():
    model = learned(["a b a c"] * 200 + ["a c", "b b a"] * 20)
    chances = [model.predict(prefix)[token] for prefix, token in [("b", "a"), ("b a", "a"), ("b a a", "c")]]
    assert model.evaluate(["b a a c"]).model.perplexity == pytest.approx(math.prod(chances) ** (-1 / 3))


@given(
    st.lists(st.lists(st.sampled_from("abc"), min_size=1, max_size=12), min_size=1, max_size=8),
    st.lists(st.sampled_from("abcz"), max_size=10),
)
def test_counts_are_those_of_the_lines(lines, prefix):
    def occurrences(tokens, whole_line):
        starts = [(line, start) for line in lines for start in range(1 if whole_line else len(line))]
        return sum(line[start : start + len(tokens)] == tokens for line, start in starts)

    model = learned(lines)
    why = model.explain(prefix)
    assert [(guess.token, guess.probability) for guess in why.guesses] == list(model.predict(prefix, 5).items())
    for guess in why.guesses:
        match = guess.context
        assert match.seen == occurrences(match.tokens, match.whole_line)
        assert guess.followed == occurrences([*match.tokens, guess.token], match.whole_line) > 0
    for guess in why.guesses + why.answers:
        assert sum(part.share for part in guess.parts) == pytest.approx(guess.probability)
    assert sum(guess.probability for guess in why.answers) == pytest.approx(1)
    for example in why.examples:
        assert example.line in lines
        assert example.line[example.place - len(why.context.tokens) : example.place] == why.context.tokens
