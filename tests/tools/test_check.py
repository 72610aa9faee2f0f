import json
import re
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

import semdb
from semdb.cli import main
from semdb.console.session import Console
from semdb.files import bundled_examples
from semdb.language.errors import LanguageError
from semdb.language.parser import parse

CASES = [
    json.loads(line)
    for path in sorted(Path(__file__).parents[1].glob("language/cases*.jsonl"))
    for line in path.read_text("utf-8").splitlines()
]


def faults(text, name="a.sw", **options):
    Path(name).write_text(text, encoding="utf-8")
    return semdb.check(name, **options)


def marked(text, name="a.sw"):
    """Each fault's kind and line, and the text that it marks."""
    lines = text.split("\n")
    return [(x.kind, x.line, lines[x.line - 1][x.column - 1 : x.end_column - 1]) for x in faults(text, name)]


def semdb_command(line, given=None):
    return CliRunner().invoke(main, line, input=given, catch_exceptions=False)


def test_the_command_reports_every_fault_and_runs_nothing():
    Path("a.sw").write_text("friends |Ann> => |Bo\nprint |ran>\nx |y> => drop-belwo[2] freinds |Ann>\nage |Bo> = |3>\n")
    result = semdb_command("check a.sw")
    assert (result.exit_code, result.stderr) == (1, "Found 4 faults.\n")
    assert result.stdout.splitlines() == [
        "a.sw:1:18: this ket is not closed with >, or its label holds |",
        "a.sw:3:10: unknown operator 'drop-belwo'; did you mean 'drop-below'?",
        "a.sw:3:24: 'freinds' has no rules; did you mean 'friends'?",
        "a.sw:4:10: a rule's arrow is =>, or +=>, -=>, .=>, #=> or !=>",
    ]


def test_rows():
    message = "'zzz' has no rules"
    row = {"file": "<stdin>", "line": 2, "column": 1, "end_column": 4, "kind": "no-rules", "message": message}
    assert json.loads(semdb_command("check - --format jsonl", "\nzzz |a>").stdout) == row
    assert semdb_command("check - --format csv", "|a>").stdout == ",".join(row) + "\n"
    assert (semdb_command("check -", "|a>").exit_code, semdb_command("check -", "|a>").output) == (0, "")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("f |*> #=>\n  g |a\n  h |b\n  f |c>\nf |x>", [2, 3]),
        ("f |*>> #=>\n  local {the |n>}\n  the |n\nf |x>", [1, 3]),
        ("f |*> #>\n  local {the |n>}\n  the |n>\nf |x>", [1]),
        ("if( |a ):\n  g |a> => |b\nelse:\n  h |a> => |b>\nend:\ng h |a>", [1, 2]),
        ("if( clean(|a> ):\n  |b>\nend:\n|c", [1, 4]),
        ("whle( |a> ):\n  |b>\nend:", [1]),
        ("for( the |k> of |a> ):\n  the |k>\nend:", [1]),
        ("while( |a> ):\n  g |a> => |b>\n  g |a>", [1]),
        ("if( |a> ):\nelse:\nelse:\nend:\nend:", [1, 5]),
        ("if( |a> ):\n  |b>\nelse\n  |c>\nend :\n|d>", [3, 5]),
        ("f |*> #=>\n  while( |a> ):\n    if( |a> ):\n      |b>\n    end\n  end:", [5]),
        ("f |*> #=>\n\twhile( |a> ):\n\t\tif( |a> ):\n\t\t\t|b>\n\tend:", [3]),
        ("for( the |k> in |a> + |b> )\n  if( is-mbr(|a>, |b>) ) -- why\n    the |k>\n  end:\nend:", [1, 2]),
        ("if( |a> ):\n  |b>\nelse if( |c> ):\n  |d>\nelif( |c> ):\n  |d>\nend:", [3, 5]),
        ("while( |a> ):\n  |b>\n\nf |*> #=>\n  |c>\ng |*> #=>\n  f |c>\ng |d", [1, 8]),
        ("area {the |w>, the |h} #=> the |w>\narea(|1>, |2>) the input |seq>", [1]),
        ("f |a> => (|b> +\n  |c> |d>)\ng |a> => (|b>\nh |a> => |c>\nf g h |a>", [2, 3]),
    ],
)
def test_one_mistake_is_one_fault(text, expected):
    assert [(x.kind, x.line) for x in faults(text)] == [("syntax", line) for line in expected]


@pytest.mark.parametrize(
    ("statement", "kind", "text"),
    [
        ("f |*> #=> 2 (age + zz^2) |_self>", "no-rules", "zz"),
        ("f (*) #=>\n  if( |a> ):\n    f(zz |😀>)\n  end:", "no-rules", "zz"),
        ("f |*> #=> simm(age |😀>,\n   zz |b>)", "no-rules", "zz"),
        ("table[zz,age,coeff,zz] |a>", "no-rules", "zz"),
        ("such-that[zz |_self> > |1>] |a>", "no-rules", "zz"),
        ("find-inverse[age, zz]", "no-rules", "zz"),
        ("inverse-zz |a>", "no-rules", "inverse-zz"),
        ("zz(|a>)", "no-rules", "zz"),
        ("drop-below |a>", "no-rules", "drop-below"),
        ("learn(|op: z>, |a>, |zz>) zz |a>", "no-rules", "zz"),
        ("|context> => |context: other>\nage |a>", "no-rules", "age"),
        ("age[1] |a>", "unknown-operator", "age"),
        ("zz(|a>, |b>)", "unknown-operator", "zz"),
        ("drop-below[1,2] |a>", "parameters", "drop-below"),
        ("drop-below[age] |a>", "parameters", "drop-below"),
        ("f (*,*) #=> |a>\nf(|a>, |b>, |c>)", "parameters", "f"),
        ("load ../other.sw", "command", "load"),
        ("save other.sw", "command", "save"),
        ("f |*> #=>\n  dump", "command", "dump"),
    ],
)
def test_a_fault_is_marked_where_it_stands(statement, kind, text):
    whole = f"age |a> => |1>\n{statement}"
    line = max(number for number, line in enumerate(whole.split("\n"), 1) if text in line)
    assert marked(whole) == [(kind, line, text)]


@pytest.mark.parametrize(
    "text",
    [
        "f |*> #=> later |_self>\nlater |a: *> => |b>",
        "age |a> => |1>\nmap[age, years] |a>\nyears inverse-years inverse-inverse-age |a>",
        "age |a> => |1>\nfind-unique[age]\nunique-age |a>\ntable[rank,who,age,coeff] |a>\ntable[who,*] |a>",
        "f {the |a>, my |b>} #=>\n  local {u |c>}\n  for( v |k> in input |seq> ):\n    u v my the |k>\n  end:",
        "f |*> #=> g |_self> #=> |b>\ng |a>",
        "add-learn(|op: a> + |op: b>, |x>, |y>)\na b |x>",
        "names |all> => |height>\nlearn(|op> :_ names |all>, |x>, |y>)\nheight |x>",
        "learn(|op: step-> _ |3>, |x>, |y>)\nstep-3 |x>",
        "go (*) #=> |context> => |a>\n|context> => |a>\nf |x> => |y>\n|context> => |b>\nf go |x>",
        "|context> => |context: a>\nf |x> => |y>\n|context> => |context: b>\n|context> => |context: a>\nf previous |x>",
        "end |a> => |b>\nend\nif(|yes>, |a>, |b>)\n  end |a\0b>",
        "load |truck> => |hay>\nload |truck>\nexit sw\nnot even | a statement",
    ],
)
def test_no_false_alarm(text):
    assert faults(text) == []


@pytest.mark.parametrize(
    "rule", ["f |x{0}> => zz |y{0}>", "f |x{0}> => 2 zz |y{0}>", "f |x{0}> #=> f |{0}> + zz |_self>"]
)
def test_lines_that_are_read_in_bulk_keep_their_places(rule):
    text = "\n".join(rule.format(7**number) for number in range(30))
    assert marked(text) == [("no-rules", number, "zz") for number in range(1, 31)]


def test_thousands_of_unknown_names_are_all_reported():
    found = faults("".join(f"f |{n}> => f{n} |x>\nf |{n}> => g{n}[1] h{n}(|a>, |b>)\n" for n in range(700)))
    assert [x.kind for x in found] == ["no-rules", "unknown-operator", "unknown-operator"] * 700


def test_the_suffix_and_the_arrow_choose_the_dialect():
    assert marked("|a> |b> -- zz |c>", "a.sw4") == [("no-rules", 1, "zz")]
    assert [kind for kind, *_ in marked("|a> |b> -- zz |c>")] == ["syntax"]
    assert faults("f |a> #4=> |a> |b>\nf |b> #4=> |a> |b>") == []


NEEDS_A_MODEL = bundled_examples() / "process.sw"


@pytest.mark.parametrize(
    "path", sorted({*bundled_examples().glob("*.sw")} - {NEEDS_A_MODEL}), ids=lambda path: path.name
)
def test_the_examples_are_clean(path):
    assert semdb.check(path) == []


@pytest.mark.parametrize("model", ["m.sw", "m.semdb"])
def test_a_model_of_a_log_lends_the_operators_of_its_cases(model):
    rows = (f"c{n // 2},{'ab'[n % 2]},2025-01-{n + 1:02},{'xyz'[n % 3]}\n" for n in range(12))
    Path("log.csv").write_text("case,activity,time,resource\n" + "".join(rows))
    semdb_command(f"learn log.csv --attribute resource -o {model}")
    faults = semdb.check(model, NEEDS_A_MODEL)
    assert [fault.message for fault in faults if "org:resource" not in fault.message] == []


@pytest.mark.parametrize("learning", ["-o m.sw", "--nodes -o m.sw", "-o m.semdb"])
def test_a_model_is_clean_and_lends_its_computed_rules(learning):
    semdb_command(f"learn number-sequences.txt {learning}")
    Path("a.sw").write_text("step-2 then pattern line encode comes-after |one>")
    assert semdb.check("a.sw", learning.split()[-1]) == []
    assert len(semdb.check("a.sw")) == 6


def test_files_data_and_a_database_lend_their_names():
    Path("rules.sw").write_text("|context> => |context: pets>\nold |*> #=> twice[2] age |_self>")
    Path("pets.csv").write_text("name,age\nrex,3\n")
    Path("ask.sw").write_text("old |rex>")
    db = semdb.Database()
    db.operator("twice")(lambda sp, n: sp)
    assert semdb.check("ask.sw", "rules.sw", "pets.csv", database=db) == []
    assert [x.kind for x in semdb.check("rules.sw")] == ["unknown-operator", "no-rules"]


def test_an_unreadable_file_does_not_hide_the_others():
    Path("b.sw").write_bytes(b"PK\x03\x04\0\0")
    Path("a.sw").write_text("zz |a>")
    Path("empty").mkdir()
    found = semdb.check("b.sw", "mis\nsing.sw", "empty", "a.sw")
    assert [x.kind for x in found] == ["unreadable"] * 3 + ["no-rules"]
    assert [x.file for x in found] == ["b.sw", "mis\nsing.sw", "empty", "a.sw"]
    assert str(found[1]).startswith(r"mis\u{a}sing.sw:1:1: cannot read mis\u{a}sing.sw: there is no such file")


def test_faulty_data_is_placed_where_its_reader_stopped():
    (fault,) = faults('{\n  "a" 1}', "a.json")
    assert str(fault).startswith("a.json:2:7: this is not JSON")


def test_a_message_holds_no_control_character():
    (fault,) = faults("|context> => |c\x1b[2J>\nf |a> => |b>\n|context> => |d>\nf |a>")
    assert fault.message.endswith(r"only in 'c\u{1b}[2J'")


def test_a_folder_stands_for_its_rule_files():
    Path("rules/more").mkdir(parents=True)
    Path("rules/notes.txt").write_text("not | rules")
    Path("rules/a.sw").write_text("age |a> => |1>")
    Path("rules/more/b.SW4").write_text("age zz |a> |b>")
    assert [(Path(x.file), x.column) for x in semdb.check("rules")] == [(Path("rules/more/b.SW4"), 5)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("if( |no> ):\n  |a>\nelse\n  |b>\nend:", "3:1: write `else:`"),
        ("while( |no> )\n  |a>\nend:", "1:13: a : must follow this"),
        ("if( |no> ):\n  |a>\nelse if( |no> ):\n  |b>\nend:", "3:16: there is no else-if"),
        ("if |a> == |b>:\n  |a>\nend:", "1:14: a block begins on a line of its own"),
        ("while( |no> ):\n  if( |no> ):\n    |a>\nend:", "2:3: this block has no `end:`"),
    ],
)
def test_loading_names_a_slip_in_a_block_as_checking_does(text, message):
    (fault,) = faults(text)
    assert str(fault).startswith(f"a.sw:{message}")
    with pytest.raises(semdb.SemdbError, match=re.escape(str(fault))):
        semdb.Database().load("a.sw")


def test_it_agrees_with_running_the_specification_s_cases():
    for case in CASES:
        text, dialect, db = f"{case['setup']}\n{case['query']}", case.get("dialect", "sw"), semdb.Database(seed=0)
        if not case.get("error"):
            db.run(text, dialect=dialect)
            is_doubted = db.engine.unknown or any("changed nothing" in note for note in db.engine.notes)
            assert is_doubted or faults(text, f"a.{dialect}") == [], case["id"]


def test_it_foresees_what_the_example_of_every_built_in_learns():
    for builtin in semdb.Database().engine.builtins:
        console = Console(semdb.Database(seed=0))
        turns = re.findall(r"^sa: (.*(?:\n  .*)*)" if "=>\n  " in builtin.doc else "^sa: (.*)", builtin.doc, re.M)
        if builtin.is_pure or any(turn.startswith(("load ", "learn ")) for turn in turns):
            continue
        console.respond(text := "\n".join(turns))
        found = faults("\n".join([text, *(f"{op} |x>" for op in console.engine.context.operators())]))
        assert [x.message for x in found if x.line > text.count("\n") + 1] == [], builtin.name


PIECES = ["f |a> => |b>", "f |*> #=>", "  f |a>", "  g |a", "if( |a> ):", "if( |a ):", "else:", "end:", "(", ")", ""]
PIECES += ["if( |a> )", "end"]


@given(st.lists(st.sampled_from(PIECES) | st.text('f |<>"[](),-=#1:', max_size=8), max_size=8).map("\n".join))
def test_a_file_has_a_syntax_fault_just_if_it_will_not_load(text):
    every = []
    parse(text, "a.sw", faults=every)
    try:
        parse(text, "a.sw")
    except LanguageError:
        assert every
    else:
        assert every == []
