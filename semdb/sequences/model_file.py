"""Saves a model. As .sw it gets comments, and each pattern names the node that it follows."""

from collections.abc import Iterator
from hashlib import sha256

from semdb.files import PathLike
from semdb.formats import by_suffix, sw
from semdb.language.token_codes import TOKEN_ENCODER
from semdb.sequences.settings import MODEL
from semdb.store.context import Context
from semdb.store.nodes import PATTERN, THEN
from semdb.store.store import Store
from semdb.store.trained import PART
from semdb.store.trie import Trie, trie_of
from semdb.values.printing import written_ket

_WORDS_SHOWN = 8
_COMMENTS = {
    MODEL: """\
-- Sequences as if-then rules. `encode` gives each word a few bits, and each bit is a column of cells.
-- Each distinct start of a line is a node: if the active cells match its `pattern`, its `then` follows,
-- one cell in each column of its last word. `count` is how many lines began that way.
-- Try `the-table`, `step-1 |word>` and `which-sequence |word>`. Matches under the threshold are dropped.""",
    TOKEN_ENCODER: "-- This encoder gives any token a code, so a new one wakes the learned tokens that are like it.",
    "*": "-- `wake` finds every node of a word. `advance`, at the end of the file, moves each node one step on.",
}


def save_model(store: Store, path: PathLike) -> None:
    model = store.context
    trie = trie_of(model)
    contexts = {name: other for name, other in store.contexts.items() if other is not model and other.has_knowledge()}
    contexts[_context_name(model, trie)] = model
    by_suffix.write(path, contexts, model, _Blocks(model, trie).lines)


def _context_name(model: Context, trie: Trie) -> str:
    """Named after what it learned, so that two models loaded at one console do not mix their nodes."""
    digest = sha256("\n".join(trie.words).encode(errors="replace"))
    digest.update(str(model.get(PART, TOKEN_ENCODER) or "").encode())
    for array in (trie.parent, trie.token, trie.count):
        digest.update(array.astype(array.dtype.newbyteorder("<")).tobytes())
    return f"sequence model {digest.hexdigest()[:8]}"


class _Blocks:
    def __init__(self, context: Context, trie: Trie) -> None:
        self._context, self._trie = context, trie
        self._nodes: dict[str, int] = {}

    def lines(self, label: str, ops: list[str]) -> Iterator[str]:
        context, trie = self._context, self._trie
        self._nodes = self._nodes or {label: node for node, label in enumerate(trie.labels)}
        if label in _COMMENTS:
            yield _COMMENTS[label]
        if (node := self._nodes.get(label)) is not None:
            words = trie.spell(node, _WORDS_SHOWN + 1)
            yield " ".join(["--", *words] if len(words) <= _WORDS_SHOWN else ["-- ...", *words[1:]])
            if ops[0] == PATTERN and trie.parent[node] >= 0:
                parent = trie.labels[trie.parent[node]]
                cells = context.shareable(THEN, parent)
                if isinstance(cells, int) and cells == context.shareable(PATTERN, label):
                    yield f"{PATTERN} {written_ket(label)} => {THEN} {written_ket(parent)}"
                    ops = ops[1:]
        yield from sw.block_lines(context, label, ops)
