"""An XES log's own structure outranks every guess."""

import pytest

from semdb import SemdbError
from semdb.sequences.reading import read_sequences


def event(name, minute=0, **more):
    fields = {"concept:name": name, **{key.replace("stage", "lifecycle:transition"): x for key, x in more.items()}}
    time = "" if minute is None else f'<date key="time:timestamp" value="2024-01-01T10:{minute:02}:00Z"/>'
    return "<event>" + "".join(f'<string key="{key}" value="{x}"/>' for key, x in fields.items()) + f"{time}</event>"


def trace(name, *events):
    return f'<trace><string key="concept:name" value="{name}"/>{"".join(events)}</trace>'


@pytest.fixture
def read(saved):
    def read(*parts, prolog='<?xml version="1.0"?>', saved_as="utf-8", **options):
        log = read_sequences(saved(f"{prolog}\n<log>{''.join(parts)}</log>".encode(saved_as), "t.xes"), **options)
        return dict(zip(log.names, map(list, log.lines), strict=True))

    return read


@pytest.mark.parametrize("key", ["case", "CaseID", "activity", "position", "timestamp", "date"])
def test_no_attribute_takes_a_declared_part(read, key):
    events = [event(name, **{key: 9 - at}) for at, name in enumerate("abc")]
    assert read(trace("x", *events), trace("y", *events)) == {"x": list("abc"), "y": list("abc")}


STAGED = trace("x", event("a", stage="start", who="Ann"), event("a", stage="COMPLETE", who="Bo"))


@pytest.mark.parametrize(
    ("classifiers", "events"),
    [
        ("", ["a / start", "a"]),
        ('<classifier name="x" keys="concept:name lifecycle:transition"/>', ["a / start", "a"]),
        ('<classifier name="x" keys="concept:name"/>', ["a", "a"]),
        ("""<classifier name="People" keys="who"/><classifier keys="'concept:name' who"/>""", ["a / Ann", "a / Bo"]),
        ('<classifier name="Activity" keys="who"/>', ["Ann", "Bo"]),
    ],
)
def test_the_classifier_and_the_lifecycle_name_the_events(read, classifiers, events):
    assert read(classifiers, STAGED) == {"x": events}
    assert read(classifiers, STAGED, event="concept:name") == {"x": ["a", "a"]}


def test_what_cannot_be_learned_is_named(read, capsys):
    assert read(trace("x", event("a"), event("b", None)), trace("y"), event("z")) == {"x": ["a", "b"]}
    told = capsys.readouterr().err
    assert all(part in told for part in ("1 event outside every trace", "1 trace with no events", "their times"))


@pytest.mark.parametrize(
    ("prolog", "encoding"),
    [("<!-- exported -->", "utf-8"), ("", "utf-8-sig")]
    + [(f'<?xml version="1.0" encoding="{name}"?>', name) for name in ("UTF-16", "Shift_JIS", "EUC-JP")],
)
def test_any_prolog_and_declared_encoding(read, prolog, encoding):
    assert read(trace("x", event("受付")), prolog=prolog, saved_as=encoding) == {"x": ["受付"]}


def test_an_unknown_encoding_is_named(read):
    with pytest.raises(SemdbError, match="unknown encoding 'klingon'"):
        read(trace("x", event("a")), prolog='<?xml version="1.0" encoding="klingon"?>')
