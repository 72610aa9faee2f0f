"""Reading Turtle and N-Triples with pyoxigraph's parser, which keeps literals as spelled and fetches nothing."""

import functools
import math
from hashlib import sha256
from typing import Any

from semdb.errors import SemdbError
from semdb.files import PathLike, read_text
from semdb.formats.headings import RESOURCE
from semdb.formats.importing import Import, label_of
from semdb.formats.rdf_terms import OWN, RDF, WEIGHT, Literal, is_resource, object_term, text_of
from semdb.language.engine import Engine

try:
    import pyoxigraph
except ImportError as missing:
    raise SemdbError("reading RDF needs pyoxigraph: pip install pyoxigraph") from missing

Triple = tuple[str, str, str]
_REIFIED = (f"{RDF}subject", f"{RDF}predicate", f"{RDF}object", WEIGHT)


def _read(format: Any, engine: Engine, path: PathLike, encoding: str | None = None) -> list[str]:
    into, text = Import(engine, path), read_text(path, encoding, engine.output.hint)
    scope = sha256(text.encode()).hexdigest()[:8]  # blank nodes of different files are different things
    blanks: dict[str, str] = {}
    things, literals = set[str](), set[str]()  # of things, only those with plain labels

    @functools.cache
    def spell(node: Any) -> str:
        if type(node) is pyoxigraph.Literal and not node.direction:
            label = text_of(Literal(node.value, f"@{node.language}" if node.language else node.datatype.value))
            literals.add(label)
            return label
        if type(node) is pyoxigraph.BlankNode:
            return blanks.setdefault(node.value, f"_:{scope}b{len(blanks) + 1}")
        if type(node) is not pyoxigraph.NamedNode:
            raise SemdbError(f"{into.name} holds triple terms or directions of RDF 1.2, which semdb does not read")
        if not is_resource(label := text_of(_within_own(node.value))):
            things.add(label)
        return label

    try:
        quads = pyoxigraph.parse(text, format, base_iri=OWN)
        triples = [(spell(quad.subject), spell(quad.predicate), spell(quad.object)) for quad in quads]
    except SyntaxError as error:
        cause = error.msg.partition(": ")[2] or error.msg
        raise SemdbError(f"{into.name}:{error.lineno}: this is not {format.name}: {cause:.200}") from error
    weights = _weights(triples, set(blanks.values()), into.name)
    triples = [triple for triple in triples if triple[0] not in weights]
    for subject, predicate, value in triples:
        into.include(into.column(predicate), label_of(subject), label_of(value))
    for (subject, predicate, value), weight in weights.values():
        into.weigh(into.column(predicate), label_of(subject), label_of(value), weight)
    # The writer takes a plain label for a thing if its operator leads to some such subject. Others need a note.
    subjects = things.intersection(subject for subject, _, _ in triples)
    linking = {predicate for _, predicate, value in triples if value in subjects}
    things -= literals
    for _, predicate, value in triples if things else ():
        if value in things and predicate not in linking and isinstance(object_term(value, linking=False), Literal):
            into.note(label_of(value), RESOURCE)
    is_ours = text.startswith(f"@prefix : <{OWN}>") or format == pyoxigraph.RdfFormat.N_TRIPLES
    into.changed("left out its prefixes and comments", not is_ours or "\n#" in f"\n{text}")
    return into.finish()


read_turtle = functools.partial(_read, pyoxigraph.RdfFormat.TURTLE)
read_triples = functools.partial(_read, pyoxigraph.RdfFormat.N_TRIPLES)


def _within_own(iri: str) -> str:
    """The parser lets `..` climb out of the base, making `semdb:up` of <../up>. RFC 3986 stops it at the root."""
    scheme, _, path = iri.partition(":")
    return OWN + path if scheme == "semdb" and not path.startswith("/") and iri != WEIGHT else iri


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
