"""A built-in action's code, as whole lines at the right indentation."""

import re

from lsp_ai.actions.catalog import DOCUMENT, Job
from lsp_ai.actions.generation import Generation
from lsp_ai.cleanup import unwrapping
from lsp_ai.prompting.messages import CURSOR
from lsp_ai.text.lexer import lex
from lsp_ai.text.strings import indent_of


def _code(generation: Generation) -> str:
    answer, own = generation.answer(), generation.selected
    code = unwrapping.fenced_code(answer, generation.document.language, own, amid_talk=True)
    code = answer if code is None else code
    return code.replace(CURSOR, "", max(0, code.count(CURSOR) - own.count(CURSOR)))


def rewritten(generation: Generation) -> str:
    """For the place of the selection, or of the cursor."""
    code, own = _code(generation), generation.selected
    if not code.strip():
        return ""
    if not own:
        line, column = generation.document.line(generation.start.line), generation.start.column
        text = _moved(_without_blank_ends(code), indent := indent_of(line))
        return text[min(column, len(indent)) :] + "\n" * (not column and bool(line.strip()))
    old, new = _without_blank_ends(own), _without_blank_ends(code)
    is_at_margin, only_spacing_changed = indent_of(old) and not indent_of(new), new.split() == old.split()
    head, _, tail = own.partition(old) if old else ("", "", "")  # the blank lines at its ends are the user's to keep
    return head + (_moved(new, indent_of(old)) if is_at_margin and not only_spacing_changed else new) + tail


def laid_out(job: Job, generation: Generation) -> str:
    if generation.selected:
        return rewritten(generation)
    if not (code := _code(generation)).strip():
        return ""

    below = job.start.column > 0
    code = _docstring(code) if job.title == DOCUMENT and below else _without_blank_ends(code)
    return "\n" + _moved(code, job.indent) if below else _moved(code, job.indent) + "\n"


def _without_blank_ends(text: str) -> str:
    lines = text.split("\n")
    filled = [number for number, line in enumerate(lines) if line.strip()]
    return "\n".join(lines[filled[0] : filled[-1] + 1]) if filled else ""


def _moved(code: str, indent: str) -> str:
    """The first line sets the depth. One that stands further out, as in a string, stays where it is."""
    depth = indent_of(code)
    return "\n".join(
        indent + line[len(depth) :] if line.strip() and line.startswith(depth) else line for line in code.split("\n")
    )


def _docstring(code: str) -> str:
    """Python's, with the indentation of its line, and without any code that came with it."""
    string = next((token for token in lex(code, "python") if token.closer in ('"""', "'''")), None)
    if not string:
        text = code.strip().removeprefix('"""').removesuffix('"""').replace("\\", "\\\\")
        return '"""' + re.sub(r'"(?=""|\Z)', r"\"", text) + '"""'
    head = code[: string.start].rpartition("\n")[2]
    return indent_of(head) + "r" * head.endswith(("r", "R")) + code[string.start : string.end]
