"""Loading a file again after another writer has changed it."""

import threading

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from semdb import Database, SemdbError, SequenceModel, htm
from semdb.console.session import Console

SUFFIXES = ["sw", "semdb", "json"]
START = "age |Ann> => |36>\nage |Bo> => |41>\nknows |Ann> => |Bo> + |Cy>\nolder |*> #=> |1>\ntwice (*) #=> 2 |_self>\n"


def loaded(path):
    db = Database()
    db.load(path)
    return db


def written(path, text=START):
    db = Database()
    db.run(text)
    db.save(path, all_contexts=True)
    return path


def rules(db):
    return sorted(line for line in db.dump(exact=True).splitlines() if "=>" in line and "|context>" not in line)


def two_writers(path, theirs, mine):
    """The second writer, once the first has saved."""
    first, second = loaded(path), loaded(path)
    first.run(theirs)
    first.save(path, all_contexts=True)
    second.run(mine)
    return second


@pytest.fixture(params=SUFFIXES)
def path(request, tmp_path):
    return written(tmp_path / f"db.{request.param}")


def test_both_writers_changes_are_kept(path, capsys):
    theirs = "unlearn[age] |Bo>\nage |Cy> => |3>\ntwice (*) #=> 3 |_self>"
    mine = "age |Ann> => |37>\nage |Di> => |4>\nunlearn[older] |*>"
    db = two_writers(path, theirs, mine)
    with pytest.raises(SemdbError, match="load it again"):
        db.save(path)
    db.load(path)
    assert "kept 2 changes made here; removed 1 rule" in capsys.readouterr().err
    db.save(path)
    expected = Database()
    expected.run(f"{START}{theirs}\n{mine}")
    assert rules(loaded(path)) == rules(db) == rules(expected)


@pytest.mark.parametrize(
    ("theirs", "mine", "named"),
    [
        ("age |Ann> => |38>", "age |Ann> => |37>", ["mine:   age |Ann> => |37>", "theirs: age |Ann> => |38>"]),
        ("unlearn[age] |Ann>", "age |Ann> => |37>", ["age |Ann> => |37>", "theirs: the rule was removed"]),
        ("age |Ann> => |38>", "unlearn[age] |Ann>", ["mine:   the rule was removed", "age |Ann> => |38>"]),
        ("age |Cy> => |1>", "age |Cy> => |2>", ["age |Cy> => |1>", "age |Cy> => |2>"]),
        ("older |*> #=> |2>", "older |*> #=> |3>", ["older |*> #=> |2>", "older |*> #=> |3>"]),
        ("knows |Ann> +=> |Di>", "knows |Ann> +=> 2|Di>", ["|Cy> + |Di>", "|Cy> + 2|Di>"]),
    ],
)
def test_a_conflict_is_named_and_changes_nothing_until_a_side_is_chosen(path, theirs, mine, named):
    db = two_writers(path, f"{theirs}\nnew |a> => |theirs>", f"{mine}\nnew |b> => |mine>")
    before = db.dump()
    with db.transaction(), pytest.raises(SemdbError) as caught:
        db.load(path)
    assert all(text in str(caught.value) for text in named)
    assert set(before.splitlines()) <= set(db.dump().splitlines())
    db.undo()
    with pytest.raises(SemdbError, match="both here and in the file"):
        db.load(path)
    assert db.dump() == before
    with pytest.raises(SemdbError, match="changed on disk"):
        db.save(path)
    for side, edit in ("mine", mine), ("theirs", theirs):
        db.load(path, merge=side)
        expected = Database()
        expected.run(f"{START}{edit}\nnew |a> => |theirs>\nnew |b> => |mine>")
        assert rules(db) == rules(expected)
        db.undo()


def test_kets_that_each_side_added_or_took_out_are_merged(path):
    db = two_writers(path, "knows |Ann> +=> |Di>", "knows |Ann> -=> |Bo>")
    db.load(path)
    assert db.run("knows |Ann>") == {"Cy": 1, "Di": 1}


def test_after_undo_the_file_is_safe_and_merges_again(path):
    db = two_writers(path, "unlearn[age] |Bo>", "age |Ann> => |37>")
    before = db.dump()
    db.load(path)
    merged = db.dump()
    assert db.undo()
    assert db.dump() == before
    with pytest.raises(SemdbError, match="changed on disk"):
        db.save(path)
    db.load(path)
    assert db.dump() == merged != before


def test_a_file_that_has_not_changed_replaces_edits_as_any_load_does(path):
    db = loaded(path)
    db.run("age |Ann> => |37>")
    db.load(path)
    assert db.run("age |Ann>") == {"36": 1}


def test_without_merging_batches_add_up(path):
    db = loaded(path)
    written(path, "age |Cy> => |3>")
    db.load(path, merge=False)
    assert len(db.run("rel-kets[age]").flatten()) == 3
    with pytest.raises(SemdbError, match="merge is True"):
        db.load(path, merge="yes")


def test_each_context_is_merged(path):
    written(path, f"{START}|context> => |context: shop>\nprice |tea> => |2>")
    db = two_writers(path, "|context> => |context: global context>\nunlearn[age] |Bo>", "price |tea> => |3>")
    db.load(path)
    db.save(path, all_contexts=True)
    db = loaded(path)
    assert db.run("age |Bo>") == {}
    assert db.run("|context> => |context: shop>\nprice |tea>") == {"3": 1}


def test_a_script_that_is_edited_and_loaded_again_runs_as_it_now_stands(tmp_path, capsys):
    db, script = Database(), tmp_path / "script.sw"
    db.run("price |tea> => |2>")
    for factor, more in (2, "old |a> => |b>\n"), (30, ""):
        script.write_text(f"{more}seen |a> +=> |x>\ntotal |tea> => (price |tea> ** |{factor}>)\nprint total |tea>\n")
        db.load(script)
    assert capsys.readouterr().out == "4\n60\n"
    assert db.run("seen |a> + old |a>") == {"x": 1}


def test_a_changed_file_can_be_loaded_into_another_context(tmp_path):
    db, path = Database(), tmp_path / "batch.sw"
    for name, text in ("one", "f |a> => |1>\n"), ("two", "f |b> => |22>\n"):
        path.write_text(text)
        db.run(f"|context> => |context: {name}>")
        db.load(path)
    assert db.run("rel-kets[f]") == {"b": 1}
    assert db.run("|context> => |context: one>\nrel-kets[f]") == {"a": 1}


def test_a_file_with_an_error_changes_nothing(tmp_path):
    db = loaded(path := written(tmp_path / "db.sw"))
    before = db.dump()
    path.write_text("age |Ann> => |1\n")
    with pytest.raises(SemdbError, match=r"db\.sw:1"):
        db.load(path)
    assert db.dump() == before


def test_at_the_console(path):
    console = Console()
    console.respond(f"load {path}")
    console.respond("age |Ann> => |37>")
    written(path, f"{START}age |Ann> => |38>\nunlearn[age] |Bo>")
    assert "load it again" in console.respond(f"save {path}")
    assert "load mine FILE" in console.respond(f"load {path}")
    assert "took theirs for 1 conflict" in console.respond(f"load theirs {path}", hints=True)
    console.respond("undo")
    console.respond(f"load mine {path}")
    assert console.changes.unsaved()
    console.respond(f"save {path}")
    assert loaded(path).run("age (|Ann> + |Bo>)") == {"37": 1}


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_model_that_one_side_taught_takes_the_others_rules(tmp_path, suffix):
    mine = SequenceModel()
    mine.learn("a b")
    mine.save(path := tmp_path / f"m.{suffix}")
    theirs = SequenceModel.load(path)
    theirs.learn("a c")
    theirs.save(path)
    mine.database.run("note |a> => |mine>")
    mine.database.load(path)
    mine.learn("a d")
    mine.save(path)
    theirs.database.run("note |b> => |theirs>")
    theirs.database.load(path)
    assert set(theirs.recall("a")) == {"b", "c", "d"}
    assert theirs.database.run("note (|a> + |b>)") == {"mine": 1, "theirs": 1}

    theirs.save(path)
    mine.learn("a e")
    mine.database.load(path)
    assert set(mine.recall("a")) == {"b", "c", "d", "e"}
    mine.save(path)
    theirs.learn("a f")
    with pytest.raises(SemdbError, match="what the sequence model has learned"):
        theirs.database.load(path)
    assert set(theirs.recall("a")) == {"b", "c", "d", "f"}


def test_training_survives_a_merge_and_conflicts_with_other_training(tmp_path):
    db, path = Database(), tmp_path / "parts.semdb"
    db.add_part("tm", htm.TemporalMemory(64))
    db.run("train[tm] (|1> . |2>)")
    db.save(path)
    db = two_writers(path, "age |Ann> => |1>", "train[tm] (|3> . |4>)")
    trained = db.part("tm").to_state()
    db.load(path)
    assert str(db.part("tm").to_state()) == str(trained)
    db = two_writers(path, "train[tm] (|5> . |6>)", "train[tm] (|3> . |4>)")
    with pytest.raises(SemdbError, match="the training of 'tm'"):
        db.load(path)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_writers_that_race_lose_nothing(tmp_path, suffix):
    path = written(tmp_path / f"db.{suffix}")

    def write(name):
        db = loaded(path)
        for at in range(8):
            db.learn("f", f"{name}-{at}", "x")
            while not saved(db):
                db.load(path)

    def saved(db):
        try:
            db.save(path)
        except SemdbError:
            return False
        return True

    threads = [threading.Thread(target=write, args=(name,)) for name in "abc"]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert len(loaded(path).run("rel-kets[f]").flatten()) == 24


BY_F, BY_G, BY_H = (f"r |?a> #=> |?b> where {op} |?a> => |?b>" for op in "fgh")


def test_each_sides_clauses_are_added_and_removed(path):
    written(path, f"{BY_F}\n{BY_G}")
    db = two_writers(path, f"unlearn-clause[r, 1]\n{BY_H}", f"unlearn-clause[r, 2]\ns{BY_F}")
    db.load(path)
    db.save(path)
    assert rules(db) == rules(loaded(path)) == [BY_H, f"s{BY_F}"]


def test_a_clause_that_both_sides_replaced_is_a_conflict(path):
    written(path, BY_F)
    db = two_writers(path, f"unlearn-clause[r]\n{BY_G}", f"unlearn-clause[r]\n{BY_H}")
    with pytest.raises(SemdbError) as caught:
        db.load(path)
    assert f"mine:   {BY_H}\n  theirs: {BY_G}" in str(caught.value)
    for side, clause in ("mine", BY_H), ("theirs", BY_G):
        db.load(path, merge=side)
        assert rules(db) == [clause]
        db.undo()


def test_clauses_are_merged_only_if_they_fit_together(path):
    unless, by_r = f"{BY_F}, not s |?a> => |?b>", "s |?a> #=> |?b> where r |?a> => |?b>"
    written(path, unless)
    db = two_writers(path, "f |a> => |b>", f"unlearn-clause[r]\n{by_r}")
    db.load(path)
    assert rules(db) == ["f |a> => |b>", by_r]
    written(path, BY_G)
    db = two_writers(path, by_r, unless)
    with pytest.raises(SemdbError, match="a recursion cannot go through `not`"):
        db.load(path)
    assert rules(db) == sorted([BY_G, unless])


CLAUSES = ["r |?a>", "s |a>"]  # heads that have one clause each, which is there or not
HEADS = ["f |a>", "f |b>", "g |a>", "g |*>", "h (*)", *CLAUSES]
VALUES = ["=> |1>", "=> |1.0>", "=> 0.5|x> . |y>", "#=> |_self>", "#=> 2 |_self>"]
STEPS = st.tuples(st.sampled_from(HEADS), st.sampled_from([*VALUES, None])) | st.sampled_from(["mine", "theirs"])


@settings(max_examples=60)
@given(st.sampled_from(SUFFIXES), st.lists(st.tuples(st.integers(0, 1), STEPS), min_size=6, max_size=24))
def test_two_writers_merge_as_dicts_of_their_rules_would(tmp_path_factory, suffix, steps):
    disk = {"f |a>": "=> |1>", "g |*>": "#=> |_self>"}
    path = written(tmp_path_factory.mktemp("merge") / f"db.{suffix}", "\n".join(map(" ".join, disk.items())))
    writers = [(loaded(path), dict(disk), dict(disk)) for _ in range(2)]
    for writer, step in steps:
        db, base, mine = writers[writer]
        if isinstance(step, tuple):
            head, value = step
            if head in CLAUSES and not value:
                if mine.pop(head, None):
                    db.run(f"unlearn-clause[{head[0]}]")
            elif value:
                value = "#=> |?b> where f |?a> => |?b>" if head in CLAUSES else value
                db.run(f"{head} {value}")
                mine[head] = value
            elif "|" in head:
                db.run("unlearn[{}] {}".format(*head.split()))
                mine.pop(head, None)
            continue
        try:
            db.save(path)
            assert base == disk
        except SemdbError:
            changed = [head for head in HEADS if disk.get(head) != base.get(head)]
            conflicts = [head for head in changed if mine.get(head) not in (base.get(head), disk.get(head))]
            if conflicts:
                with pytest.raises(SemdbError, match=f"as {len(conflicts)} rule"):
                    db.load(path)
            db.load(path, merge=step if conflicts else True)
            for head in changed:
                if head not in conflicts or step == "theirs":
                    mine.pop(head, None)
                    mine.update({head: disk[head]} if head in disk else {})
            db.save(path)
        disk = dict(mine)
        writers[writer] = db, dict(mine), mine
        assert rules(db) == rules(loaded(path)) == sorted(map(" ".join, disk.items()))
