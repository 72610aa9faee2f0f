"""A real client talks to `semdb lsp` in another process."""

import asyncio
import subprocess
import sys
from pathlib import Path

from lsprotocol import types
from pygls.lsp.client import LanguageClient

TEXT = "friends |😀\u2028> => |Bo>\r\nage |person: Ann> => |36>\r\n"
TEXT += "old |😀😀> #=> freinds drop-below[2] size |😀> + |an\r\n"


class Editor(LanguageClient):
    def __init__(self):
        super().__init__("editor", "1")
        self.published = asyncio.Queue()
        self.status = None
        self.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)(lambda params: self.published.put_nowait(params))

    async def server_exit(self, server):
        self.status = server.returncode

    def open(self, name, text):
        self.text_document_did_open(types.DidOpenTextDocumentParams(types.TextDocumentItem(uri(name), "sw", 1, text)))

    def edit(self, name, text):
        change = types.TextDocumentContentChangeWholeDocument(text)
        document = types.VersionedTextDocumentIdentifier(version=2, uri=uri(name))
        self.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))

    async def diagnostics(self, name):
        while (params := await self.published.get()).uri != uri(name):
            pass
        return [(x.code, x.severity, str(x.range)) for x in params.diagnostics]

    async def completions(self, line, character):
        found = await self.text_document_completion_async(types.CompletionParams(*at(line, character)))
        return [(item.text_edit.new_text, str(item.text_edit.range)) for item in found.items]

    async def hover(self, line, character):
        found = await self.text_document_hover_async(types.HoverParams(*at(line, character)))
        return found and (found.contents.value, str(found.range))


def uri(name):
    """Editors escape spaces and accents, and some the colon of a Windows drive."""
    return Path("mes règles", name).absolute().as_uri()


def at(line, character):
    return types.TextDocumentIdentifier(uri("a.sw")), types.Position(line, character)


async def session():
    editor = Editor()
    await editor.start_io(sys.executable, "-m", "semdb", "lsp", "--stdio")
    try:
        await editor.initialize_async(types.InitializeParams(types.ClientCapabilities()))
        editor.initialized(types.InitializedParams())
        await asyncio.wait_for(writing_a_file(editor), 60)
    finally:
        await editor.shutdown_async(None)
        editor.exit(None)
        await editor.stop()
    assert editor.status == 0


async def writing_a_file(editor):
    error, warning = types.DiagnosticSeverity.Error, types.DiagnosticSeverity.Warning
    editor.open("a.sw", TEXT)
    assert await editor.diagnostics("a.sw") == [("syntax", error, "2:49-2:52")]
    assert await editor.completions(2, 52) == await editor.completions(2, 99) == [("person: Ann>", "2:50-2:52")]
    assert (await editor.completions(2, 17))[0] == ("friends", "2:15-2:17")
    assert ("drop-below[", "2:23-2:29") in await editor.completions(2, 29)

    editor.edit("a.sw", TEXT.replace("|an", "friends |an>"))
    assert await editor.diagnostics("a.sw") == [("no-rules", warning, "2:15-2:22"), ("no-rules", warning, "2:37-2:41")]
    text, where = await editor.hover(2, 23)
    assert ("sa: drop-below[" in text, where) == (True, "2:23-2:33")
    text, where = await editor.hover(2, 55)
    assert ("-- a.sw:1\nfriends |😀\u2028> => |Bo>" in text, where) == (True, "2:49-2:56")
    assert [await editor.hover(*place) for place in [(2, 16), (1, 7), (3, 0), (99, 0)]] == [None] * 4

    editor.open("b.sw4", "size |*> #=>\r\r\n  |1> |2>\r\r\nfreinds |a> => |b>\n")
    assert await editor.diagnostics("a.sw") == await editor.diagnostics("b.sw4") == []
    editor.text_document_did_close(types.DidCloseTextDocumentParams(types.TextDocumentIdentifier(uri("b.sw4"))))
    assert len(await editor.diagnostics("a.sw")) == 2

    editor.edit("a.sw", "f |*> #=> |2> -- |_self>\nf |*> #=>\n  |1>\n\n  |2>\n")
    slips = [("replaced", "0:0-0:9"), ("subtraction", "0:14-0:24"), ("cut-body", "4:2-4:5")]
    assert await editor.diagnostics("a.sw") == [(kind, warning, where) for kind, where in slips]

    text = "kind |a> => |b>\nup |?low> #=> |?top> where\n  kind |?low> => |?top>,\n  not up |?top> => |?low>\nup |a>\n"
    editor.edit("a.sw", text)
    assert await editor.diagnostics("a.sw") == [("query", error, "1:0-1:9")]
    assert (await editor.completions(3, 12))[0] == ("?top>", "3:10-3:12")
    assert "1 clause" in (await editor.hover(4, 0))[0]
    assert "a link that no fact may match" in (await editor.hover(3, 3))[0]
    places = await editor.text_document_definition_async(types.DefinitionParams(*at(4, 1)))
    assert [(place.uri, str(place.range)) for place in places] == [(uri("a.sw"), "1:0-1:26")]
    symbols = await editor.text_document_document_symbol_async(types.DocumentSymbolParams(at(0, 0)[0]))
    assert [(symbol.name, symbol.range.start.line) for symbol in symbols] == [("kind", 0), ("up", 1)]


def test_a_session():
    asyncio.run(session())


def test_without_pygls_it_says_what_to_install():
    script = "import sys; sys.modules['pygls'] = None; from semdb.cli import main; main(['lsp'])"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (1, "the language server needs pygls: pip install 'pygls>=3'\n")
