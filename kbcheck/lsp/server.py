"""Register the features with pygls. The work is done on one thread, so that messages are read meanwhile."""

from __future__ import annotations

import asyncio
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TypeVar

from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

from kbcheck.drafts.draft import Draft
from kbcheck.errors import KbcheckError
from kbcheck.linting.targets import Source
from kbcheck.lsp.actions import KINDS, CodeActions
from kbcheck.lsp.completion import complete
from kbcheck.lsp.document import OpenDocument
from kbcheck.lsp.fleets import OpenFleets
from kbcheck.lsp.hover import hover
from kbcheck.lsp.publisher import Publisher
from kbcheck.version import __version__

_T = TypeVar("_T")


def serve(source: Source, info: bool) -> None:
    """On stdin and stdout, until the client says to exit or goes away."""
    server = LanguageServer("kbcheck", __version__)
    fleets = OpenFleets(source)
    try:
        with ThreadPoolExecutor(max_workers=1) as worker:
            _register(server, fleets, info, worker)
            server.start_io()
    finally:
        fleets.forget_places()


def _register(server: LanguageServer, fleets: OpenFleets, info: bool, worker: ThreadPoolExecutor) -> None:
    documents: dict[str, OpenDocument] = {}

    async def in_worker(job: Callable[[], _T]) -> _T:
        return await asyncio.get_running_loop().run_in_executor(worker, job)

    publisher = Publisher(server, documents, fleets, info, in_worker)
    actions_for = partial(CodeActions, info=info)

    async def ask(uri: str, job: Callable[[OpenDocument, Draft, str], _T]) -> _T | None:
        if (document := documents.get(uri)) is None:
            return None
        try:
            return await in_worker(
                partial(fleets.use, document, [*documents.values()], partial(job, document))
            )
        except (KbcheckError, OSError):  # the file has a diagnostic that says why
            return None

    @server.feature(types.TEXT_DOCUMENT_DID_OPEN)
    def opened(params: types.DidOpenTextDocumentParams) -> None:
        item = params.text_document
        if (path := to_fs_path(item.uri)) and "\0" not in path:
            encoding = types.PositionEncodingKind(server.workspace.position_encoding or "utf-16").value
            documents[item.uri] = OpenDocument(
                item.uri, os.path.realpath(path), item.text, item.version, encoding
            )
            publisher.refresh(item.uri)

    @server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
    def changed(params: types.DidChangeTextDocumentParams) -> None:
        uri, version = params.text_document.uri, params.text_document.version
        if uri in documents:
            for change in params.content_changes:
                documents[uri] = documents[uri].edited(getattr(change, "range", None), change.text, version)
            publisher.refresh(uri, is_typing=True)

    @server.feature(types.TEXT_DOCUMENT_DID_SAVE)
    def saved(params: types.DidSaveTextDocumentParams) -> None:
        publisher.refresh(params.text_document.uri)

    @server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
    def closed(params: types.DidCloseTextDocumentParams) -> None:
        if document := documents.pop(params.text_document.uri, None):
            publisher.withdraw(document)

    @server.feature(types.WORKSPACE_DID_CHANGE_WATCHED_FILES)
    def files_changed(params: types.DidChangeWatchedFilesParams) -> None:
        publisher.refresh()

    @server.feature(types.SHUTDOWN)
    def shut_down(params: None) -> None:
        publisher.stop()

    @server.feature(types.TEXT_DOCUMENT_HOVER)
    async def hovered(params: types.HoverParams) -> types.Hover | None:
        return await ask(params.text_document.uri, partial(hover, params.position))

    @server.feature(types.TEXT_DOCUMENT_COMPLETION, types.CompletionOptions(trigger_characters=["\t", "/"]))
    async def completed(params: types.CompletionParams) -> types.CompletionList | None:
        return await ask(params.text_document.uri, partial(complete, params.position))

    @server.feature(types.TEXT_DOCUMENT_CODE_ACTION, types.CodeActionOptions(KINDS, resolve_provider=True))
    async def code_actions(params: types.CodeActionParams) -> list[types.CodeAction] | None:
        can_resolve = _can_resolve_edits(server.client_capabilities)
        return await ask(
            params.text_document.uri, lambda *place: actions_for(*place).offered(params, can_resolve)
        )

    @server.feature(types.CODE_ACTION_RESOLVE)
    async def resolved(action: types.CodeAction) -> types.CodeAction:
        if action.edit is None and isinstance(action.data, str):
            action.edit = await ask(action.data, lambda *place: actions_for(*place).all_suggestions())
            if action.edit is None:
                message = "kbcheck found no edit that measurably helps this note."
                server.window_show_message(types.ShowMessageParams(types.MessageType.Info, message))
                action.edit = types.WorkspaceEdit(changes={})
        return action


def _can_resolve_edits(capabilities: types.ClientCapabilities) -> bool:
    actions = capabilities.text_document and capabilities.text_document.code_action
    return bool(actions and actions.resolve_support and "edit" in actions.resolve_support.properties)
