import signal
import subprocess
import sys
from pathlib import Path

import pytest

import semdb
from semdb.archive import read_archive, write_archive

VERSION_1 = Path(__file__).with_name("snapshot-version-1.semdb")


def test_a_version_1_file_opens_whole():
    db = semdb.Database()
    db.load(VERSION_1)
    assert semdb.SequenceModel.of(db).recall(["eat", "many"]) == {"cakes": 0.5, "pies": 0.5}
    assert db.run("step-2 |boys>") == {"many": 1}
    db.run("|context> => |context: shop>")
    assert db.run("price |tea>") == {"pound": 0.1, "penny": -3}
    assert db.run("odd |label>") == semdb.Sequence([{}, "a|b\n"])
    assert str(db.run("swap(|a>, |b>) . greet |Ann> . kept |cell>")) == "|b> . |a> . |hello Ann> . 2|tea>"
    assert db.run("columns-after[melody] pool[sound] encode[note] |C>") == db.run("pool[sound] encode[note] |E>")
    assert db.part("melody").segment_count


def test_converting_to_sw_and_back_loses_nothing(tmp_path):
    model = semdb.SequenceModel()
    model.learn_many(["a b c", "a b d", "b <unk>"])
    model.save(tmp_path / "first.semdb")
    dumps = []
    for source, target in [("first.semdb", "text.sw"), ("text.sw", "again.semdb"), ("again.semdb", "last.sw")]:
        db = semdb.Database()
        db.load(tmp_path / source)
        db.save(tmp_path / target, all_contexts=True)
        dumps.append(db.dump(exact=True))
    assert len(set(dumps)) == 1


def test_a_damaged_file_is_refused_or_still_reads_rightly(tmp_path):
    whole, expected = VERSION_1.read_bytes(), semdb.Database()
    expected.load(VERSION_1)
    path = tmp_path / "damaged.semdb"
    for place in range(0, len(whole), 61):
        path.write_bytes(whole[:place])
        with pytest.raises(semdb.SemdbError, match="cut short"):
            semdb.Database().load(path)
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 0x55]) + whole[place + 1 :])
        db = semdb.Database()
        try:
            db.load(path)
        except semdb.SemdbError as error:
            assert "altered" in str(error)
            assert list(db.engine.store.contexts) == ["global context"]
        else:
            assert db.dump(exact=True) == expected.dump(exact=True)  # the byte was one that zip ignores


def test_a_newer_file_is_refused(tmp_path):
    write_archive(tmp_path / "new.semdb", "snapshot", 99, {})
    with pytest.raises(semdb.SemdbError, match=r"version 99.*upgrade"):
        semdb.Database().load(tmp_path / "new.semdb")


@pytest.mark.parametrize("part", ["labels", "values", "cells", "rule values", "operators"])
def test_parts_that_do_not_fit_are_refused(part, tmp_path):
    state = read_archive(VERSION_1, "snapshot", 1)
    state["contexts"][-1][part] = state["contexts"][-1][part][:-1]
    write_archive(tmp_path / "odd.semdb", "snapshot", 1, state)
    with pytest.raises(semdb.SemdbError, match="altered"):
        semdb.Database().load(tmp_path / "odd.semdb")


@pytest.mark.skipif(not hasattr(signal, "SIGXFSZ"), reason="needs a limit on file size")
@pytest.mark.parametrize("name", ["model.semdb", "model.sw"])
@pytest.mark.parametrize("when_full", ["SIG_IGN", "SIG_DFL"], ids=["disk full", "killed"])
def test_a_save_that_fails_midway_leaves_the_old_file(name, when_full, tmp_path):
    (tmp_path / name).write_text("old")
    script = f"""
import resource, signal, semdb
model = semdb.SequenceModel()
model.learn(str(number) * 50 for number in range(400))
signal.signal(signal.SIGXFSZ, signal.{when_full})
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))
try:
    model.save({name!r})
except semdb.SemdbError as error:
    print(error)
"""
    done = subprocess.run([sys.executable, "-B", "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == -signal.SIGXFSZ or done.stdout.startswith(f"cannot write {name}")
    assert (tmp_path / name).read_text() == "old"
