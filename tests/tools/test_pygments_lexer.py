import pytest
from hypothesis import given
from hypothesis import strategies as st
from pygments.lexers import get_lexer_by_name, get_lexer_for_filename
from pygments.token import Comment, Keyword, Name, Number, Operator, String


def coloured(text, file="a.sw"):
    return [(kind, token) for kind, token in get_lexer_for_filename(file).get_tokens(text) if token.strip(" \n()[]:")]


def test_kinds():
    assert coloured('for( the |k> in split[" "] |a--b> ):\n  f |k> +=> 2 forecast -- why') == [
        (Keyword, "for"),
        (Name.Function, "the"),
        (String.Symbol, "|k>"),
        (Keyword, "in"),
        (Name.Builtin, "split"),
        (String.Double, '" "'),
        (String.Symbol, "|a--b>"),
        (Name.Function, "f"),
        (String.Symbol, "|k>"),
        (Operator, "+=>"),
        (Number, "2"),
        (Name.Builtin, "forecast"),
        (Comment.Single, "-- why"),
    ]


@pytest.mark.parametrize(
    ("text", "file", "subtracts"),
    [
        ("|7> -- |2>", "a.sw", False),
        ("|7> -- |2>", "a.sw4", True),
        ("(|7>\n -- |2>)", "a.sw", True),
        ("f |*> #4=>\n  |7> -- |2>", "a.sw", True),
        ("exit sw\n(|7> -- |2>)", "a.sw", False),
    ],
)
def test_two_dashes_mean_what_they_do_to_the_parser(text, file, subtracts):
    assert ((Operator, "--") in coloured(text, file)) == subtracts


@given(st.text('ab |<>"[](),-=#14.\n\t', max_size=30) | st.text(max_size=10))
def test_any_text_comes_back_whole(text):
    found = list(get_lexer_by_name("sw").get_tokens_unprocessed(text))
    assert "".join(token for *_, token in found) == text
    assert all(text.startswith(token, at) for at, _, token in found)
