"""A backend whose text, probabilities and speed a test sets. Like a local model, it keeps its prompts."""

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
class FakeModel:
    """What the backend does, and what it was asked."""

    text: str = ""  # it goes on with this, from as much of it as the prompt ends with
    probabilities: dict = field(default_factory=dict)  # by word; any other is nearly sure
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
        models = {"m": {"type": "fake", "fake_model": str(id(self)), **dict(model)}}
        _FAKE_MODELS[str(id(self))] = self
        return {"models": models, "completion": {"predictor": False} | completion}

    def words(self, request):
        prefix, _, rest = request.prompt.text.rpartition(FIM["start"])[2].partition(FIM["middle"])
        before = prefix + rest.partition(FIM["end"])[2]
        known = next((size for size in range(len(self.text), 0, -1) if before.endswith(self.text[:size])), None)
        return [
            (word, self.probabilities.get(word, 0.99)) for word in _WORD.findall(self.text[known:] if known else "")
        ]


_FAKE_MODELS = {}


class Fake(Backend):
    def __init__(self, settings, host):
        super().__init__(settings, host)
        self._model = _FAKE_MODELS[settings.fake_model]
        self._held = []
        self.remote = self._model.remote
        if self._model.prefills:
            self.prefill_tokens_per_s = self._model.tokens_per_s
            self.has_spare_core = not self._model.busy

    async def describe(self, markers):
        fake_model = self._model
        return ModelInfo(
            "fake", raw=True, markers=MARKERS, prefills=fake_model.prefills, takes_hints=fake_model.takes_hints
        )

    async def count(self, texts):
        self._model.sent += "".join(texts)
        return await super().count(texts)

    async def prefill(self, request):
        call = await self._read(request, self._model.prefilled)
        call.ended = True

    async def stream(self, request):
        call = await self._read(request, self._model.streams)
        if self._model.error:
            raise self._model.error
        for word, probability in self._model.words(request):
            await asyncio.sleep(self._model.word_s)
            call.written += word
            self._held.append(call.prompt + call.written)
            yield Chunk(word, math.log(probability))
        call.ended = True
        yield Chunk(finish="stop")

    async def _read(self, request, calls):
        self._model.sent += f"{request.prompt.text} {request.draft} {request.hints}"
        call = Call(asyncio.get_running_loop().time(), request.prompt.text)
        calls.append(call)
        done = max((common_prefix_length(held, call.prompt) for held in self._held[-200:]), default=0)
        while done < len(call.prompt):
            size = min(BATCH_CHARS, len(call.prompt) - done)
            await asyncio.sleep(size / 4 / self._model.tokens_per_s)
            self._held.append(call.prompt[: (done := done + size)])
            self._model.read_chars += size
        return call


def install(folder, name, target):
    """Registers a backend as another package would. The folder must go on the import path."""
    info = folder / f"{name}-1.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text(f"Name: {name}\nVersion: 1\n")
    (info / "entry_points.txt").write_text(f"[lsp_ai.backends]\n{name} = {target}\n")
    return folder
