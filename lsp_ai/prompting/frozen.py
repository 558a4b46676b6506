"""The part of a prompt that stays the same from key to key."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property

from lsp_ai.base.model_io import InfillPrompt, Part, Prompt, RawPrompt, Snippet
from lsp_ai.config.parameters import Parameters
from lsp_ai.prompting import formats, messages
from lsp_ai.prompting.style import Style
from lsp_ai.text.documents import Document
from lsp_ai.text.sources import Sources


@dataclass(frozen=True)
class FrozenPrompt:
    style: Style
    parameters: Parameters
    prefix: str
    suffix: str
    snippets: tuple[Snippet, ...]  # best first
    path: str
    repo: str
    language: str
    document: Document = field(compare=False)  # as it was then

    @cached_property
    def sources(self) -> Sources:
        return Sources(self.document, {snippet.key for snippet in self.snippets})

    @cached_property
    def _raw(self) -> RawPrompt:
        best_last = self.snippets[::-1]  # and so nearest to the cursor
        names = {"path": self.path, "repo": self.repo, "language": self.language}
        return formats.render(self.style.format, self.prefix, self.suffix, best_last, **names)

    @cached_property
    def cache_key(self) -> str:
        return hashlib.sha256(f"{self.repo}/{self.path}".encode(errors="replace")).hexdigest()[:32]

    def placeholders(self, typed: str = "", closers: str = "") -> dict[str, str]:
        """For a template of messages. Actions add their selection and diagnostics."""
        return {
            "CODE": self.prefix + typed + messages.CURSOR + closers + self.suffix,
            "CONTEXT": "".join(f"--{snippet.path}--\n{snippet.text}\n" for snippet in self.snippets),
            "FILE": self.path,
            "LANGUAGE": self.language,
            "SELECTED_TEXT": "",
            "DIAGNOSTICS": "",
        }

    def prompt(self, typed: str = "", closers: str = "") -> Prompt:
        """`closers` is what the editor has added after the cursor. A raw prompt goes without, to stay frozen."""
        if self.style.kind == "raw":
            return formats.followed_by(self._raw, Part(typed))
        if self.style.kind == "infill":
            context = formats.as_comments(self.snippets[::-1], self.language)
            return InfillPrompt(context + self.prefix + typed, closers + self.suffix)
        return messages.substituted(messages.for_completion(self.parameters), self.placeholders(typed, closers))
