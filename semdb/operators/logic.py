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
    """Give `then` if the test is `|yes>` or `|true>`, and `otherwise` if it is anything else.

    With a fourth argument, `otherwise` is given only for `|no>` or `|false>`, and `unknown` is given
    for any other result of the test, including an empty one. Only the branch that is chosen is
    evaluated.

    sa: if(is-prime |7>, |prime>, |composite>)
    |prime>
    """
    return (then, otherwise, unknown or EMPTY)[branch_for(test, unknown is not None)]


@function("if-missing")
def if_missing(value: Sequence, default: Sequence) -> Sequence:
    """Give `value`, or give `default` instead if `value` is empty.

    sa: age |Ann> => |36>
    sa: if-missing(age |Bo>, |0>) ++ if-missing(age |Ann>, |0>)
    |36>
    """
    return value if any(value) else default


@operator("if-missing", pure=True)
def if_missing_in_chain(engine: Engine, sp: Superposition, default: Op) -> Sequence:
    """Give the input, or give `default` instead if the input is empty.

    The default can be a number, a text or a ket. In a sequence, each empty element is replaced.

    sa: town |Ann> => |Ely>
    sa: if-missing[unknown] town (|Ann> . |Bo>)
    |Ely> . |unknown>
    """
    if sp:
        return single(sp)
    return engine.apply(default, EMPTY) if isinstance(default, Formula) else fresh(escape(default, inert=False))


@operator("not", pure=True)
def not_(engine: Engine, sp: Superposition) -> Superposition:
    """Turn `|yes>` or `|true>` into `|no>`, and `|no>` or `|false>` into `|yes>`.

    Any other input gives nothing, so a missing answer stays missing. To test for a missing answer, use
    `not do-you-know`.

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
    """Give a blend of `then` and `otherwise`, weighted by how sure the test is.

    The branch that `if` would choose is multiplied by the test's coefficient, and the other branch by 1
    minus that coefficient.

    sa: wif(0.8|yes>, |go>, |stay>)
    0.8|go> + 0.2|stay>
    """
    label, weight = test.first()
    shares = (weight, 1 - weight) if is_true(label) else (1 - weight, weight)
    return then.scaled(shares[0]) + otherwise.scaled(shares[1])


@function("and", "And")
def and_(a: str, b: str) -> Sequence:
    """Give `|yes>` if both `a` and `b` are `|yes>` or `|true>`, and `|no>` otherwise.

    sa: and(|yes>, |no>)
    |no>
    """
    return fresh(yes_no(is_true(a) and is_true(b)))


@function("or", "Or")
def or_(a: Superposition, b: Superposition) -> Sequence:
    """Give `|yes>` if either `a` or `b` is `|yes>` or `|true>`, and `|no>` otherwise.

    The `|yes>` keeps the coefficient of the argument that was true, or the larger one if both were.

    sa: or(0.7|yes>, |no>)
    0.7|yes>
    """
    weights = [c for label, c in (a.first(), b.first()) if is_true(label)]
    return fresh("yes", max(weights)) if weights else fresh("no")


@function("equal")
def equal(a: Sequence, b: Sequence) -> Sequence:
    """Give `|True>`, with the similarity of `a` and `b` as its coefficient.

    The similarity is from 0 to 1, as `simm` measures it. For an exact comparison, use `==`.

    sa: equal(|a> + |b>, |b> + |c>)
    0.5|True>
    """
    return fresh("True", simm(a, b))


@function("is-equal")
def is_equal(a: Sequence, b: Sequence) -> Sequence:
    """Test whether `a` and `b` are roughly equal, which means a similarity of at least 0.5.

    The result is `|yes>` with the similarity as its coefficient, or else `|no>`. For an exact
    comparison, use `==`.

    sa: is-equal(|a> . |b>, |a> . |b>)
    |yes>
    """
    score = simm(a, b)
    return fresh("yes", score) if score >= just_below(0.5) else fresh("no")


@function("mbr", quick=True)
def member(label: str, value: Superposition) -> Sequence:
    """Pick out the member of `value` that has this label, with its coefficient.

    The result is empty if `value` has no such ket, or if its coefficient is 0.

    sa: mbr(|bee>, |ant> + 5|bee>)
    5|bee>
    """
    return fresh(label, value[label]) if value.get(label) else EMPTY


@function("is-mbr", quick=True)
def is_member(label: str, value: Sequence | None = None, *, given: Sequence) -> Sequence:
    """Test whether `label` is a member of `value`, giving `|yes>` or `|no>`.

    Without `value`, it looks in the input, as in `is-mbr(|Bo>) friends |Ann>`. A ket whose coefficient
    is 0 does not count as a member.

    sa: is-mbr(|cat>, |ant> + 5|bee>)
    |no>
    """
    return fresh(yes_no(bool(member(label, (given if value is None else value).flatten()))))


@function("subset")
def subset(a: Superposition, b: Superposition) -> Sequence:
    """Measure how much of `a` is also in `b`, from 0 to 1, and give that as the coefficient of `|subset>`.

    Coefficients count as amounts, so only half of `2|ant>` is in `|ant>`.

    sa: subset(|ant> + |bee>, |bee> + |cat>)
    0.5|subset>
    """
    total = a.total()
    return fresh("subset", intersection(single(a), single(b)).flatten().total() / total) if total else EMPTY


@function("is-subset")
def is_subset(a: Superposition, b: Sequence | None = None, *, given: Sequence) -> Sequence:
    """Test whether at least 95% of `a` is also in `b`, as `subset` measures it.

    Without `b`, it looks in the input. The result is `|yes>` or `|no>`.

    sa: is-subset(|bee>, |bee> + |cat>)
    |yes>
    """
    return fresh(yes_no(subset(a, (given if b is None else b).flatten()).first()[1] >= just_below(0.95)))
