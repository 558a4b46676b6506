"""Notice a reply that is all reasoning."""

import re
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from dataclasses import replace

from lsp_ai.base.errors import BackendError
from lsp_ai.base.model_io import Chunk

_OPENER = re.compile(r"\s*(?:<think(?:ing)?>|\[THINK\])")
_CLOSER = re.compile(r"</think(?:ing)?>|\[/THINK\]")
_ADVICE = "raise `max_tokens`, or turn its reasoning off in `parameters`"


def _has_answer(text: str) -> bool:
    if _OPENER.match(text):
        closer = _CLOSER.search(text)
        text = text[closer.end() :] if closer else ""
    return bool(text.strip())


async def with_an_answer(
    chunks: AsyncGenerator[Chunk, None], say: Callable[[str], None]
) -> AsyncGenerator[Chunk, None]:
    """For a chat model. Some providers hide the reasoning, so the sign is a reply that runs out before it begins."""
    pieces = []
    has_reasoned = False
    ran_out = False
    async with aclosing(chunks):
        async for chunk in chunks:
            pieces.append(chunk.text)
            has_reasoned = has_reasoned or bool(chunk.reasoning.strip())
            if chunk.finish and not _has_answer("".join(pieces)):
                ran_out = ran_out or chunk.finish == "length"
                if has_reasoned and not ran_out:
                    say("the reply was all reasoning; turn its reasoning off in `parameters`")
            yield replace(chunk, text="", finish=None) if ran_out else chunk  # the usage is still to come
    if ran_out:
        raise BackendError(f"it used up its tokens on reasoning, before any answer; {_ADVICE}")
