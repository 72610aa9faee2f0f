"""What `why` asks about the answer of a query or of a derived relation."""

from __future__ import annotations

from functools import partial

from semdb.language.engine import Engine
from semdb.language.query.bodies import body_of
from semdb.language.query.resolving import Resolver, conditions_of
from semdb.language.query.source import Setting
from semdb.language.query.why.attempts import Attempts
from semdb.language.query.why.derivations import (
    QUERY,
    Derivations,
    Goal,
    ResolvedClause,
)
from semdb.language.query.why.proofs import Prover
from semdb.language.syntax import Query
from semdb.language.trace import Explainer
from semdb.values.vectors import YES


class ClauseExplainer(Explainer):
    """Explains the answers of a derived relation or, if `is_inverse`, of its inverse."""

    def __init__(self, engine: Engine, op: str, is_inverse: bool) -> None:
        self._engine, self._op, self._is_inverse = engine, op, is_inverse

    def why(self, subject: str, label: str) -> list[str]:
        derivations = Derivations(self._engine)
        prover, goal = Prover(derivations), self._goal(derivations, subject, label)
        return prover.shares(goal) or prover.proof(goal)

    def why_not(self, subject: str, label: str) -> list[str]:
        derivations = Derivations(self._engine)
        return Attempts(derivations).nearest(self._goal(derivations, subject, label))

    def _goal(self, derivations: Derivations, subject: str, label: str) -> Goal:
        return derivations.goal(self._op, *((label, subject) if self._is_inverse else (subject, label)))


class QueryExplainer(Explainer):
    """Explains the answer of a query. That has no subject, so `|yes>` stands in for one."""

    def __init__(self, setting: Setting, query: Query) -> None:
        self._setting, self._query = setting, query

    def why(self, subject: str, label: str) -> list[str]:
        derivations = self._derivations()
        return Prover(derivations).proof(derivations.goal(QUERY, "yes", label))

    def why_not(self, subject: str, label: str) -> list[str]:
        derivations = self._derivations()
        return Attempts(derivations).nearest(derivations.goal(QUERY, "yes", label))

    def _derivations(self) -> Derivations:
        setting, resolver = self._setting, Resolver(self._setting)
        body = body_of(setting, "", YES, self._query, partial(conditions_of, setting, resolver, self._query), resolver)
        return Derivations(setting.engine, ResolvedClause(body, ""))
