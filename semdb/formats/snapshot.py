"""The binary `.semdb` file: every context and rule, quick to open. docs/files.md describes the format."""

from collections.abc import Mapping
from itertools import chain
from typing import Any

import numpy as np

from semdb.archive import State, read_archive, write_archive
from semdb.errors import SemdbError
from semdb.files import PathLike
from semdb.language.engine import Engine, finite
from semdb.language.errors import Line
from semdb.language.parser import parse_body, terminal
from semdb.language.parts import restore_states, trained_states
from semdb.language.statements import compile_stored
from semdb.store.arrays import starts_of
from semdb.store.cells import CellPool
from semdb.store.context import Context
from semdb.store.nodes import ENCODE, THEN
from semdb.store.rules import Entry, Named, Rule, StoredRule
from semdb.store.trained import Trained
from semdb.store.trie import restore_trie, trie_state
from semdb.values import Sequence, Superposition
from semdb.values.joiner import Joiner
from semdb.values.labels import UNWRITABLE
from semdb.values.printing import value_text
from semdb.values.sequence import sequence_of
from semdb.values.vectors import Ints

KIND, VERSION = "snapshot", 1


def write(path: PathLike, contexts: Mapping[str, Context], current: Context) -> None:
    states = [
        {"name": name, "current": context is current, **_context_state(context)} for name, context in contexts.items()
    ]
    write_archive(path, KIND, VERSION, {"contexts": states})


def read(engine: Engine, path: PathLike) -> None:
    """Add the file's rules to the contexts of the same names, and switch to the one that was current."""
    state = read_archive(path, KIND, VERSION)
    origin = Named(str(path))
    try:
        for saved in state["contexts"]:
            _read_context(engine, saved, origin)
        (name,) = [saved["name"] for saved in state["contexts"] if saved["current"]]
    except (KeyError, IndexError, TypeError, ValueError, AttributeError) as error:
        raise SemdbError(f"{path} has been altered: its parts do not fit together") from error
    engine.store.enter(name, origin)


def _context_state(context: Context) -> State:
    context.pack_nodes()
    ops, op_numbers, slots, per_label = context.rule_order()
    op_numbers, slots, per_label[0] = (
        op_numbers[1:],
        slots[1:],
        per_label[0] - 1,
    )  # the name stands for the first rule
    entries: list[Any] = list(map(context.log.entries.__getitem__, slots.tolist()))
    is_packed = np.array([type(entry) is int for entry in entries], np.bool_)
    references = np.array([entry if type(entry) is int else 0 for entry in entries], np.int64)
    cells, references[is_packed] = _cells_state(context.cells, references[is_packed])
    listed: list[Any] = []
    numbers: dict[Any, int] = {}
    places = np.flatnonzero(~is_packed)
    found = []
    for entry, op in zip(map(entries.__getitem__, places.tolist()), op_numbers[places].tolist(), strict=True):
        key = entry if type(entry) is str else id(entry)
        if key not in numbers:
            numbers[key] = len(listed)
            listed.append(_entry_state(entry, ops[op], 0))
        found.append(numbers[key])
    references[places] = found
    return {
        "labels": list(context.known),
        "operators": ops,
        "rules per label": per_label.astype(np.int32),
        "rule operators": op_numbers.astype(np.min_scalar_type(len(ops))),
        "rule is packed": is_packed,
        "rule values": references.astype(np.int32),
        "values": listed,
        "functions": [[op, count, _entry_state(rule, op, count)] for op, count, rule in context.functions()],
        "trie": trie_state(context),
        "parts": trained_states(context),
        **cells,
    }


def _cells_state(pool: CellPool, packed: Ints) -> tuple[State, Ints]:
    """Only what these values use, renumbered: nothing of a forgotten rule stays in the file."""
    has_cells = packed >= 0
    rows, row_numbers = _renumbered(packed[has_cells], len(pool.cells))
    codes, code_numbers = _renumbered(np.append(pool.code_of.array[rows], ~packed[~has_cells]), len(pool.codes))
    renumbered = packed.copy()
    renumbered[has_cells], renumbered[~has_cells] = row_numbers, ~code_numbers[len(rows) :]
    code_of = code_numbers[: len(rows)].astype(np.int32)
    return {
        "codes": pool.codes.array[codes],
        "cell codes": code_of,
        "cells": pool.cells.array[rows],
    }, renumbered


def _renumbered(numbers: Ints, size: int) -> tuple[Ints, Ints]:
    used = np.bincount(numbers, minlength=size) > 0
    return np.flatnonzero(used), (np.cumsum(used) - 1)[numbers]


def _entry_state(entry: Entry, op: str, arguments: int) -> Any:
    if isinstance(entry, StoredRule):
        captured = {name: _value_state(value) for name, value in entry.captured.items()}
        body = {
            "arrow": entry.arrow,
            "lines": entry.lines,
            "multiline": entry.multiline,
            "captured": captured,
        }
        return {"operator": op, "arguments": arguments, **body}
    value = entry.result() if isinstance(entry, Joiner) else entry.settings if isinstance(entry, Trained) else entry
    if not isinstance(value, Sequence):
        return value
    if not arguments and not UNWRITABLE.search("".join(chain.from_iterable(value))):
        text = value_text(value.elements, exact=True)
        if terminal("PLAIN_VALUE").fullmatch(text):
            return text  # it can wait unparsed when it is loaded
    return _value_state(value)


def _value_state(value: Sequence) -> list[Any]:
    return [list(element.items()) for element in finite(value)]


def _read_context(engine: Engine, saved: State, origin: Named) -> None:
    context = engine.store.enter(saved["name"], origin)
    is_packed, references = saved["rule is packed"], saved["rule values"]
    is_plain = terminal("PLAIN_VALUE").fullmatch
    listed = [item if type(item) is str and is_plain(item) else _rule(engine, item, origin) for item in saved["values"]]
    entries = np.empty(len(references), object)
    entries[~is_packed] = _objects(listed)[references[~is_packed]]
    entries[is_packed] = _read_cells(context.cells, saved, references[is_packed])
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
        if saved["trie"]:
            restore_trie(context, tables[THEN][0].tolist(), tables[ENCODE][0].tolist(), saved["trie"])
    for op, arguments, item in saved["functions"]:
        context.learn_function(op, arguments, _rule(engine, item, origin), origin)
    try:
        restore_states(context, saved["parts"], origin)
    except SemdbError as error:
        raise SemdbError(f"{origin.name}: {error}") from None


def _read_cells(pool: CellPool, saved: State, packed: Ints) -> Any:
    if not len(packed):
        return packed
    if saved["cells"].shape != (len(saved["cell codes"]), saved["codes"].shape[1]):
        raise ValueError
    target = pool if pool.fits(saved["codes"].shape[1]) else CellPool()
    codes = target.add_codes(saved["codes"])
    rows = target.add_cells(codes[saved["cell codes"]], saved["cells"])
    values = _objects([*rows.tolist(), *(~codes[::-1]).tolist()])[packed]  # ~n counts from the end
    return values if target is pool else _objects(list(map(target.text, values)))


def _rule(engine: Engine, item: Any, origin: Named) -> Rule:
    if isinstance(item, list):
        return sequence_of(map(Superposition, item))
    lines = [Line(f"{origin.name}, {item['operator']}", number, text) for number, text in enumerate(item["lines"], 1)]
    captured = {name: sequence_of(map(Superposition, value)) for name, value in item["captured"].items()}
    body = parse_body(lines, item["multiline"])
    return compile_stored(engine, item["operator"], item["arguments"], item["arrow"], body, captured)


def _objects(items: list[Any]) -> Any:
    return np.fromiter(items, object, len(items))
