"""The forecaster in users' own tokens."""

from collections.abc import Iterable
from itertools import repeat
from typing import Any

from semdb.language.token_codes import codes_of
from semdb.sequences.step_table import step_headings
from semdb.sequences.tokens import Tokens, labels_of
from semdb.store.backoff import END, UNKNOWN, Floats
from semdb.store.context import Context
from semdb.store.forecaster import Forecaster, likeliest
from semdb.values import Table, escape, unescape
from semdb.values.records import Source
from semdb.values.sequence import single
from semdb.values.superposition import Superposition, adopt


def texts_of(tokens: Tokens) -> list[str]:
    """The tokens as a list of texts, without the cost of escaping them."""
    listed: Any = tokens
    try:
        listed = tokens.split() if isinstance(tokens, str) else list(tokens)
        "".join(listed)  # the quickest check that all are text
    except TypeError:
        return list(map(unescape, labels_of(listed)))
    texts: list[str] = listed
    return texts


class Predictor:
    def __init__(self, forecaster: Forecaster) -> None:
        self.forecaster = forecaster
        self.tokens: list[str] = []
        self._numbers: dict[str, int] = {}
        self._joint = " "

    def catch_up(self) -> None:
        for label in self.forecaster.trie.words[len(self.tokens) :]:
            self._numbers[token := unescape(label)] = len(self.tokens)
            self.tokens.append(token)
            if " " in token:
                self._joint = ", " if len(token) > 1 else ""

    def number(self, tokens: Tokens) -> list[int]:
        """The forecaster's number for each token."""
        return [*map(self._numbers.get, texts_of(tokens), repeat(UNKNOWN))]

    def read_as(self, tokens: list[str]) -> list[str]:
        """The tokens that these are taken for."""
        return tokens

    def knows(self, number: int) -> bool:
        """A token that was learned and then forgotten keeps its number, but is no longer known."""
        return number != UNKNOWN and bool(self.forecaster.base[number])

    def predict(self, prefix: Tokens, top: int | None, step: int) -> Superposition:
        return self.best(self.forecaster.ahead(self.number(prefix), step), top)

    def ends(self, prefix: Tokens) -> float:
        odds = self.forecaster.odds(numbers := self.number(prefix))
        return float(odds[END] / (odds.sum() or 1)) if numbers else 0.0  # no line is empty

    def table(self, prefixes: Iterable[Tokens], steps: int, top: int | None) -> Table:
        sources: list[list[Source]] = []
        table = Table(["prefix", *step_headings(steps)], [], sources=sources)
        for prefix in map(texts_of, prefixes):
            cells = [self.best(odds, top) for odds in self.forecaster.steps(self.number(prefix), steps)]
            shown = [", ".join(f"{share:.2f} {token}" for token, share in cell.items()) for cell in cells]
            table.rows.append([self.joined(prefix), *shown])
            sources.append([self.joined(prefix), *(single(cell.relabelled(escape)) for cell in cells)])
        return table

    def joined(self, tokens: Iterable[str]) -> str:
        """Tokens as one text, in which they can still be told apart."""
        return self._joint.join(tokens)

    def best(self, odds: Floats, top: int | None) -> Superposition:
        return adopt({self.tokens[number]: share for number, share in likeliest(odds, top)})


class EncodedPredictor(Predictor):
    """Takes each token for the learned one whose code is most like its own."""

    def __init__(self, forecaster: Forecaster, context: Context) -> None:
        super().__init__(forecaster)
        self._context = context

    def number(self, tokens: Tokens) -> list[int]:
        return super().number(self.read_as(texts_of(tokens)))

    def read_as(self, tokens: list[str]) -> list[str]:
        return list(map(unescape, map(codes_of(self._context).nearest, labels_of(tokens))))
