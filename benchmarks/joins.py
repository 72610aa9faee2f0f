"""Time joins, negation, grouping and recursion beside DuckDB on one thread. Needs `pip install duckdb`.

python benchmarks/joins.py [WORDNET]

The first set of questions is about Debian's package index, from `apt-cache dumpavail`. The second is about WORDNET,
which is `train.txt` of WN18RR. Each question is asked once to warm up. Then, three times, a fact is added and the
question is timed. The answers must agree. The last set is about a generated event log of a million events.
"""

import csv
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import duckdb
import numpy as np
import pandas as pd

import semdb

Facts = dict[str, list[tuple[str, str]]]  # an operator's subjects and values
Questions = dict[str, tuple[str, str]]  # by name: in .sw, and in SQL

DEBIAN_CLAUSES = """
needs |?a> #=> |?b> where depends |?a> => |?b>
needs |?a> #=> |?c> where depends |?a> => |?b>, needs |?b> => |?c>
"""
DEBIAN: Questions = {
    "three links": (
        "table[?g] where section |?g> => |games>, depends |?g> => |?p>, maintainer |?p> => |Debian Python Team>",
        "SELECT DISTINCT d.s FROM section x, depends d, maintainer m"
        " WHERE x.s = d.s AND d.t = m.s AND x.t = 'games' AND m.t = 'Debian Python Team'",
    ),
    "mutual": (
        "table[?a, ?b] where depends |?a> => |?b>, depends |?b> => |?a>",
        "SELECT a.s, a.t FROM depends a, depends b WHERE a.s = b.t AND a.t = b.s",
    ),
    "triangles": (
        "table[measure-currency |?a>] where depends |?a> => |?b>, depends |?b> => |?c>, depends |?a> => |?c>",
        "SELECT count(*) FROM depends a, depends b, depends c WHERE a.t = b.s AND c.s = a.s AND c.t = b.t",
    ),
    "negation": (
        "table[how-many |?p>] where section |?p> => |libs>, not depends |?x> => |?p>",
        "SELECT count(*) FROM section x WHERE t = 'libs' AND NOT EXISTS (FROM depends d WHERE d.t = x.s)",
    ),
    "group and sum": (
        "table[?m, sum-of[size] |?p>] where maintainer |?p> => |?m>, size |?p> => |?n>",
        "SELECT m.t, sum(z.t) FROM maintainer m, size z WHERE m.s = z.s GROUP BY 1",
    ),
    "two keys": (
        "table[?x, ?y, measure-currency |?a>] where depends |?a> => |?b>, section |?a> => |?x>, section |?b> => |?y>",
        "SELECT x.t, y.t, count(*) FROM depends d, section x, section y WHERE x.s = d.s AND y.s = d.t GROUP BY 1, 2",
    ),
    "across a link": (
        "table[measure-currency |?a>] where depends |?a> => |?b>, size |?b> > size |?a> ** |100>,"
        " maintainer |?a> != maintainer |?b>",
        "SELECT count(*) FROM depends d, size a, size b, maintainer m, maintainer n"
        " WHERE a.s = d.s AND b.s = d.t AND m.s = d.s AND n.s = d.t AND b.t > 100 * a.t AND m.t <> n.t",
    ),
    "closure of one": (
        "table[?b] where needs |libreoffice> => |?b>",
        "WITH RECURSIVE r(n) AS (SELECT t FROM depends WHERE s = 'libreoffice'"
        " UNION SELECT t FROM depends, r WHERE s = n) FROM r",
    ),
    "closure, backwards": (
        "table[how-many |?a>] where needs |?a> => |zlib1g>",
        "WITH RECURSIVE r(n) AS (SELECT s FROM depends WHERE t = 'zlib1g' UNION SELECT s FROM depends, r WHERE t = n)"
        " SELECT count(*) FROM r",
    ),
    "whole closure": (
        "table[measure-currency |?a>] where needs |?a> => |?b>",
        "WITH RECURSIVE r(a, n) AS (FROM depends UNION SELECT a, t FROM depends, r WHERE s = n) SELECT count(*) FROM r",
    ),
}
WORDNET_CLAUSES = """
above |?a> #=> |?b> where hyper |?a> => |?b>
above |?a> #=> |?c> where above |?a> => |?b>, hyper |?b> => |?c>
near |?a> #=> |?b> where related |?a> => |?b>
near |?a> #=> |?c> where near |?a> => |?b>, near |?b> => |?c>
peer |?a> #=> |?b> where mero |?p> => |?a>, mero |?p> => |?b>
peer |?a> #=> |?b> where mero |?p> => |?a>, peer |?p> => |?q>, mero |?q> => |?b>
odd |?a> #=> |?b> where hyper |?a> => |?b>
odd |?a> #=> |?c> where hyper |?a> => |?b>, even |?b> => |?c>
even |?a> #=> |?c> where hyper |?a> => |?b>, odd |?b> => |?c>
hops |?a> #=> |?b> where hyper |?a> => |?b>
hops |?a> #=> |?c> where hyper |?a> => |?b>, hops |?b> => |?c>
combine |op: hops> => |least>
sibling |?a> #=> |?b> where hyper |?a> => |?p>, hyper |?b> => |?p>, |?a> != |?b>
"""
WORDNET: Questions = {
    "siblings": (
        "table[measure-currency |?a>] where hyper |?a> => |?p>, hyper |?b> => |?p>, |?a> != |?b>",
        "SELECT count(*) FROM hyper a, hyper b WHERE a.t=b.t AND a.s<>b.s",
    ),
    "list of pairs": (
        "table[?a, ?c] where hyper |?a> => |?b>, hyper |?b> => |?c>",
        "SELECT DISTINCT a.s,b.t FROM hyper a, hyper b WHERE a.t=b.s",
    ),
    "many groups": (
        "table[?p, how-many |?c>] where hyper |?c> => |?p>",
        "SELECT t,count(*) FROM hyper GROUP BY 1",
    ),
    "top three": (
        'select[1,3] reverse sort-by[n] table["n": how-many |?c>, ?p] where hyper |?c> => |?p>',
        "SELECT count(*) n,t FROM hyper GROUP BY 2 ORDER BY n DESC LIMIT 3",
    ),
    "leaves": (
        "table[how-many |?a>] where hyper |?a> => |?p>, not hyper |?x> => |?a>",
        "SELECT count(DISTINCT s) FROM hyper a WHERE NOT EXISTS (FROM hyper b WHERE b.t=a.s)",
    ),
    "square": (
        "table[measure-currency |?a>] where related |?a> => |?b>, hyper |?a> => |?c>, hyper |?b> => |?d>, related "
        "|?c> => |?d>",
        "SELECT count(*) FROM related r, hyper x, hyper y, related q WHERE r.s=x.s AND r.t=y.s AND q.s=x.t AND q.t=y.t",
    ),
    "four hops": (
        "table[measure-currency |?a>] where related |?a> => |?b>, related |?b> => |?c>, related |?c> => |?d>, related"
        " |?d> => |?e>",
        "SELECT count(*) FROM related a, related b, related c, related d WHERE a.t=b.s AND b.t=c.s AND c.t=d.s",
    ),
    "negated pair": (
        "table[measure-currency |?a>] where related |?a> => |?b>, not related |?b> => |?a>",
        "SELECT count(*) FROM related a WHERE NOT EXISTS (FROM related b WHERE b.s=a.t AND b.t=a.s)",
    ),
    "test of a count": (
        "table[?p] where hyper |?c> => |?p>, how-many inverse-hyper |?p> > |50>",
        "SELECT t FROM hyper GROUP BY 1 HAVING count(*)>50",
    ),
    "one word": (
        "table[?c] where hyper |WORD> => |?b>, hyper |?c> => |?b>",
        "SELECT DISTINCT b.s FROM hyper a, hyper b WHERE a.s='WORD' AND a.t=b.t",
    ),
    "ancestors of one": (
        "table[?b] where above |WORD> => |?b>",
        "WITH RECURSIVE r(n) AS (SELECT t FROM hyper WHERE s='WORD' UNION SELECT t FROM hyper,r WHERE s=n) FROM r",
    ),
    "all ancestors": (
        "table[measure-currency |?a>] where above |?a> => |?b>",
        "WITH RECURSIVE r(a,n) AS (FROM hyper UNION SELECT a,t FROM hyper, r WHERE s=n) SELECT count(*) FROM r",
    ),
    "closure, grouped": (
        "table[?b, how-many |?a>] where above |?a> => |?b>",
        "WITH RECURSIVE r(a,n) AS (FROM hyper UNION SELECT a,t FROM hyper, r WHERE s=n) SELECT n,count(*) FROM r "
        "GROUP BY 1",
    ),
    "non-linear, of one": (
        "table[how-many |?b>] where near |WORD> => |?b>",
        "WITH RECURSIVE r(n) AS (SELECT t FROM related WHERE s='WORD' UNION SELECT t FROM related,r WHERE s=n) SELECT"
        " count(*) FROM r",
    ),
    "same generation": (
        "table[measure-currency |?a>] where peer |?a> => |?b>",
        "WITH RECURSIVE r(a,b) AS (SELECT x.t,y.t FROM mero x, mero y WHERE x.s=y.s UNION SELECT x.t,y.t FROM mero "
        "x,r,mero y WHERE x.s=a AND y.s=b) SELECT count(*) FROM r",
    ),
    "mutual recursion": (
        "table[measure-currency |?a>] where odd |?a> => |?b>",
        "WITH RECURSIVE r(a,n,o) AS (SELECT s,t,true FROM hyper UNION SELECT a,t,NOT o FROM hyper,r WHERE s=n) SELECT"
        " count(*) FROM r WHERE o",
    ),
    "distances": (
        "table[measure-currency |?a>] where hops |?a> => |?b>",
        "WITH RECURSIVE r(a,n,d) AS (SELECT s,t,1 FROM hyper UNION SELECT a,t,d+1 FROM hyper,r WHERE s=n AND d<40) "
        "SELECT sum(m) FROM (SELECT min(d) m FROM r GROUP BY a,n)",
    ),
    "a derived link": (
        "table[how-many |?a>] where sibling |?a> => |?b>, see |?b> => |?c>",
        "SELECT count(DISTINCT a.s) FROM hyper a, hyper b, see WHERE a.t=b.t AND a.s<>b.s AND see.s=b.s",
    ),
}
EVENTS: Questions = {
    "waits": (
        "table[?x, ?y, how-many |?f>, median-of[wait] |?f>] where"
        " activity |?e> => |?x>, next-event |?e> => |?f>, activity |?f> => |?y>",
        "SELECT p, a, count(*), median(w) FROM (SELECT a, lag(a) OVER x p, epoch(t) - epoch(lag(t) OVER x) w FROM log"
        " WINDOW x AS (PARTITION BY c ORDER BY t)) WHERE p IS NOT NULL GROUP BY 1, 2",
    ),
    "repeats": (
        "table[how-many |?c>] where"
        " activity |?e> => |?x>, later-event |?e> => |?f>, activity |?f> => |?x>, case |?e> => |?c>",
        "SELECT count(DISTINCT c) FROM (SELECT c FROM log GROUP BY c, a HAVING count(*) > 1)",
    ),
    "deadline": (
        "table[how-many |?c>] where events |?c> => |?a>, activity |?a> => |step 0>, later-event |?a> => |?s>,"
        " activity |?s> => |step 1>, (time |?s> -- time |?a>) > |2 days>",
        "SELECT count(DISTINCT x.c) FROM log x, log y"
        " WHERE x.c = y.c AND x.a = 'step 0' AND y.a = 'step 1' AND y.t - x.t > INTERVAL 2 DAY",
    ),
}


def debian() -> Facts:
    text = subprocess.run(["apt-cache", "dumpavail"], text=True, capture_output=True, check=True).stdout
    packages = [dict(re.findall(r"^([\w-]+): (.*)", block, re.M)) for block in text.split("\n\n")]
    facts: Facts = {"depends": [], "section": [], "maintainer": [], "size": []}
    for name, fields in {p["Package"]: p for p in packages if "Package" in p}.items():
        needed = (re.split(r"[ :(]", part.strip())[0] for part in fields.get("Depends", "").split(","))
        facts["depends"] += [(name, other) for other in dict.fromkeys(needed) if other]
        facts["section"].append((name, fields["Section"]))
        facts["maintainer"].append((name, re.sub(r"\W+", " ", fields["Maintainer"].split("<")[0]).strip() or "nobody"))
        if "Installed-Size" in fields:
            facts["size"].append((name, fields["Installed-Size"]))
    return facts


def load(facts: Facts) -> tuple[semdb.Database, Any]:
    db, sql = semdb.Database(), duckdb.connect(config={"threads": 1})
    with tempfile.TemporaryDirectory() as folder:
        for op, pairs in facts.items():
            with (path := Path(folder, f"{op}.csv")).open("w", newline="", encoding="utf-8") as file:
                csv.writer(file).writerows(pairs)
            kind = "BIGINT" if all(value.isdigit() for _, value in pairs) else "VARCHAR"
            sql.execute(
                f"CREATE TABLE {op} AS FROM read_csv('{path}', header=false, columns={{s: 'VARCHAR', t: '{kind}'}})"
            )
            db.run("".join(f"{op} |{subject}> +=> |{value}>\n" for subject, value in pairs))
    return db, sql


def timed(ask: Callable[[], Iterable[Any]]) -> tuple[float, list[tuple[str, ...]]]:
    start = time.process_time()
    rows = list(ask())
    return time.process_time() - start, sorted(tuple(map(str, row)) for row in rows)


def wordnet(path: Path) -> Facts:
    names = {
        "_hypernym": "hyper",
        "_derivationally_related_form": "related",
        "_member_meronym": "mero",
        "_also_see": "see",
    }
    facts: Facts = defaultdict(list)
    for subject, op, value in dict.fromkeys(tuple(line.split("\t")) for line in path.read_text("utf-8").splitlines()):
        if op in names:
            facts[names[op]].append((subject.replace("'", ""), value.replace("'", "")))
    return facts


def race(facts: Facts, clauses: str, questions: Questions, word: str = "") -> None:
    """Print each question's times. `word` stands for WORD in the questions. A fact is added to every operator."""
    db, sql = load(facts)
    db.run(clauses)
    ratios = []
    for name, texts in questions.items():
        ours, theirs = (text.replace("WORD", word) for text in texts)
        peer, mine = [], []
        for turn in range(4):
            for op, pairs in facts.items():
                db.run(f"{op} |new {name} {turn}> +=> |{pairs[turn][1]}>")
                sql.execute(f"INSERT INTO {op} VALUES (?, ?)", (f"new {name} {turn}", pairs[turn][1]))
            seconds, expected = timed(lambda query=theirs: sql.execute(query).fetchall())
            peer.append(seconds)
            seconds, got = timed(lambda query=ours: db.table(query).rows)
            mine.append(seconds)
            if got != expected:
                sys.exit(f"{name}: the answers differ; {got[:2]}, expected {expected[:2]}")
        ratios.append(report(name, peer, mine))
    print(f"geometric mean {geometric_mean(ratios):.1f}, worst {min(ratios):.1f}\n")


def report(name: str, peer: list[float], mine: list[float]) -> float:
    """Print the best times after the first turn, and give their ratio."""
    theirs, ours = min(peer[1:]), min(mine[1:])
    times = f"DuckDB {theirs * 1000:7.1f} ms, semdb {ours * 1000:6.1f} ms (first {mine[0]:.2f} s)"
    print(f"{name:20} {times}: {theirs / ours:.1f} times its speed")
    return theirs / ours


def race_on_events(cases: int = 100_000) -> None:
    """Cases of 5 to 15 events, of 22 activities. Medians are spelled in other ways, so only the rest is compared."""
    draw = np.random.default_rng(0)
    names = pd.Series(np.arange(cases).repeat(draw.integers(5, 16, cases)))
    seconds = pd.Series(draw.integers(1, 200_000, len(names))).groupby(names).cumsum() + names * 300
    activities = pd.Series(draw.integers(0, 22, len(names))).map("step {}".format)
    log = pd.DataFrame({"c": names.map("c{}".format), "a": activities, "t": pd.to_datetime(seconds + 1.7e9, unit="s")})
    model, sql = semdb.SequenceModel(), duckdb.connect(config={"threads": 1})
    model.learn(log, case="c", event="a", time="t", finished=True)
    sql.from_df(log).create("log")
    for name, (ours, theirs) in EVENTS.items():
        peer = [timed(lambda query=theirs: sql.execute(query).fetchall()) for _ in range(4)]
        mine = [timed(lambda query=ours: model.database.table(query).rows) for _ in range(4)]
        if [row[:3] for row in mine[0][1]] != [row[:3] for row in peer[0][1]]:
            sys.exit(f"{name}: the answers differ")
        report(name, [seconds for seconds, _ in peer], [seconds for seconds, _ in mine])


if __name__ == "__main__":
    if shutil.which("apt-cache"):
        race(debian(), DEBIAN_CLAUSES, DEBIAN)
    for argument in sys.argv[1:]:
        words = wordnet(Path(argument))
        with_both = {subject for subject, _ in words["related"]}
        race(words, WORDNET_CLAUSES, WORDNET, next(subject for subject, _ in words["hyper"] if subject in with_both))
    race_on_events()
