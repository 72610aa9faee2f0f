"""Values and tables cut short, as Markdown, and as HTML for notebooks. A label is always shown as text."""

import html
import re
from collections.abc import Iterator
from itertools import islice

from semdb.errors import counted
from semdb.values.labels import printable, unescape
from semdb.values.numbers import short_form
from semdb.values.printing import element_text, value_text
from semdb.values.records import Source
from semdb.values.sequence import Sequence
from semdb.values.table import Table

_NOTEBOOK_ROWS, _NOTEBOOK_CHARACTERS = 60, 2000
_MARKUP = re.compile(r"[\\`*\[\]<>|&~$]|(?<!\w)_|_(?![^\W_])|(?<=_)_")


def cut_value(value: Sequence, characters: int) -> tuple[str, int, int]:
    """The first kets that fit, then `...` if there is more; how many kets that shows; how many there are."""
    elements: list[dict[str, float]] = []
    total, room = sum(map(len, value)), characters
    for position, label, coefficient in _kets(value):
        room -= len(element_text({label: coefficient})) + len(" + ")
        if room < 0 and elements:
            return f"{_cut(value_text(elements), characters)} ...", sum(map(len, elements)), total
        if position == len(elements):
            elements.append({})
        if label:
            elements[-1][label] = coefficient
    return _cut(value_text(elements), max(characters, 80)), total, total


def value_table(value: Sequence, positions: bool = False, rows: int | None = None) -> Table:
    """A row for each ket. Its element's position is given if there are several, or if asked for."""
    first = 0 if positions or len(value) > 1 else 1
    kets = [(position + 1, unescape(label), c) for position, label, c in islice(_kets(value), rows)]
    texts = [[str(position), label, short_form(c) if label else ""][first:] for position, label, c in kets]
    sources: list[list[Source]] = [[position, label, c if label else ""] for position, label, c in kets]
    return Table(["position", "label", "coefficient"][first:], texts, sources=[row[first:] for row in sources])


def markdown(table: Table) -> str:
    from tabulate import tabulate

    shown = table.shown()
    headings, *rows = [[_MARKUP.sub(r"\\\g<0>", printable(x)) for x in row] for row in [shown.headings, *shown.rows]]
    return tabulate(rows, headings, tablefmt="github", disable_numparse=True)


def table_html(table: Table) -> str:
    return _html(table.head(_NOTEBOOK_ROWS), len(table.rows) - len(table.hidden))


def table_plain(table: Table) -> str:
    first, total = table.head(_NOTEBOOK_ROWS), len(table.rows) - len(table.hidden)
    return f"{first.fitted()}\n{_rows_note(first, total)}".rstrip()


def value_html(value: Sequence) -> str | None:
    """One ket, or none, reads better as plain text."""
    rows = sum(len(element) or 1 for element in value)
    return _html(value_table(value, rows=_NOTEBOOK_ROWS), rows) if rows > 1 else None


def value_plain(value: Sequence) -> str:
    text, shown, total = cut_value(value, _NOTEBOOK_CHARACTERS)
    return text if shown == total else f"{text} ({counted(total, 'ket')})"


def _html(table: Table, total: int) -> str:
    body = "".join(_html_row("td", row) for row in table.rows)
    note = _rows_note(table, total)
    # These classes keep MathJax from reading $5 and $6 as a formula.
    return (
        '<div class="tex2jax_ignore mathjax_ignore">'
        f"<table><thead>{_html_row('th', table.headings)}</thead><tbody>{body}</tbody></table>{note}</div>"
    )


def _rows_note(table: Table, total: int) -> str:
    return f"The first {len(table.rows):,} of {total:,} rows." if len(table.rows) < total else ""


def _html_row(tag: str, cells: list[str]) -> str:
    texts = [html.escape(printable(_cut(cell, _NOTEBOOK_CHARACTERS))) for cell in cells]
    return "<tr>" + "".join(f'<{tag} style="text-align: left">{text}</{tag}>' for text in texts) + "</tr>\n"


def _kets(value: Sequence) -> Iterator[tuple[int, str, float]]:
    """Each ket with its element's position. An empty element gives the empty label."""
    for position, element in enumerate(value):
        for label, coefficient in element.items() or [("", 1.0)]:
            yield position, label, coefficient


def _cut(text: str, characters: int) -> str:
    return text if len(text) <= characters else f"{text[:characters]}..."
