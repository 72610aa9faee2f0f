"""What the console knows of queries: errors, hints, help, completion and colours."""

import re

import pytest
from prompt_toolkit.completion import CompleteEvent
from prompt_toolkit.document import Document

from semdb.console.completion import ConsoleCompleter
from semdb.console.highlighting import tokens
from semdb.console.session import Console
from semdb.language.dialects import SW4
from semdb.language.errors import LanguageError
from semdb.operators import BUILTINS

CLAUSE = "up |?a> #=> |?b> where needs |?a> => |?b>"
ASK = "|?b> where needs |app> => |?b>"


@pytest.fixture
def console():
    console = Console()
    console.run(f"needs |app> => |web>\nkind |web> => |library>\nsize |lion> => |3>\n{CLAUSE}")
    return console


@pytest.mark.parametrize(
    ("typed", "marked", "way_out"),
    [
        (f"{ASK} and size |?b> > |1>", "and", "commas"),
        (f"{ASK} && size |?b> > |1>", "&&", "commas"),
        (f"{ASK} OR kind |?b> => |x>", "OR", "||"),
        (f"{ASK} size |?b> > |1>", "size", "a comma is missing"),
        (f"{ASK},\n  size |?b> > |1> kind |?b> => |a and b>", "kind", "a comma is missing"),
        (f"{ASK},", ",", "a condition must follow"),
        (f"({ASK},)", ",", "a condition must follow"),
        (f"{ASK}.", ".", "take away the ."),
        (f"{ASK} order by |?b>", "order", "sort-by["),
        (f"{ASK} group by ?b", "group", "bare variables"),
        (f"{ASK} limit 10", "limit", "select[1,10]"),
        (f"{ASK}, not (kind |?b> => |x>)", "(", "no parentheses"),
        (f"{ASK}, size |?b> <> |1>", "<>", "!="),
        ("|?b> where", "where", "a condition must follow"),
        ("|?b> where needs |app> => ?b", "?b", "write |?b>"),
        ("|?b> where kind |?b> => library", "library", "write |library>"),
        ("|?b> where needs |app> = |?b>", "=", "a link is written with =>"),
        ("|?b> WHERE needs |app> => |?b>", "WHERE", "small letters"),
        ("|?b> where needs |?a> => |?b>, how-many |?a> > |1>", "how-many", "give the total a clause"),
        ("up |?a> => |?b> :- needs |?a> => |?b>", ":-", "#=> |?b> where"),
        ("up(X, Y) :- needs(X, Y).", ":-", "#=> |?b> where"),
        ("SELECT * FROM needs WHERE x = 1", "SELECT", "table[?a, ?b] where"),
        ("|?a>, |?b> where needs |?a> => |?b>", ",", "table[?a, ?b]"),
        ("table[?a, how-many |?b> as n] where needs |?a> => |?b>", "as", '"n": how-many'),
        ("|?b> where needs |app => |?b>", "|app", "not closed"),
        ("|?b> where needs |app> => |?b and", "|?b and", "not closed"),
    ],
)
def test_a_slip_is_named_with_the_way_out(console, typed, marked, way_out):
    with pytest.raises(LanguageError) as caught:
        console.run(typed)
    assert caught.value.place.text == marked
    assert way_out in caught.value.cause


@pytest.mark.parametrize(
    ("typed", "hint"),
    [
        ("|?b> where needs ?a => |?b>", "write |?a>"),
        ("?b where needs |app> => |?b>", "write |?b>"),
        ("table[?b] WHERE needs |app> => |?b>", "small letters"),
        (f"{ASK}, NOT kind |?b> => |?c>", "small letters"),
        (f"{ASK}, order by |?b>", "sort-by["),
        ("needs |?a> => |?b>", "|?a> is an ordinary label"),
        ("|?b> where size |?b> > |1>, kind |?b> => |libary>", "did you mean |library>"),
        ("|?b> where needs |appp> => |?b>", "did you mean |app>"),
        ("|?b> where\n  kind |?b> == |Library>", "did you mean |library>"),
        ("lib |?a> #=> |yes> where kind |?a> => |librray>", "did you mean |library>"),
    ],
)
def test_a_slip_that_runs_gets_a_hint(console, typed, hint):
    assert hint in console.respond(typed, hints=True)


@pytest.mark.parametrize("typed", ["|?web> where kind |?web> => |library>", "f |?a> => |webb> where size |?a> > |1>"])
def test_a_variable_or_a_new_value_gets_no_hint(console, typed):
    assert "hint" not in console.respond(typed, hints=True)


def test_the_examples_of_help_where_run():
    console = Console()
    examples = re.findall(r"^sa: (.*)\n(?!sa: )(.*)|^sa: (.*)", console.respond("help where"), re.MULTILINE)
    assert len(examples) > 3
    for asked, answer, learned in examples:
        assert console.respond(asked or learned) == answer


def test_help_knows_queries_and_derived_relations(console):
    assert console.respond("help up").startswith(f"up is a derived relation with 1 clause:\n\n1. {CLAUSE}")
    assert console.respond("help combine") == console.respond("help where")
    assert all("help where" in console.respond(f"help {topic}") for topic in ("", "syntax", "operators"))


@pytest.mark.parametrize(
    ("typed", "first"),
    [
        ("|?b> wh", "where"),
        ("table[?b] wh", "where"),
        ("|?b> where ne", "needs"),
        ("|?b> where kind |?b> => |?k>, u", "up"),
        ("|?b> where kind |?b> => |?k>,\n    no", "not"),
        ("|?lib> where kind |", "?lib>"),
        ("table[?who] where kind |?w", "?who>"),
        ("up |?low> #=>\n    |?top> where\n    needs |?l", "?low>"),
        ("|?old> where size |?old> > |1>\n|?one> where kind |?o", "?one>"),
        ("|?lib> where kind ?l", "|?lib>"),
        ("table[?p@] where kind |?pkg> => |?k>", "?pkg"),
        ("|?b> where kind |?b> => |li", "library>"),
        ("|?b> where size |?b> > |1>, not kind |?b> => |li", "library>"),
        ("|?b> where size |li", "lion>"),
    ],
)
def test_completion(console, typed, first):
    document = Document(typed.replace("@", ""), typed.index("@") if "@" in typed else None)
    found = ConsoleCompleter(console).get_completions(document, CompleteEvent(completion_requested=True))
    assert next(found).text == first


def test_colours():
    text = "table[?a] where  -- why\n  not where |?a> => ?w |b>, if(|a>, not |?c>, |d>), not |?d>  -- so"
    found = list(tokens(text, BUILTINS))
    assert "".join(token for _, token in found) == text
    assert [token for kind, token in found if kind == "keyword"] == ["where", "not", "if", "not"]
    assert [token for kind, token in found if kind == "variable"] == ["?a", "|?a>", "?w", "|?c>", "|?d>"]
    assert [token for kind, token in found if kind == "comment"] == ["-- why", "-- so"]
    assert not {"keyword", "variable"} & {kind for kind, _ in tokens("|?a> where |b>", BUILTINS, dialect=SW4)}


@pytest.mark.parametrize("typed", ["?who where needs ?who => |web>", "?a where needs ?a => ?b"])
def test_a_query_with_bare_variables_gets_each_hint_once(console, typed):
    first, second = console.respond(typed, hints=True).splitlines()
    assert "a variable is a ket" in first and "`undo`" in second
