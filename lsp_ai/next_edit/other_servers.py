"""Ask the user's other language server about what we are unsure of. Silence means that it does not know."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable
from typing import Any, NamedTuple, Protocol, TypeVar

from cachetools import LRUCache

from lsp_ai.base.tasks import Tasks
from lsp_ai.context.history import PastEdit
from lsp_ai.next_edit.refactorings.base import Place, Refactoring, Subject
from lsp_ai.next_edit.rules.names import IMPORT
from lsp_ai.next_edit.rules.search_window import LONGEST_LINE_CHARS
from lsp_ai.symbols.references import Certainty
from lsp_ai.text.definitions import defined_names
from lsp_ai.text.documents import Document, Encoding
from lsp_ai.text.edits import Point, Replacement

_REMEMBERED = 200
_MOST_QUESTIONS = 20  # about single places, in one search

T = TypeVar("T")


class Location(NamedTuple):
    key: str  # of its file
    line: int
    column: int
    encoding: Encoding

    def is_at(self, document: Document, point: Point) -> bool:
        is_on_line = self.key == document.key and self.line == point.line
        return is_on_line and document.point_at(self.line, self.column, self.encoding) == point


class Fix(NamedTuple):
    title: str
    replacements: list[Replacement]


class Relay(Protocol):
    """The editor's plugin. It is asked only about open documents."""

    async def references(self, document: Document, point: Point) -> list[Location]: ...

    async def definitions(self, document: Document, point: Point) -> list[Location]: ...

    async def members(self, document: Document, point: Point) -> list[str]: ...

    async def fixes(self, document: Document, lines: range) -> list[Fix]: ...


class _Answer(NamedTuple):
    task: asyncio.Task[list[Any]]
    documents: tuple[Document, Document]  # held, so that their ids stay theirs


class OtherServers:
    def __init__(self, tasks: Tasks) -> None:
        self._tasks = tasks
        self._answers: LRUCache[Hashable, _Answer] = LRUCache(_REMEMBERED)
        self._before_renames: LRUCache[Hashable, asyncio.Task[list[Location]]] = LRUCache(_REMEMBERED)

    def cursor_rests(self, relay: Relay, document: Document, point: Point) -> None:
        """Once a definition has been renamed by hand, nobody can say where it was used. So ask before."""
        line = document.line(point.line)[:LONGEST_LINE_CHARS]
        for name, _ in defined_names(line):
            column = line.rfind(name, 0, point.column + len(name))
            if 0 <= column <= point.column <= column + len(name):
                asking = self._asking(relay.references, document, Point(point.line, column), document)
                self._before_renames[document.key, point.line, name] = asking

    def _asking(
        self,
        question: Callable[[Document, Point], Awaitable[list[T]]],
        document: Document,
        point: Point,
        declaring: Document,
    ) -> asyncio.Task[list[T]]:
        """An answer holds until either document changes."""

        async def ask() -> list[T]:
            return await question(document, point)

        key = question.__name__, id(document.lines), point, id(declaring.lines)
        if key not in self._answers or came_to_nothing(self._answers[key].task):
            self._answers[key] = _Answer(self._tasks.start(ask()), (document, declaring))
        return self._answers[key].task

    async def reviewed(self, relay: Relay, refactoring: Refactoring, places: list[Place], wait_s: float) -> list[Place]:
        subject = refactoring.subject
        doubts = [each for each in places if each.name and each.certainty < Certainty.SURE]
        if not subject or not doubts:
            return places
        declaration = subject.declaration
        document = declaration.file.document
        is_renamed = subject.old_name != declaration.text
        if is_renamed:
            uses = self._before_renames.get((document.key, declaration.point.line, subject.old_name))
        else:
            uses = self._asking(relay.references, document, declaration.point, document)
        askable = [each for each in doubts if each.certainty and not each.document.is_from_the_index]
        question: Callable[[Document, Point], Awaitable[list[Any]]] = relay.members if is_renamed else relay.definitions
        answers = {
            each: self._asking(question, each.document, each.name, document)
            for each in askable[:_MOST_QUESTIONS]
            if each.name
        }
        if tasks := [*filter(None, [uses]), *answers.values()]:
            await asyncio.wait(tasks, timeout=wait_s)

        known = {(each.key, each.line, each.column): each for each in _result(uses)}
        lines = {(key, line) for key, line, _ in known}

        def judged(place: Place) -> Place:
            if not place.name or place.certainty is Certainty.SURE:
                return place
            is_on_a_known_line = (place.document.key, place.name.line) in lines
            if is_on_a_known_line and any(each.is_at(place.document, place.name) for each in known.values()):
                return place._replace(certainty=Certainty.SURE)
            answer = _result(answers.get(place))
            verdict = _by_members(subject, answer) if is_renamed else _by_definitions(subject, answer)
            return place if verdict is None else place._replace(certainty=verdict)

        return list(map(judged, places))

    async def missing_import(
        self, relay: Relay, document: Document, edit: PastEdit, wait_s: float
    ) -> list[Replacement]:
        """Its fix for a name in the edit's lines, if that only adds an import."""
        asking = self._tasks.start(relay.fixes(document, edit.lines))
        await asyncio.wait([asking], timeout=wait_s)
        for fix in _result(asking):
            replacements = [each.trimmed() for each in fix.replacements]
            only_adds = all(not each.removed.strip() and each.start.line <= edit.line for each in replacements)
            is_an_import = "import" in fix.title.lower() or any(IMPORT.match(each.inserted) for each in replacements)
            hides_the_error = any("#" in each.inserted or "//" in each.inserted for each in replacements)
            if replacements and only_adds and is_an_import and not hides_the_error:
                return replacements
        return []


def came_to_nothing(task: asyncio.Task[list[T]]) -> bool:
    """The server may have been starting, or busy, so the question is worth asking again."""
    return task.done() and not _result(task)


def _result(task: asyncio.Task[list[T]] | None) -> list[T]:
    return task.result() if task and task.done() and not task.cancelled() else []


def _by_members(subject: Subject, members: list[str]) -> Certainty | None:
    """An owner of the right type now has the new name, and has lost the old."""
    if subject.old_name in members:
        return Certainty.OTHER
    return Certainty.SURE if subject.declaration.text in members else None


def _by_definitions(subject: Subject, definitions: list[Location]) -> Certainty | None:
    if not definitions:
        return None
    own = subject.declaration.file.key, subject.declaration.point.line
    return Certainty.SURE if all((each.key, each.line) == own for each in definitions) else Certainty.UNSURE
