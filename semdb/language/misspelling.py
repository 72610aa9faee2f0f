"""A label that no rule has, and the known one that may have been meant."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain

from semdb.language.mentions import value_labels
from semdb.store.context import Context
from semdb.store.rules import INVERSE
from semdb.values.labels import SELF, SEPARATOR, is_general, split_number, value_part
from semdb.values.times import temporal

_ANSWERS = ("yes", "no", "true", "false")  # which tests give, though no fact may hold them
_SHORTEST = 3  # characters; a shorter label is one slip away from too many others
_LONG = 8  # from here on, a label may have two slips
_LONGEST = 500  # longer labels are pasted, not typed
_CANDIDATES = 20
_DIGITS = re.compile("[0-9]+")


def misspelt_label_hint(context: Context, label: str, ops: Iterable[str] = ()) -> str | None:
    """Such as "no rule has |Anne>; did you mean |Ann>?". None if some rule has the label, or no other is like it.

    `ops` are the operators most likely to have it. They are searched first, which is quick if the label is right.
    """
    if not may_be_misspelt(context, label):
        return None
    likely = [context.tables[name] for op in ops if (name := op.removeprefix(INVERSE)) in context.tables]
    if any(label in value_labels(table) for table in likely):
        return None
    viewed = context.owner.viewed if context.owner else ()  # one that was not asked may take long to work out
    others = [table for op, table in context.tables.items() if not (op.startswith(INVERSE) or op in viewed)]
    if any(label in table for table in (*others, *likely)):
        return None  # computed rules have it
    known = context.derived(_Labels, list(context.tables), lambda: _Labels(context), computed=False)
    if label in known.labels or (nearest := known.nearest(label)) is None:
        return None
    return f"no rule has |{label}>; did you mean |{nearest}>?"


def may_be_misspelt(context: Context, label: str) -> bool:
    """A quick first test. Subjects are not misspelt, and nor are numbers, times and the language's own labels."""
    if not label or label in context.known or len(label) > _LONGEST or label.lower() in _ANSWERS:
        return False
    return not (is_general(label) or SELF.fullmatch(label)) and split_number(label)[1] is None is temporal(label)


class _Labels:
    """Every label of a context's rules, on either side."""

    def __init__(self, context: Context) -> None:
        viewed = context.owner.viewed_values() if context.owner else ()
        self.labels = dict.fromkeys(chain(context.known, viewed, *map(value_labels, context.tables.values())))
        self._with_category = [label for label in self.labels if SEPARATOR in label]
        self._by_length: dict[int, list[str]] = defaultdict(list)
        for label in self.labels:
            self._by_length[len(label)].append(label)

    def nearest(self, label: str) -> str | None:
        """One that differs in letter case, by its category, or by a slip or two. Other digits are no slip."""
        digits = _DIGITS.findall(label)
        for candidate in self._candidates(label):
            theirs = _DIGITS.findall(candidate)
            if not is_general(candidate) and (theirs == digits or not (theirs and digits)):
                return candidate
        return None

    def _candidates(self, typed: str) -> Iterator[str]:
        from rapidfuzz.distance import OSA
        from rapidfuzz.fuzz import ratio
        from rapidfuzz.process import extract

        length = len(value_part(typed))
        slips = (length >= _SHORTEST) + (length >= _LONG)
        alike = [x for size in range(len(typed) - slips, len(typed) + slips + 1) for x in self._by_length.get(size, ())]
        near = extract(typed, alike, scorer=OSA.distance, processor=str.lower, score_cutoff=slips, limit=_CANDIDATES)
        near.sort(key=lambda found: (found[1], -ratio(typed, found[0])))  # a tie goes to the same letters and case
        yield from (label for label, distance, _ in near if not distance)
        behind_category = SEPARATOR + typed.lower()
        yield from (label for label in self._with_category if label.lower().endswith(behind_category))
        yield from (label for label, _, _ in near)
