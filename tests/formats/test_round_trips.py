"""Rules out through each format and in again, and text in and out again."""

import csv
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from semdb import Database, SemdbError, SequenceModel, Superposition, escape, unescape
from semdb.tabular.guarding import unguard
from semdb.tabular.writing import csv_lines

TRICKY = [
    *["context", "_self", "__self", "a: b", "op: x", "context: x", "36", "036", "-0", "1.50", "1e5", "1,5", "=1", "'"],
    *["http://a.example/b#c", "semdb:/x", "semdb:weight", "_:b", "@en: hi", "xsd:string: a", "xsd:integer: 07", ".."],
    *["xsd:string: 36", "xsd:date: never", "#=>", "# x", "```", "sep=;", "1/2/2024", "true", "exit sw", "-- x", "%41"],
]
CHARACTERS = st.sampled_from(list("ab1 <|>\\u{}\"',;\t\n\r*#:-.&%é\u2028\ufeff😀")) | st.characters(
    exclude_categories=["Cs"], exclude_characters="\0"
)
TEXTS = st.sampled_from(TRICKY) | st.text(CHARACTERS, min_size=1, max_size=6)
LABELS = TEXTS.map(lambda text: escape(text, inert=text.endswith("*") or text == "#STAR#"))  # data is no wildcard
OPS = st.sampled_from(["", "a", "b-c", "edge", "source", "weight", "größe", "is:it?", "!", "previous-one"])
COEFFICIENTS = st.just(1.0) | st.floats(allow_nan=False, allow_infinity=False)
SUMS = st.dictionaries(LABELS, COEFFICIENTS, min_size=1, max_size=3)
PLAIN_SUMS = st.dictionaries(LABELS, st.just(1.0), min_size=1, max_size=3)
SEQUENCES = st.lists(SUMS | st.just({}), min_size=1, max_size=3)
LOGIC = """
double |*> #=> 2|_self>
slow |a: *> !=>
    -- a remark
    double |_self>
total (*,*) #=> |_self1> + |_self2>
always (*) => 2|x> . |y>
maker |*> #=> made |thing> #=> |__self> + |z>
maker 3|seed>
reach |?a> #=> |?b> where made |?a> => |?b>  -- a remark
reach |?a> #=>
    |?c> where made |?a> => ?w |?b>, (|?w> -- |1>) >= (|0>),
    reach |?b> => |?c>
count-all |made> #=> how-many |?b> where made |?a> => |?b>, not made |?b> => |?c>
combine |op: reach> => |max>
"""


def rules_of(values):
    heads = st.tuples(OPS, LABELS).filter(lambda head: head != ("", "context"))
    return st.dictionaries(heads, values, min_size=1, max_size=6)


def learned(rules, db=None):
    db = db or Database()
    for (op, subject), value in rules.items():
        db.learn(op, subject, value)
    return db


def loaded(path, **options):
    db = Database()
    db.load(path, **options)
    return db


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("round-trips")


@pytest.mark.parametrize("suffix", ["csv", "tsv", "ttl", "nt"])
@settings(max_examples=120)
@given(rules=rules_of(SUMS) | rules_of(PLAIN_SUMS))
def test_value_rules_survive(folder, suffix, rules):
    learned(rules).save(folder / f"rules.{suffix}")
    context = loaded(folder / f"rules.{suffix}").engine.context
    found = {(op, label): context.get(op, label) for label, ops in context.subjects() for op in ops}
    del found["", "context"]
    for op, _ in rules:  # an edge list or a graph cannot say that a colon ends a category
        found.pop(("import-note", f"op: {op}"), None)
    assert found == {head: Superposition(kets) for head, kets in rules.items()}


@pytest.mark.parametrize("suffixes", [("json",), ("semdb", "sw"), ("sw", "json", "semdb")], ids="-".join)
@settings(max_examples=40)
@given(contexts=st.lists(st.tuples(LABELS, rules_of(SEQUENCES)), min_size=1, max_size=3))
def test_every_context_and_rule_survives(folder, suffixes, contexts):
    db = Database()
    for name, rules in contexts:
        db.learn("", "context", f"context: {name}")
        learned(rules, db).run(LOGIC)
    db.save(folder / "first.sw", all_contexts=True)
    for suffix in suffixes:
        db.save(folder / f"all.{suffix}", all_contexts=True)
        db = loaded(folder / f"all.{suffix}")
    db.save(folder / "last.sw", all_contexts=True)
    assert (folder / "last.sw").read_bytes() == (folder / "first.sw").read_bytes()
    assert db.run("made |thing> + slow |a: b>") == {"seed": 3, "z": 1, "a: b": 2}
    assert db.run("reach |thing> + count-all |made>") == {"seed": 3, "z": 1, "number: 2": 1}


@pytest.mark.parametrize("suffix", ["sw", "semdb", "json"])
@settings(max_examples=60)
@given(data=st.data(), width=st.integers(2, 4))
def test_a_table_comes_back_out_whole(folder, suffix, data, width):
    row = st.lists(TEXTS, min_size=width, max_size=width)
    rows = [data.draw(row), *data.draw(st.lists(row, min_size=1, max_size=3, unique_by=lambda cells: cells[0]))]
    rows[0][0] = f"key {rows[0][0]}"
    with (folder / "in.csv").open("w", encoding="utf-8", newline="") as file:
        file.write("sep=,\n")
        file.writelines(csv_lines(rows))
    loaded(folder / "in.csv", shape="table", verbatim=True).save(folder / f"kept.{suffix}")
    loaded(folder / f"kept.{suffix}").save(folder / "out.csv")
    with (folder / "out.csv").open(encoding="utf-8", newline="") as file:
        found = [list(map(unguard, cells)) for cells in csv.reader(file) if cells != ["sep=", ""]]
    assert found[0] == rows[0]
    assert sorted(found[1:]) == sorted(rows[1:])


@pytest.mark.parametrize("suffix", ["csv", "tsv", "ttl", "nt", "dot"])
def test_what_a_format_cannot_hold_is_named(tmp_path, capsys, suffix):
    db = Database()
    db.run(LOGIC + "legs |pet: *> => |4>\nroute |bus> => |a> . |b>")
    db.save(tmp_path / f"out.{suffix}")
    notes = capsys.readouterr().err
    assert "left out 4 stored rules: double |*>, maker |*>, slow |a: *> and 1 more" in notes
    assert "left out 2 derived relations: reach, count-all" in notes
    assert "left out 2 function rules: total (*,*), always (*)" in notes
    assert ("1 wildcard rule: legs |pet: *>" in notes) == ("1 sequence: route |bus>" in notes) == (suffix != "dot")


@pytest.mark.parametrize("suffix", ["csv", "ttl", "nt", "dot"])
def test_a_refused_export_leaves_the_old_file(tmp_path, suffix):
    path, db = tmp_path / f"out.{suffix}", Database()
    path.write_text("old")
    with pytest.raises(SemdbError, match="no value rules"):
        db.save(path)
    db.run("a |b> => |c>\n|context> => |context: other>\na |b> => |d>")
    with pytest.raises(SemdbError, match="holds one context"):
        db.save(path, all_contexts=True)
    model = SequenceModel()
    model.learn(["a", "b"])
    with pytest.raises(SemdbError, match="cannot hold a model"):
        model.save(path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(("suffix", "text"), [("csv", "\0"), ("csv", "\ud800"), ("nt", "\ud800"), ("ttl", "\ud800")])
def test_characters_that_a_format_cannot_hold_are_refused(tmp_path, suffix, text):
    db = learned({("a", "b"): escape(text)})
    with pytest.raises(SemdbError, match=r"null character|surrogate"):
        db.save(tmp_path / f"out.{suffix}")
    db.save(tmp_path / "out.json")
    assert unescape(loaded(tmp_path / "out.json").run("a |b>").first()[0]) == text


def test_running_sw_imports_no_other_format():
    script = "import sys, semdb; semdb.Database().load('walks.sw'); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert {name for name in modules if name.startswith(("semdb.formats.", "semdb.tabular"))} == {
        "semdb.formats.saving",
        "semdb.formats.baseline",
        "semdb.formats.known_files",
        "semdb.formats.by_suffix",
        "semdb.formats.sw",
    }
