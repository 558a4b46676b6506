"""Fit the start and the indentation of a reply to its place."""

import re
from collections import Counter
from itertools import pairwise

from lsp_ai.postprocess import unwrapping
from lsp_ai.postprocess.cursor_context import CursorContext
from lsp_ai.postprocess.scope import opens_block
from lsp_ai.text.languages import PROSE, line_comment
from lsp_ai.text.lexer import lex, open_at_end
from lsp_ai.text.strings import indent_of, is_word, trailing_word

_INTRODUCTION = re.compile(r"\s*(?:Here(?:'s| is| are)|Sure|Certainly|The (?:missing|completed))\b[^\n]*[:!]\n+")
_TEMPLATE_LANGUAGES = ("javascript", "typescript", "svelte", "vue", "go", "shell", *PROSE)
_SHORTEST_ECHO_CHARS = 3
_HEADER = re.compile(r"\W*(?:if|elif|elsif|else|unless|for|while|until|def|class|module|begin|case|when|repeat)\b")
_STATEMENT_END = re.compile(r"""[\w)\]};,"'`]$""")
_CONTINUATION = re.compile(r"[.+*/|&?:=>%\\-]")


def drop_wrappers(text: str, context: CursorContext) -> str:
    own = context.before + context.after
    text = unwrapping.without_codes(text, own)
    text = unwrapping.without_reasoning(text, context.language, "" if context.chat else own, chat=context.chat)
    if not context.chat and (not text.lstrip().startswith("```") or context.language in PROSE):
        return text
    token = open_at_end(context.before, context.language)
    if token and token.opener in ('"""', "'''", "/*"):
        return text  # in a docstring, a fence is content
    code = unwrapping.fenced_code(text, context.language, "", amid_talk=True)
    if code is not None or context.language in PROSE:
        return text if code is None else code
    if introduction := _INTRODUCTION.match(text):
        return text[introduction.end() :]
    if context.language not in _TEMPLATE_LANGUAGES and re.fullmatch(r"`[^`\n]+`\s*", text):
        return text.strip()[1:-1]
    return text


def drop_echo(text: str, context: CursorContext) -> str:
    """Drop an opening that repeats what stands before the cursor."""
    if context.chat and context.line.strip() and "\n" not in text.strip():
        text = text.lstrip("\n")
    if not context.remove_duplicate_start:
        return text
    before = context.before
    bare = text.lstrip()
    start = before.find(bare[:1], max(0, len(before) - len(bare))) if bare else -1
    while start >= 0:
        echo = before[start:]
        if bare.startswith(echo) and _is_echo(echo, before[start - 1 : start], context):
            return bare[len(echo) :]
        start = before.find(bare[0], start + 1)
    return text


def _is_echo(echo: str, preceding: str, context: CursorContext) -> bool:
    """`10` may go on with `10`, and `f(` with `f(x)`. A chat model is far likelier to be repeating itself."""
    if not any(char.isalpha() for char in echo) or (is_word(preceding) and is_word(echo[0])):
        return False
    if context.chat:
        return len(echo) > 1 or echo == trailing_word(context.line)
    if re.fullmatch(r"<\w+>", echo):  # tags nest
        return False
    if not context.line.strip():
        return len(echo.split("\n")) > 2
    return len(echo) >= _SHORTEST_ECHO_CHARS and (
        len(echo) >= len(context.line.lstrip()) or echo == trailing_word(context.line)
    )


def match_indentation(text: str, context: CursorContext) -> str:
    first, *rest = text.split("\n")
    indent = indent_of(context.line)
    if rest and context.language not in PROSE:
        rest = _in_file_style(rest, context)
    if context.chat and not context.line.strip() and indent:  # the cursor is already indented
        if not first.strip() and rest:
            first, *rest = rest
        first = first.lstrip()
    elif context.line.endswith(" ") and (context.chat or (context.infill and _doubles_a_space(first, context))):
        first = first.removeprefix(" ")
    elif indent and indent == context.line and indent_of(first) and _is_indented_already(first.lstrip(), context):
        first = first.lstrip()
    if context.chat and indent and _starts_at_margin(context.line + first, rest, context):
        rest = [indent + line if line.strip() else line for line in rest]
    return "\n".join([first, *rest])


def _doubles_a_space(first: str, context: CursorContext) -> bool:
    is_comment = first.lstrip().startswith(line_comment(context.language))
    token = open_at_end(context.line, context.language)
    is_in_string = token is not None and token.kind == "string"
    return bool(context.line.strip()) and not (first.startswith("  ") or is_comment or is_in_string)


def _is_indented_already(code: str, context: CursorContext) -> bool:
    """Whether the cursor stands where this line should, so that more indentation would be too much."""
    if not code or context.language in PROSE or open_at_end(context.before, context.language):
        return False
    above = context.before.rstrip().rpartition("\n")[2]
    depth = len(indent_of(above))
    comment = next((token.start for token in lex(above, context.language) if token.kind == "comment"), len(above))
    above = above[:comment].rstrip()
    if opens_block(above) or (_HEADER.match(above) and not above.endswith((";", "}"))):
        return len(context.line) > depth
    has_ended = not above or bool(_STATEMENT_END.search(above))
    return len(context.line) == depth and has_ended and not _CONTINUATION.match(code)


def _starts_at_margin(first: str, rest: list[str], context: CursorContext) -> bool:
    """A chat model often writes a block as if it began in column 0."""
    second = next((line for line in rest if line.strip()), None)
    if second is None or second.rstrip() in context.following[:1]:
        return False
    depth = len(indent_of(second))
    base = len(indent_of(context.line))
    if first.rstrip().endswith((":", "{", "(", "[")):
        return 0 < depth <= base
    return depth == 0 and is_word(second[0])


def _in_file_style(lines: list[str], context: CursorContext) -> list[str]:
    indents = [indent_of(line) for line in (context.before + context.after).split("\n") if line.lstrip()[:1] != "*"]
    kinds = {indent[0] for indent in indents if indent}
    if kinds == {"\t"}:
        widths = [len(indent_of(line)) for line in lines if line.startswith(" ") and line.lstrip()[:1] not in "*"]
        unit = 2 if any(width % 4 for width in widths) else 4
        old = " " * unit
        new = "\t"
    elif kinds == {" "} and context.language != "make":
        depths = map(len, indents)
        steps = Counter(inner - outer for outer, inner in pairwise(depths) if inner > outer)
        old = "\t"
        new = " " * (steps.most_common(1)[0][0] if steps else 4)
    else:
        return lines
    return [indent_of(line).replace(old, new) + line.lstrip(" \t") if line.startswith(old) else line for line in lines]
