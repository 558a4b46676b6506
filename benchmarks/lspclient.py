"""A small LSP client that plays the editor. Standard library only, so it shares no bug with the server."""

import json
import re
import subprocess
import threading
import time
from concurrent.futures import Future
from itertools import count
from pathlib import Path
from typing import Any, ClassVar

LINE_END = re.compile(r"\r\n|\r|\n")
CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}
LANGUAGES = {".py": "python", ".js": "javascript", ".ts": "typescript", ".rs": "rust", ".lua": "lua", ".go": "go"}


def position(text: str, offset: int, encoding: str = "utf-16") -> dict[str, int]:
    """The LSP position of a code-point offset."""
    start = max(text.rfind("\n", 0, offset), text.rfind("\r", 0, offset)) + 1
    line = text.count("\n", 0, start) + text.count("\r", 0, start) - text.count("\r\n", 0, start)
    codec, width = CODECS[encoding]
    return {"line": line, "character": len(text[start:offset].encode(codec)) // width}


def offset_of(text: str, at: dict[str, int]) -> int:
    starts = [0, *(match.end() for match in LINE_END.finditer(text))]
    start = starts[min(at["line"], len(starts) - 1)]
    line = LINE_END.split(text[start:], maxsplit=1)[0]
    return start + len(line.encode("utf-16-le")[: 2 * at["character"]].decode("utf-16-le"))


def accepted(text: str, cursor: int, result: Any) -> str:
    """The document after the first item of an inline-completion or completion result is accepted."""
    items = result.get("items") if isinstance(result, dict) else result
    if not items:
        return text
    edit = items[0].get("textEdit") or items[0]
    start = end = cursor
    if span := edit.get("range") or edit.get("insert"):
        start = offset_of(text, span["start"])
        end = offset_of(text, span["end"])
    return text[:start] + str(edit.get("newText", edit.get("insertText", ""))) + text[end:]


class Client:
    own_capabilities: ClassVar[dict[str, Any]] = {}

    def __init__(self, command: list[str], root: Path, options: Any, *, encoding: str = "utf-16", **popen: Any) -> None:
        self.encoding = encoding
        popen.setdefault("stderr", subprocess.DEVNULL)
        self.process = subprocess.Popen(command, cwd=root, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **popen)
        self.received: list[dict[str, Any]] = []
        self.texts: dict[str, str] = {}
        self.versions: dict[str, int] = {}
        self._ids = count(1)
        self._versions = count(1)
        self._pending: dict[int, Future[dict[str, Any]]] = {}
        self._writing = threading.Lock()
        threading.Thread(target=self._read, daemon=True).start()
        capabilities = {
            "textDocument": {"completion": {}, "inlineCompletion": {}},
            "general": {"positionEncodings": [encoding]},
            "window": {"workDoneProgress": True},
            "workspace": {"applyEdit": True},
        }
        params = {"processId": None, "rootUri": root.as_uri(), "capabilities": capabilities | self.own_capabilities}
        self.capabilities = self.call("initialize", params | {"initializationOptions": options})["capabilities"]
        self.notify("initialized", {})

    def request(self, method: str, params: Any) -> tuple[int, Future[dict[str, Any]]]:
        """Send a request. The future gets the whole reply, with its arrival time under "at"."""
        request_id = next(self._ids)
        reply = self._pending[request_id] = Future()
        self._send({"id": request_id, "method": method, "params": params})
        return request_id, reply

    def call(self, method: str, params: Any, timeout: float = 120) -> Any:
        reply = self.request(method, params)[1].result(timeout)
        if "error" in reply:
            raise RuntimeError(f"{method}: {reply['error']}")
        return reply.get("result")

    def notify(self, method: str, params: Any) -> None:
        self._send({"method": method, "params": params})

    def open(self, path: Path, text: str, language: str | None = None) -> str:
        uri = path.as_uri()
        language = language or LANGUAGES.get(path.suffix, "plaintext")
        self.texts[uri] = text
        self.versions[uri] = next(self._versions)
        document = {"uri": uri, "languageId": language, "version": self.versions[uri], "text": text}
        self.notify("textDocument/didOpen", {"textDocument": document})
        return uri

    def close_document(self, uri: str) -> None:
        del self.texts[uri]
        self.notify("textDocument/didClose", {"textDocument": {"uri": uri}})

    def edit(self, uri: str, offset: int, inserted: str, deleted: int = 0) -> None:
        text = self.texts[uri]
        self.texts[uri] = text[:offset] + inserted + text[offset + deleted :]
        span = {"start": position(text, offset, self.encoding), "end": position(text, offset + deleted, self.encoding)}
        self.versions[uri] = next(self._versions)
        document = {"uri": uri, "version": self.versions[uri]}
        self.notify(
            "textDocument/didChange", {"textDocument": document, "contentChanges": [{"range": span, "text": inserted}]}
        )

    def at(self, uri: str, cursor: int, *, invoked: bool = True) -> dict[str, Any]:
        """Parameters of a completion request."""
        context = {"triggerKind": 1 if invoked else 2}
        return {
            "textDocument": {"uri": uri},
            "position": position(self.texts[uri], cursor, self.encoding),
            "context": context,
        }

    def complete(self, uri: str, cursor: int, method: str = "textDocument/inlineCompletion") -> str:
        """Ask explicitly, wait, and return the document as accepting the answer would leave it."""
        return accepted(self.texts[uri], cursor, self.call(method, self.at(uri, cursor)))

    def wait_for_index(self) -> None:
        while self.call("lspAi/status", {})["indexing"]:
            time.sleep(0.05)

    def messages(self) -> list[str]:
        return [m["params"]["message"] for m in self.received if m["method"] == "window/showMessage"]

    def answer(self, method: str, params: Any) -> Any:
        """To a request from the server."""
        return {"applied": True} if method == "workspace/applyEdit" else None

    def stop(self) -> None:
        try:
            self.call("shutdown", None, timeout=5)
            self.notify("exit", None)
            self.process.wait(5)
        except Exception:
            self.process.kill()

    def _send(self, message: dict[str, Any]) -> None:
        body = json.dumps({"jsonrpc": "2.0"} | message).encode()
        assert self.process.stdin
        with self._writing:
            self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
            self.process.stdin.flush()

    def _read(self) -> None:
        stream = self.process.stdout
        size = 0
        assert stream
        for header in iter(stream.readline, b""):
            if header.lower().startswith(b"content-length:"):
                size = int(header.split(b":")[1])
            elif not header.strip():
                self._dispatch(json.loads(stream.read(size)))
        for reply in list(self._pending.values()):
            reply.set_exception(EOFError("the server exited"))

    def _dispatch(self, message: dict[str, Any]) -> None:
        if "method" in message:
            self.received.append(message)
            if "id" in message:
                self._send({"id": message["id"], "result": self.answer(message["method"], message.get("params"))})
        elif reply := self._pending.pop(message["id"], None):
            reply.set_result(message | {"at": time.monotonic()})
