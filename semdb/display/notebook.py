"""Tables as HTML for notebooks, which show only so much. tabulate draws them."""

import re

from semdb.errors import printable, shortened

ROWS, CHARACTERS = 60, 2000


def html_table(headings: list[str], rows: list[list[str]], total: int) -> str:
    """Draw `rows`, which are the first of `total`."""
    from tabulate import tabulate

    headings, *rows = [[printable(shortened(cell, CHARACTERS)) for cell in row] for row in [headings, *rows]]
    table = tabulate(rows, headings, tablefmt="html", stralign=None, disable_numparse=True)
    # tabulate takes left alignment for granted, but Jupyter aligns right. Cells are escaped, so only tags match.
    table = re.sub("<(t[hd])>", r'<\1 style="text-align: left">', table)
    # These classes keep MathJax from reading $5 and $6 as a formula.
    return f'<div class="tex2jax_ignore mathjax_ignore">{table}{rows_note(len(rows), total)}</div>'


def rows_note(shown: int, total: int) -> str:
    """The note below a table that was cut."""
    return f"The first {shown:,} of {total:,} rows." if shown < total else ""
