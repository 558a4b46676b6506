"""OpenAI's completions, chat and Responses routes, and the many servers that copy them."""

import re
from collections.abc import AsyncGenerator, Sequence
from dataclasses import replace
from urllib.parse import urlsplit

from lsp_ai.backends.adapters.base import HttpBackend, Json, as_json, defused, present, raw_text
from lsp_ai.backends.adapters.healing import split_of
from lsp_ai.backends.adapters.llama_decoding import LlamaDecoding
from lsp_ai.backends.adapters.llama_dialect import CLOSE, Dialect
from lsp_ai.backends.adapters.ollama import Ollama
from lsp_ai.backends.base import Host
from lsp_ai.backends.http import Call
from lsp_ai.backends.shapes import at
from lsp_ai.base.errors import BackendError
from lsp_ai.base.model_io import ChatPrompt, Chunk, InfillPrompt, RawPrompt
from lsp_ai.base.model_request import ModelInfo, Request
from lsp_ai.config import models

_HOSTED = ("api.openai.com", "api.deepseek.com", "openrouter.ai")
_REASONING = re.compile(r"(?:^|/)(?:o\d|gpt-[5-9])")
_FIRST_GPT_5 = re.compile(r"(?:^|/)gpt-5(?!\.)")
_ROUTE = re.compile(r"(?:/v1)?(?:/chat)?/(?:completions?|infill|responses)/?$")
_AZURE = re.compile(r"^[^/]*\.(?:azure\.(?:com|us|cn)|azure-api\.net)(?::\d+)?/|/openai/deployments/")
_FEWEST_RESPONSE_TOKENS = 16
_MOST_STOPS = 4
_OPEN_AI_LISTED = 5
_VLLM_LISTED = 20  # the most tokens that each lists at one position


def _is_responses(url: str) -> bool:
    return urlsplit(url).path.rstrip("/").endswith("/responses")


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
        "store",
        "include_stop_str_in_output",
        "skip_special_tokens",
    )

    def __init__(self, settings: models.OpenAi, host: Host) -> None:
        self._raw_url = settings.completions_endpoint
        self._chat_url = settings.chat_endpoint
        if self._raw_url and ("/chat/" in self._raw_url or _is_responses(self._raw_url)):  # these take no raw prompt
            self._chat_url = self._chat_url or self._raw_url
            self._raw_url = None
        url = urlsplit(self._raw_url or self._chat_url or "")
        self._site = url.hostname
        self._root = url._replace(path=_ROUTE.sub("", url.path), query="").geturl()
        self._is_azure = bool(_AZURE.search(url.netloc + url.path))
        self._takes_input = _is_responses(self._chat_url or "")
        self._reasons = bool(_REASONING.search(settings.model or ""))
        self._llama_cpp: LlamaDecoding | None = None
        self._ollama: Ollama | None = None
        self._is_vllm = False
        super().__init__(settings, host)

    def headers(self, key: str) -> dict[str, str]:
        is_entra_token = key.startswith("eyJ") and key.count(".") == 2
        return {"api-key": key} if key and self._is_azure and not is_entra_token else super().headers(key)

    def least_thinking(self) -> list[Json]:
        name = self.settings.model or ""
        if self._site == "api.deepseek.com" and not self._takes_input:
            return [{"thinking": {"type": "disabled"}}]
        if self._reasons and _FIRST_GPT_5.search(name):
            efforts = ["minimal"]
        elif self._reasons:
            efforts = ["none"] if "gpt-" in name else []
        elif self._site in ("openrouter.ai", "generativelanguage.googleapis.com", "api.deepseek.com"):
            efforts = ["none"]
        else:
            return []
        is_nested = self._takes_input or self._site == "openrouter.ai"
        return [
            {"reasoning": {"effort": each}} if is_nested else {"reasoning_effort": each} for each in (*efforts, "low")
        ]

    async def describe(self, markers: Sequence[str]) -> ModelInfo:
        name = self.settings.model or ""
        takes_suffix = self._site == "api.deepseek.com" or name.startswith("gpt-3.5-turbo-instruct")
        raw = bool(self._raw_url)
        info = ModelInfo(name, raw=raw, infill=raw and takes_suffix, chat=True)
        self._llama_cpp = None
        self.split = split_of(name)
        if not raw or self._site in _HOSTED or self._is_azure:
            return info
        properties = await self.http.probe(f"{self._root}/props")
        if at(properties, "default_generation_settings"):
            dialect = Dialect(self.http, self._root, name)
            try:
                found = await dialect.describe(properties, markers)
            except BackendError:  # an old build, or a proxy that passes only some routes
                return info
            self._llama_cpp = LlamaDecoding(dialect, self.send)
            return replace(found, chat=True)
        if name and at(await self.http.probe(f"{self._root}/api/version"), "version"):
            # Ollama's copy of this route wraps a raw prompt in the chat template, so its own route is used.
            shared = self.settings.model_dump(include=set(models.HttpSettings.model_fields))
            settings = models.Ollama.model_validate(
                shared | {"type": "ollama", "generate_endpoint": f"{self._root}/api/generate"}
            )
            self._ollama = self._ollama or Ollama(settings, self.host)
            info = await self._ollama.describe(markers)
            self.split = self._ollama.split
            self.remote = self._ollama.remote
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
        prompt = request.prompt
        parameters = request.parameters
        if self._ollama and not isinstance(prompt, ChatPrompt):
            return await self._ollama.call(request)
        temperature = parameters.temperature if self._reasons else parameters.temperature or 0
        sampling = present(model=self.settings.model, temperature=temperature, top_p=parameters.top_p)
        penalties = present(
            presence_penalty=parameters.presence_penalty, frequency_penalty=parameters.frequency_penalty
        )
        if isinstance(prompt, ChatPrompt) and self._takes_input:
            # By default the provider would keep the prompt.
            limit = max(request.max_tokens, _FEWEST_RESPONSE_TOKENS)
            own = {"input": as_json(prompt), "max_output_tokens": limit, "stream": True, "store": False}
            return Call(self._chat_url or "", own | sampling | penalties)
        body: Json = {
            "stream": True,
            "stream_options": {"include_usage": True} | present(continuous_usage_stats=self._is_vllm or None),
            "max_completion_tokens" if self._reasons else "max_tokens": request.max_tokens,
        }
        body |= sampling | penalties | present(stop=None if self._reasons else request.stops[:_MOST_STOPS])
        if isinstance(prompt, ChatPrompt):
            if self._site == "api.openai.com":
                body |= {"store": False} | present(prompt_cache_key=request.cache_key)  # a project may log by default
            return Call(self._chat_url or f"{self._root}/v1/chat/completions", body | {"messages": as_json(prompt)})
        assert self._raw_url
        if isinstance(prompt, InfillPrompt):
            return Call(
                self._raw_url, body | {"prompt": defused(prompt.prefix)} | present(suffix=defused(prompt.suffix))
            )
        if self._llama_cpp:
            return Call(self._raw_url, body, CLOSE)  # its decoder adds the prompt
        if self._is_vllm:  # else its text lags behind its log-probabilities, and no marker stops it
            body |= {"include_stop_str_in_output": True, "skip_special_tokens": False}
        listed = _VLLM_LISTED if self._is_vllm else _OPEN_AI_LISTED
        return Call(
            self._raw_url,
            body | {"prompt": raw_text(prompt)} | present(logprobs=listed if request.probabilities else None),
        )

    def guarded(self, chunks: AsyncGenerator[Chunk, None]) -> AsyncGenerator[Chunk, None]:
        return self._ollama.guarded(chunks) if self._ollama else chunks

    async def close(self) -> None:
        if self._ollama:
            await self._ollama.close()
        await super().close()
