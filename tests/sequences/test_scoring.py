import random

import pytest

from semdb import SemdbError, SequenceModel

USUAL = "order credit stock approve pick pack ship pay close"


def orders(count, seed):
    draw = random.Random(seed)
    lines = []
    for _ in range(count):
        gift, calls = draw.random() < 0.3, draw.choice([0, 0, 1, 2])
        checks = draw.sample(["credit", "stock"], 2)
        rest = ["approve", "pick", *["call"] * calls, "pack", *["wrap"] * gift, "ship", "pay"]
        lines.append(["order", *["gift"] * gift, *checks, *(rest if draw.random() < 0.9 else ["reject"]), "close"])
    return lines


def learned(lines):
    model = SequenceModel()
    model.learn_many(lines)
    return model


@pytest.fixture(scope="module")
def model():
    return learned(orders(300, seed=0))


def test_normal_lines_pass(model):
    verdicts = model.score_many(orders(300, seed=1))
    assert not any(verdict.unusual or verdict.reason for verdict in verdicts)
    assert all(0 <= verdict.score <= 1 for verdict in verdicts)


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("pack ship", "ship pack", "has 'ship' after 'pick' at place 6"),
        ("pay", "pay pay", "has 'pay' after 'pay' at place 9 (expected 'close')"),
        (" close", "", "ends after 'pay' (expected 'close')"),
        ("order credit", "credit order", "starts with 'credit' (expected 'order')"),
        (
            "approve ",
            "",
            "as if 'approve' had been skipped; breaks: 'pick' always comes after 'approve' (held in 273 of 273)",
        ),
        ("pick", "pick hack", "never seen: 'hack'"),
    ],
)
def test_says_what_is_wrong(model, old, new, reason):
    verdict = model.score(USUAL.replace(old, new))
    assert verdict.unusual
    assert verdict.score > 1
    assert reason in verdict.reason
    assert all(repr(token) in verdict.reason for token in verdict.tokens)


@pytest.mark.parametrize(
    ("ends", "reason"),
    [("lock", "always comes with 'unlock'"), ("lock unlock read", "never comes with"), ("", "seen in 0 of 400")],
)
def test_a_wrong_set_is_caught_where_any_order_is_normal(ends, reason):
    draw = random.Random(0)
    lines = [[*"abcdefgh", *draw.choice([["lock", "unlock"], ["read"]])] for _ in range(400)]
    model = learned([draw.sample(line, len(line)) for line in lines])
    assert not model.score([*"hgfe", "read", *"abcd"]).unusual
    verdict = model.score([*"hgfe", *ends.split(), *"abcd"])
    assert verdict.unusual
    assert reason in verdict.reason


def test_new_words_and_new_sets_are_normal_in_text():
    draw = random.Random(0)
    lines = [[f"w{int(draw.paretovariate(0.4))}" for _ in range(draw.randint(3, 20))] for _ in range(1500)]
    verdicts = learned(lines[:1000]).score_many(lines[1000:])
    assert sum(verdict.unusual for verdict in verdicts) <= 5


def test_finds_the_odd_lines_among_those_learned():
    odd = [USUAL.replace("pack ship", "ship pack").split(), USUAL.replace("approve ", "").split()]
    lines = orders(300, seed=0) + odd
    model = learned(lines)
    verdicts = model.score_many(lines, learned=True)
    assert [verdict.unusual for verdict in verdicts[-2:]] == [True, True]
    assert sum(verdict.unusual for verdict in verdicts) <= 0.01 * len(lines)
    assert model.score(USUAL.replace("pick pack", "pack pick"), rate=0.01).unusual
    with pytest.raises(SemdbError, match="has not learned this sequence: order close"):
        model.score("order close", learned=True)


def test_follows_learning():
    model = learned(["a b c"] * 20)
    assert [model.score(line).unusual for line in ("a b c", "a c b", "")] == [False, True, True]
    model.learn_many(["a c b"] * 20)
    assert not model.score("a c b").unusual


def test_one_line_scores_as_it_does_among_many(model):
    lines = [*orders(5, seed=2), ["close", "order"], [], ["x"] * 60_000, USUAL.split()]
    assert model.score_many(lines) == [model.score(line) for line in lines]


def test_refusals(model):
    with pytest.raises(SemdbError, match="at least two sequences"):
        learned(["a b"]).score("a b")
    with pytest.raises(SemdbError, match="the rate must be"):
        model.score(USUAL, rate=1)
    with pytest.raises(SemdbError, match="takes a list"):
        model.score_many(USUAL)
