from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from semdb import SemdbError, SequenceModel
from semdb.sequences.stored.cases import case_texts

from .logs import at, claims, cut, desk, learned, log


def contents(model):
    """The counted lines, and every case with its times."""
    lines, cases = model.learned.corpus.as_log(), model.learned.cases
    counts = dict(zip(map(tuple, lines.spelled()), lines.counts.tolist(), strict=True))
    return counts, dict(zip(cases.names, case_texts(cases), strict=True))


@st.composite
def logs(draw):
    steps = st.lists(st.tuples(st.sampled_from(["check", "ask", "close"]), st.integers(0, 20)), max_size=5)
    cases = {}
    for name, (hour, rest) in enumerate(draw(st.lists(st.tuples(st.integers(0, 50), steps), min_size=1, max_size=10))):
        cases[name] = [("open", hour), *((event, hour := hour + wait) for event, wait in rest)]
    return log(cases)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(logs(), st.sets(st.integers(1, 100), max_size=4), st.integers(0, 60))
def test_however_a_log_is_cut_with_overlaps_the_finished_model_is_that_of_the_whole(whole, cuts, overlap):
    edges, model = [0, *sorted(cuts), 1000], SequenceModel()
    parts = [whole[whole["timestamp"].between(at(a - overlap), at(b), "left")] for a, b in pairwise(edges)]
    parts = [part for part in parts if len(part)]
    for part in parts:
        model.learn(part, finished=part is parts[-1])
    assert contents(model) == contents(learned(whole, finished=True))


def test_an_open_case_teaches_no_end_until_it_goes_on():
    past = claims(range(30))
    model = learned(log(past | cut(claims([30]), 2)))
    assert repr(model) == "<SequenceModel: 30 sequences, 120 tokens of 6 kinds, 1 more case still open; with times>"
    assert model.ends(["open claim", "read"]) <= learned(log(past)).ends(["open claim", "read"])
    model.learn(log({30: claims([30])[30][2:]}))
    assert contents(model) == contents(learned(log(claims(range(31)))))


def test_a_case_that_stopped_long_ago_has_ended():
    model = learned(log(cut(claims([0]), 2) | claims(range(1, 30))))
    assert contents(model)[0]["open claim", "read"] == 1


def test_finished_counts_the_cases_that_were_kept_before():
    model = learned(log(claims(range(30)) | cut(claims([30]), 2)))
    model.learn(log(claims([3])), finished=True)
    assert sum(contents(model)[0].values()) == 31


def test_learning_an_export_again_changes_nothing():
    frame = log(claims(range(30)) | cut(claims([30]), 2), desk=desk)
    model = learned(frame)
    model.learn(frame)
    assert contents(model) == contents(learned(frame))


@pytest.mark.parametrize("hours_later", [0.5, 10_000])
def test_a_log_that_reuses_names_has_other_cases(hours_later):
    first = claims(range(10))
    model = learned(log(first))
    model.learn(log({n: [(event, hour + hours_later) for event, hour in steps] for n, steps in first.items()}))
    assert list(contents(model)[0].values()) == [10, 10]


def test_forgetting_a_week_takes_it_back():
    whole = log(claims(range(40)))
    first, second = (
        whole[side] for side in (whole["timestamp"] < at(168 * 30 + 1.5), whole["timestamp"] > at(168 * 30 + 1.5))
    )
    model = learned(first)
    model.learn(second)
    model.forget(second)
    assert contents(model) == contents(learned(first))


def test_forgetting_cases_that_were_never_learned_takes_no_others_out():
    model = learned(log(claims(range(20))))
    before = contents(model)
    with pytest.raises(SemdbError, match="cannot forget"):
        model.forget(log(claims(range(20, 24))))
    assert contents(model) == before


def test_cases_that_were_learned_as_lines_can_be_forgotten_as_a_log():
    model = learned(log(claims([2])), finished=True)
    before = contents(model)
    model.learn(["open claim", "read", "pay", "close"])
    model.forget(log(claims([0])))
    assert contents(model) == before


def test_a_case_is_forgotten_though_a_later_one_took_its_name():
    early, late = log(claims(range(20))), log(dict(enumerate(claims(range(20, 40)).values())))
    model = learned(early)
    model.learn(late)
    model.forget(early)
    assert contents(model) == contents(learned(late))


def test_a_later_export_is_judged_with_the_beginnings_of_the_open_cases():
    whole = log(claims(range(41)))
    is_late = whole["timestamp"] > at(168 * 40 + 1.5)
    model, case = learned(whole[~is_late]), whole[whole["case"] == 40]
    assert model.score(whole[is_late])["unusual"].tolist() == [False]
    assert model.predict(case[2:3], deadline="2.5h").equals(model.predict(case[:3], deadline="2.5h"))
    assert model.predict(case[1:3]).equals(model.predict(case[:3]))


@pytest.mark.parametrize("parts", [(range(2), range(2, 60)), (range(58), range(58, 60))])
def test_amounts_are_bands_also_in_a_part_with_few_of_them(parts):
    model, frames = SequenceModel(), [log(claims(part), amount=lambda n: 100.5 + 7 * n) for part in parts]
    for frame in frames:
        model.merge(learned(frame, attribute="amount"))
    assert set(model.learned.cases.attributes["amount"][0]) == {"", "100 to 200", "200 to 500", "500 to 1000"}
    model.database.run("only-with |*> => |amount: 100 to 200>")
    scores = model.score(log(claims([70, 72]), amount=lambda n: 150.25 if n == 70 else 250), attribute="amount")
    assert scores["unusual"].tolist() == [False, True]


def test_the_cases_behind_an_outlook_are_named_once():
    model = SequenceModel()
    model.learn_many(["a b c"] * 5)
    assert model.outlook("a").because["rest"].cases == ("line 1",)


def test_now_may_be_the_word_now():
    model, case = learned(log(claims(range(20)))), [("open claim", at(0))]
    assert model.outlook(case, deadline="100 days", now="now").late == 1
