"""A ket's weight changes no test about its label, on few kets or on many."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import semdb

BODIES = [
    "section |_self> == |libs>",
    "section |_self> != |libs>",
    "size |_self> > |4>",
    "size |_self> ** size |_self> >= |16> && is-lib |_self>",
    "not is-lib |_self>",
    "free |_self>",
    "remembered |_self>",
    'has-suffix["1"] |_self>',
    'matches["[2-4]"] |_self>',
    "if(is-lib |_self>, |yes>, |no>)",
    "is-equal(section |_self>, |libs>)",
    "count-sum needs |_self> > |1>",
]


def packages(count):
    db = semdb.Database()
    for n in range(count):
        db.learn("section", f"p{n}", "libs" if n % 3 else "games")
        db.learn("size", f"p{n}", n % 9)
        db.learn("free", f"p{n}", "yes" if n % 2 else "no")
        db.learn("needs", f"p{n}", {f"p{k}": 1 for k in range(1 + n % 2)})
    db.run("is-lib |*> #=> section |_self> == |libs>\nremembered |*> !=> is-lib |_self>")
    return db


def weigh(db, count, weights):
    kets = {f"p{n}": weights[n % len(weights)] for n in range(count)}
    db.learn("the", "input", kets)
    return kets


@pytest.mark.parametrize("count", [7, 90])
@settings(max_examples=8)
@given(weights=st.lists(st.sampled_from([0.01, 0.4, 0.6, 1, 2, 1000]), min_size=1, max_size=5))
def test_a_test_is_the_same_written_or_named_at_any_weight(count, weights):
    db = packages(count)
    kets = weigh(db, count, weights)
    for body in BODIES:
        db.run(f"named |*> #=> {body}")
        expected = {x: c for x, c in kets.items() if db.run(f"named |{x}>").first()[0] == "yes"}
        assert 0 < len(expected) < count
        for test in (body, "named", "not not named"):
            assert db.run(f"such-that[{test}] the |input>") == expected, test
        order = sorted(kets, key=expected.__contains__)
        for key in (body, "named"):
            assert list(db.run(f"sort-by[{key}] the |input>").flatten()) == order, key


@pytest.mark.parametrize("count", [7, 90])
@pytest.mark.parametrize(
    "heavy",
    [
        "is-coeff-greater-than[1] |_self>",
        "count-sum |_self> > |1>",
        "do-you-know drop-below[2] top[1] |_self>",
        "not do-you-know drop-above[1] |_self>",
        "extract-value push-float |_self> == |3>",
    ],
)
def test_a_test_about_the_coefficient_sees_it(count, heavy):
    db = packages(count)
    kets = weigh(db, count, [3, 0.2, 1, 3, 3])
    db.run(f"heavy |*> #=> {heavy}\nboth |*> #=> is-lib |_self> && heavy |_self>")
    for test in (heavy, "heavy", "is-coeff-greater-than[1]"):
        assert db.run(f"such-that[{test}] the |input>") == {x: c for x, c in kets.items() if c == 3}
    heavy_libs = {x: c for x, c in kets.items() if c == 3 and int(x[1:]) % 3}
    for test in ("both", f"section |_self> == |libs> && {heavy}", "heavy, is-lib"):
        assert db.run(f"such-that[{test}] the |input>") == heavy_libs


@pytest.mark.parametrize("count", [7, 90])
def test_the_weight_of_a_rules_argument_changes_no_test(count):
    db = packages(count)
    db.run("in-section |*> #=> such-that[section |_self> == |__self>] rel-kets[size]")
    db.run("larger |*> #=> such-that[size |_self> > size |__self>] rel-kets[size]")
    assert db.run("in-section 2|games>") == db.run("in-section |games>") != {}
    assert db.run("larger 0.1|p3>") == db.run("larger |p3>") != {}


def test_a_weak_fact_still_fails_and_a_learned_ket_keeps_no_weight():
    db = semdb.Database()
    db.run("red |a> => 0.4|yes>\nnoted |*> #=>\n  last |ket> => |__self>\n  |yes>\n")
    assert not db.run("such-that[red] 5|a>")
    assert str(db.run("such-that[noted] 5|a> . count-sum last |ket>")) == "5|a> . |number: 1>"


def test_the_later_dialect_still_hands_a_test_the_weight():
    db = packages(3)
    assert not db.run("such-that[is-lib] 2|p1>", dialect="sw4")


def test_a_weighted_inverse_reads_the_coefficients_of_the_facts():
    db = semdb.Database()
    db.run("rates |Ann> => 4|Up> - 2|Jaws>\nrates |Bo> => 5|Up> . |Up>")
    assert str(db.run("weighted-inverse[rates] (0.5|Up> + |Jaws> + |Heat>)")) == "0|Ann> + 3|Bo>"
    db.run("rates |Ann> => 3|Up>")
    assert str(db.run("weighted-inverse[rates] |Up>")) == "3|Ann> + 6|Bo>"
