"""What every refactoring takes and gives."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from lsp_ai.context.history import PastEdit
from lsp_ai.symbols.files import Occurrence, SourceFile
from lsp_ai.symbols.owners import Owners
from lsp_ai.symbols.project import Project
from lsp_ai.symbols.references import Certainty
from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point, Replacement


@dataclass
class EditContext:
    """The workspace and the history, at one moment."""

    project: Project
    document: Document
    cursor: Point
    edits: Sequence[PastEdit]  # oldest first
    closed_after: Mapping[str, int] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.owners = Owners(self.project)
        self.documents = {each.uri: each for each in self.project.documents.values()}

    def file_of(self, edit: PastEdit) -> SourceFile | None:
        document = self.documents.get(edit.uri)
        return self.project.file(document) if document and edit.line < len(document.lines) else None

    def was_edited(self, document: Document, lines: range, since: PastEdit) -> bool:
        """By that edit, or a later one."""
        later = (each for each in self.edits if each.uri == document.uri and each.number >= since.number)
        return any(each.line < lines.stop and lines.start <= each.last_line for each in later)


class Place(NamedTuple):
    document: Document
    replacement: Replacement
    certainty: Certainty
    name: Point | None = None  # of the name that another server could identify


class Subject(NamedTuple):
    """The declaration that the user has changed."""

    declaration: Occurrence
    old_name: str


class Refactoring:
    """A change that the user has begun."""

    rule: Hashable  # the same for as long as it goes on
    edit: PastEdit  # the last that was part of it
    subject: Subject | None = None
    comes_first = False  # before any nearer guess
    is_cut_short = False  # it does not look everywhere

    def places(self) -> Iterator[list[Place]]:
        """What is left to do, a file at a time."""
        raise NotImplementedError
