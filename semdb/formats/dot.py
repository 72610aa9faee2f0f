"""Writing DOT for Graphviz: a node for each label, and an arrow for each ket of a rule."""

from semdb.errors import printable
from semdb.files import PathLike, replacing
from semdb.formats.exporting import Export
from semdb.store.context import Context
from semdb.values import unescape
from semdb.values.numbers import exact_form

# Graphviz reads \N and the like, and HTML entities, even in a quoted label.
_PLAIN = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;", "\n": "\\n"})
_PIECE = 2000  # characters; Graphviz refuses a quoted string of over 16 kB


def write(path: PathLike, context: Context) -> list[str]:
    export = Export(context, path, keep_general=True)
    nodes: dict[str, str] = {}
    with replacing(path) as file:

        def node(label: str) -> str:
            if label not in nodes:
                nodes[label] = f"n{len(nodes) + 1}"
                file.write(f"  {nodes[label]} [label={_quoted(unescape(label))}];\n")
            return nodes[label]

        file.write("digraph {\n  rankdir=LR;\n  node [shape=box, style=rounded];\n")
        for subject, op, value in export.rules:
            source = node(subject)
            name = op if not op or "://" in export.heading(op) else export.heading(op)
            for position, element in enumerate(value, 1):
                step = f" [{position}]" if len(value) > 1 else ""
                for label, c in element.items():
                    weight = f" ({exact_form(c)})" if c != 1 else ""
                    file.write(f"  {source} -> {node(label)} [label={_quoted(name + step + weight)}];\n")
        file.write("}\n")
    return export.losses()


def _quoted(text: str) -> str:
    text = "\n".join(map(printable, text.split("\n")))
    pieces = [text[start : start + _PIECE] for start in range(0, len(text) or 1, _PIECE)]
    return " + ".join([f'"{piece.translate(_PLAIN)}"' for piece in pieces])
