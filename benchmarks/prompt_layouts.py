"""How well does a model foresee real typing, with prompts of several sizes and layouts?

  python -m benchmarks.prompt_layouts MODEL.gguf RECORDING...

The model reads what the person typed in a burst. A token is foreseen if it is the likeliest of those that begin with
its first character. Every layout gets the same bursts.
"""

import argparse
import random
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from benchmarks import recordings
from lsp_ai.backends.llama_cpp.engines import WHEEL
from lsp_ai.backends.llama_cpp.worker import libraries
from lsp_ai.backends.llama_cpp.worker.cache import log_sum
from lsp_ai.backends.llama_cpp.worker.native import MOST_BATCH_TOKENS, Native
from lsp_ai.backends.llama_cpp.worker.vocabulary import Vocabulary
from lsp_ai.base.model_io import Part, RawPrompt
from lsp_ai.prompting import formats
from lsp_ai.text.strings import common_prefix_length

_FEWEST_CHARS = 12
_MOST_CHARS = 80


class Layout(NamedTuple):
    """In tokens, of whole lines. The lead is the text before the cursor that stands after the last marker."""

    prefix: int
    suffix: int
    lead: int


LAYOUTS = {
    "30": Layout(0, 8, 22),
    "60": Layout(0, 15, 45),
    "130": Layout(60, 25, 45),
    "130, all lead": Layout(0, 25, 105),
    "130, no lead": Layout(105, 25, 0),
    "130, short suffix": Layout(77, 8, 45),
    "130, long suffix": Layout(35, 50, 45),
    "250": Layout(165, 40, 45),
}


class Sample(NamedTuple):
    before: str
    typed: str
    after: str


def sample_of(burst: recordings.Burst) -> Sample | None:
    """From its first key on, if it is long enough."""
    meant = burst.meant()[0]
    if not burst.typed or len(meant.strip()) < _FEWEST_CHARS:
        return None
    start = recordings.cursor_after(burst.keys[0])
    return Sample(burst.after[:start], meant[:_MOST_CHARS], burst.after[start + len(meant) :])


def _samples(recording: Path, count: int) -> list[Sample]:
    return random.Random(0).sample(list(filter(None, map(sample_of, recordings.bursts(recording)))), count)


class Reader:
    def __init__(self, model: Path, threads: int | None) -> None:
        self.native = Native(libraries.load(WHEEL), model, None, 0, threads, MOST_BATCH_TOKENS)
        self.vocabulary = Vocabulary(self.native)
        markers = [marker for marker in formats.MARKERS if len(self.vocabulary.marker(marker)) == 1]
        self._format = formats.by_vocabulary(markers, self.native.metadata("general.name") or model.name)

    def _taken(self, lines: Iterator[str], tokens: int, at_least: int) -> list[str]:
        taken: list[str] = []
        for line in lines:
            tokens -= len(self.vocabulary.encode(line))
            if tokens < 0 and len(taken) >= at_least:
                break
            taken.append(line)
        return taken

    def prompt(self, sample: Sample, layout: Layout) -> RawPrompt:
        """Up to where the typing begins."""
        above = (sample.before + "\0").splitlines(keepends=True)[::-1]
        lead = self._taken(iter(above), layout.lead, 1)
        both = self._taken(iter(above), layout.lead + layout.prefix, 1)
        prefix = "".join(reversed(both[len(lead) :]))
        suffix = "".join(self._taken(iter(sample.after.splitlines(keepends=True)), layout.suffix, 1))
        form = self._format or formats.LEFT_TO_RIGHT
        frozen = formats.render(form, prefix, suffix, (), path="", repo="", language="")
        return formats.followed_by(frozen, Part("".join(reversed(lead)).removesuffix("\0")))

    def read(self, prompt: RawPrompt, typed: str) -> dict[str, float]:
        without = self.vocabulary.encode_parts(prompt.parts)
        whole = self.vocabulary.encode_parts(formats.followed_by(prompt, Part(typed)).parts)
        first = max(1, common_prefix_length(without, whole))
        self.native.truncate(0)
        head = max(0, len(whole) - 1 - MOST_BATCH_TOKENS)
        if head:
            self.native.decode(0, whole[:head], 0)
        rows = self.native.decode(head, whole[head:-1], len(whole) - first) or []
        score: dict[str, float] = defaultdict(float, bursts=1, prompt_tokens=first)
        for token, logits in zip(whole[first:], rows, strict=True):
            piece = self.vocabulary.pieces[token]
            if len(piece.strip()) > 1:
                rivals = self.vocabulary.starting_with(piece[: len(piece) - len(piece.lstrip()) + 1])
                score["chars"] += len(piece.strip()) - 1
                score["foreseen"] += (len(piece.strip()) - 1) * (rivals[logits[rivals].argmax()] == token)
            score["tokens"] += 1
            score["surprise"] += log_sum(logits) - float(logits[token])
        return score


def summary(score: Counter[str]) -> str:
    return (
        f"{score['prompt_tokens'] / score['bursts']:.0f} prompt tokens, "
        f"{100 * score['foreseen'] / score['chars']:.1f}% of {score['chars']:.0f} characters foreseen, "
        f"{score['surprise'] / score['tokens']:.3f} nats a token"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model", type=Path)
    parser.add_argument("recordings", type=Path, nargs="+")
    parser.add_argument("--bursts", type=int, default=40, help="of each recording")
    parser.add_argument("--layouts", nargs="+", choices=LAYOUTS, default=list(LAYOUTS))
    parser.add_argument("--threads", type=int)
    args = parser.parse_args()
    reader = Reader(args.model, args.threads)
    chosen = [each for path in args.recordings for each in _samples(path, args.bursts)]
    for name in args.layouts:
        score = Counter[str]()
        for sample in chosen:
            score.update(reader.read(reader.prompt(sample, LAYOUTS[name]), sample.typed))
        print(f"{name}: {summary(score)}", flush=True)


if __name__ == "__main__":
    main()
