"""All the contexts of one database, with transactions and undo."""

from collections import deque
from collections.abc import Callable, Iterator, Sized
from contextlib import contextmanager

from semdb.errors import SemdbError
from semdb.store.context import CONTEXT, PREVIOUS, Context
from semdb.store.log import Change, RuleLog
from semdb.store.owned import Bulk
from semdb.store.rules import Named, Origin
from semdb.values.sequence import fresh

FIRST_CONTEXT = "global context"
UNDO_DEPTH = 100
UNDO_BYTES = 2**28  # of owned values' earlier states; the last change can be undone whatever its size


class Store:
    def __init__(self, settle: Callable[[Context], None], charge: Callable[[int], None]) -> None:
        """`settle` is run on each context at the end of a transaction that changed any rule."""
        self.settle = settle
        self.log = RuleLog(charge)
        self.contexts: dict[str, Context] = {}
        self.context: Context = self.enter(FIRST_CONTEXT, Named("the engine"))
        self.history: deque[Change] = deque(maxlen=UNDO_DEPTH)
        self.is_in_transaction = False

    def switch(self, name: str, origin: Origin) -> None:
        """Change context, and note the old one as `previous |context>`."""
        old = self.context.name
        if name != old:
            self.enter(name, origin).learn(PREVIOUS, CONTEXT, fresh(f"context: {old}"), origin)

    def enter(self, name: str, origin: Origin) -> Context:
        if name not in self.contexts:
            self.contexts[name] = Context(name, self.log)
            self.contexts[name].learn("", CONTEXT, fresh(f"context: {name}"), origin)
        self.context = self.contexts[name]
        return self.context

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Make every change in the block or, if it fails or is interrupted, none. Inner blocks join the outer."""
        if self.is_in_transaction:
            yield
            return
        change = self.log.change = Change(len(self.log.entries), self.context.name)
        try:
            self.is_in_transaction = True
            yield
            for context in self.contexts.values() if change.replaced or len(self.log.entries) > change.mark else ():
                self.settle(context)
        except BaseException as error:
            self._reverse(change)
            if isinstance(error, KeyboardInterrupt):
                self.drop_indexes()
            raise
        else:
            if change.replaced or len(self.log.entries) > change.mark or self.context.name != change.context:
                self.history.append(change)
            if change.bulks:
                self._shorten_history()
        finally:
            self.is_in_transaction = False

    def undo(self) -> bool:
        """Reverse the last transaction that changed anything. Tell whether there was one."""
        if self.is_in_transaction:
            raise SemdbError("undo cannot be used inside a transaction")
        if not self.history:
            return False
        self._reverse(self.history.pop())
        return True

    @property
    def change(self) -> Change:
        """That of the open transaction."""
        return self.log.change

    def size(self) -> int:
        """A number that rises when a rule is added."""
        return len(self.log.entries)

    def tables_named(self, op: str) -> Sized:
        """Empty for as long as no context has had a rule of this name."""
        return self.log.tables_named[op]

    def drop_indexes(self) -> None:
        """An interrupt may leave an index half updated. Each is built again when next needed."""
        for context in self.contexts.values():
            context.drop_indexes()

    def _shorten_history(self) -> None:
        counted: set[Bulk] = set()
        size = 0
        for depth, change in enumerate(reversed(self.history)):
            size += sum(bulk.nbytes for bulk in set(change.bulks) - counted)
            counted.update(change.bulks)
            if size > UNDO_BYTES:
                for _ in range(len(self.history) - max(depth, 1)):
                    self.history.popleft()
                return

    def _reverse(self, change: Change) -> None:
        contexts = self.contexts.values()
        tables = [table for context in contexts for table in context.tables.values()]
        self.log.reverse(change, tables, [context.known for context in contexts])
        self.contexts = {name: context for name, context in self.contexts.items() if context.known}
        self.context = self.contexts[change.context]
