"""The page of a database: its rules as text, and as links between labels."""

import heapq
from collections import deque
from collections.abc import Iterator
from itertools import chain
from typing import Any

from semdb.database import Database
from semdb.errors import SemdbError, counted, shortened
from semdb.language.writing import rule_text
from semdb.store.context import BOOKKEEPING, CONTEXT, Context
from semdb.store.rules import Rule, signature
from semdb.store.store import Store
from semdb.values import Sequence, unescape
from semdb.views.page import Page, held_label

MOST_ITEMS = 60_000  # rules and links, in all
MOST_LINKS = 40  # of one rule
MOST_CONTEXTS = 30
_LONGEST_RULE = 2000  # characters


def rules_page(database: Database, title: str, around: str | None = None) -> Page:
    """With `around`, the page opens on that label, and keeps its neighbourhood if it cannot keep everything."""
    with database.turns.taken():
        return _page_of(database.engine.store, title, around)


def _page_of(store: Store, title: str, around: str | None) -> Page:
    contexts = [context for context in store.contexts.values() if context.has_knowledge()]
    contexts.sort(key=lambda context: context is not store.context)
    if not contexts:
        raise SemdbError(f"{title} holds no rules")
    starts = {context: [] if around is None else _mentions(context, around) for context in contexts}
    if around is not None:
        if not any(starts.values()):
            raise SemdbError(f"no rule of {title} has the label '{around}'")
        contexts.sort(key=lambda context: not starts[context])
    shown = contexts[:MOST_CONTEXTS]
    parts, room = {}, MOST_ITEMS
    for done, context in enumerate(sorted(shown, key=_size)):  # what a small context leaves goes to the larger
        parts[context] = _Part(context, around, starts[context], room // (len(shown) - done))
        room -= parts[context].items

    total, kept = sum(map(_size, contexts)), sum(len(part.rules) for part in parts.values())
    notes = []
    if len(shown) < len(contexts):
        notes.append(f"Left out {counted(len(contexts) - len(shown), 'context')} of {len(contexts):,}.")
    if kept < total:
        centre = "the first labels" if around is None else f"'{around}'"
        notes.append(
            f"This page holds the {kept:,} rules nearest {centre}, and leaves out {total - kept:,}. "
            "--around LABEL shows another part."
        )
    if cut := sum(part.cut for part in parts.values()):
        notes.append(f"Only the {MOST_LINKS} heaviest kets of a rule are linked, which cuts {counted(cut, 'rule')}.")
    operators = {op for part in parts.values() for op in part.context.operators() if _count(part.context, op)}
    summary = f"{counted(total, 'rule')} of {counted(len(operators), 'operator')}"
    summary += f" in {len(contexts):,} contexts" if len(contexts) > 1 else ""
    opening = around and held_label(unescape(around))
    data = {"contexts": [parts[context].data() for context in shown], "around": opening}
    return Page("rules", title, summary, data, notes)


class _Part:
    """As many of a context's rules as there is room for, taken breadth first so that they hang together."""

    def __init__(self, context: Context, around: str | None, starts: list[str], room: int) -> None:
        self.context = context
        self.rules: list[list[Any]] = []
        self.items = self.cut = 0
        self._numbers: dict[str, int] = {}
        self._waiting = deque(starts)
        self._around = around
        for op, subject, rule, text in chain(self._clauses(), self._functions(), self._nearest_first()):
            if self.items >= room:
                break
            links, kets = self._links(rule) if isinstance(rule, Sequence) else ([], 0)
            left_out = []
            if len(text) > _LONGEST_RULE:
                left_out.append(f"It goes on for {counted(len(text) - _LONGEST_RULE, 'character')}.")
            if kets > len(links):
                asked = f", and '{held_label(around)}'" if around and len(links) > MOST_LINKS else ""
                left_out.append(f"The graph has the {MOST_LINKS} heaviest of its {kets:,} kets{asked}.")
                self.cut += 1
            self.rules.append([op, subject, shortened(text, _LONGEST_RULE), links, *left_out])
            self.items += 1 + len(links)

    def data(self) -> dict[str, Any]:
        labels = [held_label(unescape(label)) for label in self._numbers]
        return {"name": self.context.name, "labels": labels, "rules": self.rules, "size": _size(self.context)}

    def _clauses(self) -> Iterator[tuple[str, int | None, Rule | None, str]]:
        return ((op, None, None, clause.text) for op, _, clause in self.context.clauses())

    def _functions(self) -> Iterator[tuple[str, int | None, Rule, str]]:
        for op, arguments, rule in self.context.functions():
            yield op, None, rule, rule_text(op, signature(arguments), rule, exact=False)

    def _nearest_first(self) -> Iterator[tuple[str, int | None, Rule, str]]:
        context, unseen = self.context, dict(self.context.subjects(inverses=True))
        self._waiting.append("*")
        for start in list(unseen):
            self._waiting.append(start)
            while self._waiting:
                for op in unseen.pop(label := self._waiting.popleft(), ()):
                    if not (label == CONTEXT and op in BOOKKEEPING):
                        rule = context.tables[op].rule(label)
                        yield op, self._number(label), rule, rule_text(op, f"|{label}>", rule, exact=False)

    def _links(self, value: Sequence) -> tuple[list[tuple[int, float, int]], int]:
        """The heaviest kets' labels, weights and places in the sequence (0 if it has one); and how many kets it has.

        The label that the page is around is among them, however light it is.
        """
        places = enumerate(value, 1 if len(value) > 1 else 0)
        kets = [(label, weight, place) for place, element in places for label, weight in element.items()]
        if (size := len(kets)) > MOST_LINKS:
            sought = [ket for ket in kets if self._around in (ket[0], unescape(ket[0]))] if self._around else []
            kets = heapq.nlargest(MOST_LINKS, kets, key=lambda ket: abs(ket[1]))
            kets += [ket for ket in sought[:1] if ket not in kets]
        self._waiting.extend(label for label, _, _ in kets)
        return [(self._number(label), weight, place) for label, weight, place in kets], size

    def _number(self, label: str) -> int:
        return self._numbers.setdefault(label, len(self._numbers))


def _count(context: Context, op: str) -> int:
    """An operator's rules and clauses, without the bookkeeping."""
    table = context.tables[op]
    computed = len(table.owner.labels(context, op, "short")) if table.owner and table.is_listed else 0
    learned = len(table.slots) + len(table.functions) + len(table.clauses)
    return learned + computed - (op in BOOKKEEPING and CONTEXT in table.slots)


def _size(context: Context) -> int:
    return sum(_count(context, op) for op in context.operators())


def _mentions(context: Context, text: str) -> list[str]:
    """The subjects of the rules on the label that reads as `text`, and then of those that lead to it."""
    subjects = dict(context.subjects(inverses=True))
    found = [label for label in subjects if text in (label, unescape(label))]
    for subject, ops in subjects.items():
        for op in ops:
            value = context.tables[op].rule(subject)
            if isinstance(value, Sequence) and any(text in kets or text in map(unescape, kets) for kets in value):
                found.append(subject)
    return found
