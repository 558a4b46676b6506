"""Plays an editor against the real server. It shares no code with it, and fails on a doubled or missing reply."""

import contextlib
import itertools
import json
import re
import subprocess
import tempfile
import threading
from concurrent.futures import Future
from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname

INLINE = "textDocument/inlineCompletion"
MENU = "textDocument/completion"
CAPABILITIES = {
    "textDocument": {"completion": {}, "inlineCompletion": {}},
    "window": {"workDoneProgress": True},
    "workspace": {"applyEdit": True, "workspaceEdit": {"documentChanges": True}},
}
RELAY = {"capabilities": CAPABILITIES | {"experimental": {"lspAi": {"relay": True}}}}
_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}
_LINE_END = re.compile(r"\r\n|\r|\n")


def position(text, offset, encoding="utf-16"):
    codec, width = _CODECS[encoding]
    lines = _LINE_END.split(text[:offset])
    return {"line": len(lines) - 1, "character": len(lines[-1].encode(codec, "surrogatepass")) // width}


def offset_of(text, at, encoding="utf-16"):
    codec, width = _CODECS[encoding]
    start = [0, *(match.end() for match in _LINE_END.finditer(text))][at["line"]]
    return start + len(text[start:].encode(codec)[: width * at["character"]].decode(codec))


def frame(message):
    body = message if isinstance(message, bytes) else json.dumps({"jsonrpc": "2.0", **message}).encode()
    return b"Content-Length: %d\r\n\r\n%s" % (len(body), body)


class Conversation:
    """An editor's side of LSP. A subclass carries the bytes."""

    def __init__(self, root, encoding="utf-16"):
        self.root = root
        self.encoding = encoding
        self.received = []
        self.strays = []
        self.pending = {}
        self.texts = {}
        self.versions = {}
        self.before_edit = lambda: None
        self._held = None
        self.answers = {}  # to the server's requests, by method
        self._ids = itertools.count(1)
        self._lock = threading.RLock()

    def initialize(self, options, more=None):
        capabilities = CAPABILITIES | {"general": {"positionEncodings": [self.encoding]}}
        params = {"rootUri": self.root.as_uri(), "capabilities": capabilities, "initializationOptions": options}
        self.capabilities = self.call("initialize", params | (more or {}))["capabilities"]
        self.notify("initialized", {})

    def write(self, data):
        with self._lock:
            if self._held is None:
                self.send(data)
            else:
                self._held += data

    @contextlib.contextmanager
    def at_once(self):
        """Sends the messages in one write, as an editor does for one key."""
        self._held = b""
        yield
        data = self._held
        self._held = None
        self.write(data)

    def notify(self, method, params):
        self.write(frame({"method": method, "params": params}))

    def request(self, method, params):
        reply = Future()
        reply.id = next(self._ids)
        self.pending[reply.id] = reply
        self.write(frame({"id": reply.id, "method": method, "params": params}))
        return reply

    def call(self, method, params):
        reply = self.reply_to(self.request(method, params))
        assert "error" not in reply, reply
        return reply["result"]

    def messages(self):
        self.call("lspAi/status", {})
        return [m["params"]["message"] for m in self.received if m["method"] == "window/showMessage"]

    def open(self, name, text, language=""):
        uri = (self.root / name).as_uri()
        self.texts[uri] = text
        self.versions[uri] = 1
        self.notify(
            "textDocument/didOpen", {"textDocument": {"uri": uri, "languageId": language, "version": 1, "text": text}}
        )
        return uri

    def open_from_disk(self, uri):
        if uri not in self.texts:
            path = Path(url2pathname(urlparse(uri).path))
            self.open(path, path.read_bytes().decode("utf-8-sig", "replace"))

    def span(self, uri, start, end):
        return {
            "start": position(self.texts[uri], start, self.encoding),
            "end": position(self.texts[uri], end, self.encoding),
        }

    def edit(self, uri, offset, inserted, deleted=0):
        with self._lock:
            text = self.texts[uri]
            change = {"range": self.span(uri, offset, offset + deleted), "text": inserted}
            self.texts[uri] = text[:offset] + inserted + text[offset + deleted :]
            self.versions[uri] += 1
            document = {"uri": uri, "version": self.versions[uri]}
            self.notify("textDocument/didChange", {"textDocument": document, "contentChanges": [change]})

    def at(self, uri, offset, explicit=True):
        context = {"triggerKind": 1 if explicit else 2}
        return {
            "textDocument": {"uri": uri},
            "position": position(self.texts[uri], offset, self.encoding),
            "context": context,
        }

    def suggest(self, uri, offset, explicit=True):
        """The texts of the inline items, each of which must be a pure insertion at the cursor."""
        items = self.call(INLINE, self.at(uri, offset, explicit))["items"]
        assert all(item["insertText"].strip() and item["range"] == self.span(uri, offset, offset) for item in items)
        return [item["insertText"] for item in items]

    def complete(self, marked, name="main.py", explicit=True, language=""):
        """Opens text with a ‸ for the cursor, and asks there."""
        return self.suggest(self.open(name, marked.replace("‸", ""), language), marked.index("‸"), explicit)

    def apply(self, edit):
        with self._lock:
            changes = [(each["textDocument"], each["edits"]) for each in edit.get("documentChanges", ())]
            for document, edits in changes or [({"uri": uri}, edits) for uri, edits in edit["changes"].items()]:
                uri = document["uri"]
                self.open_from_disk(uri)
                if document.get("version") not in (None, self.versions[uri]):
                    return False
                for each in reversed(edits):
                    start, end = (
                        offset_of(self.texts[uri], each["range"][side], self.encoding) for side in ("start", "end")
                    )
                    self.edit(uri, start, each["newText"], end - start)
        return True

    def take(self, message):
        if "method" not in message:
            reply = self.pending.pop(message["id"], None)
            reply.set_result(message) if reply else self.strays.append(message)
            return
        self.received.append(message)
        if "id" in message:
            result = None
            if message["method"] == "workspace/applyEdit":
                self.before_edit()
                result = {"applied": self.apply(message["params"]["edit"])}
            self.write(frame({"id": message["id"], **self.answers.get(message["method"], {"result": result})}))


class Client(Conversation):
    """Talks to the server's own process."""

    def __init__(
        self, root, options=None, *, args=(), initialize=None, encoding="utf-16", command=("lsp-ai",), **popen
    ):
        super().__init__(root, encoding)
        self.stderr = tempfile.TemporaryFile()  # noqa: SIM115
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(
            [*command, *args], cwd=root, stdin=pipe, stdout=pipe, stderr=self.stderr, **popen
        )
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()
        if initialize is not False:
            self.initialize(options, initialize)

    def send(self, data):
        self.process.stdin.write(data)
        self.process.stdin.flush()

    def reply_to(self, request):
        return request.result(120)

    def errors(self):
        self.stderr.seek(0)
        return self.stderr.read().decode()

    def close(self):
        with contextlib.suppress(BrokenPipeError):
            self.process.stdin.close()
        try:
            self.process.wait(30)
        finally:
            self.process.kill()
        self._reader.join()
        self.process.stdout.close()
        with self.stderr:
            assert "Traceback" not in self.errors(), self.errors()
        assert not [stray for stray in self.strays if stray["id"] is not None]
        assert not self.pending

    def _read(self):
        while header := self.process.stdout.readline():
            size = int(re.fullmatch(rb"Content-Length: (\d+)\r\n", header)[1])
            message = json.loads(self.process.stdout.read(size + 2))
            with contextlib.suppress(ValueError, BrokenPipeError):
                self.take(message)
