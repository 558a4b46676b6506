"""How much of a reply to offer unasked."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from lsp_ai import cleanup
from lsp_ai.cleanup.scope import opens_block
from lsp_ai.completion.trail import Trail
from lsp_ai.predictor.prediction import Word
from lsp_ai.text.strings import first_line, indent_of, is_word

SHORTEST_CHARS = 3  # accepting takes a key too
STAND_IN_CHANCE = 0.5  # a guess that a model may overrule a moment later must be likelier than not
_Combine = Callable[[Sequence[Word], Sequence[Word], bool], Iterator[tuple[Word, bool]]]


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


def _agree(model: Sequence[Word], guess: Sequence[Word]) -> bool:
    return all(ours.text == theirs.text for ours, theirs in zip(model, guess, strict=False))


def carry_on(model: Sequence[Word], guess: Sequence[Word], model_ended: bool) -> Iterator[tuple[Word, bool]]:
    """In place of `blend`, where the model has weighed the hints itself. The guess only adds what has yet to come."""
    yield from ((word, True) for word in model)
    if not model_ended and _agree(model, guess):
        yield from ((word, False) for word in likely(guess[len(model) :], STAND_IN_CHANCE))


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
    """For an automatic request. With `any_lines`, it may go past the line where no block starts."""
    rest = trail.rest(typed) or ""
    text, ended = cleanup.trim(rest, replace(site, finish=trail.finish))
    ended = ended or trail.finish is not None
    line, newline, _ = rest.partition("\n")
    if newline and not (any_lines or starts_block(site, rest)):
        text, ended = cleanup.trim(line, site)[0], True
    if not trail.has_chances:
        return Verdict(text if ended else "", ended)

    words = trail.words(typed, text)
    growing = not ended and bool(words) and is_word(rest[-1])  # the next token may lengthen the last word
    verdict = _weighed(words, guess, threshold, carry_on if trail.hints else blend, ended=ended, growing=growing)
    return replace(verdict, text=_presentable(verdict.text, text, site, ended=ended, any_lines=any_lines))


def _weighed(
    words: list[Word], guess: Sequence[Word], threshold: float, combine: _Combine, *, ended: bool, growing: bool
) -> Verdict:
    """The likely words. One that is still growing is waited for, unless it is too unlikely already."""
    last, unfinished = len(words) - 1, False
    if growing:
        guessed = last < len(guess) and guess[last].text.startswith(words[last].text)
        if len(likely(words, threshold)) == len(words):
            words = words[:last]
            if not guessed and _agree(words, guess):  # the guess may not stand in for a word that begins otherwise
                guess = guess[:last]
        elif guessed:  # so far it agrees
            words = [*words[:last], Word(guess[last].text, words[last].chance)]
        else:
            unfinished = True
    combined = list(combine(words, guess, ended))
    kept = likely([word for word, _ in combined], threshold)
    heard = sum(from_model for _, from_model in combined)
    settled = ended or len(kept) < heard or heard < len(words)
    if unfinished and len(kept) > last and heard == len(words):  # agreement on the words before it has saved it
        kept, settled = kept[:last], False
    return Verdict("".join(word.text for word in kept), settled, predicted=bool(combined) and not combined[0][1])


def _presentable(offered: str, text: str, site: cleanup.Site, *, ended: bool, any_lines: bool) -> str:
    """`offered` is made of whole words, from the model's `text` or from the predictor."""
    if ended and offered == text.rstrip():
        offered = text  # with the indentation before a closer
    elif "\n" in offered.strip() and not any_lines and not text[len(offered) :].startswith("\n"):
        offered = offered[: offered.rindex("\n")].rstrip()  # a block is offered in whole lines
    elif not text.startswith(offered):
        offered, _ = cleanup.trim(offered, site)
    return offered if len(first_line(offered)) >= SHORTEST_CHARS or "\n" in offered else ""
