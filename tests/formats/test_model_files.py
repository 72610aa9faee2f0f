"""A model's .sw file that its user has edited, and files that were cut short."""

import shutil
from contextlib import redirect_stderr
from io import StringIO
from pathlib import Path

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from semdb import Database, SemdbError, SequenceModel


def saved_model(path, *lines, **options):
    model = SequenceModel()
    model.learn_many(lines)
    model.save(path, **options)
    return path


def learn_into(path, line, **options):
    model = SequenceModel.load(path)
    model.learn(line)
    model.save(path, **options)
    return model


def append(path, text):
    path.write_text(path.read_text() + text)


def rules(model):
    return sorted(line for line in model.database.dump(exact=True).splitlines() if "|context>" not in line)


def test_formulas_stay_and_a_rule_after_one_overrules_it(tmp_path):
    formulas = "legs |dog> => |4>\nlegs |cat> => legs |dog>\nlegs |ant> => legs |dog>\n"
    append(path := saved_model(tmp_path / "m.sw"), formulas)
    for line in ("a b", "c d"):
        model = SequenceModel.load(path)
        model.learn(line)
        model.database.run("legs |ant> => |6>")
        model.save(path)
    assert f"{formulas}legs |ant> => |6>\n" in path.read_text()
    assert SequenceModel.load(path).database.run("legs (|cat> + |ant>)") == {"4": 1, "6": 1}


def test_a_statement_that_edited_the_model_is_not_run_again(tmp_path, capsys):
    append(path := saved_model(tmp_path / "m.sw", "a b", "a c"), "count (|1> + |2>) => |3>\n")
    learn_into(path, "a b")
    assert "made a comment of 1 statement" in capsys.readouterr().err
    assert "\n-- count (|1> + |2>) => |3>\n" in path.read_text()
    assert dict(SequenceModel.load(path).recall("a")) == pytest.approx({"b": 4 / 7, "c": 3 / 7})


def test_a_comment_stays_with_its_line(tmp_path):
    path = saved_model(tmp_path / "m.sw", "a b", "a c")
    path.write_text(path.read_text().replace("|a> . |c>", "|a> . |c>  -- rare"))
    learn_into(path, "a a")
    assert "|a> . |c>  -- rare\n" in path.read_text()


def test_a_file_that_nobody_edited_is_as_a_first_save_writes_it(tmp_path):
    for nodes in (False, True, True, False):
        path = tmp_path / "m.sw"
        model = learn_into(path if path.exists() else saved_model(path, "a b"), f"a {nodes}", nodes=nodes)
        model.save(fresh := tmp_path / "fresh.sw", nodes=nodes)
        assert path.read_text().split("\n\n", 1)[1] == fresh.read_text().split("\n\n", 1)[1]
        fresh.unlink()


def test_a_model_of_the_first_release_keeps_what_was_added_to_it(tmp_path):
    shutil.copy(next(Path(__file__).parents[1].glob("sequences/**/version-1/edited.sw")), path := tmp_path / "m.sw")
    added = ["-- policy", "limit |*> #=> |5>  -- agreed", "for( the |k> in |a> + |b> ):\n    ok the |k> => |1>\nend:"]
    append(path, "\n".join([*added, ""]))
    for line in ("x y", "x z"):
        model = learn_into(path, line)
    assert [path.read_text().count(text) for text in added] == [1, 1, 1]
    assert rules(SequenceModel.load(path)) == rules(model)


STATEMENTS = [
    "-- a remark N",
    "limit-N |*> #=> |5>  -- beside a stored rule N",
    "size |x> => |N>  -- beside a value N",
    "size (|x> + |y>) => |N>",
    "size |y> +=> |N>",
    "copy |N> => size |x>",
    "next |N> => step-1 |a>",
    "unlearn[size] |x> -- N",
    "sum |N> => (|1> ++\n    |2>)",
    "body-N |*> #=>  -- on a head N\n    -- in a body N\n    size |_self>",
    "for( the |k> in |a> + |b> ):\n    at-most the |k> => |N>  -- in a loop N\nend:",
    "at-most |a> => |N>",
    "pattern |rule N> => |a> . |b>\nthen |rule N> => |c>",
    "unlearn[line] |1> -- N",
    "line (|8> + |9>) => |b> . |wN>",
    "size |zN>",
]
TAKEN_IN = ["line |7> => |c> . |wN>  -- a line N", "line |1> => |a> . |wN>\ncount |1> => |3>  -- a count N"]
INSIDE = (" ", "end:", "--  ", "-- end", "then |r")  # lines that go on from the one above
ROUNDS = st.tuples(
    st.lists(st.tuples(st.sampled_from(STATEMENTS + TAKEN_IN), st.floats(0, 1.5)), max_size=3),
    st.lists(st.sampled_from("abc"), min_size=1, max_size=3),
    st.sampled_from(["|>", "size |x> => |typed>", "unlearn[size] |y>", "unlearn[line] |2>"]),
)


def with_statement(text, statement, place):
    """Above the model's settings, between two statements below them, or at the very end."""
    lines = text.splitlines()
    top = next(at for at, line in enumerate(lines) if line.startswith("|context>")) + 1
    below_settings = next(at for at, line in enumerate(lines) if line.startswith("step-1 "))
    gaps = [top, *(at for at in range(below_settings, len(lines)) if not lines[at].startswith(INSIDE))]
    at = gaps[int(place * len(gaps))] if place < 1 else len(lines)
    return "\n".join([*lines[:at], statement, *lines[at:], ""])


@settings(max_examples=30, deadline=None)
@given(st.lists(ROUNDS, min_size=1, max_size=3))
def test_a_saved_model_opens_as_the_same_with_the_users_text_once(tmp_path_factory, rounds):
    path, kept, number = saved_model(tmp_path_factory.mktemp("model") / "m.sw", "a b", "a c"), [], 100
    for edits, tokens, typed in rounds:
        for template, place in edits:
            statement = template.replace("N", str(number := number + 1))
            path.write_text(with_statement(path.read_text(), statement, place))
            may_change = template in TAKEN_IN or template.startswith(("size |x> =>", "size |y> +=>"))
            kept += (
                statement.partition("  ")[2:] if may_change else [x for x in statement.split("\n") if str(number) in x]
            )
        assume(not edits or "has no line" not in complaint(path))  # these edits left a count without its line
        model = SequenceModel.load(path)
        model.learn(tokens)
        model.database.run(typed)
        model.save(path)
        assert rules(SequenceModel.load(path)) == rules(model)
        assert {text: path.read_text().count(text) for text in kept if text} == {text: 1 for text in kept if text}


def complaint(path):
    """What opening a file says, as an error or as a note."""
    with redirect_stderr(StringIO()) as said:
        try:
            Database().load(path)
        except SemdbError as error:
            said.write(str(error))
    return said.getvalue()


@pytest.fixture(scope="module")
def whole_files(tmp_path_factory):
    folder, model = tmp_path_factory.mktemp("whole"), SequenceModel()
    model.learn_many([f"order item-{number} pay" for number in range(30)])
    db = Database()
    db.run("f |a> => |b> + |c>\n|context> => |context: other>\ng |*> #=>\n    |1>\n    |é>")
    for suffix in ("sw", "semdb", "json"):
        model.save(folder / f"model.{suffix}")
        db.save(folder / f"rules.{suffix}", all_contexts=True)
    append(edited := saved_model(folder / "edited.sw", "a b"), "copy |a> => step-1 |a>\n")
    learn_into(edited, "a c")
    assert not any(map(complaint, folder.iterdir()))
    return [(path.suffix, path.read_bytes()) for path in sorted(folder.iterdir())]


@settings(max_examples=200)
@given(st.integers(0, 6), st.floats(0, 1), st.booleans())
def test_a_saved_file_that_is_cut_anywhere_is_noticed(tmp_path_factory, whole_files, which, share, at_a_line_end):
    suffix, data = whole_files[which]
    size = 1 + int(share * (len(data.rstrip()) - 2))
    size = data.rfind(b"\n", 0, size) + 1 or size if at_a_line_end else size
    (path := tmp_path_factory.getbasetemp() / f"cut{suffix}").write_bytes(data[:size])
    assert path.name in complaint(path)


@pytest.mark.parametrize(
    "edit",
    [
        lambda text: text + "size |x> => |1>\n",
        lambda text: "-- mine\n" + text.replace("\n", "\r\n"),
        lambda text: text.replace("line |2> => |a> . |c>\n", ""),
        lambda text: text + text,
        lambda text: text.rstrip(),
        lambda text: "".join(text.splitlines(keepends=True)[1:-3]),
    ],
)
def test_a_file_that_was_edited_by_hand_opens_without_a_word(tmp_path, edit):
    path = saved_model(tmp_path / "m.sw", "a b", "a c")
    path.write_text(edit(path.read_text()), newline="")
    assert not complaint(path)


def test_a_shortened_file_opens_with_a_note_and_is_whole_once_saved(tmp_path):
    path = saved_model(tmp_path / "m.sw", "a b", "a c")
    path.write_text(path.read_text().partition("line |2>")[0])
    assert "cut short" in complaint(path)
    assert set(learn_into(path, "a d").recall("a")) == {"b", "d"}
    assert not complaint(path)
