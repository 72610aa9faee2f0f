"""Tables in GitHub's Markdown."""

import re

from semdb.errors import printable

_MARKUP = re.compile(r"[\\`*\[\]<>|&~$]|(?<!\w)_|_(?![^\W_])|(?<=_)_")


def markdown(cells: list[list[str]]) -> str:
    """The first row is the headings."""
    from tabulate import tabulate

    headings, *rows = [[_MARKUP.sub(r"\\\g<0>", printable(cell)) for cell in row] for row in cells]
    return tabulate(rows, headings, tablefmt="github", disable_numparse=True)
