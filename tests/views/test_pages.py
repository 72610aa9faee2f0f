"""Which page a source gets, what it holds, and what a large one leaves out."""

import html
import json
import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import semdb
from semdb import SemdbError
from semdb.views import rules, view

RESULTS = "timestamp,value,anomaly_score,alarm,reason,forecast\n"


def written(name, text):
    Path(name).write_text(text, encoding="utf-8")
    return name


@pytest.mark.parametrize(
    ("name", "text", "kind"),
    [
        ("a.sw", "likes |Ann> => |tea>", "rules"),
        ("a.json", '{"Ann": {"likes": "tea"}}', "rules"),
        ("a.csv", "source,target,weight\n1,2,3\n1,3,1\n", "rules"),
        ("a.csv", "name,born,height\nAnn,1990-01-02,170\nBo,1985-03-04,180\n", "rules"),
        ("a.csv", "ID,name\n1,Ann\n2,Bo\n", "rules"),
        ("a.txt", "a b c\na b d\n", "sequences"),
        ("a.log", "09:00 started\n09:01 stopped\n", "sequences"),
        ("a.CSV", "Case ID;Activity\n1;open\n1;close\n", "sequences"),
        ("a.csv", "Sales\n\nMonth,units\n2024-01-01,3\n2024-02-01,4\n", "stream"),
        ("a.tsv", "host\ttime\tcpu\nweb\t2024-01-01\t3\nweb\t2024-01-02\t4\n", "stream"),
        ("a.csv", "3\n4\n5\n", "stream"),
        ("a.csv", RESULTS + "1,3,0,no,,3\n", "stream"),
    ],
)
def test_the_file_picks_the_page(name, text, kind):
    assert view(written(name, text)).kind == kind


def test_any_text_may_be_asked_for_as_sequences():
    assert view(written("a.dat", "a b\n"), page="sequences").data == view(["a b"]).data


@pytest.mark.parametrize(
    ("name", "encoding", "head", "row", "tail"),
    [
        ("a.csv", "utf-8", "time,load\n", "{},1\n", ""),
        ("a.csv", "utf-16", "time,load\n", "{},1\n", ""),
        ("a.jsonl", "utf-8", "", '{{"time": {}, "load": 1}}\n', ""),
        ("a.csv", "utf-8", "[\n", '{{"time": {}, "load": 1}},\n', '{"time": 20}]'),
    ],
)
def test_a_table_is_told_by_its_top_and_drawn_whole(monkeypatch, name, encoding, head, row, tail):
    monkeypatch.setattr("semdb.tabular.sources._TOP", 60)
    Path(name).write_text(head + "".join(map(row.format, range(20))) + tail, encoding)
    assert view(name).summary == f"0 alarms in {20 + bool(tail)} rows"


@pytest.mark.parametrize("name", ["model.sw", "model.semdb"])
def test_a_saved_model_is_the_same_page_as_its_sequences(name):
    model = semdb.SequenceModel()
    model.learn_many([*(lines := ["a b c", "a b d", "x: y b|c"]), "gone now"])
    model.forget("gone now")
    model.save(name)
    assert view(name).data == view(model).data == view(lines).data
    assert view(name, page="rules").kind == "rules"


@pytest.mark.parametrize(
    ("sources", "options", "message"),
    [
        ([], {}, "nothing to view"),
        (["famly.sw"], {}, "did you mean 'family.sw'"),
        (["family.sw"], {"page": "pie"}, "no page 'pie'"),
        (["family.sw"], {"page": "stream"}, "holds rules, which the stream page cannot show"),
        (["family.sw"], {"page": "sequences"}, "holds no sequence model"),
        (["family.sw"], {"passes": 3}, "'passes' does not apply"),
        (["family.sw"], {"around": "Zed"}, "has the label 'Zed'"),
        (["family.sw", "shop.sw"], {}, "only the files of streams"),
        (["example-requests.csv", "shop.sw"], {}, "only the files of streams"),
        (["example-requests.csv"], {"value": "request"}, "did you mean 'requests'"),
        (["number-sequences.txt"], {"around": "tow"}, "did you mean 'two'"),
        ([["a b"]], {"page": "htm", "passes": 0}, "passes must be"),
        ([semdb.Database()], {}, "holds no rules"),
        ([semdb.SequenceModel()], {}, "has learned no sequences"),
        ([[]], {}, "no sequences"),
        ([3], {}, "cannot view 3"),
        (["family.sw"], {"score": ["a b"]}, "holds no sequence model"),
        ([["a b", "a c"]], {"score": ["a b"], "page": "htm"}, "'score' does not apply"),
        ([["a b", "a c"]], {"score": "missing.txt"}, "no such file"),
        ([["a b", "a c"]], {"score": "family.sw"}, "holds rules or a model"),
        ([["a b", "a c"]], {"rate": 2}, "rate"),
        (["example-requests.csv"], {"rate": 0.1}, "'rate' does not apply"),
    ],
)
def test_refusals(sources, options, message):
    with pytest.raises(SemdbError, match=message):
        view(*sources, **options)


@settings(max_examples=10)
@given(st.text('</>!-$&\\"\n\u2028|'))
def test_any_label_reaches_the_page_whole(text):
    db = semdb.Database()
    db.learn("op", "x", semdb.escape(text := f"</script>{text}"[:100]))
    document = view(db, title=text).html.encode().decode()
    data = json.loads(re.search(r'type="application/json">(.*?)</script>', document)[1])
    assert data["contexts"][0]["labels"] == ["x", text]
    assert document.count("</script>") == 4


def test_a_notebook_gets_the_page_in_a_frame():
    page = view("family.sw")
    assert html.unescape(re.fullmatch(r'<iframe [^>]* srcdoc="([^"]*)"></iframe>', page._repr_html_())[1]) == page.html


def test_a_large_database_keeps_what_is_around_a_label(monkeypatch):
    monkeypatch.setattr(rules, "MOST_ITEMS", 200)
    db = semdb.Database()
    db.run("\n".join(f"next |n{i}> => |n{i + 1}>" for i in range(1000)))
    db.learn("wide", "n0", {f"k{i}": i for i in range(100)})
    db.run("twice |*> #=> next^2 |_self>\nboth (*,*) #=> |_self1> + |_self2>")
    page = view(db)
    (part,) = page.data["contexts"]
    assert page.summary == "1,003 rules of 4 operators"
    assert f"leaves out {1003 - len(part['rules'])}." in page.notes[0]
    assert "heaviest kets" in page.notes[1]
    assert [rule[4:] for rule in part["rules"] if rule[4:]] == [["The graph has the 40 heaviest of its 100 kets."]]
    assert {"twice", "both"} <= {rule[0] for rule in part["rules"]}
    assert [label in part["labels"] for label in ("k99", "k59", "n900")] == [True, False, False]
    near = view(db, around="n900").data["contexts"][0]["rules"]
    assert {"next |n899> => |n900>", "next |n900> => |n901>"} <= {rule[2] for rule in near}
