"""The value that a piece of text stands for, to each kind of encoder."""

from typing import Any

from semdb.errors import SemdbError, UnreadableToken
from semdb.htm.encoders.base import Encoder
from semdb.htm.encoders.categories import CategoryEncoder
from semdb.htm.encoders.dates import DateEncoder
from semdb.htm.encoders.numbers import DeltaEncoder
from semdb.htm.encoders.records import RecordEncoder
from semdb.htm.encoders.space import CoordinateEncoder, MovementEncoder
from semdb.htm.encoders.words import WordEncoder
from semdb.htm.sdr import SDR
from semdb.values.labels import value_part
from semdb.values.numbers import parse_number


def encode_text(encoder: Encoder, text: str) -> SDR:
    try:
        return encoder.encode(read_value(encoder, text))
    except SemdbError as error:
        raise UnreadableToken(text, str(error)) from None


def read_value(encoder: Encoder, text: str) -> Any:
    """Coordinates, and then a speed, are separated by commas; a record's fields by semicolons."""
    if isinstance(encoder, WordEncoder):
        return text
    if isinstance(encoder, CategoryEncoder):
        number = parse_number(text)
        return number if text not in encoder and isinstance(number, int) and number in encoder else text
    if isinstance(encoder, RecordEncoder):
        fields = text.split(";")
        if len(fields) != len(encoder.fields):
            raise SemdbError(f"expected {';'.join(encoder.fields)}")
        return read_record(encoder, dict(zip(encoder.fields, fields, strict=True)))
    text = value_part(text)  # `age: 36` is a number
    if isinstance(encoder, DateEncoder):
        return text
    if isinstance(encoder, CoordinateEncoder):
        numbers = list(map(_number, text.split(",")))
        return (numbers[:-1], numbers[-1]) if isinstance(encoder, MovementEncoder) else numbers
    return _number(text)


def read_record(encoder: RecordEncoder, texts: dict[str, str]) -> dict[str, Any]:
    """Read the text of each field that the encoder has."""
    return {name: read_value(field, texts[name]) for name, field in encoder.fields.items() if name in texts}


def needs_history(encoder: Encoder) -> bool:
    """Does a value's code depend on the value before it?"""
    fields = encoder.fields.values() if isinstance(encoder, RecordEncoder) else ()
    return isinstance(encoder, DeltaEncoder) or any(map(needs_history, fields))


def _number(text: str) -> float:
    if (number := parse_number(text.strip())) is None:
        raise SemdbError("expected a number")
    return number
