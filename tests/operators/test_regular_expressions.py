import re

import pytest

import semdb


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ('matches["(?i)^A|z$"] (|ant> . |bee> . |fez>)', "|yes> . |no> . |yes>"),
        (r'matches["--\(\["] |a--([>', "|yes>"),
        (r'extract-match["a\|b"] |xa\u{7c}b>', r"|a\u{7c}b>"),
        (r'extract-match["(?P<year>\d{4})", year] (2|in 1999> + |1999!>)', "3|1999>"),
        (r'extract-match["\*"] |a*b>', r"|\u{2a}>"),
        (r'extract-match["\x22(.*)\x22", 1] |say "hé">', "|hé>"),
        (r'extract-groups["(a)?(b)(c)"] (2|bc> + |x>)', "|> . 2|b> . 2|c>"),
        ("if-missing[0] age |Bo> ++ |1>", "|1>"),
        ('if-missing["no one"] age |Bo>', "|no one>"),
        ("if-missing[|2 days>] age |Bo>", "|2 days>"),
        ("sum-of[if-missing[5] age] (|Bo> + |Cy>)", "|10>"),
    ],
)
def test_answers(typed, expected):
    assert str(semdb.Database().run(typed)) == expected


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ('matches["(a"] |a>', "is not a regular expression: missing )"),
        ('extract-match["(a)", 2] |a>', "has 1 group, and none is 2"),
        ('extract-groups["a"] |a>', "has no groups"),
        ('matches["((a{999}){999}){999}"] |a>', "multiply to over"),
        (f'matches["{"(" * 900}{")" * 900}"] |a>', "nested too deeply"),
        (f'matches["(a|aa)+$"] |{"a" * 80}b>', "budget ran out"),
    ],
    ids=lambda text: text[:30],
)
def test_refusals(typed, cause):
    db = semdb.Database()
    db.budget = 200_000
    with pytest.raises(semdb.SemdbError, match=re.escape(cause)):
        db.run(typed)
