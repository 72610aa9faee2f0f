"""A model's settings, the names of its rules, and the stored rules that let the ordinary engine run it."""

import math
from typing import Any, NamedTuple

from semdb.checks import between, whole
from semdb.errors import SemdbError
from semdb.packages import MODEL
from semdb.store.context import Context
from semdb.store.rules import StoredRule
from semdb.values import Sequence, unescape
from semdb.values.labels import split_number

# The operators of a model's rules
FORMAT = "model-format"  # this rule holds the model, so a file that sets it begins the model afresh
LINE, COUNT = "line", "count"  # a variant, and how often it was learned
ENCODE, PATTERN, THEN = "encode", "pattern", "then"  # the SDR machine; the last two also state a user's own rule
WEIGHTS = "forecast-weights"  # the gate
CASE = "case-events"
CASE_OPERATORS = (  # the views of a model's cases and events
    *"events variant start-time end-time duration outcome is-open".split(),
    *"likely-outcome time-remaining unusual-score breaks now".split(),
    *"case activity event-number time wait next-event next-activity later-event events-so-far".split(),
)
PLAIN_OPERATORS = tuple(  # those of them that a model of plain lines has
    "events variant outcome is-open".split()
    + "case activity event-number next-event next-activity later-event events-so-far".split()
)
LATEST = "latest-"  # before an attribute's operator: the value that held at an event
NAME_TAKEN = "-attribute"  # after the operator of an attribute or a field whose own name is taken
LINE_OPERATORS = LEVEL, TEXT, SOURCE_LINE = "level", "text", "source-line"  # the further views of a raw log's events
SESSION, WINDOW = "log-session", "log-window"  # how raw log lines are put into cases
PART = "htm-part"
WAKE = "wake"

# The labels in them
TOKEN_ENCODER = "sequence-tokens"  # the part that is a model's encoder
EVENT = "event: "  # before the name of a case and the number of one of its events
NODE, START, END = "node: ", "sequence: start", "sequence: end"

VERSION = 3  # of a stored model; see stored/upgrades.py
MAX_BITS, MAX_ON_BITS, MAX_COLUMN_SIZE, MAX_STEPS = 1_000_000_000, 10_000, 256, 1000
_NEGLIGIBLE = 1e-9
_COLUMN_SIZES = (10, 32, 100, MAX_COLUMN_SIZE)  # those that are tried for an encoder's codes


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
        """The settings as a context's rules state them. A faulty one is an error that names its place."""
        written = cls(*(_number_in(context, op) for op in cls.operators()))
        try:
            return written.checked()
        except SemdbError as error:
            raise context.fault(written._faulty_operator(), MODEL, f"is refused: {error}") from None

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

    def _faulty_operator(self) -> str:
        """That of the first setting which cannot stand with those before it."""
        so_far = {}
        for op, (field, value) in zip(self.operators(), self._asdict().items(), strict=True):
            so_far[field] = value
            try:
                ModelSettings(**so_far).checked()
            except SemdbError:
                return op
        raise AssertionError("the settings are sound")

    def keep_contexts_apart(self) -> bool:
        """Whether it is all but impossible that two nodes of one word match by chance."""
        bits, chance = self.on_bits, 1 / self.column_size  # that two nodes have the same cell in one column
        if chance >= self.threshold:
            return False

        def probability_of_sharing(cells: int) -> float:
            log_ways = math.lgamma(bits + 1) - math.lgamma(cells + 1) - math.lgamma(bits - cells + 1)
            return math.exp(log_ways + cells * math.log(chance) + (bits - cells) * math.log1p(-chance))

        fewest_to_match = math.ceil(self.threshold * bits - _NEGLIGIBLE)
        return sum(map(probability_of_sharing, range(fewest_to_match, bits + 1))) < _NEGLIGIBLE

    def for_codes(self, on_bits: int, size: int) -> "ModelSettings":
        """The settings with an encoder's sizes. Short codes match by chance more often, so columns may get taller."""
        usual = ModelSettings()
        if self.on_bits not in (usual.on_bits, on_bits) or self.total_bits not in (usual.total_bits, size):
            raise SemdbError("an encoder sets the on bits and total bits; give them as its on-bits and size")
        sized = self._replace(on_bits=on_bits, total_bits=max(size, 2 * on_bits)).checked()
        if self.column_size != usual.column_size:  # the user chose it
            return sized
        taller = (sized._replace(column_size=column_size) for column_size in _COLUMN_SIZES)
        return next(filter(ModelSettings.keep_contexts_apart, taller), sized)

    def bodies(self) -> dict[str, str]:
        """The body of each rule that asks the model about any word, by its operator."""
        steps = {f"step-{step}": f"recall[{step}] |_self>" for step in range(1, self.steps + 1)}
        return steps | {"the-table": "step-table |>", "which-sequence": "lines-through |_self>"}

    def wake_body(self, with_encoder: bool) -> str:
        """The body of `wake`, which finds every node of a word."""
        code = f"{ENCODE}[{TOKEN_ENCODER}]" if with_encoder else ENCODE
        size = self.column_size
        return f"drop-below(threshold |{MODEL}>) {size} similar-input[{THEN}] append-column[{size}] {code} |_self>"

    def rules(self, with_encoder: bool = False) -> str:
        """The `.sw` text that makes a context a model with these settings."""
        numbers = {FORMAT: VERSION, **dict(zip(self.operators(), self, strict=True))}
        bodies = {**self.bodies(), WAKE: self.wake_body(with_encoder)}
        return "\n".join(
            [
                *(f"{op} |{MODEL}> => |{number}>" for op, number in numbers.items()),
                *(f"{op} |*> #=> {body}" for op, body in bodies.items()),
                f"advance (*) #=> next-nodes(threshold |{MODEL}>) |_self>",
            ]
        )


def _number_in(context: Context, op: str) -> Any:
    rule = context.get(op, MODEL)
    if rule is None:
        raise SemdbError(f"the rule {op} |{MODEL}> is missing, and a model needs it")
    is_one_ket = isinstance(rule, Sequence) and len(rule.flatten()) == 1
    number = split_number(rule.first()[0])[1] if is_one_ket and isinstance(rule, Sequence) else None
    if number is None:
        raise context.fault(op, MODEL, "is not a number")
    return number


def grouping_of(context: Context) -> tuple[str | None, str | None]:
    """The session and the window by which a model's raw logs are put into cases."""
    session, window = (
        unescape(rule.first()[0]) if isinstance(rule := context.get(op, MODEL), Sequence) else None
        for op in (SESSION, WINDOW)
    )
    return session, window


def has_body(context: Context, op: str, body: str) -> bool:
    """Whether an operator's rule for any ket is a stored one with just this body."""
    return isinstance(rule := context.get(op, "*"), StoredRule) and rule.lines == (body,)


def line_number(label: str) -> int:
    """The number that a label such as `7` is, or else 0."""
    is_number = label.isascii() and label.isdigit() and len(label) < 10 and label[0] != "0"
    return int(label) if is_number else 0
