"""Which declaration each occurrence of one name means, inside one file."""

from collections import defaultdict
from collections.abc import Iterable

from lsp_ai.symbols.files import Occurrence
from lsp_ai.symbols.languages import Language
from lsp_ai.symbols.occurrences import MODULE, Role, Scope


class Bindings:
    def __init__(self, occurrences: Iterable[Occurrence], language: Language) -> None:
        self._language = language
        self._declarations: dict[Scope, list[Occurrence]] = defaultdict(list)
        self._homes: dict[Occurrence, Scope] = {}
        occurrences = sorted(occurrences, key=lambda each: each.span)
        self._global = {_function_of(each) for each in occurrences if each.has("global")}
        self._nonlocal = {_function_of(each) for each in occurrences if each.has("nonlocal")}
        for each in occurrences:
            if home := self._home(each):
                self._declarations[home].append(each)
                self._homes[each] = home

    def _home(self, occurrence: Occurrence) -> Scope | None:
        syntax = occurrence.syntax
        if syntax.declares == "field":
            return syntax.home if self._language.class_names == "methods" and "owner" not in syntax.related else None
        if syntax.home in self._nonlocal:
            return None
        known = self.visible_at(occurrence) if syntax.declares in ("assign", "global") else None
        if known and (syntax.declares == "global" or known.syntax.declares != "outer"):
            return None
        return MODULE if syntax.home in self._global else syntax.home

    @property
    def top_level(self) -> list[Occurrence]:
        return self._declarations[MODULE]

    def beside(self, declaration: Occurrence) -> list[Occurrence]:
        """All declarations of its scope and namespace."""
        in_scope = self._declarations[self._homes[declaration]] if declaration in self._homes else [declaration]
        return [each for each in in_scope if _share_a_space(each, declaration)]

    def declaration_of(self, occurrence: Occurrence) -> Occurrence | None:
        """The first, where a variable has several."""
        if occurrence in self._homes:
            is_its_own = self._language.redeclares and occurrence.syntax.declares == "after"
            return occurrence if is_its_own else self.beside(occurrence)[0]
        return self.visible_at(occurrence) if occurrence.role is Role.VARIABLE else None

    def visible_at(self, place: Occurrence) -> Occurrence | None:
        """What this name would mean there, whatever stands there now."""
        sees_variables = True
        for depth, scope in enumerate(place.syntax.scopes):
            if scope in self._global:
                return next((each for each in self.top_level if _share_a_space(each, place)), None)
            found = [
                each
                for each in self._declarations.get(scope, ())
                if _share_a_space(each, place)
                and self._is_in_reach(each, place, scope, depth)
                and (sees_variables or not each.has("private"))
            ]
            if found:
                return found[-1] if self._language.redeclares and found[-1].syntax.declares == "after" else found[0]
            if scope.kind == "closed" and scope not in self._nonlocal:
                sees_variables = False
        return None

    def _is_in_reach(self, declaration: Occurrence, place: Occurrence, scope: Scope, depth: int) -> bool:
        if declaration.declares_a_member:
            where = self._language.class_names
            return where == "methods" or (where == "body" and not depth)
        is_hoisted = scope is MODULE and not self._language.redeclares
        return is_hoisted or declaration.syntax.visible_from <= place.span.start


def _function_of(occurrence: Occurrence) -> Scope:
    return next(each for each in occurrence.syntax.scopes if each.kind != "block")


def _share_a_space(declaration: Occurrence, other: Occurrence) -> bool:
    """An import brings a name in whichever namespace it has."""
    is_imported = declaration.syntax.declares == "import" and other.syntax.space != "space.variable"
    return is_imported or declaration.syntax.space == other.syntax.space
