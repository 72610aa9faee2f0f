"""Reading Turtle and N-Triples with rdflib, which is handed text and so has nothing to fetch."""

import contextlib
import functools
import logging
import math
from collections.abc import Callable, Iterator
from hashlib import sha256
from types import SimpleNamespace
from typing import Any

from semdb.errors import SemdbError
from semdb.files import PathLike, read_text
from semdb.formats.importing import Import, label_of
from semdb.formats.rdf_terms import OWN, RDF, WEIGHT, Literal, text_of
from semdb.language.engine import Engine
from semdb.values.labels import printable

try:
    import rdflib
    from rdflib.plugins.parsers.notation3 import BadSyntax
    from rdflib.plugins.parsers.ntriples import W3CNTriplesParser
except ImportError as missing:
    raise SemdbError("reading RDF needs rdflib: pip install rdflib") from missing

Add = Callable[[Any, Any, Any], None]
Triple = tuple[str, str, str]
_REIFIED = (f"{RDF}subject", f"{RDF}predicate", f"{RDF}object", WEIGHT)


def _parse_turtle(text: str, name: str, add: Add) -> None:
    class InOrder(rdflib.Graph):  # a graph's own store would forget the order of the file
        def add(self, triple: Any) -> Any:
            if isinstance(triple[0], rdflib.Literal) or not isinstance(triple[1], rdflib.URIRef):
                raise SemdbError(f"'{triple[0]} {triple[1]}' is no subject and predicate")
            add(*triple)

    try:
        InOrder().parse(data=text, format="turtle", publicID=OWN)
    except BadSyntax as error:
        cause = str(error).partition("Bad syntax (")[2].partition(") at ^")[0]
        raise SemdbError(f"{name}:{error.lines + 1}: this is not Turtle: {printable(cause)}") from error
    except Exception as error:  # rdflib meets a file that is cut short with IndexError, AssertionError and others
        raise SemdbError(f"{name} is not Turtle, or is cut short: {printable(str(error)[:100])}") from error


def _parse_triples(text: str, name: str, add: Add) -> None:
    sink: Any = SimpleNamespace(triple=add)
    parser = W3CNTriplesParser(sink)
    for number, line in enumerate(text.replace("\r\n", "\n").replace("\r", "\n").split("\n"), 1):
        parser.line = line
        try:
            parser.parseline()
        except (rdflib.exceptions.ParserError, ValueError, OverflowError) as error:
            raise SemdbError(f"{name}:{number}: this is not an N-Triples line: {printable(line[:100])}") from error


def _read(parse: Callable[[str, str, Add], None], engine: Engine, path: PathLike) -> list[str]:
    into, text = Import(engine, path), read_text(path)
    scope = sha256(text.encode()).hexdigest()[:8]  # blank nodes of different files are different things
    blanks: dict[str, str] = {}
    triples: list[Triple] = []

    def spell(node: Any) -> str:
        if type(node) is rdflib.Literal:
            return text_of(Literal(str(node), f"@{node.language}" if node.language else str(node.datatype or "")))
        if type(node) is rdflib.BNode:
            return blanks.setdefault(str(node), f"_:{scope}b{len(blanks) + 1}")
        return text_of(str(node))

    with _literals_as_written():
        parse(text, into.name, lambda s, p, o: triples.append((spell(s), spell(p), spell(o))))
    weights = _weights(triples, set(blanks.values()), into.name)
    for subject, predicate, value in triples:
        if subject not in weights:
            into.include(into.column(predicate), label_of(subject), label_of(value))
    for (subject, predicate, value), weight in weights.values():
        into.weigh(into.column(predicate), label_of(subject), label_of(value), weight)
    return into.finish()


read_turtle = functools.partial(_read, _parse_turtle)
read_triples = functools.partial(_read, _parse_triples)


def _weights(triples: list[Triple], blanks: set[str], name: str) -> dict[str, tuple[Triple, float]]:
    """Each blank node that only gives a triple its coefficient, with that triple and coefficient."""
    about: dict[str, list[tuple[str, str]]] = {s: [] for s, p, _ in triples if p == WEIGHT and s in blanks}
    for subject, predicate, value in triples:
        if subject in about:
            about[subject].append((predicate, value))
    found = {}
    for node, pairs in about.items():
        if len(pairs) == len(_REIFIED) and (parts := dict(pairs)).keys() == set(_REIFIED):
            subject, predicate, value, weight = map(parts.__getitem__, _REIFIED)
            try:
                coefficient = float(weight.rpartition(": ")[2])
            except ValueError:
                coefficient = math.nan
            if not math.isfinite(coefficient):
                raise SemdbError(f"{name}: the weight of {subject} {predicate} {value} is not a finite number")
            found[node] = (subject, predicate, value), coefficient
    return found


@contextlib.contextmanager
def _literals_as_written() -> Iterator[None]:
    """Left alone, rdflib respells literals, and logs a traceback for each that does not fit its datatype."""
    log = logging.getLogger("rdflib.term")
    usual = rdflib.NORMALIZE_LITERALS, log.disabled
    rdflib.NORMALIZE_LITERALS, log.disabled = False, True
    try:
        yield
    finally:
        rdflib.NORMALIZE_LITERALS, log.disabled = usual
