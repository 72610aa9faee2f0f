"""Cases that run from one part of a log into another, as from one month's export into the next."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from semdb.sequences import tuning
from semdb.sequences.data.attributes import with_common_bands
from semdb.sequences.data.cases import is_timed, positions_of, with_positions, without_events
from semdb.sequences.data.lexicon import BOUNDARY
from semdb.sequences.data.log import Log
from semdb.values.vectors import Floats, Ints


class Namesakes(NamedTuple):
    """The rows of two parts with one name, the one that began first and the other. They may be one case."""

    early: int
    late: int


def namesakes(both: Log, size: int) -> list[Namesakes]:
    """The names that the first `size` rows of a log share with the others. Without times, the first rows are early."""
    if not size:
        return []
    row_named = {name: row for row, name in enumerate(both.names[:size])}
    began, ended = both.timestamps[both.starts[:-1]], both.timestamps[both.starts[1:] - 2]
    pairs = ((row_named[name], row) for row, name in enumerate(both.names[size:], size) if name in row_named)
    return [
        Namesakes(new, old) if (began[new], ended[new]) < (began[old], ended[old]) else Namesakes(old, new)
        for old, new in pairs
    ]


def continued(both: Log, size: int, pairs: list[Namesakes], window: str | None) -> list[Namesakes]:
    """The pairs that are one case. `window` is how a raw log was cut into cases, if it was."""
    if window and window.isdecimal():  # each file has its own lines 1 to 100
        return []
    pairs = [pair for pair in pairs if len({is_timed(both, positions_of(both, row)) for row in pair}) == 1]
    if window:  # two machines' logs of one period are not one case
        pairs = [pair for pair in pairs if not _interleave(both, pair)]
    if not pairs:
        return []
    is_another = _is_another_case(both, pairs, fewest_cases=min(size, len(both) - size))
    return [pair for pair, apart in zip(pairs, is_another, strict=True) if not apart]


def joined_positions(both: Log, pairs: list[Namesakes]) -> dict[int, Ints]:
    """For `with_positions`: the early row of each pair gets the whole case, and the late row nothing."""
    changed = {}
    for pair in pairs:
        positions = np.concatenate([positions_of(both, pair.early), _new_events(both, pair)])
        changed[pair.early] = positions[both.timestamps[positions].argsort(kind="stable")]
        changed[pair.late] = positions[:0]
    return changed


def whole_cases(parts: Sequence[Log]) -> Log:
    """The cases of several parts of a log, each once and whole.

    A case's number is the row of its beginning, counting from 0 through all the parts.
    """
    whole, rows_before = Log.empty([""]), 0
    for part in parts:
        numbered = replace(part, numbers=np.arange(rows_before, rows_before + len(part), dtype=np.int32))
        both = replace(Log.joined(with_common_bands(whole, numbered)), source=part.source)
        pairs = continued(both, len(whole), namesakes(both, len(whole)), part.source.window)
        whole, _ = with_positions(both, joined_positions(both, pairs))
        rows_before += len(part)
    return whole


def with_beginnings(learned: Log, new: Log) -> Log:
    """The `new` cases, where one goes on from a `learned` one that is still open, with that one's earlier events."""
    names = set(new.names)
    begun = learned.take([row for row in np.flatnonzero(learned.is_open).tolist() if learned.names[row] in names])
    if not len(begun):
        return new
    both = Log.joined([begun, new])
    row_named = {name: row for row, name in enumerate(begun.names)}
    longer = {}
    for row, name in enumerate(new.names, len(begun)):
        if name not in row_named:
            continue
        early, late = positions_of(both, row_named[name]), positions_of(both, row)
        has_own_beginning = both.tokens[early[0]] == both.tokens[late[0]]
        if not has_own_beginning:
            early = without_events(both, early, late)
            longer[row] = np.concatenate([early[both.timestamps[early] <= both.timestamps[late[0]]], late])
    if not longer:
        return new
    return with_positions(both, longer)[0].take(np.arange(len(begun), len(both)))


def _new_events(both: Log, pair: Namesakes) -> Ints:
    """The late part's events, less those that an overlap of two exports repeats. Only times can show that."""
    early, late = positions_of(both, pair.early), positions_of(both, pair.late)
    times = both.timestamps
    # Different raw lines share a template, so parts that only meet within one tick of the clock were rotated there.
    was_rotated = both.source.grouping and times[early[0]] < times[early[-1]] == times[late[0]]
    return without_events(both, late, early) if is_timed(both, late) and not was_rotated else late


def _interleave(both: Log, pair: Namesakes) -> bool:
    end_of_early = both.timestamps[positions_of(both, pair.early)[-1]]
    return bool((both.timestamps[_new_events(both, pair)] < end_of_early).any())


def _is_another_case(both: Log, pairs: list[Namesakes], fewest_cases: int) -> list[bool]:
    """For each pair, whether its name was used again for a whole new case.

    It was if the late part begins as cases mostly do, the early part has ended as they do, and no case has ever gone
    from that ending to that beginning. If that holds for most pairs, the log reuses its names, and any ending will do.
    """
    early, late = np.array(pairs).T
    others = both.without_details().take(np.setdiff1d(np.arange(len(both)), late))
    first_events, last_events = others.tokens[others.starts[:-1]], others.tokens[others.starts[1:] - 2]
    words = len(both.words)
    seen = np.bincount(others.tokens, minlength=words)
    mostly_begins = 2 * np.bincount(first_events, minlength=words) > seen
    mostly_ends = 2 * np.bincount(last_events, minlength=words) > seen

    ending, beginning = both.tokens[both.starts[early + 1] - 2], both.tokens[both.starts[late]]
    shares_no_event = np.array([len(_new_events(both, pair)) for pair in pairs]) == both.lengths[late]
    is_afresh = mostly_begins[beginning] & shares_no_event
    steps = both.tokens[:-1].astype(np.int64) * words + both.tokens[1:]
    is_known_step = np.isin(ending.astype(np.int64) * words + beginning, steps)
    is_another = is_afresh & mostly_ends[ending] & ~is_known_step
    if is_another.mean() > 0.5:
        is_another = is_afresh

    # Files without times often just number their cases from 1, so most names come again.
    is_untimed = np.isnan(both.timestamps[both.starts[late]])
    if 2 * is_untimed.sum() > max(fewest_cases, 2):
        evidence = _evidence_of_going_on(others, ending[is_untimed], beginning[is_untimed])
        is_another[is_untimed] = evidence < tuning.LEAST_CONTINUATION_EVIDENCE
    return list(is_another.tolist())


def _evidence_of_going_on(cases: Log, endings: Ints, beginnings: Ints) -> float:
    """How much likelier the beginnings are after their endings than at a start: the low end of a mean log."""
    words = len(cases.words)
    is_event = cases.tokens[1:] != BOUNDARY
    before, events = cases.tokens[:-1][is_event].astype(np.int64), cases.tokens[1:][is_event]
    steps = np.sort(before * words + events)
    in_general = (np.bincount(events, minlength=words)[beginnings] + 1) / (len(events) + words)

    def probability_after(contexts: Ints) -> Floats:
        keys = contexts.astype(np.int64) * words + beginnings
        counts = steps.searchsorted(keys, "right") - steps.searchsorted(keys, "left")
        smoothed: Floats = (counts + in_general) / (np.bincount(before, minlength=words)[contexts] + 1)
        return smoothed

    log_ratios = np.log(probability_after(endings) / probability_after(np.full_like(endings, BOUNDARY)))
    return float(log_ratios.mean() - 2 * log_ratios.std() / np.sqrt(len(log_ratios)))
