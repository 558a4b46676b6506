"""One reply of a model, which later keys can follow, join while it streams, or have continued."""

import asyncio
import contextlib
import math
from bisect import bisect_right
from collections.abc import Callable, Iterator
from dataclasses import replace

from lsp_ai import cleanup
from lsp_ai.accounting.usage import Usage
from lsp_ai.backends.base import Request
from lsp_ai.base import limits
from lsp_ai.base.errors import BackendError
from lsp_ai.base.model_io import Finish, Prompt
from lsp_ai.base.tasks import Tasks
from lsp_ai.completion.anchor import Frame
from lsp_ai.config.parameters import PostProcess
from lsp_ai.models.model import Model
from lsp_ai.predictor.prediction import Continuation, Word, continuations_after
from lsp_ai.text.strings import WORD, before_any, first_line

# An editor cancels a request, sends the key and asks again. If the key agrees, the work is still wanted.
_GRACE_S = 0.03


class Trail:
    def __init__(
        self,
        model: Model,
        frame: Frame,
        origin: str,
        closers: str,
        site: cleanup.Site,
        post: PostProcess,
        hints: tuple[Continuation, ...],
    ) -> None:
        self.hints = hints  # those at its origin, which its text and chances take into account
        self.model, self.frame, self.origin, self.closers = model, frame, origin, closers
        self.prompt: Prompt = frame.prompt(origin, closers)
        self.finish: Finish | None = None
        self.error: BackendError | None = None
        self.task: asyncio.Task[None] | None = None
        self._site, self._post = site, post
        self._reply = ""
        self._starts: list[int] = []  # of each piece of the reply with a chance of its own: a character, or a chunk
        self._logprobs: list[float] = []
        self._text: str | None = ""
        self._changed = asyncio.Event()
        self._watchers = 0

    @property
    def running(self) -> bool:
        return bool(self.task and not self.task.done() and not self.task.cancelling())

    @property
    def has_chances(self) -> bool:
        return any(self._logprobs)

    @property
    def text(self) -> str:
        """The reply so far, as text that could be typed at its origin."""
        if self._text is None:
            site, reply = replace(self._site, finish=self.finish), self._reply
            if self._post.extractor and (site.chat or not site.sees_suffix):
                reply = (self._post.extract(reply) if self.finish else None) or ""
            elif site.chat and not self.finish and reply.count("```") < 2:
                reply = ""  # what has come may be talk, with the code still to follow
            self._text = cleanup.unwrap(reply, site)
        return self._text

    def rest(self, typed: str) -> str | None:
        """What is left of the reply after this typed text; None if they differ."""
        if typed.startswith(self.origin) and self.text.startswith(since := typed[len(self.origin) :]):
            return self.text[len(since) :]
        return None

    def words(self, typed: str, text: str) -> list[Word]:
        """The words of `text`, which starts the rest, each with the chance of the pieces that begin in it."""
        offset = max(0, self._reply.find(first_line(self.text))) + len(typed) - len(self.origin)
        # A chunk that the user has typed into is at least as likely as it was.
        index = max(0, bisect_right(self._starts, offset) - 1)
        words = []
        for match in WORD.finditer(text):
            end = bisect_right(self._starts, offset + match.end() - 1, index)
            words.append(Word(match[0], math.exp(sum(self._logprobs[index:end]))))
            index = end
        return words

    def run(self, request: Request, usage: Usage, tasks: Tasks, done: Callable[[], None]) -> None:
        """Start the reply, or go on from where it was left."""
        request = replace(request, hints=continuations_after(self.hints, self._reply))
        if self._reply:
            request = replace(request, prompt=self.frame.prompt(self.origin + self._reply, self.closers))
        self.task = tasks.start(self._read(request, usage))
        self.task.add_done_callback(lambda _: self._changed.set())
        self.task.add_done_callback(lambda _: done())

    async def _read(self, request: Request, usage: Usage) -> None:
        carried = 0.0
        try:
            async with contextlib.aclosing(self.model.stream(request, usage)) as chunks:
                async for chunk in chunks:
                    carried = 0.0 if chunk.discarded is not None else carried + (chunk.logprob or 0.0)
                    if chunk.text:
                        rest = chunk.character_logprobs[1:]
                        self._starts += range(len(self._reply), len(self._reply) + 1 + len(rest))
                        self._logprobs += [carried - sum(rest), *rest]
                        self._reply, carried = self._reply + chunk.text, 0.0
                    kept = before_any(self._reply[: limits.SUGGESTION_CHARS], request.parameters.stop)
                    cut: Finish | None = "length" if len(kept) == limits.SUGGESTION_CHARS else "stop"
                    stopped, self._reply, self._text = len(kept) < len(self._reply), kept, None
                    self.finish = cut if stopped else chunk.finish or self.finish
                    self._changed.set()
                    if stopped:
                        return
            self.finish, self._text = self.finish or "stop", None
        except BackendError as error:
            self.error = None if self.finish else error

    async def changed(self) -> None:
        self._changed.clear()
        await self._changed.wait()

    @contextlib.contextmanager
    def watched(self) -> Iterator[None]:
        """The work stops when nobody waits for it."""
        self._watchers += 1
        try:
            yield
        except asyncio.CancelledError:
            self._watchers -= 1
            self.linger()
            raise
        except BaseException:
            self.release()
            raise
        self.release()

    def linger(self) -> None:
        """Keep the work going for a moment, for whoever comes next."""
        self._watchers += 1
        asyncio.get_running_loop().call_later(_GRACE_S, self.release)

    def release(self) -> None:
        self._watchers -= 1
        if not self._watchers:
            self.stop()

    def stop(self) -> None:
        if self.task and not self.finish:  # after the finish comes only the usage, which is worth having
            self.task.cancel()
