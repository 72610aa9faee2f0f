"""`SequenceModel`: learns sequences in one pass, as rules that the engine can run and people can read."""

from __future__ import annotations

import copy
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from itertools import compress, islice
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from semdb.database import Database
from semdb.errors import SemdbError, UnreadableToken, counted
from semdb.files import PathLike, is_frame
from semdb.formats import by_suffix
from semdb.packages import MODEL, holds_model
from semdb.sequences import updates
from semdb.sequences.answers import Question, as_frame, ids_in, prediction_rows, verdict_row
from semdb.sequences.cases import Cases
from semdb.sequences.codes import checked_encoder, codes_of
from semdb.sequences.corpus import NeverLearned
from semdb.sequences.edits import learned_of
from semdb.sequences.invariants import Invariant, check_rate, in_force
from semdb.sequences.learned import Learned
from semdb.sequences.lines import Batch
from semdb.sequences.predictor import SequencePredictor
from semdb.sequences.reading import KEYWORDS, Known, Sequences, read_sequences
from semdb.sequences.recall import recall, step_headings, step_table
from semdb.sequences.settings import SESSION, TOKEN_ENCODER, WINDOW, ModelSettings
from semdb.sequences.stated import copy_stated_rules, stated_rules
from semdb.sequences.tokens import Tokens, check_count, words_of
from semdb.store.context import Context
from semdb.tabular.durations import seconds_of
from semdb.values import Sequence, Superposition, Table, escape, fresh, unescape
from semdb.values.labels import printable
from semdb.values.records import Source
from semdb.values.sequence import single
from semdb.values.superposition import adopt

if TYPE_CHECKING:  # each is imported where it is used, so that a command starts with only what it needs
    from semdb.htm import Encoder
    from semdb.sequences.evaluation import Evaluation
    from semdb.sequences.explanation import Explanation
    from semdb.sequences.live import LiveScorer
    from semdb.sequences.outlook import Outlook, Past
    from semdb.sequences.scoring import Scorer, Verdict

_MOST_STEPS = 1_000_000
Many = Iterable[Tokens] | Batch | Sequences


class SequenceModel:
    """The model is the current context of `database`. It can be pickled and copied.

    With an `encoder`, or settings for one such as "number 5", tokens match by the overlap of their codes.
    """

    def __init__(
        self,
        on_bits: int = 40,
        total_bits: int = 65536,
        column_size: int = 10,
        threshold: float = 0.5,
        seed: int | None = 0,
        steps: int = 7,
        encoder: Encoder | str | Mapping[str, Any] | None = None,
    ) -> None:
        seed = int.from_bytes(os.urandom(4)) if seed is None else seed
        settings = ModelSettings(on_bits, total_bits, column_size, threshold, seed, steps).checked()
        self.database = database = Database(seed=int(seed))
        database.run("|context> => |context: sequence model>")
        if encoder is not None:
            encoder = _as_encoder(encoder)
            settings = settings.for_codes(encoder.on_bits, encoder.size)
            database.add_part(TOKEN_ENCODER, encoder)
        database.run(settings.rules(with_encoder=encoder is not None), "the model's rules")
        database.engine.store.history.clear()

    @classmethod
    def of(cls, database: Database) -> Self:
        """The model in a database's current context. Learning changes that database."""
        if not holds_model(database.engine.context):
            raise SemdbError(f"the context '{database.engine.context.name}' holds no sequence model")
        model = cls.__new__(cls)
        model.database = database
        return model

    @classmethod
    def load(cls, path: PathLike) -> Self:
        database = Database(seed=0)
        database.load(path)
        if not holds_model(database.engine.context):
            raise SemdbError(f"{path} is not a sequence model; `semdb learn DATA -o MODEL` makes one")
        try:
            ModelSettings.of(database.engine.context)
        except SemdbError as error:
            raise SemdbError(f"{path}: {error}") from None
        database.engine.store.history.clear()
        return cls.of(database)

    def __getstate__(self) -> Any:
        from semdb.formats import snapshot

        return snapshot.to_state(self.database.engine.store.contexts, self._context)

    def __setstate__(self, state: Any) -> None:
        from semdb.formats import snapshot

        self.database = Database(seed=0)
        with self.database.transaction():
            snapshot.restore(self.database.engine, state, "the copied model")
        self.database.engine.store.history.clear()

    def __repr__(self) -> str:
        corpus, cases = self.learned.corpus, self.learned.cases
        about = [
            counted(round(corpus.frequencies[0]), "sequence"),
            f"{counted(round(corpus.size), 'token')} of {counted(len(corpus.vocabulary), 'kind')}",
        ]
        about += ["times"] * bool(cases.names and not np.isnan(cases.times).all()) + list(
            map(printable, cases.attributes)
        )
        about += [f"{cases.is_open.sum():,} still open"] * bool(cases.is_open.any())
        return f"<SequenceModel: {', '.join(about)}>"

    def _repr_html_(self) -> str:
        import html

        return (
            f"<p>{html.escape(repr(self)[1:-1])}</p>{self.rules(10)._repr_html_() if self.learned.corpus.size else ''}"
        )

    @property
    def _context(self) -> Context:
        return self.database.engine.store.context

    @property
    def learned(self) -> Learned:
        """The lines as they stand, with their index and nodes."""
        return learned_of(self._context)

    @property
    def predictor(self) -> SequencePredictor:
        return learned_of(context := self._context).predictor(context)

    @property
    def settings(self) -> ModelSettings:
        return ModelSettings.of(self._context)

    @property
    def encoder(self) -> Encoder | None:
        """A copy of the encoder, if the model has one."""
        return copy.copy(codes_of(self._context).encoder)

    @property
    def vocabulary(self) -> list[str]:
        """The tokens, in the order first learned."""
        return list(self.learned.corpus.vocabulary)

    def save(self, path: PathLike, nodes: bool = False) -> None:
        """Write readable rules, or a snapshot if the name ends in `.semdb`. With `nodes`, write every node's rules."""
        check_model_file(path, nodes)
        model, others = self._context, self.database.engine.store.contexts.items()
        contexts = {name: other for name, other in others if other is not model and other.has_knowledge()}
        self.database.files.save(
            path, contexts | {self.learned.name(model): model}, None, "derived" if nodes else "short"
        )

    def learn(self, tokens: Tokens, **columns: Any) -> None:
        """Learn one sequence: a list of tokens, or text to be split at white space. Or a data frame of events."""
        self.learn_many(self._frame(tokens, columns) or [tokens])

    def _frame(self, given: Any, columns: dict[str, Any]) -> Sequences | None:
        if not is_frame(given) and not columns:
            return None
        if wrong := [name for name in columns if name not in KEYWORDS or not is_frame(given)]:
            raise SemdbError(f"'{wrong[0]}' is no option here; a data frame takes case, event, time and attribute")
        return read_sequences(given, known=self.known, **columns)

    def _words(self, prefix: Tokens) -> list[str]:
        """Text that is a learned token, or such tokens with commas, is not split at its spaces."""
        if isinstance(prefix, str) and " " in prefix.strip():
            knows = self.learned.corpus.knows
            if knows(prefix) or (", " in prefix and all(map(knows, prefix.split(", ")))):
                return [prefix] if knows(prefix) else prefix.split(", ")
        return words_of(prefix)

    def learn_many(self, lines: Many, finished: bool = False) -> None:
        """Learn all of these sequences or, if one is at fault, none. A data frame is read as an event log.

        A log's cases go on from those of the same names. One that looks open waits until it ends, unless `finished`.
        """
        with self._given(lines, "learn") as found, self.database.engine.store.transaction():
            for op, text in zip((SESSION, WINDOW), found.log or (), strict=False):
                if text:
                    self.database.engine.learn(op, MODEL, fresh(escape(text)))
            if found.cases:
                is_window = bool(found.log and found.log.window)
                continuing = not (found.log and str(found.log.window).isdecimal())  # each file has its lines 1 to 100
                self._update(updates.plus(self.learned.cases, found.cases, finished or is_window, continuing))
            elif len((new := self.learned.numbered(self._context, found.batch).without_empty()).counts):
                self.learned.plus(new).keep(self._context)

    def _update(self, update: updates.Update) -> None:
        learned = self.learned
        gone = learned.corpus.to_forget(
            self._as_learned(update.gone.batch), if_learned=True
        )  # its line may have been edited
        added = learned.numbered(self._context, update.added.batch.compact().as_first_met())
        learned.plus(gone, added).with_cases(update.cases).keep(self._context)

    def _as_learned(self, batch: Batch) -> Batch:
        return batch._replace(words=self.learned.learned_as(self._context, batch.words))

    @property
    def known(self) -> Known:
        """How more data for this model is read."""
        rules, cases = [self._context.get(op, MODEL) for op in (SESSION, WINDOW)], self.learned.cases
        session, window = (unescape(rule.first()[0]) if isinstance(rule, Sequence) else None for rule in rules)
        if cases.attributes:
            from semdb.tabular.attributes import are_bands
        attributes = {name: are_bands(values) for name, (values, _) in cases.attributes.items()}
        templates = [*self.vocabulary, *cases.batch.words[1:]] if session or window else []
        return Known(session, window, templates, attributes if cases.names else None)

    def merge(self, other: SequenceModel) -> None:
        """Take in another model's lines and stated rules. This one's settings stay as they are."""
        if not isinstance(other, SequenceModel):
            raise SemdbError(f"merge takes a SequenceModel, not {other!r:.80}; SequenceModel.load opens a file")
        theirs, ours = other.encoder, self.encoder
        if theirs and (not ours or theirs.settings() != ours.settings()):
            raise SemdbError("these models cannot be merged, as the other learned its tokens through another encoder")
        with self.database.engine.store.transaction():
            self.learn_many(other.learned.corpus.batch())
            cases = updates.plus(self.learned.cases, other.learned.cases, finished=True, continuing=False).cases
            self.learned.with_cases(cases).keep(self._context)
            copy_stated_rules(other._context, self._context)

    def forget(self, tokens: Tokens) -> None:
        """Take back one learning of this whole sequence."""
        self.forget_many([tokens])

    def forget_many(self, lines: Many) -> None:
        """Forget all of these sequences or, if one was never learned, none. Much quicker than one at a time."""
        with self._given(lines, "forget") as found, self.database.engine.store.transaction():
            batch, rows = found.batch, None
            if found.cases:
                update, rows = updates.minus(self.learned.cases, found.cases)
                self._update(update)
                batch = found.cases.take(rows).batch
            try:
                self.learned.plus(self.learned.corpus.to_forget(self._as_learned(batch))).keep(self._context)
            except NeverLearned as error:
                raise NeverLearned(error.line, error.place if rows is None else int(rows[error.place])) from None

    def read_as(self, tokens: Tokens) -> list[str]:
        """With an encoder, the learned token that is nearest to each of these. Those that are like it count too."""
        return self.learned.likeness(self._context).read_as(words_of(tokens))

    def recall(self, prefix: Tokens, step: int = 1) -> Superposition:
        """What did follow `prefix`, `step` places on, with each token's share. Empty if nothing did."""
        check_count("step", step, most=_MOST_STEPS)
        found = next(islice(recall(self._context, self.learned, self._words(prefix)), step - 1, None), None)
        return adopt(found.shares(self.learned.corpus.lexicon.words) if found else {})

    def table(self, steps: int | None = None, rows: int | None = None, words: int | None = None) -> Table:
        """The step table, whole or cut to the `rows` commonest tokens and to `words` tokens a cell."""
        settings = self.settings
        steps = settings._replace(steps=settings.steps if steps is None else steps).checked().steps
        return step_table(self._context, self.learned, steps, rows, words)

    def predict(self, prefix: Tokens, top: int | None = None, step: int = 1, start: bool = True, **options: Any) -> Any:
        """What is likely `step` places after any prefix, if the line goes on so far. Best first.

        The probabilities of all the tokens sum to 1; `top` keeps only the first so many. Without `start`, the prefix
        may be the middle of a line. In the language this is `forecast`; the operator `predict` is another thing.

        For a data frame of open cases it gives a frame, with a row for each. That takes the options of `outlook` too.
        """
        if options or (type(prefix) not in (list, str) and is_frame(prefix)):
            events, deadline, now = (options.pop(name, None) for name in ("events", "deadline", "now"))
            if not (found := self._frame(prefix, options)):
                raise SemdbError("predict takes events, deadline and now with a data frame; for one case, use outlook")
            question = Question(top or 3, start, step if step > 1 else None, True, events or (), deadline, now)
            return as_frame(list(prediction_rows(self, found, question)), prefix, ids_in(prefix, found))
        return adopt(self.predictor.predict(self._words(prefix), top, step, start))

    def outlook(self, case: Any, events: Iterable[str] = (), deadline: Any = None, now: Any = None) -> Outlook:
        """How a case will go on and end, and when. It is tokens, or pairs of an event and its time.

        It also gives the chance of each of `events`, and that the whole case takes longer than `deadline`. Times
        count from its last event, or from `now`, by when nothing more has happened.
        """
        steps: Any = case if isinstance(case, str) else list(case)
        if steps and all(isinstance(step, tuple) and len(step) == 2 for step in steps):
            times = [self.moment(time) or 0.0 for _, time in steps]
            cases = Cases.of(["1"], [[(str(event), time, {}) for (event, _), time in zip(steps, times, strict=True)]])
        else:
            cases = Cases.untimed(["1"], Batch.of([self._words(steps)]))
        return self.outlook_many(Sequences.of(cases), events, deadline, now)[0]

    def outlook_many(
        self, lines: Many, events: Iterable[str] = (), deadline: Any = None, now: Any = None
    ) -> list[Outlook]:
        """`outlook` for each sequence, and much quicker than one at a time."""
        with self._given(lines, "outlook") as found:
            cases, past = found.as_cases(), self._past(last_only=False)
            if not cases.sizes.all():
                raise SemdbError("an outlook needs the case's first event")
            words = ["", *self.read_as(cases.batch.words[1:])]
            cases, events = (
                cases._replace(batch=cases.batch._replace(words=words)),
                [events] if isinstance(events, str) else list(events),
            )
            return past.outlooks(cases, events, seconds_of(deadline), self.moment(now))

    def _past(self, last_only: bool) -> Past:
        from semdb.sequences.outlook import Past

        learned = self.learned
        if not learned.corpus.size:
            raise SemdbError("the model has learned no sequences")
        lines = Batch(learned.corpus.lexicon.words, learned.corpus.lines)
        return self._context.derived((Past, last_only), Learned.computes, lambda: Past(learned.cases, lines, last_only))

    @staticmethod
    def moment(time: Any) -> float | None:
        """Seconds since 1970, from those, a datetime or a text. A time with no zone is taken as the log's own."""
        if time is None or isinstance(time, int | float):
            return time
        from semdb.tabular.times import TimeReader

        if (seconds := TimeReader(fix="write it as 2025-01-31")([str(time)]).item()) != seconds:
            raise SemdbError(f"{time!r} is no time")
        return float(seconds)

    def generate(self, prefix: Tokens = (), seed: Any = None, longest: int = 1000, start: bool = True) -> list[str]:
        """Draw a whole sequence that begins with the prefix, token by token, up to its end or `longest` more tokens."""
        check_count("longest", longest)
        try:
            random = np.random.default_rng(seed % 2**64 if isinstance(seed, int) else seed)
        except (TypeError, ValueError):
            raise SemdbError(f"the seed must be a whole number, not {seed!r}") from None
        line, predictor = self._words(prefix), self.predictor
        for _ in range(longest):
            passed = predictor.odds(line, start).cumsum()
            if not passed[-1] or not (token := int(passed.searchsorted(random.random() * passed[-1], "right"))):
                break
            line.append(predictor.words[token])
        return line

    def ends(self, prefix: Tokens, start: bool = True) -> float:
        """The probability that nothing comes after this prefix."""
        return self.predictor.guesses(self._words(prefix), 1, start)[2]

    def forecast_table(
        self, prefixes: Iterable[Tokens], steps: int = 3, top: int | None = 3, start: bool = True
    ) -> Table:
        """The step table of `predict`, with a row for each prefix."""
        if isinstance(prefixes, str) or not isinstance(prefixes, Iterable):
            raise SemdbError("forecast_table takes a list of prefixes")
        sources: list[list[Source]] = []
        table = Table(["prefix", *step_headings(steps)], [], sources=sources)
        for prefix in map(self._words, prefixes):
            cells = list(self.predictor.steps(prefix, top, steps, start))
            shown = [", ".join(f"{share:.2f} {word}" for word, share in cell.items()) for cell in cells]
            table.rows.append([self.joined(prefix), *shown])
            sources.append([self.joined(prefix), *(single(adopt(cell).relabelled(escape)) for cell in cells)])
        return table

    def explain(self, prefix: Tokens, top: int | None = 5, examples: int = 3, start: bool = True) -> Explanation:
        """The likeliest next tokens, with the rules, counts and learned lines behind them."""
        from semdb.sequences.explanation import explain

        return explain(self.predictor, self._words(prefix), top, examples, start)

    def score(
        self, tokens: Tokens, rate: float | None = None, learned: bool = False, finished: bool = True, **columns: Any
    ) -> Any:
        """How unusual a sequence is, and why: a `Verdict`. For a data frame of events, a frame of the cases.

        `rate` is the share of normal sequences that may be flagged. With `learned`, the sequence is one that the model
        has learned, and is judged by all of the others. Unless `finished`, it may go on.
        """
        if not (found := self._frame(tokens, columns)):
            return self.score_many([self._words(tokens)], rate, learned, finished)[0]
        verdicts = self.score_many(found, rate, learned, finished)
        rows = [verdict_row("case", *pair) for pair in zip(found.names, verdicts, strict=True)]
        return as_frame(rows, tokens, ids_in(tokens, found))

    def score_many(
        self, lines: Many, rate: float | None = None, learned: bool = False, finished: bool = True
    ) -> list[Verdict]:
        """`score` for each sequence, and much quicker than one at a time."""
        with self._given(lines, "score") as found:
            scorer, kept = self._scorer(rate, learned, finished), self.learned.cases
            aside = set(compress(kept.names, kept.is_open)) if learned else ()
            if not (found.cases and aside):
                return scorer.score(self._as_learned(found.batch) if learned else found.batch, found.cases)
            verdicts: dict[int, Verdict] = {}
            for judge, is_aside in ((scorer, False), (self._scorer(rate, False, False), True)):
                part = found.cases.take(
                    rows := [n for n, name in enumerate(found.names) if (name in aside) == is_aside]
                )
                verdicts.update(zip(rows, judge.score(self._as_learned(part.batch), part), strict=True))
            return [verdicts[row] for row in range(len(verdicts))]

    def live_scorer(self, timeout: float, rate: float | None = None) -> LiveScorer:
        """It follows cases event by event, and closes one that is silent for `timeout` seconds."""
        from semdb.sequences.live import LiveScorer

        return LiveScorer(self._scorer(rate, False, False), self._scorer(rate, False, True), timeout)

    def longest_wait(self) -> float:
        """Between two learned events of one case, in seconds."""
        return float(np.nanmax(self.learned.cases.waits(), initial=0))

    def _scorer(self, rate: float | None, learned: bool, finished: bool) -> Scorer:
        from semdb.sequences.scoring import Scorer, Usual

        derived, rate = self._context.derived, check_rate(rate)
        usual = derived(Usual, Learned.computes, lambda: Usual(self.predictor, self.learned.candidates))
        key = Scorer, rate, learned, finished
        return derived(key, Learned.computes, lambda: Scorer(usual, self._invariants(rate), rate, learned, finished))

    def _invariants(self, rate: float | None) -> list[Invariant]:
        return in_force(self._context, self.learned.candidates.invariants(check_rate(rate)))

    def rules(self, top: int = 30, rate: float | None = None, all_invariants: bool = False) -> Table:
        """The `top` main if-then rules, and half as many rows of the invariants that `score` enforces."""
        from semdb.sequences.main_rules import main_rules, rules_table

        check_count("top", top, least=0)
        rules, most = main_rules(self.learned.candidates.batch, top), None if all_invariants else (top + 1) // 2
        return rules_table(rules, stated_rules(self._context), self._invariants(rate), most, self.learned.corpus.joint)

    def rules_text(self, top: int = 30, rate: float | None = None) -> str:
        """`rules` as .sw, with every invariant. Edit it, and give it to `database.run`."""
        from semdb.sequences.main_rules import main_rules, rules_text

        check_count("top", top, least=0)
        lines = rules_text(main_rules(self.learned.candidates.batch, top), self._invariants(rate))
        return "".join(f"{line}\n" for line in lines)

    def evaluate(self, lines: Many) -> Evaluation:
        """Top-1, top-3 and perplexity on held-out sequences, beside those of a first-order baseline."""
        from semdb.sequences.evaluation import evaluate, evaluate_outlooks

        with self._given(lines, "evaluate") as found:
            result = evaluate(self.predictor, found.batch)
            if found.named_by != "case":
                return result
            return replace(
                result, outlooks=tuple(evaluate_outlooks(self._past(x), found.as_cases()) for x in (False, True))
            )

    @contextmanager
    def _given(self, lines: Many, verb: str) -> Iterator[Sequences]:
        """Within the block, a token that the encoder cannot read is named with its sequence."""
        if is_frame(lines):
            lines = read_sequences(lines, known=self.known)
        if not isinstance(lines, Sequences):
            if isinstance(lines, str | Mapping) or not isinstance(lines, Iterable):
                many = verb if verb == "evaluate" else f"{verb}_many"
                raise SemdbError(f"{many} takes a list of sequences" + f"; {verb} takes one" * (many != verb))
            batch = lines if isinstance(lines, Batch) else Batch.of(map(words_of, lines))
            lines = Sequences(batch, np.arange(1, len(batch.lines.counts) + 1), {})
        try:
            yield lines
        except UnreadableToken as error:
            is_given = error.token in lines.batch.words
            raise (error.at(f"sequence {lines.batch.first_with(error.token) + 1}") if is_given else error) from None

    def joined(self, tokens: Tokens) -> str:
        """Tokens as one text: with commas if the model's tokens hold spaces, and run together if characters."""
        return self.learned.corpus.joined(words_of(tokens))


def check_model_file(path: PathLike, nodes: bool) -> None:
    if not (chosen := by_suffix.format_of(path)).exact:
        raise SemdbError(f"{path}: {chosen.title} cannot hold a model; save it as .sw or .semdb")
    if nodes and chosen is not by_suffix.FORMATS[by_suffix.SW]:
        raise SemdbError(f"{path}: only .sw text is written node by node")


def _as_encoder(given: Encoder | str | Mapping[str, Any]) -> Encoder:
    from semdb.htm.encoders.base import as_encoder
    from semdb.htm.spelling import read_settings

    return checked_encoder(as_encoder(read_settings(given) if isinstance(given, str) else given))
