import json

import pytest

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
    assert set(read(visits).templates) == {'"GET /cart HTTP/*" 500 *'}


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
