"""What the operators give at the edges that their documented examples do not reach."""

import pytest

import semdb
from semdb.console.session import Console

PEOPLE = "age |Ann> => |36>\njob |Ann> => |nurse>\nage |Bo> => |7>"
NEARLY_ONE = "(0.7|a> + 0.2|a> + 0.1|a>)"


def answer(query, setup=""):
    db = semdb.Database(seed=0)
    db.run(setup)
    return str(db.run(query))


@pytest.mark.parametrize("query", ["range(|100000000>, |1>)", "srange(|1>, |100000000>, |-1>)", "range(|1e9>, |1>)"])
def test_a_range_that_ends_on_the_wrong_side_is_empty_however_far(query):
    assert answer(query) == "|>"


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        (f"int-coeffs-to-word {NEARLY_ONE}", "|1 a>"),
        ("int-coeffs-to-word (2.9|a> - 2.9|b> + 0.9|c>)", "|2 a> + |-2 b> + |no c>"),
        (f"display-algebra {NEARLY_ONE}", "|a>"),
        ("is-mod[0.1] (|0.3> . |0.35> . |-0.3>)", "|yes> . |no> . |yes>"),
        ("is-mod[10000000000] |9999999999>", "|no>"),
        ("consume-reaction(0.1|a> + 0.2|a>, 0.3|a>, |b>)", "|b>"),
        ("consume-reaction(2|a> - |c> + 1e-12|d>, |a>, |b>)", "|a> + 1e-12|d> + |b>"),
    ],
)
def test_rounding_errors_change_no_answer(query, expected):
    assert answer(query) == expected


def test_the_longest_bar_has_the_full_width(capsys):
    answer("bar-chart[3] (0.7|a> + 0.35|b> - |c>)")
    assert capsys.readouterr().out.split("\n")[1:4] == ["a : |||", "b : |", "c : "]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("rel-kets[supported-ops]", "|context> + |Ann> + |Bo>"),
        ("rel-kets[supported-ops] (|Bo> + |Cy>)", "|Bo>"),
        ("find-unique[supported-ops]\nunique-supported-ops |Ann>", "|op: job>"),
        ("similar[supported-ops] |Ann>", "0.5|Bo>"),
        ("find-topic[supported-ops] |op: job>", "100|Ann>"),
    ],
)
def test_every_known_label_has_supported_ops(query, expected):
    assert answer(query, PEOPLE) == expected


@pytest.mark.parametrize("query", ["find-inverse[agee]", "matrix[agee]", "explain[agee] |a>"])
def test_scanning_for_a_misspelled_operator_is_noted(query):
    db = semdb.Database()
    db.run(f"{PEOPLE}\n{query}")
    assert list(db.engine.unknown) == ["agee"]


@pytest.mark.parametrize(
    ("query", "expected"),
    [("exp[up,0] 2|1>", "2|1>"), ("transitive[up,0] |1>", "|>"), ("full-exp[up,3] 6|1>", "6|1> + 6|2> + 3|3> + |4>")],
)
def test_a_series_takes_exactly_its_steps(query, expected):
    assert answer(query, "up |*> #=> plus[1] |_self>") == expected


@pytest.mark.parametrize(
    "route",
    [
        "such-that[down]", "table[x,down]", "sort-by[down]", "map[down,seen]", "common[down]", "union[down]",
        "exp[down,1]", "full-exp[down,1]", "exp-max[down,5]", "transitive[down,1]", "simm-add[down,1]", "(0 + down^1)",
    ],
)  # fmt: skip
@pytest.mark.parametrize("arrow", ["#=>", "!=>"])
def test_a_thousand_rule_calls_nest_through_any_operator(route, arrow):
    setup = f"down |0> => |yes>\ndown |*> {arrow}\n  {route} minus[1] |_self>\n  |yes>"
    assert answer("down |1000>", setup) == "|yes>"


@pytest.mark.parametrize(
    "query",
    ["algebra(|a> + |b> + |c> + |d>, |^>, |1000>)", "append-column[1000000] (1 _ 1)^14 |a>", "ssplit (1 _ 1)^24 |a>"],
)
def test_a_result_past_the_limits_is_refused_before_it_is_made(query):
    with pytest.raises(semdb.SemdbError, match="would pass the limit"):
        answer(query)


def test_the_limit_counts_the_kets_made_for_all_elements(monkeypatch):
    monkeypatch.setattr("semdb.values.limits.MAX_KETS", 1000)
    assert answer("show-many append-column[10] srange(|1>, |100>)") == "|number: 100>"
    with pytest.raises(semdb.SemdbError, match="would pass the limit"):
        answer("append-column[100] srange(|1>, |100>)")


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("word-ngrams[1] |Café, naïve हिन्दी!>", "|café> + |naïve> + |हिन्दी>"),
        (r"word-ngrams[2] |one\u{a}two\u{7c}three>", "|one two> + |two three>"),
        (r"read-text |Über 2\u{a}cafés!>", "|word: über> . |word: cafés>"),
        ("words-to-list |Ann, Bo, and Cy>", "|Ann> + |Bo> + |Cy>"),
    ],
)
def test_words_keep_all_their_letters_and_no_punctuation(query, expected):
    assert answer(query) == expected


def test_upper_case_leaves_an_escaped_character_whole():
    assert answer(r"to-upper |a\u{7c}b>") == r"|A\u{7c}B>"
    assert answer(r"to-upper[2,3] |a\u{7c}bc>") == r"|a\u{7c}Bc>"


def test_a_star_among_the_columns_of_a_table_stands_for_the_other_operators():
    console = Console()
    console.respond("age |Ann> => |36>\njob |Ann> => |nurse>")
    assert console.respond("table[who, coeff, job, *] |Ann>") == console.respond("table[who, coeff, job, age] |Ann>")
    assert console.respond("transpose-table[who, job, *] |Ann>") == console.respond(
        "transpose-table[who, job, age] |Ann>"
    )
