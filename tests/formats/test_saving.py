import contextlib
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, reject
from hypothesis import strategies as st

from semdb import Database, SemdbError, SequenceModel
from semdb.formats import sw

TYPED = """\
-- my family
age |Ann> => |31>   -- last May
age |Bo> => |7>

both |pair> => age (|Ann> + |Bo>)
older |*> #=> plus[1] age |_self>
age |Ann>
exit sw
Notes that are not rules.
"""


@pytest.fixture
def typed(tmp_path):
    (tmp_path / "my.sw").write_text(TYPED)
    return tmp_path / "my.sw"


def loaded(path, **options):
    db = Database()
    db.load(path, **options)
    return db


def rules(db):
    return sorted(db.dump().splitlines())


def test_an_unchanged_file_stays_as_typed(typed):
    loaded(typed).save(typed)
    assert typed.read_text() == TYPED


def test_only_what_changed_is_changed(typed):
    db = loaded(typed)
    db.run("older |*> #=> plus[2] age |_self>")
    db.save(typed)
    assert typed.read_text() == TYPED.replace("plus[1]", "plus[2]")


def test_a_formula_holds_back_only_the_rule_that_it_rests_on(tmp_path):
    (path := tmp_path / "my.sw").write_text("a |x> => |1>\nb |x> => a |x>\nc |x> => |1> -- mine\n")
    db = loaded(tmp_path / "my")
    db.run("a |x> => |2>\nc |x> => |2>")
    db.save(tmp_path / "my")
    assert path.read_text() == "a |x> => |1>\nb |x> => a |x>\nc |x> => |2> -- mine\na |x> => |2>\n"


def test_a_stored_rule_that_changes_keeps_its_comments_once(tmp_path):
    (path := tmp_path / "my.sw").write_text("f |*> #=> |1> -- agreed\ng |*> #=> -- above\n    -- within\n    |1>\n")
    for value in "234":
        db = loaded(path)
        db.run(f"f |*> #=> |{value}>\ng |*> #=>\n    -- within\n    |{value}>")
        db.save(path)
    assert path.read_text() == "-- agreed\nf |*> #=> |4>\ng |*> #=> -- above\n    -- within\n    |4>\n"


@pytest.mark.parametrize(("name", "text"), [("t.csv", "a,b,n\nx,y,1\n"), ("t.json", '[{"a": "x", "b": "y", "n": 1}]')])
def test_columns_join_to_make_a_key(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    assert loaded(tmp_path / name, key=["a", "b"]).run("n |x / y>") == {"1": 1}


EDITS = st.builds(
    "{} |{}> {} |{}>".format,
    st.sampled_from(["age", "both", "new"]),
    st.sampled_from(["Ann", "Bo", "pair", "Cy"]),
    st.sampled_from(["=>", "+=>", "#=>"]),
    st.sampled_from(["1", "x", ""]),
) | st.sampled_from(["unlearn[age] |Ann>", "unlearn[both] |pair>"])


@given(st.lists(EDITS, max_size=4))
def test_a_rewritten_file_keeps_its_words_and_loads_to_the_same_rules(tmp_path_factory, edits):
    path = tmp_path_factory.getbasetemp() / "edited.sw"
    path.write_text(TYPED)
    db = loaded(path)
    for edit in edits:
        try:
            db.run(edit)
        except SemdbError:  # a stored rule cannot be added to
            continue
    db.save(path)
    assert all(words in path.read_text() for words in ("-- my family", "-- last May", "exit sw\nNotes that are not"))
    assert rules(loaded(path)) == rules(db)


PLAIN = st.builds(
    "{} |{}> {}".format,
    st.sampled_from("fg"),
    st.sampled_from("abc"),
    st.sampled_from(
        ["=> |1>", "=> |x> . 2|y> -- said so", "+=> |a>", "-=> |a>", "#=> f |b>", "#=>\n  |1>\n-- in\n  |2>"]
    ),
) | st.sampled_from(
    [
        *["", "-- a remark", "unlearn[f] |a>", "h (*) #=> |1>", "h (*) #=> |2>", "|context> => |context: other>"],
        "r |?a> #=> |?b> where f |?a> => |?b>",
        "r |?a> #=> |?c> where -- a remark\nf |?a> => |?b>,\n  -- a remark\n  r |?b> => |?c>",
        "r |?a> #=>\n  |?b> where g |?a> => |?b>, not f |?b> => |?c>  -- a remark",
        "f |a> #=> |?b> where r |b> => |?b>",
        "g |*> #=> |?b> where\nf |_self> => |?b>",
        "g |*> #=> |1>",
    ]
)


REMOVALS = st.sampled_from(["undo", "f g |a>", "unlearn-clause[r, 1]", "unlearn-clause[r]", "unlearn-clause[f]"])
FORMULAS = st.sampled_from(
    ["k |?a> => |?b> where r |?a> => |?b>", "g |?a> =>\n  |?b> where f |?a> => |?b>", "unlearn-clause[r, 1]"]
)


@given(
    st.lists(PLAIN, max_size=12) | st.lists(PLAIN | FORMULAS, max_size=12),
    st.lists(st.lists(PLAIN | REMOVALS | FORMULAS), max_size=3),
)
def test_a_file_holds_the_rules_after_each_save(tmp_path_factory, lines, rounds):
    def all_rules(db):
        texts = [line for context in db.engine.store.contexts.values() for line in sw.dump_lines(context, True)]
        return sorted(line for line in texts if "|context>" not in line and line.strip("-"))

    (path := tmp_path_factory.getbasetemp() / "plain.sw").write_text("\n".join(["z |z> => |z>", *lines, ""]))
    try:
        db = loaded(path)
    except SemdbError:  # a stored rule cannot be added to
        reject()
    for edits in rounds:
        for edit in edits:
            with contextlib.suppress(SemdbError):
                db.run(edit) if edit != "undo" else len(db.engine.store.history) > 1 and db.undo()
        db.save(path, all_contexts=True)
        assert all_rules(loaded(path)) == all_rules(db)
        assert path.read_text().count("-- a remark") >= "".join(lines).count("-- a remark")


CLAUSES = """\
needs |app> => |web>
needs |web> => |ssl>
-- what lies below
below |?a> #=>   |?b> where needs |?a> => |?b>  -- one step
below |?a> #=> |?c> where  -- more steps
needs |?a> => |?b>,
    -- and on from there
    below |?b> => |?c>
top |?a> #=>
    |yes> where needs |?a> => |?b>, not needs |?c> => |?a>
size |app> => |1>
"""


def saved_after(path, text, edit):
    path.write_text(text)
    db = loaded(path)
    db.run(edit)
    db.save(path)
    assert rules(loaded(path)) == rules(db)
    return path.read_text()


@pytest.mark.parametrize("query", ["", "top |app>\n"])
def test_clauses_are_added_taken_out_and_left_as_written(tmp_path, query):
    path, text = tmp_path / "my.sw", query + CLAUSES
    new = "above |?b> #=> |?a> where below |?a> => |?b>\n"
    assert saved_after(path, text, new) == text + new
    assert saved_after(path, text, "size |app> => |2>") == text.replace("|1>", "|2>")
    second, third = text.index("below |?a> #=> |?c>"), text.index("top |?a>")
    kept = text[:second] + "-- more steps\n-- and on from there\n" + text[third:]
    assert saved_after(path, text, "unlearn-clause[below, 2]") == kept
    assert saved_after(path, text, "unlearn-clause[top]") == text[:third] + "size |app> => |1>\n"


def test_a_clause_that_is_written_twice_is_taken_out_twice(tmp_path):
    text = "f |?a> #=> |?b> where g |?a> => |?b>\ng |a> => |b>\nf |?x> #=> |?y> where g |?x> => |?y>\n"
    assert saved_after(tmp_path / "my.sw", text, "unlearn-clause[f]") == "g |a> => |b>\n"


def test_a_clause_that_a_change_rests_on_is_removed_after_it(tmp_path):
    text = f"{CLAUSES}all |?a> => |?b> where below |?a> => |?b>\n"
    removals = 'unlearn-clause["below", 2]\nunlearn-clause["below", 1]\n'
    assert saved_after(tmp_path / "my.sw", text, "unlearn-clause[below]") == text + removals


@pytest.mark.parametrize("gap", [" ", "\n  "])
def test_a_change_to_many_facts_stays_as_written(tmp_path, gap):
    text = f"f |a> => |b>\ng |?a> =>{gap}|?b> where f |?a> => |?b>\n"
    for edit in "f |a> => |c>\n", "g |a> => |c>\n":
        assert saved_after(tmp_path / "my.sw", text, edit) == text + edit


def test_a_stored_query_of_several_lines_is_replaced_whole(tmp_path):
    text = "f |*> #=> |?b> where\n  g |_self> => |?b>  -- why\ng |a> => |b>\n"
    assert saved_after(tmp_path / "my.sw", text, "f |*> #=> |1>") == "f |*> #=> |1>\n-- why\ng |a> => |b>\n"


@pytest.mark.parametrize("is_old", [True, False])
def test_clauses_and_their_comments_stay_in_the_file_of_a_model(tmp_path, is_old):
    path = tmp_path / "m.sw"
    if is_old:  # it is written anew
        shutil.copy(next(Path(__file__).parents[1].glob("sequences/**/version-1/edited.sw")), path)
    else:
        (model := SequenceModel()).learn("a b")
        model.save(path)
    path.write_text(path.read_text() + CLAUSES)
    model = SequenceModel.load(path)
    model.learn("a c")
    model.database.run("unlearn-clause[top]\nabove |?b> #=> |?a> where below |?a> => |?b>")
    model.database.save(path)
    again, text = loaded(path), path.read_text()
    assert again.run("above |ssl> + top |app>") == {"app": 1, "web": 1}
    assert text.index("-- what lies below") < text.index("|?b> where needs") < text.index("-- more steps")
    assert "-- one step" in text
    assert "-- and on from there" in text


def test_a_file_that_changed_on_disk_is_kept(typed):
    db = loaded(typed)
    typed.write_text("age |Cy> => |2>\n")
    with pytest.raises(SemdbError, match="changed"):
        db.save(typed)
    assert typed.read_text() == "age |Cy> => |2>\n"


def test_a_read_only_file_is_kept(typed):
    db = loaded(typed)
    typed.chmod(0o444)
    with pytest.raises(SemdbError, match="read-only"):
        db.save(typed)


def test_a_file_in_another_schema_is_kept(tmp_path):
    (path := tmp_path / "in.json").write_text('[{"id": "a", "size": 2}]')
    with pytest.raises(SemdbError, match=r"in\.json"):
        loaded(path).save(path)
    assert path.read_text() == '[{"id": "a", "size": 2}]'


def test_two_runs_into_one_model_lose_nothing(tmp_path):
    SequenceModel().save(tmp_path / "m.semdb")
    for word in "ab":
        (tmp_path / f"{word}.txt").write_text(f"{word} then {word}{word}\n")
    command = [sys.executable, "-m", "semdb", "learn", "--into", "m.semdb"]
    runs = [subprocess.Popen([*command, f"{word}.txt"], cwd=tmp_path) for word in "ab"]
    assert [run.wait() for run in runs] == [0, 0]
    model = SequenceModel.load(tmp_path / "m.semdb")
    assert [dict(model.recall([word, "then"])) for word in "ab"] == [{"aa": 1}, {"bb": 1}]


def test_tables_that_refer_to_each_other(tmp_path):
    (tmp_path / "people.csv").write_text("id,name,town\n1,Ann,1\n")
    (tmp_path / "towns.csv").write_text("id,name\n1,Oslo\n")
    db = loaded(tmp_path / "people.csv", prefix="person", references={"town": "town"})
    db.load(tmp_path / "towns.csv", prefix="town")
    assert (db.run("name |person: 1>"), db.run("name town |person: 1>")) == ({"Ann": 1}, {"Oslo": 1})


def test_imported_text_and_empty_rows_come_back_whole(tmp_path):
    text = "id,subject\nm1,Re: invoice\nm2,\n"
    (tmp_path / "in.csv").write_text(text)
    loaded(tmp_path / "in.csv").save(tmp_path / "kept.sw")
    loaded(tmp_path / "kept.sw").save(tmp_path / "out.csv")
    assert sorted((tmp_path / "out.csv").read_text().splitlines()) == sorted(text.splitlines())


def test_an_error_quotes_a_short_and_harmless_part_of_a_cell(tmp_path):
    (tmp_path / "in.csv").write_text(f"from,to,weight\na,b,1\na,c,\x1b[2J{'x' * 5000}\n")
    with pytest.raises(SemdbError) as caught:
        loaded(tmp_path / "in.csv")
    assert "\x1b" not in str(caught.value)
    assert len(str(caught.value)) < 200 + len(str(tmp_path))
