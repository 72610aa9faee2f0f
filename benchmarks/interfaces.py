"""Time each job as a whole process: from Python, from the command line and at the piped console.

python benchmarks/interfaces.py [--rows 1000 100000] [JOB ...]
"""

import argparse
import os
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from measure import compile_semdb, measure
from tabulate import tabulate

PRELUDE = """
import semdb
def loaded(path): db = semdb.Database(); db.load(path); return db
def learned(path, **options):
    from semdb.sequences.reading import read_sequences
    model = semdb.SequenceModel(); model.learn_many(read_sequences(path, **options)); return model
def opened(path): return semdb.SequenceModel.load(path)
"""
READ = "from semdb.sequences.reading import read_sequences as read; "
QUERY = "how-many such-that[age > |80>] rel-kets[age]"
JOIN = "how-many |?a> where friend |?a> => |?b>, home-town |?a> => |?t>, home-town |?b> => |?t>"
TABLE = "table[name, age, home-town] rel-kets[age]"
NOTES = 'new-encoder[note, "number 2"]', "new-pooler[sound, note]", "new-memory[tune]"
TRAIN = "how-many train[tune] pool[sound] encode[note] played |song>"

# Each job in Python, as a command, and at the console. A job comes after those whose files it needs.
JOBS = {
    "import a table": (
        "loaded('people.csv').save('people.sw')",
        "convert people.csv people.sw",
        "load people.csv\nsave people.sw",
    ),
    "query rules": (f"loaded('people.sw').run('{QUERY}')", f"run people.sw -e '{QUERY}'", f"load people.sw\n{QUERY}"),
    "join": (f"loaded('people.sw').run('{JOIN}')", f"run people.sw -e '{JOIN}'", f"load people.sw\n{JOIN}"),
    "learn rules": (
        "loaded('people.sw').learn_rules('height')",
        "rules people.sw --about height",
        "load people.sw\nlearn-rules height",
    ),
    "check rules": ("semdb.check('people.sw')", "check people.sw", None),
    "print a table": (f"loaded('people.sw').run('{TABLE}')", f"run people.sw -e '{TABLE}'", f"load people.sw\n{TABLE}"),
    "learn text": (
        "learned('text.txt').save('text.semdb')",
        "learn text.txt -o text.semdb",
        "learn text.txt\nsave text.semdb",
    ),
    "learn text with word codes": (
        READ + "m = semdb.SequenceModel(encoder='word'); m.learn_many(read('text.txt')); m.save('words.semdb')",
        "learn text.txt --encoder word -o words.semdb",
        None,
    ),
    "explain a prediction": (
        "opened('text.semdb').explain('w1 w2')",
        "predict text.semdb w1 w2",
        "load text.semdb\npredict w1 w2",
    ),
    "learn an event log": (
        "learned('log.csv').save('log.sw')",
        "learn log.csv -o log.sw",
        "learn log.csv\nsave log.sw",
    ),
    "outlook of a case": (
        "m = opened('log.sw'); m.explain(['step 1']); m.outlook(['step 1'])",
        "predict log.sw 'step 1'",
        'load log.sw\npredict "step 1"',
    ),
    "list rules": ("print(opened('log.sw').rules())", "rules log.sw", "load log.sw\nrules"),
    "report bottlenecks": (
        "db = loaded('log.sw'); db.load('process.sw'); db.run('bottlenecks')",
        "run log.sw process.sw -e bottlenecks",
        "load log.sw\nload process.sw\nbottlenecks",
    ),
    "predict a log": (READ + "opened('log.sw').outlook_many(read('log.csv'))", "predict log.sw --each log.csv", None),
    "score a log": (READ + "opened('log.sw').score_many(read('log.csv'))", "score log.sw log.csv", None),
    "evaluate": (READ + "opened('log.sw').evaluate(read('log.csv'))", "evaluate log.sw log.csv", None),
    "learn raw lines": (
        r"learned('app.log', session=r'job-\d+').save('app.semdb')",
        r"learn app.log --session 'job-\d+' -o app.semdb",
        None,
    ),
    "list templates": ("semdb.SequenceModel().templates('app.log')", "templates app.log", "templates app.log"),
    "score raw lines": ("m = opened('app.semdb'); m.score_many(m.read('app.log'))", "score app.semdb app.log", None),
    "watch a stream": ("from semdb.streams import watch; sum(1 for _ in watch('load.csv'))", "watch load.csv", None),
    "train HTM": (
        f"loaded('song.sw').run('{TRAIN}')",
        f"run song.sw -e '{TRAIN}'",
        f"load song.sw\n{TRAIN}",
    ),
    "train HTM and read its rules": (
        f"db = loaded('song.sw'); db.run('{TRAIN}'); db.memory_rules('tune')",
        "rules trained.sw",
        f"load song.sw\n{TRAIN}\nrules",
    ),
    "view a model": ("from semdb.views import view; view('log.sw').save('a.html')", "view log.sw -o a.html", None),
    "view a stream": ("from semdb.views import view; view('load.csv').save('a.html')", "view load.csv -o a.html", None),
}


def write_inputs(folder: Path, rows: int) -> None:
    """In a process of its own, since a child's peak memory starts at its parent's."""
    import numpy as np
    import pandas as pd
    from event_logs import made_log
    from flagging import raw_log
    from formats import write_table

    draw = np.random.default_rng(0)
    write_table(folder / "people.csv", rows)
    made_log(rows).to_csv(folder / "log.csv", index=False)
    (folder / "app.log").write_text(raw_log(rows, 0))
    words = draw.zipf(1.3, (rows // 10, 10)) % 20_000
    (folder / "text.txt").write_text("".join(" ".join(f"w{word}" for word in line) + "\n" for line in words))
    load = 50 + 20 * np.sin(np.arange(rows) * np.pi / 12) + draw.normal(0, 1, rows)
    times = pd.date_range("2020-01-01", periods=rows, freq="h")
    pd.DataFrame({"time": times, "load": load.round(2)}).to_csv(folder / "load.csv", index=False)
    played = " . ".join(f"|{value:.0f}>" for value in load[: rows // 10])
    (folder / "song.sw").write_text("\n".join([*NOTES, f"played |song> => {played}\n"]))
    (folder / "trained.sw").write_text((folder / "song.sw").read_text() + TRAIN)


def timed(job: str, folder: Path) -> str:
    code, arguments, typed = JOBS[job]
    command = [str(Path(sys.executable).with_name("semdb"))]
    runs = [([sys.executable, "-c", PRELUDE + code], ""), (command + shlex.split(arguments), "")]
    runs += [(command, f"{typed}\n")] * bool(typed)
    usages = [measure(run, 2, given, cwd=folder, stderr=subprocess.DEVNULL) for run, given in runs]
    return ", ".join(f"{usage.seconds:.2f}" for usage in usages) + f"; {max(x.megabytes for x in usages):.0f} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("jobs", nargs="*", default=list(JOBS), metavar="JOB")
    parser.add_argument("--rows", nargs="+", type=int, default=[1000, 100_000])
    args = parser.parse_args()
    compile_semdb()
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # or idle BLAS threads pad the CPU time
    columns = []
    for rows in args.rows:
        with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1) as apart:
            apart.submit(write_inputs, Path(folder), rows).result()
            columns.append([timed(job, Path(folder)) for job in args.jobs])
    print("CPU seconds in Python, as a command and at the console; the most memory")
    print(tabulate(zip(args.jobs, *columns, strict=True), ["job", *(f"{rows:,} rows" for rows in args.rows)]))


if __name__ == "__main__":
    main()
