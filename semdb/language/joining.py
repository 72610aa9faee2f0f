"""How a run of `+ - . _ __` joins its terms: in an expression, in a bracketed operator, and in the later dialect."""

from collections.abc import Callable

from semdb.language.dialects import Dialect
from semdb.language.engine import LARGE, Engine
from semdb.values.joiner import Joiner
from semdb.values.sequence import AlignedSum, Sequence, sequence_of, single
from semdb.values.superposition import Superposition, adopt
from semdb.values.unboxed import Unboxed, boxed


def joining(engine: Engine, signs: list[str], dialect: Dialect, branches: bool) -> Callable[..., Sequence]:
    is_later = not dialect.aligns_sums
    if is_later and signs[:2] == ["+", "."]:
        signs = [".", *signs[1:]]  # an empty first term leaves an element

    factors = [-1.0 if sign == "-" else 1.0 for sign in signs] if {*signs} <= {"+", "-"} else None

    def join(*terms: Unboxed) -> Sequence:
        if factors and any(map(_is_large, terms)) and all(len(boxed(term)) <= 1 for term in terms):
            total = engine.context.vocabulary.total(
                [(boxed(x).flatten(), c) for x, c in zip(terms, factors, strict=True)]
            )
            return engine.paid(single(total))
        joiner = Joiner()
        for sign, term in zip(signs, map(boxed, terms), strict=True):
            if not (branches or is_later) or sign == "." or not term:
                joiner.join(sign, term)
            elif sign in ("_", "__"):  # only the first ket is glued
                kets = list(term[0].items())
                joiner.join(sign, sequence_of([adopt(dict(kets[:1]))]))
                joiner.join("+", sequence_of([adopt(dict(kets[1:])), *term.elements[1:]]))
            elif is_later:
                joiner.add(-term if sign == "-" else term)
            else:
                aligned = AlignedSum()
                aligned.add(joiner.result())
                aligned.add(term, -1.0 if sign == "-" else 1.0)
                (joiner := Joiner()).add(aligned.result())
        return engine.paid(joiner.result())

    return join


def _is_large(value: Unboxed) -> bool:
    """Is it a superposition that is kept as arrays, and is best left so?"""
    return (
        type(value) is Sequence
        and len(value.elements) == 1
        and type(first := value.elements[0]) is not Superposition
        and len(first) >= LARGE
    )
