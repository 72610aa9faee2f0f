import re
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from semdb.errors import SemdbError
from semdb.tabular.durations import parse_duration
from semdb.tabular.logs import lines as log_lines
from semdb.tabular.logs.lines import LogEvents, LogReader, LogSettings
from semdb.tabular.logs.masking import mask
from semdb.tabular.options import ReadOptions

BY_LINES = LogSettings(window="100")
USERS = "ann bob cat dan eve fay gus hal ivy".split()


def read(*lines: str, by: LogSettings = BY_LINES, known=()) -> LogEvents:
    return LogReader(by, known).read("\n".join(lines), "app.log")


def utc(text: str) -> float:
    return datetime.fromisoformat(text).replace(tzinfo=UTC).timestamp()


@pytest.mark.parametrize(
    ("line", "template"),
    [
        (
            "081109 203615 148 INFO dfs.Node$Xceiver: Receiving block blk_-16 src: /10.2.3.4:54 dest: /10.2.3.5:50",
            "INFO Receiving block * src: * dest: *",
        ),
        ("2024-03-01 10:00:00,123 [main] ERROR com.shop.Pay - card 12 was refused", "ERROR card * was refused"),
        ("2024-03-01 10:00:00 INFO [pool-1] com.shop.Pay: started", "INFO com.shop.Pay: started"),
        ("2024-03-01 10:00:00 INFO [failed] job 3", "INFO failed job *"),
        ("2024-03-01 10:00:00 payment ended with ERROR 5", "payment ended with ERROR *"),
        ("Mar  1 10:00:00 gate sshd[24]: Connection closed by 10.0.0.1", "sshd: Connection closed by *"),
        ("[Sun Dec 04 04:47:44 2005] [error] child 3 exited", "ERROR child * exited"),
        ('1.2.3.4 - - [01/Mar/2024:10:00:00 +0000] "GET /cart/7/pay HTTP/1.1" 200 5', '"GET /cart/*/pay HTTP/*" 200'),
        ("\x1b[32mINFO\x1b[0m wrote 5 KB\r", "INFO wrote *"),
        ("INFO s3.upload.failed for 6f1c2d3e-abcd-4abc-beef-0123456789ab", "INFO *.upload.failed for *"),
        ("INFO café <b>|\x07", "INFO café ‹b› ?"),
        (
            '{"ts":1709287200.5,"level":"warn","msg":"job 7 ended","user":"ann","status":"failed"}',
            "WARN job * ended status=failed",
        ),
        ('{"time": "2024-03-01T10:00:00Z", "action": "login", "id": 7}', "action=login"),
        ('time=2024-03-01T10:00:00Z level=info msg="job 7 ended" user=ann', "INFO job * ended"),
    ],
)
def test_template(line, template):
    assert read(line).templates == [template]


@pytest.mark.parametrize(
    ("stamp", "moment"),
    [
        ("2024-03-01 10:00:00,250", "2024-03-01 10:00:00.25"),
        ("2024-03-01T10:00:00.250Z", "2024-03-01 10:00:00.25"),
        ("2024-03-01T10:00:00+05:30", "2024-03-01 04:30"),
        ("2024-03-01 10:00:00 CET", "2024-03-01 09:00"),
        ("2024/03/01 10:00", "2024-03-01 10:00"),
        ("20240301T100000Z", "2024-03-01 10:00"),
        ("Mar  1 10:00:00", "2001-03-01 10:00"),
        ("Mar 1, 2024 1:00:00 PM", "2024-03-01 13:00"),
        ("[Sun Dec 04 04:47:44 2005]", "2005-12-04 04:47:44"),
        ("1.2.3.4 - - [01/Mar/2024:10:00:00 -0700]", "2024-03-01 17:00"),
        ("081109 203615", "2008-11-09 20:36:15"),
        ("17/06/09 20:10:40", "2017-06-09 20:10:40"),
        ("31/01/2024 10:00:00", "2024-01-31 10:00"),
        ("01.02.2024 10:00:00", "2024-02-01 10:00"),
        ("[10.30 16:49:06]", "2001-10-30 16:49:06"),
        ("10:00:00.5", "1970-01-01 10:00:00.5"),
        ("1709287200", "2024-03-01 10:00"),
        ("1709287200250", "2024-03-01 10:00:00.25"),
        ('{"due":"2030-01-01 00:00:00","@timestamp":"2024-03-01T10:00:00Z"}', "2024-03-01 10:00"),
    ],
)
def test_time(stamp, moment):
    assert read(f"{stamp} INFO hello").times.tolist() == [utc(moment)]


@pytest.mark.parametrize("stamps", [("Dec 31 23:59:59", "Jan  1 00:00:01"), ("23:59:59", "00:00:01")])
def test_times_run_on_where_the_log_leaves_out_the_year_or_date(stamps):
    reader = LogReader(BY_LINES)
    before, after = (reader.read(f"{stamp} tick\n", "pipe").times[0] for stamp in stamps)
    assert after - before == 2


def test_a_line_with_an_impossible_date_is_still_an_event():
    events = read("2024-02-28 10:00:00 one", "2024-02-30 10:00:00 two", by=LogSettings(window="1d"))
    assert events.cases == ["2024-02-28T00:00:00"] * 2
    assert events.times[1] == events.times[0]


def test_words_vary_once_enough_were_seen_but_outcomes_never_do():
    known = set(read(*(f"INFO login by {user} succeeded" for user in USERS)).templates)
    assert known == {"INFO login by * succeeded"}
    new = ["INFO login by zoe failed", "ERROR login by zoe succeeded", "INFO login by error succeeded"]
    assert read("INFO login by zoe succeeded", *new, known=known).templates == [*known, *new]


def test_the_steps_of_a_process_stay_apart():
    steps = "created checked approved packed shipped delivered billed returned refunded closed".split()
    assert len(set(read(*(f"INFO the order 7 was {step}" for step in steps)).templates)) == len(steps)


def test_sessions():
    events = read("INFO job-1 waits for job-2, says job-1", "INFO idle", "INFO job-2 ran", by=LogSettings(r"job-(\d+)"))
    assert (events.cases, events.line_numbers, events.passed_over) == (["1", "2", "2"], [1, 1, 3], 1)


def test_a_session_name_is_no_part_of_a_template():
    events = read("user=ann left", "guest bob left", by=LogSettings(r"user=(\w+)|guest (\w+)"))
    assert (events.cases, events.templates) == (["ann", "bob"], ["user=* left", "guest * left"])


def test_windows():
    lines = [f"2024-03-01 10:0{minute}:00 job-1 ran" for minute in (0, 4, 5)]
    assert read(*lines, by=LogSettings(window="2")).cases == ["lines 1-2", "lines 1-2", "lines 3-4"]
    assert read(*lines, by=LogSettings(r"job-\d", "5m")).cases == [f"job-1 2024-03-01T10:0{m}:00" for m in (0, 0, 5)]
    with pytest.raises(SemdbError, match=r"app\.log:1: found no time"):
        read("hello", by=LogSettings(window="5m"))


def test_continuation_lines_make_no_event_in_a_file_or_a_pipe():
    lines = [
        "10:00:00 ERROR boom",
        "Traceback (most recent call last):",
        "  File x",
        "ValueError: 3",
        "",
        "10:00:01 ok",
    ]
    reader = LogReader(BY_LINES)
    assert [number for line in lines for number in reader.read(line + "\r\n", "pipe").line_numbers] == [1, 6]
    assert read(*lines).line_numbers == [1, 6]


def test_a_log_without_headers_keeps_its_lines():
    assert read("start", "ERROR boom", "  at x", "backup of 2024-03-01 10:00:00", "stop").line_numbers == [1, 2, 4, 5]


@pytest.mark.parametrize("filler", ["word ", "=", "[", "a.", '"a":"', "1 "])
def test_a_very_long_line_is_cut(filler):
    events = read("INFO sent " + filler * 100_000 + " job-1", by=LogSettings(r"job-\d"))
    assert events.cases == ["job-1"]
    assert len(events.templates[0]) <= 400


def test_blocks_do_not_show(monkeypatch):
    lines = [f"10:00:{second:02} INFO tick {second}\n" for second in range(30)]
    whole = read(*lines)
    monkeypatch.setattr(log_lines, "_BLOCK", 20)
    assert repr(read(*lines)) == repr(whole)


@pytest.mark.parametrize(
    ("text", "seconds"), [("5m", 300), ("1.5h", 5400), ("3 days", 259200), ("30s", 30), ("250ms", 0.25)]
)
def test_duration(text, seconds):
    assert parse_duration(text) == seconds


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (LogSettings(), "how the lines form cases"),
        (LogSettings("("), "not a regex"),
        (LogSettings("a*"), "matches an empty text"),
        (LogSettings(window="0"), "more than 0"),
        (LogSettings(window="-5m"), "not a duration"),
        (LogSettings(window="5 months"), "not a duration"),
    ],
)
def test_bad_settings(bad, cause):
    with pytest.raises(SemdbError, match=cause):
        bad.checked()


@given(st.text("ab1 é.\n*"))
def test_masking_is_that_of_the_plain_regex(text):
    assert mask(text) == re.sub(r"[ab1]*1[ab1]*", "*", text)


@given(st.lists(st.text() | st.text('0129:-/. TZ+{"[]'), max_size=5))
def test_any_text_is_read(lines):
    assert not re.search("[<|>\n]", "".join(read(*lines).templates))


WORD = st.sampled_from([*USERS, "7", "7", "/a", "/b", "/c", "failed", "a:all", "b:all", "c:7"])


@settings(max_examples=300)
@given(st.lists(st.builds("INFO sent {} to {} as {}".format, WORD, WORD, WORD), max_size=80), st.randoms())
def test_known_templates_give_the_same_templates_in_any_order(lines, random):
    learned = dict(zip(lines, read(*lines).templates, strict=True))
    known = list(set(learned.values()))
    random.shuffle(lines)
    random.shuffle(known)
    expected, reader = [learned[line] for line in lines], LogReader(BY_LINES, known)
    assert read(*lines).templates == read(*lines, known=known).templates == expected
    assert [reader.read(line, "pipe").templates[0] for line in lines] == expected


@pytest.mark.parametrize(
    ("stamp", "options", "moment"),
    [
        ("03/04/25 10:00:00", {"day_first": True}, "2025-04-03 10:00"),
        ("03/04/25 10:00:00", {"day_first": False}, "2025-03-04 10:00"),
        ("03/04/25 10:00:00", {"time_format": "%y/%m/%d %H:%M:%S"}, "2003-04-25 10:00"),
        ("[7] day 032 of 2024, 10h", {"time_format": "%j of %Y, %Hh"}, "2024-02-01 10:00"),
    ],
)
def test_options_say_how_times_are_written(stamp, options, moment):
    reader = LogReader(BY_LINES, options=ReadOptions(**options))
    assert reader.read(f"{stamp} INFO hello", "app.log").times.tolist() == [utc(moment)]


def test_a_date_that_could_be_read_in_two_ways_is_named(capsys):
    assert read("03/04/25 10:00:00 INFO hello").times.tolist() == [utc("2025-03-04 10:00")]
    assert "read the date '03/04/25' with the month first" in capsys.readouterr().err
