"""`SequenceModel`: learns sequences in one pass, as rules that the engine can run and people can read."""

import copy
import secrets
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from numbers import Integral
from typing import TYPE_CHECKING, Any, Self

from semdb.database import Database
from semdb.errors import SemdbError
from semdb.files import PathLike
from semdb.language.token_codes import (
    TOKEN_ENCODER,
    UnreadableToken,
    check_for_tokens,
    has_encoder,
    holds_model,
    token_codes,
)
from semdb.sequences.evaluation import Evaluation, evaluate
from semdb.sequences.explanation import Explanation, explain
from semdb.sequences.learner import Learner
from semdb.sequences.model_file import save_model
from semdb.sequences.predictor import EncodedPredictor, Predictor, texts_of
from semdb.sequences.recall import Recall
from semdb.sequences.scoring import LEARNED_RATE, RATE, Scorer, Verdict
from semdb.sequences.settings import Settings
from semdb.sequences.step_table import step_table
from semdb.sequences.tokens import Tokens, as_tokens, labels_of
from semdb.store.forecaster import forecaster_of, record_fit
from semdb.store.nodes import ENCODE
from semdb.store.trie import trie_of
from semdb.values import NOTHING, Superposition, Table, unescape
from semdb.values.limits import MAX_REPEATS

if TYPE_CHECKING:
    from semdb.htm import Encoder


class SequenceModel:
    """The model is the current context of `database`. Its rules are all that it holds.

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
        encoder: "Encoder | str | Mapping[str, Any] | None" = None,
    ) -> None:
        seed = secrets.randbelow(2**32) if seed is None else seed
        settings = Settings(on_bits, total_bits, column_size, threshold, seed, steps).checked()
        database = Database(seed=int(seed))
        database.run("|context> => |context: sequence model>")
        if encoder is not None:
            encoder = _as_encoder(encoder)
            settings = settings.for_codes(encoder.on_bits, encoder.size)
            database.add_part(TOKEN_ENCODER, encoder)
        database.run(settings.rules(with_encoder=encoder is not None), "the model's rules")
        database.engine.store.history.clear()
        self._attach(database)

    @classmethod
    def of(cls, database: Database) -> Self:
        """The model in a database's current context. Learning changes that database."""
        if not holds_model(database.engine.context):
            raise SemdbError(f"the context '{database.engine.context.name}' holds no sequence model")
        model = cls.__new__(cls)
        model._attach(database)
        return model

    @classmethod
    def load(cls, path: PathLike) -> Self:
        database = Database(seed=0)
        database.load(path)
        if not holds_model(database.engine.context):
            raise SemdbError(f"{path} is not a sequence model; `semdb learn DATA -o MODEL` makes one")
        try:
            Settings.of(database.engine.context)
        except SemdbError as error:
            raise SemdbError(f"{path}: {error}") from None
        database.engine.store.history.clear()
        return cls.of(database)

    def _attach(self, database: Database) -> None:
        self.database = database
        self._learner = Learner(database.engine.store)
        self._predicting: Predictor | None = None
        self._scoring: tuple[object, Scorer] | None = None

    @property
    def settings(self) -> Settings:
        return Settings.of(self.database.engine.context)

    @property
    def encoder(self) -> "Encoder | None":
        """A copy of the encoder, if the model has one."""
        codes = token_codes(self.database.engine.context)
        return copy.copy(codes.encoder) if codes else None

    @property
    def vocabulary(self) -> list[str]:
        """The tokens, in the order first learned."""
        context = self.database.engine.context
        encoded = context.table(ENCODE).slots  # the trie also keeps the words that were forgotten
        return [unescape(word) for word in trie_of(context).words if word in encoded]

    def save(self, path: PathLike) -> None:
        """Write readable rules, or a snapshot if the name ends in `.semdb`."""
        with self.database.engine.store.transaction():
            record_fit(self.database.engine.context)
        save_model(self.database.engine.store, path)

    def learn(self, tokens: Tokens) -> None:
        """Learn one sequence: a list of tokens, or text to be split at white space."""
        self.learn_many([tokens])

    def learn_many(self, lines: Iterable[Tokens]) -> None:
        """Learn all of these sequences or, if one is at fault, none."""
        _check_many(lines, "learn_many takes a list of sequences; learn takes one")
        known: dict[object, str] = {}
        labelled = [labels_of(line, known) for line in lines]
        try:
            self._learner.learn(list(filter(None, labelled)), self.settings)
        except UnreadableToken as error:
            number = next(n for n, line in enumerate(labelled, 1) if error.token in map(unescape, line))
            raise error.at(f"sequence {number}") from None

    def forget(self, tokens: Tokens) -> None:
        """Take back one learning of this whole sequence."""
        self.forget_many([tokens])

    def forget_many(self, lines: Iterable[Tokens]) -> None:
        """Forget all of these sequences or, if one was never learned, none. Much quicker than one at a time."""
        _check_many(lines, "forget_many takes a list of sequences; forget takes one")
        known: dict[object, str] = {}
        self._learner.forget([labels_of(line, known) for line in lines])

    def read_as(self, tokens: Tokens) -> list[str]:
        """What prediction and scoring take these tokens for: with an encoder, the nearest that were learned."""
        return self._predictor().read_as(texts_of(tokens))

    def recall(self, prefix: Tokens, step: int = 1) -> Superposition:
        """What did follow `prefix`, `step` places on, with each token's share. Empty if nothing did."""
        if not isinstance(step, Integral) or not 1 <= step <= MAX_REPEATS:
            raise SemdbError(f"step must be a whole number from 1 to {MAX_REPEATS:,}, not {step!r}")
        recall = Recall(self.database.engine, self.settings)
        active = next(islice(recall.steps(labels_of(prefix)), step - 1, None), None)
        return as_tokens(recall.words(active)) if active else NOTHING

    def table(self, steps: int | None = None, rows: int | None = None, words: int | None = None) -> Table:
        """The step table, whole or cut to the `rows` commonest tokens and to `words` tokens a cell."""
        engine, settings = self.database.engine, self.settings
        steps = settings._replace(steps=settings.steps if steps is None else steps).checked().steps
        return step_table(Recall(engine, settings), trie_of(engine.context), steps, rows, words)

    def predict(self, prefix: Tokens, top: int | None = None, step: int = 1) -> Superposition:
        """What is likely `step` places after any prefix, if the line goes on so far. Best first.

        The probabilities of all the tokens sum to 1; `top` keeps only the first so many.
        """
        return self._predictor().predict(prefix, top, step)

    def ends(self, prefix: Tokens) -> float:
        """The probability that nothing comes after this prefix."""
        return self._predictor().ends(prefix)

    def forecast_table(self, prefixes: Iterable[Tokens], steps: int = 3, top: int | None = 3) -> Table:
        """The step table of `predict`, with a row for each prefix."""
        _check_many(prefixes, "forecast_table takes a list of prefixes")
        return self._predictor().table(prefixes, steps, top)

    def explain(self, prefix: Tokens, top: int | None = 5, examples: int = 3) -> Explanation:
        """The likeliest next tokens, with the contexts, counts and learned lines behind them."""
        return explain(self._predictor(), prefix, top, examples)

    def score(self, tokens: Tokens, rate: float | None = None, learned: bool = False) -> Verdict:
        """How unusual a whole sequence is, and why.

        `rate` is the share of normal sequences that may be flagged. With `learned`, the sequence is one
        that the model has learned, and is judged by all of the others.
        """
        return self.score_many([tokens], rate, learned)[0]

    def score_many(self, lines: Iterable[Tokens], rate: float | None = None, learned: bool = False) -> list[Verdict]:
        """`score` for each sequence, and much quicker than one at a time."""
        _check_many(lines, "score_many takes a list of sequences; score takes one")
        rate = (LEARNED_RATE if learned else RATE) if rate is None else rate
        predictor = self._predictor()
        key = (predictor, len(predictor.forecaster.trie.changes), rate, learned)
        if not self._scoring or self._scoring[0] != key:
            self._scoring = key, Scorer(predictor, rate, learned)
        return list(self._scoring[1].score(self._readable(lines)))

    def evaluate(self, lines: Iterable[Tokens]) -> Evaluation:
        """Top-1, top-3 and perplexity on held-out sequences, beside those of a first-order baseline."""
        _check_many(lines, "evaluate takes a list of sequences")
        return evaluate(self._predictor(), self._readable(lines))

    def joined(self, tokens: Tokens) -> str:
        """Tokens as one text: with commas if the model's tokens hold spaces, and run together if characters."""
        return self._predictor().joined(texts_of(tokens))

    def _predictor(self) -> Predictor:
        context = self.database.engine.context
        forecaster = forecaster_of(context)
        kept, kind = self._predicting, EncodedPredictor if has_encoder(context) else Predictor
        if not kept or kept.forecaster is not forecaster or type(kept) is not kind:
            kept = Predictor(forecaster) if kind is Predictor else EncodedPredictor(forecaster, context)
            self._predicting = kept
        kept.catch_up()
        return kept

    def _readable(self, lines: Iterable[Tokens]) -> Iterable[Tokens]:
        return _checked(self._predictor(), lines) if has_encoder(self.database.engine.context) else lines


def _checked(predictor: Predictor, lines: Iterable[Tokens]) -> Iterator[list[str]]:
    """Pass the lines on, naming the first that holds a token which the encoder cannot read."""
    for number, line in enumerate(map(texts_of, lines), 1):
        try:
            predictor.read_as(line)
        except UnreadableToken as error:
            raise error.at(f"sequence {number}") from None
        yield line


def _as_encoder(given: "Encoder | str | Mapping[str, Any]") -> "Encoder":
    from semdb.htm.encoders.base import as_encoder
    from semdb.htm.spelling import read_settings

    encoder = as_encoder(read_settings(given) if isinstance(given, str) else given)
    check_for_tokens(encoder)
    return encoder


def _check_many(lines: object, message: str) -> None:
    if isinstance(lines, str) or not isinstance(lines, Iterable):
        raise SemdbError(message)
