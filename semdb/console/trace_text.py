"""Puts a trace into words."""

import heapq
import re
from collections.abc import Iterator
from itertools import islice

from semdb.errors import counted
from semdb.language.engine import Engine
from semdb.language.trace import DEEPEST, KEPT, Fired, Step, Steps, Tracer
from semdb.store.rules import StoredRule
from semdb.values import Sequence
from semdb.values.excerpts import cut_value
from semdb.values.numbers import short_form
from semdb.values.sequence import single
from semdb.values.superposition import adopt

_LINES, _RULES, _STEPS, _MISSES, _FAILED = 40, 5, 12, 4, 2  # what a short explanation shows
_VALUE_WIDTH = 48


def trace_lines(engine: Engine, tracer: Tracer, whole: bool = False) -> list[str]:
    """Each step with its result, and under it the rules that fired. The short form goes as deep as fits a screen."""
    steps = tracer.whole.parts
    if whole:
        return list(_TraceFormatter(engine, DEEPEST, KEPT, KEPT).steps(steps))
    lines = list((formatter := _TraceFormatter(engine, 0, _RULES, _STEPS)).steps(steps))
    for depth in range(1, DEEPEST):
        deeper = _TraceFormatter(engine, depth, _RULES, _STEPS)
        longer = list(islice(deeper.steps(steps), _LINES + 1))
        if len(longer) > _LINES or not formatter.shortened:
            break
        lines, formatter = longer, deeper
    return [*lines, "(shortened; `why all ...` goes further)"] if formatter.shortened else lines


def misses_line(step: Step, most: int = _MISSES) -> str:
    shown = [f"{op} |{truncated(label)}>".lstrip() for op, label in step.misses[:most]]
    total = f" ({step.missed:,} look-ups in all)" if step.missed > len(shown) else ""
    return f"no rule for {', '.join(shown)}{total}"


class _TraceFormatter:
    def __init__(self, engine: Engine, deepest: int, rules: int, steps: int) -> None:
        self._engine, self._deepest, self._rules, self._steps = engine, deepest, rules, steps
        self.shortened = False

    def steps(self, steps: Steps, depth: int = 0) -> Iterator[str]:
        shown = steps.kept[: self._steps if depth else None] if depth <= self._deepest else []
        previous = None
        for step in shown:
            yield step_line(step, previous)
            yield from _indented(self._inside(step, depth + 1))
            previous = step.result
        if steps.count > len(shown):
            self.shortened = True
            if shown:
                yield f"... {counted(steps.count - len(shown), 'more step')}"

    def _inside(self, step: Step, depth: int) -> Iterator[str]:
        yield from self.steps(step.parts, depth)
        for passed, tests in (step.tests or {}).items():
            shown = tests.kept[: self._rules if passed or self._rules > _RULES else _FAILED]
            for test in shown:
                yield f"|{truncated(test.text)}> {'passed' if passed else 'failed'}"
                yield from _indented(self._inside(test, depth))
            if tests.count > len(shown):
                self.shortened = True
                yield f"... {tests.count - len(shown):,} more {'passed' if passed else 'failed'}"
        heaviest = heapq.nlargest(self._rules, enumerate(step.rules), key=lambda rule: abs(rule[1].weight))
        for _, fired in sorted(heaviest):
            if fired.is_formula:
                yield from self.steps(fired.body, depth)
                continue
            yield rule_line(fired)
            yield from _indented(self.steps(fired.body, depth))
        if step.fired > len(heaviest):
            self.shortened = True
            yield f"... {counted(step.fired - len(heaviest), 'more rule')}, none heavier"
        yield from step.notes
        if step.explainer and step.explainer.hint and depth == 1:
            yield step.explainer.hint
        if step.missed:
            yield misses_line(step)
        if step.text in self._engine.unknown:
            yield f"{step.text} has no rules"
        if dropped := step.dropped or self._dropped(step):
            ranked = sorted(dropped.items(), key=lambda ket: -ket[1])
            yield f"dropped {_brief(single(adopt(dict(ranked))))}"

    def _dropped(self, step: Step) -> dict[str, float]:
        """The kets that a step left out, if all that it did was to choose among them."""
        if step.result is None:
            return {}
        given, kept = step.given.flatten(), step.result.flatten()
        name, builtins = re.split(r"[\[(]", step.text)[0], self._engine.builtins
        builtin = builtins.operators.get(name) or builtins.functions.get(name)
        chose = builtin and (builtin.family == "selection" or (kept and not step.fired))
        return {x: c for x, c in given.items() if x not in kept} if chose and kept.keys() <= given.keys() else {}


def step_line(step: Step, previous: Sequence | None = None) -> str:
    """It leaves out an input that is the `previous` step's result."""
    is_known = step.given is previous or (len(step.given.flatten()) == 1 and step.given == previous)
    if step.left is not None:
        written = f"{_operand(step.left)} {step.text} {_operand(step.given)}"
    else:
        written = truncated(step.text) + (f" {_operand(step.given)}" if step.given and not is_known else "")
    return f"{written}  ->  {'failed' if step.result is None else _brief(step.result)}"


def rule_line(fired: Fired, weighed: bool = True) -> str:
    rule = fired.rule
    if isinstance(rule, StoredRule):
        body = f"{rule.written_arrow} {truncated(rule.lines[0])}{' ...' * (len(rule.lines) > 1)}"
    else:
        body = f"=> {_brief(rule)}"
    if fired.asked is None:
        return f"{fired.origin}: {fired.table.name} {fired.subject} {body}"
    head = f"{fired.table.name} |{truncated(fired.subject)}>".lstrip()
    if not weighed:
        return f"{fired.origin}: {fired.table.name if fired.is_formula else f'{head} {body}'}"
    asked = "" if fired.asked == fired.subject else f", for |{truncated(fired.asked)}>"
    return f"{fired.origin}, weight {short_form(fired.weight)}{asked}: {head} {body}"


def _brief(value: Sequence) -> str:
    text, shown, total = cut_value(value.elements, _VALUE_WIDTH)
    return text if shown == total else f"{text} ({counted(total, 'ket')})"


def _operand(value: Sequence) -> str:
    return _brief(value) if len(value) <= 1 and len(value.flatten()) <= 1 else f"({_brief(value)})"


def truncated(text: str) -> str:
    return text if len(text) <= 2 * _VALUE_WIDTH else f"{text[: 2 * _VALUE_WIDTH]}..."


def _indented(lines: Iterator[str]) -> Iterator[str]:
    return (f"  {line}" for line in lines)
