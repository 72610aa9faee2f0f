import random
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from semdb import SemdbError, SequenceModel

FOUNDING = [
    "count one two three four five six seven",
    "Fibonacci one one two three five eight thirteen",
    "factorial one two six twenty-four one-hundred-twenty",
]
LINES = st.lists(st.lists(st.sampled_from("abc"), min_size=1, max_size=13), min_size=1, max_size=8)
PREFIXES = st.lists(st.sampled_from("abcz"), max_size=14)


def learned(lines):
    model = SequenceModel()
    model.learn_many(lines)
    return model


def best(model, prefix, **options):
    return next(iter(model.predict(prefix, top=1, **options)))


def chain_lines(count, seed=0, words=30):
    """Each word has a few usual followers."""
    draw = random.Random(seed)
    lines = []
    for _ in range(count):
        line = [draw.randrange(words)]
        while draw.random() > 0.08:
            line.append((3 * line[-1] + draw.choice([1, 1, 1, 2, 5])) % words)
        lines.append([f"w{word}" for word in line])
    return lines


def assert_same(one, other, prefixes):
    for prefix in prefixes:
        assert dict(one.predict(prefix)) == pytest.approx(dict(other.predict(prefix)))
        assert one.ends(prefix) == pytest.approx(other.ends(prefix))


def test_every_step_of_the_founding_example():
    model = learned(FOUNDING)
    steps = [(line[:place], line[place]) for line in map(str.split, FOUNDING) for place in range(1, len(line))]
    assert len(steps) == 19
    assert [best(model, prefix) for prefix, _ in steps] == [word for _, word in steps]


def test_backs_off_from_an_unseen_prefix():
    model = learned(["boys eat many cakes", "girls eat many pies"])
    assert best(model, "boys eat many") == "cakes"
    assert best(model, "cats eat") == "many"
    assert set(model.predict("cats eat many", top=2)) == {"cakes", "pies"}
    assert set(model.predict([], top=2)) == {"boys", "girls"}


def test_the_start_of_a_line_counts_at_any_distance():
    middle = [f"m{place}" for place in range(200)]
    model = learned([["a", *middle, "x"], ["b", *middle, "y"]])
    assert [best(model, [first, *middle]) for first in "ab"] == ["x", "y"]


def test_a_piece_from_the_middle_follows_the_plain_counts():
    model = learned(["open read close"] * 18 + ["open read write"] * 2)
    assert model.predict("read")["close"] == pytest.approx(0.9, abs=0.03)
    assert model.predict("new open read")["close"] == pytest.approx(0.9, abs=0.03)


@given(LINES, PREFIXES, st.integers(1, 3))
def test_gives_probabilities_for_any_prefix(lines, prefix, step):
    model = learned(lines)
    shares = model.predict(prefix, step=step)
    assert set(shares) == set(model.vocabulary)
    assert shares.total() == pytest.approx(1)
    assert list(shares.values()) == sorted(shares.values(), reverse=True)
    assert min(shares.values()) > 0
    assert list(model.predict(prefix, 2, step).items()) == list(shares.items())[:2]


@given(LINES, LINES, st.data())
def test_learning_and_forgetting_equal_starting_afresh(first, second, data):
    model = learned(first)
    for line in second:
        model.predict([])
        model.learn(line)
    kept = first + second
    for _ in range(data.draw(st.integers(0, len(kept) - 1))):
        model.predict([])
        model.forget(kept.pop(data.draw(st.integers(0, len(kept) - 1))))
    pieces = [line[start:stop] for line in first + second for start in (0, 1) for stop in (1, 3, 10, 13)]
    assert_same(model, learned(kept), pieces)


def test_a_large_model_follows_changes_at_once():
    model = learned(chain_lines(1500))
    before = dict(model.predict("w1 w4"))
    for _ in range(3):
        model.learn("new w1 w4 novel")
        assert model.predict("new w1 w4")["novel"] > 0.19
    assert best(model, "new w1 w4") == "novel"
    for _ in range(3):
        model.forget("new w1 w4 novel")
    assert dict(model.predict("w1 w4")) == pytest.approx(before)


@pytest.mark.parametrize("name", ["model.sw", "model.semdb"])
def test_a_saved_model_predicts_as_the_live_one(tmp_path, name):
    lines, more = chain_lines(150), chain_lines(5, seed=1)
    model = learned(lines)
    model.predict([])
    model.learn_many(more)
    model.forget(lines[0])
    model.save(tmp_path / name)
    loaded = SequenceModel.load(tmp_path / name)
    assert_same(model, loaded, [[], more[0], *lines[:20]])
    assert loaded.score_many(more) == model.score_many(more)


def test_learns_whether_tokens_repeat():
    draw = random.Random(0)
    letters = list("abcdefghijkl")
    never = learned([draw.sample(letters, 8) for _ in range(300)])
    often = learned([draw.choices(draw.sample(letters, 3), k=8) for _ in range(300)])
    assert sum(never.predict("a b c d")[letter] for letter in "abcd") < 0.05
    assert sum(often.predict("a b c")[letter] for letter in "abc") > 0.6


def test_steps_ahead_sum_over_the_ways_there():
    model = learned(["s a x"] * 30 + ["s b y"] * 30 + ["s c y"] * 30 + ["s d"] * 30)
    assert dict(model.predict("s", top=2, step=2)) == pytest.approx({"y": 2 / 3, "x": 1 / 3}, abs=0.02)
    assert model.ends("s d") > 0.95
    table = model.forecast_table(["s a", "s"], steps=2, top=1)
    assert table.headings == ["prefix", "step-1", "step-2"]
    assert [table.rows[0][1][-1], table.rows[1][2][-1]] == ["x", "y"]


def test_steps_ahead_keep_the_weight_of_many_unlikely_ways():
    model = learned([f"s rare{number} x" for number in range(900)] + ["s common y"] * 100)
    exact = sum(
        share * (1 - model.ends(["s", token])) * model.predict(["s", token], top=3)
        for token, share in model.predict("s").items()
    )
    shares = model.predict("s", step=2)
    assert shares["y"] / shares["x"] == pytest.approx(exact["y"] / exact["x"], rel=0.1)


def test_any_token_comes_back_unchanged():
    line = ["<unk>", "a|b", "*", "a: b", " ", "7"]
    model = learned([line])
    assert [best(model, line[:place]) for place in range(1, 6)] == line[1:]
    assert best(learned([[1, 2, 3]]), [1, 2]) == "3"


def test_an_empty_model_predicts_nothing():
    model = learned(["a b"])
    model.predict("a")
    model.forget("a b")
    for empty in (model, SequenceModel()):
        assert not empty.predict("a")
        assert not empty.predict([], step=3)
        assert empty.explain("a").guesses == []


@pytest.mark.parametrize("options", [{"top": 0}, {"top": 1.5}, {"step": 0}, {"step": 10**6}, {"prefix": None}])
def test_bad_arguments(options):
    with pytest.raises(SemdbError):
        learned(FOUNDING).predict(**{"prefix": "one", **options})


class TestEditedRules:
    """Nodes 1 to 3 spell `go left home`, and 4 and 5 are the `right away` of the other line."""

    @pytest.fixture
    def edit(self, tmp_path):
        path = tmp_path / "model.sw"
        learned(["go left home"] * 2 + ["go right away"]).save(path, nodes=True)

        def replace(op, node, value):
            rule = re.compile(rf"^({op} \|node: {node}> => ).*$", re.MULTILINE)
            text, found = rule.subn(lambda match: match[1] + value, path.read_text())
            assert found == 1
            path.write_text(text)
            return SequenceModel.load(path)

        return replace

    @staticmethod
    def answers(model, word):
        step = model.database.run(f"step-1 |{word}>").flatten()
        return [next(iter(words)) for words in (step, model.recall(word), model.predict(word))]

    def test_a_count(self, edit):
        assert self.answers(edit("count", 4, "|1>"), "go") == ["left"] * 3
        assert self.answers(edit("count", 4, "|9>"), "go") == ["right"] * 3

    def test_a_then_rule(self, edit):
        assert self.answers(edit("count", 4, "|1>"), "left") == ["home"] * 3
        assert self.answers(edit("then", 3, "random-column[10] encode |away>"), "left") == ["away"] * 3

    def test_two_nodes_for_one_prefix_are_added(self, edit):
        model = edit("then", 4, "random-column[10] encode |left>")
        assert dict(model.predict("go left", top=2)) == pytest.approx({"home": 2 / 3, "away": 1 / 3}, abs=0.1)

    def test_a_count_of_zero_cuts_off_the_branch(self, edit):
        assert set(edit("count", 4, "|0>").predict([])) == {"go", "left", "home"}

    def test_a_fraction_still_gives_probabilities(self, edit):
        assert min(edit("count", 4, "|0.01>").predict("go").values()) > 0


def test_saved_weights_are_used_and_checked(tmp_path):
    model = learned(chain_lines(100))
    usual = model.predict("w1 w4")["w1"]
    model.save(tmp_path / "model.sw")
    model = SequenceModel.load(tmp_path / "model.sw")
    model.database.run("forecast-weights |family: own 0> +=> 20|bias>")
    assert model.predict("w1 w4")["w1"] > 5 * usual
    with pytest.raises(SemdbError, match=r"forecast-weights \|family: last 1> can hold numbers"):
        model.database.run("forecast-weights |family: last 1> +=> 2|votes>")
    model.save(tmp_path / "model.sw")
    assert SequenceModel.load(tmp_path / "model.sw").predict("w1 w4") == model.predict("w1 w4")
    model.database.run("unlearn[forecast-weights] |sequence: forecast>")
    assert model.predict("w1 w4")["w1"] == pytest.approx(usual)
    text = (tmp_path / "model.sw").read_text()
    (tmp_path / "model.sw").write_text(re.sub(r"(?m)^forecast-weights \|sequence: forecast>.*", "", text))
    assert SequenceModel.load(tmp_path / "model.sw").predict("w1 w4")["w1"] == pytest.approx(usual)


def test_the_middle_of_a_line_is_not_taken_for_its_start():
    model = learned(["a x y"] * 100 + ["x z"] * 30)
    assert best(model, "x") == "z"
    assert model.predict("x", start=False)["y"] == pytest.approx(100 / 130, abs=0.03)
    assert model.database.run("forecast (|*> . |x>)") == model.predict("x", start=False)
    assert not model.explain("x", start=False).context.whole_line


@pytest.fixture(scope="module")
def varied():
    """Large enough for tables, long ones among them, and with recent changes beside the main index."""
    draw = random.Random(0)
    words, weights = [f"w{n}" for n in range(3000)], [1 / (n + 1) for n in range(3000)]
    lines = [draw.choices(words, weights, k=draw.randint(1, 15)) for _ in range(4000)]
    lines += [lines[0]] * 300 + [[*"abcdefghijklmnop", word] for word in draw.choices(words, k=400)]
    model = learned(lines[:-20])
    model.predict([])
    model.learn_many(lines[-20:])
    model.forget_many(lines[:10])
    return model, lines[10:]


def test_the_top_guesses_are_those_of_the_whole_distribution(varied):
    model, lines = varied
    for line in lines[::40]:
        whole = model.predict(line[:-1])
        assert whole.total() == pytest.approx(1)
        for top in (1, 3, 20):
            assert list(model.predict(line[:-1], top).values()) == pytest.approx(list(whole.values())[:top])


def test_a_large_model_has_the_counts_of_its_lines(varied):
    model, lines = varied
    text = "".join(f"^ {' '.join(line)} $ " for line in lines)
    for line in lines[::97]:
        for guess in model.explain(line[: len(line) * 9 // 10]).answers:
            assert sum(part.share for part in guess.parts) == pytest.approx(guess.probability)
            for part in guess.parts:
                if re.fullmatch(r"(\(start\)|\.\.\.)( \w+)*", part.after) and not part.after.endswith("any order"):
                    pattern = part.after.replace("(start)", r"\^").replace("... ", " ").replace("_", r"\w+")
                    followers = re.findall(rf"(?={pattern} (\S+))", text)
                    assert (part.count, part.total) == (followers.count(guess.token or "$"), len(followers)), part.rule
