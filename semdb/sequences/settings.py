"""A model's settings, and the stored rules that let the ordinary engine run it."""

import math
from typing import Any, NamedTuple

from semdb.checks import between, whole
from semdb.errors import SemdbError
from semdb.packages import MODEL
from semdb.store.context import Context
from semdb.store.rules import StoredRule
from semdb.values import Sequence
from semdb.values.labels import split_number

LINE, COUNT, ENCODE, PATTERN, THEN, WEIGHTS = "line", "count", "encode", "pattern", "then", "forecast-weights"
CASE, SESSION, WINDOW = "case-events", "log-session", "log-window"
FORMAT, VERSION = "model-format", 2  # this rule holds the lines, so a file that sets it begins them afresh
PART, TOKEN_ENCODER = "htm-part", "sequence-tokens"  # the rule of a model's encoder
NODE, START, END = "node: ", "sequence: start", "sequence: end"
MAX_BITS, MAX_ON_BITS, MAX_COLUMN_SIZE, MAX_STEPS = 1_000_000_000, 10_000, 256, 1000
_NEGLIGIBLE = 1e-9
_HEIGHTS = (10, 32, 100, MAX_COLUMN_SIZE)


class ModelSettings(NamedTuple):
    """The settings of a model's codes, cells and step rules. Each is stored as a rule of `|sequence: model>`."""

    on_bits: int = 40
    total_bits: int = 65536
    column_size: int = 10
    threshold: float = 0.5
    seed: int = 0
    steps: int = 7

    @classmethod
    def operators(cls) -> list[str]:
        """The operator of each setting's rule."""
        return [field.replace("_", "-") for field in cls._fields]

    @classmethod
    def of(cls, context: Context) -> "ModelSettings":
        """Read them from the rules, where they may have been edited."""
        numbers: list[Any] = []
        for op in cls.operators():
            rule = context.get(op, MODEL)
            numbers.append(split_number(rule.first()[0])[1] if isinstance(rule, Sequence) else None)
            if numbers[-1] is None:
                raise SemdbError(f"the rule {op} |{MODEL}> is missing or is not a number")
        return cls(*numbers).checked()

    def checked(self) -> "ModelSettings":
        """The settings, or an error that names the one which is out of range."""
        checked = ModelSettings(
            whole("on bits", self.on_bits, 1, MAX_ON_BITS),
            whole("total bits", self.total_bits, 1, MAX_BITS),
            whole("column size", self.column_size, 1, MAX_COLUMN_SIZE),
            self.threshold,
            whole("the seed", self.seed),
            whole("steps", self.steps, 1, MAX_STEPS),
        )
        between("the threshold", self.threshold, 0, 1)
        if 2 * self.on_bits > self.total_bits:
            raise SemdbError(f"on bits ({self.on_bits}) can be at most half of the total bits ({self.total_bits})")
        return checked

    def keep_contexts_apart(self) -> bool:
        """Is it all but impossible that two nodes of one word match by chance?"""
        n, p = self.on_bits, 1 / self.column_size
        if p >= self.threshold:
            return False
        ways = math.lgamma(n + 1)
        tail = [
            ways - math.lgamma(k + 1) - math.lgamma(n - k + 1) + k * math.log(p) + (n - k) * math.log1p(-p)
            for k in range(math.ceil(self.threshold * n - _NEGLIGIBLE), n + 1)
        ]
        return sum(map(math.exp, tail)) < _NEGLIGIBLE

    def for_codes(self, on_bits: int, size: int) -> "ModelSettings":
        """Take an encoder's sizes. Short codes match by chance more often, so they may need taller columns."""
        usual = ModelSettings()
        if self.on_bits not in (usual.on_bits, on_bits) or self.total_bits not in (usual.total_bits, size):
            raise SemdbError("an encoder sets the on bits and total bits; give them as its on-bits and size")
        sized = self._replace(on_bits=on_bits, total_bits=max(size, 2 * on_bits)).checked()
        heights = _HEIGHTS if self.column_size == usual.column_size else ()
        return next(filter(ModelSettings.keep_contexts_apart, (sized._replace(column_size=n) for n in heights)), sized)

    def bodies(self) -> dict[str, str]:
        """Of the rules that answer for any word."""
        steps = {f"step-{k}": f"recall[{k}] |_self>" for k in range(1, self.steps + 1)}
        return steps | {"the-table": "step-table |>", "which-sequence": "lines-through |_self>"}

    def rules(self, with_encoder: bool = False) -> str:
        """The `.sw` text that makes a context a model with these settings."""
        code = f"encode[{TOKEN_ENCODER}]" if with_encoder else "encode"
        size, threshold = self.column_size, f"threshold |{MODEL}>"
        return "\n".join(
            [
                *(
                    f"{op} |{MODEL}> => |{value}>"
                    for op, value in zip([FORMAT, *self.operators()], [VERSION, *self], strict=True)
                ),
                *(f"{op} |*> #=> {body}" for op, body in self.bodies().items()),
                f"wake |*> #=> drop-below({threshold}) {size} similar-input[then] append-column[{size}] {code} |_self>",
                f"advance (*) #=> next-nodes({threshold}) |_self>",
            ]
        )


def has_body(context: Context, op: str, body: str) -> bool:
    """Whether an operator's rule for any ket is a stored one with just this body."""
    return isinstance(rule := context.get(op, "*"), StoredRule) and rule.lines == (body,)
