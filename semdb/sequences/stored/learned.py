"""`Learned`: all that a model has learned as one value in a context, and the rules that are computed from it."""

from __future__ import annotations

import re
import zlib
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np

from semdb.caching import cached_property
from semdb.errors import SemdbError
from semdb.formats.headings import operator_stem
from semdb.packages import MODEL, case_view, holds_model
from semdb.sequences.conformance.invariants import KINDS, NONE, SOURCE, Invariant, as_rules, value_text
from semdb.sequences.conformance.thresholds import RATE
from semdb.sequences.data.attributes import SPARE, is_spare, without_spare
from semdb.sequences.data.corpus import Corpus, CorpusWithOpenCases, Shard
from semdb.sequences.data.counted import counted_cases
from semdb.sequences.data.log import NO_CASES, Log
from semdb.sequences.predict.fitting import fitted
from semdb.sequences.predict.gate import USUAL, Gate, family_names, is_on_similar_tokens
from semdb.sequences.predict.likeness import CodeLikeness, Likeness
from semdb.sequences.predict.predictor import SequencePredictor
from semdb.sequences.predict.word_likeness import WordLikeness
from semdb.sequences.settings import (
    CASE,
    CASE_OPERATORS,
    COUNT,
    ENCODE,
    EVENT,
    FORMAT,
    LATEST,
    LINE,
    LINE_OPERATORS,
    NAME_TAKEN,
    NODE,
    PART,
    PATTERN,
    PLAIN_OPERATORS,
    THEN,
    TOKEN_ENCODER,
    VERSION,
    WEIGHTS,
    ModelSettings,
    grouping_of,
    line_number,
)
from semdb.sequences.stored import spelling as spell
from semdb.sequences.stored.cases import case_texts, cases_from_state, cases_to_state, line_texts
from semdb.sequences.stored.codes import Codes, codes_of
from semdb.sequences.stored.fingerprints import NO_FINGERPRINTS, Fingerprints
from semdb.sequences.stored.nodes import Nodes
from semdb.sequences.stored.stated import stated_rules
from semdb.sequences.stored.upgrades import OLD_COMMENTS, upgraded_state
from semdb.sequences.stored.weights import FAMILY, FIT, factors_text, fit_text, gate_from_state, gate_to_state
from semdb.sequences.tuning import FEWEST_TO_FIT
from semdb.store.context import Context
from semdb.store.owned import Owned, Spelling
from semdb.store.rules import Named
from semdb.values import escape, fresh, unescape
from semdb.values.vectors import Ints

if TYPE_CHECKING:
    from semdb.sequences.conformance.calibration import Candidates

LEARNER = Named("the learner")  # the origin of the rule that holds a model
MOST_LISTED = 2_000_000  # nodes. Each takes some kilobytes once `similar-input` has indexed it
MOST_VIEWED = 5_000_000  # tokens of plain lines. Each takes some hundred bytes once it is a ket
_ABOUT_A_CASE = "variant", "is-open", "outcome", "start-time", "end-time", "duration"
_ABOUT_AN_OPEN_CASE = "likely-outcome", "time-remaining"
_ABOUT_AN_EVENT = "activity", "case", "time", "wait", "next-activity"
_NEVER_FITTED = USUAL._replace(changed=1.0)

# The comments above each part of a model's file
_ABOVE_LINES = "-- What was learned. A line with no count was learned once."
_ABOVE_NODES = (
    "-- `encode` gives each word a few bits, and each bit is a column of cells. Each distinct start of a line",
    "-- is a node: if the active cells match its `pattern`, its `then` follows. `count` lines began so.",
)
_ABOVE_WEIGHTS = "-- How far each family of rules is trusted. Delete the first rule to have these fitted again."
_ABOVE_CASES = "-- Each case with its times and attributes. The lines above are what is counted."
_STOCK_COMMENTS = _ABOVE_LINES, *_ABOVE_NODES, _ABOVE_WEIGHTS, _ABOVE_CASES, *(f"-- {x}" for x in OLD_COMMENTS)


class Learned(Owned):
    """All that a model has learned: its corpus, its gate and its cases.

    It is the value of one rule, and computes many others, such as `line`, `count` and the invariants. Learning stores
    a new one, so `undo` only has to put the old one back. `Owned` describes the methods that the store calls.
    """

    kind = "sequence model"
    computes = LINE, COUNT, ENCODE, PATTERN, THEN, WEIGHTS, CASE, *KINDS
    depends = FORMAT, ENCODE, PART, SOURCE, *ModelSettings.operators()
    inner = *depends, PATTERN, THEN, WEIGHTS, CASE
    comment = """\
-- A sequence model. Try `the-table`, `step-1 |word>`, `which-sequence |word>` and `why forecast[3] |word>`.
-- Edit a line or a count below, and every answer follows. A rule of your own overrules what was learned:
--   pattern |my rule> => |this> . |that>
--   then |my rule> => 3|next> + |other>"""
    stock_comments = re.compile("|".join(map(re.escape, _STOCK_COMMENTS)))
    value = fresh(str(VERSION))

    def __init__(self, corpus: Corpus, gate: Gate = USUAL, kept_cases: Log = NO_CASES, version: int = VERSION) -> None:
        self.corpus = corpus
        self.gate = gate  # it follows from the rest, so fitting replaces it in place
        self.fingerprints = NO_FINGERPRINTS  # so do these, if the model has an untaught word encoder
        self.kept_cases = kept_cases  # as they were learned; answers rest on `cases`
        self.version = version  # an earlier one only while that release's file is being opened
        self.context: Context | None = None  # whose codes its words were learned by

    @property
    def bulk(self) -> Shard:  # type: ignore[override]
        return self.corpus.main

    # Other versions

    def keep(self, context: Context) -> Learned:
        """Make this the context's model."""
        self.context = context
        context.own(FORMAT, MODEL, self, LEARNER)
        return self

    def placed_in(self, context: Context) -> None:
        if self.context is None:  # as it is for one from a snapshot
            self.context = context

    def plus(self, *changes: Log) -> Learned:
        """The model with these traces learned or, where their counts are below 0, forgotten."""
        changed = sum(change.size() for change in changes)
        gate = self.gate._replace(changed=self.gate.changed + changed)
        successor = self._successor(self.corpus.plus(*changes), gate, self.kept_cases)
        successor.fingerprints = self.fingerprints._replace(changed=self.fingerprints.changed + changed)
        return successor

    def with_cases(self, kept_cases: Log) -> Learned:
        """The model with other cases, and the same corpus. The gate weighs attributes, so it is no longer exact."""
        return self._successor(self.corpus, self.gate._replace(changed=max(self.gate.changed, 1.0)), kept_cases)

    def with_corpus(self, corpus: Corpus) -> Learned:
        """The model with the same variants and counts, numbered otherwise."""
        return self._successor(corpus, self.gate, self.kept_cases)

    def with_gate(self, gate: Gate) -> Learned:
        """The model with another gate."""
        return self._successor(self.corpus, gate, self.kept_cases)

    def _successor(self, corpus: Corpus, gate: Gate, kept_cases: Log) -> Learned:
        self._drop_derived()  # only `undo` will hold this version
        successor = Learned(corpus, gate, kept_cases, self.version)
        successor.context, successor.fingerprints = self.context, self.fingerprints
        return successor

    def _drop_derived(self) -> None:
        for name in vars(self).keys() - {"corpus", "gate", "fingerprints", "kept_cases", "version", "context"}:
            delattr(self, name)

    # Words and tokens

    def learned_as(self, words: list[str]) -> list[str]:
        """The word that each of these is learned as: itself or, with an encoder, the first that had its very code."""
        if self.context is None or self.context.get(PART, TOKEN_ENCODER) is None:
            return words
        codes = codes_of(self.context)
        first_with_code = {tuple(codes.bits(word)): word for word in reversed(self.corpus.vocabulary)}
        return [word and first_with_code.setdefault(tuple(codes.bits(word)), word) for word in words]

    def numbered(self, log: Log) -> Log:
        """A log's traces in this model's tokens. New words are added to the lexicon."""
        lexicon = self.corpus.lexicon
        return log.translated(lexicon.words, lexicon.add(self.learned_as(log.words)))

    def codes(self, context: Context) -> Codes:
        """The bits of its words and the cells of its nodes. An untaught word encoder learns its lines here."""
        stated = codes_of(context)
        if (untaught := stated.untaught) is None:
            return stated

        def build() -> Codes:
            self.fingerprints = self.fingerprints.current(untaught, self.corpus)
            return Codes(context, self.fingerprints.encoder)

        return context.derived(Fingerprints, self.computes, build)

    def likeness(self, context: Context) -> Likeness:
        """How words match its tokens: by their codes if it has an encoder or a written code, or else exactly."""
        return context.derived(Likeness, self.computes, lambda: self._likeness_of(self.corpus, context))

    def _likeness_of(self, corpus: Corpus, context: Context) -> Likeness:
        if not _has_codes(context):
            return Likeness(corpus)
        codes = self.codes(context)
        if codes.word_encoder:
            return WordLikeness(corpus, codes.bits, codes.settings, codes.word_encoder)
        return CodeLikeness(corpus, codes.bits, codes.settings)

    # What is derived from it

    @cached_property
    def variant_rows(self) -> Ints:
        """For each of `kept_cases`, the row of its trace among the variants, or -1."""
        return self.corpus.rows_of(self.kept_cases.with_words(self.learned_as(self.kept_cases.words)))

    @cached_property
    def cases(self) -> Log:
        """The cases that answers rest on, which follow edits of lines and counts. Without details there are none."""
        if not (len(self.kept_cases) and self.kept_cases.has_details):
            return NO_CASES
        return counted_cases(without_spare(self.kept_cases), self.corpus.variants, self.variant_rows)

    @cached_property
    def nodes(self) -> Nodes:
        """The variants as a tree, with a node for each distinct prefix."""
        return Nodes.of(self.corpus.variants)

    @cached_property
    def candidates(self) -> Candidates:
        """What might be its invariants."""
        from semdb.sequences.conformance.calibration import Candidates

        return Candidates(self.corpus.as_log(), self.cases)

    @cached_property
    def families(self) -> dict[str, str]:
        """The name of each family of rules, by the label of its weights."""
        return {FAMILY + escape(name): name for name in family_names(self.cases)}

    def _weights_labels(self, context: Context) -> list[str]:
        """The labels of the `forecast-weights` rules that it lists and writes."""
        named = self.families.items()
        return [FIT, *(label for label, name in named if _has_codes(context) or not is_on_similar_tokens(name))]

    def predictor(self, context: Context) -> SequencePredictor:
        """What predicts next events: from the traces that have ended, and from open cases as far as they go."""

        def build() -> SequencePredictor:
            if not (len(self.cases) or self.kept_cases.is_open.any()):
                return self.predictor_of_ended(context)
            return self._predictor(self._likeness_with_open_cases(context), self.cases, context)

        return context.derived(SequencePredictor, self.computes, build)

    def _likeness_with_open_cases(self, context: Context) -> Likeness:
        def build() -> Likeness:
            open_cases = self.kept_cases.without_details().take(np.flatnonzero(self.kept_cases.is_open)).compact()
            corpus = CorpusWithOpenCases(self.corpus, open_cases.with_words(self.learned_as(open_cases.words)))
            return self._likeness_of(corpus, context)

        if not self.kept_cases.is_open.any():
            return self.likeness(context)
        return context.derived(CorpusWithOpenCases, self.computes, build)

    def predictor_of_ended(self, context: Context) -> SequencePredictor:
        """The predictor for scoring, which goes by events alone. With open cases, a stuck one would look normal."""
        key = SequencePredictor, "ended"
        return context.derived(key, self.computes, lambda: self._predictor(self.likeness(context), NO_CASES, context))

    def _predictor(self, likeness: Likeness, cases: Log, context: Context) -> SequencePredictor:
        self._fit_if_stale(context)
        return SequencePredictor(likeness, self.gate, stated_rules(context), cases)

    def name(self, context: Context) -> str:
        """A name for its context in a file, after what it learned, so that two models can be loaded side by side."""
        variants = self.corpus.variants
        counts_as_odd_numbers = variants.counts.astype(np.float64).view(np.uint64) | np.uint64(1)
        learned = int((variants.hashes() * counts_as_odd_numbers).sum())
        return f"sequence model {zlib.crc32(ascii((learned, context.get(PART, TOKEN_ENCODER))).encode()):08x}"

    # Fitting

    def fit(self, context: Context) -> None:
        """Fit the gate if anything at all has changed, so that a file saved next depends on the data alone."""
        if self.fingerprints.changed and self.fingerprints.encoder:
            self.fingerprints = NO_FINGERPRINTS
            context.drop_indexes()
        if self.gate.changed:
            self.gate = _NEVER_FITTED
            context.drop_indexes()  # a predictor may hold the old gate
        self._fit_if_stale(context)

    def _fit_if_stale(self, context: Context) -> None:
        """Fit the gate if much has changed. This is the only place where a model trains."""
        with_open_cases = partial(self._likeness_with_open_cases, context)
        self.gate = fitted(self.gate, self.likeness(context), self.cases, with_open_cases)

    def _has_weights(self) -> bool:
        """Whether the gate, once fitted, has factors of its own. Only those are rules."""
        return self.corpus.size >= FEWEST_TO_FIT if self.gate.is_stale else self.gate.fitted_to > 0

    # Views of its cases

    @cached_property
    def attribute_operators(self) -> dict[str, str]:
        return attribute_operators(without_spare(self.kept_cases).attributes)

    @cached_property
    def viewed(self) -> tuple[str, ...]:
        attributes = self.attribute_operators
        if len(self.kept_cases):
            return *CASE_OPERATORS, *self.line_operators, *attributes, *(LATEST + op for op in attributes)
        return *PLAIN_OPERATORS, *self.line_operators

    @property
    def line_operators(self) -> tuple[str, ...]:
        """The further operators that its events have if they are the lines of a raw log."""
        return LINE_OPERATORS if self.context is not None and any(grouping_of(self.context)) else ()

    @cached_property
    def viewed_cases(self) -> Log:
        """The cases that are kets. Plain lines are among them, as `line 7` and, if learned again, `line 7 (2)`."""
        if len(self.cases):
            return self.cases
        if not len(self.kept_cases) and self.corpus.size > MOST_VIEWED:
            raise SemdbError(f"this model's lines are too many to be cases, as the limit is {MOST_VIEWED:,} tokens")
        cases = counted_cases(self.kept_cases, self.corpus.variants, self.variant_rows, MOST_VIEWED)
        return cases if len(cases) else self.kept_cases

    def view(self, context: Context, op: str) -> Owned:
        return case_view(context, op)

    def views_about(self, context: Context, label: str) -> list[str]:
        if label.startswith(EVENT):
            ops = list(_ABOUT_AN_EVENT)
        elif label in self._case_rows or label.startswith("line "):
            is_open = label in self._case_rows and self.kept_cases.is_open[self._case_rows[label]]
            ops = [*_ABOUT_A_CASE, *(_ABOUT_AN_OPEN_CASE if is_open else ())]
        else:
            return []
        return [op for op in (*ops, *self.attribute_operators) if op in self.viewed and label in context.table(op)]

    def viewed_values(self) -> Iterable[str]:
        attributes = without_spare(self.kept_cases).attributes.values()
        return map(escape, filter(None, chain(self.kept_cases.words, *(values for values, _ in attributes))))

    def why_not_viewed(self, op: str) -> str | None:
        spare = [name.removeprefix(SPARE) for name in self.kept_cases.attributes if is_spare(name)]
        if op not in attribute_operators(spare):
            return None
        return "the model stores that column but does not use it; learn the log with --attribute for each one you need"

    # The computed rules

    def row_of(self, label: str) -> int | None:
        """The row of `|7>` among the lines, or of `|node: 7>` among the nodes."""
        number = line_number(label.removeprefix(NODE))
        if not number:
            return None
        if label.startswith(NODE):
            return number - 1 if number <= len(self.nodes.counts) else None
        numbers = self.corpus.variants.numbers
        row = int(numbers.searchsorted(np.int32(number)))
        return row if row < len(numbers) and numbers[row] == number else None

    @cached_property
    def _case_rows(self) -> dict[str, int]:
        return {escape(name): row for row, name in enumerate(self.kept_cases.names)}

    @cached_property
    def _invariants(self) -> dict[tuple[str, str], list[Invariant]]:
        return as_rules(self.candidates.invariants(RATE))

    def _invariant_rules(self, context: Context) -> dict[tuple[str, str], list[Invariant]]:
        """The mined invariants by their rule's operator and label, unless the context takes only written ones."""
        return {} if context.get(SOURCE, MODEL) else self._invariants

    def holds(self, context: Context, op: str, label: str) -> bool:
        if op == CASE:
            return label in self._case_rows
        if op in KINDS:
            is_subject = label == "*" or self.corpus.knows(unescape(label))  # so that most labels need no mining
            return is_subject and (op, label) in self._invariant_rules(context)
        if op == ENCODE:
            return self.corpus.knows(unescape(label))
        if op == WEIGHTS:
            return label in self._weights_labels(context) and self._has_weights()
        operators = (PATTERN, THEN, COUNT) if label.startswith(NODE) else (LINE, COUNT)
        return op in operators and self.row_of(label) is not None

    def compute(self, context: Context, op: str, label: str) -> str:
        if op == CASE:
            return next(case_texts(self.kept_cases.take([self._case_rows[label]])))
        if op in KINDS:
            return value_text(self._invariants[op, label])
        if op == ENCODE:
            return spell.code_text(self.codes(context), unescape(label))
        if op == WEIGHTS:
            self._fit_if_stale(context)
            return self._weights_text(label)
        row = self.row_of(label)
        assert row is not None, "the store asks `holds` first"
        if op == LINE:
            return spell.line_text(self.corpus.variants, row)
        if op == COUNT:
            counts = self.nodes.counts if label.startswith(NODE) else self.corpus.variants.counts
            return spell.count_text(counts.item(row))
        cells_text = spell.pattern_text if op == PATTERN else spell.then_text
        return cells_text(self.nodes, self.corpus.lexicon.words, self.codes(context), row)

    def _weights_text(self, label: str) -> str:
        return fit_text(self.gate) if label == FIT else factors_text(self.gate, self.families[label])

    def labels(self, context: Context, op: str, spelling: Spelling = "both") -> list[str]:
        if op == WEIGHTS:
            return self._weights_labels(context) if self._has_weights() else []
        if op == CASE:
            return list(self._case_rows)
        if op in KINDS:  # they are never saved, or they would no longer follow what is learned
            heads = self._invariant_rules(context) if spelling == "both" else {}
            return [label for kind, label in heads if kind == op]
        if op == ENCODE:
            return [] if spelling == "short" else list(map(escape, self.corpus.vocabulary))
        labels: list[str] = []
        if op in (LINE, COUNT):
            numbers, counts = self.corpus.variants.numbers, self.corpus.variants.counts
            if op == COUNT and spelling == "short":
                numbers = numbers[counts != 1]
            labels += map(str, numbers.tolist())
        if op != LINE and spelling != "short":
            self.check_nodes_can_be_listed(op)
            labels += (f"{NODE}{number}" for number in range(1, len(self.nodes.counts) + 1))
        return labels

    def check_nodes_can_be_listed(self, op: str) -> None:
        """Refuse to go through all the nodes of a very large model."""
        is_far_too_large = len(self.corpus.main.variants.tokens) > 4 * MOST_LISTED  # even to count its nodes
        if is_far_too_large or len(self.nodes.counts) > MOST_LISTED:
            raise SemdbError(
                f"this model is too large to go through all its {op} rules, as the limit is {MOST_LISTED:,} nodes; "
                "recall, step-k and forecast need no such search"
            )

    def unlearn(self, context: Context, op: str, label: str) -> None:
        if op == WEIGHTS:
            self.with_gate(_NEVER_FITTED).keep(context)
        elif op in KINDS:
            context.learn(op, label, fresh(NONE), LEARNER)
        elif op == CASE:
            others = np.delete(np.arange(len(self.kept_cases)), self._case_rows[label])
            self.with_cases(self.kept_cases.take(others).tidy()).keep(context)
        elif op in (LINE, COUNT) and not label.startswith(NODE):
            line = self.corpus.variants.take(np.array([self.row_of(label)]))
            new_count = 1 if op == COUNT else 0  # a line with no count was learned once
            self.plus(line.with_counts(new_count - line.counts)).keep(context)
        else:
            way_out = f"unlearn a {LINE}, or set a {COUNT} to 0"
            raise SemdbError(f"{op} |{label}> is computed from the model's lines, so it cannot be unlearned; {way_out}")

    # Files

    def text(self, context: Context, spelling: Spelling) -> Iterator[str]:
        if spelling != "derived" and len(self.corpus.variants):
            yield from ["", _ABOVE_LINES]
            yield from spell.line_rules(self.corpus.variants)
        parts = [self._node_rules(context, spelling), self._weight_rules(context, spelling), self._case_rules(spelling)]
        for part in reversed(parts) if spelling == "both" else parts:  # a dump is read from the top, so codes come last
            yield from part

    def _node_rules(self, context: Context, spelling: Spelling) -> Iterator[str]:
        if spelling != "short":
            yield from ["", *_ABOVE_NODES]
            for label in self.labels(context, ENCODE):
                if label not in context.table(ENCODE).slots:
                    yield f"{ENCODE} |{label}> => {self.compute(context, ENCODE, label)}"
            words, by_parent = self.corpus.lexicon.words, spelling == "derived"
            yield from spell.node_rules(self.nodes, words, self.codes(context), by_parent)

    def _weight_rules(self, context: Context, spelling: Spelling) -> Iterator[str]:
        if spelling == "both":  # a dump is an answer, and shows what each rule would
            self._fit_if_stale(context)
        if self.gate.fitted_to:
            yield from ["", _ABOVE_WEIGHTS]
            for label in self._weights_labels(context):
                yield f"{WEIGHTS} |{label}> => {self._weights_text(label)}"

    def _case_rules(self, spelling: Spelling) -> Iterator[str]:
        if len(self.kept_cases):
            yield from ["", _ABOVE_CASES]
            numbers = self._lines_of_cases() if spelling == "short" else None
            texts = case_texts(self.kept_cases) if numbers is None else line_texts(numbers)
            for label, text in zip(self._case_rows, texts, strict=True):
                yield f"{CASE} |{label}> => {text}"

    def to_state(self, context: Context, label: str) -> Any:
        cases = cases_to_state(self.kept_cases, self._lines_of_cases())
        fitted_parts = gate_to_state(self.gate) | self.fingerprints.to_state()
        return {"version": VERSION, **fitted_parts, "cases": cases, **self.corpus.to_state()}

    def _lines_of_cases(self) -> Ints | None:
        """The line number of each kept case, if those say all that there is to say of them."""
        cases = self.kept_cases
        if cases.has_details or not len(cases) or cases.statuses.any() or self.learned_as(cases.words) != cases.words:
            return None
        return self.corpus.variants.numbers[self.variant_rows] if self.variant_rows.min() >= 0 else None


def _has_codes(context: Context) -> bool:
    """Whether words match by their codes, as they do with an encoder or a written code."""
    return holds_model(context) and bool(context.get(PART, TOKEN_ENCODER) or context.table(ENCODE).slots)


def from_state(state: Any) -> Learned:
    """The model in a snapshot of any version. A ValueError means that its arrays do not agree."""
    state = upgraded_state(state)
    corpus = Corpus.from_state(state)
    learned = Learned(corpus, gate_from_state(state), cases_from_state(state["cases"], corpus), state["version"])
    learned.fingerprints = Fingerprints.from_state(state, corpus)
    return learned


def attribute_operators(names: Iterable[str]) -> dict[str, str]:
    """The name of each attribute, by the operator that gives it. Such a name never hides one of the model's own."""
    taken, named = {*CASE_OPERATORS, *Learned.computes, *Learned.depends}, {}
    for position, name in enumerate(names, 1):
        op = operator_stem(name, position)
        while not taken.isdisjoint((op, LATEST + op)):
            op += NAME_TAKEN
        taken |= {op, LATEST + op}
        named[op] = name
    return named
