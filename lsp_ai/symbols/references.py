"""The uses of one variable, function, type or member, and how sure we are of each."""

from collections.abc import Iterator
from enum import IntEnum
from functools import cached_property

from lsp_ai.symbols.files import Occurrence, SourceFile
from lsp_ai.symbols.modules import Module
from lsp_ai.symbols.names import Name, Unknown
from lsp_ai.symbols.occurrences import Role
from lsp_ai.symbols.owners import Owners
from lsp_ai.text.spellings import parts_of

_MOST_FILES_FOR_A_GUESS = 40  # a member's name that is in more is too common to go by
_QUOTES = (b'""', b"''")


class Certainty(IntEnum):
    OTHER = 0  # it is something else of that name
    UNSURE = 1
    LIKELY = 2  # enough to offer where the user sees it, but not to change unseen
    SURE = 3


class References:
    def __init__(self, name: Name, owners: Owners, declaration: Occurrence) -> None:
        self.name = name.around(declaration)
        self.declaration = declaration
        self._owners = owners

    @property
    def is_local(self) -> bool:
        """No other file can mean it."""
        declaration = self.declaration
        if declaration.declares_a_member:
            return False
        is_top_level = declaration in self.name.bindings(declaration.file).top_level
        is_imported = declaration.has("import") or declaration.has("import.module")
        return (
            not is_top_level or is_imported or (declaration.has("private") and not declaration.file.key.endswith(".h"))
        )

    def files(self) -> Iterator[SourceFile]:
        """Its own first. The others are looked for only when they are wanted."""
        yield self.declaration.file
        if not self.is_local:
            self.name.project.has_sought_uses = True
            yield from (each for each in self.name.files if each is not self.declaration.file)

    def certainty(self, occurrence: Occurrence) -> Certainty:
        if not self.name.within.holds(occurrence.span):
            return Certainty.OTHER
        if occurrence.role in (Role.STRING, Role.COMMENT, Role.OTHER):
            return Certainty.UNSURE if self._may_name_it(occurrence) else Certainty.OTHER
        found = self._of_member(occurrence) if self.declaration.declares_a_member else self._of_variable(occurrence)
        return min(found, Certainty.UNSURE) if occurrence.syntax.is_broken else found

    def _may_name_it(self, occurrence: Occurrence) -> bool:
        """As the string of a `getattr` does, or the key of an object of its type."""
        start, end = occurrence.span
        source = occurrence.file.source
        if occurrence.role is Role.OTHER:
            return self.declaration.declares_a_member and occurrence.file.language.keys_are_members
        is_alone = source[start - 1 : start] + source[end : end + 1] in _QUOTES or source[start - 2 : start] == b" :"
        ends_a_path = source[start - 1 : start] == b"." and source[end : end + 1] in (b'"', b"'")
        return occurrence.role is Role.STRING and not self.is_local and (is_alone or ends_a_path)

    # Variables, functions and types.

    def _of_variable(self, occurrence: Occurrence) -> Certainty:
        if occurrence.role is Role.KEYWORD:
            return Certainty.OTHER
        if self.is_local:
            found = self.name.bindings(occurrence.file).declaration_of(occurrence)
            return Certainty.SURE if found is self._target else Certainty.OTHER
        if occurrence.role is not Role.MEMBER:
            definition = self.name.definition(occurrence)
        elif occurrence.declares_a_member:
            return Certainty.OTHER
        elif isinstance(owner := self._owners.of(occurrence), Module):
            definition = self.name.exported(owner)
        else:
            return Certainty.OTHER
        if definition is Unknown.AMBIGUOUS:
            return Certainty.UNSURE
        return Certainty.SURE if definition is self._target else Certainty.OTHER

    @cached_property
    def _target(self) -> Occurrence | Unknown | None:
        if self.is_local:
            return self.name.bindings(self.declaration.file).declaration_of(self.declaration)
        return self.name.definition(self.declaration)

    # Members.

    @cached_property
    def owner(self) -> Occurrence | None:
        found = self._owners.of(self.declaration) if self.declaration.declares_a_member else None
        return found if isinstance(found, Occurrence) else None

    @cached_property
    def _roots(self) -> set[Occurrence]:
        """Its type, and those above that have the member too."""
        lineage = self._lineage(self.declaration, self.owner) if self.owner else []
        return {*lineage[:1], *filter(self._declares_it, lineage)}

    def _lineage(self, member: Occurrence, owner: Occurrence) -> list[Occurrence]:
        """With the trait, where the member's own block implements one."""
        scope = member.enclosing_class
        traits = self._owners.bases(member.file, scope) if scope and member.declares_a_member else []
        return [*self._owners.lineage(owner), *traits]

    def _declares_it(self, owner: Occurrence) -> bool:
        return any(
            each.declares_a_member and self._is_of_its_kind(each) and self._owners.of(each) is owner
            for each in self.name.occurrences(owner.file)
        )

    def _is_of_its_kind(self, occurrence: Occurrence) -> bool:
        if not occurrence.file.language.has_separate_methods:
            return True
        is_path = occurrence.file.source.endswith(b"::", 0, occurrence.span.start) and not occurrence.is_called
        return is_path or occurrence.is_called == self.declaration.is_called

    def _of_member(self, occurrence: Occurrence) -> Certainty:
        if not self._is_of_its_kind(occurrence) or occurrence.role is Role.IMPORTED:
            return Certainty.OTHER
        if occurrence.role is Role.KEYWORD:
            return self._of_keyword(occurrence)
        if occurrence.has("shorthand") and not self._has_an_owner(occurrence):
            return Certainty.UNSURE if occurrence.file.language.keys_are_members else Certainty.OTHER
        if occurrence.role is Role.VARIABLE and not occurrence.has("shorthand"):
            declaration = self.name.bindings(occurrence.file).declaration_of(occurrence)
            may_be_inherited = occurrence.file.language.class_names == "methods" and occurrence.enclosing_class
            if not (declaration.declares_a_member if declaration else may_be_inherited):
                return Certainty.OTHER
            owner = self._owners.of(declaration or occurrence)
            return Certainty.SURE if self._inherits(occurrence, owner) else Certainty.OTHER
        owner = self._owners.of(occurrence)
        if self._inherits(occurrence, owner):
            return Certainty.SURE
        if isinstance(owner, Module) or owner is Unknown.FOREIGN:
            return Certainty.OTHER
        if isinstance(owner, Occurrence) and any(map(self._declares_it, self._owners.lineage(owner))):
            return Certainty.OTHER
        if occurrence.declares_a_member:
            return Certainty.OTHER if isinstance(owner, Occurrence) else Certainty.UNSURE
        if owner is Unknown.AMBIGUOUS or occurrence.has("key"):
            return Certainty.UNSURE
        return self._guess(occurrence)

    def _has_an_owner(self, shorthand: Occurrence) -> bool:
        """Where any key may be a member, a mere guess at its owner does not count."""
        is_told = not shorthand.syntax.related.keys().isdisjoint(("owner", "owner.type"))
        may_guess = not shorthand.file.language.keys_are_members
        return is_told and (may_guess or self._owners.of(shorthand) is not Unknown.UNDECLARED)

    def _inherits(self, member: Occurrence, owner: object) -> bool:
        return isinstance(owner, Occurrence) and not self._roots.isdisjoint(self._lineage(member, owner))

    def _of_keyword(self, keyword: Occurrence) -> Certainty:
        """The fields of a record are its constructor's parameters."""
        owner = self.owner
        if not owner or self.declaration.role is not Role.VARIABLE or self.declaration.is_called:
            return Certainty.OTHER
        has_constructor = any(
            owner.syntax.scopes[0].span.holds(span)
            for name in owner.file.language.constructors
            for span in owner.file.spans_of(name)
        )
        is_its_constructor = keyword.related_text("callee").rpartition(".")[2] == owner.text
        return Certainty.SURE if is_its_constructor and not has_constructor else Certainty.OTHER

    def _guess(self, member: Occurrence) -> Certainty:
        """Nothing tells the type of its owner."""
        if not self.owner or self.name.text in member.file.language.library_members or self._has_rivals:
            return Certainty.UNSURE
        is_named_after_it = not set(parts_of(member.related_text("owner"))[-2:]).isdisjoint(parts_of(self.owner.text))
        is_beside_it = member.file is self.declaration.file
        if is_named_after_it or (is_beside_it and member.is_called):
            return Certainty.SURE
        if len(parts_of(self.name.text)) == 1:  # any library may have that word
            return Certainty.LIKELY if is_beside_it else Certainty.UNSURE
        return Certainty.SURE if member.is_called and member.file.spans_of(self.owner.text) else Certainty.LIKELY

    @cached_property
    def _has_rivals(self) -> bool:
        """Whether something else in the workspace has a member of this name."""
        files = self.name.files
        if len(files) > _MOST_FILES_FOR_A_GUESS or (self.name.text.startswith("__") and self.name.text.endswith("__")):
            return True
        for each in (each for file in files for each in self.name.occurrences(file)):
            is_key = each.role is Role.OTHER or each.has("shorthand") or each.has("key")
            if is_key and each.file.language.keys_are_members and not each.syntax.declares:
                return True
            if (
                each.declares_a_member
                and self._is_of_its_kind(each)
                and not self._inherits(each, self._owners.of(each))
            ):
                return True
        return False
