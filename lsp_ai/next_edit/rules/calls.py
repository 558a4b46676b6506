"""A parameter or argument that was added, removed or moved, at the function's other uses."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from lsp_ai.next_edit.rules.examples import EditLocation, Example
from lsp_ai.next_edit.rules.search_window import SearchWindow
from lsp_ai.text.lexer import lex, open_at_end
from lsp_ai.text.strings import common_prefix_length, trailing_word

_REACH_LINES = 25
_REACH_CHARS = 1500
_DEFINES = re.compile(
    r"(?:\b(?:def|function|fn|func|fun)\b[^=]*|^\s*(?!return|await|new|yield|else|throw)\w[\w<>\[\]:, ]*[ *&])$"
)
_STATEMENT = re.compile(r"\b(?:if|elif|while|for|in|assert|not|and|or|raise|with|print|case|go|defer|del)\b")
_OPENS_A_BODY = re.compile(r"\s*(?:(?::|->|throws|const)[^;(){}\n]*)?\{")
_KEYWORD = re.compile(r"(\w+)\s*=(?![=>])")
_RECEIVER = re.compile(r"(?:&(?:mut )?|mut )?(?:self|cls|this)\b")
_NOT_FUNCTIONS = frozenset(["", "if", "for", "while", "switch", "catch", "function", "func", "return"])
_CLASS = re.compile(r"\bclass\s+(\w+)")


class _Call(NamedTuple):
    inside: int  # the offset after its opening bracket
    spans: list[tuple[int, int]]
    arguments: list[str]
    is_definition: bool


class Change(NamedTuple):
    """For each new argument, its old index or else its text."""

    name: str
    old: tuple[str, ...]
    new: tuple[int | str, ...]
    is_definition: bool


def _call_at(text: str, opener: int, language: str) -> _Call | None:
    """None if it is not closed, or has a comment in it."""
    piece = text[opener : opener + _REACH_CHARS]
    depth = 0
    cuts = [0]
    done = 0
    for token in lex(piece, language):
        if depth == 1:
            cuts += [
                at for at in range(done, token.start) if piece[at] == "," and not _is_in_generics(piece[cuts[-1] : at])
            ]
        if token.kind == "bracket":
            depth += 1 if token.opener in "([{" else -1
        done = token.end
        if token.kind == "comment":
            return None
        if not depth:
            break
    else:
        return None
    spans = []
    for start, end in zip(cuts, [*cuts[1:], done - 1], strict=True):
        if argument := piece[start + 1 : end].strip():
            at = opener + piece.index(argument, start + 1)
            spans.append((at, at + len(argument)))
    head = text[:opener].rpartition("\n")[2]
    head = head[: len(head) - len(trailing_word(head))]
    has_body = not head.strip() and _OPENS_A_BODY.match(piece, done)
    is_definition = bool(has_body or (_DEFINES.search(head) and not _STATEMENT.search(head)))
    if is_definition and spans and _RECEIVER.match(text, spans[0][0]):
        opener = spans[0][1] - 1
        spans = spans[1:]
    return _Call(opener + 1, spans, [text[start:end] for start, end in spans], is_definition)


def _is_in_generics(text: str) -> bool:
    return len(re.findall(r"\w<", text)) > len(re.findall(r"(?<![=-])>", text))


def _parameter_name(parameter: str, language: str) -> str:
    declared = parameter.partition("=")[0]
    names = re.findall(r"\w+", declared.partition(":")[0]) or [""]
    return str(names[0] if language == "go" else names[-1])


def change_in(example: Example) -> Change | None:
    page = example.page
    rewrite = example.rewrite
    language = example.page.document.language
    above = page.lines[max(0, example.row - _REACH_LINES) : max(0, example.row)]
    below = page.lines[example.rows.stop : example.rows.stop + _REACH_LINES]
    before, after = ("\n".join([*above, *lines, *below]) for lines in (rewrite.old_lines, rewrite.new_lines))
    shared = common_prefix_length(before, after)
    open_at = list[int]()
    for token in lex(before[:shared], language):
        if token.kind == "bracket":
            open_at = [*open_at, token.start] if token.opener in "([{" else open_at[:-1]
    if not open_at or before[open_at[-1]] != "(":
        return None
    bracket = open_at[-1]
    name = trailing_word(before[:bracket])
    if name in _NOT_FUNCTIONS:
        return None
    old = _call_at(before, bracket, language)
    new = _call_at(after, bracket, language)
    if not (old and new):
        return None
    old_keys = list(old.arguments)
    new_keys = list(new.arguments)
    if old.is_definition:
        old_keys = [_parameter_name(each, language) for each in old.arguments]
        new_keys = [_parameter_name(each, language) for each in new.arguments]
    is_one_sided = set(old_keys) <= set(new_keys) or set(new_keys) <= set(old_keys)
    has_repeats = len(set(old_keys)) < len(old_keys) or len(set(new_keys)) < len(new_keys)
    if old_keys == new_keys or not is_one_sided or has_repeats:
        return None
    if old.is_definition and name in ("__init__", "constructor"):
        name = next(reversed(_CLASS.findall(page.text, 0, page.start(example.row))), name)
    order: list[int | str] = []
    for key, text in zip(new_keys, new.arguments, strict=True):
        order.append(old_keys.index(key) if key in old_keys else text)
    return Change(name, tuple(old.arguments), tuple(order), old.is_definition)


def _keyword(argument: str, language: str) -> str | None:
    return match[1] if language == "python" and (match := _KEYWORD.match(argument)) else None


def _changed(change: Change, call: _Call, language: str) -> list[str] | None:
    """The call's new arguments. None if it is not plain which of its own are meant."""
    is_use = change.is_definition and not call.is_definition
    names = [
        _parameter_name(each, language) if change.is_definition else _keyword(each, language) for each in change.old
    ]
    held: dict[int, str] = {}
    others: list[str] = []
    for index, argument in enumerate(call.arguments):
        name = _parameter_name(argument, language) if call.is_definition else _keyword(argument, language)
        if name and name in names:
            held[names.index(name)] = argument
        elif name or argument.startswith(("*", "...")):
            others.append(argument)
        elif index < len(names) and (change.is_definition or not names[index]):
            held[index] = argument
        else:
            return None
    needed = (n for n, each in enumerate(change.old) if not re.search(r"[=*?]|\.\.\.", each))
    if not held.keys() >= set(needed) or (others and is_use):
        return None
    result: list[str] = []
    for place, each in enumerate(change.new):
        if isinstance(each, int):
            result += [held[each]] if each in held else []
            continue
        name = _parameter_name(each, language) if change.is_definition else _keyword(each, language)
        is_pushed_along = any(
            n in held and not _keyword(held[n], language) for n in change.new[place:] if isinstance(n, int)
        )
        if name and any(re.match(rf"{name}\b", argument) for argument in call.arguments):
            return None
        if not is_use:
            result.append(each)
        elif name and (is_pushed_along or not re.search(r"[=*?]|\.\.\.", each)):
            needs_keyword = len(result) < place or any(_keyword(argument, language) for argument in result)
            result.append(f"{name}={name}" if needs_keyword else name)
    if not call.is_definition:
        result.sort(key=lambda argument: bool(_keyword(argument, language)))
    at = next(
        (n for n, each in enumerate(result) if each not in call.arguments and _keyword(each, language)), len(result)
    )
    has_spread = any(each.startswith(("*", ".")) for each in others)
    return result + others if has_spread else [*result[:at], *others, *result[at:]]


def _written(text: str, call: _Call, arguments: Sequence[str]) -> tuple[int, int, str]:
    """With the call's own way of separating them."""
    spans = call.spans
    has_receiver = text[call.inside - 1] != "("
    if not spans:
        joined = ", ".join(arguments)
        return call.inside, call.inside, f", {joined}" if has_receiver else joined
    start, _ = spans[0]
    _, end = spans[-1]
    if not arguments:
        has_trailing_comma = not has_receiver and text[end] == ","
        return call.inside, end + 1 if has_trailing_comma else end, ""
    gaps = [text[gap_start:gap_end] for (_, gap_start), (gap_end, _) in pairwise(spans)]
    lead = text[call.inside : start].lstrip(",")
    usual_gap = f",{lead}" if "\n" in lead else ", "
    if gaps:
        usual_gap = gaps[-1]
    gaps += [usual_gap] * len(arguments)
    first, *others = arguments
    return start, end, first + "".join(gap + argument for gap, argument in zip(gaps, others, strict=False))


def sites(change: Change, page: SearchWindow) -> Iterator[EditLocation]:
    language = page.document.language
    added = [each for each in change.new if isinstance(each, str)]
    for at in page.find(change.name + "("):
        top = page.start(page.row(at))
        text = page.text[top : at + _REACH_CHARS]
        call = _call_at(text, at - top + len(change.name), language)
        if not call or (call.is_definition and not change.is_definition):
            continue
        arguments = _changed(change, call, language)
        if arguments is None or arguments == call.arguments:
            continue
        start, end, written = _written(text, call, arguments)
        evidence = {
            "from its definition": change.is_definition and not call.is_definition,
            "another definition": call.is_definition,
            "adds": bool(added),
            "adds a keyword": any(_keyword(each, language) for each in added),
            "moves": len(change.new) == len(change.old),
            "same arguments": tuple(call.arguments) == change.old,
            "is a comment": bool(open_at_end(text[: at - top], language)) or text.lstrip().startswith("*"),
        }
        evidence["plain"] = evidence["from its definition"] and not evidence["is a comment"]
        yield EditLocation("call", (change.name, change.new), top + start, top + end, written, dict(evidence))
