"""semdb's own JSON, which holds every context and rule. docs/files.md describes it."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from semdb.errors import SemdbError
from semdb.files import PathLike, replacing
from semdb.formats.checked_rules import checked_rule, signature_text, subject_text
from semdb.language.engine import Engine
from semdb.language.parser import INDENT
from semdb.language.statements import compile_stored, learn_clause_text
from semdb.language.syntax import Body, Signature
from semdb.language.writing import rule_text, written_name
from semdb.store.context import CONTEXT, Context
from semdb.store.rules import Named, Rule, StoredRule
from semdb.tabular.numbers import Number
from semdb.values import Superposition, escape, fresh, unescape
from semdb.values.labels import UNWRITABLE
from semdb.values.sequence import sequence_of

VERSION = 1
# Only escapes of what .sw cannot spell are undone. Undoing the others would turn data into wildcards.
_ESCAPED = re.compile("|".join(re.escape(escape(character)) for character in "<|>\r\n"))
_ARROWS = ("#=>", "!=>", "#4=>", "!4=>")
_BINDS = "parameters"
_json = json.JSONEncoder(ensure_ascii=False).encode


def write(path: PathLike, contexts: Mapping[str, Context], current: Context) -> None:
    """A line for each ket, so that the file can be read, searched and compared."""
    current_name = next(name for name, context in contexts.items() if context is current)
    with replacing(path) as file:
        file.write(f'{{"semdb": {VERSION}, "current": {_json(_text(current_name))}, "contexts": {{')
        for position, (name, context) in enumerate(contexts.items()):
            file.write(f'{"," if position else ""}\n  {_json(_text(name))}: {{"kets": {{')
            file.writelines(_members(_kets(context)))
            file.write('}, "functions": {')
            file.writelines(_members(_functions(context)))
            if clauses := [_json(clause.text) for _, _, clause in context.clauses()]:
                file.write('}, "clauses": [\n    ' + ",\n    ".join(clauses) + "\n  ]}")
            else:
                file.write("}}")
        file.write("\n}}\n")


def _members(members: Iterator[tuple[str, Any]]) -> Iterator[str]:
    comma = ""
    for key, value in members:
        yield f"{comma}\n    {_json(key)}: {_json(value)}"
        comma = ","
    yield "\n  " if comma else ""


def _kets(context: Context) -> Iterator[tuple[str, Any]]:
    for label, ops in context.subjects():
        tables = [context.tables[op] for op in ops if op or label != CONTEXT]
        rules = {table.name: _rule_data(table.rule(label)) for table in tables}
        if rules:
            yield _text(label), rules


def _functions(context: Context) -> Iterator[tuple[str, Any]]:
    for op, arguments, rule in context.functions():
        yield f"{op}/{arguments}", _rule_data(rule)


def _rule_data(rule: Rule) -> Any:
    if isinstance(rule, StoredRule):
        arrow = rule.written_arrow
        body = rule_text("", "", rule._replace(parameters=())).partition(arrow)[2]  # captured values spelled out
        lines = [line.removeprefix(INDENT) for line in body.split("\n")[1:]]
        return {arrow: lines if rule.multiline else body.strip()} | (
            {_BINDS: rule.parameters} if rule.parameters else {}
        )
    return _element_data(rule[0]) if len(rule) == 1 else list(map(_element_data, rule))


def _element_data(element: Superposition) -> Any:
    if len(element) == 1 and element.first()[1] == 1:
        return _text(element.first()[0])
    kets = {_text(label): int(c) if c.is_integer() and abs(c) < 2**53 else c for label, c in element.items()}
    if len(kets) < len(element):
        raise SemdbError(f"two labels in {str(element)[:80]} are the same text, once escaped and once not")
    return kets


def _text(label: str) -> str:
    return _ESCAPED.sub(lambda found: unescape(found[0]), label) if "\\" in label else label


def _label(text: str) -> str:
    return UNWRITABLE.sub(lambda found: escape(found[0]), text)


def is_document(data: Any) -> bool:
    return isinstance(data, dict) and "semdb" in data and "contexts" in data


def read(engine: Engine, document: dict[str, Any], name: str) -> None:
    """Add the rules to the contexts of the same names, and switch to the one that was current."""
    origin, place = Named(name), "the top level"
    try:
        if document["semdb"] != str(VERSION):
            raise SemdbError(f"this semdb reads version {VERSION} of its JSON, not {document['semdb']}")
        for title, saved in _object(_object(document, "semdb", "current", "contexts")["contexts"]).items():
            place = f"the context '{title}'"
            context = engine.store.enter(_label(title), origin)
            for text, rules in _object(_object(saved, "kets", "functions", "clauses").get("kets", {})).items():
                place, label = f"the ket '{text}'", _label(text)
                for op, data in _object(rules).items():
                    context.learn(op, label, _rule(engine, op, subject_text(op, label), 0, data), origin)
            for head, data in _object(saved.get("functions", {})).items():
                place, (op, _, count) = f"the function '{head}'", head.rpartition("/")
                if count not in ("1", "2", "3", "4"):
                    raise SemdbError("expected a name and a count of 1 to 4 arguments, such as total/2")
                rule = _rule(engine, op, signature_text(op, int(count)), int(count), data)
                context.learn_function(op, int(count), rule, origin)
            place, clauses = f"the clauses of the context '{title}'", saved.get("clauses", [])
            if not isinstance(clauses, list) or not all(type(text) is str for text in clauses):
                raise SemdbError("expected a list with the text of each clause")
            for text in clauses:
                learn_clause_text(engine, text, origin)
        place, current = '"current"', document.get("current")
        if current is not None and not _ends_in_renamed_model(document):
            if not isinstance(current, str) or current not in document["contexts"]:
                raise SemdbError("expected the name of one of the file's contexts")
            engine.store.enter(_label(current), origin)
    except SemdbError as error:
        raise SemdbError(f"{name}: in {place}: {error}") from error


def _ends_in_renamed_model(document: dict[str, Any]) -> bool:
    """0.1.0 wrote a model last, under a new name, but gave its old name as "current"."""
    names = list(document["contexts"])
    return document["current"] not in names and any(name.startswith("sequence model ") for name in names[-1:])


def _object(data: Any, *keys: str) -> dict[str, Any]:
    if not isinstance(data, dict):
        raise SemdbError(f"expected an object, not {_json(data)[:60]}")
    if keys and (unknown := [key for key in data if key not in keys]):
        raise SemdbError(f"'{unknown[0]}' is not one of {', '.join(keys)}")
    return data


def _rule(engine: Engine, op: str, subject: str, arguments: int, data: Any) -> Rule:
    written_name(op)
    if type(data) is str and data:
        return fresh(_label(data))
    if isinstance(data, dict) and len(rest := [pair for pair in data.items() if pair[0] != _BINDS]) == 1:
        ((arrow, body),) = rest
        if arrow in _ARROWS and type(body) in (str, list):
            if (heads := data.get(_BINDS)) is not None:
                if not isinstance(heads, list) or [type(x) is list and len(x) for x in heads] != [2] * arguments:
                    raise SemdbError(f'"{_BINDS}" must hold an operator and a label for each argument')
                subject = f"{{{', '.join(f'{written_name(str(x))} {subject_text(x, y)}' for x, y in heads)}}}"
            _, rule = checked_rule(op, subject, arrow, body)
            assert isinstance(rule.right, Body)
            signature = rule.subject if isinstance(rule.subject, Signature) else None
            return compile_stored(engine, op, signature, rule.arrow, rule.right, {})
    if value := sequence_of(map(_element, data if isinstance(data, list) else [data])):
        return value
    raise SemdbError(f"the value of '{op}' is empty")


def _element(data: Any) -> Superposition:
    if isinstance(data, str):
        return Superposition({_label(data): 1})
    return Superposition(
        [(_label(text), float(c) if isinstance(c, Number) else c) for text, c in _object(data).items()]
    )
