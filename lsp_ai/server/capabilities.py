"""What we tell each editor that we can do."""

from typing import Any

from lsprotocol import types

from lsp_ai.server.client_capabilities import ClientCapabilities

RUN = "lsp-ai.run"
CANCEL = "lsp-ai.cancel"
ACCEPT = "lsp-ai.accept"
OFF = "lsp-ai.off"
ON = "lsp-ai.on"
SET_UP_CHAT = "lsp-ai.setUpChat"
EDIT_ACCEPTED = "lsp-ai.nextEditAccepted"
DISMISS_EDIT = "lsp-ai.dismissNextEdit"
APPLY_EDIT = "lsp-ai.applyNextEdit"
APPLY_ALL_EDITS = "lsp-ai.applyAllNextEdits"


def capabilities(client: ClientCapabilities, inlay_hints: bool) -> dict[str, Any]:
    sync = types.TextDocumentSyncKind.Full if client.only_menu else types.TextDocumentSyncKind.Incremental
    # No `triggerCharacters`: with that key, even empty, micro's plugin deletes text. Helix asks all servers on them.
    ours: dict[str, Any] = {
        "textDocumentSync": {"openClose": True, "change": sync, "save": True},
        "completionProvider": {},
    }
    if client.only_menu:
        return ours
    if client.takes_revisions:
        del ours["completionProvider"]
    if inlay_hints:
        ours["inlayHintProvider"] = True
    return ours | {
        "positionEncoding": client.encoding,
        "inlineCompletionProvider": {},
        "codeActionProvider": {"resolveProvider": not client.blocks_on_resolve},
        "executeCommandProvider": {
            "commands": [
                RUN,
                CANCEL,
                ACCEPT,
                OFF,
                ON,
                SET_UP_CHAT,
                EDIT_ACCEPTED,
                DISMISS_EDIT,
                APPLY_EDIT,
                APPLY_ALL_EDITS,
            ]
        },
        "workspace": {
            "workspaceFolders": {"supported": True, "changeNotifications": True},
            "fileOperations": {"didRename": {"filters": [{"pattern": {"glob": "**/*"}}]}},
        },
    }
