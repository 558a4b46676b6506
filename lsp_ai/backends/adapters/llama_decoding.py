"""Feed the decoder from llama.cpp's server, with the likeliest tokens that it lists at each position.

To heal, we ask for one token at each of the last boundaries. Then the server writes on, and is started again
wherever its likeliest token does not begin the likeliest word.
"""

import json
import math
import re
from collections.abc import AsyncGenerator, Callable, Iterator, MutableMapping
from contextlib import aclosing
from dataclasses import replace
from typing import NamedTuple

from cachetools import LRUCache

from lsp_ai.backends.adapters.base import Json
from lsp_ai.backends.adapters.llama_dialect import Dialect, Token
from lsp_ai.backends.logprobs import Position
from lsp_ai.backends.replies import Reply
from lsp_ai.base.model_io import Chunk, Counts, RawPrompt
from lsp_ai.base.model_request import Request
from lsp_ai.decoding.decoder import Decoder
from lsp_ai.decoding.healing import MOST_HEALED_TOKENS, Healing
from lsp_ai.decoding.spelling import END, Option

# Sends the request with these fields in its body.
Send = Callable[[Request, Json, Reply], AsyncGenerator[Chunk, None]]

# Text that some vocabulary may have within one token: space, or signs with a word or line breaks after them.
_ONE_TOKEN = re.compile(r"\s+|\s?(?:[^\w\s]|_)*(?:[^\W_]*|\n+)")
_NEGLIGIBLE = 0.02  # of the probability of the tokens found so far
_BANNED = -100.0  # not `false`: with every token that fits banned, the server's grammar would fail
_REMEMBERED_POSITIONS = 64


def _is_whole(text: bytes) -> bool:
    """The server cannot go on from inside a character."""
    return text == END or text.decode(errors="ignore").encode() == text


def _can_follow(option: Option) -> bool:
    return option.token is not None and _is_whole(option.text)


def _healable(typed: list[Token]) -> list[Token]:
    """The last tokens, as far back as one token might reach."""
    tail: list[Token] = []
    for token in reversed(typed[-MOST_HEALED_TOKENS:]):
        if not token.piece or not _ONE_TOKEN.fullmatch("".join(each.piece for each in (token, *tail))):
            break
        tail.insert(0, token)
    return tail


class _Listed(NamedTuple):
    """A `Distribution` of which only the likeliest tokens are known."""

    options: list[Option]

    @property
    def _least_probability(self) -> float:
        return min(option.probability for option in self.options)

    def logprob(self, token: int) -> float:
        listed = (option.probability for option in self.options if option.token == token)
        return math.log(next(listed, self._least_probability))

    def covering(self, typed: bytes) -> list[Option]:
        """What each adds to the text, and then a rival that stands for all that were not listed."""
        found = [each._replace(text=each.text[len(typed) :]) for each in self.options if each.text.startswith(typed)]
        return [*found, Option(END, self._least_probability)] if found else []

    def covering_logprob(self, typed: bytes) -> float | None:
        covering = self.covering(typed)
        return math.log(sum(option.probability for option in covering)) if covering else None

    def shorter(self, typed: bytes) -> Iterator[tuple[int, bytes]]:
        """A space alone never stands before a word."""
        for text, _, _, token, _ in self.options:
            if token is not None and typed[:-1].startswith(text) and _is_whole(text) and not text.isspace():
                yield token, text


class LlamaDecoding:
    """Remembers what the model expected at recent positions, which the next keys will ask about again."""

    def __init__(self, dialect: Dialect, send: Send) -> None:
        self.dialect = dialect
        self.send = send
        self.positions: MutableMapping[tuple[int, ...], Position] = LRUCache(_REMEMBERED_POSITIONS)

    def stream(self, request: Request) -> AsyncGenerator[Chunk, None]:
        return _Decoding(self, request).run()


class _Decoding:
    def __init__(self, server: LlamaDecoding, request: Request) -> None:
        self._server = server
        self._request = request
        self._has_asked = False
        self._counts: list[Chunk] = []  # of the requests for healing, until they can be yielded

    async def run(self) -> AsyncGenerator[Chunk, None]:
        assert isinstance(self._request.prompt, RawPrompt)
        prompt, typed = await self._server.dialect.prompt(self._request.prompt)
        decoder = Decoder(prompt, self._request.max_tokens)
        options = await self._healing(prompt, typed)
        for chunk in self._counts:
            yield chunk
        if any(map(_can_follow, options)):
            chosen = decoder.choose(list(filter(_can_follow, options)))
            counted = None if self._has_asked else Counts(input=len(prompt))
            yield replace(decoder.take(chosen, options), counted=counted)
        while not decoder.is_finished:
            async with aclosing(self._write_on(decoder)) as chunks:
                async for chunk in chunks:
                    yield chunk

    async def _ask(self, tokens: list[int], most: int, reply: Reply, **more: object) -> AsyncGenerator[Chunk, None]:
        if self._has_asked:
            yield Chunk(discarded="")
        self._has_asked = True
        fields = self._server.dialect.fields(self._request, tokens) | more
        async with aclosing(self._server.send(replace(self._request, max_tokens=most), fields, reply)) as chunks:
            async for chunk in chunks:
                yield chunk

    async def _write_on(self, decoder: Decoder) -> AsyncGenerator[Chunk, None]:
        """One request, to its end or to the first token that we choose otherwise."""
        parameters = self._request.parameters
        reply = Reply()
        greedy = not (parameters.temperature or parameters.presence_penalty or parameters.frequency_penalty)
        theirs = ""
        ours = ""
        in_step = True
        async with aclosing(self._ask(decoder.tokens, decoder.tokens_left, reply)) as chunks:
            async for chunk in chunks:
                if decoder.is_finished and not chunk.finish:  # a control token that the server does not stop at
                    yield replace(chunk, text="", logprob=None, finish="stop")
                    return
                theirs += chunk.text
                position = reply.positions[0] if len(reply.positions) == 1 and not chunk.finish else None
                # The server sends no frame for a token that ends inside a character, so from there its text is taken.
                in_step = in_step and _explains(position, ours, theirs)
                if not (in_step and position):
                    yield replace(chunk, text=theirs[len(ours) :], logprob=None if in_step else chunk.logprob)
                    ours += theirs[len(ours) :]
                    continue
                self._server.positions[tuple(decoder.tokens)] = position
                options = decoder.options([option._replace(before=decoder.tokens) for option in position.options])
                written = options[position.options.index(position.written)]
                chosen = decoder.choose(list(filter(_can_follow, options))) if greedy else written
                taken = decoder.take(chosen, options)
                ours += taken.text
                taken = replace(taken, reported=chunk.reported, counted=chunk.counted, shape=chunk.shape)
                if chosen is not written:
                    yield taken
                    return
                yield replace(taken, finish=None)  # that comes with the server's last counts
        decoder.is_finished = True

    async def _healing(self, prompt: list[int], typed: list[Token]) -> list[Option]:
        """The ways to end the prompt, with their probabilities given the typed text. Empty if there is only its own."""
        tail = _healable(typed[1:] if len(typed) == len(prompt) else typed)  # the server needs a token to go on from
        healing = Healing[_Listed](prompt, [token.piece.encode() for token in tail], _NEGLIGIBLE)
        for boundary in healing.boundaries():
            before = boundary.tokenization.through(prompt)
            if boundary.tokenization.detour:
                position = await self._listed(before)
            else:
                position = await self._expected(before, boundary.typed, tail[boundary.tokenization.start - len(prompt)])
                if not position:
                    return []
            if position:
                healing.add(boundary, _Listed(position.options))
        return [
            option._replace(
                probability=math.exp(math.log(option.probability) + each.shift),
                before=each.boundary.tokenization.through(prompt),
            )
            for each in healing.weighed()
            for option in each.distribution.covering(each.boundary.typed)
        ]

    async def _expected(self, before: list[int], typed: bytes, own: Token) -> Position | None:
        """The likeliest tokens at a boundary. One of them covers the typed text, or is the token that was typed."""
        position = await self._listed(before)
        if not position or any(each.text.startswith(typed) or each.token == own.id for each in position.options):
            return position
        # The user has surprised the model. A grammar finds the best token that fits, if shorter ones are banned.
        text = typed.decode()
        return await self._one_token(
            before,
            grammar=f"root ::= {json.dumps(text, ensure_ascii=False)} .*",
            logit_bias=[[text[:size], _BANNED] for size in range(1, len(own.piece))],
        )

    async def _listed(self, before: list[int]) -> Position | None:
        return self._server.positions.get(tuple(before)) or await self._one_token(before)

    async def _one_token(self, before: list[int], **more: object) -> Position | None:
        reply = Reply()
        position = None
        async with aclosing(self._ask(before, 1, reply, stop=[], temperature=0, **more)) as chunks:
            async for chunk in chunks:
                position = position or next(iter(reply.positions), None)
                self._counts.append(replace(chunk, text="", logprob=None, finish=None))
        if not position or position.written.token is None:
            return None
        self._server.positions[tuple(before)] = position
        return position


def _explains(position: Position | None, ours: str, theirs: str) -> bool:
    """Whether the tokens that we have seen account for the server's text, which may lag behind them."""
    if not position:
        return ours.startswith(theirs)
    text = position.written.text
    if position.written.token is None or not _is_whole(text):
        return False
    return (ours + text.decode(errors="ignore")).startswith(theirs)
