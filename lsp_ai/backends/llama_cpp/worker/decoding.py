"""Feed the decoder from llama.cpp's own logits, with a checked draft, and a logit bias from the predictor."""

import math
from collections.abc import Generator, Iterator
from dataclasses import dataclass, replace

from lsp_ai.backends.llama_cpp.worker import next_tokens
from lsp_ai.backends.llama_cpp.worker.cache import Cache, Row, leading
from lsp_ai.backends.llama_cpp.worker.logit_bias import bonus, evidence
from lsp_ai.backends.llama_cpp.worker.next_tokens import Candidates, Move, RowDistribution
from lsp_ai.backends.llama_cpp.worker.vocabulary import Vocabulary
from lsp_ai.base.model_io import Chunk, Counts
from lsp_ai.base.model_request import Continuation, continuations_after
from lsp_ai.decoding.decoder import Decoder
from lsp_ai.decoding.healing import Healing
from lsp_ai.decoding.spelling import END, Option

# On a CPU, a batch of 4 tokens costs as much as 3 single steps, and one of 8 little more.
_FEWEST_DRAFT_TOKENS = 3
_MOST_DRAFT_TOKENS = 7
_MOST_COPIED_TOKENS = 15  # of a draft of several lines, which is text to rewrite and so mostly right


@dataclass
class Decoding:
    cache: Cache
    vocabulary: Vocabulary
    prompt: list[int]
    healable: int  # this many tokens at the end of the prompt are text that the user is still typing
    max_tokens: int
    draft: bytes = b""
    hints: tuple[Continuation, ...] = ()  # for the text still to come
    urgent: bool = False
    avoid: tuple[bytes, ...] = ()  # starts that the reply must not have
    _reused: int | None = None

    def run(self) -> Iterator[Chunk | None]:
        """Yields None where other work may run."""
        decoder = Decoder(self.prompt, self.max_tokens, self.avoid)
        healed = yield from self._healing()
        while True:
            candidates = healed or (yield from self._following(decoder))
            healed = None
            if decoder.is_near_avoided:
                candidates = candidates._replace(leading=self._even_unlikely(candidates))
            hints = () if decoder.is_inside_character else self.hints
            options = decoder.options(self._options(decoder.tokens, candidates, hints))
            chunk = decoder.take(decoder.choose(options), options)
            if not chunk.finish and len(decoder.tokens) >= self.cache.native.context_tokens:
                chunk = replace(chunk, finish="length")
            if chunk.text or chunk.finish:
                cached = len(self.prompt) if self._reused is None else self._reused
                yield replace(chunk, counted=Counts(len(self.prompt), cached, decoder.written_tokens))
                self.hints = continuations_after(self.hints, chunk.text)
            if chunk.finish:
                return

    def _following(self, decoder: Decoder) -> Generator[None, None, Candidates]:
        draft = self._draft_after(decoder.written)
        (row,) = yield from self._rows(decoder.tokens, 1, draft, in_prompt=not decoder.written_tokens)
        return next_tokens.after(decoder.tokens, row)

    def _rows(
        self, tokens: list[int], count: int, draft: list[int], in_prompt: bool
    ) -> Generator[None, None, list[Row]]:
        """The rows after each of the last `count` tokens. Those after the draft's come at little extra cost."""
        lengths = range(len(tokens) - count + 1, len(tokens) + 1)
        while True:
            rows = [self.cache.row(tokens[:length]) for length in lengths]
            if None not in rows:
                return [row for row in rows if row]
            missing = count - rows.index(None)
            if in_prompt and self._reused is None:
                self._reused = self.cache.reusable(tokens[:-missing])
            draft = draft[: self.cache.native.context_tokens - len(tokens)] if self.cache.native.rewinds else []
            yield from self.cache.evaluate(tokens + draft, missing + len(draft), urgent=self.urgent)

    def _draft_after(self, written: bytes) -> list[int]:
        if not self.draft.startswith(written):
            return []
        most = _MOST_COPIED_TOKENS if b"\n" in self.draft else _MOST_DRAFT_TOKENS
        tokens = self.vocabulary.encode(self.draft[len(written) :].decode(errors="ignore"))[:most]
        return tokens if len(tokens) >= _FEWEST_DRAFT_TOKENS else []

    def _even_unlikely(self, candidates: Candidates) -> list[Move]:
        moves: list[Move] = []
        for branch in candidates.branches:
            covers = self.vocabulary.starting_with(branch.typed)
            moves += map(branch.move, covers[leading(branch.row.logits[covers], math.inf)].tolist())
        return moves

    def _options(self, tokens: list[int], candidates: Candidates, hints: tuple[Continuation, ...]) -> list[Option]:
        vocabulary = self.vocabulary
        tokenizations = {
            branch.tokenization: (branch.tokenization.through(tokens), len(branch.typed))
            for branch in candidates.branches
        }
        backed = evidence(vocabulary, candidates, hints)
        bonuses = {move[1:]: bonus(move, facts) for move, facts in backed.items()}
        logprobs = {move[1:]: move.logprob for move in (*backed, *candidates.leading)}
        options = []
        for (tokenization, token), logprob in logprobs.items():
            before, typed_bytes = tokenizations[tokenization]
            text = END if vocabulary.ends_reply(token) else vocabulary.pieces[token][typed_bytes:]
            options.append(Option(text, math.exp(logprob), before, token, bonuses.get((tokenization, token), 0.0)))
        return options

    def _healing(self) -> Generator[None, None, Candidates | None]:
        """The ways to end the prompt, if there are several."""
        prompt = self.prompt
        pieces = next_tokens.healed_pieces(self.vocabulary, prompt, self.healable)
        if not pieces:
            return None
        rows = yield from self._rows(prompt[:-1], len(pieces), prompt[-1:], in_prompt=True)  # in one batch
        healing = Healing[RowDistribution](prompt, pieces)
        for boundary in healing.boundaries():
            if boundary.tokenization.detour:
                (row,) = yield from self._rows(boundary.tokenization.through(prompt), 1, [], in_prompt=True)
            else:
                row = rows[boundary.tokenization.start - len(prompt)]
            healing.add(boundary, RowDistribution(row, self.vocabulary))
        return next_tokens.healed(healing, prompt)
