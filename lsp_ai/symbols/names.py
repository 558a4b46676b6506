"""Follow a name to its definition, through scopes and imports."""

from collections.abc import Collection
from enum import Enum, auto
from functools import cached_property
from pathlib import Path

from lsp_ai.symbols.files import Occurrence, SourceFile
from lsp_ai.symbols.modules import Module
from lsp_ai.symbols.occurrences import MODULE, Role, Span
from lsp_ai.symbols.project import Project
from lsp_ai.symbols.scopes import Bindings

_MOST_HOPS = 5  # of imports that pass a name on
_HEADERS = (".h", ".hh", ".hpp")


class Unknown(Enum):
    UNDECLARED = auto()
    FOREIGN = auto()  # a library's
    AMBIGUOUS = auto()


def module_of(declaration: Occurrence) -> Module:
    return Module(declaration.related_text("module"), declaration.file)


def wildcards(file: SourceFile) -> list[Module]:
    """The modules of which it imports every name."""
    stars = [Span(at, at + 1) for sign in (b" *\n", b"*;") for at in _offsets(file.source, sign)]
    matches = [match for star in stars for match in file.matches(Span(star.start, star.end + 1))]
    return [Module(file.text(match["module"][0]), file) for match in matches if "import.all" in match]


def _offsets(source: bytes, sign: bytes) -> list[int]:
    found = []
    at = -1
    while (at := source.find(sign, at + 1)) >= 0:
        found.append(at)
    return found


class Name:
    """One spelling. The places that have been renamed from it still count as its own."""

    def __init__(
        self,
        project: Project,
        text: str,
        like: SourceFile,
        renamed: Collection[Occurrence] = (),
        within: Span = MODULE.span,
    ) -> None:
        """`within` spares a local variable a look at the rest of its file."""
        self.within = within
        self.project = project
        self.text = text
        self.renamed = renamed
        self._like = like
        self._bindings: dict[SourceFile, Bindings] = {}
        self._exports: dict[Module, Occurrence | Unknown] = {}
        self._shared: dict[tuple[SourceFile, str], Occurrence | Unknown] = {}

    @cached_property
    def files(self) -> list[SourceFile]:
        found = [*(each.file for each in self.renamed), *self.project.files_with(self.text, self._like)]
        return list(dict.fromkeys(found))

    def occurrences(self, file: SourceFile) -> list[Occurrence]:
        renamed = (each for each in self.renamed if each.file is file and self.within.holds(each.span))
        return [*file.occurrences(self.text, self.within), *renamed]

    def around(self, declaration: Occurrence) -> "Name":
        """As far as a declaration's function can see it, if the declaration is that function's own."""
        functions = [each for each in declaration.syntax.scopes if each.kind in ("function", "closed")]
        home = declaration.syntax.home
        if not (functions and home and functions[-1].span.holds(home.span)) or declaration.declares_a_member:
            return self
        near = Name(self.project, self.text, declaration.file, self.renamed, functions[-1].span)
        is_shared = declaration.syntax.declares == "assign" or any(
            each.has("global") or each.has("nonlocal") for each in near.occurrences(declaration.file)
        )
        return self if is_shared else near

    def bindings(self, file: SourceFile) -> Bindings:
        if file not in self._bindings:
            self._bindings[file] = Bindings(self.occurrences(file), file.language)
        return self._bindings[file]

    def definition(self, occurrence: Occurrence, hops: int = _MOST_HOPS) -> Occurrence | Unknown:
        """Of a variable, a function or a type."""
        is_imported = occurrence.role is Role.IMPORTED
        declaration = occurrence if is_imported else self.bindings(occurrence.file).declaration_of(occurrence)
        if declaration and (is_imported or declaration.has("import")):
            return self.exported(module_of(declaration), hops)
        if declaration and declaration.has("prototype") and not declaration.has("private"):
            beside = self.bindings(occurrence.file).beside(declaration)
            declaration = next((each for each in beside if not each.has("prototype")), None)
        if declaration:
            return declaration
        if occurrence.has("private"):
            return Unknown.UNDECLARED
        place = occurrence.file, occurrence.syntax.space
        if place not in self._shared:
            self._shared[place] = self._from_other_files(*place)
        return self._shared[place]

    def exported(self, module: Module, hops: int = _MOST_HOPS) -> Occurrence | Unknown:
        if not hops:
            return Unknown.AMBIGUOUS
        if module not in self._exports:
            self._exports[module] = self._exported(module, hops)
        return self._exports[module]

    def _exported(self, module: Module, hops: int) -> Occurrence | Unknown:
        names_files = module.importer.language.imports_name_files
        if names_files:  # its folders need not spell the rest of the name
            files = [file for file in self.files if Path(file.key).stem == self.text]
            files = [file for file in files if module.name.encode() in file.source]
        else:
            files = [file for file in self.files if file is not module.importer and module.is_file(file)]
        if len(files) > 1 and not module.importer.language.modules_are_folders:
            folders = Path(module.importer.key).parents
            files = [file for file in files if Path(file.key).parent in folders] or files
        found = [each for file in files for each in self.bindings(file).top_level[:1]]
        if len(found) == 1:
            return self.definition(found[0], hops - 1)
        if found:
            return Unknown.AMBIGUOUS
        reached = self._definitions_in([file for file in self.files if module.may_lead_to(file)])
        if not reached or names_files:
            return Unknown.FOREIGN
        has_aliases = any(each.has("export.alias") for file in self.files for each in self.occurrences(file))
        return reached[0] if len(reached) == 1 and not has_aliases else Unknown.AMBIGUOUS

    def _definitions_in(self, files: list[SourceFile], space: str | None = None) -> list[Occurrence]:
        """One for each file that shares a top-level name of this spelling."""
        found = []
        for file in files:
            for each in self.bindings(file).top_level:
                is_hidden = each.has("private") and not file.key.endswith(_HEADERS)
                is_own = not (each.has("import") or each.has("import.module") or each.has("prototype"))
                if is_own and not is_hidden and space in (None, each.syntax.space):
                    found.append(each)
                    break
        return found

    def _from_other_files(self, file: SourceFile, space: str) -> Occurrence | Unknown:
        for module in wildcards(file):
            if isinstance(found := self.exported(module), Occurrence):
                return found
        reach = file.language.reach
        if reach == "imports":
            return Unknown.UNDECLARED
        folder = Path(file.key).parent
        others = [each for each in self.files if reach == "project" or Path(each.key).parent == folder]
        definitions = self._definitions_in(others, space)
        if len(definitions) > 1:
            return Unknown.AMBIGUOUS
        return definitions[0] if definitions else Unknown.UNDECLARED
