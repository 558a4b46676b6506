"""A client that relays lsp-ai's questions to another language server, as our plugins do."""

import contextlib
import re
from pathlib import Path
from typing import Any, ClassVar

from benchmarks.lspclient import Client

_WAIT_S = 5


class RelayingClient(Client):
    """The other server must give diagnostics on request, as ty does."""

    own_capabilities: ClassVar[dict[str, Any]] = {"experimental": {"lspAi": {"relay": True}}}

    def __init__(self, command: list[str], root: Path, options: Any, other: list[str]) -> None:
        self._other = Client(other, root, {})
        super().__init__(command, root, options)

    def notify(self, method: str, params: Any) -> None:
        if method.startswith("textDocument/did"):
            self._other.notify(method, params)
        super().notify(method, params)

    def stop(self) -> None:
        super().stop()
        self._other.stop()

    def answer(self, method: str, params: Any) -> Any:
        if method in ("lspAi/references", "lspAi/definitions"):
            name = "references" if method == "lspAi/references" else "definition"
            found = self._ask(name, params | {"context": {"includeDeclaration": True}}) or []
            return [{"uri": each["uri"], "position": each["range"]["start"]} for each in found]
        if method == "lspAi/members":
            result = self._ask("completion", params) or []
            items = result["items"] if isinstance(result, dict) else result
            return [word[0] for each in items if (word := re.match(r"\w+", each["label"]))]
        return self._fixes(params) if method == "lspAi/fixes" else super().answer(method, params)

    def _ask(self, name: str, params: Any) -> Any:
        with contextlib.suppress(RuntimeError, TimeoutError, EOFError):
            return self._other.call(f"textDocument/{name}", params, timeout=_WAIT_S)

    def _fixes(self, params: Any) -> list[Any]:
        document = params["textDocument"]
        fixes = []
        for diagnostic in (self._ask("diagnostic", {"textDocument": document}) or {}).get("items", []):
            if not params["firstLine"] <= diagnostic["range"]["start"]["line"] <= params["lastLine"]:
                continue
            context = {"diagnostics": [diagnostic], "only": ["quickfix"]}
            question = {"textDocument": document, "range": diagnostic["range"], "context": context}
            for action in self._ask("codeAction", question) or []:
                if edits := action.get("edit", {}).get("changes", {}).get(document["uri"]):
                    fixes.append({"title": action["title"], "edits": edits})
        return fixes
