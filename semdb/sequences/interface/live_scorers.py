"""A model's live scorer. That of a raw log also reads lines as they come, and knows what windows need."""

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING

from semdb.database import Database
from semdb.errors import SemdbError
from semdb.sequences.conformance import live
from semdb.sequences.conformance.alerts import as_alert, is_users_own, of_partial_window
from semdb.sequences.conformance.clock import HELD_BACK, latest_time
from semdb.sequences.conformance.evidence.new_messages import NewMessage
from semdb.sequences.conformance.live import LiveScorer, Named, OpenCase, as_cases
from semdb.sequences.conformance.scorer import Scorer
from semdb.sequences.conformance.verdicts import Finding, Verdict
from semdb.sequences.conformance.windows import begins_late, partial_rows
from semdb.sequences.data.log import Event, Log
from semdb.sequences.data.strays import longest_wait
from semdb.sequences.interface.pipes import LineFeed
from semdb.sequences.interface.silences import silences_of
from semdb.sequences.reading import log_settings
from semdb.sequences.stored.breaks import BreaksClauses
from semdb.sequences.stored.derived import scorer_of
from semdb.sequences.stored.edits import learned_of
from semdb.sequences.stored.learning import known_of
from semdb.tabular.durations import parse_duration

if TYPE_CHECKING:
    from semdb.tabular.logs.lines import LogSettings


def live_scorer(
    database: Database, timeout: float | None, rate: float | None, grouping: "LogSettings | None" = None
) -> LiveScorer:
    """The live scorer of a database's model. A raw log's lines form cases by `grouping`, or else as the model's do."""
    context, clauses = database.engine.context, BreaksClauses.of(database)
    learned, known = learned_of(context), known_of(context)
    grouping = grouping or log_settings(None, None, known)
    so_far, ended = (scorer_of(context, rate, False, finished).with_clauses(clauses) for finished in (False, True))
    timeout = _usual_timeout(learned.cases, grouping) if timeout is None else timeout
    if grouping is None:
        return LiveScorer(so_far, ended, timeout)
    return LiveLog(so_far, ended, timeout, LineFeed(grouping, known.templates), learned.kept_cases)


def _usual_timeout(cases: Log, grouping: "LogSettings | None") -> float:
    """The seconds of silence that end a case. A window is never cut short."""
    if grouping and _counts_lines(grouping):
        return math.inf
    if grouping and grouping.window and not grouping.window.isdecimal():
        return parse_duration(grouping.window)
    longest = longest_wait(cases)
    return max(2 * longest, HELD_BACK) if longest else math.inf


class LiveLog(LiveScorer):
    """A `LiveScorer` that also takes raw lines.

    A window holds the lines of many tasks, so one alert must not hide the next. A window is therefore followed to its
    end, and gets a further verdict for each further new message or broken rule of the user's.
    """

    def __init__(self, open_scorer: Scorer, finished_scorer: Scorer, timeout: float, feed: LineFeed, past: Log) -> None:
        """`past` has the learned cases, which tell how long a silence is usual."""
        super().__init__(open_scorer, finished_scorer, timeout)
        self._feed = feed
        self._window = None if feed.settings.session else feed.settings.window  # if each case is a whole window
        self._partial: set[str] = set()  # the windows that the input began or ended in
        self._has_begun = False
        self._silences = silences_of(past, feed.settings)

    def add_lines(self, lines: str | Iterable[str]) -> list[tuple[str, Verdict]]:
        """Take one or more whole lines, and give the verdicts that are now due, with the names of their cases."""
        lines = [lines] if isinstance(lines, str) or not isinstance(lines, Iterable) else list(lines)
        if wrong := [line for line in lines if not isinstance(line, str)]:
            raise SemdbError(f"add_lines takes lines of text, and not {wrong[0]!r:.80}")
        return list(self.add(self._feed.events("".join(line.removesuffix("\n") + "\n" for line in lines))))

    def add(self, arrived: Iterable[tuple[str, Event]]) -> Named:
        arrived = list(arrived)
        if arrived and not self._has_begun:
            self._has_begun, (name, event) = True, arrived[0]
            if self._window and begins_late(event[1], self._window):
                self._partial.add(name)
        if self._silences and arrived:
            self._silences.hear(arrived[-1][0])
        yield from super().add(arrived)
        if arrived and _counts_lines(self._feed.settings):  # such a window ends as the next begins
            yield from self.close_before(arrived[-1][0])

    def close_idle(self) -> Named:
        """Also tell of the windows that have passed with no line, if that is unusual."""
        return iter([*super().close_idle(), *(self._silences.so_far() if self._silences else [])])

    def close_all(self, finished: bool = True) -> Named:
        if self._window and self.followed.cases:
            windows = as_cases(self.followed.cases).take([len(self.followed.cases) - 1])
            self._partial.update(
                windows.names[row] for row in partial_rows(windows, self._window, latest_time(windows))
            )
        return super().close_all(finished)

    def _tell_so_far(self, name: str, case: OpenCase, verdict: Verdict) -> Named:
        if not self._window:
            yield from super()._tell_so_far(name, case, verdict)
            return
        yield from _news(name, case, self._allowing_for_edges(name, case, verdict))
        if len(case.events) >= live.MOST_IN_A_CASE:
            self.followed.cut(case)

    def _tell_at_end(self, name: str, case: OpenCase, verdict: Verdict) -> Named:
        verdict = self._allowing_for_edges(name, case, verdict)
        if self._window:
            yield from _news(name, case, verdict)
        if not case.told:
            yield name, Verdict(0.0, False) if case.is_cut else verdict

    def _allowing_for_edges(self, name: str, case: OpenCase, verdict: Verdict) -> Verdict:
        is_doubtful = verdict.unusual and name in self._partial
        return of_partial_window(verdict, as_cases({name: case}), 0) if is_doubtful else verdict


def _news(name: str, window: OpenCase, verdict: Verdict) -> Named:
    """The alerts of what has not yet been told of a window: one for each failure or rule of the user's, or else one."""
    untold = [finding for finding in verdict.findings if _key(finding) not in window.told]
    if window.is_cut:  # what is left of it can only be judged line by line
        untold = [finding for finding in untold if finding.kind in (NewMessage.name, "clause") and finding.place]
    elif window.told:
        untold = [finding for finding in untold if finding.kind == NewMessage.name or is_users_own(finding)]
    if not untold:
        return
    window.told |= set(map(_key, untold))
    grave = [finding for finding in untold if is_users_own(finding) or finding.details.get("cause") == "failure"]
    grave.sort(key=lambda finding: finding.place or math.inf)
    log = as_cases({name: window})
    for findings in [[finding] for finding in grave] or [untold]:
        yield name, as_alert(verdict, findings, log, 0)


def _key(finding: Finding) -> str:
    """What stays the same in a finding while its window grows."""
    return str(finding.details.get("rule") or finding.details.get("label") or finding.tokens)


def _counts_lines(settings: "LogSettings") -> bool:
    return not settings.session and str(settings.window).isdecimal()
