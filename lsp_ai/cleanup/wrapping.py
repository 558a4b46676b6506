"""Take off what a model puts around its code, and fit the code's indentation to the file."""

import re
from collections import Counter
from itertools import pairwise

from lsp_ai.cleanup.site import Site
from lsp_ai.text.languages import PROSE
from lsp_ai.text.strings import indent_of, is_word, trailing_word

_REASONING = re.compile(r"\s*<(think|thinking|reasoning)>.*?(?:</\1>[ \t]*\n*|\Z)", re.DOTALL)
_FENCED = re.compile(
    r"^[ \t]*(`{3,})([\w+#.-]*)[ \t]*\n(.*?)(?:\n?[ \t]*\1[ \t]*$|\n`*\Z|\Z)", re.DOTALL | re.MULTILINE
)
_INTRODUCTION = re.compile(r"\s*(?:Here(?:'s| is| are)|Sure|Certainly|The (?:missing|completed))\b[^\n]*[:!]\n+")
_TEMPLATE_LANGUAGES = ("javascript", "typescript", "svelte", "vue", "go", "shell", *PROSE)
_SHORTEST_ECHO_CHARS = 3


def without_reasoning(text: str) -> str:
    return text[match.end() :] if (match := _REASONING.match(text)) else text


def fenced_code(text: str) -> str | None:
    return match[3] if (match := _FENCED.search(text)) else None


def drop_reasoning(text: str, site: Site) -> str:
    match = _REASONING.match(text)
    is_content = (
        match and not site.chat and (f"<{match[1]}>" in site.before or not text.lstrip().startswith(f"<{match[1]}>\n"))
    )
    return text if is_content else without_reasoning(text)


def keep_fenced_code(text: str, site: Site) -> str:
    """In prose, and inside a comment or docstring, a fence is content."""
    if not site.chat and "```" not in text:
        return text
    match = _FENCED.search(text)
    if site.language in PROSE:
        wraps_all = match and site.chat and not match.start() and match[2] in ("markdown", "md", "text")
        return match[3] if match and wraps_all else text
    if site.before.count('"""') % 2 or '"""' in text[: match.start() if match else 0]:
        return text
    if match and (site.chat or not text[: match.start()].strip()):
        return match[3]
    if site.chat and (introduction := _INTRODUCTION.match(text)):
        return text[introduction.end() :]
    if site.chat and site.language not in _TEMPLATE_LANGUAGES and re.fullmatch(r"`[^`\n]+`\s*", text):
        return text.strip()[1:-1]
    return text


def drop_echo(text: str, site: Site) -> str:
    """Drop an opening that repeats what stands before the cursor."""
    if site.chat and site.line.strip() and "\n" not in text.strip():
        text = text.lstrip("\n")
    if not site.remove_duplicate_start:
        return text
    before, bare = site.before, text.lstrip()
    start = before.find(bare[:1], max(0, len(before) - len(bare))) if bare else -1
    while start >= 0:
        echo = before[start:]
        if bare.startswith(echo) and _is_echo(echo, before[start - 1 : start], site):
            return bare[len(echo) :]
        start = before.find(bare[0], start + 1)
    return text


def _is_echo(echo: str, preceding: str, site: Site) -> bool:
    """`10` may go on with `10`, and `f(` with `f(x)`. A chat model is far likelier to be repeating itself."""
    if not any(char.isalpha() for char in echo) or (is_word(preceding) and is_word(echo[0])):
        return False
    if site.chat:
        return len(echo) > 1 or echo == trailing_word(site.line)
    if re.fullmatch(r"<\w+>", echo):  # tags nest
        return False
    if not site.line.strip():
        return len(echo.split("\n")) > 2
    return len(echo) >= _SHORTEST_ECHO_CHARS and (
        len(echo) >= len(site.line.lstrip()) or echo == trailing_word(site.line)
    )


def match_indentation(text: str, site: Site) -> str:
    first, *rest = text.split("\n")
    indent = indent_of(site.line)
    if rest and site.language not in PROSE:
        rest = _in_file_style(rest, site)
    if site.chat and not site.line.strip() and indent:  # the cursor is already indented
        if not first.strip() and rest:
            first, *rest = rest
        first = first.lstrip()
    elif site.line.endswith(" ") and site.chat:
        first = first.removeprefix(" ")
    elif indent and indent == site.line and is_word(first.lstrip()[:1]) and _continues_block(site):
        first = first.lstrip()
    if site.chat and indent and _starts_at_margin(site.line + first, rest, site):
        rest = [indent + line if line.strip() else line for line in rest]
    return "\n".join([first, *rest])


def _continues_block(site: Site) -> bool:
    """Whether the cursor stands where the next statement should, so that more indentation would be too much."""
    above = site.before.rstrip().rpartition("\n")[2]
    opens = above.endswith((":", "{", "(", "["))
    return len(site.line) > len(indent_of(above)) if opens else len(site.line) == len(indent_of(above))


def _starts_at_margin(first: str, rest: list[str], site: Site) -> bool:
    """A chat model often writes a block as if it began in column 0."""
    second = next((line for line in rest if line.strip()), None)
    if second is None or second.rstrip() in site.following[:1]:
        return False
    depth, base = len(indent_of(second)), len(indent_of(site.line))
    if first.rstrip().endswith((":", "{", "(", "[")):
        return 0 < depth <= base
    return depth == 0 and is_word(second[0])


def _in_file_style(lines: list[str], site: Site) -> list[str]:
    indents = [indent_of(line) for line in (site.before + site.after).split("\n") if line.lstrip()[:1] != "*"]
    kinds = {indent[0] for indent in indents if indent}
    if kinds == {"\t"}:
        widths = [len(indent_of(line)) for line in lines if line.startswith(" ") and line.lstrip()[:1] not in "*"]
        unit = 2 if any(width % 4 for width in widths) else 4
        old, new = " " * unit, "\t"
    elif kinds == {" "} and site.language not in ("make", "makefile"):
        steps = Counter(len(b) - len(a) for a, b in pairwise(indents) if len(b) > len(a))
        old, new = "\t", " " * (steps.most_common(1)[0][0] if steps else 4)
    else:
        return lines
    return [indent_of(line).replace(old, new) + line.lstrip(" \t") if line.startswith(old) else line for line in lines]
