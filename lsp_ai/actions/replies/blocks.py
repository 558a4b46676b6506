"""Pick the block of a reply that is meant for the selection."""

from typing import NamedTuple

from rapidfuzz import fuzz

from lsp_ai.actions.replies.place import Place
from lsp_ai.postprocess import unwrapping
from lsp_ai.text.languages import family_of, language_of_fence

_COMPARED_CHARS = 20_000


class Code(NamedTuple):
    text: str
    was_fenced: bool


def chosen(answer: str, place: Place) -> Code | None:
    """None if all of its blocks are in other languages."""
    blocks = list(unwrapping.fenced_blocks(answer, place.language, place.selected))
    if not blocks:
        return Code(answer, was_fenced=False)
    named = [block.code for block in blocks if family_of(language_of_fence(block.name)) == family_of(place.language)]
    fitting = [block.code for block in blocks if block.code in named or not _is_foreign(block.name, place)]
    if not fitting:
        return None
    own = place.selected[:_COMPARED_CHARS]
    if not own.strip():
        return Code((named or fitting)[0], was_fenced=True)
    # A model may quote the old code first. It may also add an import, a command or a way to use the code.
    changed = [code for code in fitting if code.split() != own.split()]
    likeness = {code: fuzz.ratio(own, code[:_COMPARED_CHARS]) for code in fitting}
    best = max(changed or fitting, key=likeness.__getitem__)
    if likeness[best] < 50 and changed != fitting:  # the old code is all that it has for this place
        best = max(fitting, key=likeness.__getitem__)
    return Code(best, was_fenced=True)


def _is_foreign(name: str, place: Place) -> bool:
    language = language_of_fence(name)
    holds_others = place.is_prose or place.language in ("html", "vue", "svelte", "php", "astro")
    if language == "diff":
        return place.language != "diff"
    if holds_others or language in ("", "text"):
        return False
    # Models label files of other kinds loosely, as `ini` or `bash`.
    return bool(language_of_fence(place.language))
