"""What `check` says of statements that run, but not as they were meant."""

from pathlib import Path

import pytest

import semdb

FACTS = "price |pie> => |9>\n"
MANY = "".join(f"size |{n}> => |{n}>\n" for n in range(30))  # these are read in bulk


def marked(text, name="a.sw"):
    Path(name).write_text(text := FACTS + text, newline="")
    lines = text.splitlines()
    return [(x.kind, x.line - 1, lines[x.line - 1][x.column - 1 : x.end_column - 1]) for x in semdb.check(name)]


@pytest.mark.parametrize(
    ("text", "line", "comment"),
    [
        ("change |*> #=> |20> -- price |_self>", 1, "-- price |_self>"),
        ("change |*> #=> |20> -- prise |_self>", 1, "-- prise |_self>"),
        ("change |pie> => |20> -- price |pie>", 1, "-- price |pie>"),
        ("price |pie> -- |2>", 1, "-- |2>"),
        ("less |*> #=>\r\n    print |_self>\r\n    |_self>--|1>\r\n", 3, "--|1>"),
        ("if( |yes> ):\n    left |a> => price |pie> -- plus[1] |2>\nend:", 2, "-- plus[1] |2>"),
        (f"{MANY}left |a> => |9> -- |2>\n{MANY}", 31, "-- |2>"),
    ],
)
def test_a_subtraction_that_became_a_comment(text, line, comment):
    assert marked(text) == [("subtraction", line, comment)]


def test_a_subtraction_that_the_parser_refuses_is_reported_once():
    assert marked("f |*> #=>\n    |_self> ++ |1> -- |2>") == [("syntax", 2, "-- |2>")]


@pytest.mark.parametrize(
    ("text", "line", "statement"),
    [
        ("f |*> #=>\n    print |a>\n\n    print |b>\n    print |c>", 4, "print |b>"),
        ("f (*) #=> -- why\n\tprint |a>\n\n\n-- then\n\tsize |a> => |1> -- set", 6, "size |a> => |1>"),
        ("f |*> !=>\r\n  print |a>\r\n\r\n  print |b>\r\n", 4, "print |b>"),
    ],
)
def test_a_body_that_an_empty_line_has_cut(text, line, statement):
    assert marked(text) == [("cut-body", line, statement)]


@pytest.mark.parametrize(
    ("text", "line", "head"),
    [
        ("f |*> #=> |1>\nf |*> #=> |2>", 1, "f |*> #=>"),
        ("f |a> #=> price |1>\nf |b> #=> price |2>\nf |b> #=> price |3>", 2, "f |b> #=>"),
        ("f |*> #=>\n    |1>\nprint price |pie>\nf |*> #=>\n    |2>", 1, "f |*> #=>"),
        ("f (*,*) #=> |1>\nf {the |a>, the |b>} #=> |2>", 1, "f (*,*) #=>"),
        (f"f |a> !=> price |pie>\n{MANY}f |a> => |1>\n{MANY}", 1, "f |a> !=>"),
        (
            "f |*> #=> |1>\n|context> => |context: b>\n|context> => |context: global context>\nf |*> => |2>",
            1,
            "f |*> #=>",
        ),
    ],
)
def test_a_rule_that_is_replaced_before_it_can_run(text, line, head):
    assert marked(text) == [("replaced", line, head)]


@pytest.mark.parametrize(
    "text",
    [
        "cost |pie> => |9> -- the price in pounds",
        "cost |pie> => |9> -- see |cake>",
        "colour |pie> => |brown> -- |gold>",
        "price |pie> -- |unknown>",
        "-- price |pie> -- |2>",
        "f |*> #=> (|20> ++\n    |3> -- price |_self>)",
        "f |*> #=> -- price |_self>\n    |1>",
        "exit sw\n|3> -- |2>\nf |*> #=> |1>\nf |*> #=> |2>",
        "f |*> #=>\n    |1>\n    \n    |2>",
        "f |*> #=>\n    |1>\n\n    -- a note\nprice |tea> => |1>\n\n    price |jam> => |2>",
        "  f |*> #=>\n      |1>\n\n  price |tea> => |1>",
        "f |*> #=> |1>\n\n    price |tea> => |1>",
        "f |*> #=> |1>\nf |*> #=> |1>",
        "f |*> #=> |1>\nf |a> #=> |2>\nf (*) #=> |3>\nf (*,*) #=> |4>",
        "f |*> #=> |1>\nprint f |a>\nf |*> #=> |2>",
        "g |*> #=> f |_self>\nf |*> #=> |1>\nkept |a> => g |a>\nf |*> #=> |2>",
        f"f |*> #=> |1>\n{MANY}kept |a> => f |a>\n{MANY}f |*> #=> |2>",
        "f |*> #=> |1>\napply(|op: f>, |a>)\nf |*> #=> |2>",
        "f |a> #=> |1>\nf |a> => f |a> + |2>",
        "f |*> #=> |1>\nif( |no> ):\n    f |*> #=> |2>\nend:",
        "f |*> #=> |1>\n|context> => |context: b>\nf |*> #=> |2>",
        "price |pie> => |10>",
    ],
)
def test_no_false_alarm(text):
    assert marked(text) == []


def test_the_later_dialect_subtracts_without_parentheses():
    assert marked("left |a> => |20> -- price |pie>", "a.sw4") == []


def test_a_saved_file_without_its_end():
    semdb.SequenceModel().save("m.sw")
    assert semdb.check("m.sw") == []
    Path("m.sw").write_text("".join(Path("m.sw").read_text().splitlines(keepends=True)[:20]))
    assert [(x.kind, x.line) for x in semdb.check("m.sw")] == [("cut-short", 20)]


def test_the_parentheses_for_a_subtraction_in_a_query_hold_only_its_condition(tmp_path):
    (path := tmp_path / "a.sw").write_text("a |b> => |3>\n|?x> where a |?x> => |?n>, a |?x> -- |1>\n")
    assert any(fault.message.endswith("write (a |?x> -- |1>)") for fault in semdb.check(path))
