"""What the HTTP adapters share: the key, asking again after a miss, and dropping fields that a server refuses."""

import os
import re
from abc import abstractmethod
from collections.abc import AsyncGenerator, Iterable, Sequence
from contextlib import aclosing
from dataclasses import replace
from typing import Any
from urllib.parse import urlsplit

from lsp_ai.backends.adapters import healing
from lsp_ai.backends.base import Backend, Host, ModelInfo, Request
from lsp_ai.backends.gate import is_cloud_model
from lsp_ai.backends.http import Call, Http
from lsp_ai.backends.replies import Reply
from lsp_ai.base.errors import BackendError, Rejected
from lsp_ai.base.masking import is_loopback, remember_key
from lsp_ai.base.model_io import ChatPrompt, Chunk, Counts, Message, RawPrompt
from lsp_ai.config.models import HttpSettings

Json = dict[str, Any]

# Servers turn marker text into control tokens wherever it stands. An invisible character inside prevents that.
_MARKER = re.compile(
    r"(<)(?=[|｜][^<>\s]{1,40}[|｜]>|\[fim-\w+\]>|fim[_-](?:prefix|suffix|middle|pad)>"
    r"|(?:file_sep|repo_?name|PRE|SUF|MID|EOT|eos|bos|start_of_turn|end_of_turn)>)|(\[)(?=(?:PREFIX|SUFFIX|/?INST)\])"
)
_INVISIBLE = "\u200b"


def defused(text: str) -> str:
    return _MARKER.sub(lambda match: match[0] + _INVISIBLE, text)


def raw_text(prompt: RawPrompt) -> str:
    return "".join(text if marker else defused(text) for text, marker in prompt.parts)


def as_json(messages: Iterable[Message]) -> list[Json]:
    return [{"role": role, "content": defused(content)} for role, content in messages]


def split_system(prompt: ChatPrompt) -> tuple[str, list[Message]]:
    system = "\n\n".join(content for role, content in prompt.messages if role == "system")
    return system, [message for message in prompt.messages if message.role != "system"]


def present(**fields: Any) -> Json:
    return {name: value for name, value in fields.items() if value is not None and value not in ("", [], {})}


def _key(settings: HttpSettings, remote: bool) -> str:
    key = settings.auth_token.get_secret_value() if settings.auth_token else ""
    if name := settings.auth_token_env_var_name:
        key = os.environ.get(name, "").strip() or key
        if not key and remote:
            named = f"`{name}`" if re.fullmatch(r"[A-Z_][A-Z0-9_]*", name) else "in `auth_token_env_var_name`"
            raise BackendError(f"the environment variable {named} is not set; export the key and restart the editor")
    key = key.strip()
    remember_key(key)
    if not (key.isascii() and key.isprintable()):
        raise BackendError("the API key has a line break or a non-ASCII character in it; copy it again")
    return key


class HttpBackend(Backend):
    optional_fields: tuple[str, ...] = ()  # dropped for good once the server refuses them by name
    split = healing.UNKNOWN  # where the model's tokenizer may cut text

    def __init__(self, settings: HttpSettings, host: Host) -> None:
        super().__init__(settings, host)
        is_other_host = not all(map(is_loopback, settings.urls))
        self.remote = is_other_host or is_cloud_model(settings.model)
        key = _key(settings, is_other_host)
        for url in settings.urls:
            remember_key(urlsplit(url).password or "")
        self.http = Http(host.trace, self.headers(key))
        self.refused: set[str] = set()

    def headers(self, key: str) -> dict[str, str]:
        return {"Authorization": f"Bearer {key}"} if key else {}

    async def describe(self, markers: Sequence[str]) -> ModelInfo:
        return ModelInfo(self.settings.model, chat=True)

    @abstractmethod
    async def call(self, request: Request) -> Call: ...

    def adapt(self, error: Rejected, call: Call) -> bool:
        """Whether the request is worth sending again without something that the error names."""
        if error.status not in (400, 422):
            return False
        text = str(error.body)
        named = [name for name in self.optional_fields if name in call.body and re.search(rf"\b{name}\b", text)]
        self.refused.update(named[:1])
        return bool(named)

    async def close(self) -> None:
        await self.http.close()

    async def stream(self, request: Request) -> AsyncGenerator[Chunk, None]:
        """Ask from a boundary, where the tokens are the usual ones. After another text, ask again from the cursor."""
        prompt = request.prompt
        earlier, typed = healing.backed_up(prompt, self.split) if isinstance(prompt, RawPrompt) else (prompt, "")
        for start, owed in ((earlier, typed), (prompt, "")):
            healer, reply = healing.Healer(owed), Reply()
            async with aclosing(self.send(replace(request, prompt=start), {}, reply)) as chunks:
                async for chunk in chunks:
                    if not (healed := healer.take(chunk, reply.positions)):
                        yield Chunk(reported=chunk.reported, counted=chunk.counted, discarded=healer.seen)
                        break
                    yield healed
                else:
                    return

    async def send(self, request: Request, fields: Json, reply: Reply) -> AsyncGenerator[Chunk, None]:
        """`fields` go into the body, over the adapter's own."""
        for _ in range(len(self.optional_fields) + 3):
            call = await self.call(request)
            call.body = {name: value for name, value in (call.body | fields).items() if name not in self.refused}
            tokens = call.body.get("prompt")
            if isinstance(tokens, list):  # ids alone would tell the reader nothing
                self.host.trace.write("prompt", text=request.prompt.text)
            answered = False
            try:
                async with aclosing(self.http.stream(call, reply)) as chunks:
                    async for chunk in chunks:
                        if isinstance(tokens, list) and not answered:
                            chunk = replace(chunk, counted=Counts(input=len(tokens)))
                        answered = True
                        yield chunk
                return
            except Rejected as error:
                if answered or not self.adapt(error, call):
                    raise
        raise BackendError("the server refused every form of the request; see it with --trace")
