"""A loopback HTTP server that plays a hosted API, or a fault."""

import contextlib
import json
import math
import select
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler

from tests.support.loopback import Loopback

FIM = {"start": "<|fim_prefix|>", "middle": "<|fim_suffix|>", "end": "<|fim_middle|>"}
HOLD = object()  # in a reply's pieces: wait for `release`, or for the client to hang up
DROP = object()  # close the connection here


@dataclass
class Reply:
    pieces: list
    status: int = 200
    headers: dict = field(default_factory=lambda: {"Content-Type": "text/event-stream"})


@dataclass
class Seen:
    path: str
    headers: dict
    body: dict
    port: int  # the client's, which tells its connections apart
    answered: bool = False
    hung_up: bool = False

    @property
    def before(self):
        """The text before the cursor in a FIM prompt."""
        prefix, _, rest = self.body["prompt"].partition(FIM["start"])[2].partition(FIM["middle"])
        return prefix + rest.partition(FIM["end"])[2]


def sse(*frames):
    return [f"data: {json.dumps(frame, ensure_ascii=False)}\n\n".encode() for frame in frames]


def as_json(body, status=200, **headers):
    return Reply([json.dumps(body).encode()], status, {"Content-Type": "application/json", **headers})


def says(*texts, chat=False, finish="stop", usage=None):
    """An OpenAI stream. HOLD and DROP may stand among the texts."""

    def frame(text, reason=None):
        return {"choices": [({"delta": {"content": text}} if chat else {"text": text}) | {"finish_reason": reason}]}

    pieces = [sse(frame(text))[0] if isinstance(text, str) else text for text in texts]
    return Reply(
        [*pieces, *sse(frame("", finish), *[{"choices": [], "usage": usage}] * bool(usage)), b"data: [DONE]\n\n"]
    )


def with_probabilities(*tokens):
    frames = [
        {"choices": [{"text": text, "logprobs": {"token_logprobs": [math.log(probability)]}}]}
        for text, probability in tokens
    ]
    return Reply([*sse(*frames), *says(HOLD).pieces])


def continues(wanted, hold=False):
    """Plays a model that has this text in mind, wherever in it the prompt stops."""
    return lambda seen: says(*[HOLD] * hold, wanted[len(seen.before) :] if wanted.startswith(seen.before) else "")


class Scripted(Loopback):
    def __init__(self):
        super().__init__(_Handler)
        self.seen = []
        self.reply = says("")  # a Reply, or a function from the request to one
        self.release = threading.Event()
        self.pages = {}  # for GET, by path

    def settings(self, *, chat=False, model=(), **completion):
        endpoint = (
            {"chat_endpoint": f"{self.url}/v1/chat/completions"}
            if chat
            else {"completions_endpoint": f"{self.url}/v1/completions"}
        )
        parameters = ({} if chat else {"fim": FIM}) | completion.pop("parameters", {})
        return {
            "models": {"m": {"type": "open_ai", "model": "scripted", **endpoint, **dict(model)}},
            "completion": {"model": "m", "predictor": False, "parameters": parameters} | completion,
        }

    def in_turn(self, *replies):
        """The last one repeats."""
        queue = list(replies)
        self.reply = lambda _: queue.pop(0) if len(queue) > 1 else queue[0]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def do_GET(self):
        if self.path not in self.server.pages:
            return self.send_error(404)
        self.send_response(200)
        body = json.dumps(self.server.pages[self.path]).encode()
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.close_connection = True
        if self.server.closed:
            return
        headers = {key.lower(): value for key, value in self.headers.items()}
        seen = Seen(self.path, headers, body, self.client_address[1])
        self.server.seen.append(seen)
        reply = self.server.reply(seen) if callable(self.server.reply) else self.server.reply
        if reply is DROP:
            return
        self.send_response(reply.status)
        for header in (reply.headers | {"Transfer-Encoding": "chunked"}).items():
            self.send_header(*header)
        self.end_headers()
        seen.answered = self._write(reply.pieces)
        self.close_connection = seen.hung_up = not seen.answered

    def _write(self, pieces):
        with contextlib.suppress(OSError):
            for piece in pieces:
                if piece is DROP:
                    return False
                while piece is HOLD and not (self.server.release.is_set() or self.server.closed):
                    if select.select([self.connection], [], [], 0.01)[0]:
                        return False
                if piece is not HOLD:
                    self.wfile.write(b"%x\r\n%s\r\n" % (len(piece), piece))
            self.wfile.write(b"0\r\n\r\n")
            return True
        return False
