"""Where rules stand in the store's log."""

from collections.abc import Callable, Iterable

from semdb.caching import cached_property


class Slots:
    """Maps labels to slots of the store's log. A snapshot's labels go in only when first needed."""

    def __init__(self) -> None:
        self._filled: dict[str, int] = {}
        self._waiting: Callable[[], Iterable[tuple[str, int]]] = tuple

    @cached_property
    def slots(self) -> dict[str, int]:
        self._filled.update(self._waiting())
        self._waiting = tuple
        return self._filled

    def fill_later(self, pairs: Callable[[], Iterable[tuple[str, int]]]) -> None:
        self._filled, self._waiting = self.slots, pairs
        del self.slots


class OperatorSlots(Slots):
    """The slots of one operator's rules: by label, by argument count for function rules, and by wording for clauses."""

    def __init__(self) -> None:
        super().__init__()
        self.functions: dict[int, int] = {}
        self.clauses: dict[str, int] = {}
        self.version = 0
        self._watchers: list[set[str]] = []

    def watch(self) -> set[str]:
        """A set that gathers each label whose rule changes from now on. Its owner empties it."""
        self._watchers.append(changed := set[str]())
        return changed

    def touch(self, labels: Iterable[str]) -> None:
        self.version += 1
        if self._watchers:
            labels = set(labels)
            for changed in self._watchers:
                changed |= labels
