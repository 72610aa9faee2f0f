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

from semdb.errors import printable
from semdb.files import PathLike, replacing, shown_name

SIGNATURE = '<meta name="generator" content="semdb view">'
LONGEST_LABEL = 1000  # characters, of one that can be searched for
_ASSETS = files("semdb.views") / "assets"
_GRAPH = ["names.js", "browsing.js", "layout.js", "graph.js"]
_PLOTTED = ("stream", "htm")
_SHARED_SCRIPTS = {
    "rules": _GRAPH,
    "sequences": [*_GRAPH, "learned.js", "branches.js", "steps.js", "findings.js"],
    "htm": ["cells.js"],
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
        scripts = ["page.js", *_SHARED_SCRIPTS.get(self.kind, []), f"{self.kind}.js"]
        styles = [name.replace(".js", ".css") for name in scripts]
        # With no "<", no label can end the element or open a comment in it.
        data = json.dumps(self.data, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c")
        return Template(_asset("page.html")).substitute(
            signature=SIGNATURE,
            title=_text(self.title),
            summary=_text(self.summary),
            notes="".join(f"<li>{_text(note)}</li>" for note in self.notes),
            style="".join(_asset(name) for name in styles if (_ASSETS / name).is_file()),
            body=_asset(f"{self.kind}.html"),
            data=data,
            checksum=zlib.crc32(data.encode()),
            plotly=_plotly() if self.kind in _PLOTTED else "",
            script="\n".join(map(_asset, scripts)),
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


def shortened(text: str, most: int = 200) -> str:
    """Cut in the middle, since labels often share their start."""
    return text if len(text) <= most else f"{text[: (most - 1) // 2]}…{text[-(most // 2) :]}"


def _plotly() -> str:
    from plotly.offline import get_plotlyjs

    return str(get_plotlyjs())


def _asset(name: str) -> str:
    return (_ASSETS / name).read_text("utf-8")


def _text(text: str) -> str:
    return html.escape(printable(text))
