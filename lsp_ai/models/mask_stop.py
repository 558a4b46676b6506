"""End a reply where it repeats the mask that stood for a secret, so that no mask can enter the user's text."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import replace

from lsp_ai.base.masking import MASK
from lsp_ai.base.model_io import Chunk


def _may_start_mask(text: str) -> bool:
    return any(text.endswith(MASK[:size]) for size in range(1, len(MASK)))


def _cut(held: list[Chunk], chars: int) -> list[Chunk]:
    """With their counts, but only so much of their text."""
    kept = []
    for chunk in held:
        logprobs = chunk.character_logprobs[:chars]
        kept.append(replace(chunk, text=chunk.text[:chars], character_logprobs=logprobs, finish=None))
        chars = max(0, chars - len(chunk.text))
    return kept


async def until_a_mask(chunks: AsyncGenerator[Chunk, None]) -> AsyncGenerator[Chunk, None]:
    """Text that may be the start of one is held back until that is known."""
    held: list[Chunk] = []
    async with aclosing(chunks):
        async for chunk in chunks:
            held.append(chunk)
            text = "".join(each.text for each in held)
            is_open = _may_start_mask(text)
            start = text.find(MASK)
            if start < 0 and is_open and chunk.finish and not text.endswith(MASK[0]):  # it broke off inside one
                start = text.rfind(MASK[0])
            if start >= 0:
                for each in (*_cut(held, start), Chunk(finish="mask")):
                    yield each
                return
            if chunk.finish or not is_open:
                for each in held:
                    yield each
                held = []
    for each in held:
        yield each
