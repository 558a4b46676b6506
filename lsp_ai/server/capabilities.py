"""What we tell each editor that we can do."""

from typing import Any

from lsprotocol import types

from lsp_ai.server.clients import Client

RUN, CANCEL, ACCEPT = "lsp-ai.run", "lsp-ai.cancel", "lsp-ai.accept"


def capabilities(client: Client, inlay_hints: bool) -> dict[str, Any]:
    sync = types.TextDocumentSyncKind.Full if client.full_sync else types.TextDocumentSyncKind.Incremental
    # No `triggerCharacters`: with that key, even empty, micro's plugin deletes text. Helix asks all servers on them.
    ours: dict[str, Any] = {
        "textDocumentSync": {"openClose": True, "change": sync, "save": True},
        "completionProvider": {},
    }
    if client.is_micro:
        return ours
    if client.our_plugin:
        del ours["completionProvider"]
    if inlay_hints:
        ours["inlayHintProvider"] = True
    return ours | {
        "positionEncoding": client.encoding,
        "inlineCompletionProvider": {},
        "codeActionProvider": {"resolveProvider": not client.blocks_on_resolve},
        "executeCommandProvider": {"commands": [RUN, CANCEL, ACCEPT]},
        "workspace": {
            "workspaceFolders": {"supported": True, "changeNotifications": True},
            "fileOperations": {"didRename": {"filters": [{"pattern": {"glob": "**/*"}}]}},
        },
    }
