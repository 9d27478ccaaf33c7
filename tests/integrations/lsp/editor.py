"""Drive `kbcheck lsp` as an editor does, through pytest-lsp's client."""

import asyncio
import os
import re
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.support import PROJECT

pytest_lsp = pytest.importorskip("pytest_lsp")
types = pytest.importorskip("lsprotocol.types")

_PATIENCE = 60
_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


@contextmanager
def editor_session(*flags, client="visual-studio-code", encoding=None):
    """The server reads no workspace folder, so one serves files anywhere."""
    editor = Editor(asyncio.new_event_loop())
    try:
        editor.run(editor.start(flags, client, encoding))
        yield editor
    finally:
        editor.run(editor.stop())
        editor.loop.close()


class Editor:
    """Each method waits for its answer."""

    def __init__(self, loop):
        self.loop = loop
        self.texts = {}
        self.version = 0
        self.first_published = {}  # by URI and version

    def run(self, awaitable):
        return self.loop.run_until_complete(asyncio.wait_for(awaitable, _PATIENCE))

    async def start(self, flags, client, encoding):
        self.client = pytest_lsp.make_test_lsp_client()
        features = self.client.protocol.fm.features
        keep = features[types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS]

        def published(params):
            self.first_published.setdefault((params.uri, params.version), list(params.diagnostics))
            keep(params)

        features[types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS] = published
        environment = {**os.environ, "PYTHONPATH": str(PROJECT)}
        await self.client.start_io(sys.executable, "-m", "kbcheck", "lsp", *flags, env=environment)
        capabilities = pytest_lsp.client_capabilities(client)
        if encoding:
            capabilities.general = types.GeneralClientCapabilities(position_encodings=[encoding])
        result = await self.client.initialize_session(types.InitializeParams(capabilities=capabilities))
        self.encoding = types.PositionEncodingKind(result.capabilities.position_encoding).value

    async def stop(self):
        await self.client.shutdown_session()
        await self.client.stop()

    def open(self, path, text=None):
        uri = Path(path).as_uri()
        self.texts[uri] = Path(path).read_bytes().decode() if text is None else text
        item = types.TextDocumentItem(uri, "markdown", self._next_version(), self.texts[uri])
        return self._answer(uri, self.client.text_document_did_open, types.DidOpenTextDocumentParams(item))

    def close(self, path):
        del self.texts[Path(path).as_uri()]
        self.client.text_document_did_close(types.DidCloseTextDocumentParams(_named(path)))

    def close_all(self):
        for uri in self.texts:
            self.client.text_document_did_close(
                types.DidCloseTextDocumentParams(types.TextDocumentIdentifier(uri))
            )
        self.texts = {}

    def text(self, path):
        return self.texts[Path(path).as_uri()]

    def replace(self, path, old, new):
        start = self.text(path).index(old)
        return self.splice(path, start, start + len(old), new)

    def splice(self, path, start, end, new):
        where = types.Range(self._position(path, start), self._position(path, end))
        return self._change(path, [types.TextEdit(where, new)])

    def apply(self, path, action):
        if action.edit is None:
            action = self._request(self.client.code_action_resolve_async, action)
        assert list(action.edit.changes) == [Path(path).as_uri()]
        return self._change(path, action.edit.changes[Path(path).as_uri()])

    def until(self, path, is_wanted):
        """The file's diagnostics, once the server has published some that are wanted."""

        async def wait():
            while not is_wanted(found := list(self.client.diagnostics.get(Path(path).as_uri(), ()))):
                await asyncio.sleep(0.02)
            return found

        return self.run(wait())

    def underlined(self, path, item):
        return self.text(path)[self._offset(path, item.range.start) : self._offset(path, item.range.end)]

    def place(self, path, position):
        """The line and column as kbcheck prints them."""
        lines = _lines(self.text(path)[: self._offset(path, position)].removeprefix("\ufeff"))
        return len(lines), len(lines[-1]) + 1

    def hover(self, path, at):
        params = types.HoverParams(_named(path), self._position(path, self.text(path).index(at)))
        found = self._request(self.client.text_document_hover_async, params)
        return found and found.contents.value

    def complete(self, path, after):
        position = self._position(path, self.text(path).index(after) + len(after))
        found = self._request(
            self.client.text_document_completion_async, types.CompletionParams(_named(path), position)
        )
        return found and found.items

    def actions(self, path, at, **context):
        position = self._position(path, self.text(path).index(at))
        params = types.CodeActionParams(
            _named(path), types.Range(position, position), types.CodeActionContext([], **context)
        )
        return {
            one.title: one for one in self._request(self.client.text_document_code_action_async, params) or ()
        }

    def _request(self, send, params):
        return self.run(send(params))

    def _change(self, path, edits):
        uri, changes = Path(path).as_uri(), []
        for edit in sorted(edits, key=lambda edit: edit.range.start)[::-1]:
            start, end = self._offset(path, edit.range.start), self._offset(path, edit.range.end)
            self.texts[uri] = self.texts[uri][:start] + edit.new_text + self.texts[uri][end:]
            changes.append(types.TextDocumentContentChangePartial(edit.range, edit.new_text))
        named = types.VersionedTextDocumentIdentifier(self._next_version(), uri)
        return self._answer(
            uri, self.client.text_document_did_change, types.DidChangeTextDocumentParams(named, changes)
        )

    def _answer(self, uri, send, params):
        async def exchange():
            send(params)
            while (uri, self.version) not in self.first_published:
                await asyncio.sleep(0.005)
            return self.first_published[uri, self.version]

        return self.run(exchange())

    def _next_version(self):
        self.version += 1
        return self.version

    def _position(self, path, offset):
        codec, width = _CODECS[self.encoding]
        lines = _lines(self.text(path)[:offset])
        return types.Position(len(lines) - 1, len(lines[-1].encode(codec)) // width)

    def _offset(self, path, position):
        codec, width = _CODECS[self.encoding]
        text = self.text(path)
        start = [0, *(found.end() for found in re.finditer(r"\r\n?|\n", text)), len(text)][position.line]
        return start + len(text[start:].encode(codec)[: position.character * width].decode(codec))


def codes(diagnostics):
    return [diagnostic.code for diagnostic in diagnostics]


def _lines(text):
    return re.split(r"\r\n?|\n", text)


def _named(path):
    return types.TextDocumentIdentifier(Path(path).as_uri())
