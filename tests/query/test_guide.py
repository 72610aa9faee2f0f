"""Each question of the guide has the same answer as the SQL beside it, on a made-up package index."""

import csv
import re
import sqlite3
import subprocess
import sys
from pathlib import Path
from random import Random

import semdb

ROOT = Path(__file__).parents[2]
NAMES = ["libreoffice", "zlib1g", *(f"p{n}" for n in range(400))]


def package_index(random):
    sections = ["games", "libs", "ruby", "editors", "doc"]
    for name in NAMES:
        needed = random.sample(NAMES[: random.choice([12, 40, 400])], random.randrange(name == "libreoffice", 5))
        needed += {"p398": ["p399"], "p399": ["p398"]}.get(name, [])
        section = {"p398": "ruby", "p399": "libs"}.get(name) or random.choices(sections, [9, 7, 5, 3, 1])[0]
        yield (
            f"Package: {name}\nSection: {section}\n"
            f"Maintainer: {random.choice(['Debian Python Team', 'Other Team'])} <team@example.org>\n"
            f"Installed-Size: {int(10 ** random.uniform(1, 7))}\nDepends: {', '.join(f'{x} (>= 1)' for x in needed)}\n"
        )


def test_the_questions_agree_with_their_sql(tmp_path):
    script, index = ROOT / "sw-examples" / "package_index.py", "\n".join(package_index(Random(1)))
    subprocess.run([sys.executable, script], input=index, text=True, cwd=tmp_path, check=True)
    db, sql = semdb.Database(), sqlite3.connect(":memory:")
    sql.executescript(
        "CREATE TABLE packages (package, section, maintainer, size INT); CREATE TABLE depends (package, depends)"
    )
    for name, width in (("packages", 4), ("depends", 2)):
        db.load(path := tmp_path / f"{name}.csv")
        rows = list(csv.reader(path.read_text("utf-8").splitlines()))[1:]
        sql.executemany(f"INSERT INTO {name} VALUES ({', '.join('?' * width)})", rows)
    guide = (ROOT / "docs" / "queries-guide.md").read_text("utf-8")
    questions = re.findall(r"```text\n((?:sa: .*\n|    .*\n)+)\+[^`]*```\n\n```sql\n([^`]*)```", guide)
    assert len(questions) == 10
    answers = [db.table(typed.replace("sa: ", "")).rows for typed, _ in questions]
    assert all(answers)
    assert answers == [[list(map(str, row)) for row in sql.execute(query)] for _, query in questions]
