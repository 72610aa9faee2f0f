"""The stated limits. They turn a slip such as range(|1>, |1e12>) into an error before memory runs out."""

from semdb.errors import SemdbError

MAX_KETS = 10_000_000
MAX_LABEL_LENGTH = 100_000_000
MAX_DIGITS = 100_000
MAX_NESTING = 200
MAX_BLOCK_NESTING = 16  # Python compiles at most 20 nested loops and handlers
MAX_CONDITIONS = 100  # of one query
MAX_RULE_CALLS = 5_000
BUDGET = 50_000_000  # steps for one statement; a step is about a tenth of a microsecond of work
BUDGET_PER_RULE = 100  # so that a few passes over any amount of data fit


def check_size(kets: float) -> None:
    if kets > MAX_KETS:
        raise SemdbError(f"the value would pass the limit of {MAX_KETS:,} kets or elements")


def check_label_length(characters: int) -> None:
    if characters > MAX_LABEL_LENGTH:
        raise SemdbError(f"the labels would pass the limit of {MAX_LABEL_LENGTH:,} characters")


def check_digits(digits: float) -> None:
    if digits > MAX_DIGITS:
        raise SemdbError(f"the number would pass the limit of {MAX_DIGITS:,} digits")
