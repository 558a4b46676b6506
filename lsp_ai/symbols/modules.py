"""Which file an import means, going by paths alone."""

import os
import re
import sys
from pathlib import Path
from typing import NamedTuple

from lsp_ai.symbols.files import SourceFile
from lsp_ai.symbols.languages import Language
from lsp_ai.text.strings import common_prefix_length

_SEPARATOR = re.compile(r"::|[./\\]")
_PATH_ALIAS = re.compile(r"(?:[@~#]|\$lib|src)/")
_ENDING = re.compile(r"\.[cm]?[jt]sx?$")
_IMPORT_WITH_ENDING = re.compile(rb"""from ["']\.[^\n]*(\.[jt]s)["']""")
_OWN_ROOTS = ("crate", "self", "super")


def parts_of(path: Path, language: Language) -> tuple[str, ...]:
    """As a module's name."""
    if language.modules_are_folders or path.stem in language.index_files:
        return path.parent.parts
    return (*path.parent.parts, path.stem)


class Module(NamedTuple):
    name: str  # as it is written
    importer: SourceFile

    def joined(self, name: str) -> "Module":
        return Module(self.name + name if self.name.endswith(".") else f"{self.name}.{name}", self.importer)

    @property
    def _words(self) -> tuple[str, ...]:
        if self.importer.language.modules_are_paths or self.importer.language.modules_are_folders:
            return tuple(_ENDING.sub("", self.name).split("/"))
        return tuple(word for word in _SEPARATOR.split(self.name) if word)

    @property
    def target(self) -> tuple[str, ...] | None:
        """All parts of its path, if its name is relative."""
        path = Path(self.importer.key)
        language = self.importer.language
        words = self._words
        if language.modules_are_paths and self.name.startswith("."):
            parts = Path(os.path.normpath(path.parent.joinpath(*words))).parts
            return parts[:-1] if parts[-1] in language.index_files else parts
        if dots := len(self.name) - len(self.name.lstrip(".")):
            return (*path.parts[:-dots], *words)
        if words and words[0] in ("self", "super") and not language.package_file:
            own = parts_of(path, language)
            return (*own[: len(own) - words.count("super")], *(each for each in words if each not in _OWN_ROOTS))
        return None

    def is_file(self, file: SourceFile) -> bool:
        path = Path(file.key)
        language = self.importer.language
        parts = parts_of(path, language)
        words = self._words
        if self.target:
            return parts == self.target
        if language.modules_are_paths:
            return bool(_PATH_ALIAS.match(self.name)) and parts[1 - len(words) :] == words[1:]
        if language.modules_are_folders:
            shared = 1 if "." in words[0] else 2  # the standard library's paths have no host
            return len(words) >= shared and parts[-shared:] == words[-shared:]
        if words == ("crate",):
            return path.stem in ("lib", "main") and Path(self.importer.key).is_relative_to(path.parent)
        words = words[1:] if words[:1] == ("crate",) else words
        if parts[-len(words) :] != words:
            return False
        return not (language.package_file and Path(*parts[: -len(words)], language.package_file).exists())

    def written_in(self, other: SourceFile) -> str | None:
        """As another file must name it."""
        if not self.target:
            return self.name
        if other.language.modules_are_paths:
            return _relative_path(Path(self.importer.key).parent / self.name, other)
        return _dotted(self.target, other, is_relative=True) if other.language.package_file else None

    def may_lead_to(self, file: SourceFile) -> bool:
        """Whether it is of the file's own project, and so may pass the file's names on."""
        if self.importer.language.modules_are_folders or not self._words:
            return bool(self.target)
        if self.target or self._words[0] in _OWN_ROOTS or _PATH_ALIAS.match(self.name):
            return True
        folders = Path(file.key).parents
        package_file = self.importer.language.package_file
        return any(
            folder.name.replace("-", "_") == self._words[0] and not (folder.parent / package_file).is_file()
            for folder in folders
            if not package_file or (folder / package_file).exists()
        )


def name_for(file: SourceFile, importer: SourceFile) -> str | None:
    """By which one file can import another."""
    language = importer.language
    parts = parts_of(Path(file.key), language)
    if language.modules_are_paths:
        ending = _IMPORT_WITH_ENDING.search(importer.source)
        return _relative_path(Path(file.key).with_suffix(ending[1].decode()) if ending else Path(*parts), importer)
    return _dotted(parts, importer, is_relative=b"\nfrom ." in importer.source) if language.package_file else None


def is_standard(name: str) -> bool:
    """Only an aid to sorting, so Python's list serves for Go's short names too."""
    return name.partition(".")[0] in sys.stdlib_module_names or name.startswith(("std::", "java.", "node:"))


def _relative_path(target: Path, importer: SourceFile) -> str | None:
    folder = Path(importer.key).parent
    if target.anchor != folder.anchor:
        return None
    path = Path(os.path.relpath(target, folder)).as_posix()
    return path if path.startswith(".") else f"./{path}"


def _dotted(target: tuple[str, ...], importer: SourceFile, *, is_relative: bool) -> str | None:
    """Relative only inside one package."""
    package_file = importer.language.package_file
    root = len(target) - 1
    while root > 1 and Path(*target[:root], package_file).exists():
        root -= 1
    folder = Path(importer.key).parent.parts
    shared = common_prefix_length(folder, target)
    if is_relative and shared > root:
        return "." * (len(folder) - shared + 1) + ".".join(target[shared:])
    is_in_reach = root < len(target) - 1 or folder == target[:root] or Path(*target, package_file).exists()
    return ".".join(target[root:]) if is_in_reach and all(map(str.isidentifier, target[root:])) else None
