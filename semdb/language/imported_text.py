"""Telling imported text with a colon, such as `Re: invoice`, from a label with a category, so that it is shown whole.

An import notes the operators whose cells or keys are such text. The labels themselves are then known wherever they
are reached from.
"""

from collections.abc import Iterable
from typing import NamedTuple

from semdb.caching import cached_property
from semdb.language.mentions import value_labels
from semdb.store.context import IMPORT_NOTE, WHOLE_CELLS, WHOLE_KEYS, Context
from semdb.values.labels import COUNT, SEPARATOR, escape, unescape
from semdb.values.sequence import Sequence, sequence_of

_OP = "op: "
_OWN_CATEGORIES = (COUNT, _OP)  # of the built-ins' answers


class _Texts(NamedTuple):
    labels: set[str]
    starts: set[str]  # up to the colon, in no letter case


class ImportedText:
    """The imported text of a context as it is now. Make one for each table."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._has_notes = IMPORT_NOTE in context.tables

    def kept_whole(self, cell: Sequence) -> Sequence:
        """The value, with the colons of imported text escaped, so that a table takes none for a category."""
        if not self._has_notes or not any(SEPARATOR in label for element in cell.elements for label in element):
            return cell
        return sequence_of([element.relabelled(self._escaped) for element in cell])

    def _escaped(self, label: str) -> str:
        return escape(unescape(label)) if SEPARATOR in label and self._is_text(label) else label

    def _is_text(self, label: str) -> bool:
        """What an operator such as `to-upper` makes of a text starts as that does, and has no rules."""
        if label in self._texts.labels:
            return True
        if label.startswith(_OWN_CATEGORIES):
            return False
        if label in self._context.known:
            return self._context.is_noted(label, WHOLE_KEYS)  # the key of a row with no cells
        return _start(label) in self._texts.starts

    @cached_property
    def _texts(self) -> _Texts:
        context = self._context
        ops = [op for op in context.tables if context.get(IMPORT_NOTE, _OP + op)]
        return context.derived(_Texts, [IMPORT_NOTE, *ops], lambda: self._read(ops), computed=False)

    def _read(self, ops: list[str]) -> _Texts:
        context, labels = self._context, set[str]()
        for op in ops:
            if context.is_noted(_OP + op, WHOLE_KEYS):
                labels.update(_with_colon(context.tables[op].slots))
            if context.is_noted(_OP + op, WHOLE_CELLS):
                labels.update(_with_colon(value_labels(context.tables[op])))
        return _Texts(labels, set(map(_start, labels)))


def _with_colon(labels: Iterable[str]) -> list[str]:
    return [label for label in labels if SEPARATOR in label]


def _start(label: str) -> str:
    return label.partition(SEPARATOR)[0].casefold()
