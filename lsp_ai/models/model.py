"""A named model: its backend, its failures, and when it may be asked."""

import asyncio
import logging
from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import aclosing
from dataclasses import replace

from lsp_ai.accounting.usage import Usage
from lsp_ai.backends.base import Backend, Host
from lsp_ai.backends.registry import create
from lsp_ai.base import limits
from lsp_ai.base.clock import now_s
from lsp_ai.base.errors import BackendError, ContextOverflow, LspAiError, Rejected, Unavailable, Unloaded, Withheld
from lsp_ai.base.masking import MASK, is_loopback, mask
from lsp_ai.base.model_io import ChatPrompt, Chunk
from lsp_ai.base.model_request import ModelInfo, Request
from lsp_ai.base.tasks import Tasks
from lsp_ai.config.models import BUILT_IN, LlamaCpp, LlamaServer, ModelSettings
from lsp_ai.models.liveness import LivenessProbe
from lsp_ai.models.mask_stop import until_a_mask
from lsp_ai.models.reasoning import with_an_answer
from lsp_ai.text.redactor import Redactor
from lsp_ai.text.sources import Sources
from lsp_ai.text.strings import one_line

_REMOTE_REQUESTS_PER_S = 5.0
_LONGEST_BACK_OFF_S = 30.0
_LONGEST_EXPLICIT_BACK_OFF_S = 1.0
_LONGEST_RETRY_WAIT_S = 2.0
_BACKGROUND_PATIENCE = 10
_VARIED_TEMPERATURE = 0.8  # for another answer from a model that cannot be told what to avoid
log = logging.getLogger(__name__)

Judge = Callable[[Sources], str | None]  # gives the reason why text from there may not be sent


def _kind(error: BackendError) -> object:
    """Failures of one kind are one piece of news."""
    return error.status if isinstance(error, Rejected) else type(error)


class Model:
    def __init__(self, name: str, settings: ModelSettings, host: Host, markers: Sequence[str], judge: Judge) -> None:
        """`markers` are the FIM tokens to look for in its vocabulary."""
        self._judge = judge
        self.name = name
        self.settings = settings
        self._markers = markers
        self._info: ModelInfo | None = None
        self.error: BackendError | None = None  # set until it next works
        self.redactor = Redactor(lambda: self.backend.remote)
        self._host = host
        self._backend: Backend | None = None
        self._tasks = Tasks()
        self._liveness = LivenessProbe(settings.timeout, self._tasks, self.failed)
        self._describing: asyncio.Task[ModelInfo | BackendError] | None = None
        self._failures = 0
        self._failed_at = 0.0
        self._asked_to_wait_until = 0.0
        self._next_turn = 0.0

    @property
    def backend(self) -> Backend:
        self._backend = self._backend or create(self.settings, self._host)
        return self._backend

    @property
    def info(self) -> ModelInfo | None:
        """Set while the model is ready."""
        return None if self._info and self.backend.needs_restart else self._info

    @info.setter
    def info(self, info: ModelInfo | None) -> None:
        self._info = info

    @property
    def is_local(self) -> bool:
        """Whether it is ours to load as soon as the editor starts."""
        return isinstance(self.settings, LlamaCpp) or (
            isinstance(self.settings, LlamaServer) and is_loopback(self.settings.url)
        )

    @property
    def downloading(self) -> bool:
        return bool(self._backend and self._backend.downloading)

    @property
    def state(self) -> str:
        if self.downloading or self.error:
            return "downloading" if self.downloading else "error"
        return "ready" if self.info else "loading" if self._describing and not self._describing.done() else "idle"

    def backing_off(self, explicit: bool) -> bool:
        """Whether it failed too recently to be asked again. One failure alone earns no pause."""
        pause = 0 if self._failures < 2 else min(_LONGEST_BACK_OFF_S, 0.5 * 2 ** min(10, self._failures - 2))
        if explicit:
            pause = min(pause, _LONGEST_EXPLICIT_BACK_OFF_S)
        return now_s() < max(self._failed_at + pause, self._asked_to_wait_until)

    def start(self) -> asyncio.Task[ModelInfo | BackendError]:
        """Loading goes on when the request that began it is cancelled."""
        if not self._describing or self._describing.done():
            self._describing = self._tasks.start(self._describe())
            self._describing.add_done_callback(lambda _: self._host.changed())
            self._host.changed()
        return self._describing

    async def ready(self) -> ModelInfo:
        if info := self.info:
            return info
        self.info = None
        outcome = await asyncio.shield(self.start())
        if isinstance(outcome, BackendError):
            raise outcome.with_traceback(None)
        return outcome

    async def _describe(self) -> ModelInfo | BackendError:
        try:
            # The model process keeps its own deadline, which allows for a download.
            async with asyncio.timeout(None if isinstance(self.settings, LlamaCpp) else self.settings.timeout):
                self.info = info = await self.backend.describe(self._markers)
        except Exception as error:
            return self.failed(error)
        return info

    def _admit(self, sources: Sources) -> None:
        """Every way to the backend passes here."""
        if reason := self._judge(sources):
            raise Withheld(f"this file is never sent to a model: {reason}")

    async def count(self, texts: Sequence[str], sources: Sources) -> list[int]:
        self._admit(sources)
        try:
            async with asyncio.timeout(self.settings.timeout):
                return await self.backend.count([self.redactor.text(text) for text in texts])
        except Exception as error:
            raise self.failed(error) from None

    async def prefill(self, request: Request, sources: Sources) -> None:
        self._admit(sources)
        try:
            await self.backend.prefill(self.redactor.request(request))
        except Exception as error:
            raise self.failed(error) from None

    async def stream(
        self, request: Request, sources: Sources, usage: Usage, *, may_quote_masks: bool = False
    ) -> AsyncGenerator[Chunk, None]:
        """Within the deadline, the rate limit and the reply limit. Failures come out as `BackendError`.

        `may_quote_masks` is for a reply that is only read, and goes into none of the user's files.
        """
        own_masks = request.prompt.text.count(MASK)
        request = self.redactor.request(request)
        kind = self.settings.type
        stops_at_masks = not may_quote_masks and request.prompt.text.count(MASK) > own_masks
        if kind in BUILT_IN and (unsent := request.parameters.not_taken_by(kind)):
            self._say(f"`{'`, `'.join(unsent)}` in `parameters` is not sent to a model of type {kind}; remove it")
        if request.avoid and not (self.info and self.info.avoids):
            varied = {"temperature": max(request.parameters.temperature or 0, _VARIED_TEMPERATURE), "top_p": None}
            request = replace(request, parameters=request.parameters.model_copy(update=varied))
        if not request.background:
            await self._wait_for_turn()
        seconds = self.settings.timeout * (_BACKGROUND_PATIENCE if request.background else 1)
        deadline = now_s() + seconds
        size = 0
        for may_retry in (True, False):
            self._admit(sources)
            usage.begin(self.name, len(request.prompt.text))
            try:
                async with aclosing(self._chunks(request, stops_at_masks)) as chunks:
                    while True:
                        async with asyncio.timeout_at(deadline):
                            chunk = await anext(chunks, None)
                        if chunk is None:
                            self._recovered()
                            return
                        size += len(chunk.text) + len(chunk.reasoning)
                        if size > limits.REPLY_CHARS:
                            raise BackendError(f"the reply is over the limit of {limits.REPLY_CHARS:,} characters")
                        usage.add(chunk)
                        try:
                            yield chunk
                        except GeneratorExit:  # the caller has all that it needs
                            self._recovered()
                            raise
            except Exception as error:
                wait = error.retry_after_s if isinstance(error, Unavailable) else None
                if not may_retry or size or wait is None or wait > _LONGEST_RETRY_WAIT_S:
                    raise self.failed(error, seconds) from None
                self._asked_to_wait_until = now_s() + wait
                await asyncio.sleep(wait)

    def _chunks(self, request: Request, stops_at_masks: bool) -> AsyncGenerator[Chunk, None]:
        chunks = self.backend.stream(request)
        chunks = until_a_mask(chunks) if stops_at_masks else chunks
        chunks = chunks if request.background else self._liveness.watch(chunks)
        return with_an_answer(chunks, self._say) if isinstance(request.prompt, ChatPrompt) else chunks

    def _say(self, message: str) -> None:
        self._host.reporter.say(f"{self.name}: {message}")

    async def _wait_for_turn(self) -> None:
        rate = self.settings.max_requests_per_second or (_REMOTE_REQUESTS_PER_S if self.backend.remote else None)
        if rate:
            while (wait := self._next_turn - now_s()) > 0:
                await asyncio.sleep(wait)
            self._next_turn = now_s() + 1 / rate

    def _recovered(self) -> None:
        had_failed = self.error
        self._failures = 0
        self.error = None
        if had_failed:
            self._host.changed()

    def failed(self, cause: Exception, seconds: float | None = None) -> BackendError:
        """Note a failure, and tell the user if it is news."""
        if isinstance(cause, ContextOverflow | Unloaded):  # the caller shrinks the prompt; the next one loads it again
            return cause
        if isinstance(cause, BackendError):
            error = cause
        elif isinstance(cause, TimeoutError):
            error = Unavailable(
                f"no answer within {seconds or self.settings.timeout:g} s; use a faster model, or raise its `timeout`"
            )
        else:
            if not isinstance(cause, LspAiError):
                log.info("the backend of %s raised", self.name, exc_info=cause)
            error = BackendError(one_line(mask(f"the backend failed with {cause!r}")))
        self._failures = self._failures + 1
        self._failed_at = now_s()
        if isinstance(error, Unavailable):
            self.info = None  # what comes back may be another model
            self._asked_to_wait_until = self._failed_at + (error.retry_after_s or 0)
        if self.error is None or _kind(self.error) != _kind(error):
            self._host.reporter.say(f"{self.name}: {error}", error=True)
            error.just_shown = True
        self.error = error
        self._host.changed()
        return error

    async def close(self) -> None:
        await self._tasks.stop()
        if self._backend:
            await self._backend.close()
