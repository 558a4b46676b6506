"""A model's reply after each of a person's keys. They take long to make, so they are kept in a folder."""

import hashlib
import json
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, cast

from benchmarks import typings
from benchmarks.prompt_layouts import LAYOUTS, Reader, Sample
from benchmarks.recordings import Typing, cursor_after
from benchmarks.typings import Moment
from lsp_ai.backends.llama_cpp.worker.cache import Cache
from lsp_ai.backends.llama_cpp.worker.decoding import Decoding
from lsp_ai.base.model_io import Chunk, Part, RawPrompt
from lsp_ai.base.model_request import Continuation
from lsp_ai.completion.streamed import StreamedReply
from lsp_ai.completion.worth import SHORTEST_CHARS
from lsp_ai.config.parameters import PostProcess
from lsp_ai.postprocess import CursorContext
from lsp_ai.predictor.network import Network
from lsp_ai.predictor.prediction import Prediction
from lsp_ai.prompting.formats import followed_by
from lsp_ai.text.strings import WORD, common_prefix_length

_MOST_TOKENS = 24
_MOST_TYPED_CHARS = 300
_WHOLE_EVERY = 12  # keys; the replies to the others end once they have gone wrong


class Case(NamedTuple):
    """All that is known after a key."""

    moment: Moment
    context: CursorContext
    prediction: Prediction
    reply: StreamedReply
    is_whole: bool  # the reply goes on to the end of its line


def _has_gone_wrong(text: str, meant: str) -> bool:
    """It is long enough to show, and a word that was not meant has come to its end."""
    wrong = text[common_prefix_length(text, meant) :]
    is_whole = len(WORD.findall(wrong)) > 1 or (wrong.strip() and not (wrong[-1].isalnum() or wrong[-1] == "_"))
    return bool(is_whole) and len(text) >= SHORTEST_CHARS


class Replies:
    def __init__(self, model: Path, folder: Path, threads: int | None) -> None:
        self._model = model
        self._folder = folder
        self._threads = threads
        self._anchor: tuple[str, str, RawPrompt] | None = None  # the text before and after it, and its prompt

    @cached_property
    def _reader(self) -> Reader:
        return Reader(self._model, self._threads)

    @cached_property
    def _cache(self) -> Cache:
        return Cache(self._reader.native)

    def cases(self, typing: Typing, network: Network, *, is_steered: bool = True) -> Iterator[Case]:
        """`network` is the predictor's."""
        identity = f"{self._model.name} {is_steered} {_WHOLE_EVERY} {typing.bursts[0].before} {typing.bursts[-1].after}"
        path = self._folder / f"{hashlib.sha256(identity.encode()).hexdigest()[:16]}.json"
        is_new = not path.exists()
        stored: list[list[Any]] = [] if is_new else json.loads(path.read_text(encoding="utf-8"))
        replay = typings.Replay(typing)
        for number, moment in enumerate(each for each in replay.moments() if each.key_number >= 0):
            prediction = Prediction(replay.evidence(moment), network)
            hints = prediction.continuations if is_steered else ()
            is_whole = number % _WHOLE_EVERY == 0
            if is_new:
                chunks = self._ask(moment, hints, is_whole=is_whole)
                stored.append([(each.text, each.character_logprobs, each.finish) for each in chunks])
            context = CursorContext.around(moment.document, moment.point, moment.point, True, True)
            reply = StreamedReply(cast(Any, None), cast(Any, None), "", "", context, PostProcess(), hints)
            for text, logprobs, finish in stored[number]:
                reply.add(Chunk(text, sum(logprobs), finish=finish, character_logprobs=logprobs))
            yield Case(moment, context, prediction, reply, is_whole)
        if is_new:
            self._folder.mkdir(parents=True, exist_ok=True)
            path.write_text(json.dumps(stored), encoding="utf-8")

    def _ask(self, moment: Moment, hints: tuple[Continuation, ...], *, is_whole: bool) -> Iterator[Chunk]:
        vocabulary = self._reader.vocabulary
        tokens, healable = vocabulary.encode_typed(self._prompt(moment).parts)
        text = ""
        for chunk in Decoding(self._cache, vocabulary, tokens, healable, _MOST_TOKENS, hints=hints, urgent=True).run():
            if chunk:
                yield chunk
                text += chunk.text
                if "\n" in text or (not is_whole and _has_gone_wrong(text, moment.meant)):
                    return

    def _prompt(self, moment: Moment) -> RawPrompt:
        """Anchored at the start of a line, as the server's is."""
        text = moment.burst.texts[moment.key_number]
        cursor = cursor_after(moment.burst.keys[moment.key_number])
        before, after = text[:cursor], text[cursor:]
        if self._anchor:
            head, tail, prompt = self._anchor
            has_only_closers = after.endswith(tail) and not after.removesuffix(tail).strip(")]}\"'`")
            if before.startswith(head) and has_only_closers and cursor - len(head) < _MOST_TYPED_CHARS:
                return followed_by(prompt, Part(before[len(head) :]))
        head = before[: before.rfind("\n") + 1]
        self._anchor = head, after, self._reader.prompt(Sample(head, "", after), LAYOUTS["130"])
        return followed_by(self._anchor[2], Part(before[len(head) :]))
