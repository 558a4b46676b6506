"""How much of a reply to offer unasked."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from lsp_ai.completion import cleanup
from lsp_ai.completion.cleanup.scope import opens_block
from lsp_ai.completion.trail import Trail
from lsp_ai.text import first_line, indent_of, is_word
from lsp_ai.values import Word

SHORTEST_CHARS = 3  # accepting takes a key too


@dataclass(frozen=True)
class Verdict:
    text: str
    settled: bool  # more of the reply would not change it
    predicted: bool = False  # the predictor, not the model, chose its start


def _against(chance: float, rival: float) -> float:
    """Two independent guesses differ, so at most one is right."""
    return chance * (1 - rival) / max(1e-9, 1 - chance * rival)


def blend(model: Sequence[Word], guess: Sequence[Word], model_ended: bool) -> Iterator[tuple[Word, bool]]:
    """Each word, and whether the model had a say in it. Agreement raises a chance, and disagreement lowers it."""
    for index, (ours, theirs) in enumerate(zip(model, guess, strict=False)):
        if ours.text == theirs.text:
            yield Word(ours.text, 1 - (1 - ours.chance) * (1 - theirs.chance)), True
            continue
        winner, loser = (model, guess) if ours.chance >= theirs.chance else (guess, model)
        yield Word(winner[index].text, _against(winner[index].chance, loser[index].chance)), winner is model
        yield from ((word, winner is model) for word in winner[index + 1 :])
        return
    yield from ((word, True) for word in model[len(guess) :])
    if not model_ended:
        yield from ((word, False) for word in guess[len(model) :])


def likely(words: Sequence[Word], threshold: float) -> list[Word]:
    """The words up to where their joint chance falls below the threshold."""
    joint = 1.0
    for index, word in enumerate(words):
        if (joint := joint * word.chance) < threshold:
            return list(words[:index])
    return list(words)


def predicted(guess: Sequence[Word], site: cleanup.Site, threshold: float) -> str:
    text, _ = cleanup.trim("".join(word.text for word in likely(guess, threshold)), site)
    return text if len(text) >= SHORTEST_CHARS else ""


def starts_block(site: cleanup.Site, text: str) -> bool:
    """The cursor's line opens a block that has no body yet, or is the first line of one."""
    line = site.line + text.partition("\n")[0]
    if site.rest_of_line.strip():
        return opens_block(line)
    above = site.before.rpartition("\n")[0].rstrip().rpartition("\n")[2]
    header = next((each for each in (line, above) if opens_block(each)), None)
    if header is None:
        return not site.before.strip() and not site.following
    return not site.following or len(indent_of(site.following[0])) <= len(indent_of(header))


def whole(trail: Trail, typed: str, site: cleanup.Site) -> Verdict:
    """For an explicit request: never cut for low confidence."""
    text, stopped = cleanup.trim(trail.rest(typed) or "", replace(site, finish=trail.finish))
    settled = stopped or trail.finish is not None
    return Verdict(text if settled else text.rpartition("\n")[0].rstrip(), settled)


def confident(
    trail: Trail, typed: str, site: cleanup.Site, guess: Sequence[Word], threshold: float, *, any_lines: bool = False
) -> Verdict:
    if not (trail.text or trail.finish):
        return Verdict(predicted(guess, site, threshold), settled=False, predicted=True)
    rest = trail.rest(typed) or ""
    text, ended = cleanup.trim(rest, replace(site, finish=trail.finish))
    ended = ended or trail.finish is not None
    line, newline, _ = rest.partition("\n")
    if newline and not (any_lines or starts_block(site, rest)):
        text, ended = cleanup.trim(line, site)[0], True
    if not trail.has_chances:
        return Verdict(text if ended else "", ended)

    words = trail.words(typed, text)
    growing = not ended and words and is_word(rest[-1])  # the next token may lengthen the last word
    doubtful = growing and len(likely(words, threshold)) < len(words)
    if growing and not doubtful:
        words.pop()
    elif growing and len(guess) >= len(words) and guess[len(words) - 1].text.startswith(words[-1].text):
        words[-1] = Word(guess[len(words) - 1].text, words[-1].chance)  # so far it agrees
    blended = list(blend(words, guess, ended))
    kept = likely([word for word, _ in blended], threshold)
    heard = sum(from_model for _, from_model in blended)
    settled = ended or len(kept) < heard or heard < len(words)
    if growing and doubtful and len(kept) >= len(words) and heard == len(words) and not _is_guessed(words, guess):
        kept, settled = kept[: len(words) - 1], False
    offered = "".join(word.text for word in kept)
    if len(kept) == len(words) == heard and ended and offered == text.rstrip():
        offered = text  # with the indentation before a closer
    elif "\n" in offered.strip() and not any_lines and not text[len(offered) :].startswith("\n"):
        offered = offered[: offered.rindex("\n")].rstrip()  # a block is offered in whole lines
    elif not text.startswith(offered):
        offered, _ = cleanup.trim(offered, site)
    if len(first_line(offered)) < SHORTEST_CHARS and "\n" not in offered:
        offered = ""
    return Verdict(offered, settled, predicted=bool(blended) and not blended[0][1])


def _is_guessed(words: Sequence[Word], guess: Sequence[Word]) -> bool:
    return [word.text for word in words] == [word.text for word in guess[: len(words)]]
