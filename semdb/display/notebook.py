"""Tables for notebooks, which show only so much."""

from semdb.errors import printable, shortened

ROWS, CHARACTERS = 60, 2000


def html_table(headings: list[str], rows: list[list[str]], total: int) -> str:
    """`rows` are the first of `total`."""
    body = "".join(_html_row("td", row) for row in rows)
    table = f"<table><thead>{_html_row('th', headings)}</thead><tbody>{body}</tbody></table>"
    # These classes keep MathJax from reading $5 and $6 as a formula.
    return f'<div class="tex2jax_ignore mathjax_ignore">{table}{rows_note(len(rows), total)}</div>'


def rows_note(shown: int, total: int) -> str:
    return f"The first {shown:,} of {total:,} rows." if shown < total else ""


def _html_row(tag: str, cells: list[str]) -> str:
    import html

    texts = [html.escape(printable(shortened(cell, CHARACTERS))) for cell in cells]
    return "<tr>" + "".join(f'<{tag} style="text-align: left">{text}</{tag}>' for text in texts) + "</tr>\n"
