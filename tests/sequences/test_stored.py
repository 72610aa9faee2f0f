"""A model is its lines, however they were learned, edited, saved or copied."""

import copy
import json
import pickle
import random
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from semdb import Database, SemdbError, SequenceModel
from semdb.archive import read_archive, write_archive
from semdb.formats import snapshot
from semdb.sequences import tuning

LINES = st.lists(st.lists(st.sampled_from(["a", "b", "7", "c d", "<e>"]), min_size=1, max_size=6), max_size=6)
PREFIXES = [[], ["a"], ["7"], ["new", "b"], ["a", "b"], ["c d", "a", "a"]]
VERSION_1 = Path(__file__).with_name("version-1")


def learned(lines, **options):
    model = SequenceModel(steps=2, **options)
    model.learn_many(lines)
    return model


def assert_same(one, other):
    assert sorted(one.vocabulary) == sorted(other.vocabulary)
    for prefix in PREFIXES:
        for ask in (
            lambda m, p=prefix: m.predict(p),
            lambda m, p=prefix: m.recall(p),
            lambda m, p=prefix: m.recall(p, 2),
        ):
            assert dict(ask(one)) == pytest.approx(dict(ask(other)))
        assert one.ends(prefix) == pytest.approx(other.ends(prefix))


@settings(max_examples=40)
@given(st.lists(st.tuples(LINES, st.sampled_from(["learn", "merge", "forget"]), st.booleans()), max_size=4))
def test_batches_merging_and_forgetting_equal_learning_at_once(batches):
    model, kept = learned([]), []
    for lines, how, ask in batches:
        model.merge(learned(lines)) if how == "merge" else model.learn_many(lines)
        kept += lines * (how != "forget")
        if ask:
            model.predict([])
    for lines, how, _ in batches:
        model.forget_many(lines * (how == "forget"))
    assert_same(model, learned(kept))


@settings(max_examples=25)
@given(LINES, LINES, st.sampled_from([{}, {"column_size": 1}]))
def test_every_spelling_and_copy_gives_the_same_answers(tmp_path_factory, lines, forgotten, options):
    folder, model = tmp_path_factory.mktemp("model"), learned(forgotten + lines, **options)
    model.forget_many(forgotten)
    for name, nodes in [("m.sw", False), ("nodes.sw", True), ("m.semdb", False), ("m.json", False)]:
        model.save(folder / name, nodes)
        loaded = SequenceModel.load(folder / name)
        assert_same(loaded, model)
        loaded.database.load(folder / name)
        assert_same(loaded, model)
    (dumped := Database()).run(model.database.dump(exact=True))
    for other in (SequenceModel.of(dumped), copy.copy(model), copy.deepcopy(model), pickle.loads(pickle.dumps(model))):
        assert_same(other, model)
        other.learn("only here")
    assert "only" not in model.vocabulary


def test_the_default_file_is_the_lines_in_words(tmp_path):
    learned([["place order", "pay"], "a b", "a b"]).save(tmp_path / "m.sw")
    text = (tmp_path / "m.sw").read_text()
    assert "\nline |1> => |place order> . |pay>\nline |2> => |a> . |b>\ncount |2> => |2>\n" in text
    assert "node: " not in text


def test_the_computed_rules_are_those_of_the_nodes_file(tmp_path):
    model = learned(["boys eat", "girls eat"])
    model.save(tmp_path / "m.sw", nodes=True)
    db, text = model.database, (tmp_path / "m.sw").read_text()
    for head in ("encode |eat>", "then |node: 2>", "count |node: 4>", "pattern |node: 3>"):
        assert f"{head} => {db.run(head)}\n" in text
    assert len(db.run("encode |eat>")[0]) == 40
    assert db.run("pattern |node: 2>") == db.run("then |node: 1>")
    assert db.run("drop-below[0.5] similar-input[pattern] then |node: 1>") == {"node: 2": pytest.approx(1)}
    assert list(db.run("supported-ops |node: 2>")[0]) == ["op: count", "op: pattern", "op: then"]
    model.learn("cats eat")
    assert list(db.run("drop-below[0.5] similar-input[pattern] then |node: 5>")[0]) == ["node: 6"]
    assert not db.run("then |node: 7> + encode |dogs> + line |4>")


@pytest.mark.parametrize(
    ("edit", "lines"),
    [
        ("count |2> => |5>", ["a b 7"] * 2 + ["a 7"] * 5),
        ("count |1> => |0>", ["a 7"]),
        ("unlearn[line] |1>", ["a 7"]),
        ("unlearn[count] |1>", ["a b 7", "a 7"]),
        ("line |1> => |b> . |new>", ["b new"] * 2 + ["a 7"]),
        ("line |2> .=> |a>", ["a b 7"] * 2 + ["a 7 a"]),
        ("line |2> => line |1>", ["a b 7"] * 3),
        ("line |9> => |7> . |7>\ncount |9> => |2>", ["a b 7"] * 2 + ["a 7"] + ["7 7"] * 2),
        ("count |node: 4> => |9>", ["a b 7"] * 2 + ["a 7"] * 9),
        ("then |node: 2> => random-column[10] encode |a>", ["a a 7"] * 2 + ["a 7"]),
    ],
)
def test_an_edit_at_the_console_or_in_the_file_changes_every_answer(edit, lines, tmp_path):
    model = learned(["a b 7"] * 2 + ["a 7"])
    model.save(path := tmp_path / "m.sw")
    path.write_text(f"{path.read_text()}{edit}\n")
    model.predict([])
    model.database.run(edit)
    for edited in (model, SequenceModel.load(path)):
        assert_same(edited, learned(lines))
        assert edited.database.run("count |node: 1>") == learned(lines).database.run("count |node: 1>")
    model.database.undo()
    assert_same(model, learned(["a b 7"] * 2 + ["a 7"]))


def test_lines_keep_their_numbers(tmp_path):
    model = learned(["a", "b", "c"])
    model.forget("b")
    model.database.run("line |1> => |z>")
    model.save(tmp_path / "m.sw")
    assert str(SequenceModel.load(tmp_path / "m.sw").database.run("line (|1> . |2> . |3>)")) == "|z> . |> . |c>"


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ("count |1> => |-1>", r"edit.sw:1: count \|1> must be one number of 0 or more"),
        ("count |1> +=> |3>", "must be one number"),
        ("count |5> => |3>", r"has no line \|5>"),
        ("line |1> => |a> + |b>", "must be single tokens in order"),
        ("then |node: 1> => |nothing>", "matches the encode rule of no word"),
        ("unlearn[then] |node: 1>", "is computed"),
        ("model-format |sequence: model> => |4>", "upgrade"),
        ("pattern |mine> => |a>\nthen |mine> => |b> . |c>", r"edit.sw:2: then \|mine> must be the next tokens"),
    ],
)
def test_a_faulty_edit_is_refused_and_changes_nothing(edit, message):
    model = learned(["a b"])
    with pytest.raises(SemdbError, match=message):
        model.database.run(edit, "edit.sw")
    assert model.recall("a") == {"b": 1}


class TestStatedRules:
    @pytest.fixture
    def model(self):
        model = learned(["a b c"] * 30 + ["x b c"] * 30)
        model.database.run("pattern |mine> => |a> . |b>\nthen |mine> => 3|new> + |sequence: end>")
        return model

    @pytest.mark.parametrize("name", ["m.sw", "m.semdb"])
    def test_are_obeyed_and_named(self, model, name, tmp_path):
        model.save(tmp_path / name)
        model = SequenceModel.load(tmp_path / name)
        assert (model.predict("z a b"), model.ends("a b")) == ({"new": 1}, 0.25)
        assert next(iter(model.predict("x b"))) == "c"
        assert next(iter(model.predict("a", step=2))) == "new"
        assert [part.rule for part in model.explain("a b").guesses[0].parts] == [
            "after ... a b (your rule 'mine'): new, 3 of 4"
        ]
        assert model.recall("a b") == {"c": 1}
        assert "(expected 'new', by your rule 'mine')" in model.score("a b c").reason
        assert not model.score("x b c").unusual
        assert model.evaluate(["a b c", "x b c"]).model.top_1 == 0.75

    def test_the_longest_pattern_answers(self, model):
        model.database.run("pattern |first> => |sequence: start> . |*> . |b> + |c>\nthen |first> => |x>")
        assert [list(model.predict(prefix)) for prefix in ("a b", "q c", "q a b")] == [["x"], ["x"], ["new"]]
        assert list(model.predict("a b", start=False)) == ["new"]

    def test_come_along_in_a_merge(self, model):
        (other := learned(["q"])).merge(model)
        assert other.predict("a b") == {"new": 1}
        model.database.run("then |mine> => |c>")
        with pytest.raises(SemdbError, match="both models have a rule 'mine'"):
            other.merge(model)
        assert other.recall([]) == pytest.approx({"a": 30 / 61, "x": 30 / 61, "q": 1 / 61})


def test_models_of_other_encoders_do_not_merge():
    with pytest.raises(SemdbError, match="another encoder"):
        learned(["1 2"], encoder="number 2").merge(learned(["1 2"], encoder="number 5"))
    with pytest.raises(SemdbError, match="into one with no encoder"):
        learned(["1 2"]).merge(learned(["1 2"], encoder="number 5"))


def test_a_written_code_makes_words_alike():
    model = learned(["dog barks"])
    model.database.run("encode |puppy> => encode |dog>")
    assert model.recall("puppy") == {"barks": 1}


@pytest.mark.parametrize("name", ["edited.sw", "edited.semdb", "numbers.sw", "numbers.semdb", "words.semdb"])
def test_a_model_of_the_first_release_recalls_what_it_did(name, tmp_path):
    """That release wrote these files, and its answers in recall.json."""
    model = SequenceModel.load(VERSION_1 / name)
    model.database.load(VERSION_1 / name)
    model.save(again := tmp_path / name)
    for opened in (model, SequenceModel.load(again)):
        for prompt, answer in json.loads((VERSION_1 / "recall.json").read_text())[name.split(".")[0]].items():
            assert dict(opened.recall(prompt)) == pytest.approx(answer)
        assert "step-1 |*> #=> recall[1] |_self>" in opened.database.dump()
    if name.startswith("edited"):
        assert model.database.run("note |me>") == {"kept": 1}
        assert [(guess.followed, guess.context.seen) for guess in model.explain("go", 2).guesses] == [
            (9000, 9300),
            (300, 9300),
        ]


def test_a_model_that_0_1_0_wrote_as_json_opens():
    """Its "current" is a name that the file's context does not have."""
    assert SequenceModel.load(VERSION_1 / "words.json").recall("a") == {"b": 1}


def test_a_large_snapshot_is_mapped_checked_and_added_to(tmp_path):
    draw = random.Random(0)
    model = learned([draw.choices(range(2000), k=50) for _ in range(11_000)])
    model.save(path := tmp_path / "m.semdb")
    assert path.stat().st_size < 20 * 550_000
    opened = SequenceModel.load(path)
    if (maps := Path("/proc/self/maps")).exists():
        assert str(path) in maps.read_text()
    for each in (model, opened):
        each.learn("1 2 3 secret")
    opened.save(path)
    assert SequenceModel.load(path).predict("1 2 3", 5) == model.predict("1 2 3", 5)
    opened.forget("1 2 3 secret")
    opened.save(path)
    data = path.read_bytes()
    assert b"secret" not in data

    (damaged := tmp_path / "damaged.semdb").write_bytes(data[:2_000_000] + b"\xff" + data[2_000_001:])
    state = read_archive(shutil.copy(path, tmp_path / "altered.semdb"), "snapshot", snapshot.VERSION)
    state["contexts"][-1]["owned"][0][3]["index"][1][5] = 10**9
    write_archive(tmp_path / "altered.semdb", "snapshot", snapshot.VERSION, state)
    for file in (damaged, tmp_path / "altered.semdb"):
        with pytest.raises(SemdbError, match="altered"):
            SequenceModel.load(file)


def test_the_table_of_a_large_model_is_cut(capsys):
    db = learned([["start", f"w{n}"] for n in range(1500)]).database
    table = db.table("the-table")
    assert (len(table.rows), table.rows[0][1]) == (40, "0.00 w0, 0.00 w1, 0.00 w2, 0.00 w3, +1496 more")
    assert "40 commonest of 1,501" in capsys.readouterr().err
    assert len(db.table("step-table[*, 1]").rows) == 1501


def test_writing_a_model_does_not_fit_it_and_saving_does(tmp_path):
    model = SequenceModel()
    model.learn_many([f"open w{n % 7} w{n % 5} close" for n in range(200)])
    context = model.database.engine.context
    model.database.files.save(tmp_path / "written.sw", {"model": context}, None)
    model.learned.to_state(context, "")
    assert model.learned.gate.is_stale

    model.database.save(tmp_path / "saved.semdb")
    written, saved = (SequenceModel.load(tmp_path / name) for name in ("written.sw", "saved.semdb"))
    assert (written.learned.gate.is_stale, saved.learned.gate.is_stale) == (True, False)
    assert dict(written.predict("open w1")) == dict(saved.predict("open w1")) == dict(model.predict("open w1"))


@pytest.mark.parametrize("built_by", ["today", "0.2.0", "others"])
def test_a_stored_index_is_used_only_if_the_same_families_built_it(tmp_path, monkeypatch, built_by):
    monkeypatch.setattr(tuning, "INDEX_WORTH_SAVING", 10)
    model = learned(["a b c d", "b a c e", "a x c d"])
    model.save(path := tmp_path / "model.semdb")
    snapshot_state = read_archive(shutil.copy(path, tmp_path / "copy.semdb"), "snapshot", snapshot.VERSION)
    state = snapshot_state["contexts"][-1]["owned"][0][3]
    if built_by == "0.2.0":  # it named nothing, and had 24 families
        for key in ("version", "families", "indexed"):
            del state[key]
        state["index"][-1], state["gate"][0] = state["index"][-1][:24], np.zeros((24, 19))
    elif built_by == "others":
        rows = state["indexed"]
        rows["x_"], rows["x__"] = rows["x__"], rows["x_"]
    write_archive(path, "snapshot", snapshot.VERSION, snapshot_state)
    opened = SequenceModel.load(path)
    assert (opened.learned.corpus.main.index is None) == (built_by == "others")
    counts = [{part.rule for part in each.explain("a b c").guesses[0].parts} for each in (opened, model)]
    assert counts[0] == counts[1]
