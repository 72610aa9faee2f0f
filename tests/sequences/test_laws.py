"""A model is a function of its data: not of the files it came in, of their order, or of what was forgotten."""

import csv
import io
import random
import re
from datetime import datetime, timedelta
from itertools import pairwise

import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from semdb import SemdbError, SequenceModel
from semdb.cli import learn, score

SEEDS = st.integers(0, 10**6)
COLUMNS = {"timed": ["timestamp"], "attributes": ["timestamp", "desk"], "untimed": []}
PREFIXES = [[], ["order"], ["order", "check"], ["order", "check", "fix", "check"], ["approve", "pay"]]


def few(examples):
    return settings(max_examples=examples, deadline=None, derandomize=True)


def order(draw):
    """The events of one order. A few are shuffled, so that invariants have exceptions."""
    events = ["order", "check"] + ["fix", "check"] * draw.choice([0, 0, 0, 1, 2])
    events += ["reject"] if draw.random() < 0.2 else ["approve", *draw.sample(["ship", "pay"], 2), "close"]
    if draw.random() < 0.02:
        events[1:] = draw.sample(events[1:], len(events) - 1)
    return events


def orders(seed, count, kind="timed", prefix="C"):
    """An export of so many orders in the order of time, cut at a date when some are still open."""
    draw, rows = random.Random(seed), []
    for number in range(count):
        time = datetime(2025, 1, 1) + timedelta(hours=6 * number + draw.randrange(3) * 6)
        for event in order(draw):
            rows.append((f"{prefix}{number}", event, time, draw.choice(["north", "south"])))
            time += timedelta(hours=draw.choice([0, 1, 2, 3, 9]) + (event in ("check", "fix")))
    frame = pd.DataFrame(rows, columns=["case", "activity", "timestamp", "desk"])
    frame = frame.sort_values("timestamp", kind="stable")[:-8]
    return frame[["case", "activity", *COLUMNS[kind]]]


def options(kind):
    return {"attribute": "desk"} if kind == "attributes" else {}


def cut(frame, seed):
    edges = sorted(random.Random(seed).sample(range(1, len(frame)), 2))
    return [frame[start:end] for start, end in pairwise([0, *edges, len(frame)])]


def learned(*parts, **given):
    model = SequenceModel()
    for part in parts:
        model.learn_many(part) if isinstance(part, list) else model.learn(part, **given)
    return model


def files_of(model, folder):
    """The bytes of its snapshot and of its .sw file."""
    paths = [folder / "model.semdb", folder / "model.sw"]
    for path in paths:
        path.unlink(missing_ok=True)
        model.save(path)
    return [path.read_bytes() for path in paths]


def assert_same_answers(one, other, asked):
    for prefix in PREFIXES:
        assert dict(one.predict(prefix)) == pytest.approx(dict(other.predict(prefix)))
        assert dict(one.recall(prefix)) == pytest.approx(dict(other.recall(prefix)))
        if prefix:
            assert one.outlook(prefix).outcomes == pytest.approx(other.outlook(prefix).outcomes)
    verdicts, others = one.score_many(asked), other.score_many(asked)
    assert [verdict.score for verdict in verdicts] == pytest.approx([verdict.score for verdict in others])
    assert [(x.unusual, x.reason) for x in verdicts] == [(x.unusual, x.reason) for x in others]


def odd_orders(seed):
    draw = random.Random(seed)
    return [draw.sample(events, len(events) - draw.randrange(2)) for events in (order(draw) for _ in range(15))]


def run(command, *arguments):
    result = CliRunner().invoke(command.command, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def written(folder, parts):
    paths = [folder / f"{number}.csv" for number in range(len(parts))]
    for path, part in zip(paths, parts, strict=True):
        part.to_csv(path, index=False)
    return paths


@pytest.mark.parametrize("kind", COLUMNS)
@few(4)
@given(seed=SEEDS, finished=st.booleans())
def test_any_cut_of_a_log_and_any_merge_give_one_model(tmp_path_factory, kind, seed, finished):
    folder, whole = tmp_path_factory.mktemp("cut"), orders(seed, 100, kind)
    parts, given = cut(whole, seed), {"finished": finished, **options(kind)}
    merged = SequenceModel()
    for part in parts if kind == "untimed" else parts[::-1]:  # only times can put parts in order
        merged.merge(learned(part, **given))
    expected = files_of(learned(whole, **given), folder)
    assert files_of(learned(*parts, **given), folder) == expected
    assert files_of(merged, folder) == expected


def with_other_columns(frame):
    """Columns of which a part of the log gives a wrong idea. `email` and `ticket` can be no attributes."""
    case, row = frame["case"].str[1:].astype(int), pd.RangeIndex(len(frame))
    return frame.assign(
        email=case.map("c{}@example.com".format),
        product=(case % 25).map("product {}".format),  # too many values for a part
        channel=(case > 90).map({False: "shop", True: "web"}),  # one value at first
        amount=case // 4 * 10 + 5,  # too few amounts in a part
        coupon=case.map(lambda number: "" if number < 80 else "ab"[number % 2]),  # empty at first
        ticket=(row // 2).map("t{}".format),  # few enough values in a part
    )


@few(5)
@given(seed=SEEDS)
def test_the_default_attributes_are_those_of_the_whole_log(tmp_path_factory, seed):
    folder, log = tmp_path_factory.mktemp("defaults"), with_other_columns(orders(seed, 100))
    parts, whole, merged = cut(log, seed), learned(log), SequenceModel()
    assert list(whole.learned.cases.attributes) == ["amount", "channel", "coupon", "product"]
    expected = files_of(whole, folder)
    assert b"example.com" not in expected[1]
    for part in parts[::-1]:
        merged.merge(learned(part))
    assert files_of(learned(*parts), folder) == files_of(merged, folder) == expected

    first, *later = written(folder, parts)
    run(learn, first, *later, "--jobs", 1, "-o", several := folder / "several.sw")
    run(learn, first, "-o", into := folder / "into.sw")
    run(learn, *later, "--jobs", 1, "--into", into)
    assert [files_of(SequenceModel.load(path), folder)[1] for path in (several, into)] == [expected[1]] * 2


def test_an_attribute_that_outgrows_its_use_keeps_its_values():
    log = orders(0, 400).assign(
        clerk=lambda x: x["case"].map(lambda name: f"k{int(name[1:]) % 5 if len(name) < 4 else name}")
    )
    model = learned(log[:300], log[300:-50])
    assert not model.learned.cases.attributes
    model.learn(log[-50:], attribute="clerk")
    assert model.database.run("clerk |C7>") == {"k2": 1}


def test_attributes_that_are_named_later_stay_and_no_others_come():
    log = with_other_columns(orders(0, 100))
    model = learned(log[:100])
    model.learn(log[100:200], attribute=["channel", "ticket"])
    model.learn(log[200:])
    assert {"channel", "ticket"} <= model.learned.kept_cases.attributes.keys() <= {"channel", "ticket", "amount"}


@pytest.mark.parametrize(("kind", "name"), [("timed", "m.sw"), ("untimed", "m.sw"), ("timed", "m.semdb")])
@few(2)
@given(seed=SEEDS)
def test_the_commands_give_one_model_and_one_set_of_verdicts_for_any_cut(tmp_path_factory, kind, name, seed):
    folder, log = tmp_path_factory.mktemp("commands"), orders(seed, 60, kind)
    whole, *parts = written(folder, [log, *cut(log, seed)])
    one, several, into = (folder / f"{way}-{name}" for way in ("one", "several", "into"))
    run(learn, whole, "-o", one)
    run(learn, *parts, "--jobs", 1, "-o", several)
    run(learn, parts[0], "-o", into)
    for part in parts[1:]:
        run(learn, part, "--into", into)
    expected = files_of(SequenceModel.load(one), folder)[1]
    assert [files_of(SequenceModel.load(path), folder)[1] for path in (several, into)] == [expected] * 2

    def verdicts(*arguments):
        rows = csv.DictReader(io.StringIO(run(score, one, *arguments, "--jobs", 1)))
        return sorted((row["case"], row["score"], row["reason"]) for row in rows)

    assert verdicts(*parts, "--learned") == verdicts(whole, "--learned")
    new = orders(seed + 1, 30, kind, prefix="N")
    whole, *parts = written(folder, [new, *cut(new, seed)])
    assert verdicts(*parts) == verdicts(whole)


@few(8)
@given(seed=SEEDS, count=st.sampled_from([30, 400]))
def test_the_order_of_the_lines_changes_no_probability_score_or_flag(seed, count):
    draw = random.Random(seed)
    lines = [order(draw) for _ in range(count)]
    assert_same_answers(learned(lines), learned(draw.sample(lines, count)), odd_orders(seed) + lines[:15])


@few(3)
@given(seed=SEEDS)
def test_the_order_of_the_cases_changes_no_answer(seed):
    log = orders(seed, 100, "attributes")
    cases = [case for _, case in log.groupby("case")]
    shuffled = pd.concat(random.Random(seed).sample(cases, len(cases)))
    one, other = learned(log, attribute="desk"), learned(shuffled, attribute="desk")
    new = orders(seed + 1, 20, "attributes", prefix="N")
    assert one.predict(new).equals(other.predict(new))
    assert one.score(new).equals(other.score(new))


@few(6)
@given(seed=SEEDS, count=st.sampled_from([20, 200]), extra=st.sampled_from([1, 60]))
def test_forgotten_lines_leave_no_trace(tmp_path_factory, seed, count, extra):
    folder, draw = tmp_path_factory.mktemp("forget"), random.Random(seed)
    lines = [order(draw) for _ in range(count)]
    secrets = [[f"secret {number}", *order(draw)] for number in range(extra)] + lines[:3]
    never, later, earlier = learned(lines), learned(lines, secrets), learned(secrets, lines)
    for model in (later, earlier):
        files_of(model, folder)  # so that it is fitted to what it will forget
        model.forget_many(secrets)
    assert files_of(later, folder) == files_of(never, folder)
    assert not any(b"secret" in file for file in files_of(earlier, folder))
    for model in (later, earlier, SequenceModel.load(folder / "model.semdb")):
        assert_same_answers(model, never, odd_orders(seed))


@pytest.mark.parametrize("kind", COLUMNS)
@few(4)
@given(seed=SEEDS, as_model=st.booleans())
def test_a_forgotten_log_or_model_leaves_no_trace(tmp_path_factory, kind, seed, as_model):
    """What is forgotten goes on with the open cases, and has a name, an event and a value of its own."""
    folder, whole = tmp_path_factory.mktemp("forget"), orders(seed, 110, kind)
    kept, later = whole[:-60], whole[-60:]
    later = pd.concat(
        [later, later[-1:].assign(case="secret", activity="hush", **({"desk": "attic"} if options(kind) else {}))]
    )
    model = learned(kept, **options(kind))
    before = files_of(model, folder)
    if as_model:
        model.merge(part := learned(later, **options(kind)))
        files_of(model, folder)
        model.forget(part)
    else:
        model.learn(later)
        files_of(model, folder)
        model.forget(later)
    assert files_of(model, folder) == before


def test_a_name_that_was_used_again_goes_back_to_its_first_case(tmp_path):
    early, late = orders(1, 10), orders(2, 10)
    late = late.assign(timestamp=late["timestamp"] + timedelta(days=90))
    model = learned(early, late, finished=True)
    model.forget(late)
    assert files_of(model, tmp_path) == files_of(learned(early, finished=True), tmp_path)


def test_files_without_times_that_each_number_their_cases_from_one_hold_other_cases():
    draw = random.Random(0)
    months = [[draw.choices("abcd", k=4) for _ in range(30)] for _ in range(2)]
    frames = [
        pd.DataFrame([(n, event) for n, line in enumerate(lines) for event in line], columns=["case", "activity"])
        for lines in months
    ]
    assert dict(learned(*frames).recall([])) == pytest.approx(dict(learned(*months).recall([])))


def test_two_lines_with_one_hash_are_told_apart():
    """The checksums of these two words are equal."""
    model = learned(["plumless", "buckeroo"])
    model.forget("buckeroo")
    with pytest.raises(SemdbError, match="cannot forget"):
        model.forget("buckeroo")
    assert model.vocabulary == ["plumless"]


def test_a_case_without_times_is_stored_as_its_line(tmp_path):
    learned(orders(0, 20, "untimed")).save(path := tmp_path / "m.sw")
    assert "case-events |C0> => |line: " in path.read_text()
    assert str(SequenceModel.load(path).database.run("case-events |C0>")).startswith("|order> . |check>")
    path.write_text(re.sub(r"(line|count) \|1>.*\n", "", path.read_text()))
    assert not SequenceModel.load(path).database.run("case-events |C0>")


def test_a_line_that_is_forgotten_takes_its_case_along(tmp_path):
    log = orders(0, 20)
    model = learned(log, log[:1].assign(case="secret", activity="hush"), finished=True)
    model.forget(["hush"])
    assert files_of(model, tmp_path) == files_of(learned(log, finished=True), tmp_path)


@pytest.mark.parametrize("kind", ["timed", "attributes"])
@few(4)
@given(seed=SEEDS, in_file=st.booleans())
def test_an_edit_of_lines_and_counts_reaches_every_answer(tmp_path_factory, kind, seed, in_file):
    """Removing lines is like never learning their cases, and doubling a count is like learning its cases twice."""
    folder, log = tmp_path_factory.mktemp("edit"), orders(seed, 80, kind)
    model, given = learned(log, finished=True, **options(kind)), {"finished": True, **options(kind)}
    edits = []
    for number in model.database.run("rel-kets[line]").flatten():
        events = model.database.run(f"line |{number}>").flatten()
        if "reject" in events:
            edits.append(f"count |{number}> => |0>")
        elif "fix" in events:
            edits.append(f"count |{number}> => count |{number}> ** |2>")
    if in_file:
        model.save(path := folder / "edited.sw")
        path.write_text(path.read_text() + "\n".join(edits))
        model = SequenceModel.load(path)
    else:
        model.outlook(["order"])
        model.database.run("\n".join(edits))

    def cases_with(event, frame):
        return frame["case"].isin(frame[frame["activity"] == event]["case"])

    left = log[~cases_with("reject", log)]
    twice = left[cases_with("fix", left)]
    expected = learned(pd.concat([left, twice.assign(case=twice["case"] + "'")]), **given)
    for each in (model, expected):
        files_of(each, folder)
    for prefix in PREFIXES[1:]:
        ours, theirs = (each.outlook(prefix, events=["fix"]) for each in (model, expected))
        assert (ours.chances, ours.remaining_seconds) == (theirs.chances, theirs.remaining_seconds)
    assert_same_answers(model, expected, odd_orders(seed))


def test_a_written_line_reaches_the_outlook_and_an_edit_taken_back_loses_no_times():
    model = learned(orders(0, 40), finished=True)
    before = model.outlook(["order"])
    model.database.run("line |99> => |order> . |audit>\ncount |99> => |40>")
    assert model.outlook(["order"]).outcomes["audit"] == pytest.approx(0.5, abs=0.02)
    first, count = model.database.run("line |1>"), model.database.run("count |1>")
    model.database.run("count |1> => |0>\ncount |99> => |0>")
    model.database.run(f"line |1> => {first}\ncount |1> => {count}")
    assert model.outlook(["order"]) == before


@pytest.mark.parametrize("name", ["m.sw", "m.semdb"])
@few(2)
@given(seed=SEEDS)
def test_a_refit_is_not_put_off_past_a_save(tmp_path_factory, name, seed):
    draw, path = random.Random(seed), tmp_path_factory.mktemp("refit") / name
    lines = [order(draw) for _ in range(200)]
    model = learned(lines[:-20])
    model.predict([])
    model.learn_many(lines[-20:])
    model.predict([])
    model.save(path)
    for each in (model, SequenceModel.load(path)):
        assert_same_answers(each, learned(lines), odd_orders(seed))


SETTINGS = ["on-bits", "total-bits", "column-size", "threshold", "seed", "steps"]


@few(40)
@given(op=st.sampled_from(SETTINGS), value=st.sampled_from(["0", "1", "0.3", "9", "50", "300", "-4", "many"]))
def test_an_edit_of_a_setting_is_taken_or_refused_where_it_is_made(op, value):
    model, lines = learned(lines := ["a b c d e f g h i j k", "x b y"]), lines
    try:
        expected = SequenceModel(
            **{op.replace("-", "_"): value if value == "many" else float(value) if "." in value else int(value)}
        )
    except SemdbError:
        with pytest.raises(SemdbError, match=rf"edit.sw:1: {op} \|sequence: model>"):
            model.database.run(f"{op} |sequence: model> => |{value}>", "edit.sw")
        expected = SequenceModel()
    else:
        model.database.run(f"{op} |sequence: model> => |{value}>")
    expected.learn_many(lines)
    assert model.settings == expected.settings
    for query in ("wake |b>", f"step-{min(expected.settings.steps, 9)} |a>", "then |node: 2>"):
        assert model.database.run(query) == expected.database.run(query)


@pytest.mark.parametrize(
    "edit",
    [
        "unlearn[threshold] |sequence: model>",
        "unlearn[seed] |sequence: model>",
        "on-bits |sequence: model> => |12>",
        "encode |1> => |7>",
        "log-session |sequence: model> => |job-(>",
        "log-window |sequence: model> => |soon>",
    ],
)
def test_an_edit_that_would_break_the_model_is_refused(edit):
    model = SequenceModel(encoder="number 2")
    model.learn("1 20")
    with pytest.raises(SemdbError, match=r"missing|must be|is refused"):
        model.database.run(edit)
    assert model.recall("1") == {"20": 1}


@few(40)
@given(
    op=st.sampled_from(["pattern", "then"]),
    node=st.integers(2, 4),
    source=st.integers(1, 4),
    cells=st.sampled_from([15, 30, 40]),
)
def test_an_edit_of_a_node_is_taken_or_refused_where_it_is_made(op, node, source, cells):
    database = learned(["a b c d"]).database
    edit = f"{op} |node: {node}> => select[1,{cells}] then |node: {source}>"
    if cells < 40 or (op == "pattern" and source >= node):
        with pytest.raises(SemdbError, match=rf"edit.sw:1: {op} \|node: {node}>"):
            database.run(edit, "edit.sw")
        expected = {"abcd"}
    else:
        database.run(edit)
        replaced = "abcd"[: node - 1] + "abcd"[source - 1] + "abcd"[node:]
        moved = "abcd"[:source] + "abcd"[node - 1 :]
        expected = {replaced} if op == "then" else {moved} | ({"abcd"[: node - 1]} if source < node - 1 else set())
    lines = [database.run(f"line |{number}>") for number in database.run("rel-kets[line]").flatten()]
    assert {"".join(element.first()[0] for element in line) for line in lines} == expected
