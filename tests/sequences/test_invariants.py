import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from semdb import SemdbError, SequenceModel
from semdb.sequences.data.log import Log

HOUR = 3600


def learned(lines):
    model = SequenceModel()
    model.learn_many(lines)
    return model


def varied(count, seed):
    draw = random.Random(seed)
    middles = [draw.choices("abcdefgh", [40, 20, 10, 5, 2, 1, 0.3, 0.1], k=draw.randint(1, 6)) for _ in range(count)]
    return [["open", *middle, "close"] for middle in middles]


def log(*cases):
    return Log.of_events([str(number) for number in range(len(cases))], cases)


def ticket(wait=HOUR, who="Bo", product="tea"):
    steps = [("open", 0, "Ann"), ("fix", wait, who), ("close", wait + HOUR, "Cy")]
    return [(event, time, {"who": name, "product": product}) for event, time, name in steps]


def tickets(*more):
    draw, model = random.Random(0), SequenceModel()
    usual = [
        ticket(draw.uniform(1, 9) * HOUR, draw.choice(["Bo", "Di"]), draw.choice(["tea", "jam"])) for _ in range(200)
    ]
    model.learn_many(log(*usual, *more), finished=True)
    return model


def listed(model, **options):
    return [row[1] for row in model.rules(**options).rows]


@pytest.mark.parametrize(
    ("rule", "good", "bad", "sentence", "needs_end"),
    [
        ("comes-first |a> => |yes>", "a b", "b a", "'a' always comes first", False),
        ("comes-last |a> => |yes>", "b a", "a b", "'a' always comes last", True),
        ("comes-after |a> => |b>", "b a", "a b", "'a' always comes after 'b'", False),
        ("leads-to |a> => |b>", "a b", "b a", "'a' is always followed, sooner or later, by 'b'", True),
        ("comes-with |a> => |b>", "b a", "a c", "'a' always comes with 'b'", True),
        ("never-with |a> => |b>", "a c", "b a", "'a' never comes with 'b'", False),
        ("never-after |a> => |b>", "a b", "b a", "'a' never comes after 'b'", False),
        ("as-often-as |a> => |b>", "a b", "a b a", "'a' comes as often as 'b'", True),
        ("at-least |a> => |2>", "a a", "a b", "'a' at least twice", True),
        ("at-most |a> => |1>", "a b", "a a", "'a' at most once", False),
        ("at-most |a> => |0>", "b c", "a b", "'a' never occurs", False),
        ("at-most |*> => |2>", "a b", "a b c", "a sequence has at most 2 events", False),
    ],
)
def test_a_written_invariant_is_enforced_and_named(rule, good, bad, sentence, needs_end):
    draw = random.Random(0)
    model = learned([draw.choices("abc", k=draw.randint(1, 4)) for _ in range(300)])
    assert not model.score(bad).unusual
    model.database.run(rule)
    assert not model.score(good).unusual
    assert f"breaks: {sentence} (" in model.score(bad).reason
    assert model.score(bad, finished=False).unusual != needs_end
    model.database.undo()
    assert not model.score(bad).unusual


@pytest.mark.parametrize(
    ("case", "reason"),
    [
        (ticket(wait=30 * HOUR), "the wait before 'fix' is under 10 hours (took 1.2 days"),
        (ticket(who="Ann"), "'fix' has only who"),
        (ticket(product="ink"), "product is always one of"),
    ],
)
def test_times_and_attributes_are_evidence(case, reason):
    usual, odd = tickets().score_many(log(ticket(), case))
    assert not usual.unusual
    assert reason in odd.reason


def test_an_attribute_of_the_whole_case_is_tied_to_no_event():
    assert [row.split(" one of")[0] for row in listed(tickets(), all_invariants=True) if "product" in row] == [
        "product is always"
    ]
    assert not any("product" in row for row in listed(tickets()))


def test_one_slow_case_does_not_move_a_time_limit():
    limits = [model.database.run("takes-under |fix>") for model in (tickets(), tickets(ticket(wait=9000 * HOUR)))]
    assert str(limits[0]) == str(limits[1]) == "|10 hours>"


@pytest.mark.parametrize(
    "edits",
    [
        ["unlearn[takes-under] |fix>"],
        ["takes-under |fix> => |none>"],
        ["takes-under |fix> => |2 days>"],
        ["takes-under |fix> -=> |10 hours>"],
        ["takes-under |fix> => |1 hour>", "takes-under |fix> -=> |1 hour>"],
    ],
)
def test_an_invariant_that_is_dropped_or_eased_stays_so(edits, tmp_path):
    model, slow = tickets(), log(ticket(wait=30 * HOUR))
    assert model.score_many(slow)[0].unusual
    for edit in edits:
        model.database.run(edit)
    model.save(tmp_path / "model.sw")
    assert not any(each.score_many(slow)[0].unusual for each in (model, SequenceModel.load(tmp_path / "model.sw")))


@pytest.mark.parametrize("rule", ["at-most |fix> => |lots>", "takes-under |fix> => |3>", "comes-first |fix> => |no>"])
def test_a_faulty_invariant_is_refused(rule):
    with pytest.raises(SemdbError, match=r"\|fix> must be"):
        tickets().database.run(rule)


@pytest.mark.parametrize("name", ["model.sw", "model.semdb"])
def test_saving_or_loading_the_rule_list_changes_no_verdict(name, tmp_path):
    model = tickets()
    model.database.run("only-with |close> => |product: tea>")
    cases = log(ticket(), ticket(wait=30 * HOUR), ticket(who="Ann"), ticket(product="jam"), ticket()[::2])
    before = model.score_many(cases)
    assert [verdict.unusual for verdict in before] == [False, True, True, True, True]
    model.save(tmp_path / name)
    assert SequenceModel.load(tmp_path / name).score_many(cases) == before
    model.database.run(model.rules_text())
    assert model.score_many(cases) == before


@settings(max_examples=8)
@given(st.integers(0, 1000), st.sampled_from([30, 300]), st.booleans())
def test_a_higher_rate_flags_all_that_a_lower_one_does(seed, size, finished):
    model, draw = learned(varied(size, seed)), random.Random(seed)
    lines = varied(150, seed + 1) + [draw.sample(line, len(line) - 1) for line in varied(50, seed)]
    verdicts = [model.score_many(lines, rate, finished=finished) for rate in (0, 0.001, 0.01, 0.05, 0.3)]
    for flags in zip(*([verdict.unusual for verdict in each] for each in verdicts), strict=True):
        assert list(flags) == sorted(flags)


@settings(max_examples=10)
@given(
    st.lists(st.sampled_from(["open", "close", "a", "b", "h", "y"]), min_size=1, max_size=8), st.sampled_from([1, 600])
)
def test_no_single_learned_line_hides_a_fault(odd, times):
    model = learned([*varied(500, 0), odd * times])
    faults = ["a open b close", "open a b", "open a new close", f"open {'a ' * 5000} close"]
    assert all(verdict.unusual for verdict in model.score_many(faults))
    assert sum(verdict.unusual for verdict in model.score_many(varied(500, 1))) <= 0.03 * 500


def test_the_score_keeps_ranking_beyond_the_limit():
    storms = [["open", *["a"] * times, "close"] for times in (100, 1000, 5000)]
    scores = [verdict.score for verdict in learned(varied(500, 0)).score_many(storms)]
    assert 1 < scores[0] < scores[1] < scores[2]


def test_open_cases_are_judged_by_what_has_happened():
    model, begun = learned(varied(500, 0)), [line[: len(line) // 2] for line in varied(300, 1)]
    assert all(verdict.unusual for verdict in model.score_many(begun))
    assert sum(verdict.unusual for verdict in model.score_many(begun, finished=False)) <= 0.03 * 300


def test_where_most_sets_are_new_a_far_one_is_unusual():
    draw, groups = random.Random(0), [[f"{group}{number}" for number in range(12)] for group in "abcdef"]
    model = learned([draw.sample(draw.choice(groups), 8) for _ in range(300)])
    assert not model.score(groups[0][:8]).unusual
    assert model.score([group[0] for group in groups]).unusual


def test_a_small_sample_of_sparse_data_keeps_to_the_stated_share():
    draw = random.Random(0)
    pages = [[f"{section}/{page}" for page in range(6)] for section in range(150)]
    lines = [
        [x for _ in range(4) for x in pages[int(150 * draw.random() ** 4)] if draw.random() < 0.8] for _ in range(400)
    ]
    assert sum(verdict.unusual for verdict in learned(lines[:100]).score_many(lines[100:])) <= 0.11 * 300


def test_a_count_that_varies_widely_has_room_below():
    model = learned([["tick"] * times for times in range(100, 140)])
    assert "at least" not in model.score(["tick"] * 95).reason
    assert "'tick' at least 51 times" in model.score(["tick"] * 20).reason


def test_the_list_has_no_rare_or_repeated_rules():
    lines = ["a b c"] * 3000 + ["a b d"] * 2000 + ["x b c"] * 650 + ["x b d"] * 350 + ["y b d"] * 500 + ["q r"] * 4
    rows = listed(learned(lines))
    assert "after y b: 100% d" in rows
    assert not [row for row in rows if row.startswith(("after x b", "after q"))]
