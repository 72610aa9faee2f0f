"""`view`: which page suits a source, and how it is read. Each page's module is imported on first use."""

import contextlib
import os
import sys
from collections.abc import Callable, Iterable
from dataclasses import fields
from functools import lru_cache, partial
from typing import Any

from semdb.database import Database
from semdb.errors import SemdbError, did_you_mean
from semdb.files import TABLES, PathLike, is_frame, locate, suffix_of_name, tables_at
from semdb.formats.by_suffix import FORMATS, is_tab_separated_text, suffix_of
from semdb.formats.edges import Roles
from semdb.formats.first_row import is_a_triple
from semdb.packages import holds_model
from semdb.sequences.data.log import Log
from semdb.sequences.interface.tokens import Tokens, words_of
from semdb.sequences.model import SequenceModel
from semdb.sequences.reading import KEYWORDS, RULE_FILES, Known, read_sequences
from semdb.streams.settings import Settings
from semdb.tabular.headings import CALENDAR, CASES, EVENTS, TIMES, fold
from semdb.tabular.numbers import is_number
from semdb.tabular.options import NAMES, as_names, split_options
from semdb.tabular.sheet import Sheet
from semdb.tabular.sources import Source
from semdb.tabular.times import is_time
from semdb.views.page import Page, title_of
from semdb.views.rules import rules_page
from semdb.views.sequences import sequences_page

PAGES = ("rules", "sequences", "stream", "htm")
TUNE = "four-note-tune.txt"

# What a file can hold, with the pages that can show it (the usual one first) and the options for reading it.
_RULES, _LINES, _STREAM = "rules", "sequences", "a stream"
_PAGES_OF = {_RULES: ("rules", "sequences"), _LINES: ("sequences", "htm"), _STREAM: ("stream", "htm")}
_OPTIONS_OF = {
    _RULES: {"key", *NAMES},
    _LINES: set(KEYWORDS),
    _STREAM: {field.name for field in fields(Settings)} - {"steps"},
}


def view(
    *sources: PathLike | Database | SequenceModel | Iterable[Tokens],
    page: str | None = None,
    title: str | None = None,
    around: str | None = None,
    passes: int | None = None,
    score: PathLike | Iterable[Tokens] | None = None,
    rate: float | None = None,
    **options: Any,
) -> Page:
    """Make the page of a file, a `Database`, a `SequenceModel` or a list of sequences, or of several streams' files.

    `page` is one of `PAGES`, and by default the one that suits the source. With no source, "htm" shows a tune.
    The other keywords are the options of `semdb view`, which docs/views.md lists.
    """
    if page not in (None, *PAGES):
        raise SemdbError(f"there is no page {page!r}; choose from {', '.join(PAGES)}")
    if not sources and page != "htm":
        raise SemdbError("there is nothing to view; give a file, a database, a model or a list of sequences")
    page = page or (None if score is None else "sequences")
    given: Any = sources[0] if sources else TUNE
    names = [os.fspath(source) for source in sources or [TUNE] if isinstance(source, str | os.PathLike)]
    paths = [path for name in names for path in tables_at(str(locate(name)))]
    streams = page in (None, "stream") and all(_may_be_stream(path, page) for path in paths)
    if len(names) < len(sources) > 1 or (len(paths) > 1 and not streams):
        raise SemdbError("only the files of streams can share a page; view the others one at a time")
    if paths:
        title = title or title_of(names)
        look = lru_cache(1)(partial(_first_look, options=options))
        holds = _content_of(paths[0], "stream" if len(paths) > 1 else page, options, look)
    else:
        holds = _RULES if isinstance(given, Database | SequenceModel) else _LINES
        title = title or ("Sequences" if holds == _LINES else type(given).__name__)
    if page not in (None, *_PAGES_OF[holds]):
        raise SemdbError(f"{title} holds {holds}, which the {page} page cannot show")
    for_page = {"passes"} if page == "htm" else set() if holds == _STREAM else {"around"}
    allowed = for_page | (_OPTIONS_OF[holds] if paths or is_frame(given) else set())
    if "around" in allowed and page != "rules":
        allowed = {"around", "score", "rate", *(allowed if score is None else KEYWORDS)}
    for name, value in {**options, "around": around, "passes": passes, "score": score, "rate": rate}.items():
        if value is not None and name not in allowed:
            raise SemdbError(f"the option '{name}' does not apply to this page of {title}{did_you_mean(name, allowed)}")

    if holds == _STREAM:
        return _streams_page(list(dict.fromkeys(paths)), Settings(**options), page, title, passes, look)
    if holds == _LINES:
        found = _sequences(paths[0] if paths else given, options, Known())
        if page == "htm":
            return _tokens_page(found.lines, title, passes)
        model = SequenceModel()
        model.learn_many(found)
    else:
        given = _loaded(paths[0], options if score is None else {}) if paths else given
        database = given.database if isinstance(given, SequenceModel) else given
        if page == "rules" or not (page or rate is not None or holds_model(database.engine.context)):
            return rules_page(database, title, around)
        model = SequenceModel.of(database)
    return sequences_page(model, title, around, None if score is None else _scored(score, options, model), rate)


def _streams_page(
    paths: list[str], settings: Settings, page: str | None, title: str, passes: int | None, look: Callable[[str], Sheet]
) -> Page:
    if page == "htm":
        from semdb.views.htm import htm_page
        from semdb.views.htm_input import stream_input

        return htm_page(stream_input(paths[0], settings), title, passes)
    from semdb.views.stream import stream_page

    return stream_page(paths, title, settings, look)


def _tokens_page(lines: list[list[str]], title: str, passes: int | None) -> Page:
    from semdb.views.htm import htm_page
    from semdb.views.htm_input import token_input

    return htm_page(token_input(lines), title, passes)


def _may_be_stream(path: str, page: str | None) -> bool:
    """A table may. So may a file of no known format, if the stream page was asked for."""
    return suffix_of_name(path) in TABLES or (page == "stream" and suffix_of_name(path) not in FORMATS)


def _first_look(path: str, options: dict[str, Any]) -> Sheet:
    """The table as `semdb watch` would find it. Of one with a row on each line, only the top is decoded."""
    named = [name for role in ("time", "key", "value", "category") for name in as_names(options.get(role))]
    return Source(path, split_options(options)[0]).top().sheet(named, is_stream=True)


def _content_of(path: str, page: str | None, options: dict[str, Any], look: Callable[[str], Sheet]) -> str:
    suffix = suffix_of_name(path)
    if suffix not in RULE_FILES and options.keys() & {"characters", "words", "case", "event", "session", "window"}:
        return _LINES
    if options.keys() & {"value", "category"} or (page == "stream" and _may_be_stream(path, page)):
        return _STREAM
    if page == _RULES and is_tab_separated_text(path):
        return _RULES
    if suffix not in TABLES:
        is_text = suffix in (".txt", ".log") or (page in ("sequences", "htm") and suffix_of(path) not in FORMATS)
        return _LINES if is_text else _RULES
    if page in (_RULES, _LINES):
        return page
    if suffix == ".xes":
        return _LINES
    table, others = look(path), split_options(options)[1]
    if table.find(*CASES) is not None and table.find(*EVENTS) is not None:
        return _LINES
    first, cells = fold(table.header[0]), [row[0] for row in table.sample]
    if page or others or len(table.header) == 1 or first in (*TIMES, *CALENDAR) or table.find("anomaly_score"):
        return _STREAM
    named = len(set(cells)) == len(cells) and not any(is_number(cell) or is_time(cell) for cell in cells)
    is_graph = Roles().edge_columns(table.header, path) or is_a_triple(table)
    return _RULES if named or first == "id" or is_graph else _STREAM


def _loaded(path: str, options: dict[str, Any]) -> Database:
    database = Database(seed=0)
    with contextlib.redirect_stdout(sys.stderr):  # what a .sw file prints is not part of the result
        database.load(path, **options)
    return database


def _scored(given: Any, options: dict[str, Any], model: SequenceModel) -> tuple[str, Log]:
    if isinstance(given, str | os.PathLike):
        return title_of([path := str(locate(given))]), _sequences(path, options, model.known_for_scoring)
    return "the data to score", _sequences(given, options, model.known_for_scoring)


def _sequences(given: Any, options: dict[str, Any], known: Known) -> Log:
    """Of a file, a data frame or a list."""
    if isinstance(given, str) or is_frame(given):
        return read_sequences(given, known=known, **options)
    if not isinstance(given, Iterable):
        raise SemdbError(f"cannot view {given!r:.80}; give a file, a database, a model or a list of sequences")
    if not (lines := {str(number): words for number, words in enumerate(map(words_of, given), 1) if words}):
        raise SemdbError("there are no sequences to view")
    return Log.of(lines.values()).with_details(names=list(lines))
