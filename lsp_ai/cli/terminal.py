"""What `complete`, `doctor` and `download` share."""

import argparse
import os
import sys
from collections.abc import Iterable
from typing import Any

from lsp_ai.base.errors import SettingsError
from lsp_ai.config import sources
from lsp_ai.config.salvage import salvage
from lsp_ai.config.settings import Settings


class Terminal:
    """Speaks on stderr, so that stdout holds only the result."""

    def __init__(self) -> None:
        self._steps: dict[str, int] = {}
        self._bars: dict[str, Any] = {}

    def say(self, message: str, *, error: bool = False) -> None:
        print(f"lsp-ai: {message}", file=sys.stderr)

    def progress(self, title: str, percent: int | None) -> None:
        if percent is None:
            self._steps.pop(title, None)
            bar = self._bars.pop(title, None)
            if bar is not None:
                bar.close()
        elif sys.stderr.isatty():
            self._draw(title, percent)
        elif self._steps.get(title) != percent // 25:
            self._steps[title] = percent // 25
            self.say(f"{title} {percent}%")

    def _draw(self, title: str, percent: int) -> None:
        from tqdm import tqdm

        if title not in self._bars:
            self._bars[title] = tqdm(desc=title, initial=percent, total=100, bar_format="{l_bar}{bar}| {remaining}")
        self._bars[title].update(percent - self._bars[title].n)


def settings_from(args: argparse.Namespace) -> Settings:
    """A mistake is fatal if it leaves no model to complete with."""
    settings, mistakes = salvaged(args)
    if mistakes and not settings.completion_models:
        raise mistakes[0]
    for mistake in mistakes:
        Terminal().say(str(mistake))
    return settings


def salvaged(args: argparse.Namespace, layers: Iterable[sources.Table] = ()) -> tuple[Settings, list[SettingsError]]:
    table = sources.read_layers(args.config)
    for layer in layers:
        table = sources.merge(table, layer)
    if args.model:
        name = os.path.basename(args.model)
        model = {"type": "llama_cpp", "file_path": os.path.abspath(args.model)}
        table = sources.merge(
            table, {"models": {name: model}, "completion": {"model": name, "fallback": []}}, append=False
        )
    return salvage(table)
