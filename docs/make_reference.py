"""Write docs/operators.md from the operator registry: python docs/make_reference.py"""

import re
from itertools import filterfalse
from pathlib import Path

from semdb.language.registry import Builtin
from semdb.operators import BUILTINS
from semdb.operators.catalogue import EVERYDAY, by_family, is_for_old_files

PAGE = Path(__file__).with_name("operators.md")
INTRODUCTION = """\
# Operators

<!-- Written by make_reference.py from the operators' docstrings. Edit those, then run it. -->

`name` and `name[parameters]` apply to the value on their right; `name(arguments)` is a function. A parameter
called `op` takes an operator's name, a chain of operators or an expression in `|_self>`.
Unless an entry says otherwise, an operator treats each element of a
sequence by itself, keeps order and coefficients, sums kets that end up with one label, and counts positions
from 1. [The language](language.md) explains the terms, and `help NAME` in the console shows the same entries.

[A few dozen](#everyday-operators) answer most questions. [The others](#more-operators) follow by family, and those that
[only old files](#for-old-files) need come last.
"""
OLD_FILES = """\
## For old files

These are kept so that the Semantic DB's files run. New rules seldom need them. Those under "In .sw3 and .sw4 files"
replace their namesakes in that dialect, and say only what differs.
"""


def entry(builtin: Builtin) -> str:
    prose, prompt, example = builtin.doc.partition("sa: ")
    aliases = f" Also called {' and '.join(f'`{name}`' for name in builtin.aliases)}." if builtin.aliases else ""
    heading = ", ".join(f"`{usage}`" for usage in builtin.usage)
    heading += " in .sw4" * (builtin.family == "generation_4")
    return f"#### {heading}\n\n{prose.strip()}{aliases}\n\n```text\n{prompt}{example}\n```\n"


def part(groups: dict[str, list[Builtin]], heading: str) -> list[str]:
    """A table of the groups, and then their entries."""
    contents, sections = [f"| {heading} | Operators |", "|---|---|"], []
    for name, members in groups.items():
        names = ", ".join(f"`{name}`" for name in dict.fromkeys(member.name for member in members))
        anchor = re.sub(r"[^\w -]", "", name.lower()).replace(" ", "-")
        contents.append(f"| [{name}](#{anchor}) | {names} |")
        sections += [f"### {name}\n", *map(entry, members)]
    return [*contents, "", *sections]


def page() -> str:
    current = list(filterfalse(is_for_old_files, BUILTINS))
    tasks = {task: [x for name in names for x in current if x.name == name] for task, names in EVERYDAY.items()}
    others = [builtin for builtin in current if not any(builtin in members for members in tasks.values())]
    return "\n".join(
        [
            INTRODUCTION,
            "## Everyday operators\n",
            *part(tasks, "Task"),
            "## More operators\n",
            *part(by_family(others), "Family"),
            OLD_FILES,
            *part(by_family(filter(is_for_old_files, BUILTINS)), "Family"),
        ]
    )


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
