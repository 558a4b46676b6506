"""What a context source puts into the prompt: how much of the missing line is there for the model to copy?"""

import asyncio
import random
import statistics
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from benchmarks import commits
from benchmarks.holes import Hole
from benchmarks.lines import rounds, typed_part
from benchmarks.prompts import full_prompt
from lsp_ai.cli.terminal import Terminal
from lsp_ai.config.validation import validate
from lsp_ai.context.lexical import NAME
from lsp_ai.engine import Engine
from lsp_ai.text.documents import Document
from lsp_ai.text.edits import Point

LINES = 100
_INDEX_WAIT_S = 120


class Recall:
    """Scores several choices of sources at the same places."""

    def __init__(self, options: Any, choices: Mapping[str, Sequence[str]]) -> None:
        quiet = options["completion"] | {"automatic": False}  # so that the model only counts tokens
        self._settings = validate(options | {"stats": False, "completion": quiet})
        self._choices = choices
        self._names: dict[str, list[bool]] = {name: [] for name in choices}
        self._lines: dict[str, list[bool]] = {name: [] for name in choices}

    def cut_lines(self, project: Path, seed: int) -> dict[str, Any]:
        """Lines at random places. Each is then written and its file stays open, so edits are unrelated."""

        async def run(workspace: Path, tasks: Iterable[tuple[Hole, int]]) -> None:
            async with Engine(self._settings, [workspace], Terminal()) as engine:
                for hole, column in tasks:
                    document = Document.of(hole.path.as_uri(), hole.text)
                    engine.open(document)
                    await self._score(engine, document, hole, column)

        with tempfile.TemporaryDirectory() as folder:
            for workspace, tasks in rounds(str(project), Path(folder), LINES, seed):
                asyncio.run(run(workspace, tasks))
        return self._summary()

    def redone_commits(self, repository: Path, seed: int) -> dict[str, Any]:
        """A line of a real commit, after the commit's other edits."""
        rng = random.Random(seed)

        async def run(commit: commits.Commit) -> None:
            async with Engine(self._settings, [commit.workspace], Terminal()) as engine:
                for hunk in commit.hunks:
                    uri = hunk.path.as_uri()
                    document = engine.buffers.documents.get(uri)
                    if not document:
                        document = Document.of(uri, hunk.path.read_text(encoding="utf-8"))
                        engine.open(document)
                    start, end = (document.point_at(hunk.row + rows, 0, "utf-32") for rows in (0, hunk.removed))
                    document, edit = document.edited(start, end, "".join(line + "\n" for line in hunk.added))
                    engine.edit(document, edit)
                    engine.workspace.saved(uri)
                assert document
                await self._score(engine, document, commit.hole, typed_part(commit.hole, rng))

        with tempfile.TemporaryDirectory() as folder:
            for commit in commits.sample(repository, Path(folder), LINES, seed):
                asyncio.run(run(commit))
        return self._summary()

    async def _score(self, engine: Engine, document: Document, hole: Hole, column: int) -> None:
        await engine.workspace.settled(_INDEX_WAIT_S)
        line = hole.lines[0]
        start = Point(hole.before.count("\n"), 0)
        (document, edit) = document.edited(start, start, line[:column])
        point = Point(start.line, column)
        engine.edit(document, edit)
        for name, sources in self._choices.items():
            settings = self._settings.completion.model_copy(update={"context": sources})
            frozen, typed = await full_prompt(engine, settings, document, point)
            prompt = frozen.prompt(typed).text
            present = set(NAME.findall(prompt))
            self._names[name] += [word[0] in present for word in NAME.finditer(line) if word.end() > column]
            self._lines[name].append(line.strip() in prompt)
        engine.edit(*document.edited(point, point, line[column:]))

    def _summary(self) -> dict[str, Any]:
        return {
            name: {
                "lines": len(self._lines[name]),
                "names_percent": round(100 * statistics.mean(self._names[name]), 1),
                "whole_line_percent": round(100 * statistics.mean(self._lines[name]), 1),
            }
            for name in self._choices
        }
