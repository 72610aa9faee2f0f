"""Writing Turtle and N-Triples: a triple for each ket of a rule, and a reified statement for each coefficient.

It needs no library, and keeps the order of the rules.
"""

import functools
import json
import re
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter

from semdb.files import PathLike, replacing
from semdb.formats.exporting import Export
from semdb.formats.headings import RESOURCE
from semdb.formats.rdf_terms import NUMBERS, OWN, RDF, WEIGHT, XSD, Literal, Term, is_resource, object_term, resource
from semdb.store.context import IMPORT_NOTE, Context
from semdb.values import unescape

Triple = tuple[str, str, Term]
_PREFIXES = {"": OWN, "rdf": RDF, "xsd": XSD}
_INTEGER = f"{XSD}integer"
_LOCAL_NAME = re.compile(r"(?:[A-Za-z0-9_]|%[0-9A-F]{2})(?:[A-Za-z0-9_-]|%[0-9A-F]{2})*")
_string = json.JSONEncoder(ensure_ascii=False).encode  # JSON's escapes are all Turtle's too


def write_triples(path: PathLike, context: Context) -> list[str]:
    export = Export(context, path)
    with replacing(path) as file:
        file.writelines(f"{_full(s)} {_full(p)} {_full(o)} .\n" for s, p, o in _triples(export))
    return export.losses()


def write_turtle(path: PathLike, context: Context) -> list[str]:
    export, short = Export(context, path), functools.cache(_short)
    with replacing(path) as file:
        file.writelines(f"@prefix {prefix}: <{namespace}> .\n" for prefix, namespace in _PREFIXES.items())
        for subject, about in groupby(_triples(export), itemgetter(0)):
            lists = [
                f"{short(predicate)} {', '.join([short(term) for _, _, term in triples])}"
                for predicate, triples in groupby(about, itemgetter(1))
            ]
            file.write(f"\n{short(subject)} " + " ;\n    ".join(lists) + " .\n")
    return export.losses()


def _triples(export: Export) -> Iterator[Triple]:
    rules = list(export.flattened())
    things = {subject for subject, _, _ in rules if not is_resource(unescape(subject))}
    linking = {op for _, op, kets in rules if not things.isdisjoint(kets)}
    noted = {label for label in export.context.labels_with(IMPORT_NOTE) if export.context.is_noted(label, RESOURCE)}
    things |= noted
    iri, term_of = functools.cache(resource), functools.cache(object_term)
    weighted = []
    for subject, op, kets in rules:
        start = iri(unescape(subject)), iri(export.heading(op))
        for label, coefficient in kets.items():
            text = unescape(label)
            triple = (*start, iri(text) if label in things else term_of(text, op in linking))
            yield triple
            if coefficient != 1:
                weighted.append((triple, coefficient))
    for number, (triple, coefficient) in enumerate(weighted, 1):
        for part, term in zip(("subject", "predicate", "object"), triple, strict=True):
            yield f"_:weight{number}", RDF + part, term
        yield f"_:weight{number}", WEIGHT, Literal(repr(coefficient), f"{XSD}double")


def _full(term: Term) -> str:
    if isinstance(term, str):
        return term if term.startswith("_:") else f"<{term}>"
    return _string(term.text) + (f"^^<{term.tag}>" if ":" in term.tag else term.tag)


def _short(term: Term) -> str:
    if isinstance(term, str):
        for prefix, namespace in _PREFIXES.items():
            if term.startswith(namespace) and _LOCAL_NAME.fullmatch(term, len(namespace)):
                return f"{prefix}:{term[len(namespace) :]}"
    elif term.tag == _INTEGER and NUMBERS[_INTEGER].fullmatch(term.text) and len(term.text) < 20:
        return term.text
    elif ":" in term.tag:
        return f"{_string(term.text)}^^{_short(term.tag)}"
    return _full(term)
