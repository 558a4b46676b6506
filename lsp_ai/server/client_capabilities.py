"""What the client can take, worked out once. No other module knows an editor's name."""

import re
from dataclasses import dataclass, replace
from typing import Any, Literal

from lsp_ai.server.params import optional
from lsp_ai.text.documents import Encoding


@dataclass(frozen=True)
class ClientCapabilities:
    # What it declares.
    encoding: Encoding = "utf-16"
    progress: bool = False
    applies_edits: bool = False
    versioned_edits: bool = False
    watches_files: bool = False
    answers_configuration: bool = False
    takes_revisions: bool = False  # it asks on every key, and gets later words by `lspAi/refresh`
    takes_edits: bool = False  # suggestions may do more than insert at the cursor
    shows_status: bool = False  # it gets `lspAi/statusChanged`
    relays: bool = False  # it passes our questions to the user's other language servers
    shows_documents: bool = False
    plugin: str | None = None  # the name that `lsp-ai setup` has for it, if it is one of ours
    plugin_version: str = ""
    # What we know of it.
    menu: Literal["standard", "edit", "snippet", "word", "label"] = "standard"  # the shape of an item
    only_menu: bool = False  # and whole texts on each change
    menu_waits_for_all_servers: bool = False
    reports_our_insertions: bool = True
    waits_while_typing: bool = False  # it sends no new request when the user types on, so a waiting one must keep up
    explicit_patience_s: float | None = None  # set if it marks the requests that it makes by itself as explicit too
    asks_after_word_chars: int = 0  # it opens its menu by itself when insertion begins after this many
    has_no_plugin: bool = False  # so off and on are code actions, and candidates are rows of its menu
    blocks_on_resolve: bool = False  # it resolves every action if it may
    waits_for_commands: bool = True
    keeps_line_ends: bool = True  # else it holds lines without their ends, and would keep a CR as text
    keeps_stray_crs: bool = False  # as text: among LFs, a lone CR ends no line, whatever the protocol says
    keeps_final_newline: bool = False
    cursor_chars: int = 0  # the length of the range that it sends when nothing is selected
    shows_progress_text: bool = True
    long_messages: bool = True
    message_gap_s: float = 0.0
    next_edit_hints: bool = False  # it cannot ask for next edits, so they come as diagnostics and code actions
    jumps_to_files: bool = True  # it can show a next edit that lies in another file
    honours_ranges: bool = True  # of inline items; else it shows or inserts them at the cursor


_KNOWN = ClientCapabilities(waits_while_typing=True, shows_progress_text=False, keeps_stray_crs=True)
_MICRO = replace(_KNOWN, encoding="micro", only_menu=True, keeps_line_ends=False)
_EDITORS = {
    "micro-lspai": ClientCapabilities(keeps_stray_crs=True),
    # It gives up on any request after 20 s, and freezes during a resolve.
    "helix": replace(
        _KNOWN,
        menu="edit",
        explicit_patience_s=1.0,
        asks_after_word_chars=2,
        has_no_plugin=True,
        blocks_on_resolve=True,
        waits_for_commands=False,
        cursor_chars=1,
        next_edit_hints=True,
        shows_documents=True,  # though it does not say so
        keeps_final_newline=True,
    ),
    "neovim": replace(
        _KNOWN,
        menu="snippet",
        menu_waits_for_all_servers=True,
        versioned_edits=True,
        blocks_on_resolve=True,
        keeps_line_ends=False,
        keeps_final_newline=True,
        long_messages=False,
        honours_ranges=False,
        jumps_to_files=False,
    ),
}
# It loses the third of three messages that arrive together.
_MICRO_LSP = replace(_MICRO, menu="label", reports_our_insertions=False, message_gap_s=0.15)
_MLSP = replace(_MICRO, menu="word")


def _plugin(name: str, declared: dict[str, Any]) -> str | None:
    if name == "micro-lspai":
        return "micro"
    if name.lower() == "neovim":
        return "nvim" if {"refresh", "edits", "jumps", "longMessages", "status"} <= declared.keys() else None
    return "vscode" if "status" in declared and re.search("Visual Studio Code|VSCodium|code-server", name) else None


def client_capabilities(params: Any) -> ClientCapabilities:
    def can(path: str) -> bool:
        return bool(optional(params, f"capabilities.{path}", bool))

    name = optional(params, "clientInfo.name", str)
    declared = optional(params, "capabilities", dict) or {}
    text = optional(declared, "textDocument", dict) or {}
    # Neither of micro's plugins names itself. Both declare hover, and nothing about the window or the workspace.
    if not name and list(declared) == ["textDocument"] and "hover" in text and "inlineCompletion" not in text:
        return _MLSP if "completion" in text else _MICRO_LSP
    known = _EDITORS.get((name or "").lower(), ClientCapabilities())
    takes_revisions = can("experimental.lspAi.refresh")
    offered = optional(declared, "general.positionEncodings", list) or []
    return replace(
        known,
        encoding=next((each for each in offered if each in ("utf-32", "utf-8", "utf-16")), "utf-16"),
        progress=can("window.workDoneProgress"),
        applies_edits=can("workspace.applyEdit"),
        versioned_edits=known.versioned_edits or can("workspace.workspaceEdit.documentChanges"),
        watches_files=can("workspace.didChangeWatchedFiles.dynamicRegistration"),
        answers_configuration=can("workspace.configuration"),
        takes_revisions=takes_revisions,
        jumps_to_files=can("experimental.lspAi.jumps") or (known.jumps_to_files and not takes_revisions),
        takes_edits=can("experimental.lspAi.edits"),
        plugin=_plugin(name or "", optional(declared, "experimental.lspAi", dict) or {}),
        plugin_version=optional(declared, "experimental.lspAi.version", str) or "",
        relays=can("experimental.lspAi.relay"),
        shows_documents=known.shows_documents or can("window.showDocument.support"),
        shows_status=can("experimental.lspAi.status"),
        honours_ranges=can("experimental.lspAi.edits") or known.honours_ranges,
        waits_while_typing=known.waits_while_typing and not takes_revisions,
        shows_progress_text=can("window.workDoneProgress") and (known.shows_progress_text or takes_revisions),
        long_messages=known.long_messages or can("experimental.lspAi.longMessages"),
    )
