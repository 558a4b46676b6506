"""One reply of a model, which later keys can follow, join while it streams, or have continued."""

import asyncio
import contextlib
import math
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import replace

from lsp_ai import postprocess
from lsp_ai.accounting.usage import Usage
from lsp_ai.base import limits
from lsp_ai.base.errors import BackendError
from lsp_ai.base.model_io import Chunk, Finish
from lsp_ai.base.model_request import Continuation, Request, continuations_after
from lsp_ai.base.tasks import Tasks
from lsp_ai.config.parameters import PostProcess
from lsp_ai.models.model import Model
from lsp_ai.predictor.prediction import Word
from lsp_ai.prompting.frozen import FrozenPrompt
from lsp_ai.text.strings import WORD, before_any, first_line

MAX_TOKENS = 96
# An editor cancels a request, sends the key and asks again. If the key agrees, the work is still wanted.
_GRACE_S = 0.03
_SHORT_CHARS = 512  # each look cleans the whole reply up, so a longer one is looked at ever less often


def request_for(frozen: FrozenPrompt, typed: str, closers: str = "") -> Request:
    max_tokens = frozen.parameters.max_tokens or MAX_TOKENS
    return Request(frozen.prompt(typed, closers), frozen.parameters, max_tokens, cache_key=frozen.cache_key)


class StreamedReply:
    def __init__(
        self,
        model: Model,
        frozen: FrozenPrompt,
        typed: str,
        closers: str,
        context: postprocess.CursorContext,
        post: PostProcess,
        hints: tuple[Continuation, ...],
    ) -> None:
        self.model = model
        self.frozen = frozen
        self.typed = typed
        self.closers = closers
        self.hints = hints  # its text takes these into account
        self.finish: Finish | None = None
        self.error: BackendError | None = None
        self.task: asyncio.Task[None] | None = None
        self._site = context
        self._post = post
        self._raw = ""
        self._starts: list[int] = []  # of each piece of `_raw` with a probability of its own: a character, or a chunk
        self._logprobs: list[float] = []
        self._owed_logprob = 0.0  # of the chunks since the last text
        self._text: str | None = ""
        self._changed = asyncio.Event()
        self._watchers = 0
        self._grace: asyncio.TimerHandle | None = None

    @property
    def running(self) -> bool:
        return bool(self.task and not self.task.done() and not self.task.cancelling())

    @property
    def has_probabilities(self) -> bool:
        return any(self._logprobs)

    @property
    def gives_probabilities(self) -> bool:
        """Known even for an empty reply, if the model is one that takes hints."""
        return self.has_probabilities or bool(self.hints)

    @property
    def has_begun(self) -> bool:
        return bool(self.text or self.finish)

    @property
    def text(self) -> str:
        """The reply so far, as text that could be typed where it was asked for."""
        if self._text is None:
            context = replace(self._site, finish=self.finish)
            raw = self._raw
            if self._post.extractor and (context.chat or not context.sees_suffix):
                raw = (self._post.extract(raw) if self.finish else None) or ""
            elif context.chat and not self.finish:
                raw = ""  # what has come may be talk or reasoning, with the code still to follow
            self._text = postprocess.unwrap(raw, context)
        return self._text

    def agrees_with(self, typed: str) -> bool:
        return not self.error and typed.startswith(self.typed) and (self.typed + self.text).startswith(typed)

    def after(self, typed: str) -> str:
        return (self.typed + self.text)[len(typed) :] if self.agrees_with(typed) else ""

    def words(self, typed: str, text: str) -> list[Word]:
        """The words of `text`, which follows what was typed, each as likely as the pieces that begin in it."""
        offset = self._raw_offset(typed)
        # A chunk that the user has typed into is at least as likely as it was.
        index = max(0, bisect_right(self._starts, offset) - 1)
        words = []
        for match in WORD.finditer(text):
            end = bisect_right(self._starts, offset + match.end() - 1, index)
            words.append(Word(match[0], math.exp(sum(self._logprobs[index:end]))))
            index = end
        return words

    def probability_after(self, typed: str, text: str) -> float:
        """Of the piece with the character that follows what was typed, and then `text`."""
        return math.exp(self._logprobs[bisect_right(self._starts, self._raw_offset(typed) + len(text)) - 1])

    def _raw_offset(self, typed: str) -> int:
        return max(0, self._raw.find(first_line(self.text))) + len(typed) - len(self.typed)

    def run(
        self, tasks: Tasks, usage: Usage, with_probabilities: bool, draft: str, avoid: tuple[str, ...] = ()
    ) -> asyncio.Task[None]:
        """Start the reply, or go on from where it was left."""
        request = request_for(self.frozen, self.typed + self._raw, self.closers)
        hints = continuations_after(self.hints, self._raw)
        self._owed_logprob = 0.0
        self.task = tasks.start(
            self._read(replace(request, probabilities=with_probabilities, draft=draft, hints=hints, avoid=avoid), usage)
        )
        self.task.add_done_callback(lambda _: self._changed.set())
        return self.task

    async def _read(self, request: Request, usage: Usage) -> None:
        next_look = 0
        try:
            async with contextlib.aclosing(self.model.stream(request, self.frozen.sources, usage)) as chunks:
                async for chunk in chunks:
                    self.add(chunk)
                    if self.finish or len(self._raw) >= next_look:
                        next_look = len(self._raw) + (len(self._raw) // 4 if len(self._raw) > _SHORT_CHARS else 0)
                        self._changed.set()
                    kept = before_any(self._raw[: limits.SUGGESTION_CHARS], request.parameters.stop)
                    if kept != self._raw:
                        self._raw = kept
                        self.finish = "length" if len(kept) == limits.SUGGESTION_CHARS else "stop"
                        return
            self.finish = self.finish or "stop"
            self._text = None
        except BackendError as error:
            self.error = None if self.finish else error

    def add(self, chunk: Chunk) -> None:
        self._owed_logprob = 0.0 if chunk.discarded is not None else self._owed_logprob + (chunk.logprob or 0.0)
        if chunk.text:
            later = chunk.character_logprobs[1:]
            self._starts += range(len(self._raw), len(self._raw) + 1 + len(later))
            self._logprobs += [self._owed_logprob - sum(later), *later]
            self._raw += chunk.text
            self._owed_logprob = 0.0
        self.finish = chunk.finish or self.finish
        self._text = None

    async def changed(self) -> None:
        self._changed.clear()
        await self._changed.wait()

    @contextlib.contextmanager
    def watched(self) -> Iterator[None]:
        self._watchers += 1
        try:
            yield
        except asyncio.CancelledError:
            self.linger()
            raise
        finally:
            self._watchers -= 1
            if not self._grace:
                self.abandon()

    def linger(self) -> None:
        """Keep the work going for a moment, for whoever comes next."""
        if self._grace:
            self._grace.cancel()
        self._grace = asyncio.get_running_loop().call_later(_GRACE_S, self.abandon)

    def abandon(self) -> None:
        """Stop the work, unless someone waits for it. After the finish comes only the usage, which is worth having."""
        if self._grace:
            self._grace.cancel()
        self._grace = None
        if self.task and not self._watchers and not self.finish:
            self.task.cancel()
