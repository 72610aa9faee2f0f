"""The fingerprints of a model whose word encoder was given untaught. They are derived from its lines."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from semdb.sequences import tuning
from semdb.sequences.data.corpus import Corpus
from semdb.sequences.predict.word_likeness import taught

if TYPE_CHECKING:
    from semdb.htm import WordEncoder


class Fingerprints(NamedTuple):
    """A word encoder that has learned a model's lines, and how those have changed since. Like the gate, it may lag."""

    encoder: "WordEncoder | None" = None
    taught_on: float = 0.0  # tokens
    changed: float = 0.0  # tokens learned or forgotten since

    def current(self, untaught: "WordEncoder", corpus: Corpus) -> "Fingerprints":
        """These, or new ones if there are none for these settings or much has changed."""
        may_change = tuning.REFIT_SHARE * self.taught_on if self.taught_on >= tuning.FEWEST_TO_FIT else 0
        if self.encoder and self.encoder.settings() == untaught.settings() and self.changed <= may_change:
            return self
        return Fingerprints(taught(untaught, corpus.as_log()), corpus.size)

    def to_state(self) -> dict[str, Any]:
        """What a snapshot keeps, so that it opens ready to answer. Any that lag might hold what was forgotten."""
        return {"fingerprints": self.encoder.to_state()} if self.encoder and not self.changed else {}

    @classmethod
    def from_state(cls, state: Mapping[str, Any], corpus: Corpus) -> "Fingerprints":
        """Undo `to_state`."""
        if "fingerprints" not in state:
            return cls()
        from semdb.htm import WordEncoder

        return cls(WordEncoder.from_state(state["fingerprints"]), corpus.size)


NO_FINGERPRINTS = Fingerprints()
