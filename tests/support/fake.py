"""A backend whose text, chances and speed a test sets. Like a local model, it keeps the prompts that it has read."""

import asyncio
import math
import re
from dataclasses import dataclass, field

from lsp_ai.backends import Backend, Chunk, ModelInfo
from lsp_ai.text.strings import common_prefix_length
from tests.support.scripted import FIM

MARKERS = frozenset([*FIM.values(), "<|repo_name|>", "<|file_sep|>"])
BATCH_CHARS = 32  # eight tokens
_WORD = re.compile(r"\s*(?:\w+|\S)|\s+")


@dataclass
class Call:
    at_s: float
    prompt: str
    written: str = ""
    ended: bool = False  # and was not stopped


@dataclass(eq=False)
class Mind:
    """What the backend does, and what it was asked."""

    text: str = ""  # it goes on with this, from as much of it as the prompt ends with
    chances: dict = field(default_factory=dict)  # by word; any other is nearly sure
    prefills: bool = True
    takes_hints: bool = False
    tokens_per_s: float = 1000
    word_s: float = 0.01
    busy: bool = False
    remote: bool = False
    error: Exception | None = None
    streams: list = field(default_factory=list)
    prefilled: list = field(default_factory=list)
    read_chars: int = 0
    sent: str = ""  # all text that it was given

    def settings(self, model=(), **completion):
        models = {"m": {"type": "fake", "mind": str(id(self)), **dict(model)}}
        _MINDS[str(id(self))] = self
        return {"models": models, "completion": {"predictor": False} | completion}

    def words(self, request):
        prefix, _, rest = request.prompt.text.rpartition(FIM["start"])[2].partition(FIM["middle"])
        before = prefix + rest.partition(FIM["end"])[2]
        known = next((size for size in range(len(self.text), 0, -1) if before.endswith(self.text[:size])), None)
        return [(word, self.chances.get(word, 0.99)) for word in _WORD.findall(self.text[known:] if known else "")]


_MINDS = {}


class Fake(Backend):
    def __init__(self, settings, host):
        super().__init__(settings, host)
        self._mind, self._held = _MINDS[settings.mind], []
        self.remote = self._mind.remote
        if self._mind.prefills:
            self.prefill_tokens_per_s, self.has_spare_core = self._mind.tokens_per_s, not self._mind.busy

    async def describe(self, markers):
        mind = self._mind
        return ModelInfo("fake", raw=True, markers=MARKERS, prefills=mind.prefills, takes_hints=mind.takes_hints)

    async def count(self, texts):
        self._mind.sent += "".join(texts)
        return await super().count(texts)

    async def prefill(self, request):
        call = await self._read(request, self._mind.prefilled)
        call.ended = True

    async def stream(self, request):
        call = await self._read(request, self._mind.streams)
        if self._mind.error:
            raise self._mind.error
        for word, chance in self._mind.words(request):
            await asyncio.sleep(self._mind.word_s)
            call.written += word
            self._held.append(call.prompt + call.written)
            yield Chunk(word, math.log(chance))
        call.ended = True
        yield Chunk(finish="stop")

    async def _read(self, request, calls):
        self._mind.sent += f"{request.prompt.text} {request.draft} {request.hints}"
        calls.append(call := Call(asyncio.get_running_loop().time(), request.prompt.text))
        done = max((common_prefix_length(held, call.prompt) for held in self._held[-200:]), default=0)
        while done < len(call.prompt):
            size = min(BATCH_CHARS, len(call.prompt) - done)
            await asyncio.sleep(size / 4 / self._mind.tokens_per_s)
            self._held.append(call.prompt[: (done := done + size)])
            self._mind.read_chars += size
        return call


def install(folder, name, target):
    """Registers a backend as another package would. The folder must go on the import path."""
    (info := folder / f"{name}-1.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text(f"Name: {name}\nVersion: 1\n")
    (info / "entry_points.txt").write_text(f"[lsp_ai.backends]\n{name} = {target}\n")
    return folder
