"""Chooses a file's format by its suffix. A format's module is imported on first use; an unknown suffix is .sw."""

import re
from collections.abc import Collection, Mapping
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from semdb.errors import SemdbError, did_you_mean
from semdb.files import STANDARD_INPUT, ZIP, PathLike, decode, file_errors, read_bytes, shown_name, suffix_of_name
from semdb.formats import sw
from semdb.language.dialects import dialect_named
from semdb.language.engine import Engine
from semdb.language.runner import evaluating, run_text
from semdb.store.context import Context
from semdb.store.owned import Spelling


class Format(NamedTuple):
    title: str
    reader: str = ""  # "module.function", which takes an engine, a path and the options
    writer: str = ""  # takes a path, the contexts if the format is exact, the current context and the options
    exact: bool = False  # it holds every context and every kind of rule
    read_options: tuple[str, ...] = ()
    write_options: tuple[str, ...] = ()


SW, SW4, SNAPSHOT = ".sw", ".sw4", ".semdb"
WRITTEN_SHAPES = ("table", "edges")
READ_SHAPES = (*WRITTEN_SHAPES, "triples")
_SNIFFED = 1 << 16  # bytes
_ROLES = ("shape", "key", "source", "target", "weight", "operator", "prefix", "references")
_FOR_TABLES = (
    *_ROLES,
    "header",
    "verbatim",
    "separator",
    "encoding",
    "header_row",
    "sheet",
    "time_format",
    "day_first",
    "decimal",
)
FORMATS = {
    SW: Format(".sw", exact=True, read_options=("encoding",)),
    SW4: Format("the later dialect", read_options=("encoding",)),
    SNAPSHOT: Format("a snapshot", "snapshot.read", "snapshot.write", exact=True),
    ".json": Format("JSON", "json_import.read", "json_document.write", exact=True, read_options=(*_ROLES, "encoding")),
    ".jsonl": Format("JSON lines", "json_import.read", read_options=(*_ROLES, "encoding")),
    ".xes": Format("XES", "table_import.read", read_options=_FOR_TABLES),
    ".parquet": Format("Parquet", "table_import.read", read_options=_FOR_TABLES),
    ".xlsx": Format("a workbook", "table_import.read", read_options=_FOR_TABLES),
    ".csv": Format("CSV", "table_import.read", "table_export.write_csv", False, _FOR_TABLES, ("shape",)),
    ".tsv": Format("TSV", "table_import.read", "table_export.write_tsv", False, _FOR_TABLES, ("shape",)),
    ".ttl": Format("Turtle", "rdf_import.read_turtle", "rdf_export.write_turtle", read_options=("encoding",)),
    ".nt": Format("N-Triples", "rdf_import.read_triples", "rdf_export.write_triples", read_options=("encoding",)),
    ".dot": Format("DOT", writer="dot.write"),
}
_ALIASES = {".swc": SW, ".sw3": SW4, ".tab": ".tsv", ".turtle": ".ttl", ".ntriples": ".nt", ".gv": ".dot"}
_ALIASES |= {".ndjson": ".jsonl", ".geojson": ".json", ".xls": ".xlsx", ".xlsm": ".xlsx", ".ods": ".xlsx"}
_INSTEAD = {
    **dict.fromkeys((".rdf", ".owl", ".jsonld", ".n3", ".nq", ".trig"), "Turtle (.ttl)"),
    **dict.fromkeys((".yaml", ".yml", ".xml"), "JSON"),
    **dict.fromkeys((".png", ".svg", ".pdf"), "DOT, which Graphviz draws"),
}


def suffix_of(path: PathLike, format: str | None = None) -> str:
    """The usual suffix of the file's format. `format`, such as "csv", overrules the file's name."""
    suffix = suffix_of_name(path) if format is None else f".{str(format).lower().removeprefix('.')}"
    suffix = _ALIASES.get(suffix, suffix)
    if suffix in _INSTEAD:
        raise SemdbError(f"{path}: semdb does not read or write {suffix} files; use {_INSTEAD[suffix]}")
    if format is not None and suffix not in FORMATS:
        raise SemdbError(f"there is no format '{format}'; choose from {', '.join(name[1:] for name in FORMATS)}")
    return suffix


def format_of(path: PathLike, format: str | None = None) -> Format:
    return FORMATS.get(suffix_of(path, format), FORMATS[SW])


def is_tab_separated_text(path: PathLike) -> bool:
    """Is this a table in a .txt file, as spreadsheets and data sets name them? Such a file has tabs and no kets."""
    if Path(path).suffix.lower() != ".txt" or not Path(path).is_file():
        return False
    with file_errors("read", path), Path(path).open("rb") as file:
        start = file.read(_SNIFFED)
    return (
        b"\t" in start.partition(b"\n")[0] and not start.startswith(b"--") and not re.search(rb"\|[^|>\t\n]*>", start)
    )


def read(engine: Engine, path: PathLike, shown_as: str, format: str | None = None, **options: Any) -> list[str]:
    """Add all of the file's rules or none. Say what the file holds that the rules do not."""
    chosen = format_of(path, format)
    _check(options, chosen.read_options, READ_SHAPES, f"reading {chosen.title}")
    if chosen in (FORMATS[SW], FORMATS[SW4]):
        if (data := read_bytes(path)).startswith(ZIP):
            if str(path).lower().endswith(".htm"):
                raise SemdbError(f"{shown_name(path)} is a saved HTM part; only `semdb rules` and Python read those")
            raise SemdbError(f"{shown_name(path)} is not text; if it is a snapshot, its name must end in {SNAPSHOT}")
        text = decode(data, shown_name(path), options.get("encoding"), engine.output.hint)
        name = "<stdin>" if path == STANDARD_INPUT else shown_as
        if sw.is_cut_short(text):
            engine.output.hint(f"{name}: {sw.CUT_SHORT}")
        run_text(engine, text, name, dialect_named(SW if chosen is FORMATS[SW] else SW4))
        return []
    if not chosen.reader:
        raise SemdbError(f"{path}: semdb writes {chosen.title} but does not read it; an edge list in CSV holds a graph")
    with evaluating(engine):
        return _function(chosen.reader)(engine, path, **options) or []


def write(
    path: PathLike,
    contexts: Mapping[str, Context],
    current: Context,
    spelling: Spelling = "short",
    format: str | None = None,
    **options: Any,
) -> list[str]:
    """Write the file whole or not at all. Say what its format could not hold."""
    chosen = format_of(path, format)
    _check(options, chosen.write_options, WRITTEN_SHAPES, f"writing {chosen.title}")
    if not (chosen.writer or chosen.exact):
        instead = ".sw, in which each rule keeps its dialect" if chosen is FORMATS[SW4] else "CSV or JSON"
        raise SemdbError(f"{path}: semdb reads {chosen.title}, but does not write it; use {instead}")
    if str(path).lower().endswith(".gz"):
        raise SemdbError(f"{path}: semdb reads gzip, but does not write it; leave off .gz")
    if chosen is not FORMATS[SNAPSHOT]:
        refuse_trained_parts(path, chosen, contexts)
    if chosen is FORMATS[SW]:
        sw.write(path, contexts, current, spelling)
        return []
    if not chosen.exact and any(other.has_knowledge() for other in contexts.values() if other is not current):
        raise SemdbError(f"{path}: {chosen.title} holds one context; save each to a file of its own, or all as {SW}")
    try:
        return _function(chosen.writer)(path, *([contexts] if chosen.exact else []), current, **options) or []
    except UnicodeEncodeError as error:
        near = error.object[max(0, error.start - 30) : error.end + 30].strip()
        raise SemdbError(f"cannot write {path}: {near!r} holds half of a surrogate pair, which is not text") from None


def refuse_trained_parts(path: PathLike, chosen: Format, contexts: Mapping[str, Context]) -> None:
    if names := [label for context in contexts.values() for _, label, owned in context.owned() if not owned.computes]:
        raise SemdbError(
            f"{path}: {chosen.title} cannot hold the training of {' and '.join(map(repr, names))}; "
            f"save a snapshot, such as {Path(path).stem}{SNAPSHOT}"
        )


def _function(name: str) -> Any:
    module, function = name.split(".")
    return getattr(import_module(f"semdb.formats.{module}"), function)


def _check(options: Mapping[str, Any], allowed: Collection[str], shapes: Collection[str], action: str) -> None:
    for name in options:
        if name not in allowed:
            raise SemdbError(f"there is no option '{name}' for {action}{did_you_mean(name, allowed)}")
    if options.get("shape") not in (None, *shapes):
        raise SemdbError(f"the shape for {action} is {' or '.join(map(repr, shapes))}, not {options['shape']!r}")
