"""Write Debian's package index as two CSV files, for docs/queries-guide.md.

apt-cache dumpavail | python package_index.py
"""

import csv
import re
import sys
from pathlib import Path

packages = {}
for block in sys.stdin.read().split("\n\n"):
    fields = dict(re.findall(r"^([\w-]+): (.*)", block, re.MULTILINE))
    if "Package" in fields:
        packages[fields["Package"]] = fields

with Path("packages.csv").open("w", newline="", encoding="utf-8") as file:
    rows = csv.writer(file)
    rows.writerow(["package", "section", "maintainer", "size"])
    for name, fields in packages.items():
        maintainer = fields["Maintainer"].partition("<")[0].strip(' "')
        rows.writerow([name, fields["Section"], maintainer, fields.get("Installed-Size", "")])

with Path("depends.csv").open("w", newline="", encoding="utf-8") as file:
    rows = csv.writer(file)
    rows.writerow(["package", "depends"])
    for name, fields in packages.items():
        first_choices = (re.split(r"[ :(]", part.strip())[0] for part in fields.get("Depends", "").split(","))
        rows.writerows([name, needed] for needed in dict.fromkeys(first_choices) if needed)
