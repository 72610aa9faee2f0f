"""The similarity formulas. `store/similarity_index.py` gives the same scores for many rules at once."""

from semdb.values.labels import WILDCARD
from semdb.values.sequence import Sequence
from semdb.values.superposition import Superposition


def sim(a: Superposition, b: Superposition) -> float:
    """The overlap of two superpositions, each scaled to total 1. Two lone kets compare their sizes."""
    if not a or not b:
        return 0.0
    (label_a, size_a), (label_b, size_b) = a.first(), b.first()
    if WILDCARD in (label_a, label_b):
        return 1.0
    if len(a) == len(b) == 1:
        smaller, larger = sorted((size_a, size_b))
        return smaller / larger if label_a == label_b and smaller > 0 else 0.0
    a, b = a.where(lambda c: c > 0), b.where(lambda c: c > 0)
    total_a, total_b = a.total(), b.total()
    return sum((min(c / total_a, b[label] / total_b) for label, c in a.items() if label in b), 0.0)


def simm(a: Sequence, b: Sequence) -> float:
    """`sim` position by position, averaged over the longer sequence."""
    return sum(map(sim, a, b), 0.0) / max(len(a), len(b), 1)
