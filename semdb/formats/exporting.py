"""What the writers of data share: a context's value rules, and a list of the rules that must stay behind."""

from collections.abc import Iterator

from semdb.errors import SemdbError, counted
from semdb.files import PathLike
from semdb.formats.headings import COLUMNS, HEADING, OP, plain_heading, recorded_headings
from semdb.formats.importing import examples
from semdb.store.context import CONTEXT, IMPORT_NOTE, INVERTED, PREVIOUS, Context
from semdb.store.rules import signature
from semdb.values import Sequence, Superposition
from semdb.values.labels import is_general


class Export:
    """`rules` holds each value rule's subject, operator and value, in the order of a dump."""

    def __init__(self, context: Context, path: PathLike, keep_general: bool = False) -> None:
        self.rules: list[tuple[str, str, Sequence]] = []
        self.context = context
        self._headings = recorded_headings(context)
        self._losses: dict[tuple[str, str], list[str]] = {}
        for subject, ops in context.subjects(inverses=True):
            general = not keep_general and is_general(subject)
            for op in ops:
                rule = context.tables[op].rule(subject)
                if not isinstance(rule, Sequence):
                    self.lose("left out", "stored rule", op, f"|{subject}>")
                elif general:
                    self.lose("left out", "wildcard rule", op, f"|{subject}>")
                elif not _is_bookkeeping(op, subject, rule):
                    self.rules.append((subject, op, rule))
        for op, arguments, _ in context.functions():
            self.lose("left out", "function rule", op, signature(arguments))
        for op in dict.fromkeys(op for op, _, _ in context.clauses()):
            self.lose("left out", "derived relation", op, "")
        if not self.rules and not context.labels_with(IMPORT_NOTE):
            raise SemdbError(f"cannot write {path}: the context '{context.name}' has no value rules for it to hold")

    def heading(self, op: str) -> str:
        """What the file that `op` came from called it."""
        return self._headings.get(op) or plain_heading(op)

    def flattened(self) -> Iterator[tuple[str, str, Superposition]]:
        """The rules, for a format that has no sequences."""
        for subject, op, value in self.rules:
            if len(value) > 1:
                self.lose("merged the elements of", "sequence", op, f"|{subject}>")
            yield subject, op, value.flatten()

    def lose(self, what: str, noun: str, op: str, subject: str) -> None:
        self._losses.setdefault((what, noun), []).append(f"{op} {subject}".strip())

    def losses(self) -> list[str]:
        return [
            f"{what} {counted(len(heads), noun)}: {examples(heads, len(heads))}"
            for (what, noun), heads in self._losses.items()
        ]


def _is_bookkeeping(op: str, subject: str, value: Sequence) -> bool:
    if subject == CONTEXT:
        return op in ("", COLUMNS, INVERTED) or (op == PREVIOUS and value.first()[0].startswith("context: "))
    return op == IMPORT_NOTE or (op == HEADING and subject.startswith(OP))
