import gzip
import json

import openpyxl
import pandas as pd
import polars as pl
import pytest
from click.testing import CliRunner

from semdb import SemdbError, SequenceModel
from semdb.cli import main
from semdb.sequences.reading import read_sequences

ROWS = [
    ("1", "close", "2024-01-02 09:00:00"),
    ("2", "open", "2024-01-01 11:00:00"),
    ("1", "open", "2024-01-01 10:00:00"),
]
RECORDS = [dict(zip(("case", "activity", "timestamp"), row, strict=True)) for row in ROWS]
CSV = "case,activity,timestamp\n" + "".join(",".join(row) + "\n" for row in ROWS)
LINES = [["open", "close"], ["open"]]
EVENT = '<event><string key="concept:name" value="{}"/><date key="time:timestamp" value="{}"/></event>'
TRACES = [
    f'<trace><string key="concept:name" value="{case}"/>'
    + "".join(EVENT.format(*row[1:]) for row in ROWS if row[0] == case)
    + "</trace>"
    for case in "12"
]
TEXTS = {
    "csv": CSV,
    "tsv": CSV.replace(",", "\t"),
    "json": json.dumps({"events": RECORDS}, indent=1),
    "jsonl": "\n".join(map(json.dumps, RECORDS)),
    "xes": f'<?xml version="1.0"?><log>{"".join(TRACES)}</log>',
}


def lines_of(source, **options):
    return [list(line) for line in read_sequences(source, **options).lines]


@pytest.fixture
def order(tmp_path):
    def events(text, **options):
        (tmp_path / "log.csv").write_text(text)
        return "".join(lines_of(tmp_path / "log.csv", **options)[0])

    return events


@pytest.mark.parametrize("suffix", TEXTS)
@pytest.mark.parametrize("packed", [False, True])
def test_text_sources(tmp_path, suffix, packed):
    path = tmp_path / f"log.{suffix}{'.gz' * packed}"
    path.write_bytes((gzip.compress if packed else bytes)(TEXTS[suffix].encode()))
    assert lines_of(path) == LINES


def test_typed_sources(tmp_path):
    frame = pd.DataFrame(RECORDS).astype({"case": int, "timestamp": "datetime64[s]"})
    frame.to_parquet(tmp_path / "log.parquet")
    book = openpyxl.Workbook()
    for row in [["Orders"], [], list(frame.columns), *frame.itertuples(index=False)]:
        book.active.append(list(row))
    book.save(tmp_path / "log.xlsx")
    sources = [
        tmp_path / "log.parquet",
        tmp_path / "log.xlsx",
        frame,
        frame.set_index("timestamp"),
        pl.DataFrame(RECORDS),
    ]
    assert [lines_of(source) for source in sources] == [LINES] * len(sources)


def test_a_frame_is_learned_by_its_rows():
    model = SequenceModel()
    model.learn_many(pd.DataFrame(RECORDS))
    assert dict(model.recall(["open"])).keys() == {"close"}


@pytest.mark.parametrize(
    "text",
    [
        "case,event,date,time\n1,b,2024-01-02,08:00\n1,a,2024-01-01,23:00\n1,c,2024-01-02,09:00\n",
        "case,event,Datum,Uhrzeit\n1,b,02.01.2024,08.00\n1,a,01.01.2024,23.00\n1,c,02.01.2024,09.00\n",
        "case,event,year,month,day\n1,b,2024,2,1\n1,a,2024,1,30\n1,c,2024,10,1\n",
        "case,event,from,until\n1,b,2024-01-02,2024-01-03\n1,a,2024-01-01,2024-01-09\n1,c,2024-01-04,2024-01-05\n",
        "case,event,time\n1,a,23:50\n1,b,00:10\n1,c,00:20\n",
        "case,event,time\n1,a,Dec 31 23:50:00\n1,b,Jan  1 00:10:00\n1,c,Jan  2 00:10:00\n",
        "case,event,time\n1,a,2024-10-27 02:40\n1,b,2024-10-27 02:10\n1,c,2024-10-27 03:00\n",
        "case,event,time\n1,c,2024-01-01 11:00\n1,b,2024-01-01 10:00\n1,a,2024-01-01 10:00\n",
        "case,event,time\n1,b,2024-01-01 10:00+00:00\n1,a,2024-01-01 11:00 +02:00\n1,c,2024-01-01 09:00 -0300\n",
        "case,event,date,sorting\n1,b,2024-01-01,2\n1,a,2024-01-01,1\n1,c,2024-01-02,0\n",
        "case,event,time\n1,c,2024-10-27 03:10\n1,b,2024-10-27 02:10\n1,a,2024-10-27 02:40\n"
        "2,z,2024-10-28 01:40\n2,y,2024-10-28 01:00\n",
        "case,event,time\n1,c,2024-10-27 01:30\n1,b,2024-10-27 01:20\n1,a,2024-10-27 01:10\n",
        "case,event,time\n1,b,2024-11-17 00:30\n1,a,2024-11-17 00:20\n1,c,2024-11-17 09:10\n",
        "case,event,date,hour\n1,b,2024-01-01,10\n1,a,2024-01-01,9\n1,c,2024-01-02,8\n",
        "case,event,date,time\n1,b,20240101,1030\n1,a,20240101,930\n1,c,20240102,0800\n",
        "case,event,date,time,half\n1,b,2024-01-01,1:00,PM\n1,a,2024-01-01,9:00,AM\n1,c,2024-01-02,8:00,AM\n",
        "case,event,time,zone\n1,b,2024-01-01 05:00,-05:00\n1,a,2024-01-01 10:00,+01:00\n1,c,2024-01-01 12:00,+01:00\n",
        "case,event,year,month,day,joined\n1,b,2024,2,1,2020-01-01\n1,a,2024,1,3,2020-01-01\n1,c,2024,3,1,2020-01-01\n",
        "case,event,created\n1,b,1704103300\n1,a,1704103200\n1,c,1704103400\n",
        "case,event,version\n1,a,1.2.10\n1,b,1.1.10\n1,c,1.3.10\n",
    ],
)
def test_events_are_put_in_order(order, text):
    assert order(text) == "abc"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("case,event,date,talk time\n1,a,2024-01-01,00:12:30\n1,b,2024-01-01,00:03:10\n", "may not be a time of day"),
        ("case,event,date\n1,c,Oct 20\n1,b,Mar 30\n2,c,Nov 5\n2,b,Feb 1\n", "has no year"),
        ("case,event,time\n1,a,2024-01-01 12:30\n1,b,2024-01-01 01:10\n", "no AM or PM"),
    ],
)
def test_times_that_cannot_order_a_log_are_refused(order, text, message):
    with pytest.raises(SemdbError, match=message):
        order(text)


def test_newest_first_with_dates_only_needs_a_word(order):
    text = "case,event,date\n1,c,2024-01-02\n1,b,2024-01-01\n1,a,2024-01-01\n"
    with pytest.raises(SemdbError, match="--newest-first"):
        order(text)
    assert (order(text, newest_first=True), order(text, newest_first=False)) == ("abc", "bac")


def test_a_time_format_reads_what_is_not_guessed(order):
    text = "case,event,time\n1,b,day 032 of 2024\n1,a,day 300 of 2023\n"
    with pytest.raises(SemdbError, match="--time-format"):
        order(text)
    assert order(text, time_format="day %j of %Y") == "ab"


def test_repeated_options_join_columns_or_are_refused(tmp_path):
    log, model = tmp_path / "log.csv", tmp_path / "m.semdb"
    log.write_text("case,step,state\n1,pay,start\n1,pay,end\n")
    learn = ["learn", str(log), "-o", str(model), "--event", "step", "--event", "state"]
    assert CliRunner().invoke(main, learn).exit_code == 0
    assert dict(SequenceModel.load(model).recall(["pay / start"])) == {"pay / end": 1}
    twice = CliRunner().invoke(main, [*learn, "--separator", ",", "--separator", ";"])
    assert (twice.exit_code, "--separator" in twice.stderr) == (2, True)


def test_an_event_with_an_end_and_no_start_happened_at_its_end(order):
    rows = ["1,c,2024-01-01 09:15,2024-01-01 09:19", "1,b,,2024-01-01 09:12", "1,a,2024-01-01 09:00,2024-01-01 09:05"]
    assert order("\n".join(["case,event,started,finished", *rows])) == "abc"
