"""OpenAI's completions and chat routes, and the many servers that copy them."""

import re
from collections.abc import AsyncGenerator, Sequence
from dataclasses import replace
from urllib.parse import urlsplit

from lsp_ai.backends.adapters.base import HttpBackend, Json, as_json, defused, present, raw_text
from lsp_ai.backends.adapters.healing import split_of
from lsp_ai.backends.adapters.llama_decoding import Decoder
from lsp_ai.backends.adapters.llama_dialect import CLOSE, Dialect
from lsp_ai.backends.adapters.ollama import Ollama
from lsp_ai.backends.base import Host, ModelInfo, Request
from lsp_ai.backends.http import Call
from lsp_ai.backends.replies import at
from lsp_ai.base.errors import BackendError, Rejected
from lsp_ai.base.model_io import ChatPrompt, Chunk, InfillPrompt, RawPrompt
from lsp_ai.config import models

_HOSTED = ("api.openai.com", "api.deepseek.com", "openrouter.ai")
_REASONING = re.compile(r"(?:^|/)(?:o\d|gpt-[5-9])")
_ROUTE = re.compile(r"(?:/v1)?(?:/chat)?/(?:completions?|infill)/?$")
_MOST_STOPS = 4
_OPEN_AI_LISTED, _VLLM_LISTED = 5, 20  # the most tokens that each lists at one position


class OpenAi(HttpBackend):
    settings: models.OpenAi
    optional_fields = (
        "stream_options",
        "logprobs",
        "prompt_cache_key",
        "temperature",
        "top_p",
        "presence_penalty",
        "frequency_penalty",
        "stop",
    )

    def __init__(self, settings: models.OpenAi, host: Host) -> None:
        self._raw_url, self._chat_url = settings.completions_endpoint, settings.chat_endpoint
        super().__init__(settings, host)
        if self._raw_url and "/chat/" in self._raw_url:  # a chat route answers a raw prompt with 400
            self._raw_url, self._chat_url = None, self._chat_url or self._raw_url
        url = urlsplit(self._raw_url or self._chat_url or "")
        self._site, self._root = url.hostname, url._replace(path=_ROUTE.sub("", url.path), query="").geturl()
        self._llama_cpp: Decoder | None = None
        self._ollama: Ollama | None = None
        self._is_vllm = False
        if _REASONING.search(settings.model or ""):
            self.refused |= {"max_tokens", "temperature", "top_p", "stop", "presence_penalty", "frequency_penalty"}

    async def describe(self, markers: Sequence[str]) -> ModelInfo:
        name = self.settings.model or ""
        takes_suffix = self._site == "api.deepseek.com" or name.startswith("gpt-3.5-turbo-instruct")
        raw = bool(self._raw_url)
        info = ModelInfo(name, raw=raw, infill=raw and takes_suffix, chat=True)
        self._llama_cpp, self.split = None, split_of(name)
        if not raw or self._site in _HOSTED:
            return info
        if at(properties := await self.http.probe(f"{self._root}/props"), "default_generation_settings"):
            dialect = Dialect(self.http, self._root, name)
            try:
                found = await dialect.describe(properties, markers)
            except BackendError:  # an old build, or a proxy that passes only some routes
                return info
            self._llama_cpp = Decoder(dialect, self.send)
            return replace(found, chat=True)
        if name and at(await self.http.probe(f"{self._root}/api/version"), "version"):
            # Ollama's copy of this route wraps a raw prompt in the chat template, so its own route is used.
            shared = self.settings.model_dump(include=set(models.HttpSettings.model_fields))
            settings = models.Ollama.model_validate(
                shared | {"type": "ollama", "generate_endpoint": f"{self._root}/api/generate"}
            )
            self._ollama = self._ollama or Ollama(settings, self.host)
            info = await self._ollama.describe(markers)
            self.split, self.remote = self._ollama.split, self._ollama.remote
            return info
        listed = at(await self.http.probe(f"{self._root}/v1/models"), "data", 0)
        self._is_vllm = at(listed, "owned_by") == "vllm"
        name = name or str(at(listed, "id") or "")
        self.split = split_of(name)
        return replace(info, name=name)

    def stream(self, request: Request) -> AsyncGenerator[Chunk, None]:
        if self._llama_cpp and isinstance(request.prompt, RawPrompt):
            return self._llama_cpp.stream(request)
        return super().stream(request)

    async def count(self, texts: Sequence[str]) -> list[int]:
        if self._llama_cpp:
            return [len(await self._llama_cpp.dialect.encode(text)) for text in texts]
        return await super().count(texts)

    async def call(self, request: Request) -> Call:
        prompt, parameters = request.prompt, request.parameters
        if self._ollama and not isinstance(prompt, ChatPrompt):
            return await self._ollama.call(request)
        body: Json = {
            "stream": True,
            "stream_options": {"include_usage": True} | present(continuous_usage_stats=self._is_vllm or None),
            "max_completion_tokens" if "max_tokens" in self.refused else "max_tokens": request.max_tokens,
            "temperature": parameters.temperature or 0,
        } | present(
            model=self.settings.model,
            top_p=parameters.top_p,
            presence_penalty=parameters.presence_penalty,
            frequency_penalty=parameters.frequency_penalty,
            stop=request.stops[:_MOST_STOPS],
        )
        if isinstance(prompt, ChatPrompt):
            if self._site == "api.openai.com":
                body |= present(prompt_cache_key=request.cache_key)
            return Call(
                self._chat_url or f"{self._root}/v1/chat/completions", body | {"messages": as_json(prompt.messages)}
            )
        assert self._raw_url
        if isinstance(prompt, InfillPrompt):
            return Call(
                self._raw_url, body | {"prompt": defused(prompt.prefix)} | present(suffix=defused(prompt.suffix))
            )
        if self._llama_cpp:
            return Call(self._raw_url, body, CLOSE)  # its decoder adds the prompt
        listed = _VLLM_LISTED if self._is_vllm else _OPEN_AI_LISTED
        return Call(
            self._raw_url,
            body | {"prompt": raw_text(prompt)} | present(logprobs=listed if request.probabilities else None),
        )

    def adapt(self, error: Rejected, call: Call) -> bool:
        if "max_tokens" in call.body and "max_completion_tokens" in str(error.body):
            self.refused.add("max_tokens")
            return True
        # mlx_lm tries to load whatever `model` names. Without the field it uses the model that it was started with.
        failed_load = error.status == 404 and isinstance(at(error.body, "error"), str) and not self._ollama
        if failed_load and "model" in call.body and str(at(error.body, "error")) != "Not Found":
            self.refused.add("model")
            return True
        return super().adapt(error, call)

    async def close(self) -> None:
        if self._ollama:
            await self._ollama.close()
        await super().close()
