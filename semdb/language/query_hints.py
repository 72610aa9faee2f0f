"""The slips that people who know SQL or Datalog make in a query, each with the way out."""

import re

from semdb.values.labels import KET

_LINK = "needs |?a> => |?b>"
_CLAUSE = f"rests-on |?a> #=> |?b> where {_LINK}"
_COMMA = "conditions are separated by commas"
_SHAPE = f"a query is what to give, then `where`, then its conditions, as in table[?a, ?b] where {_LINK}"
_OWN_LINE = "`where` cannot begin a line; put it at the end of the line above, after what the query is to give"
_NO_LEFT_SIDE = f"what the rule is to give goes before `where`, as in {_CLAUSE}"
_HEADING = 'a column\'s heading goes before it, as in table[?a, "n": how-many |?b>]'
_NOT = f"write `not` before a link that must not hold, as in not {_LINK}"
_SORT = "to sort, write sort-by[COLUMN] before the table, as in reverse sort-by[?b] table[?a, ?b] where ..."
TEST_A_TOTAL = "give the total a clause, as in n |?a> #=> how-many |?b> where ..., and test that"

# The words of other languages.
_WORDS = {
    "and": f"there is no `and`; {_COMMA}",
    "or": "there is no `or`; join tests with ||, or give an operator a clause for each case",
    "order": _SORT,
    "group": "there is no `group by`; a table is grouped by its bare variables, as in table[?a, how-many |?b>]",
    "having": f"there is no `having`; {TEST_A_TOTAL}",
    "limit": "for the first rows, write select[1,10] before the left side, as in select[1,10] table[?a] where ...",
    "as": _HEADING,
    "in": "to test for one of several labels, write is-mbr(|?a>, |x> + |y>)",
    "between": "write two tests, as in size |?a> >= |1>, size |?a> <= |9>",
    "like": 'to test a label\'s text, write matches["PATTERN"] |?a>',
    "is": "to test that a fact is missing, write a link after `not`, as in not size |?a> => |?any>",
    "from": _SHAPE,
    "join": "to join, use one variable in two links, as in needs |?a> => |?b>, size |?b> => |?n>",
}

# These patterns are for masked text, in which a ket is ⟦ ⟧ around dots. Each one's group is the place to show.
_VARIABLE = r"(?<![\w⟦])\?\w[\w-]*"
_WORD_END = r"(?![\w\-+!?.:\[])"
_WHERE = re.compile(rf"(?<=[⟧\])])\s*+where{_WORD_END}")
_LINK_END = r"=>\s*+(?:\?\w+\s*+)?⟦[?·]*⟧\s*+"
_ANYWHERE = [
    (r"(:-)", f"there is no :- here; a clause is written {_CLAUSE}"),
    (r"\A\s*+(\?-|(?i:select)(?=\s))", _SHAPE),
    (r"\A\s*+(where)\b", _OWN_LINE),
    (r"=>\s*+(where)\s", _NO_LEFT_SIDE),
    (rf"(?:⟧|\]|\))\s*+(?!where)((?i:where)){_WORD_END}", "write `where` in small letters"),
    *((rf"⟧\s*+((?i:{word})){_WORD_END}", cause) for word, cause in _WORDS.items()),
    (rf"({_VARIABLE})\s++where\b", "here a variable is a ket; write |{}>"),
]
_WITHOUT_WHERE = [
    (r"⟧\s*+(if|when)\s", f"conditions follow `where`, as in {_CLAUSE}"),
    (rf"{_LINK_END}(,)", _SHAPE),
]
_BEFORE_WHERE = [(rf"\A\s*+(?:⟦\?·*⟧|{_VARIABLE})\s*+(,)", "several variables make a table, as in table[?a, ?b] where")]
_IN_CONDITIONS = [
    (r"(where|,)\s*+(?:\)|\Z)", "a condition must follow this, on this line or the next"),
    (r"(?:where|,)\s*+(,)", "a condition is missing before this comma"),
    (r"([.;])\s*+\Z", "a query ends with its last condition; take away the {}"),
    (rf"{_LINK_END}(&&?)", _COMMA),
    (r"(;)", _COMMA),
    (rf"{_LINK_END}(\|\|)", _WORDS["or"]),
    (rf"⟧\s*+(where){_WORD_END}(?<!\Awhere)", f"a query has one `where`; {_COMMA}"),
    (r"(<>)", "to test that two values differ, write !="),
    (r"(\\\+|¬)", _NOT),
    (r"(?<![-=!<>#+.])(=|-+>|[#!]=>)(?![=>])", f"a link is written with =>, as in {_LINK}; to compare, write =="),
    (rf"=>\s*+({_VARIABLE})(?![\w-]|\s*+⟦)", "here a variable is a ket; write |{}>"),
    (r"=>\s*+(_)(?!\w)", "for any label, write a variable that stands nowhere else, such as |?any>"),
    (r"=>\s*+([\w.-]++)\s*+(?:[,)]|\Z)", "a link ends in a ket; write |{}>"),
    (r"=>\s*+([\"'][^\"'\n]*+[\"'])", "a link ends in a ket, |like this>"),
    (rf"{_LINK_END}([+.-])", "a link ends in one ket or variable; to allow several, test it with is-mbr(|?b>, ...)"),
    (r"(?:where|,|not)\s*+(\()(?![^()]*where)[^()]*=>", "links take no parentheses; take these away"),
    (r"⟧\s*+(?!where)([^\W\d_][\w\-+!?.:]*+|⟦[?·]*⟧)", f"a comma is missing before this; {_COMMA}"),
]


def _masked(code: str) -> str:
    """The same length of text, with nothing in its kets and strings but a variable's question mark."""

    def mask(found: re.Match[str]) -> str:
        text = found[0]
        if text == "||":
            return text
        start, end = '""' if text[0] == '"' else ("⟦?" if text[1] == "?" else "⟦", "⟧")
        return start + "·" * (len(text) - len(start) - 1) + end

    return re.sub(rf'\|\|(?=\s)|{KET}|"[^"\n]*+"', mask, code)


def _is_meant_as_query(masked: str) -> bool:
    return bool(re.search(r"⟦\?|:-|\A\s*+\?-|(?i:[\s⟧\])]where\s|\A\s*+select\s.*\sfrom\s)", masked))


def query_slip(code: str) -> tuple[str, int, int] | None:
    """The cause and the place of the leftmost slip in a statement that does not parse, if it was meant as a query."""
    masked = _masked(code)
    if not _is_meant_as_query(masked) or "|" in masked.replace("||", "") or re.search(r"\|[^<|>]*=>", code):
        return None  # a ket that is not closed comes first
    where = _WHERE.search(masked)
    searches = [(0, _ANYWHERE)]
    searches += [(0, _BEFORE_WHERE), (where.end() - len("where"), _IN_CONDITIONS)] if where else [(0, _WITHOUT_WHERE)]
    slips = [
        (found.span(1), cause)
        for start, patterns in searches
        for pattern, cause in patterns
        if (found := re.compile(pattern).search(masked, start))
    ]
    if not slips:
        return None
    (start, end), cause = min(slips, key=lambda slip: slip[0][0])
    return cause.replace("{}", code[start:end]), start, end


def misused_word(name: str, statement: str) -> str | None:
    """What was meant by a word that a query, or an attempt at one, applies as an operator with no rules."""
    if not _is_meant_as_query(_masked(statement)):
        return None
    if re.fullmatch(_VARIABLE, name):
        return f"here a variable is a ket; write |{name}>"
    if name == "where":
        return "`where` follows what the query is to give, which ends in a ket or a bracket, as in |?a> where ..."
    if name.lower() in ("where", "not"):
        return f"write `{name.lower()}` in small letters"
    if name.startswith("!"):
        return _NOT
    if name.endswith(":"):
        return _HEADING
    return _WORDS.get(name.lower())


def lost_where(code: str) -> tuple[str, int, int] | None:
    """The cause and the place, if a statement has lost its query, and so is an ordinary rule."""
    if "?" not in code or _WHERE.search(masked := _masked(code)):
        return None
    if (found := re.match(r"\s*+(where)\s", masked)) and "⟦?" in masked:
        return _OWN_LINE, *found.span(1)
    if found := re.search(r"⟦\?·+⟧\s*+[-+#]?=>\s*+(where)\s.*⟦\?", masked):
        return _NO_LEFT_SIDE, *found.span(1)
    if found := re.match(rf"\s*+({_VARIABLE})\s++where\s.*=>", masked):
        return f"here a variable is a ket; write |{found[1]}>", *found.span(1)
    if found := re.match(r"\s*+[^\s⟦]*+ *+(⟦\?·+⟧) *+[-+.#!]?=>", masked):
        ket = code[found.start(1) : found.end(1)]
        if re.fullmatch(_VARIABLE, ket[1:-1]) and not re.search(r"\swhere\s", masked):
            return f"with no `where`, {ket} is an ordinary label, and this is a rule about that label", *found.span(1)
    return None
