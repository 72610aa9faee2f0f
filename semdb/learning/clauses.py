"""What a learner gives: clauses as data, with how well they did."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from semdb.learning import tuning
from semdb.values.vectors import Floats

EVIDENCE, PRIOR, LIKELY = "evidence-", "prior-", "likely-"  # the operators that are written, before the target's name
SUBJECT, ANY = "|?a>", "|any>"


class Clause(NamedTuple):
    """One learned clause. `weight` times what it `gives` is added to the evidence wherever its conditions hold."""

    weight: float
    gives: str  # such as `|yes>` or `log-count |?c>`
    conditions: tuple[str, ...]
    support: int  # the facts that it has something to say about
    confidence: float | None  # the share of hidden facts among those in which what it gives is right
    record: str  # the same in words
    is_prior: bool = False  # it says the same of every subject

    def text(self, target: str) -> str:
        head = f"{PRIOR}{target} {ANY}" if self.is_prior else f"{EVIDENCE}{target} {SUBJECT}"
        return f"{head} #=> {written(self.weight)} {self.gives} where {', '.join(self.conditions)}"


class Measure(NamedTuple):
    """One measure of accuracy on the facts that were held out."""

    name: str
    rules: float
    baseline: float
    unit: str = ""  # "%" for a share, or the unit of a duration


class Finding(NamedTuple):
    """A fact that is missing or doubtful."""

    subject: str
    value: str
    probability: float | None  # None for an estimate of a number
    instead: str = ""  # for a doubtful fact, what the rules expect


class Model:
    """The rules for one target, and what can be said of them. Only the written rules answer questions."""

    clauses: list[Clause]  # best first; none if nothing did better than the baseline
    held_out: int  # facts
    measures: list[Measure]
    baseline: str  # what the rules are compared with, in words
    loss: float  # minus the mean log-probability of the held-out facts

    def answering_rules(self, target: str) -> list[str]:
        """The lines of .sw that turn the clauses' evidence into `likely-TARGET`."""
        raise NotImplementedError

    def missing(self, count: int) -> list[Finding]:
        """The likeliest facts that are not there."""
        raise NotImplementedError

    def doubtful(self, count: int) -> list[Finding]:
        """The facts that are there, and that the rules find least likely."""
        raise NotImplementedError


def rounded(number: float, digits: int = 3) -> float:
    """A weight as it is written."""
    return float(f"{number:.{digits}g}")


def written(number: float) -> str:
    return np.format_float_positional(number, trim="-")


def weighted_kets(kets: Iterable[tuple[str, float]]) -> str:
    return " + ".join(f"{written(weight)}|{label}>" for label, weight in kets).replace("> + -", "> - ")


def beats_chance(gains: Floats) -> bool:
    """Do these gains in log-probability, one for each held-out fact, show that the rules beat the baseline?"""
    return bool(gains.sum() >= np.log(tuning.LIKELIHOOD_RATIO))
