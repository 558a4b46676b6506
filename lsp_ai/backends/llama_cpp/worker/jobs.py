"""Run the model process's jobs one batch at a time, the most urgent first."""

import os
import threading
import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass

from lsp_ai.backends.llama_cpp.cores import WINDOW_S
from lsp_ai.backends.llama_cpp.worker import chat
from lsp_ai.backends.llama_cpp.worker.cache import Cache
from lsp_ai.backends.llama_cpp.worker.decoding import Decoding
from lsp_ai.backends.llama_cpp.worker.editors import Editor, Json
from lsp_ai.backends.llama_cpp.worker.native import Native
from lsp_ai.backends.llama_cpp.worker.vocabulary import Vocabulary
from lsp_ai.base.errors import BackendError, ContextOverflow
from lsp_ai.base.model_io import Chunk, Message, Part
from lsp_ai.base.model_request import Continuation

PING, COMPLETION, CHAT, PREFILL = range(4)
_WARM_UP_TOKENS = 32


@dataclass
class _Job:
    editor: Editor
    id: int
    priority: int
    tokens: list[int]
    steps: Iterator[Chunk | None]

    @property
    def key(self) -> tuple[Editor, int]:
        return self.editor, self.id

    @property
    def rank(self) -> tuple[int, float, int]:
        """Among jobs of a kind, those of the editor in which the user typed last go first."""
        return self.priority, -self.editor.asked_at_s, self.id


class Jobs:
    """`receive` runs on each editor's thread, and `work` on the main one."""

    def __init__(self, native: Native, name: str) -> None:
        self._native = native
        self._name = native.metadata("general.name") or name
        self._vocabulary = Vocabulary(native)
        self._cache = Cache(native)
        self._jobs: dict[tuple[Editor, int], _Job] = {}
        self._running: _Job | None = None
        self._changed = threading.Condition()
        for token in (1, 2):  # pages the weights in, then measures the speed
            self._cache.tokens_per_s = None
            list(self._cache.evaluate([token] * _WARM_UP_TOKENS, 1))

    def describe(self, order: Json) -> Json:
        return {
            "name": self._name,
            "pid": os.getpid(),
            "markers": [marker for marker in order["markers"] if len(self._vocabulary.marker(marker)) == 1],
            "context_tokens": self._native.context_tokens,
            "memory_bytes": self._native.memory_bytes,
        } | self._typing_rate()

    def _typing_rate(self) -> Json:
        return {"speed": self._cache.tokens_per_s, "spare": self._native.cores.has_spare()}

    def receive(self, editor: Editor, message: Json) -> None:
        if "count" in message:
            editor.send({"id": message["id"], "counts": [len(self._vocabulary.encode(t)) for t in message["count"]]})
        elif "ping" in message:  # this thread would answer even while a decode hangs
            self._add(_Job(editor, message["id"], PING, [], iter([Chunk(finish="stop")])))
        elif "end" in message:
            with self._changed:
                self._jobs.pop((editor, message["end"]), None)
        else:
            try:
                self._add(_Job(editor, message["id"], *self._work_for(message)))
            except BackendError as error:
                kind = "overflow" if isinstance(error, ContextOverflow) else ""
                editor.send({"id": message["id"], "error": str(error), "kind": kind})

    def _add(self, job: _Job) -> None:
        with self._changed:
            self._jobs[job.key] = job
            if job.priority == COMPLETION:
                job.editor.asked_at_s = time.monotonic()
            running = self._running
            batch = self._cache.evaluating
            outranked = running and (running.key not in self._jobs or job.rank < running.rank)
            if outranked and batch and job.tokens[: len(batch)] != batch:  # else the new job needs this very batch
                self._native.abort(True)
            self._changed.notify()

    def _work_for(self, message: Json) -> tuple[int, list[int], Iterator[Chunk | None]]:
        if "messages" in message:
            own = None if message["chat_format"] else self._native.metadata("tokenizer.chat_template")
            messages = [Message(*pair) for pair in message["messages"]]
            parts = chat.lay_out(messages, self._vocabulary, message["chat_template"] or own, message["chat_format"])
            tokens = self._vocabulary.encode_parts(parts)
            healable = 0
        else:
            parts = [Part(*pair) for pair in message["parts"]]
            tokens, healable = self._vocabulary.encode_typed(parts)
        tokens = tokens or self._vocabulary.encode("\n")
        if len(tokens) >= self._native.context_tokens:
            raise ContextOverflow(
                f"the prompt has {len(tokens)} tokens and the context {self._native.context_tokens}; raise `n_ctx`"
            )
        if message.get("prefill"):
            return PREFILL, tokens, self._prefill(tokens)
        draft = message["draft"].encode(errors="replace")
        hints = tuple(map(Continuation._make, message["hints"]))
        most = message["max_tokens"]
        urgent = not message["background"]
        avoid = tuple(text.encode(errors="replace") for text in message["avoid"] if text)
        decoding = Decoding(self._cache, self._vocabulary, tokens, healable, most, draft, hints, urgent, avoid)
        return COMPLETION if urgent else CHAT, tokens, decoding.run()

    def _prefill(self, tokens: list[int]) -> Iterator[Chunk | None]:
        yield from self._cache.evaluate(tokens, 0)
        yield Chunk(finish="stop")

    def work(self) -> None:
        while True:
            with self._changed:
                self._running = None
                self._changed.wait_for(lambda: self._jobs)
                job = self._running = min(self._jobs.values(), key=lambda job: job.rank)
                if job.priority == PREFILL and not self._native.cores.has_spare():
                    self._changed.wait(WINDOW_S)
                    continue
                self._native.abort(False)
            reply: Json | None
            try:
                chunk = next(job.steps)
                reply = {"chunk": asdict(chunk), **self._typing_rate()} if chunk else None
                over = bool(chunk and chunk.finish)
            except BackendError as error:
                reply = {"error": str(error)}
                over = True
            if over:
                with self._changed:
                    self._jobs.pop(job.key, None)
            if reply:
                job.editor.send({"id": job.id, **reply})
