"""Between users' tokens and the labels that stand for them."""

from collections.abc import Iterable
from numbers import Real

from semdb.errors import SemdbError
from semdb.values import Superposition, escape, unescape
from semdb.values.superposition import adopt

Tokens = str | Iterable[str | float]  # text is split at white space


def labels_of(tokens: Tokens, known: dict[object, str] | None = None) -> list[str]:
    """Escape each token. `known` keeps the labels of tokens met before."""
    known = {} if known is None else known
    try:
        listed = tokens.split() if isinstance(tokens, str) else tokens
        return [known.get(token) or _label(token, known) for token in listed]
    except TypeError:
        raise SemdbError(f"a sequence is a list of tokens, each a text or a number, not {tokens!r:.80}") from None


def _label(token: object, known: dict[object, str]) -> str:
    if isinstance(token, Real):
        return str(token)  # not kept, since 1 and 1.0 are one key
    if not isinstance(token, str):
        raise TypeError
    if not token:
        raise SemdbError("a token cannot be empty")
    label = known[token] = escape(str(token))
    return label


def as_tokens(words: Superposition) -> Superposition:
    return adopt({unescape(label): c for label, c in words.items()})
