"""The counts behind the page of a sequence model."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import semdb
from semdb.views import view
from semdb.views.branches import steps_after


@given(st.lists(st.lists(st.sampled_from("abc"), min_size=1, max_size=6), min_size=1, max_size=8))
def test_the_step_table_counts_what_the_model_recalls(lines):
    model = semdb.SequenceModel()
    model.learn_many(lines)
    words = model.learned.corpus.lexicon.words
    for step, (first, later, counts) in enumerate(steps_after(model.learned.corpus.variants, 3), 1):
        for token, word in enumerate(words[1:], 1):
            own = counts[first == token]
            shares = {words[x]: count / own.sum() for x, count in zip(later[first == token], own, strict=True)}
            assert shares == pytest.approx(dict(model.recall([word], step).items()))
            assert list(own) == sorted(own, reverse=True)


def test_a_data_frame_is_an_event_log():
    pandas = pytest.importorskip("pandas")
    log = pandas.DataFrame({"who": [n // 2 for n in range(40)], "what": ["open", "close"] * 20})
    page = view(log, case="who", event="what", score=log[::-1])
    assert page.summary == "20 sequences of 40 tokens, 2 of them different; 20 of 20 flagged in the data to score"


def test_a_model_that_matches_alike_tokens_says_that_the_page_does_not():
    model = semdb.SequenceModel(encoder="number 5")
    model.learn_many(["1 20 40", "2 21 60"])
    assert "counts what was learned" in view(model).notes[0]
