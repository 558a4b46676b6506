"""Stop where the reply leaves the code that the cursor is in."""

import re
from itertools import accumulate

from lsp_ai.postprocess.cursor_context import MOST_CHECKS, CursorContext, is_open
from lsp_ai.text.languages import PROSE
from lsp_ai.text.lexer import unmatched
from lsp_ai.text.strings import indent_of

_DEFINITION = re.compile(
    r"\s*(?:(?:pub|export|default|async|local|static)\s+)*(?:def|class|fn|func|function|impl|struct|interface)\b"
)
_CLOSER = re.compile(r"[)\]}]|</|(?:end|fi|done|esac)\b")
_BRANCH = re.compile(r"(?:else|elif|elsif|elseif|except|finally|rescue|case|default|when)\b")
_AT_THE_MARGIN = re.compile(r"#|\w+:$")  # a directive or a label, which stands there inside a function too
_HAS_MARGIN_LINES = ("c", "cpp", "csharp", "go")
_OPENS_BLOCK = re.compile(r"(?:[:{(\[]|=>|->|\b(?:do|then|else)|\bfunction\b[^()]*\([^()]*\))\s*$")


def opens_block(line: str) -> bool:
    return bool(_OPENS_BLOCK.search(line[-200:]))


def starts_block(context: CursorContext, text: str) -> bool:
    """The cursor's line opens a block that has no body yet, or is the first line of one."""
    line = context.line + text
    if context.rest_of_line.strip():
        return opens_block(line)
    above = context.before.rpartition("\n")[0].rstrip().rpartition("\n")[2]
    header = next((each for each in (line, above) if opens_block(each)), None)
    if header is None:
        return not context.before.strip() and not context.following
    return not context.following or len(indent_of(context.following[0])) <= len(indent_of(header))


def _depth(line: str) -> int:
    return len(indent_of(line))


def _enclosing_depth(context: CursorContext, line: str) -> int:
    """The depth of the header of the function or type around the cursor; -1 at the top level."""
    depth = _depth(line)
    for above in reversed(context.before.split("\n")[:-1]):
        if above.strip() and _depth(above) < depth and above.lstrip()[0] not in ")]":
            depth = _depth(above)
            if _DEFINITION.match(above):
                return depth
    return 0 if _depth(line) else -1


def at_end_of_scope(text: str, context: CursorContext) -> int | None:
    if context.language in PROSE or "\n" not in text:
        return None
    lines = (context.line + text).split("\n")
    first = next((n for n, line in enumerate(lines) if line.strip()), len(lines))
    if first == len(lines):
        return None
    home = lines[first] if first == 0 or not context.line else context.line
    base = _depth(home)
    enclosing = _enclosing_depth(context, home)
    below = _depth(context.following[0]) if context.following else -1
    ends = list(accumulate(len(line) + 1 for line in lines))
    checks = MOST_CHECKS
    depth = _depth(lines[first])
    at_other_depths = (row for row in range(first, len(lines)) if lines[row].strip() and _depth(lines[row]) != depth)
    body = next(at_other_depths, len(lines))
    for number in range(max(first, 1), len(lines)):
        start = ends[number - 1] - 1 - len(context.line)
        line = lines[number]
        bare = lines[number].strip()
        if not bare or (context.finish is None and number == len(lines) - 1):
            continue
        depth = _depth(line)
        if depth >= base:
            starts_another = number > first and depth == base and not lines[number - 1].strip()
            leaves = starts_another and (base == 0 or bool(_DEFINITION.match(home))) and body < number
        elif _CLOSER.match(bare):
            reopens = opens_block(line) and bool(unmatched(line, context.language)[1])
            leaves = depth <= below and not reopens and context.remove_duplicate_end
        else:
            leaves = depth <= enclosing or (depth < below and not _BRANCH.match(bare))
            leaves = leaves and not (context.language in _HAS_MARGIN_LINES and _AT_THE_MARGIN.match(bare))
        if leaves and not _inside_own_brackets(context, text[:start]):
            return start
        checks = checks - leaves
        if not checks:
            break
    return None


def _inside_own_brackets(context: CursorContext, text: str) -> bool:
    extra, owed = unmatched(context.line + text, context.language, len(context.line))
    return is_open(context, text) and not (extra and len(owed) == 1)
