"""Learn and predict sequences"""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING

from semdb.console.file_commands import folders, typed_path
from semdb.console.registry import Takes, command
from semdb.errors import SemdbError, did_you_mean
from semdb.values import Table
from semdb.values.display import counted
from semdb.values.records import Source
from semdb.values.sequence import single

if TYPE_CHECKING:  # the model needs numpy, so each command imports it when it runs
    from semdb.console.session import Console
    from semdb.sequences.model import SequenceModel

_DATA_FILES = (".txt", ".csv", ".tsv")
_GUESSES = 5


@command("learn FILE|TOKENS", takes=Takes.FILE)
def learn(console: Console, argument: str) -> None:
    """Learn a file of sequences, or one typed sequence.

    A file holds one sequence a line, or is an event log in CSV. Put "quotes" round a token with spaces.
    The rules go into the model in this context; if there is none, a new context is made for one.
    """
    from semdb.sequences.model import SequenceModel
    from semdb.sequences.reading import read_sequences
    from semdb.sequences.settings import MODEL, Settings

    path = _data_file(console, argument)
    lines = read_sequences(path).lines if path else [_words(argument)]
    with console.changes.making(f"learn {argument}"):
        if MODEL not in console.engine.context.known:
            name = f"sequence model {console.engine.random.getrandbits(32):08x}"  # two saved models must not mix
            console.database.run(f"|context> => |context: {name}>\n{Settings().rules()}", "the model's rules")
        SequenceModel.of(console.database).learn_many(lines)
    if console.ask:
        console.printer.note(
            f"learned {counted(len(lines), 'sequence')} in the context '{console.engine.context.name}'"
        )


@command("predict [TOKENS]", takes=Takes.TOKENS)
def predict(console: Console, text: str = "") -> None:
    """Say what is likely next, and after what it was seen."""
    model = _model(console)
    why = model.explain(_tokens(model, text), _GUESSES, examples=0)
    for token in why.unknown[:3]:
        console.printer.hint(f"hint: '{token}' was never learned{did_you_mean(token, model.vocabulary)}")
    sources: list[list[Source]] = [
        [guess.token, guess.probability, guess.followed, guess.context.seen, model.joined(guess.context.tokens)]
        for guess in why.guesses
    ]
    rows = [[f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row] for row in sources]
    console.printer.table(Table(["next", "probability", "times", "out of", "after"], rows, sources=sources))


@command("recall TOKENS", takes=Takes.TOKENS)
def recall(console: Console, text: str) -> None:
    """Say what did follow these tokens, with each one's share."""
    model = _model(console)
    console.printer.value(single(model.recall(_tokens(model, text))))


@command("score TOKENS", takes=Takes.TOKENS)
def score(console: Console, text: str) -> None:
    """Say how unusual a whole sequence is. Above 1 is unusual."""
    model = _model(console)
    verdict = model.score(_tokens(model, text))
    words = ["yes" if verdict.unusual else "no", verdict.reason]
    headings = ["score", "unusual", "reason"]
    console.printer.table(Table(headings, [[f"{verdict.score:.2f}", *words]], sources=[[verdict.score, *words]]))


def _model(console: Console) -> SequenceModel:
    from semdb.sequences.model import SequenceModel
    from semdb.sequences.settings import MODEL

    try:
        return SequenceModel.of(console.database)
    except SemdbError as error:
        homes = [name for name, context in console.engine.store.contexts.items() if MODEL in context.known]
        way_out = f"`context {homes[-1]}` goes to one" if homes else "`learn FILE` makes one"
        raise SemdbError(f"{error}; {way_out}") from None


def _data_file(console: Console, argument: str) -> Path | None:
    """One word is taken for a file, and so are several that end like a file's name."""
    if len(_words(argument)) > 1 and not argument.lower().endswith(_DATA_FILES):
        return None
    path = typed_path(argument)
    return next((folder / path for folder, _ in folders(console) if os.path.lexists(folder / path)), Path(path))


def _words(text: str) -> list[str]:
    return [quoted or plain for quoted, plain in re.findall(r'"([^"]+)"(?!\S)|(\S+)', text)]


def _tokens(model: SequenceModel, text: str) -> list[str]:
    """A model that has learned only single characters reads the text that way, unless they are spaced out."""
    words, vocabulary = _words(text), model.vocabulary
    by_character = all(len(token) == 1 for token in vocabulary) and (" " in vocabulary or len(words) == 1)
    return list(" ".join(words)) if by_character and not model.encoder else words
