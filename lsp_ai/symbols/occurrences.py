"""One place where a name stands, and what the language's query says of it. Offsets count bytes."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple


class Span(NamedTuple):
    start: int
    end: int

    def holds(self, other: "Span") -> bool:
        return self.start <= other.start and other.end <= self.end

    @property
    def size(self) -> int:
        return self.end - self.start


Match = Mapping[str, list[Span]]  # by the name of each capture


class Scope(NamedTuple):
    span: Span
    kind: str  # module, block, function, closed or class
    name: Span | None = None
    bases: tuple[Span, ...] = ()


MODULE = Scope(Span(0, 2**62), "module")


class Role(Enum):
    VARIABLE = auto()  # or a function, or a type
    MEMBER = auto()
    IMPORTED = auto()  # under another name
    KEYWORD = auto()
    OTHER = auto()
    STRING = auto()
    COMMENT = auto()


@dataclass(frozen=True, eq=False, slots=True)
class Syntax:
    role: Role
    scopes: tuple[Scope, ...]  # that it sees, the nearest first
    captures: frozenset[str]  # of the name itself, and of the regions around it
    related: Mapping[str, Span]  # the other captures of the name's own matches
    declares: str | None = None  # variable, import, field, or what follows `declare.` in its region's name
    home: Scope | None = None  # where it is declared
    visible_from: int = 0
    space: str = ""
    is_broken: bool = False  # an error around it may have hidden its scopes


_NAMES = frozenset({"name", "shorthand", "member", "field", "keyword", "other", "import.module"})
_IMPORTS = frozenset({"import", "alias", "import.module"})
_USE_REGIONS = ("value", "outside")
_FLAG_REGIONS = frozenset({"private", "prototype", "tokens", "quoted", "template", "text", "comment"})
_WEAK_DECLARATIONS = ("declare.global", "declare.assign")
_OWNER_BEFORE = re.compile(rb"(\w*)(?:(?<!\.)\.|->|::)\s*\Z")
_KEY_AFTER = re.compile(rb"\s*(?::(?!:)|=(?![=>]))")
_DOC_TYPE = re.compile(rb"(?:@\w+ +\{[^}]{0,200}|\{@link )(?<![.'\"])\Z")
_NEAR_BYTES = 80


def _scopes(span: Span, matches: list[Match]) -> list[Scope]:
    classes: dict[Span, Scope] = {}
    others: dict[Span, Scope] = {}
    for match in matches:
        for capture in (each for each in match if each.startswith("scope") and match[each][0].holds(span)):
            kind = capture.partition(".")[2] or "block"
            names = match.get("class" if kind == "class" else "function")
            scope = Scope(match[capture][0], kind, names[0] if names else None, tuple(match.get("bases", ())))
            found = classes if kind == "class" else others
            found[scope.span] = max(found.get(scope.span, scope), scope, key=_precedence)
    kept = (each for each in classes.values() if each.span not in others or others[each.span].kind != "none")
    around = sorted([*others.values(), *kept], key=lambda each: each.span.size)
    unseen = set()
    for region in (each for match in matches for each in match.get("outside", ()) if each.holds(span)):
        unseen.add(next((each for each in around if each.span.holds(region) and each.span != region), None))
    return [*(each for each in around if each.kind != "none" and each not in unseen), MODULE]


def _precedence(scope: Scope) -> tuple[bool, bool, bool, int]:
    """Among the patterns that match one node."""
    return scope.kind == "none", scope.kind != "block", bool(scope.name), len(scope.bases)


def _declaring_region(span: Span, matches: list[Match]) -> tuple[str, Span] | None:
    """Its name, and the statement that it belongs to."""
    regions = [
        (region.size, capture not in _USE_REGIONS, capture in _WEAK_DECLARATIONS, capture, statement)
        for match in matches
        for capture, spans in match.items()
        if capture.startswith("declare") or capture in _USE_REGIONS
        for region in spans
        if region.holds(span)
        for statement in match.get("statement", [region])
    ]
    if not regions:
        return None
    *_, capture, statement = min(regions)
    return None if capture in _USE_REGIONS else (capture.partition(".")[2] or "variable", statement)


def _home(declares: str, scopes: list[Scope]) -> Scope:
    if declares == "global":
        return MODULE
    if declares == "outer":
        return scopes[1] if len(scopes) > 1 else MODULE
    if declares == "block":
        return next((each for each in scopes if each.kind == "block"), scopes[0])
    if declares == "function":
        return next(each for each in scopes if each.kind != "block")
    return scopes[0]


def _role_in_string(span: Span, captures: Iterable[str], source: bytes) -> Role:
    if "comment" in captures:
        line_start = source.rfind(b"\n", 0, span.start) + 1
        is_a_type = source[span.start : span.start + 1].isupper() and _DOC_TYPE.search(source, line_start, span.start)
        return Role.VARIABLE if is_a_type else Role.COMMENT
    is_in_braces = source[span.start - 1 : span.start] == b"{" and source[span.end : span.end + 1] in (b"}", b":")
    is_escaped = source[max(0, span.start - 2) : span.start] == b"{{"
    is_placeholder = "template" in captures and is_in_braces and not is_escaped
    is_quoted_name = "quoted" in captures and "text" not in captures and source[span.start - 1 : span.start] != b"."
    return Role.VARIABLE if is_placeholder or is_quoted_name else Role.STRING


def _role(captures: set[str]) -> Role:
    if "imported" in captures:
        return Role.IMPORTED
    if captures & _IMPORTS or "shorthand" in captures:
        return Role.VARIABLE
    if "keyword" in captures:
        return Role.KEYWORD
    if "other" in captures and "field" not in captures and not ("member" in captures and "name" not in captures):
        return Role.OTHER
    return Role.MEMBER if captures & {"member", "field"} else Role.VARIABLE


def _unparsed_role(span: Span, source: bytes, related: dict[str, Span]) -> Role:
    if owner := _OWNER_BEFORE.search(source, max(0, span.start - _NEAR_BYTES), span.start):
        related["owner"] = Span(*owner.span(1))
        return Role.MEMBER
    is_listed = source[max(0, span.start - _NEAR_BYTES) : span.start].rstrip()[-1:] in (b",", b"{", b"(")
    return Role.OTHER if is_listed and _KEY_AFTER.match(source, span.end) else Role.VARIABLE


def _type_of_object(key: Span, matches: list[Match], source: bytes) -> Span | None:
    """None too for a part of another type, as in `Link["options"]`."""
    around = [match for match in matches if "object" in match and match["object"][0].holds(key)]
    nearest = min(around, key=lambda match: (match["object"][0].size, "owner.type" not in match), default={})
    return next((each for each in nearest.get("owner.type", ()) if source.find(b"[", *each) < 0), None)


def syntax_of(span: Span, matches: list[Match], source: bytes, is_broken: bool) -> Syntax:
    """`matches` are those of the query that touch the name."""
    captures = set[str]()
    related: dict[str, Span] = {}
    is_in_an_error = False
    for match in matches:
        own = {capture for capture, spans in match.items() if span in spans}
        if any(each.end == span.end for each in match.get("import.module", ())):
            own.add("import.module")
        if own:
            related |= {capture: spans[0] for capture, spans in match.items()}
        captures |= own
        captures.update(each for each in _FLAG_REGIONS.intersection(match) if match[each][0].holds(span))
        is_in_an_error |= any(each.holds(span) for each in match.get("error", ()))

    if "key" in captures and "field" not in captures and (object_type := _type_of_object(span, matches, source)):
        related["owner.type"] = object_type
        captures.add("member")

    scopes = _scopes(span, matches)
    if captures & _NAMES:
        role = _role(captures)
    elif "tokens" in captures and not captures & {"template", "comment"}:
        is_in_string = source.count(b'"', source.rfind(b"\n", 0, span.start) + 1, span.start) % 2
        role = Role.STRING if is_in_string else Role.VARIABLE
    else:
        role = _role_in_string(span, captures, source)
    is_unparsed = ("tokens" in captures and "template" not in captures) or is_in_an_error
    if role is Role.VARIABLE and is_unparsed and not captures & _IMPORTS:
        role = _unparsed_role(span, source, related)

    declares = None
    home = None
    visible_from = 0
    if role is Role.VARIABLE and captures & _IMPORTS:
        declares = "import"
        home = scopes[0]
    elif role is Role.VARIABLE and captures & _NAMES and (region := _declaring_region(span, matches)):
        declares, statement = region
        home = _home(declares, scopes)
        visible_from = statement.end if declares == "after" else span.start if declares == "assign" else 0
    elif role is Role.MEMBER and "field" in captures:
        declares = "field"
        home = next((each for each in scopes if each.kind == "class"), None)
    space = max((each for each in captures if each.startswith("space.")), default="")
    return Syntax(role, tuple(scopes), frozenset(captures), related, declares, home, visible_from, space, is_broken)
