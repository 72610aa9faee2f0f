"""Sequences and events from a pipe, as they arrive."""

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from semdb.sequences.conformance.live import MOST_IN_A_CASE, OpenCases, as_cases
from semdb.sequences.data.log import Event, Log
from semdb.sequences.data.raw_lines import LinesOfText
from semdb.sequences.reading import Known, SequenceOptions, chosen_attributes, read_lines
from semdb.tabular.readers.pipe import Pipe
from semdb.tabular.sources import LiveSource

if TYPE_CHECKING:
    from semdb.tabular.logs.lines import LogSettings


class Arriving(NamedTuple):
    """A pipe holds whole sequences, a line each, or the events of many cases."""

    pipe: Pipe
    lines: Iterator[Log] | None
    events: Iterator[Sequence[tuple[str, Event]]] | None
    grouping: "LogSettings | None" = None  # where the events are those of raw log lines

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


def arriving(source: LiveSource, options: SequenceOptions, known: Known) -> Arriving:
    """Tell what a pipe holds, as `read_sequences` would of a file, and begin to read it."""
    if grouping := options.grouping(source, known):
        feed = LineFeed(grouping, known.templates, source.name, options)
        return Arriving(source.pipe, None, map(feed.events, source.blocks(is_log=True)), grouping)
    if not options.finds_table(source):
        options.refuse_for_lines(source)
        return Arriving(source.pipe, _lines(source, bool(options.characters)), None)
    from semdb.tabular.roles.events import EventColumns, arriving_events

    options.refuse(["order", *["newest_first"] * bool(options.newest_first)], f"{source.name} is read as it arrives")
    sheet = source.sheet(options.column_names())
    attributes = chosen_attributes(sheet, options, known) | known.exact_attributes(sheet.header)
    columns = EventColumns.of(sheet, options.case, options.event, options.time)
    return Arriving(source.pipe, None, arriving_events(sheet, columns, attributes))


class LineFeed:
    """Reads the lines of one raw log as they come."""

    def __init__(
        self, settings: "LogSettings", templates: Sequence[str], name: str = "", options: SequenceOptions | None = None
    ) -> None:
        from semdb.tabular.logs.lines import LogReader

        self.settings, self._name = settings, name
        self._reader = LogReader(settings, templates, options)
        self._latest: LinesOfText | None = None

    def events(self, text: str) -> list[tuple[str, Event]]:
        """The events of the next whole lines, each with the name of its case."""
        found = self._reader.read(text, self._name or "the log")
        self._latest = lines = LinesOfText(text, self._name, found, self._reader.found, self._latest)
        rows = enumerate(zip(found.cases, found.templates, found.times.tolist(), strict=True))
        return [(case, (template, time, {}, lines[row])) for row, (case, template, time) in rows]


def _lines(source: LiveSource, characters: bool) -> Iterator[Log]:
    passed = 0
    for block in source.blocks():
        if block.strip():
            found = read_lines(block, source.name, characters)
            yield found.with_details(names=[str(int(name) + passed) for name in found.names])
        passed += block.count("\n")
