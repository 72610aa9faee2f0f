"""Guards the text of a CSV cell, so that it stays text in a spreadsheet and the reader gives it back unchanged."""

import re

_FORMULA_OR_SPACE = re.compile(r"'*(?:[=+\-@\s]|```)")
_NEGATIVE_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?(e[+-]?[0-9]+)?")


def guard(text: str) -> str:
    """Put an apostrophe before what a spreadsheet would run, and around spaces that a reader would trim."""
    if text[:1].isalnum() and text[-1].isalnum():
        return text
    if _ends_in_space(text):
        return f"'{text}'"
    if _FORMULA_OR_SPACE.match(text) and not _NEGATIVE_NUMBER.fullmatch(text):
        return f"'{text}"
    return text


def unguard(cell: str) -> str:
    """Undo `guard`. Other apostrophes, as in 'tis, stay."""
    if not cell.startswith("'"):
        return cell
    if cell.endswith("'") and _ends_in_space(cell[1:-1]):
        return cell[1:-1]
    return cell[1:] if _FORMULA_OR_SPACE.match(cell, 1) else cell


def _ends_in_space(text: str) -> bool:
    return text.rstrip("'")[-1:].isspace()
