import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import semdb
from semdb.operators import BUILTINS


def failure(text, db=None):
    with pytest.raises(semdb.SemdbError) as caught:
        (db or semdb.Database()).run(text, "zoo.sw")
    return str(caught.value)


def test_a_syntax_error_gives_file_line_column_and_a_caret():
    assert failure("legs |cat> => |4>\n\nlegs |ant> -> |6>") == (
        "zoo.sw:3:12: a rule's arrow is =>, or +=>, -=>, .=>, #=> or !=>\nlegs |ant> -> |6>\n           ^^"
    )


def test_the_caret_counts_terminal_columns():
    assert failure("|梅> $").endswith("|梅> $\n     ^")


@pytest.mark.parametrize(
    ("text", "column", "cause"),
    [
        ("age |Ann => |36>", 5, "not closed with > before the arrow"),
        ("age |Ann> => |36", 14, "ket is not closed"),
        ("age |Ann> = |36>", 11, "arrow is =>"),
        ("age |Ann> = > |36>", 11, "no spaces"),
        ("age |Ann> |36>", 11, "an arrow, a + or a . is missing"),
        ("age |Ann> => 36", 14, "write the ket |36>"),
        ("age |Ann> =>", 11, "a value must follow =>"),
        ("age => |36>", 5, "needs a subject"),
        ("split[“ ”] |a b>", 7, "curly quote"),
        ("split[' '] |a b>", 7, "double quotes"),
        ('split[" ] |a b>', 7, "string is not closed"),
        ("drop-below [2] |a>", 12, "no space"),
        ("table[a b] |x>", 1, "separated by commas"),
        ("(|a> + |b>", 1, "( is not closed"),
        ("|a> + |b>)", 10, "has no ("),
        ("|a>, |b>", 4, "joined by + or ."),
        ("range(1, 5)", 7, "write the ket |1>"),
        ("pick(2) |a>", 6, "or pick[...] if it is a parameter"),
        ("range (|1>, |5>)", 11, "no space before its ("),
        ("range(|1> |5>)", 11, "a comma, a + or a . is missing"),
        ("arithmetic(|1>, +, |2>)", 18, "the ket |+>"),
        ("f (x, y) #=> |a>", 5, "name (*,*)"),
        ("0,5|a>", 2, "a number has no commas"),
        ("f^1.5 |a>", 3, "a whole number must follow ^"),
        ("select[1 3] |a>", 8, "separated by commas"),
        ('age |Ann> => "old"', 14, "text is written as a ket"),
        ("age <Ann> => |36>", 5, "a ket starts with |"),
        ("age |Ann> ==> |36>", 11, "arrow is =>"),
        ("age |Ann> #> |36>", 11, "arrow is =>"),
        ("f |*> #=> g _self", 13, "between | and >"),
        ("2 * |a>", 3, "2|a> weighs a ket"),
        ("<a|b>", 1, "no bras"),
        ("|a<b>", 1, "cannot hold <"),
        ("# note", 1, "comment starts with --"),
        (".5|a>", 1, "as in 0.5"),
        ("(|a>) f |b>", 7, "left of a group"),
        ("f |a> => |b> => |c>", 14, "only one arrow"),
        ("f |a> #=>", 7, "has no body"),
        ("f |a> #=> g |b> #=>\n  |c>", 7, "inside a rule"),
        ("f (*) +=> |a>", 7, "cannot be changed"),
        ("1/0|a>", 1, "divides by zero"),
        ("1e999|a>", 1, "too large"),
        ("|x> + drop-belwo[2] |a>", 7, "unknown operator 'drop-belwo'; did you mean 'drop-below'?"),
        ("unoin(|a>, |b>)", 1, "did you mean 'union'?"),
        ("drop-below[a] |a>", 1, 'needs a number for its threshold, not "a"'),
        ("pick[1.5] |a>", 1, "a whole number of 0 or more"),
        ("select[1] |a>", 1, "write select[first, last]"),
        ("range(|1>)", 1, "write range(first, last)"),
        ("range[1,2]", 1, "takes parentheses"),
        ("divide-by[0] |>", 1, "other than 0"),
        ("range(|1>, |2>, |0>)", 1, "cannot be 0"),
        ("|context> #=> |a>", 11, "no other arrow"),
        ("range(|1>,|1e12>)", 1, "limit of 10,000,000 kets"),
        ("append-column[1000000000] |a>", 1, "limit of 10,000,000 kets"),
        ("(1 _ 1)^100 |a>", 2, "limit of 100,000,000 characters"),
        ("arithmetic(|9>, |^>, |99999999999>)", 1, "limit of 100,000 digits"),
        ("(" * 5000 + "|a>" + ")" * 5000, 4800, "nesting is limited"),
        ("f |a> => 1e200 1e200|a>", 7, "too large"),
        ("f (|a> . |a>) +=> 1e308|b>", 15, "too large"),
        ("weighted-pick-elt (1e200 1e200|a> + |b>)", 1, "too large"),
        ("times[1e300]^2 |1.0>", 1, "too large"),
    ],
    ids=lambda item: str(item)[:30],
)
def test_errors_name_the_place_and_the_cause(text, column, cause):
    headline = failure(text).split("\n")[0]
    assert headline.startswith(f"zoo.sw:1:{column}: ")
    assert cause in headline


def test_an_error_inside_stored_rules_shows_the_chain():
    assert failure("a |*> #=> b |_self>\nb (*) #=>\n  |x>\n  mod[0] |_self>\na |1>").split("\n") == [
        "zoo.sw:4:3: mod needs a number other than 0 for its divisor, not 0",
        "  mod[0] |_self>",
        "  ^^^^^^",
        "  in b (*) (zoo.sw:2)",
        "  in a |*> (zoo.sw:1), asked about |1>",
        "  from zoo.sw:5",
    ]


def test_an_unknown_operator_fails_when_it_runs_not_when_it_is_defined():
    db = semdb.Database()
    db.run("f |*> #=> later[1] |_self>")
    assert "unknown operator 'later'" in failure("f |a>", db)


@pytest.mark.parametrize("step", ["down minus[1] |_self>", "apply(|op: down>, minus[1] |_self>)"])
def test_deep_recursion_works_and_runaway_recursion_is_a_short_error(step):
    db = semdb.Database()
    db.run(f"down |0> => |done>\ndown |*> #=> {step}")
    assert str(db.run("down |2000>")) == "|done>"
    message = failure("down |-1>", db)
    assert "5,000 deep" in message
    assert len(message.split("\n")) < 8
    assert str(db.run("down |3>")) == "|done>"


def test_errors_cross_process_boundaries():
    with pytest.raises(semdb.SemdbError) as caught:
        semdb.Database().run("|a")
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


def value_or_error(text, dialect="sw"):
    db = semdb.Database(seed=0)
    db.run("f |a> => |b> + 2|3>\nf |3> => |a> . |> . -1|x: 4>\ng |*> #=> |_self> _ |!>\nh (*,*) #=> |_self2>")
    before = db.dump(exact=True)
    try:
        assert isinstance(db.run(text, dialect=dialect), semdb.Sequence)
    except semdb.SemdbError as error:
        assert str(error)
        assert db.dump(exact=True) == before


PIECES = '|a> |3> |> |*> |_self> |context> f g h( drop ( ) [ ] , + - . _ __ ^ 2 -1 1/2 => +=> #=> !=> (*) " * | > --'


@settings(max_examples=400)
@given(st.text() | st.lists(st.sampled_from([*PIECES.split(), " ", "\n", "\n  ", "select["]), max_size=12).map("".join))
def test_any_text_gives_a_value_or_a_semdb_error(text):
    value_or_error(text)


VALUES = st.sampled_from(
    ["|>", "|a>", "|3>", "|0>", "|-2.5>", "|1e308>", f"|{'9' * 400}>", "|x: 4>", "| >", "|op: f>", "|^>", "|*>", "|/>",
     "|yes>", "0|a>", "(|a> - 2|3>)", "(|a> . |> . |3>)", "(1e308|a> + 1e308|3>)", "(1e-320|a> + |b>)", "|#STAR#>"]
)  # fmt: skip
PARAMETERS = st.sampled_from(["0", "1", "2", "-1", "0.5", "1e300", "-1e300", "9" * 400, "f", "g", "*", '""', '" "'])


@pytest.mark.parametrize("builtin", list(BUILTINS), ids=lambda builtin: builtin.usage[-1])
@settings(max_examples=25)
@given(data=st.data())
def test_any_input_to_a_built_in_gives_a_value_or_a_semdb_error(builtin, data):
    count = data.draw(st.sampled_from([n for n in range(5) if builtin.accepts(n)]))
    inside = [data.draw(PARAMETERS if builtin.brackets == "[]" else VALUES) for _ in range(count)]
    written = builtin.brackets[0] + ",".join(inside) + builtin.brackets[1] if inside else ""
    value_or_error(f"{builtin.name}{written} {data.draw(VALUES)}", "sw4" if builtin.family == "generation_4" else "sw")


@pytest.mark.parametrize("command", ["load other.sw", "load other", "save all other.sw"])
def test_a_command_in_a_file_is_said_to_do_nothing(command, tmp_path, capsys):
    (path := tmp_path / "a.sw").write_text(f"f |a> => |b>\n{command}\nload |truck>\n")
    semdb.Database().load(path)
    [said] = capsys.readouterr().err.splitlines()
    assert said.startswith(f"{path}:2: this line did nothing: '{command[:4]}' is a command of the console")


@pytest.mark.parametrize("command", ["load ../other.sw", 'save "my file.sw"'])
def test_a_command_that_does_not_parse_is_named_as_one(command):
    with pytest.raises(semdb.SemdbError, match="is a command of the console"):
        semdb.Database().run(command)


def test_an_operator_named_load_is_no_command(capsys):
    assert semdb.Database().run("load |*> #=> |hay>\ntruck |*> #=> |x>\nload truck |a>\nload truck") == {"hay": 1}
    assert capsys.readouterr().err == ""
