"""Which lines of a log begin a record. The others go on from the line above, as those of a stack trace do."""

import re
from collections import defaultdict
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from semdb.tabular.logs.failures import has_failure_word
from semdb.tabular.logs.messages import HIGH_LEVEL, LEVEL, SYSLOG_TIME
from semdb.tabular.logs.stamps import MONTH
from semdb.values.vectors import Ints

Flags = NDArray[np.bool_]


class Opening(IntEnum):
    """How a line begins. The later kinds are likelier to begin a record."""

    BLANK = 0
    INDENTED = 1
    PLAIN = 2
    LEVELLED = 3  # with a level, or a clock that could not be read
    STAMPED = 4  # with what may be a time


_LEVELLED = rf"\W*(?:(?:{LEVEL})\b|\*:\*:\*)"
# The kind of a line, by the group that matches in the next two patterns.
_KINDS = np.array([Opening.PLAIN, Opening.BLANK, Opening.INDENTED, Opening.LEVELLED, Opening.STAMPED])
_OPENING = re.compile(rf"(\s*$)|(\s)|({_LEVELLED})|(\W*(?:\S*\*|(?:\w+ )?{MONTH} )|\{{\")|")
# Syslog puts a time, a host and a program before every line, and may write a tab as #011.
_IN_SYSLOG = re.compile(
    rf"{SYSLOG_TIME} \S+ (?P<program>[^\s:\[]+)(?:\[\*\])?:(?: |$)"
    rf"(?:(\s*$)|(\t|  |#\*[ .])|([^\w*]*(?:{LEVEL})\b)|(\W*(?:(?:\w+ )?{MONTH} \W*)?\*:\*:\*)|)"
)
# A stack trace's heading and frames. Their words are those of the code, and do not tell what went wrong.
_FRAME = re.compile(
    r"\s*(?:Traceback \(|(?:at|from|File|\*:) |#\* +\* |#?\*?\.\.\. "
    r"|(?:#\* )?[\w/*-]+\.[\w./*$<>()-]+\([^()]*\)(?: ~?\[.*\])?$"  # a call
    r"|\S*/\S+(?: \+\*)?$)"  # a path
)
_ABOVE_SOURCE = re.compile(r'\s*File "')  # a frame that has its line of source code below it
_FAILURE = re.compile(
    r"Error\b|Exception\b"
    r"|\b(?i:error|exception|failed|failure|fatal|panic(?:ked)?|fault|killed|aborted|out of memory)\b"
)
_WARNING = re.compile(rf"\b(?:(?i:WARN(?:ING)?|{HIGH_LEVEL})|[WEF])\b")


class Openings:
    """Follows one log, and counts how its lines begin. So it knows whether its records have headers."""

    def __init__(self, is_first_edition: bool) -> None:
        self._is_first_edition = is_first_edition
        self._counts = defaultdict[str, Ints](lambda: np.zeros(len(Opening), np.intp))  # by program; "" is all lines
        self._last_record = self._last_line = ""  # masked, from the block before

    def record_rows(self, masked: list[str], forms: Ints, is_timed: Flags, is_whole: Flags) -> Ints:
        """The lines that begin a record. `forms` says which of the `masked` texts each line has."""
        kinds = _KINDS[[_last_group(_OPENING.match(line, 0, 100)) for line in masked]][forms]
        kinds[(kinds == Opening.STAMPED) & ~is_timed] = Opening.PLAIN
        kinds[((kinds == Opening.LEVELLED) & is_timed) | is_whole] = Opening.STAMPED
        begins = (kinds >= self._least_kind("", kinds)) | (is_timed & (kinds != Opening.INDENTED))
        if not self._is_first_edition:
            self._look_behind_syslog(masked, forms, kinds, begins)
            self._add_untold_failures(masked, forms, kinds, begins)
        return np.flatnonzero(begins)

    def _least_kind(self, program: str, kinds: Ints) -> Opening:
        """Count these lines of a program, and give the least that one of its lines must have to begin a record."""
        self._counts[program] += np.bincount(kinds, minlength=len(Opening))
        plain, levelled, stamped = self._counts[program][Opening.PLAIN :]
        if not plain + levelled + stamped:
            return Opening.INDENTED
        # A trace has a few lines that are not indented. A level is weaker evidence: some logs mark only their errors.
        has_headers = 4 * stamped >= plain or levelled >= 3 * plain
        return Opening.LEVELLED if has_headers else Opening.PLAIN

    def _look_behind_syslog(self, masked: list[str], forms: Ints, kinds: Ints, begins: Flags) -> None:
        """Judge each line of syslog again, by how the program's own text begins. This changes `kinds` and `begins`."""
        forms_of = defaultdict[str, list[int]](list)
        inner_kinds = np.zeros(len(masked), np.intp)
        for form, found in enumerate(map(_IN_SYSLOG.match, masked)):
            if found:
                forms_of[found["program"]].append(form)
                inner_kinds[form] = _KINDS[_last_group(found) - 1]
        for program, its_forms in forms_of.items():
            is_its = np.zeros(len(masked), np.bool_)
            is_its[its_forms] = True
            rows = np.flatnonzero(is_its[forms])
            kinds[rows] = inner_kinds[forms[rows]]
            begins[rows] = kinds[rows] >= self._least_kind(program, kinds[rows])

    def _add_untold_failures(self, masked: list[str], forms: Ints, kinds: Ints, begins: Flags) -> None:
        """Let a line that tells of a failure begin a record, unless the record above has told of it.

        A crash is often written with no header, below whatever came last.
        """
        rows, inside = np.flatnonzero(begins), np.flatnonzero(~begins & (kinds != Opening.BLANK))
        failures = [form for form in set(forms[inside].tolist()) if _is_failure_line(masked[form])]
        inside, latest = inside[np.isin(forms[inside], failures)], -1  # the latest row that was made to begin a record
        for row, start in zip(inside.tolist(), np.append(-1, rows)[rows.searchsorted(inside)].tolist(), strict=True):
            start = max(start, latest)
            record = masked[forms[start]] if start >= 0 else self._last_record
            above = masked[forms[row - 1]] if row else self._last_line
            if not _is_accounted_for(masked[forms[row]], above, record):
                begins[row], latest = True, row
        if len(rows := np.flatnonzero(begins)):
            self._last_record = masked[forms[rows[-1]]]
        self._last_line = masked[forms[-1]]


def _behind_syslog(line: str) -> tuple[str, str]:
    """The program that syslog names before a line, or "", and the text that the program wrote."""
    found = _IN_SYSLOG.match(line)
    return (found["program"], line[found.end("program") :].partition(":")[2].removeprefix(" ")) if found else ("", line)


def _is_failure_line(line: str) -> bool:
    """Whether a line with no header tells of a failure."""
    text = _behind_syslog(line)[1]
    return has_failure_word(text) and not _FRAME.match(text)


def _is_accounted_for(line: str, above: str, record: str) -> bool:
    """Whether a line of failure only goes on from the line `above` it, or from the `record` that it stands in."""
    program, text = _behind_syslog(line)
    is_indented = text[0].isspace() or text.startswith("#*")
    if is_indented and _ABOVE_SOURCE.match(_behind_syslog(above)[1]):
        return True
    if program and (is_indented or program != _behind_syslog(record)[0]):
        return False  # in syslog, the record above may be hours old, or another program's
    return bool(_FAILURE.search(record, 0, 300) or _WARNING.search(record, 0, 300))


def _last_group(found: re.Match[str] | None) -> int:
    return (found and found.lastindex) or 0
