"""Every method that we handle once the session has started."""

from collections.abc import Callable
from typing import Any

from lsp_ai.server.handlers import (
    actions,
    assistant,
    completion,
    control,
    conversations,
    generation,
    next_edit,
    review,
    settings,
    sync,
)
from lsp_ai.server.session import Session

ROUTES: dict[str, Callable[[Session, Any], Any]] = {
    "textDocument/didOpen": sync.did_open,
    "textDocument/didChange": sync.did_change,
    "textDocument/didSave": conversations.did_save,
    "textDocument/didClose": conversations.did_close,
    "textDocument/inlineCompletion": completion.inline_completion,
    "textDocument/completion": completion.completion,
    "textDocument/inlayHint": completion.inlay_hint,
    "textDocument/copilotInlineEdit": next_edit.inline_edit,
    "textDocument/didFocus": next_edit.did_focus,
    "textDocument/didShowInlineEdit": next_edit.did_show,
    "textDocument/codeAction": actions.code_action,
    "textDocument/generation": generation.generation,
    "textDocument/generationStream": generation.generation_stream,
    "codeAction/resolve": actions.resolve,
    "window/workDoneProgress/cancel": actions.cancel_progress,
    "workspace/executeCommand": actions.execute_command,
    "workspace/didChangeConfiguration": settings.did_change_configuration,
    "workspace/didChangeWorkspaceFolders": settings.did_change_workspace_folders,
    "workspace/didChangeWatchedFiles": sync.did_change_watched_files,
    "workspace/didRenameFiles": sync.did_rename_files,
    "lspAi/rewrite": assistant.rewrite,
    "lspAi/review": review.ask,
    "lspAi/reviewStep": review.step,
    "lspAi/chat": assistant.chat,
    "lspAi/codeBlock": assistant.code_block,
    "lspAi/commitMessage": assistant.commit_message,
    "lspAi/candidates": completion.candidates,
    "lspAi/cursor": sync.cursor,
    "lspAi/dismiss": sync.dismiss,
    "lspAi/status": settings.status,
    **control.ROUTES,
}
