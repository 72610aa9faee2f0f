"""Primes, bases and polynomials"""

from collections import Counter
from itertools import count
from math import gcd

from semdb.errors import SemdbError
from semdb.language.engine import Engine
from semdb.language.registry import function, operator
from semdb.operators.coefficients import to_number
from semdb.operators.common import fresh_kets, number_label, number_of, yes_no
from semdb.values import NOTHING, Sequence, Superposition, fresh, ket
from semdb.values.labels import split_number
from semdb.values.limits import check_label_length, check_size
from semdb.values.numbers import nearest_whole, number_text, short_form
from semdb.values.superposition import summed

_SMALL_PRIMES = [n for n in range(2, 100) if all(n % d for d in range(2, n))]
_MAX_PRIME_BITS = 4096
_MAX_FACTOR_WORK = 2_000_000  # enough for any number of 24 digits
_RHO_ROUND = 4  # steps of the budget
_MAX_POWER = 1000


def _natural(label: str) -> int | None:
    number = number_of(label)
    return number if isinstance(number, int) and number >= 2 else None


def _is_prime(engine: Engine, n: int) -> bool:
    """Miller-Rabin. Thirteen bases are proof up to 3e24; above that, more of them leave no practical doubt."""
    for prime in _SMALL_PRIMES:
        if n % prime == 0:
            return n == prime
        if prime * prime > n:
            return True
    if (bits := n.bit_length()) > _MAX_PRIME_BITS:
        raise SemdbError(f"numbers of more than {_MAX_PRIME_BITS} bits are too large to test for primes")
    twos = ((n - 1) & (1 - n)).bit_length() - 1
    for base in _SMALL_PRIMES[: 3 if n < 25_326_001 else 13 if n < 3 * 10**24 else None]:
        engine.spend(bits * (bits // 32 + bits * bits // 2**17) // 2)  # found by timing
        x = pow(base, n >> twos, n)
        if x != 1 and x != n - 1 and all((x := x * x % n) != n - 1 for _ in range(twos - 1)):
            return False
    return True


def _divisor(engine: Engine, n: int) -> int:
    """A proper divisor of a composite, by Pollard's rho."""
    size = (1 + n.bit_length() // 128) ** 2
    budget = allowed = _MAX_FACTOR_WORK // size
    for shift in count(1):
        slow = fast = 2
        found = 1
        while found == 1:
            if (budget := budget - 1) < 0:
                raise SemdbError("this number's prime factors are too large to find")
            slow = (slow * slow + shift) % n
            fast = ((fast * fast + shift) ** 2 + shift) % n
            found = gcd(slow - fast, n)
        if found != n:
            break
    engine.spend(_RHO_ROUND * size * (allowed - budget))
    return found


def _factors(engine: Engine, n: int) -> list[int]:
    found = []
    for prime in _SMALL_PRIMES:
        while n % prime == 0:
            found.append(prime)
            n //= prime
    waiting = [n] if n > 1 else []
    while waiting:
        if _is_prime(engine, n := waiting.pop()):
            found.append(n)
        else:
            waiting += [divisor := _divisor(engine, n), n // divisor]
    return sorted(found)


@operator("is-prime", pure=True)
def is_prime(engine: Engine, sp: Superposition) -> Superposition:
    """Test whether each label is a prime number.

    A label that is not a whole number of 2 or more gives nothing, rather than `|no>`.

    sa: is-prime |97>
    |yes>
    """
    return fresh_kets(yes_no(_is_prime(engine, n)) for n in map(_natural, sp) if n)


@operator("prime-factors", "factor", pure=True)
def prime_factors(engine: Engine, sp: Superposition) -> Superposition:
    """Give the prime factors of the whole number in each label.

    A factor's coefficient says how many times it divides the number.

    sa: prime-factors |number: 360>
    3|number: 2> + 2|number: 3> + |number: 5>
    """
    return summed(
        (split_number(label)[0] + number_text(prime), c * times)
        for label, c in sp.items()
        if (n := _natural(label))
        for prime, times in Counter(_factors(engine, n)).items()
    )


@operator("strange-int", pure=True)
def strange_int(engine: Engine, sp: Superposition) -> Superposition:
    """Replace each `number: n` by the sum of its prime factors.

    sa: strange-int |number: 12>
    |number: 7>
    """
    naturals = [split_number(label)[0] == "number: " and _natural(label) for label in sp]
    return summed(
        (number_label(sum(_factors(engine, n))), 1.0) if n else pair
        for n, pair in zip(naturals, sp.items(), strict=True)
    )


@function("to-base")
def to_base(number: str, base: str) -> Superposition:
    """Write `number` in another base, with a ket for each digit.

    Each label is a place value, such as 1, 2, 4 or 8, and its coefficient is the digit in that place.
    The lowest place comes first.

    sa: to-base(|13>, |2>)
    |1> + 0|2> + |4> + |8>
    """
    rest, radix = number_of(number), _natural(base)
    if not isinstance(rest, int) or rest < 0 or not radix:
        raise SemdbError(f"to-base needs a whole number and a base of 2 or more, not |{number}> and |{base}>")
    check_label_length(len(number) * rest.bit_length())
    digits, place = [], 1
    while rest:
        rest, digit = divmod(rest, radix)
        digits.append((number_text(place), float(digit)))
        place *= radix
    return summed(digits)


@function("algebra")
def algebra(a: Superposition, sign: str, b: Superposition) -> Superposition:
    """Add, subtract or multiply the polynomials `a` and `b`, or raise `a` to the power `b`.

    `sign` is a ket that holds one of `+ - * ^`. A polynomial has a ket for each term, such as `2|x*y>`.

    sa: algebra(|x> + |y>, |^>, |2>)
    |x*x> + 2|x*y> + |y*y>
    """
    if sign in ("+", "-"):
        result = a + b if sign == "+" else a - b
    elif sign == "*":
        result = _multiply(a, b)
    elif sign == "^":
        power = number_of(b.first()[0])
        if power is None or power != int(power) or not 0 <= power <= _MAX_POWER:
            raise SemdbError(f"a polynomial's power must be a whole number from 0 to {_MAX_POWER}")
        result = ket(" ")
        for steps_left in range(int(power), 0, -1):
            check_label_length(steps_left * len(a) * sum(map(len, result)))  # the least that is still to be made
            result = _multiply(result, a)
    else:
        return NOTHING
    return result.where(lambda c: c != 0)


def _multiply(a: Superposition, b: Superposition) -> Superposition:
    check_size(len(a) * len(b))
    check_label_length(sum(map(len, a)) * len(b) + sum(map(len, b)) * len(a))
    left, right = (
        [([factor for factor in label.split("*") if factor.strip()], c) for label, c in to_number(side).items()]
        for side in (a, b)
    )
    return summed(("*".join(sorted(x + y)) or " ", c * d) for x, c in left for y, d in right)


@operator("display-algebra")
def display_algebra(sp: Superposition) -> Sequence:
    """Write a polynomial as one label.

    sa: display-algebra (|x*x> + 2|x> + 3| >)
    |x*x + 2*x + 3>
    """
    terms = [
        short_form(c) if not label.strip() else label if nearest_whole(c) == 1 else f"{short_form(c)}*{label}"
        for label, c in sp.items()
    ]
    return fresh(" + ".join(terms))
