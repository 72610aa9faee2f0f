"""Regular expressions"""

import math
import re
import time
from functools import lru_cache
from typing import Any

from semdb.errors import SemdbError, counted, quoted
from semdb.language.engine import Engine
from semdb.language.parameters import Count
from semdb.language.registry import operator
from semdb.operators.common import yes_no
from semdb.values import Sequence, Superposition, escape, fresh, unescape
from semdb.values.labels import is_general
from semdb.values.sequence import AlignedSum, concatenated
from semdb.values.superposition import summed

_STEP = 1e-7  # seconds that a step of the budget stands for
_LONGEST_SEARCH = 86_400.0  # seconds; the library's clock overflows on the time that a huge budget stands for
_MOST_COPIES = 1_000_000  # the library writes out each repeat, at some 200 bytes a copy
_REPEAT = re.compile(r"(\)\s*)?\{\s*([0-9]{1,12})")


@lru_cache(maxsize=256)
def _compiled(pattern: str) -> Any:
    """The `regex` library reads Python's patterns and, unlike `re`, can give up on a search."""
    import regex

    repeats = [(bool(of_group), max(int(count), 1)) for of_group, count in _REPEAT.findall(pattern)]
    copies = math.prod(count for of_group, count in repeats if of_group)
    if copies * max((count for of_group, count in repeats if not of_group), default=1) > _MOST_COPIES:
        raise SemdbError(f"the counts in the pattern {quoted(pattern)} multiply to over {_MOST_COPIES:,}")
    try:
        return regex.compile(pattern)
    except (regex.error, ValueError) as error:
        raise SemdbError(f"{quoted(pattern)} is not a regular expression: {error}") from None
    except RecursionError:
        raise SemdbError(f"the groups in the pattern {quoted(pattern)} are nested too deeply") from None


def _search(engine: Engine, pattern: Any, label: str) -> Any:
    """The first match in a label's text, or None. Its time is taken from the budget."""
    start, allowed = time.thread_time(), min(max(engine.steps_left, 0) * _STEP, _LONGEST_SEARCH)
    try:
        found = pattern.search(unescape(label), timeout=allowed)
    except TimeoutError:
        raise SemdbError(
            f"the statement's budget ran out while {quoted(pattern.pattern)} searched |{label[:60]}>; "
            "a repeat within a repeat, as in (a+)+, can take for ever"
        ) from None
    engine.spend(int((time.thread_time() - start) / _STEP))
    return found


def _label(text: str | None) -> str:
    return escape(text, inert=is_general(text)) if text else ""


@operator("matches", pure=True)
def matches(engine: Engine, sp: Superposition, pattern: str) -> Superposition:
    r"""Test whether a label matches the regular expression, or regex, `pattern`, giving `|yes>` or `|no>`.

    The pattern may match anywhere in the label, and is written as in Python. Use `^` and `$` to match
    the start and the end, `(?i)` to ignore case, and `\x22` for a double quote.

    sa: such-that[matches["^lib.*[0-9]$"]] (|libc6> + |libtool> + |bzip2>)
    |libc6>
    """
    compiled = _compiled(pattern)
    return summed((yes_no(bool(_search(engine, compiled, label))), c) for label, c in sp.items())


@operator("extract-match", pure=True)
def extract_match(engine: Engine, sp: Superposition, pattern: str, group: Count | str = 0) -> Superposition:
    r"""Give the part of each label that the regular expression `pattern` first matches.

    With `group`, it gives only what that group in parentheses matched. A group is chosen by its number
    or its name. A label with no match gives nothing.

    sa: extract-match["[0-9]+"] (|error 404> + |ok>)
    |404>
    sa: extract-match["@(\w+)", 1] |ann@example.org>
    |example>
    """
    compiled = _compiled(pattern)
    if group not in compiled.groupindex and group not in range(compiled.groups + 1):
        raise SemdbError(f"the pattern {quoted(pattern)} has {counted(compiled.groups, 'group')}, and none is {group}")
    return sp.relabelled(lambda label: (found := _search(engine, compiled, label)) and _label(found[group]))


@operator("extract-groups", pure=True)
def extract_groups(engine: Engine, sp: Superposition, pattern: str) -> Sequence:
    r"""Match the regular expression `pattern` in each label, and give a sequence of what its groups matched.

    A group is a part of the pattern in parentheses. Only the first match is used, and a label with no
    match gives nothing.

    sa: extract-groups["(\d+)\.(\d+)"] |python 3.11>
    |3> . |11>
    """
    compiled, total = _compiled(pattern), AlignedSum()
    if not compiled.groups:
        raise SemdbError(f"the pattern {quoted(pattern)} has no groups; put parentheses around the parts to extract")
    for label, c in sp.items():
        if found := _search(engine, compiled, label):
            total.add(concatenated(fresh(_label(text)) for text in found.groups()), c)
    return total.result()
