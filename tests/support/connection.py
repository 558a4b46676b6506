"""The real server, on a connection in memory."""

import json
from types import SimpleNamespace

from lsp_ai.server.lifecycle import Lifecycle
from lsp_ai.server.protocol import Protocol


def connect(take, flags):
    """`take` gets each message that it sends. Call this on the loop that is to run it."""

    def write(data):
        take(json.loads(data.partition(b"\r\n\r\n")[2]))

    return Lifecycle(Protocol.writing_to(SimpleNamespace(write=write)), flags)
