"""Find the next edit: by refactorings and rules, with the other language server's help, or else by a model."""

import asyncio
import itertools
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from lsp_ai.base.files import stamp
from lsp_ai.base.tasks import Tasks
from lsp_ai.context.workspace import Workspace
from lsp_ai.next_edit import choice
from lsp_ai.next_edit.choice import RULES, AllEdits
from lsp_ai.next_edit.finder import Finder, Findings, Wishes
from lsp_ai.next_edit.other_servers import OtherServers, Relay
from lsp_ai.next_edit.proposed import ProposedEdit
from lsp_ai.next_edit.refactorings.base import EditContext
from lsp_ai.next_edit.rejections import Rejections
from lsp_ai.next_edit.rewriting import Rewriter
from lsp_ai.suggestions.silence import Reason, Silence
from lsp_ai.suggestions.suggestion import Suggestion
from lsp_ai.symbols.project import Project
from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point, Replacement
from lsp_ai.text.tokens import by_words

_PARSE_AFTER_S = 0.2  # of the files that open together, only the last is parsed
_INDEX_WAIT_S = 5.0
_OTHER_SERVER_WAIT_S = 5.0
_BRIEF_WAIT_S = 0.3  # for it, where another offer may be held up
_FIRST_INDEX_WAIT_S = 2.0  # for a change that is made as soon as the editor has started


class _Rewriting(NamedTuple):
    place: object
    task: asyncio.Task[list[Replacement]]


class NextEditSource:
    def __init__(
        self,
        rewriter: Rewriter | None,
        workspace: Workspace,
        rejections: Rejections,
        why_off: Callable[[Document], Silence | None],
    ) -> None:
        self._rewriter = rewriter
        self._workspace = workspace
        self._rejections = rejections
        self._why_off = why_off
        self._finder = Finder()
        self._tasks = Tasks()
        self._other_servers = OtherServers(self._tasks)
        self._preparing: asyncio.Task[None] | None = None
        self._rewriting: _Rewriting | None = None

    def opened(self, document: Document) -> None:
        async def prepare() -> None:
            await asyncio.sleep(_PARSE_AFTER_S)
            await asyncio.to_thread(self._finder.prepare, document)

        if self._preparing:
            self._preparing.cancel()
        self._preparing = self._tasks.start(prepare())

    def cursor_rests(self, relay: Relay, document: Document, point: Point) -> None:
        self._other_servers.cursor_rests(relay, document, point)

    def stop_rewriting(self) -> None:
        if self._rewriting:
            self._rewriting.task.cancel()
        self._rewriting = None

    async def close(self) -> None:
        await self._tasks.stop()

    async def by_rules(
        self, document: Document, cursor: Point, *, explicit: bool, elsewhere: bool, relay: Relay | None
    ) -> ProposedEdit | Silence:
        """`elsewhere` allows one in another file."""
        edits = self._workspace.history.edits
        if not edits:
            return Silence(Reason.NO_EDIT)
        wishes = Wishes(self._rejections.copy(), explicit, elsewhere)
        context, findings = await self._search(document, cursor, lambda context: self._finder.next(context, wishes))
        found = choice.best(context, findings)
        if not found and context.project.has_sought_uses and not self._workspace.index.ready.is_set():
            await self._workspace.settled(_FIRST_INDEX_WAIT_S)
            context, findings = await self._search(document, cursor, lambda context: self._finder.next(context, wishes))
            found = choice.best(context, findings)
        wait_s = _BRIEF_WAIT_S if found or self._rewriter else _OTHER_SERVER_WAIT_S
        if relay and not findings.has_a_sure_place:
            await self._review(relay, findings, wait_s)
            found = choice.best(context, findings)
        if relay and not found and edits[-1].uri == document.uri:
            fix = await self._other_servers.missing_import(relay, document, edits[-1], wait_s)
            if fix and not self._rejections.has(document, fix, is_asked_for=explicit):
                found = ProposedEdit(document, Suggestion.of(document, fix, RULES))
        return found or Silence(findings.objection or Reason.NO_EDIT)

    async def all_like(self, edit: ProposedEdit, relay: Relay | None) -> AllEdits:
        """It and the others that its refactoring or its rules give."""
        if not edit.rules:
            return choice.everything(edit, Findings())
        self._workspace.changed_on_disk(None)  # not every editor reports that
        is_indexed = await self._workspace.caught_up(_INDEX_WAIT_S)
        wishes = Wishes(self._rejections.copy(), explicit=True)
        cursor = edit.suggestion.replacements[0].start
        context, findings = await self._search(
            edit.document, cursor, lambda context: self._finder.all_like(context, wishes, edit.rules)
        )
        if relay:
            await self._review(relay, findings, _OTHER_SERVER_WAIT_S)
        findings.is_cut_short |= not is_indexed
        found = choice.everything(edit, findings)
        if context.project.has_sought_uses:
            for subject in filter(None, (each.subject for each in findings.places)):
                found.flawed |= self._workspace.index.flawed_files_with(subject.old_name)
        return found

    async def _search(
        self, document: Document, cursor: Point, search: Callable[[EditContext], Findings]
    ) -> tuple[EditContext, Findings]:
        """An indexed file may have changed, or become private. If it stays so, the search runs without it."""
        workspace = self._workspace
        opened = list(reversed(workspace.buffers.documents.values()))
        others = [each for each in opened if each.key != document.key and not self._why_off(each)]
        excluded = {each.key for each in opened}
        open_files = cache(lambda: {stamp(each.key) for each in opened})

        def may_edit(key: str) -> bool:
            """Not if editors read it in different ways, or it is open through a link."""
            origin = workspace.index.origins.get(key)
            return key not in excluded and not (origin and (origin.flaw or origin.file in open_files()))

        for attempt in itertools.count():
            project = Project(self._finder.cache, [document, *others], workspace.index.store.lexical, may_edit)
            context = EditContext(
                project, document, cursor, workspace.history.edits, dict(workspace.history.closed_after)
            )
            with workspace.index.held():
                findings = await asyncio.to_thread(search, context)
            unusable = {key for key, each in project.closed.items() if self._why_off(each)}
            if not unusable:
                break
            if attempt or not await workspace.caught_up(_INDEX_WAIT_S):
                excluded |= unusable
        return context, findings

    async def _review(self, relay: Relay, findings: Findings, wait_s: float) -> None:
        for refactoring, places in findings.places.items():
            findings.places[refactoring] = await self._other_servers.reviewed(relay, refactoring, places, wait_s)

    async def by_model(self, document: Document, cursor: Point) -> ProposedEdit | Silence | None:
        """None if there is no model. Requests for one place share a reply."""
        if not self._rewriter:
            return None
        model = self._rewriter.model
        place = document.uri, id(document.lines), cursor.line
        if not self._rewriting or self._rewriting.place != place or self._rewriting.task.cancelling():
            self.stop_rewriting()
            self._rewriting = _Rewriting(place, self._tasks.start(self._rewriter.edits(document, cursor)))
        task = self._rewriting.task
        try:
            await asyncio.wait([task])
        except asyncio.CancelledError:
            task.cancel()
            raise
        if task.cancelled():
            return Silence(Reason.SUPERSEDED)
        edits = task.result()
        if not edits:
            return Silence(Reason.MODEL_FAILED, str(model.error)) if model.error else Silence(Reason.NO_EDIT)
        if self._rejections.has(document, edits, is_asked_for=False):
            return Silence(Reason.REJECTED)
        if self._undoes(document, edits):
            return Silence(Reason.UNDOES_EDIT)
        return ProposedEdit(document, Suggestion.of(document, edits, model.name))

    def _undoes(self, document: Document, edits: list[Replacement]) -> bool:
        """Whether the model would put back a line that the user has changed, or take out one that they have added."""
        for past in self._workspace.history.edits:
            if past.uri != document.uri:
                continue
            done = by_words(Replacement(Point(past.line, 0), past.before, past.after))
            for edit in edits:
                is_there = edit.start.line <= past.last_line + 1 and past.line <= edit.old_end.line
                if is_there and edit.removed.strip() in done.inserted and edit.inserted.strip() in done.removed:
                    return True
        return False
