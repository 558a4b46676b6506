"""Run the server over standard input and output."""

import asyncio
import contextlib
import logging
import os
import signal
import sys
import threading
from typing import Any, NoReturn

from cattrs import Converter
from pygls.server import JsonRPCServer

from lsp_ai.server.framing import Framer
from lsp_ai.server.lifecycle import Lifecycle
from lsp_ai.server.protocol import Protocol
from lsp_ai.server.session import Flags

_READ_BYTES = 1 << 18
_WAITING_MESSAGES = 64  # beyond this the editor's writes block, so a flood cannot fill our memory


class _Output:
    def __init__(self) -> None:
        """Takes descriptor 1 for itself, so that a stray print or native write goes to stderr."""
        self._file = os.fdopen(os.dup(1), "wb")
        os.dup2(2, 1)

    def write(self, data: bytes) -> None:
        with contextlib.suppress(OSError):  # the editor has gone; our input ends next
            self._file.write(data)
            self._file.flush()

    def close(self) -> None:
        self._file.close()


def _read(loop: asyncio.AbstractEventLoop, lifecycle: Lifecycle) -> None:
    framer, room = Framer(), threading.Semaphore(_WAITING_MESSAGES)

    def deliver(message: Any) -> None:
        room.release()
        lifecycle.receive(message)

    try:
        with contextlib.suppress(OSError):
            while data := os.read(0, _READ_BYTES):
                for message in framer.feed(data):
                    room.acquire()
                    loop.call_soon_threadsafe(deliver, message)
    finally:
        loop.call_soon_threadsafe(lifecycle.exit)


async def _serve(flags: Flags, output: _Output) -> NoReturn:
    loop, protocol = asyncio.get_running_loop(), JsonRPCServer(Protocol, Converter).protocol
    assert isinstance(protocol, Protocol)
    protocol.set_writer(output)
    lifecycle = Lifecycle(protocol, flags)
    for number in (signal.SIGINT, signal.SIGTERM):
        with contextlib.suppress(NotImplementedError):  # Windows
            loop.add_signal_handler(number, lifecycle.exit)
    threading.Thread(target=_read, args=(loop, lifecycle), name="stdin", daemon=True).start()
    code = await lifecycle.exit_code
    await lifecycle.close()
    await asyncio.sleep(0.01)  # for the answers to requests that closing has just ended
    logging.shutdown()
    os._exit(code)  # threads may be deep in a large file, and have nothing to save


def serve(flags: Flags) -> NoReturn:
    sys.setswitchinterval(0.001)  # a key should not wait 5 ms for the indexer to let go of the interpreter
    asyncio.run(_serve(flags, _Output()))
