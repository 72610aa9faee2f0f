"""What is computed from the rules and follows their changes: inverses, columns, and the rows of linear rules."""

import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import semdb

SUBJECTS = st.sampled_from(["a", "b", "c", "1"])
VALUES = st.sampled_from(["|a>", "|b>", "|1>", "2|a> + |c>", "|a> . |a> + |1>"])
EDITS = st.one_of(
    st.tuples(st.sampled_from("fg"), SUBJECTS, st.sampled_from(["=>", "+=>", ".=>", "-=>", "#=>"]), VALUES).map(
        lambda edit: "{} |{}> {} {}".format(*edit)
    ),
    SUBJECTS.map("unlearn[*] |{}>".format),
    st.sampled_from(["undo", "undo", "find-inverse[f]", "f |b> => |c>\ninverse-f |c>\n|1> // |0>"]),
)


def edit(db, text):
    with contextlib.suppress(semdb.SemdbError):
        db.undo() if text == "undo" else db.run(text)


@settings(max_examples=300)
@given(st.lists(EDITS, max_size=12))
def test_inverses_equal_a_fresh_calculation_after_any_edits_and_undos(edits):
    db = semdb.Database()
    for text in edits:
        edit(db, text)
        expected = {label: {} for label in "abc1"}
        for subject in db.run("rel-kets[f]").flatten():
            if f"f |{subject}> #=>" not in db.dump():
                for label in (label for element in db.run(f"f |{subject}>") for label in element):
                    expected[label][subject] = expected[label].get(subject, 0) + 1
        for label, subjects in expected.items():
            assert list(db.run(f"inverse-f |{label}>").flatten().items()) == list(subjects.items())


ROWS = 70  # enough for arrays
CELLS = st.sampled_from(
    "|0>;|7>;|7.0>;|-2.5>;|007>;|number: 7>;|kg: 7>;|kg: 9>;|1,200>;|x>;|yes>;|true>;|no>;|#STAR#>;|t3>;2|7>;0.4|yes>;"
    "|7> + |8>;|7> . |1>;|9007199254740993>;|9007199254740992>;|1e300>;"
    "|90 minutes>;|1.5 hours>;|0 seconds>;|2024-01-31>;|2024-01-31T01:00+01:00>".split(";")
)
CHANGES = st.one_of(
    st.tuples(st.sampled_from("nm"), st.integers(0, ROWS), st.sampled_from(["=>", "=>", "=>", "#=>"]), CELLS).map(
        lambda change: "{} |t{}> {} {}".format(*change)
    ),
    st.integers(0, ROWS).map("unlearn[n] |t{}>".format),
    st.sampled_from(["undo", "n |*> => |5>", "big |t3> => |yes>"]),
)
TESTS = [
    "n",
    "big",
    "is-in-range[2,7] n",
    "not is-equal[7] n",
    "n |_self> == |7>",
    "n |_self> == |9007199254740993>",
    "n |_self> != m |_self>",
    "n |_self> >= m |_self> || m |_self> == |x>",
    "n |_self> != |0> && |9> // n |_self> > |1>",
    "n |_self> %% |3> == |1>",
    "(n |_self> ** m |_self> -- |4>) < |kg: 20>",
    "n |_self> > max-of[m] (|t1> + |t2>)",
    "is-equal(n |_self>, m |_self>)",
    "if(big |_self>, |no>, |yes>)",
    "is-prime plus[1] n",
    "n |_self> == |1 hour 30 minutes>",
    "(n |_self> -- m |_self>) >= |0>",
    "how-many (n + m) |_self> > |1>",
    "do-you-know n",
    "sum-of[m] to n |_self> < max-of n |_self>",
]
KEYS = ["n", "m n", "n |_self> // |2>", "plus[0.5] n", "|3>"]
QUERIES = [f"such-that[{test}]" for test in TESTS] + [
    query.format(key)
    for key in KEYS
    for query in [
        "sort-by[{}]",
        "select[2,6] reverse sort-by[{}]",
        "select[1,3] sort-by[{}]",
        "sum-of[{}]",
        "median-of[{}]",
    ]
]
QUERIES += ["sort-by[n] such-that[big, m |_self> > |1>]", "round[6] push-float transitive[near, 3]"]


def answer(db, query):
    try:
        return [list(element.items()) for element in db.run(query)]
    except semdb.SemdbError as error:
        return str(error)


@pytest.mark.parametrize("query", QUERIES)
@settings(max_examples=12)
@given(st.lists(CHANGES, max_size=6), st.sampled_from(["rel-kets[m]", "(rel-kets[m] + 2|t3> + |new>)"]))
def test_a_query_on_columns_equals_the_same_query_ket_by_ket(query, changes, kets):
    db = semdb.Database()
    db.run(
        "".join(f"n |t{k}> => |{k * 7 % 11}>\nm |t{k}> => |{k % 4}>\nto |t{k}> => |t{k // 2}>\n" for k in range(ROWS))
    )
    db.run("big |*> #=> is-greater-than[5] n |_self>\nnear |*> #=> 0.5 to |_self> + (n + 1) |_self>")
    for change in [*changes, ""]:
        on_columns = answer(db, f"{query} {kets}")  # first, so that nothing has been read for it
        with pytest.MonkeyPatch.context() as patch:
            for module in ("language.engine", "operators.asking", "operators.aggregates"):
                patch.setattr(f"semdb.{module}.LARGE", 10**9)
            assert on_columns == answer(db, f"{query} {kets}")
        edit(db, change)


def test_the_labels_of_a_large_operator_follow_changes():
    db = semdb.Database()
    db.run("m |late> => |1>\nn (|1> .. |2000>) => |x>\nrel-kets[n]")
    db.run("unlearn[n] |1>\nn |late> => |x>\nn |1> => |y>\nunlearn[n] |2>")
    assert list(db.run("rel-kets[n]").flatten()) == ["late", *map(str, range(3, 2001)), "1"]
    db.undo()
    assert list(db.run("rel-kets[n]").flatten()) == list(map(str, range(1, 2001)))
