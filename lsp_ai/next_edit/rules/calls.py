"""A parameter or argument that was added, removed or moved, at the function's other uses."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from lsp_ai.next_edit.rules.examples import EditLocation, Example, Rewrite
from lsp_ai.next_edit.rules.search_window import LONGEST_LINE_CHARS, SearchWindow
from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point, Replacement
from lsp_ai.text.lexer import lex, open_at_end
from lsp_ai.text.strings import common_prefix_length, trailing_word

_REACH_LINES = 25
_REACH_CHARS = 1500
_CLASS_LINES = 500
_DEFINES = re.compile(
    r"(?:\b(?:def|function|fn|func|fun)\b[^={]*|^\s*(?!return|await|new|yield|else|throw)\w[\w<>\[\]:, ]*[ *&])$"
)
_STATEMENT = re.compile(r"\b(?:if|elif|while|for|in|assert|not|and|or|raise|with|print|case|go|defer|del)\b")
_OPENS_A_BODY = re.compile(r"\s*(?:(?::|->|throws|const)[^;(){}\n]*)?\{")
_KEYWORD = re.compile(r"(\w+)\s*=(?![=>])")
_RECEIVER = re.compile(r"(?:&(?:mut )?|mut )?(?:self|cls|this)\b")
_NOT_FUNCTIONS = frozenset(["", "if", "for", "while", "switch", "catch", "function", "func", "return"])
_OPTIONAL = re.compile(r"[=*?]|\.\.\.")
_OPEN_PARAMETERS = re.compile(r"^[(,]\s*(?:move )?\|[^|]*$|\blambda\b[^:]*$")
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
    has_receiver: bool  # that a call on the type itself would have to pass
    bracket: Point

    def concerns_callers(self) -> bool:
        """An optional parameter at the end does not."""
        kept = self.new[: len(self.old)] == tuple(range(len(self.old)))
        return not (kept and all(_OPTIONAL.search(str(each)) for each in self.new[len(self.old) :]))


def _call_at(text: str, opener: int, language: str, is_definition: bool | None = None) -> _Call | None:
    """None if it is not closed, or has a comment in it. Without `is_definition`, the text around it decides that."""
    piece = text[opener : opener + _REACH_CHARS]
    depth = 0
    cuts = [0]
    done = 0
    for token in lex(piece, language):
        for at in range(done, token.start) if depth == 1 else ():
            if piece[at] == "," and not _is_unfinished(piece[cuts[-1] : at]):
                cuts.append(at)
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
    if is_definition is None:
        is_definition = bool(has_body or (_DEFINES.search(head) and not _STATEMENT.search(head)))
    if is_definition and spans and _RECEIVER.match(text, spans[0][0]):
        opener = spans[0][1] - 1
        spans = spans[1:]
    return _Call(opener + 1, spans, [text[start:end] for start, end in spans], is_definition)


def _is_unfinished(argument: str) -> bool:
    """Whether a comma after it still belongs to it: to a list of types, or to a closure's parameters."""
    is_in_generics = len(re.findall(r"(?:\w|::)<", argument)) > len(re.findall(r"(?<![=-])>", argument))
    return is_in_generics or bool(_OPEN_PARAMETERS.search(argument))


def parameter_name(parameter: str, language: str) -> str:
    declared = parameter.partition("=")[0]
    names = re.findall(r"\w+", declared.partition(":")[0]) or [""]
    return str(names[0] if language == "go" else names[-1])


def change_in(example: Example) -> Change | None:
    return change_at(example.window.document, example.window.top + example.row, example.rewrite)


def change_at(document: Document, line: int, rewrite: Rewrite) -> Change | None:
    """That of a rewrite which starts on this line."""
    if not rewrite.may_change_a_list:
        return None
    line = min(max(0, line), len(document.lines))
    top = max(0, line - _REACH_LINES)
    stop = line + len(rewrite.new_lines)
    above = _text_of(document, top, line)
    below = _text_of(document, stop, stop + _REACH_LINES)
    change = _change_between(rewrite, above, below, document.language)
    if not change:
        return None
    name = change.name
    if change.is_definition and name in ("__init__", "constructor"):
        name = next(reversed(_CLASS.findall("".join(document.lines[max(0, line - _CLASS_LINES) : line]))), name)
    bracket = Point(top + change.bracket.line, change.bracket.column)
    is_still_there = document.holds(bracket) and document.after(bracket, 1) == "("
    return change._replace(name=name, bracket=bracket) if is_still_there else None


def _text_of(document: Document, first: int, stop: int) -> tuple[str, ...]:
    return tuple(line[:LONGEST_LINE_CHARS].rstrip("\r\n") for line in document.lines[first:stop])


def _open_bracket(text: str, language: str) -> int | None:
    """The round one that the text ends inside."""
    open_at = list[int]()
    for token in lex(text, language):
        if token.kind == "bracket":
            open_at = [*open_at, token.start] if token.opener in "([{" else open_at[:-1]
    return open_at[-1] if open_at and text[open_at[-1]] == "(" else None


def callee_at(document: Document, point: Point) -> Point | None:
    """Where the name starts, of the call whose arguments hold the point."""
    top = max(0, point.line - _REACH_LINES)
    text = document.between(Point(top, 0), point)[-_REACH_CHARS:]
    bracket = _open_bracket(text, document.language)
    name = trailing_word(text[:bracket]) if bracket else ""
    return document.start_of(text[bracket - len(name) :], point) if bracket and name.isidentifier() else None


@lru_cache(256)
def _change_between(rewrite: Rewrite, above: tuple[str, ...], below: tuple[str, ...], language: str) -> Change | None:
    before, after = ("\n".join([*above, *lines, *below]) for lines in (rewrite.old_lines, rewrite.new_lines))
    bracket = _open_bracket(before[: common_prefix_length(before, after)], language)
    if bracket is None:
        return None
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
        old_keys = [parameter_name(each, language) for each in old.arguments]
        new_keys = [parameter_name(each, language) for each in new.arguments]
    is_one_sided = set(old_keys) <= set(new_keys) or set(new_keys) <= set(old_keys)
    has_repeats = len(set(old_keys)) < len(old_keys) or len(set(new_keys)) < len(new_keys)
    if old_keys == new_keys or not is_one_sided or has_repeats:
        return None
    order: list[int | str] = []
    for key, text in zip(new_keys, new.arguments, strict=True):
        order.append(old_keys.index(key) if key in old_keys else text)
    has_receiver = old.inside > bracket + 1 and "cls" not in before[bracket : old.inside]
    place = Point(0, 0).after(before[:bracket])
    return Change(name, tuple(old.arguments), tuple(order), old.is_definition, has_receiver, place)


def _keyword(argument: str, language: str) -> str | None:
    return match[1] if language == "python" and (match := _KEYWORD.match(argument)) else None


class _Arguments(NamedTuple):
    held: dict[int, str]  # by their places in the change's old list
    others: list[str]  # named or spread


def _matched(change: Change, call: _Call, language: str) -> _Arguments | None:
    """None if it is not plain which of the call's own are meant."""
    name_of = parameter_name if change.is_definition else _keyword
    names = [name_of(each, language) for each in change.old]
    found = _Arguments({}, [])
    for index, argument in enumerate(call.arguments):
        name = parameter_name(argument, language) if call.is_definition else _keyword(argument, language)
        if name and name in names:
            found.held[names.index(name)] = argument
        elif name or argument.startswith(("*", "...")):
            found.others.append(argument)
        elif index < len(names) and (change.is_definition or not names[index]):
            found.held[index] = argument
        else:
            return None
    needed = {index for index, each in enumerate(change.old) if not _OPTIONAL.search(each)}
    return found if needed <= found.held.keys() else None


def _for_a_definition(change: Change, held: dict[int, str], language: str) -> list[str] | None:
    """A call's arguments for the new parameters. One that has lost its place is named, where the language can."""
    result: list[str] = []
    for place, each in enumerate(change.new):
        name = parameter_name(change.old[each] if isinstance(each, int) else each, language)
        is_pushed_along = any(
            n in held and not _keyword(held[n], language) for n in change.new[place:] if isinstance(n, int)
        )
        if isinstance(each, int):
            argument = held.get(each)
        else:
            argument = name if is_pushed_along or not _OPTIONAL.search(each) else None
        if not argument:
            continue
        is_out_of_place = len(result) < place or any(_keyword(earlier, language) for earlier in result)
        if is_out_of_place and not _keyword(argument, language):
            if language != "python":
                return None
            argument = f"{name}={argument}"
        result.append(argument)
    return result


def _by_place(arguments: list[str], language: str) -> list[str]:
    return [each for each in arguments if not _keyword(each, language)]


def _changed(change: Change, call: _Call, language: str) -> list[str] | None:
    """The call's new arguments, or the other definition's new parameters."""
    matched = _matched(change, call, language)
    if not matched:
        return None
    held, others = matched
    name_of = parameter_name if change.is_definition else _keyword
    added = [name for each in change.new if isinstance(each, str) and (name := name_of(each, language))]
    if any(re.match(rf"{name}\b", argument) for name in added for argument in call.arguments):
        return None
    if change.is_definition and not call.is_definition:
        result = None if others else _for_a_definition(change, held, language)
        only_reorders_names = (
            result
            and set(result) == set(call.arguments)
            and _by_place(result, language) == _by_place(call.arguments, language)
        )
        return None if only_reorders_names else result

    result = [
        each if isinstance(each, str) else held[each] for each in change.new if each in held or isinstance(each, str)
    ]
    if not call.is_definition:
        result.sort(key=lambda argument: bool(_keyword(argument, language)))
    if any(each.startswith(("*", ".")) for each in others):
        return result + others
    new_keywords = (n for n, each in enumerate(result) if each not in call.arguments and _keyword(each, language))
    at = next(new_keywords, len(result))
    return [*result[:at], *others, *result[at:]]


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


def carried_to(change: Change, document: Document, bracket: Point, *, is_definition: bool) -> Replacement | None:
    """A definition's change, at a call or another definition whose arguments open at this bracket."""
    text = document.after(bracket, _REACH_CHARS)
    call = _call_at(text, 0, document.language, is_definition)
    arguments = _changed(change, call, document.language) if call else None
    if not call or arguments is None or arguments == call.arguments:
        return None
    start, end, written = _written(text, call, arguments)
    return Replacement(bracket.after(text[:start]), text[start:end], written)


def locations(change: Change, window: SearchWindow) -> Iterator[EditLocation]:
    language = window.document.language
    added = [each for each in change.new if isinstance(each, str)]
    for at in window.find(change.name + "("):
        top = window.start(window.row(at))
        text = window.text[top : at + _REACH_CHARS]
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
