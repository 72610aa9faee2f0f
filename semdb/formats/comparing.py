"""Comparing two sets of rules, such as those of a file and those of the database that loaded it."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import takewhile
from typing import Any, NamedTuple

from semdb.language.engine import Engine
from semdb.language.output import Output
from semdb.language.writing import rule_text
from semdb.store.context import CONTEXT, PREVIOUS, Context
from semdb.store.owned import Owned
from semdb.store.rules import Clause, Entry, Origin, Rule, StoredRule, signature
from semdb.values import Table
from semdb.values.joiner import Joiner
from semdb.values.literal import parse_literal
from semdb.values.printing import written_ket
from semdb.values.unboxed import boxed


class ClauseKey(NamedTuple):
    """What tells a clause from the others of its operator. Two with the same key say the same."""

    key: str


Subject = str | int | ClauseKey  # a label, a function rule's count of arguments, or a clause's key
Held = Entry | Clause


class Head(NamedTuple):
    """What names a rule."""

    context: str
    op: str
    subject: Subject


class RuleSet:
    """The rules and clauses of some contexts at one moment, each in the form in which it waits, such as unparsed text.

    It leaves out the two rules that a switch of context writes, and any that are not among `only`.
    """

    def __init__(self, contexts: Mapping[str, Context], only: Iterable[Head] | None = None) -> None:
        chosen: defaultdict[tuple[str, str], list[Subject]] = defaultdict(list)
        for head in only or ():
            chosen[head[:2]].append(head.subject)
        self._tables: dict[tuple[str, str], dict[Subject, Held]] = {}
        for name, context in contexts.items():
            for op, table in context.tables.items():
                slots: dict[Any, int] = table.slots
                if table.functions or table.clauses:
                    slots = {**slots, **table.functions, **{ClauseKey(x): at for x, at in table.clauses.items()}}
                if only is not None:
                    slots = {subject: slots[subject] for subject in chosen[name, op] if subject in slots}
                entries = dict(zip(slots, map(table.entries.__getitem__, slots.values()), strict=True))
                if op in ("", PREVIOUS):
                    entries.pop(CONTEXT, None)
                if Joiner in set(map(type, entries.values())):  # it could still grow
                    entries = {
                        x: entry.result() if isinstance(entry, Joiner) else entry for x, entry in entries.items()
                    }
                self._tables[name, op] = entries

    def get(self, head: Head) -> Held | None:
        return self._tables.get(head[:2], {}).get(head.subject)

    def __iter__(self) -> Iterator[Head]:
        return (Head(*table, subject) for table, entries in self._tables.items() for subject in entries)

    def clauses(self) -> list[Head]:
        """Those of each operator are in the order in which they were learned. They stand last in its table."""
        found: list[Head] = []
        for table, entries in self._tables.items():
            keys = takewhile(lambda subject: isinstance(subject, ClauseKey), reversed(entries))
            found += reversed([Head(*table, key) for key in keys])
        return found

    def differences(self, other: "RuleSet") -> list[Head]:
        """The rules that only one of the two has, or that are not the same in both."""
        found = []
        for table in self._tables | other._tables:
            ours, theirs = self._tables.get(table, {}), other._tables.get(table, {})
            found += [
                Head(*table, subject)
                for (subject, entry), twin in zip(ours.items(), map(theirs.get, ours), strict=True)
                if not (type(entry) is type(twin) is str and entry == twin) and not same(entry, twin)
            ]
            found += [Head(*table, subject) for subject in theirs if subject not in ours]
        return found


def slot_of(contexts: Mapping[str, Context], head: Head) -> int:
    """A rule's place in the order of learning."""
    table = contexts[head.context].tables[head.op]
    if isinstance(head.subject, ClauseKey):
        return table.clauses[head.subject.key]
    return table.functions[head.subject] if isinstance(head.subject, int) else table.slots[head.subject]


def origin_of(contexts: Mapping[str, Context], head: Head) -> Origin:
    return contexts[head.context].log.origins[slot_of(contexts, head)]


def same(entry: Held | None, other: Held | None) -> bool:
    """Would these, of one head, be saved as the same rule? An owned value counts as its rule; see `fingerprint`."""
    if entry is None or other is None or entry is other:
        return entry is other
    if isinstance(entry, Clause) or isinstance(other, Clause):
        return True  # its head says all
    return _substance(rule_of(entry)) == _substance(rule_of(other))


def _substance(rule: Rule) -> object:
    if isinstance(rule, StoredRule):
        return rule_text("", "", rule)
    return [list(element.items()) for element in rule.elements]


def rule_of(entry: Entry) -> Rule:
    if isinstance(entry, str):
        return parse_literal(entry)
    if isinstance(entry, Owned):
        return entry.value
    if isinstance(entry, Joiner):
        return entry.result()
    return entry if isinstance(entry, StoredRule) else boxed(entry)


def text_of(head: Head, entry: Held, exact: bool = True) -> str:
    """A rule as .sw text."""
    if isinstance(entry, Clause):
        return entry.text
    if isinstance(head.subject, int):
        return rule_text(head.op, signature(head.subject), rule_of(entry), exact)
    return rule_text(head.op, written_ket(str(head.subject)) if exact else f"|{head.subject}>", rule_of(entry), exact)


def fingerprint(context: Context, label: str, owned: Owned) -> bytes:
    """A digest of all that a model or a trained part has learned."""
    digest = hashlib.sha256()

    def add_array(array: Any) -> None:
        digest.update(array.tobytes())

    if owned.computes:  # its state depends on how it came about, and its rules do not
        for line in owned.text(context, "short"):
            digest.update(f"{line}\n".encode(errors="surrogatepass"))
    else:
        digest.update(json.dumps(owned.to_state(context, label), default=add_array).encode())
    return digest.digest()


class _Silent(Output):
    def line(self, text: str) -> None: ...
    def table(self, table: Table) -> None: ...
    def hint(self, text: str) -> None: ...


def scratch_engine(like: Engine) -> Engine:
    """An engine with no rules and no output, in which a file shows what it holds."""
    engine = Engine(like.builtins, seed=0)
    engine.output, engine.budget = _Silent(), like.budget
    return engine
