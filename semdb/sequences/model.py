"""`SequenceModel`: learns sequences in one pass, as rules that the engine can run and people can read."""

from __future__ import annotations

import copy
import html
import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from datetime import timedelta
from itertools import islice
from typing import TYPE_CHECKING, Any, Self

from semdb.checks import whole
from semdb.database import Database
from semdb.errors import SemdbError
from semdb.files import PathLike, is_frame
from semdb.formats import by_suffix
from semdb.packages import MODEL, fit_models, holds_model
from semdb.sequences.data.log import Log
from semdb.sequences.data.strays import longest_wait
from semdb.sequences.interface.arguments import (
    Attributes,
    Many,
    attribute_values,
    checked_options,
    frame_sequences,
    many_sequences,
    moment,
    one_case,
    one_sequence,
    prefix_of,
)
from semdb.sequences.interface.rows import Question, Row, prediction_rows, verdict_row
from semdb.sequences.interface.tokens import Tokens, words_of
from semdb.sequences.predict.generation import draw, generator
from semdb.sequences.predict.lookahead import predict_step
from semdb.sequences.predict.predictor import SequencePredictor
from semdb.sequences.reading import KEYWORDS, Known, read_sequences
from semdb.sequences.settings import MAX_STEPS, SESSION, TOKEN_ENCODER, WINDOW, ModelSettings
from semdb.sequences.stored import learning
from semdb.sequences.stored.case_policy import check_policy, state_policy
from semdb.sequences.stored.codes import checked_encoder, stated_encoder
from semdb.sequences.stored.edits import learned_of
from semdb.sequences.stored.learned import Learned
from semdb.sequences.stored.step_table import recall, step_table
from semdb.store.context import Context
from semdb.tabular.durations import seconds_of
from semdb.turns import taking_turns
from semdb.values import Superposition, Table, escape, fresh
from semdb.values.superposition import adopt

if TYPE_CHECKING:  # each is imported where it is used, so that a command starts with only what it needs
    from semdb.htm import Encoder
    from semdb.sequences.conformance.verdicts import Verdict
    from semdb.sequences.interface.evaluation import Evaluation
    from semdb.sequences.outlook.outlook import Outlook
    from semdb.sequences.predict.explanation import Explanation

_MOST_STEPS = 1_000_000  # that `recall` looks ahead
_GUESSES_IN_A_FRAME = 3


@taking_turns(lambda model: model.database.turns)
class SequenceModel:
    """A model of sequences, which learns them in one pass and then recalls, predicts and scores.

    It is the current context of `database`, and can be pickled and copied. With an `encoder`, or settings for one such
    as "number 5", tokens match by the overlap of their codes.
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
        """Open a model that was saved as `.sw` or as a snapshot."""
        database = Database(seed=0)
        database.load(path)
        if not holds_model(database.engine.context):
            raise SemdbError(f"{path} is not a sequence model; `semdb learn DATA -o MODEL` makes one")
        ModelSettings.of(database.engine.context)  # an earlier release may have stored a faulty one
        database.engine.store.history.clear()
        return cls.of(database)

    def __getstate__(self) -> Any:
        from semdb.formats import snapshot

        fit_models(self.database.engine.store.contexts.values())  # once, and not in every copy
        return snapshot.to_state(self.database.engine.store.contexts, self._context)

    def __setstate__(self, state: Any) -> None:
        from semdb.formats import snapshot

        self.database = Database(seed=0)
        with self.database.transaction():
            snapshot.restore(self.database.engine, state, "the copied model")
        self.database.engine.store.history.clear()

    def __repr__(self) -> str:
        from semdb.sequences.interface.report import summary

        return f"<SequenceModel: {summary(self.learned)}>"

    def _repr_html_(self) -> str:
        rules = self.rules(10)._repr_html_() if self.learned.corpus.size else ""
        return f"<p>{html.escape(repr(self)[1:-1])}</p>{rules}"

    @property
    def _context(self) -> Context:
        return self.database.engine.store.context

    def _words(self, prefix: Tokens) -> list[str]:
        return prefix_of(self._context, learned_of(self._context).corpus, prefix)

    # What it holds

    @property
    def learned(self) -> Learned:
        """All that it has learned, as it stands now."""
        return learned_of(self._context)

    @property
    def predictor(self) -> SequencePredictor:
        """The object that answers `predict`. It holds until the model changes."""
        return learned_of(context := self._context).predictor(context)

    @property
    def settings(self) -> ModelSettings:
        """The settings, as their rules now stand."""
        return ModelSettings.of(self._context)

    @property
    def encoder(self) -> Encoder | None:
        """A copy of the encoder, if the model has one. A word encoder has the fingerprints that answers use."""
        return copy.copy(self.learned.codes(self._context).encoder)

    @property
    def vocabulary(self) -> list[str]:
        """The tokens, in the order first learned."""
        return list(self.learned.corpus.vocabulary)

    def save(self, path: PathLike, nodes: bool = False) -> None:
        """Write readable rules, or a snapshot if the name ends in `.semdb`. With `nodes`, write every node's rules."""
        check_model_file(path, nodes)
        model, others = self._context, self.database.engine.store.contexts.items()
        contexts = {name: other for name, other in others if other is not model and other.has_knowledge()}
        fit_models([model, *contexts.values()])
        contexts[self.learned.name(model)] = model
        self.database.files.save(path, contexts, None, "derived" if nodes else "short")

    # Learning and forgetting

    def read(self, source: Any, **options: Any) -> Log:
        """The sequences of a file or a data frame, read as the commands would read them for this model.

        The options are those of `semdb learn`, such as `session`, `window` and `mask`. The `_many` methods and
        `evaluate` take the result, and its `names` are those of its cases.
        """
        return read_sequences(source, known=self.known_for_learning, **checked_options(options))

    def learn(
        self,
        tokens: Tokens,
        finished: bool = False,
        ends_with: str | Collection[str] = (),
        keep: Any = None,
        **columns: Any,
    ) -> None:
        """Learn one sequence: a list of tokens, or text to be split at white space. Or a data frame of events."""
        log = frame_sequences(self._context, tokens, columns, to_learn=True)
        self.learn_many([tokens] if log is None else log, finished, ends_with, keep)

    def learn_many(
        self, lines: Many, finished: bool = False, ends_with: str | Collection[str] = (), keep: Any = None
    ) -> None:
        """Learn all of these sequences or, if one is at fault, none. A data frame is read as an event log.

        A log's cases go on from those of the same names. One that looks open waits until it ends, unless `finished`.
        `ends_with` names the events that end a case, and `keep` is a period such as "90 days": cases that have been
        silent for longer are forgotten. The model remembers both.
        """
        with many_sequences(self._context, lines, "learn") as log, self.database.engine.store.transaction():
            if grouping := log.source.grouping:
                learning.check_grouping(self._context, grouping.session, grouping.window)
                for op, text in ((SESSION, grouping.session), (WINDOW, grouping.window)):
                    if text:  # kept, so that the logs that it is asked about are read in the same way
                        self.database.engine.learn(op, MODEL, fresh(escape(text)))
            state_policy(self.database.engine, ends_with, keep)
            learning.learn(self._context, log, finished)
            check_policy(self.learned, ends_with, has_period=keep is not None)

    @property
    def known(self) -> Known:
        """How more data for this model is read."""
        return learning.known_of(self._context)

    @property
    def known_for_learning(self) -> Known:
        """`known`, with the columns that may yet become attributes."""
        return learning.known_of(self._context, to_learn=True)

    @property
    def known_for_scoring(self) -> Known:
        """`known`, with the columns that its `breaks` clauses name."""
        from semdb.sequences.stored.breaks import BreaksClauses

        return clauses.known() if (clauses := BreaksClauses.of(self.database)) else self.known

    def merge(self, other: SequenceModel, finished: bool = False) -> None:
        """Take in another model's lines, cases and stated rules. This one's settings stay as they are.

        Cases go on from one model into the other, as they do in `learn_many`.
        """
        if not isinstance(other, SequenceModel):
            raise SemdbError(f"merge takes a SequenceModel, not {other!r:.80}; SequenceModel.load opens a file")
        theirs, ours = stated_encoder(other._context), stated_encoder(self._context)
        if theirs and not ours:
            raise SemdbError(
                f"a model with a {theirs.kind} encoder cannot be merged into one with no encoder; "
                "merge into the model that has it, or give the new model the same encoder"
            )
        if theirs and ours and theirs.settings() != ours.settings():
            raise SemdbError("these models cannot be merged, as the other learned its tokens through another encoder")
        with self.database.engine.store.transaction():
            learning.merge(self._context, other._context, finished)

    def forget(self, tokens: Tokens | SequenceModel, **columns: Any) -> None:
        """Take back one learning of this whole sequence, the events of a data frame, or a model that was merged in."""
        if isinstance(tokens, SequenceModel):
            with self.database.engine.store.transaction():
                learning.forget_model(self._context, tokens._context)
            return
        log = frame_sequences(self._context, tokens, columns)
        self.forget_many([tokens] if log is None else log)

    def forget_many(self, lines: Many) -> None:
        """Forget all of these sequences or, if one was never learned, none. Much quicker than one at a time."""
        with many_sequences(self._context, lines, "forget") as log, self.database.engine.store.transaction():
            learning.forget(self._context, log)

    # What comes next

    def read_as(self, tokens: Tokens) -> list[str]:
        """With an encoder, the learned token that is nearest to each of these. Those that are like it count too."""
        return self.learned.likeness(self._context).read_as(words_of(tokens))

    def recall(self, prefix: Tokens, step: int = 1) -> Superposition:
        """What did follow `prefix`, `step` places on, with each token's share. Empty if nothing did."""
        step = whole("step", step, 1, _MOST_STEPS)
        learned = learned_of(context := self._context)
        steps = recall(context, learned, prefix_of(context, learned.corpus, prefix))
        followers = next(islice(steps, step - 1, None), None)
        return adopt(followers.shares(learned.corpus.lexicon.words) if followers else {})

    def table(self, steps: int | None = None, rows: int | None = None, words: int | None = None) -> Table:
        """The step table, whole or cut to the `rows` commonest tokens and to `words` tokens a cell."""
        steps = self.settings.steps if steps is None else whole("steps", steps, 1, MAX_STEPS)
        return step_table(self._context, self.learned, steps, rows, words)

    def predict(
        self,
        prefix: Tokens,
        top: int | None = None,
        step: int = 1,
        start: bool = True,
        attributes: Attributes = None,
        **options: Any,
    ) -> Any:
        """What is likely `step` places after any prefix, if the line goes on so far. Best first.

        The probabilities of all the tokens sum to 1; `top` keeps only the first so many. Without `start`, the prefix
        may be the middle of a line. In the language this is `forecast`; the operator `predict` is another thing.
        `attributes` are the case's latest values, such as {"tier": "gold"}.

        For a data frame of open cases it gives a frame, with a row for each. That takes the options of `outlook` too.
        """
        if not options and (type(prefix) in (list, str) or not is_frame(prefix)):
            learned = learned_of(context := self._context)  # once, as this call takes only microseconds
            predictor, words = learned.predictor(context), prefix_of(context, learned.corpus, prefix)
            met = predictor.attribute_rules.met_after(words, attribute_values(context, attributes), start)
            return adopt(predict_step(predictor, words, top, step, start, met))
        from semdb.sequences.interface.frames import as_frame

        events, deadline, now = (options.pop(name, None) for name in ("events", "deadline", "now"))
        if (log := frame_sequences(self._context, prefix, options)) is None:
            raise SemdbError("predict takes events, deadline and now with a data frame; for one case, use outlook")
        if attributes is not None:
            raise SemdbError("a data frame holds its attributes as columns; attribute= chooses among them")
        step = whole("step", step, 1)
        steps = step if step > 1 else None
        question = Question(
            _GUESSES_IN_A_FRAME if top is None else top, start, steps, True, events or (), deadline, now
        )
        return as_frame(list(self.prediction_rows(log, question)), prefix, log)

    def prediction_rows(self, log: Log, question: Question) -> Iterator[Row]:
        """A row of answers for each trace, as `semdb predict --each` writes them and a frame holds them."""
        log, outlooks = self.with_beginnings(log), None
        if question.wants_outlook(is_log=log.named_by == "case" and bool(self.learned.cases.names)):
            outlooks = self.outlook_many(log, question.events, question.deadline, question.now, question.start)
        return prediction_rows(self.predictor, log, question, outlooks)

    def outlook(
        self,
        case: Any,
        events: Iterable[str] = (),
        deadline: Any = None,
        now: Any = None,
        start: bool = True,
        attributes: Attributes = None,
    ) -> Outlook:
        """How a case will go on and end, and when. It is tokens, or pairs of an event and its time.

        It also gives the chance of each of `events`, and that the whole case takes longer than `deadline`. Times
        count from its last event, or from `now`, by when nothing more has happened. Without `start`, its first
        events may be missing.
        """
        log = one_case(self._context, case, attribute_values(self._context, attributes))
        return self.outlook_many(log, events, deadline, now, start)[0]

    def outlook_many(
        self, lines: Many, events: Iterable[str] = (), deadline: Any = None, now: Any = None, start: bool = True
    ) -> list[Outlook]:
        """`outlook` for each sequence, and much quicker than one at a time."""
        from semdb.sequences.stored.agreement import agreement_of
        from semdb.sequences.stored.derived import past_of

        events = [events] if isinstance(events, str) else words_of(events)
        with many_sequences(self._context, lines, "outlook") as log:
            cases = log.with_words(["", *self.read_as(log.words[1:])])
            past = past_of(self._context, last_only=not start)
            agreement = agreement_of(self._context) if start else None
            return past.outlooks(cases, events, seconds_of(deadline), moment(now), agreement)

    def generate(self, prefix: Tokens = (), seed: Any = None, longest: int = 1000, start: bool = True) -> list[str]:
        """Draw a whole sequence that begins with the prefix, token by token, up to its end or `longest` more tokens."""
        return draw(self.predictor, self._words(prefix), generator(seed), whole("longest", longest, 1), start)

    def ends(self, prefix: Tokens, start: bool = True, attributes: Attributes = None) -> float:
        """The probability that nothing comes after this prefix."""
        words, values = self._words(prefix), attribute_values(self._context, attributes)
        met = self.predictor.attribute_rules.met_after(words, values, start)
        return self.predictor.guesses(words, 1, start, met).ends

    def forecast_table(
        self,
        prefixes: Iterable[Tokens],
        steps: int = 3,
        top: int | None = 3,
        start: bool = True,
        attributes: Attributes = None,
    ) -> Table:
        """The step table of `predict`, with a row for each prefix."""
        from semdb.sequences.interface.report import forecast_table

        if isinstance(prefixes, str) or not isinstance(prefixes, Iterable):
            raise SemdbError("forecast_table takes a list of prefixes")
        values = attribute_values(self._context, attributes)
        return forecast_table(self.predictor, map(self._words, prefixes), steps, top, start, values)

    def explain(
        self, prefix: Tokens, top: int | None = 5, examples: int = 3, start: bool = True, attributes: Attributes = None
    ) -> Explanation:
        """The likeliest next tokens, with the rules, counts and learned lines behind them."""
        from semdb.sequences.predict.explanation import explain

        values = attribute_values(self._context, attributes)
        return explain(self.predictor, self._words(prefix), top, examples, start, values)

    # What is unusual

    def score(
        self,
        tokens: Tokens,
        rate: float | None = None,
        learned: bool = False,
        finished: bool = True,
        now: Any = None,
        **columns: Any,
    ) -> Any:
        """How unusual a sequence is, and why: a `Verdict`. For a data frame of events, a frame of the cases.

        `rate` is the share of normal sequences that may be flagged. With `learned`, the sequence is one that the model
        has learned, and is judged by all of the others. Unless `finished`, it may go on. Deadlines are held against
        `now`, which by default is the latest time in the data.
        """
        if (log := self._frame_to_score(tokens, columns)) is None:
            return self.score_many(one_sequence(self._context, tokens), rate, learned, finished, now)[0]
        from semdb.sequences.interface.frames import as_frame

        verdicts = self.score_many(log, rate, learned, finished, now)
        rows = [verdict_row("case", *pair) for pair in zip(log.names, verdicts, strict=True)]
        return as_frame(rows, tokens, log)

    def score_many(
        self, lines: Many, rate: float | None = None, learned: bool = False, finished: bool = True, now: Any = None
    ) -> list[Verdict]:
        """`score` for each sequence, and much quicker than one at a time."""
        from semdb.sequences.stored.breaks import BreaksClauses
        from semdb.sequences.stored.derived import verdicts

        framed, clauses = self._frame_to_score(lines, {}), BreaksClauses.of(self.database)
        with many_sequences(self._context, lines if framed is None else framed, "score") as log:
            cases = log if learned else self.with_beginnings(log)
            return verdicts(self._context, cases, rate, learned, finished, clauses, moment(now))

    def _frame_to_score(self, given: Any, columns: dict[str, Any]) -> Log | None:
        """`frame_sequences`, which here also reads the columns that `breaks` clauses name."""
        if is_frame(given) and columns.keys() <= set(KEYWORDS):
            return read_sequences(given, known=self.known_for_scoring, **columns)
        return frame_sequences(self._context, given, columns)

    def with_beginnings(self, log: Log) -> Log:
        """The log, where a case that goes on from one that the model keeps as open has that one's earlier events."""
        return learning.with_beginnings(self._context, log)

    def live_scorer(self, timeout: float | str | timedelta | None = None, rate: float | None = None) -> Any:
        """A scorer that follows cases event by event: a `LiveScorer`, or for a raw log a `LiveLog`, which takes lines.

        It closes a case that is silent for `timeout`: seconds, or "5m". The default is that of `semdb score`.
        """
        from semdb.sequences.interface.live_scorers import live_scorer

        seconds = seconds_of(timeout)
        if seconds is not None and not seconds >= 0:
            raise SemdbError(f"a timeout is a number of seconds or a duration such as '5m', and not {timeout!r}")
        return live_scorer(self.database, seconds, rate)

    def longest_wait(self) -> float:
        """The longest time between two learned events of one case, in seconds. A few far longer ones do not count."""
        return longest_wait(self.learned.cases)

    # Reports

    def templates(self, log: PathLike | None = None, **options: Any) -> Table:
        """The templates of a raw log with their counts: those that were learned, and those of a `log` with an example.

        The options are those of `read`. A model that has learned nothing can try `mask` and `keep_field` on a log.
        """
        from semdb.sequences.interface.template_list import template_table_of

        return template_table_of(self._context, log, checked_options(options))

    def rules(self, top: int = 30, rate: float | None = None, all_invariants: bool = False) -> Table:
        """The `top` main if-then rules, and half as many rows of the invariants that `score` enforces."""
        from semdb.sequences.interface.rule_list import RuleList

        return RuleList(self._context, top, rate).table(all_invariants)

    def queries(self, answer: Explanation | Outlook | None = None) -> Table:
        """For each rule behind an answer of `explain` or `outlook`, the queries that list its support and exceptions.

        With no answer, it is for each learned rule of `rules`, with all the invariants. A rule that rests on no
        learned cases has empty queries.
        """
        from semdb.sequences.interface.rule_list import RuleList
        from semdb.sequences.interface.rule_queries import RuleQueries, table_of
        from semdb.sequences.outlook.outlook import Outlook
        from semdb.sequences.predict.explanation import Explanation

        if answer is None:
            return table_of(RuleList(self._context).queries(all_invariants=True))
        if isinstance(answer, Explanation):
            return table_of(RuleQueries(self._context).of_prediction(answer, every_rule=True))
        if isinstance(answer, Outlook):
            return table_of(RuleQueries(self._context).of_outlook(answer))
        raise SemdbError(f"queries takes what explain or outlook gave, not {answer!r:.80}")

    def rules_text(self, top: int = 30, rate: float | None = None) -> str:
        """`rules` as .sw, with every invariant. Edit it, and give it to `database.run`."""
        from semdb.sequences.interface.rule_list import RuleList

        return RuleList(self._context, top, rate).text()

    def evaluate(self, lines: Many, **columns: Any) -> Evaluation:
        """Accuracy on held-out sequences, and for an event log that of the outlook, beside a first-order baseline's."""
        from semdb.sequences.interface.evaluation import evaluate_model

        framed = frame_sequences(self._context, lines, columns)
        with many_sequences(self._context, lines if framed is None else framed, "evaluate") as log:
            return evaluate_model(self._context, log)

    def joined(self, tokens: Tokens) -> str:
        """Tokens as one text: with commas if the model's tokens hold spaces, and run together if characters."""
        return self.learned.corpus.joined(words_of(tokens))


def check_model_file(path: PathLike, nodes: bool) -> None:
    """Refuse a file name whose format cannot hold a model, or cannot hold its `nodes`."""
    if not (chosen := by_suffix.format_of(path)).exact:
        raise SemdbError(f"{path}: {chosen.title} cannot hold a model; save it as .sw or .semdb")
    if nodes and chosen is not by_suffix.FORMATS[by_suffix.SW]:
        raise SemdbError(f"{path}: only .sw text is written node by node")


def _as_encoder(given: Encoder | str | Mapping[str, Any]) -> Encoder:
    from semdb.htm.encoders.base import as_encoder
    from semdb.htm.settings_text import read_settings

    return checked_encoder(as_encoder(read_settings(given) if isinstance(given, str) else given))
