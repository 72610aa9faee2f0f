"""Similarity"""

import math
from collections.abc import Callable, Iterable, Sized
from typing import TYPE_CHECKING

from semdb.errors import SemdbError
from semdb.language.engine import LARGE, SUPPORTED_OPS, Engine
from semdb.language.parameters import All, Count, Formula, Op
from semdb.language.registry import function, operator
from semdb.operators.coefficients import normalize
from semdb.operators.common import fresh_kets, per_ket, positive, sort_by_coefficient
from semdb.operators.text import runs
from semdb.values import NOTHING, Sequence, Superposition, fresh
from semdb.values.labels import WILDCARD, is_general
from semdb.values.numbers import just_below
from semdb.values.similarity import sim, simm
from semdb.values.superposition import add_into, adopt

if TYPE_CHECKING:
    from semdb.store.similarity_index import SimilarityIndex

_LETTER = 8  # steps of the budget, to compare a spelling


@function("simm", "ket-simm")
def similarity(a: Sequence, b: Sequence, *, given: Sequence) -> Sequence:
    """Measure how alike `a` and `b` are, as a similarity from 0 (nothing in common) to 1 (the same).

    Each side is scaled so that its coefficients add up to 1, and the score is the weight that the two
    sides then share. Two single kets with the same label score the smaller coefficient divided by the
    larger. Sequences are compared element by element.

    The score is the coefficient of the result. Its label is `simm`, or the label of the input if there
    is one.

    sa: simm(|a> + |b>, |b> + |c>)
    0.5|simm>
    """
    return fresh(given.first()[0] or "simm", simm(a, b))


@operator("similar-input", pure=True)
def similar_input(engine: Engine, value: Sequence, op: Op) -> Superposition:
    """Find the subjects whose value for `op` is most like the input, with the best match first.

    Each subject's coefficient is its similarity to the input, from 0 to 1, as `simm` measures it.
    Subjects that have nothing in common with the input are left out.

    sa: has |soup> => |leek> + |salt>
    sa: has |brine> => |water> + |salt>
    sa: similar-input[has] (|salt> + |leek>)
    |soup> + 0.5|brine>
    """
    if op == SUPPORTED_OPS or isinstance(op, Formula):  # it has no rules to index
        return sort_by_coefficient(positive(adopt({label: simm(value, ops) for label, ops in engine.values_of(op)})))
    return _searched(engine, op, value, lambda index, value_of: index.search(value, value_of))


def _searched(
    engine: Engine,
    op: str,
    query: Sized,
    search: Callable[["SimilarityIndex", Callable[[str], Sequence]], Superposition],
) -> Superposition:
    """Ask the index of `op`, and tell the hints and `why` what it found."""
    table = engine.context.table(op).answering
    if not table.has_labels() and not table.functions:
        engine.unknown[op] = None
    elif not table.computed and len(table.slots) < LARGE and all(map(is_general, table.slots)):
        engine.note(
            f"{op} has only general rules, so no label has it to be compared; map[{op}] KETS gives them their own"
        )
    if not query or not table.has_labels():
        return NOTHING
    from semdb.store.similarity_index import SimilarityIndex

    found = search(table.index(SimilarityIndex), lambda label: engine.value_of(op, label))
    if engine.tracer:
        engine.tracer.matched(table, found)
    return found


@operator("overlap", pure=True)
def overlap(engine: Engine, sp: Superposition, op: Op) -> Superposition:
    """Find the subjects whose value for `op` shares kets with the input, with the most shared first.

    Each subject's coefficient is the number of kets that it shares. A ket counts once if its
    coefficient is above 0, however large that is. If a subject's value is a sequence, only its first
    element is compared.

    sa: has |soup> => |leek> + |salt> + |water>
    sa: has |brine> => |water> + |salt>
    sa: overlap[has] (|salt> + 5|leek>)
    2|soup> + |brine>
    """
    if isinstance(op, Formula):
        shared = {x: len(positive(sp).keys() & positive(v[:1].flatten()).keys()) for x, v in engine.values_of(op)}
        return sort_by_coefficient(positive(Superposition(shared)))
    return _searched(engine, op, sp, lambda index, value_of: index.overlaps(sp, value_of))


@operator("self-similar", pure=True)
def self_similar(engine: Engine, sp: Superposition, op: Op, other_op: Op | None = None) -> Superposition:
    """Find the subjects whose value for `op` is most like that of the input ket, including that ket itself.

    It is short for `similar-input[op] op`. With `other-op`, the input's value for `op` is compared with
    each subject's value for `other-op`.

    sa: has |soup> => |leek> + |salt>
    sa: has |brine> => |water> + |salt>
    sa: self-similar[has] |soup>
    |soup> + 0.5|brine>
    """
    searched = op if other_op is None else other_op
    return per_ket(sp, lambda label, c: similar_input(engine, engine.ask(op, label, c), searched))


@operator("similar", pure=True)
def similar(engine: Engine, sp: Superposition, op: Op, other_op: Op | None = None) -> Superposition:
    """Find the other subjects whose value for `op` is most like that of the input ket, with the best first.

    Each subject's coefficient is its similarity, from 0 to 1. With `other-op`, the input's value for
    `op` is compared with each subject's value for `other-op`. `self-similar` also lists the input ket
    itself.

    sa: has |soup> => |leek> + |salt>
    sa: has |brine> => |water> + |salt>
    sa: similar[has] |soup>
    0.5|brine>
    """

    def others(label: str, c: float) -> Superposition:
        kets = self_similar(engine, adopt({label: c}), op, other_op).to_dict()
        kets.pop(label, None)
        return adopt(kets)

    return per_ket(sp, others)


@operator("simm-add")
def simm_add(engine: Engine, sp: Superposition, op: Op, power: float) -> Superposition:
    """Add up what `op` gives for the kets, giving less weight to answers that are unlike the earlier ones.

    The first answer is taken whole. Each later one is multiplied by its similarity to the sum so far,
    raised to `power`. A `power` of 0 therefore gives the plain sum.

    sa: has |soup> => |leek> + |salt>
    sa: has |brine> => |water> + |salt>
    sa: simm-add[has,1] (|soup> + |brine>)
    |leek> + 1.5|salt> + 0.5|water>
    """
    if power < 0:
        raise SemdbError("simm-add needs a power of 0 or more")
    total: dict[str, float] = {}
    mass = 0.0  # of the positive kets of the total
    for position, (label, c) in enumerate(sp.items()):
        part = engine.ask(op, label, c).flatten()
        shared = adopt({key: total[key] for key in part if key in total})
        mass -= positive(shared).total()
        # Kets that the part lacks only matter by their sum, so one ket stands for them all.
        rest = {WILDCARD if adopt(total).first()[0] == WILDCARD else "": mass}
        so_far = adopt(total if len(shared) == len(total) else rest | shared.to_dict())
        add_into(total, part.items(), sim(so_far, part) ** power if position else 1.0)
        mass += sum(max(total[key], 0.0) for key in part)
    return adopt(total)


@operator("categorize")
def categorize(engine: Engine, value: Sequence, op: Op, threshold: float, name: str) -> Sequence:
    """Group, or cluster, the subjects of `op` by how similar their values are.

    Two subjects are put in the same group if their similarity is at least `threshold`, or if a chain of
    such pairs connects them. The groups are stored as the rules `category-0 |name>`,
    `category-1 |name>` and so on.

    sa: has |soup> => |leek> + |salt>
    sa: has |cake> => |egg>
    sa: has |brine> => |water> + |salt>
    sa: categorize[has,0.5,food]
    |categorize>
    sa: category-0 |food>
    |soup> + |brine>
    """
    groups: dict[int, list[str]] = {}
    group_of: dict[str, int] = {}
    least = just_below(threshold)
    for number, (label, features) in enumerate(engine.values_of(op)):
        near = similar_input(engine, features, op).where(lambda c: c >= least) if least > 0 else group_of
        first, *rest = sorted({group_of[other] for other in near if other in group_of}) or [number]
        joining = [label, *(member for other in rest for member in groups.pop(other))]
        groups.setdefault(first, []).extend(joining)
        group_of.update(dict.fromkeys(joining, first))
    for number, members in enumerate(groups.values()):
        engine.learn(f"category-{number}", name, Sequence([fresh_kets(members)]))
    return fresh("categorize")


def _frequency_classes(sp: Superposition) -> dict[str, float]:
    """Each positive label's normed frequency class: 1 for the commonest, less with each halving."""
    if not (sp := positive(sp)):
        return {}
    top = math.log2(max(sp.values()))
    classes = {label: math.floor(0.5 + top - math.log2(c)) for label, c in sp.items()}
    count = max(classes.values()) + 1
    return {label: 1 - halvings / count for label, halvings in classes.items()}


@operator("find-topic")
def find_topic(engine: Engine, sp: Superposition, op: Op) -> Superposition:
    """Find the topics in which the input word is most frequent, with scores that add up to 100.

    A topic is a subject whose value for `op` holds word counts. A word scores highest in a topic where
    it is the commonest word, and loses an equal step each time that its count halves. The scores of
    several input words are added.

    sa: words |cookery> => 8|salt> + |sea>
    sa: words |sailing> => |salt> + 8|sea>
    sa: find-topic[words] |salt>
    80|cookery> + 20|sailing>
    """
    topics: dict[str, dict[str, float]] = {label: {} for label in sp}
    for topic, value in engine.values_of(op):
        if not topics.keys().isdisjoint(words := value.flatten()):
            for label, score in _frequency_classes(words).items():
                topics.get(label, {})[topic] = score
    return per_ket(sp, lambda label, _: sort_by_coefficient(normalize(adopt(topics[label]), 100)))


@function("apply-normed-frequency-class")
def apply_normed_frequency_class(label: str, value: Superposition) -> Sequence:
    """Score how frequent `label` is among the counts in `value`, and give the score as its coefficient.

    The commonest label scores 1, each halving of the count lowers the score by an equal step, and an
    absent label scores 0.

    sa: apply-normed-frequency-class(|sea>, 8|salt> + |sea>)
    0.25|sea>
    """
    return fresh(label, _frequency_classes(value).get(label, 0.0))


@function("ket-nfc")
def ket_nfc(label: str, value: Superposition) -> Sequence:
    """Score how frequent `label` is among the counts in `value`, and give the score as the coefficient of `|nfc>`.

    The score is that of `apply-normed-frequency-class`.

    sa: ket-nfc(|sea>, 8|salt> + |sea>)
    0.25|nfc>
    """
    return fresh("nfc", _frequency_classes(value).get(label, 0.0))


def _spelling(text: str) -> Superposition:
    return fresh_kets(runs(list(text.lower()), "", (1, 2, 3)))


def _best_spelled(word: str, spellings: Iterable[tuple[str, Superposition]], count: int | str) -> Superposition:
    wanted = _spelling(word)
    scores = sort_by_coefficient(positive(adopt({label: sim(wanted, spelled) for label, spelled in spellings})))
    return scores if isinstance(count, str) else adopt(dict(scores.by_position()[:count]))


@operator("guess-ket")
def guess_ket(engine: Engine, sp: Superposition, count: Count | All = 1) -> Superposition:
    """Find the label in the current context whose spelling is closest to the input's.

    The coefficient says how close it is, from 0 to 1. `count` asks for that many labels, best first,
    and `*` asks for all that are at all alike.

    sa: age |Annabel> => |36>
    sa: clean guess-ket |anabel>
    |Annabel>
    """
    known = engine.context.labels()
    engine.spend(_LETTER * len(sp) * sum(map(len, known)))
    return per_ket(sp, lambda word, _: _best_spelled(word, zip(known, map(_spelling, known), strict=True), count))


@operator("guess-operator")
def guess_operator(engine: Engine, value: Sequence, word: str, count: Count | All = 1) -> Superposition:
    """Find which of your operators has the name whose spelling is closest to `word`.

    The coefficient says how close it is, from 0 to 1. `count` asks for that many operators, best first,
    and `*` asks for all that are at all alike.

    sa: friends |Ann> => |Bo>
    sa: clean guess-operator[freinds]
    |op: friends>
    """
    names = [op for op, table in engine.context.tables.items() if table.has_labels()]
    return _best_spelled(word, [(f"op: {op}", _spelling(op)) for op in names], count)
