"""Reading a literal value such as `|a> - 2.5|b> . |c>`, which the grammar has already checked."""

from semdb.values.sequence import Sequence, concatenated, fresh, single
from semdb.values.superposition import summed

NEXT_ELEMENT = "> . "


def split_kets(text: str) -> tuple[list[str], list[float]]:
    """The labels and coefficients of one sum, or of many written end to end."""
    pieces = text.replace(">", "|").split("|")
    prefixes = pieces[:-1:2]
    coefficients = {prefix: _coefficient(prefix) for prefix in set(prefixes)}
    return pieces[1::2], list(map(coefficients.__getitem__, prefixes))


def _coefficient(prefix: str) -> float:
    size = float(prefix.lstrip(" +-") or 1)
    signs = prefix[: len(prefix) - len(prefix.lstrip(" +-"))]
    return -size if signs.count("-") % 2 else size


def parse_literal(text: str) -> Sequence:
    if text.rfind("|") == 0:
        return fresh(text[1:-1])
    if NEXT_ELEMENT in text:
        return concatenated(parse_literal(f"{part}>") for part in text[:-1].split(NEXT_ELEMENT))
    return single(summed(zip(*split_kets(text), strict=True)))
