"""The files of a workspace, open or not, as one search sees them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Protocol

from cachetools import LRUCache

from lsp_ai.base import limits
from lsp_ai.symbols import languages
from lsp_ai.symbols.files import SourceFile
from lsp_ai.symbols.trees import Trees
from lsp_ai.text.documents import Document
from lsp_ai.text.languages import family_of, language_of

_KEPT_CHARS = 1_500_000


class Index(Protocol):
    def files_with(self, words: Iterable[str], most: int) -> dict[str, int]: ...

    def text(self, key: str) -> str | None: ...


class Cache:
    """What lasts from one search to the next. One thread at a time may use it."""

    def __init__(self) -> None:
        self.trees = Trees()
        self.files: LRUCache[str, SourceFile] = LRUCache(_KEPT_CHARS, lambda each: each.document.size)
        self.closed: LRUCache[tuple[str, int], Document] = LRUCache(_KEPT_CHARS, lambda each: each.size)


class Project:
    def __init__(
        self,
        cache: Cache,
        documents: Sequence[Document],
        index: Index | None = None,
        may_edit: Callable[[str], bool] = lambda _: True,
    ) -> None:
        """`documents` are the open ones, the last used first. `may_edit` judges the others, by key."""
        self.documents = {each.key: each for each in reversed(documents)}
        self.closed: dict[str, Document] = {}  # that have been read, by key
        self.is_cut_short = False  # a name was in too many files, or in too large a one
        self.has_sought_uses = False  # in other files
        self._order = [each.key for each in documents]
        self.trees = cache.trees
        self._cache = cache
        self._index = index
        self._may_edit = may_edit
        self._files: dict[str, SourceFile | None] = {}

    def file(self, document: Document) -> SourceFile | None:
        """None if it has no grammar, or is too large."""
        if document.key not in self._files:
            self._files[document.key] = self._parsed(document)
        return self._files[document.key]

    def _parsed(self, document: Document) -> SourceFile | None:
        language = languages.of(document)
        if not language or document.size > limits.PARSED_BYTES:
            return None
        old: SourceFile | None = self._cache.files.get(document.key)
        if old and old.document.lines is document.lines and old.language is language:
            old.document = document
            return old
        file = SourceFile(document, language, self._cache.trees)
        if len(file.source) > limits.PARSED_BYTES:
            return None
        self._cache.files[document.key] = file
        return file

    def closed_with(self, words: Sequence[str], like: Document, most: int) -> Iterator[Document]:
        """Files of its family that are not open, those of the nearest folders first."""
        found = self._index.files_with(words, limits.FILES_WITH_A_NAME) if self._index else {}
        keys = [key for key in found if key not in self.documents and self._may_edit(key)]
        keys = [key for key in keys if family_of(language_of("", Path(key))) == family_of(like.language)]
        self.is_cut_short |= len(found) == limits.FILES_WITH_A_NAME
        folders = set(Path(like.key).parents)
        keys.sort(key=lambda key: (len(folders.symmetric_difference(Path(key).parents)), key))
        for key in keys[:most]:
            if document := self.closed.get(key) or self._read(key, found[key]):
                self.closed[key] = document
                yield document

    def _read(self, key: str, number: int) -> Document | None:
        document: Document | None = self._cache.closed.get((key, number))
        if not document and self._index and Path(key).is_absolute() and (text := self._index.text(key)):
            document = replace(Document.of(Path(key).as_uri(), text), is_from_the_index=True)
            if document.size <= _KEPT_CHARS:
                self._cache.closed[key, number] = document
        return document

    def rank(self, document: Document) -> int:
        """By last use. The files that are not open come last."""
        return self._order.index(document.key) if document.key in self.documents else len(self._order)

    def open_like(self, like: Document) -> list[Document]:
        family = family_of(like.language)
        return [self.documents[key] for key in self._order if family_of(self.documents[key].language) == family]

    def files_with(self, name: str, like: SourceFile) -> Iterator[SourceFile]:
        """Those of its family that have the word, the open ones first."""
        for documents in (
            self.open_like(like.document),
            self.closed_with([name], like.document, limits.FILES_WITH_A_NAME),
        ):
            for document in documents:
                file = self.file(document)
                if file and file.spans_of(name):
                    yield file
                elif not file and name in document.text:
                    self.is_cut_short = True
