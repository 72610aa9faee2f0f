"""How a run of `+ - . _ __` joins its terms: in an expression, in a bracketed operator, and in the later dialect."""

from collections.abc import Callable

from semdb.language.dialects import Dialect
from semdb.language.engine import Engine
from semdb.values.joiner import Joiner
from semdb.values.sequence import AlignedSum, Sequence, sequence_of
from semdb.values.superposition import adopt
from semdb.values.unboxed import Unboxed, boxed


def joining(engine: Engine, signs: list[str], dialect: Dialect, branches: bool) -> Callable[..., Sequence]:
    is_later = not dialect.aligns_sums
    if is_later and signs[:2] == ["+", "."]:
        signs = [".", *signs[1:]]  # an empty first term leaves an element

    def join(*terms: Unboxed) -> Sequence:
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
                total = AlignedSum()
                total.add(joiner.result())
                total.add(term, -1.0 if sign == "-" else 1.0)
                (joiner := Joiner()).add(total.result())
        return engine.paid(joiner.result())

    return join
