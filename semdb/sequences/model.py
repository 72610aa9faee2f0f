"""`SequenceModel`: learns sequences in one pass, as rules that the engine can run and people can read."""

import secrets
from collections.abc import Iterable
from itertools import islice
from numbers import Integral
from typing import Self

from semdb.database import Database
from semdb.errors import SemdbError
from semdb.files import PathLike
from semdb.sequences.evaluation import Evaluation, evaluate
from semdb.sequences.explanation import Explanation, explain
from semdb.sequences.learner import Learner
from semdb.sequences.model_file import save_model
from semdb.sequences.predictor import Predictor, texts_of
from semdb.sequences.recall import Recall
from semdb.sequences.scoring import LEARNED_RATE, RATE, Scorer, Verdict
from semdb.sequences.settings import MODEL, Settings
from semdb.sequences.step_table import step_table
from semdb.sequences.tokens import Tokens, as_tokens, labels_of
from semdb.store.forecaster import forecaster_of, record_fit
from semdb.store.nodes import ENCODE
from semdb.store.trie import trie_of
from semdb.values import NOTHING, Superposition, Table, unescape
from semdb.values.limits import MAX_REPEATS


class SequenceModel:
    """The model is the current context of `database`. Its rules are all that it holds."""

    def __init__(
        self,
        on_bits: int = 40,
        total_bits: int = 65536,
        column_size: int = 10,
        threshold: float = 0.5,
        seed: int | None = 0,
        steps: int = 7,
    ) -> None:
        seed = secrets.randbelow(2**32) if seed is None else seed
        settings = Settings(on_bits, total_bits, column_size, threshold, seed, steps).checked()
        database = Database(seed=int(seed))
        database.run(f"|context> => |context: sequence model>\n{settings.rules()}", "the model's rules")
        database.engine.store.history.clear()
        self._attach(database)

    @classmethod
    def of(cls, database: Database) -> Self:
        """The model in a database's current context. Learning changes that database."""
        if not database.engine.context.get("threshold", MODEL):
            raise SemdbError(f"the context '{database.engine.context.name}' holds no sequence model")
        model = cls.__new__(cls)
        model._attach(database)
        return model

    @classmethod
    def load(cls, path: PathLike) -> Self:
        database = Database(seed=0)
        database.load(path)
        if not database.engine.context.get("threshold", MODEL):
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
    def vocabulary(self) -> list[str]:
        """The tokens, in the order first learned."""
        return list(map(unescape, self.database.engine.context.labels_with(ENCODE)))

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
        self._learner.learn([labels for line in lines if (labels := labels_of(line, known))], self.settings)

    def forget(self, tokens: Tokens) -> None:
        """Take back one learning of this whole sequence."""
        if not self._learner.forget(labels := labels_of(tokens)):
            raise SemdbError(f"cannot forget '{unescape(' '.join(labels)):.80}': no such sequence was learned")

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
        return list(self._scoring[1].score(lines))

    def evaluate(self, lines: Iterable[Tokens]) -> Evaluation:
        """Top-1, top-3 and perplexity on held-out sequences, beside those of a first-order baseline."""
        _check_many(lines, "evaluate takes a list of sequences")
        return evaluate(self._predictor(), lines)

    def joined(self, tokens: Tokens) -> str:
        """Tokens as one text: with commas if the model's tokens hold spaces, and run together if characters."""
        return self._predictor().joined(texts_of(tokens))

    def _predictor(self) -> Predictor:
        forecaster = forecaster_of(self.database.engine.context)
        if not self._predicting or self._predicting.forecaster is not forecaster:
            self._predicting = Predictor(forecaster)
        self._predicting.catch_up()
        return self._predicting


def _check_many(lines: object, message: str) -> None:
    if isinstance(lines, str) or not isinstance(lines, Iterable):
        raise SemdbError(message)
