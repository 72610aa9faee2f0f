import contextlib
import io
import random
import re
from collections import Counter
from importlib.resources import files
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import semdb

FOUNDING = files("semdb.examples").joinpath("number-sequences.txt").read_text().splitlines()
EXACT_TABLE = """
count; one; two; three
one; 0.75 two, 0.25 one; 0.50 three, 0.25 two, 0.25 six; 0.25 four, 0.25 three, 0.25 five, 0.25 twenty-four
two; 0.67 three, 0.33 six; 0.33 four, 0.33 five, 0.33 twenty-four; 0.33 five, 0.33 eight, 0.33 one-hundred-twenty
four; five; six; seven
six; 0.50 seven, 0.50 twenty-four; one-hundred-twenty;
seven;;;
Fibonacci; one; one; two
factorial; one; two; six
"""
EXACT_ROWS = [[cell.strip() for cell in line.split(";")] for line in EXACT_TABLE.strip().split("\n")]


def trained(lines, **options):
    model = semdb.SequenceModel(**options)
    model.learn_many(lines)
    return model


def engine_for(model, path):
    model.save(path)
    db = semdb.Database()
    db.load(path)
    return db


def printed_rows(db, statement="the-table"):
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        db.run(statement)
    return [[cell.strip() for cell in line[2:-2].split(" | ")] for line in printed.getvalue().split("\n")[3:-3]]


def counted(lines, prefix, step):
    size = len(prefix)
    seen = Counter(
        line[at + size + step - 1]
        for line in lines
        for at in range(len(line) - size - step + 1)
        if line[at : at + size] == prefix
    )
    return pytest.approx({word: times / seen.total() for word, times in seen.items()})


@pytest.mark.parametrize("options", [{}, {"total_bits": 2048}, {"seed": 7}])
def test_the_rules_give_the_exact_founding_table(options, tmp_path):
    model = trained(FOUNDING, steps=3, **options)
    rows = printed_rows(engine_for(model, tmp_path / "model.sw"))
    assert [row for row in rows if row in EXACT_ROWS] == EXACT_ROWS
    assert rows == model.table().rows


def test_which_sequence_names_the_lines_that_hold_a_word():
    db = trained([*FOUNDING, FOUNDING[0]]).database
    assert db.run("which-sequence |six>") == {FOUNDING[0]: 2, FOUNDING[2]: 1}


def test_recall_takes_a_prefix_of_any_length():
    model = trained(["boys eat many cakes", "girls eat many pies"])
    assert model.recall(["boys", "eat", "many"]) == {"cakes": 1}
    assert model.recall("eat many") == model.recall(["eat"], step=2) == {"cakes": 0.5, "pies": 0.5}
    assert model.recall([]) == {"boys": 0.5, "girls": 0.5}
    assert model.recall(["cats", "eat"]) == model.recall(["pies"]) == {}


WORDS = st.sampled_from("abcd")
LINES = st.lists(st.lists(WORDS, min_size=1, max_size=7), max_size=12)


@settings(max_examples=60)
@given(LINES, LINES, st.lists(WORDS, min_size=1, max_size=3), st.integers(1, 4), st.data())
def test_step_k_and_recall_equal_plain_counting(first, more, prefix, step, data):
    model, lines = trained(first), list(first)

    def check():
        assert dict(model.recall(prefix, step)) == counted(lines, prefix, step)
        by_rules = model.database.run(f"step-{step} |{prefix[0]}>").flatten()
        assert dict(by_rules) == counted(lines, prefix[:1], step)
        by_cells = f"normalize drop node-words weigh-by[count] advance^{step} wake |{prefix[0]}>"
        assert dict(model.database.run(by_cells).flatten()) == counted(lines, prefix[:1], step)
        assert list(by_rules) == list(model.recall(prefix[:1], step))
        assert set(model.vocabulary) == {word for line in lines for word in line}

    check()
    for line in more:
        if lines and data.draw(st.booleans()):
            model.forget(lines.pop(data.draw(st.integers(0, len(lines) - 1))))
        model.learn(line)
        lines.append(line)
    check()


@pytest.mark.parametrize("seed", [1, 2])
def test_counting_holds_with_a_large_vocabulary_and_repeats(seed, tmp_path):
    rng = random.Random(seed)
    words = [f"w{n}" for n in range(8000)]
    lines = [rng.choices(words, [1 / (n + 3) for n in range(8000)], k=rng.randint(1, 20)) for _ in range(1200)]
    lines += rng.choices(lines, k=200)
    model = trained(lines, seed=seed)
    assert len(model.vocabulary) > 3000
    db = engine_for(model, tmp_path / ("model.sw" if seed == 1 else "model.semdb"))
    for word in ["w0", *rng.sample(model.vocabulary, 5)]:
        for step in (1, 3):
            expected = counted(lines, [word], step)
            assert dict(db.run(f"step-{step} |{word}>").flatten()) == expected
            assert dict(model.recall([word], step)) == expected


@pytest.mark.parametrize("options", [{"threshold": 0.05}, {"threshold": 0}, {"column_size": 1}])
def test_partial_matches_blur_the_rules_and_recall_alike(options):
    model = trained(FOUNDING, **options)
    recalled = model.recall(["count"], step=3)
    assert dict(model.database.run("step-3 |count>")[0]) == pytest.approx(dict(recalled))
    assert {"three", "six"} <= recalled.keys()


def test_the_same_seed_gives_the_same_file_however_it_was_learned(tmp_path):
    one_by_one = semdb.SequenceModel()
    for line in FOUNDING:
        one_by_one.learn(line)
        one_by_one.save(tmp_path / "part.sw")
        one_by_one = semdb.SequenceModel.load(tmp_path / "part.sw")
    texts = []
    for model in (trained(FOUNDING), trained(FOUNDING), one_by_one, trained(FOUNDING, seed=1)):
        model.save(tmp_path / "model.sw")
        texts.append((tmp_path / "model.sw").read_text())
    assert texts[0] == texts[1] != texts[3]
    assert sorted(texts[0].split("\n")) == sorted(texts[2].split("\n"))


def test_lines_that_begin_alike_share_nodes():
    db = trained(["a b c", "a b d", "a b c"]).database
    assert db.run("weigh-by[count] rel-kets[then]") == {"node: 1": 3, "node: 2": 3, "node: 3": 2, "node: 4": 1}


ODD = ["<unk>", "a|b", "*", "_self", "context", "a: b", "#STAR#", "node: 1", "x:", "\\u{41}", "é 梅", "--", "|"]


@pytest.mark.parametrize("name", ["odd.sw", "odd.semdb"])
def test_any_token_is_given_back_unchanged(name, tmp_path):
    trained([ODD, ["new\nline", "*"]], steps=1).save(tmp_path / name)
    model = semdb.SequenceModel.load(tmp_path / name)
    assert [list(model.recall([token])) for token in ODD[:-1]] == [[token] for token in ODD[1:]]
    assert model.recall(["new\nline"]) == {"*": 1}
    assert printed_rows(model.database)[:11] == [list(pair) for pair in pairwise(ODD[:12])]


def test_two_models_at_one_console_keep_their_own_nodes(tmp_path):
    db = engine_for(trained(["a b c d"]), tmp_path / "first.sw")
    trained(["x a"]).save(tmp_path / "second.sw")
    db.load(tmp_path / "second.sw")
    assert (db.run("step-1 |x>"), db.run("step-1 |a>")) == ({"a": 1}, {})


def test_edits_to_the_rules_change_the_answers(tmp_path):
    trained(["a b c", "a d"]).save(path := tmp_path / "model.sw", nodes=True)
    text = path.read_text().replace("count |node: 4> => |1>", "count |node: 4> => |3>")
    path.write_text(re.sub(r"(?m)^then \|node: 2> => .*", "then |node: 2> => random-column[10] encode |c>", text))
    model = semdb.SequenceModel.load(path)
    assert model.recall(["a"]) == {"d": 0.75, "c": 0.25}
    assert dict(model.database.run("step-1 |a>")[0]) == pytest.approx({"d": 0.75, "c": 0.25})
    assert model.recall(["a", "c"]) == {"c": 1}
    with pytest.raises(semdb.SemdbError, match=r"count \|node: 4> must be one number"):
        model.database.run("count |node: 4> => |many>")


@pytest.mark.parametrize("name", ["model.sw", "model.semdb"])
def test_a_forgotten_line_leaves_no_trace(name, tmp_path):
    model = trained(["a b c", "a secret"])
    model.forget("a secret")
    model.save(tmp_path / name)
    assert b"secret" not in (tmp_path / name).read_bytes()
    assert semdb.SequenceModel.load(tmp_path / name).recall("a") == {"b": 1}
    for never_learned in ("a secret", "a b", "b c", ""):
        with pytest.raises(semdb.SemdbError, match="no such sequence"):
            model.forget(never_learned)


def test_a_faulty_line_or_an_undo_leaves_the_model_as_it_was():
    model = trained(["a b"])
    with pytest.raises(semdb.SemdbError, match="cannot be empty"):
        model.learn_many([["a", "c"], ["a", ""]])
    model.learn("a d")
    model.database.undo()
    assert model.recall("a") == {"b": 1}


@pytest.mark.parametrize(
    "options",
    [{"on_bits": 0}, {"total_bits": 50}, {"column_size": 1000}, {"threshold": 2}, {"seed": "x"}, {"steps": 1.5}],
)
def test_bad_settings_are_refused(options):
    with pytest.raises(semdb.SemdbError):
        semdb.SequenceModel(**options)


def posts_machine(threshold, seed):
    db = semdb.Database(seed=seed)
    text = files("semdb.examples").joinpath("high-order-sequences.sw").read_text()
    db.run(text.replace("drop-below[0.5]", f"drop-below[{threshold}]"))
    return db


def test_the_posts_machine_recalls_only_whole_sequences_at_a_high_threshold():
    rows = printed_rows(posts_machine(0.5, seed=0))
    recalled = [" ".join(cell.split(", ")[0] for cell in row if cell) for row in rows if any(row[1:])]
    assert (recalled, len(rows)) == (FOUNDING, 14)


def test_the_posts_machine_fills_step_1_at_a_low_threshold():
    db = posts_machine(0.05, seed=0)
    for word, expected in {"one": {"two": 0.75, "one": 0.25}, "two": {"three": 0.67, "six": 0.33}}.items():
        assert dict(db.run(f"drop-below[0.1] step-1 |{word}>")[0]) == pytest.approx(expected, abs=0.02)
