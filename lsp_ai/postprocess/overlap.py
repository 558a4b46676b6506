"""Stop where the reply runs into text that already stands after the cursor."""

import re
from collections.abc import Iterator
from itertools import islice

from lsp_ai.postprocess.cursor_context import MOST_CHECKS, CursorContext, is_open
from lsp_ai.text.lexer import lex, open_at_end, unmatched
from lsp_ai.text.strings import indent_of, is_word

_CLOSING_TAG = re.compile(r"\s*</([\w.-]+)>")
_CLOSERS = (")", "]", "}", ";")
_SHORTEST_PARTIAL_OVERLAP = 4


def _closers_ahead(context: CursorContext) -> list[str]:
    """The closers after the cursor that can belong to brackets opened on its line."""
    depth = len(indent_of(context.line))
    lines = [context.line + context.rest_of_line]
    for line in context.following:
        if len(indent_of(line)) < depth or (len(indent_of(line)) == depth and line.lstrip()[0] not in ")]}"):
            break
        lines.append(line)
    return [closer for _, closer in unmatched("\n".join(lines), context.language, len(context.line))[0]]


def at_closer_on_line(text: str, context: CursorContext) -> int | None:
    """Stop before a quote or bracket that the editor has already closed. `print(|)` still takes `len(x)` whole."""
    if not context.remove_duplicate_end:
        return None
    whole = context.line + text
    start = len(context.line)
    string = open_at_end(context.line, context.language)
    if string and (end := _at_closer_in_text(text, context.line[string.start :], context.rest_of_line)) is not None:
        return end
    if string and string.kind == "string" and context.rest_of_line.startswith(string.opener[-1]):
        token = next((token for token in lex(whole, context.language) if token.start == string.start), None)
        if not token or token.is_open:
            return None
        inside = whole[token.start : token.end]
        # A quote inside an f-string's braces opens another string.
        nested = whole[: token.start].endswith("f") and inside.count("{") > inside.count("}")
        return None if nested else max(0, token.end - len(token.closer) - start)
    extra = unmatched(whole, context.language, start)[0]
    if not extra or not (ahead := _closers_ahead(context)):
        return None
    owed = unmatched(context.line, context.language)[1]
    missing = next(count for count in range(len(owed) + 1) if owed[count:] == ahead[: len(owed) - count])
    if len(extra) <= missing:
        return None
    offset, closer = extra[missing]
    if closer != ahead[0]:
        return None
    end = offset - start
    line_before = text[:end].rpartition("\n")[2]
    if "/" in line_before and _undecided(text, end, context):
        return None  # it may yet turn out to stand in a regular expression
    _, owed_after = unmatched(text[end:].partition("\n")[0], context.language)
    reopens = owed_after[-1:] == [closer]
    starts_its_line = "\n" in text[:end] and not line_before.strip()
    if starts_its_line and (reopens or _undecided(text, end, context)):
        return None  # `} else {`
    return _before_rest_of_bracket(text, end, context)


def _at_closer_in_text(text: str, typed: str, rest_of_line: str) -> int | None:
    """Some editors close a bracket inside a string or a comment too. `typed` is that, up to the cursor."""
    owed = unmatched(typed, "text")[1]
    if not owed or not rest_of_line.startswith(owed[0]):
        return None
    extra = unmatched(text.partition("\n")[0], "text")[0]
    return extra[0][0] if extra and extra[0][1] == owed[0] else None


def _before_rest_of_bracket(text: str, end: int, context: CursorContext) -> int:
    """In `round(|, 2)`, a reply that reaches the closer has written the `, 2` before it as well."""
    closers = unmatched(context.line + context.rest_of_line, context.language, len(context.line))[0]
    rest = context.rest_of_line[: closers[0][0] - len(context.line)] if closers else ""
    kept = text[:end].rstrip(" ").removesuffix(rest.strip())
    splits_a_word = is_word(kept[-1:]) and is_word(rest.strip()[:1])
    is_repeated = rest.isspace() or kept != text[:end].rstrip(" ")
    if not is_repeated or splits_a_word:
        return end
    return len(kept.rstrip(" ") if rest[0] == " " else kept)


def _undecided(text: str, start: int, context: CursorContext) -> bool:
    return context.finish is None and "\n" not in text[start:]


def _leaves_open(context: CursorContext, kept: str, dropped: str) -> bool:
    """Whether the dropped text closes something that the kept text opened."""
    tag = _CLOSING_TAG.match(dropped)
    if tag and len(re.findall(rf"<{re.escape(tag[1])}[\s>]", kept)) > kept.count(f"</{tag[1]}>"):
        return True
    extra, owed = unmatched(context.line + kept, context.language, len(context.line))
    if extra and len(owed) == 1:  # `} else {` hands the block on to the closer below
        return False
    if re.fullmatch(r"\s*(?:end|fi|done)\W*", dropped.partition("\n")[0]):
        depth = indent_of(dropped)
        lines_above = (context.line + kept).split("\n")[:-1]
        return any(indent_of(line) == depth and line.strip() for line in lines_above)
    return is_open(context, kept)


def at_following_lines(text: str, context: CursorContext) -> int | None:
    inside_a_line = context.line.strip() and "\n" not in text
    if inside_a_line or not (context.remove_duplicate_end and context.following) or context.rest_of_line.strip():
        return None
    rows = []
    offset = -len(context.line)
    for line in (context.line + text).split("\n"):
        if line.strip() and (offset >= 0 or not context.line.strip()):
            rows.append((max(0, offset), line.rstrip()))
        offset += len(line) + 1
    whole_lines = len(rows) - (context.finish != "stop" and not text.rstrip(" \t").endswith("\n"))
    candidates = (first for first in range(whole_lines) if rows[first][1] == context.following[0])
    for first in islice(candidates, MOST_CHECKS):
        start, line = rows[first]
        if _leaves_open(context, text[:start], line):
            continue
        pairs = list(zip((line for _, line in rows[first:whole_lines]), context.following, strict=False))
        same = next((count for count, (ours, theirs) in enumerate(pairs) if ours != theirs), len(pairs))
        telling = sum(any(map(is_word, theirs)) for theirs in context.following[:same])
        # One equal line may be probability, such as a decorator, unless the reply ends there or was written blind.
        if telling >= (2 if context.sees_suffix else 1) or (context.finish and same == len(pairs)):
            return start
    return None


def at_rest_of_line(text: str, context: CursorContext) -> int | None:
    if not (context.remove_duplicate_end and context.rest_of_line.strip()):
        return None
    line, more, _ = text.partition("\n")
    if not (more or context.finish):
        return None
    for candidate in dict.fromkeys((line.rstrip(), text.rstrip() if context.finish else "")):
        if (end := _at_start_of_rest(candidate, context, _SHORTEST_PARTIAL_OVERLAP)) is not None:
            return end
    if (end := through_rest_of_line(line, context)) is not None:
        return len(line) if context.may_pass_rest else end
    return next(_at_whole_rest(line, context), None) if more and context.line.strip() else None


def through_rest_of_line(text: str, context: CursorContext) -> int | None:
    """Where the text reaches the rest of its line, if it then closes what that leaves open: `)` in `round(q|, 2`."""
    rest = context.rest_of_line.strip()
    for end in _at_whole_rest(text.partition("\n")[0], context):
        if text[end:].lstrip(" ").removeprefix(rest).startswith(_CLOSERS):
            return end
    return None


def at_rest_when_cut(text: str, context: CursorContext) -> int | None:
    """A mere start of a reply may end anywhere in the rest of the line, so even a comma of that is left out."""
    if not (context.remove_duplicate_end and context.rest_of_line.strip()):
        return None
    if (end := through_rest_of_line(text, context)) is not None:
        return None if context.may_pass_rest else end
    return _at_start_of_rest(text, context, shortest=1)


def _at_start_of_rest(text: str, context: CursorContext, shortest: int) -> int | None:
    """For a text that ends with the rest of the line, or with a start of that."""
    rest = context.rest_of_line.strip()
    for size in range(min(len(rest), len(text)), min(len(rest), shortest) - 1, -1):
        if text.endswith(rest[:size]) and _is_overlap(text[:-size], rest[:size], rest, context):
            return _end_of(text[:-size], context)
    return None


def _at_whole_rest(line: str, context: CursorContext) -> Iterator[int]:
    rest = context.rest_of_line.strip()
    for match in islice(re.finditer(re.escape(rest), line), MOST_CHECKS if rest else 0):
        kept = line[: match.start()]
        if _is_overlap(kept, rest, line[match.start() :], context):
            yield _end_of(kept, context)


def _end_of(kept: str, context: CursorContext) -> int:
    return len(kept.rstrip(" ") if context.rest_of_line[0] == " " else kept)


def _is_overlap(kept: str, overlap: str, rest: str, context: CursorContext) -> bool:
    """`rest` is the overlap with what follows it."""
    splits_a_word = (is_word((context.line + kept)[-1:]) and is_word(overlap[0]) and bool(kept)) or (
        is_word(overlap[-1]) and is_word(rest[len(overlap) : len(overlap) + 1])
    )
    if splits_a_word or overlap.isdigit():
        return False
    # Brackets and quotes were weighed by `at_closer_on_line`; one that it let through is needed.
    closes = unmatched(context.line + kept + overlap, context.language, len(context.line + kept))[0]
    return not (closes and overlap[0] in ")]}") and not _leaves_open(context, kept, overlap)
