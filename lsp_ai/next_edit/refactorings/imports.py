"""A name that was just written is not imported: import it as the workspace's other files do."""

import sys
from collections import Counter
from collections.abc import Iterator

from lsp_ai.next_edit.refactorings import import_statements
from lsp_ai.next_edit.refactorings.base import EditContext, Place, Refactoring
from lsp_ai.next_edit.refactorings.import_statements import Import
from lsp_ai.next_edit.refactorings.written import Stranger, is_being_typed
from lsp_ai.symbols import modules
from lsp_ai.symbols.files import SourceFile
from lsp_ai.symbols.references import Certainty
from lsp_ai.text.spellings import parts_of

_MOST_FILES = 4  # that are asked how they import it


class MissingImport(Refactoring):
    def __init__(self, context: EditContext, stranger: Stranger) -> None:
        self.edit = stranger.edit
        self._context = context
        self._use = stranger.uses[0]
        self._file = self._use.file
        self.rule = "import", self._use.text

    def places(self) -> Iterator[list[Place]]:
        use = self._use
        if not self._file.language.import_words or (is_being_typed(self._context, use) and use.text.islower()):
            return
        wanted = self._as_others_do() or self._from_the_library() or self._from_its_definition()
        replacement = wanted and import_statements.added(wanted, self._file)
        if replacement and not self._file.is_broken_by(replacement):
            yield [Place(self._file.document, replacement, Certainty.SURE)]

    def _files_with(self, *words: str) -> Iterator[SourceFile]:
        project = self._context.project
        document = self._file.document
        opened = [each for each in project.open_like(document) if each.key != document.key]
        for each in (*opened[:_MOST_FILES], *project.closed_with([self._use.text, *words], document, _MOST_FILES)):
            file = project.file(each)
            if file and file.spans_of(self._use.text):
                yield file

    def _as_others_do(self) -> Import | None:
        files = dict.fromkeys(file for word in self._file.language.import_words for file in self._files_with(word))
        found = [each for file in files if (each := import_statements.of(self._use.text, file, self._file))]
        is_an_owner = self._file.source.startswith((b".", b"::"), self._use.span.end)
        votes = Counter((each.module, each.item) for each in found if is_an_owner or not self._is_only_a_word(each))
        ranked = votes.most_common(2)
        if not ranked or (len(ranked) == 2 and ranked[0][1] == ranked[1][1] and not self._is_one_thing(found)):
            return None
        return next(each for each in found if (each.module, each.item) == ranked[0][0])

    def _is_only_a_word(self, wanted: Import) -> bool:
        """`path` or `time` by itself is more likely a variable that is still to be written."""
        use = self._use
        return use.text.islower() and len(parts_of(use.text)) == 1 and not (use.is_called and wanted.is_listed)

    @staticmethod
    def _is_one_thing(found: list[Import]) -> bool:
        """As when some files name its module relatively, and others in full."""
        return len({each.module.replace("/", ".").rpartition(".")[2] for each in found}) == 1

    def _from_the_library(self) -> Import | None:
        name = self._use.text
        is_an_owner = self._file.source.startswith(b".", self._use.span.end)
        if self._file.language.name == "python" and is_an_owner and name in sys.stdlib_module_names:
            return Import(name, name, f"import {name}", is_listed=False)
        return None

    def _from_its_definition(self) -> Import | None:
        """Nothing imports it yet."""
        use = self._use
        if use.text.islower() and not use.is_called and len(parts_of(use.text)) == 1:
            return None
        name = self._context.owners.name(use.text, self._file)
        definitions = [each for file in self._files_with() for each in name.bindings(file).top_level[:1]]
        definitions = [each for each in definitions if each.syntax.declares != "import"]
        if len(definitions) != 1 or not import_statements.is_exported(definitions[0]):
            return None
        module = modules.name_for(definitions[0].file, self._file)
        return import_statements.listed(use.text, module, self._file) if module else None
