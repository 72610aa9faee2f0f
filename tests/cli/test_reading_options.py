"""Every option for reading changes the result or is refused, for every kind of source and every command.

Each option is given one value that suits the sources and one that does not, so even a command that prints no time shows
whether an option about times was heard.
"""

import contextlib
import json
import re
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from click.testing import CliRunner

from semdb import Database, SemdbError, SequenceModel
from semdb.cli import main
from semdb.tabular.options import NAMES

# Two values for each option. Their results must differ, or else the option must be refused.
OPTIONS = {
    "separator": (",", ";"),
    "encoding": ("utf-8", "ascii"),
    "header_row": (1, 3),
    "sheet": ("first", "second"),
    "time_format": ("%d/%m/%Y %H:%M", "%Y %j"),
    "day_first": (True, False),
    "decimal": ("point", "comma"),
}


def table(size):
    return [
        {
            "id": f"é{row}",
            "case": f"é{row // 2}",
            "activity": ["öffnen", "zahlen"][row % 2],
            "timestamp": f"{13 + row % 2}/{1 + row // 2:02}/2024 10:00",
            "größe": f"{1 + row}.5",
            "count": f"{1 + row}.125",
        }
        for row in range(size)
    ]


ROWS, FEWER = table(24), table(20)


def write_sources():
    pd.DataFrame(ROWS).to_csv("t.csv", index=False)
    pd.DataFrame(ROWS).to_parquet("t.parquet")
    pd.DataFrame(ROWS).assign(part=1).to_parquet("parts.parquet", partition_cols=["part"])
    texts = {
        "t.jsonl": "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS),
        "t.json": json.dumps({"first": ROWS, "second": FEWER}, ensure_ascii=False),
        "t.txt": "öffnen zahlen\n" * 3,
        "t.log": "".join(f"{row['timestamp']}:00 INFO {row['activity']}\n" for row in ROWS),
        "t.sw": "größe |a> => |é>\n",
        "t.ttl": '<a> <b> "é" .\n',
        "answer.json": json.dumps(
            {"resultType": "matrix", "result": [{"metric": {"a": "é"}, "values": [[1700000000, "1.5"]]}]},
            ensure_ascii=False,
        ),
    }
    names = {"activity": "concept:name", "timestamp": "time:timestamp", "größe": "größe"}
    events = ["".join(f'<string key="{key}" value="{row[name]}"/>' for name, key in names.items()) for row in ROWS]
    traces = (
        f"<trace><event>{a}</event><event>{b}</event></trace>" for a, b in zip(events[::2], events[1::2], strict=True)
    )
    for name, text in (texts | {"t.xes": f"<log>{''.join(traces)}</log>"}).items():
        Path(name).write_text(text, encoding="utf-8")
    book = openpyxl.Workbook()
    for title, rows in (("first", ROWS), ("second", FEWER)):
        page = book.create_sheet(title)
        for row in [rows[0].keys(), *(row.values() for row in rows)]:
            page.append(list(row))
    page.sheet_state = "hidden"
    book.save("t.xlsx")


TABLES = ["t.csv", "t.jsonl", "t.json", "t.xes", "t.xlsx", "t.parquet", "parts.parquet", "-"]
SEQUENCES = [*TABLES, "t.txt", "t.log"]
# Each command with the sources that it reads. DATA stands for the source and the options that it needs.
COMMANDS = {
    "convert DATA out.sw": [*TABLES, "t.sw", "t.ttl"],
    "learn DATA --finished -o out.sw": SEQUENCES,
    "predict MODEL --each DATA --format jsonl": SEQUENCES,
    "score MODEL DATA --format jsonl": SEQUENCES,
    "evaluate DATA": SEQUENCES,
    "watch DATA --jobs 1": [*TABLES, "answer.json"],
    "view DATA -o out.html": [*SEQUENCES, "t.sw"],
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    with contextlib.chdir(made := tmp_path_factory.mktemp("sources")):
        write_sources()
        (model := SequenceModel()).learn_many(pd.DataFrame(ROWS), finished=True)
        model.save("model.semdb")
    return made


def arguments(command, source):
    """With what the command needs in order to read times and numbers from this source."""
    is_sequences = command.split()[0] not in ("convert", "watch")
    needs = ["--window", "90d"] if source == "t.log" else []
    if source in TABLES:
        needs += ["--order", "größe"] * is_sequences + ["--value", "größe"] * command.startswith("watch")
        needs += ["--case", "case:concept:name" if source == "t.xes" else "case"] * is_sequences
        needs += ["--from", "csv"] * (source == "-" and command.startswith("convert"))
        needs += ["--page", "sequences"] * command.startswith("view")
    words = command.replace("MODEL", "model.semdb").split()
    return [*words[: words.index("DATA")], source, *words[words.index("DATA") + 1 :], *needs]


def flags(name, value):
    return (
        [f"--{'day' if value else 'month'}-first"]
        if name == "day_first"
        else [f"--{name.replace('_', '-')}", str(value)]
    )


def outcome(given):
    """All that a run prints and writes."""
    result = CliRunner().invoke(main, given, input=Path("t.csv").read_bytes())
    assert result.exception is None or isinstance(result.exception, SystemExit), result.exception
    written = [path.read_bytes() for path in Path().glob("out.*")]
    for path in list(Path().glob("out.*")):
        path.unlink()
    return result.exit_code, result.stdout, written, result.stderr


def check(name, suiting, other):
    refusal = f"--{name.replace('_', '-')} does not apply|option '{name}'|are for raw log lines|which column holds"
    is_refused = suiting[0] and re.search(refusal, suiting[-1])
    assert is_refused or (suiting[0] == 0 and suiting != other), f"{name}: {suiting[-1]}"


def test_every_option_is_tried():
    assert OPTIONS.keys() == set(NAMES)


@pytest.mark.parametrize(("command", "source"), [(command, each) for command in COMMANDS for each in COMMANDS[command]])
def test_an_option_changes_what_a_command_gives_or_is_refused(folder, monkeypatch, command, source):
    monkeypatch.chdir(folder)
    for name, values in OPTIONS.items():
        given = arguments(command, source)
        if source == "t.json" and name != "sheet" and not command.startswith("convert"):
            given += ["--sheet", "first"]
        check(name, *(outcome([*given, *flags(name, value)]) for value in values))


@pytest.mark.parametrize("name", OPTIONS)
def test_a_keyword_changes_what_is_read_from_a_frame_or_is_refused(name):
    def load(**options):
        (database := Database()).load(pd.DataFrame(ROWS), **options)
        return database.dump()

    def learn(**options):
        (model := SequenceModel()).learn(pd.DataFrame(ROWS), order="größe", **options)
        return model.database.dump()

    def result(read, value):
        try:
            return 0, read(**{name: value})
        except SemdbError as error:
            return 1, str(error)

    for read in (load, learn):
        check(name, *(result(read, value) for value in OPTIONS[name]))
