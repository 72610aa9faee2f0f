"""The rules that were learned for one operator: as .sw text, as tables and in a database."""

from __future__ import annotations

from collections.abc import Iterator

from semdb.errors import counted
from semdb.language.engine import Engine
from semdb.language.runner import run_text
from semdb.learning.clauses import EVIDENCE, LIKELY, PRIOR, Clause, Finding, Measure, Model, rounded, written
from semdb.values.labels import unescape
from semdb.values.table import Table


class LearnedRules:
    """What `db.learn_rules` gives. `left_out` has the operators that were not used, each with the reason."""

    def __init__(self, target: str, fact_count: int, model: Model, left_out: dict[str, str]) -> None:
        self.target, self.left_out = target, left_out
        self._fact_count, self._model = fact_count, model

    @property
    def clauses(self) -> list[Clause]:
        """Best first. There are none if no rules did better than the baseline."""
        return self._model.clauses

    @property
    def measures(self) -> list[Measure]:
        """How the rules and the baseline did on the facts that were held out."""
        return self._model.measures

    def __repr__(self) -> str:
        return "\n".join(self.summary())

    def summary(self) -> list[str]:
        """What was learned, and how well it does, in a few lines."""
        model, facts = self._model, counted(self._fact_count, "fact")
        if not self.clauses:
            return [f"Found no rules for {self.target} in {facts}: on held-out ones, nothing beat {model.baseline}."]
        return [
            f"{counted(len(self.clauses), 'clause')} for {self.target}, from {facts}.",
            f"On {counted(model.held_out, 'held-out fact')}, beside {model.baseline}:",
            *(f"  {x.name}: {_shown(x.rules, x.unit)}, against {_shown(x.baseline, x.unit)}" for x in self.measures),
        ]

    def report(self, listed: int, with_clauses: bool = True) -> Iterator[str]:
        """The lines for a person to read, with so many missing and doubtful facts."""
        yield from self.summary()
        for clause in self.clauses if with_clauses else ():
            yield from ("", clause.text(self.target), f"    {clause.record}")
        for title, table in ("likeliest missing", self.missing(listed)), ("most doubtful", self.doubtful(listed)):
            if table.rows:
                yield from ("", f"The {title} facts:", *table.fitted().splitlines())

    def notes(self) -> list[str]:
        return [f"left out {op}, since {reason}" for op, reason in self.left_out.items()]

    def text(self) -> str:
        """The rules as a .sw file, which is all that `likely-TARGET` needs besides the facts."""
        return "\n".join(self._lines()) + "\n"

    def table(self) -> Table:
        """A row for each clause."""
        rows = [
            [
                written(clause.weight),
                clause.gives,
                ", ".join(clause.conditions),
                str(clause.support),
                "" if clause.confidence is None else f"{clause.confidence:.3f}",
                clause.record,
            ]
            for clause in self.clauses
        ]
        return Table(["weight", "gives", "where", "support", "confidence", "record"], rows)

    def missing(self, count: int = 10) -> Table:
        """The likeliest facts that are not there."""
        return self._findings(self._model.missing(count) if self.clauses and count else [], [])

    def doubtful(self, count: int = 10) -> Table:
        """The facts that the rules find least likely, each with what they expect in its place."""
        return self._findings(self._model.doubtful(count) if self.clauses and count else [], ["expected"])

    def install(self, engine: Engine) -> None:
        """Put the rules into the current context, in place of any that were learned for this target before."""
        context = engine.context
        for table in (context.table(prefix + self.target) for prefix in (EVIDENCE, PRIOR, LIKELY)):
            for key in list(table.clauses):
                context.remove_clause(table.name, key)
            context.remove_many([table.name], list(table.slots))
        run_text(engine, self.text(), f"<rules for {self.target}>")

    def _lines(self) -> Iterator[str]:
        yield from (f"-- {line}" for line in self.summary())
        for clause in self.clauses:
            yield from ("", f"-- {clause.record}", clause.text(self.target))
        yield ""
        yield from self._model.answering_rules(self.target)

    def _findings(self, findings: list[Finding], more: list[str]) -> Table:
        has_probabilities = all(finding.probability is not None for finding in findings)
        rows = [
            [unescape(subject), unescape(value)]
            + [written(rounded(probability or 0))] * has_probabilities
            + [unescape(instead)] * len(more)
            for subject, value, probability, instead in findings
        ]
        return Table(["subject", self.target, *["probability"] * has_probabilities, *more], rows)


def _shown(figure: float, unit: str) -> str:
    return f"{figure:.0%}" if unit == "%" else f"{written(rounded(figure))} {unit}".rstrip()
