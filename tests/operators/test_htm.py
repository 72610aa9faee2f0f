"""Encoders, poolers and memories in the language, and the engine's promises about them."""

import math
import random
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import semdb
from semdb import SemdbError, htm
from semdb.archive import read_archive, write_archive
from semdb.console.session import Console

SMALL = "64 4 activation-threshold=3 matching-threshold=2 new-synapses=4 max-synapses=8 initial=0.45"
TUNE = "(|1> + |2> + |3> + |4> . |11> + |12> + |13> + |14> . |21> + |22> + |23> + |24>)"
OTHER = "(|1> + |2> + |3> + |4> . |31> + |32> + |33> + |34>)"


def small():
    db = semdb.Database(seed=0)
    db.run(f'new-memory[m, "{SMALL}"]\nnew-pooler[p, 64, "64 4"]')
    return db


def state(part):
    return {name: np.asarray(value).tolist() for name, value in part.to_state()["learned"].items()}


def states(db):
    return state(db.part("m")), state(db.part("p"))


def test_the_tune_gives_the_same_table_after_a_snapshot(tmp_path):
    db, loaded = semdb.Database(), semdb.Database()
    db.load("tune.sw")
    db.save(tmp_path / "tune.semdb")
    loaded.load(tmp_path / "tune.semdb")
    table = [["C", "E"], ["E", "G"], ["G", "A"], ["A", ""]]
    assert db.table("the-table").rows == loaded.table("the-table").rows == table
    for each in (db, loaded):
        each.run("keep-training[melody] columns (|C> . |D>)")
    assert state(db.part("melody")) == state(loaded.part("melody"))


def test_the_language_trains_as_python_does():
    db = small()
    pooler, memory = db.part("p"), db.part("m")
    db.run(f"train[m, 3] train[p] {TUNE}")
    columns = [pooler.compute(htm.SDR.from_superposition(bits, 64)) for bits in db.run(TUNE)]
    for _ in range(3):
        memory.reset()
        for each in columns:
            memory.compute(each)
    assert states(db) == (state(memory), state(pooler))


def test_queries_leave_nothing_behind():
    db = small()
    db.run(f"train[m, 3] {TUNE}\ntrain[m] sselect[1,1] {TUNE}")
    before, changes = states(db), len(db.engine.store.history)
    db.run(f"columns-after[m] {OTHER} . cells-after[m] {TUNE} . anomaly[m] {TUNE} . pool[p] {TUNE}")
    assert db.run("columns-expected[m]") == db.run(f"sselect[2,2] {TUNE}")
    assert (states(db), len(db.engine.store.history)) == (before, changes)


@settings(max_examples=25)
@given(st.lists(st.sampled_from(["train", "stream", "long", "pool", "fail", "undo", "remake"]), max_size=12))
def test_undo_and_failure_restore_the_very_state(actions):
    statements = {
        "train": f"train[m, 2] {TUNE}",
        "stream": f"keep-training[m] {OTHER}",
        "long": f"train[m, 200] {OTHER} . train[p, 300] {OTHER}",  # two of these pass a checkpoint
        "pool": f"train[p] {TUNE}",
        "remake": f'new-memory[m, "{SMALL} seed=1"]',
    }
    db = small()
    past = [states(db)]
    for action in actions:
        if action == "fail":
            with pytest.raises(SemdbError, match="unknown operator"):
                db.run(f"nonsense[1] train[m] train[p] {TUNE}")
        elif action != "undo":
            db.run(statements[action])
            past.append(states(db))
        elif len(past) > 1:
            db.undo()
            past.pop()
        assert states(db) == past[-1]


def test_an_interrupt_in_the_middle_of_training_changes_nothing(monkeypatch):
    db = small()
    db.run(f"train[m] {TUNE}")
    before, compute, allowed = states(db), htm.TemporalMemory.compute, [True] * 4

    def interrupted(*arguments, **keywords):
        if not allowed:
            raise KeyboardInterrupt
        allowed.pop()
        return compute(*arguments, **keywords)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(htm.TemporalMemory, "compute", interrupted)
        db.run(f"train[m, 5] {TUNE}")
    assert states(db) == before


def test_a_long_run_seldom_copies_the_part(monkeypatch):
    db, copies, to_state = small(), [], htm.Part.to_state
    monkeypatch.setattr(htm.Part, "to_state", lambda part: copies.append(part) or to_state(part))
    for _ in range(700):
        db.run(f"keep-training[m] {TUNE}")
    assert len(copies) == 2


def test_undo_keeps_a_bounded_amount_of_old_training(monkeypatch):
    monkeypatch.setattr("semdb.store.store.UNDO_BYTES", 30_000)  # three checkpoints of the pooler
    db, past = small(), []
    for _ in range(6):
        past.append(states(db))
        db.run(f"train[p, 400] {TUNE}")
    while db.undo():
        assert states(db) == past.pop()
    assert len(past) == 3


def test_the_console_notices_training(tmp_path):
    console = Console(small())
    console.run(f"why train[m] {TUNE}\ncolumns-after[m] {TUNE}")
    assert not console.changes.unsaved()
    console.run(f"train[m] {TUNE}")
    assert console.changes.unsaved()
    assert "-- trained" in console.respond("dump")
    console.run(f"save {tmp_path / 'm.semdb'}")
    assert not console.changes.unsaved()


@pytest.mark.parametrize("suffix", ["sw", "json", "csv", "ttl", "dot"])
def test_only_a_snapshot_saves_training(tmp_path, suffix):
    db = small()
    db.run(f"train[m] {TUNE}")
    with pytest.raises(SemdbError, match=r"training of 'm'; save a snapshot, such as out\.semdb"):
        db.save(tmp_path / f"out.{suffix}")
    assert not list(tmp_path.iterdir())


def test_a_snapshot_with_a_bad_part_changes_nothing(tmp_path):
    db = small()
    db.run(f"train[m] train[p] {TUNE}")
    db.save(path := tmp_path / "bad.semdb")
    saved = read_archive(path, "snapshot", 3)
    saved["contexts"][0]["owned"][0][3]["learned"]["permanences"][0, 0] = 20_000
    write_archive(path, "snapshot", 3, saved)
    db.run(f"train[m] {OTHER}")
    before = states(db)
    with pytest.raises(SemdbError, match=r"bad\.semdb: permanences"):
        db.load(path)
    assert states(db) == before


def test_parts_belong_to_a_context():
    db = small()
    db.run(f"train[m] {TUNE}\n|context> => |context: other>")
    with pytest.raises(SemdbError, match="'other' has no part called 'm'"):
        db.run(f"train[m] {TUNE}")
    db.run("new-memory[m]\n|context> => |context: global context>")
    assert db.part("m").segment_count


@pytest.mark.parametrize(
    ("part", "label", "value"),
    [
        (htm.ScalarEncoder(-1, 1e22, clip=True), "age: -5", -5),
        (htm.LogEncoder(1, 1000), "30", 30),
        (htm.HashScalarEncoder(0.25, seed=2**62 + 1), "1e3", 1000),
        (htm.CyclicEncoder(24), "25.5", 25.5),
        (htm.CategoryEncoder(["a b", "it's", "<x|y>", "1", "-- no"]), semdb.escape("<x|y>"), "<x|y>"),
        (htm.CategoryEncoder([1, 2, "a=b"]), "2", 2),
        (htm.DateEncoder(season=0), "2024-02-29 18:30", "2024-02-29 18:30"),
        (htm.CoordinateEncoder(2, 5), "1, -2.5", [1, -2.5]),
        (htm.MovementEncoder(2, 5), "1,2,3", ([1, 2], 3)),
        (htm.DeltaEncoder(htm.HashScalarEncoder(1)), "7", 7),
        (htm.WordEncoder(), "Cat", "cat"),
        (
            htm.RecordEncoder({"the hour": htm.CyclicEncoder(24), "kind": htm.CategoryEncoder(["x y", "z"])}),
            "3;x y",
            {"the hour": 3, "kind": "x y"},
        ),
    ],
    ids=lambda item: getattr(item, "kind", ""),
)
def test_each_untrained_encoder_is_saved_as_its_settings(tmp_path, part, label, value):
    db, loaded = semdb.Database(), semdb.Database()
    db.add_part("e", part)
    db.save(tmp_path / "e.sw")
    loaded.load(tmp_path / "e.sw")
    assert loaded.part("e").settings() == part.settings()
    assert loaded.run(f"encode[e] |{label}>") == part.encode(value).to_superposition()


def test_records_deltas_and_words():
    db = semdb.Database()
    db.run("""new-encoder[r, "record hour='cyclic 24' warmth='number 2'"]\nnew-encoder[d, "delta number"]""")
    assert db.run("encode[r] (|warmth: 20> + |hour: 3>)") == db.run("encode[r] |3;20>")
    assert db.run("encode[d] (|1> . |9>)") == db.run("encode[d] (|51> . |59>)") != db.run("encode[d] (|1> . |2>)")
    db.run("new-encoder[w, word]\ntrain[w] |The cat eats meat. The dog eats meat.>")
    assert db.run("simm(encode[w] |cat>, encode[w] |dog>)").first()[1] > 0.5
    db.undo()
    db.run("new-encoder[w, word]")
    assert db.run("simm(encode[w] |cat>, encode[w] |dog>)").first()[1] < 0.2


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ('new-encoder[e, "cyclc 24"]', "did you mean 'cyclic'"),
        ('new-encoder[e, "scalar 0"]', "needs the setting 'maximum'"),
        ('new-encoder[e, "cyclic 24 7"]', "no place for '7'"),
        ('new-encoder[e, "cyclic 24 period=7"]', "period twice"),
        ('new-encoder[e, "number nan"]', "finite number"),
        ('new-encoder[e, "category \'a"]', "not closed"),
        ('new-encoder["a|b", "date"]', "a name is a label"),
        ('new-memory[x, "colums=5"]', "did you mean 'columns'"),
        ("new-pooler[x, m]", "source"),
        ("pool[m] |1>", "'m' is a TemporalMemory"),
        ("train[m] |C>", r"'m' takes bits.*\|C> is not a bit"),
        ("train[m] |64>", "outside"),
        ("new-encoder[e, number]\nencode[e] |cat>", "cannot read 'cat': expected a number"),
        ("new-encoder[e, number]\ntrain[e] |1>", "only poolers, memories and word encoders learn"),
        ("htm-part |e> => |cyclic 0>\nencode[e] |1>", r"<input>:1: htm-part \|e>: period must be above 0"),
        ("then |x> => |y>\nexport-rules[m]", "another context"),
    ],
)
def test_clear_errors(statement, message):
    with pytest.raises(SemdbError, match=message):
        small().run(statement)


def test_exported_rules_predict_what_the_memory_does_on_a_noisy_stream(tmp_path):
    chance, encoder = random.Random(0), htm.HashScalarEncoder(1)
    pooler, memory = htm.SpatialPooler(encoder.size, 512, 20), htm.TemporalMemory(512, 8)
    stream = [pooler.compute(encoder.encode(40 * math.sin(n * math.pi / 8) + chance.gauss(0, 2))) for n in range(900)]
    for columns in stream[:750]:
        memory.compute(columns)
    db = semdb.Database()
    db.add_part("wave", memory)
    db.run('export-rules[wave, "as rules"]\nexport-rules[wave, "as rules"]\n|context> => |context: as rules>')
    db.save(tmp_path / "rules.sw")
    rules, direct = semdb.Database(), semdb.Database()
    rules.load(tmp_path / "rules.sw")
    assert direct.learn_memory(memory, "wave") == len(rules.run("rel-kets[pattern]")[0]) > 100

    memory.reset()
    predicted, expected, found = semdb.Sequence(), [], []
    for columns in stream[750:]:
        memory.compute(columns, learn=False)
        active = f"active-cells({predicted}, {columns.to_superposition()})"
        predicted = rules.run(f"predicted-cells {active}")
        found.append(direct.run(f"predicted-columns {active}"))
        expected.append(memory.predictive_columns.to_superposition())
    assert found == expected
    assert sum(map(bool, expected)) > 100


@given(st.lists(st.dictionaries(st.sampled_from("abcde"), st.sampled_from([-1, 0, 1, 3]), min_size=1), min_size=2))
def test_overlap_counts_shared_kets_as_the_rules_change(values):
    asked, *held = values
    db, rules = semdb.Database(), {"stored": {"a": 1, "b": 2}}
    db.run("has |stored> #=> |a> + 2|b>")
    db.learn("asked", "x", asked)
    for number, value in enumerate(held):
        db.learn("has", f"rule {number % 3}", value)
        rules[f"rule {number % 3}"] = value
        counts = {name: sum(c > 0 < asked.get(ket, 0) for ket, c in kets.items()) for name, kets in rules.items()}
        assert db.run("overlap[has] asked |x>") == {name: count for name, count in counts.items() if count}


def test_nothing_imports_numba_until_a_part_is_used(tmp_path):
    script = """
import sys, semdb, semdb.cli.learn, semdb.cli.predict
model = semdb.SequenceModel()
model.learn_many(["a b", "a c"])
for name in ("m.sw", "m.semdb"):
    model.save(name)
    model = semdb.SequenceModel.load(name)
    model.recall("a"), model.predict("a"), model.score("a b"), model.encoder, model.database.run("forecast step-1 |a>")
assert "numba" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
