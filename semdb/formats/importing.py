"""What the readers of data share: text to labels, headings to operators, and learning it all in one step."""

import re
from collections.abc import Iterable
from itertools import chain, islice

from semdb.errors import SemdbError, counted, printable
from semdb.files import PathLike, shown_name
from semdb.formats.headings import COLUMNS, HEADING, KEY_HEADING, OP, operator_names, plain_heading
from semdb.language.engine import Engine
from semdb.language.parser import terminal
from semdb.store.context import CONTEXT, IMPORT_NOTE, WHOLE_CELLS, WHOLE_KEYS
from semdb.store.rules import Named
from semdb.values import Sequence, escape, fresh
from semdb.values.labels import SEPARATOR, WILDCARD, is_general
from semdb.values.literal import parse_literal, split_kets
from semdb.values.sequence import single
from semdb.values.superposition import adopt

# A rule's value so far: one label, labels with coefficients, terms such as `0.5|a>` to add up, or a finished value.
Gathered = str | dict[str, float] | list[str] | Sequence
MAY_NEED_ESCAPE = re.compile(r"[^\w .,:;/()@'+=?&%-]")  # a quick first test, which most labels pass
RDF_TAGS = ("@", "xsd:", "^^")  # before a literal: its language or its datatype
_SHOWN = 3


def label_of(text: str) -> str:
    """A label for any text. Categories such as `pet: dog` stay, but data never becomes a wildcard."""
    return escape(text, inert=is_general(text) or text == WILDCARD) if MAY_NEED_ESCAPE.search(text) else text


def examples(items: Iterable[str], count: int) -> str:
    """The first few of `count` items, for a message."""
    shown = ", ".join([printable(item[:80]) for item in islice(items, _SHOWN)])
    return f"{shown} and {count - _SHOWN:,} more" if count > _SHOWN else shown


class Import:
    """One file's rules, gathered under its own headings. Nothing is learned until `finish`."""

    def __init__(self, engine: Engine, path: PathLike) -> None:
        self.name = shown_name(path)
        self.headings: list[str] = []
        self.rules: dict[tuple[int, str], Gathered] = {}  # by column and subject
        self.key_heading = KEY_HEADING
        self.losses: list[str] = []  # what the file holds and the rules will not
        self.remarks: list[str] = []
        # How the labels start whose colon ends a category. In any other it is only text. None: the file holds labels.
        self.categories: tuple[str, ...] | None = RDF_TAGS
        self._changes: list[str] = []  # of form, which saving over the file would make
        self._notes: dict[str, dict[str, float]] = {}
        self._engine = engine
        self._is_plain = terminal("PLAIN_SUM").fullmatch
        self._columns: dict[str, int] = {}

    def column(self, heading: str) -> int:
        """The number under which this heading's rules are gathered."""
        if heading not in self._columns:
            self._columns[heading] = len(self.headings)
            self.headings.append(heading)
        return self._columns[heading]

    def include(self, column: int, subject: str, label: str) -> None:
        """Put a label into a rule, once however often it comes."""
        old = self.rules.setdefault((column, subject), label)
        if isinstance(old, dict):
            old.setdefault(label, 1.0)
        elif isinstance(old, str) and old != label:
            self.rules[column, subject] = {old: 1.0, label: 1.0}

    def weigh(self, column: int, subject: str, label: str, coefficient: float) -> None:
        """Set the coefficient of a label in a rule."""
        old = self.rules.get((column, subject), {})
        kets = self.rules[column, subject] = old if isinstance(old, dict) else {str(old): 1.0}
        kets[label] = coefficient

    def lose(self, what: str, items: list[str]) -> None:
        """Note a loss, if any item suffers it."""
        if items:
            self.losses.append(f"{what}: {examples(items, len(items))}")

    def changed(self, how: str, is_so: bool = True) -> None:
        """Note that the rules would be written in another form than the file has."""
        self._changes += [how] * is_so

    def note(self, label: str, note: str) -> None:
        self._notes.setdefault(label, {})[note] = 1.0

    def finish(self) -> list[str]:
        """Learn the rules, as `=>` does, then tell the user what was changed or lost on the way."""
        context, origin = self._engine.context, Named(self.name)
        names = operator_names(context, self.headings)
        if "" in names and (names.index(""), CONTEXT) in self.rules:
            raise SemdbError(f'{self.name}: data cannot set "" |context>, which names the context')
        ops, subjects = [names[column] for column, _ in self.rules], [subject for _, subject in self.rules]
        tables = [context.table(name) for name in names]
        before = sum(len(table.slots) for table in tables)
        entries = list(map(self._entry, self.rules.values()))
        context.learn_many(ops, subjects, entries, origin)
        if replaced := before + len(ops) - sum(len(table.slots) for table in tables):
            self.remarks.append(f"replaced {counted(replaced, 'earlier rule')}; a prefix keeps two tables' keys apart")
        self._note_whole_text(ops, subjects, entries)
        for label, notes in self._notes.items():
            earlier = {note: 1.0 for note in (WHOLE_CELLS, WHOLE_KEYS) if context.is_noted(label, note)}
            context.learn(IMPORT_NOTE, label, single(adopt(earlier | notes)), origin)
        if ops or self._notes:
            self._record_headings(names, origin)
        else:
            self.remarks.append("found nothing to learn")
        for note in self.remarks + self.losses:
            self._engine.output.hint(f"{self.name}: {note}")
        return self.losses + self._changes

    def _note_whole_text(self, ops: list[str], subjects: list[str], entries: list[Sequence | str]) -> None:
        """A table shows a label without its category, but `Re: invoice` must come back whole."""
        if (categories := self.categories) is None:
            return

        def is_text(label: str) -> bool:
            return SEPARATOR in label and not label.startswith(categories)

        for label in filter(is_text, list(self._notes)):  # the key of a row with no cells
            self.note(label, WHOLE_KEYS)
        with_cells, with_keys = set[str](), set[str]()
        for op, subject, entry in zip(ops, subjects, entries, strict=True):
            if SEPARATOR in subject and is_text(subject):
                with_keys.add(op)
            if op not in with_cells and not (isinstance(entry, str) and SEPARATOR not in entry):
                labels = split_kets(entry)[0] if isinstance(entry, str) else chain.from_iterable(entry)
                with_cells.update([op] * any(map(is_text, labels)))
        for op in dict.fromkeys(ops):
            for note in [WHOLE_CELLS] * (op in with_cells) + [WHOLE_KEYS] * (op in with_keys):
                self.note(OP + op, note)

    def _record_headings(self, names: list[str], origin: Named) -> None:
        context = self._engine.context
        renamed = {op: text for op, text in zip(names, self.headings, strict=True) if text != plain_heading(op)}
        for op, heading in renamed.items():
            if heading:
                context.learn(HEADING, OP + op, fresh(label_of(heading)), origin)
        if renamed:
            pairs = (f"{op} for '{heading}'" for op, heading in renamed.items())
            self.remarks.append(f"made operator names: {examples(pairs, len(renamed))}")
        if self.key_heading != KEY_HEADING:
            context.learn(COLUMNS, CONTEXT, Sequence([label_of(self.key_heading), *(OP + op for op in names)]), origin)

    def _entry(self, value: Gathered) -> Sequence | str:
        """Literal text is the smallest form of a rule, and is parsed on first use."""
        if isinstance(value, dict):
            return single(adopt(value))
        if isinstance(value, Sequence):
            return value
        text = f"|{value}>" if isinstance(value, str) else " + ".join(value)
        if self._is_plain(text):
            return text
        if not (parsed := parse_literal(text)).is_finite():
            raise SemdbError(f"{self.name}: the weights in {text[:80]} add up to more than a coefficient holds")
        return parsed
