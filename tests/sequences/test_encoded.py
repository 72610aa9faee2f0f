"""Sequence models whose tokens match by the overlap of their codes."""

import random
import subprocess
import sys

import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

import semdb
from semdb import SemdbError, SequenceModel, htm
from semdb.cli import evaluate, learn, predict, score
from semdb.console.session import Console
from semdb.sequences import tuning


def reloaded(model, path):
    model.save(path)
    return SequenceModel.load(path)


@pytest.mark.parametrize("name", ["model.sw", "model.semdb"])
@pytest.mark.parametrize("encoder", ["number", "number resolution=0.25", htm.ScalarEncoder(0, 100)], ids=str)
def test_11_recalls_what_followed_10(tmp_path, name, encoder):
    learned = SequenceModel(encoder=encoder)
    learned.learn([10, 20, 30])
    for model in (learned, reloaded(learned, tmp_path / name)):
        assert model.recall([11]) == model.database.run("step-1 |11>") == {"20": 1}
        assert model.recall([11, 19.5]) == model.recall("11", step=2) == {"30": 1}
        assert not model.recall([15])
        assert not model.database.run("step-1 |15>")
        assert model.predict([11])["20"] > 0.9 > 0.5 > model.predict([15])["20"]
        assert model.database.run("forecast |11>") == model.predict([11])
        assert model.explain([11]).context.tokens == ["10"]
        assert model.encoder.settings() == learned.encoder.settings()


@pytest.mark.parametrize("name", ["model.sw", "model.semdb"])
def test_tokens_with_one_code_are_learned_as_the_first(tmp_path, name):
    model = SequenceModel(encoder="number")
    model.learn_many(["10 20 30", "10 20.001 40"])
    model = reloaded(model, tmp_path / name)
    model.learn("10.0 19.999 50")
    assert model.vocabulary == ["10", "20", "30", "40", "50"]
    assert set(model.recall("10 20")) == {"30", "40", "50"}
    with pytest.raises(SemdbError, match="no such sequence"):
        model.forget("10 20.5 40")
    for line in ["10 20.001 40", "10 20 30", "10 20.002 50"]:
        model.forget(line)
    model.learn("20.001 7")
    assert model.read_as("20 10") == ["20.001", "10"]
    assert reloaded(model, tmp_path / name).recall("20") == {"7": 1}


@settings(max_examples=30)
@given(st.lists(st.lists(st.integers(0, 30), min_size=1, max_size=5), min_size=1, max_size=6), st.integers(0, 30))
def test_recall_gives_the_answers_of_the_rules(lines, prompt):
    model = SequenceModel(encoder="number 3", steps=2)
    for line in lines:
        model.learn(line)
    for step in (1, 2):
        by_rules = model.database.run(f"step-{step} |{prompt}>").flatten()
        assert dict(model.recall([prompt], step)) == pytest.approx(dict(by_rules))


def test_nearer_tokens_weigh_more_and_the_threshold_can_be_edited():
    model = SequenceModel(encoder="number 5")
    model.learn_many(["10 100", "14 200"])
    assert dict(model.recall("11")) == pytest.approx({"100": 19 / 34, "200": 15 / 34})
    assert model.read_as("11 13 50") == ["10", "14", "50"]
    model.database.run("threshold |sequence: model> => |0.95>")
    assert not model.recall("11")
    assert model.read_as("11") == ["11"]


@settings(max_examples=30)
@given(
    st.lists(st.lists(st.integers(0, 12), min_size=1, max_size=5), min_size=1, max_size=6),
    st.lists(st.integers(0, 12), min_size=1, max_size=3),
)
def test_predict_counts_every_match_as_recall_does(lines, prefix):
    model = SequenceModel(encoder="number 3")
    model.learn_many(lines)
    guesses = model.explain(prefix, top=None, start=False).guesses
    similar = [part for guess in guesses for part in guess.parts if "(like" in part.after]
    counts = {part.token: part.count for part in similar if len(part.source.conditions[0].tokens) == len(prefix)}
    if similar:  # there are none if each token is like itself alone
        shares = {token: count / sum(counts.values()) for token, count in counts.items()}
        assert shares == pytest.approx(dict(model.recall(prefix)))
    for guess in guesses:
        assert sum(part.share for part in guess.parts) == pytest.approx(guess.probability)


def test_matching_by_overlap_beats_exact_matching_on_noisy_numbers():
    draw = random.Random(0)
    shapes = [[draw.randrange(20, 80) for _ in range(4)] for _ in range(8)]
    lines = [[*(round(draw.gauss(x, 2)) for x in shapes[n % 8]), 200 + 50 * (n % 8)] for n in range(240)]
    right = []
    for encoder in (None, "number 5"):
        model = SequenceModel(encoder=encoder)
        model.learn_many(lines[:40])
        right.append(sum(list(model.predict(line[:-1], 1)) == [str(line[-1])] for line in lines[40:]))
    assert right[1] > max(right[0], 190)


def test_near_tokens_score_and_evaluate_as_the_learned_ones():
    model = SequenceModel(encoder="number 2")
    model.learn_many(["10 20 30"] * 30 + ["40 50"] * 30)
    assert not model.score("11 19 31").unusual
    assert model.score("11 25 31").reason.startswith("never seen: '25'")
    assert not model.score("10.001 20 30", learned=True).unusual
    assert model.evaluate(["9 21 29"]).model.top_1 == 1


def test_an_unreadable_token_is_named_and_nothing_is_learned():
    model = SequenceModel(encoder="scalar 0 100")
    model.learn_many(["1 2", "3 4"])
    before = model.database.dump()
    for ask in (model.learn_many, model.score_many, model.evaluate):
        with pytest.raises(SemdbError, match="sequence 3: the encoder cannot read '<x>': expected a number"):
            ask(iter(["50 60", "", "5 <x>"]))
    for ask in (model.recall, model.predict, model.forget):
        with pytest.raises(SemdbError, match=r"cannot read '101'.*outside"):
            ask("101")
    assert model.database.dump() == before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"encoder": "delta number"}, "no code of its own"),
        ({"encoder": "memory"}, "not 'memory'"),
        ({"encoder": 5}, "name a kind, not 5"),
        ({"encoder": "number", "on_bits": 30}, "an encoder sets"),
    ],
)
def test_unfit_encoders_are_refused(arguments, message):
    with pytest.raises(SemdbError, match=message):
        SequenceModel(**arguments)


def test_a_trained_encoder_needs_a_snapshot(tmp_path):
    words = htm.WordEncoder()
    words.learn("The cat eats meat. The dog eats meat. A car needs fuel.")
    model = SequenceModel(encoder=words)
    model.learn_many(["cat purrs", "car honks"])
    with pytest.raises(SemdbError, match=r"model\.semdb"):
        model.save(tmp_path / "model.sw")
    assert reloaded(model, tmp_path / "model.semdb").recall("Dog") == {"purrs": 1}


def test_the_commands(tmp_path, monkeypatch):
    def run(module, *arguments, text=None):
        return CliRunner().invoke(module.command, arguments, input=text)

    monkeypatch.chdir(tmp_path)
    (tmp_path / "good.txt").write_text("1 5 9\n9 5\n")
    (tmp_path / "bad.txt").write_text("1 5\n\n5 five\n")
    assert run(learn, "good.txt", "--encoder", "number 2", "-o", "m.sw").exit_code == 0
    assert "|hash-scalar resolution=0.2 " in (tmp_path / "m.sw").read_text()
    result = run(predict, "m.sw", "11", "--top", "1")  # one number, though every learned token is one character
    assert "'11' is taken for '9'" in result.stderr
    assert "| 5 " in result.stdout
    console = Console(semdb.Database())
    console.run("load m.sw")
    assert console.respond("recall 11") == "|5>"
    for module, *arguments in [
        (learn, "bad.txt", "--into", "m.sw"),
        (score, "m.sw", "bad.txt"),
        (evaluate, "m.sw", "bad.txt"),
        (predict, "m.sw", "--each", "bad.txt"),
    ]:
        assert str(run(module, *arguments).exception).startswith("bad.txt:3: the encoder cannot read 'five'")
    assert run(learn, "good.txt", "--encoder", "numbr").exit_code == 2
    htm.CyclicEncoder(8).save("ring.htm")
    assert run(learn, "good.txt", "--encoder", "ring.htm", "-o", "ring.sw").exit_code == 0
    assert SequenceModel.load("ring.sw").recall("17") == {"5": 1}
    assert run(learn, "bad.txt", "--encoder", "word", "-o", "words.semdb").exit_code == 0
    assert "five" in SequenceModel.load("words.semdb").encoder.words


def test_a_new_process_knows_every_kind_of_encoder():
    """In this one, the other tests have imported them all."""
    command = [sys.executable, "-m", "semdb", "learn", "-", "--steps", "1", "--encoder", "cyclic 24"]
    done = subprocess.run(command, input="23 5\n", capture_output=True, text=True)
    assert "| 23  | 5 " in done.stdout, done.stderr


@pytest.mark.parametrize("encoder", [None, "word"])
def test_recall_by_a_sample_of_cells_is_near_the_exact_answer(monkeypatch, encoder):
    draw = random.Random(0)
    model = SequenceModel(threshold=0.05, encoder=encoder)
    model.learn_many([draw.choices("abcdefgh", [8, 4, 2, 1, 1, 1, 1, 1], k=8) for _ in range(150)])
    exact = model.recall("a", step=2)
    by_rules = model.database.run("normalize node-words weigh-by[count] advance^2 wake |a>").flatten()
    assert dict(exact) == pytest.approx(dict(by_rules))
    monkeypatch.setattr(tuning, "CELL_MATCH_WORK", 200_000)
    sampled = model.recall("a", step=2)
    assert sampled != exact
    assert dict(sampled) == pytest.approx(dict(exact), abs=0.02)
