"""What `complete` and `doctor` share."""

import argparse
import os
import sys
from collections.abc import Iterable

from lsp_ai.config import sources, validation
from lsp_ai.config.settings import Settings


class Terminal:
    """Speaks on stderr, so that stdout holds only the result."""

    def __init__(self) -> None:
        self._steps: dict[str, int] = {}

    def say(self, message: str, *, error: bool = False) -> None:
        print(f"lsp-ai: {message}", file=sys.stderr)

    def progress(self, title: str, percent: int | None) -> None:
        if sys.stderr.isatty():
            print(
                "\r\x1b[K" + ("" if percent is None else f"lsp-ai: {title} {percent}%"),
                end="",
                file=sys.stderr,
                flush=True,
            )
        elif percent is not None and self._steps.get(title) != percent // 25:
            self._steps[title] = percent // 25
            self.say(f"{title} {percent}%")


def settings_from(args: argparse.Namespace, layers: Iterable[sources.Table] = ()) -> Settings:
    table = sources.read_layers(args.config)
    for layer in layers:
        table = sources.merge(table, layer)
    if args.model:
        name = os.path.basename(args.model)
        model = {"type": "llama_cpp", "file_path": os.path.abspath(args.model)}
        table = sources.merge(
            table, {"models": {name: model}, "completion": {"model": name, "fallback": []}}, append=False
        )
    return validation.validate(table)
