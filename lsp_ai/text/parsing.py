"""Parse source with tree-sitter. Each grammar is a wheel, and is loaded when its language is first met."""

import ast
import tomllib
import warnings
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Language, Node, Tree

# By language: the package, and its function that gives the grammar.
_GRAMMARS = {
    "c": ("tree_sitter_c", "language"),
    "cpp": ("tree_sitter_cpp", "language"),
    "css": ("tree_sitter_css", "language"),
    "go": ("tree_sitter_go", "language"),
    "html": ("tree_sitter_html", "language"),
    "java": ("tree_sitter_java", "language"),
    "javascript": ("tree_sitter_javascript", "language"),
    "json": ("tree_sitter_json", "language"),
    "lua": ("tree_sitter_lua", "language"),
    "php": ("tree_sitter_php", "language_php"),
    "python": ("tree_sitter_python", "language"),
    "ruby": ("tree_sitter_ruby", "language"),
    "rust": ("tree_sitter_rust", "language"),
    "shell": ("tree_sitter_bash", "language"),
    "tsx": ("tree_sitter_typescript", "language_tsx"),
    "typescript": ("tree_sitter_typescript", "language_typescript"),
    "xml": ("tree_sitter_xml", "language_xml"),
}


@cache
def grammar(name: str) -> "Language":
    from tree_sitter import Language

    package, function = _GRAMMARS[name]
    return Language(getattr(import_module(package), function)())


def grammar_name(language: str, file_name: str) -> str | None:
    name = "tsx" if language == "typescript" and file_name.endswith(".tsx") else language
    return name if name in _GRAMMARS else None


def parse(text: str, language: str, file_name: str) -> "Tree | None":
    """None for a language that has no grammar here."""
    name = grammar_name(language, file_name)
    return parse_with(name, text) if name else None


def parse_with(name: str, text: str) -> "Tree":
    """`name` is a grammar's."""
    from tree_sitter import Parser

    return Parser(grammar(name)).parse(text.encode())


def count_errors(root: "Node") -> int:
    count = 0
    pending = [root] if root.has_error else []
    while pending:
        node = pending.pop()
        broken = [child for child in node.children if child.has_error]
        if node.is_error or not broken:
            count += 1
        else:
            pending += broken
    return count


def _passes_strictly(text: str, language: str) -> bool | None:
    """By the language's own parser, where Python has one. The grammar lets wrong indentation through."""
    try:
        if language == "python":
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # of the user's code, such as an unknown escape
                compile(ast.parse(text), "", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
        elif language == "toml":
            tomllib.loads(text)
        else:
            return None
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True


def syntax_errors(text: str, language: str, file_name: str) -> int | None:
    """0 if it parses, and otherwise about as many as there are broken places. None if there is no parser."""
    text = text.removeprefix("\ufeff")
    passes = _passes_strictly(text, language)
    if passes:
        return 0
    tree = parse(text, language, file_name)
    count = count_errors(tree.root_node) if tree else None
    return count if passes is None else 1 + (count or 0)
