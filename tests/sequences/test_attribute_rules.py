import json
import math
import random
import re

import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from semdb import Database, SemdbError, SequenceModel
from semdb.cli.predict import command
from semdb.console.session import Console

TIERS, DESKS = ["gold", "basic"], ["north", "far south", "east"]


def frame(cases):
    """From a list of cases, each a list of events and their attributes."""
    start = pd.Timestamp("2025-01-06")
    return pd.DataFrame(
        {"case": f"c{number}", "activity": event, "timestamp": start + pd.Timedelta(days=number, hours=hour), **held}
        for number, case in enumerate(cases)
        for hour, (event, held) in enumerate(case)
    )


def learned(cases):
    model = SequenceModel()
    model.learn(frame(cases), finished=True, attribute=list(cases[0][0][1]))
    return model


def decided_by_tier(count, opening):
    ways = {"gold": "fast", "basic": "slow"}
    tiers = [TIERS[number % 2] for number in range(count)]
    return [[(event, {"tier": tier}) for event in [*opening, ways[tier]]] for tier in tiers]


def noisy_cases(seed, count):
    """The tier is the case's and the desk each event's. Both sway the next event."""
    draw, cases = random.Random(seed), []
    for _ in range(count):
        tier, event, case = draw.choice(TIERS), "a", []
        while event:
            desk = draw.choice(DESKS)
            case.append((event, {"tier": tier, "desk": desk}))
            swayed = "bc"[TIERS.index(tier)] if event == "a" else ["", "a", "b"][DESKS.index(desk)]
            event = swayed if draw.random() < 0.9 else draw.choice(["", "a", "b", "c"])
        cases.append(case)
    return cases


@pytest.mark.parametrize("count", [120, 600])
@pytest.mark.parametrize("opening", [["open"], ["open", "read", "check", "sign"]])
def test_an_attribute_that_decides_gives_all_but_certainty(count, opening):
    model = learned(decided_by_tier(count, opening))
    assert model.predict(opening)["fast"] == pytest.approx(0.5, abs=0.01)
    assert model.predict(opening, attributes={"tier": "gold"})["fast"] > 0.95
    rules = [part.rule for part in model.explain(opening, attributes={"tier": "basic"}).guesses[0].parts]
    assert f"after ... {opening[-1]}, tier is basic: slow, {count // 2} of {count // 2}" in rules[:2]


@settings(max_examples=8, deadline=None, derandomize=True)
@given(st.integers(0, 1000), st.sampled_from([3, 60, 200]), st.booleans())
def test_a_probability_is_the_sum_of_its_parts_wherever_it_is_given(seed, count, start):
    cases = noisy_cases(seed, count)
    model, [asked] = learned(cases), noisy_cases(seed + 1, 1)
    surprises = []
    for length in range(1, len(asked) + 1):
        prefix, attributes = [event for event, _ in asked[:length]], asked[length - 1][1]
        options = {"start": start, "attributes": attributes}
        why = model.explain(prefix, None, **options)
        sums = {guess.token: sum(part.share for part in guess.parts) for guess in why.guesses}
        assert sum(sums.values()) == pytest.approx(1)
        assert dict(model.predict(prefix, **options)) == pytest.approx(sums)
        assert model.ends(prefix, **options) == pytest.approx(why.ends)
        assert model.forecast_table([prefix], 1, None, **options).records()[0]["step-1"] == pytest.approx(sums)
        [row] = model.predict(frame([asked[:length]]), start=start).to_dict("records")
        assert (row["probability"], row["ends"]) == pytest.approx((sums[row["next"]], why.ends))
        surprises += [-math.log(sums[event]) for event, _ in asked[length : length + 1] if event in sums]
    if start and surprises:
        perplexity = math.exp(sum(surprises) / len(surprises))
        assert model.evaluate(frame([asked])).model.perplexity == pytest.approx(perplexity)


@pytest.fixture(scope="module")
def noisy(tmp_path_factory):
    cases, path = noisy_cases(0, 300), tmp_path_factory.mktemp("noisy") / "model.sw"
    model = learned(cases)
    model.save(path)
    return cases, model, path


def test_the_counts_of_a_rule_are_those_of_the_cases(noisy):
    cases, model, _ = noisy
    followers = [
        case[at + 1][0] if at + 1 < len(case) else ""
        for case in cases
        for at, (event, held) in enumerate(case)
        if event == "b" and held["desk"] == "east"
    ]
    answers = model.explain("a b", attributes={"desk": "east"}).answers
    parts = {guess.token: part for guess in answers for part in guess.parts if part.after == "... b, desk is east"}
    counts = {word: (followers.count(word), len(followers)) for word in set(followers)}
    assert {word: (part.count, part.total) for word, part in parts.items()} == counts


def printed_sums(table):
    """For each guess in a table, its probability and the sum of the shares under it."""
    found = {}
    for word, probability, share in re.findall(r"(?m)^\| (\S*) +\| ([\d.]*) +\| ([\d.]+) ", table):
        if word:
            found[word] = [float(probability), 0]
        found[list(found)[-1]][1] += float(share)
    return found


def test_the_command_and_the_console_print_the_same_parts(noisy):
    _, model, path = noisy
    attributes = {"desk": "far south", "tier": "gold"}
    expected = {
        guess.token or "(end)": guess.probability for guess in model.explain("a b", 5, 0, True, attributes).answers
    }
    arguments = [str(path), "a", "b", "--given", "desk=far south", "--given", "tier=gold"]
    by_command = CliRunner().invoke(command, arguments).output
    console = Console(Database())
    console.respond(f"load {path}")
    for table in by_command, console.respond('predict a b desk="far south" tier=gold'):
        assert "desk is far south" in table
        sums = printed_sums(table)
        assert sums.keys() == expected.keys()
        for word, figures in sums.items():
            assert figures == pytest.approx([expected[word]] * 2, abs=0.002)
    row = json.loads(CliRunner().invoke(command, [*arguments, "--format", "jsonl"]).output)
    assert row["probability"] == pytest.approx(model.predict("a b", attributes=attributes)[row["next"]], abs=1e-4)


def test_the_weights_of_an_attribute_are_saved_and_can_be_edited_or_missing(noisy, tmp_path):
    _, model, path = noisy
    gold = {"attributes": {"tier": "gold"}}
    model.save(tmp_path / "model.semdb")
    (tmp_path / "without.sw").write_text(
        re.sub(r"(?m)^forecast-weights \|family: last \d with.*\n", "", path.read_text())
    )
    for file in path, tmp_path / "model.semdb", tmp_path / "without.sw":
        loaded = SequenceModel.load(file)
        assert dict(loaded.predict("a", **gold)) == pytest.approx(dict(model.predict("a", **gold)))
    for length in 1, 2:
        loaded.database.run(f"forecast-weights |family: last {length} with tier> => -100|bias>")
    assert dict(loaded.predict("a", **gold)) == pytest.approx(dict(model.predict("a")))


def test_an_amount_is_taken_as_its_band():
    draw = random.Random(0)
    amounts = [draw.choice([100, 5000]) + draw.randrange(90) for _ in range(100)]
    model = learned([[(event, {"amount": x}) for event in ("ask", "pay" if x < 1000 else "check")] for x in amounts])
    assert "amount is 100 to 200" in model.explain("ask", attributes={"amount": 123.5}).guesses[0].parts[0].rule


@pytest.mark.parametrize(
    ("attributes", "message"),
    [({"teir": "gold"}, "no attribute 'teir'; did you mean 'tier'"), ("gold", "a dict"), ({"tier": []}, "a dict")],
)
def test_bad_attributes(noisy, attributes, message):
    with pytest.raises(SemdbError, match=message):
        noisy[1].predict("a", attributes=attributes)


def changing(count, changed_from):
    """Checked cases were mostly posted, and from some case on they are mostly mailed."""
    draw = random.Random(0)
    ways = (["post", "mail"][(number >= changed_from) ^ (draw.random() < 0.1)] for number in range(count))
    return [[(event, {}) for event in ["open", "check", way, "close"]] for way in ways]


@pytest.mark.parametrize("name", ["model.sw", "model.semdb"])
def test_a_process_that_has_changed_is_predicted_as_it_now_is(tmp_path, name):
    learned(changing(600, changed_from=400)).save(tmp_path / name)
    model = SequenceModel.load(tmp_path / name)
    mail = model.predict(["open", "check"])["mail"]
    assert mail > 0.7
    assert dict(model.database.run("forecast[1] (|open> . |check>)").flatten()) == pytest.approx({"mail": mail})
    assert model.predict(frame([[("open", {}), ("check", {})]]))["probability"][0] == pytest.approx(mail, abs=1e-3)
    assert model.predict(["open"], step=2)["mail"] == pytest.approx(mail, abs=0.02)

    why = model.explain(["open", "check"], top=1)
    assert "in the latest 121 cases: mail" in why.guesses[0].parts[0].rule
    rule = model.queries(why).records()[0]
    for figure, query in ("support", "support-query"), ("exceptions", "exceptions-query"):
        assert str(model.database.run(f"how-many {rule[query]}")) == f"|number: {rule[figure]}>"


def test_a_steady_process_has_no_rules_on_the_latest_cases():
    why = learned(changing(600, changed_from=600)).explain(["open", "check"])
    assert not [part.rule for guess in why.guesses for part in guess.parts if "latest" in part.rule]


def test_a_value_that_only_one_case_has_makes_no_rule_though_that_case_repeats_itself():
    cases = [[(event, {"ticket": f"t{n}"}) for event in ["test", "ab"[n % 2]] * 8] for n in range(100)]
    why = learned(cases).explain(["test"], attributes={"ticket": "t1"})
    assert not [part.rule for guess in why.guesses for part in guess.parts if "ticket" in part.rule]


def test_a_model_opens_with_its_cases_cut_from_the_file(tmp_path):
    learned(changing(600, changed_from=400)).save(path := tmp_path / "model.sw")
    path.write_text(re.sub(r"(?m)^case-events .*\n", "", path.read_text()))
    assert next(iter(SequenceModel.load(path).predict(["open", "check"]))) == "post"
