"""Fit what a hint adds to a token's log-probability: python -m benchmarks.calibrate_steering MODEL.gguf PROJECT...

Cuts lines out of each project, has the model read the true text, and finds the weights under which the true tokens
are likeliest. Use projects that no benchmark uses.
"""

import argparse
import asyncio
import tempfile
from collections.abc import AsyncIterator, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.holes import cut
from benchmarks.prompts import full_prompt
from lsp_ai.backends.llama_cpp.engines import WHEEL
from lsp_ai.backends.llama_cpp.worker import libraries, logit_bias, next_tokens
from lsp_ai.backends.llama_cpp.worker.cache import Row
from lsp_ai.backends.llama_cpp.worker.native import MOST_BATCH_TOKENS, Native
from lsp_ai.backends.llama_cpp.worker.vocabulary import Vocabulary
from lsp_ai.base.model_io import Prompt, RawPrompt
from lsp_ai.base.model_request import Continuation
from lsp_ai.cli.terminal import Terminal
from lsp_ai.config.validation import validate
from lsp_ai.decoding.healing import Healing, Tokenization
from lsp_ai.engine import Engine
from lsp_ai.predictor.prediction import continuations_after
from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point
from lsp_ai.text.strings import common_prefix_length

_TOKENS_AHEAD = 3
_INDEX_WAIT_S = 120


class Example(NamedTuple):
    backed: dict[next_tokens.Move, logit_bias.Evidence]
    right: next_tokens.Move | None  # if it is among them


class Reading:
    """The model's expectations at each token of the true text."""

    def __init__(self, native: Native, vocabulary: Vocabulary, before: Prompt, whole: Prompt) -> None:
        self._vocabulary = vocabulary
        self._true = true = self._encode(whole)[0]
        first = common_prefix_length(self._encode(before)[0], true) - 1
        native.truncate(0)
        for start in range(0, first - 1, MOST_BATCH_TOKENS):
            native.decode(start, true[start : min(first - 1, start + MOST_BATCH_TOKENS)], 0)
        logits = native.decode(first - 1, true[first - 1 :], len(true) - first + 1) or []
        self._rows = dict(enumerate(map(Row.of, logits), first))  # by the number of tokens before it

    def _encode(self, prompt: Prompt) -> tuple[list[int], int]:
        assert isinstance(prompt, RawPrompt)
        return self._vocabulary.encode_typed(prompt.parts)

    def _example(self, candidates: next_tokens.Candidates, hints: tuple[Continuation, ...], place: int) -> Example:
        backed = logit_bias.evidence(self._vocabulary, candidates, hints)
        pieces = self._vocabulary.pieces
        truth = pieces[self._true[place]].partition(b"\n")[:2]  # any token that ends the line is as good as another

        def is_right(move: next_tokens.Move) -> bool:
            return (
                move.tokenization == Tokenization(place) and (pieces[move.token] or b"\n").partition(b"\n")[:2] == truth
            )

        return Example(backed, next(filter(is_right, backed), None))

    def examples(self, typed: Prompt, hints: tuple[Continuation, ...]) -> Iterator[Example]:
        """The next few choices from one cursor. None where its tokens stray too far from the true ones."""
        vocabulary = self._vocabulary
        true = self._true
        prompt, healable = self._encode(typed)
        start = min(len(prompt) - 1, common_prefix_length(prompt, true))
        pieces = next_tokens.healed_pieces(vocabulary, prompt, healable)
        tail = vocabulary.spelling(prompt[start:])
        first = len(prompt) - len(pieces)
        if start < len(prompt) - 1 or first not in self._rows or not vocabulary.pieces[true[start]].startswith(tail):
            return
        if pieces:
            healing = Healing[next_tokens.RowDistribution](prompt, pieces)
            for boundary in healing.boundaries():
                if not boundary.tokenization.detour:
                    row = self._rows[boundary.tokenization.start]
                    healing.add(boundary, next_tokens.RowDistribution(row, vocabulary))
            yield self._example(next_tokens.healed(healing, prompt), hints, start)
        added = vocabulary.pieces[true[start]][len(tail) :]
        for place in range(start + 1, min(len(true), start + _TOKENS_AHEAD)):
            hints = continuations_after(hints, added.decode(errors="replace"))
            yield self._example(next_tokens.after(true[:place], self._rows[place]), hints, place)
            added = vocabulary.pieces[true[place]]


async def examples(model: Path, native: Native, project: Path, holes: int) -> AsyncIterator[Example]:
    local = {"type": "llama_cpp", "file_path": str(model), "n_threads": 1}  # this copy only counts tokens
    settings = validate({"models": {"m": local}, "completion": {"automatic": False}, "stats": False})
    vocabulary = Vocabulary(native)
    with tempfile.TemporaryDirectory() as folder:
        workspace = Path(folder, project.name)
        cuts = cut(project, workspace, count=holes, lines=3, seed=0)
        async with Engine(settings, [workspace], Terminal()) as engine:
            for hole in cuts:
                document = Document.of(hole.path.as_uri(), hole.text)
                engine.open(document)
                await engine.workspace.settled(_INDEX_WAIT_S)
                start = Point(hole.before.count("\n"), 0)
                text = "\n".join(hole.lines) + "\n"
                frozen, lead = await full_prompt(engine, settings.completion, document, start)
                reading = Reading(native, vocabulary, frozen.prompt(lead), frozen.prompt(lead + text))
                for typed in (text[:size] for size in range(len(text))):
                    # Most keys fall near the start of a word, since a suggestion finishes it.
                    if not typed[-3:].isalpha() and text[: len(typed) + 1].rpartition("\n")[2].strip():
                        _, hints = engine.workspace.predict(document.edited(start, start, typed)[0], start.after(typed))
                        for example in reading.examples(frozen.prompt(lead + typed), hints):
                            yield example


def fit(found: list[Example]) -> tuple[list[float], float]:
    """The weights, and the log-probability that they add to a true token on average."""
    rows = [(n, move, facts) for n, each in enumerate(found) for move, facts in each.backed.items()]
    owner = np.array([n for n, _, _ in rows])
    x = np.array([facts for _, _, facts in rows])
    probability = np.exp([move.logprob for _, move, _ in rows])
    right = np.array([move == found[n].right for n, move, _ in rows])
    weights = np.zeros(x.shape[1])
    for _ in range(200):  # Newton's method, in short steps
        gained = probability * np.exp(x @ weights)
        total = 1 + np.bincount(owner, gained - probability)
        p = gained / total[owner]
        means = np.stack([np.bincount(owner, p * column) for column in x.T], 1)
        step = np.linalg.solve((x.T * p) @ x - means.T @ means + np.eye(len(weights)), x.T @ (right - p) - weights)
        weights += step * min(1, 0.03 / np.abs(step).max(initial=1e-9))
    return list(weights), float((x[right] @ weights).sum() - np.log(total).sum()) / len(found)


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model", type=Path)
    parser.add_argument("projects", type=Path, nargs="+")
    parser.add_argument("--holes", type=int, default=8, help="to cut from each project")
    parser.add_argument("--threads", type=int)
    args = parser.parse_args()
    native = Native(libraries.load(WHEEL), args.model, None, 0, args.threads, MOST_BATCH_TOKENS)
    found = [each for project in args.projects async for each in examples(args.model, native, project, args.holes)]
    weights, gain = fit(found)
    print(f"{len(found)} tokens, each {np.exp(gain):.2f} times as likely")
    print(f"WEIGHTS = Evidence{tuple(round(float(weight), 2) for weight in weights)}")


if __name__ == "__main__":
    asyncio.run(main())
