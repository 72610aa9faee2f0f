"""Saving over a .sw file that someone wrote: only what changed is changed, and the rest of the text stays.

What the text holds is found by running it afresh, and the result is run again to prove that it holds the rules.
"""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from semdb.errors import SemdbError
from semdb.files import LINE_END
from semdb.formats import sw
from semdb.language.dialects import SW
from semdb.language.engine import Engine
from semdb.language.lines import EXIT, Scan
from semdb.language.output import Output
from semdb.language.parser import terminal
from semdb.language.runner import run_text
from semdb.language.writing import rule_text
from semdb.store.context import CONTEXT, PREVIOUS, Context
from semdb.store.owned import Owned
from semdb.store.rules import signature
from semdb.store.store import FIRST_CONTEXT
from semdb.values import Table
from semdb.values.printing import written_ket

Head = tuple[str, str, str | int]  # a context, an operator, and a label or a count of arguments
_FILE = "the old file"
_RULE = re.compile(
    r'\s*(?:"" *|([^\s|({]*) *)(?:\|([^<|>]*)>|(\([*, ]+\)|\{[^}]*\})) *([-+.#!_]?)4?=> *(.*?)\s*', re.DOTALL
)
_MOST_RERUN = 100_000  # lines, in trying edits one by one; those that are left go at the end


class _Written(NamedTuple):
    """The parts of a line that holds one rule."""

    op: str
    subject: str | int
    arrow: str  # without its =>
    value: str
    comment: str  # with the spaces before it


def _written(line: str) -> _Written | None:
    code = Scan(line, SW).code if "--" in line else line
    if not (found := _RULE.fullmatch(code) if "=>" in code else None):
        return None
    subject = found[2] if found[3] is None else found[3].count(">" if found[3][0] == "{" else "*")
    return _Written(
        found[1] or "",
        subject,
        found[4],
        found[5],
        line[found.end(5) :].rstrip() if found[5] else line[len(code.rstrip()) :],
    )


class _Silent(Output):
    def line(self, text: str) -> None: ...
    def table(self, table: Table) -> None: ...
    def hint(self, text: str) -> None: ...


def rewritten(engine: Engine, old: str, contexts: Mapping[str, Context], current: str) -> str:
    """`old`, changed so that it loads as these contexts and ends in the `current` one."""
    ending, lines = "\r\n" if "\r\n" in old else "\n", LINE_END.split(old.removesuffix("\n").removesuffix("\r"))
    end = next((at for at, line in enumerate(lines) if EXIT.match(line)), len(lines))
    lines, tail = lines[:end], lines[end:]
    wanted = {head: text for name, context in contexts.items() for head, text in _rules(name, context)}
    loaded = _run(engine, lines)
    if FIRST_CONTEXT not in contexts and loaded.store.contexts[FIRST_CONTEXT].has_knowledge():
        loaded = _run(engine, lines := [sw.switch_text(current), *lines])  # it was loaded into that context
    held, usual = _held(loaded), lines

    def edited(heads: list[Head]) -> tuple[list[str], dict[Head, str], Engine] | None:
        """The lines with these rules changed in place, unless a formula rests on one of them."""
        draft = list[str | None](usual)
        meant = [head for head in heads if _edit(draft, loaded, head, wanted.get(head))]
        meant += [head for head, text in held.items() if wanted.get(head) == text]
        try:
            now = _held(rerun := _run(engine, left := [line for line in draft if line is not None]))
        except SemdbError:
            return None
        return (left, now, rerun) if all(now.get(head) == wanted.get(head) for head in meant) else None

    changed, safe = [head for head, text in held.items() if wanted.get(head) != text], list[Head]()
    if not (best := edited(changed)):
        best = list(usual), held, loaded
        for head in changed[: _MOST_RERUN // max(len(usual), 1)]:
            if tried := edited([*safe, head]):
                best, safe = tried, [*safe, head]
    lines, after, again = best
    lines += _additions(again, lines, after, wanted, current)
    if _held(_run(engine, lines)) != wanted:
        raise SemdbError("its statements would not give the same rules")
    return "".join(line + ending for line in lines + tail)


def _run(engine: Engine, lines: list[str]) -> Engine:
    fresh = Engine(engine.builtins, seed=0)
    fresh.output, fresh.budget = _Silent(), engine.budget
    run_text(fresh, "\n".join(lines), _FILE)
    return fresh


def _rules(name: str, context: Context) -> Iterator[tuple[Head, str]]:
    for label, ops in context.subjects():
        for op in ops:
            if label != CONTEXT or op not in ("", PREVIOUS):
                yield (name, op, label), rule_text(op, written_ket(label), context.tables[op].rule(label))
    for op, arguments, rule in context.functions():
        yield (name, op, arguments), rule_text(op, signature(arguments), rule)


def _held(engine: Engine) -> dict[Head, str]:
    return {head: text for name, context in engine.store.contexts.items() for head, text in _rules(name, context)}


def _written_at(lines: list[str | None] | list[str], engine: Engine, head: Head) -> tuple[int, _Written] | None:
    """The line that spells a rule out, if it is no formula."""
    name, op, subject = head
    number = engine.store.contexts[name].tables[op].origin(subject).removeprefix(f"{_FILE}:")
    if not number.isdecimal() or not (found := _written(lines[int(number) - 1] or "")):
        return None
    is_ours = found[:2] == (op, subject)
    is_stored = found.arrow in ("#", "!") or "{" in (lines[int(number) - 1] or "").partition("|")[0] or not found.value
    is_plain = is_stored or terminal("PLAIN_VALUE").fullmatch(found.value)
    return (int(number) - 1, found) if is_ours and is_plain else None


def _edit(lines: list[str | None], engine: Engine, head: Head, text: str | None) -> bool:
    """Replace or remove a rule where it stands, keeping its comment. Tell whether that could be done."""
    if not (written := _written_at(lines, engine, head)):
        return False
    at, found = written
    if found.arrow in ("+", ".", "-") and text is None:
        return False
    body = at + 1
    while not found.value and body < len(lines) and (lines[body] or "").startswith(("  ", "\t", "--")):
        lines[body], body = lines[body] if (lines[body] or "").lstrip().startswith("--") else None, body + 1
    first, newline, rest = (text or "").partition("\n")
    lines[at] = (first + found.comment.rstrip() + newline + rest).lstrip() or None
    return True


def _additions(
    engine: Engine, lines: list[str], held: dict[Head, str], wanted: dict[Head, str], current: str
) -> Iterator[str]:
    """Statements that take what some lines hold to what is wanted."""
    lines, here = "\n".join(lines).split("\n"), engine.context.name
    is_random = engine.random.getstate() != Engine(engine.builtins, seed=0).random.getstate()
    for head in dict.fromkeys([*wanted, *held]):
        # A formula that drew random numbers would give another value each time.
        if held.get(head) != wanted.get(head) or (is_random and not _written_at(lines, engine, head)):
            name, op, subject = head
            yield from [sw.switch_text(name)] * (name != here)
            here = name
            yield wanted.get(head) or f'unlearn["{op}"] {written_ket(str(subject))}'
    yield from [sw.switch_text(current)] * (current != here)


def _still_holds(engine: Engine, op: str, label: str, formula: str) -> bool:
    """Would it give this rule every time, at the end of the file?"""
    if sum(context.get(op, label) is not None for context in engine.store.contexts.values()) != 1:
        return False
    output, engine.output, drawn = engine.output, _Silent(), engine.random.getstate()
    try:
        return run_text(engine, formula, _FILE) == engine.context.get(op, label) and engine.random.getstate() == drawn
    except SemdbError:
        return False
    finally:
        engine.output = output


def with_remarks(engine: Engine, new: list[str], old: str, model: Owned) -> Iterator[str]:
    """A model is written anew. Its old file's comments go with the same rules, and its other statements at the end.

    A formula that no longer gives its rule stays as a comment.
    """
    above: dict[object, list[str]] = {}
    beside: dict[object, str] = {}
    formulas = set[object]()
    waiting, others, known = list[str](), list[str](), set(new)
    lines = iter(LINE_END.split(old))
    for line in lines:
        if EXIT.match(line):
            others += [*waiting, line, *lines]
            waiting = []
        elif found := _written(line):
            op, label, arrow, value, comment = found
            is_formula = line not in known and value and arrow not in ("#", "!") and op not in model.computes
            if is_formula and not terminal("PLAIN_VALUE").fullmatch(value):
                holds = label and isinstance(label, str) and not arrow and _still_holds(engine, op, label, value)
                others += [*waiting, line if holds else f"-- {line}"]
                formulas.add(found[:2] if holds else None)
            elif waiting or comment.strip():
                is_node = str(label).startswith("node: ")  # the comment over a node is the writer's own
                above[found[:2]], beside[found[:2]] = waiting[: -1 if is_node else None], comment
            waiting = []
        elif (
            line.strip()
            and line not in known
            and not model.stock_comments.match(line)
            and not line.startswith(("  ", "\t"))
        ):
            (waiting if line.startswith("--") else others).append(line)
    for line in new:
        head = found[:2] if (above or formulas) and (found := _written(line)) else None
        yield from above.pop(head, ())
        if head is None or head not in formulas:
            yield line + beside.pop(head, "")
    yield from (line for lines in above.values() for line in lines)
    yield from (line.strip() for line in beside.values() if line.strip())
    yield from others + waiting
