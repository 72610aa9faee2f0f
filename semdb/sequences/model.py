"""`SequenceModel`: learns sequences in one pass, as rules that the engine can run and people can read."""

from __future__ import annotations

import copy
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import islice
from typing import TYPE_CHECKING, Any, Self

from semdb.database import Database
from semdb.errors import SemdbError, UnreadableToken
from semdb.files import PathLike, is_frame
from semdb.formats import by_suffix
from semdb.packages import holds_model
from semdb.sequences.codes import checked_encoder, codes_of
from semdb.sequences.edits import learned_of
from semdb.sequences.learned import Learned
from semdb.sequences.lines import Batch
from semdb.sequences.predictor import SequencePredictor
from semdb.sequences.recall import recall, step_headings, step_table
from semdb.sequences.settings import TOKEN_ENCODER, ModelSettings
from semdb.sequences.stated import copy_stated_rules
from semdb.sequences.tokens import Tokens, check_count, words_of
from semdb.store.context import Context
from semdb.values import Superposition, Table, escape
from semdb.values.records import Source
from semdb.values.sequence import single
from semdb.values.superposition import adopt

if TYPE_CHECKING:  # each is imported where it is used, so that a command starts with only what it needs
    from semdb.htm import Encoder
    from semdb.sequences.evaluation import Evaluation
    from semdb.sequences.explanation import Explanation
    from semdb.sequences.scoring import Verdict

_MOST_STEPS = 1_000_000
Many = Iterable[Tokens] | Batch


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

    def learn(self, tokens: Tokens) -> None:
        """Learn one sequence: a list of tokens, or text to be split at white space."""
        self.learn_many([tokens])

    def learn_many(self, lines: Many) -> None:
        """Learn all of these sequences or, if one is at fault, none. A data frame is read as an event log."""
        with _batch(lines, "learn") as batch, self.database.engine.store.transaction():
            new = self.learned.numbered(self._context, batch).without_empty()
            if len(new.counts):
                self.learned.plus(new).keep(self._context)

    def merge(self, other: SequenceModel) -> None:
        """Take in another model's lines and stated rules. This one's settings stay as they are."""
        if not isinstance(other, SequenceModel):
            raise SemdbError(f"merge takes a SequenceModel, not {other!r:.80}; SequenceModel.load opens a file")
        theirs, ours = other.encoder, self.encoder
        if theirs and (not ours or theirs.settings() != ours.settings()):
            raise SemdbError("these models cannot be merged, as the other learned its tokens through another encoder")
        with self.database.engine.store.transaction():
            self.learn_many(other.learned.corpus.batch())
            copy_stated_rules(other._context, self._context)

    def forget(self, tokens: Tokens) -> None:
        """Take back one learning of this whole sequence."""
        self.forget_many([tokens])

    def forget_many(self, lines: Many) -> None:
        """Forget all of these sequences or, if one was never learned, none. Much quicker than one at a time."""
        with _batch(lines, "forget") as batch, self.database.engine.store.transaction():
            learned = self.learned
            gone = learned.corpus.to_forget(batch._replace(words=learned.learned_as(self._context, batch.words)))
            learned.plus(gone).keep(self._context)

    def read_as(self, tokens: Tokens) -> list[str]:
        """With an encoder, the learned token that is nearest to each of these. Those that are like it count too."""
        return self.learned.likeness(self._context).read_as(words_of(tokens))

    def recall(self, prefix: Tokens, step: int = 1) -> Superposition:
        """What did follow `prefix`, `step` places on, with each token's share. Empty if nothing did."""
        check_count("step", step, most=_MOST_STEPS)
        found = next(islice(recall(self._context, self.learned, words_of(prefix)), step - 1, None), None)
        return adopt(found.shares(self.learned.corpus.lexicon.words) if found else {})

    def table(self, steps: int | None = None, rows: int | None = None, words: int | None = None) -> Table:
        """The step table, whole or cut to the `rows` commonest tokens and to `words` tokens a cell."""
        settings = self.settings
        steps = settings._replace(steps=settings.steps if steps is None else steps).checked().steps
        return step_table(self._context, self.learned, steps, rows, words)

    def predict(self, prefix: Tokens, top: int | None = None, step: int = 1, start: bool = True) -> Superposition:
        """What is likely `step` places after any prefix, if the line goes on so far. Best first.

        The probabilities of all the tokens sum to 1; `top` keeps only the first so many. Without `start`, the prefix
        may be the middle of a line. In the language this is `forecast`; the operator `predict` is another thing.
        """
        return adopt(self.predictor.predict(words_of(prefix), top, step, start))

    def ends(self, prefix: Tokens, start: bool = True) -> float:
        """The probability that nothing comes after this prefix."""
        return self.predictor.guesses(words_of(prefix), 1, start)[2]

    def forecast_table(
        self, prefixes: Iterable[Tokens], steps: int = 3, top: int | None = 3, start: bool = True
    ) -> Table:
        """The step table of `predict`, with a row for each prefix."""
        if isinstance(prefixes, str) or not isinstance(prefixes, Iterable):
            raise SemdbError("forecast_table takes a list of prefixes")
        sources: list[list[Source]] = []
        table = Table(["prefix", *step_headings(steps)], [], sources=sources)
        for prefix in map(words_of, prefixes):
            cells = list(self.predictor.steps(prefix, top, steps, start))
            shown = [", ".join(f"{share:.2f} {word}" for word, share in cell.items()) for cell in cells]
            table.rows.append([self.joined(prefix), *shown])
            sources.append([self.joined(prefix), *(single(adopt(cell).relabelled(escape)) for cell in cells)])
        return table

    def explain(self, prefix: Tokens, top: int | None = 5, examples: int = 3, start: bool = True) -> Explanation:
        """The likeliest next tokens, with the rules, counts and learned lines behind them."""
        from semdb.sequences.explanation import explain

        return explain(self.predictor, words_of(prefix), top, examples, start)

    def score(self, tokens: Tokens, rate: float | None = None, learned: bool = False) -> Verdict:
        """How unusual a whole sequence is, and why.

        `rate` is the share of normal sequences that may be flagged. With `learned`, the sequence is one
        that the model has learned, and is judged by all of the others.
        """
        return self.score_many([tokens], rate, learned)[0]

    def score_many(self, lines: Many, rate: float | None = None, learned: bool = False) -> list[Verdict]:
        """`score` for each sequence, and much quicker than one at a time."""
        from semdb.sequences.scoring import LEARNED_RATE, RATE, Scorer

        rate, predictor = (LEARNED_RATE if learned else RATE) if rate is None else rate, self.predictor
        with _batch(lines, "score") as batch:
            scorer = self._context.derived(
                (Scorer, repr(rate), learned), Learned.computes, lambda: Scorer(predictor, rate, learned)
            )
            if learned:
                batch = batch._replace(words=self.learned.learned_as(self._context, batch.words))
            return scorer.score(batch)

    def evaluate(self, lines: Many) -> Evaluation:
        """Top-1, top-3 and perplexity on held-out sequences, beside those of a first-order baseline."""
        from semdb.sequences.evaluation import evaluate

        with _batch(lines, "evaluate") as batch:
            return evaluate(self.predictor, batch)

    def joined(self, tokens: Tokens) -> str:
        """Tokens as one text: with commas if the model's tokens hold spaces, and run together if characters."""
        return self.learned.corpus.joined(words_of(tokens))


def check_model_file(path: PathLike, nodes: bool) -> None:
    if not (chosen := by_suffix.format_of(path)).exact:
        raise SemdbError(f"{path}: {chosen.title} cannot hold a model; save it as .sw or .semdb")
    if nodes and chosen is not by_suffix.FORMATS[by_suffix.SW]:
        raise SemdbError(f"{path}: only .sw text is written node by node")


@contextmanager
def _batch(lines: Many, verb: str) -> Iterator[Batch]:
    """Within the block, a token that the encoder cannot read is named with its sequence."""
    if is_frame(lines):
        from semdb.sequences.reading import read_sequences

        lines = read_sequences(lines).batch
    if isinstance(lines, str | Mapping) or not isinstance(lines, Iterable):
        many = verb if verb == "evaluate" else f"{verb}_many"
        raise SemdbError(f"{many} takes a list of sequences" + f"; {verb} takes one" * (many != verb))
    batch = lines if isinstance(lines, Batch) else Batch.of(map(words_of, lines))
    try:
        yield batch
    except UnreadableToken as error:
        raise (
            error.at(f"sequence {batch.first_with(error.token) + 1}") if error.token in batch.words else error
        ) from None


def _as_encoder(given: Encoder | str | Mapping[str, Any]) -> Encoder:
    from semdb.htm.encoders.base import as_encoder
    from semdb.htm.spelling import read_settings

    return checked_encoder(as_encoder(read_settings(given) if isinstance(given, str) else given))
