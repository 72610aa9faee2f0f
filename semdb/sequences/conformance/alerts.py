"""A raw log's verdict as an alert: one short reason, and the line that it is about."""

import math
from collections.abc import Sequence
from dataclasses import replace

from semdb.errors import printable
from semdb.rules import in_quotes
from semdb.sequences.conformance.invariants.kinds import KINDS
from semdb.sequences.conformance.verdicts import Finding, Verdict
from semdb.sequences.data.log import Log

_NEEDING_THE_START = "comes-first", "comes-after"  # invariants
_LONGEST_TEMPLATE = 72  # characters in a reason; the alert's line has the whole message
_LONGEST_LINE = 2000  # characters; more is a payload
_KEPT_OF_THE_END = 20  # characters, as two long templates often differ only there


def shortly_quoted(template: str) -> str:
    """A template in quotes, without its middle if it is long."""
    if len(template) > _LONGEST_TEMPLATE:
        template = f"{template[: _LONGEST_TEMPLATE - _KEPT_OF_THE_END - 1]}…{template[-_KEPT_OF_THE_END:]}"
    return in_quotes(template)


def as_alert(verdict: Verdict, findings: Sequence[Finding], cases: Log, row: int) -> Verdict:
    """The verdict of a case, told by the one of these findings that matters most."""
    trace = [cases.words[token] for token in cases.trace(row)]
    told = min(findings, key=lambda finding: _rank(finding, trace))
    others = [finding for finding in verdict.findings if finding is not told]
    verdict = replace(verdict, reason=told.text, tokens=told.tokens, findings=(told, *others))
    place = _place_to_show(told, others, trace)
    if trace and (line := cases.raw_line(cases.starts.item(row) + min(place, len(trace)) - 1)):
        text = line.text.replace("\t", " ")
        text = text if len(text) <= _LONGEST_LINE else f"{text[:_LONGEST_LINE]}…"
        return replace(verdict, text=printable(text), source_line=line.place)
    return verdict


def of_partial_window(verdict: Verdict, cases: Log, row: int) -> Verdict:
    """The verdict of a window of which the log has only a part, without what the missing lines may explain."""
    length = cases.starts.item(row + 1) - cases.starts.item(row) - 1
    findings = tuple(finding for finding in verdict.findings if _holds_of_any_part(finding, length))
    if len(findings) == len(verdict.findings):
        return verdict
    if (score := max((finding.score for finding in findings), default=0.0)) <= 1:
        return Verdict(score, False)
    return as_alert(replace(verdict, score=score, findings=findings), findings, cases, row)


def _holds_of_any_part(finding: Finding, length: int) -> bool:
    """Whether more lines before or after could not undo a finding. The user's own rules are always enforced."""
    if finding.kind == "invariant" and not is_users_own(finding):
        kind = KINDS[finding.details["rule"].partition(" ")[0]]
        return not (kind.needs_end or kind.op in _NEEDING_THE_START)
    if finding.kind == "step":
        return 1 < (finding.place or 0) <= length
    return finding.kind not in ("rare set", "far set")


def is_users_own(finding: Finding) -> bool:
    """Whether it is of a clause or an invariant that the user wrote."""
    return finding.kind == "clause" or (finding.kind == "invariant" and "support" not in finding.details)


def _rank(finding: Finding, trace: list[str]) -> tuple[int, float]:
    """The user's own rules come first, then the gravest new message, then the first invariant to be broken."""
    if is_users_own(finding):
        return 0, -finding.score
    if finding.kind == "new message":
        return 1, -finding.score
    if finding.kind == "invariant":
        return 2, _place(finding, trace) or math.inf
    return 3, -finding.score


def _place_to_show(told: Finding, others: Sequence[Finding], trace: list[str]) -> int:
    """The place of an alert's line. A finding on the whole case shows the oddest step, or else the first line."""
    step = next((other for other in others if other.kind == "step"), None)
    named = _place(told, trace)
    if step and step.place and not told.place and (not named or trace.count(trace[named - 1]) > 1):
        return step.place  # the finding names no event, or one that several lines have
    return named or 1


def _place(finding: Finding, trace: list[str]) -> int | None:
    """The place of the event at fault, or else the first place of an event that the finding names."""
    return finding.place or next((trace.index(token) + 1 for token in finding.tokens if token in trace), None)
