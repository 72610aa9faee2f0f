"""Loading a file again after someone else has changed it: a three-way merge, rule by rule.

Three sets of rules take part: the file as it was last loaded or saved (the base), the file now (theirs) and the
database (mine). The file is run in the database as at any load, and then what I had changed is put back.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Literal, NamedTuple, cast

from semdb.errors import SemdbError, counted, printable
from semdb.formats.comparing import (
    ClauseKey,
    Head,
    Held,
    RuleSet,
    fingerprint,
    origin_of,
    rule_of,
    same,
    slot_of,
    text_of,
)
from semdb.formats.sw_text import written_rule
from semdb.language.engine import Engine
from semdb.language.errors import Line
from semdb.language.query.strata import check_circles, reachable
from semdb.store.context import Context
from semdb.store.owned import Owned
from semdb.store.rules import Clause, Named, Origin, StoredRule
from semdb.store.store import Store
from semdb.values import Sequence, Superposition
from semdb.values.sequence import single

Side = Literal["mine", "theirs"]
_MERGED = Named("a merge")
_CONFLICTS_SHOWN, _CHARACTERS_SHOWN = 20, 200


class _Version:
    """One side's rules, with what tells its models and trained parts apart."""

    def __init__(self, contexts: Mapping[str, Context]) -> None:
        self.rules = RuleSet(contexts)
        self.fingerprints = {
            Head(name, op, label): fingerprint(context, label, owned)
            for name, context in contexts.items()
            for op, label, owned in context.owned()
        }

    def agrees_with(self, other: "_Version", head: Head) -> bool:
        is_learned_alike = self.fingerprints.get(head) == other.fingerprints.get(head)
        return is_learned_alike and same(self.rules.get(head), other.rules.get(head))


class Conflict(NamedTuple):
    """A rule that both sides changed, each in its own way. None stands for no rule."""

    head: Head
    mine: Held | None
    theirs: Held | None


class Merge:
    """One merge into an engine, within its transaction.

    `base` and `theirs` are the contexts of the two files. `names` gives the name in the database of each context of the
    base, where the two differ. `is_as_loaded` tells from a rule's origin that only the file has written it.
    """

    def __init__(
        self,
        engine: Engine,
        base: Mapping[str, Context],
        theirs: Mapping[str, Context],
        names: Mapping[str, str],
        is_as_loaded: Callable[[str], bool],
    ) -> None:
        self._store, self._is_as_loaded, self._their_contexts = engine.store, is_as_loaded, theirs
        renamed = _renamed_model(base, theirs)
        for name in base:
            _move(self._store, names.get(name, name), renamed.get(name, name))
        self._base = _Version({renamed.get(name, name): context for name, context in base.items()})
        self._theirs, self._mine = _Version(theirs), _Version(self._store.contexts)
        self.conflicts: list[Conflict] = []
        self.kept = self.removed = 0  # my changes to the file's rules; the rules that they took out

    def run(self, read: Callable[[], object], prefer: Side | None) -> None:
        """`read` loads the file. Each conflict is left as `prefer` says, and otherwise as mine."""
        store, mine = self._store, self._mine.rules
        origins = {head: origin_of(store.contexts, head) for head in self._at_risk()}
        _remove(store, dict.fromkeys(self._stale() + self._stale_clauses()))
        read()
        for context in list(store.contexts.values()):
            store.settle(context)
        loaded = _Version(store.contexts)
        put_back: dict[Head, Held | None] = {}
        for head in dict.fromkeys([*mine.differences(loaded.rules), *self._mine.fingerprints, *loaded.fingerprints]):
            if self._mine.agrees_with(loaded, head):
                continue
            if not self._did_i_change(head, origins.get(head)):
                self.removed += loaded.rules.get(head) is None
            elif self._did_they_leave(head, loaded):
                put_back[head] = mine.get(head)
            elif both := _combined(self._base.rules.get(head), mine.get(head), loaded.rules.get(head)):
                put_back[head], origins[head] = both, _MERGED
            else:
                self.conflicts.append(Conflict(head, mine.get(head), loaded.rules.get(head)))
                if prefer != "theirs":
                    put_back[head] = mine.get(head)
        for ours, others in self._rival_clauses():
            self.conflicts.append(Conflict(ours[0], mine.get(ours[0]), self._theirs.rules.get(others[0])))
            for head in ours if prefer == "theirs" else ():
                put_back.pop(head, None)
            put_back |= dict.fromkeys(() if prefer == "theirs" else others)
        _remove(store, [head for head, entry in put_back.items() if entry is None])
        for head, entry in put_back.items():
            if entry is not None:
                _learn(store, head, entry, origins.get(head) or _MERGED)
        self.kept = len(put_back)
        if prefer or not self.conflicts:
            _check_clauses(store, [head for head, entry in put_back.items() if isinstance(entry, Clause)])

    def _at_risk(self) -> list[Head]:
        """My rules that are not the base's."""
        changed = [*self._mine.rules.differences(self._base.rules), *self._mine.fingerprints]
        return [head for head in changed if self._mine.rules.get(head) is not None]

    def _stale(self) -> list[Head]:
        """The rules that running the file would not replace: those that it has lost, and those that `+=>` adds to."""
        theirs = self._theirs.rules
        lost = [head for head in self._base.rules.differences(theirs) if theirs.get(head) is None]
        return lost + [head for head in theirs if _may_accumulate(self._their_contexts, head)]

    def _stale_clauses(self) -> list[Head]:
        """My clauses that must be out of the way while the file runs.

        Its operators get their clauses anew, in its order. If I have removed one of them, any of mine may not fit.
        """
        mine, base = self._mine.rules, self._base.rules.clauses()
        if any(mine.get(head) is None for head in base):
            return mine.clauses()
        ops = {head[:2] for head in base + self._theirs.rules.clauses()}
        return [head for head in mine.clauses() if head[:2] in ops]

    def _rival_clauses(self) -> Iterator[tuple[list[Head], list[Head]]]:
        """My new clauses and theirs, for each operator of which both sides replaced one clause differently."""
        base, mine, theirs = (set(side.rules.clauses()) for side in (self._base, self._mine, self._theirs))
        for op in sorted({head[:2] for head in base - mine - theirs}):
            ours, others = (
                [head for head in side.rules.clauses() if head[:2] == op and head not in base and head not in other]
                for side, other in ((self._mine, theirs), (self._theirs, mine))
            )
            if ours and others:
                yield ours, others

    def _did_i_change(self, head: Head, origin: Origin | None) -> bool:
        """A formula may give another value in the database than it does alone, so the origin counts too."""
        if self._mine.agrees_with(self._base, head):
            return False
        return origin is None or not self._is_as_loaded(origin.locate(head.op, str(head.subject)))

    def _did_they_leave(self, head: Head, loaded: _Version) -> bool:
        """A rule that the file gives only among the database's own is in neither version, and may have changed."""
        is_hidden = self._theirs.rules.get(head) is None and loaded.rules.get(head) is not None
        return self._theirs.agrees_with(self._base, head) and not is_hidden


def _may_accumulate(contexts: Mapping[str, Context], head: Head) -> bool:
    """Could a second run give another value? Not if a line spells the rule out after a plain arrow."""
    if not isinstance(origin := origin_of(contexts, head), Line):
        return False
    rule = written_rule(origin.text)
    return not (rule and rule.is_spelled_out and (rule.is_stored or not rule.arrow))


def _combined(base: Held | None, mine: Held | None, theirs: Held | None) -> Sequence | None:
    """Both changes to one superposition, if each side has only added kets or only taken some out."""
    sides: list[dict[str, float]] = []
    for entry in (base, mine, theirs):
        if (
            entry is None
            or isinstance(entry, Owned | Clause)
            or isinstance(rule := rule_of(entry), StoredRule)
            or len(rule) != 1
        ):
            return None
        sides.append(rule[0].to_dict())
    old, ours, others = sides
    if not all(side.items() <= old.items() or side.items() >= old.items() for side in (ours, others)):
        return None
    if any(ours[label] != others[label] for label in ours.keys() & others.keys()):
        return None
    kets = {x: c for x, c in (others | ours).items() if x not in old or (x in ours and x in others)}
    return single(Superposition(kets)) if kets else None


def _renamed_model(base: Mapping[str, Context], theirs: Mapping[str, Context]) -> dict[str, str]:
    """A model's context is named after what it has learned, so it has a new name when they have taught it."""
    gone = [name for name, context in base.items() if context.owner and name not in theirs]
    new = [name for name, context in theirs.items() if context.owner and name not in base]
    return {gone[0]: new[0]} if len(gone) == len(new) == 1 else {}


def _move(store: Store, old: str, new: str) -> None:
    """Take a context's rules to the name that the file has for it."""
    if old == new or old not in store.contexts:
        return
    rules, current = RuleSet({old: store.contexts[old]}), store.context.name
    store.enter(new, _MERGED)
    store.enter(new if current == old else current, _MERGED)
    for head in sorted(rules, key=lambda head: slot_of(store.contexts, head)):
        if (entry := rules.get(head)) is not None:
            _learn(store, head._replace(context=new), entry, origin_of(store.contexts, head))
    _remove(store, rules)


def _check_clauses(store: Store, heads: list[Head]) -> None:
    """Each side's clauses may be sound, and together make a recursion that has no meaning."""
    for name, op in dict.fromkeys(head[:2] for head in heads):
        try:
            check_circles(reachable(store.contexts[name], op), op)
        except SemdbError as error:
            raise SemdbError(f"the file's clauses and those here do not fit together: {error}") from None


def _learn(store: Store, head: Head, entry: Held, origin: Origin) -> None:
    context = store.contexts[head.context]
    if isinstance(head.subject, ClauseKey) or isinstance(entry, Clause):
        context.learn_clause(head.op, cast(ClauseKey, head.subject).key, cast(Clause, entry), origin)
    elif isinstance(head.subject, int):
        context.learn_function(head.op, head.subject, rule_of(entry), origin)
    elif isinstance(entry, Owned):
        context.own(head.op, head.subject, entry, origin)
    else:
        context.learn(head.op, head.subject, entry, origin)


def _remove(store: Store, heads: Iterable[Head]) -> None:
    labels: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    for name, op, subject in heads:
        if name not in store.contexts:
            continue
        if isinstance(subject, str):
            labels[name, op].append(subject)
        elif isinstance(subject, ClauseKey):
            if subject.key in store.contexts[name].table(op).clauses:
                store.contexts[name].remove_clause(op, subject.key)
        elif subject in (table := store.contexts[name].table(op)).functions:
            table.touch(())
            store.log.remove(table.functions, subject)
    for (name, op), subjects in labels.items():
        store.contexts[name].remove_many([op], subjects)


def conflicts_text(conflicts: list[Conflict]) -> str:
    """Each side of each conflict, on lines of its own."""
    lines, has_contexts = [], len({conflict.head.context for conflict in conflicts}) > 1
    for head, *sides in conflicts[:_CONFLICTS_SHOWN]:
        lines += [f"  in the context '{head.context}'"] * has_contexts
        lines += [
            f"  {side:7} {_described(head, entry)}" for side, entry in zip(("mine:", "theirs:"), sides, strict=True)
        ]
    if len(conflicts) > _CONFLICTS_SHOWN:
        lines.append(f"  and {len(conflicts) - _CONFLICTS_SHOWN:,} more")
    return "\n".join(map(printable, lines))


def _described(head: Head, entry: Held | None) -> str:
    if entry is None:
        return "the rule was removed"
    if isinstance(entry, Owned):
        return f"what the {entry.kind} has learned" if entry.computes else f"the training of '{head.subject}'"
    text = " ".join(map(str.strip, text_of(head, entry, exact=False).split("\n")))
    return text[:_CHARACTERS_SHOWN] + "..." * (len(text) > _CHARACTERS_SHOWN)


def refusal(file: str, conflicts: list[Conflict]) -> SemdbError:
    return SemdbError(
        f"{printable(file)} was not loaded, as {counted(len(conflicts), 'rule')} changed both here and in the file:\n"
        f"{conflicts_text(conflicts)}\n"
        "Both sides are as they were. To choose for these and merge the rest, use `load mine FILE` or "
        '`load theirs FILE`, or in Python merge="mine" or merge="theirs".'
    )
