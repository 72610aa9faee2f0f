"""Numbers in labels and coefficients: reading them, printing them, and forgiving rounding errors."""

import math
import re

from semdb.errors import SemdbError
from semdb.values.limits import check_digits

Number = int | float
TOLERANCE = 1e-9  # relative: forty times 1/400 must count as 0.1
_INTEGER = re.compile(r"[+-]?[0-9]+")
_DECIMAL = re.compile(r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")
PLAIN_DIGITS = 600  # Python's int() and str() may refuse longer numbers; Decimal does not
_PLAIN_BITS = 3 * PLAIN_DIGITS


def parse_number(text: str) -> Number | None:
    """Read an exact integer or a finite float, or give None."""
    if (text.isdigit() and text.isascii()) or _INTEGER.fullmatch(text):
        if len(text) <= PLAIN_DIGITS:
            return int(text)
        from decimal import Decimal

        check_digits(len(text))
        return int(Decimal(text))
    if _DECIMAL.fullmatch(text) and math.isfinite(number := float(text)):
        return number
    return None


def number_text(number: Number) -> str:
    """Python's `str`, for integers of any size and finite floats."""
    if isinstance(number, float):
        if not math.isfinite(number):
            raise SemdbError("the number is too large")
    elif number.bit_length() > _PLAIN_BITS:
        from decimal import Decimal

        check_digits(number.bit_length() * math.log10(2))
        return str(Decimal(number))
    return str(number)


def whole_if_exact(number: Number) -> Number:
    """3 for 3.0, so that a whole result has no point."""
    return int(number) if type(number) is float and number.is_integer() and abs(number) < 1e16 else number


def power(base: Number, exponent: Number) -> Number:
    if isinstance(base, int) and isinstance(exponent, int) and abs(base) > 1 and exponent > 0:
        check_digits(min(exponent, 10**9) * math.log10(abs(base)))
    if base < 0 and exponent != int(exponent):
        raise SemdbError("a negative number has no fractional power")
    result: Number = base**exponent
    return result


def nearest_whole(number: float) -> int | None:
    """The whole number that this one misses by at most a rounding error. Only 0 counts as 0."""
    if not math.isfinite(number):
        return None
    whole = round(number)
    close = whole != 0 and math.isclose(number, whole, rel_tol=1e-14, abs_tol=TOLERANCE)
    return whole if close or number == 0 else None


def truncated(number: float) -> int:
    """`int`, except that 2.9999999999999996 is 3."""
    return nearest_whole(number) or int(number)


def short_form(number: Number, places: int = 3) -> str:
    """`3`, `2.5`, `0.123`; a number too small for `places` keeps three significant digits."""
    whole = number if isinstance(number, int) else nearest_whole(number)
    if whole is not None:
        return number_text(whole)
    return str(round(number, places) or float(f"{number:.3g}"))


def exact_form(number: float) -> str:
    """The shortest text that reads back as the same float."""
    return number_text(number).removesuffix(".0")


def just_below(threshold: float) -> float:
    """The least value that still meets `threshold`."""
    return threshold - abs(threshold) * TOLERANCE


def just_above(threshold: float) -> float:
    return threshold + abs(threshold) * TOLERANCE
