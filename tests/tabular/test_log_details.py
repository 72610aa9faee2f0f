import json

import pytest

from semdb.tabular.logs.details import field_of, text_of
from semdb.tabular.logs.lines import LogReader, LogSettings
from semdb.tabular.logs.messages import level_of
from semdb.tabular.options import LogFields

PLAIN = LogSettings(window="100")
WRAPPERS = {
    "plain": lambda text: f"2024-05-01 09:00:00 INFO {text}",
    "json": lambda text: json.dumps({"level": "info", "msg": text}),
    "captured": lambda text: json.dumps({"log": f"INFO {text}\n", "stream": "stdout"}),
    "bytes": lambda text: json.dumps({"message": list(f"INFO {text}".encode())}),
}


@pytest.mark.parametrize("wrapper", WRAPPERS)
@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ("password={}", "opensesame"),
        ("DB_PASS={} was set", "open&sesame"),
        ("secret_value: {}", "opensesame"),
        ("create role shop login password '{}'", "open sesame"),
        ("create user shop identified by '{}'", "opensesame"),
        ("the password is {}", "opensesame"),
        ("ran dump --db-password {} now", "opensesame"),
        ("GET /a?api_key={}&b=c", "opensesame"),
        ('sent "token" : "{}" on', "open sesame"),
        ("sent {{'tokens': ['{}']}}", "opensesame"),
        ("Cookie: theme=dark; id={}", "opensesame"),
        ("Authorization: Bearer {}", "opensesame"),
        ("postgres://ann:{}@db/shop", "open@sesame"),
        ("sent <password>{}</password>", "open sesame"),
        ("sent password: b'{}'", "open sesame"),
        ("sent [(b'authorization', b'{}')]", "open sesame"),
        ("Command '['dump', '--password', '{}']' failed", "open sesame"),
        ("went to /in?next=a%26password%3D{}", "opensesame"),
        ("ran dump -u ann -p{} shop", "opensesame"),
        ("ran curl -u ann:{} there", "opensesame"),
        ("Command '['curl', '--user', 'ann:{}']' failed", "opensesame"),
        ("signed with {}", "AKIAIOSFODNN7EXAMPLE"),
        ("signed with {}", "AKIAIOSFODNNEXAMPLE"),
        ("signed with {}", "sk_live_qWeRtYuiOpAsDfgH"),
        ("signed with {}", "zz_4eC39HqLyjWDarjtT1zdp7dc"),
        ("signed with {}", "wJalrXUtnFEMI/K7MDENG/bPxRfiCYsesame"),
        ("called /hooks/{}/run", "9f86d081884c7d659a2feaa0c55ad015"),
        ("charged {}", "4111111111111111"),
    ],
)
def test_a_secret_is_in_no_template_text_or_field(wrapper, text, secret):
    line = WRAPPERS[wrapper](text.format(secret))
    reader = LogReader(PLAIN)
    templates, names = reader.read(line, "app.log").templates, []
    field_of(line, reader.found, names.append)
    shown = repr((templates, text_of(line, reader.found), [field_of(line, reader.found, x.__eq__) for x in names]))
    assert secret[-6:] not in shown
    assert text[:4] in text_of(line, reader.found)


@pytest.mark.parametrize(
    "line",
    [
        "2024-05-01T09:00:00.123Z WARN token: expired for job-12 at 10.0.0.1:80 in getUserByIdOrName",
        "ERROR duplicate primary key: orders",
        '{"msg": "bad token", "level": "error", "got": "<Token> object"}',
        "20240501T090000Z Failed password for root: block blk_-1608999687919862906 at 0x00007f3a token_state=expired",
    ],
)
def test_other_text_is_as_it_was_written(line):
    assert text_of(f"\x1b[31m{line}\x1b[0m\r\n  at frame", PLAIN) == line


def test_the_fields_of_a_structured_line():
    line = json.dumps({"sev": "warning", "m": "it was slow", "http": {"status": 503}, "api_key": "open sesame"})
    settings = PLAIN._replace(fields=LogFields("m"))
    assert [field_of(line, settings, name.__eq__) for name in ("http.status", "api_key", "none")] == ["503", "*", ""]


@pytest.mark.parametrize(
    ("template", "level"),
    [("E Radio: lost", "ERROR"), ("RAS KERNEL FATAL halted", "FATAL"), ("WARNING low", "WARN"), ("all is well", "")],
)
def test_a_level_has_one_spelling(template, level):
    assert level_of(template) == level
