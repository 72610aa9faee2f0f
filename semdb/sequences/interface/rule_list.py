"""A model in a screenful: its main if-then rules, and the invariants that `score` enforces."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, filterfalse, zip_longest
from typing import NamedTuple

import numpy as np

from semdb.checks import whole
from semdb.errors import printable
from semdb.language.syntax import Ket, walk
from semdb.packages import MODEL
from semdb.rules import EndsWith, IfThen, Wording, amount, if_then, in_quotes, percent
from semdb.sequences.conformance.invariants.constraints import Constraint, Invariant, held_text
from semdb.sequences.conformance.invariants.kinds import KINDS, Precedence, Response
from semdb.sequences.conformance.invariants.operands import EVENT
from semdb.sequences.conformance.invariants.profiles import ANY
from semdb.sequences.conformance.invariants.written import SOURCE, WRITTEN_ONLY, as_rules, rule_text
from semdb.sequences.data.corpus import Corpus
from semdb.sequences.data.followers import Followers, occurrences
from semdb.sequences.data.index import counts_at
from semdb.sequences.interface.rule_queries import Queried, RuleQueries
from semdb.sequences.predict.likeness import Likeness
from semdb.sequences.predict.main_rules import main_rules
from semdb.sequences.settings import END, START
from semdb.sequences.stored.case_views import BREAKS
from semdb.sequences.stored.derived import invariants_of
from semdb.sequences.stored.edits import learned_of
from semdb.sequences.stored.learned import Learned
from semdb.sequences.stored.stated import stated_rules
from semdb.store.context import Context
from semdb.store.rules import Clause
from semdb.values import Table, escape, unescape
from semdb.values.printing import element_text
from semdb.values.records import Source

_PUNCTUATION = frozenset("*,;:")
_WIDEST = 100  # characters of a row that joins several invariants
_CONVERSES = {Precedence.op: KINDS[Response.op], Response.op: KINDS[Precedence.op]}


class Row(NamedTuple):
    """A row of the list. It tells one if-then rule, or one or more invariants that have the same figures."""

    kind: str  # "if-then" or "invariant"
    text: str
    events: list[str]  # those that it is about
    support: float = 0.0  # 0 if a user wrote it
    exceptions: float = 0.0
    rules: tuple[IfThen | Invariant, ...] = ()  # the learned ones that it tells

    @property
    def confidence(self) -> float:
        """The share of its support in which it held. It must have some support."""
        return (self.support - self.exceptions) / self.support

    def sources(self) -> list[Source]:
        """Its cells as data."""
        if not self.support:
            return [self.kind, self.text, "", ""]
        support = int(self.support) if self.support % 1 == 0 else self.support  # an edited count may be a fraction
        return [self.kind, self.text, support, self.confidence]

    def cells(self) -> list[str]:
        """Its cells as people read them."""
        figures = [amount(self.support), percent(self.confidence)] if self.support else ["", ""]
        return [self.kind, printable(self.text), *figures]


class _Told(NamedTuple):
    """Some invariants, and one sentence for them all."""

    text: str
    invariants: list[Invariant]


class RuleList:
    """The `top` main if-then rules of a context's model, and the invariants that it enforces at a false-alarm rate."""

    def __init__(self, context: Context, top: int = 30, rate: float | None = None) -> None:
        self._top = whole("top", top, 0)
        self._context, self._learned = context, learned_of(context)
        self._stated = stated_rules(context)
        self._clauses = [clause for op, _, clause in context.clauses() if op == BREAKS]
        self._rules = _main_rules(self._learned, self._top)
        self._invariants = invariants_of(context, rate)

    def table(self, all_invariants: bool = False) -> Table:
        """The `rows` as a table."""
        rows = self.rows(all_invariants)
        headings = ["kind", "rule", "support", "confidence"]
        return Table(headings, [row.cells() for row in rows], sources=[row.sources() for row in rows])

    def rows(self, all_invariants: bool = False) -> list[Row]:
        """The user's if-then rules, the main ones, the user's clauses and invariants, and the learned ones.

        Those last come in the order of what they tell, and have half as many rows as `top`, unless `all_invariants`.
        """
        plain = Wording(self._learned.corpus.joint, in_list=True)
        wording = self._wording()
        rows = [Row("if-then", rule.text(plain), _events_of(rule)) for rule in self._stated]
        for rule in self._rules:
            rows.append(Row("if-then", rule.text(wording), _events_of(rule), rule.support, rule.exceptions, (rule,)))

        rows += [Row("invariant", f"{x.text} (your rule)", self._events_in(x)) for x in self._clauses]
        own = [_Told(invariant.text(wording), [invariant]) for invariant in self._invariants if invariant.is_written]
        learned = [invariant for invariant in self._invariants if not invariant.is_written]
        chosen = _by_interest(list(filterfalse(self._is_minor, learned)), wording)
        if all_invariants:
            chosen += _by_interest(list(filter(self._is_minor, learned)), wording)
        else:
            chosen = chosen[: (self._top + 1) // 2]
        for text, invariants in sorted(own, key=_rank_of_kind) + chosen:
            events = dict.fromkeys(event for invariant in invariants for event in invariant.consequent.events)
            first = invariants[0]
            rules = () if first.is_written else tuple(invariants)
            rows.append(Row("invariant", text, list(events), first.support, first.exceptions, rules))
        return rows

    def queries(self, all_invariants: bool = False) -> list[Queried]:
        """Each learned rule of the `rows`, with the queries that list what its figures count."""
        queries, wording = RuleQueries(self._context), self._wording()
        return [queries.of_listed(rule, wording) for row in self.rows(all_invariants) for rule in row.rules]

    def _events_in(self, clause: Clause) -> list[str]:
        """The learned events that a `breaks` clause names."""
        labels = (unescape(node.label) for node in walk(clause.body.rule.query) if isinstance(node, Ket))
        return [label for label in dict.fromkeys(labels) if label and self._learned.corpus.knows(label)]

    def _wording(self) -> Wording:
        return Wording(self._learned.corpus.joint, in_quotes if self._needs_quotes() else str, in_list=True)

    def text(self) -> str:
        """The list as .sw text. It has every invariant, so loading it changes nothing until it is edited."""
        return "".join(f"{line}\n" for line in chain(self._lines_of_invariants(), self._lines_of_rules()))

    def _lines_of_invariants(self) -> Iterator[str]:
        yield "-- Invariants. Add, edit or delete lines, then: semdb score MODEL DATA --rules THIS-FILE"
        yield "-- The next line makes these the only ones; without it, the model's other invariants count too."
        yield f"{SOURCE} |{MODEL}> => |{WRITTEN_ONLY}>"
        by_head = as_rules(self._invariants)
        for op in KINDS:
            rules = [invariants for head, invariants in by_head.items() if head[0] == op]
            if rules:
                yield ""
            for invariants in rules:
                yield f"{rule_text(invariants)}  -- {_remark(invariants)}"

    def _lines_of_rules(self) -> Iterator[str]:
        yield ""
        yield "-- The main if-then rules, with their counts. They only describe; `pattern` and `then` would overrule."
        for number, rule in enumerate(self._rules, 1):
            [ending] = rule.conditions
            labels = [START] if ending.at_start else []
            labels += [escape(event) for [event] in ending.pattern]
            followers = {escape(event) or END: count for event, count in rule.consequent.counts.items()}
            yield f"main-pattern |rule {number}> => " + " . ".join(f"|{label}>" for label in labels)
            yield f"main-then |rule {number}> => " + element_text(followers, exact=True)

    def _needs_quotes(self) -> bool:
        """Whether some event would run into the sentence around it, as a raw log's templates do."""
        events = [invariant.consequent.event for invariant in self._invariants]
        for rule in self._rules:
            events += chain(*rule.conditions[0].pattern, rule.consequent.counts)
        return any(" " in event and not _PUNCTUATION.isdisjoint(event) for event in events)

    def _is_minor(self, invariant: Invariant) -> bool:
        kind, event, other = invariant.consequent
        return kind.is_minor(event, other, self._learned.candidates.events)


def _main_rules(learned: Learned, most: int) -> list[IfThen]:
    """The main if-then rules, the commonest first. They are chosen on a sample, and counted on all that was learned."""
    sample, corpus = learned.candidates.sample, learned.corpus
    rules = main_rules(sample, most)
    if len(sample.tokens) < len(corpus.variants.tokens) or sample.counts.sum() != corpus.variants.counts.sum():
        rules = [_counted(rule.conditions[0], corpus) for rule in rules]
    return sorted(rules, key=lambda rule: -rule.support)


def _counted(ending: EndsWith, corpus: Corpus) -> IfThen:
    """The rule of what follows an ending in a whole corpus."""
    context = Likeness(corpus).context([event for [event] in ending.pattern], ending.at_start)
    found = list(occurrences(corpus, context))
    tokens = np.concatenate([each.within.tokens[each.positions] for each in found])
    followers = Followers.of(tokens, np.concatenate([counts_at(each.within, each.positions) for each in found]))
    words = [corpus.lexicon.words[token] for token in followers.tokens.tolist()]
    counts = zip(words, followers.counts.tolist(), strict=True)
    return if_then(ending, dict(sorted(counts, key=lambda follower: (-follower[1], follower[0]))))


def _remark(invariants: list[Invariant]) -> str:
    """The comment on a `.sw` rule: its first invariant in words, and the figures of each."""
    sentence = printable(invariants[0].text(Wording()))
    if any(invariant.is_written for invariant in invariants):
        return sentence
    figures = [held_text(invariant.support, invariant.exceptions) for invariant in invariants]
    if len(set(figures)) == 1:
        return f"{sentence}; {'each ' if len(figures) > 1 else ''}{figures[0]}"
    return f"{sentence}; in turn, these {', '.join(figures)}"


def _events_of(rule: IfThen) -> list[str]:
    """The events of an if-then rule's pattern, and the followers that its sentence names."""
    named: list[str] = []

    def note(event: str) -> str:
        named.append(event)
        return event

    rule.text(Wording(quote=note, in_list=True))
    return list(dict.fromkeys(named))


def _rank_of_kind(told: _Told) -> int:
    return list(KINDS).index(told.invariants[0].consequent.kind.op)


def _by_interest(invariants: list[Invariant], wording: Wording) -> list[_Told]:
    """Learned invariants, joined into sentences. The kinds take turns, each with its strongest first."""
    by_kind: dict[str, list[_Told]] = defaultdict(list)
    for told in _sentences(invariants, wording):
        by_kind[told.invariants[0].consequent.kind.op].append(told)
    orderings = by_kind.pop(Precedence.op, [])
    turns = zip_longest(orderings[::2], orderings[1::2], *by_kind.values())  # order says most, so it has two turns
    return [told for told in chain.from_iterable(turns) if told]


def _sentences(invariants: list[Invariant], wording: Wording) -> Iterator[_Told]:
    """Join the invariants that differ only in their other event, or only in their own. The strongest come first.

    A row has one support and one confidence, so only invariants with the same support and no exception are joined.
    Where "b comes after a" and "a leads to b" both hold so, the sentence of the first says both.
    """
    flawless = {invariant.consequent for invariant in invariants if not invariant.exceptions}

    def has_converse(constraint: Constraint) -> bool:
        kind, event, other = constraint
        return kind.op in _CONVERSES and {constraint, Constraint(_CONVERSES[kind.op], other, event)} <= flawless

    groups: dict[object, list[Invariant]] = defaultdict(list)
    for invariant in sorted(invariants, key=lambda invariant: -invariant.strength):
        kind, event, other = constraint = invariant.consequent
        if invariant.exceptions or event == ANY:
            groups[invariant].append(invariant)
        elif kind.operand is not EVENT:
            groups[kind, other, invariant.support].append(invariant)
        elif not (kind.op == Response.op and has_converse(constraint)):
            groups[kind, event, invariant.support, has_converse(constraint)].append(invariant)

    for group in groups.values():
        for part in _parts(group, wording):
            text = _joined(part, wording)
            if has_converse(part[0].consequent):
                text += f", which always {'lead' if len(part) > 1 else 'leads'} to it sooner or later"
            yield _Told(text, part)


def _parts(group: list[Invariant], wording: Wording) -> Iterator[list[Invariant]]:
    """A group cut into parts that each fit in a row."""
    part: list[Invariant] = []
    for invariant in group:
        if part and len(_joined([*part, invariant], wording)) > _WIDEST:
            yield part
            part = []
        part.append(invariant)
    yield part


def _joined(part: list[Invariant], wording: Wording) -> str:
    """One sentence for invariants that differ only in their other event, or only in their own."""
    if len(part) == 1:
        return part[0].text(wording)
    kind, event, other = part[0].consequent
    if kind.operand is EVENT:
        others = "; ".join(wording.quote(invariant.consequent.other) for invariant in part)
        return kind.wording.format(wording.quote(event), f"{kind.quantifier} of: {others}")
    events = "; ".join(wording.quote(invariant.consequent.event) for invariant in part)
    if kind.joined_wording:
        return kind.joined_wording.format(events, kind.operand.text(other, wording))
    return kind.wording.format(f"{events}: each", kind.operand.text(other, wording))
