"""A part's settings as one line of text, such as `scalar 0 100 size=200`: a kind, values in order, then by name."""

import inspect
import json
import shlex
from collections.abc import Mapping
from typing import Any

from semdb.archive import State
from semdb.checks import positive
from semdb.errors import SemdbError, did_you_mean
from semdb.htm.kinds import Encoder  # this import also fills KINDS
from semdb.htm.part import KINDS

NUMBER = "number"  # a hash-scalar encoder, set by how far apart two numbers may be and still be alike
_STEPS_WITHIN = 10  # so many steps leave just over half of the usual 21 bits in place


def read_settings(text: str) -> State:
    """Return what `Part.from_settings` takes, which is also what checks the names and values."""
    try:
        kind, *words = shlex.split(text) or [""]
    except ValueError:
        raise SemdbError(f"a quotation mark is not closed in the settings {text!r}") from None
    kind = kind.lower()
    if kind == "delta":
        return {"kind": kind, "encoder": read_settings(shlex.join(words))}
    in_order = [word for word in words if "=" not in word]
    pairs = [word.split("=", 1) for word in words if "=" in word]
    if kind == "record":
        if in_order:
            raise SemdbError(f"a record's fields are written as name='settings', not as {in_order[0]!r}")
        return {"kind": kind, "fields": {name: read_settings(field) for name, field in pairs}}
    if kind not in KINDS and kind != NUMBER:
        kinds = [NUMBER, *sorted(name for name, part in KINDS.items() if issubclass(part, Encoder))]
        hint = did_you_mean(kind, kinds) or f"; settings begin with one of {', '.join(kinds)}"
        raise SemdbError(f"there is no kind '{kind}'{hint}")
    if kind == "category" and in_order:
        values = [("categories", in_order)]
    else:
        names = ["within"] if kind == NUMBER else _positional(kind)
        if len(in_order) > len(names):
            raise SemdbError(f"{kind} has no place for {in_order[len(names)]!r}; write it as name=value")
        values = list(zip(names, map(_value, in_order), strict=False))
    settings: State = {"kind": kind}
    for name, value in [*values, *((name.replace("-", "_"), _value(word)) for name, word in pairs)]:
        if name in settings:
            raise SemdbError(f"{kind} is given its {name} twice")
        settings[name] = value
    return _hash_scalar(settings) if kind == NUMBER else settings


def spell_settings(settings: Mapping[str, Any]) -> str:
    """Spell out every setting, so that the text means the same if a default ever changes."""
    rest = {name: value for name, value in settings.items() if value is not None}
    words = [rest.pop("kind")]
    if words == ["delta"]:
        return f"{words[0]} {spell_settings(rest['encoder'])}"
    for name, field in rest.pop("fields", {}).items():
        if "=" in name:
            raise SemdbError(f"the field name {name!r} cannot hold =")
        words.append(f"{shlex.quote(name)}={shlex.quote(spell_settings(field))}")
    if all(isinstance(name, str) and "=" not in name for name in rest.get("categories", ())):
        words += map(shlex.quote, rest.pop("categories", ()))
    words += [f"{name.replace('_', '-')}={shlex.quote(_text(value))}" for name, value in rest.items()]
    return " ".join(words)


def _positional(kind: str) -> list[str]:
    parameters = inspect.signature(KINDS[kind]).parameters
    return [name for name, parameter in parameters.items() if parameter.kind != parameter.KEYWORD_ONLY]


def _hash_scalar(settings: State) -> State:
    if "resolution" not in settings:
        settings["resolution"] = positive("within", settings.pop("within", 1)) / _STEPS_WITHIN
    elif "within" in settings:
        raise SemdbError(f"{NUMBER} takes within or resolution, not both")
    return settings | {"kind": "hash-scalar"}


def _value(word: str) -> Any:
    for read in (int, float, json.loads, lambda text: json.loads(text.lower())):
        try:
            return read(word)
        except (ValueError, RecursionError):
            continue
    return word


def _text(value: Any) -> str:
    if isinstance(value, str) and _value(value) == value:
        return value
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False).removesuffix(".0")
