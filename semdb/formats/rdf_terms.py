"""The text of a label as an RDF term, and back. Neither direction merges two different things."""

import re
from typing import NamedTuple
from urllib.parse import quote, unquote

OWN = "semdb:/"  # the namespace of labels and operators that are not IRIs themselves
WEIGHT = "semdb:weight"
RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
XSD = "http://www.w3.org/2001/XMLSchema#"
BLANK = re.compile(r"_:[0-9a-f]{8}b[0-9]+")
NUMBERS = {
    f"{XSD}integer": re.compile(r"0|-?[1-9][0-9]*"),
    f"{XSD}decimal": re.compile(r"-?(?:0|[1-9][0-9]*)\.[0-9]+"),
}
# RFC 3987, and the tags of BCP 47 that are in use.
_PLANES = "".join(f"{chr(plane << 16)}-{chr(plane << 16 | 0xFFFD)}" for plane in range(1, 14))
_UNICODE = rf"\xa1-\ud7ff\uf900-\ufdcf\ufdf0-\uffef{_PLANES}\U000e1000-\U000efffd"
_PLAIN = rf"(?:[A-Za-z0-9._~!$&'()*+,;={_UNICODE}-]|%[0-9A-Fa-f]{{2}})"
_AUTHORITY = rf"//(?:(?:{_PLAIN}|:)*@)?(?:\[[0-9A-Fa-f:]*::[0-9A-Fa-f:]*\]|{_PLAIN}*+)(?::[0-9]*)?(?![^/?#])"
_REST = rf"(?>(?:{_PLAIN}|[:@/?])*)"
_IRI = re.compile(rf"[A-Za-z][A-Za-z0-9+.-]*:(?=.)(?:{_AUTHORITY}|(?!//)){_REST}(?:#{_REST})?")
_LANGUAGE = r"[a-z]{2,3}(?:-[a-z]{3})?(?:-[a-z]{4})?(?:-[a-z]{2}|-[0-9]{3})?(?:-[a-z0-9]{5,8}|-[0-9][a-z0-9]{3})*"
_TAGGED = re.compile(
    rf"(?:(@(?i:{_LANGUAGE}(?:-x(?:-[a-z0-9]{{1,8}})+)?|x(?:-[a-z0-9]{{1,8}})+))|xsd:([A-Za-z0-9_]+)|\^\^(\S+)): (.*)",
    re.DOTALL | re.ASCII,
)


class Literal(NamedTuple):
    text: str
    tag: str = ""  # `@` and a language, or a datatype's IRI; none for a plain string


Term = Literal | str  # a str is an IRI or a blank node


def resource(text: str) -> str:
    """The IRI or blank node that the text spells, or else an IRI of our own for it."""
    return text if is_resource(text) else OWN + quote(text, safe="").replace(".", "%2E")  # `..` is a path


def is_resource(text: str) -> bool:
    return bool(BLANK.fullmatch(text) or _IRI.fullmatch(text)) and not text.startswith("semdb:")


def object_term(text: str, linking: bool) -> Term:
    """A ket on the right of a rule. If its operator is `linking`, a plain label names a thing."""
    literal = _as_literal(text)
    if is_resource(text) or text_of(literal) != text or (linking and literal.text == text):
        return resource(text)
    return literal


def text_of(term: Term) -> str:
    if isinstance(term, str):
        return unquote(term[len(OWN) :]) or term if term.startswith(OWN) else term
    text, tag = term.text, "" if term.tag == f"{XSD}string" else term.tag
    if text and not is_resource(text) and _as_literal(text) == (text, tag):
        return text
    if tag.startswith("@"):
        return f"{tag}: {text}"
    tag = tag or f"{XSD}string"
    return f"xsd:{tag[len(XSD) :]}: {text}" if re.fullmatch(rf"{XSD}[A-Za-z0-9_]+", tag) else f"^^{tag}: {text}"


def _as_literal(text: str) -> Literal:
    if (tagged := _TAGGED.fullmatch(text)) and (not tagged[3] or _IRI.fullmatch(tagged[3])):
        language, builtin, datatype, value = tagged.groups()
        return Literal(value, "" if builtin == "string" else language or datatype or XSD + builtin)
    return Literal(text, next((datatype for datatype, form in NUMBERS.items() if form.fullmatch(text)), ""))
