"""Laws of flagging and of the rule list, each tried on many made-up logs."""

import math
import random
import re
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from semdb import SequenceModel
from semdb.sequences import tuning
from semdb.sequences.data.log import Log

HOUR, YEAR = 3600, 365 * 86_400
seeds = st.integers(0, 10_000)


def process(draw, count):
    """The traces of a random process with choices, loops and steps in any order. A few have a fault."""
    events = draw.sample([f"e{number}" for number in range(30)], 12)
    blocks = [(draw.choice(["all", "one", "loop"]), events[at : at + draw.randint(1, 3)]) for at in range(0, 12, 3)]
    traces = []
    for _ in range(count):
        trace = ["open"]
        for how, block in blocks:
            trace += {
                "all": draw.sample(block, len(block)),
                "one": [draw.choice(block)],
                "loop": block * draw.choice([0, 1, 1, 2]),
            }[how]
        traces.append(spoiled(draw, [*trace, "close"]) if draw.random() < 0.006 else [*trace, "close"])
    return traces


def spoiled(draw, trace):
    at = draw.randrange(len(trace))
    return draw.choice([trace[:at] + trace[at + 1 :], trace[: at + 1] + trace[at:], draw.sample(trace, len(trace))])


def timed(draw, traces):
    """Cases that overlap, by name. Most events have a desk of their own, and a few desks are seen only once."""
    cases = {}
    for number, trace in enumerate(traces):
        time, events = number * HOUR, []
        for event in trace:
            desk = f"stray{number}" if draw.random() < 0.002 else f"desk{len(event) + draw.randrange(2)}"
            events.append((event, time := time + draw.uniform(60, HOUR), {"desk": desk}))
        cases[f"case{number}"] = events
    return cases


def as_log(cases):
    return Log.of_events(list(cases), list(cases.values()))


def learned(data):
    model = SequenceModel()
    model.learn_many(data, finished=True)
    return model


# A figure beside a rule is true of it


def count_in_traces(applies, holds):
    def figures(cases, *arguments):
        traces = [[event for event, _, _ in case] for case in cases]
        return [holds(trace, *arguments) for trace in traces if applies(trace, *arguments)]

    return figures


def waits_under(cases, event, amount, unit):
    bound = float(amount) * {"minute": 60, "hour": HOUR, "day": 24 * HOUR}[unit]
    return [b[1] - a[1] < bound for case in cases for a, b in pairwise(case) if b[0] == event]


def desks_among(cases, event, desks):
    used = [{held["desk"] for each, _, held in case if event in (each, "")} for case in cases]
    return [each <= set(desks.split(", ")) for each in used if each]


def times(text):
    return {"once": 1, "twice": 2}.get(text) or int(text.split()[0])


def every(trace, *_):
    return True


def has(trace, event, *_):
    return event in trace


def either(trace, *events):
    return not set(events).isdisjoint(trace)


# For each sentence, whether it held, in each trace or event that it applies to.
MEANINGS = {
    r"(\w+) always comes first": count_in_traces(every, lambda t, a: t[0] == a),
    r"(\w+) always comes last": count_in_traces(every, lambda t, a: t[-1] == a),
    r"(\w+) always comes after (\w+)": count_in_traces(has, lambda t, a, b: b in t[: t.index(a)]),
    r"(\w+) is always followed, sooner or later, by (\w+)": count_in_traces(
        has, lambda t, a, b: b in t[::-1][: t[::-1].index(a)]
    ),
    r"(\w+) always comes with (\w+)": count_in_traces(has, lambda t, a, b: b in t),
    r"(\w+) never comes with (\w+)": count_in_traces(either, lambda t, a, b: not (a in t and b in t)),
    r"(\w+) comes as often as (\w+)": count_in_traces(either, lambda t, a, b: t.count(a) == t.count(b)),
    r"(\w+) at least (.+)": count_in_traces(every, lambda t, a, n: t.count(a) >= times(n)),
    r"(\w+) at most (.+)": count_in_traces(has, lambda t, a, n: t.count(a) <= times(n)),
    r"a sequence has at most (\d+) events": count_in_traces(every, lambda t, n: len(t) <= int(n)),
    r"the wait before (\w+) is under ([\d.]+) (\w+?)s?": waits_under,
    r"(\w+) has only desk (.+)": desks_among,
    r"()desk is always one of (.+)": desks_among,
}


def sentences_in(row):
    """The single invariants that a row joins."""
    if found := re.fullmatch(r"(.+), which always leads? to it sooner or later", row):
        pairs = [sentence.split(" always comes after ") for sentence in sentences_in(found[1])]
        return sentences_in(found[1]) + [
            f"{before} is always followed, sooner or later, by {after}" for after, before in pairs
        ]
    if found := re.fullmatch(r"(the wait before )each of: (.+)( is under .+)", row):
        return [found[1] + event + found[3] for event in found[2].split("; ")]
    if found := re.fullmatch(r"(.+ )(?:each|any) of: (.+)", row):
        return [found[1] + other for other in found[2].split("; ")]
    if found := re.fullmatch(r"(.+): each( .+)", row):
        return [event + found[2] for event in found[1].split("; ")]
    return [row]


def true_figures(sentence, cases):
    [(meaning, found)] = [(x, found) for pattern, x in MEANINGS.items() if (found := re.fullmatch(pattern, sentence))]
    held = meaning(cases, *found.groups())
    return len(held), sum(held)


def true_figures_of_rule(text, traces):
    condition, first = re.match(r"(.+?): \S+% (\(the end\)|\w+)", text).groups()
    pattern = ["(start)"] if condition == "at the start" else condition.split()[1:]
    traces = [["(start)", *trace, "(the end)"] for trace in traces]
    size = len(pattern)
    followers = [t[at] for t in traces for at in range(size, len(t)) if t[at - size : at] == pattern]
    return len(followers), followers.count(first)


@settings(max_examples=8)
@given(seeds, st.sampled_from([tuning.SAMPLE_TOKENS, 400]))
def test_a_figure_beside_a_rule_is_true_of_it(seed, sample_tokens):
    draw = random.Random(seed)
    traces = process(draw, 400)
    cases = timed(draw, traces)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tuning, "SAMPLE_TOKENS", sample_tokens)
        patch.setattr("semdb.sequences.conformance.invariants.operands.MOST_NAMED", 1000)
        model, learned_cases = learned(as_log(cases)), list(cases.values())
        table = model.rules(all_invariants=True)
        remarks = re.findall(r"> +-- (.+?); (?:each |in turn, these )?held in (\d+) of (\d+)", model.rules_text())
        verdicts = model.score_many([spoiled(draw, trace) for trace in traces[:30]])

    for row, printed in zip(table.records(), table.rows, strict=True):
        if row["kind"] == "if-then":
            figures = {true_figures_of_rule(row["rule"], traces)}
        else:
            figures = {true_figures(sentence, learned_cases) for sentence in sentences_in(row["rule"])}
        [(support, held)] = figures
        assert (row["support"], row["confidence"]) == (support, pytest.approx(held / support)), row
        assert (printed[3] == "100%") == (held == support), row
        assert ": 100% " not in row["rule"] or held == support, row

    reasons = "; ".join(verdict.reason for verdict in verdicts).replace("'", "")
    breaches = re.findall(r"breaks: ([^(]+) \((?:has \d+; )?held in (\d+) of (\d+)\)", reasons)
    assert remarks
    assert breaches
    for sentence, held, support in {*remarks, *breaches}:
        assert true_figures(sentence, learned_cases) == (int(support), int(held)), sentence


def test_a_count_that_is_a_fraction_is_not_rounded():
    model = learned(["a b"] * 40)
    model.database.run("count |1> => |40.5>")
    assert {row[2] for row in model.rules().rows} == {"40.5"}
    assert "held in 40.5 of 40.5" in model.score("b a").reason


# A model is a function of its data


def assert_judge_alike(one, other, asked):
    assert one.rules(all_invariants=True).rows == other.rules(all_invariants=True).rows
    assert one.rules_text() == other.rules_text()
    for finished in (True, False):
        ours, theirs = (model.score_many(asked, rate=0.03, finished=finished) for model in (one, other))
        assert [verdict.reason for verdict in ours] == [verdict.reason for verdict in theirs]
        assert [verdict.score for verdict in ours] == pytest.approx([verdict.score for verdict in theirs])


@settings(max_examples=15)
@given(seeds, st.sampled_from([8, 40, 300]))
def test_the_order_of_the_lines_changes_no_invariant_score_or_flag(seed, count):
    draw = random.Random(seed)
    traces = process(draw, count)
    asked = [spoiled(draw, trace) for trace in draw.choices(traces, k=40)]
    assert_judge_alike(learned(traces), learned(draw.sample(traces, count)), asked)


@settings(max_examples=4)
@given(seeds)
def test_the_order_of_the_cases_changes_no_invariant_on_times_or_attributes(seed):
    draw = random.Random(seed)
    cases = timed(draw, process(draw, 150))
    shuffled = dict(draw.sample(list(cases.items()), len(cases)))
    assert learned(as_log(shuffled)).rules_text() == learned(as_log(cases)).rules_text()


@settings(max_examples=10)
@given(seeds, st.sampled_from([8, 40, 300]), st.sampled_from([1, 2 * tuning.MOST_WORDS_FOR_REPAIRS]))
def test_what_was_forgotten_leaves_no_trace_in_an_invariant_score_or_flag(seed, count, new_words):
    draw = random.Random(seed)
    traces = process(draw, count)
    forgotten = [[f"x{number}", *draw.sample(traces[0], 2)] for number in range(new_words)]
    asked = [spoiled(draw, [*trace, *draw.choice([[], ["x0"]])]) for trace in draw.choices(traces, k=40)]
    model = learned(forgotten + traces)
    model.forget_many(forgotten)
    assert_judge_alike(learned(traces), model, asked)


# One bad time harms only its own case

TIMEOUT = 3 * HOUR


@pytest.fixture(scope="module")
def followed():
    """A model, a stream of cases like its own that pauses for a month halfway, and the verdicts on that stream."""
    draw = random.Random(0)
    cases = list(timed(draw, process(draw, 330)).items())
    stream = [
        (name, (event, time + YEAR / 12 * (number >= 15), held))
        for number, (name, events) in enumerate(cases[300:])
        for event, time, held in events[: -1 if number % 7 == 3 else None]  # a few never end
    ]
    stream.sort(key=lambda arrived: arrived[1][1])
    model = learned(as_log(dict(cases[:300])))
    return model, stream, {at_once: live_verdicts(model, stream, at_once) for at_once in (1, 9)}


def live_verdicts(model, stream, at_once=1):
    """The verdicts that come while the stream runs, and those that come when it ends."""
    scorer = model.live_scorer(TIMEOUT)
    running = [named for at in range(0, len(stream), at_once) for named in scorer.add(stream[at : at + at_once])]
    return running, list(scorer.close_all(finished=True))


@settings(max_examples=25)
@given(
    st.data(), st.sampled_from([-50 * YEAR, -2 * TIMEOUT, TIMEOUT / 2, 10 * YEAR, math.nan]), st.sampled_from([1, 9])
)
def test_one_bad_time_harms_only_its_own_case(followed, data, error, at_once):
    model, stream, rightly_timed = followed
    after_pause = max(range(1, len(stream)), key=lambda at: stream[at][1][1] - stream[at - 1][1][1])
    at = data.draw(st.sampled_from([0, 1, after_pause, after_pause + 1]) | st.integers(0, len(stream) - 1))
    mistimed, (event, time, held) = stream[at]
    running, at_the_end = live_verdicts(
        model, [*stream[:at], (mistimed, (event, time + error, held)), *stream[at + 1 :]], at_once
    )

    def of_others(verdicts):
        """A case that stalls is told of at a deadline or at its timeout, whichever the clock is first seen to pass."""
        stalls = {f"case{number}" for number in range(303, 330, 7)}
        return sorted((name, x.unusual, name in stalls or x.reason) for name, x in verdicts if name != mistimed)

    right, right_at_the_end = rightly_timed[at_once]
    assert len(dict(right + right_at_the_end)) == len(right + right_at_the_end) == 30
    assert of_others(running + at_the_end) == of_others(right + right_at_the_end)
    assert len(at_the_end) <= len(right_at_the_end) + 2 < 10  # so the clock has not stuck


@pytest.mark.parametrize("mistimed", [[("a", 1), ("a", 2), ("a", 3)], [("a", 1), ("b", 1)]])
def test_a_case_with_a_wrong_clock_or_a_line_in_two_cases_is_one_witness(mistimed):
    scorer = learned(["go on stop"] * 20).live_scorer(60)
    stream = [("x", 0), ("y", 1), *((name, YEAR + time) for name, time in mistimed)]
    closed = [name for case, time in stream for name, _ in scorer.add([(case, ("go", time, {}))])]
    assert not {"x", "y"} & set(closed)


def test_a_case_ahead_of_the_clock_still_ends_in_real_time(monkeypatch):
    scorer, real_time = learned(["go on stop"] * 20).live_scorer(60), [0.0]
    monkeypatch.setattr("time.monotonic", lambda: real_time[0])
    assert not list(scorer.add([("x", ("go", 0, {})), ("y", ("go", 1, {})), ("z", ("go", YEAR, {}))]))
    real_time[0] += 61
    assert [(name, verdict.unusual) for name, verdict in scorer.close_idle()] == [(name, True) for name in "xyz"]
