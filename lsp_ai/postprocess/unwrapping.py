"""Take off what a model puts around its answer: control codes, reasoning and fences.

`own` is the user's text that the reply stands for or goes on from. What that has too is no wrapper.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from lsp_ai.text.languages import PROSE
from lsp_ai.text.lexer import lex, open_at_end
from lsp_ai.text.strings import to_lf

_CODES = re.compile(
    r"""(?:\x1b\[|\x9b) [0-?]* [ -/]* (?:[@-~]|\Z)      # colours and cursor moves
      | (?:\x1b\]|\x9d) [^\x07\x1b\n]{0,2000} (?:\x07|\x1b\\)  # titles and links
      | \x1b[()][0-9A-B]
      | [\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]
      | (?<=[<\[]) \u200b (?=[|｜\[/A-Za-z]|\Z)          # what we put into a marker, to keep it text""",
    re.VERBOSE,
)
_REASONING = {
    **{f"<{tag}>": f"</{tag}>" for tag in ("think", "thinking", "reasoning", "thought", "seed:think")},
    "[THINK]": "[/THINK]",
    "◁think▷": "◁/think▷",
    "<|channel|>analysis<|message|>": "<|channel|>final<|message|>",
}
_OPENED_BY_TEMPLATES = ("<think>", "<seed:think>", "[THINK]")
_FENCE = re.compile(r"^([ \t]*)(`{3,}|~{3,})([^`\n]*)$", re.MULTILINE)
_ONE_LINE_FENCE = re.compile(r"(`{3,})([^`\n][^\n]*?)\1")
_SHORT_NAMES = ("py", "js", "ts", "jsx", "tsx", "rs", "sh", "bash", "rb", "c++", "cs", "yml")
_WHOLE_DOCUMENTS = ("markdown", "md", "text", "plaintext", "txt", "rst")
_REACH_CHARS = 400
_MOST_BLOCKS = 12


def without_codes(reply: str, own: str) -> str:
    return _CODES.sub(lambda code: code[0] if code[0] in own else "", to_lf(reply))


def _outside_strings(text: str, language: str, offsets: list[int]) -> Iterator[int]:
    """Of offsets in rising order, those that are in no string or comment that began on an earlier line."""
    tokens = lex(re.sub(r"`{3,}", lambda run: " " * len(run[0]), text), language)  # a fence is no template string
    around = next(tokens, None)
    for offset in offsets:
        while around and around.end <= offset:
            around = next(tokens, None)
        if not (around and around.closer and text.find("\n", around.start, offset) >= 0):
            yield offset


def _bare_tags(text: str, tag: str, language: str) -> list[int]:
    """Where the tag stands outside any string or comment. Reasoning is prose, whose apostrophes open nothing."""
    found = []
    for start in _outside_strings(text, language, [match.start() for match in re.finditer(re.escape(tag), text)]):
        head = text[max(0, start - _REACH_CHARS) : start].rpartition("\n")[2]
        tail = text[start : start + _REACH_CHARS].partition("\n")[0]
        token = open_at_end(head, language)
        is_quoted = token.kind == "comment" or token.opener[-1] in tail if token else head.count("`") % 2
        found += [] if is_quoted or head.endswith(("/", "\\", "(")) else [start]
    return found


def without_reasoning(text: str, language: str, own: str, *, chat: bool = True) -> str:
    """Empty while the reasoning has not ended."""
    bare = text.lstrip()
    for opener, closer in _REASONING.items():
        if bare.startswith(opener):
            is_users = own.lstrip().startswith(opener) and text.count(opener) <= own.count(opener)
            if is_users or (not chat and (opener in own or not bare.startswith(opener + "\n"))):
                return text
            end = next(iter(_bare_tags(text, closer, "json")), text.find(closer))  # only its double quotes count
            return _after(text, end + len(closer)) if end >= 0 else ""
    for opener in _OPENED_BY_TEMPLATES if chat else ():
        closer = _REASONING[opener]
        if closer in text:
            ends = _bare_tags(text, closer, language)
            is_inside = bool(ends) and (opener in text[: ends[0]] or len(_FENCE.findall(text, 0, ends[0])) % 2 == 1)
            if len(ends) > len(_bare_tags(own, closer, language)) and not is_inside:
                return _after(text, ends[0] + len(closer))
    return text


def _after(text: str, start: int) -> str:
    """The answer's first line keeps its indentation."""
    return re.sub(r"\A(?:[ \t]*\n)+", "", text[start:])


def may_start_reasoning(text: str) -> bool:
    return any(opener.startswith(text.strip()) for opener in _REASONING)


class Block(NamedTuple):
    name: str  # of its language, as the fence gives it
    code: str
    rest: str  # what follows it


def _first_block(text: str, language: str, own: str, *, amid_talk: bool) -> Block | None:
    if "```" not in text and "~~~" not in text:
        return None
    line = _ONE_LINE_FENCE.fullmatch(text.strip())
    if line and not own.lstrip().startswith(line[1]):
        name, _, code = line[2].partition(" ")
        is_named = name.lower() in (language, *_SHORT_NAMES) and code
        return Block(name, code.strip(), "") if is_named else Block("", line[2].strip(), "")
    fences = list(_FENCE.finditer(text))
    if fences and not text[: fences[0].start()].strip():
        opener = fences[0]
        is_users = own.lstrip().startswith(opener[0].strip()) and len(fences) <= len(_FENCE.findall(own))
        if is_users or (language in PROSE and opener[3].strip().lower() not in _WHOLE_DOCUMENTS):
            return None
    else:
        margin = _at_margin(text, language)
        if not amid_talk or language in PROSE or len(margin) <= len(_at_margin(own, language)):
            return None
        opener = margin[0]
    name = next(iter(opener[3].split()), "")
    rest = text[opener.end() + 1 :]
    closer = _closer(rest, opener, language)
    if not closer:  # it is on the code's last line, or has not come yet
        return Block(name, re.sub(rf"\n{opener[2][0]}*\Z|{opener[2]}\s*\Z", "", rest), "")
    return Block(name, rest[: closer.start()].removesuffix("\n"), rest[closer.end() :])


def fenced_code(text: str, language: str, own: str, *, amid_talk: bool) -> str | None:
    """What a fence around the answer holds; None if there is none. Talk may stand around it only if `amid_talk`."""
    block = _first_block(text, language, own, amid_talk=amid_talk)
    return block.code if block and (amid_talk or not block.rest.strip()) else None


def fenced_blocks(text: str, language: str, own: str) -> Iterator[Block]:
    """All that stand amid talk, up to a handful."""
    for _ in range(_MOST_BLOCKS):
        block = _first_block(text, language, own, amid_talk=True)
        if not block:
            return
        yield block
        text = block.rest
        own = ""


def _at_margin(text: str, language: str) -> list[re.Match[str]]:
    fences = {fence.start(): fence for fence in _FENCE.finditer(text) if fence[0][0] == "`"}
    return [fences[start] for start in _outside_strings(text, language, list(fences))]


def _closer(rest: str, opener: re.Match[str], language: str) -> re.Match[str] | None:
    alike = [fence for fence in _FENCE.finditer(rest) if fence[2].startswith(opener[2])]
    last = alike[-1] if alike else None
    if last and (last[3].strip() or rest[last.end() :].strip()):  # it names a language, or text follows it
        last = None
    if language in PROSE:
        return last
    free = set(_outside_strings(rest, language, [fence.start() for fence in alike]))
    depth = 0
    for fence in alike:
        if fence.start() in free and len(fence[1]) <= len(opener[1]):
            if fence[3].strip():
                depth += 1
            elif (depth := depth - 1) < 0:
                return fence
    return last
