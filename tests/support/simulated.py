"""The whole server in this process, on a clock that moves only when a test waits."""

import asyncio
import selectors

from lsp_ai.server.framing import Framer
from lsp_ai.server.session import Flags
from tests.support.client import Conversation
from tests.support.connection import connect


class VirtualLoop(asyncio.SelectorEventLoop):
    """Jumps to its next timer in place of sleeping. Work for a thread takes no time."""

    def __init__(self):
        self.now_s = 1000.0
        self.before_jump = lambda: None
        loop = self

        class Selector(selectors.DefaultSelector):
            def select(self, timeout):
                assert timeout is not None, "the server waits for something that will never happen"
                if timeout:
                    loop.before_jump()
                events = super().select(0)
                if not events:
                    loop.now_s += timeout
                return events

        super().__init__(Selector())

    def time(self):
        return self.now_s

    def run_in_executor(self, executor, work, *args):
        future = self.create_future()
        future.set_result(work(*args))
        return future


class Simulated(Conversation):
    def __init__(self, root, options, initialize=None):
        super().__init__(root)
        self.loop = VirtualLoop()
        self._framer = Framer()
        self.loop.set_exception_handler(lambda _, context: self.strays.append(context))
        self._server = self.loop.run_until_complete(self._start())
        self.initialize(options, initialize)
        self.loop.before_jump = self._finish_indexing

    async def _start(self):
        return connect(self.take, Flags())

    @property
    def engine(self):
        return self._server._session.engine

    def _finish_indexing(self):
        self.engine.workspace.index.idle.wait()

    def send(self, data):
        for message in self._framer.feed(data):
            self.loop.call_soon(self._server.receive, message)

    def reply_to(self, request):
        return self.loop.run_until_complete(asyncio.wrap_future(request, loop=self.loop))

    def wait(self, seconds):
        self.loop.run_until_complete(asyncio.sleep(seconds))

    def timed(self, action):
        """What it returns, and the seconds that it took."""
        began = self.loop.now_s
        return action(), round(self.loop.now_s - began, 3)

    def close(self):
        self.call("shutdown", None)
        self.wait(1)
        self.loop.close()
        assert (self.strays, self.pending) == ([], {})
