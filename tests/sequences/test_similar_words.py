"""Sequence models with a word encoder, whose fingerprints follow their lines."""

import random

import pytest

from semdb import SequenceModel, htm
from semdb.console.session import Console

PETS = ["the cat eats meat", "the dog eats meat", "a car needs fuel"] * 30


def learned(lines, **settings):
    model = SequenceModel(**{"encoder": "word", **settings})
    model.learn_many(lines)
    return model


def sentences(count, seed=0):
    """Each kind of word is followed by the next kind. Most pairs of words are never seen together."""
    draw = random.Random(seed)
    weights = [1 / (rank + 5) for rank in range(60)]
    kinds = ["noun", "verb", "adverb", "place", "time", "manner"]
    return [
        [f"{kinds[(first + at) % 6]}{draw.choices(range(60), weights)[0]}" for at in range(5)]
        for first in (draw.randrange(6) for _ in range(count))
    ]


def overlap(model, word, other):
    return model.encoder.encode(word).overlap(model.encoder.encode(other))


def best_rule(model, prefix):
    return model.explain(prefix, start=False).guesses[0].parts[0].rule


def test_the_encoder_learns_from_lines_that_come_one_at_a_time():
    model = SequenceModel(encoder="word")
    for line in PETS[:3]:
        model.learn(line)
        model.predict("the")
    assert overlap(model, "cat", "dog") > 20 > overlap(model, "cat", "car")
    assert model.database.run("how-many wake |cat>") == model.database.run("|number: 2>")


def test_similar_words_add_to_exact_matches():
    train, test = sentences(400), sentences(200, seed=1)
    exact, similar = (learned(train, encoder=encoder).evaluate(test).model for encoder in (None, "word"))
    assert similar.perplexity < 0.6 * exact.perplexity
    assert similar.top_1 > exact.top_1


@pytest.mark.parametrize("typed", ["catt", "cta", "Catt", "kat"])
def test_a_misspelt_word_is_answered_by_a_rule_that_names_the_right_one(typed):
    model = learned(PETS)
    assert list(model.predict(["the", typed], top=1)) == ["eats"]
    assert best_rule(model, [typed]).startswith(f"after ... (like {typed}: cat")
    assert model.explain(["the", typed]).unknown == [typed]
    assert model.score(["the", typed, "eats", "meat"]).reason.startswith(f"never seen: '{typed}'")


def test_an_unseen_word_is_like_those_that_end_as_it_does():
    model = learned(["walking slowly home", "running slowly away", "tables stand here", "chairs stand there"] * 5)
    assert best_rule(model, "galumphing").startswith("after ... (like galumphing: running, walking): slowly")
    assert list(model.predict("ottomans", top=1, start=False)) == ["stand"]


def test_a_word_takes_the_followers_of_those_that_are_used_alike():
    model = learned([*PETS, "the cat purrs"])
    [guess] = [guess for guess in model.explain("the dog", top=None).guesses if guess.token == "purrs"]
    assert any(part.after.startswith("... (like dog: cat") for part in guess.parts)


def test_a_similar_word_does_not_make_a_wrong_step_normal():
    lines = ["start open read close", "start open write close", "begin read open end"] * 100
    assert learned(lines).score("begin write open end").unusual


@pytest.mark.parametrize("name", ["model.sw", "model.semdb"])
def test_the_model_is_a_function_of_its_lines(tmp_path, name):
    lines, secrets = sentences(150), [["secret", "noun1", "verb2"]] * 3
    one, other = learned(lines), learned(secrets + lines[:40:-1])
    other.predict("noun1")
    other.learn_many(lines[:41])
    other.predict("noun1")
    other.forget_many(secrets)
    other.save(path := tmp_path / name)
    assert b"secret" not in path.read_bytes()
    for model in (other, SequenceModel.load(path)):
        assert model.encoder.encode("verb3") == one.encoder.encode("verb3")
        for prefix in (["noun1"], ["noun2", "verb50"], ["nuon3"], ["unheard7"]):
            assert dict(model.predict(prefix)) == pytest.approx(dict(one.predict(prefix)))


def test_a_model_that_is_written_as_nodes_opens_as_the_same(tmp_path):
    model = learned(PETS)
    model.save(path := tmp_path / "nodes.sw", nodes=True)
    loaded = SequenceModel.load(path)
    assert loaded.predict("the dgo") == model.predict("the dgo")
    assert not loaded.database.engine.context.table("encode").slots  # the codes still follow the lines


def test_an_encoder_that_was_taught_stays_as_it_is():
    words = htm.WordEncoder()
    words.learn("The cat eats meat. The dog eats meat.")
    model = learned(["cat purrs", "a bus stops"], encoder=words)
    assert model.encoder.words == words.words
    assert list(model.predict("dog", top=1)) == ["purrs"]


@pytest.mark.parametrize("lines", [[], ["one"], ["! ?", "."], [["two words", "x"]]])
def test_lines_that_teach_no_fingerprint(lines):
    model = learned(lines * 600)
    assert set(model.predict("one")) == set(model.vocabulary)


def test_a_fit_from_before_the_rules_on_similar_tokens_is_made_again(tmp_path):
    model, path = learned(sentences(150)), tmp_path / "model.sw"
    model.save(path)
    path.write_text("".join(line for line in path.read_text().splitlines(True) if "family: like" not in line))
    assert SequenceModel.load(path).predict("noun9") == model.predict("noun9")


def test_a_model_too_small_to_fit_trusts_similar_words_a_little():
    model = learned(["the cat eats meat", "the dog sleeps well", "a car needs fuel"])
    assert list(model.predict("my catt", top=1)) == ["eats"]
    assert model.predict("the dog")["sleeps"] > 0.9


def test_a_word_in_another_case_is_not_taken_for_one_with_punctuation():
    model = learned(['"The end" came'] + ["The cat eats", "so the cat eats"] * 10)
    assert model.read_as(["the", "THE", '"the', "the,"]) == ["The", "The", '"The', "The"]
    assert best_rule(model, "the") == best_rule(model, "The")
    assert model.evaluate(["so the cat eats"]).model.top_1 == 1


def test_a_hint_suggests_no_other_word_than_the_rules_draw_on():
    console = Console(learned(["the GENERAL rule", "a normal day"] * 3).database)
    shown = console.respond("predict the Genral", hints=True)
    assert "(like Genral: GENERAL)" in shown
    assert "'Genral' was never learned, so the model draws on words that are spelled like it." in shown
