import pytest
from click.testing import CliRunner

import semdb
from semdb.cli.run import command as run
from semdb.console.session import Console

FACTS = """\
friends |Ann> => |Bo> + |Barbara Allen>
town |Ann> => |Bath>
town |Bo> => |Bate>
age |person: Cyril> => |36>
age |user 1234> => |7>
greeting |*> #=> |Hello> __ |_self>
size |*> #=> |bat>
"""


def hints(typed):
    db = semdb.Database()
    db.run(FACTS)
    return [line for line in Console(db).respond(typed, hints=True).split("\n") if "no rule has" in line]


@pytest.mark.parametrize(
    ("typed", "wrong", "right"),
    [
        ("friends |Anne>", "Anne", "Ann"),
        ("how-many friends^2 (|Bo> + 2|nAn>)", "nAn", "Ann"),
        ("town |bo>", "bo", "Bo"),
        ("age |cyril>", "cyril", "person: Cyril"),
        ("inverse-friends |Barbra Alen>", "Barbra Alen", "Barbara Allen"),
        ("such-that[town |_self> == |Baht>] rel-kets[town]", "Baht", "Bath"),
        ("such-that[|bath> != town |_self>] rel-kets[town]", "bath", "Bath"),
        ("table[who, town, age] |Anne>", "Anne", "Ann"),
        ("is-mbr(|Baths>, town |Ann>)", "Baths", "Bath"),
        ("town |Di> _=> town |Anne>", "Anne", "Ann"),
        ("dump |Anne>", "Anne", "Ann"),
    ],
)
def test_a_misspelt_label_gets_a_hint(typed, wrong, right):
    assert hints(typed) == [f"hint: no rule has |{wrong}>; did you mean |{right}>?"]


@pytest.mark.parametrize(
    "typed",
    [
        "friends |Bath>",
        "such-that[town == |Bate>] rel-kets[town]",
        "such-that[size == |bat>] rel-kets[town]",
        "greeting |Anne>",
        "to-upper |Anne>",
        "friends (|An> _ |n>)",
        "town |Anne> => |Baths>",
        "later |*> #=> friends |Anne>",
        "friends |Zebedee>",
        "friends |Di>",
        "age |user 1235>",
        "inverse-age |37>",
    ],
)
def test_no_hint_where_nothing_is_misspelt(typed):
    assert hints(typed) == []


def test_hints_follow_changes(replay):
    replay(
        "sa: age |Ann> => |1>\nsa: age |Anna>\n|>\nhint: no rule has |Anna>; did you mean |Ann>?\n"
        "sa: likes |Bo> => |Anna>\nsa: age |Anna>\n|>"
    )


def test_semdb_run_hints_at_a_file_and_at_a_statement(tmp_path):
    (tmp_path / "a.sw").write_text(f"{FACTS}\ntable[who, town] |Anne>\n")
    result = CliRunner().invoke(run, [str(tmp_path / "a.sw"), "-e", "inverse-town |Baht>"])
    assert result.stderr.splitlines() == [
        "hint: no rule has |Anne>; did you mean |Ann>?",
        "hint: no rule has |Baht>; did you mean |Bath>?",
    ]
