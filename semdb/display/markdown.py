"""Tables in GitHub's Markdown."""

import re

from semdb.errors import printable

_MARKUP = re.compile(r"[\\`*\[\]<>|&~$]|(?<!\w)_|_(?![^\W_])|(?<=_)_")


def markdown(cells: list[list[str]]) -> str:
    """Draw a table whose first row is the headings. Text that looks like markup is escaped."""
    from tabulate import tabulate

    headings, *rows = [[_MARKUP.sub(r"\\\g<0>", printable(cell)) for cell in row] for row in cells]
    return tabulate(rows, headings, tablefmt="github", disable_numparse=True)
