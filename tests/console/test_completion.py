from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from prompt_toolkit.completion import CompleteEvent
from prompt_toolkit.document import Document

from semdb.console.completion import ConsoleCompleter
from semdb.console.label_search import LabelSearch
from semdb.console.prompt_lexer import ConsoleLexer
from semdb.console.session import Console


def completed(completer, typed):
    found = completer.get_completions(Document(typed), CompleteEvent(completion_requested=True))
    return [typed[: len(typed) + completion.start_position] + completion.text for completion in found]


@pytest.mark.parametrize(
    ("typed", "first"),
    [
        ("hist", "history"),
        ("fri", "friends"),
        ("why 2fri", "why 2friends"),
        ("x |y> => coeff-so", "x |y> => coeff-sort"),
        ("drop-bel", "drop-below["),
        ("sim", "similar["),
        ("|a> + arithm", "|a> + arithmetic("),
        ("table[who,a", "table[who,age"),
        ("friends |b", "friends |Bo>"),
        ("friends |di", "friends |person: Di Ng>"),
        ("dump |person: Di N", "dump |person: Di Ng>"),
        ("job |", "job |person: Di Ng>"),
        ("f |*> #=> |_s", "f |*> #=> |_self>"),
        ("context glo", "context global context"),
        ("help normali", "help normalize"),
        ("format j", "format json"),
        ("dump ex", "dump exact"),
        ("load high", "load high-order-sequences.sw"),
        ("load my r", "load my rules/"),
        ("save all my rules/", "save all my rules/a.sw"),
        ("cd m", "cd my rules/"),
    ],
)
def test_the_first_completion(console, typed, first):
    Path("my rules").mkdir()
    Path("my rules/a.sw").touch()
    console.respond("job |person: Di Ng> => |cook>")
    assert completed(ConsoleCompleter(console), typed)[0] == first


@pytest.mark.parametrize("typed", ["|a> -- fri", 'split["fri', "friends |zz", "save high", "load nowhere/"])
def test_nothing_to_offer(console, typed):
    assert completed(ConsoleCompleter(console), typed) == []


def test_it_follows_the_rules(console):
    completer = ConsoleCompleter(console)
    for typed, expected in [
        ("", ["|Bo>"]),
        ("age |Bea> => |1>", ["|Bo>", "|Bea>"]),
        ("undo\nage |Bill> => |1>", ["|Bo>", "|Bill>"]),
        ("context other", []),
        ("reset\nlearn Big top", ["|Big>"]),
    ]:
        console.respond(typed)
        assert completed(completer, "|B") == expected
    assert completed(completer, "predict Big t") == ["predict Big top"]


@given(st.lists(st.tuples(st.text("abİ: ", min_size=1, max_size=4), st.text("aAb", max_size=2)), max_size=12))
def test_the_search_equals_a_scan(turns):
    slots = {}
    search = LabelSearch(slots)
    for slot, (label, typed) in enumerate(turns):
        if slots.pop(label, None) is None:
            slots[label] = slot
        assert set(search.find(typed)) == {x for x in slots if f": {typed.lower()}" in f": {x.lower()}"}


@given(st.text('ab |<>"[](),-=#1.\n', max_size=20) | st.text(max_size=8).map("load ".__add__))
def test_any_text_is_coloured_whole_and_completed(typed):
    console, document = Console(), Document(typed)
    line_of = ConsoleLexer(console.engine).lex_document(document)
    assert ["".join(text for _, text in line_of(n)) for n in range(document.line_count)] == document.lines
    assert len(completed(ConsoleCompleter(console), typed)) <= 100


def test_colours(console):
    line = ConsoleLexer(console.engine).lex_document(Document("why drop 2 friends nope |a--b> -- c"))(0)
    styles = [style.removeprefix("class:") for style, text in line if text.strip()]
    assert styles == ["command", "builtin", "number", "learned", "", "ket", "comment"]


def test_colours_carry_over_a_line_with_an_open_bracket(console):
    line_of = ConsoleLexer(console.engine).lex_document(Document("(|7>\n-- |2>)\n-- |2>"))
    assert ("class:arrow", "--") in line_of(1)
    assert ("class:comment", "-- |2>") in line_of(2)
