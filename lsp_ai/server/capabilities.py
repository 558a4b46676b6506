"""What we tell each editor that we can do."""

from typing import Any

from lsprotocol import types

from lsp_ai.server.client_capabilities import Abilities

RUN, CANCEL, ACCEPT = "lsp-ai.run", "lsp-ai.cancel", "lsp-ai.accept"
OFF, ON = "lsp-ai.off", "lsp-ai.on"
EDIT_ACCEPTED, DISMISS_EDIT = "lsp-ai.nextEditAccepted", "lsp-ai.dismissNextEdit"
APPLY_EDIT, APPLY_ALL_EDITS = "lsp-ai.applyNextEdit", "lsp-ai.applyAllNextEdits"


def capabilities(abilities: Abilities, inlay_hints: bool) -> dict[str, Any]:
    sync = types.TextDocumentSyncKind.Full if abilities.only_menu else types.TextDocumentSyncKind.Incremental
    # No `triggerCharacters`: with that key, even empty, micro's plugin deletes text. Helix asks all servers on them.
    ours: dict[str, Any] = {
        "textDocumentSync": {"openClose": True, "change": sync, "save": True},
        "completionProvider": {},
    }
    if abilities.only_menu:
        return ours
    if abilities.asks_again:
        del ours["completionProvider"]
    if inlay_hints:
        ours["inlayHintProvider"] = True
    return ours | {
        "positionEncoding": abilities.encoding,
        "inlineCompletionProvider": {},
        "codeActionProvider": {"resolveProvider": not abilities.blocks_on_resolve},
        "executeCommandProvider": {
            "commands": [RUN, CANCEL, ACCEPT, OFF, ON, EDIT_ACCEPTED, DISMISS_EDIT, APPLY_EDIT, APPLY_ALL_EDITS]
        },
        "workspace": {
            "workspaceFolders": {"supported": True, "changeNotifications": True},
            "fileOperations": {"didRename": {"filters": [{"pattern": {"glob": "**/*"}}]}},
        },
    }
