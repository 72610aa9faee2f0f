from datetime import UTC, datetime, timedelta, timezone

import pytest
from hypothesis import given
from hypothesis import strategies as st

import semdb
from semdb.console.session import Console
from semdb.values.durations import duration_label, for_people
from semdb.values.times import temporal, time_label


def quantity(label):
    value = temporal(label)
    return ("duration", value.total_seconds()) if isinstance(value, timedelta) else ("time", value.timestamp())


def answer(text):
    return Console(semdb.Database()).respond(text, hints=True)


@pytest.mark.parametrize(
    ("label", "expected"),
    [
        ("1970-01-02", ("time", 86_400)),
        ("date: 1970-01-02", ("time", 86_400)),
        ("1970-01-01 00:01", ("time", 60)),
        ("1970-01-01T00:00:01.25Z", ("time", 1.25)),
        ("1970-01-01t00:00:01,25z", ("time", 1.25)),
        ("1970-01-01T00:00:00.123456789", ("time", 0.123456)),
        ("1970-01-01T01:00:00+01:00", ("time", 0)),
        ("1970-01-01 00:00:00 -0130", ("time", 5400)),
        ("1970-01-01 00:00:09 UTC", ("time", 9)),
        ("19700101T000100Z", ("time", 60)),
        ("1969-12-31", ("time", -86_400)),
        ("90 minutes", ("duration", 5400)),
        ("wait: 1.5 Hours", ("duration", 5400)),
        ("1 day", ("duration", 86_400)),
        ("-1 hour 30 minutes", ("duration", -5400)),
        ("1 week, 2 days and 1 sec", ("duration", 777_601)),
        ("1h30min", ("duration", 5400)),
        ("250 ms", ("duration", 0.25)),
        (".5 days", ("duration", 43_200)),
    ],
)
def test_reading(label, expected):
    assert quantity(label) == expected


@pytest.mark.parametrize(
    "label",
    "|36|-1.5|20240131|2024-01|2024-02-30|2024-01-31T25:00|2024-01-31T10:30.5|2024-01-31x|09:30|1.2.3-4|100m|1990s|3d"
    "|3 months|2 dogs|days|. days|1 minute 2 hours|1 day 1 day|2 days ago|9999999999 days|٢ days|date: ".split("|"),
)
def test_other_labels_are_neither(label):
    assert temporal(label) is None


@given(st.timedeltas())
def test_a_duration_reads_back_exactly(duration):
    assert temporal(duration_label(duration)) == duration
    rounded = temporal(for_people(duration_label(duration)))
    assert abs(rounded - duration) <= abs(duration) / 40


@given(
    st.datetimes(datetime(2, 1, 1), datetime(9998, 1, 1), timezones=st.just(timezone(timedelta(hours=3)))),
    st.sampled_from(["2024-01-31", "at: 2024-01-31 09:30", "2024-01-31T09:30:00-05:30", "20240131T093000Z"]),
)
def test_a_time_reads_back_exactly(moment, like):
    assert temporal(time_label(moment, like)) == moment


@given(*[st.datetimes(timezones=st.just(UTC))] * 2)
def test_adding_a_difference_leads_back(start, end):
    a, b = (f"|{time_label(moment)}>" for moment in (start, end))
    assert answer(f"{a} ++ ({b} -- {a})") == b


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("|2024-01-31> < |date: 2024-01-31 00:01>", "|yes>"),
        ("|2024-01-31T10:00+02:00> < |2024-01-31T09:00Z>", "|yes>"),
        ("|2024-01-31T10:00+02:00> == |2024-01-31 08:00:00>", "|yes>"),
        ("|2024-01-31> != |2024-01-31T00:00>", "|no>"),
        ("|90 minutes> == |1.5 hours>", "|yes>"),
        ("|1970-01-02> == |1 day>", "|no>"),
        ("|60 seconds> == |60>", "|no>"),
        ("|90 minutes> >= |2 hours>", "|no>"),
        ("|-1 second> < |0>", "|yes>"),
        ("|0 days> == |0>", "|yes>"),
        ("(|2024-03-01> -- |2024-02-28>)", "|2 days>"),
        ("(|2024-01-31T09:00:00.1> -- |2024-01-31T10:30:00.2>)", "|-1 hour 30 minutes 0.1 seconds>"),
        ("|date: 2024-01-31> ++ |1 day>", "|date: 2024-02-01>"),
        ("|2024-01-31> ++ |90 minutes>", "|2024-01-31T01:30:00>"),
        ("|1 hour> ++ |2024-01-31 23:30+01:00>", "|2024-02-01 00:30+01:00>"),
        ("(|2024-01-31 09:30> -- |1 second>)", "|2024-01-31 09:29:59>"),
        ("|45 minutes> ++ |0.25 hours>", "|1 hour>"),
        ("(|1 day> -- |24 hours>)", "|0 seconds>"),
        ("|1.5> ** |1 day> ** |2>", "|3 days>"),
        ("|1 hour> // how-many (|a> + |b>)", "|30 minutes>"),
        ("|36 hours> // |1 day>", "|1.5>"),
        ("|-100 minutes> %% |1 hour>", "|-40 minutes>"),
        ("abs (|-2 days> + 3|-1> . |x>)", "|2 days> + 3|1> . |x>\nhint: abs needs a number, and |x> is none"),
        ("times-by[3] divide-by[2] |1 hour>", "|1 hour 30 minutes>"),
        ("sum-of |> ++ |1 hour>", "|1 hour>"),
        ("mean-of (|1 hour> + |2 hours> + |0>)", "|1 hour>"),
        ("mean-of (|2024-01-01> + |2024-01-04>)", "|2024-01-02T12:00:00>"),
        ("median-of (|3 days> + |90 minutes> + |5 seconds>)", "|90 minutes>"),
        ("median-of (|2024-01-09> + |2024-01-01> + |2024-01-03> + |2020-01-01>)", "|2024-01-02>"),
        ("min-of (|2024-01-31T09:00Z> + |at: 2024-01-31T10:00+02:00>)", "|at: 2024-01-31T10:00+02:00>"),
        ("max-of (|100 minutes> + |2 hours>)", "|2 hours>"),
        ("sort-by[|_self>] (|2 hours> + |1 day> + |100 minutes>)", "|100 minutes> + |2 hours> + |1 day>"),
    ],
)
def test_calculating(typed, expected):
    assert answer(typed) == expected


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("|2024-01-31> ++ |2024-01-31>", "++ needs two durations, or a time and a duration"),
        ("|2024-01-31> ++ |1>", "written like |2024-01-31 09:30> and |90 minutes>"),
        ("|2024-01-31> ++ |1 month>", "no fixed length"),
        ("|2024-01-31> ++ |>", "and nothing"),
        ("|2 days> > |1>", "|>\nhint: > gave nothing, as it needs two times or two durations"),
        ("|9999-12-31> ++ |1 day>", "out of range"),
        ("|1 day> ** |1e300>", "out of range"),
        ("|1 day> // |0>", "zero"),
        ("|1 day> %% |0 days>", "zero"),
        ("sum-of (|2024-01-31> + |2024-02-01>)", "cannot add times"),
        ("max-of (|2024-01-31> + |1 day>)", "cannot mix the time |2024-01-31> with |1 day>"),
        ("sum-of (|5> + |1 day>)", "cannot mix the duration |1 day> with |5>"),
        ("sum-of (|1 day> + |soon>)", "needs durations, not |soon>"),
        ("month-of |soon>", "|>\nhint: month-of needs a time"),
    ],
)
def test_what_has_no_meaning_says_so(typed, cause):
    assert cause in answer(typed)


def test_the_later_dialect_has_no_times():
    db = semdb.Database()
    assert not db.run("|2024-01-31> ++ |1 day>", dialect="sw4")
    assert str(db.run("|1 day> == |24 hours>", dialect="sw4")) == "|no>"


@pytest.mark.parametrize("size", [10, 200])
def test_filters_sorts_and_totals_on_few_kets_and_many(size):
    db = semdb.Database()
    for n in range(size):
        db.learn("wait", f"e{n}", f"{size - n} minutes" if n % 2 else f"{(size - n) * 60} seconds")
    db.learn("wait", "e0", f"{size} minutes")
    assert list(db.run("such-that[wait < |2.5 minutes>] rel-kets[wait]").flatten()) == [f"e{size - 2}", f"e{size - 1}"]
    assert list(db.run("sort-by[wait] rel-kets[wait]").flatten()) == [f"e{n}" for n in reversed(range(size))]
    assert quantity(db.run("sum-of[wait] rel-kets[wait]").first()[0])[1] == 30 * size * (size + 1)


def test_a_table_rounds_durations_for_people_and_gives_programs_their_seconds():
    db = semdb.Database()
    lengths = ["90 minutes", "5400 seconds", "2 days 3 hours 40 minutes 5.5 seconds", "1.23456 seconds", "0"]
    for name, length in zip("abcde", lengths, strict=True):
        db.learn("took", name, length)
    table = db.table("table[x, took] (rel-kets[took] + |f>)")
    assert [row[1] for row in table.rows] == [
        "90 minutes",
        "1 hour 30 minutes",
        "2 days 4 hours",
        "1.23 seconds",
        "0",
        "",
    ]
    assert [row["took"] for row in table.records()] == [5400, 5400, 186_005.5, 1.23456, 0, None]
    assert [row[1] for row in table.exact_rows()] == [*lengths, ""]
    assert db.table("table[film] |127 Hours>").records() == [{"film": "127 Hours"}]


def test_a_learned_operator_stands_before_a_new_built_in():
    assert answer("month |x> => |May>\nday-of |x> => |rest>\nmonth |x> . day-of |x>").endswith("|May> . |rest>")
