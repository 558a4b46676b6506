"""What differs between languages, read from languages.toml and queries/."""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from lsp_ai.text import parsing
from lsp_ai.text.documents import Document

if TYPE_CHECKING:
    from tree_sitter import Query

_HERE = Path(__file__).parent


@dataclass(frozen=True, eq=False)
class Language:
    name: str
    queries: Sequence[str]
    reach: Literal["imports", "folder", "project"] = "imports"  # how other files see a top-level name
    class_names: Literal["never", "body", "methods"] = "never"  # where a member needs no owner
    redeclares: bool = False  # a second declaration in one scope is another variable
    repeats_definitions: bool = False  # of one function, as for a property's setter
    has_overloads: bool = False
    has_named_arguments: bool = False
    has_separate_methods: bool = False  # a field and a method may share a name
    keys_are_members: bool = False
    modules_are_paths: bool = False
    modules_are_folders: bool = False
    imports_name_files: bool = False  # the last part of an import is a file's name
    package_file: str = ""  # a folder with it is inside a package, so no module's name starts there
    index_files: Sequence[str] = ()  # they stand for their folder
    constructors: Sequence[str] = ()
    receiver: str = ""  # that a method must write before its own members
    import_words: Sequence[str] = ()  # one of them is in every import
    has_bare_import_lists: bool = False  # with no braces
    listed_import: str = ""  # of one `item` of a `module`
    module_import: str = ""
    first_import: str = ""  # if a statement that stands alone needs more than one in a list does
    builtins: frozenset[str] = frozenset()
    library_members: frozenset[str] = frozenset()  # so common that an unknown owner may be a library's

    @cached_property
    def query(self) -> "Query":
        from tree_sitter import Query

        texts = [(_HERE / "queries" / f"{name}.scm").read_text(encoding="utf-8") for name in self.queries]
        return Query(parsing.grammar(self.name), "\n".join([*texts, "(ERROR) @error"]))

    @cached_property
    def keywords(self) -> frozenset[str]:
        grammar = parsing.grammar(self.name)
        kinds = range(grammar.node_kind_count)
        unnamed = [
            kind for kind in kinds if grammar.node_kind_is_visible(kind) and not grammar.node_kind_is_named(kind)
        ]
        return frozenset(word for kind in unnamed if (word := grammar.node_kind_for_id(kind) or "").isalpha())


@cache
def _languages() -> dict[str, Language]:
    tables = tomllib.loads((_HERE / "languages.toml").read_text(encoding="utf-8"))
    languages = {}
    for name, own in tables.items():
        table: dict[str, Any] = tables.get(own.pop("like", ""), {}) | own
        for key in ("builtins", "library_members"):
            table[key] = frozenset(table.get(key, "").split())
        languages[name] = Language(name, **table)
    return languages


def named(name: str) -> Language:
    return _languages()[name]


def of(document: Document) -> Language | None:
    return _languages().get(parsing.grammar_name(document.language, document.key) or "")
