"""Follows one ket of an answer back through a trace, to the rules that led to it."""

from semdb.console.trace_text import rule_line, step_line, truncated
from semdb.language.trace import Fired, Span, Step, explainer_of
from semdb.store.rules import StoredRule
from semdb.values import EMPTY

Derivation = tuple[list[str], str | None]  # its links in order, and the label that it starts from if that is known


def provenance(steps: list[Step], label: str, within: Span | None = None) -> Derivation:
    """Each step is fed by those that stand in its operand. `within` is the step that these ones feed."""
    lines: list[str] = []
    source: str | None = label
    passed_over: list[Span] = []
    has_explainer = any(step.explainer for step in steps)
    for step in reversed(steps):
        if source is None:
            break
        if (within and not within.is_fed_by(step.span)) or any(span.is_fed_by(step.span) for span in passed_over):
            continue
        is_coded = step.explainer is not None and step.explainer.stands_for(source)
        if is_coded or (step.result is not None and any(source in element for element in step.result)):
            others = _other_terms(steps, step, source, within) if has_explainer else []
            links, source = _through(step, source)
            links += others
            lines[:0], within = links, step.span
        else:
            passed_over.append(step.span)
    return lines, source


def _other_terms(steps: list[Step], last: Step, label: str, within: Span | None) -> list[str]:
    """What the other terms of a sum add to a label, where one of them is a query or a derived relation."""
    feeding = [step for step in steps if within is None or within.is_fed_by(step.span)]
    terms = [step for step in feeding if not any(other.span.is_fed_by(step.span) for other in feeding)]
    givers = [
        x
        for x in terms
        if x.span != last.span and x.span.line == last.span.line and label in (x.result or EMPTY).flatten()
    ]
    is_explained = any(step.explainer for step in (last, *givers))
    return [line for step in givers for line in _through(step, label)[0]] if is_explained else []


def nearest_attempt(steps: list[Step], label: str) -> list[str]:
    """Why the last query or derived relation of these steps did not give a label; empty if there is none such."""
    for step in reversed(steps):
        if step.result is not None and label in step.result.flatten():
            break
        if step.explainer:
            return step.explainer.why_not(step.given.first()[0], label)
    return []


def _through(step: Step, label: str) -> Derivation:
    given = step.given.flatten()
    if step.explainer and not step.fired and not step.tests:
        return step.explainer.why("", label), None
    if step.tests:
        tests = [test for test in step.tests[True].kept if test.text == label]
        reasons = [line for test in tests for fired in test.rules for line in _reasons(fired)]
        return [f"|{truncated(label)}> passed {truncated(step.text)}", *(f"  {line}" for line in reasons)], label
    lines, source = _by_rules(step, label)
    if lines and (source is None or source in given or not step.parts.kept):
        return lines, source
    label = source or label
    if len({part.span for part in step.parts.kept}) == 1 < len(step.parts.kept):  # the rounds of `op^n`
        for part in reversed(step.parts.kept):
            links, source = _through(part, source) if source else ([], None)
            lines[:0] = links
        return lines, source
    links, source = provenance(step.parts.kept, label)
    if links or lines or (label in given and step.left is None):
        return links + lines, source
    return [step_line(step), *(f"  {note}" for note in step.notes)], given.first()[0] if len(given) == 1 else None


def _by_rules(step: Step, label: str) -> Derivation:
    """The first rule that gave the label; then, as in `transitive`, the first that gave its subject; and so on."""
    first: dict[str, int] = {}
    for position, fired in enumerate(step.rules):
        for element in fired.result:
            for result in element:
                first.setdefault(result, position)
    lines: list[str] = []
    given, before = step.given.flatten(), len(step.rules)
    source: str | None = label
    while source is not None and first.get(source, before) < before:
        fired = step.rules[before := first[source]]
        inside, start = provenance(fired.body.kept, source)
        arrow = f"|{truncated(fired.asked)}> -> " if fired.asked not in (None, source) else ""
        if fired.asked is not None and (explainer := explainer_of(fired.table)):
            lines[:0] = explainer.why(fired.asked, source)
        else:
            by_rule = f"{arrow}|{truncated(source)}>  by {rule_line(fired, weighed=False)}"
            lines[:0] = [by_rule, *(f"  {x}" for x in inside)]
        source = start if fired.asked is None else fired.asked
        if source in given:
            break
    return lines, source


def _reasons(fired: Fired) -> list[str]:
    """All that a filter's test looked up."""
    lines = [] if fired.is_formula else [rule_line(fired, weighed=False)]
    for step in fired.body.kept if isinstance(fired.rule, StoredRule) else ():
        lines += [line for inner in step.rules for line in _reasons(inner)] or [step_line(step)]
    return lines
