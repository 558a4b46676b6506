"""Recognise the editor once, and boil what it can take down to plain fields."""

from dataclasses import dataclass
from typing import Any, Literal, cast

from lsp_ai.server.params import optional
from lsp_ai.text.documents import Encoding

Editor = Literal["helix", "neovim", "micro-lsp", "mlsp", "other"]
_NAMES: dict[str, Editor] = {"helix": "helix", "neovim": "neovim"}


@dataclass(frozen=True)
class Client:
    editor: Editor = "other"
    encoding: Encoding = "utf-16"
    full_sync: bool = False
    progress: bool = False
    applies_edits: bool = False
    versioned_edits: bool = False
    watches_files: bool = False
    our_plugin: bool = False  # asks on every key, and again on `lspAi/refresh`
    long_messages: bool = True

    @property
    def is_micro(self) -> bool:
        return self.editor in ("micro-lsp", "mlsp")

    @property
    def shows_progress(self) -> bool:
        """With its text. Helix shows a bare spinner, and Neovim by itself nothing."""
        return self.progress and (self.our_plugin or self.editor == "other")

    @property
    def follows_typing(self) -> bool:
        """It sends no new request when the user types on, so a waiting one must keep up."""
        return self.editor != "other" and not self.our_plugin

    @property
    def blocks_on_resolve(self) -> bool:
        """It resolves every action if it may, and Helix freezes meanwhile."""
        return self.editor in ("helix", "neovim")

    @classmethod
    def of(cls, params: Any) -> "Client":
        def can(path: str) -> bool:
            return bool(optional(params, f"capabilities.{path}", bool))

        editor = _editor(params)
        offered = optional(params, "capabilities.general.positionEncodings", list) or []
        encoding = next((name for name in offered if name in ("utf-32", "utf-8", "utf-16")), "utf-16")
        micro = editor in ("micro-lsp", "mlsp")
        return cls(
            editor,
            "micro" if micro else cast(Encoding, encoding),
            full_sync=micro,
            progress=can("window.workDoneProgress") and not micro,
            applies_edits=can("workspace.applyEdit"),
            versioned_edits=can("workspace.workspaceEdit.documentChanges") or editor == "neovim",
            watches_files=can("workspace.didChangeWatchedFiles.dynamicRegistration"),
            our_plugin=can("experimental.lspAi.refresh"),
            long_messages=editor != "neovim" or can("experimental.lspAi.longMessages"),
        )


def _editor(params: Any) -> Editor:
    if name := optional(params, "clientInfo.name", str):
        return _NAMES.get(name.lower(), "other")
    # Neither of micro's plugins names itself. Both declare hover, and none of what a fuller client would.
    text = optional(params, "capabilities.textDocument", dict) or {}
    encodings = optional(params, "capabilities.general.positionEncodings", list)
    if encodings or "inlineCompletion" in text or "hover" not in text:
        return "other"
    return "mlsp" if "completion" in text else "micro-lsp"
