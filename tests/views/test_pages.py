"""Which page a source gets, what it holds, and what a large one leaves out."""

import base64
import html
import json
import re
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

import semdb
from semdb import SemdbError
from semdb.cli import main
from semdb.views import rules, sequences, stream, view
from semdb.views.thinning import extremes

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
        ("a.CSV", "Case ID;Activity\n1;open\n1;close\n", "sequences"),
        ("a.csv", "Sales\n\nMonth,units\n2024-01-01,3\n2024-02-01,4\n", "stream"),
        ("a.tsv", "host\ttime\tcpu\nweb\t2024-01-01\t3\nweb\t2024-01-02\t4\n", "stream"),
        ("a.csv", "3\n4\n5\n", "stream"),
        ("a.csv", RESULTS + "1,3,0,no,,3\n", "stream"),
    ],
)
def test_the_file_picks_the_page(name, text, kind):
    assert view(written(name, text)).kind == kind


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
    ],
)
def test_refusals(sources, options, message):
    with pytest.raises(SemdbError, match=message):
        view(*sources, **options)


@pytest.mark.parametrize("page", ["stream", "htm"])
def test_a_bad_cell_is_placed(page):
    [note] = view(written("a.csv", "time,value\n1,2\n2,3\n3,12 kg\n"), page=page).notes
    assert "a.csv:4: in column 'value'" in note


@settings(max_examples=10)
@given(st.text('</>!-$&\\"\n\u2028|'))
def test_any_label_reaches_the_page_whole(text):
    db = semdb.Database()
    db.learn("op", "x", semdb.escape(text := f"</script>{text}"[:100]))
    document = view(db, title=text).html.encode().decode()
    data = json.loads(re.search(r'type="application/json">(.*?)</script>', document)[1])
    assert data["contexts"][0]["labels"] == ["x", text]
    assert document.count("</script>") == 3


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
    assert {"twice", "both"} <= {rule[0] for rule in part["rules"]}
    assert [label in part["labels"] for label in ("k99", "k59", "n900")] == [True, False, False]
    near = view(db, around="n900").data["contexts"][0]["rules"]
    assert {"next |n899> => |n900>", "next |n900> => |n901>"} <= {rule[2] for rule in near}


def test_a_large_model_keeps_the_commonest_and_what_is_around_a_token(monkeypatch):
    for limit in ("MOST_NODES", "MOST_LINKS", "MOST_ROWS"):
        monkeypatch.setattr(sequences, limit, 20)
    lines = [f"a{i} b{i} c{i}" for i in range(50)] + ["the usual line"] * 9
    page = view(lines)
    assert "20 commonest of 153 beginnings" in page.notes[0]
    assert "usual" in page.data["words"].values()
    assert "b40" not in page.data["words"].values()
    data = view(lines, around="b40").data
    assert {"a40", "b40", "c40"} <= {data["words"][token] for token in data["token"]}
    assert data["rows"][-1][:2] == ["b40", ([("c40", 1.0)], 0)]


@given(st.lists(st.floats(-9, 9) | st.just(np.nan), min_size=1, max_size=300), st.integers(1, 50))
def test_thinning_keeps_the_extremes(numbers, most):
    values = np.array(numbers)
    kept = values[extremes([values], most)]
    assert len(kept) <= most + 4
    assert np.isnan(kept).any() == np.isnan(values).any()
    assert np.isnan(values).all() or (np.nanmin(kept), np.nanmax(kept)) == (np.nanmin(values), np.nanmax(values))


def test_a_long_stream_keeps_spikes_and_alarms(monkeypatch):
    monkeypatch.setattr(stream, "MOST_DRAWN", 4000)
    values = {7777: 500, 12345: -500}
    rows = (f"{i},{values.get(i, i % 7)},{i % 10 / 10},{'yes,odd' if i == 15005 else 'no,'},{i}" for i in range(20000))
    page = view(written("long.csv", RESULTS + "\n".join(rows)))
    (drawn,) = page.data["streams"]
    (column,) = drawn["columns"]
    assert len(drawn["x"]) <= 1010
    assert page.notes[0].startswith(f"Drawn from {len(drawn['x']):,} of 20,000 rows")
    assert values.items() <= dict(zip(drawn["x"], column["values"], strict=True)).items()
    assert [(drawn["x"][place], reason) for place, _, _, reason in drawn["alarms"]] == [(15005, "odd")]
    assert set(range(14980, 15030)) <= set(drawn["x"])
    assert column["forecasts"] == [None, *(x - 1 for x in drawn["x"][1:])]  # each is drawn at the row that it is of


def test_a_folder_of_results_is_one_page():
    Path("results").mkdir()
    written("results/a.csv", RESULTS + "1,3.5,0.25,no,,4\n")
    written("results/b.csv", "Saved by a spreadsheet\n" + RESULTS.upper().replace(",", ";") + "1;3,5;0,25;NO;;4\n")
    page = view("results")
    first, second = page.data["streams"]
    assert (page.title, first["scores"], first["columns"][0]["values"]) == ("results", [0.25], [3.5])
    assert (second["scores"], second["columns"][0]["values"]) == ([0.25], [3.5])
    with pytest.raises(SemdbError, match="has its alarms already"):
        view("results", threshold=0.2)


def test_results_may_be_rearranged_and_annotated():
    text = "forecast,alarm,anomaly_score,value,timestamp,host,note\n,,,kg,,,\n4,no,0.1,3,1,a,\n5,yes,0.9,6,2,a,odd\n"
    (drawn,) = view(written("a.csv", text), page="stream").data["streams"]
    assert (drawn["name"], drawn["x"], drawn["alarms"]) == ("a", [1, 2], [[1, 0, "2", ""]])
    assert (drawn["columns"][0]["values"], drawn["columns"][0]["forecasts"]) == ([3, 6], [None, 4])


def test_many_streams_keep_those_with_alarms(monkeypatch):
    monkeypatch.setattr(stream, "MOST_STREAMS", 2)
    rows = (f"1,h{i},3,0.5,{'yes' if i in (4, 8) else 'no'},,3" for i in range(10))
    page = view(written("a.csv", RESULTS.replace("value", "host,value") + "\n".join(rows)))
    assert [drawn["name"] for drawn in page.data["streams"]] == ["h4", "h8"]
    assert page.notes == ["This page holds the 2 streams with most alarms, of 10."]


@pytest.mark.parametrize("files", [["a.csv"], ["a.csv", "b.csv"]])
def test_the_results_of_watch_draw_as_their_input_does(files):
    rows = [f"{i // 2},h{i % 2},{900 if i == 500 else i % 10}.5,{'up' if i % 3 else 'down'}" for i in range(600)]
    for name in files:
        written(name, "\n".join(["time,host,reason,state", *rows]))
    options = ["--key", "host", "--value", "reason", "--value", "state", "--steps", "2", "-j", "1"]
    written("out.csv", CliRunner().invoke(main, ["watch", *files, *options]).stdout)
    raw, results = view(*files, key="host", value=["reason", "state"]), view("out.csv")
    assert len(raw.data["streams"]) == 2 * len(files)
    assert raw.data["streams"][0]["alarms"]
    assert json.dumps(results.data["streams"]).replace("input_reason", "reason") == json.dumps(raw.data["streams"])
    assert [column["name"] for column in view("out.csv", value="state").data["streams"][0]["columns"]] == ["state"]


@pytest.mark.parametrize(
    ("times", "axis", "x"),
    [
        (["1970-01-02", "", "1970-01-04"], "date", [86400, 172800, 259200]),
        (["1970-01-01T02:00+01:00", "1970-01-01T03:00+01:00"], "utc", [3600, 7200]),
        (["1700000000000", "1700000001000"], "utc", [1700000000, 1700000001]),
        (["5", "10"], "number", [5, 10]),
        (["23:00", "01:00", "03:00"], "row", [1, 2, 3]),
    ],
)
def test_the_axis_follows_the_times(times, axis, x):
    (drawn,) = view(written("a.csv", RESULTS + "".join(f"{time},1,0,no,,1\n" for time in times))).data["streams"]
    assert (drawn["axis"], drawn["x"]) == (axis, x)


def test_a_long_htm_run_keeps_its_surprise_and_true_connections():
    tokens = ["a", "b", "c", "d"] * 500
    tokens[1234] = "odd"
    page = view([tokens], page="htm")
    frames = page.data["frames"]
    assert f"{len(frames)} of 2,000 steps" in page.notes[0]
    assert [frame["anomaly"] for frame in frames if frame["input"] == "odd"] == [1]
    wiring = {}
    for frame in frames:
        wiring |= frame["connections"]
        connected = np.array([np.unpackbits(bytearray(base64.b64decode(wiring[column]))) for column in range(1024)])
        overlaps = connected[:, frame["bits"]].sum(axis=1)
        assert overlaps[frame["columns"]].min() >= np.delete(overlaps, frame["columns"]).max()
        for _, segment in frame["predictive"]:
            sources, permanences = np.reshape(page.data["segments"][segment], (-1, 2)).T
            assert np.isin(sources[permanences >= 500], frame["active"]).sum() >= page.data["threshold"]


def test_the_tune_is_ambiguous_and_then_learned():
    frames = view(page="htm").data["frames"]
    assert [sorted(frames[step - 1]["expects"]) for step in (43, 155, 159)] == [["A", "C"], ["A"], ["C"]]


def test_htm_takes_numbers_labels_gaps_and_many_tokens():
    rows = (f"2024-01-01 {hour:02}:00,{'' if hour == 3 else hour},{'ab'[hour % 2]}" for hour in range(24))
    data = view(written("a.csv", "\n".join(["time,load,mode", *rows])), page="htm", value=["load", "mode"]).data
    assert [name for _, name in data["bitNames"]] == ["load", "a", "b", "time of day"]
    assert [len(frame["bits"]) for frame in data["frames"][2:4]] == [60, 40]
    assert data["frames"][3]["input"] == "load missing, mode b at 2024-01-01 03:00"
    assert view([range(30)], page="htm").data["frames"][-2]["expects"] == ["29"]
