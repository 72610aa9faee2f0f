"""Sequences and events from a pipe, as they arrive."""

from collections.abc import Callable, Iterator
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple

from semdb.sequences.conformance.live import MOST_IN_A_CASE, OpenCases, as_cases
from semdb.sequences.data.log import Event, Log
from semdb.sequences.reading import Known, is_event_log, log_settings, read_sequences
from semdb.tabular.options import as_names, split_options
from semdb.tabular.pipe import Pipe
from semdb.tabular.sources import arriving_text, pipe_sheet

if TYPE_CHECKING:
    from semdb.tabular.log_lines import LogEvents


class Arriving(NamedTuple):
    """A pipe holds whole sequences, a line each, or the events of many cases."""

    pipe: Pipe
    lines: Iterator[Log] | None
    events: Iterator[list[tuple[str, Event]]] | None

    def idle(self, action: Callable[[], None]) -> None:
        """Have this called whenever the pipe has nothing to read."""
        self.pipe.idle = action

    def so_far(self, timeout: float) -> Iterator[Log]:
        """As events arrive, the cases that they belong to."""
        followed = OpenCases(timeout)
        for arrived in self.events or ():
            if changed := followed.add(arrived):
                yield (as_cases(changed))
            for case in changed.values():
                if len(case.events) >= MOST_IN_A_CASE:
                    followed.settle(case)
            followed.idle()
            followed.crowded_out()


def arriving(pipe: Any, head: bytes, known: Known, chosen: dict[str, Any]) -> Arriving:
    """Tell from its `head` what a pipe holds, and begin to read it with the `chosen` options."""
    options, given = split_options(chosen)
    is_other = given.keys() - {"session", "window"}
    if settings := log_settings(given.get("session"), given.get("window"), Known() if is_other else known):
        from semdb.tabular.log_lines import LogReader

        reader = LogReader(settings, known.templates)
        blocks = arriving_text(head, pipe, pipe.name, options.encoding, is_log=True)
        return Arriving(pipe, None, (_log_events(reader.read(block, pipe.name)) for block in blocks))
    text = head[:10_000].decode(options.encoding or "utf-8-sig", "replace")
    is_text = given.keys() & {"words", "characters"}
    if is_text or not (chosen.keys() - {"encoding"} or is_event_log(text, "", is_piped=True)):
        return Arriving(pipe, _lines(arriving_text(head, pipe, pipe.name, options.encoding), chosen), None)
    from semdb.tabular.events import arriving_events

    names = [given.get(role) for role in ("case", "event", "time")]
    sheet = pipe_sheet(head, pipe, pipe.name, options, list(chain.from_iterable(map(as_names, names))), False)
    return Arriving(pipe, None, arriving_events(sheet, options, names[0], names[1], names[2], known.attributes or {}))


def _log_events(log: "LogEvents") -> list[tuple[str, Event]]:
    rows = zip(log.cases, log.templates, log.times.tolist(), strict=True)
    return [(case, (template, time, {})) for case, template, time in rows]


def _lines(blocks: Iterator[str], chosen: dict[str, Any]) -> Iterator[Log]:
    passed, how = 0, {"characters": True} if chosen.get("characters") else {"words": True}
    for block in blocks:
        if block.strip():
            found = read_sequences("-", content=block.encode(), encoding="utf-8", **how)  # type: ignore[arg-type]
            yield found.with_details(names=[str(int(name) + passed) for name in found.names])
        passed += block.count("\n")
