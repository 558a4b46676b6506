"""What the HTTP adapters share: the user's parameters, and asking again after a miss or a refusal."""

import re
from abc import abstractmethod
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from dataclasses import replace
from typing import Any

from lsp_ai.backends.adapters import credentials, healing
from lsp_ai.backends.adapters.concessions import Concessions
from lsp_ai.backends.base import Backend, Host
from lsp_ai.backends.http import Call, Http
from lsp_ai.backends.replies import Reply
from lsp_ai.base.clock import now_s
from lsp_ai.base.errors import Rejected
from lsp_ai.base.masking import is_loopback
from lsp_ai.base.model_io import ChatPrompt, Chunk, Counts, RawPrompt
from lsp_ai.base.model_request import ModelInfo, Request
from lsp_ai.config.models import HttpSettings
from lsp_ai.config.sources import merge
from lsp_ai.text.redactor import is_cloud_model

Json = dict[str, Any]

# Servers turn marker text into control tokens wherever it stands. An invisible character inside prevents that.
_MARKER = re.compile(
    r"(<)(?=[|｜][^<>\s]{1,40}[|｜]>|\[fim-\w+\]>|fim[_-](?:prefix|suffix|middle|pad)>"
    r"|(?:file_sep|repo_?name|PRE|SUF|MID|EOT|eos|bos|start_of_turn|end_of_turn)>)|(\[)(?=(?:PREFIX|SUFFIX|/?INST)\])"
)
_INVISIBLE = "\u200b"
_CONCESSIONS_LAST_S = 600.0
_ROOM_TO_THINK_TOKENS = 1024


def defused(text: str, tags: tuple[str, ...] = ()) -> str:
    def broken(marker: re.Match[str]) -> str:
        return marker[0] if text.startswith(tags, marker.start()) else marker[0] + _INVISIBLE

    return _MARKER.sub(broken, text)


def raw_text(prompt: RawPrompt) -> str:
    return "".join(text if marker else defused(text) for text, marker in prompt.parts)


def as_json(prompt: ChatPrompt) -> list[Json]:
    return [{"role": role, "content": defused(content, prompt.tags)} for role, content in prompt.messages]


def split_system(prompt: ChatPrompt) -> tuple[str, ChatPrompt]:
    system = "\n\n".join(content for role, content in prompt.messages if role == "system")
    return system, replace(prompt, messages=tuple(message for message in prompt.messages if message.role != "system"))


def present(**fields: Any) -> Json:
    return {name: value for name, value in fields.items() if value is not None and value not in ("", [], {})}


class HttpBackend(Backend):
    optional_fields: tuple[str, ...] = ()  # left out if the server refuses them by name
    split = healing.UNKNOWN  # where the model's tokenizer may cut text

    def __init__(self, settings: HttpSettings, host: Host) -> None:
        super().__init__(settings, host)
        is_other_host = not all(map(is_loopback, settings.urls))
        self.remote = is_other_host or is_cloud_model(settings.model)
        key = credentials.api_key(settings, is_other_host)
        header = (settings.auth_header or "").lower()
        is_usual = not (key and header)
        ours = (
            self.headers(key)
            if is_usual
            else self.headers("") | {header: f"Bearer {key}" if header == "authorization" else key}
        )
        self.http = Http(host.trace, ours | credentials.own_headers(settings))
        self._conceded = Concessions()
        self._conceded_at_s = 0.0

    def headers(self, key: str) -> dict[str, str]:
        """With names in lower case."""
        return {"authorization": f"Bearer {key}"} if key else {}

    async def describe(self, markers: Sequence[str]) -> ModelInfo:
        return ModelInfo(self.settings.model, chat=True)

    @abstractmethod
    async def call(self, request: Request) -> Call: ...

    def least_thinking(self) -> list[Json]:
        """Fields that keep a chat model from spending a short reply on its reasoning, in the order to try them."""
        return []

    def unstreamed(self, call: Call) -> Call:
        body = {name: value for name, value in call.body.items() if name != "stream_options"}
        return replace(call, body=body | {"stream": False})

    def guarded(self, chunks: AsyncGenerator[Chunk, None]) -> AsyncGenerator[Chunk, None]:
        """Each reply passes here, for a server that needs care when its client leaves."""
        return chunks

    async def close(self) -> None:
        await self.http.close()

    async def stream(self, request: Request) -> AsyncGenerator[Chunk, None]:
        """Ask from a boundary, where the tokens are the usual ones. After another text, ask again from the cursor."""
        prompt = request.prompt
        earlier, typed = healing.backed_up(prompt, self.split) if isinstance(prompt, RawPrompt) else (prompt, "")
        for start, owed in ((earlier, typed), (prompt, "")):
            healer = healing.Healer(owed)
            reply = Reply()
            async with aclosing(self.send(replace(request, prompt=start), {}, reply)) as chunks:
                async for chunk in chunks:
                    healed = healer.take(chunk, reply.positions)
                    if not healed:
                        yield Chunk(reported=chunk.reported, counted=chunk.counted, discarded=healer.seen)
                        break
                    yield healed
                else:
                    return

    async def send(self, request: Request, fields: Json, reply: Reply) -> AsyncGenerator[Chunk, None]:
        """`fields` go into the body, over the adapter's own. A concession is kept once it has led to an answer."""
        conceded = self._conceded if now_s() - self._conceded_at_s < _CONCESSIONS_LAST_S else Concessions()
        at_first = conceded
        optional = [*self.optional_fields, *request.parameters.extra]
        while True:
            thinking = self._ways_to_think_less(request)[conceded.thinking_step :]
            call = await self._call_with(request, (thinking[0] if thinking else {}) | fields, conceded)
            tokens = call.body.get("prompt")
            answered = False
            if isinstance(tokens, list):  # ids alone would tell the reader nothing
                self.host.trace.write("prompt", text=request.prompt.text)
            try:
                async with aclosing(self.guarded(self.http.stream(call, reply))) as chunks:
                    async for chunk in chunks:
                        if not answered:
                            self._accepted(request, conceded, is_new=conceded != at_first)
                            chunk = (
                                replace(chunk, counted=Counts(input=len(tokens))) if isinstance(tokens, list) else chunk
                            )
                        answered = True
                        yield chunk
                return
            except Rejected as error:
                tried = conceded
                conceded = conceded.after(error, call.body, optional, thinking)
                if answered or conceded == tried:
                    self._conceded = Concessions()
                    raise

    def _ways_to_think_less(self, request: Request) -> list[Json]:
        is_short = not request.background or request.max_tokens < _ROOM_TO_THINK_TOKENS
        is_ours_to_set = isinstance(request.prompt, ChatPrompt) and not request.parameters.sets_thinking
        return self.least_thinking() if is_short and is_ours_to_set else []

    async def _call_with(self, request: Request, fields: Json, conceded: Concessions) -> Call:
        if conceded.folds_system and isinstance(request.prompt, ChatPrompt):
            request = replace(request, prompt=request.prompt.without_system())
        call = await self.call(request)
        body = merge(merge(call.body, fields, append=False), request.parameters.extra, append=False)
        if conceded.renames_limit and "max_tokens" in body:
            body.setdefault("max_completion_tokens", body.pop("max_tokens"))
        streams = self.settings.stream and body.get("stream", True) and "stream" not in conceded.dropped
        call = replace(call, body=conceded.applied_to(body))
        return call if streams else self.unstreamed(call)

    def _accepted(self, request: Request, conceded: Concessions, is_new: bool) -> None:
        if is_new:
            self._conceded = conceded
            self._conceded_at_s = now_s()
        # Stops are applied here too, so nothing is lost with them.
        dropped = {name.rpartition(".")[2].replace("topP", "top_p") for name in conceded.dropped}
        for name in sorted(dropped & request.parameters.model_fields_set - {"stop"}):
            self.host.reporter.say(f"the server refused the parameter `{name}`, so it is not sent; check or remove it")
