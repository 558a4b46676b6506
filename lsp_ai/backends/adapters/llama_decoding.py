"""Decode on llama.cpp's server as we do in process, from the likeliest tokens that it lists at each position.

To heal, we ask for one token at each of the last boundaries. Then the server writes on, and is started again
wherever its likeliest token does not begin the likeliest word.
"""

import json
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
from lsp_ai.backends.spelling import END, MOST_DETOURS, MOST_HEALED_TOKENS, WORTH_A_DETOUR, Option, Speller, likeliest
from lsp_ai.base.model_io import Chunk, Counts, RawPrompt
from lsp_ai.base.model_request import Request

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


def _total(options: list[Option]) -> float:
    return sum(option.probability for option in options)


def _healable(typed: list[Token]) -> list[Token]:
    """The last tokens, as far back as one token might reach."""
    tail: list[Token] = []
    for token in reversed(typed[-MOST_HEALED_TOKENS:]):
        if not token.piece or not _ONE_TOKEN.fullmatch("".join(each.piece for each in (token, *tail))):
            break
        tail.insert(0, token)
    return tail


class _Tokenization(NamedTuple):
    """A way to a boundary in the typed text."""

    probability: float
    before: list[int]
    typed: str  # from there to the cursor

    def covers(self, position: Position) -> list[Option]:
        """The tokens that reach the cursor, and a rival that stands for all that were not listed."""
        typed = self.typed.encode()
        found = [
            Option(option.text[len(typed) :], self.probability * option.probability, self.before, option.token)
            for option in position.options
            if option.text.startswith(typed)
        ]
        unlisted = self.probability * min(option.probability for option in position.options)
        return [*found, Option(END, unlisted)] if found else []

    def detours(self, position: Position, taken: Token) -> Iterator["_Tokenization"]:
        """`=v` is one of Qwen's tokens, but `=verify` is `=` and `verify`. A space alone never stands before a word."""
        for text, probability, _, token in position.options:
            shorter = self.typed.encode()[:-1].startswith(text) and _is_whole(text) and not text.isspace()
            if shorter and token is not None and token != taken.id:
                yield _Tokenization(
                    self.probability * probability, [*self.before, token], self.typed[len(text.decode()) :]
                )


class Decoder:
    """Remembers what the model expected at recent positions, which the next keys will ask about again."""

    def __init__(self, dialect: Dialect, send: Send) -> None:
        self.dialect = dialect
        self.send = send
        self.positions: MutableMapping[tuple[int, ...], Position] = LRUCache(_REMEMBERED_POSITIONS)

    def stream(self, request: Request) -> AsyncGenerator[Chunk, None]:
        return _Decoding(self, request).run()


class _Decoding:
    def __init__(self, decoder: Decoder, request: Request) -> None:
        self._decoder = decoder
        self._request = request
        self._speller = Speller()
        self._tokens: list[int] = []
        self._left = request.max_tokens
        self._asked = self._over = False
        self._counts: list[Chunk] = []  # of the requests for healing, until they can be yielded

    async def run(self) -> AsyncGenerator[Chunk, None]:
        assert isinstance(self._request.prompt, RawPrompt)
        self._tokens, typed = await self._decoder.dialect.prompt(self._request.prompt)
        options = await self._healing(typed)
        for chunk in self._counts:
            yield chunk
        if options:
            counted = None if self._asked else Counts(input=len(self._tokens))
            yield replace(self._take(self._choose(options), options), counted=counted)
        while not self._over:
            async with aclosing(self._write_on()) as chunks:
                async for chunk in chunks:
                    yield chunk

    async def _ask(self, tokens: list[int], most: int, reply: Reply, **more: object) -> AsyncGenerator[Chunk, None]:
        if self._asked:
            yield Chunk(discarded="")
        self._asked = True
        fields = self._decoder.dialect.fields(self._request, tokens) | more
        async with aclosing(self._decoder.send(replace(self._request, max_tokens=most), fields, reply)) as chunks:
            async for chunk in chunks:
                yield chunk

    @staticmethod
    def _choose(options: list[Option]) -> Option:
        return likeliest([option for option in options if option.token is not None and _is_whole(option.text)])

    def _take(self, chosen: Option, options: list[Option]) -> Chunk:
        chunk = self._speller.take(chosen, options)
        self._tokens = chosen.tokens
        if chosen.text:
            self._left -= 1
        self._over = bool(chunk.finish) or self._left <= 0
        return replace(chunk, finish=chunk.finish or "length") if self._over else chunk

    async def _write_on(self) -> AsyncGenerator[Chunk, None]:
        """One request, to its end or to the first token that we choose otherwise."""
        parameters = self._request.parameters
        reply = Reply()
        greedy = not (parameters.temperature or parameters.presence_penalty or parameters.frequency_penalty)
        theirs = ""
        ours = ""
        in_step = True
        async with aclosing(self._ask(self._tokens, self._left, reply)) as chunks:
            async for chunk in chunks:
                if self._over and not chunk.finish:  # a control token that the server does not stop at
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
                self._decoder.positions[tuple(self._tokens)] = position
                options = self._speller.options([option._replace(before=self._tokens) for option in position.options])
                written = options[position.options.index(position.written)]
                chosen = self._choose(options) if greedy else written
                taken = self._take(chosen, options)
                ours += taken.text
                taken = replace(taken, reported=chunk.reported, counted=chunk.counted, shape=chunk.shape)
                if chosen is not written:
                    yield taken
                    return
                yield replace(taken, finish=None)  # that comes with the server's last counts
        self._over = True

    async def _healing(self, typed: list[Token]) -> list[Option]:
        """The ways to end the prompt, with their probabilities given the typed text. Empty if there is only its own."""
        prompt = self._tokens
        found = list[Option]()
        detours = list[_Tokenization]()
        path = 1.0
        tail = _healable(typed[1:] if len(typed) == len(prompt) else typed)  # the server needs a token to go on from
        for index, token in enumerate(tail):
            tokenization = _Tokenization(
                path, prompt[: len(prompt) - len(tail) + index], "".join(each.piece for each in tail[index:])
            )
            position = await self._expected(tokenization, token)
            if not position:
                return []
            found += tokenization.covers(position)
            detours += tokenization.detours(position, token)
            own = (option.probability for option in position.options if option.token == token.id)
            path *= next(own, min(option.probability for option in position.options))
            if path < _NEGLIGIBLE * _total(found):
                break
        for tokenization in sorted(detours, reverse=True)[:MOST_DETOURS]:
            if tokenization.probability > WORTH_A_DETOUR * _total(found) and (
                position := await self._listed(tokenization.before)
            ):
                found += tokenization.covers(position)
        if not any(option.token is not None and _is_whole(option.text) for option in found):
            return []
        return [option._replace(probability=option.probability / _total(found)) for option in found]

    async def _expected(self, tokenization: _Tokenization, token: Token) -> Position | None:
        """The likeliest tokens at a boundary. One of them covers the typed text, or is the token that was typed."""
        position = await self._listed(tokenization.before)
        if (
            not position
            or tokenization.covers(position)
            or any(option.token == token.id for option in position.options)
        ):
            return position
        # The user has surprised the model. A grammar finds the best token that fits, if shorter ones are banned.
        return await self._one_token(
            tokenization.before,
            grammar=f"root ::= {json.dumps(tokenization.typed, ensure_ascii=False)} .*",
            logit_bias=[[tokenization.typed[:size], _BANNED] for size in range(1, len(token.piece))],
        )

    async def _listed(self, before: list[int]) -> Position | None:
        return self._decoder.positions.get(tuple(before)) or await self._one_token(before)

    async def _one_token(self, before: list[int], **more: object) -> Position | None:
        reply = Reply()
        position = None
        async with aclosing(self._ask(before, 1, reply, stop=[], temperature=0, **more)) as chunks:
            async for chunk in chunks:
                position = position or next(iter(reply.positions), None)
                self._counts.append(replace(chunk, text="", logprob=None, finish=None))
        if not position or position.written.token is None:
            return None
        self._decoder.positions[tuple(before)] = position
        return position


def _explains(position: Position | None, ours: str, theirs: str) -> bool:
    """Whether the tokens that we have seen account for the server's text, which may lag behind them."""
    if not position:
        return ours.startswith(theirs)
    text = position.written.text
    if position.written.token is None or not _is_whole(text):
        return False
    return (ours + text.decode(errors="ignore")).startswith(theirs)
