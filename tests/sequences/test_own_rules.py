from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from semdb import SemdbError, SequenceModel

MEALS = ["boys eat many cakes", "girls eat many pies"]


@pytest.fixture
def model():
    model = SequenceModel(steps=2)
    model.learn_many(MEALS * 20)
    return model


def test_threads_get_their_own_answers():
    model, lines = SequenceModel(), [[str(n * k % 97) for k in range(1, 12)] for n in range(3000)]
    model.learn_many(lines)

    def guess(line):
        return dict(model.predict(line[:4], top=3))

    alone = list(map(guess, lines))
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(guess, lines)) == alone


def test_an_empty_token_is_refused(model):
    with pytest.raises(SemdbError, match="cannot be empty"):
        model.predict(["boys", ""])


def test_a_count_needs_its_node(model):
    with pytest.raises(SemdbError, match="counts no node"):
        model.database.run("count |node: 99> => |5>")


def test_a_stated_word_may_look_like_a_cell_and_is_not_novel(model):
    model.database.run("pattern |r> => |eat>\nthen |r> => |7: 30>")
    assert model.predict("boys eat") == {"7: 30": 1}
    assert "never seen" not in model.score(["boys", "eat", "7: 30"]).reason


def test_the_table_follows_an_edited_step(model, capsys):
    model.database.run("step-2 |boys> => |custard>\nthe-table")
    assert "| boys  | eat " in (table := capsys.readouterr().out)
    assert "custard" in table


def test_merging_keeps_written_codes(model):
    model.database.run("encode |lads> => encode |boys>")
    (other := SequenceModel()).merge(model)
    assert other.recall(["lads"]) == {"eat": 1}


def test_a_users_facts_in_a_format_1_model_are_kept(tmp_path):
    [old, *_] = sorted(Path(__file__).with_name("version-1").glob("*.sw"))
    facts = "line |1> => |a> + |b>\ncount |7> => |many>\npattern |rug> => |plaid>\nthen |rug> => |a> . |b>\n"
    (tmp_path / "m.sw").write_text(old.read_text() + facts)
    model = SequenceModel.load(tmp_path / "m.sw")
    kept = [str(model.database.run(f"own-{fact.partition(' =>')[0]}")) for fact in facts.splitlines()]
    assert kept == ["|a> + |b>", "|many>", "|plaid>", "|a> . |b>"]
    assert model.vocabulary == SequenceModel.load(old).vocabulary
