"""Fit what a hint adds to a token's log-probability.

  python -m benchmarks.calibrate_steering MODEL.gguf --recordings TRACE... --repositories CLONE...

The model reads what was typed in each burst, and the weights are those under which the true tokens are likeliest.
"""

import argparse
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from benchmarks import typings
from benchmarks.prompt_layouts import LAYOUTS, Reader, sample_of
from benchmarks.recordings import Typing, cursor_after
from lsp_ai.backends.llama_cpp.worker import logit_bias, next_tokens
from lsp_ai.backends.llama_cpp.worker.cache import Row
from lsp_ai.backends.llama_cpp.worker.native import MOST_BATCH_TOKENS, Native
from lsp_ai.backends.llama_cpp.worker.vocabulary import Vocabulary
from lsp_ai.base.model_io import Part, Prompt, RawPrompt
from lsp_ai.base.model_request import Continuation, continuations_after
from lsp_ai.decoding.healing import Healing, Tokenization
from lsp_ai.predictor import predictor
from lsp_ai.predictor.prediction import Prediction
from lsp_ai.prompting.formats import followed_by
from lsp_ai.text.strings import common_prefix_length

_TOKENS_AHEAD = 3

Table = NDArray[Any]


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


def examples(reader: Reader, typing: Typing) -> Iterator[Example]:
    replay = typings.Replay(typing)
    for _, group in groupby(replay.moments(), key=lambda moment: id(moment.burst)):
        moments = iter(group)
        burst = next(moments).burst
        if not (sample := sample_of(burst)):
            continue
        prompt = reader.prompt(sample, LAYOUTS["130"])
        reading = Reading(reader.native, reader.vocabulary, prompt, followed_by(prompt, Part(sample.typed)))
        for moment in moments:
            typed = burst.after[len(sample.before) : cursor_after(burst.keys[moment.key_number])]
            # Most keys fall near the start of a word, since a suggestion finishes it.
            if (
                moment.meant.strip()
                and len(typed) < len(sample.typed)
                and not (len(typed) > 2 and typed[-3:].isalpha())
            ):
                hints = Prediction(replay.evidence(moment), predictor.network()).continuations
                yield from reading.examples(followed_by(prompt, Part(typed)), hints)


def _columns(found: Sequence[Example]) -> tuple[Table, ...]:
    rows = [(n, move, facts) for n, each in enumerate(found) for move, facts in each.backed.items()]
    owner = np.array([n for n, _, _ in rows])
    probability = np.exp([move.logprob for _, move, _ in rows])
    right = np.array([move == found[n].right for n, move, _ in rows])
    return owner, np.array([facts for _, _, facts in rows]), probability, right


def fit(found: Sequence[Example]) -> Table:
    owner, x, probability, right = _columns(found)
    weights = np.zeros(x.shape[1])
    for _ in range(200):  # Newton's method, in short steps
        gained = probability * np.exp(x @ weights)
        total = 1 + np.bincount(owner, gained - probability)
        p = gained / total[owner]
        means = np.stack([np.bincount(owner, p * column) for column in x.T], 1)
        step = np.linalg.solve((x.T * p) @ x - means.T @ means + np.eye(len(weights)), x.T @ (right - p) - weights)
        weights += step * min(1, 0.03 / np.abs(step).max(initial=1e-9))
    return weights


def gain(found: Sequence[Example], weights: Table) -> float:
    """How many times as likely a true token becomes, on average."""
    owner, x, probability, right = _columns(found)
    total = 1 + np.bincount(owner, probability * np.expm1(x @ weights))
    return float(np.exp(((x[right] @ weights).sum() - np.log(total).sum()) / len(found)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model", type=Path)
    typings.add_arguments(parser, commits=3)
    parser.add_argument("--windows", type=int, default=10, help="stretches of 300 keys in each recording")
    parser.add_argument("--threads", type=int)
    args = parser.parse_args()
    reader = Reader(args.model, args.threads)
    found = {
        origin: [example for typing in typed for example in examples(reader, typing)]
        for origin, typed in typings.by_origin(args, args.windows, seed=1).items()
    }
    for origin, own in found.items():
        weights = fit([each for other in found if other != origin for each in found[other]] or own)
        print(f"{origin}: {len(own)} tokens, each {gain(own, weights):.2f} times as likely by {weights.round(2)}")
    weights = fit([each for own in found.values() for each in own])
    print(f"WEIGHTS = Evidence{tuple(round(float(weight), 2) for weight in weights)}")


if __name__ == "__main__":
    main()
