"""The whole server on a thread of this process, on the real clock, so that it can wait for sockets."""

import asyncio
import logging
import queue
import threading

from lsp_ai.server.framing import Framer
from lsp_ai.server.session import Flags
from tests.support.client import Conversation
from tests.support.connection import connect


class _Tracebacks(logging.Handler):
    def __init__(self):
        super().__init__(logging.WARNING)
        self.found = []

    def emit(self, record):
        if record.exc_info:
            self.found.append(self.format(record))


class Threaded(Conversation):
    """The editor reads on a thread of its own, as it would from a pipe, so a test's hooks cannot stall the server."""

    def __init__(self, root, options=None, *, initialize=None, encoding="utf-16"):
        super().__init__(root, encoding)
        self._framer = Framer()
        self._replies = queue.SimpleQueue()
        self._tracebacks = _Tracebacks()
        logging.getLogger().addHandler(self._tracebacks)
        self._is_listening = threading.Event()
        self._serving = threading.Thread(target=lambda: asyncio.run(self._serve()), daemon=True)
        self._reading = threading.Thread(target=self._read, daemon=True)
        self._serving.start()
        self._reading.start()
        self._is_listening.wait()
        if initialize is not False:
            self.initialize(options, initialize)

    async def _serve(self):
        self._loop = asyncio.get_running_loop()
        self._server = connect(self._replies.put, Flags())
        self._is_listening.set()
        await self._server.exit_code
        await self._server.close()
        await asyncio.sleep(0.01)  # for the answers to requests that closing has just ended

    def _read(self):
        for message in iter(self._replies.get, None):
            self.take(message)

    def _receive(self, data):
        for message in self._framer.feed(data):
            self._server.receive(message)

    def send(self, data):
        if not self._server.exit_code.done():
            self._loop.call_soon_threadsafe(self._receive, data)

    def reply_to(self, request):
        return request.result(120)

    def close(self):
        if not self._server.exit_code.done():
            self._loop.call_soon_threadsafe(self._server.exit)
        self._serving.join(30)
        self._replies.put(None)
        self._reading.join()
        logging.getLogger().removeHandler(self._tracebacks)
        assert not self._serving.is_alive()
        assert not self._tracebacks.found
        assert not [stray for stray in self.strays if stray["id"] is not None]
        assert not self.pending
