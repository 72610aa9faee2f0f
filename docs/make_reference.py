"""Write docs/operators.md from the operator registry: python docs/make_reference.py"""

import sys
from itertools import groupby
from pathlib import Path

from semdb.language.registry import Builtin
from semdb.operators import BUILTINS

PAGE = Path(__file__).with_name("operators.md")
INTRODUCTION = """\
# Operators

<!-- Written by make_reference.py from the operators' docstrings. Edit those, then run it. -->

`name` and `name[parameters]` apply to the value on their right; `name(arguments)` is a function. A parameter
called `op` takes an operator's name, a chain of operators or an expression in `|_self>`.
Unless an entry says otherwise, an operator treats each element of a
sequence by itself, keeps order and coefficients, sums kets that end up with one label, and counts positions
from 1. [The language](language.md) explains the terms, and `help NAME` in the console shows the same entries.
Those under "In .sw3 and .sw4 files" replace their namesakes in that dialect, and say only what differs.
"""


def title(builtin: Builtin) -> str:
    return (sys.modules[builtin.implementation.__module__].__doc__ or builtin.family).splitlines()[0].rstrip(".")


def entry(builtin: Builtin) -> str:
    prose, prompt, example = builtin.doc.partition("sa: ")
    aliases = f" Also called {' and '.join(f'`{name}`' for name in builtin.aliases)}." if builtin.aliases else ""
    heading = ", ".join(f"`{usage}`" for usage in builtin.usage)
    heading += " in .sw4" * (builtin.family == "generation_4")
    return f"### {heading}\n\n{prose.strip()}{aliases}\n\n```text\n{prompt}{example}\n```\n"


def page() -> str:
    families = {name: list(members) for name, members in groupby(sorted(BUILTINS, key=title), key=title)}
    contents = ["| Family | Operators |", "|---|---|"]
    sections = []
    for name, members in families.items():
        names = ", ".join(f"`{name}`" for name in dict.fromkeys(member.name for member in members))
        contents.append(f"| [{name}](#{name.lower().replace(',', '').replace('.', '').replace(' ', '-')}) | {names} |")
        sections += [f"## {name}\n", *map(entry, members)]
    return "\n".join([INTRODUCTION, *contents, "", *sections])


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
