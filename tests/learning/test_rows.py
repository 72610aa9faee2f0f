"""Rules for tables."""

import re

import numpy as np
import pytest

from semdb import SemdbError

OTHER_TARGETS = ["late", "fee", "wait", "band"]


def learned(db, target, **options):
    return db.learn_rules(target, without=[op for op in OTHER_TARGETS if op != target], **options)


@pytest.fixture(scope="module")
def db(made):
    return made.database_of(made.loans(0))


@pytest.mark.parametrize("seed", range(3))
def test_planted_rules_come_first(made, seed):
    rules = learned(made.database_of(made.loans(seed)), "late")
    tests = [" ".join(clause.conditions) for clause in rules.clauses]
    assert "job |?a> => |?any>" in tests[0]
    assert any(re.match(r"home \S+ => \|rented> income \S+ <= \|(48|49|50|51)000>", x) for x in tests[:4])
    assert not any("colour" in x or "age" in x for x in tests[:4])


@pytest.mark.parametrize("target", OTHER_TARGETS)
@pytest.mark.parametrize("seed", range(2))
def test_a_shuffled_target_gives_no_rules(made, target, seed):
    db = made.database_of(made.shuffled(made.loans(seed, 400), target, seed))
    assert not learned(db, target).clauses
    assert db.run(f"likely-{target} |loan 1>") == db.run(f"likely-{target} |loan 2>")


def test_probabilities_hold_for_new_rows_without_the_old(made, db):
    facts = made.loans(9, 600)
    new = made.database_of([fact for fact in facts if fact[0] != "late"])
    new.run(learned(db, "late").text())
    truth = {subject: value for op, subject, value in facts if op == "late"}
    chances = np.array([new.run(f"likely-late |{subject}>").flatten()["yes"] for subject in truth])
    is_late = np.array(list(truth.values())) == "yes"
    for group in (chances > 0.5, chances <= 0.5):
        assert chances[group].mean() == pytest.approx(is_late[group].mean(), abs=0.05)


@pytest.mark.parametrize("target", OTHER_TARGETS)
def test_each_support_is_what_the_engine_counts(db, target):
    for clause in learned(db, target).clauses:
        query = f"how-many |?a> where {target} |?a> => |?value>, {', '.join(clause.conditions)}"
        assert str(db.run(query)) == f"|number: {clause.support}>"


@pytest.mark.parametrize("target", OTHER_TARGETS)
def test_the_engine_gives_what_is_listed_as_missing(made, target):
    db = made.database_of([x for x in made.loans(1, 500) if x[0] != target or not x[1].endswith("00")])
    rows = learned(db, target).missing().rows
    assert len(rows) == 4
    for subject, value, *probability in rows:
        if probability:
            assert db.run(f"likely-{target} |{subject}>").first() == (
                value,
                pytest.approx(float(*probability), abs=0.01),
            )
        else:
            ratio = db.run(f"likely-{target} |{subject}> // |{value}>").first()[0]
            assert float(ratio) == pytest.approx(1, abs=0.01)


def test_a_number_has_what_raises_and_lowers_it(db):
    rules = learned(db, "fee")
    effects = {clause.conditions: clause.weight for clause in rules.clauses[:2]}
    owned, not_owned = ("home |?a> => |owned>",), ("not home |?a> => |owned>",)
    assert effects.get(owned, -effects.get(not_owned, 0)) == pytest.approx(40, abs=3)
    assert rules.measures[0].rules < 8 < 18 < rules.measures[0].baseline


def test_top_bounds_the_list(db):
    assert [len(learned(db, "late", top=top).clauses) for top in (0, 1, 2)] == [0, 1, 2]


@pytest.mark.parametrize(
    "definition",
    [
        "is-slow |*> #=> wait |_self> > |8 days>",
        "is-slow |?a> #=> |yes> where wait |?a> > |8 days>",
        "is-slow |?a> #=> wait |?a> > |8 days> where wait |?a> => |?w>",
    ],
)
def test_a_target_may_be_defined_in_a_line(made, definition):
    db = made.database_of(made.loans(0, 300))
    db.run(definition)
    rules = db.learn_rules("is-slow")
    assert rules.left_out == {"wait": "is-slow is derived from it"}
    assert rules.clauses[0].conditions[0].endswith("job |?a> => |pilot>")


def test_another_name_or_unit_for_the_target_is_left_out(made):
    facts = made.loans(0, 300)
    facts += [("code", subject, int(value == "yes")) for op, subject, value in facts if op == "late"]
    facts += [("cents", subject, round(100 * value)) for op, subject, value in facts if op == "fee"]
    db = made.database_of(facts)
    assert db.learn_rules("late").left_out == {"code": "it only renames late"}
    assert db.learn_rules("fee").left_out == {"cents": "it only renames fee"}


def test_a_test_may_follow_a_link_to_another_table(made):
    random = np.random.default_rng(0)
    facts = [("credit", f"buyer {n}", n) for n in range(100)]
    for order, buyer in enumerate(random.integers(100, size=400)):
        is_paid = (buyer > 40) != (random.random() < 0.1)
        facts += [("buyer", f"order {order}", f"buyer {buyer}"), ("paid", f"order {order}", "yes" if is_paid else "no")]
    assert made.database_of(facts).learn_rules("paid").clauses[0].conditions[0].startswith("credit buyer |?a>")


def test_learning_is_one_change(made):
    db = made.database_of(made.loans(0, 200))
    before = db.dump()
    db.learn_rules("late")
    assert db.undo()
    assert db.dump() == before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"about": "lat"}, "no facts of 'lat'; did you mean 'late'"),
        ({"about": "late", "without": ["colur"]}, "did you mean 'colour'"),
        ({"about": ["late"]}, "an operator's name is text"),
        ({"about": "late", "top": -1}, "top"),
        ({"about": "late", "seed": "x"}, "seed"),
    ],
)
def test_bad_arguments_are_named(db, arguments, message):
    with pytest.raises(SemdbError, match=message):
        db.learn_rules(**arguments)
