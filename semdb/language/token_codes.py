"""A sequence model's encoder: the code of any token, and the learned token that is most like it."""

from __future__ import annotations

from functools import lru_cache, partial
from typing import TYPE_CHECKING

from semdb.errors import SemdbError
from semdb.language.parts import part_of
from semdb.store.context import Context
from semdb.store.trained import PART
from semdb.values import Sequence, unescape
from semdb.values.labels import split_number
from semdb.values.numbers import just_below

if TYPE_CHECKING:
    from semdb.htm import SDR, Encoder

TOKEN_ENCODER = "sequence-tokens"  # the name of the part
MODEL = "sequence: model"  # the subject of a model's settings
_ENCODE, _THRESHOLD = "encode", "threshold"
_REMEMBERED = 20_000


def holds_model(context: Context) -> bool:
    """Asks one small table, so that a snapshot's labels need not be read."""
    return bool(context.get(_THRESHOLD, MODEL))


class UnreadableToken(SemdbError):
    """Whoever knows where the token stood can say so."""

    def __init__(self, token: str, cause: str, place: str = "") -> None:
        super().__init__(token, cause, place)
        self.token, self.cause, self.place = token, cause, place

    def __str__(self) -> str:
        return f"{self.place}{': ' * bool(self.place)}the encoder cannot read {self.token!r:.80}: {self.cause}"

    def at(self, place: str) -> UnreadableToken:
        return UnreadableToken(self.token, self.cause, place)


def encode_label(encoder: Encoder, label: str) -> SDR:
    from semdb.htm.encoders.text import read_value

    text = unescape(label)
    try:
        return encoder.encode(read_value(encoder, text))
    except SemdbError as error:
        raise UnreadableToken(text, str(error)) from None


def check_for_tokens(encoder: Encoder) -> None:
    from semdb.htm.encoders.text import needs_history

    if needs_history(encoder):
        raise SemdbError("a delta encoder gives a token no code of its own; learn the changes themselves as tokens")


class TokenCodes:
    """It is good until the learned tokens, the encoder or the threshold change."""

    def __init__(self, context: Context) -> None:
        from semdb.htm import Encoder

        self.encoder = part_of(context, TOKEN_ENCODER, Encoder)  # type: ignore[type-abstract]
        check_for_tokens(self.encoder)
        self._learned = context.table(_ENCODE)
        rule = context.get(_THRESHOLD, MODEL)
        self._threshold = float(isinstance(rule, Sequence) and (split_number(rule.first()[0])[1] or 0))
        self.code = lru_cache(_REMEMBERED)(partial(encode_label, self.encoder))
        self._best_match = lru_cache(_REMEMBERED)(self._search)

    def nearest(self, label: str, least: float = 0.0) -> str:
        """The learned label whose code overlaps most. If none reaches `least` and the threshold, the label itself."""
        if label in self._learned.slots:
            return label
        best, overlap = self._best_match(self.code(label))
        return best if best and overlap >= just_below(least) else label

    def _search(self, code: SDR) -> tuple[str, float]:
        from semdb.store.rows import rows_of

        vocabulary = self._learned.context.log.vocabulary
        asked = rows_of([0], [code.to_superposition()], vocabulary)
        found = self._learned.similarity.search_each(asked, self._threshold, best_only=True)
        return vocabulary.superposition(found.ids, found.coefficients).first()


def has_encoder(context: Context) -> bool:
    return context.get(PART, TOKEN_ENCODER) is not None


def codes_of(context: Context) -> TokenCodes:
    return context.derived(TokenCodes, (PART, _ENCODE, _THRESHOLD), lambda: TokenCodes(context))


def token_codes(context: Context) -> TokenCodes | None:
    return codes_of(context) if has_encoder(context) else None
