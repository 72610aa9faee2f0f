"""The bits of each word and the cells of each node, which follow from the seed or the encoder."""

from collections.abc import Iterable
from hashlib import shake_128
from typing import TYPE_CHECKING

import numpy as np

from semdb.errors import SemdbError
from semdb.sequences.settings import ENCODE, PART, TOKEN_ENCODER, ModelSettings
from semdb.store.context import Context
from semdb.values import Sequence, escape
from semdb.values.vectors import Ints

if TYPE_CHECKING:
    from semdb.htm import Encoder, WordEncoder

_BLOCK = 64  # nodes whose cells one hash gives


class Codes:
    """The bits of each word and the cells of each node.

    It holds until the settings, the encoder or a written `encode` rule change. `taught` takes the place of a word
    encoder that has learned nothing, and the model provides it: ask `Learned.codes` for the bits that answers use.
    """

    def __init__(self, context: Context, taught: "WordEncoder | None" = None) -> None:
        self.settings = ModelSettings.of(context)
        self._written = context.table(ENCODE)
        self.encoder = taught or stated_encoder(context)
        self.word_encoder = _as_word_encoder(self.encoder)
        self.untaught = None if taught else untaught_encoder(context)
        self._bits: dict[str, list[int]] = {}
        self._block = -1  # of nodes, whose cells were last computed
        self._cells_in_block: Ints = np.empty((0, 0), np.uint16)

    def bits(self, word: str) -> list[int]:
        """A word's on bits."""
        if word not in self._bits:
            label = escape(word)
            self._bits[word] = self._written_bits(label) if label in self._written.slots else self.computed_bits(word)
        return self._bits[word]

    def computed_bits(self, word: str) -> list[int]:
        """A word's on bits by the encoder or the seed, whatever `encode` rule is written for it."""
        if self.word_encoder:
            return self.word_encoder.bits_of(word)
        if self.encoder:
            from semdb.htm.encoders.text import encode_text

            return list(encode_text(self.encoder, word).indices.tolist())
        on_bits, total_bits = self.settings.on_bits, self.settings.total_bits
        stream = shake_128(f"{self.settings.seed} word {escape(word)}".encode())
        distinct: dict[int, None] = {}
        draws = on_bits
        while len(distinct) < on_bits:  # some draws repeat, so read further into the same stream
            draws += draws // 4 + 1
            distinct = dict.fromkeys((np.frombuffer(stream.digest(8 * draws), "<u8") % total_bits).tolist())
        return sorted(list(distinct)[:on_bits])

    def _written_bits(self, label: str) -> list[int]:
        rule, size = self._written.get(label), self.settings.on_bits
        bits = list(rule.flatten()) if isinstance(rule, Sequence) else []
        if len(bits) != size or not all(bit.isdecimal() and len(bit) < 10 for bit in bits):
            raise self._written.fault(label, f"must be {size} different bits, such as |7> + |90> + ...")
        return list(map(int, bits))

    def cells(self, node: int) -> list[int]:
        """One cell in each column of a node's word."""
        block, row = divmod(node, _BLOCK)
        if block != self._block:
            self._block, self._cells_in_block = block, self._cells_of_blocks([block])
        return list(self._cells_in_block[row].tolist())

    def all_cells(self, nodes: int) -> Ints:
        """The `cells` of nodes 1 to `nodes`, a row for each."""
        return self._cells_of_blocks(range(nodes // _BLOCK + 1))[1 : nodes + 1]

    def _cells_of_blocks(self, blocks: Iterable[int]) -> Ints:
        seed, on_bits = self.settings.seed, self.settings.on_bits
        draws = b"".join(shake_128(f"{seed} nodes {block}".encode()).digest(2 * on_bits * _BLOCK) for block in blocks)
        cells: Ints = np.frombuffer(draws, "<u2").reshape(-1, on_bits) % self.settings.column_size
        return cells


def codes_of(context: Context) -> Codes:
    """The codes that a context's rules state. They decide which words are one token, so they never follow the data."""
    return context.derived(Codes, (*ModelSettings.operators(), PART, ENCODE), lambda: Codes(context), computed=False)


def stated_encoder(context: Context) -> "Encoder | None":
    """The encoder that a context's model was given, if any."""
    if context.get(PART, TOKEN_ENCODER) is None:
        return None
    from semdb import htm
    from semdb.htm.named_parts import part_of

    return checked_encoder(part_of(context, TOKEN_ENCODER, htm.Encoder))  # type: ignore[type-abstract]


def _as_word_encoder(encoder: "Encoder | None") -> "WordEncoder | None":
    """The encoder, if it is one of words."""
    if encoder is None:
        return None
    from semdb.htm import WordEncoder

    return encoder if isinstance(encoder, WordEncoder) else None


def untaught_encoder(context: Context) -> "WordEncoder | None":
    """The model's word encoder, if it has learned nothing. The fingerprints then follow the model's lines."""
    encoder = _as_word_encoder(stated_encoder(context))
    return encoder if encoder and not encoder.words else None


def checked_encoder(encoder: "Encoder") -> "Encoder":
    """The encoder, or an error if a model cannot use it."""
    from semdb.htm.encoders.text import needs_history

    if needs_history(encoder):
        raise SemdbError("a delta encoder gives a token no code of its own; learn the changes themselves as tokens")
    return encoder
