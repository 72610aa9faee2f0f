import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from semdb.errors import SemdbError
from semdb.tabular.logs.lines import LogReader, LogSettings
from semdb.tabular.options import LogFields

STEPS = ["accepted job-7", "job-7 wrote 12 rows", "job-7 gave way to another writer"]
TEMPLATES = ["INFO accepted *", "INFO wrote * rows", "INFO gave way to another writer"]
START = 1714554000  # 2024-05-01T09:00:00Z


def read(lines, **settings):
    return LogReader(LogSettings(window="100", **settings)).read("\n".join(lines), "app.log")


def iso(second):
    return f"2024-05-01T09:00:{second:02}Z"


FORMATS = {
    "captured": lambda at, text: json.dumps({"log": f"INFO {text}\n", "stream": "stdout", "time": iso(at)}),
    "captured json": lambda at, text: json.dumps({"out": json.dumps({"l": "info", "m": text}) + "\n", "at": iso(at)}),
    "odd names": lambda at, text: json.dumps({"a": "the same old text", "b": iso(at), "c": "Information", "d": text}),
    "nested": lambda at, text: json.dumps({"when": START + at, "body": {"rank": "INFO", "text": text}}),
    "bytes": lambda at, text: json.dumps(
        {"T": f"{START + at}000000", "M": list(f"\x1b[32mINFO\x1b[0m {text}".encode())}
    ),
    "prefix": lambda at, text: "web-1  | " + json.dumps({"level": "info", "ts": START + at, "msg": text}),
    "pairs": lambda at, text: f't={iso(at)} lvl=info said="{text}" user=ann',
    "pairs after a time": lambda at, text: f'{iso(at)} lvl=info said="{text}" due=2030-01-01T00:00:00Z',
    "stream": lambda at, text: f"{iso(at)} stderr F INFO {text}\n{iso(at)} stderr F \tat shop.Main.run(Main.java:4)",
}


@pytest.mark.parametrize("name", FORMATS)
def test_message_level_and_time_are_found_however_a_line_is_wrapped(name):
    events = read(FORMATS[name](at, text) for at, text in enumerate(STEPS))
    assert events.templates == TEMPLATES
    assert events.times.tolist() == [START, START + 1, START + 2]


def test_the_field_of_captured_output_may_be_named_too():
    lines = [FORMATS["captured"](at, text) for at, text in enumerate(STEPS)]
    assert read(lines, fields=LogFields(message="log")).templates == TEMPLATES


def test_a_message_on_a_second_line_is_read_and_a_frame_is_not():
    lines = ["info: Shop.Worker[0]", "      took job-7 on", "ERROR java.io.IOException", "\tat shop.Main.run"]
    assert read(lines).templates == ["INFO Shop.Worker[*] took * on", "ERROR java.io.IOException"]


def test_lines_that_would_collapse_are_refused_until_the_field_is_named():
    lines = [json.dumps({"msg": "output", "text": text}) for text in STEPS * 10]
    with pytest.raises(SemdbError, match="same template, though the field 'text' differs"):
        read(lines)
    assert len(set(read(lines, fields=LogFields(message="text")).templates)) == 3
    with pytest.raises(SemdbError, match="no field 'txet'"):
        read(lines, fields=LogFields(message="txet"))


def test_a_field_of_few_outcomes_stays_and_one_of_many_values_goes():
    rows = [{"msg": "served it", "c": [200, 503][at % 2], "version": f"1.{at}", "user": "ann"} for at in range(30)]
    assert set(read(map(json.dumps, rows)).templates) == {"served it c=200", "served it c=503"}
    visits = [f'1.2.3.4 - - "GET /cart HTTP/1.1" 500 9 "-" "{browser}"' for browser in ("curl/8", "Lynx (text)")]
    assert set(read(visits).templates) == {'"GET /cart HTTP/*" 500'}


def test_states_stay_apart_and_versions_of_any_shape_do_not():
    states = ["half-linked", "half-unpacked", "hooks-pending"]
    lines = [f"package status {state} lib:arm64 {v}" for state in states for v in ("1.2-1", "1.2+repack+~1.2-3")]
    assert set(read(lines).templates) == {f"package status {state} lib:*" for state in states}


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ("password={}", "opensesame"),
        ("GET /a?api_key={}&b=c", "opensesame"),
        ('sent "token": "{}" on', "open sesame"),
        ("Authorization: Bearer {}", "opensesame"),
        ("postgres://ann:{}@db/shop", "opensesame"),
        ("signed with {}", "AKIAIOSFODNNEXAMPLE"),
        ("signed with {}", "sk_live_qWeRtYuiOpAsDfgH"),
        ("signed with {}", "wJalrXUtnFEMI/K7MDENG/bPxRfiCYsesame"),
    ],
)
def test_a_secret_is_masked_though_it_never_varies(text, secret):
    [template] = read(["INFO " + text.format(secret)]).templates
    assert secret[-6:] not in template


def test_words_are_not_taken_for_secrets():
    line = "WARN token: expired in getUserByIdOrName of NullPointerException"
    assert read([line]).templates == [line]


def test_a_level_letter_is_no_part_of_the_date():
    times = read([f"I05{day:02} 09:00:00.000000  1 worker.go:88] ran" for day in (1, 2)]).times
    assert times[1] - times[0] == 86400


def test_the_first_edition_words_lines_as_before():
    lines = ['1.2.3.4 - - "GET /a HTTP/1.1" 200 5', '{"log":"took job-7\\n","stream":"stdout"}']
    assert [read([line], edition=1).templates[0] for line in lines] == ['"GET /a HTTP/*" *', "stream=stdout"]


def test_qualified_names_are_masked_and_states_are_not():
    names = ["curl:arm64", "git-man:all", "lib2:arm64", "gpg-error-dev:all", "mime-info:arm64", "tea:all"]
    lines = [f"{verb} {name} 1.2~rc1" for verb in ("upgrade", "status installed") for name in names]
    known = set(read(lines).templates)
    assert known == {"upgrade *", "status installed *"}
    new = ["upgrade jam:all 2.0", "status not-installed jam:all 2.0", "upgrade jam:failed 2.0"]
    found = LogReader(LogSettings(window="9"), known).read("\n".join(new), "app.log").templates
    assert found == ["upgrade *", "status not-installed jam:all *", "upgrade jam:failed *"]


def test_the_members_of_a_route_are_masked_and_routes_are_not():
    paths = [f"/users/{name}/cart" for name in "abcdefgh"] + [f"/api/{name}?q={name}" for name in "abcdefgh"]
    found = set(read(f'"GET {path} HTTP/1.1" 200 5' for path in paths).templates)
    assert found == {f'"GET {path} HTTP/*" 200' for path in ["/users/*/cart", *(f"/api/{x}?q=*" for x in "abcdefgh")]}


@pytest.mark.parametrize(
    ("line", "template"),
    [
        ("09:00:00,1 - shop.pay - ERROR - card was refused", "ERROR card was refused"),
        ("ERROR:shop.pay:card was refused", "ERROR card was refused"),
        ("2024-05-01 09:00:00 UTC [12] ann@shop ERROR:  card was refused", "ERROR card was refused"),
        ("May  1 09:00:00 web pay[8]: 09:00:00,1 ERROR [main] card was refused", "ERROR pay: card was refused"),
        ("E0501 09:00:00.000000      12 pay.go:88] card was refused", "E card was refused"),
        ("12:M 01 May 2024 09:00:00.217 # card was refused", "card was refused"),
        ("May 01, 2024 9:00:00 AM shop.Pay run\nSEVERE: card was refused", "SEVERE card was refused"),
        ("INFO told ann@example.com of ['tea', 'jam'] and ['failed']", "INFO told * of [*] and ['failed']"),
        ('ERROR no answer, client: 1.2.3.4, request: "GET /a HTTP/1.1"', "ERROR no answer, client: *, request: *"),
        ('[09:00:00] [WARN] [pay.go:8] ["card is old"] [try=2]', 'WARN ["card is old"] [try=*]'),
        ("GET /cart/7 500 200 ms - 404", "GET /cart/* 500 * ms - *"),
        ('09:00:00 | 503 | 1.2ms | 1.2.3.4 | GET "/cart"', '503 * GET "/cart"'),
        ('{"error_severity": "LOG", "message": "it is ready"}', "LOG it is ready"),
    ],
)
def test_headers_and_values_are_left_out(line, template):
    assert read([line]).templates == [template]


TRACES = [
    ["Traceback (most recent call last):", '  File "a.py", line 3, in run', "    pay()", "KeyError: 'price'"],
    ["java.lang.IllegalStateException: no price", "#011at shop.Pay.run(Pay.java:3)", "Caused by: java.io.IOException"],
]


@pytest.mark.parametrize("trace", TRACES)
def test_a_trace_behind_a_syslog_prefix_belongs_to_its_record(trace):
    own = ["09:00:00 INFO began", "09:00:00 ERROR could not pay", *trace, "09:00:01 INFO ended"]
    lines = [f"May  1 09:00:00 web shop[8]: {line}" for line in own] + ["May  1 09:00:02 web cron[9]: ran a job"]
    expected = ["INFO shop: began", "ERROR shop: could not pay", "INFO shop: ended", "cron: ran a job"]
    assert read(lines).templates == expected


@pytest.mark.parametrize("prefix", ["", "May  1 09:00:00 web shop[8]: ", f"{iso(0)} stderr F "])
def test_a_crash_below_a_harmless_line_is_a_record_of_its_own(prefix):
    lines = [prefix + line for line in ["09:00:00 INFO began", *TRACES[0], "09:00:01 WARN slow", *TRACES[0]]]
    assert read(lines).line_numbers == [1, 5, 6]
    pipe = LogReader(LogSettings(window="100"))
    assert [number for line in lines for number in pipe.read(line + "\n", "pipe").line_numbers] == [1, 5, 6]


def record_lines(lines):
    """The numbers of the lines that begin records, which a file and a pipe must agree on."""
    pipe, numbers = LogReader(LogSettings(window="100")), read(lines).line_numbers
    assert [number for line in lines for number in pipe.read(line + "\n", "pipe").line_numbers] == numbers
    return numbers


@pytest.mark.parametrize("prefix", ["", "May  1 09:00:00 web shop[8]: "])
@pytest.mark.parametrize(
    "failure",
    ["   disk sda failed", "\tindex is corrupt", "#011its disk failed", "cp: No space left", "java.io.IOException"],
)
def test_a_failure_with_no_header_is_a_record_even_if_it_is_indented(prefix, failure):
    lines = ["09:00:00 INFO checking", "   all disks found", failure, "09:00:01 INFO checked"]
    assert record_lines([prefix + line for line in lines]) == [1, 3, 4]


@pytest.mark.parametrize("prefix", ["", "May  1 09:00:00 web shop[8]: "])
def test_the_code_in_a_trace_tells_of_no_failure(prefix):
    code = ['  File "errors.py", line 3, in fail', "    raise Lost(timeout)", "\tat shop.Errors.fail(Errors.java:3)"]
    lines = ["09:00:00 INFO began", TRACES[0][0], *code, "\t/src/panic.go:8 +0x1d", TRACES[0][-1]]
    assert record_lines([prefix + line for line in lines]) == [1, 7]


def test_in_syslog_an_earlier_failure_hides_no_other():
    lines = ["shop: 09:00:00 INFO began", "sshd: Failed password", "shop: KeyError: 'price'", "shop:    disk failed"]
    assert record_lines([f"May  1 09:00:00 web {line}" for line in lines]) == [1, 2, 3, 4]


@pytest.mark.parametrize("spelling", ['{{"msg": "ran it well", "zone": "{}"}}', "INFO ran it well zone={}"])
def test_a_kept_field_stays_whatever_its_values(spelling):
    zones = [*"abcdefghij", "eu-1", "eu-2", "1.2.3"]
    found = read(map(spelling.format, zones), fields=LogFields(kept=("zone",))).templates
    assert [template.partition("zone=")[2] for template in found] == zones


def test_a_kept_field_that_no_line_has_is_named(capsys):
    read(["INFO ran zone=a"], fields=LogFields(kept=("zoen",)))
    assert "no field 'zoen'" in capsys.readouterr().err


@pytest.mark.parametrize("name", FORMATS)
def test_a_mask_hides_text_and_leaves_the_time(name):
    lines = [FORMATS[name](at, text) for at, text in enumerate(STEPS)]
    events = read(lines, fields=LogFields(masks=(r"to (\w+) writer", r"\d+ rows")))
    assert events.templates == ["INFO accepted *", "INFO wrote *", "INFO gave way to * writer"]
    assert events.times.tolist() == [START, START + 1, START + 2]


RECORDS = st.fixed_dictionaries(
    {
        "took": st.integers(0, 10**6),
        "start": st.fixed_dictionaries({"time": st.just(iso(0))}),
        "time": st.integers(1, 59).map(iso),
        "msg": st.sampled_from(
            ["да", "не", "got status 200", "got status 503", "job 7 ran", "GET /a 200", "GET /a 500", "job 1234 ran"]
        ),
        "http": st.fixed_dictionaries({"code": st.sampled_from([200, 404])}),
        "error": st.integers(0, 2),
    }
)


@settings(derandomize=True, max_examples=50)
@given(st.lists(RECORDS, min_size=1, max_size=12))
def test_lines_of_one_shape_are_read_as_each_would_be_alone(records):
    fields = {"fields": LogFields("msg", None, "time", ("http.code",)), "are_fields_settled": True}
    lines = list(map(json.dumps, records))
    together = read(lines, **fields)
    assert together.templates == [read([line], **fields).templates[0] for line in lines]
    assert together.times.tolist() == [START + int(record["time"][-3:-1]) for record in records]


@pytest.mark.parametrize("days", [("Feb 28", "Mar  1"), ("Feb 28", "Feb 29", "Mar  1"), ("Dec 31", "Jan  1")])
def test_days_in_turn_are_a_day_apart_in_a_log_without_years(days):
    lines, pipe = [f"{day} 09:00:00 web app: ran\n" for day in days], LogReader(LogSettings(window="1d"))
    assert set(np.diff(read(lines).times)) == {86400}
    assert set(np.diff([pipe.read(line, "pipe").times[0] for line in lines])) == {86400}


def test_a_pipe_names_its_windows_by_their_dates_after_29_february():
    days = ["Feb 28", "Feb 29", "Mar  1", "Jul  1", "Nov  1", "Jan  1", "Mar  1"]
    pipe = LogReader(LogSettings(window="1d"))
    names = [pipe.read(f"{day} 09:00:00 web app: ran\n", "pipe").cases[0][5:10] for day in days]
    assert names == ["02-28", "02-29", "03-01", "07-01", "11-01", "01-01", "03-01"]


@pytest.mark.parametrize("word", ["broken", "corrupt.", "Unavailable", "upload.stalled"])
def test_a_star_hides_no_word_of_failure(word):
    known = read(f"INFO the order is {name}" for name in "abcdefgh").templates
    found = LogReader(LogSettings(window="9"), known).read(f"INFO the order is jam\nINFO the order is {word}", "a.log")
    assert found.templates == ["INFO the order is *", f"INFO the order is {word}"]


def test_the_name_of_an_event_stays_though_it_has_a_digit():
    lines = ["INFO s3.upload.finished", "INFO s3.upload.stalled", "INFO web3.example.com"]
    assert read(lines).templates == ["INFO *.upload.finished", "INFO *.upload.stalled", "INFO *"]


def test_a_failed_status_shows_though_the_first_lines_have_no_such_field():
    records = [{}] * 600 + [{"http": {"status_code": code}} for code in (200, 503, 201)]
    found = read(json.dumps({"msg": "sent the order", **record}) for record in records).templates
    assert found[-3:] == ["sent the order", "sent the order http.status_code=503", "sent the order"]
