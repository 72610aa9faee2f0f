"""Kets, superpositions and sequences: what they are, how they combine and how they print."""

from semdb.values.labels import escape, unescape
from semdb.values.sequence import EMPTY, Sequence, Value, as_sequence, fresh, ket
from semdb.values.superposition import NOTHING, Superposition
from semdb.values.table import Table

__all__ = [
    "EMPTY",
    "NOTHING",
    "Sequence",
    "Superposition",
    "Table",
    "Value",
    "as_sequence",
    "escape",
    "fresh",
    "ket",
    "unescape",
]
