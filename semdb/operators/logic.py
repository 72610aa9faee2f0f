"""Logic"""

from semdb.language.dispatch import branch_for
from semdb.language.engine import Engine
from semdb.language.parameters import Formula, Op
from semdb.language.registry import function, operator
from semdb.operators.common import yes_no
from semdb.operators.sets import intersection
from semdb.values import EMPTY, Sequence, Superposition, escape, fresh
from semdb.values.labels import is_true
from semdb.values.numbers import just_below
from semdb.values.sequence import single
from semdb.values.similarity import simm


@function("if")
def if_(test: str, then: Sequence, otherwise: Sequence, unknown: Sequence | None = None) -> Sequence:
    """`then` if the test is yes or true, else `otherwise`. With `unknown`, `otherwise` needs no or false.

    Only the branch that it takes is evaluated.

    sa: if(is-prime |7>, |prime>, |composite>)
    |prime>
    """
    return (then, otherwise, unknown or EMPTY)[branch_for(test, unknown is not None)]


@function("if-missing")
def if_missing(value: Sequence, default: Sequence) -> Sequence:
    """`value`, or `default` in its place if it is empty.

    sa: age |Ann> => |36>
    sa: if-missing(age |Bo>, |0>) ++ if-missing(age |Ann>, |0>)
    |36>
    """
    return value if any(value) else default


@operator("if-missing", pure=True)
def if_missing_in_chain(engine: Engine, sp: Superposition, default: Op) -> Sequence:
    """The input, or a default in its place if it is empty. The default is a number, a text or a ket.

    sa: town |Ann> => |Ely>
    sa: if-missing[unknown] town (|Ann> . |Bo>)
    |Ely> . |unknown>
    """
    if sp:
        return single(sp)
    return engine.apply(default, EMPTY) if isinstance(default, Formula) else fresh(escape(default, inert=False))


@operator("not", pure=True)
def not_(engine: Engine, sp: Superposition) -> Superposition:
    """No for yes or true, and yes for no or false. What is not known stays so.

    sa: not is-prime |9>
    |yes>
    """

    def opposite(label: str) -> str | None:
        if (branch := branch_for(label, has_unknown=True)) == 2:
            engine.note(f"not needs |yes> or |no>, and gave nothing for |{label[:60]}>")
        return ("no", "yes", None)[branch]

    return sp.relabelled(opposite)


@function("wif")
def weighted_if(test: Superposition, then: Superposition, otherwise: Superposition) -> Superposition:
    """Blend the two branches by the test's coefficient.

    sa: wif(0.8|yes>, |go>, |stay>)
    0.8|go> + 0.2|stay>
    """
    label, weight = test.first()
    shares = (weight, 1 - weight) if is_true(label) else (1 - weight, weight)
    return then.scaled(shares[0]) + otherwise.scaled(shares[1])


@function("and", "And")
def and_(a: str, b: str) -> Sequence:
    """Are both yes or true?

    sa: and(|yes>, |no>)
    |no>
    """
    return fresh(yes_no(is_true(a) and is_true(b)))


@function("or", "Or")
def or_(a: Superposition, b: Superposition) -> Sequence:
    """Is either yes or true? A yes carries the larger coefficient.

    sa: or(0.7|yes>, |no>)
    0.7|yes>
    """
    weights = [c for label, c in (a.first(), b.first()) if is_true(label)]
    return fresh("yes", max(weights)) if weights else fresh("no")


@function("equal")
def equal(a: Sequence, b: Sequence) -> Sequence:
    """`|True>`, weighted by how similar the two values are.

    sa: equal(|a> + |b>, |b> + |c>)
    0.5|True>
    """
    return fresh("True", simm(a, b))


@function("is-equal")
def is_equal(a: Sequence, b: Sequence) -> Sequence:
    """Yes, weighted by the similarity if that is at least 0.5; otherwise no.

    sa: is-equal(|a> . |b>, |a> . |b>)
    |yes>
    """
    score = simm(a, b)
    return fresh("yes", score) if score >= just_below(0.5) else fresh("no")


@function("mbr", quick=True)
def member(label: str, value: Superposition) -> Sequence:
    """The ket of `value` that has this label.

    sa: mbr(|bee>, |ant> + 5|bee>)
    5|bee>
    """
    return fresh(label, value[label]) if value.get(label) else EMPTY


@function("is-mbr", quick=True)
def is_member(label: str, value: Sequence | None = None, *, given: Sequence) -> Sequence:
    """Does `value`, or else the input, hold this label, with a coefficient other than 0?

    sa: is-mbr(|cat>, |ant> + 5|bee>)
    |no>
    """
    return fresh(yes_no(bool(member(label, (given if value is None else value).flatten()))))


@function("subset")
def subset(a: Superposition, b: Superposition) -> Sequence:
    """`|subset>`, weighted by the share of `a` that is in `b`.

    sa: subset(|ant> + |bee>, |bee> + |cat>)
    0.5|subset>
    """
    total = a.total()
    return fresh("subset", intersection(single(a), single(b)).flatten().total() / total) if total else EMPTY


@function("is-subset")
def is_subset(a: Superposition, b: Sequence | None = None, *, given: Sequence) -> Sequence:
    """Is at least 95% of `a` in `b`, or else in the input?

    sa: is-subset(|bee>, |bee> + |cat>)
    |yes>
    """
    return fresh(yes_no(subset(a, (given if b is None else b).flatten()).first()[1] >= just_below(0.95)))
