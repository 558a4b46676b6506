"""Read how one file imports a name, and write that into another."""

import re
from typing import NamedTuple

from lsp_ai.symbols import modules
from lsp_ai.symbols.files import Occurrence, SourceFile
from lsp_ai.symbols.names import module_of
from lsp_ai.symbols.occurrences import MODULE, Span
from lsp_ai.text.edits import Point, Replacement
from lsp_ai.text.strings import common_prefix_length, indent_of

_DEPTH = 3  # Go's are that far from the root
_EXPORTED = re.compile(r"export (?!default)")


class Import(NamedTuple):
    module: str
    item: str
    statement: str  # of this name alone
    is_listed: bool  # it may join another import of its module


class _Statement(NamedTuple):
    span: Span
    text: str
    module: str
    items: list[Span]
    listed: list[Span]

    @property
    def is_of_types(self) -> bool:
        return self.text.startswith("import type ")


def _statement(file: SourceFile, span: Span) -> _Statement:
    matches = [each for each in file.matches(span) if "import.item" in each and span.holds(each["import.item"][0])]
    items = sorted({each["import.item"][0] for each in matches})
    listed = sorted({each["import.item"][0] for each in matches if "import" in each or "imported" in each})
    module = file.text(matches[0]["module"][0]) if matches else ""
    return _Statement(span, file.text(span), module, items, listed)


def _statements(file: SourceFile) -> list[_Statement]:
    """Those at the top level."""
    matches = file.matches(Span(0, len(file.source)), most_depth=_DEPTH if file.language.first_import else 1)
    spans = sorted({each["import.statement"][0] for each in matches if "import.statement" in each})
    return [_statement(file, span) for span in spans]


def _written(template: str, item: str, module: str, like: str) -> str:
    """With the quotes and the semicolon of a statement that it is like."""
    quote = next((char for char in like if char in "'\""), "'")
    end = ";" if like.endswith(";") or not like else ""
    kind = "type " if like.startswith("import type ") else ""
    return template.format(item=item, module=module, quote=quote, end=end, kind=kind)


def listed(name: str, module: str, into: SourceFile) -> Import | None:
    if not into.language.listed_import:
        return None
    like = next((each.text for each in _statements(into) if not each.is_of_types), "")
    return Import(module, name, _written(into.language.listed_import, name, module, like), is_listed=True)


def is_exported(definition: Occurrence) -> bool:
    if not definition.file.language.modules_are_paths:
        return not definition.text.startswith("_")
    return bool(_EXPORTED.match(definition.file.document.line(definition.point.line)))


def of(name: str, file: SourceFile, into: SourceFile) -> Import | None:
    """How the file imports the name, with any relative path as the other must write it."""
    found = (each for each in map(file.at, file.spans_of(name)[:3]) if each.syntax.declares == "import")
    declaration = next((each for each in found if each.syntax.home is MODULE), None)
    if not declaration or "import.item" not in declaration.syntax.related:
        return None
    spans = [each["import.statement"][0] for each in file.matches(declaration.span) if "import.statement" in each]
    own = module_of(declaration)
    module = own.written_in(into)
    if not spans or not module or own.is_file(into):
        return None
    statement = _statement(file, spans[0])
    item = declaration.syntax.related["import.item"]
    is_listed = item in statement.listed
    language = file.language
    template = language.listed_import if is_listed else language.module_import
    if len(statement.items) == 1 and "\n" not in statement.text and not (is_listed and template):
        text = _with_module(file, statement, declaration.syntax.related["module"], module)
    elif template and statement.text.count("{") <= 1:
        text = _written(template, file.text(item), module, statement.text)
    else:
        return None
    return Import(module, file.text(item), text, is_listed and bool(template))


def _with_module(file: SourceFile, statement: _Statement, old: Span, module: str) -> str:
    return file.text(Span(statement.span.start, old.start)) + module + file.text(Span(old.end, statement.span.end))


def added(wanted: Import, file: SourceFile) -> Replacement:
    statements = _statements(file)
    for each in statements:
        is_of_its_kind = each.is_of_types == wanted.statement.startswith("import type ")
        has_a_list = "{" in each.text or file.language.has_bare_import_lists
        if wanted.is_listed and each.module == wanted.module and each.listed and is_of_its_kind and has_a_list:
            return _joined(wanted.item, file, each.listed)
    return _beside(wanted, file, statements) if statements else _first(wanted, file)


def _joined(item: str, file: SourceFile, items: list[Span]) -> Replacement:
    """In its sorted place, if the list is sorted."""
    line, column = file.point(items[-1].start)
    head = file.document.line(line)[:column]
    gap = ", " if head.strip() else ",\n" + head
    texts = list(map(file.text, items))
    order = next((key for key in (str, str.lower) if texts == sorted(texts, key=key)), None)
    following = next((span for span in items if order and order(file.text(span)) > order(item)), None)
    if following:
        return Replacement(file.point(following.start), "", item + gap)
    return Replacement(file.point(items[-1].end), "", gap + item)


def _beside(wanted: Import, file: SourceFile, statements: list[_Statement]) -> Replacement:
    """Next to the statements that start most like it, in its sorted place among them."""
    statements = [each for each in statements if "__future__" not in each.text] or statements

    def likeness(each: _Statement) -> tuple[object, ...]:
        is_as_near = each.module.startswith(".") == wanted.module.startswith(".")
        is_as_standard = modules.is_standard(each.module) == modules.is_standard(wanted.module)
        is_same_form = each.text.split()[0] == wanted.statement.split()[0]
        has_same_root = common_prefix_length(re.split(r"\W+", each.module), re.split(r"\W+", wanted.module))
        return is_as_near, is_as_standard, is_same_form, has_same_root

    best = max(map(likeness, statements))
    group = [each for each in statements if likeness(each) == best]
    own = _words(f"{wanted.module} {wanted.item}")
    later = (each for each in group if _words(f"{each.module} {' '.join(map(file.text, each.items))}") > own)
    following = next((each for each in later if "__future__" not in each.text), None)
    neighbour = following or group[-1]
    line, column = file.point(neighbour.span.start)
    head = file.document.line(line)[:column]
    text = (head if file.language.first_import else indent_of(head)) + wanted.statement
    if following:
        return Replacement(Point(line, 0), "", text + "\n")
    last = file.point(neighbour.span.end).line
    return Replacement(Point(last, len(file.document.line(last))), "", "\n" + text)


def _words(text: str) -> list[str]:
    """In the order that sorts paths, with `..` before `.`."""
    return re.findall(r"\w+|(?<!\w)\.", text)


def _first(wanted: Import, file: SourceFile) -> Replacement:
    """Below what heads the file, but not between a comment and the code that it is about."""
    text = (file.language.first_import or "{}").format(wanted.statement)
    matches = file.matches(Span(0, len(file.source)), most_depth=1)
    document = file.document
    last = None
    done = 0
    for span in sorted(each["header"][0] for each in matches if "header" in each):
        is_a_comment = file.at(span).has("comment") and not file.text(span).endswith(('"""', "'''"))
        has_a_package_line = file.language.reach != "imports"  # whatever stands above that
        if file.source[done : span.start].strip() and not has_a_package_line:
            break
        done = span.end
        line = file.point(span.end - 1).line
        stands_apart = line + 1 >= len(document.lines) or not document.line(line + 1).strip()
        if stands_apart or not is_a_comment or file.text(span).startswith("#!"):
            last = line
    if last is None:
        return Replacement(Point(0, int(document.lines[0].startswith("\ufeff"))), "", text + "\n\n")
    return Replacement(Point(last, len(document.line(last))), "", "\n\n" + text)
