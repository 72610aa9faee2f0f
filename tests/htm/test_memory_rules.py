"""A temporal memory in words: its rules, their `.sw`, and `why`."""

import random
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

import semdb
from semdb import SemdbError
from semdb.cli import main
from semdb.console.session import Console
from semdb.htm import (
    SDR,
    CategoryEncoder,
    CoordinateEncoder,
    CyclicEncoder,
    DateEncoder,
    DeltaEncoder,
    HashScalarEncoder,
    LogEncoder,
    MemoryReader,
    Pipeline,
    RecordEncoder,
    ScalarEncoder,
    SpatialPooler,
    TemporalMemory,
    WordEncoder,
)
from semdb.rules import Rule
from semdb.values import escape, unescape

HERE = Path(__file__).parent
SENTENCES = ["boys eat many cakes".split(), "girls eat many pies".split()]
WORDS = "boys girls eat many cakes pies".split()
SENTENCE_RULES = [
    "after boys: eat",
    "after boys, eat, many: cakes",
    "after eat: many",
    "after girls: eat",
    "after girls, eat, many: pies",
    "after many: cakes or pies",
]
TUNE = """\
new-encoder[note, "category C E G A"]
new-pooler[sound, note]
new-memory[melody]
train[melody, 10] pool[sound] encode[note] (|C> . |E> . |G> . |A>)
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def taught(learner, lines, passes=10, code=lambda value: value):
    for line in lines * passes:
        learner.reset()
        for value in line:
            learner.compute(code(value))
    return learner


def random_codes(names):
    return {name: SDR.random(2048, 40, seed=number) for number, name in enumerate(names)}


def texts(rules):
    return [row[0] for row in rules.table().rows]


def loaded(rules):
    rules.save("rules.sw")
    db = semdb.Database()
    db.load("rules.sw")
    return db


def asked(db, values):
    kets = " . ".join(f"|{escape(str(value))}>" for value in values)
    return sorted(unescape(label) for label in db.run(f"next-inputs ({kets})").flatten() if label)


def command(*arguments, status=0):
    result = CliRunner().invoke(main, ["rules", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def listed(output):
    return [line.split("|")[1].strip() for line in output.splitlines() if line.startswith("| after")]


def console_with(text):
    console = Console(semdb.Database(seed=0))
    console.database.run(text)
    return console


def test_a_pipeline_tells_its_rules_and_why_and_does_not_change():
    pipeline = taught(Pipeline(CategoryEncoder(WORDS)), SENTENCES, 40)
    pipeline.save("before.htm")
    rules = pipeline.rules()
    assert texts(rules) == SENTENCE_RULES
    assert all(isinstance(rule, Rule) for rule in rules)
    assert (rules.notes, rules.predict(SENTENCES[1][:3]), rules.predict([])) == ([], ["pies"], [])

    rule, cells, *links = pipeline.why(["pies", "boys", "eat", "many"]).splitlines()
    assert (rule, cells.strip()[:40]) == ("after boys, eat, many: cakes", "cakes has a predicted cell in 40 of its ")
    assert [link.split(" cells of ")[1].split(" (")[0] for link in links] == [
        "many at step 4",
        "eat at step 3",
        "boys at step 2",
    ]
    assert links[-1].endswith("burst because it was not expected")
    assert pipeline.why(SENTENCES[0][:3], "pies").endswith("which is too few")
    pipeline.save("after.htm")
    assert Path("after.htm").read_bytes() == Path("before.htm").read_bytes()


lines_of_symbols = st.lists(st.lists(st.sampled_from("abcde"), min_size=2, max_size=7), min_size=1, max_size=6)


@settings(max_examples=40)
@given(lines_of_symbols, st.integers(3, 40), st.booleans(), st.sampled_from([1, 4, 32]), st.integers(0, 100))
def test_the_rules_in_words_predict_what_the_memory_predicts(lines, passes, resets, cells, seed):
    """The memory may be half taught, and is also asked about lines that it never saw."""
    codes, chance = random_codes("abcde"), random.Random(seed)
    training = lines if resets else [[symbol for line in lines * passes for symbol in line]]
    memory = taught(TemporalMemory(2048, cells), training, passes if resets else 1, codes.get)
    rules = MemoryReader(memory, inputs=codes).rules()

    strange = [chance.choices("abcde", k=12) for _ in range(15)]
    unbroken, same = [symbol for line in lines * 3 for symbol in line], []
    for line in [*lines, *strange, unbroken]:
        for step, rule in zip(memory.preview(map(codes.get, line)), rules.follow(line), strict=True):
            predicted = [name for name, code in codes.items() if code.overlap(step.predictive_columns) >= 30]
            same.append(predicted == list(rule.consequent.inputs if rule else ()))
    assert sum(same) >= 0.99 * len(same)

    db = loaded(rules)
    for line in [*lines, *strange[:3], lines[0] * 4]:
        assert asked(db, line[:-1]) == rules.predict(line[:-1])


def test_a_context_that_outlasts_a_loop_is_kept():
    codes = random_codes("xyabpq")
    lines = [[first, *"ab" * rounds, last] for first, last in ("xp", "yq") for rounds in (1, 2)]
    memory = taught(TemporalMemory(), lines, 150, codes.get)
    rules = MemoryReader(memory, inputs=codes).rules()
    assert [rules.predict(line) for line in (list("xab"), list("yabab"))] == [["a", "p"], ["q"]]


@pytest.mark.parametrize(
    "names", [["a, b", "a", "b; c"], ["*", "_self", "context"], ["<|>", "x: *", "new\nline"], ["(nothing)", "'", "🙂"]]
)
def test_any_text_is_a_name(names):
    rules = taught(Pipeline(CategoryEncoder(names)), [names]).rules()
    db = loaded(rules)
    assert [asked(db, names[:length]) for length in (1, 2, 3)] == [[names[1]], [names[2]], []]
    assert len(repr(rules).splitlines()) == 2


@pytest.mark.parametrize("pools", [True, False])
@pytest.mark.parametrize(
    ("encoder", "values"),
    [
        (ScalarEncoder(0, 100), [0, 37.5, 100, 80]),
        (LogEncoder(1, 1e6), [1, 20, 4000, 1e6]),
        (HashScalarEncoder(0.5), [-1200, 0, 45, 30_000]),
        (CyclicEncoder(360), [90, 180, 270, 45]),
    ],
    ids=lambda each: getattr(each, "kind", ""),
)
def test_numbers_become_ranges_that_hold_them(encoder, values, pools):
    pooler = SpatialPooler(encoder.size) if pools else None
    memory = TemporalMemory(2048 if pools else encoder.size)

    def code(value):
        return pooler.compute(encoder.encode(value), learn=False) if pools else encoder.encode(value)

    rules = MemoryReader(taught(memory, [values], 10, code), encoder, pooler).rules()
    assert (len(rules), rules.notes) == (3, [])
    for length in (1, 2, 3):
        [expected] = rules.predict(values[:length])
        low, high = map(float, expected.split(" to "))
        assert [value for value in values if low <= value <= high] == [values[length]]
        if encoder.kind != "cyclic":
            assert asked(loaded(rules), values[:length]) == [expected]


@pytest.mark.parametrize(
    ("encoder", "values", "pattern"),
    [
        (ScalarEncoder(0, 10, clip=True), [-5, 50], "after 0.0... or less: 9.9... or more"),
        (CyclicEncoder(24), [0, 12], "after 23.9... to 0.1...: 11.9... to 12.1..."),
        (DeltaEncoder(HashScalarEncoder(1)), [500, 550], "after change -... to ...: change 4... to 5..."),
        (
            DateEncoder(weekend=True),
            ["2024-03-05 12:00", "2024-08-10 18:30"],
            "after (10:... to 13:...; Mon to Wed; ... to ... Mar; not weekend): (17:...; Sat...Jul...; weekend)",
        ),
        (
            RecordEncoder({"warmth": ScalarEncoder(0, 40), "sky": CategoryEncoder(["sun", "rain"])}),
            [{"warmth": 25, "sky": "sun"}, {"warmth": 12, "sky": "rain"}],
            "after (warmth 24... to 25...; sky sun): (warmth 11... to 12...; sky rain)",
        ),
        (CategoryEncoder([7, 8]), [7, 8.0], "after 7: 8"),
    ],
)
def test_each_kind_of_input_has_its_words(encoder, values, pattern, matches):
    [text] = texts(taught(Pipeline(encoder, steps=[]), [values]).rules())
    assert matches(pattern, text), text


def test_ranges_that_touch_are_told_as_one():
    lines = [[10, follower] for follower in (50, 53, 56, 59, 90)]
    rules = taught(Pipeline(ScalarEncoder(0, 100, size=61), steps=[]), lines, 20).rules()
    [text] = texts(rules)
    assert text.count(" or ") == 1 < len(rules.predict([10])) - 1


def test_inputs_that_an_encoder_cannot_name_must_be_listed():
    places = [(0, 0), (50, 50)]
    pipeline = taught(Pipeline(CoordinateEncoder(2, 3), steps=[]), [places])
    with pytest.raises(SemdbError, match=r"inputs=\["):
        pipeline.rules()
    assert pipeline.rules(places).predict(places[:1]) == ["(50, 50)"]
    assert texts(taught(Pipeline(WordEncoder()), [["Good", "day"]]).rules()) == ["after good: day"]


def test_what_has_no_name_is_told():
    codes = random_codes("abcd")
    memory = taught(TemporalMemory(), ["abc"], 10, codes.get)
    with pytest.raises(SemdbError, match="knows only columns"):
        MemoryReader(memory)
    with pytest.raises(SemdbError, match="none of the memory's segments"):
        MemoryReader(memory, inputs={"d": codes["d"]}).rules()
    rules = MemoryReader(memory, inputs={name: codes[name] for name in "ab"}).rules()
    assert texts(rules) == ["after a: b"]
    assert int(rules.notes[0].partition("% of the memory's segments")[0]) == pytest.approx(50, abs=3)
    assert "needs more passes" in MemoryReader(TemporalMemory(), inputs=codes).rules().notes[0]


@pytest.mark.parametrize("release", ["0.1.0", "0.2.0"])
def test_a_snapshot_of_an_earlier_release_is_read(release):
    assert listed(command(HERE / release / "sentences.semdb")) == SENTENCE_RULES


def test_the_command_reads_a_pipeline_or_its_parts_and_writes_rules_that_run():
    pipeline = taught(Pipeline(CategoryEncoder(WORDS)), SENTENCES, 40)
    pipeline.save("whole.htm")
    for name in ("memory", "encoder", "pooler"):
        getattr(pipeline, name).save(f"{name}.htm")
    assert listed(command("whole.htm")) == listed(command("pooler.htm", "memory.htm", "encoder.htm")) == SENTENCE_RULES
    assert "the encoder and pooler" in command("memory.htm", status=1)
    assert "--memory" in command("whole.htm", "memory.htm", status=1)
    assert "its memories are whole" in command("whole.htm", "--memory", "other", status=1)
    assert "--top 6 shows 4 more" in command("whole.htm", "memory.htm", "--memory", "whole", "--top", 2)
    assert "leave out --top" in command("whole.htm", "--top", 2, "-o", "words.sw", status=2)

    command("whole.htm", "-o", "words.sw")
    assert CliRunner().invoke(main, ["check", "words.sw"]).exit_code == 0
    db = semdb.Database()
    db.load("words.sw")
    assert asked(db, SENTENCES[0][:3]) == ["cakes"]
    db.run("expects |boys, eat, many> => |pies>")
    assert asked(db, SENTENCES[0][:3]) == ["pies"]


def test_exported_cells_are_read_back_in_words():
    codes = random_codes(WORDS)
    db = semdb.Database()
    db.learn_memory(taught(TemporalMemory(), SENTENCES, 40, codes.get))
    db.save("cells.sw")
    assert "knows only columns" in command("cells.sw", status=1)
    for word, code in codes.items():
        db.learn("columns", word, code.to_superposition())
    db.save("cells.sw")
    assert listed(command("cells.sw")) == SENTENCE_RULES


def test_the_console_lists_rules_and_follows_a_prediction_back():
    console = console_with(TUNE)
    assert listed(console.respond("rules")) == ["after C: E", "after E: G", "after G: A"]
    assert listed(console.respond("rules melody 1")) == ["after C: E"]
    console.respond("columns (|C> + |E> + |G> + |A>) => pool[sound] encode[note] |_self>")
    by_columns = "drop-below[0.5] similar-input[columns] columns-after[melody] columns (|C> . |E>)"
    for question in ("why", "why |G> in"):
        for expression in ("inputs-after[melody] (|C> . |E>)", by_columns):
            answer = console.respond(f"{question} {expression}")
            assert "after C, E: G" in answer
            assert "40 cells of C at step 1" in answer
    assert "too few" in console.respond("why |A> in inputs-after[melody] (|C> . |E>)")


def test_the_words_follow_training_and_undo():
    console = console_with(TUNE)
    console.respond("rules")
    console.respond("train[melody, 10] pool[sound] encode[note] (|A> . |C>)")
    assert "after A: C" in listed(console.respond("rules"))
    console.respond("undo")
    assert "after A: C" not in listed(console.respond("rules"))


def test_a_doubt_about_what_fed_a_memory_is_refused_until_a_rule_settles_it():
    console = console_with(TUNE + 'new-encoder[colour, "category red green blue grey"]')
    with pytest.raises(SemdbError, match=r"htm-inputs \|melody> => \|note> \. \|sound>"):
        console.database.memory_rules("melody")
    console.respond("htm-inputs |melody> => |colour> . |sound>")
    assert listed(console.respond("rules"))[0] == "after blue: grey"


def test_exported_words_replace_the_last_export_and_never_a_users_rules():
    db = console_with(TUNE + "export-words[melody]\nexpects |A> => |A>\nexport-words[melody]").database
    assert [asked(db, ["C", "E"]), asked(db, ["A"])] == [["G"], []]
    db = console_with(TUNE + "expects |Ann> => |a letter>").database
    with pytest.raises(SemdbError, match="another context"):
        db.run("export-words[melody]")
    db.run('export-words[melody, "words"]\n|context> => |context: words>')
    assert asked(db, ["G"]) == ["A"]


@pytest.mark.parametrize("encoder", [ScalarEncoder(0, 40_000), LogEncoder(1, 40_000), HashScalarEncoder(107)], ids=repr)
def test_the_saved_rules_take_every_number_that_the_memory_takes_for_the_same(encoder):
    rules = taught(Pipeline(encoder, steps=[]), [[2000, 30_000]]).rules()
    db, values = loaded(rules), range(1500, 2500, 7)
    assert [asked(db, [value]) for value in values] == [rules.predict([value]) for value in values]


def test_a_range_can_be_given_by_its_name_without_a_hint():
    rules = taught(Pipeline(ScalarEncoder(0, 100)), [[10, 20, 40]]).rules()
    rules.save("levels.sw")
    [second], [third] = rules.predict([10]), rules.predict([20])
    assert CliRunner().invoke(main, ["run", "levels.sw", "-e", f"next-inputs |{second}>"]).output == f"|{third}>\n"


def test_a_memory_that_has_learned_nothing_says_so_whatever_might_feed_it():
    console = console_with('new-encoder[note, "category C E"]\nnew-pooler[sound, note]\nnew-memory[melody]')
    assert "needs more passes" in console.database.memory_rules("melody").notes[0]


def test_why_names_the_closest_input_when_none_is_expected():
    low, middle, high = (SDR(2048, range(first, first + 40)) for first in (0, 100, 120))
    reader = MemoryReader(taught(TemporalMemory(), [[low, middle]]), inputs={"low": low, "high": high})
    first, second = reader.why(["low"]).splitlines()
    assert first == "no known input is expected"
    assert second.startswith("  high has a predicted cell in 20 of its 40 columns")


def test_a_rule_lists_only_a_few_long_names():
    names = [letter * 40 for letter in "abcde"]
    rules = taught(Pipeline(CategoryEncoder(["go", *names])), [["go", name] for name in names], 20).rules()
    assert texts(rules) == [f"after go: {names[0]} or {names[1]} or 3 more"]
    assert rules.predict(["go"]) == names


def test_another_command_says_what_reads_a_saved_part():
    TemporalMemory().save("memory.htm")
    assert "only `semdb rules`" in CliRunner().invoke(main, ["view", "memory.htm"]).output


def test_why_takes_a_value_as_a_change_from_the_one_before_it():
    pipeline = taught(Pipeline(DeltaEncoder(HashScalarEncoder(1)), steps=[]), [[500, 550]])
    assert pipeline.why([500], 550).startswith("after 500: 550")
    assert pipeline.why([500], 500).endswith("too few")


def test_why_at_the_console_takes_a_number_where_the_answer_has_ranges():
    console = console_with('new-encoder[n, "number 2"]\nnew-memory[m]\ntrain[m, 10] encode[n] (|10> . |20.5>)')
    assert "after 10: 20.5" in console.respond("why |20.5> in inputs-after[m] |10>")
    assert "too few" in console.respond("why |50> in inputs-after[m] |10>")


def test_a_rule_that_expects_nothing_is_the_last_to_be_listed():
    codes = random_codes("abcdex")
    memory = taught(taught(TemporalMemory(), ["bc"], 3, codes.get), ["ab", "de"], 3, codes.get)
    rules = MemoryReader(taught(memory, ["abx"], 30, codes.get), inputs={k: codes[k] for k in "abcde"}).rules()
    assert rules.main_rules[-1].consequent.inputs == ()
