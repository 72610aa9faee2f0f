import shutil
import subprocess
from xml.etree import ElementTree

import pytest

from semdb import Database, SemdbError, escape

TEXTS = ['say "hi"', "back\\", r"\N \G \l", "<b>bold</b>", "&amp; &#65;", "a|b {c}", '"]; x -> y [URL="', "node", "é"]
needs_graphviz = pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is not installed")


def drawn(db, path):
    """The lines of text of each node, and of each edge, as Graphviz draws them."""
    db.save(path)
    done = subprocess.run(["dot", "-Tsvg", path], capture_output=True, check=True)
    assert not done.stderr
    groups = list(ElementTree.fromstring(done.stdout).iterfind(".//{*}g"))
    return [
        sorted(
            "\n".join(text.text for text in group.iterfind("{*}text")) for group in groups if group.get("class") == kind
        )
        for kind in ("node", "edge")
    ]


@needs_graphviz
def test_text_stays_text(tmp_path):
    db, texts = Database(), [*TEXTS, "two\nlines", "\n".join(['long "é" \\' * 20] * 120)]
    db.learn("says", "start", {escape(text): 1 for text in texts})
    assert drawn(db, tmp_path / "out.dot") == [sorted(["start", *texts]), ["says"] * len(texts)]


@needs_graphviz
def test_headings_weights_and_positions_label_the_edges(tmp_path):
    db = Database()
    (tmp_path / "in.csv").write_text("id,<price> & \\N\ntea,2\n")
    db.load(tmp_path / "in.csv")
    db.run("route |tea> => |a> . 0.25|b>")
    assert drawn(db, tmp_path / "out.gv")[1] == ["<price> & \\N", "route [1]", "route [2] (0.25)"]


def test_dot_is_not_read(tmp_path):
    db = Database()
    db.learn("a", "b", "c\x1b")
    db.save(tmp_path / "out.dot")
    assert 'n2 [label="c\\\\u{1b}"];\n  n1 -> n2 [label="a"];' in (tmp_path / "out.dot").read_text()
    with pytest.raises(SemdbError, match="writes DOT but does not read it"):
        db.load(tmp_path / "out.dot")
