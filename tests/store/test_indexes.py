"""The derived indexes must always agree with the formulas, whatever was learned and unlearned in between."""

import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import semdb

WEIGHTS = st.sampled_from([1, 1, 1, 2, 0.5, 3, 0, -1])
KETS = st.tuples(WEIGHTS, st.sampled_from([*"aabbccdef", "#STAR#"])).map(lambda ket: "{}|{}>".format(*ket))
ELEMENTS = st.lists(KETS, min_size=1, max_size=4).map(" + ".join)
VALUES = ELEMENTS | st.lists(ELEMENTS | st.just("|>"), min_size=1, max_size=3).map(" . ".join)
SUBJECTS = st.sampled_from(["s1", "s2", "s3", "s4", "s5", "s6", "s: *", "*"])
CHANGES = st.one_of(
    st.tuples(SUBJECTS, st.sampled_from(["=>", "=>", "=>", "+=>", ".=>", "#=>"]), VALUES).map(
        lambda rule: "op |{}> {} {}".format(*rule)
    ),
    SUBJECTS.map("unlearn[op] |{}>".format),
    SUBJECTS.map("other |{}> => |x>".format),
    st.sampled_from(["undo", "op |s1> => |lost>\nunlearn[*] |s2>\nmod[0] |1>"]),
)


def change(db, text):
    with contextlib.suppress(semdb.SemdbError):
        db.undo() if text == "undo" else db.run(text)


@settings(max_examples=150)
@given(st.lists(st.tuples(st.lists(CHANGES, max_size=5), VALUES), max_size=6))
def test_indexed_similarity_equals_the_formula(rounds):
    db = semdb.Database()
    for changes, query in rounds:
        for text in changes:
            change(db, text)
        scores = {
            label: db.run(f"simm({query}, op |{label}>)")[0]["simm"] for label in db.run("rel-kets[op]").flatten()
        }
        expected = sorted((label for label in scores if scores[label] > 0), key=lambda label: -round(scores[label], 9))
        found = db.run(f"similar-input[op] ({query})").flatten()
        assert list(found.items()) == [(label, pytest.approx(scores[label])) for label in expected]


@settings(max_examples=80)
@given(st.lists(st.lists(CHANGES, max_size=5), max_size=4), st.randoms(use_true_random=False))
def test_learned_value_rules_are_linear_on_large_superpositions(rounds, random):
    db = semdb.Database()
    labels = [*(f"s{n}" for n in range(60)), *(f"s: {n}" for n in range(20))]
    db.run("\n".join(f"op |s{n}> => 2|t{n % 7}> + |t{n % 5}>" for n in range(7, 50)))
    for changes in rounds:
        for text in changes:
            change(db, text)
        kets = [f"{random.choice([1, 2, -1, 0, 0.25])}|{label}>" for label in random.sample(labels, 70)]
        expected = []
        for ket in kets:
            for position, element in enumerate(db.run(f"op {ket}")):
                expected += [semdb.Superposition()] * (position + 1 - len(expected))
                expected[position] += element
        found = db.run(f"op ({' + '.join(kets)})")
        assert [list(sp.items()) for sp in found] == [list(sp.items()) for sp in expected]


def test_similarity_stays_right_through_many_small_changes():
    db = semdb.Database()
    for n in range(300):
        db.learn("op", f"s{n % 120}", {f"f{n}": 1, f"f{n + 1}": 1})
        assert db.run(f"similar-input[op] (|f{n}> + |f{n + 1}>)") == {f"s{n % 120}": 1} | (
            {f"s{(n - 1) % 120}": 0.5} if n else {}
        )
    assert not db.run("similar-input[op] |f5>")
