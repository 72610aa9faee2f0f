"""The binary `.semdb` file: every context and rule, quick to open. docs/files.md describes the format."""

from collections.abc import Mapping
from itertools import chain
from typing import Any

import numpy as np

from semdb.archive import State, read_archive, write_archive
from semdb.errors import SemdbError
from semdb.files import PathLike
from semdb.formats.snapshot_version_1 import from_version_1
from semdb.language.dialects import dialect_marked
from semdb.language.engine import Engine, finite
from semdb.language.parser import parse_body, terminal
from semdb.language.statements import compile_stored, learn_clause_text
from semdb.language.syntax import Signature
from semdb.packages import restored
from semdb.store.arrays import starts_of
from semdb.store.context import Context
from semdb.store.owned import Owned
from semdb.store.rules import Entry, Named, Rule, StoredRule
from semdb.values import Sequence, Superposition
from semdb.values.joiner import Joiner
from semdb.values.labels import UNWRITABLE
from semdb.values.printing import value_text
from semdb.values.sequence import sequence_of
from semdb.values.unboxed import boxed

KIND, VERSION = "snapshot", 3


def write(path: PathLike, contexts: Mapping[str, Context], current: Context) -> None:
    write_archive(path, KIND, VERSION, to_state(contexts, current))


def read(engine: Engine, path: PathLike) -> None:
    restore(engine, read_archive(path, KIND, VERSION, mapped=True), str(path))


def to_state(contexts: Mapping[str, Context], current: Context) -> State:
    states = [{"name": name, "current": each is current, **_context_state(each)} for name, each in contexts.items()]
    return {"contexts": states}


def restore(engine: Engine, state: State, source: str) -> None:
    """Add the rules to the contexts of the same names, and switch to the one that was current."""
    origin = Named(source)
    try:
        for saved in state["contexts"]:
            _read_context(engine, saved if "owned" in saved else from_version_1(saved), origin)
        (name,) = [saved["name"] for saved in state["contexts"] if saved["current"]]
    except (KeyError, IndexError, TypeError, ValueError, AttributeError) as error:
        raise SemdbError(f"{source} has been altered: its parts do not fit together") from error
    engine.store.enter(name, origin)


def _context_state(context: Context) -> State:
    ops, op_numbers, slots, per_label = context.rule_order()
    per_label[0] -= 1  # the name stands for the first rule
    listed: list[Any] = []
    numbers: dict[Any, int] = {}
    references = []
    for entry, op in zip(context.entries(slots[1:]), op_numbers[1:].tolist(), strict=True):
        key = entry if type(entry) is str else id(entry)
        if key not in numbers:
            numbers[key] = len(listed)
            listed.append(_entry_state(entry, ops[op], 0))
        references.append(numbers[key])
    return {
        "labels": context.learned_labels(),
        "operators": ops,
        "rules per label": per_label.astype(np.int32),
        "rule operators": op_numbers[1:].astype(np.min_scalar_type(len(ops))),
        "rule values": np.array(references, np.int32),
        "values": listed,
        "functions": [[op, count, _entry_state(rule, op, count)] for op, count, rule in context.functions()],
        "clauses": [clause.text for _, _, clause in context.clauses()],
        "owned": [[op, label, owned.kind, owned.to_state(context, label)] for op, label, owned in context.owned()],
    }


def _entry_state(entry: Entry, op: str, arguments: int) -> Any:
    if isinstance(entry, StoredRule):
        captured = {name: _value_state(value) for name, value in entry.captured.items()}
        body = {
            "arrow": entry.arrow,
            "lines": entry.lines,
            "multiline": entry.multiline,
            "captured": captured,
            "dialect": entry.mark,
            "parameters": entry.parameters,
        }
        return {"operator": op, "arguments": arguments, **body}
    value = entry.result() if isinstance(entry, Joiner) else entry.value if isinstance(entry, Owned) else entry
    if isinstance(value, str):
        return value
    value = boxed(value)
    if not arguments and not UNWRITABLE.search("".join(chain.from_iterable(value))):
        text = value_text(value.elements, exact=True)
        if terminal("PLAIN_VALUE").fullmatch(text):
            return text  # it can wait unparsed when it is loaded
    return _value_state(value)


def _value_state(value: Sequence) -> list[Any]:
    return [list(element.items()) for element in finite(value)]


def _read_context(engine: Engine, saved: State, origin: Named) -> None:
    context = engine.store.enter(saved["name"], origin)
    is_plain = terminal("PLAIN_VALUE").fullmatch
    listed = [item if type(item) is str and is_plain(item) else _rule(engine, item, origin) for item in saved["values"]]
    entries = _objects(listed)[saved["rule values"]]
    if not set(map(type, chain(saved["labels"], saved["operators"]))) <= {str}:
        raise TypeError
    subjects, per_label = _objects(saved["labels"]), saved["rules per label"].astype(np.int64)
    labels, op_numbers = np.repeat(subjects, per_label), saved["rule operators"]
    if not len(op_numbers) == len(labels) == len(entries) or op_numbers.max(initial=0) >= len(saved["operators"]):
        raise ValueError
    # In a context with nothing else, only the rules on the label `context` itself can meet older ones.
    now = len(entries) if context.has_knowledge() else per_label[0]
    ops = _objects(saved["operators"])[op_numbers[:now]].tolist()
    context.learn_many(ops, labels[:now].tolist(), entries[:now].tolist(), origin)
    if now < len(entries):
        labels, op_numbers = labels[now:], op_numbers[now:]
        groups = np.split(np.argsort(op_numbers, kind="stable"), np.cumsum(np.bincount(op_numbers)))
        tables = {op: (labels[places], places) for op, places in zip(saved["operators"], groups, strict=False)}
        context.learn_later((subjects[1:], starts_of(per_label[1:])), tables, entries[now:].tolist(), origin)
    for op, arguments, item in saved["functions"]:
        context.learn_function(op, arguments, _rule(engine, item, origin), origin)
    for text in saved.get("clauses", ()):  # before version 3 there were none
        learn_clause_text(engine, text, origin)
    try:
        for op, label, kind, state in saved["owned"]:
            context.own(op, label, restored(kind, state), origin)
    except SemdbError as error:
        raise SemdbError(f"{origin.name}: {error}") from None


def _rule(engine: Engine, item: Any, origin: Named) -> Rule:
    if isinstance(item, list):
        return sequence_of(map(Superposition, item))
    captured = {name: sequence_of(map(Superposition, value)) for name, value in item["captured"].items()}
    op, dialect = item["operator"], dialect_marked(item.get("dialect", ""))
    body = parse_body("\n".join(item["lines"]), f"{origin.name}, {op}", 1, item["multiline"], dialect)
    parameters = tuple((str(name), str(label)) for name, label in item.get("parameters", ()))
    if not body.statements or len(parameters) not in (0, item["arguments"]):
        raise ValueError
    signature = Signature(op, item["arguments"], parameters) if item["arguments"] else None
    return compile_stored(engine, op, signature, item["arrow"], body, captured)


def _objects(items: list[Any]) -> Any:
    return np.fromiter(items, object, len(items))
