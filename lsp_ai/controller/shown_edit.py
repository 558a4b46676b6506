"""The next edit on show. There is one for all documents."""

from dataclasses import replace

from lsp_ai.controller.outcome import Outcome, Recorder
from lsp_ai.next_edit.proposed import ProposedEdit
from lsp_ai.next_edit.rejections import Rejections
from lsp_ai.suggestions.suggestion import Suggestion
from lsp_ai.text.buffers import Buffers, Mark
from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point, Replacement


class ShownEdit:
    def __init__(self, buffers: Buffers, rejections: Rejections, recorder: Recorder) -> None:
        self.current: ProposedEdit | None = None
        self._buffers = buffers
        self._rejections = rejections
        self._recorder = recorder
        self._rebased: Suggestion | None = None
        self._lines: list[Mark] = []  # of its replacements
        self._result: list[str] = []  # the document's lines once it is accepted
        self._is_accepted = False
        self._has_changes = False
        self._last_edit: object = None

    def show(self, edit: ProposedEdit, last_edit: object) -> ProposedEdit:
        """`last_edit` stays the same while the user is still making that edit."""
        old = self.current
        suggestion = edit.suggestion
        is_same = old and old.document.key == edit.document.key
        is_same = old and is_same and old.suggestion.replacements == suggestion.replacements
        if old and is_same:  # its file may have been opened since
            suggestion = replace(suggestion, id=old.suggestion.id)
            edit = replace(edit, suggestion=suggestion)
        else:
            self._recorder.record(suggestion, Outcome.SHOWN)
        self.current = edit
        self._rebased = suggestion
        self._result = edit.result
        self._last_edit = last_edit
        starts = (Point(each.start.line, 0) for each in suggestion.replacements)
        self._lines = [Mark(self._buffers, edit.document, start, start) for start in starts]
        self._is_accepted = False
        self._has_changes = False
        return edit

    def follow(self, change: Replacement, before: Document, after: Document) -> None:
        self._has_changes = True
        if not self.current or self.current.suggestion.uri != after.uri:
            return
        self._rebased = self._rebased and self._rebased.rebased(change, before, after.version)
        if after.lines == self._result or (self._rebased and not self._rest()):
            self.accept()

    def accept(self) -> None:
        if not self.current or self._is_accepted:
            return
        self._is_accepted = True
        suggestion = self.current.suggestion
        self._recorder.record(suggestion, Outcome.ACCEPTED)
        self._recorder.record_saving(suggestion, sum(len(each.trimmed().inserted) for each in suggestion.replacements))

    def dismiss(self) -> None:
        if self.current:
            self._recorder.record(self.current.suggestion, Outcome.DISMISSED)
            self._rejections.add(self.current, self._lines, is_final=True, is_rejected=True)
        self.current = None

    def conclude(self, last_edit: object) -> ProposedEdit | None:
        """Judge it by what has happened since. Returns what is left of one that was accepted in part."""
        edit = self.current
        if not (edit and self._has_changes):
            return None
        self.current = None
        now = self._buffers.documents.get(edit.suggestion.uri)
        rest = self._rest()
        is_partly_accepted = bool(now) and 0 < len(rest) < len(edit.suggestion.replacements)
        if self._is_accepted:
            is_undone = bool(now and now.lines == edit.document.lines)
            self._rejections.add(edit, self._lines, is_final=True, is_rejected=is_undone)
        elif last_edit != self._last_edit and not is_partly_accepted:
            self._recorder.record(edit.suggestion, Outcome.IGNORED)
            self._rejections.add(edit, self._lines, is_final=False, is_rejected=True)
        if now and is_partly_accepted:
            return replace(edit, document=now, suggestion=Suggestion.of(now, rest, edit.suggestion.source))
        return None

    def _rest(self) -> list[Replacement]:
        if not self._rebased:
            return []
        return [each for each in self._rebased.replacements if not each.changes_nothing]
