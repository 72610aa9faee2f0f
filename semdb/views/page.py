"""A page's data, and the one place where it becomes HTML."""

import html
import json
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any

from semdb.errors import printable, shortened
from semdb.files import PathLike, replacing, shown_name

SIGNATURE = '<meta name="generator" content="semdb view">'
_LONGEST_LABEL, _LONGEST_SENTENCE = 1000, 4000  # characters that a page holds; its scripts make shorter names
_ASSETS = files("semdb.views") / "assets"
_BROWSING = ("browsing", "layout", "graph")
_PARTS = {  # each is a script, and may have a style sheet
    "rules": _BROWSING,
    "sequences": (*_BROWSING, "learned", "branches", "steps", "findings"),
    "stream": ("plots", "points", "readings", "traces", "panels", "pointing", "alarms", "overview"),
    "htm": ("plots", "pooler", "timeline", "cells", "words"),
}


@dataclass(frozen=True)
class Page:
    """`kind` names the page, `data` is what it draws, and `notes` says what was left out to keep it quick."""

    kind: str
    title: str
    summary: str
    data: dict[str, Any] = field(repr=False)
    notes: list[str]

    @property
    def html(self) -> str:
        """The whole document. It needs no other file, and its policy forbids it to use the network."""
        parts = ["page", "names", *_PARTS[self.kind], self.kind]
        # With no "<", no label can end the element or open a comment in it.
        data = json.dumps(self.data, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")
        return Template(_asset("page.html")).substitute(
            signature=SIGNATURE,
            title=_text(self.title),
            summary=_text(self.summary),
            notes="".join(f"<li>{_text(note)}</li>" for note in self.notes),
            style="".join(_asset(f"{part}.css") for part in parts if (_ASSETS / f"{part}.css").is_file()),
            body=_asset(f"{self.kind}.html"),
            data=data,
            checksum=zlib.crc32(data.encode()),
            plotly=_plotly() if "plots" in parts else "",
            script="\n".join(_asset(f"{part}.js") for part in parts),
        )

    def save(self, path: PathLike) -> None:
        with replacing(path) as file:
            file.write(self.html)

    def _repr_html_(self) -> str:
        """In a notebook, a frame keeps the page's styles and scripts to itself."""
        frame = 'sandbox="allow-scripts allow-downloads" style="width: 100%; height: 900px; border: 0"'
        return f'<iframe {frame} srcdoc="{html.escape(self.html)}"></iframe>'


def title_of(paths: Sequence[str]) -> str:
    first = Path(shown_name(paths[0])).absolute().name
    return first if len(paths) == 1 else f"{first} and {len(paths) - 1:,} more"


def held_label(text: str) -> str:
    return shortened(text, _LONGEST_LABEL)


def held_sentence(text: str) -> str:
    return shortened(text, _LONGEST_SENTENCE)


def remark(line: str) -> str:
    """A line of the summary of `semdb watch`, as a note."""
    return f"{line[0].upper()}{line[1:]}."


def _plotly() -> str:
    from plotly.offline import get_plotlyjs

    return str(get_plotlyjs())


def _asset(name: str) -> str:
    return (_ASSETS / name).read_text("utf-8")


def _text(text: str) -> str:
    return html.escape(printable(text))
