"""A loopback hub that answers as Hugging Face's does for a file in Xet storage. Every name is the same file."""

import hashlib
import json
import random
import select
from http.server import BaseHTTPRequestHandler

from tests.support.loopback import Loopback

COMMIT = "a" * 40
XET_HASH = "5e" * 32
SETTINGS = {"models": {"m": {"type": "llama_cpp", "repository": "a/b", "name": "m.gguf"}}}
_FILE_INFO = "application/vnd.xet-fileinfo+json"


class Hub(Loopback):
    def __init__(self):
        super().__init__(_Handler)
        self.data = random.Random(1).randbytes(6_000_000)
        self.status = 200
        self.xet = True
        self.ranges = True
        self.flips_a_bit = False
        self.limit = 1.0  # of the file; a transfer waits there until this is raised
        self.breaks_at = []  # a share of the file for each transfer, where its connection closes
        self.paths = []
        self.starts = []  # of all requests; the first byte of each transfer

    @property
    def sha256(self):
        return hashlib.sha256(self.data).hexdigest()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def _head(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()

    def do_GET(self):
        hub = self.server
        hub.paths.append(self.path)
        if self.path.startswith("/bridge/"):
            return self._transfer()
        if "/resolve/" not in self.path or hub.status != 200:
            return self._head(404 if hub.status == 200 else hub.status, {})
        headers = {"X-Repo-Commit": COMMIT, "X-Linked-ETag": f'"{hub.sha256}"', "X-Linked-Size": len(hub.data)}
        if hub.xet:
            headers |= {"X-Xet-Hash": XET_HASH, "Link": f'<{hub.url}/api/xet-read-token/{COMMIT}>; rel="xet-auth"'}
        if hub.xet and self.headers["Accept"] == _FILE_INFO:
            body = json.dumps({"hash": XET_HASH, "size": len(hub.data)}).encode()
            self._head(200, headers | {"Content-Type": _FILE_INFO, "Content-Length": len(body)})
            self.wfile.write(body * (self.command == "GET"))
        else:  # on another host name, as the real storage is
            self._head(302, headers | {"Location": f"http://localhost:{hub.server_port}/bridge/{XET_HASH}"})

    do_HEAD = do_GET

    def _transfer(self):
        hub = self.server
        size = len(self.server.data)
        data = hub.data[:-1] + bytes([hub.data[-1] ^ hub.flips_a_bit])
        sent = int(self.headers["Range"][len("bytes=") : -1]) if hub.ranges and self.headers["Range"] else 0
        hub.starts.append(sent)
        partial = {"Content-Range": f"bytes {sent}-{size - 1}/{size}"} if sent else {}
        self._head(206 if sent else 200, {"ETag": f'"{XET_HASH}"', "Content-Length": size - sent} | partial)
        end = int(size * hub.breaks_at.pop(0)) if hub.breaks_at else size
        while sent < end and not hub.closed:
            allowed = max(sent, min(end, int(size * hub.limit)))
            self.wfile.write(data[sent:allowed])
            sent = allowed
            if sent < end and select.select([self.connection], [], [], 0.01)[0]:
                return
