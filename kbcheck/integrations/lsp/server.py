"""The language server: its features, and the diagnostics that it publishes."""

import asyncio
import os
import time
from collections.abc import Awaitable, Callable, Collection, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple, TypeVar

from lsprotocol import types
from lsprotocol.types import Diagnostic, DiagnosticSeverity, Position, PublishDiagnosticsParams, Range
from pygls.lsp.server import LanguageServer
from pygls.protocol import LanguageServerProtocol, lsp_method
from pygls.uris import from_fs_path, to_fs_path

from kbcheck.errors import InputError, KbcheckError
from kbcheck.files.disk import ChangedWhileReadError
from kbcheck.fleet.config import parse_config
from kbcheck.fleet.settings import CONFIG_NAME
from kbcheck.integrations.lsp.documents import OpenDocument, OpenFleets
from kbcheck.integrations.lsp.requests import KINDS, CodeActions, complete, hover
from kbcheck.integrations.unsaved import Draft
from kbcheck.linting.rule import ERROR, WARNING
from kbcheck.linting.targets import Source
from kbcheck.report.lint import diagnostic_of
from kbcheck.report.losses import LossWriter
from kbcheck.version import __version__

_PAUSE_SECONDS = 0.25  # of no typing, after which every open file is looked at again
# Many clients watch no files, and none reports a commit, so the server looks for itself.
_POLL_SECONDS = 2.0
_POLL_SHARE = 0.02  # of its time, at most, that an idle server spends on looking
_POLLS_PER_SEARCH = 15  # finding each file's fleet walks the repository, so it is done less often


class Diagnosis(NamedTuple):
    own: list[Diagnostic]
    elsewhere: tuple[str, Diagnostic] | None = None  # a faulty file that stops the check, by its path


class Diagnoser:
    """Works out one file's diagnostics. The gate takes too long for a keystroke, so it waits for a pause."""

    def __init__(self, fleets: OpenFleets, info: bool) -> None:
        self._fleets = fleets
        self._info = info
        self._last_judged: dict[str, list[tuple[str, Diagnostic]]] = {}  # by path; each with its line's text

    def diagnose(
        self, document: OpenDocument, others: Collection[OpenDocument], is_typing: bool
    ) -> Diagnosis:
        def line_of(mark: Diagnostic) -> str:
            return document.line(mark.range.start.line + 1)

        def job(draft: Draft, path: str) -> list[Diagnostic]:
            if path not in draft.texts:
                return []
            linted = [document.marked(diagnostic_of(item)) for item in draft.findings(path, self._info)]
            if not is_typing:
                judged = _judged(draft, path, document)
                self._last_judged[document.path] = [(line_of(mark), mark) for mark in judged]
            # Until the gate has run again, what it said of a line that has not changed stays.
            last = self._last_judged.get(document.path, ())
            return linted + [mark for text, mark in last if line_of(mark) == text]

        try:
            if os.path.basename(document.path) == CONFIG_NAME:
                parse_config(document.data, document.path)
                return Diagnosis([])
            return Diagnosis(self._fleets.use(document, others, job) or [])
        except (KbcheckError, OSError) as error:
            return _could_not_check(error, document)

    def forget(self, path: str) -> None:
        self._last_judged.pop(path, None)


def _judged(draft: Draft, path: str, document: OpenDocument) -> Iterator[Diagnostic]:
    try:
        result = draft.against_head
    except ChangedWhileReadError:
        raise
    except KbcheckError as error:
        draft.fleet.workspace.show_path_in(error)
        yield _on_line(1, f"the gate could not run: {error}", DiagnosticSeverity.Information)
        return
    if result is not None:
        for severity, losses in ((ERROR, result.regressions), (WARNING, result.warnings)):
            yield from map(document.marked, LossWriter().diagnostics_in(path, losses, severity))


def _could_not_check(error: Exception, document: OpenDocument) -> Diagnosis:
    here = [_on_line(1, f"this file is not checked until this is mended: {error}", DiagnosticSeverity.Error)]
    if isinstance(error, InputError):
        fault = _on_line(error.line or 1, error.reason, DiagnosticSeverity.Error)
        with suppress(OSError):  # the directory that the server started in may be gone
            path = os.path.realpath(error.path)
            if path == document.path:
                return Diagnosis([fault])
            if os.path.isfile(path):
                return Diagnosis(here, (path, fault))
    return Diagnosis(here)


def _on_line(line: int, message: str, severity: DiagnosticSeverity) -> Diagnostic:
    return Diagnostic(Range(Position(line - 1, 0), Position(line, 0)), message, severity, source="kbcheck")


class Publisher:
    """Diagnoses the open files, the one being typed in first. Edits that arrive meanwhile are batched."""

    def __init__(
        self,
        server: LanguageServer,
        documents: Mapping[str, OpenDocument],
        fleets: OpenFleets,
        info: bool,
        in_worker: Callable[[Callable[[], Any]], Awaitable[Any]],
    ) -> None:
        self.is_stopped = False
        self._server = server
        self._documents = documents
        self._fleets = fleets
        self._diagnoser = Diagnoser(fleets, info)
        self._in_worker = in_worker
        self._waiting: dict[str, bool] = {}  # by URI: whether it is only being typed in
        self._has_disk_changed = False
        self._woken = asyncio.Event()
        self._task: asyncio.Task[None] | None = None
        self._diagnoses: dict[str, Diagnosis] = {}
        self._published: dict[str, list[Diagnostic]] = {}

    def refresh(self, uri: str | None = None, is_typing: bool = False) -> None:
        if uri is not None:
            self._waiting[uri] = is_typing and self._waiting.get(uri, True)
        self._has_disk_changed |= not is_typing
        self._woken.set()
        if self._task is None:
            self._task = asyncio.create_task(self._run())

    def withdraw(self, document: OpenDocument) -> None:
        self._diagnoses.pop(document.uri, None)
        self._diagnoser.forget(document.path)
        self._publish()
        self.refresh()

    def stop(self) -> None:
        self.is_stopped = True
        if self._task is not None:
            self._task.cancel()

    async def _run(self) -> None:
        polls, timeout = 0, _POLL_SECONDS
        while True:
            with suppress(asyncio.TimeoutError):
                await asyncio.wait_for(self._woken.wait(), timeout)
            is_woken, started = self._woken.is_set(), time.process_time()
            self._woken.clear()
            polls += not is_woken
            try:
                await (self._answer_edits() if is_woken else self._poll(polls % _POLLS_PER_SEARCH == 0))
            except Exception as error:  # a bug met in one file must not end the diagnostics of all
                self._server.report_server_error(error, type(error))  # type: ignore[arg-type]
                await self._woken.wait()
            spent = time.process_time() - started
            timeout = _PAUSE_SECONDS if is_woken else max(_POLL_SECONDS, min(spent / _POLL_SHARE, 30))

    async def _answer_edits(self) -> None:
        if self._has_disk_changed:
            self._has_disk_changed = False
            await self._look_at_disk(searches=True)
        waiting, self._waiting = self._waiting, {}
        for uri, is_typing in waiting.items():
            await self._diagnose(uri, is_typing, is_awaited=True)

    async def _poll(self, searches: bool) -> None:
        await self._look_at_disk(searches)
        for uri in list(self._documents):
            if not self._woken.is_set():
                await self._diagnose(uri, is_typing=False, is_awaited=False)

    async def _look_at_disk(self, searches: bool) -> None:
        if searches:
            paths = [document.path for document in self._documents.values()]
            await self._in_worker(partial(self._fleets.forget_places, paths))
        await self._in_worker(self._fleets.notice_commits)

    async def _diagnose(self, uri: str, is_typing: bool, is_awaited: bool) -> None:
        if (document := self._documents.get(uri)) is None:
            return
        job = partial(self._diagnoser.diagnose, document, [*self._documents.values()], is_typing)
        diagnosis = await self._in_worker(job)
        # If the text has changed meanwhile, the positions are wrong and its turn is about to come again.
        if self._documents.get(uri) is document:
            self._diagnoses[uri] = diagnosis
            self._publish(uri if is_awaited else None)

    def _publish(self, even_if_same: str | None = None) -> None:
        wanted = {uri: diagnosis.own for uri, diagnosis in self._diagnoses.items()}
        open_paths = {document.path for document in self._documents.values()}
        for path, fault in filter(None, (diagnosis.elsewhere for diagnosis in self._diagnoses.values())):
            if path not in open_paths and (uri := from_fs_path(path)):
                wanted[uri] = [fault]
        for uri in {**self._published, **wanted}:
            diagnostics = wanted.get(uri, [])
            if uri == even_if_same or diagnostics != self._published.get(uri, []):
                version = self._documents[uri].version if uri in self._documents else None
                self._server.text_document_publish_diagnostics(
                    PublishDiagnosticsParams(uri, diagnostics, version)
                )
        self._published = wanted


_T = TypeVar("_T")


class _Protocol(LanguageServerProtocol):
    @lsp_method(types.TEXT_DOCUMENT_DID_CHANGE)
    def lsp_text_document__did_change(self, params: types.DidChangeTextDocumentParams) -> Iterator[object]:
        """Hand an edit on as it came. pygls would first alter its range to fit lines that it cuts wrongly."""
        yield self.fm.features[types.TEXT_DOCUMENT_DID_CHANGE], (params,), None


def serve(source: Source, info: bool) -> bool:
    """Serve on stdin and stdout, and return whether the client asked for a shutdown before the end."""
    server = LanguageServer("kbcheck", __version__, protocol_cls=_Protocol)
    fleets = OpenFleets(source)
    try:
        with ThreadPoolExecutor(max_workers=1) as worker:
            publisher = _register(server, fleets, info, worker)
            server.start_io()
    finally:
        fleets.forget_places()
    return publisher.is_stopped


def _register(
    server: LanguageServer, fleets: OpenFleets, info: bool, worker: ThreadPoolExecutor
) -> Publisher:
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

    return publisher


def _can_resolve_edits(capabilities: types.ClientCapabilities) -> bool:
    actions = capabilities.text_document and capabilities.text_document.code_action
    return bool(actions and actions.resolve_support and "edit" in actions.resolve_support.properties)
