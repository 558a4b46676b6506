"""Whose member a name is, as far as receivers, annotations, constructors and imports tell."""

import re

from lsp_ai.symbols.files import Occurrence, SourceFile
from lsp_ai.symbols.modules import Module
from lsp_ai.symbols.names import Name, Unknown, module_of
from lsp_ai.symbols.occurrences import Role, Scope, Span
from lsp_ai.symbols.project import Project

Owner = Occurrence | Module | Unknown  # the first is a type's definition

_RECEIVERS = frozenset({"self", "Self", "this", "$this", "cls", "static", "(*this)"})
_SUPER = re.compile(r"super(?:\(.*\))?|parent")
_PATH = re.compile(rb"\$?\w+(?:(?:\.|::|->)\w+)*")
_CONSTRUCTION = re.compile(rb"\(?(?:new )?(\w+(?:\.\w+)*)\([^()]*\)\)?")
_LITERAL_STARTS = tuple("\"'[`")
_WRAPPERS = frozenset(
    {"Optional", "Final", "ClassVar", "Type", "type", "typing", "t", "None", "null", "undefined"}
    | {"Box", "Rc", "Arc", "Pin", "NonNull", "mut", "dyn", "impl", "unique_ptr", "shared_ptr", "std"}
    | {"const", "struct", "class", "extends", "implements", "public", "private", "protected", "final"}
)
_ANY_TYPE = frozenset({"Any", "any", "object", "Object", "unknown", "auto", "var", "interface", "mixed"})
_MOST_STEPS = 6


class Owners:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._names: dict[str, Name] = {}
        self._lineages: dict[Occurrence, list[Occurrence]] = {}

    def name(self, text: str, like: SourceFile) -> Name:
        if text not in self._names:
            self._names[text] = Name(self._project, text, like)
        return self._names[text]

    def of(self, member: Occurrence, steps: int = _MOST_STEPS) -> Owner:
        """UNDECLARED if nothing is known of it, and AMBIGUOUS if it comes from a library but may be ours."""
        file = member.file
        related = member.syntax.related
        if "owner.type" in related:
            return self._type(file, related["owner.type"], steps)
        owner = related.get("owner")
        text = member.related_text("owner")
        if not owner and member.role is Role.MEMBER and not member.declares_a_member:
            return Unknown.UNDECLARED
        if not owner or owner == member.span or text in _RECEIVERS:
            return self.class_of(file, member.enclosing_class, steps)
        if (_SUPER.fullmatch(text) and file.source[owner.end : owner.end + 2] != b"::") or text == "parent":
            own = self.class_of(file, member.enclosing_class, steps)
            bases = self.lineage(own)[1:] if isinstance(own, Occurrence) else []
            return bases[0] if bases else Unknown.FOREIGN
        if text.startswith(_LITERAL_STARTS):
            return Unknown.FOREIGN
        if _PATH.fullmatch(file.source, *owner):
            return self._value(file.at(file.words(owner)[-1]), steps) if file.words(owner) else Unknown.UNDECLARED
        if call := _CONSTRUCTION.fullmatch(file.source, *owner):
            return self._type(file, Span(*call.span(1)), steps)
        return Unknown.UNDECLARED

    def class_of(self, file: SourceFile, scope: Scope | None, steps: int = _MOST_STEPS) -> Owner:
        if scope and scope.name:
            return self._type(file, scope.name, steps)
        if scope and scope.bases:  # it has no name
            return self._type(file, scope.bases[0], steps)
        return Unknown.UNDECLARED

    def lineage(self, definition: Occurrence) -> list[Occurrence]:
        """A type, and those of the workspace that it inherits from."""
        if definition not in self._lineages:
            found = self._lineages[definition] = [definition]
            for scope in definition.syntax.scopes[:1]:
                for base in self.bases(definition.file, scope):
                    found += [each for each in self.lineage(base) if each not in found]
        return self._lineages[definition]

    def bases(self, file: SourceFile, scope: Scope) -> list[Occurrence]:
        words = [word for span in scope.bases for word in file.words(span) if not _is_an_argument(file, span, word)]
        found = [self._value(file.at(word), _MOST_STEPS) for word in words if file.text(word) not in _WRAPPERS]
        return [each for each in found if isinstance(each, Occurrence)]

    def _type(self, file: SourceFile, span: Span, steps: int) -> Owner:
        """What an annotation names, or a constructor makes."""
        words = [word for word in file.words(span) if file.source[word.start - 1 : word.start] != b"'"]
        words = [word for word in words if not self._is_the_librarys(file, word, _WRAPPERS, steps)]
        if not words or self._is_the_librarys(file, words[0], _ANY_TYPE, steps):
            return Unknown.UNDECLARED
        if file.text(words[0]) in _RECEIVERS:
            return self.class_of(file, file.at(words[0]).enclosing_class, steps - 1) if steps else Unknown.UNDECLARED
        path = _PATH.match(file.source, words[0].start, span.end)
        last = [word for word in words if not path or word.end <= path.end()][-1]
        found = self._value(file.at(last), steps)
        has_more = last != words[-1]
        if b"|" in file.source[span.start : span.end] and has_more:
            return Unknown.UNDECLARED
        if isinstance(found, Occurrence) or found is Unknown.UNDECLARED:
            return found
        is_a_call = file.source[span.end : span.end + 1] == b"("
        may_give_ours = has_more or (is_a_call and not file.text(last)[0].isupper())
        return Unknown.AMBIGUOUS if may_give_ours else Unknown.FOREIGN

    def _is_the_librarys(self, file: SourceFile, word: Span, names: frozenset[str], steps: int) -> bool:
        """A project may have a `Box` or an `Object` of its own."""
        text = file.text(word)
        if text not in names:
            return False
        may_be_own = text[0].isupper() and text != "None" and steps > 0
        return not (may_be_own and isinstance(self._value(file.at(word), steps - 1), Occurrence))

    def _value(self, occurrence: Occurrence, steps: int) -> Owner:
        if not steps:
            return Unknown.UNDECLARED
        name = self.name(occurrence.text, occurrence.file)
        if occurrence.role is Role.MEMBER:
            return self._member_value(name, self.of(occurrence, steps - 1), steps)
        declaration = name.bindings(occurrence.file).declaration_of(occurrence)
        if declaration and declaration.has("import.module"):
            return module_of(declaration)
        if declaration and declaration.syntax.declares == "import":
            own_name = declaration.related_text("imported") or occurrence.text
            return self._member_value(self.name(own_name, occurrence.file), module_of(declaration), steps)
        is_a_path = occurrence.file.source.startswith(b"::", occurrence.span.end) and occurrence.text.islower()
        if is_a_path:
            return Module(f"self.{occurrence.text}" if declaration else occurrence.text, occurrence.file)
        if declaration:
            return self._declared(name.bindings(occurrence.file).beside(declaration), declaration, steps)
        if occurrence.text in occurrence.file.language.builtins:
            return Unknown.FOREIGN
        found = name.definition(occurrence) if occurrence.role is Role.VARIABLE else Unknown.UNDECLARED
        if isinstance(found, Occurrence):
            return self._declared([found], found, steps)
        is_a_type = occurrence.text[0].isupper() and occurrence.file.language.reach != "imports"
        return Unknown.FOREIGN if is_a_type else Unknown.UNDECLARED

    def _member_value(self, name: Name, owner: Owner, steps: int) -> Owner:
        if isinstance(owner, Module):
            found = name.exported(owner)
            is_the_module = isinstance(found, Occurrence) and owner.joined(name.text).is_file(found.file)
            if isinstance(found, Occurrence) and not (is_the_module and name.text.islower()):
                return self._declared([found], found, steps)
            return owner.joined(name.text)
        if not isinstance(owner, Occurrence):
            return Unknown.AMBIGUOUS if owner is Unknown.FOREIGN else owner
        for each in self.lineage(owner):
            body = each.syntax.scopes[0].span
            fields = [field for field in name.occurrences(each.file) if field.declares_a_member]
            if fields := [field for field in fields if body.holds(field.span)]:
                return self._declared(fields, fields[0], steps)
        return Unknown.UNDECLARED

    def _declared(self, all_of_it: list[Occurrence], declaration: Occurrence, steps: int) -> Owner:
        """The type that it is, or has. Declarations that disagree leave it unknown."""
        if declaration.has("class") and declaration.syntax.declares:
            return declaration
        if declaration.file.language.redeclares:
            all_of_it = [declaration]
        found = set[Owner]()
        for each in all_of_it:
            if span := each.syntax.related.get("type"):
                found.add(self._type(each.file, span, steps - 1))
            elif "literal" in each.syntax.related:
                found.add(Unknown.FOREIGN)
        return found.pop() if len(found) == 1 else Unknown.UNDECLARED


def _is_an_argument(file: SourceFile, span: Span, word: Span) -> bool:
    """As `T` is in `Base[T]` and `Base<T>`, and `Meta` in `metaclass=Meta`."""
    before = file.source[span.start : word.start]
    depth = before.count(b"[") + before.count(b"<") - before.count(b"]") - before.count(b">")
    return depth > 0 or before.endswith(b"=")
