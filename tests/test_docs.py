"""Runs the examples in the README and docs/, each page in a folder of its own."""

import doctest
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import semdb
from semdb.cli import COMMANDS
from semdb.console.session import Console

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(python|console|sa)\n(.*?)^```", re.MULTILINE | re.DOTALL)
DECIMAL = re.compile(r"\d+\.\d+")


def run_python(code, namespace, page):
    if ">>>" not in code:
        exec(compile(code, page.name, "exec"), namespace)
        return
    test = doctest.DocTestParser().get_doctest(code, namespace, page.name, page.name, 0)
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    assert not doctest.DocTestRunner(optionflags=flags).run(test, clear_globs=False).failed
    namespace.update(test.globs)


def nearly_same(expected, shown):
    """A fit's last digits depend on the processor."""
    texts, numbers = zip(
        *((DECIMAL.sub("", x), [*map(float, DECIMAL.findall(x))]) for x in (expected, shown)), strict=True
    )
    return texts[0] == texts[1] and numbers[1] == pytest.approx(numbers[0], rel=0.05, abs=0.02)


def run_shell(transcript, matches, fitted):
    for turn in re.split(r"^\$ ", transcript, flags=re.MULTILINE)[1:]:
        command, expected = re.match(r"(.*<<'EOF'\n(?s:.*?)\nEOF|(?:.*\\\n)*.*)\n((?s:.*))", turn).groups()
        done = subprocess.run(command, shell=True, capture_output=True, text=True, stdin=subprocess.DEVNULL)
        assert done.returncode == 0, f"$ {command}\n{done.stderr}"
        assert matches(expected, done.stdout) or (fitted and nearly_same(expected, done.stdout)), (
            f"$ {command}\n{done.stdout}"
        )


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text("utf-8"))], ids=lambda p: p.name
)
def test_examples(page, tmp_path, monkeypatch, replay, matches):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    shutil.copytree(ROOT / "sw-examples", tmp_path / "sw-examples")
    namespace, console = {}, Console(semdb.Database(seed=0))
    for kind, text in BLOCK.findall(page.read_text("utf-8")):
        if kind == "python":
            run_python(text, namespace, page)
        elif kind == "console":
            run_shell(text, matches, fitted=page.name in ("README.md", "event-logs.md"))
        else:
            replay(text, console)


def prose_of(page):
    return re.sub(r"(?s)```.*?```", "", page.read_text("utf-8"))


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    def leads_somewhere(name, anchor):
        target = page.parent / name if name else page
        headings = re.findall(r"(?m)^#+ (.*)", prose_of(target)) if anchor and target.exists() else []
        return anchor in [re.sub(r"[^\w -]", "", x.lower()).replace(" ", "-") for x in headings] or (
            target.exists() and not anchor
        )

    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", re.sub(r"`[^`\n]*`", "", prose_of(page)))
    assert [link for link in links if not leads_somewhere(*link)] == []


def test_the_readme_lists_every_page_and_the_cli_page_every_command():
    readme, cli = PAGES[0].read_text("utf-8"), (ROOT / "docs" / "cli.md").read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []
    assert [name for name in COMMANDS if f"`semdb {name}" not in cli] == []
