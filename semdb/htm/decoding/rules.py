"""A memory's rules in words, which can be listed, run and saved."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from semdb.caching import cached_property
from semdb.checks import whole
from semdb.errors import SemdbError, counted, printable
from semdb.files import PathLike, replacing
from semdb.htm.decoding import tuning
from semdb.htm.decoding.contexts import WORDING, Context, MemoryRule, context_of, longest_ending, named_states
from semdb.htm.decoding.states import Automaton
from semdb.htm.decoding.vocabulary import Vocabulary
from semdb.htm.decoding.wiring import Wiring
from semdb.htm.decoding.written import sw_text
from semdb.rules import Wording, percent
from semdb.values import Table
from semdb.values.labels import natural_key
from semdb.values.records import Source

_TOP = 30
_WELL_NAMED = 0.95  # of the segments. Below this a note says so; a few are always half grown


class MemoryRules:
    """What a temporal memory had learned when this was made, as `Rule`s such as "after boys, eat, many: cakes".

    Iterating gives the rules, shortest first. `notes` says where they fall short of the memory.
    A `MemoryReader` or a `Pipeline` makes one.
    """

    def __init__(
        self,
        wiring: Wiring,
        vocabulary: Vocabulary,
        names_of: Callable[[Iterable[Any]], list[str | None]] = list,
        most_moves: int | None = None,
    ) -> None:
        usual_moves = tuning.MOST_MOVES_OF_RANGES if vocabulary.has_ranges else tuning.MOST_MOVES
        automaton = Automaton(wiring, vocabulary, most_moves or usual_moves)
        self._rules = dict(named_states(automaton, vocabulary))
        self._vocabulary, self._names_of = vocabulary, names_of
        self.work, self.is_whole = automaton.work, automaton.is_whole
        self.notes: list[str] = []
        if not len(wiring.cells):
            self.notes.append("No segment of the memory is strong enough to predict yet. It needs more passes.")
        if vocabulary.named_share < _WELL_NAMED:
            self.notes.append(
                f"{percent(1 - vocabulary.named_share)} of the memory's segments are about no input that has a name "
                "here, and so are in no rule."
            )
        if not automaton.is_whole:
            self.notes.append("The memory tells apart more contexts than these. The least likely are left out.")

    def __iter__(self) -> Iterator[MemoryRule]:
        return iter(self._rules.values())

    def __len__(self) -> int:
        return len(self._rules)

    def __repr__(self) -> str:
        lines = [row[0] for row in self.table(_TOP).rows]
        more = len(self.main_rules) - len(lines)
        if more > 0:
            lines.append(f"... and {counted(more, 'more rule')}")
        return "\n".join([*lines, *self.notes]) or "(no rules)"

    @cached_property
    def main_rules(self) -> list[MemoryRule]:
        """The rules that expect something other than a shorter context does, best learned first.

        Those that expect nothing come last. The other rules only carry a context on towards a longer one.
        """

        def is_main(context: Context) -> bool:
            shorter = longest_ending(context[1:], self._rules)
            return self._rules[context].consequent.inputs != (shorter.consequent.inputs if shorter else ())

        main = [self._rules[context] for context in filter(is_main, self._rules)]
        # Strengths are rounded, so that of near equals the shorter is first.
        return sorted(main, key=lambda rule: (not rule.consequent.inputs, -round(rule.strength, 1)))

    def in_order(self, top: int | None = None) -> list[MemoryRule]:
        """The `top` main rules, or else every rule, in the order of their contexts."""
        vocabulary = self._vocabulary
        names = vocabulary.names if vocabulary.has_ranges else sorted(vocabulary.names, key=natural_key)
        rank = {name: place for place, name in enumerate(names)}
        chosen = self if top is None else self.main_rules[: whole("top", top, 0)]
        return sorted(chosen, key=lambda rule: [rank[name] for name in context_of(rule)])

    def table(self, top: int | None = _TOP) -> Table:
        """The `top` main rules in words, or with None every rule, each with the mean permanence behind it."""
        wording, rules = self.wording(), self.in_order(top)
        sources: list[list[Source]] = [[rule.text(wording), round(rule.strength, 4) or ""] for rule in rules]
        rows = [[printable(str(text)), f"{permanence:.2f}" if permanence else ""] for text, permanence in sources]
        return Table(["rule", "permanence"], rows, sources=sources)

    def wording(self) -> Wording:
        """How the rules are put in words. Symbols are quoted if one would run into the sentence around it."""
        symbols = "" if self._vocabulary.has_ranges else "\n".join(self._vocabulary.names)
        return WORDING._replace(quote=repr) if any(mark in symbols for mark in (", ", ": ", " or ")) else WORDING

    def follow(self, values: Iterable[Any]) -> Iterator[MemoryRule | None]:
        """The rule that applies after each value of a sequence, if any does. The memory plays no part."""
        context: Context = ()
        expected: tuple[str, ...] = ()
        for name in self.names(values):
            longer = () if name is None else (*context, name)
            rule = longest_ending(longer if name in expected or longer in self._rules else longer[-1:], self._rules)
            yield rule
            context, expected = (), ()
            if rule is not None:
                context = rule.consequent.as_after or context_of(rule)
                expected = rule.consequent.inputs

    def names(self, values: Iterable[Any]) -> list[str | None]:
        """The input that each value of a sequence stands for in the rules, such as its range, or None."""
        return self._names_of(values)

    def predict(self, values: Iterable[Any]) -> list[str]:
        """The inputs that the rules expect after a sequence."""
        *_, last = None, *self.follow(values)
        return list(last.consequent.inputs) if last else []

    def text(self) -> str:
        """The rules as `.sw`, with the few lines that run them."""
        return sw_text(self.in_order(), self._vocabulary)

    def save(self, path: PathLike) -> None:
        """Write the `text` to a `.sw` file."""
        if not str(path).lower().endswith(".sw"):
            raise SemdbError(f"a memory's rules are saved as .sw, which {path} is not")
        with replacing(path) as file:
            file.write(self.text())
