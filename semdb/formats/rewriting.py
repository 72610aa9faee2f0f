"""Saving over a .sw file that someone wrote: only what changed is changed, and the rest of the text stays.

What the text holds is found by running it afresh, and the result is run again to prove that it holds the rules.
In a file with no formulas, only the lines of the changed rules are run: see `folding.py`.
"""

from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

from semdb.errors import SemdbError
from semdb.formats import sw
from semdb.formats.baseline import Baseline
from semdb.formats.comparing import ClauseKey, Head, RuleSet, origin_of, same, scratch_engine, slot_of, text_of
from semdb.formats.folding import Folded, unfolded
from semdb.formats.sw_text import OLD_FILE, WrittenRule, comments_in, continued, written_rule
from semdb.language.engine import Engine
from semdb.language.errors import Line
from semdb.language.parser import BODY_INDENTS
from semdb.language.runner import run_text
from semdb.store.context import Context
from semdb.store.store import FIRST_CONTEXT
from semdb.values.printing import written_ket

_Place = tuple[int, WrittenRule]  # a line's number, from 0, and what it holds
_MOST_RERUN = 100_000  # lines, in trying edits one by one; those that are left go at the end


class _Draft(NamedTuple):
    """Lines that have been run."""

    lines: list[str]
    engine: Engine
    rules: RuleSet
    wrong: list[Head]  # the rules that are not yet as wanted


def rewritten(
    engine: Engine, lines: list[str], contexts: Mapping[str, Context], current: str, baseline: Baseline | None = None
) -> list[str]:
    """The lines of a file, changed so that they load as these contexts and end in the `current` one.

    With the `baseline` of what the file holds, the lines of unchanged rules may not have to be run.
    """
    if baseline:
        changed = [
            Head(name, op, ClauseKey(*subject) if isinstance(subject, tuple) else subject)
            for name, op, subject in baseline.changes(contexts, engine.store.log)
        ]
        if (folded := Folded(lines, {head.subject for head in changed})).is_safe():
            return unfolded(_Rewriter(engine, contexts, current, changed).rewritten(folded.lines), folded.stretches)
    return _Rewriter(engine, contexts, current, None).rewritten(lines)


class _Rewriter:
    """It sees to all the rules, or `only` to some."""

    def __init__(self, engine: Engine, contexts: Mapping[str, Context], current: str, only: list[Head] | None) -> None:
        self._engine, self._contexts, self._current, self._only = engine, contexts, current, only
        self._wanted = RuleSet(contexts, only)

    def rewritten(self, lines: list[str]) -> list[str]:
        draft = self._run(lines)
        if FIRST_CONTEXT not in self._contexts and draft.engine.store.contexts[FIRST_CONTEXT].has_knowledge():
            draft = self._run([sw.switch_text(self._current), *lines])  # it was loaded into that context
        draft = self._mended(self._without_old_clauses(draft))
        if draft.wrong:
            raise SemdbError("its statements would not give the same rules")
        return draft.lines

    def _run(self, lines: list[str], before: _Draft | None = None) -> _Draft:
        """With the draft from `before` an edit, only the rules that may differ are compared with those wanted."""
        if before and lines == before.lines:
            return before
        engine = scratch_engine(self._engine)
        run_text(engine, "\n".join(lines), OLD_FILE)
        rules = RuleSet(engine.store.contexts, self._only)
        if before is None:
            return _Draft(lines, engine, rules, rules.differences(self._wanted))
        doubtful = dict.fromkeys(before.wrong + rules.differences(before.rules))
        return _Draft(lines, engine, rules, [x for x in doubtful if not same(rules.get(x), self._wanted.get(x))])

    def _without_old_clauses(self, draft: _Draft) -> _Draft:
        """Take each removed clause out where it stands, as often as it is written, unless a formula rests on it."""
        needed = set[Head]()
        while heads := [head for head in _removed_clauses(draft) if head not in needed]:
            for chosen in [heads] if len(heads) == 1 else [heads, heads[:1]]:
                tried = self._tried(_without_clauses(draft, chosen), draft)
                if tried and tried is not draft and set(tried.wrong) <= set(draft.wrong):
                    draft = tried
                    break
            else:
                needed.add(heads[0])
        return draft

    def _mended(self, old: _Draft) -> _Draft:
        """Change each rule where it is written, unless a formula rests on it, and add the other changes at the end."""
        places = {head: place for head in old.wrong if old.rules.get(head) is not None and (place := _place(old, head))}
        lines, left = self._edited(old, places)
        if (best := self._tried(lines + self._additions(old, left), old)) and not best.wrong:
            return best
        best, safe = old, dict[Head, _Place]()
        for head in list(places)[: _MOST_RERUN // max(len(old.lines), 1)]:
            lines, left = self._edited(old, more := safe | {head: places[head]})
            if (tried := self._tried(lines, old)) and set(tried.wrong) <= set(left):
                best, safe = tried, more
        return self._run(best.lines + self._additions(best, best.wrong), best)

    def _tried(self, lines: list[str], before: _Draft) -> _Draft | None:
        try:
            return self._run(lines, before)
        except SemdbError:
            return None

    def _edited(self, old: _Draft, places: dict[Head, _Place]) -> tuple[list[str], list[Head]]:
        """The lines with these rules changed in place, and the rules that are left to mend."""
        lines = list[str | None](old.lines)
        done = {head for head, place in places.items() if _edit(lines, old.lines, *place, self._text(head))}
        kept = [line for line in lines if line is not None]
        if any("\n" in (lines[at] or "") for at, _ in places.values()):
            kept = "\n".join(kept).split("\n")
        return kept, [head for head in old.wrong if head not in done]

    def _text(self, head: Head) -> str | None:
        entry = self._wanted.get(head)
        return None if entry is None else text_of(head, entry)

    def _additions(self, draft: _Draft, wrong: list[Head]) -> list[str]:
        """Statements that mend these rules at the end of a draft."""
        heads, here, lines = dict.fromkeys(wrong), draft.engine.context.name, list[str]()
        if draft.engine.random.getstate() != scratch_engine(self._engine).random.getstate():
            # A formula that drew random numbers would give another value each time.
            heads |= dict.fromkeys(head for head in draft.rules if not _place(draft, head) and not _is_clause(head))
        for head in sorted(heads, key=partial(self._rank, draft)):
            lines += [sw.switch_text(head.context)] * (head.context != here)
            here = head.context
            lines += (self._text(head) or _removal(draft, head)).split("\n")
        return lines + [sw.switch_text(self._current)] * (self._current != here)

    def _rank(self, draft: _Draft, head: Head) -> tuple[int, str, int]:
        """Rules go in the order in which they were learned, and removals after them.

        Clauses are removed first, since a new one may not fit with them, and from the last, which keeps their numbers.
        """
        if self._wanted.get(head) is not None:
            return 1, head.context, slot_of(self._contexts, head)
        if _is_clause(head):
            return 0, head.context, -slot_of(draft.engine.store.contexts, head)
        return 2, head.context, 0


def _is_clause(head: Head) -> bool:
    return isinstance(head.subject, ClauseKey)


def _removed_clauses(draft: _Draft) -> list[Head]:
    return [head for head in draft.wrong if _is_clause(head) and draft.rules.get(head) is not None]


def _without_clauses(draft: _Draft, heads: list[Head]) -> list[str]:
    """A draft's lines, with only the comments left of these clauses."""
    lines: dict[int, str] = {}
    for origin in (origin_of(draft.engine.store.contexts, head) for head in heads):
        if isinstance(origin, Line):
            lines.update(enumerate(comments_in(origin.text.split("\n")), origin.number - 1))
    return [lines.get(at, line) for at, line in enumerate(draft.lines) if lines.get(at) != ""]


def _removal(draft: _Draft, head: Head) -> str:
    """The statement that takes a rule out of a draft."""
    if isinstance(head.subject, ClauseKey):
        keys = list(draft.engine.store.contexts[head.context].tables[head.op].clauses)
        return f'unlearn-clause["{head.op}", {keys.index(head.subject.key) + 1}]'
    return f'unlearn["{head.op}"] {written_ket(str(head.subject))}'


def _place(draft: _Draft, head: Head) -> _Place | None:
    """The line that spells a rule out, if it is no formula."""
    if isinstance(head.subject, ClauseKey):
        return None
    origin = draft.engine.store.contexts[head.context].tables[head.op].origin(head.subject)
    if not (number := origin.removeprefix(f"{OLD_FILE}:")).isdecimal():
        return None
    found = written_rule(draft.lines[int(number) - 1])
    # A stored rule's line defines nothing else, whatever subject the store keeps it under.
    is_ours = found and found.op == head.op and (found.subject == head.subject or found.is_stored)
    return (int(number) - 1, found) if found and is_ours and found.is_spelled_out else None


def _edit(lines: list[str | None], old: list[str], at: int, found: WrittenRule, text: str | None) -> bool:
    """Replace or remove a rule where it stands, keeping its comments. Tell whether that could be done."""
    if found.arrow in ("+", ".", "-") and text is None:
        return False
    first, *rest = (text or "").split("\n")
    body = at + 1
    for comment in comments_in(continued(old, at))[1:] if found.is_stored else ():
        lines[body], body = comment if comment and comment not in first else None, body + 1
    while not found.value and body < len(lines) and (line := lines[body] or "").startswith((*BODY_INDENTS, "--")):
        is_kept = line.lstrip().startswith("--") and line.strip() not in map(str.strip, rest)
        lines[body], body = line.lstrip() if is_kept else None, body + 1
    new, comment = written_rule(first), found.comment
    if new and new.is_stored and new.value:  # a comment beside it would become a part of its body
        first = first if comment.strip() in first else f"{comment.strip()}\n{first}"
    else:
        first += comment
    lines[at] = "\n".join([first, *rest]).lstrip() or None
    return True
