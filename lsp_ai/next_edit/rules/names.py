"""What a line does with a name, going by its text alone."""

import keyword
import re
from functools import lru_cache

from lsp_ai.next_edit.rules.search_window import FUNCTION, SearchWindow

NAME = re.compile(r"[^\W\d]\w*")
IMPORT = re.compile(r"\s*(?:import\b|from \S+ import\b|(?:pub )?use |.*= require\()")
STARTS_A_FIELD = re.compile(r"\s*(?:(?:pub|private|readonly) )*")
KEYWORDS = frozenset([*keyword.kwlist, "var", "let", "const", "true", "false", "null", "nil", "this", "self"])
_DECLARES = re.compile(
    r"\b(?:def|class|function|fn|func|struct|enum|type|interface|trait|const|let|var|local|as|mut) +$"
)
_BINDS = re.compile(r"\s*(?::[^=()]+)?:?=(?![=>])|(?:, *\w+)* +(?:in|of) |(?:, *\w+)+ *:?= ")


def is_keyword_argument(head: str, tail: str) -> bool:
    return bool(re.match(r"=(?!=)", tail)) and head.rstrip()[-1:] in ("(", ",", "")


def is_declaration(head: str, tail: str) -> bool:
    is_parameter = head.rstrip(" *&")[-1:] in ("(", ",") and FUNCTION.search(head + "_" + tail)
    is_bound = _BINDS.match(tail) and not is_keyword_argument(head, tail)
    return bool(_DECLARES.search(head) or is_parameter or is_bound or re.search(r"\bimport\b", head))


@lru_cache(4096)
def names_in(text: str) -> frozenset[str]:
    return frozenset(NAME.findall(text)) - KEYWORDS


@lru_cache(1024)
def declared_in(line: str) -> frozenset[str]:
    found = ((each[0], line[: each.start()], line[each.end() :]) for each in NAME.finditer(line))
    return frozenset(name for name, head, tail in found if not head.endswith(".") and is_declaration(head, tail))


def sides_of(window: SearchWindow, start: int, end: int) -> tuple[str, str]:
    row = window.row(start)
    line = window.lines[row]
    return line[: start - window.start(row)], line[end - window.start(row) :]
