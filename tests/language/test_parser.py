import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import semdb

LABELS = st.sampled_from(["a", "b", "c", "*", " ", "", "x: 1", "_self", "context", "a + b", "-- c", "é", "=", "k\tl"])
SPACES = st.sampled_from(["", " ", " ", "  "])
NUMBERS = st.sampled_from(["", "", "", "2", "0", "0.5", "-3", "1e-05", "2.50", "1e+16", "9/5"])
OPS = st.sampled_from(["f", "g", "", "n-1", "é--", "drop", "supported-ops"])
ARROWS = st.sampled_from(["=>", "=>", "=>", "+=>", ".=>"])
KETS = LABELS.map("|{}>".format)


def written(*parts):
    return st.tuples(*parts).map("".join)


TERM = written(NUMBERS, SPACES, KETS)
MORE = st.lists(written(SPACES, st.sampled_from(["+", "+", "-", " . ", " . - "]), SPACES, TERM), max_size=3).map(
    "".join
)
RIGHT = written(st.sampled_from(["", "", "- "]), TERM, MORE) | written(OPS, SPACES, KETS)
RULE = written(
    SPACES, OPS, SPACES, KETS, SPACES, ARROWS, SPACES, RIGHT, SPACES, st.sampled_from(["", "", "-- |z>", "--3|z>"])
)
LINES = st.lists(RULE | st.sampled_from(["", " ", "-- f |a> => |z>", "g |*> #=> 2|_self>"]), max_size=8)


def outcome(lines):
    db = semdb.Database()
    try:
        value = db.run("\n".join(lines))
    except semdb.SemdbError:
        return None
    context = db.engine.context
    origins = [context.origin(op, label) for label, ops in context.subjects() for op in ops]
    return [list(element.items()) for element in value], db.dump(exact=True), origins


@settings(max_examples=500)
@given(LINES)
def test_a_run_of_literal_rules_loads_as_its_lines_do_one_by_one(lines):
    kept_off_the_fast_path = [f"\xa0{line}" for line in lines]
    assert outcome(lines) == outcome(kept_off_the_fast_path)


CLEAN = "-- café\nage |Zoë> => |36>\n\nhello |*> #=>\n    |hi> __ |_self>\n\njob |Zoë> => 2|nurse> + |cook>\n"


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n").encode("utf-16"),
        CLEAN.replace("\n", "\r\n").encode("cp1252"),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.replace("\n", "  \t\n").encode(),
        CLEAN.replace("    ", "\t").replace(" => ", "\t=>\t").encode(),
        CLEAN.rstrip().encode(),
    ],
)
def test_files_load_however_they_were_saved(data, tmp_path):
    (tmp_path / "saved.sw").write_bytes(data)
    clean, saved = semdb.Database(), semdb.Database()
    clean.run(CLEAN)
    saved.load(tmp_path / "saved.sw")
    assert saved.dump(exact=True) == clean.dump(exact=True)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("(|a> + |b>) -3|c>", "|a> + |b> - 3|c>"),
        ("f |a> => |b>\n(f + f) -1 |a>", "- 2|b>"),
        ("|a> . - 2|b> + |c>", "|a> . - 2|b> + |c>"),
        ("|> . |> . |b>", "|> . |b>"),
        ("|a> + |b> _ (|c> . |d>)", "|a> + |bc> . |a> + |bd>"),
        ("kind(|oak> + |elm>) => |tree>\nkind |elm>", "|tree>"),
        ("f |*> #=>\n  |one>\n-- |two>\n  |three>\nf |a>", "|three>"),
        ("f |*> #=> -- the body follows\n  |one>\nf |a>", "|one>"),
        ("is-prime |*> #=> is-prime plus[1] |_self>\nis-prime |6>", "|yes>"),
        ("union (*,*) #=> reverse union(|_self1>, |_self2>)\nunion(|a>, |b>)", "|b> + |a>"),
        ("count |a> => |mine>\nunlearn[count] |a>\ncount |a>", "|number: 1>"),
        ("0.0004|a> + 2.9999999999|b> + 0.99999|c>", "0.0004|a> + 3|b> + 1.0|c>"),
        ("range(|0>, |0.0003>, |0.0001>)", "|0> + |0.0001> + |0.0002> + |0.0003>"),
        ("range(|0>, |0.125>, |0.0625>)", "|0> + |0.0625> + |0.125>"),
        ("drop-below[0.8] (0.7|a> + 0.1|a>)", "0.8|a>"),
        ("coeff-sort (0.3|a> + 0.1|b> + 0.2|b>)", "0.3|a> + 0.3|b>"),
        ("ket-length arithmetic(|7>, |^>, |9000>)", "|number: 7606>"),
        ("mod[10] arithmetic(|7>, |^>, |9000>)", "|1>"),
        ("prime-factors |1000000016000000063>", "|1000000007> + |1000000009>"),
    ],
)
def test_corners_of_the_language(text, expected):
    assert str(semdb.Database().run(text)) == expected
