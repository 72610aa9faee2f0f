"""Models that 0.2.0 stored open whole. `version-2/make.py` says how that release made the files and its answers."""

import json
import runpy
import shutil
from pathlib import Path

import pytest

from semdb import Database, SemdbError, SequenceModel

VERSION_2 = Path(__file__).with_name("version-2")
MADE = runpy.run_path(str(VERSION_2 / "make.py"))
answers = MADE["answers"]


@pytest.mark.parametrize("name", ["orders.sw", "orders.semdb", "orders.json"])
def test_a_model_of_the_second_release_answers_as_it_did(name, tmp_path):
    then = json.loads((VERSION_2 / "answers.json").read_text())
    model = SequenceModel.load(path := shutil.copy(VERSION_2 / name, tmp_path))
    now = answers(model)
    of_ended = model.learned.predictor_of_ended(model.database.engine.context)  # 0.2.0 did not count open cases
    now["predict"] = [of_ended.predict(prefix, 2, True) for prefix in MADE["PREFIXES"]]
    for question in ("recall", "predict"):
        assert now.pop(question) == [pytest.approx(answer) for answer in then.pop(question)]
    assert now == then

    model.save(path)
    assert answers(SequenceModel.load(path)) == answers(model)
    assert b"secret" not in Path(path).read_bytes()
    assert SequenceModel.load(path).database.run("model-format |sequence: model>") == {"3": 1}


def test_a_pattern_that_was_read_as_the_nearest_still_is():
    assert SequenceModel.load(VERSION_2 / "thinned.sw").database.run("line |1>") == Database().run("|a> . |b> . |c>")


def test_a_faulty_setting_that_was_stored_can_be_put_right():
    with pytest.raises(SemdbError, match="at most half of the total bits"):
        SequenceModel.load(VERSION_2 / "bad-setting.semdb")
    database = Database()
    database.load(VERSION_2 / "bad-setting.semdb")
    database.run("total-bits |sequence: model> => |3000>")
    assert SequenceModel.of(database).recall("a") == {"b": 1}
