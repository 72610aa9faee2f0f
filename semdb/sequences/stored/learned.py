"""A model in a context: its lines and gate as one owned value, and the rules that are computed from them."""

import re
import zlib
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from semdb.errors import SemdbError
from semdb.packages import MODEL, holds_model
from semdb.sequences import tuning
from semdb.sequences.conformance.invariants import KINDS, NONE, SOURCE, Invariant, as_rules, value_text
from semdb.sequences.conformance.thresholds import RATE
from semdb.sequences.data.corpus import Corpus, Shard
from semdb.sequences.data.lexicon import Lexicon
from semdb.sequences.data.log import NO_CASES, Log
from semdb.sequences.predict.fitting import fitted
from semdb.sequences.predict.gate import FACTORS, USUAL, Gate, family_names
from semdb.sequences.predict.likeness import CodeLikeness, Likeness
from semdb.sequences.predict.predictor import SequencePredictor
from semdb.sequences.settings import (
    CASE,
    COUNT,
    ENCODE,
    FORMAT,
    LINE,
    NODE,
    PART,
    PATTERN,
    START,
    THEN,
    TOKEN_ENCODER,
    VERSION,
    WEIGHTS,
    ModelSettings,
)
from semdb.sequences.stored.cases import case_texts, cases_from_state, cases_to_state
from semdb.sequences.stored.codes import codes_of
from semdb.sequences.stored.nodes import Nodes
from semdb.sequences.stored.stated import stated_rules
from semdb.store.context import Context
from semdb.store.owned import Owned, Spelling
from semdb.store.rules import Named, Origin
from semdb.values import escape, fresh, unescape
from semdb.values.numbers import exact_form
from semdb.values.printing import element_text

if TYPE_CHECKING:
    from semdb.sequences.conformance.calibration import Candidates

FIT, FAMILY = "sequence: forecast", "family: "  # the subjects of the gate's rules
LEARNER = Named("the learner")
MOST_LISTED = 2_000_000  # nodes. Each takes some kilobytes once `similar-input` has indexed it
_WORDS_SHOWN = 8
_FAMILIES_OF_VERSION_2 = (  # its snapshots did not name them
    "anything, last 1, last 2, last 3, last 4, last 5, last 6, last 8, last 12, whole, x_, x__, x___, x____, x_x, xx_, "
    "x__x, set of 2, set of 3, set of 5, set of 128, own 0, own 1, own 2"
).split(", ")


class Learned(Owned):
    """All that a model has learned: its corpus, its gate and its cases.

    It is the value of one rule, and computes many others, such as `line`, `count` and the invariants. Learning stores
    a new one, so `undo` only has to put the old one back. `Owned` describes the methods that the store calls.
    """

    kind = "sequence model"
    computes = LINE, COUNT, ENCODE, PATTERN, THEN, WEIGHTS, CASE, *KINDS
    depends = FORMAT, ENCODE, PART, SOURCE, *ModelSettings.operators()
    comment = """\
-- A sequence model. Try `the-table`, `step-1 |word>`, `which-sequence |word>` and `why forecast[3] |word>`.
-- Edit a line or a count below, and every answer follows. A rule of your own overrules what was learned:
--   pattern |my rule> => |this> . |that>
--   then |my rule> => 3|next> + |other>"""
    stock_comments = re.compile(
        r"-- (?:Sequences as if-then|Each distinct start|one cell in each|Try `the-table`"
        r"|`wake` finds|This encoder gives"
        r"|`encode` gives|is a node:|What was learned\.|How far each family|Each case with)"
    )
    value = fresh(str(VERSION))

    def __init__(self, corpus: Corpus, gate: Gate = USUAL, cases: Log = NO_CASES) -> None:
        self.cases = cases
        self.corpus, self.gate = corpus, gate  # the gate follows from the corpus, so `fit` may replace it

    @property
    def bulk(self) -> Shard:  # type: ignore[override]
        return self.corpus.main

    @cached_property
    def nodes(self) -> Nodes:
        """The variants as a tree, with a node for each distinct prefix."""
        return Nodes.of(self.corpus.variants)

    def keep(self, context: Context, origin: Origin = LEARNER) -> "Learned":
        """Make this the context's model."""
        context.own(FORMAT, MODEL, self, origin)
        return self

    def plus(self, *changes: Log) -> "Learned":
        """The model with these changes to its corpus."""
        for derived in ("nodes", "candidates", "_invariants", "_case_rows"):  # only `undo` will hold this version
            vars(self).pop(derived, None)
        changed = sum(lines.size() for lines in changes)
        return Learned(self.corpus.plus(*changes), self.gate._replace(changed=self.gate.changed + changed), self.cases)

    def with_cases(self, cases: Log) -> "Learned":
        """The model with other cases, and the same corpus."""
        return Learned(self.corpus, self.gate, cases)

    @cached_property
    def candidates(self) -> "Candidates":
        """What might be its invariants."""
        from semdb.sequences.conformance.calibration import Candidates

        return Candidates(self.corpus.as_log(), self.cases)

    @cached_property
    def _invariants(self) -> dict[tuple[str, str], list[Invariant]]:
        return as_rules(self.candidates.invariants(RATE))

    def _rules_of_invariants(self, context: Context) -> dict[tuple[str, str], list[Invariant]]:
        return {} if context.get(SOURCE, MODEL) else self._invariants

    @cached_property
    def _case_rows(self) -> dict[str, int]:
        return {escape(name): row for row, name in enumerate(self.cases.names)}

    def learned_as(self, context: Context, words: list[str]) -> list[str]:
        """No rule could tell two words of one code apart, so the first that was learned stands for both."""
        if not (codes := codes_of(context)).encoder:
            return words
        owners = {tuple(codes.bits(word)): word for word in reversed(self.corpus.vocabulary)}
        return [word and owners.setdefault(tuple(codes.bits(word)), word) for word in words]

    def numbered(self, context: Context, log: Log) -> Log:
        """A log's traces in this model's tokens. New words are added to the lexicon."""
        return log.translated(self.corpus.lexicon.words, self.corpus.lexicon.add(self.learned_as(context, log.words)))

    def likeness(self, context: Context) -> Likeness:
        """How words match its tokens: by their codes if it has an encoder or a written code, or else exactly."""

        def build() -> Likeness:
            is_coded = holds_model(context) and (context.get(PART, TOKEN_ENCODER) or context.table(ENCODE).slots)
            if not is_coded:
                return Likeness(self.corpus)
            codes = codes_of(context)
            return CodeLikeness(self.corpus, codes.bits, codes.settings)

        return context.derived(Likeness, self.computes, build)

    def fit(self, context: Context) -> None:
        """Fit the gate to the corpus, if it is stale. This is the only place where a model trains.

        Whatever answers from the gate calls this first, and so does whoever is about to save. `to_state` and `text`
        only write the gate as it stands, with how stale it is.
        """
        self.gate = fitted(self.gate, self.likeness(context), self.cases)

    @cached_property
    def families(self) -> dict[str, str]:
        """The name of each family of rules, by the label of its weights."""
        return {FAMILY + escape(name): name for name in family_names(self.cases)}

    def _has_weights(self) -> bool:
        """Whether the gate, once `fit` has run, has factors of its own. Only those are rules."""
        return self.corpus.size >= tuning.FEWEST_TO_FIT if self.gate.is_stale else self.gate.fitted_to > 0

    def predictor(self, context: Context) -> SequencePredictor:
        """The predictor of this corpus, with a fitted gate and the context's stated rules."""

        def build() -> SequencePredictor:
            self.fit(context)
            return SequencePredictor(self.likeness(context), self.gate, stated_rules(context), self.cases)

        return context.derived(SequencePredictor, self.computes, build)

    def name(self, context: Context) -> str:
        """After what it learned, so that two models can be loaded side by side. A large one's last part will do."""
        lines = self.corpus.variants if len(self.corpus.main.variants.tokens) < 1 << 20 else self.corpus.main.variants
        about = self.corpus.vocabulary[-1000:], self.corpus.size, context.get(PART, TOKEN_ENCODER)
        last = lines.tokens[-1 << 20 :].astype("<i4").tobytes() + lines.counts[-1 << 16 :].astype("<f8").tobytes()
        return f"sequence model {zlib.crc32(last + ascii(about).encode()):08x}"

    def to_state(self, context: Context, label: str) -> Any:
        factors, fitted_to, changed = self.gate
        gate = {"families": list(factors), "gate": [np.array(list(factors.values()), float), fitted_to, changed]}
        return {**gate, "cases": cases_to_state(self.cases), **self.corpus.to_state()}

    def row_of(self, label: str) -> int | None:
        """The row of `|7>` among the lines, or of `|node: 7>` among the nodes."""
        digits = label.removeprefix(NODE)
        if not (number := line_number(digits)):
            return None
        if digits != label:
            return number - 1 if number <= len(self.nodes.counts) else None
        row = int((numbers := self.corpus.variants.numbers).searchsorted(np.int32(number)))
        return row if row < len(numbers) and numbers[row] == number else None

    def holds(self, context: Context, op: str, label: str) -> bool:
        if op == CASE:
            return label in self._case_rows
        if op in KINDS:
            is_subject = label == "*" or self.corpus.knows(unescape(label))
            return is_subject and (op, label) in self._rules_of_invariants(context)
        if op == ENCODE:
            return self.corpus.knows(unescape(label))
        if op == WEIGHTS:
            return (label == FIT or label in self.families) and self._has_weights()
        return (op == COUNT or label.startswith(NODE) != (op == LINE)) and self.row_of(label) is not None

    def compute(self, context: Context, op: str, label: str) -> str:
        words = self.corpus.lexicon.words
        if op == CASE:
            return next(case_texts(self.cases.take([self._case_rows[label]])))
        if op in KINDS:
            return value_text(self._invariants[op, label])
        if op == ENCODE:
            return " + ".join(f"|{bit}>" for bit in codes_of(context).computed_bits(unescape(label)))
        if op == WEIGHTS:
            self.fit(context)
            return self._weights_text(label)
        row = self.row_of(label) or 0
        if op == LINE:
            return " . ".join(f"|{escape(words[token])}>" for token in self.corpus.variants.trace(row))
        if op == COUNT:
            return f"|{exact_form((self.nodes if label.startswith(NODE) else self.corpus.variants).counts.item(row))}>"
        if op == PATTERN and (row := self.nodes.parents.item(row)) < 0:
            return f"|{START}>"
        codes = codes_of(context)
        return " + ".join(map("|{}: {}>".format, codes.bits(words[self.nodes.tokens[row]]), codes.cells(row + 1)))

    def _weights_text(self, label: str) -> str:
        _, fitted_to, changed = self.gate
        if label == FIT:
            return element_text({"tokens": fitted_to, "changed": changed}, exact=True)
        named = dict(zip(FACTORS, self.gate.rows([self.families[label]])[0].tolist(), strict=True))
        return element_text({name: c for name, c in named.items() if c or name == FACTORS[0]}, exact=True)

    def labels(self, context: Context, op: str, spelling: Spelling = "both") -> list[str]:
        if op == WEIGHTS:
            return [FIT, *self.families] if self._has_weights() else []
        if op == CASE:
            return list(self._case_rows)
        if op in KINDS:  # they are never saved, or they would no longer follow what is learned
            heads = self._rules_of_invariants(context) if spelling == "both" else {}
            return [label for kind, label in heads if kind == op]
        labels: list[str] = []
        if op in (LINE, COUNT):
            numbers, counts = self.corpus.variants.numbers, self.corpus.variants.counts
            labels += map(str, (numbers[counts != 1] if (op, spelling) == (COUNT, "short") else numbers).tolist())
        if op == ENCODE and spelling != "short":
            labels += map(escape, self.corpus.vocabulary)
        if op in (PATTERN, THEN, COUNT) and spelling != "short":
            if len(self.corpus.main.variants.tokens) > 4 * MOST_LISTED or len(self.nodes.counts) > MOST_LISTED:
                raise SemdbError(
                    f"this model is too large to go through all its {op} rules, as the limit is {MOST_LISTED:,} nodes; "
                    "recall, step-k and forecast need no such search"
                )
            labels += (f"{NODE}{number}" for number in range(1, len(self.nodes.counts) + 1))
        return labels

    def text(self, context: Context, spelling: Spelling) -> Iterator[str]:
        lines, labels = self.corpus.variants, list(map(escape, self.corpus.lexicon.words))
        if spelling != "derived" and len(lines):
            yield from ["", "-- What was learned. A line with no count was learned once."]
            for number, count, (start, end) in zip(
                lines.numbers.data, lines.counts.data, pairwise(lines.starts.data), strict=True
            ):
                words = "> . |".join([labels[token] for token in lines.tokens.data[start : end - 1]])
                yield f"{LINE} |{number}> => |{words}>"
                if count != 1:
                    yield f"{COUNT} |{number}> => |{exact_form(count)}>"
        if spelling != "short":
            yield from self._node_text(context, labels, by_parent=spelling == "derived")
        if spelling == "both":  # a dump is an answer, and shows what each rule would
            self.fit(context)
        if self.gate.fitted_to:
            yield from [
                "",
                "-- How far each family of rules is trusted. Delete the first rule to have these fitted again.",
            ]
            yield from (f"{WEIGHTS} |{label}> => {self._weights_text(label)}" for label in (FIT, *self.families))
        if self.cases.names:
            yield from ["", "-- Each case with its times and attributes. The lines above are what is counted."]
            yield from (
                f"{CASE} |{label}> => {text}"
                for label, text in zip(self._case_rows, case_texts(self.cases), strict=True)
            )

    def _node_text(self, context: Context, labels: list[str], by_parent: bool) -> Iterator[str]:
        yield from [
            "",
            "-- `encode` gives each word a few bits, and each bit is a column of cells. Each distinct start of a line",
            "-- is a node: if the active cells match its `pattern`, its `then` follows. `count` lines began so.",
        ]
        for label in self.labels(context, ENCODE):
            if label not in context.table(ENCODE).slots:
                yield f"{ENCODE} |{label}> => {self.compute(context, ENCODE, label)}"
        parents, tokens = self.nodes.parents.data, self.nodes.tokens.data
        for row, parent in enumerate(parents):
            label, words, node = f"{NODE}{row + 1}", list[str](), row
            while node >= 0 and len(words) < _WORDS_SHOWN:
                words, node = [labels[tokens[node]], *words], parents[node]
            yield from ["", " ".join(["-- ..." if node >= 0 else "--", *words])]
            for op in (PATTERN, THEN, COUNT):
                is_copy = op == PATTERN and by_parent and parent >= 0
                value = f"{THEN} |{NODE}{parent + 1}>" if is_copy else self.compute(context, op, label)
                yield f"{op} |{label}> => {value}"

    def unlearn(self, context: Context, op: str, label: str) -> None:
        if op == WEIGHTS:
            Learned(self.corpus, USUAL._replace(changed=self.corpus.size), self.cases).keep(context)
        elif op in KINDS:
            context.learn(op, label, fresh(NONE), LEARNER)
        elif op == CASE:
            others = np.delete(np.arange(len(self.cases.names)), self._case_rows[label])
            self.with_cases(self.cases.take(others)).keep(context)
        elif op in (LINE, COUNT) and not label.startswith(NODE):
            line = self.corpus.variants.take(np.array([self.row_of(label)]))
            self.plus(line.with_counts((op == COUNT) - line.counts)).keep(context)
        else:
            way_out = f"unlearn a {LINE}, or set a {COUNT} to 0"
            raise SemdbError(f"{op} |{label}> is computed from the model's lines, so it cannot be unlearned; {way_out}")


def line_number(label: str) -> int:
    """The number that a label such as `7` is, or else 0."""
    return int(label) if label.isascii() and label.isdigit() and len(label) < 10 and label[0] != "0" else 0


def from_state(state: Any) -> Learned:
    """The model in a snapshot of any version. A ValueError means that its arrays do not agree."""
    if "nodes" in state:  # of a version 1 snapshot
        nodes = Nodes(state["nodes"]["parent"], state["nodes"]["token"] + 1, state["nodes"]["count"])
        if (nodes.parents >= np.arange(len(nodes.parents))).any() or nodes.tokens.max() > len(state["labels"]):
            raise ValueError
        lexicon = Lexicon(["", *map(unescape, state["labels"])])
        return Learned(Corpus.empty(lexicon)).plus(nodes.variants(lexicon.words))
    factors, fitted_to, changed = state["gate"]
    families = state.get("families", _FAMILIES_OF_VERSION_2)
    rows = np.array(factors, float).reshape(len(families), len(FACTORS))
    gate = Gate(dict(zip(families, rows, strict=True)), fitted_to, changed)
    return Learned(Corpus.from_state(state), gate, cases_from_state(state["cases"]) if "cases" in state else NO_CASES)
