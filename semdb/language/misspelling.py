"""A label that no rule has, and the known one that may have been meant."""

import re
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
    if any(label in table for op, table in list(context.tables.items()) if not op.startswith(INVERSE)):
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
        self.labels = dict.fromkeys(chain(context.known, *map(value_labels, context.tables.values())))
        self._spelled = list(self.labels)
        self._folded = list(map(str.lower, self._spelled))

    def nearest(self, label: str) -> str | None:
        """One that differs in letter case, by its category, or by a slip or two. Other digits are no slip."""
        typed = label.lower()
        digits = _DIGITS.findall(typed)
        for at in self._candidates(typed):
            theirs = _DIGITS.findall(self._folded[at])
            if not is_general(self._spelled[at]) and (theirs == digits or not (theirs and digits)):
                return self._spelled[at]
        return None

    def _candidates(self, typed: str) -> Iterator[int]:
        from rapidfuzz.distance import OSA
        from rapidfuzz.process import extract

        length = len(value_part(typed))
        slips = (length >= _SHORTEST) + (length >= _LONG)
        near = extract(typed, self._folded, scorer=OSA.distance, score_cutoff=slips, limit=_CANDIDATES)
        yield from (at for _, distance, at in near if not distance)
        behind_category = SEPARATOR + typed
        yield from (at for at, label in enumerate(self._folded) if label.endswith(behind_category))
        yield from (at for _, _, at in near)
